//! Unrolls loops.
//!
//! To unroll fully, every whole iteration is copied in front of the loop. The loop itself stays as the last one, which
//! leaves at its test; pruning then dissolves it.

use spirv_kit_grammar::LoopControl;

use super::canonical::{self, Iterations, Renaming};
use super::cost;
use super::shape::{CountedExit, Loop};
use crate::flow::cfg_edit;
use crate::prelude::*;

/// Loops that lie in others, or depend on their results, are unrolled through at most this many levels.
pub(crate) const LEVEL_LIMIT: usize = 32;

/// Which loops to unroll.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unroll {
    /// Those with the `Unroll` control.
    Requested,
    /// Those, and the ones that it makes no longer.
    RequestedOrShorter,
    /// Those where it pays, asked for or not, as long as they add at most this many instructions.
    Profitable { room: usize },
}

/// Unrolls the outermost loops that it can, and says whether there were any.
pub(crate) fn unroll_loops(cx: &mut Context<'_>, function: Function, which: Unroll) -> bool {
    let editor = &mut cx.editor;
    let growth = &mut cx.growth;
    let flow = editor.control_flow(function);
    let profitable = match which {
        Unroll::Requested => cost::Choice::default(),
        Unroll::RequestedOrShorter => cost::choose(editor, &flow, 0, growth),
        Unroll::Profitable { room } => cost::choose(editor, &flow, room, growth),
    };
    let follows_requests = !matches!(which, Unroll::Profitable { .. });
    let plan = |editor: &Editor, flow: &ControlFlow, found: Loop| {
        let chosen = profitable.get(&found.construct.header).copied();
        let is_requested = || found.control(editor, flow).contains(LoopControl::Unroll);
        if chosen.is_none() && !(follows_requests && is_requested() && found.can_unroll(editor, flow)) {
            return None;
        }
        let size = found.size(editor, flow);
        let exit = chosen.or_else(|| found.counted_exit(editor, flow, growth.left() / size, growth))?;
        // The header is not copied.
        growth.take(exit.iterations * (size - 1))?;
        Some(exit.into())
    };
    canonical::transform(editor, function, plan, unroll)
}

fn unroll(editor: &mut Editor, flow: &ControlFlow, found: Loop, exit: CountedExit) -> Option<()> {
    let preheader = flow.block(found.entry);
    let merge = flow.block(found.construct.merge);
    let mut iterations =
        Iterations::new(editor, flow, found, preheader, |phi| Some(found.phi_values(flow, phi)?.start))?;
    for _ in 0..exit.iterations {
        iterations.add(editor, Some(exit.branch))?;
    }
    iterations.continue_in_loop(editor);
    exit.force(editor);
    if found.has_breaks(flow) && exit.iterations > 0 {
        // A loop that runs once goes around all the iterations, for the copies to break from.
        let own_merge = cfg_edit::merge_predecessors(editor, merge, |block| flow.node(block).is_some());
        canonical::set_merge(editor, flow.block(found.construct.header), own_merge);
        for (phi, edges) in &iterations.breaks {
            cfg_edit::extend_phi(editor, *phi, edges);
        }
        let first = canonical::branch_target(editor, preheader)?;
        let label = editor.fresh_id();
        canonical::redirect(editor, preheader, label);
        let header = editor.add_block_after(preheader, label);
        cfg_edit::open_single_iteration_loop(editor, header, first, editor.label(merge));
    }
    Some(())
}

/// Repeats the body of each loop that asks to be unrolled. Every copy keeps its tests, so no count is needed.
pub(super) fn unroll_partly(cx: &mut Context<'_>, function: Function, factor: usize) {
    let editor = &mut cx.editor;
    let growth = &mut cx.growth;
    let mut plan = |editor: &Editor, flow: &ControlFlow, found: Loop| {
        if factor == 1 || !found.control(editor, flow).contains(LoopControl::Unroll) || found.has_continues(flow) {
            return None;
        }
        growth.take(found.size(editor, flow).checked_mul(factor - 1)?)?;
        Some(().into())
    };
    let repeat = |editor: &mut Editor, flow: &ControlFlow, found, ()| repeat_body(editor, flow, found, factor);
    // Each call takes the outermost loops that still ask.
    while canonical::transform(editor, function, &mut plan, repeat) {}
}

/// Puts `factor - 1` copies of the body between the header and the body itself.
fn repeat_body(editor: &mut Editor, flow: &ControlFlow, found: Loop, factor: usize) -> Option<()> {
    let header = flow.block(found.construct.header);
    let merge = flow.block(found.construct.merge);
    let request = editor.merge_inst(header)?.view::<view::LoopMerge>()?;
    // What the other controls say of the iterations no longer holds.
    let operands = (request.merge_block, request.continue_target, LoopControl::DontUnroll);
    editor.rewrite(request.inst.handle(), Op::LoopMerge, operands);
    let mut iterations = Iterations::new(editor, flow, found, header, |phi| Some(phi.id()))?;
    for _ in 1..factor {
        iterations.add(editor, None)?;
    }

    // The body itself now comes last, and starts from what the copies have left.
    let last = Renaming(iterations.values.iter().map(|&(phi, value)| (editor.inst(phi).id(), value)).collect());
    let blocks = found.blocks(flow).iter().chain([&merge]);
    for inst in blocks.flat_map(|&block| editor.block_insts(block)).map(Inst::from).collect::<Vec<_>>() {
        editor.map_operands(inst, |id| last.of(id));
    }
    for (phi, edges) in &iterations.breaks {
        cfg_edit::extend_phi(editor, *phi, edges);
    }
    Some(())
}
