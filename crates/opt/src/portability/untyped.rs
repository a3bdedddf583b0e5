//! `--convert-to-untyped`: pointers into explicitly laid out memory become those of SPV_KHR_untyped_pointers.
//!
//! What a pointer type said about its pointee moves to the variables and access chains that need it.

use crate::analysis::validity;
use crate::housekeeping;
use crate::prelude::*;

pub(super) fn convert_to_untyped(cx: &mut Context<'_>) -> Result {
    let classes = convertible_classes(cx);
    let is_converted = |inst: &InstRef<'_>| inst.op() == Op::TypePointer && classes.contains(&inst.enum_at(0));
    let pointer_types: Vec<Id> = cx.section(Section::Globals).filter(is_converted).map(InstRef::id).collect();
    if pointer_types.is_empty() {
        return Ok(());
    }
    cx.add_capability(Capability::UntypedPointersKHR);
    cx.add_extension(Extension::SPV_KHR_untyped_pointers);
    // The instructions go first, while the types still know their pointees.
    for inst in cx.insts().handles() {
        name_pointee(cx, inst, &classes);
    }
    replace_types(cx, &pointer_types);
    Ok(())
}

/// The storage classes whose pointers are only used in ways that have an untyped form.
fn convertible_classes(editor: &Editor) -> Vec<StorageClass> {
    use StorageClass as Class;
    let mut classes = vec![Class::StorageBuffer, Class::Uniform, Class::PushConstant, Class::PhysicalStorageBuffer];
    // Only its pointee tells a pointer into an old-style storage buffer from one into a uniform buffer.
    if editor
        .views::<view::AnyDecorate<'_>>(Section::Annotations)
        .any(|found| found.decoration == Decoration::BufferBlock)
    {
        classes.retain(|&class| class != Class::Uniform);
    }
    // Shared variables have a layout only if they are blocks.
    let mut shared =
        editor.views::<view::Variable<'_>>(Section::Globals).filter(|found| found.storage_class == Class::Workgroup);
    let is_block = |ty| editor.has_decoration(ty, Decoration::Block);
    if editor.features().has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR)
        && shared.all(|variable| editor.pointee(variable.inst.ty()).is_some_and(is_block))
    {
        classes.push(Class::Workgroup);
    }
    // Only the pointee shows that a value with a rounding mode is stored as a half.
    let is_rounded =
        |inst: InstRef<'_>| inst.op() == Op::Store && validity::must_be_stored_at_once(editor, inst.id_at(1));
    for inst in editor.insts().filter(|&inst| needs_pointee(inst) || is_rounded(inst)) {
        let types = inst.id_operands().map(|(_, id)| editor.type_of(id)).chain([inst.ty()]);
        for class in types.filter_map(|ty| editor.storage_class(ty)) {
            classes.retain(|&other| other != class);
        }
    }
    classes
}

/// Whether an instruction may take its meaning from a pointee type, as the stride of a cooperative matrix load does,
/// and has no form that names the type.
fn needs_pointee(inst: InstRef<'_>) -> bool {
    let op = inst.op();
    let has_untyped_form = untyped_form(op).is_some() || op == Op::CopyMemory;
    let passes_pointers = matches!(
        op,
        Op::Load
            | Op::Store
            | Op::CopyMemorySized
            | Op::PtrEqual
            | Op::PtrNotEqual
            | Op::Select
            | Op::Phi
            | Op::ReturnValue
            | Op::Undef
            | Op::ConstantNull
            | Op::Bitcast
            | Op::ConvertPtrToU
            | Op::ConvertUToPtr
            | Op::Function
            | Op::FunctionParameter
            | Op::FunctionCall
    ) || matches!(op.class(), OpClass::Atomic | OpClass::Composite);
    let only_describes =
        inst.section() < Some(Section::Globals) || inst.ext_inst().is_some_and(|(set, _)| set.is_non_semantic());
    !(has_untyped_form || passes_pointers || only_describes || inst.is_debug_info())
}

fn untyped_form(op: Op) -> Option<Op> {
    Some(match op {
        Op::Variable => Op::UntypedVariableKHR,
        Op::AccessChain => Op::UntypedAccessChainKHR,
        Op::InBoundsAccessChain => Op::UntypedInBoundsAccessChainKHR,
        Op::PtrAccessChain => Op::UntypedPtrAccessChainKHR,
        Op::InBoundsPtrAccessChain => Op::UntypedInBoundsPtrAccessChainKHR,
        Op::ArrayLength => Op::UntypedArrayLengthKHR,
        _ => return None,
    })
}

/// Rewrites an instruction that learns a type from a pointer, so that it names the type itself.
fn name_pointee(editor: &mut Editor, handle: Inst, classes: &[StorageClass]) {
    let inst = editor.inst(handle);
    let pointee_of = |pointer: Id| match editor.value_type(pointer) {
        Type::Pointer { class, pointee } if classes.contains(&class) => Some(pointee),
        _ => None,
    };
    if let Some(variable) = inst.view::<view::Variable<'_>>() {
        if let Some(data_type) = pointee_of(inst.id()) {
            let operands = (variable.storage_class, data_type, variable.initializer).to_words();
            let id = inst.id();
            editor.rewrite(handle, Op::UntypedVariableKHR, operands);
            detach_debug_info(editor, id);
        }
    } else if inst.op() == Op::CopyMemory {
        let [target, source] = inst.ids();
        // One typed pointer is enough to say how much is copied.
        if let (Some(_), Some(copied)) = (pointee_of(target), pointee_of(source)) {
            split_copy(editor, handle, copied);
        }
    } else if let Some(untyped) = untyped_form(inst.op()) {
        let base = inst.id_at(0);
        if let Some(base_type) = pointee_of(base) {
            let operands = (base_type, inst.operands()).to_words();
            editor.rewrite(handle, untyped, operands);
        }
    }
}

/// Debug information can only point to a typed variable. It keeps describing the source variable, without the link.
fn detach_debug_info(editor: &mut Editor, variable: Id) {
    let places = editor.mentions(variable).filter(|place| place.user.is_debug_info() && place.user.block().is_none());
    let places: Vec<(Inst, usize)> = places.filter_map(|place| Some((place.user.handle(), place.operand?))).collect();
    for (description, operand) in places {
        let void = editor.inst(description).ty();
        let set = editor.inst(description).id_at(0);
        let none = editor.add_value(At::Before(description), Op::ExtInst, void, (set, ShaderDebugOp::DebugInfoNone.0));
        editor.set_operand(description, operand, none);
    }
}

/// Turns an `OpCopyMemory` into a load and a store.
fn split_copy(editor: &mut Editor, copy: Inst, copied: Id) {
    let inst = editor.inst(copy);
    let [target, source] = inst.ids();
    // With two memory operands the second is the source's. A single one holds for both.
    let masks = inst.operand_kinds().iter().enumerate().filter(|&(_, &kind)| kind == OperandKind::MemoryAccess);
    let second_mask = masks.map(|(index, _)| index).nth(1);
    let (of_target, of_source) = match second_mask {
        Some(second) => (&inst.operands()[2..second], inst.words_from(second)),
        None => (inst.words_from(2), inst.words_from(2)),
    };
    let load = (source, without_flag(of_source, MemoryAccess::MakePointerAvailable)).to_words();
    let store_access = without_flag(of_target, MemoryAccess::MakePointerVisible);
    let value = editor.add_value(At::Before(copy), Op::Load, copied, load);
    editor.rewrite(copy, Op::Store, (target, value, store_access));
}

/// A memory operand without one flag that takes a scope, and without that scope.
fn without_flag(access: &[u32], flag: MemoryAccess) -> Vec<u32> {
    let mut words = access.to_vec();
    if let Some(mask) = access.first().copied().map(MemoryAccess).filter(|mask| mask.contains(flag)) {
        // Parameters follow in the order of their flags.
        let before = [MemoryAccess::Aligned, MemoryAccess::MakePointerAvailable];
        let skipped = before.iter().filter(|&&earlier| earlier < flag && mask.contains(earlier)).count();
        words.remove(1 + skipped);
        words[0] = mask.without(flag).0;
    }
    words
}

/// Leaves one untyped pointer type for each storage class and array stride.
fn replace_types(editor: &mut Editor, pointer_types: &[Id]) {
    let converted: Set<Id> = pointer_types.iter().copied().collect();
    // An untyped pointer depends on nothing, so it can be declared before any struct that holds it.
    editor
        .remove_if(Section::Globals, |inst| inst.op() == Op::TypeForwardPointer && converted.contains(&inst.id_at(0)));
    let mut untyped = Map::<(StorageClass, Option<u32>), Id>::default();
    for &ty in pointer_types {
        let (Some(def), Some(class)) = (editor.def_handle(ty), editor.storage_class(ty)) else { continue };
        let stride = editor.decoration_value(ty, Decoration::ArrayStride);
        match *untyped.entry((class, stride)).or_insert(ty) {
            first if first == ty => editor.rewrite(def, Op::TypeUntypedPointerKHR, class),
            first => editor.replace(def, first),
        }
    }
    // Signatures that differed only in their pointees must now be one.
    housekeeping::merge_equal_types(editor);
    for handle in editor.insts().handles() {
        let inst = editor.inst(handle);
        let pointer = inst.id_at(0);
        if inst.op() == Op::Bitcast && editor.type_of(pointer) == inst.ty() {
            editor.rewrite(handle, Op::CopyObject, pointer);
        }
    }
}
