//! Lets branches skip empty blocks, and drops what a branch need not say.

use super::surgery;
use crate::analysis::traits;
use crate::prelude::*;

pub(crate) fn shorten_branches(editor: &mut Editor, function: Function) {
    if editor.blocks(function).nth(1).is_none() {
        return;
    }
    let flow = editor.control_flow(function);
    for node in flow.reachable_nodes() {
        skip_if_empty(editor, &flow, node);
    }
    for selection in flow.reachable_nodes().filter_map(|node| flow.construct(node)) {
        if selection.continue_target.is_none() {
            drop_default_cases(editor, flow.block(selection.header));
            drop_merge_of_exit(editor, &flow, selection);
        }
    }
}

fn skip_if_empty(editor: &mut Editor, flow: &ControlFlow, node: Node) {
    let (&[source], &[target]) = (flow.predecessors(node), flow.successors(node)) else { return };
    let (block, target_block) = (flow.block(node), flow.block(target));
    let is_empty = traits::code(editor, block).next().is_some_and(|first| first.op() == Op::Branch);
    if !is_empty || flow.is_merge(node) || flow.is_continue_target(node) || target <= node {
        return;
    }
    if editor.block_named(flow.label(source)).is_none() {
        return;
    }
    let branch = editor.terminator(flow.block(source));
    let is_allowed = match branch.op() {
        Op::BranchConditional => branch.targets().all(|label| label != flow.label(target)),
        Op::Switch => {
            flow.construct(source).is_some_and(|switch| switch.merge == target)
                && (editor.phis(target_block).next().is_none()
                    || branch.id_at(1) == flow.label(node) && !flow.successors(source).contains(&target))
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
    let Some(switch) = editor.terminator(header).view::<view::Switch<'_>>() else { return };
    let cases = switch.inst.switch_cases().count();
    if switch.inst.switch_cases().all(|(_, label)| label != switch.default) {
        return;
    }
    let words = switch.inst.words_from(2);
    let kept = words.chunks(words.len() / cases).filter(|case| case.last() != Some(&switch.default.0));
    let operands = (switch.selector, switch.default, kept.flatten().copied().collect::<Words>()).to_words();
    editor.rewrite(switch.inst.handle(), Op::Switch, operands);
}

/// A branch of which one side is a break or a continue needs no merge block.
fn drop_merge_of_exit(editor: &mut Editor, flow: &ControlFlow, selection: Construct) {
    let (header, merge) = (flow.block(selection.header), flow.block(selection.merge));
    let Some(branch) = editor.terminator(header).view::<view::BranchConditional<'_>>() else { return };
    let leaves =
        |label| editor.block_named(label).and_then(|block| flow.node(block)).is_some_and(|to| to > selection.merge);
    let first_arrival = surgery::branches_to(editor, merge).next();
    let is_line = first_arrival.is_some_and(|only| only.block() == Some(header) || only.op() == Op::Branch)
        && surgery::branches_to(editor, merge).nth(1).is_none();
    if is_line && (leaves(branch.true_label) || leaves(branch.false_label)) {
        editor.merge_inst(header).map(Inst::from).into_iter().for_each(|inst| editor.remove(inst));
    }
}
