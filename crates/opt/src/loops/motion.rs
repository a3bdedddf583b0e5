//! Moves code out of loops (loop-invariant code motion), and down to its uses (sinking).

use super::shape::Loop;
use crate::analysis::memory::{self, Region, Regions};
use crate::analysis::{convergence, traits};
use crate::flow::cfg_edit;
use crate::prelude::*;

/// Computes before each loop what is harmless and the same in every iteration.
pub(super) fn hoist(editor: &mut Editor, function: Function) {
    let flow = editor.control_flow(function);
    for found in flow.loops().filter_map(|construct| Loop::new(&flow, construct)) {
        let has_preheader = flow.predecessors(found.construct.header).len() == 2
            && flow.successors(found.entry).len() == 1
            && flow.construct(found.entry).is_none()
            && !flow.is_merge(found.construct.header);
        if !has_preheader {
            cfg_edit::add_preheader(editor, flow.block(found.construct.header), flow.block(found.latch));
        }
    }
    let flow = editor.control_flow(function);
    let mut regions = Regions::default();
    // An inner loop's preheader is in the outer loop, which then takes the code further.
    for found in flow.loops().rev().filter_map(|construct| Loop::new(&flow, construct)) {
        let own = found
            .construct
            .nodes()
            .filter(|&node| node == found.construct.header || flow.enclosing_loop(node) == Some(found.construct));
        for handle in own.flat_map(|node| editor.block_insts(flow.block(node))).map(Inst::from).collect::<Vec<_>>() {
            let inst = editor.inst(handle);
            let is_steady = match inst.op() {
                // Making a pointer is harmless, even one that is out of range.
                Op::AccessChain => !convergence::is_sensitive(editor, inst),
                Op::Load => {
                    traits::is_speculatable(editor, inst)
                        && regions.of(editor, inst.fields::<view::Load>().pointer) == Region::Constant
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
    let flow = editor.control_flow(function);
    let mut regions = Regions::default();
    // Each moved instruction goes to the start of its block, and so before those that use it and have moved already.
    let mut starts = Map::<Node, At>::default();
    for home in flow.reachable_nodes().rev() {
        for handle in editor.block_insts(flow.block(home)).handles().into_iter().rev() {
            let inst = editor.inst(handle);
            let is_constant_load = inst.op() == Op::Load
                && memory::is_plain_access(inst)
                && regions.of(editor, inst.fields::<view::Load>().pointer) == Region::Constant;
            if !is_constant_load && !inst.is::<view::AnyAccessChain>() {
                continue;
            }
            if let Some(target) = sink_target(editor, &flow, inst, home) {
                let at = *starts.entry(target).or_insert_with(|| editor.start_of(flow.block(target)));
                editor.move_to(handle, at);
            }
        }
    }
}

/// The latest block after `home` that dominates all uses of `inst`, and that is in the same loop.
fn sink_target(editor: &Editor, flow: &ControlFlow, inst: InstRef<'_>, home: Node) -> Option<Node> {
    let mut places = editor.uses(inst.id()).map(|place| match (place.user.op(), place.operand) {
        (Op::Phi, Some(operand)) => flow.node(editor.block_named(view::phi_source(place.user, operand))?),
        _ => flow.node_of(place.user),
    });
    let mut common = places.next()??;
    for place in places {
        let place = place?;
        common = flow.dominators_of(common).find(|&node| flow.dominates(node, place))?;
    }
    let target = flow.dominators_of(common).find(|&node| flow.innermost_loop(node) == flow.innermost_loop(home))?;
    let may_move = convergence::ran_together(editor, flow, home, target) || !convergence::is_sensitive(editor, inst);
    (may_move && target != home && flow.dominates(home, target)).then_some(target)
}
