//! Joins two loops that follow each other and have the same trip count (loop fusion).
//!
//! An iteration of the second goes into the first, just before its continue target. The second stays for its last
//! iteration, which leaves at its test, and pruning then dissolves it.

use spirv_kit_grammar::LoopControl;

use super::canonical::{self, Iterations, Plan};
use super::dependence::{self, Overlap};
use super::peel::ITERATION_LIMIT;
use super::shape::{CountedExit, Loop};
use crate::analysis::{decorations, traits};
use crate::flow::{self, cfg_edit};
use crate::limits::Growth;
use crate::prelude::*;

/// Each sweep joins pairs, so this many can make one loop of a long run.
const SWEEP_LIMIT: usize = 8;

struct Fusion {
    second_header: Block,
    second_exit: CountedExit,
    /// The code between the loops, which moves before them.
    between: Vec<Inst>,
}

pub(super) fn fuse_loops(cx: &mut Context<'_>, function: Function, pressure_limit: usize) {
    let editor = &mut cx.editor;
    let growth = &mut cx.growth;
    for _ in 0..SWEEP_LIMIT {
        let plan = |editor: &Editor, flow: &ControlFlow, first| plan(editor, flow, first, pressure_limit, growth);
        if !canonical::transform(editor, function, plan, fuse) {
            break;
        }
        flow::prune(editor, function);
    }
}

/// The loop that plain blocks lead to from the end of `first`, and their code.
fn next_loop<'e>(editor: &'e Editor, flow: &ControlFlow, first: Loop) -> Option<(Loop, Vec<InstRef<'e>>)> {
    let mut node = first.construct.merge;
    let mut between = Vec::new();
    while flow.construct(node).is_none() {
        let &[next] = flow.successors(node) else { return None };
        let entries = flow.predecessors(next).iter().filter(|&&source| source < next).count();
        if next <= node || entries > 1 || flow.is_merge(next) || flow.is_continue_target(next) {
            return None;
        }
        between.extend(traits::code(editor, flow.block(node)).filter(|inst| inst.op() != Op::Branch));
        node = next;
    }
    Some((Loop::new(flow, flow.construct(node)?)?, between))
}

/// How to fuse `first` with the loop after it, if that is legal and keeps few enough values alive.
fn plan(
    editor: &Editor,
    flow: &ControlFlow,
    first: Loop,
    pressure_limit: usize,
    growth: &mut Growth,
) -> Option<Plan<Fusion>> {
    let (second, between) = next_loop(editor, flow, first)?;
    let loops = [first, second];
    let pressure: usize = loops.iter().map(|&each| dependence::pressure(editor, flow, each)).sum();
    let refuses = |each: &Loop| each.control(editor, flow).contains(LoopControl::NoFusionALTERA);
    if pressure > pressure_limit
        || loops.iter().any(refuses)
        || loops.iter().any(|each| each.has_breaks(flow) || each.has_continues(flow))
    {
        return None;
    }
    let [Some(first_exit), Some(second_exit)] =
        loops.map(|each| each.counted_exit(editor, flow, ITERATION_LIMIT, growth))
    else {
        return None;
    };
    let node_of = |inst: Inst| flow.node_of(editor.inst(inst));
    let mut operands = second.insts(editor, flow).chain(between.iter().copied()).flat_map(InstRef::id_operands);
    // The second loop, and the code before it, must not need a result of the first.
    if first_exit.iterations != second_exit.iterations
        || node_of(first_exit.branch) >= Some(first.continue_target)
        || between.iter().any(|inst| inst.op() == Op::Phi)
        || operands.any(|(_, id)| editor.op_of(id) != Op::Label && first.defines(editor, flow, id))
    {
        return None;
    }
    let [Some(early), Some(late)] =
        loops.map(|each| dependence::accesses(editor, flow, each, each.insts(editor, flow)))
    else {
        return None;
    };
    let moved = dependence::accesses(editor, flow, first, between.iter().copied())?;
    let keeps_order = early.iter().all(|one| {
        // Only what stands before the first loop's continue target runs before the same iteration of the second.
        let comes_first = node_of(one.inst) < Some(first.continue_target);
        moved.iter().all(|other| one.overlap(editor, other) == Overlap::None)
            && late.iter().all(|other| match one.overlap(editor, other) {
                Overlap::SameIteration => comes_first,
                overlap => overlap == Overlap::None,
            })
    });
    let details = Fusion {
        second_header: flow.block(second.construct.header),
        second_exit,
        between: between.into_iter().map(Inst::from).collect(),
    };
    keeps_order.then_some(Plan { partner: Some(second), details })
}

fn fuse(editor: &mut Editor, flow: &ControlFlow, first: Loop, fusion: Fusion) -> Option<()> {
    let second = Loop::headed_by(flow, fusion.second_header)?;
    let start_of = |phi: InstRef<'_>| Some((phi.handle(), phi.ty(), second.phi_values(flow, phi)?.start));
    let starts = editor.phis(fusion.second_header).map(start_of);
    let starts: Vec<_> = starts.collect::<Option<_>>()?;
    for inst in fusion.between {
        editor.move_to(inst, editor.before_exit(flow.block(first.entry)));
    }
    // Each phi of the second loop gets a twin in the first.
    let carried: Map<Inst, Id> = starts.iter().map(|&(phi, ..)| (phi, editor.fresh_id())).collect();
    let last = cfg_edit::merge_predecessors(editor, flow.block(first.continue_target), |_| true);
    let mut iterations = Iterations::new(editor, flow, second, last, |phi| carried.get(&phi.handle()).copied())?;
    iterations.add(editor, Some(fusion.second_exit.branch))?;
    for ((phi, ty, start), (_, next)) in starts.into_iter().zip(iterations.values) {
        let at = editor.after_label(flow.block(first.construct.header));
        let edges = [(start, flow.label(first.entry)), (next, flow.label(first.latch))];
        editor.define(at, Op::Phi, ty, carried[&phi], edges);
        second.set_start(editor, flow, phi, carried[&phi]);
    }
    fusion.second_exit.force(editor);
    first.drop_controls(editor, flow, decorations::INDEPENDENCE);
    second.drop_controls(editor, flow, decorations::LEAST_ITERATIONS);
    Some(())
}
