//! Gives each descriptor in an array or a struct a variable, at the binding that its position gives it.

use super::parts::{self, Accesses};
use super::{DescriptorSlot, Successors, add_part, set_number, slot_of, variables};
use crate::ErrorKind;
use crate::analysis::traits;
use crate::prelude::*;

/// Which variables to split.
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
    let keeps_unused = cx.options().preserve_bindings;
    let editor = &mut cx.editor;
    let has_parts = |editor: &Editor, ty| editor.op_of(ty) == Op::TypeArray || is_bundle(editor, ty);
    // How many bindings each type takes.
    let bindings = parts::measure(editor, |ty| (!has_parts(editor, ty)).then_some(1));
    let mut pending = variables(editor, |_| true);
    let mut successors = Successors::default();
    while let Some(variable) = pending.pop() {
        let Some(DescriptorSlot { binding, .. }) = slot_of(editor, variable) else { continue };
        let Some(ty) = editor.pointee_of(variable) else { continue };
        let is_chosen = match what {
            Split::Arrays => editor.op_of(ty) == Op::TypeArray,
            Split::Structs => is_bundle(editor, traits::innermost_element(editor, ty)),
            Split::Both => true,
        };
        // The count saturates for a length that is not a constant.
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
        let accesses = Accesses::of(editor, variable, parts::Shape::Single).map_err(refuse)?;
        for &(whole, _) in &accesses.wholes {
            if editor.inst(whole).op() == Op::Store {
                return Err(refuse(whole));
            }
        }
        // A load of all the descriptors may only be taken apart.
        let mut readers = accesses.wholes.iter().flat_map(|&(load, _)| editor.users(editor.inst(load).id()));
        if let Some(reader) = readers.find(|user| user.op() != Op::CompositeExtract) {
            return Err(refuse(reader.handle()));
        }
        drop(readers);
        let made = accesses.redirect(editor, |editor, index| {
            let part =
                add_part(editor, variable, editor.element_type(ty, index).unwrap_or(ty), &suffix(editor, ty, index));
            set_number(editor, part, Decoration::Binding, binding + parts::amount_before(editor, &bindings, ty, index));
            inherit_member_decorations(editor, ty, index, part);
            part
        });
        pending.extend(&made);
        successors.add(variable, made);
    }
    successors.install(editor);
    Ok(())
}

/// Gives `part` the decorations of the member that it now holds, unless it has its own.
fn inherit_member_decorations(editor: &mut Editor, composite: Id, index: u32, part: Id) {
    let of_member = editor.decorations(composite).filter(|found| found.member == Some(index));
    let of_member: Vec<_> = of_member.map(|found| (found.decoration, found.parameters.to_words())).collect();
    for (decoration, parameters) in of_member {
        if !editor.has_decoration(part, decoration) {
            editor.decorate(part, decoration, parameters);
        }
    }
}

/// What the name of a part adds to that of the whole.
fn suffix(editor: &Editor, composite: Id, index: u32) -> Vec<u8> {
    if editor.op_of(composite) != Op::TypeStruct {
        return format!("[{index}]").into_bytes();
    }
    let mut names = editor.annotations(composite).filter_map(InstRef::view::<view::MemberName>);
    names
        .find(|found| found.member == index)
        .map_or_else(|| format!(".{index}").into_bytes(), |found| [b".", found.name].concat())
}
