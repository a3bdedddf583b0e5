//! Loads, stores and copies.

use super::operands::{Access, split_mask};
use super::{accessed, pointer, stores_narrow};
use crate::inst::likeness::match_with;
use crate::prelude::*;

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
    let (source, loaded) = (inst.id_at(0), cx.result(inst));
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
            descriptor_source(cx, inst, loaded, class)?;
        }
    }
    readable(cx, inst, class);
    Access::read(class, loaded).check(cx, inst, inst.words_from(1))
}

#[inline]
fn readable(cx: &Context, inst: InstRef, class: StorageClass) {
    if class == StorageClass::Output && cx.vulkan {
        cx.demand(inst, Demand::Stage(Stages::ALL.without(Stages::MESH_EXT)), &MESH_OUTPUT_LOAD, "reading an output");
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

fn descriptor_source(cx: &Context, inst: InstRef, loaded: &Ty, class: StorageClass) -> Check {
    let (rule, heap) = match loaded.op {
        Op::TypeSampler => (&SAMPLER_SOURCE, BuiltIn::SamplerHeapEXT),
        Op::TypeImage => (&IMAGE_SOURCE, BuiltIn::ResourceHeapEXT),
        Op::TypeAccelerationStructureKHR if !is!(class, StorageClass::{Function | Private}) => {
            (&ACCELERATION_STRUCTURE_SOURCE, BuiltIn::ResourceHeapEXT)
        }
        _ => return Ok(()),
    };
    let origin = cx.origin_of(inst.id_at(0));
    let is_bound = cx.is_decorated(origin, Decoration::DescriptorSet) || cx.is_decorated(origin, Decoration::Binding);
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
    let [target, value] = inst.ids();
    let ((pointer, class), stored) = (accessed(cx, inst, target)?, cx.value(value));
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
        let is_handle = is!(cx.op_of(stored.innermost), Op::{TypeImage | TypeSampler | TypeSampledImage | TypeAccelerationStructureKHR | TypeTensorARM});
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
    Access::write(class, stored).check(cx, inst, inst.words_from(2))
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
            cx.demand(
                inst,
                Demand::Stage(Stages::ALL.without(Stages::HIT)),
                &HIT_ATTRIBUTE_STORE,
                "writing a hit attribute",
            );
        }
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

#[cold]
fn has_same_layout(cx: &Context, expected: Id, stored: &Ty) -> bool {
    let offset = |ty, member| cx.member_decoration(ty, member, Decoration::Offset).map(Decorated::value);
    let agree = |one, other| {
        (0..cx.info(one).count)
            .all(|member| offset(one, member).zip(offset(other, member)).is_none_or(|(first, second)| first == second))
    };
    cx.options.relax_struct_store && stored.is_struct() && match_with(cx, expected, stored.id, agree)
}

pub(crate) fn predicated(cx: &Context, inst: InstRef) -> Check {
    let is_load = inst.op() == Op::PredicatedLoadINTEL;
    let address = inst.id_at(0);
    // The value is a load's default, or what a store writes.
    let [predicate, value] = if is_load { [1, 2] } else { [2, 1] }.map(|index| inst.id_at(index));
    let moved = if is_load { cx.result(inst) } else { cx.value(value) };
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
    ensure!(cx, inst, cx.value(value).id == moved.id, rule, "the default {} must have the result type", cx.show(value));
    ensure!(cx, inst, cx.value(predicate).is_bool(), rule, "the predicate {} is no scalar Boolean", cx.show(predicate));
    let operands: MemoryAccess = inst.enum_at(3);
    ensure!(cx, inst, !operands.contains(MemoryAccess::Volatile), rule, "{} cannot be Volatile", inst.op());
    if is_load {
        return Access::read(class, moved).check(cx, inst, inst.words_from(3));
    }
    writable(cx, inst, address, class)?;
    Access::write(class, moved).check(cx, inst, inst.words_from(3))
}

pub(crate) fn copy(cx: &Context, inst: InstRef) -> Check {
    let [target, source] = inst.ids();
    let ((to, to_class), (from, from_class)) = (pointer(cx, inst, target)?, pointer(cx, inst, source)?);
    writable(cx, inst, target, to_class)?;
    let is_sized = inst.op() == Op::CopyMemorySized;
    let moved = cx.info(to.element.present().unwrap_or(from.element));
    if is_sized {
        copy_size(cx, inst, [to_class, from_class])?;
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
    let (write, read) = (Access::write(to_class, &Ty::NONE), Access::read(from_class, &Ty::NONE));
    match split_mask(inst.words_from(2 + usize::from(is_sized))) {
        (both, []) => write.and(read).check(cx, inst, both)?,
        (first, second) => {
            ensure!(
                cx,
                inst,
                cx.version >= Version::V1_4,
                COPY_OPERANDS,
                "a second set of memory operands needs SPIR-V 1.4"
            );
            write.check(cx, inst, first)?;
            read.check(cx, inst, second)?;
        }
    }
    ensure!(
        cx,
        inst,
        is_sized || !cx.shader || !moved.holds(Holds::STORAGE_ONLY),
        NARROW_ACCESS,
        "{} holds 8- or 16-bit numbers, which this module cannot copy",
        cx.show(moved.id)
    );
    Ok(())
}

fn copy_size(cx: &Context, inst: InstRef, classes: [StorageClass; 2]) -> Check {
    let size = inst.id_at(2);
    ensure!(
        cx,
        inst,
        cx.value(size).is_int(),
        COPY_SIZE,
        "expected an integer size, but {} has {}",
        cx.show(size),
        cx.show_type_of(size)
    );
    let Some(bytes) = cx.signed_value(size) else { return Ok(()) };
    ensure!(
        cx,
        inst,
        bytes > 0 || (bytes < 0 && !cx.value(size).signed),
        COPY_SIZE,
        "the size {} is {bytes}",
        cx.show(size)
    );
    let allows = |width| classes.iter().all(|&class| stores_narrow(cx, class, width) || stores_narrow(cx, class, 8));
    let unit = [(8, 1), (16, 2)].into_iter().find(|&(width, _)| allows(width)).map_or(4, |(_, unit)| unit);
    ensure!(
        cx,
        inst,
        !cx.shader || cx.has(Capability::Addresses) || bytes % unit == 0,
        COPY_GRANULARITY,
        "a copy from the {} to the {} class moves multiples of {unit} bytes in this module, not {bytes}",
        classes[1],
        classes[0]
    );
    Ok(())
}
