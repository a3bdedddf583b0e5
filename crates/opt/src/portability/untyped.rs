//! `--convert-to-untyped`: pointers into explicitly laid out memory become those of SPV_KHR_untyped_pointers.
//!
//! What a pointer type said about its pointee moves to the variables and access chains that need it.

use spirv_kit_grammar::{Extension, MemoryAccess, OpClass, ShaderDebugOp};

use crate::analysis::validity;
use crate::housekeeping;
use crate::prelude::*;

pub(super) fn convert_to_untyped(cx: &mut Context<'_>) -> Result {
    let classes = convertible_classes(cx);
    let converted =
        cx.views::<view::TypePointer>(Section::Globals).filter(|pointer| classes.contains(&pointer.storage_class));
    let pointer_types: Vec<Id> = converted.map(|pointer| pointer.inst.id()).collect();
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
    if editor.views::<view::AnyDecorate>(Section::Annotations).any(|found| found.decoration == Decoration::BufferBlock)
    {
        classes.retain(|&class| class != Class::Uniform);
    }
    // Shared variables have a layout only if they are blocks.
    let mut shared =
        editor.views::<view::Variable>(Section::Globals).filter(|found| found.storage_class == Class::Workgroup);
    let is_block = |ty| editor.has_decoration(ty, Decoration::Block);
    if editor.features().has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR)
        && shared.all(|variable| editor.pointee(variable.inst.ty()).is_some_and(is_block))
    {
        classes.push(Class::Workgroup);
    }
    // Only the pointee shows that a value with a rounding mode is stored as a half.
    let is_rounded = |inst: InstRef<'_>| {
        inst.view::<view::Store>().is_some_and(|store| validity::must_be_stored_at_once(editor, store.object))
    };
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
    if let Some(variable) = inst.view::<view::Variable>() {
        if let Some(data_type) = pointee_of(inst.id()) {
            let operands = (variable.storage_class, data_type, variable.initializer).to_words();
            let id = inst.id();
            editor.rewrite(handle, Op::UntypedVariableKHR, operands);
            detach_debug_info(editor, id);
        }
    } else if let Some(view::CopyMemory { target, source, .. }) = inst.view() {
        // One typed pointer is enough to say how much is copied.
        if let (Some(_), Some(copied)) = (pointee_of(target), pointee_of(source)) {
            split_copy(editor, handle, copied);
        }
    } else if let Some(untyped) = untyped_form(inst.op()) {
        // The untyped forms of the chains and of `OpArrayLength` have the pointee before the same operands.
        let base = inst.id_at(view::AccessChain::BASE);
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
        let set = crate::debug_info::set_of(editor.inst(description));
        let none = editor.add_value(At::Before(description), Op::ExtInst, void, (set, ShaderDebugOp::DebugInfoNone.0));
        editor.set_operand(description, operand, none);
    }
}

/// Turns an `OpCopyMemory` into a load and a store.
fn split_copy(editor: &mut Editor, copy: Inst, copied: Id) {
    let view::CopyMemory { target, source, memory_access: of_target, memory_access_2: second, .. } =
        editor.inst(copy).fields();
    // With two memory operands the second is the source's. A single one holds for both.
    let of_source = if second.is_present() { second } else { of_target };
    let load = (source, without_flag(of_source, MemoryAccess::MakePointerAvailable)).to_words();
    let store_access = without_flag(of_target, MemoryAccess::MakePointerVisible);
    let value = editor.add_value(At::Before(copy), Op::Load, copied, load);
    editor.rewrite(copy, Op::Store, (target, value, store_access));
}

/// A memory operand without one flag that takes a scope, and without that scope.
fn without_flag(access: view::Mask<'_, MemoryAccess>, flag: MemoryAccess) -> Words {
    if !access.contains(flag) {
        return access.words().to_words();
    }
    // Parameters follow in the order of their flags.
    let before = [MemoryAccess::Aligned, MemoryAccess::MakePointerAvailable];
    let scope = before.iter().filter(|&&earlier| earlier < flag && access.contains(earlier)).count();
    let others = access.parameters().iter().enumerate().filter(|&(index, _)| index != scope).map(|(_, &word)| word);
    [access.flags().without(flag).0].into_iter().chain(others).collect()
}

/// Leaves one untyped pointer type for each storage class and array stride.
fn replace_types(editor: &mut Editor, pointer_types: &[Id]) {
    let converted: Set<Id> = pointer_types.iter().copied().collect();
    // An untyped pointer depends on nothing, so it can be declared before any struct that holds it.
    editor.remove_if(Section::Globals, |inst| {
        inst.view::<view::TypeForwardPointer>().is_some_and(|forward| converted.contains(&forward.pointer_type))
    });
    let mut untyped = Map::<(StorageClass, Option<u32>), Id>::default();
    for &ty in pointer_types {
        let Some(def) = editor.def_handle(ty) else { continue };
        let Some(class) = editor.storage_class(ty) else { continue };
        let stride = editor.decoration_value(ty, Decoration::ArrayStride);
        match *untyped.entry((class, stride)).or_insert(ty) {
            first if first == ty => editor.rewrite(def, Op::TypeUntypedPointerKHR, class),
            first => editor.replace(def, first),
        }
    }
    // Signatures that differed only in their pointees must now be one.
    housekeeping::merge_equal_types(editor);
    // And a cast between two of them has become a copy.
    let casts = editor.insts().filter_map(InstRef::view::<view::Bitcast>);
    let copies = casts.filter(|cast| editor.type_of(cast.operand) == cast.inst.ty());
    for (cast, pointer) in copies.map(|cast| (cast.inst.handle(), cast.operand)).collect::<Vec<_>>() {
        editor.rewrite(cast, Op::CopyObject, pointer);
    }
}
