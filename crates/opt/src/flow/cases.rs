//! Repeats an instruction in the cases of a new switch, each time with other handles or pointers.

use spirv_kit_grammar::SelectionControl;

use super::{cfg_edit, repair};
use crate::analysis::traits;
use crate::prelude::*;

/// Whether an instruction makes a handle or a pointer out of others, and can do so again anywhere.
pub(crate) fn derives_handle(editor: &Editor, inst: InstRef<'_>) -> bool {
    match inst.op() {
        Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject | Op::ImageTexelPointer => true,
        Op::Load | Op::SampledImage | Op::Image | Op::CompositeExtract => traits::holds_handle(editor, inst.ty()),
        _ => false,
    }
}

/// `consumer`, after those of the `derived` instructions that it needs, each after its own operands.
pub(crate) fn path_to(editor: &Editor, consumer: Inst, derived: &Set<Inst>) -> Vec<Inst> {
    let mut path = Vec::new();
    let mut pending = vec![consumer];
    let mut seen = Set::default();
    while let Some(&inst) = pending.last() {
        let mut operands = editor.inst(inst).id_operands().filter_map(|(_, id)| editor.def_handle(id));
        match operands.find(|def| derived.contains(def) && seen.insert(*def)) {
            Some(def) => pending.push(def),
            None => path.extend(pending.pop()),
        }
    }
    path
}

/// Copies a path of instructions to `at`. `copies` says what to use in place of an id, and gains each new result.
pub(crate) fn copy_path(editor: &mut Editor, path: &[Inst], at: At, copies: &mut Map<Id, Id>) {
    for &inst in path {
        let original = editor.inst(inst).id();
        if original != Id::NONE {
            let copy = editor.fresh_id();
            copies.insert(original, copy);
        }
        editor.add_copy(at, inst, |id| copies.get(&id).copied().unwrap_or(id));
        if let Some(&copy) = copies.get(&original) {
            editor.copy_decorations(original, copy);
        }
    }
}

/// Replaces `consumer` by a switch on `selector` with the cases 0 to `count - 1`, of which the last is the default.
///
/// `fill` adds the code of one case at the given place, and gives what stands for the consumer's result there. The
/// caller must afterwards [reunite](reunite_sampled_images) sampled images with their users.
pub(crate) fn replace_by_switch(
    editor: &mut Editor,
    consumer: Inst,
    selector: Id,
    count: u32,
    mut fill: impl FnMut(&mut Editor, At, u32) -> Option<Id>,
) {
    if let Some(block) = editor.inst(consumer).block() {
        cfg_edit::empty_loop_header(editor, block);
    }
    let Some(head) = editor.inst(consumer).block() else { return };
    let tail = editor.split_block(head, consumer);
    let merge = editor.label(tail);
    // The literal of a case is as wide as the selector.
    let is_wide = matches!(editor.value_type(selector), Type::Int { width: 64, .. });
    let mut cases = Vec::new();
    let mut edges = Vec::new();
    for case in 0..count {
        let label = editor.fresh_id();
        let block = editor.add_block_before(tail, label);
        let branch = editor.at(At::EndOf(block)).branch(merge);
        edges.extend(fill(editor, At::Before(branch), case).map(|value| (value, label)));
        let high_word = is_wide.then_some(0_u32);
        cases.push((case, high_word, label));
    }
    let default = cases.pop().map(|(_, _, label)| label);
    editor.at(At::EndOf(head)).selection_merge(merge, SelectionControl::None);
    editor.add(At::EndOf(head), Op::Switch, (selector, default, cases));

    let result = editor.inst(consumer).id();
    if result != Id::NONE && editor.is_used(result) {
        let ty = editor.type_of(result);
        let phi = editor.at(editor.after_label(tail)).phi(ty, &edges);
        editor.copy_non_uniform(result, phi);
        editor.replace(consumer, phi);
    } else {
        editor.remove(consumer);
    }
}

/// An `OpSampledImage` must be in the block that uses it, which a new switch may have split.
pub(crate) fn reunite_sampled_images(editor: &mut Editor, function: Function) {
    let all = editor.function_insts(function).filter(|inst| inst.op() == Op::SampledImage);
    for (handle, id) in all.map(|inst| (inst.handle(), inst.id())).collect::<Vec<_>>() {
        repair::localize(editor, handle);
        editor.remove_if_dead(id);
    }
}
