//! Arm's tensors, and NVIDIA's tensor layouts and views.

use spirv_kit_grammar::{Op, TensorOperands};
use spirv_kit_ir::{Id, InstRef, view, view_family};

use super::signature::{argument, expect, expect_value};
use super::want::{ANY, I32, INT, RESULT, SAME, Slot, Want, declared_by, element_of};
use crate::context::Context;
use crate::families::TensorAddressingType;
use crate::report::Check;

rules! {
    /// A tensor is accessed through a type with a rank, by that many coordinates, and has that many dimensions.
    TENSOR_RANK;
    /// `OutOfBoundsValueARM` and `MakeElementVisibleARM` are for reads, and `MakeElementAvailableARM` for writes. The
    /// last two need `NonPrivateElementARM`.
    TENSOR_OPERAND;
    /// An instruction that changes a tensor layout or view gives a 32-bit integer for each dimension, or two to slice
    /// it.
    TENSOR_DIMENSIONS;
}

const TENSOR: Want = declared_by(Op::TypeTensorARM);
const LAYOUT: Want = declared_by(Op::TypeTensorLayoutNV);
const VIEW: Want = declared_by(Op::TypeTensorViewNV);

signatures! { Op:
    TensorReadARM => ANY, [TENSOR, INT.array()], then access;
    TensorWriteARM => ANY, [TENSOR, INT.array()], then access;
    TensorQuerySizeARM => INT, [TENSOR, INT.constant()], then size;

    CreateTensorLayoutNV => LAYOUT, [];
    CreateTensorViewNV => VIEW, [];
    TensorLayoutSetDimensionNV | TensorLayoutSetStrideNV | TensorLayoutSetBlockSizeNV | TensorLayoutSliceNV =>
        LAYOUT, [SAME], then each_dimension;
    TensorViewSetDimensionNV | TensorViewSetStrideNV => VIEW, [SAME], then each_dimension;
    TensorLayoutSetClampValueNV => LAYOUT, [SAME, I32];
    TensorViewSetClipNV => VIEW, [SAME, I32, I32, I32, I32];
}

view_family! {
    /// `OpTensorReadARM` or `OpTensorWriteARM`.
    struct TensorAccess<'m> {
        tensor: Id,
        coordinates: Id,
        tensor_operands: view::Mask<'m, TensorOperands>,
    }
    view::TensorReadARM | view::TensorWriteARM => { tensor, coordinates, tensor_operands },
}

view_family! {
    /// An instruction that sets something for each dimension of a tensor layout or view.
    struct PerDimension<'m> {
        values: &'m [Id],
    }
    view::TensorLayoutSetDimensionNV | view::TensorViewSetDimensionNV => { dim: values },
    view::TensorLayoutSetStrideNV | view::TensorViewSetStrideNV => { stride: values },
    view::TensorLayoutSetBlockSizeNV => { block_size: values },
    view::TensorLayoutSliceNV => { operands: values },
}

/// A tensor's rank, unless specialization decides it.
fn rank(cx: &Context, inst: InstRef, tensor: Id) -> Check<Option<u64>> {
    let ty = cx.value_type(tensor).id;
    let rank = cx.def_as::<view::TypeTensorARM>(ty).and_then(|def| def.rank);
    ensure!(
        cx,
        inst,
        rank.is_some(),
        TENSOR_RANK,
        "{} needs a tensor with a rank, which {} lacks",
        inst.op(),
        cx.show(ty)
    );
    Ok(rank.and_then(|rank| cx.int_value(rank)))
}

fn access(cx: &Context, inst: InstRef) -> Check {
    type Mask = TensorOperands;
    let op = inst.op();
    let writes = inst.op() == Op::TensorWriteARM;
    let TensorAccess { tensor, coordinates, tensor_operands, .. } = inst.fields();
    if let Some((rank, given)) = rank(cx, inst, tensor)?.zip(cx.value_type(coordinates).known_count()) {
        ensure!(
            cx,
            inst,
            rank == u64::from(given),
            TENSOR_RANK,
            "the tensor has rank {rank}, but there are {given} coordinates"
        );
    }
    // One element is moved, or an array of them.
    let element = element_of(Slot::at(view::TensorReadARM::TENSOR));
    let data = if writes { Slot::at(view::TensorWriteARM::OBJECT) } else { RESULT };
    expect(cx, inst, data, if argument(cx, inst, data).is_array() { element.array() } else { element })?;
    let mask = tensor_operands.flags();
    let refused =
        if writes { Mask::OutOfBoundsValueARM | Mask::MakeElementVisibleARM } else { Mask::MakeElementAvailableARM };
    ensure!(cx, inst, !mask.intersects(refused), TENSOR_OPERAND, "{op} cannot take {}", mask & refused);
    let shares = mask.intersects(Mask::MakeElementAvailableARM | Mask::MakeElementVisibleARM);
    ensure!(
        cx,
        inst,
        !shares || mask.contains(Mask::NonPrivateElementARM),
        TENSOR_OPERAND,
        "an element that is made available or visible needs NonPrivateElementARM"
    );
    // No lower flag has a parameter, so the value directly follows the mask.
    let out_of_bounds_value = Slot::at(view::TensorReadARM::TENSOR_OPERANDS + 1);
    if mask.contains(Mask::OutOfBoundsValueARM) { expect(cx, inst, out_of_bounds_value, element) } else { Ok(()) }
}

fn size(cx: &Context, inst: InstRef) -> Check {
    let view::TensorQuerySizeARM { tensor, dimension, .. } = inst.fields();
    if let Some((rank, dimension)) = rank(cx, inst, tensor)?.zip(cx.int_value(dimension)) {
        ensure!(cx, inst, dimension < rank, TENSOR_RANK, "a tensor of rank {rank} has no dimension {dimension}");
    }
    Ok(())
}

fn each_dimension(cx: &Context, inst: InstRef) -> Check {
    // A slice has an offset and a span.
    let each = if inst.op() == Op::TensorLayoutSliceNV { 2 } else { 1 };
    let count = cx.def_as::<TensorAddressingType>(inst.ty()).and_then(|ty| cx.u32_value(ty.dimensions));
    let PerDimension { values, .. } = inst.fields();
    let count = count.map_or(values.len(), |count| count.saturating_mul(each) as usize);
    ensure!(
        cx,
        inst,
        values.len() == count,
        TENSOR_DIMENSIONS,
        "{} needs {count} values here, not {}",
        inst.op(),
        values.len()
    );
    values.iter().try_for_each(|&value| expect_value(cx, inst, value, "each value", I32))
}
