//! Removes the inputs' and outputs' parts that are never touched.

use spirv_kit_grammar::ExecutionModel;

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
        let Ok(accesses) = Accesses::of(editor, varying.id, varying.shape) else { continue };
        let old = accesses.composite;
        let kept = accesses.chains.iter().map(|chain| chain.part + 1).max().unwrap_or(1);
        if !accesses.wholes.is_empty()
            || editor.element_count(old).is_none_or(|count| count <= kept)
            || editor.has_decoration(varying.id, Decoration::BuiltIn)
            || editor.initializer_of(varying.id).is_some()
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
                // A struct of its own, since another variable may need the old one whole.
                let new = editor.at(At::Section(Section::Globals)).type_struct(&members);
                let stays =
                    |inst: InstRef<'_>| inst.view::<view::MemberAnnotation>().is_none_or(|found| found.member < kept);
                editor.copy_annotations(old, new, stays);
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
    unused.retain(|&id| !cx.is_used(id) && cx.initializer_of(id).is_none());
    if !cx.options().preserve_interface {
        for id in unused {
            cx.remove_def(id);
        }
    }
    Ok(())
}
