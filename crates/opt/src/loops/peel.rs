//! Splits a loop's iterations in two where a branch in it starts to go the other way, so that each part is rid of it
//! (peeling).

use super::canonical::{self, branch_target, copied_branch};
use super::shape::{CountedExit, Loop};
use crate::analysis::decorations;
use crate::flow::{self, cfg_edit};
use crate::limits::Growth;
use crate::prelude::*;
use crate::simplify::fold;

/// Peeling adds at most this many instructions to a function, unless the user says otherwise.
pub(crate) const DEFAULT_THRESHOLD: usize = 1000;
/// A loop is followed for at most this many iterations.
pub(super) const ITERATION_LIMIT: usize = 1 << 12;

struct Peeling {
    exit: CountedExit,
    /// The iterations of the first part.
    iterations: usize,
    /// Branches, and the value of their condition in each part throughout which it has one.
    branches: Vec<(Inst, [Option<bool>; 2])>,
}

pub(super) fn peel_loops(cx: &mut Context<'_>, function: Function) {
    let mut budget = cx.peeling_threshold;
    let editor = &mut cx.editor;
    let growth = &mut cx.growth;
    let mut plan = |editor: &Editor, flow: &ControlFlow, found: Loop| {
        let left = budget.checked_sub(found.size(editor, flow))?;
        let peeling = find_peeling(editor, flow, found, growth)?;
        budget = left;
        Some(peeling.into())
    };
    while canonical::transform(editor, function, &mut plan, peel) {
        flow::prune(editor, function);
    }
}

/// Finds the first iteration in which a branch of the loop goes another way than before.
fn find_peeling(editor: &Editor, flow: &ControlFlow, found: Loop, growth: &mut Growth) -> Option<Peeling> {
    let exit = found.counted_exit(editor, flow, ITERATION_LIMIT, growth).filter(|_| !found.has_breaks(flow))?;
    let exit_node = flow.node_of(editor.inst(exit.branch))?;
    // The way that the branch of a block goes in each iteration, if constants decide that.
    let outcomes = |node: Node| {
        let branch =
            editor.terminator(flow.block(node)).view::<view::BranchConditional>().filter(|_| node != exit_node)?;
        // The last iteration ends at the test.
        let count = exit.iterations + usize::from(node < exit_node);
        let values = found.trace(editor, flow, branch.condition)?;
        let values: Vec<bool> = values.take(count).map(|value| value.component(0) == Some(1)).collect();
        (values.len() == count).then_some((branch.inst.handle(), values))
    };
    let branches: Vec<_> = found.construct.nodes().filter_map(outcomes).collect();
    let iterations =
        branches.iter().filter_map(|(_, values)| values.iter().position(|value| *value != values[0])).min()?;
    let constant = |values: &[bool]| values.first().copied().filter(|first| values.iter().all(|value| value == first));
    let parts = |(branch, values): (Inst, Vec<bool>)| {
        let (early, late) = values.split_at(iterations);
        (branch, [constant(early), constant(late)])
    };
    Some(Peeling { exit, iterations, branches: branches.into_iter().map(parts).collect() })
}

/// Puts a copy of the loop in front of it for the first part of the iterations.
fn peel(
    editor: &mut Editor,
    flow: &ControlFlow,
    found: Loop,
    Peeling { exit, iterations, branches }: Peeling,
) -> Option<()> {
    let header = flow.block(found.construct.header);
    let phis = cfg_edit::phi_handles(editor, header);
    // Constants let the second part be counted and peeled as well.
    let starts: Vec<_> =
        phis.iter().map(|&phi| found.trace(editor, flow, editor.inst(phi).id())?.nth(iterations)).collect();
    found.drop_controls(editor, flow, decorations::LEAST_ITERATIONS);
    let (renaming, between) = canonical::copy_in_front(editor, flow, found)?;
    for (phi, start) in phis.into_iter().zip(starts) {
        let id = editor.inst(phi).id();
        let ty = editor.inst(phi).ty();
        let start = start.map_or(renaming.of(id), |value| fold::constant_of(editor, ty, &value));
        found.set_start(editor, flow, phi, start);
    }
    // The copy never leaves at the old test.
    let test = copied_branch(editor, &renaming, exit.branch)?;
    let onward = editor.inst(test).targets().find(|&label| label != editor.label(between))?;
    editor.rewrite(test, Op::Branch, onward);
    for (branch, values) in branches {
        for (branch, value) in [copied_branch(editor, &renaming, branch)?, branch].into_iter().zip(values) {
            if let Some(value) = value.map(|value| editor.bool_constant(value)) {
                editor.set_operand(branch, view::BranchConditional::CONDITION, value);
            }
        }
    }

    // It leaves by a counter of its own instead.
    let [first, latch] =
        [found.construct.header, found.latch].map(|node| editor.block_named(renaming.of(flow.label(node))));
    let first = first?;
    let latch = latch?;
    let [zero, one, limit] = [0, 1, iterations as u32].map(|number| editor.u32_constant(number));
    let unsigned = editor.type_of(zero);
    let boolean = editor.bool_type();
    let counter = editor.fresh_id();
    let next = editor.at(editor.before_exit(latch)).i_add(unsigned, counter, one);
    let edges = [(zero, flow.label(found.entry)), (next, editor.label(latch))];
    editor.define(editor.after_label(first), Op::Phi, unsigned, counter, edges);
    let goes_on = editor.at(editor.before_exit(first)).u_less_than(boolean, counter, limit);
    let body = branch_target(editor, first)?;
    editor.rewrite(editor.terminator(first).handle(), Op::BranchConditional, (goes_on, body, editor.label(between)));
    Some(())
}
