//! Unrolls loops whose turns can be counted.
//!
//! Every whole turn is copied in front of the loop. The loop itself stays as the last one, which leaves at its test, so
//! that the code after it still refers to the right values; pruning then dissolves it.

use super::shape::{CountedExit, Loop};
use crate::flow::{repair, surgery};
use crate::prelude::*;

/// Unrolling adds at most this many instructions to one function.
pub(crate) const BUDGET: usize = 1 << 18;
/// What a loop holds that its copies do not: its merge instruction, labels, branches, a phi, a test and a step.
const OVERHEAD: usize = 8;

/// Which loops to unroll.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unroll {
    /// Those with the `Unroll` control.
    Requested,
    /// Also those that it makes shorter.
    Profitable,
}

/// Unrolls the outermost loops that it can, and says whether there were any.
pub(crate) fn unroll_loops(editor: &mut Editor, function: Function, which: Unroll, budget: &mut usize) -> bool {
    let flow = editor.control_flow(function);
    let (mut done_until, mut needs_repair) = (None, false);
    for found in flow.loops().filter_map(|construct| Loop::new(&flow, construct)) {
        if Some(found.construct.header) < done_until {
            continue;
        }
        let Some(merge) = editor.merge_inst(flow.block(found.construct.header)) else { continue };
        let control: LoopControl = merge.enum_at(2);
        let is_requested = control.contains(LoopControl::Unroll);
        if control.contains(LoopControl::DontUnroll) || !is_requested && which == Unroll::Requested {
            continue;
        }
        let size = found.size(editor, &flow);
        let limit = if is_requested { *budget / size } else { size / size.saturating_sub(OVERHEAD).max(1) };
        let Some(exit) = found.counted_exit(editor, &flow, limit.min(*budget / size)) else { continue };
        if let Some(has_breaks) = unroll(editor, &flow, found, exit) {
            *budget -= exit.turns * size;
            (done_until, needs_repair) = (Some(found.construct.merge), needs_repair || has_breaks);
        }
    }
    if needs_repair {
        repair::restore_dominance(editor, function);
    }
    done_until.is_some()
}

/// Gives whether the loop has other breaks, which now bypass the last turn.
fn unroll(editor: &mut Editor, flow: &ControlFlow, found: Loop, exit: CountedExit) -> Option<bool> {
    let Construct { header, merge, .. } = found.construct;
    let is_inside = |source: &&Node| found.construct.contains(**source);
    let has_breaks =
        exit.turns > 0 && flow.predecessors(merge).iter().filter(is_inside).any(|&source| source != exit.node);
    let has_continues = found.continue_target != header
        && !matches!(*flow.predecessors(found.continue_target), [only] if only == header || flow.enclosing_construct(only) == Some(found.construct) && flow.construct(only).is_none());
    let forks =
        flow.successors(header).iter().filter(|&&next| next != merge && next != found.continue_target).count() > 1;
    let test = editor.terminator(flow.block(exit.node)).handle();
    // A copy can break out of one construct only: that of its own turn, or that around all turns.
    if has_breaks && has_continues || forks || crate::simplify::fold::is_constant(editor, editor.inst(test).id_at(0)) {
        return None;
    }

    let header_block = flow.block(header);
    let phis = surgery::phi_handles(editor, header_block);
    let start = surgery::add_preheader(editor, header_block, flow.block(found.latch));
    let mut arriving: Vec<Id> =
        phis.iter().map(|&phi| Some(found.phi_values(flow, editor.inst(phi))?[0])).collect::<Option<_>>()?;
    let (entry_label, mut previous) = (editor.label(start), start);
    let mut breaks = Vec::new();
    let mut renamed = Map::default();
    for _ in 0..exit.turns {
        renamed.clear();
        renamed.extend(phis.iter().map(|&phi| editor.inst(phi).id()).zip(arriving.iter().copied()));
        previous = copy_turn(editor, flow, found, exit, has_continues, previous, &mut renamed);
        let rename = |id| renamed.get(&id).copied().unwrap_or(id);
        for (value, &phi) in arriving.iter_mut().zip(&phis) {
            *value = rename(found.phi_values(flow, editor.inst(phi))?[1]);
        }
        for phi in editor.phis(flow.block(merge)).filter(|_| has_breaks) {
            let is_break = |&(_, source): &(Id, Id)| source != flow.label(exit.node) && renamed.contains_key(&source);
            breaks.extend(
                phi.phi_edges().filter(is_break).map(|(value, source)| (phi.handle(), [rename(value), rename(source)])),
            );
        }
    }
    for (&phi, &value) in phis.iter().zip(&arriving) {
        let source = editor.label(previous);
        let edges =
            editor.inst(phi).phi_edges().map(|edge| if edge.1 == entry_label { [value, source] } else { edge.into() });
        editor.rewrite(phi, Op::Phi, edges.collect::<Vec<_>>());
    }
    let leaves = editor.bool_constant(exit.leaves_on);
    editor.set_operand(test, 0, leaves);
    if has_breaks {
        wrap_turns(editor, flow, found, start, breaks);
    }
    Some(has_breaks)
}

/// Puts a copy of one turn between `previous` and the header, and gives the block that now leads to the header.
fn copy_turn(
    editor: &mut Editor,
    flow: &ControlFlow,
    found: Loop,
    exit: CountedExit,
    has_continues: bool,
    previous: Block,
    renamed: &mut Map<Id, Id>,
) -> Block {
    let Construct { header, merge, .. } = found.construct;
    let is_copied = |node: Node, inst: InstRef<'_>| node != header || !matches!(inst.op(), Op::Phi | Op::LoopMerge);
    let insts = |node: Node| editor.block_insts(flow.block(node)).filter(move |&inst| is_copied(node, inst));
    let body: Vec<(Node, Vec<Inst>)> =
        found.construct.nodes().map(|node| (node, insts(node).map(Inst::from).collect())).collect();
    for (node, insts) in &body {
        renamed.insert(flow.label(*node), editor.fresh_id());
        for &inst in insts {
            if let Some(id) = editor.inst(inst).id().present() {
                renamed.insert(id, editor.fresh_id());
            }
        }
    }
    let rename = |id| renamed.get(&id).copied().unwrap_or(id);
    let (first, after) = (rename(flow.label(header)), editor.fresh_id());
    let mut entry = first;
    if has_continues {
        entry = editor.fresh_id();
        let block = editor.add_block_before(flow.block(header), entry);
        surgery::open_single_turn_loop(editor, block, first, rename(flow.label(found.continue_target)));
    }
    editor.set_operand(editor.terminator(previous).handle(), 0, entry);
    for (node, insts) in body {
        let block = editor.add_block_before(flow.block(header), rename(flow.label(node)));
        for inst in insts {
            editor.add_copy(At::EndOf(block), inst, rename);
            if let Some(id) = editor.inst(inst).id().present() {
                editor.copy_decorations(id, rename(id));
            }
        }
        let branch = editor.terminator(block).handle();
        if node == found.latch {
            editor.map_operands(branch, |label| if label == first { after } else { label });
        }
        if node == exit.node {
            let onward = editor.inst(branch).targets().find(|&label| label != flow.label(merge)).unwrap_or(after);
            editor.rewrite(branch, Op::Branch, onward);
        }
    }
    let block = editor.add_block_before(flow.block(header), after);
    editor.add(At::EndOf(block), Op::Branch, flow.label(header));
    block
}

/// Puts a loop that runs once around all the turns, which starts after `start`, for the copies to break from.
fn wrap_turns(editor: &mut Editor, flow: &ControlFlow, found: Loop, start: Block, breaks: Vec<(Inst, [Id; 2])>) {
    let merge = flow.block(found.construct.merge);
    let is_inside = |block| flow.node(block).is_some_and(|node| found.construct.contains(node));
    let own_merge = surgery::funnel(editor, merge, is_inside);
    let (label, loop_merge) =
        (editor.label(own_merge), editor.merge_inst(flow.block(found.construct.header)).map(Inst::from));
    loop_merge.into_iter().for_each(|inst| editor.set_operand(inst, 0, label));
    for phi in surgery::phi_handles(editor, merge) {
        let edges: Vec<Id> = breaks.iter().filter(|&&(owner, _)| owner == phi).flat_map(|&(_, edge)| edge).collect();
        surgery::extend_phi(editor, phi, &edges);
    }
    let (branch, header) = (editor.terminator(start).handle(), editor.fresh_id());
    let first = editor.inst(branch).id_at(0);
    editor.set_operand(branch, 0, header);
    let block = editor.add_block_after(start, header);
    surgery::open_single_turn_loop(editor, block, first, editor.label(merge));
}
