//! From SPIR-V 1.5, Vulkan allows no explicit layout in `Function` and `Private` memory
//! (VUID-StandaloneSpirv-None-10684).
//!
//! Every pointer to such memory now points to a twin of its type that has no layout. Values keep their types, and
//! `OpCopyLogical` converts them where they are loaded and stored.

use spirv_kit_ir::grammar::{Capability, Decoration, MemoryAccess, Op, StorageClass};
use spirv_kit_ir::view::{self, AnyDecorate};
use spirv_kit_ir::{At, Editor, Id, Inst, InstBuilder, InstRef, Operands, Section};

use super::{Obstacle, find};
use crate::{Map, Set};

/// The twin of each type that has a layout, and of each constant of such a type.
type Twins = Map<Id, Id>;

pub(super) fn remove_from_private_memory(editor: &mut Editor) -> Result<(), Obstacle> {
    // With physical addresses the layout of this memory can be seen.
    if !editor.features().has_capability(Capability::Shader) || editor.features().has_capability(Capability::Addresses)
    {
        return Ok(());
    }
    let is_private_pointer = |inst: InstRef<'_>| {
        let class = inst.view::<view::TypePointer>().map(|pointer| pointer.storage_class);
        matches!(class, Some(StorageClass::Function | StorageClass::Private))
    };
    let pointer_types = find(editor, Section::Globals, is_private_pointer);
    let twins = make_twins(editor, &pointer_types);
    for pointer_type in pointer_types {
        editor.undecorate(editor.inst(pointer_type).id(), Decoration::ArrayStride);
        if let Some(&twin) = twins.get(&editor.inst(pointer_type).fields::<view::TypePointer>().ty) {
            editor.set_operand(pointer_type, view::TypePointer::TY, twin);
        }
    }
    if !twins.is_empty() {
        for inst in editor.insts().map(Inst::from).collect::<Vec<_>>() {
            convert_access(editor, inst, &twins)?;
        }
    }
    Ok(())
}

fn is_layout(annotation: InstRef<'_>) -> bool {
    use Decoration as D;
    annotation.view::<AnyDecorate<'_>>().is_some_and(|found| {
        matches!(found.decoration, D::Block | D::Offset | D::ArrayStride | D::MatrixStride | D::RowMajor | D::ColMajor)
    })
}

fn is_aggregate_type(op: Op) -> bool {
    matches!(op, Op::TypeStruct | Op::TypeArray)
}

fn is_aggregate_constant(op: Op) -> bool {
    op.is_constant() && op != Op::SpecConstantOp || op == Op::Undef
}

/// Makes twins of what these pointer types point to, of its parts, and of the constants of all those types.
fn make_twins(editor: &mut Editor, pointer_types: &[Inst]) -> Twins {
    let mut in_private_memory = Set::default();
    let mut pending = Vec::from_iter(
        pointer_types.iter().map(|&pointer_type| editor.inst(pointer_type).fields::<view::TypePointer>().ty),
    );
    while let Some(ty) = pending.pop() {
        if is_aggregate_type(editor.op_of(ty)) && in_private_memory.insert(ty) {
            pending.extend(editor.def(ty).into_iter().flat_map(InstRef::referenced_ids));
        }
    }
    let mut twins = Twins::default();
    // Parts are declared before the whole, so their twins are there when it needs them.
    for handle in editor.section(Section::Globals).handles() {
        let inst = editor.inst(handle);
        let original = inst.id();
        let needs_twin = if in_private_memory.contains(&original) {
            editor.annotations(original).any(is_layout) || inst.referenced_ids().any(|part| twins.contains_key(&part))
        } else {
            is_aggregate_constant(inst.op()) && twins.contains_key(&inst.ty())
        };
        if needs_twin {
            let twin = editor.fresh_id();
            twins.insert(original, twin);
            editor.add_copy(At::Before(handle), handle, |id| twins.get(&id).copied().unwrap_or(id));
            editor.copy_annotations(original, twin, |annotation| !is_layout(annotation));
        }
    }
    twins
}

/// Fits an instruction that reads or writes memory to the type that the memory now has.
fn convert_access(editor: &mut Editor, handle: Inst, twins: &Twins) -> Result<(), Obstacle> {
    let inst = editor.inst(handle);
    let pointee = |pointer| editor.pointee(editor.type_of(pointer));
    // The twin of a value's type, if that is what a pointer now points to.
    let twin_at = |pointer, ty| twins.get(&ty).copied().filter(|&twin| pointee(pointer) == Some(twin));
    let before = At::Before(handle);
    match inst.op() {
        Op::Variable => {
            let Some(initializer) = inst.fields::<view::Variable>().initializer else { return Ok(()) };
            if twin_at(inst.id(), editor.type_of(initializer)).is_some() {
                let obstacle = || format!("the initializer {initializer} is computed, and has a type with a layout");
                editor.set_operand(handle, view::Variable::INITIALIZER, *twins.get(&initializer).ok_or_else(obstacle)?);
            }
        }
        Op::Load => {
            if let Some(twin) = twin_at(inst.fields::<view::Load>().pointer, inst.ty()) {
                let operands = inst.operands().to_words();
                let loaded = editor.add_value(before, Op::Load, twin, operands);
                editor.rewrite(handle, Op::CopyLogical, loaded);
            }
        }
        Op::Store => {
            let view::Store { pointer, object: value, .. } = inst.fields();
            if let Some(twin) = twin_at(pointer, editor.type_of(value)) {
                let converted = editor.at(before).copy_logical(twin, value);
                editor.set_operand(handle, view::Store::OBJECT, converted);
            }
        }
        Op::CopyMemory => {
            let copy @ view::CopyMemory { target, source, .. } = inst.fields();
            let Some((target_type, source_type)) = pointee(target).zip(pointee(source)) else { return Ok(()) };
            if twin_at(target, source_type).or(twin_at(source, target_type)).is_some() {
                let [target_access, source_access] = memory_operands(copy)?;
                let loaded = editor.add_value(before, Op::Load, source_type, (source, source_access));
                let converted = editor.at(before).copy_logical(target_type, loaded);
                editor.rewrite(handle, Op::Store, (target, converted, target_access));
            }
        }
        _ => {}
    }
    Ok(())
}

/// The memory operands of an `OpCopyMemory` for its target and its source. If it has one mask, that is for both.
fn memory_operands(copy: view::CopyMemory<'_>) -> Result<[Vec<u32>; 2], Obstacle> {
    let words = copy.memory_access.words();
    if copy.memory_access_2.is_present() {
        return Ok([words.to_vec(), copy.memory_access_2.words().to_vec()]);
    }
    // A load cannot make memory available, nor a store visible.
    if copy.memory_access.intersects(MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible) {
        return Err("an OpCopyMemory between types with and without a layout makes memory available or visible".into());
    }
    Ok([words.to_vec(), words.to_vec()])
}
