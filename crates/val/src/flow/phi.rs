//! The edges of `OpPhi`.

use smallvec::{SmallVec, smallvec};
use spirv_kit_ir::{InstRef, Node};

use super::Flow;
use crate::context::Context;
use crate::ids::DOMINANCE;
use crate::report::Check;

rules! {
    /// `OpPhi` has one pair of a value and a label for each block that branches to its own, and no other.
    PHI_EDGES;
    /// Each incoming value of `OpPhi` has the result type.
    PHI_VALUE_TYPE;
}

pub(super) fn check_block(cx: &Context, flow: &Flow, node: Node) {
    for phi in cx.phis(flow.block(node)) {
        let _ = check(cx, flow, node, phi);
    }
}

fn check(cx: &Context, flow: &Flow, node: Node, phi: InstRef) -> Check {
    let sources = flow.predecessors(node);
    ensure!(cx, phi, phi.operands().len().is_multiple_of(2), PHI_EDGES, "the last value has no label");
    ensure!(
        cx,
        phi,
        phi.phi_edges().len() == sources.len(),
        PHI_EDGES,
        "the block has {} predecessors, but this lists {}",
        sources.len(),
        phi.phi_edges().len()
    );
    let mut is_listed: SmallVec<[bool; 16]> = smallvec![false; sources.len()];
    for (value, label) in phi.phi_edges() {
        ensure!(
            cx,
            phi,
            cx.value_type(value).id == phi.ty(),
            PHI_VALUE_TYPE,
            "expected a value of type {}, but {} has {}",
            cx.show(phi.ty()),
            cx.show(value),
            cx.show_type_of(value)
        );
        // The predecessors are sorted, so a phi of many edges does not take quadratic time.
        let Some(position) = flow.node_named(cx, label).and_then(|source| sources.binary_search(&source).ok()) else {
            bail!(
                cx,
                phi,
                PHI_EDGES,
                "{} is not a block that branches to {}",
                cx.show(label),
                cx.show(flow.label(cx, node))
            );
        };
        ensure!(
            cx,
            phi,
            !std::mem::replace(&mut is_listed[position], true),
            PHI_EDGES,
            "{} is listed twice",
            cx.show(label)
        );
        let source = sources[position];
        // The value is used at the end of the predecessor, and not in the phi's own block.
        if let Some(home) = cx.ids[value].block.filter(|_| flow.dominators.is_reachable(source)) {
            ensure!(
                cx,
                phi,
                flow.is_available(home, flow.block(source)),
                DOMINANCE,
                "{} comes in from {}, but control can get there without passing its definition",
                cx.show(value),
                cx.show(label)
            );
        }
    }
    Ok(())
}
