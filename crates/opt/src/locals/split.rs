//! Splits local structs and arrays into a variable for each element that is used (scalar replacement, SROA).

use std::collections::BTreeMap;

use super::retype::is_aggregate;
use crate::analysis::{decorations, memory, traits};
use crate::debug_info;
use crate::limits::CONSTITUENT_LIMIT;
use crate::prelude::*;

/// An access to a whole variable becomes at most this many, unless the user asks for more.
const FAN_OUT_LIMIT: u32 = 100;
/// The same for a variable with handles, which must come out of it at almost any price.
const HANDLE_FAN_OUT_LIMIT: u32 = FAN_OUT_LIMIT * 64;

/// Which variables to split.
#[derive(Clone, Copy)]
pub(crate) enum Split {
    /// Those whose parts are used apart.
    Profitable,
    /// All that have at most this many elements.
    UpTo(u32),
}

/// Splits variables, and then their parts.
pub(crate) fn split(cx: &mut Context<'_>, function: Function, which: Split) {
    let editor = &mut cx.editor;
    let growth = &mut cx.growth;
    let mut pending = editor.local_variables(function);
    while let Some(variable) = pending.pop() {
        let Some(needed) = needed_elements(editor, variable, which) else { continue };
        let whole_accesses = editor.users(variable).filter(|user| !user.is::<view::AnyAccessChain>()).count();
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
    let initializer = editor.initializer_of(variable);
    if initializer.is_some_and(|value| editor.constant(value).is_none() && editor.op_of(value) != Op::Undef) {
        return None;
    }
    let mut needed = Vec::new();
    let mut has_chain = false;
    let mut has_whole_store = false;
    let mut needs_all = false;
    for place in editor.uses(variable) {
        let user = place.user;
        match (user.op(), place.operand?) {
            (_, view::AccessChain::BASE) if let Some(chain) = user.view::<view::AnyAccessChain>() => {
                needed.push(editor.u32_value(*chain.indexes.first()?).filter(|&index| index < count)?);
                has_chain = true;
            }
            (Op::Store, view::Store::POINTER) if memory::is_plain_access(user) => has_whole_store = true,
            (Op::Load, view::Load::POINTER) if memory::is_plain_access(user) => {
                for reader in editor.users(user.id()) {
                    let index = reader.view::<view::CompositeExtract>().and_then(|extract| extract.indexes.first());
                    needed.extend(index.filter(|&&index| index < count));
                    needs_all |= index.is_none_or(|&index| index >= count);
                }
            }
            _ => return None,
        }
    }
    needed.sort_unstable();
    needed.dedup();
    // How many accesses one access to the whole variable becomes.
    let fan_out = match (needs_all, has_whole_store) {
        (true, _) => count,
        (false, true) => needed.len() as u32,
        (false, false) => 0,
    };
    let is_wanted = match which {
        Split::UpTo(limit) => count <= limit && fan_out <= CONSTITUENT_LIMIT,
        Split::Profitable => {
            let is_used_in_parts = has_chain || !needs_all;
            fan_out <= FAN_OUT_LIMIT && is_used_in_parts
                || fan_out <= HANDLE_FAN_OUT_LIMIT && traits::holds_handle(editor, ty)
        }
    };
    if !is_wanted || memory::has_volatile_level(editor, variable) {
        return None;
    }
    Some(if needs_all { (0..count).collect() } else { needed })
}

/// Replaces `variable` by one for each needed element, and adds those to `pending`.
fn split_variable(editor: &mut Editor, variable: Id, needed: &[u32], pending: &mut Vec<Id>) -> Option<()> {
    let ty = editor.pointee_of(variable)?;
    // The variable and the type of each element.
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
                let value = inst.fields::<view::Store>().object;
                for (&index, &(part, element)) in &parts {
                    let extracted = editor.at(At::Before(user)).composite_extract(element, value, &[index]);
                    editor.at(At::Before(user)).store(part, extracted);
                }
                editor.remove(user);
            }
            Op::Load => split_load(editor, user, &parts),
            op => {
                let (&first, rest) = inst.fields::<view::AnyAccessChain>().indexes.split_first()?;
                let (part, _) = parts[&editor.u32_value(first)?];
                match rest.to_words() {
                    rest if rest.is_empty() => editor.replace(user, part),
                    rest => editor.rewrite(user, op, (part, rest)),
                }
            }
        }
    }
    for declaration in debug_info::declarations(editor, variable) {
        editor.remove(declaration);
    }
    editor.remove_def(variable);
    Some(())
}

/// Adds the variable for one element, with its share of the initializer, the decorations and the debug information.
fn add_part(editor: &mut Editor, variable: Id, index: u32, element: Id) -> Option<Id> {
    let def = editor.def(variable)?;
    let entry = def.block()?;
    let location = editor.location(def.handle());
    let initializer = match def.fields::<view::Variable>().initializer.and_then(|value| editor.constant(value)) {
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

/// Gives the extracts from a load of the whole their own loads, and rebuilds the whole if anything else uses it.
fn split_load(editor: &mut Editor, load: Inst, parts: &BTreeMap<u32, (Id, Id)>) {
    let id = editor.inst(load).id();
    let mut loaded = Map::<u32, Id>::default();
    let mut element = |editor: &mut Editor, index: u32| {
        let &(part, ty) = parts.get(&index)?;
        let value = *loaded.entry(index).or_insert_with(|| editor.at(At::Before(load)).load(ty, part));
        decorations::hand_over(editor, id, value);
        Some(value)
    };
    for user in editor.user_handles(id) {
        let Some(view::CompositeExtract { indexes: [index, rest @ ..], .. }) = editor.inst(user).view() else {
            continue;
        };
        let index = *index;
        let rest = rest.to_words();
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
