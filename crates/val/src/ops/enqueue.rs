//! Kernels that enqueue other kernels, and the events that order them.

use spirv_kit_grammar::Op;
use spirv_kit_ir::{Id, InstRef, view, view_family};

use super::signature::OPERAND_TYPE;
use super::want::{ANY, BOOL, I32, INT, POINTER, Want, declared_by};
use crate::context::Context;
use crate::report::Check;

const QUEUE: Want = declared_by(Op::TypeQueue);
const EVENT: Want = declared_by(Op::TypeDeviceEvent);
const RANGE: Want = declared_by(Op::TypeStruct);

// A list of events and a block's parameter are held only to being pointers, and the range of a kernel to nothing: the
// translators from LLVM have given them several types over the years.
signatures! { Op:
    EnqueueMarker => I32, [QUEUE, I32, POINTER, POINTER];
    EnqueueKernel => I32, [QUEUE, INT, ANY, I32, POINTER, POINTER, ANY, POINTER, I32, I32], then invokes;
    GetKernelNDrangeSubGroupCount | GetKernelNDrangeMaxSubGroupSize =>
        I32, [ANY, ANY, POINTER, I32, I32], then invokes;
    GetKernelLocalSizeForSubgroupCount => I32, [I32, ANY, POINTER, I32, I32], then invokes;
    GetKernelWorkGroupSize | GetKernelPreferredWorkGroupSizeMultiple | GetKernelMaxNumSubgroups =>
        I32, [ANY, POINTER, I32, I32], then invokes;
    RetainEvent | ReleaseEvent | SetUserEventStatus => ANY, [EVENT, I32];
    CreateUserEvent => EVENT, [];
    IsValidEvent => BOOL, [EVENT];
    CaptureEventProfilingInfo => ANY, [EVENT, INT, POINTER];
    GetDefaultQueue => QUEUE, [];
    BuildNDRange => RANGE, [];
}

view_family! {
    /// An instruction that enqueues a block, or asks about one.
    struct KernelBlock<'m> {
        /// The block's function.
        invoke: Id,
    }
    view::EnqueueKernel | view::GetKernelNDrangeSubGroupCount | view::GetKernelNDrangeMaxSubGroupSize
    | view::GetKernelLocalSizeForSubgroupCount | view::GetKernelWorkGroupSize
    | view::GetKernelPreferredWorkGroupSizeMultiple | view::GetKernelMaxNumSubgroups => { invoke },
}

fn invokes(cx: &Context, inst: InstRef) -> Check {
    let block = inst.fields::<KernelBlock>().invoke;
    ensure!(
        cx,
        inst,
        cx.op_of(block) == Op::Function && cx.value_type(block).is_void(),
        OPERAND_TYPE,
        "{} invokes a function that returns nothing, which {} is not",
        inst.op(),
        cx.show(block)
    );
    Ok(())
}
