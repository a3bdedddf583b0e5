//! The control flow of one function: branch targets, the order of blocks, phis, and structure.

mod phi;
mod structure;

use smallvec::SmallVec;
use spirv_kit_grammar::Op;
use spirv_kit_ir::{Block, Dominators, Entity, Function, Graph, Id, InstRef, Node, view};

use crate::context::Context;
use crate::report::Check;

rules! {
    include phi, structure;

    /// Branches and merge instructions name labels of their own function.
    BRANCH_TARGET;
    /// Nothing branches to a function's first block. Put a new block in front of it.
    ENTRY_BLOCK_TARGETED;
    /// A block is written before every block that it dominates. Reorder the blocks.
    BLOCK_ORDER;
    /// No two headers name the same merge block. Give one of them a merge block of its own, which branches on.
    SHARED_MERGE;
    /// Under `MaximallyReconvergesKHR`, paths part only at branches with distinct targets, and join only at loop
    /// headers, merge blocks, continue targets and the targets of a switch.
    MAXIMAL_RECONVERGENCE;
}

/// A function's blocks as a graph, numbered in the order in which they are written. Empty for a declaration.
#[derive(Default)]
pub(crate) struct Flow {
    /// The index of the first block.
    first: usize,
    /// The number of blocks.
    len: usize,
    /// Left empty for one block that branches nowhere.
    successors: Graph,
    predecessors: Graph,
    dominators: Dominators,
}

/// The node of a function's first block.
fn entry_node() -> Node {
    Node::new(0)
}

impl Flow {
    pub(crate) fn new(cx: &Context, function: Function) -> Self {
        let Some(entry) = cx.entry_block(function) else { return Self::default() };
        let mut flow = Self { first: entry.index(), len: cx.blocks(function).count(), ..Self::default() };
        // One block that branches nowhere needs no graph.
        if flow.len == 1 && !cx.terminator(entry).op().is_branch() {
            return flow;
        }
        let mut successors = Graph::with_capacity(flow.len);
        // A switch may name a block many times, but a phi lists each predecessor once, so edges are not repeated.
        let mut last_source = SmallVec::<[_; 32]>::from_elem(None, flow.len);
        for source in flow.nodes() {
            let targets = cx.terminator(flow.block(source)).targets().filter_map(|label| flow.node_named(cx, label));
            successors.push(targets.filter(|target| last_source[target.index()].replace(source) != Some(source)));
        }
        flow.predecessors = successors.reversed();
        flow.dominators = Dominators::new(&successors, &flow.predecessors, entry_node());
        flow.successors = successors;
        flow
    }

    pub(crate) fn entry(&self) -> Option<Block> {
        (self.len > 0).then(|| Block::new(self.first))
    }

    fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        (0..self.len).map(Node::new)
    }

    fn block(&self, node: Node) -> Block {
        Block::new(self.first + node.index())
    }

    #[inline]
    fn node(&self, block: Block) -> Option<Node> {
        block.index().checked_sub(self.first).filter(|&index| index < self.len).map(Node::new)
    }

    #[inline]
    fn node_named(&self, cx: &Context, label: Id) -> Option<Node> {
        let facts = &cx.ids[label];
        self.node(facts.block.filter(|_| facts.op == Op::Label)?)
    }

    fn label(&self, cx: &Context, node: Node) -> Id {
        cx.label(self.block(node))
    }

    /// Whether a value defined in `home` may be used in `block`.
    #[inline]
    pub(crate) fn is_available(&self, home: Block, block: Block) -> bool {
        let Some(home) = self.node(home) else { return false };
        let Some(node) = self.node(block) else { return false };
        // No path reaches an unreachable block, so every definition dominates it.
        home == node || self.dominators.dominates(home, node) || !self.dominators.is_reachable(node)
    }

    pub(crate) fn check(&self, cx: &Context) {
        // One wrong edge changes what dominates what, so the later checks would only echo it.
        if self.successors.node_count() > 0 && self.check_edges(cx).is_ok() {
            self.nodes().for_each(|node| phi::check_block(cx, self, node));
            // Only shaders need structured control flow (SPIR-V 2.16.2).
            if cx.shader {
                let _ = structure::check(cx, self);
            }
        }
    }

    fn check_edges(&self, cx: &Context) -> Check {
        let function = cx.function_def(cx.function_of(Block::new(self.first)));
        let mut is_merge = SmallVec::<[_; 64]>::from_elem(false, self.len);
        let mut result = Ok(());
        // Every block is checked, even after one has failed.
        for node in self.nodes() {
            result = self.check_block(cx, function, node, &mut is_merge).and(result);
        }
        result
    }

    fn check_block(&self, cx: &Context, function: InstRef, node: Node, is_merge: &mut [bool]) -> Check {
        let block = self.block(node);
        let label = self.label(cx, node);
        let target_of = |inst: InstRef, target: Id| match self.node_named(cx, target) {
            Some(found) => Ok(found),
            None => bail!(
                cx,
                inst,
                BRANCH_TARGET,
                "{} is not a label of the function {}",
                cx.show(target),
                cx.show(function.id())
            ),
        };
        if let Some(view::AnyMerge { inst: merge, merge_block, continue_target, .. }) =
            cx.merge_inst(block).map(InstRef::fields)
        {
            let merge_node = target_of(merge, merge_block)?;
            let is_shared = std::mem::replace(&mut is_merge[merge_node.index()], true);
            ensure!(
                cx,
                merge,
                !is_shared,
                SHARED_MERGE,
                "{} is already the merge block of another header",
                cx.show(merge_block)
            );
            if let Some(continue_target) = continue_target {
                target_of(merge, continue_target)?;
            }
        }
        let terminator = cx.terminator(block);
        for target in terminator.targets() {
            ensure!(
                cx,
                terminator,
                target_of(terminator, target)? != entry_node(),
                ENTRY_BLOCK_TARGETED,
                "this branches to {}, the function's first block",
                cx.show(target)
            );
        }
        // Nodes are numbered in the order in which their blocks are written.
        if let Some(dominator) = self.dominators.parent(node) {
            ensure!(
                cx,
                label,
                dominator < node,
                BLOCK_ORDER,
                "{} is written before {}, which dominates it",
                cx.show(label),
                cx.show(self.label(cx, dominator))
            );
        }
        Ok(())
    }

    /// The rules for a function that an entry point with `MaximallyReconvergesKHR` reaches.
    pub(crate) fn check_reconvergence(&self, cx: &Context) -> Check {
        let mut may_join = vec![false; self.len];
        for node in self.successors.nodes() {
            let block = self.block(node);
            let terminator = cx.terminator(self.block(node));
            let merge = cx.merge_inst(block);
            may_join[node.index()] |= merge.is_some_and(|merge| merge.op() == Op::LoopMerge);
            let named = merge.into_iter().chain((terminator.op() == Op::Switch).then_some(terminator));
            for target in named.flat_map(InstRef::referenced_ids).filter_map(|label| self.node_named(cx, label)) {
                may_join[target.index()] = true;
            }
            ensure!(
                cx,
                terminator,
                terminator
                    .view::<view::BranchConditional>()
                    .is_none_or(|branch| branch.true_label != branch.false_label),
                MAXIMAL_RECONVERGENCE,
                "both targets are the same block, which MaximallyReconvergesKHR forbids"
            );
        }
        for node in self.successors.nodes() {
            let label = self.label(cx, node);
            let sources = self.predecessors.edges(node).len();
            ensure!(
                cx,
                label,
                sources < 2 || may_join[node.index()],
                MAXIMAL_RECONVERGENCE,
                "{sources} blocks branch to {}, but MaximallyReconvergesKHR does not let paths join there",
                cx.show(label)
            );
        }
        Ok(())
    }
}
