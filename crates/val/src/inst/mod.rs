//! The rules of single instructions: one dispatch by opcode, and a file to a family.

pub(crate) mod annotation;
mod control;
pub(crate) mod types;

use crate::prelude::*;

rules! {
    include annotation, control, types;
}

pub(crate) fn check_all(cx: &Context) {
    types::check_unique(cx);
    for inst in cx.module.insts() {
        let _ = declarations_and_flow(cx, inst).unwrap_or_else(|| crate::ops::operation(cx, inst));
    }
}

/// Declarations, memory and control flow; `None` for any other instruction.
#[inline]
fn declarations_and_flow<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Option<Check> {
    Some(match inst.op() {
        Op::MemberName => annotation::member_name(cx, inst),
        Op::TypeInt => types::int(cx, inst),
        Op::TypeFloat => types::float(cx, inst),
        Op::TypeVector => types::vector(cx, inst),
        Op::TypeMatrix => types::matrix(cx, inst),
        Op::TypeArray | Op::TypeRuntimeArray => types::array(cx, inst),
        Op::TypeStruct => types::structure(cx, inst),
        Op::TypePointer | Op::TypeUntypedPointerKHR => types::pointer(cx, inst),
        Op::TypeForwardPointer => types::forward_pointer(cx, inst),
        Op::TypeFunction => types::function(cx, inst),
        Op::TypeBufferEXT => types::buffer(cx, inst),
        Op::Function => control::function(cx, inst),
        Op::FunctionCall => control::call(cx, inst),
        Op::Return | Op::ReturnValue => control::return_(cx, inst),
        Op::Phi => control::phi(cx, inst),
        Op::SelectionMerge | Op::LoopMerge => control::merge(cx, inst),
        Op::BranchConditional => control::branch_conditional(cx, inst),
        Op::Switch => control::switch(cx, inst),
        Op::Label | Op::Branch => Ok(()),
        Op::Kill | Op::TerminateInvocation => control::only_in(cx, inst, Stages::FRAGMENT),
        Op::IgnoreIntersectionKHR | Op::TerminateRayKHR => control::only_in(cx, inst, Stages::ANY_HIT),
        Op::LifetimeStart | Op::LifetimeStop => control::lifetime(cx, inst),
        Op::AbortKHR => control::abort(cx, inst),
        _ => return None,
    })
}
