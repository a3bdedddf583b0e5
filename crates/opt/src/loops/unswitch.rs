//! Tests before a loop what is the same in every iteration, and gives each side a copy of the loop (unswitching).

use spirv_kit_grammar::SelectionControl;

use super::canonical::{self, Renaming, copied_branch};
use super::shape::Loop;
use crate::analysis::convergence::{self, LazyUniformity};
use crate::flow::{self, cfg_edit};
use crate::prelude::*;
use crate::simplify::fold;

/// Unswitching adds at most this many instructions to a function.
const BUDGET: usize = 2000;

pub(super) fn unswitch_loops(cx: &mut Context<'_>, function: Function) {
    let editor = &mut cx.editor;
    let sources = &cx.sources;
    let mut budget = BUDGET;
    let mut uniformity = LazyUniformity::default();
    // The revision of the function that `uniformity` describes.
    let mut described = 0;
    let mut plan = |editor: &Editor, flow: &ControlFlow, found: Loop| {
        let left = budget.checked_sub(found.size(editor, flow))?;
        if described != editor.function_revision(function) {
            described = editor.function_revision(function);
            uniformity = LazyUniformity::default();
        }
        // Invocations that took different copies would no longer run such an instruction together.
        let is_sensitive = found.insts(editor, flow).any(|inst| convergence::is_sensitive(editor, inst));
        let keeps_together = |branch: InstRef<'_>, selector| {
            uniformity.get(editor, sources, flow).operand(branch, selector).is_dynamically_uniform()
        };
        let is_invariant = |branch: &InstRef<'_>| {
            let Some(view::Decision { selector, .. }) = branch.view() else { return false };
            branch.view::<view::Switch>().is_none_or(|switch| !switch.cases.is_empty())
                && !found.defines(editor, flow, selector)
                && !fold::is_constant(editor, selector)
                && editor.op_of(selector) != Op::Undef
                && (!is_sensitive || keeps_together(*branch, selector))
        };
        let branch = found
            .construct
            .nodes()
            .filter(|&node| node != found.latch)
            .map(|node| editor.terminator(flow.block(node)))
            .find(is_invariant)?;
        budget = left;
        Some(branch.handle().into())
    };
    while canonical::transform(editor, function, &mut plan, unswitch) {
        flow::prune(editor, function);
    }
}

/// Copies the loop, and chooses between the two by the selector of `branch`, which is then known in each.
fn unswitch(editor: &mut Editor, flow: &ControlFlow, found: Loop, branch: Inst) -> Option<()> {
    let header = flow.block(found.construct.header);
    let preheader = flow.block(found.entry);
    let exit = flow.block(found.construct.merge);
    // Each loop keeps a merge block of its own, and their results meet in a new block.
    let join = editor.split_block(exit, editor.terminator(exit).handle());
    let join_label = editor.label(join);
    editor.at(At::EndOf(exit)).branch(join_label);
    let mut renaming = Renaming::default();
    canonical::copy_blocks(editor, &[found.blocks(flow), &[exit]].concat(), header, &mut renaming);
    for phi in cfg_edit::phi_handles(editor, exit) {
        let id = editor.inst(phi).id();
        let ty = editor.inst(phi).ty();
        let source = editor.label(exit);
        let joined = editor.fresh_id();
        editor.replace_uses(id, joined);
        editor.copy_non_uniform(id, joined);
        let edges = [(id, source), (renaming.of(id), renaming.of(source))];
        editor.define(editor.after_label(join), Op::Phi, ty, joined, edges);
    }

    let entry = editor.terminator(preheader).handle();
    let copy = copied_branch(editor, &renaming, branch)?;
    let selector = editor.inst(branch).fields::<view::Decision>().selector;
    // When to enter the copy, and what its selector then is.
    let mut condition = selector;
    let mut known = editor.bool_constant(true);
    if let Some(switch) = editor.inst(branch).view::<view::Switch>() {
        // The copy takes the first case, and the loop itself keeps the others.
        let (value, _) = switch.inst.switch_cases().next()?;
        let words_per_case = switch.cases.len() / switch.inst.switch_cases().count();
        let others = (switch.selector, switch.default, &switch.cases[words_per_case..]).to_words();
        let ty = editor.type_of(selector);
        let boolean = editor.type_of(known);
        known = editor.scalar_constant(ty, value);
        condition = editor.at(At::Before(entry)).i_equal(boolean, selector, known);
        editor.rewrite(branch, Op::Switch, others);
        // The block of that case has lost an edge.
        let (_, copied_label) = editor.inst(copy).switch_cases().next()?;
        let mut blocks = found.blocks(flow).iter().copied().chain([exit]);
        if let Some(block) = blocks.find(|&block| renaming.of(editor.label(block)) == copied_label) {
            cfg_edit::drop_stale_edges(editor, block);
        }
    } else {
        let fails = editor.bool_constant(false);
        editor.set_operand(branch, view::Decision::SELECTOR, fails);
    }
    editor.set_operand(copy, view::Decision::SELECTOR, known);
    let label = editor.label(header);
    editor.at(At::Before(entry)).selection_merge(join_label, SelectionControl::None);
    editor.rewrite(entry, Op::BranchConditional, (condition, renaming.of(label), label));
    Some(())
}
