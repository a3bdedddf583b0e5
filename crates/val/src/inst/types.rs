//! Type declarations.

use smallvec::SmallVec;
use spirv_kit_grammar::{Capability, Decoration, FPEncoding, Op, StorageClass};
use spirv_kit_ir::{Id, InstRef, view, view_family};

use crate::Rule;
use crate::context::{Context, Holds, Kind, Ty};
use crate::report::Check;
use crate::requirements::stores_16_bits;

rules! {
    /// Only structures, arrays and pointers may be declared twice with the same operands. Use the first declaration.
    DUPLICATE_TYPE;
    /// Numbers have 32 bits, or a width that a capability enables, such as `Int8`, `Float16` or `Int64`. A float's
    /// encoding fits its width.
    NUMBER_WIDTH;
    /// The signedness of an integer type is 0 or 1, and 0 under the `Kernel` capability.
    SIGNEDNESS;
    /// A vector has scalar components.
    VECTOR_COMPONENT;
    /// A vector has 2, 3 or 4 components, 8 or 16 with `Vector16`, and any number with `LongVectorEXT`.
    VECTOR_LENGTH = "None-12295";
    /// A matrix has 2, 3 or 4 columns, which are vectors of floats.
    MATRIX_TYPE;
    /// The elements, members, pointees, results and parameters that a type names are types, and only results and
    /// pointees can be void.
    TYPE_OPERAND;
    /// An array's length is an integer constant of at least 1.
    ARRAY_LENGTH;
    /// An array of blocks has no `ArrayStride`, since each block is a resource of its own.
    BLOCK_ARRAY_STRIDE;
    /// Under Vulkan a runtime array is the last member of a buffer block, or with `RuntimeDescriptorArray` the
    /// outermost level of an array of resources.
    RUNTIME_ARRAY_PLACE = "OpTypeRuntimeArray-04680";
    /// Structures and functions stay within the limits that `--max-struct-members`, `--max-struct-depth` and
    /// `--max-function-args` set.
    TYPE_LIMIT;
    /// Either all members of a structure are built-ins or none is, and a structure of built-ins is no member of
    /// another.
    BUILT_IN_STRUCT;
    /// A block does not contain another block. Remove `Block` or `BufferBlock` from the inner structure.
    NESTED_BLOCK;
    /// Under Vulkan a structure holds no images, samplers, acceleration structures or other opaque types. Legalizing the module splits such
    /// structures.
    OPAQUE_MEMBER = "None-04667";
    /// With `DescriptorHeapEXT`, the only opaque types in a structure are descriptors.
    HEAP_OPAQUE_MEMBER = "DescriptorHeapEXT-11482";
    /// Vulkan has no memory of this storage class.
    VULKAN_STORAGE_CLASS = "None-04643";
    /// Under Vulkan, untyped pointers are for storage classes with an explicit layout.
    UNTYPED_POINTER_CLASS = "OpTypeUntypedPointerKHR-11417";
    /// `OpTypeForwardPointer` announces a pointer to a structure, with that pointer's storage class.
    FORWARD_POINTER;
    /// Under Vulkan, only `PhysicalStorageBuffer` pointers are announced.
    VULKAN_FORWARD_POINTER = "OpTypeForwardPointer-04711";
    /// `OpTypeBufferEXT` is of the Uniform or StorageBuffer class.
    BUFFER_TYPE;
}

/// Sorts the types by their words, so that equal ones become neighbours.
pub(super) fn check_unique(cx: &Context) {
    // Two of these can differ in their decorations alone.
    let may_repeat = |op| {
        is!(op, Op::{
            TypeStruct | TypeArray | TypeRuntimeArray | TypeNodePayloadArrayAMDX | TypePointer | TypeUntypedPointerKHR
        })
    };
    let is_known_unique = |ty: &Ty| !cx.basics.has_repeat && !cx.ids[ty.id].own_basic.is_empty();
    let doubtful = cx.types().iter().filter(|ty| !may_repeat(ty.op) && !is_known_unique(ty));
    let declared = doubtful.filter_map(|ty| cx.def(ty.id));
    let mut sorted = SmallVec::<[_; 16]>::new();
    declared.for_each(|inst| sorted.push(((inst.op(), inst.operands()), inst.handle())));
    sorted.sort_unstable();
    for equal in sorted.chunk_by(|(one, _), (other, _)| one == other) {
        let [(_, first), repeats @ ..] = equal else { continue };
        for &(_, inst) in repeats {
            if !cx.declares_extension("SPV_VALIDATOR_ignore_type_decl_unique") {
                let _ = fail!(cx, inst, DUPLICATE_TYPE, "this repeats the type {}", cx.show(cx.inst(*first).id()));
            }
        }
    }
}

pub(super) fn int(cx: &Context, inst: InstRef) -> Check {
    use Capability as C;
    let view::TypeInt { width, signedness, .. } = inst.fields();
    // A width is enabled by its capability for arithmetic, which the message names, or by one for storage.
    let (is_enabled, capability) = match width {
        32 => (true, C::Shader),
        4 => (false, C::Int4TypeINTEL),
        8 => (
            cx.has_any(&[
                C::StorageBuffer8BitAccess,
                C::StoragePushConstant8,
                C::WorkgroupMemoryExplicitLayout8BitAccessKHR,
            ]),
            C::Int8,
        ),
        16 => (has_16_bit_memory(cx) || cx.declares_extension("SPV_AMD_gpu_shader_int16"), C::Int16),
        64 => (false, C::Int64),
        _ => (false, C::ArbitraryPrecisionIntegersALTERA),
    };
    ensure!(cx, inst, width != 0, NUMBER_WIDTH, "an integer cannot have 0 bits");
    ensure!(
        cx,
        inst,
        is_enabled || cx.has_any(&[capability, C::ArbitraryPrecisionIntegersALTERA]),
        NUMBER_WIDTH,
        "{width}-bit integers need the capability {capability}"
    );
    ensure!(cx, inst, signedness <= 1, SIGNEDNESS, "expected a signedness of 0 or 1, found {signedness}");
    // SPIR-V 2.16.3.
    ensure!(
        cx,
        inst,
        signedness == 0 || !cx.has(C::Kernel),
        SIGNEDNESS,
        "a module with the Kernel capability has no signed integer types"
    );
    Ok(())
}

fn has_16_bit_memory(cx: &Context) -> bool {
    stores_16_bits(cx) || cx.has(Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR)
}

pub(super) fn float(cx: &Context, inst: InstRef) -> Check {
    let &Ty { width, encoding, .. } = cx.type_info(inst.id());
    match (width, encoding) {
        (32, None)
        | (16, Some(FPEncoding::BFloat16KHR))
        | (8, Some(FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT))
        | (8, Some(FPEncoding::Float8UnsignedE8M0EXT | FPEncoding::MXInt8EXT))
        | (6, Some(FPEncoding::Float6E2M3EXT | FPEncoding::Float6E3M2EXT))
        | (4, Some(FPEncoding::Float4E2M1EXT)) => {}
        (16, None) => {
            let is_enabled = cx.has_any(&[Capability::Float16, Capability::Float16Buffer])
                || has_16_bit_memory(cx)
                || ["SPV_AMD_gpu_shader_half_float", "SPV_AMD_gpu_shader_half_float_fetch"]
                    .iter()
                    .any(|name| cx.declares_extension(name));
            ensure!(
                cx,
                inst,
                is_enabled,
                NUMBER_WIDTH,
                "16-bit floats need the capability Float16, or one for 16-bit storage"
            );
        }
        (64, None) => {
            ensure!(cx, inst, cx.has(Capability::Float64), NUMBER_WIDTH, "64-bit floats need the capability Float64");
        }
        (_, Some(encoding)) => fail!(cx, inst, NUMBER_WIDTH, "the encoding {encoding} is not for {width}-bit floats")?,
        (_, None) => fail!(cx, inst, NUMBER_WIDTH, "there is no {width}-bit float without an encoding")?,
    }
    Ok(())
}

pub(super) fn vector(cx: &Context, inst: InstRef) -> Check {
    let view::TypeVector { component_type, component_count: count, .. } = inst.fields();
    let component = cx.type_info(component_type);
    let is_gathered = component.is_pointer() && cx.has(Capability::MaskedGatherScatterINTEL);
    ensure!(
        cx,
        inst,
        component.is_scalar() || is_gathered,
        VECTOR_COMPONENT,
        "expected a scalar type, found {}",
        cx.show(component_type)
    );
    let fits = match count {
        0 => false,
        2..=4 => true,
        8 | 16 if cx.has(Capability::Vector16) => true,
        _ => cx.has_any(&[Capability::LongVectorEXT, Capability::VectorAnyINTEL]),
    };
    ensure!(cx, inst, fits, VECTOR_LENGTH, "the module's capabilities allow no vector of {count} components");
    Ok(())
}

pub(super) fn matrix(cx: &Context, inst: InstRef) -> Check {
    let view::TypeMatrix { column_type, column_count: count, .. } = inst.fields();
    let column = cx.type_info(column_type);
    ensure!(
        cx,
        inst,
        column.op == Op::TypeVector && column.kind == Kind::Float,
        MATRIX_TYPE,
        "expected a vector of floats as the column type, found {}",
        cx.show(column_type)
    );
    ensure!(cx, inst, (2..=4).contains(&count), MATRIX_TYPE, "expected 2, 3 or 4 columns, found {count}");
    Ok(())
}

/// A type that can be part of another.
fn part<'c>(cx: &'c Context, inst: InstRef, ty: Id, role: &str) -> Check<&'c Ty> {
    let found = cx.type_info(ty);
    ensure!(cx, inst, found.exists(), TYPE_OPERAND, "the {role} {} is not a type", cx.show(ty));
    ensure!(cx, inst, !found.is_void(), TYPE_OPERAND, "no {role} can be void");
    Ok(found)
}

view_family! {
    /// `OpTypeArray` or `OpTypeRuntimeArray`.
    struct ArrayType<'m> {
        element_type: Id,
        length: Option<Id>,
    }
    view::TypeArray => { element_type, length; length = Some(length) },
    view::TypeRuntimeArray => { element_type; length = None },
}

pub(super) fn array(cx: &Context, inst: InstRef) -> Check {
    let ArrayType { element_type, length, .. } = inst.fields();
    let element = part(cx, inst, element_type, "element")?;
    if cx.shader && element.is_struct() && cx.is_block(element.id) {
        ensure!(
            cx,
            inst,
            !cx.has_array_stride(inst.id()),
            BLOCK_ARRAY_STRIDE,
            "this array of the block {} has a stride",
            cx.show(element.id)
        );
    }
    ensure!(
        cx,
        inst,
        !cx.vulkan || element.op != Op::TypeRuntimeArray,
        RUNTIME_ARRAY_PLACE,
        "the runtime array {} is the element of another array",
        cx.show(element.id)
    );
    length.map_or(Ok(()), |length| positive_constant(cx, inst, length, &ARRAY_LENGTH))
}

/// An integer constant that is at least 1, as far as can be known before specialization.
pub(super) fn positive_constant(cx: &Context, inst: InstRef, id: Id, rule: &'static Rule) -> Check {
    let ty = cx.value_type(id);
    ensure!(cx, inst, cx.is_constant(id) && ty.is_int(), rule, "expected an integer constant, found {}", cx.show(id));
    let value = cx.signed_value(id).unwrap_or(1);
    // An unsigned value with its top bit set reads as negative here, but is merely large.
    ensure!(
        cx,
        inst,
        value > 0 || (value < 0 && !ty.signed),
        rule,
        "expected at least 1, but {} is {value}",
        cx.show(id)
    );
    Ok(())
}

pub(super) fn structure(cx: &Context, inst: InstRef) -> Check {
    let ty = cx.type_info(inst.id());
    let members = inst.fields::<view::TypeStruct>().member_types;
    let limits = &cx.options.limits;
    ensure!(
        cx,
        inst,
        ty.count <= limits.struct_members,
        TYPE_LIMIT,
        "the structure has {} members, over the limit of {}",
        ty.count,
        limits.struct_members
    );
    ensure!(
        cx,
        inst,
        ty.depth <= limits.struct_depth,
        TYPE_LIMIT,
        "structures nest {} deep, over the limit of {}",
        ty.depth,
        limits.struct_depth
    );
    let is_block = cx.is_block(ty.id);
    for (index, &member) in members.iter().enumerate() {
        let member = part(cx, inst, member, "member")?;
        ensure!(
            cx,
            inst,
            !(member.is_struct() && member.holds(Holds::BUILT_IN)),
            BUILT_IN_STRUCT,
            "member {index} is {}, a structure of built-ins",
            cx.show(member.id)
        );
        if cx.vulkan && member.op == Op::TypeRuntimeArray {
            ensure!(
                cx,
                inst,
                index + 1 == members.len(),
                RUNTIME_ARRAY_PLACE,
                "member {index} is a runtime array, but not the last member"
            );
            ensure!(
                cx,
                inst,
                is_block,
                RUNTIME_ARRAY_PLACE,
                "a structure that ends in a runtime array must be a Block or BufferBlock"
            );
        }
        ensure!(
            cx,
            inst,
            !(is_block && member.holds(Holds::BLOCK)),
            NESTED_BLOCK,
            "member {index} of this block is {}, which is or holds another block",
            cx.show(member.id)
        );
        let is_opaque = member.holds(Holds::TEXTURE | Holds::OPAQUE | Holds::ACCELERATION_STRUCTURE);
        if cx.vulkan && is_opaque && !cx.options.before_hlsl_legalization {
            opaque_member(cx, inst, member)?;
        }
    }
    if ty.holds(Holds::BUILT_IN) {
        let is_built_in = |member| cx.member_decoration(ty.id, member, Decoration::BuiltIn).is_some();
        let count = (0..ty.count).filter(|&member| is_built_in(member)).count();
        ensure!(
            cx,
            inst,
            count == 0 || count == members.len(),
            BUILT_IN_STRUCT,
            "only {count} of the {} members are built-ins",
            members.len()
        );
    }
    Ok(())
}

fn opaque_member(cx: &Context, inst: InstRef, member: &Ty) -> Check {
    // A bindless texture is a plain handle, which memory can hold.
    if cx.has(Capability::BindlessTextureNV) && !member.holds(Holds::OPAQUE | Holds::ACCELERATION_STRUCTURE) {
        Ok(())
    } else if cx.has(Capability::DescriptorHeapEXT) {
        ensure!(
            cx,
            inst,
            member.holds(Holds::DESCRIPTOR),
            HEAP_OPAQUE_MEMBER,
            "the opaque member {} is no descriptor",
            cx.show(member.id)
        );
        Ok(())
    } else {
        fail!(cx, inst, OPAQUE_MEMBER, "the member {} is or holds an opaque type", cx.show(member.id))
    }
}

pub(super) fn pointer(cx: &Context, inst: InstRef) -> Check {
    let Some(class) = cx.type_info(inst.id()).storage else { return Ok(()) };
    if let Some(view::TypePointer { ty: pointee, .. }) = inst.view() {
        ensure!(
            cx,
            inst,
            cx.type_info(pointee).exists(),
            TYPE_OPERAND,
            "the pointee {} is not a type",
            cx.show(pointee)
        );
    } else if cx.vulkan {
        let fits = match class {
            StorageClass::Workgroup => cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
            StorageClass::UniformConstant | StorageClass::Image => cx.has(Capability::DescriptorHeapEXT),
            _ => is!(class, StorageClass::{StorageBuffer | PhysicalStorageBuffer | Uniform | PushConstant}),
        };
        ensure!(
            cx,
            inst,
            fits,
            UNTYPED_POINTER_CLASS,
            "the {class} class has no explicit layout in this module, so its pointers need a type"
        );
    }
    let is_foreign = is!(class, StorageClass::{
        CrossWorkgroup | Generic | AtomicCounter | CodeSectionINTEL | DeviceOnlyALTERA | HostOnlyALTERA
    });
    ensure!(cx, inst, !(cx.vulkan && is_foreign), VULKAN_STORAGE_CLASS, "Vulkan has no {class} storage class");
    Ok(())
}

pub(super) fn forward_pointer(cx: &Context, inst: InstRef) -> Check {
    let view::TypeForwardPointer { pointer_type: id, storage_class: class, .. } = inst.fields();
    let pointer = cx.type_info(id);
    ensure!(
        cx,
        inst,
        pointer.storage == Some(class),
        FORWARD_POINTER,
        "expected a pointer type of the {class} class, found {}",
        cx.show(id)
    );
    ensure!(
        cx,
        inst,
        pointer.op != Op::TypePointer || cx.type_info(pointer.element).is_struct(),
        FORWARD_POINTER,
        "{} points to {}, not to a structure",
        cx.show(id),
        cx.show(pointer.element)
    );
    ensure!(
        cx,
        inst,
        !cx.vulkan || class == StorageClass::PhysicalStorageBuffer,
        VULKAN_FORWARD_POINTER,
        "expected the PhysicalStorageBuffer class, found {class}"
    );
    Ok(())
}

pub(super) fn function(cx: &Context, inst: InstRef) -> Check {
    let view::TypeFunction { return_type: result, parameter_types: parameters, .. } = inst.fields();
    let limit = cx.options.limits.function_args;
    ensure!(cx, inst, cx.type_info(result).exists(), TYPE_OPERAND, "the result {} is not a type", cx.show(result));
    for &parameter in parameters {
        part(cx, inst, parameter, "parameter")?;
    }
    ensure!(
        cx,
        inst,
        parameters.len() <= limit as usize,
        TYPE_LIMIT,
        "the type has {} parameters, over the limit of {limit}",
        parameters.len()
    );
    Ok(())
}

pub(super) fn buffer(cx: &Context, inst: InstRef) -> Check {
    let class = inst.fields::<view::TypeBufferEXT>().storage_class;
    ensure!(
        cx,
        inst,
        is!(class, StorageClass::{Uniform | StorageBuffer}),
        BUFFER_TYPE,
        "expected Uniform or StorageBuffer, found {class}"
    );
    Ok(())
}
