//! What a variable of each storage class may hold.

use spirv_kit_grammar::{AddressingModel, Capability, Decoration, Op, StorageClass};
use spirv_kit_ir::InstRef;

use super::{narrow_capability, stores_narrow, tiles};
use crate::context::{Context, Holds, Ty};
use crate::inst::types::RUNTIME_ARRAY_PLACE;
use crate::report::{Check, one_of};

rules! {
    /// A Boolean has no size, so memory that is seen from outside cannot hold one. Use an integer.
    VISIBLE_BOOL;
    /// The only Boolean inputs and outputs are built-ins. Use an integer.
    INTERFACE_BOOL = "Input-07290";
    /// Under logical addressing, only Function and Private variables hold pointers, and only such as a variable
    /// pointer capability covers. Legalizing the module removes the others.
    POINTER_IN_VARIABLE;
    /// Under Vulkan, a UniformConstant variable is an image, sampler, acceleration structure or tensor, or an array of
    /// them. Put other uniforms into a block.
    UNIFORM_CONSTANT_TYPE = "UniformConstant-04655";
    /// Under Vulkan, a Uniform or StorageBuffer variable is a structure or an array of structures.
    BUFFER_VARIABLE_TYPE = "Uniform-06807";
    /// Under Vulkan, a PushConstant variable is a structure.
    PUSH_CONSTANT_TYPE = "PushConstant-06808";
    /// Under Vulkan, `Invariant` is for inputs and outputs.
    INVARIANT_CLASS = "Invariant-04677";
    /// Cooperative matrices and vectors are held in Function and Private variables.
    COOPERATIVE_VARIABLE;
    /// Under Vulkan, vectors of more than four components are not passed between stages.
    LONG_VECTOR_CLASS = "Type-12297";
    /// Under Vulkan, memory with an explicit layout holds no vector whose length is a specialization constant.
    SPECIALIZED_VECTOR = "Function-12294";
    /// A variable that holds 8- or 16-bit numbers needs the arithmetic capability for them, or the storage capability
    /// for its class.
    NARROW_VARIABLE;
    /// Floats of 4 and 6 bits are held in Function and Private variables. Elsewhere, pack them into integers and
    /// read them with `OpBitcastExtractEXT`.
    SUB_BYTE_VARIABLE;
}

/// Checks a variable of this class against `data`, the type that it holds.
pub(super) fn check(cx: &Context, inst: InstRef, class: StorageClass, data: &Ty) -> Check {
    if data.holds(Holds::LOGICAL_POINTER) && !cx.relaxes_pointers() {
        held_pointer(cx, inst, class, data)?;
    }
    if !is!(class, StorageClass::{Function | Private}) {
        shared_contents(cx, inst, class, data)?;
    }
    if cx.vulkan && data.exists() {
        vulkan(cx, inst, class, data)?;
    }
    if cx.shader { narrow_contents(cx, inst, class, data) } else { Ok(()) }
}

/// A variable that holds a logical pointer (SPIR-V 2.16.1).
fn held_pointer(cx: &Context, inst: InstRef, class: StorageClass, data: &Ty) -> Check {
    if is!(cx.addressing, AddressingModel::{Physical32 | Physical64}) {
        return Ok(());
    }
    let forbidden = Holds::FIXED_POINTER
        | Holds::BUFFER_POINTER.when(!cx.has_variable_pointers())
        | Holds::WORKGROUP_POINTER.when(!cx.has(Capability::VariablePointers));
    ensure!(
        cx,
        inst,
        !data.holds(forbidden),
        POINTER_IN_VARIABLE,
        "{} is or holds a pointer of a class that no variable pointer capability of the module covers",
        cx.show(data.id)
    );
    ensure!(
        cx,
        inst,
        is!(class, StorageClass::{Function | Private}),
        POINTER_IN_VARIABLE,
        "a variable of the {class} class cannot hold a pointer"
    );
    Ok(())
}

/// What memory beyond the invocation's own cannot hold.
fn shared_contents(cx: &Context, inst: InstRef, class: StorageClass, data: &Ty) -> Check {
    if is!(class, StorageClass::{Input | Output}) {
        ensure!(
            cx,
            inst,
            !data.holds(Holds::BOOL) || data.holds(Holds::BUILT_IN) || cx.built_in(inst.id()).is_some(),
            INTERFACE_BOOL,
            "this {class} variable holds a Boolean, and is no built-in"
        );
    } else if data.holds(Holds::BOOL) {
        // Nothing outside the pipeline sees these classes, so a Boolean needs no size there.
        let is_hidden = is!(class, StorageClass::{
            Workgroup | CrossWorkgroup | UniformConstant | RayPayloadKHR | IncomingRayPayloadKHR | HitAttributeKHR
                | CallableDataKHR | IncomingCallableDataKHR | TaskPayloadWorkgroupEXT | HitObjectAttributeNV
                | HitObjectAttributeEXT | NodePayloadAMDX
        });
        ensure!(
            cx,
            inst,
            is_hidden,
            VISIBLE_BOOL,
            "{} holds a Boolean, which the {class} class cannot",
            cx.show(data.id)
        );
    }
    // Without `LongVectorEXT`, an `OpTypeVectorIdEXT` is a cooperative vector.
    let is_cooperative =
        data.holds(Holds::COOPERATIVE_MATRIX) || (data.holds(Holds::ID_VECTOR) && !cx.has(Capability::LongVectorEXT));
    ensure!(
        cx,
        inst,
        !is_cooperative,
        COOPERATIVE_VARIABLE,
        "{} holds a cooperative type, which the {class} class cannot",
        cx.show(data.id)
    );
    ensure!(
        cx,
        inst,
        !data.holds(Holds::SUB_BYTE_FLOAT),
        SUB_BYTE_VARIABLE,
        "{} holds floats of 4 or 6 bits, which the {class} class cannot",
        cx.show(data.id)
    );
    match class {
        StorageClass::TileAttachmentQCOM => tiles::attachment(cx, inst, data),
        StorageClass::TileImageEXT if cx.vulkan => tiles::image(cx, inst, data),
        _ => Ok(()),
    }
}

fn vulkan(cx: &Context, inst: InstRef, class: StorageClass, data: &Ty) -> Check {
    // One level of array makes an array of descriptors.
    let single = if data.is_array() { cx.type_info(data.element) } else { data };
    match class {
        StorageClass::UniformConstant => {
            let is_handle = single.is_resource_handle();
            ensure!(
                cx,
                inst,
                is_handle || cx.is_heap(inst.id()),
                UNIFORM_CONSTANT_TYPE,
                "expected an image, sampler, acceleration structure or tensor, or an array of them, found {}",
                cx.show(data.id)
            );
        }
        StorageClass::Uniform | StorageClass::StorageBuffer => {
            ensure!(
                cx,
                inst,
                single.is_struct(),
                BUFFER_VARIABLE_TYPE,
                "expected a structure or an array of structures, found {}",
                cx.show(data.id)
            );
        }
        StorageClass::PushConstant => {
            ensure!(cx, inst, data.is_struct(), PUSH_CONSTANT_TYPE, "expected a structure, found {}", cx.show(data.id));
        }
        _ => {}
    }
    if !is!(class, StorageClass::{Input | Output}) {
        let mut decorations = cx.decorations(inst.id()).iter().chain(cx.decorations(data.innermost));
        ensure!(
            cx,
            inst,
            decorations.all(|each| each.kind != Decoration::Invariant),
            INVARIANT_CLASS,
            "this {class} variable, or a member of it, is Invariant"
        );
    }
    if data.holds(Holds::RUNTIME_ARRAY) {
        runtime_array(cx, inst, class, data)?;
    }
    let is_laid_out = is!(class, StorageClass::{Uniform | StorageBuffer | PushConstant | ShaderRecordBufferKHR});
    ensure!(
        cx,
        inst,
        !data.holds(Holds::LONG_VECTOR) || is_laid_out || is!(class, StorageClass::{Function | Private | Workgroup}),
        LONG_VECTOR_CLASS,
        "{} holds a vector of more than four components, which the {class} class cannot",
        cx.show(data.id)
    );
    ensure!(
        cx,
        inst,
        !data.holds(Holds::SPEC_VECTOR)
            || !(is_laid_out || (class == StorageClass::Workgroup && data.holds(Holds::BLOCK))),
        SPECIALIZED_VECTOR,
        "{} has an explicit layout, but holds a vector of specialized length",
        cx.show(data.id)
    );
    Ok(())
}

fn runtime_array(cx: &Context, inst: InstRef, class: StorageClass, data: &Ty) -> Check {
    let rule = &RUNTIME_ARRAY_PLACE;
    if data.op == Op::TypeRuntimeArray {
        ensure!(
            cx,
            inst,
            cx.has(Capability::RuntimeDescriptorArray),
            rule,
            "a variable that is a runtime array needs the capability RuntimeDescriptorArray"
        );
        ensure!(
            cx,
            inst,
            is!(class, StorageClass::{StorageBuffer | Uniform | UniformConstant}),
            rule,
            "a {class} variable cannot be a runtime array"
        );
    } else if cx.members(data.id).last().is_some_and(|&last| cx.op_of(last) == Op::TypeRuntimeArray) {
        ensure!(
            cx,
            inst,
            is!(class, StorageClass::{StorageBuffer | Uniform}),
            rule,
            "a {class} variable cannot end in a runtime array"
        );
        ensure!(
            cx,
            inst,
            class == StorageClass::Uniform || cx.is_decorated(data.id, Decoration::Block),
            rule,
            "{} ends in a runtime array, so in the StorageBuffer class it must be a Block",
            cx.show(data.id)
        );
    }
    Ok(())
}

/// Each 8- or 16-bit type in a variable needs a capability, for arithmetic or for storage in that class.
fn narrow_contents<'c>(cx: &'c Context, inst: InstRef, mut class: StorageClass, mut data: &'c Ty) -> Check {
    // A variable that holds a pointer is judged by the memory that the pointer leads to.
    if let Some(inner) = data.storage {
        class = inner;
        data = cx.type_info(data.element);
    }
    if !data.holds(Holds::STORAGE_ONLY) {
        return Ok(());
    }
    // A `BufferBlock` is a storage buffer, although its class is Uniform.
    let is_buffer = class == StorageClass::Uniform && cx.is_decorated(data.innermost, Decoration::BufferBlock);
    let is_stored =
        |width| stores_narrow(cx, class, width) || (is_buffer && stores_narrow(cx, StorageClass::StorageBuffer, width));
    let kinds = [
        (Holds::INT16, Capability::Int16, 16),
        (Holds::FLOAT16, Capability::Float16, 16),
        (Holds::INT8, Capability::Int8, 8),
    ];
    for (held, arithmetic, width) in kinds {
        ensure!(
            cx,
            inst,
            !data.holds(held) || cx.has(arithmetic) || is_stored(width),
            NARROW_VARIABLE,
            "{width}-bit numbers in the {class} class need the capability {}",
            one_of([arithmetic].into_iter().chain(narrow_capability(class, width)))
        );
    }
    Ok(())
}
