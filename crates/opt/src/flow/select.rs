//! Turns selections that only choose between values into `OpSelect`.

use super::{join, surgery};
use crate::analysis::{traits, validity};
use crate::prelude::*;

/// The instructions that both sides together may hold, unless the selection asks to be flattened.
const SPECULATION_LIMIT: usize = 12;

/// Flattens each selection whose sides are short and harmless.
pub(crate) fn convert_ifs(editor: &mut Editor, function: Function) {
    if editor.blocks(function).nth(1).is_none() {
        return;
    }
    let flow = editor.control_flow(function);
    // In the order of their ends, so that an inner selection is flat before the one around it is tried.
    for merge in flow.reachable_nodes().filter(|&node| flow.is_merge(node) && !flow.is_continue_target(node)) {
        convert(editor, flow.block(merge));
    }
}

/// The `OpSelectionMerge` of a two-way selection that ends at `merge` and that may be flattened.
fn selection_ending_at(
    editor: &Editor,
    merge: Block,
) -> Option<(view::SelectionMerge<'_>, view::BranchConditional<'_>)> {
    let selection: view::SelectionMerge<'_> = editor.users(editor.label(merge)).find_map(InstRef::view)?;
    let may_flatten = !selection.selection_control.contains(SelectionControl::DontFlatten)
        && surgery::branches_to(editor, merge).take(3).count() == 2;
    Some((selection, selection.inst.next()?.view()?)).filter(|_| may_flatten)
}

fn convert(editor: &mut Editor, merge: Block) -> Option<()> {
    let (selection, branch) = selection_ending_at(editor, merge)?;
    let (header, end) = (selection.inst.block()?, editor.label(merge));
    let mut budget =
        if selection.selection_control.contains(SelectionControl::Flatten) { usize::MAX } else { SPECULATION_LIMIT };
    let mut sides = [header; 2];
    for (side, label) in
        sides.iter_mut().zip([branch.true_label, branch.false_label]).filter(|&(_, label)| label != end)
    {
        *side = editor.block_named(label)?;
        let exit = editor.terminator(*side);
        if exit.op() != Op::Branch || exit.id_at(0) != end || surgery::branches_to(editor, *side).nth(1).is_some() {
            return None;
        }
        for inst in traits::code(editor, *side).rev().skip(1) {
            budget = budget.checked_sub(1).filter(|_| traits::is_speculatable(editor, inst))?;
        }
    }
    if sides[0] == sides[1] || !editor.phis(merge).all(|phi| validity::can_be_selected(editor, phi.ty())) {
        return None;
    }

    let (condition, selection, branch) = (branch.condition, selection.inst.handle(), branch.inst.handle());
    let sources = sides.map(|side| editor.label(side));
    for side in sides.into_iter().filter(|&side| side != header) {
        // What debug information says of one side is not true of both.
        let code: SmallVec<[Inst; 16]> = traits::code(editor, side).rev().skip(1).map(Inst::from).collect();
        code.into_iter().rev().for_each(|inst| editor.move_to(inst, At::Before(selection)));
        editor.remove_block(side);
    }
    for phi in surgery::phi_handles(editor, merge) {
        let values = sources.map(|source| surgery::incoming(editor.inst(phi), source).unwrap_or_default());
        select(editor, phi, At::Before(selection), condition, values);
    }
    editor.remove(selection);
    editor.rewrite(branch, Op::Branch, end);
    join::join(editor, header, merge);
    Some(())
}

/// Turns into selects the phis whose values are both known before their selection starts, whatever its sides hold.
pub(super) fn convert_phis(editor: &mut Editor, function: Function) {
    let flow = editor.control_flow(function);
    for selection in flow.reachable_nodes().filter_map(|node| flow.construct(node)) {
        let merge = flow.block(selection.merge);
        let Some((_, branch)) = selection_ending_at(editor, merge) else { continue };
        let (condition, if_true) = (branch.condition, branch.true_label);
        let (&[first, second], &[one, other]) = (flow.predecessors(selection.merge), flow.successors(selection.header))
        else {
            continue;
        };
        let starts = if flow.label(one) == if_true { [one, other] } else { [other, one] };
        let source_after = |start: Node| {
            let is_after = |&source: &Node| match start == selection.merge {
                true => source == selection.header,
                false => flow.dominates(start, source) && flow.predecessors(start).len() == 1,
            };
            [first, second].into_iter().find(is_after).map(|source| flow.label(source))
        };
        let [Some(if_true), Some(if_false)] = starts.map(source_after) else { continue };
        for phi in surgery::phi_handles(editor, merge) {
            let values = [if_true, if_false].map(|from| surgery::incoming(editor.inst(phi), from).unwrap_or_default());
            let is_known = |&value: &Id| {
                let home = editor.def(value).and_then(InstRef::block).and_then(|block| flow.node(block));
                home.is_none_or(|home| flow.dominates(home, selection.header))
            };
            if values.iter().all(is_known) && validity::can_be_selected(editor, editor.inst(phi).ty()) {
                select(editor, phi, editor.before_exit(flow.block(selection.header)), condition, values);
            }
        }
    }
}

/// Turns `phi` into a select at `at`.
fn select(editor: &mut Editor, phi: Inst, at: At, mut condition: Id, values: [Id; 2]) {
    let (_, lanes) = editor.lanes(editor.inst(phi).ty());
    if lanes > 1 && editor.version() < Version::V1_4 {
        let ty = editor.type_of(condition);
        let ty = editor.vector_type(ty, lanes);
        condition = editor.add_value(at, Op::CompositeConstruct, ty, vec![condition; lanes as usize]);
    }
    editor.rewrite(phi, Op::Select, (condition, values));
    editor.move_to(phi, at);
}
