//! Instructions that compute or synchronise: a table of signatures, with a file to a family.

#[macro_use]
mod signature;

mod arithmetic;
mod atomic;
mod composite;
mod conversion;
mod cooperative;
mod dot_product;
mod group;
pub(crate) mod scope;
mod semantics;
mod small_types;
pub(crate) mod want;

use signature::Table;

use crate::prelude::*;

/// What every file of signatures needs.
mod vocabulary {
    pub(super) use super::signature::{INSTRUCTION_STAGE, OPERAND_TYPE, RESULT_TYPE, expect, expect_value, needs};
    pub(super) use super::want::*;
    pub(super) use crate::prelude::*;
}

rules! {
    include signature, arithmetic, atomic, composite, conversion, cooperative, dot_product, group, scope, semantics,
        small_types;
}

static CORE: Table<7000> = Table::new(&[
    arithmetic::ROWS,
    atomic::ROWS,
    composite::ROWS,
    conversion::ROWS,
    cooperative::ROWS,
    dot_product::ROWS,
    group::ROWS,
]);

/// Checks any instruction that is not a declaration, a memory access or control flow.
#[inline]
pub(crate) fn operation<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    CORE.check(cx, inst, inst.op().0.into())
}

/// The rules of these subjects that look at more than one instruction.
pub(crate) fn check_module(cx: &Context) {
    small_types::check_uses(cx);
}
