//! Splits local structs and arrays into a variable for each element that is used.

use std::collections::BTreeMap;

use super::retype::is_aggregate;
use crate::analysis::{decorations, memory, traits};
use crate::debug_info;
use crate::prelude::*;

/// An access to a whole variable becomes at most this many, unless the user asks for more.
const FAN_OUT_LIMIT: u32 = 100;

/// Which variables to split.
#[derive(Clone, Copy)]
pub(crate) enum Split {
    /// Those whose parts are used apart.
    Profitable,
    /// All that have at most this many elements.
    UpTo(u32),
}

pub(crate) fn split(cx: &mut Context<'_>, function: Function, which: Split) {
    let (editor, growth) = (&mut cx.editor, &mut cx.growth);
    let mut pending = editor.local_variables(function);
    while let Some(variable) = pending.pop() {
        let Some(needed) = needed_elements(editor, variable, which) else { continue };
        let whole_accesses = editor.users(variable).filter(|user| !memory::is_chain(user.op())).count();
        if growth.take(needed.len() * (1 + whole_accesses)).is_some() {
            split_variable(editor, variable, &needed, &mut pending);
        }
    }
}

/// The elements that something reads or points to, if the variable can and should be split.
fn needed_elements(editor: &Editor, variable: Id, which: Split) -> Option<Vec<u32>> {
    let ty = editor.pointee_of(variable)?;
    if !is_aggregate(editor, ty) {
        return None;
    }
    let count = editor.element_count(ty)?;
    let initializer = editor.def(variable)?.id_at(1).present();
    if initializer.is_some_and(|value| editor.constant(value).is_none() && editor.op_of(value) != Op::Undef) {
        return None;
    }
    let (mut needed, mut has_chain, mut has_whole_store, mut needs_all) = (Vec::new(), false, false, false);
    for place in editor.uses(variable) {
        let user = place.user;
        match (user.op(), place.operand?) {
            (op, 0) if memory::is_chain(op) => {
                needed.push(editor.u32_value(user.id_at(1)).filter(|&index| index < count)?);
                has_chain = true;
            }
            (Op::Store, 0) if memory::is_plain_access(user) => has_whole_store = true,
            (Op::Load, 0) if memory::is_plain_access(user) => {
                for reader in editor.users(user.id()) {
                    let index = reader.view::<view::CompositeExtract<'_>>().and_then(|extract| extract.indexes.first());
                    needed.extend(index.filter(|&&index| index < count));
                    needs_all |= index.is_none_or(|&index| index >= count);
                }
            }
            _ => return None,
        }
    }
    needed.sort_unstable();
    needed.dedup();
    let fan_out = if needs_all { count } else { needed.len() as u32 * u32::from(has_whole_store) };
    let is_wanted = match which {
        Split::UpTo(limit) => count <= limit && fan_out <= u32::from(u16::MAX) - 3,
        Split::Profitable => {
            fan_out <= FAN_OUT_LIMIT && (has_chain || !needs_all) || holds_handles(editor, ty, fan_out)
        }
    };
    (is_wanted && !memory::has_volatile_level(editor, variable))
        .then(|| if needs_all { (0..count).collect() } else { needed })
}

/// Handles must come out of their variables at almost any price.
fn holds_handles(editor: &Editor, ty: Id, fan_out: u32) -> bool {
    fan_out <= FAN_OUT_LIMIT * 64 && traits::holds_handle(editor, ty)
}

fn split_variable(editor: &mut Editor, variable: Id, needed: &[u32], pending: &mut Vec<Id>) -> Option<()> {
    let ty = editor.pointee_of(variable)?;
    let mut parts = BTreeMap::new();
    for &index in needed {
        let element = editor.element_type(ty, index)?;
        parts.insert(index, (add_part(editor, variable, index, element)?, element));
    }
    pending.extend(parts.values().map(|&(part, _)| part));
    for user in editor.user_handles(variable) {
        let inst = editor.inst(user);
        match inst.op() {
            Op::Store => {
                let value = inst.id_at(1);
                for (&index, &(part, element)) in &parts {
                    let extracted = editor.add_value(At::Before(user), Op::CompositeExtract, element, (value, index));
                    editor.add(At::Before(user), Op::Store, (part, extracted));
                }
                editor.remove(user);
            }
            Op::Load => split_load(editor, user, &parts),
            op => {
                let (part, _) = parts[&editor.u32_value(inst.id_at(1))?];
                match inst.ids_from(2).to_words() {
                    rest if rest.is_empty() => editor.replace(user, part),
                    rest => editor.rewrite(user, op, (part, rest)),
                }
            }
        }
    }
    debug_info::declarations(editor, variable).into_iter().for_each(|declaration| editor.remove(declaration));
    editor.remove_def(variable);
    Some(())
}

fn add_part(editor: &mut Editor, variable: Id, index: u32, element: Id) -> Option<Id> {
    let def = editor.def(variable)?;
    let (entry, location) = (def.block()?, editor.location(def.handle()));
    let initializer = match editor.constant(def.id_at(1)) {
        Some(Constant::Composite(elements)) => elements.get(index as usize).copied(),
        Some(Constant::Replicated(each)) => Some(each),
        Some(_) => Some(editor.null_constant(element)),
        None => None,
    };
    let part = editor.add_local(entry, element, initializer.filter(|&value| editor.op_of(value) != Op::Undef));
    editor.set_location(editor.def_handle(part)?, location);
    decorations::inherit_precision(editor, variable, Some(index), part);
    decorations::inherit_alignment(editor, variable, part);
    for declaration in debug_info::declarations(editor, variable) {
        debug_info::declare_part(editor, declaration, index, part);
    }
    Some(part)
}

fn split_load(editor: &mut Editor, load: Inst, parts: &BTreeMap<u32, (Id, Id)>) {
    let id = editor.inst(load).id();
    let mut loaded = Map::<u32, Id>::default();
    let mut element = |editor: &mut Editor, index: u32| {
        let &(part, ty) = parts.get(&index)?;
        let value = *loaded.entry(index).or_insert_with(|| editor.add_value(At::Before(load), Op::Load, ty, part));
        decorations::hand_over(editor, id, value);
        Some(value)
    };
    for user in editor.user_handles(id) {
        let Some(view::CompositeExtract { indexes: [index, rest @ ..], .. }) = editor.inst(user).view() else {
            continue;
        };
        let (index, rest) = (*index, rest.to_words());
        match element(editor, index) {
            Some(value) if rest.is_empty() => editor.forward(user, value),
            Some(value) => editor.rewrite(user, Op::CompositeExtract, (value, rest)),
            None => {}
        }
    }
    if editor.is_used(id) {
        let elements: Vec<Id> = parts.keys().filter_map(|&index| element(editor, index)).collect();
        editor.rewrite(load, Op::CompositeConstruct, elements);
    } else {
        editor.remove(load);
    }
}
