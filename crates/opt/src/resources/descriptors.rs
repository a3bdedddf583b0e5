//! Gives each descriptor in an array or a struct a variable, at the binding that its position gives it.

use super::parts::{self, Accesses};
use super::{DescriptorSlot, Successors, add_part, set_number, slot_of, variables};
use crate::ErrorKind;
use crate::analysis::traits;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Split {
    Arrays,
    /// Structs, and the arrays around them.
    Structs,
    Both,
}

/// Whether this is a struct of descriptors, and not the contents of a buffer.
fn is_bundle(editor: &Editor, ty: Id) -> bool {
    let is_layout = |found: view::AnyDecorate<'_>| {
        matches!(found.decoration, Decoration::Offset | Decoration::Block | Decoration::BufferBlock)
    };
    editor.op_of(ty) == Op::TypeStruct && !editor.decorations(ty).any(is_layout)
}

pub(super) fn split(cx: &mut Context<'_>, what: Split) -> Result {
    let (keeps_unused, editor) = (cx.options().preserve_bindings, &mut cx.editor);
    let has_parts = |editor: &Editor, ty| editor.op_of(ty) == Op::TypeArray || is_bundle(editor, ty);
    let bindings = parts::measure(editor, |ty| (!has_parts(editor, ty)).then_some(1));
    let (mut pending, mut successors) = (variables(editor, |_| true), Successors::default());
    while let Some(variable) = pending.pop() {
        let Some(DescriptorSlot { binding, .. }) = slot_of(editor, variable) else { continue };
        let Some(ty) = editor.pointee_of(variable) else { continue };
        let is_chosen = match what {
            Split::Arrays => editor.op_of(ty) == Op::TypeArray,
            Split::Structs => is_bundle(editor, traits::innermost_element(editor, ty)),
            Split::Both => true,
        };
        let is_sized = bindings[ty] < u32::MAX;
        if !is_chosen || !has_parts(editor, ty) || !is_sized || keeps_unused && !editor.is_used(variable) {
            continue;
        }
        if binding.checked_add(bindings[ty]).is_none() {
            return Err(Error::new(ErrorKind::Limit, format!("the bindings from {binding} on do not fit 32 bits")));
        }
        let refuse = |inst| {
            let reason = "descriptors can only be split if each use selects one by a constant index";
            Error::unsupported(editor.inst(inst), reason)
        };
        let accesses = Accesses::of(editor, variable, false).map_err(refuse)?;
        if let Some(&(store, _)) = accesses.wholes.iter().find(|&&(inst, _)| editor.inst(inst).op() == Op::Store) {
            return Err(refuse(store));
        }
        let is_whole = |user: &InstRef<'_>| user.op() != Op::CompositeExtract;
        if let Some(user) =
            accesses.wholes.iter().find_map(|&(load, _)| editor.users(editor.inst(load).id()).find(is_whole))
        {
            return Err(refuse(user.handle()));
        }
        let made = accesses.redirect(editor, |editor, index| {
            let part =
                add_part(editor, variable, editor.element_type(ty, index).unwrap_or(ty), &suffix(editor, ty, index));
            set_number(editor, part, Decoration::Binding, binding + parts::amount_before(editor, &bindings, ty, index));
            let own = editor.decorations(ty).filter(|found| found.member == Some(index));
            for (decoration, parameters) in
                own.map(|found| (found.decoration, found.parameters.to_words())).collect::<Vec<_>>()
            {
                if !editor.has_decoration(part, decoration) {
                    editor.decorate(part, decoration, parameters);
                }
            }
            part
        });
        pending.extend(&made);
        successors.0.push((variable, made));
    }
    successors.install(editor);
    Ok(())
}

fn suffix(editor: &Editor, composite: Id, index: u32) -> Vec<u8> {
    if editor.op_of(composite) != Op::TypeStruct {
        return format!("[{index}]").into_bytes();
    }
    let mut names = editor.annotations(composite).filter_map(InstRef::view::<view::MemberName<'_>>);
    names
        .find(|found| found.member == index)
        .map_or_else(|| format!(".{index}").into_bytes(), |found| [b".", found.name].concat())
}
