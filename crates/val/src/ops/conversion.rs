//! Conversions between numbers, pointers and bit patterns.

use spirv_kit_grammar::{AddressingModel, Capability, Extension, Op, StorageClass, Version};
use spirv_kit_ir::{InstRef, view};

use super::signature::{OPERAND_TYPE, RESULT_TYPE, argument, expect, same_component_count};
use super::small_types::forbid_storage_only;
use super::want::{
    ANY, ANY_FLOATS, FIRST, FLOATS, I32, INT, INTS, NUMBERS, RESULT, SAME, U32, UINT, UINTS, Want, declared_by,
};
use crate::context::{Context, Form, Holds, Kind, Ty};
use crate::families::effective_opcode;
use crate::report::Check;

rules! {
    /// `OpUConvert`, `OpSConvert` and `OpFConvert` change the width or encoding of a value. To keep it, use the value
    /// itself, or `OpBitcast` to change its signedness.
    CONVERSION_CHANGES_NOTHING;
    /// Only physical pointers convert to and from integers: any pointer under `Physical32` and `Physical64`, and
    /// those into `PhysicalStorageBuffer` under `PhysicalStorageBuffer64`.
    POINTER_CONVERSION;
    /// Under Vulkan, an integer that converts to or from a pointer has 64 bits.
    POINTER_INTEGER_WIDTH = "PhysicalStorageBuffer64-04710";
    /// `OpBitcast` converts among numbers, vectors of numbers and pointers, and keeps the total number of bits.
    BITCAST;
    /// Under Vulkan, microscaling floats do not convert to or from integers. Widen them with `OpFConvert` first.
    MICROSCALED_INTEGER_CONVERSION = "OpConvertFToU-12465";
    /// Under Vulkan, `OpFConvert` does not produce microscaling floats. Make their bits as integers.
    MICROSCALED_RESULT = "OpFConvert-12466";
    /// `OpBitcastExtractEXT` takes its bits from components that are wider than those of its result.
    BIT_EXTRACT_WIDTH;
    /// Under Vulkan, `OpBitcastExtractEXT` gives floats of 4 or 6 bits.
    BIT_EXTRACT_RESULT = "Result-12468";
    /// Under Vulkan, `OpBitcastExtractEXT` takes its bits from integers.
    BIT_EXTRACT_BASE = "Base-12469";
}

const SPECIFIC: &[StorageClass] =
    &[StorageClass::Workgroup, StorageClass::CrossWorkgroup, StorageClass::Function, StorageClass::CodeSectionINTEL];
const GENERIC: &[StorageClass] = &[StorageClass::Generic];
const INT_VALUES: Want = INTS.or_cooperative();
const FLOAT_VALUES: Want = ANY_FLOATS.or_cooperative();

signatures! { Op:
    ConvertFToU => UINTS.or_cooperative(), [FLOAT_VALUES], then changes_kind;
    ConvertFToS => INT_VALUES, [FLOAT_VALUES], then changes_kind;
    ConvertSToF | ConvertUToF => FLOAT_VALUES, [INT_VALUES], then changes_kind;
    UConvert => UINTS.or_cooperative(), [INT_VALUES], then changes_width;
    SConvert => INT_VALUES, [INT_VALUES], then changes_width;
    FConvert => FLOAT_VALUES, [FLOAT_VALUES], then changes_width;
    QuantizeToF16 => FLOATS.bits(32), [SAME];
    SatConvertSToU | SatConvertUToS => INTS, [INTS.component_count_of(RESULT)];
    ConvertPtrToU => UINTS, [], then address;
    ConvertUToPtr => ANY, [INTS], then address;
    PtrCastToGeneric => ANY.pointer_in(GENERIC), [ANY.pointer_in(SPECIFIC)], then keeps_pointee;
    GenericCastToPtr | GenericCastToPtrExplicit =>
        ANY.pointer_in(SPECIFIC), [ANY.pointer_in(GENERIC)], then keeps_pointee;
    Bitcast => ANY, [], then bitcast;
    BitcastExtractEXT => NUMBERS, [NUMBERS.component_count_of(RESULT), INT], then extract_bits;
    ConvertUToAccelerationStructureKHR => declared_by(Op::TypeAccelerationStructureKHR), [], then from_handle;
}

/// A conversion works on each component by itself, so both sides have as many.
fn keeps_shape(cx: &Context, inst: InstRef) -> Check {
    if [argument(cx, inst, FIRST), cx.result_type(inst)].iter().all(|ty| ty.op == Op::TypeCooperativeMatrixKHR) {
        return super::cooperative::conversion(cx, inst);
    }
    expect(cx, inst, FIRST, ANY.component_count_of(RESULT))
}

/// A conversion between integers and floats.
fn changes_kind(cx: &Context, inst: InstRef) -> Check {
    keeps_shape(cx, inst)?;
    for ty in [argument(cx, inst, FIRST), cx.result_type(inst)] {
        ensure!(
            cx,
            inst,
            !(ty.holds(Holds::MICROSCALED) && cx.vulkan),
            MICROSCALED_INTEGER_CONVERSION,
            "{} cannot work on the microscaling type {}",
            effective_opcode(inst),
            cx.show(ty.id)
        );
    }
    forbid_storage_only(cx, inst, cx.result_type(inst))
}

fn changes_width(cx: &Context, inst: InstRef) -> Check {
    keeps_shape(cx, inst)?;
    let from = argument(cx, inst, FIRST);
    let to = cx.result_type(inst);
    ensure!(
        cx,
        inst,
        (from.width, from.encoding) != (to.width, to.encoding),
        CONVERSION_CHANGES_NOTHING,
        "{} must change the width of the components, but both types have {} bits",
        effective_opcode(inst),
        to.width
    );
    let is_refused = to.holds(Holds::MICROSCALED) && cx.vulkan;
    ensure!(cx, inst, !is_refused, MICROSCALED_RESULT, "nothing converts to the microscaling type {}", cx.show(to.id));
    Ok(())
}

fn extract_bits(cx: &Context, inst: InstRef) -> Check {
    let base = argument(cx, inst, FIRST);
    let result = cx.result_type(inst);
    if cx.vulkan {
        let is_tiny = result.holds(Holds::SUB_BYTE_FLOAT);
        ensure!(cx, inst, is_tiny, BIT_EXTRACT_RESULT, "expected floats of 4 or 6 bits, found {}", cx.show(result.id));
        ensure!(cx, inst, base.kind == Kind::Int, BIT_EXTRACT_BASE, "expected integers, found {}", cx.show(base.id));
    }
    ensure!(
        cx,
        inst,
        base.width > result.width,
        BIT_EXTRACT_WIDTH,
        "the base has {} bits in each component, which is no more than the result's {}",
        base.width,
        result.width
    );
    Ok(())
}

/// A conversion between a pointer and its address.
fn address(cx: &Context, inst: InstRef) -> Check {
    let op = effective_opcode(inst);
    let from = argument(cx, inst, FIRST);
    let to = cx.result_type(inst);
    let (pointers, integers) = if op == Op::ConvertPtrToU { (from, to) } else { (to, from) };
    // `SPV_INTEL_masked_gather_scatter` adds vectors of pointers.
    let is_vector = pointers.is_vector() && cx.has(Capability::MaskedGatherScatterINTEL);
    let Some(class) = (if is_vector { cx.type_info(pointers.element) } else { pointers }).storage else {
        bail!(cx, inst, POINTER_CONVERSION, "{op} needs a pointer type where it has {}", cx.show(pointers.id));
    };
    let is_in_step = if is_vector { same_component_count(cx, pointers, integers) } else { integers.is_scalar() };
    ensure!(
        cx,
        inst,
        is_in_step,
        POINTER_CONVERSION,
        "{op} needs one integer for each pointer, but converts {} to {}",
        cx.show(from.id),
        cx.show(to.id)
    );
    ensure!(
        cx,
        inst,
        cx.addressing != AddressingModel::Logical,
        POINTER_CONVERSION,
        "under logical addressing a pointer has no address for {op}"
    );
    if cx.addressing == AddressingModel::PhysicalStorageBuffer64 {
        ensure!(
            cx,
            inst,
            class == StorageClass::PhysicalStorageBuffer,
            POINTER_CONVERSION,
            "{op} needs a pointer into PhysicalStorageBuffer, not {class}"
        );
        ensure!(
            cx,
            inst,
            integers.width == 64 || !cx.vulkan,
            POINTER_INTEGER_WIDTH,
            "an address has 64 bits, but {} has {}",
            cx.show(integers.id),
            integers.width
        );
    }
    Ok(())
}

/// A cast to or from the Generic class.
fn keeps_pointee(cx: &Context, inst: InstRef) -> Check {
    let from = argument(cx, inst, FIRST);
    let to = cx.result_type(inst);
    if let Some(view::GenericCastToPtrExplicit { storage: class, .. }) = inst.view() {
        ensure!(
            cx,
            inst,
            to.storage == Some(class),
            RESULT_TYPE,
            "the cast is to {class}, but {} points elsewhere",
            cx.show(to.id)
        );
    }
    ensure!(
        cx,
        inst,
        from.element == to.element,
        OPERAND_TYPE,
        "{} changes only the storage class, but {} and {} point to different types",
        effective_opcode(inst),
        cx.show(from.id),
        cx.show(to.id)
    );
    Ok(())
}

fn bitcast(cx: &Context, inst: InstRef) -> Check {
    let from = argument(cx, inst, FIRST);
    let to = cx.result_type(inst);
    for ty in [to, from] {
        ensure!(
            cx,
            inst,
            ty.is_pointer() || NUMBERS.or_cooperative().accepts(cx, ty),
            BITCAST,
            "OpBitcast works on numbers and pointers, not on {}",
            cx.show(ty.id)
        );
    }
    if from.is_pointer() != to.is_pointer() {
        let bits = if from.is_pointer() { to } else { from };
        let takes_vectors = cx.version >= Version::V1_5 || cx.has_extension(Extension::SPV_KHR_physical_storage_buffer);
        ensure!(
            cx,
            inst,
            bits.is_int() || (takes_vectors && I32.vector().accepts(cx, bits)),
            BITCAST,
            "a pointer converts only to and from an integer{}, not {}",
            if takes_vectors { " or a vector of 32-bit integers" } else { "" },
            cx.show(bits.id)
        );
    } else if from.form == Form::CooperativeMatrix || to.form == Form::CooperativeMatrix {
        expect(cx, inst, FIRST, ANY.sized_as(RESULT))?;
    // Two pointers have no components, and a vector of specialized length has no known size.
    } else if from.component_count != 0 && to.component_count != 0 {
        let [before, after] = [from, to].map(|ty| u64::from(ty.width) * u64::from(ty.component_count));
        ensure!(
            cx,
            inst,
            before == after,
            BITCAST,
            "{} has {before} bits, but {} has {after}",
            cx.show(from.id),
            cx.show(to.id)
        );
    }
    forbid_storage_only(cx, inst, to)
}

fn from_handle(cx: &Context, inst: InstRef) -> Check {
    expect(cx, inst, FIRST, wide_handle(argument(cx, inst, FIRST)))
}

/// The way to hold 64 bits that is nearest to this type: one integer, or two of 32 bits.
pub(super) fn wide_handle(ty: &Ty) -> Want {
    if ty.is_vector() { U32.times(2) } else { UINT.bits(64) }
}
