//! Joins two loops that follow each other and turn equally often.
//!
//! A turn of the second goes into the first, just before its continue target. The second stays for its last turn,
//! which leaves at its test, and pruning then dissolves it.

use super::canonical::{self, Plan, Turns};
use super::dependence::{self, Overlap};
use super::peel::TURN_LIMIT;
use super::shape::{CountedExit, Loop};
use crate::analysis::{decorations, traits};
use crate::flow::{self, surgery};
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
    let (editor, growth) = (&mut cx.editor, &mut cx.growth);
    for _ in 0..SWEEP_LIMIT {
        if !canonical::transform(
            editor,
            function,
            |editor, flow, first| plan(editor, flow, first, pressure_limit, growth),
            fuse,
        ) {
            break;
        }
        flow::prune(editor, function);
    }
}

/// The loop that plain blocks lead to from the end of `first`, and their code.
fn next_loop<'e>(editor: &'e Editor, flow: &ControlFlow, first: Loop) -> Option<(Loop, Vec<InstRef<'e>>)> {
    let (mut node, mut between) = (first.construct.merge, Vec::new());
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
    let [Some(first_exit), Some(second_exit)] = loops.map(|each| each.counted_exit(editor, flow, TURN_LIMIT, growth))
    else {
        return None;
    };
    let node_of = |inst: Inst| editor.inst(inst).block().and_then(|block| flow.node(block));
    let mut operands = second.insts(editor, flow).chain(between.iter().copied()).flat_map(InstRef::id_operands);
    if first_exit.turns != second_exit.turns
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
        let comes_first = node_of(one.inst) < Some(first.continue_target);
        moved.iter().all(|other| one.overlap(editor, other) == Overlap::None)
            && late.iter().all(|other| match one.overlap(editor, other) {
                Overlap::SameTurn => comes_first,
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
    let starts =
        editor.phis(fusion.second_header).map(|phi| Some((phi.handle(), phi.ty(), second.phi_values(flow, phi)?[0])));
    let starts: Vec<_> = starts.collect::<Option<_>>()?;
    fusion.between.into_iter().for_each(|inst| editor.move_to(inst, editor.before_exit(flow.block(first.entry))));
    let carried: Map<Inst, Id> = starts.iter().map(|&(phi, ..)| (phi, editor.fresh_id())).collect();
    let last = surgery::funnel(editor, flow.block(first.continue_target), |_| true);
    let mut turns = Turns::new(editor, flow, second, last, |phi| carried.get(&phi.handle()).copied())?;
    turns.add(editor, Some(fusion.second_exit.branch))?;
    for ((phi, ty, start), (_, next)) in starts.into_iter().zip(turns.values) {
        let (at, edges) = (
            editor.after_label(flow.block(first.construct.header)),
            [start, flow.label(first.entry), next, flow.label(first.latch)],
        );
        editor.define(at, Op::Phi, ty, carried[&phi], edges);
        second.set_start(editor, flow, phi, carried[&phi]);
    }
    fusion.second_exit.force(editor);
    first.drop_controls(editor, flow, decorations::INDEPENDENCE);
    second.drop_controls(editor, flow, decorations::LEAST_ITERATIONS);
    Some(())
}
