//! Kernels that enqueue other kernels, and the events that order them.

use super::vocabulary::*;

const QUEUE: Want = declared_by(Op::TypeQueue);
const EVENT: Want = declared_by(Op::TypeDeviceEvent);
const RANGE: Want = declared_by(Op::TypeStruct);

// A list of events and a block's parameter are held only to being pointers, and the range of a kernel to nothing: the
// translators from LLVM have given them several types over the years.
signatures! { Op:
    EnqueueMarker => I32, [QUEUE, I32, POINTER, POINTER];
    EnqueueKernel => I32, [QUEUE, INT, ANY, I32, POINTER, POINTER, ANY, POINTER, I32, I32], then invokes::<6>;
    GetKernelNDrangeSubGroupCount | GetKernelNDrangeMaxSubGroupSize =>
        I32, [ANY, ANY, POINTER, I32, I32], then invokes::<1>;
    GetKernelLocalSizeForSubgroupCount => I32, [I32, ANY, POINTER, I32, I32], then invokes::<1>;
    GetKernelWorkGroupSize | GetKernelPreferredWorkGroupSizeMultiple | GetKernelMaxNumSubgroups =>
        I32, [ANY, POINTER, I32, I32], then invokes::<0>;
    RetainEvent | ReleaseEvent | SetUserEventStatus => ANY, [EVENT, I32];
    CreateUserEvent => EVENT, [];
    IsValidEvent => BOOL, [EVENT];
    CaptureEventProfilingInfo => ANY, [EVENT, INT, POINTER];
    GetDefaultQueue => QUEUE, [];
    BuildNDRange => RANGE, [];
}

fn invokes<const SLOT: usize>(cx: &Context, inst: InstRef) -> Check {
    let block = inst.id_at(SLOT);
    ensure!(
        cx,
        inst,
        cx.op_of(block) == Op::Function && cx.value(block).is_void(),
        OPERAND_TYPE,
        "{} invokes a function that returns nothing, which {} is not",
        inst.op(),
        cx.show(block)
    );
    Ok(())
}
