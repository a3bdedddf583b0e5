//! Constants, specialization constants and undefined values.

use spirv_kit_grammar::{Capability, Op, Version};
use spirv_kit_ir::{Id, InstRef, view};

use crate::context::{Context, Holds, Ty};
use crate::memory::cooperative;
use crate::report::Check;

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
    let ty = cx.result_type(inst);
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
            let is_descriptor = ty.is_resource_handle();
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
            let measured_id = inst.fields::<view::ConstantSizeOfEXT>().ty;
            let measured = cx.type_info(measured_id);
            ensure!(
                cx,
                inst,
                measured.holds(Holds::DESCRIPTOR) && !measured.is_array() && !measured.is_struct(),
                CONSTANT_TYPE,
                "{} is not a descriptor type",
                cx.show(measured_id)
            );
        }
        // Constant data is never computed with, so it may hold narrow integers.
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
    // The low words come first, so only the last can have unused bits.
    high_bits(cx, inst, ty, inst.operands().last().copied().unwrap_or(0))
}

/// Checks the last word of a literal of some scalar type.
pub(super) fn high_bits(cx: &Context, inst: InstRef, ty: &Ty, word: u32) -> Check {
    // The bits from the width up to the next multiple of 32.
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
    let op = inst.op();
    let rule = &CONSTANT_CONSTITUENTS;
    // The replicating forms have one constituent, which stands for all.
    let constituents = Id::slice(inst.operands());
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
        Op::TypeTensorARM => return tensor(cx, inst, constituents, is_replicated),
        // One value fills a whole cooperative matrix.
        Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => Some(1),
        Op::TypeStruct => Some(ty.count),
        Op::TypeVector | Op::TypeVectorIdEXT | Op::TypeMatrix | Op::TypeArray => ty.known_count(),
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
    // A replicated value must suit each member of a structure. Any other type has one type of element.
    let parts = if is_replicated { members.len().max(1) } else { constituents.len() };
    for (index, &id) in constituents.iter().cycle().take(parts).enumerate() {
        let expected = members.get(index).copied().unwrap_or(ty.element);
        ensure!(
            cx,
            inst,
            cx.value_type(id).id == expected,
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
fn shape(cx: &Context, tensor: view::TypeTensorARM) -> Vec<Option<u64>> {
    let Some(extents) = tensor.shape.and_then(|shape| cx.def_as::<view::ConstantComposite>(shape)) else {
        return Vec::new();
    };
    extents.constituents.iter().map(|&extent| cx.int_value(extent)).collect()
}

fn rank(cx: &Context, tensor: view::TypeTensorARM) -> Option<u64> {
    cx.int_value(tensor.rank?)
}

/// A tensor is made of slices along its first dimension: tensors of one rank less, or at rank 1 its elements.
fn tensor(cx: &Context, inst: InstRef, constituents: &[Id], is_replicated: bool) -> Check {
    let rule = &CONSTANT_CONSTITUENTS;
    let Some(ty) = cx.def_as::<view::TypeTensorARM>(inst.ty()).filter(|ty| ty.shape.is_some()) else {
        bail!(cx, inst, CONSTANT_TYPE, "the tensor type {} has no shape", cx.show(inst.ty()));
    };
    let extents = shape(cx, ty);
    if let Some(&Some(count)) = extents.first().filter(|_| !is_replicated) {
        ensure!(
            cx,
            inst,
            constituents.len() as u64 == count,
            rule,
            "{} needs {count} constituents, found {}",
            cx.show(inst.ty()),
            constituents.len()
        );
    }
    let Some(whole_rank) = rank(cx, ty) else { return Ok(()) };
    let is_slice = |part: view::TypeTensorARM| {
        let mut pairs = shape(cx, part).into_iter().zip(extents.iter().skip(1));
        part.element_type == ty.element_type
            && pairs.all(|(one, &other)| one.zip(other).is_none_or(|(one, other)| one == other))
            && rank(cx, part).is_none_or(|inner| Some(inner) == whole_rank.checked_sub(1))
    };
    for &id in constituents {
        let given = cx.value_type(id).id;
        let fits = if whole_rank == 1 { given == ty.element_type } else { cx.def_as(given).is_some_and(is_slice) };
        ensure!(
            cx,
            inst,
            fits,
            rule,
            "{} has {}, which is not one slice of {}",
            cx.show(id),
            cx.show_type_of(id),
            cx.show(inst.ty())
        );
    }
    Ok(())
}

fn data(cx: &Context, inst: InstRef, ty: &Ty) -> Check {
    let element = cx.type_info(ty.element);
    let words = inst.operands().len() as u64;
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
    let view::SpecConstantOp { opcode: op, operands, .. } = inst.fields();
    let rule = &SPEC_CONSTANT_OPERATION;
    let is_kernel = cx.has(Capability::Kernel);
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
            let matrix_type = operands.first().map_or(Id::NONE, |&word| Id(word));
            return cooperative::length(cx, inst, matrix_type);
        }
        _ => {}
    }
    // The operands follow the rules of the instruction that it applies.
    crate::ops::operation(cx, inst)
}
