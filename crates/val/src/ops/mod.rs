//! Instructions that compute or synchronise: a table of signatures, with a file to a family.

#[macro_use]
mod signature;

mod arithmetic;
mod atomic;
mod composite;
mod conversion;
mod cooperative;
mod cooperative_vector;
mod dot_product;
mod enqueue;
mod extended;
mod graph;
mod group;
mod image;
mod ray;
pub(crate) mod scope;
mod semantics;
mod small_types;
mod stage;
mod tensor;
pub(crate) mod want;

use spirv_kit_grammar::Op;
use spirv_kit_ir::InstRef;

use crate::context::Context;
use crate::families::effective_opcode;
use crate::report::Check;
pub(crate) use image::STORAGE as STORAGE_IMAGE;
pub(crate) use image::types::sampled_image_use;
use signature::Table;

rules! {
    include signature, arithmetic, atomic, composite, conversion, cooperative, cooperative_vector, dot_product,
        extended, graph, group, image, ray, scope, semantics, stage, tensor;
}

/// The size is more than the highest opcode that has a row.
static CORE: Table<7000> = Table::new(&[
    arithmetic::ROWS,
    atomic::ROWS,
    composite::ROWS,
    conversion::ROWS,
    cooperative::ROWS,
    dot_product::ROWS,
    cooperative_vector::ROWS,
    enqueue::ROWS,
    graph::ROWS,
    group::ROWS,
    image::access::ROWS,
    image::processing::ROWS,
    image::query::ROWS,
    image::types::ROWS,
    ray::ROWS,
    stage::ROWS,
    tensor::ROWS,
]);

/// Checks any instruction that is not a declaration, a memory access or control flow.
#[inline]
pub(crate) fn operation<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    match inst.op() {
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => extended::instruction(cx, inst),
        _ => CORE.check(cx, inst, effective_opcode(inst).0.into()),
    }
}

/// The rules of these subjects that look at more than one instruction.
pub(crate) fn check_module(cx: &Context) {
    graph::check_all(cx);
    stage::check_mesh_outputs(cx);
    extended::check_module(cx);
}
