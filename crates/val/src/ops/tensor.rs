//! Arm's tensors, and NVIDIA's tensor layouts and views.

use super::vocabulary::*;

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

/// The tensor's rank, unless specialization decides it.
fn rank(cx: &Context, inst: InstRef) -> Check<Option<u64>> {
    let ty = cx.operand(inst, 0).id;
    let rank = cx.def(ty).map_or(Id::NONE, |def| def.id_at(1));
    ensure!(
        cx,
        inst,
        rank != Id::NONE,
        TENSOR_RANK,
        "{} needs a tensor with a rank, which {} lacks",
        inst.op(),
        cx.show(ty)
    );
    Ok(cx.int_value(rank))
}

fn access(cx: &Context, inst: InstRef) -> Check {
    type Mask = TensorOperands;
    let (op, writes) = (inst.op(), inst.op() == Op::TensorWriteARM);
    let given = u64::from(cx.operand(inst, 1).count);
    if let Some(rank) = rank(cx, inst)?.filter(|_| given != 0) {
        ensure!(cx, inst, rank == given, TENSOR_RANK, "the tensor has rank {rank}, but there are {given} coordinates");
    }
    let (slot, data) = if writes { (2, cx.operand(inst, 2)) } else { (RESULT, cx.result(inst)) };
    expect(cx, inst, slot, if data.is_array() { element_of(0).array() } else { element_of(0) })?;
    let first = 2 + usize::from(writes);
    let mask: Mask = inst.enum_at(first);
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
    if mask.contains(Mask::OutOfBoundsValueARM) { expect(cx, inst, 3, element_of(0)) } else { Ok(()) }
}

fn size(cx: &Context, inst: InstRef) -> Check {
    if let Some((rank, dimension)) = rank(cx, inst)?.zip(cx.int_value(inst.id_at(1))) {
        ensure!(cx, inst, dimension < rank, TENSOR_RANK, "a tensor of rank {rank} has no dimension {dimension}");
    }
    Ok(())
}

fn each_dimension(cx: &Context, inst: InstRef) -> Check {
    let each = if inst.op() == Op::TensorLayoutSliceNV { 2 } else { 1 };
    let count = cx.def(inst.ty()).and_then(|ty| cx.u32_value(ty.id_at(0)));
    let values = inst.ids_from(1);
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
