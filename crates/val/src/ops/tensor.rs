//! Arm's tensors, and NVIDIA's tensor layouts and views.

use super::vocabulary::*;

rules! {
    /// A tensor type has scalar elements. Its rank, if given, is a positive integer constant, and its shape a constant
    /// array of that many positive integers.
    TENSOR_TYPE;
    /// A tensor is accessed through a type with a rank, by that many coordinates, and has that many dimensions.
    TENSOR_RANK;
    /// `OutOfBoundsValueARM` and `MakeElementVisibleARM` are for reads, and `MakeElementAvailableARM` for writes. The
    /// last two need `NonPrivateElementARM`.
    TENSOR_OPERAND;
    /// A tensor layout or view has 1 to 5 dimensions, a layout has a clamp mode, and a view permutes its dimensions.
    /// An instruction that changes one gives a 32-bit integer for each dimension, or two to slice it.
    TENSOR_LAYOUT;
}

const TENSOR: Want = declared_by(Op::TypeTensorARM);
const LAYOUT: Want = declared_by(Op::TypeTensorLayoutNV);
const VIEW: Want = declared_by(Op::TypeTensorViewNV);

signatures! { Op:
    TypeTensorARM => ANY, [ANY, INT.constant(), INT.array().constant()], then tensor_type;
    TensorReadARM => ANY, [TENSOR, INT.array()], then access;
    TensorWriteARM => ANY, [TENSOR, INT.array()], then access;
    TensorQuerySizeARM => INT, [TENSOR, INT.constant()], then size;

    TypeTensorLayoutNV => ANY, [I32, I32], then layout_type;
    TypeTensorViewNV => ANY, [I32, BOOL], then view_type;
    CreateTensorLayoutNV => LAYOUT, [];
    CreateTensorViewNV => VIEW, [];
    TensorLayoutSetDimensionNV | TensorLayoutSetStrideNV | TensorLayoutSetBlockSizeNV | TensorLayoutSliceNV =>
        LAYOUT, [SAME], then each_dimension;
    TensorViewSetDimensionNV | TensorViewSetStrideNV => VIEW, [SAME], then each_dimension;
    TensorLayoutSetClampValueNV => LAYOUT, [SAME, I32];
    TensorViewSetClipNV => VIEW, [SAME, I32, I32, I32, I32];
}

fn tensor_type(cx: &Context, inst: InstRef) -> Check {
    let [element, rank, shape] = inst.ids();
    ensure!(cx, inst, cx.info(element).is_scalar(), TENSOR_TYPE, "a tensor holds scalars, not {}", cx.show(element));
    let rank = cx.int_value(rank);
    ensure!(cx, inst, rank != Some(0), TENSOR_TYPE, "a tensor has at least one dimension");
    let Some(shape) = cx.def(shape) else { return Ok(()) };
    let length = cx.value(shape.id()).count;
    ensure!(cx, inst, rank.is_none_or(|rank| rank == length.into()), TENSOR_TYPE,
        "the shape has {length} sizes, which is not the rank");
    for &size in shape.ids_from(0) {
        ensure!(cx, inst, cx.int_value(size) != Some(0), TENSOR_TYPE, "the shape has the size {}, which is 0", cx.show(size));
    }
    Ok(())
}

fn rank(cx: &Context, inst: InstRef) -> Check<u64> {
    let ty = cx.operand(inst, 0).id;
    match cx.def(ty).and_then(|def| cx.int_value(def.id_at(1))) {
        Some(rank) => Ok(rank),
        None => bail!(cx, inst, TENSOR_RANK, "{} needs a tensor of known rank, which {} is not", inst.op(), cx.show(ty)),
    }
}

fn access(cx: &Context, inst: InstRef) -> Check {
    type Mask = TensorOperands;
    let (op, writes) = (inst.op(), inst.op() == Op::TensorWriteARM);
    let (rank, given) = (rank(cx, inst)?, cx.operand(inst, 1).count);
    ensure!(cx, inst, rank == given.into(), TENSOR_RANK, "the tensor has rank {rank}, but there are {given} coordinates");
    let (slot, data) = if writes { (2, cx.operand(inst, 2)) } else { (RESULT, cx.result(inst)) };
    expect(cx, inst, slot, if data.is_array() { element_of(0).array() } else { element_of(0) })?;
    let first = 2 + usize::from(writes);
    let mask: Mask = inst.enum_at(first);
    let refused = if writes { Mask::OutOfBoundsValueARM | Mask::MakeElementVisibleARM } else { Mask::MakeElementAvailableARM };
    ensure!(cx, inst, !mask.intersects(refused), TENSOR_OPERAND, "{op} cannot take {}", mask & refused);
    let shares = mask.intersects(Mask::MakeElementAvailableARM | Mask::MakeElementVisibleARM);
    ensure!(cx, inst, !shares || mask.contains(Mask::NonPrivateElementARM), TENSOR_OPERAND,
        "an element that is made available or visible needs NonPrivateElementARM");
    if mask.contains(Mask::OutOfBoundsValueARM) { expect(cx, inst, 3, element_of(0)) } else { Ok(()) }
}

fn size(cx: &Context, inst: InstRef) -> Check {
    let rank = rank(cx, inst)?;
    ensure!(cx, inst, cx.int_value(inst.id_at(1)).is_some_and(|dimension| dimension < rank), TENSOR_RANK,
        "{} must be a constant below the rank, {rank}", cx.show(inst.id_at(1)));
    Ok(())
}

fn dimensions(cx: &Context, ty: InstRef) -> Check<Option<u32>> {
    let count = cx.u32_value(ty.id_at(0));
    ensure!(cx, ty, count.is_none_or(|count| (1..=5).contains(&count)), TENSOR_LAYOUT,
        "the number of dimensions, {}, must be from 1 to 5", cx.show(ty.id_at(0)));
    Ok(count)
}

fn layout_type(cx: &Context, inst: InstRef) -> Check {
    dimensions(cx, inst)?;
    ensure!(cx, inst, cx.u32_value(inst.id_at(1)).is_none_or(|mode| TensorClampMode(mode).name().is_some()), TENSOR_LAYOUT,
        "{} is no clamp mode", cx.show(inst.id_at(1)));
    Ok(())
}

fn view_type(cx: &Context, inst: InstRef) -> Check {
    let order = inst.ids_from(2);
    one_each(cx, inst, order, dimensions(cx, inst)?)?;
    let mut known: Vec<_> = order.iter().filter_map(|&id| cx.u32_value(id)).collect();
    known.sort_unstable();
    ensure!(cx, inst, known.is_sorted_by(|a, b| a < b) && known.iter().all(|&index| (index as usize) < order.len()),
        TENSOR_LAYOUT, "the permutation must name each dimension once");
    Ok(())
}

fn each_dimension(cx: &Context, inst: InstRef) -> Check {
    let each = if inst.op() == Op::TensorLayoutSliceNV { 2 } else { 1 };
    let count = cx.def(inst.ty()).and_then(|ty| cx.u32_value(ty.id_at(0)));
    one_each(cx, inst, inst.ids_from(1), count.map(|count| count.saturating_mul(each)))
}

fn one_each(cx: &Context, inst: InstRef, values: &[Id], count: Option<u32>) -> Check {
    let count = count.map_or(values.len(), |count| count as usize);
    ensure!(cx, inst, values.len() == count, TENSOR_LAYOUT, "{} needs {count} values here, not {}", inst.op(), values.len());
    values.iter().try_for_each(|&value| expect_value(cx, inst, value, "each value", I32))
}
