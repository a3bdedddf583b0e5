//! Turns selections that only choose between values into `OpSelect` (if-conversion).

use spirv_kit_grammar::SelectionControl;

use super::{cfg_edit, join};
use crate::analysis::{traits, validity};
use crate::prelude::*;

/// The instructions that both sides together may hold, unless the selection asks to be flattened.
const SPECULATION_LIMIT: usize = 12;

/// Flattens each selection whose sides are short and harmless.
pub(crate) fn convert_ifs(editor: &mut Editor, function: Function) {
    if editor.is_straight_line(function) {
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
        && cfg_edit::branches_to(editor, merge).take(3).count() == 2;
    Some((selection, selection.inst.next()?.view()?)).filter(|_| may_flatten)
}

/// Flattens the selection that ends at `merge`, if it can.
fn convert(editor: &mut Editor, merge: Block) -> Option<()> {
    let (selection, branch) = selection_ending_at(editor, merge)?;
    let header = selection.inst.block()?;
    let end = editor.label(merge);
    let mut budget =
        if selection.selection_control.contains(SelectionControl::Flatten) { usize::MAX } else { SPECULATION_LIMIT };
    // The block from which each side reaches the merge block. For an empty side that is the header.
    let mut sides = [header; 2];
    for (side, label) in sides.iter_mut().zip([branch.true_label, branch.false_label]) {
        if label == end {
            continue;
        }
        *side = editor.block_named(label)?;
        let exit = editor.terminator(*side).view::<view::Branch>()?;
        if exit.target_label != end || cfg_edit::branches_to(editor, *side).nth(1).is_some() {
            return None;
        }
        // All but the branch will run whatever the condition is.
        for inst in traits::code(editor, *side).rev().skip(1) {
            budget = budget.checked_sub(1).filter(|_| traits::is_speculatable(editor, inst))?;
        }
    }
    if sides[0] == sides[1] || !editor.phis(merge).all(|phi| validity::can_be_selected(editor, phi.ty())) {
        return None;
    }

    let condition = branch.condition;
    let selection = selection.inst.handle();
    let branch = branch.inst.handle();
    let sources = sides.map(|side| editor.label(side));
    for side in sides.into_iter().filter(|&side| side != header) {
        // What debug information says of one side is not true of both.
        let code: SmallVec<[Inst; 16]> = traits::code(editor, side).rev().skip(1).map(Inst::from).collect();
        for inst in code.into_iter().rev() {
            editor.move_to(inst, At::Before(selection));
        }
        editor.remove_block(side);
    }
    for phi in cfg_edit::phi_handles(editor, merge) {
        let values = sources.map(|source| cfg_edit::incoming(editor.inst(phi), source).unwrap_or_default());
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
        let condition = branch.condition;
        let if_true = branch.true_label;
        let &[first, second] = flow.predecessors(selection.merge) else { continue };
        let &[one, other] = flow.successors(selection.header) else { continue };
        let starts = if flow.label(one) == if_true { [one, other] } else { [other, one] };
        // The predecessor of the merge block that only the side from `start` leads to.
        let source_after = |start: Node| {
            let is_after = |&source: &Node| match start == selection.merge {
                true => source == selection.header,
                false => flow.dominates(start, source) && flow.predecessors(start).len() == 1,
            };
            [first, second].into_iter().find(is_after).map(|source| flow.label(source))
        };
        let [Some(if_true), Some(if_false)] = starts.map(source_after) else { continue };
        for phi in cfg_edit::phi_handles(editor, merge) {
            let values = [if_true, if_false].map(|from| cfg_edit::incoming(editor.inst(phi), from).unwrap_or_default());
            let is_known = |&value: &Id| {
                let home = editor.def(value).and_then(|def| flow.node_of(def));
                home.is_none_or(|home| flow.dominates(home, selection.header))
            };
            if values.iter().all(is_known) && validity::can_be_selected(editor, editor.inst(phi).ty()) {
                select(editor, phi, editor.before_exit(flow.block(selection.header)), condition, values);
            }
        }
    }
}

/// Turns `phi` into a select at `at`.
fn select(editor: &mut Editor, phi: Inst, at: At, condition: Id, values: [Id; 2]) {
    let condition = select_condition(editor, at, condition, editor.inst(phi).ty());
    editor.rewrite(phi, Op::Select, (condition, values));
    editor.move_to(phi, at);
}

/// A scalar condition in the form that a select of the type `ty` needs: before SPIR-V 1.4, one for each component.
pub(crate) fn select_condition(editor: &mut Editor, at: At, condition: Id, ty: Id) -> Id {
    match editor.ty(ty) {
        Type::Vector { count, .. } if editor.version() < Version::V1_4 => {
            let conditions = editor.vector_type(editor.type_of(condition), count);
            editor.at(at).composite_construct(conditions, &vec![condition; count as usize])
        }
        _ => condition,
    }
}
