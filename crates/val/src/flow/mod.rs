//! The control flow of one function: branch targets, the order of blocks, phis, and structure.

mod phi;
mod structure;

use std::cell::OnceCell;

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
    /// Only phis and `MaximallyReconvergesKHR` need them.
    predecessors: OnceCell<Graph>,
    dominators: Dominators,
    /// By node.
    headings: Vec<Heading>,
    /// Whether a branch or a merge instruction names something that is no block of the function, or its first block.
    has_odd_target: bool,
}

/// What the end of a block says of the construct that it heads.
#[derive(Clone, Copy, Default)]
struct Heading {
    /// The merge block, if it is a header.
    merge: Option<Node>,
    /// The continue target, if it is a loop header.
    continue_target: Option<Node>,
    is_switch: bool,
}

/// The blocks that a block dominates, as a range of places. The blocks of a module have their places function by
/// function, each in a pre-order of its dominator tree.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    /// The place of the block itself.
    first: u32,
    len: u32,
}

impl Reach {
    /// That of an unreachable block, or of none. Its place lies only in [`EVERYWHERE`](Self::EVERYWHERE).
    pub(crate) const NOWHERE: Self = Self { first: 0, len: 0 };
    /// That of the instructions outside functions.
    pub(crate) const EVERYWHERE: Self = Self { first: 0, len: u32::MAX };

    /// Whether it holds the block whose reach is `other`.
    #[inline]
    pub(crate) fn holds(self, other: Self) -> bool {
        // One comparison tests both ends, since a place before the first wraps round to a large number.
        other.first.wrapping_sub(self.first) < self.len
    }
}

/// The node of a function's first block.
fn entry_node() -> Node {
    Node::new(0)
}

impl Flow {
    pub(crate) fn new(cx: &Context, function: Function) -> Self {
        let Some(entry) = cx.entry_block(function) else { return Self::default() };
        // The blocks of a packed module are numbered in order.
        let last = cx.function_insts(function).rev().find_map(InstRef::block).unwrap_or(entry);
        let mut flow = Self { first: entry.index(), len: last.index() + 1 - entry.index(), ..Self::default() };
        // One block that branches nowhere needs no graph.
        if flow.len == 1 && !cx.terminator(entry).op().is_branch() {
            return flow;
        }
        let mut successors = Graph::with_capacity(flow.len);
        // A switch may name a block many times, but a phi lists each predecessor once, so edges are not repeated.
        let mut last_source = SmallVec::<[_; 32]>::from_elem(None, flow.len);
        let mut headings = Vec::with_capacity(flow.len);
        let mut has_odd_target = false;
        let mut node_named = |label: Id| {
            let target = flow.node_named(cx, label);
            has_odd_target |= target.is_none_or(|target| target == entry_node());
            target
        };
        for source in flow.nodes() {
            let block = flow.block(source);
            let terminator = cx.terminator(block);
            let mut heading = Heading { is_switch: terminator.op() == Op::Switch, ..Heading::default() };
            if let Some(view::AnyMerge { merge_block, continue_target, .. }) = cx.merge_inst(block).map(InstRef::fields)
            {
                heading.merge = node_named(merge_block);
                heading.continue_target = continue_target.and_then(&mut node_named);
            }
            headings.push(heading);
            let targets = terminator.targets().filter_map(&mut node_named);
            successors.push(targets.filter(|target| last_source[target.index()].replace(source) != Some(source)));
        }
        flow.headings = headings;
        flow.has_odd_target = has_odd_target;
        flow.dominators = Dominators::from_first_node(&successors);
        flow.successors = successors;
        flow
    }

    pub(crate) fn entry(&self) -> Option<Block> {
        (self.len > 0).then(|| Block::new(self.first))
    }

    /// Where the values that a block defines may be used.
    #[inline]
    pub(crate) fn reach(&self, block: Option<Block>) -> Reach {
        let places = match block.and_then(|block| self.node(block)) {
            Some(_) if self.len == 1 => 0..1,
            Some(node) if self.dominators.is_reachable(node) => self.dominators.interval(node),
            _ => return Reach::NOWHERE,
        };
        // Place 0 is that of the instructions outside blocks.
        Reach { first: 1 + self.first as u32 + places.start, len: places.end - places.start }
    }

    fn predecessors(&self, node: Node) -> &[Node] {
        self.predecessors.get_or_init(|| self.successors.reversed()).edges(node)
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

    /// `phi_blocks` are the function's blocks that have an `OpPhi`, in order.
    pub(crate) fn check(&self, cx: &Context, phi_blocks: &[Block]) {
        // One wrong edge changes what dominates what, so the later checks would only echo it.
        if self.successors.node_count() > 0 && self.check_edges(cx).is_ok() {
            for node in phi_blocks.iter().filter_map(|&block| self.node(block)) {
                phi::check_block(cx, self, node);
            }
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
        for (node, heading) in self.nodes().zip(&self.headings) {
            let is_usual = !self.has_odd_target
                && heading.merge.is_none_or(|merge| !is_merge[merge.index()])
                && self.dominators.parent(node) < Some(node);
            if !is_usual {
                result = self.check_block(cx, function, node, &mut is_merge).and(result);
            } else if let Some(merge) = heading.merge {
                is_merge[merge.index()] = true;
            }
        }
        result
    }

    #[cold]
    fn check_block(&self, cx: &Context, function: InstRef, node: Node, is_merge: &mut [bool]) -> Check {
        let block = self.block(node);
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
        if let Some(dominator) = self.dominators.parent(node).filter(|&dominator| dominator > node) {
            let label = self.label(cx, node);
            fail!(
                cx,
                label,
                BLOCK_ORDER,
                "{} is written before {}, which dominates it",
                cx.show(label),
                cx.show(self.label(cx, dominator))
            )?;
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
            let sources = self.predecessors(node).len();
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
