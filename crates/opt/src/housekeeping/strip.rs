//! Removes what only tools read.

use spirv_kit_grammar::{ExtInstSet, Extension};
use spirv_kit_ir::Location;

use crate::prelude::*;

pub(super) fn strip_debug(cx: &mut Context<'_>) -> Result {
    if cx.has_locations() {
        for inst in cx.insts().handles() {
            cx.set_location(inst, Location::default());
        }
    }
    use ExtInstSet::{DebugInfo, OpenClDebugInfo, ShaderDebugInfo};
    remove_sets(cx, |set| matches!(set, DebugInfo | OpenClDebugInfo | ShaderDebugInfo));
    cx.remove_if(Section::Names, |_| true);
    cx.remove_if(Section::Processes, |_| true);
    cx.remove_if(Section::Sources, |inst| inst.op() != Op::String);
    // Other instructions, such as a `DebugPrintf`, still need their strings.
    for string in cx.section(Section::Sources).handles() {
        let id = cx.inst(string).id();
        if cx.users(id).all(InstRef::is_removed) && !cx.is_pinned(id) {
            cx.remove(string);
        }
    }
    Ok(())
}

pub(super) fn strip_non_semantic(cx: &mut Context<'_>) -> Result {
    remove_sets(cx, ExtInstSet::is_non_semantic);
    cx.remove_if(Section::Annotations, |inst| {
        let reflection = [Decoration::UserSemantic, Decoration::UserTypeGOOGLE, Decoration::CounterBuffer];
        inst.view::<view::AnyDecorate>().is_some_and(|found| reflection.contains(&found.decoration))
    });
    let has_strings =
        cx.section(Section::Annotations).any(|inst| matches!(inst.op(), Op::DecorateString | Op::MemberDecorateString));
    if !has_strings {
        cx.remove_extension(Extension::SPV_GOOGLE_decorate_string);
    }
    cx.remove_extension(Extension::SPV_GOOGLE_hlsl_functionality1);
    cx.remove_extension(Extension::SPV_GOOGLE_user_type);
    cx.remove_if(Section::Extensions, |inst| {
        inst.view::<view::Extension>().is_some_and(|extension| extension.name == b"SPV_KHR_non_semantic_info")
    });
    cx.remove_extension(Extension::SPV_KHR_relaxed_extended_instruction);
    Ok(())
}

/// Removes the imports that `is_chosen` accepts, their instructions, and the notes that refer to those.
fn remove_sets(editor: &mut Editor, is_chosen: impl Fn(ExtInstSet) -> bool) {
    let mut gone: Vec<Id> = editor.features().imports().filter(|&(_, set)| is_chosen(set)).map(|(id, _)| id).collect();
    let mut seen = Set::default();
    while let Some(id) = gone.pop() {
        let notes = editor.users(id).filter(|user| user.ext_inst().is_some()).map(InstRef::id);
        gone.extend(notes.filter(|&note| seen.insert(note)));
        editor.remove_def(id);
    }
}
