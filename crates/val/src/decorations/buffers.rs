//! Finds the memory that has an explicit layout, and the memory that must have none.

use hashbrown::HashSet;
use spirv_kit_grammar::{Capability, Decoration, Op, StorageClass, Version};
use spirv_kit_ir::{Id, InstRef, Packing, view};

use super::block_layout::Layouts;
use crate::context::{Context, Holds, Ty};
use crate::families::UntypedAccess;
use crate::report::Check;

rules! {
    /// Under Vulkan, each buffer, image and sampler variable has a `DescriptorSet` and a `Binding`.
    RESOURCE_BINDING = "UniformConstant-06677";
    /// Under Vulkan, the structure of a push constant or StorageBuffer variable is a `Block`.
    MISSING_BLOCK = "PushConstant-06675";
    /// Under Vulkan, the structure of a Uniform variable is a `Block` or `BufferBlock`.
    MISSING_UNIFORM_BLOCK = "Uniform-06676";
    /// Under Vulkan, types in memory that is not seen from outside have no `Block`, `Offset`, `ArrayStride` or
    /// `MatrixStride`. Declare the type again without them, and convert with `OpCopyLogical`.
    NEEDLESS_LAYOUT = "None-10684";
}

pub(super) fn check(cx: &Context) {
    let mut layouts = Layouts::new(cx);
    // DXC gives no binding to a resource that legalization will remove.
    let used: Option<HashSet<Id>> =
        cx.options.before_hlsl_legalization.then(|| cx.globals_in_use().map(|used| used.variable).collect());
    for &variable in &cx.globals {
        let _ = global(cx, &mut layouts, variable);
        if used.as_ref().is_none_or(|used| used.contains(&variable.id())) {
            let _ = binding(cx, variable);
        }
    }
    // Memory behind a physical pointer has no variable, so each type that is pointed to is checked as a block.
    if cx.types().iter().any(|ty| ty.storage == Some(StorageClass::PhysicalStorageBuffer)) {
        let class = StorageClass::PhysicalStorageBuffer;
        for pointer in cx.insts().map(|inst| cx.result_type(inst)).filter(|ty| ty.storage == Some(class)) {
            let _ = viewed(cx, &mut layouts, cx.type_info(pointer.element), class);
        }
    }
    // The types tell cheaply whether any instruction can break the rules below.
    let is_suspect = |ty: &Ty| {
        ty.op == Op::TypeUntypedPointerKHR
            || ty.storage.is_some_and(|class| !allows_layout(cx, class) && has_layout(cx, ty))
    };
    if cx.vulkan && cx.types().iter().any(is_suspect) {
        for inst in cx.insts() {
            let _ = instruction(cx, &mut layouts, inst);
        }
    }
}

fn binding(cx: &Context, variable: InstRef) -> Check {
    let id = variable.id();
    let class = variable.fields::<view::AnyVariable>().storage_class;
    if cx.vulkan && is!(class, StorageClass::{UniformConstant | Uniform | StorageBuffer}) && !cx.is_heap(id) {
        for kind in [Decoration::DescriptorSet, Decoration::Binding] {
            ensure!(cx, id, cx.is_decorated(id, kind), RESOURCE_BINDING, "the resource {} has no {kind}", cx.show(id));
        }
    }
    Ok(())
}

/// The rules that lay out a block, or another type that memory of this class is read as.
fn packing(cx: &Context, class: StorageClass, ty: &Ty) -> Packing {
    let options = cx.options;
    let is_scalar = if class == StorageClass::Workgroup {
        options.workgroup_scalar_block_layout
    } else {
        options.scalar_block_layout
    };
    // A `BufferBlock` is a storage buffer, although its class is Uniform.
    let is_uniform_buffer = class == StorageClass::Uniform && !cx.is_decorated(ty.id, Decoration::BufferBlock);
    if is_scalar {
        Packing::Scalar
    } else if is_uniform_buffer && !options.uniform_buffer_standard_layout {
        Packing::Extended
    } else {
        Packing::Base
    }
}

fn global(cx: &Context, layouts: &mut Layouts, variable: InstRef) -> Check {
    let id = variable.id();
    let class = variable.fields::<view::AnyVariable>().storage_class;
    let is_overlaid = class == StorageClass::Workgroup && cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR);
    let data = cx.data_type(variable);
    let block = if data.is_array() { cx.type_info(data.element) } else { data };
    if class == StorageClass::ShaderRecordBufferKHR && cx.is_block(block.id) {
        return layouts.check(block, class, packing(cx, class, block));
    }
    if !block.is_struct() || !(is_overlaid || is!(class, StorageClass::{Uniform | StorageBuffer | PushConstant})) {
        return Ok(());
    }
    let is_block = cx.is_decorated(block.id, Decoration::Block);
    let is_buffer_block = cx.is_decorated(block.id, Decoration::BufferBlock);
    if cx.vulkan && class == StorageClass::Uniform {
        ensure!(
            cx,
            id,
            is_block || is_buffer_block,
            MISSING_UNIFORM_BLOCK,
            "{} is neither a Block nor a BufferBlock",
            cx.show(block.id)
        );
    } else if cx.vulkan && !is_overlaid {
        ensure!(
            cx,
            id,
            is_block && !is_buffer_block,
            MISSING_BLOCK,
            "{} must be a Block to be of the {class} class",
            cx.show(block.id)
        );
    }
    if is_block || (is_buffer_block && class == StorageClass::Uniform) {
        layouts.check(block, class, packing(cx, class, block))?;
    }
    Ok(())
}

/// Checks a type that memory is read as, through a physical or an untyped pointer.
fn viewed(cx: &Context, layouts: &mut Layouts, ty: &Ty, class: StorageClass) -> Check {
    let ty = if ty.is_array() && cx.is_block(ty.element) { cx.type_info(ty.element) } else { ty };
    layouts.check(ty, class, packing(cx, class, ty))
}

/// Whether every type in a storage class may have an explicit layout.
fn allows_layout(cx: &Context, class: StorageClass) -> bool {
    match class {
        StorageClass::UniformConstant | StorageClass::Workgroup => false,
        // Older versions have no way to copy between a type with a layout and its twin without.
        StorageClass::Function | StorageClass::Private => cx.version <= Version::V1_4,
        _ => true,
    }
}

/// Whether an instruction declares or reaches into a heap or a Workgroup block, which have a layout though the rest of
/// their class has none.
fn is_laid_out_by_extension(cx: &Context, inst: InstRef, class: StorageClass, data: &Ty) -> bool {
    let is_variable = is!(inst.op(), Op::{Variable | UntypedVariableKHR});
    match class {
        StorageClass::UniformConstant if is_variable => cx.is_heap(inst.id()),
        StorageClass::UniformConstant => cx.has(Capability::DescriptorHeapEXT),
        StorageClass::Workgroup => {
            cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR) && (!is_variable || cx.is_block(data.innermost))
        }
        _ => false,
    }
}

fn has_layout(cx: &Context, pointer: &Ty) -> bool {
    cx.type_info(pointer.element).holds(Holds::LAYOUT | Holds::BLOCK)
        || cx.is_decorated(pointer.id, Decoration::ArrayStride)
}

/// Whether an untyped access chain selects from an array of resources with a binding, which is no heap.
fn is_bound_array(cx: &Context, inst: InstRef, class: StorageClass) -> bool {
    let is_bound = |access: UntypedAccess| cx.is_decorated(access.pointer, Decoration::Binding);
    class == StorageClass::UniformConstant && inst.view().is_some_and(is_bound)
}

/// The type of the pointer through which an instruction declares or reads memory, and the type that it takes that
/// memory to have. A load or store through a typed pointer says nothing new.
fn pointer_and_data<'c>(cx: &'c Context, inst: InstRef) -> Option<(&'c Ty, &'c Ty)> {
    let result = cx.result_type(inst);
    let if_untyped = |pointer: Id, data: &'c Ty| {
        let pointer = cx.value_type(pointer);
        (pointer.op == Op::TypeUntypedPointerKHR).then_some((pointer, data))
    };
    match inst.op() {
        Op::Variable | Op::UntypedVariableKHR => Some((result, cx.data_type(inst))),
        Op::BufferPointerEXT => Some((result, cx.type_info(result.element))),
        Op::Load => if_untyped(inst.fields::<view::Load>().pointer, result),
        Op::Store => {
            let view::Store { pointer, object, .. } = inst.fields();
            if_untyped(pointer, cx.value_type(object))
        }
        _ => inst.view::<UntypedAccess>().map(|access| (cx.value_type(access.pointer), cx.type_info(access.data_type))),
    }
}

fn instruction(cx: &Context, layouts: &mut Layouts, inst: InstRef) -> Check {
    let Some((pointer, data)) = pointer_and_data(cx, inst) else { return Ok(()) };
    let Some(class) = pointer.storage else { return Ok(()) };
    if !allows_layout(cx, class) && !is_laid_out_by_extension(cx, inst, class, data) {
        ensure!(
            cx,
            inst,
            !data.holds(Holds::LAYOUT | Holds::BLOCK) && !has_layout(cx, pointer),
            NEEDLESS_LAYOUT,
            "{} has an explicit layout, which the {class} class does not allow",
            cx.show(data.id)
        );
    } else if !inst.is::<view::AnyVariable>() && !is_bound_array(cx, inst, class) {
        viewed(cx, layouts, data, class)?;
    }
    Ok(())
}
