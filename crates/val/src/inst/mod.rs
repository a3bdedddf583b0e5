//! The rules of single instructions: one dispatch by opcode, and a file to a family.

pub(crate) mod annotation;

use crate::prelude::*;

rules! {
    include annotation;
}

pub(crate) fn check_all(cx: &Context) {
    for inst in cx.module.insts() {
        let _ = declarations_and_flow(cx, inst).unwrap_or_else(|| crate::ops::operation(cx, inst));
    }
}

/// Declarations, memory and control flow; `None` for any other instruction.
#[inline]
fn declarations_and_flow<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Option<Check> {
    Some(match inst.op() {
        Op::MemberName => annotation::member_name(cx, inst),
        _ => return None,
    })
}
