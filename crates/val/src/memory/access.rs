//! Loads, stores and copies.

use spirv_kit_grammar::{BuiltIn, Capability, Decoration, MemoryAccess, Op, StorageClass, Version};
use spirv_kit_ir::{Id, InstRef, view, view_family};

use super::operands::{Access, MemoryOperands};
use super::{accessed, pointer, stores_narrow};
use crate::context::{Context, Decorated, Form, Holds, Stages, Ty};
use crate::inst::logical_match::mismatches;
use crate::report::Check;

rules! {
    /// `OpLoad` yields the type that its pointer points to, which has a fixed size.
    LOAD_TYPE;
    /// `OpStore` stores a value of the type that its pointer points to. `--relax-struct-store` also accepts a
    /// structure of the same layout.
    STORE_TYPE;
    /// Inputs, push constants, shader records and the UniformConstant class are read-only. Copy the value to a local
    /// variable.
    READ_ONLY_STORE;
    /// Under Vulkan a uniform block is read-only: no store, copy or atomic instruction changes it. Use a storage buffer.
    UNIFORM_BLOCK_STORE = "Uniform-06925";
    /// Under Vulkan, images, samplers, acceleration structures and tensors are not stored. Legalizing the module
    /// removes such stores.
    OPAQUE_STORE = "OpTypeImage-06924";
    /// Only intersection shaders write hit attributes.
    HIT_ATTRIBUTE_STORE = "HitAttributeKHR-04703";
    /// Under Vulkan, a mesh shader does not read its outputs.
    MESH_OUTPUT_LOAD = "MeshEXT-07107";
    /// With only a storage capability for 8- or 16-bit numbers, they are loaded and stored as scalars, vectors or
    /// matrices, and not copied.
    NARROW_ACCESS;
    /// With descriptor heaps, a sampler is loaded from a bound variable or from the sampler heap.
    SAMPLER_SOURCE = "Result-11336";
    /// With descriptor heaps, an image is loaded from a bound variable or from the resource heap.
    IMAGE_SOURCE = "Result-11337";
    /// With descriptor heaps, an acceleration structure is loaded from a bound variable or from the resource heap.
    ACCELERATION_STRUCTURE_SOURCE = "Result-11339";
    /// `OpCopyMemory` copies between pointers to the same type, of which at least one is typed. A second set of memory
    /// operands needs SPIR-V 1.4.
    COPY_OPERANDS;
    /// The size of `OpCopyMemorySized` is a positive integer.
    COPY_SIZE;
    /// In a shader, a copied size is a multiple of 4 bytes, or of 2 or 1 where both storage classes have 16- or 8-bit
    /// access.
    COPY_GRANULARITY = vuid "RuntimeSpirv-Size-11165";
    /// A predicated load or store moves a scalar or vector of numbers, of the type that its pointer points to, under a
    /// scalar Boolean predicate. It is not `Volatile`.
    PREDICATED_ACCESS;
}

#[inline]
pub(crate) fn load(cx: &Context, inst: InstRef) -> Check {
    let view::Load { pointer: source, memory_access, .. } = inst.fields();
    let loaded = cx.result_type(inst);
    let (pointer, class) = accessed(cx, inst, source)?;
    ensure!(
        cx,
        inst,
        pointer.element == loaded.id || pointer.op != Op::TypePointer,
        LOAD_TYPE,
        "this loads {}, but {} points to {}",
        cx.show(loaded.id),
        cx.show(source),
        cx.show(pointer.element)
    );
    // One test lets a usual load skip all of these.
    if loaded.holds(Holds::RUNTIME_ARRAY | Holds::STORAGE_ONLY | Holds::DESCRIPTOR) {
        ensure!(
            cx,
            inst,
            !loaded.holds(Holds::RUNTIME_ARRAY) || cx.options.before_hlsl_legalization,
            LOAD_TYPE,
            "{} is or holds a runtime array, and cannot be loaded",
            cx.show(loaded.id)
        );
        narrow(cx, inst, loaded)?;
        if cx.vulkan && cx.has(Capability::DescriptorHeapEXT) {
            descriptor_source(cx, inst, source, loaded, class)?;
        }
    }
    readable(cx, inst, class);
    Access::read(class, loaded).check(cx, inst, memory_access)
}

#[inline]
fn readable(cx: &Context, inst: InstRef, class: StorageClass) {
    if class == StorageClass::Output && cx.vulkan {
        cx.limit_stages_for(inst, Stages::ALL.difference(Stages::MESH_EXT), &MESH_OUTPUT_LOAD, "reading an output");
    }
}

fn narrow(cx: &Context, inst: InstRef, moved: &Ty) -> Check {
    ensure!(
        cx,
        inst,
        !cx.shader || !moved.holds(Holds::STORAGE_ONLY) || is!(moved.form, Form::{Scalar | Vector | Matrix}),
        NARROW_ACCESS,
        "{} holds 8- or 16-bit numbers, which this module can move only as scalars, vectors or matrices",
        cx.show(moved.id)
    );
    Ok(())
}

fn descriptor_source(cx: &Context, inst: InstRef, source: Id, loaded: &Ty, class: StorageClass) -> Check {
    let (rule, heap) = match loaded.op {
        Op::TypeSampler => (&SAMPLER_SOURCE, BuiltIn::SamplerHeapEXT),
        Op::TypeImage => (&IMAGE_SOURCE, BuiltIn::ResourceHeapEXT),
        Op::TypeAccelerationStructureKHR if !is!(class, StorageClass::{Function | Private}) => {
            (&ACCELERATION_STRUCTURE_SOURCE, BuiltIn::ResourceHeapEXT)
        }
        _ => return Ok(()),
    };
    let origin = cx.origin_of(source);
    let is_bound = cx.is_decorated(origin, Decoration::DescriptorSet) || cx.is_decorated(origin, Decoration::Binding);
    // What a parameter points to is known only to the caller.
    ensure!(
        cx,
        inst,
        is_bound || cx.built_in(origin) == Some(heap) || cx.op_of(origin) == Op::FunctionParameter,
        rule,
        "this loads from {}, which has no binding and is not the {heap}",
        cx.show(origin)
    );
    Ok(())
}

#[inline]
pub(crate) fn store(cx: &Context, inst: InstRef) -> Check {
    let view::Store { pointer: target, object: value, memory_access, .. } = inst.fields();
    let (pointer, class) = accessed(cx, inst, target)?;
    let stored = cx.value_type(value);
    // Local variables are always writable, so a store to one is spared the call.
    if class != StorageClass::Function {
        writable(cx, inst, target, class)?;
    }
    ensure!(cx, inst, stored.exists() && !stored.is_void(), STORE_TYPE, "{} has no value to store", cx.show(value));
    ensure!(
        cx,
        inst,
        pointer.element == stored.id || pointer.op != Op::TypePointer || has_same_layout(cx, pointer.element, stored),
        STORE_TYPE,
        "{} points to {}, but {} has {}",
        cx.show(target),
        cx.show(pointer.element),
        cx.show(value),
        cx.show(stored.id)
    );
    if stored.holds(Holds::STORAGE_ONLY | Holds::TEXTURE | Holds::DESCRIPTOR) {
        narrow(cx, inst, stored)?;
        let is_handle = cx.type_info(stored.innermost).is_resource_handle();
        ensure!(
            cx,
            inst,
            !cx.vulkan || !is_handle || cx.options.before_hlsl_legalization || cx.has(Capability::BindlessTextureNV),
            OPAQUE_STORE,
            "{} has the opaque type {}, and cannot be stored",
            cx.show(value),
            cx.show(stored.id)
        );
    }
    Access::write(class, stored).check(cx, inst, memory_access)
}

/// Checks a pointer that any instruction writes through.
pub(crate) fn writable(cx: &Context, inst: InstRef, target: Id, class: StorageClass) -> Check {
    match class {
        StorageClass::UniformConstant
        | StorageClass::Input
        | StorageClass::PushConstant
        | StorageClass::ShaderRecordBufferKHR => {
            fail!(cx, inst, READ_ONLY_STORE, "{} points into the {class} class, which is read-only", cx.show(target))?;
        }
        StorageClass::HitAttributeKHR => {
            let stages = Stages::ALL.difference(Stages::HIT);
            cx.limit_stages_for(inst, stages, &HIT_ATTRIBUTE_STORE, "writing a hit attribute");
        }
        // The class also holds storage buffers of the older sort, which are `BufferBlock`s.
        StorageClass::Uniform if cx.vulkan => {
            let origin = cx.origin_of(target);
            let variable = cx.def(origin).filter(|_| cx.is_global_variable(origin));
            ensure!(
                cx,
                inst,
                variable.is_none_or(|variable| !cx.is_decorated(cx.data_type(variable).innermost, Decoration::Block)),
                UNIFORM_BLOCK_STORE,
                "this writes to the uniform block {}",
                cx.show(origin)
            );
        }
        _ => {}
    }
    Ok(())
}

/// Whether `--relax-struct-store` lets this structure be stored in place of another.
#[cold]
fn has_same_layout(cx: &Context, expected: Id, stored: &Ty) -> bool {
    let offset = |ty, member| cx.member_decoration(ty, member, Decoration::Offset).map(Decorated::value);
    let agree = |one, other| {
        (0..cx.type_info(one).count)
            .all(|member| offset(one, member).zip(offset(other, member)).is_none_or(|(first, second)| first == second))
    };
    cx.options.relax_struct_store && stored.is_struct() && mismatches(cx, expected, stored.id, agree).next().is_none()
}

view_family! {
    /// `OpPredicatedLoadINTEL` or `OpPredicatedStoreINTEL`.
    struct Predicated<'m> {
        address: Id,
        predicate: Id,
        /// A load's default, or what a store writes.
        value: Id,
        memory_access: MemoryOperands<'m>,
    }
    view::PredicatedLoadINTEL => { pointer: address, predicate, default_value: value, memory_access },
    view::PredicatedStoreINTEL => { pointer: address, predicate, object: value, memory_access },
}

pub(crate) fn predicated(cx: &Context, inst: InstRef) -> Check {
    let Predicated { address, predicate, value, memory_access, .. } = inst.fields();
    let is_load = inst.op() == Op::PredicatedLoadINTEL;
    let moved = if is_load { cx.result_type(inst) } else { cx.value_type(value) };
    let (pointer, class) = accessed(cx, inst, address)?;
    let rule = &PREDICATED_ACCESS;
    ensure!(cx, inst, moved.is_numeric(), rule, "expected a scalar or vector of numbers, found {}", cx.show(moved.id));
    ensure!(
        cx,
        inst,
        pointer.element == moved.id || pointer.op != Op::TypePointer,
        rule,
        "this moves {}, but {} points to {}",
        cx.show(moved.id),
        cx.show(address),
        cx.show(pointer.element)
    );
    ensure!(
        cx,
        inst,
        cx.value_type(value).id == moved.id,
        rule,
        "the default {} must have the result type",
        cx.show(value)
    );
    ensure!(
        cx,
        inst,
        cx.value_type(predicate).is_bool(),
        rule,
        "the predicate {} is no scalar Boolean",
        cx.show(predicate)
    );
    ensure!(cx, inst, !memory_access.contains(MemoryAccess::Volatile), rule, "{} cannot be Volatile", inst.op());
    if is_load {
        return Access::read(class, moved).check(cx, inst, memory_access);
    }
    writable(cx, inst, address, class)?;
    Access::write(class, moved).check(cx, inst, memory_access)
}

view_family! {
    /// `OpCopyMemory` or `OpCopyMemorySized`.
    struct MemoryCopy<'m> {
        target: Id,
        source: Id,
        size: Option<Id>,
        /// For the target, and for the source too unless that has its own.
        memory_access: MemoryOperands<'m>,
        source_access: MemoryOperands<'m>,
    }
    view::CopyMemory => { target, source, memory_access, memory_access_2: source_access; size = None },
    view::CopyMemorySized => { target, source, size, memory_access, memory_access_2: source_access; size = Some(size) },
}

pub(crate) fn copy(cx: &Context, inst: InstRef) -> Check {
    let MemoryCopy { target, source, size, memory_access, source_access, .. } = inst.fields();
    let (to, to_class) = pointer(cx, inst, target)?;
    let (from, from_class) = pointer(cx, inst, source)?;
    writable(cx, inst, target, to_class)?;
    // Either pointer may be untyped, and then the other says what is copied.
    let moved = cx.type_info(to.element.present().unwrap_or(from.element));
    if let Some(size) = size {
        copy_size(cx, inst, size, from_class, to_class)?;
    } else {
        ensure!(
            cx,
            inst,
            moved.exists(),
            COPY_OPERANDS,
            "both pointers are untyped, so the size of the copy is unknown"
        );
        ensure!(
            cx,
            inst,
            to.element == from.element || to.op != from.op,
            COPY_OPERANDS,
            "the target points to {}, but the source to {}",
            cx.show(to.element),
            cx.show(from.element)
        );
        ensure!(cx, inst, !moved.is_void(), COPY_OPERANDS, "a pointer to void has nothing to copy");
    }
    readable(cx, inst, from_class);
    let write = Access::write(to_class, &Ty::NONE);
    let read = Access::read(from_class, &Ty::NONE);
    if source_access.is_present() {
        ensure!(
            cx,
            inst,
            cx.version >= Version::V1_4,
            COPY_OPERANDS,
            "a second set of memory operands needs SPIR-V 1.4"
        );
        write.check(cx, inst, memory_access)?;
        read.check(cx, inst, source_access)?;
    } else {
        write.and(read).check(cx, inst, memory_access)?;
    }
    ensure!(
        cx,
        inst,
        size.is_some() || !cx.shader || !moved.holds(Holds::STORAGE_ONLY),
        NARROW_ACCESS,
        "{} holds 8- or 16-bit numbers, which this module cannot copy",
        cx.show(moved.id)
    );
    Ok(())
}

fn copy_size(cx: &Context, inst: InstRef, size: Id, from: StorageClass, to: StorageClass) -> Check {
    ensure!(
        cx,
        inst,
        cx.value_type(size).is_int(),
        COPY_SIZE,
        "expected an integer size, but {} has {}",
        cx.show(size),
        cx.show_type_of(size)
    );
    let Some(bytes) = cx.signed_value(size) else { return Ok(()) };
    ensure!(
        cx,
        inst,
        bytes > 0 || (bytes < 0 && !cx.value_type(size).signed),
        COPY_SIZE,
        "the size {} is {bytes}",
        cx.show(size)
    );
    // A class with 8-bit access can also move pairs of bytes.
    let allows =
        |width| [from, to].into_iter().all(|class| stores_narrow(cx, class, width) || stores_narrow(cx, class, 8));
    let unit = if allows(8) {
        1
    } else if allows(16) {
        2
    } else {
        4
    };
    ensure!(
        cx,
        inst,
        !cx.shader || cx.has(Capability::Addresses) || bytes % unit == 0,
        COPY_GRANULARITY,
        "a copy from the {from} to the {to} class moves multiples of {unit} bytes in this module, not {bytes}"
    );
    Ok(())
}
