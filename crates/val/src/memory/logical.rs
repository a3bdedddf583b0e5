//! Which instructions may make and use pointers that have no address (SPIR-V 2.16.1).

use spirv_kit_grammar::{Op, OpClass};
use spirv_kit_ir::InstRef;

use crate::context::Context;
use crate::report::Check;

rules! {
    /// A logical pointer is used only to reach memory, in access chains, copies and calls. With a variable pointer
    /// capability for its class, it can also be selected, stored, returned, stepped and compared.
    LOGICAL_POINTER_USE;
    /// A logical pointer comes from a variable, a parameter, an access chain or a copy. With a variable pointer
    /// capability for its class, it can also be selected, loaded, returned, stepped or null.
    LOGICAL_POINTER_RESULT;
}

/// Whether an opcode yields a pointer whose target is known when the module is compiled.
#[inline]
pub(crate) fn yields_fixed(op: Op) -> bool {
    is!(op, Op::{
        Variable | AccessChain | InBoundsAccessChain | FunctionParameter | ImageTexelPointer | CopyObject
            | UntypedVariableKHR | UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR | UntypedImageTexelPointerEXT
            | RawAccessChainNV | AllocateNodePayloadsAMDX | BufferPointerEXT
    })
}

/// Whether a pointer that an opcode yields is a variable pointer.
pub(super) fn yields_variable(op: Op) -> bool {
    is!(op, Op::{Select | Phi | FunctionCall | PtrAccessChain | UntypedPtrAccessChainKHR | Load | ConstantNull})
}

/// Checks an instruction that makes or uses a logical pointer.
pub(crate) fn check(cx: &Context, inst: InstRef) -> Check {
    consumer(cx, inst)?;
    let op = inst.op();
    let result = cx.result_type(inst);
    let Some(class) = result.storage.filter(|_| cx.is_logical(result)) else { return Ok(()) };
    if yields_fixed(op) || is!(op, Op::{Undef | PoisonKHR | ConstantFunctionPointerINTEL}) {
        return Ok(());
    }
    ensure!(
        cx,
        inst,
        yields_variable(op) || op == Op::Function,
        LOGICAL_POINTER_RESULT,
        "{op} cannot yield a logical pointer"
    );
    ensure!(
        cx,
        inst,
        cx.allows_variable_pointers(class),
        LOGICAL_POINTER_RESULT,
        "{op} yields a pointer into the {class} class, which no variable pointer capability of the module covers"
    );
    Ok(())
}

fn consumer(cx: &Context, inst: InstRef) -> Check {
    let op = inst.op();
    if takes_any(op) {
        return Ok(());
    }
    let takes_variable = is!(op, Op::{
        ReturnValue | PtrAccessChain | UntypedPtrAccessChainKHR | PtrEqual | PtrNotEqual | PtrDiff | Select | Phi
            | Variable | UntypedVariableKHR
    });
    for (_, id) in inst.id_operands() {
        let Some(class) = cx.value_type(id).storage.filter(|_| cx.is_logical(cx.value_type(id))) else { continue };
        ensure!(cx, inst, takes_variable, LOGICAL_POINTER_USE, "{op} cannot use the logical pointer {}", cx.show(id));
        ensure!(
            cx,
            inst,
            cx.allows_variable_pointers(class),
            LOGICAL_POINTER_USE,
            "{op} uses {} of the {class} class, which no variable pointer capability of the module covers",
            cx.show(id)
        );
    }
    Ok(())
}

/// Whether an opcode takes logical pointers of any class.
fn takes_any(op: Op) -> bool {
    let reaches_memory = is!(op, Op::{
        Load | Store | AccessChain | InBoundsAccessChain | FunctionCall | ImageTexelPointer | CopyMemory
            | CopyMemorySized | CopyObject | ArrayLength | ExtInst | ExtInstWithForwardRefsKHR | LifetimeStart
            | LifetimeStop
    });
    // Extensions add instructions that take pointers all the time, and each has its own rules for them.
    let is_extension = op.0 > Op::PtrDiff.0 && op != Op::UntypedPtrAccessChainKHR;
    reaches_memory || is_extension || op.class() == OpClass::Atomic
}
