//! Constants, specialization constants and undefined values.

use crate::memory::cooperative;
use crate::prelude::*;

rules! {
    /// A constant's result type is of the sort that its opcode makes.
    CONSTANT_TYPE;
    /// The unused high bits of a literal number are zero, or for a signed integer copies of its sign.
    LITERAL_HIGH_BITS;
    /// A composite constant has one constituent of the right type for each part of its type.
    CONSTANT_CONSTITUENTS;
    /// The constituents of a constant are constants or undefined. Only a specialization constant can be made of
    /// specialization constants.
    CONSTANT_OPERAND;
    /// With only a storage capability for 8- or 16-bit numbers, a shader has no constants or undefined values of
    /// them. Declare `Int8`, `Int16` or `Float16`.
    NARROW_CONSTANT;
    /// `OpSpecConstantOp` does floating-point and pointer operations only with the `Kernel` capability, and
    /// `OpUConvert` in shaders only from SPIR-V 1.4.
    SPEC_CONSTANT_OPERATION;
    /// Constant data has an array of integers as its type, and exactly the words to fill it.
    CONSTANT_DATA;
    /// Under Vulkan, no `OpUndef` is an image, sampler, sampled image, acceleration structure or tensor. Load it from
    /// its variable.
    UNDEFINED_DESCRIPTOR = "OpUndef-12464";
}

pub(super) fn check(cx: &Context, inst: InstRef) -> Check {
    let ty = cx.result(inst);
    let expect = |fits: bool, expected: &str| {
        ensure!(cx, inst, fits, CONSTANT_TYPE, "{} needs {expected}, not {}", inst.op(), cx.show(inst.ty()));
        Ok(())
    };
    match inst.op() {
        Op::Constant | Op::SpecConstant => literal(cx, inst, ty)?,
        Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => {
            expect(ty.is_bool(), "a Boolean type")?
        }
        Op::ConstantSampler => expect(ty.op == Op::TypeSampler, "a sampler type")?,
        Op::ConstantNull => expect(!ty.holds(Holds::NO_NULL), "a type that has a null value")?,
        Op::Undef => {
            expect(!ty.is_void(), "a type that has values")?;
            let is_descriptor = is!(ty.op, Op::{TypeImage | TypeSampler | TypeSampledImage | TypeAccelerationStructureKHR | TypeTensorARM});
            ensure!(
                cx,
                inst,
                !(is_descriptor && cx.vulkan) || cx.options.before_hlsl_legalization,
                UNDEFINED_DESCRIPTOR,
                "a value of the descriptor type {} cannot be undefined",
                cx.show(ty.id)
            );
        }
        Op::ConstantSizeOfEXT => {
            expect(ty.is_int_of(32) || ty.is_int_of(64), "a 32- or 64-bit integer type")?;
            let measured = cx.info(inst.id_at(0));
            ensure!(
                cx,
                inst,
                measured.holds(Holds::DESCRIPTOR) && !measured.is_array() && !measured.is_struct(),
                CONSTANT_TYPE,
                "{} is not a descriptor type",
                cx.show(inst.id_at(0))
            );
        }
        Op::ConstantDataKHR | Op::SpecConstantDataKHR => return data(cx, inst, ty),
        Op::SpecConstantOp => operation(cx, inst)?,
        _ => composite(cx, inst, ty)?,
    }
    ensure!(
        cx,
        inst,
        !cx.shader || !ty.holds(Holds::STORAGE_ONLY),
        NARROW_CONSTANT,
        "{} holds 8- or 16-bit numbers, which this module may only load, store and convert",
        cx.show(ty.id)
    );
    Ok(())
}

fn literal(cx: &Context, inst: InstRef, ty: &Ty) -> Check {
    high_bits(cx, inst, ty, inst.operands().last().copied().unwrap_or(0))
}

/// Checks the last word of a literal of some scalar type.
pub(super) fn high_bits(cx: &Context, inst: InstRef, ty: &Ty, word: u32) -> Check {
    let unused = ty.width.wrapping_neg() % 32;
    let expected = if ty.signed { ((word << unused) as i32 >> unused) as u32 } else { word << unused >> unused };
    ensure!(
        cx,
        inst,
        word == expected,
        LITERAL_HIGH_BITS,
        "a literal of type {} must be written {expected:#010x}, not {word:#010x}",
        cx.show(ty.id)
    );
    Ok(())
}

fn composite(cx: &Context, inst: InstRef, ty: &Ty) -> Check {
    let (op, constituents, rule) = (inst.op(), inst.ids_from(0), &CONSTANT_CONSTITUENTS);
    for &id in constituents {
        let source = cx.op_of(id);
        ensure!(
            cx,
            inst,
            source.is_constant() || is!(source, Op::{Undef | PoisonKHR}),
            CONSTANT_OPERAND,
            "the constituent {} is not a constant",
            cx.show(id)
        );
        ensure!(
            cx,
            inst,
            op.is_spec_constant() || !source.is_spec_constant(),
            CONSTANT_OPERAND,
            "{op} cannot hold the specialization constant {}",
            cx.show(id)
        );
    }
    let is_replicated = is!(op, Op::{ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT});
    let count = match ty.op {
        Op::TypeTensorARM => return tensor(cx, inst, is_replicated),
        Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => Some(1),
        Op::TypeStruct => Some(ty.count),
        Op::TypeVector | Op::TypeVectorIdEXT | Op::TypeMatrix | Op::TypeArray => {
            Some(ty.count).filter(|&count| count != 0)
        }
        _ => bail!(cx, inst, CONSTANT_TYPE, "{op} needs a composite type, not {}", cx.show(inst.ty())),
    };
    if let Some(count) = count.filter(|_| !is_replicated && !cx.has(Capability::LongCompositesINTEL)) {
        ensure!(
            cx,
            inst,
            constituents.len() == count as usize,
            rule,
            "{} needs {count} constituents, found {}",
            cx.show(ty.id),
            constituents.len()
        );
    }
    let members = cx.members(ty.id);
    let parts = if is_replicated { members.len().max(1) } else { constituents.len() };
    for (index, &id) in constituents.iter().cycle().take(parts).enumerate() {
        let expected = members.get(index).copied().unwrap_or(ty.element);
        ensure!(
            cx,
            inst,
            cx.value(id).id == expected,
            rule,
            "part {index} of {} is {}, but {} has {}",
            cx.show(ty.id),
            cx.show(expected),
            cx.show(id),
            cx.show_type_of(id)
        );
    }
    Ok(())
}

/// The extent of each dimension of a tensor type, where that is known.
fn shape(cx: &Context, tensor: InstRef) -> Vec<Option<u64>> {
    let extents = cx.def(tensor.id_at(2)).filter(|def| def.op() == Op::ConstantComposite);
    extents.map_or(&[][..], |def| def.ids_from(0)).iter().map(|&extent| cx.int_value(extent)).collect()
}

fn tensor(cx: &Context, inst: InstRef, is_replicated: bool) -> Check {
    let (rule, constituents) = (&CONSTANT_CONSTITUENTS, inst.ids_from(0));
    let Some(ty) = cx.def(inst.ty()).filter(|ty| ty.operands().len() > 2) else {
        bail!(cx, inst, CONSTANT_TYPE, "the tensor type {} has no shape", cx.show(inst.ty()));
    };
    let (element, rank, extents) = (ty.id_at(0), cx.int_value(ty.id_at(1)), shape(cx, ty));
    if let Some(&Some(count)) = extents.first().filter(|_| !is_replicated) {
        ensure!(
            cx,
            inst,
            constituents.len() as u64 == count,
            rule,
            "{} needs {count} constituents, found {}",
            cx.show(ty.id()),
            constituents.len()
        );
    }
    let Some(rank) = rank else { return Ok(()) };
    let is_slice = |part: InstRef| {
        let agree = shape(cx, part)
            .iter()
            .zip(extents.iter().skip(1))
            .all(|(one, other)| one.zip(*other).is_none_or(|(one, other)| one == other));
        part.op() == Op::TypeTensorARM
            && part.id_at(0) == element
            && agree
            && cx.int_value(part.id_at(1)).is_none_or(|inner| Some(inner) == rank.checked_sub(1))
    };
    for &id in constituents {
        let fits = if rank == 1 { cx.value(id).id == element } else { cx.def(cx.value(id).id).is_some_and(is_slice) };
        ensure!(
            cx,
            inst,
            fits,
            rule,
            "{} has {}, which is not one slice of {}",
            cx.show(id),
            cx.show_type_of(id),
            cx.show(ty.id())
        );
    }
    Ok(())
}

fn data(cx: &Context, inst: InstRef, ty: &Ty) -> Check {
    let (element, words) = (cx.info(ty.element), inst.operands().len() as u64);
    ensure!(
        cx,
        inst,
        ty.op == Op::TypeArray && element.is_int(),
        CONSTANT_DATA,
        "expected an array of integers, found {}",
        cx.show(ty.id)
    );
    let needed = (u64::from(ty.count) * u64::from(element.width)).div_ceil(32);
    ensure!(cx, inst, words != 0, CONSTANT_DATA, "there is no data");
    ensure!(
        cx,
        inst,
        ty.count == 0 || words == needed,
        CONSTANT_DATA,
        "{} takes {needed} words, found {words}",
        cx.show(ty.id)
    );
    Ok(())
}

fn operation(cx: &Context, inst: InstRef) -> Check {
    let (op, rule, is_kernel) = (Op(inst.word_at(0) as u16), &SPEC_CONSTANT_OPERATION, cx.has(Capability::Kernel));
    match op {
        Op::QuantizeToF16 => {
            ensure!(cx, inst, cx.shader, rule, "{op} as a specialization constant needs the capability Shader");
        }
        Op::UConvert => {
            ensure!(
                cx,
                inst,
                is_kernel || cx.version >= Version::V1_4 || cx.declares_extension("SPV_AMD_gpu_shader_int16"),
                rule,
                "{op} as a specialization constant needs SPIR-V 1.4 or the capability Kernel"
            );
        }
        Op::ConvertFToS
        | Op::ConvertSToF
        | Op::ConvertFToU
        | Op::ConvertUToF
        | Op::ConvertPtrToU
        | Op::ConvertUToPtr
        | Op::GenericCastToPtr
        | Op::PtrCastToGeneric
        | Op::Bitcast
        | Op::FNegate
        | Op::FAdd
        | Op::FSub
        | Op::FMul
        | Op::FDiv
        | Op::FRem
        | Op::FMod
        | Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::PtrAccessChain
        | Op::InBoundsPtrAccessChain
        | Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR
        | Op::UntypedPtrAccessChainKHR
        | Op::UntypedInBoundsPtrAccessChainKHR => {
            ensure!(cx, inst, is_kernel, rule, "{op} as a specialization constant needs the capability Kernel");
        }
        Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV => {
            return cooperative::length(cx, inst, op, inst.id_at(1));
        }
        _ => {}
    }
    crate::ops::operation(cx, inst)
}
