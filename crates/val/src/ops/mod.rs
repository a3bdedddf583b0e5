//! Instructions that compute or synchronise.

pub(crate) mod scope;

use crate::prelude::*;

rules! {
    include scope;
}

/// Checks any instruction that is not a declaration, a memory access or control flow.
#[inline]
pub(crate) fn operation<'m>(_cx: &Context<'m>, _inst: InstRef<'m>) -> Check {
    Ok(())
}

/// The rules of these subjects that look at more than one instruction.
pub(crate) fn check_module(_cx: &Context) {}
