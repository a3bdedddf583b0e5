//! Splits a loop's turns in two where a branch in it starts to go the other way, so that each part is rid of it.

use super::canonical::{self, copied_branch};
use super::shape::{CountedExit, Loop};
use crate::analysis::decorations;
use crate::flow::{self, surgery};
use crate::limits::Growth;
use crate::prelude::*;
use crate::simplify::fold;

/// Peeling adds at most this many instructions to a function, unless the user says otherwise.
pub(crate) const DEFAULT_THRESHOLD: usize = 1000;
/// A loop is followed for at most this many turns.
pub(super) const TURN_LIMIT: usize = 1 << 12;

struct Peeling {
    exit: CountedExit,
    /// The turns of the first part.
    turns: usize,
    /// Branches, and the value of their condition in each part throughout which it has one.
    branches: Vec<(Inst, [Option<bool>; 2])>,
}

pub(super) fn peel_loops(cx: &mut Context<'_>, function: Function) {
    let (mut budget, editor, growth) = (cx.peeling_threshold, &mut cx.editor, &mut cx.growth);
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

fn find_peeling(editor: &Editor, flow: &ControlFlow, found: Loop, growth: &mut Growth) -> Option<Peeling> {
    let exit = found.counted_exit(editor, flow, TURN_LIMIT, growth).filter(|_| !found.has_breaks(flow))?;
    let exit_node = flow.node(editor.inst(exit.branch).block()?)?;
    let outcomes = |node: Node| {
        let branch = editor.terminator(flow.block(node));
        // The last turn ends at the test.
        let count = exit.turns + usize::from(node < exit_node);
        let values = found.trace(
            editor,
            flow,
            Some(branch.id_at(0)).filter(|_| branch.op() == Op::BranchConditional && node != exit_node)?,
        )?;
        let values: Vec<bool> = values.take(count).map(|value| value.lane(0) == Some(1)).collect();
        (values.len() == count).then_some((branch.handle(), values))
    };
    let branches: Vec<_> = found.construct.nodes().filter_map(outcomes).collect();
    let turns = branches.iter().filter_map(|(_, values)| values.iter().position(|value| *value != values[0])).min()?;
    let constant = |values: &[bool]| values.first().copied().filter(|first| values.iter().all(|value| value == first));
    let parts =
        |(branch, values): (Inst, Vec<bool>)| (branch, <[&[bool]; 2]>::from(values.split_at(turns)).map(constant));
    Some(Peeling { exit, turns, branches: branches.into_iter().map(parts).collect() })
}

fn peel(
    editor: &mut Editor,
    flow: &ControlFlow,
    found: Loop,
    Peeling { exit, turns, branches }: Peeling,
) -> Option<()> {
    let header = flow.block(found.construct.header);
    let phis = surgery::phi_handles(editor, header);
    // Constants let the second part be counted and peeled in its turn.
    let starts: Vec<_> = phis.iter().map(|&phi| found.trace(editor, flow, editor.inst(phi).id())?.nth(turns)).collect();
    found.drop_controls(editor, flow, decorations::LEAST_ITERATIONS);
    let (renaming, between) = canonical::copy_in_front(editor, flow, found)?;
    for (phi, start) in phis.into_iter().zip(starts) {
        let (id, ty) = (editor.inst(phi).id(), editor.inst(phi).ty());
        let start = start.map_or(renaming.of(id), |value| fold::constant_of(editor, ty, &value));
        found.set_start(editor, flow, phi, start);
    }
    let test = copied_branch(editor, &renaming, exit.branch)?;
    let onward = editor.inst(test).targets().find(|&label| label != editor.label(between))?;
    editor.rewrite(test, Op::Branch, onward);
    for (branch, values) in branches {
        for (branch, value) in [copied_branch(editor, &renaming, branch)?, branch].into_iter().zip(values) {
            if let Some(value) = value.map(|value| editor.bool_constant(value)) {
                editor.set_operand(branch, 0, value);
            }
        }
    }

    let [first, latch] =
        [found.construct.header, found.latch].map(|node| editor.block_named(renaming.of(flow.label(node))));
    let (first, latch) = (first?, latch?);
    let [zero, one, limit] = [0, 1, turns as u32].map(|number| editor.u32_constant(number));
    let (unsigned, boolean, counter) = (editor.type_of(zero), editor.bool_type(), editor.fresh_id());
    let next = editor.add_value(editor.before_exit(latch), Op::IAdd, unsigned, (counter, one));
    editor.define(
        editor.after_label(first),
        Op::Phi,
        unsigned,
        counter,
        [zero, flow.label(found.entry), next, editor.label(latch)],
    );
    let goes_on = editor.add_value(editor.before_exit(first), Op::ULessThan, boolean, (counter, limit));
    let branch = editor.terminator(first);
    editor.rewrite(branch.handle(), Op::BranchConditional, (goes_on, branch.id_at(0), editor.label(between)));
    Some(())
}
