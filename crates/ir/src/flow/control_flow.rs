//! A function's blocks as a graph, with dominators, loops and selections.
//!
//! Invariant: nodes are numbered in *structured order*. Each block comes after its dominators, the blocks of a
//! construct are consecutive, and a loop's continue construct comes after its body. In a function without merge
//! instructions this is a reverse post-order. Blocks that not even a merge instruction leads to come last.

use std::ops::Range;

use hashbrown::HashMap;

use super::{Dominators, Graph, Node};
use crate::{Block, Entity, Function, Id, InstRef, Module, view};

/// A structured selection or loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Construct {
    /// The block with the merge instruction.
    pub header: Node,
    /// The block at which control comes together again.
    pub merge: Node,
    /// The continue target, if this is a loop.
    pub continue_target: Option<Node>,
}

impl Construct {
    /// Whether `node` is the header or lies inside, continue construct included.
    #[inline]
    pub fn contains(&self, node: Node) -> bool {
        (self.header..self.merge).contains(&node)
    }

    /// The header and the nodes inside.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + ExactSizeIterator + Clone + use<> {
        Range { start: self.header.index(), end: self.merge.index() }.map(Node::new)
    }
}

/// Where a node stands among the constructs.
#[derive(Clone, Copy, Debug, Default)]
struct Nesting {
    headed: Option<Construct>,
    /// The header of the innermost construct around it.
    parent: Option<Node>,
    /// The header of the innermost loop around it.
    parent_loop: Option<Node>,
    is_merge: bool,
    is_continue_target: bool,
    in_continue: bool,
}

/// The node of each block. Blocks that were made together have neighbouring handles, so most fit a short array.
#[derive(Clone, Debug, Default)]
struct BlockNodes {
    /// The handle of the block at the start of `near`.
    first: usize,
    near: Vec<Option<Node>>,
    far: HashMap<Block, Node>,
}

impl BlockNodes {
    fn new(blocks: &[Block]) -> Self {
        let end = blocks.iter().map(|block| block.index() + 1).max().unwrap_or(0);
        // An array over all handles would make the analysis of many small functions quadratic.
        let first = end.saturating_sub(blocks.len() * 8);
        let mut nodes = Self { first, near: vec![None; end - first], far: HashMap::new() };
        nodes.number(blocks);
        nodes
    }

    fn number(&mut self, blocks: &[Block]) {
        for (&block, node) in blocks.iter().zip((0..).map(Node::new)) {
            match block.index().checked_sub(self.first) {
                Some(index) => self.near[index] = Some(node),
                None => _ = self.far.insert(block, node),
            }
        }
    }

    #[inline]
    fn get(&self, block: Block) -> Option<Node> {
        match block.index().checked_sub(self.first) {
            Some(index) => *self.near.get(index)?,
            None => self.far.get(&block).copied(),
        }
    }
}

/// The control flow of one function. Branches to labels outside the function are left out.
#[derive(Clone, Debug, Default)]
pub struct ControlFlow {
    blocks: Vec<Block>,
    labels: Vec<Id>,
    nodes: BlockNodes,
    successors: Graph,
    predecessors: Graph,
    dominators: Dominators,
    nesting: Vec<Nesting>,
}

impl ControlFlow {
    /// Analyses a function. A declaration has no nodes.
    pub fn new(module: &Module, function: Function) -> Self {
        let written: Vec<Block> = module.blocks(function).collect();
        if written.is_empty() {
            return Self::default();
        }
        let mut nodes = BlockNodes::new(&written);
        if let [block] = written[..]
            && !module.terminator(block).op().is_branch()
            && module.merge_inst(block).is_none()
        {
            return Self::of_one_block(module.label(block), written, nodes);
        }
        // The module is read once, with blocks numbered as they are written.
        let mut graph = Graph::with_capacity(written.len());
        let mut exits = Vec::with_capacity(written.len());
        for &block in &written {
            let node_named = |label: Id| nodes.get(module.block_named(label)?);
            let [merge, continue_target] = named_exits(module, block);
            let named = [merge.and_then(node_named), continue_target.and_then(node_named)];
            // What a walk enters first ends up last in the order. So the edges go to the merge block, then to the
            // continue target, and then to the real targets backwards.
            for target in named.into_iter().flatten() {
                graph.add_edge(target);
            }
            for label in module.terminator(block).targets().rev() {
                if let Some(target) = node_named(label) {
                    graph.add_edge(target);
                }
            }
            graph.end_node();
            exits.push(named);
        }
        let order = structured_order(&graph);
        let blocks: Vec<Block> = order.iter().map(|old| written[old.index()]).collect();
        nodes.number(&blocks);
        let mut new_nodes = vec![Node::new(0); order.len()];
        for (old, new) in order.iter().zip(graph.nodes()) {
            new_nodes[old.index()] = new;
        }
        let renumber = |old: Node| new_nodes[old.index()];

        let mut successors = Graph::with_capacity(blocks.len());
        let mut last_source = vec![None; blocks.len()];
        for &source in &order {
            let named_count = exits[source.index()].iter().flatten().count();
            let targets = &graph.edges(source)[named_count..];
            // A switch can name a target many times, and the graph has it once.
            for &target in targets.iter().rev() {
                if last_source[target.index()].replace(source) != Some(source) {
                    successors.add_edge(renumber(target));
                }
            }
            successors.end_node();
        }
        let predecessors = successors.reversed();
        let dominators = Dominators::new(&successors, &predecessors, Node::new(0));
        let nesting = nest(order.iter().map(|old| exits[old.index()].map(|exit| exit.map(renumber))));
        let labels = blocks.iter().map(|&block| module.label(block)).collect();
        Self { blocks, labels, nodes, successors, predecessors, dominators, nesting }
    }

    /// Half of all functions are one block that branches nowhere, which needs no analysis.
    fn of_one_block(label: Id, blocks: Vec<Block>, nodes: BlockNodes) -> Self {
        let mut graph = Graph::default();
        graph.end_node();
        Self {
            blocks,
            labels: vec![label],
            nodes,
            dominators: Dominators::from_first_node(&graph),
            predecessors: graph.clone(),
            successors: graph,
            nesting: vec![Nesting::default()],
        }
    }

    /// The blocks, in structured order.
    #[inline]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// Every node, in structured order. The first is the entry.
    #[inline]
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + ExactSizeIterator + use<> {
        self.successors.nodes()
    }

    /// The nodes that control can reach, in structured order.
    #[inline]
    pub fn reachable_nodes(&self) -> impl DoubleEndedIterator<Item = Node> + use<'_> {
        self.nodes().filter(|&node| self.is_reachable(node))
    }

    /// A node's block.
    #[inline]
    pub fn block(&self, node: Node) -> Block {
        self.blocks[node.index()]
    }

    /// A node's label.
    #[inline]
    pub fn label(&self, node: Node) -> Id {
        self.labels[node.index()]
    }

    /// A block's node, if the block was in the function when it was analysed.
    #[inline]
    pub fn node(&self, block: Block) -> Option<Node> {
        self.nodes.get(block)
    }

    /// Where a node branches to, each target once.
    #[inline]
    pub fn successors(&self, node: Node) -> &[Node] {
        self.successors.edges(node)
    }

    /// The nodes that branch here, each once and in order, unreachable ones included.
    #[inline]
    pub fn predecessors(&self, node: Node) -> &[Node] {
        self.predecessors.edges(node)
    }

    /// The dominator tree along real branches.
    #[inline]
    pub fn dominators(&self) -> &Dominators {
        &self.dominators
    }

    /// Whether control can reach a node.
    #[inline]
    pub fn is_reachable(&self, node: Node) -> bool {
        self.dominators.is_reachable(node)
    }

    /// Whether `below` is reachable, and only through `above`.
    #[inline]
    pub fn dominates(&self, above: Node, below: Node) -> bool {
        self.dominators.dominates(above, below)
    }

    /// The construct whose header is `node`.
    #[inline]
    pub fn construct(&self, node: Node) -> Option<Construct> {
        self.nesting[node.index()].headed
    }

    /// The innermost construct around `node`, not counting one that it heads.
    #[inline]
    pub fn enclosing_construct(&self, node: Node) -> Option<Construct> {
        self.construct(self.nesting[node.index()].parent?)
    }

    /// The innermost loop around `node`, not counting one that it heads.
    #[inline]
    pub fn enclosing_loop(&self, node: Node) -> Option<Construct> {
        self.construct(self.nesting[node.index()].parent_loop?)
    }

    /// The structured loops, outer before inner.
    pub fn loops(&self) -> impl DoubleEndedIterator<Item = Construct> + use<'_> {
        self.nesting.iter().filter_map(|nesting| nesting.headed).filter(|construct| construct.continue_target.is_some())
    }

    /// Whether some header names `node` as its merge block.
    #[inline]
    pub fn is_merge(&self, node: Node) -> bool {
        self.nesting[node.index()].is_merge
    }

    /// Whether some loop names `node` as its continue target.
    #[inline]
    pub fn is_continue_target(&self, node: Node) -> bool {
        self.nesting[node.index()].is_continue_target
    }

    /// Whether `node` lies, at any depth, in a continue construct.
    #[inline]
    pub fn is_in_continue(&self, node: Node) -> bool {
        self.nesting[node.index()].in_continue
    }
}

/// The merge block and continue target that a block names.
fn named_exits(module: &Module, block: Block) -> [Option<Id>; 2] {
    match module.merge_inst(block).and_then(InstRef::view) {
        Some(view::AnyMerge { merge_block, continue_target, .. }) => [Some(merge_block), continue_target],
        None => [None, None],
    }
}

/// A reverse post-order from the entry, and then the nodes that the entry does not lead to.
fn structured_order(graph: &Graph) -> Vec<Node> {
    let mut order = graph.post_order(Node::new(0));
    order.reverse();
    if order.len() < graph.node_count() {
        let mut is_reached = vec![false; graph.node_count()];
        order.iter().for_each(|node| is_reached[node.index()] = true);
        order.extend(graph.nodes().filter(|node| !is_reached[node.index()]));
    }
    order
}

/// `exits` has the merge block and the continue target that each node names.
fn nest(exits: impl ExactSizeIterator<Item = [Option<Node>; 2]>) -> Vec<Nesting> {
    let mut nesting = vec![Nesting::default(); exits.len()];
    let mut open: Option<Construct> = None;
    for (index, named) in exits.enumerate() {
        let node = Node::new(index);
        // In structured order a construct ends at its merge block, and several can end at once.
        while let Some(ended) = open.filter(|construct| construct.merge <= node) {
            open = nesting[ended.header.index()].parent.and_then(|outer| nesting[outer.index()].headed);
        }
        if let Some(around) = open {
            let header = nesting[around.header.index()];
            let own = &mut nesting[index];
            own.parent = Some(around.header);
            own.parent_loop = if around.continue_target.is_some() { own.parent } else { header.parent_loop };
            own.in_continue = header.in_continue || around.continue_target.is_some_and(|target| target <= node);
        }
        if let [Some(merge), continue_target] = named {
            open = Some(Construct { header: node, merge, continue_target });
            nesting[index].headed = open;
            nesting[index].in_continue |= continue_target == Some(node);
            nesting[merge.index()].is_merge = true;
            if let Some(target) = continue_target {
                nesting[target.index()].is_continue_target = true;
            }
        }
    }
    nesting
}
