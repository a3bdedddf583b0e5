//! Products of cooperative vectors, and conversions between arrays and cooperative matrices.

use super::cooperative::{COOPERATIVE_SHAPE, Layout, agree};
use super::vocabulary::*;

rules! {
    /// A cooperative matrix of subgroup scope converts to and from an array that holds one row, or for a B matrix one
    /// column: as components, or packed into 32-bit unsigned integers. A and B matrices have 256 bits in that
    /// direction, in 8-bit integers or 16- or 32-bit floats; accumulators have 32-bit integers or those floats.
    COOPERATIVE_ARRAY;
}

const VECTOR: Want = declared_by(Op::TypeVectorIdEXT);
const MATRIX: Want = declared_by(Op::TypeCooperativeMatrixKHR);
const BUFFER: Want =
    ANY.behind(&[StorageClass::Workgroup, StorageClass::StorageBuffer, StorageClass::PhysicalStorageBuffer]);
const OFFSET: Want = INT.bits(32 | 64);
const FIXED: Want = I32.constant();
const FLAG: Want = BOOL.constant();

signatures! { Op:
    CooperativeVectorMatrixMulNV =>
        VECTOR, [ANY, FIXED, BUFFER, OFFSET, FIXED, FIXED, FIXED, FIXED, FLAG], then multiply::<5>;
    CooperativeVectorMatrixMulAddNV =>
        VECTOR, [ANY, FIXED, BUFFER, OFFSET, FIXED, BUFFER, OFFSET, FIXED, FIXED, FIXED, FIXED, FLAG],
        then multiply::<8>;
    CooperativeVectorOuterProductAccumulateNV =>
        ANY, [BUFFER, OFFSET, VECTOR, VECTOR.scalars_of(2), FIXED, FIXED, I32], then array::<0>;
    CooperativeVectorReduceSumAccumulateNV => ANY, [BUFFER, OFFSET, VECTOR], then array::<0>;

    BitCastArrayQCOM => NUMBER.array(), [NUMBER.array()], then cast_array;
    ExtractSubArrayQCOM => NUMBER.array(), [NUMBER.array(), I32], then sub_array;
    CompositeConstructCoopMatQCOM =>
        MATRIX, [NUMBER.array()], then |cx, inst| line(cx, inst, cx.result(inst), cx.operand(inst, 0));
    CompositeExtractCoopMatQCOM =>
        NUMBER.array(), [MATRIX], then |cx, inst| line(cx, inst, cx.operand(inst, 0), cx.result(inst));
}

/// Checks that the pointer in a slot, if typed, is to an array of numbers.
fn array<const SLOT: usize>(cx: &Context, inst: InstRef) -> Check {
    let target = cx.target(inst.id_at(SLOT));
    ensure!(
        cx,
        inst,
        !target.exists() || (target.is_array() && cx.info(target.element).is_numeric()),
        OPERAND_TYPE,
        "{} must point to an array of numbers, not to {}",
        cx.show(inst.id_at(SLOT)),
        cx.show(target.id)
    );
    Ok(())
}

/// `M` is the slot of the number of rows, and the number of columns follows it.
fn multiply<const M: usize>(cx: &Context, inst: InstRef) -> Check {
    array::<2>(cx, inst)?;
    if inst.op() == Op::CooperativeVectorMatrixMulAddNV {
        array::<5>(cx, inst)?;
    }
    let lanes = |ty: &Ty| Some(ty.lanes).filter(|&lanes| lanes != 0 && ty.is_vector());
    ensure!(
        cx,
        inst,
        agree(lanes(cx.result(inst)), cx.u32_value(inst.id_at(M))),
        COOPERATIVE_SHAPE,
        "the result must have M components, and M is {}",
        cx.show(inst.id_at(M))
    );
    let interpretation = cx.u32_value(inst.id_at(1)).map(ComponentType);
    let is_unpacked =
        interpretation.is_some_and(|ty| !is!(ty, ComponentType::{SignedInt8PackedNV | UnsignedInt8PackedNV}));
    ensure!(
        cx,
        inst,
        !is_unpacked || agree(lanes(cx.operand(inst, 0)), cx.u32_value(inst.id_at(M + 1))),
        COOPERATIVE_SHAPE,
        "the input must have K components, and K is {}",
        cx.show(inst.id_at(M + 1))
    );
    Ok(())
}

/// Checks that a scalar is a 16- or 32-bit float, or an integer of this width.
fn is_convertible(cx: &Context, inst: InstRef, scalar: Id, int_width: u32) -> Check {
    let ty = cx.info(scalar);
    ensure!(
        cx,
        inst,
        ty.is_int_of(int_width) || FLOAT.bits(16 | 32).accepts(cx, ty),
        COOPERATIVE_ARRAY,
        "{} needs {int_width}-bit integers or 16- or 32-bit floats here, not {}",
        inst.op(),
        cx.show(scalar)
    );
    Ok(())
}

fn bits(cx: &Context, array: &Ty) -> Option<u64> {
    (array.count != 0).then(|| u64::from(array.count) * u64::from(cx.info(array.element).width))
}

fn cast_array(cx: &Context, inst: InstRef) -> Check {
    let (from, to) = (cx.operand(inst, 0), cx.result(inst));
    is_convertible(cx, inst, from.element, 32)?;
    is_convertible(cx, inst, to.element, 32)?;
    ensure!(
        cx,
        inst,
        agree(bits(cx, from), bits(cx, to)),
        COOPERATIVE_ARRAY,
        "{} and {} differ in size",
        cx.show(from.id),
        cx.show(to.id)
    );
    Ok(())
}

fn sub_array(cx: &Context, inst: InstRef) -> Check {
    expect(cx, inst, 0, element_of(RESULT).array())?;
    is_convertible(cx, inst, cx.result(inst).element, 32)
}

fn line(cx: &Context, inst: InstRef, matrix: &Ty, array: &Ty) -> Check {
    let layout = Layout::of(cx, matrix);
    ensure!(
        cx,
        inst,
        agree(layout.scope, Some(Scope::Subgroup.0)),
        COOPERATIVE_ARRAY,
        "{} must have the Subgroup scope",
        cx.show(matrix.id)
    );
    ensure!(
        cx,
        inst,
        array.element == matrix.scalar || U32.accepts(cx, cx.info(array.element)),
        COOPERATIVE_ARRAY,
        "the array must hold {} or 32-bit unsigned integers",
        cx.show(matrix.scalar)
    );
    let Some(role) = layout.role else { return Ok(()) };
    let is_accumulator = role == CooperativeMatrixUse::MatrixAccumulatorKHR;
    is_convertible(cx, inst, matrix.scalar, if is_accumulator { 32 } else { 8 })?;
    let (length, noun) =
        if role == CooperativeMatrixUse::MatrixBKHR { (layout.rows, "column") } else { (layout.columns, "row") };
    let line = length.map(|length| u64::from(length) * u64::from(matrix.width));
    ensure!(
        cx,
        inst,
        is_accumulator || agree(line, Some(256)),
        COOPERATIVE_ARRAY,
        "a {noun} of {} must have 256 bits",
        cx.show(matrix.id)
    );
    ensure!(
        cx,
        inst,
        agree(line, bits(cx, array)),
        COOPERATIVE_ARRAY,
        "{} must be as big as a {noun} of {}",
        cx.show(array.id),
        cx.show(matrix.id)
    );
    Ok(())
}
