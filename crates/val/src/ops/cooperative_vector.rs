//! Products of cooperative vectors, and conversions between arrays and cooperative matrices.

use spirv_kit_grammar::{ComponentType, CooperativeMatrixUse, Op, Scope, StorageClass};
use spirv_kit_ir::{Id, InstRef, view, view_family};

use super::cooperative::{COOPERATIVE_SHAPE, Layout, agree};
use super::signature::{OPERAND_TYPE, expect};
use super::want::{ANY, BOOL, FIRST, FLOAT, I32, INT, NUMBER, RESULT, THIRD, U32, Want, declared_by, element_of};
use crate::context::{Context, Ty};
use crate::report::Check;

rules! {
    /// A cooperative matrix of subgroup scope converts to and from an array that holds one row, or for a B matrix one
    /// column: as components, or packed into 32-bit unsigned integers. A and B matrices have 256 bits in that
    /// direction, in 8-bit integers or 16- or 32-bit floats; accumulators have 32-bit integers or those floats.
    COOPERATIVE_ARRAY;
}

const VECTOR: Want = declared_by(Op::TypeVectorIdEXT);
const MATRIX: Want = declared_by(Op::TypeCooperativeMatrixKHR);
const BUFFER: Want =
    ANY.pointer_in(&[StorageClass::Workgroup, StorageClass::StorageBuffer, StorageClass::PhysicalStorageBuffer]);
const OFFSET: Want = INT.bits(32 | 64);
const FIXED: Want = I32.constant();
const FLAG: Want = BOOL.constant();

signatures! { Op:
    CooperativeVectorMatrixMulNV =>
        VECTOR, [ANY, FIXED, BUFFER, OFFSET, FIXED, FIXED, FIXED, FIXED, FLAG], then multiply;
    CooperativeVectorMatrixMulAddNV =>
        VECTOR, [ANY, FIXED, BUFFER, OFFSET, FIXED, BUFFER, OFFSET, FIXED, FIXED, FIXED, FIXED, FLAG],
        then multiply;
    CooperativeVectorOuterProductAccumulateNV =>
        ANY, [BUFFER, OFFSET, VECTOR, VECTOR.scalars_of(THIRD), FIXED, FIXED, I32], then accumulate;
    CooperativeVectorReduceSumAccumulateNV => ANY, [BUFFER, OFFSET, VECTOR], then accumulate;

    BitCastArrayQCOM => NUMBER.array(), [NUMBER.array()], then cast_array;
    ExtractSubArrayQCOM => NUMBER.array(), [NUMBER.array(), I32], then sub_array;
    CompositeConstructCoopMatQCOM => MATRIX, [NUMBER.array()], then from_array;
    CompositeExtractCoopMatQCOM => NUMBER.array(), [MATRIX], then to_array;
}

view_family! {
    /// The product of a matrix in memory and a cooperative vector.
    struct Product<'m> {
        input: Id,
        input_interpretation: Id,
        matrix: Id,
        bias: Option<Id>,
        /// The matrix's rows.
        m: Id,
        /// Its columns.
        k: Id,
    }
    view::CooperativeVectorMatrixMulNV => { input, input_interpretation, matrix, m, k; bias = None },
    view::CooperativeVectorMatrixMulAddNV => { input, input_interpretation, matrix, bias, m, k; bias = Some(bias) },
}

view_family! {
    /// An instruction that adds to numbers in memory.
    struct Accumulation<'m> {
        pointer: Id,
    }
    view::CooperativeVectorOuterProductAccumulateNV | view::CooperativeVectorReduceSumAccumulateNV => { pointer },
}

fn accumulate(cx: &Context, inst: InstRef) -> Check {
    points_to_numbers(cx, inst, inst.fields::<Accumulation>().pointer)
}

/// Checks that a pointer, if typed, is to an array of numbers.
fn points_to_numbers(cx: &Context, inst: InstRef, pointer: Id) -> Check {
    let target = cx.pointee_type(pointer);
    ensure!(
        cx,
        inst,
        !target.exists() || (target.is_array() && cx.type_info(target.element).is_numeric()),
        OPERAND_TYPE,
        "{} must point to an array of numbers, not to {}",
        cx.show(pointer),
        cx.show(target.id)
    );
    Ok(())
}

fn multiply(cx: &Context, inst: InstRef) -> Check {
    let Product { input, input_interpretation, matrix, bias, m, k, .. } = inst.fields();
    points_to_numbers(cx, inst, matrix)?;
    if let Some(bias) = bias {
        points_to_numbers(cx, inst, bias)?;
    }
    let component_count = |ty: &Ty| ty.known_count().filter(|_| ty.is_vector());
    ensure!(
        cx,
        inst,
        agree(component_count(cx.result_type(inst)), cx.u32_value(m)),
        COOPERATIVE_SHAPE,
        "the result must have M components, and M is {}",
        cx.show(m)
    );
    let interpretation = cx.u32_value(input_interpretation).map(ComponentType);
    // A packed input has four values in each component.
    let is_unpacked =
        interpretation.is_some_and(|ty| !is!(ty, ComponentType::{SignedInt8PackedNV | UnsignedInt8PackedNV}));
    ensure!(
        cx,
        inst,
        !is_unpacked || agree(component_count(cx.value_type(input)), cx.u32_value(k)),
        COOPERATIVE_SHAPE,
        "the input must have K components, and K is {}",
        cx.show(k)
    );
    Ok(())
}

/// Checks that a scalar is a 16- or 32-bit float, or an integer of this width.
fn is_convertible(cx: &Context, inst: InstRef, scalar: Id, int_width: u32) -> Check {
    let ty = cx.type_info(scalar);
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

/// The size of an array, unless specialization decides it.
fn bits(cx: &Context, array: &Ty) -> Option<u64> {
    Some(u64::from(array.known_count()?) * u64::from(cx.type_info(array.element).width))
}

fn cast_array(cx: &Context, inst: InstRef) -> Check {
    let from = cx.value_type(inst.fields::<view::BitCastArrayQCOM>().source_array);
    let to = cx.result_type(inst);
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
    expect(cx, inst, FIRST, element_of(RESULT).array())?;
    is_convertible(cx, inst, cx.result_type(inst).element, 32)
}

fn from_array(cx: &Context, inst: InstRef) -> Check {
    let array = inst.fields::<view::CompositeConstructCoopMatQCOM>().source_array;
    line(cx, inst, cx.result_type(inst), cx.value_type(array))
}

fn to_array(cx: &Context, inst: InstRef) -> Check {
    let matrix = inst.fields::<view::CompositeExtractCoopMatQCOM>().source_cooperative_matrix;
    line(cx, inst, cx.value_type(matrix), cx.result_type(inst))
}

/// Checks that an array is one row or column of a matrix: the part that one invocation of the subgroup has.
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
        array.element == matrix.component_type || U32.accepts(cx, cx.type_info(array.element)),
        COOPERATIVE_ARRAY,
        "the array must hold {} or 32-bit unsigned integers",
        cx.show(matrix.component_type)
    );
    let Some(role) = layout.role else { return Ok(()) };
    let is_accumulator = role == CooperativeMatrixUse::MatrixAccumulatorKHR;
    is_convertible(cx, inst, matrix.component_type, if is_accumulator { 32 } else { 8 })?;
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
