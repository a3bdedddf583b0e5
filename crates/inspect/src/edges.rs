//! The edges that both drawings show.

use spirv_kit_ir::{ControlFlow, Node};

/// Why an edge leads from one block to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum EdgeKind {
    Branch,
    /// From a header to its merge block.
    Merge,
    /// From a loop's header to its continue target.
    Continue,
}

/// The edges that start at `node`, each with its target.
pub(crate) fn edges_from(flow: &ControlFlow, node: Node) -> impl Iterator<Item = (Node, EdgeKind)> {
    let construct = flow.construct(node);
    let branches = flow.successors(node).iter().map(|&target| (target, EdgeKind::Branch));
    let merge = construct.map(|construct| (construct.merge, EdgeKind::Merge));
    let continue_target = construct.and_then(|construct| Some((construct.continue_target?, EdgeKind::Continue)));
    branches.chain(merge).chain(continue_target)
}
