//! Removes the inputs' and outputs' parts that are never touched.

use super::parts::Accesses;
use super::varyings::{varyings, with_vertices};
use super::{retype, variables};
use crate::prelude::*;

/// Cuts each array and struct after the last part that is accessed, so that no location moves.
pub(super) fn shorten(cx: &mut Context<'_>, class: StorageClass, is_chosen: fn(ExecutionModel) -> bool) -> Result {
    if cx.options().preserve_interface {
        return Ok(());
    }
    let editor = &mut cx.editor;
    for varying in varyings(editor, class).into_iter().filter(|varying| is_chosen(varying.stage)) {
        let Ok(accesses) = Accesses::of(editor, varying.id, varying.is_per_vertex) else { continue };
        let (old, kept) = (accesses.composite, accesses.chains.iter().map(|&(_, part, _)| part + 1).max().unwrap_or(1));
        if !accesses.wholes.is_empty()
            || editor.element_count(old).is_none_or(|count| count <= kept)
            || editor.has_decoration(varying.id, Decoration::BuiltIn)
            || editor.def(varying.id).is_some_and(|def| def.operands().len() > 1)
        {
            continue;
        }
        let new = match editor.ty(old) {
            Type::Array { element, .. } => {
                let length = editor.u32_constant(kept);
                editor.intern(Op::TypeArray, Id::NONE, (element, length))
            }
            Type::Struct { members } => {
                let members = members[..kept as usize].to_vec();
                let new = editor.add_value(At::Section(Section::Globals), Op::TypeStruct, Id::NONE, members);
                let is_of_member = |op| matches!(op, Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString);
                editor.copy_annotations(old, new, |inst| !is_of_member(inst.op()) || inst.word_at(1) < kept);
                new
            }
            _ => continue,
        };
        let held = with_vertices(editor, varying, new);
        retype(editor, varying.id, held);
    }
    Ok(())
}

pub(super) fn remove_unused_outputs(cx: &mut Context<'_>) -> Result {
    let mut unused = variables(cx, |class| class == StorageClass::Output);
    unused.retain(|&id| !cx.is_used(id) && cx.def(id).is_some_and(|def| def.operands().len() == 1));
    if !cx.options().preserve_interface {
        unused.into_iter().for_each(|id| cx.remove_def(id));
    }
    Ok(())
}
