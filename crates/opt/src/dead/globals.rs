//! Removes functions, types, constants and variables that nothing needs.

use spirv_kit_grammar::ShaderDebugOp;

use crate::Options;
use crate::analysis::calls::{self, CallOrder};
use crate::analysis::memory;
use crate::prelude::*;

pub(crate) fn remove_dead_functions(editor: &mut Editor) {
    if editor.functions().all(|function| calls::is_root(editor, function)) {
        return;
    }
    let reached: Set<Function> = CallOrder::new(editor).functions.into_iter().collect();
    let dead: Vec<Function> = editor.functions().filter(|function| !reached.contains(function)).collect();
    for function in dead {
        // Non-semantic instructions outside functions can describe one, and each other.
        let mut gone = vec![editor.function_def(function).id()];
        editor.remove_function(function);
        while let Some(id) = gone.pop() {
            for note in editor.user_handles(id) {
                if editor.inst(note).function().is_none() && editor.inst(note).ext_inst().is_some() {
                    gone.push(editor.inst(note).id());
                    editor.remove(note);
                }
            }
        }
    }
}

/// Removes the stores to private and shared variables that nothing reads.
pub(crate) fn remove_unread_stores(editor: &mut Editor) {
    let mut stores = Vec::new();
    for variable in editor.views::<view::Variable>(Section::Globals) {
        let id = variable.inst.id();
        let is_own = || memory::Regions::default().of(editor, id) == memory::Region::Own(id);
        if matches!(variable.storage_class, StorageClass::Private | StorageClass::Workgroup)
            && memory::is_write_only(editor, id)
            && editor.decoration(id, Decoration::LinkageAttributes).is_none()
            && is_own()
        {
            memory::accesses_are(editor, id, |store, _| {
                stores.push(store.handle());
                true
            });
        }
    }
    for store in stores {
        editor.remove_with_operands(store);
    }
}

/// Removes the unused declarations that `may_go` accepts.
pub(crate) fn remove_dead_globals(cx: &mut Context<'_>, may_go: impl Fn(InstRef<'_>) -> bool) {
    let options = cx.options();
    let editor = &mut cx.editor;
    // Mark and sweep, since types and debug information can form cycles.
    let is_root = |&inst: &InstRef<'_>| {
        inst.op() != Op::TypeForwardPointer
            && (!may_go(inst) || is_needed_by_code(editor, inst) || is_kept(editor, inst, options))
    };
    let mut is_live = editor.id_map::<bool>();
    let mut pending = Vec::new();
    // Backwards, since a declaration that a later one keeps need not be asked whether it is a root. Only one that is
    // kept by an earlier one has to wait in `pending`.
    let mut is_passed = editor.id_map::<bool>();
    for global in editor.section(Section::Globals).rev() {
        is_passed[global.id()] = true;
        if !(global.id() != Id::NONE && is_live[global.id()] || is_root(&global)) {
            continue;
        }
        is_live[global.id()] = true;
        let mut next = Some(global);
        while let Some(inst) = next {
            for_each_need(editor, inst, |def| {
                if !std::mem::replace(&mut is_live[def.id()], true) && is_passed[def.id()] {
                    pending.push(def);
                }
            });
            next = pending.pop();
        }
    }
    editor.remove_if(Section::Globals, |inst| match inst.op() {
        Op::TypeForwardPointer => !is_live[inst.fields::<view::TypeForwardPointer>().pointer_type],
        _ => !is_live[inst.id()],
    });
}

/// Calls `visit` with each declaration that a live one keeps.
#[inline]
fn for_each_need<'m>(editor: &'m Editor, inst: InstRef<'m>, mut visit: impl FnMut(InstRef<'m>)) {
    let mut follow = |user: InstRef<'m>| {
        for id in user.referenced_ids() {
            let Some(def) = editor.def(id).filter(|def| def.section() == Some(Section::Globals)) else { continue };
            // Describing a variable does not keep it.
            if !(def.is::<view::AnyVariable>() && inst.is_debug_info()) {
                visit(def);
            }
        }
    };
    follow(inst);
    // A decoration may name more than its target, such as the constant of an alignment.
    for annotation in editor.annotations(inst.id()) {
        if annotation.operand_kinds().iter().skip(1).any(|kind| kind.is_id()) {
            follow(annotation);
        }
    }
}

/// Whether anything but another declaration needs this one.
fn is_needed_by_code(editor: &Editor, inst: InstRef<'_>) -> bool {
    let is_global = |id| editor.def(id).is_some_and(|def| def.section() == Some(Section::Globals));
    let is_code = |user: InstRef<'_>| match user.section() {
        Some(Section::Globals) => false,
        Some(Section::Annotations) => user.view::<view::AnyDecorate>().is_none_or(|found| !is_global(found.target)),
        _ => true,
    };
    let describes_code = |user: InstRef<'_>| {
        // One whose subject is gone will not be written.
        user.is_debug_info() && is_code(user) && user.id_operands().all(|(_, id)| editor.def(id).is_some())
    };
    let is_variable = inst.is::<view::AnyVariable>();
    editor.users(inst.id()).any(is_code)
        || !is_variable && editor.mentions(inst.id()).any(|place| describes_code(place.user))
}

/// Whether a declaration means something to the outside even if nothing uses it.
fn is_kept(editor: &Editor, inst: InstRef<'_>, options: &Options) -> bool {
    let id = inst.id();
    let has = |decoration| editor.has_decoration(id, decoration);
    match inst.op() {
        _ if editor.is_pinned(id) => true,
        Op::Variable | Op::UntypedVariableKHR => {
            let is_listed = || editor.mentions(id).any(|place| place.user.op() == Op::EntryPoint);
            let class = inst.fields::<view::AnyVariable>().storage_class;
            calls::is_exported(editor, id)
                || memory::is_named_by_location(editor, id)
                || options.preserve_bindings && (has(Decoration::Binding) || has(Decoration::DescriptorSet))
                || (options.preserve_interface || memory::is_seen_unused(editor, id, class)) && is_listed()
        }
        _ if inst.is_debug_info() => !is_debug_detail(inst),
        op if op.is_constant() => {
            has(Decoration::BuiltIn) || options.preserve_spec_constants && has(Decoration::SpecId)
        }
        op => id == Id::NONE || !op.is_type() && !inst.effects().is_pure(),
    }
}

/// Whether this is debug information that matters only while other debug information refers to it.
fn is_debug_detail(inst: InstRef<'_>) -> bool {
    use ShaderDebugOp as Debug;
    let op = Debug(inst.fields::<view::AnyExtInst>().instruction);
    (Debug::DebugTypeBasic..=Debug::DebugTypeTemplateParameterPack).contains(&op)
        || (Debug::DebugFunctionDeclaration..=Debug::DebugExpression).contains(&op)
        || matches!(op, Debug::DebugInfoNone | Debug::DebugTypeMatrix)
}

/// Lists in each entry point the variables that it uses, and keeps of the others those that `may_go` refuses.
pub(crate) fn trim_interfaces(editor: &mut Editor, may_go: impl Fn(&Editor, Id) -> bool) {
    for entry in editor.section(Section::EntryPoints).handles() {
        let Some(entry) = editor.inst(entry).view::<view::EntryPoint>() else { continue };
        let used = editor.required_interface(entry.entry_point);
        let is_used: Set<Id> = used.iter().copied().collect();
        let stays = |id: &Id| {
            is_used.contains(id) || editor.is_pinned(*id) || editor.def(*id).is_some() && !may_go(editor, *id)
        };
        let mut listed = Set::default();
        let kept = entry.interface.iter().copied().filter(stays).chain(used);
        let interface: Vec<Id> = kept.filter(|&id| listed.insert(id)).collect();
        if interface != entry.interface {
            let operands = (entry.execution_model, entry.entry_point, entry.name, interface).to_words();
            editor.rewrite(entry.inst.handle(), Op::EntryPoint, operands);
        }
    }
}
