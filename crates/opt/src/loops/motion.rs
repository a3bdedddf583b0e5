//! Moves code out of loops, and down to its uses.

use super::shape::Loop;
use crate::analysis::memory::{self, Region, Regions};
use crate::analysis::{convergence, traits};
use crate::flow::surgery;
use crate::prelude::*;

/// Computes before each loop what is harmless and the same in every turn.
pub(super) fn hoist(editor: &mut Editor, function: Function) {
    let flow = editor.control_flow(function);
    for found in flow.loops().filter_map(|construct| Loop::new(&flow, construct)) {
        let has_preheader = flow.predecessors(found.construct.header).len() == 2
            && flow.successors(found.entry).len() == 1
            && flow.construct(found.entry).is_none()
            && !flow.is_merge(found.construct.header);
        if !has_preheader {
            surgery::add_preheader(editor, flow.block(found.construct.header), flow.block(found.latch));
        }
    }
    let (flow, mut regions) = (editor.control_flow(function), Regions::default());
    // An inner loop's preheader is in the outer loop, which then takes the code further.
    for found in flow.loops().rev().filter_map(|construct| Loop::new(&flow, construct)) {
        let own = found
            .construct
            .nodes()
            .filter(|&node| node == found.construct.header || flow.enclosing_loop(node) == Some(found.construct));
        for handle in own.flat_map(|node| editor.block_insts(flow.block(node))).map(Inst::from).collect::<Vec<_>>() {
            let inst = editor.inst(handle);
            let is_steady = match inst.op() {
                Op::AccessChain => !convergence::is_sensitive(editor, inst),
                Op::Load => {
                    traits::is_speculatable(editor, inst) && regions.of(editor, inst.id_at(0)) == Region::Constant
                }
                _ => traits::is_speculatable(editor, inst),
            };
            if is_steady && !inst.id_operands().any(|(_, id)| found.defines(editor, &flow, id)) {
                editor.move_to(handle, editor.before_exit(flow.block(found.entry)));
            }
        }
    }
}

/// Moves access chains and loads of constant memory to the latest block that has all their uses, but not into a loop.
pub(super) fn sink(editor: &mut Editor, function: Function) {
    let (flow, mut regions) = (editor.control_flow(function), Regions::default());
    let loop_of =
        |node: Node| flow.construct(node).filter(|own| own.continue_target.is_some()).or(flow.enclosing_loop(node));
    let above = |node| std::iter::successors(Some(node), |&node| flow.dominators().parent(node));
    let mut starts = Map::<Node, At>::default();
    for home in flow.reachable_nodes().rev() {
        for handle in editor.block_insts(flow.block(home)).handles().into_iter().rev() {
            let inst = editor.inst(handle);
            let is_constant_load = inst.op() == Op::Load
                && memory::is_plain_access(inst)
                && regions.of(editor, inst.id_at(0)) == Region::Constant;
            if !is_constant_load && !memory::is_chain(inst.op()) {
                continue;
            }
            let places = editor.uses(inst.id()).map(|place| match (place.user.op(), place.operand) {
                (Op::Phi, Some(operand)) => flow.node(editor.block_named(place.user.id_at(operand + 1))?),
                _ => flow.node(place.user.block()?),
            });
            let common = places
                .reduce(|one, other| above(one?).find(|&node| other.is_some_and(|other| flow.dominates(node, other))));
            let target = common.flatten().and_then(|common| above(common).find(|&node| loop_of(node) == loop_of(home)));
            let target = target.filter(|&target| {
                convergence::ran_together(editor, &flow, home, target) || !convergence::is_sensitive(editor, inst)
            });
            if let Some(target) = target.filter(|&target| target != home && flow.dominates(home, target)) {
                let at = *starts.entry(target).or_insert_with(|| editor.start_of(flow.block(target)));
                editor.move_to(handle, at);
            }
        }
    }
}
