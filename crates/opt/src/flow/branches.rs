//! Lets branches skip empty blocks, and drops what a branch need not say.

use super::cfg_edit;
use crate::analysis::traits;
use crate::prelude::*;

/// Each change keeps the function structured, and leaves the other blocks of `flow` where they were.
pub(crate) fn shorten_branches(editor: &mut Editor, function: Function) {
    if editor.is_straight_line(function) {
        return;
    }
    let flow = editor.control_flow(function);
    for node in flow.reachable_nodes() {
        skip_if_empty(editor, &flow, node);
    }
    for selection in flow.reachable_nodes().filter_map(|node| flow.construct(node)) {
        if !selection.is_loop() {
            drop_default_cases(editor, flow.block(selection.header));
            drop_merge_of_exit(editor, &flow, selection);
        }
    }
}

/// Lets a conditional branch or a switch go straight to where an empty block leads.
fn skip_if_empty(editor: &mut Editor, flow: &ControlFlow, node: Node) {
    let &[source] = flow.predecessors(node) else { return };
    let &[target] = flow.successors(node) else { return };
    let block = flow.block(node);
    let target_block = flow.block(target);
    let is_empty = traits::code(editor, block).next().is_some_and(|first| first.op() == Op::Branch);
    if !is_empty || flow.is_merge(node) || flow.is_continue_target(node) || target <= node {
        return;
    }
    // The source has itself been skipped and removed.
    if editor.block_named(flow.label(source)).is_none() {
        return;
    }
    let branch = editor.terminator(flow.block(source));
    // A phi must still be able to tell the edges apart, and a case may skip only to its switch's merge block.
    let is_allowed = match branch.op() {
        Op::BranchConditional => branch.targets().all(|label| label != flow.label(target)),
        Op::Switch => {
            flow.construct(source).is_some_and(|switch| switch.merge == target)
                && (editor.phis(target_block).next().is_none()
                    || branch.fields::<view::Switch>().default == flow.label(node)
                        && !flow.successors(source).contains(&target))
        }
        _ => false,
    };
    if is_allowed {
        editor.rename_phi_source(flow.label(node), flow.label(source));
        editor.replace_uses(flow.label(node), flow.label(target));
        editor.remove_block(block);
    }
}

/// Removes the cases of a switch that go where its default goes.
fn drop_default_cases(editor: &mut Editor, header: Block) {
    let Some(switch) = editor.terminator(header).view::<view::Switch>() else { return };
    let cases = switch.inst.switch_cases().count();
    if switch.inst.switch_cases().all(|(_, label)| label != switch.default) {
        return;
    }
    // A case is a literal as wide as the selector, and then its label.
    let words = switch.cases;
    let kept = words.chunks(words.len() / cases).filter(|case| case.last() != Some(&switch.default.0));
    let operands = (switch.selector, switch.default, kept.flatten().copied().collect::<Words>()).to_words();
    editor.rewrite(switch.inst.handle(), Op::Switch, operands);
}

/// A branch of which one side is a break or a continue needs no merge block.
fn drop_merge_of_exit(editor: &mut Editor, flow: &ControlFlow, selection: Construct) {
    let header = flow.block(selection.header);
    let merge = flow.block(selection.merge);
    let Some(branch) = editor.terminator(header).view::<view::BranchConditional>() else { return };
    let leaves =
        |label| editor.block_named(label).and_then(|block| flow.node(block)).is_some_and(|to| to > selection.merge);
    if !leaves(branch.true_label) && !leaves(branch.false_label) {
        return;
    }
    // Without the merge instruction, only one plain way may lead to the block that it named.
    let first_arrival = cfg_edit::branches_to(editor, merge).next();
    let is_line = first_arrival.is_some_and(|only| only.block() == Some(header) || only.op() == Op::Branch)
        && cfg_edit::branches_to(editor, merge).nth(1).is_none();
    if is_line && let Some(merge_inst) = editor.merge_inst(header) {
        editor.remove(merge_inst.handle());
    }
}
