//! The dominator tree, by Lengauer and Tarjan's algorithm, which no graph makes quadratic, or in one sweep over a graph
//! whose nodes are in a suitable order.

use smallvec::SmallVec;

use super::{Graph, Node};
use crate::Entity;

/// No depth-first number. An `Option` would double the size of a [`Vertex`].
const NONE: u32 = u32::MAX;
/// How far a sweep may climb the tree, on average.
const SWEEP_STEPS_PER_NODE: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
struct TreeNode {
    parent: Option<Node>,
    /// The node's place in a pre-order of the tree.
    enter: u32,
    /// The nodes in its subtree; zero if the root does not reach it.
    size: u32,
}

/// Who dominates whom among the nodes that a root reaches. Every question takes constant time.
#[derive(Clone, Debug, Default)]
pub struct Dominators {
    tree: Vec<TreeNode>,
}

/// A node's working state. All links are depth-first numbers.
#[derive(Clone, Copy)]
struct Vertex {
    node: Node,
    /// Its parent in the depth-first tree.
    parent: u32,
    /// Its semidominator.
    semi: u32,
    /// Its immediate dominator.
    idom: u32,
    /// Its parent in the forest of the vertices that are done, whose paths get shortened.
    ancestor: u32,
    /// The vertex with the least semidominator on the part of the path that `ancestor` skips.
    best: u32,
    /// The first of the vertices whose semidominator it is.
    bucket: u32,
    next_in_bucket: u32,
}

impl Dominators {
    /// The tree of a graph, given with its [reverse](Graph::reversed). Swap the two for post-dominators.
    ///
    /// # Panics
    /// If either graph lacks `root`, or a node that an edge leads to.
    pub fn new(successors: &Graph, predecessors: &Graph, root: Node) -> Self {
        let (mut vertices, numbers) = number(successors, root);
        find_dominators(&mut vertices, &numbers, predecessors);
        let mut tree = vec![TreeNode::default(); successors.node_count()];
        for vertex in &vertices[1..] {
            tree[vertex.node.index()].parent = Some(vertices[vertex.idom as usize].node);
        }
        Self::from_parents(tree, root, vertices[1..].iter().map(|vertex| vertex.node))
    }

    /// The tree of a graph whose root is its first node.
    ///
    /// This is quicker than [`new`](Self::new) if every edge leads to a later node or to a dominator, as compilers
    /// usually write blocks. The two may put siblings in different orders.
    ///
    /// # Panics
    /// If the graph is empty, or lacks a node that an edge leads to.
    pub fn from_first_node(successors: &Graph) -> Self {
        Self::sweep(successors).unwrap_or_else(|| Self::new(successors, &successors.reversed(), Node::new(0)))
    }

    /// Follows the forward edges in order, as in the first iteration of Cooper, Harvey and Kennedy's algorithm. Gives
    /// up if another edge would change the result, or if the tree is so deep that the time would not be linear.
    fn sweep(successors: &Graph) -> Option<Self> {
        let root = Node::new(0);
        let mut tree = vec![TreeNode::default(); successors.node_count()];
        let mut backward_edges = SmallVec::<[(Node, Node); 8]>::new();
        let mut steps_left = SWEEP_STEPS_PER_NODE * successors.node_count();
        for source in successors.nodes() {
            if source != root && tree[source.index()].parent.is_none() {
                continue;
            }
            for &target in successors.edges(source) {
                if target <= source {
                    backward_edges.push((source, target));
                    continue;
                }
                // The target's dominator is the nearest common one of its sources, and has a lower number than they.
                let mut common = source;
                let mut other = tree[target.index()].parent.unwrap_or(source);
                while common != other {
                    steps_left = steps_left.checked_sub(1)?;
                    let later = common.max(other);
                    other = common.min(other);
                    common = tree[later.index()].parent?;
                }
                tree[target.index()].parent = Some(common);
            }
        }
        let dominators = Self::from_parents(tree, root, successors.nodes());
        backward_edges.iter().all(|&(source, target)| dominators.dominates(target, source)).then_some(dominators)
    }

    /// Completes a tree in which only the parents are set. `order` has each node that has a parent, after that parent.
    fn from_parents(mut tree: Vec<TreeNode>, root: Node, order: impl DoubleEndedIterator<Item = Node> + Clone) -> Self {
        // Going backwards sums up the subtrees, and going forwards then turns each offset within a parent into a place
        // in the whole tree.
        for node in order.clone().rev() {
            let Some(parent) = tree[node.index()].parent else { continue };
            let earlier_siblings = tree[parent.index()].size;
            let own = &mut tree[node.index()];
            own.size += 1;
            own.enter = earlier_siblings + 1;
            tree[parent.index()].size += own.size;
        }
        tree[root.index()].size += 1;
        for node in order {
            if let Some(parent) = tree[node.index()].parent {
                tree[node.index()].enter += tree[parent.index()].enter;
            }
        }
        Self { tree }
    }

    /// Whether the root reaches `node`.
    #[inline]
    pub fn is_reachable(&self, node: Node) -> bool {
        self.tree[node.index()].size != 0
    }

    /// The immediate dominator; `None` for the root and for unreachable nodes.
    #[inline]
    pub fn parent(&self, node: Node) -> Option<Node> {
        self.tree[node.index()].parent
    }

    /// Whether `below` is reachable, and only through `above`. A reachable node dominates itself.
    #[inline]
    pub fn dominates(&self, above: Node, below: Node) -> bool {
        let above = self.tree[above.index()];
        let below = self.tree[below.index()];
        // One comparison tests both ends of the subtree, since a place before it wraps round to a large number.
        below.size != 0 && below.enter.wrapping_sub(above.enter) < above.size
    }

    /// The places of a node's subtree in a pre-order of the tree; empty if it is unreachable.
    #[inline]
    pub fn interval(&self, node: Node) -> std::ops::Range<u32> {
        let TreeNode { enter, size, .. } = self.tree[node.index()];
        enter..enter + size
    }
}

/// The reachable nodes in depth-first pre-order, and each node's place in that order.
fn number(graph: &Graph, root: Node) -> (Vec<Vertex>, Vec<u32>) {
    let mut vertices = Vec::with_capacity(graph.node_count());
    let mut numbers = vec![NONE; graph.node_count()];
    let mut pending = Vec::with_capacity(graph.node_count());
    pending.push((root, 0));
    while let Some((node, parent)) = pending.pop() {
        if numbers[node.index()] != NONE {
            continue;
        }
        let own = vertices.len() as u32;
        numbers[node.index()] = own;
        vertices.push(Vertex {
            node,
            parent,
            semi: own,
            idom: 0,
            ancestor: NONE,
            best: own,
            bucket: NONE,
            next_in_bucket: NONE,
        });
        pending.extend(graph.edges(node).iter().map(|&next| (next, own)));
    }
    (vertices, numbers)
}

fn find_dominators(vertices: &mut [Vertex], numbers: &[u32], predecessors: &Graph) {
    let mut path = SmallVec::new();
    for own in (1..vertices.len()).rev() {
        for source in predecessors.edges(vertices[own].node) {
            if numbers[source.index()] != NONE {
                let least = least_on_path(vertices, numbers[source.index()], &mut path);
                vertices[own].semi = vertices[own].semi.min(vertices[least].semi);
            }
        }
        let Vertex { semi, parent, .. } = vertices[own];
        vertices[own].next_in_bucket = std::mem::replace(&mut vertices[semi as usize].bucket, own as u32);
        vertices[own].ancestor = parent;
        // Each vertex whose semidominator is the parent now gets its dominator, or a vertex that has the same one.
        let mut waiting = std::mem::replace(&mut vertices[parent as usize].bucket, NONE);
        while waiting != NONE {
            let least = least_on_path(vertices, waiting, &mut path);
            let least_semi = vertices[least].semi;
            let vertex = &mut vertices[waiting as usize];
            vertex.idom = if least_semi < vertex.semi { least as u32 } else { parent };
            waiting = vertex.next_in_bucket;
        }
    }
    for own in 1..vertices.len() {
        if vertices[own].idom != vertices[own].semi {
            vertices[own].idom = vertices[vertices[own].idom as usize].idom;
        }
    }
}

/// The vertex with the least semidominator between `start` and its tree's root, shortening the way for next time.
#[inline]
fn least_on_path(vertices: &mut [Vertex], start: u32, path: &mut SmallVec<[usize; 16]>) -> usize {
    let Vertex { ancestor, best, .. } = vertices[start as usize];
    if ancestor == NONE || vertices[ancestor as usize].ancestor == NONE {
        return best as usize;
    }
    shorten_path(vertices, start, path)
}

fn shorten_path(vertices: &mut [Vertex], start: u32, path: &mut SmallVec<[usize; 16]>) -> usize {
    let mut current = start as usize;
    while vertices[current].ancestor != NONE && vertices[vertices[current].ancestor as usize].ancestor != NONE {
        path.push(current);
        current = vertices[current].ancestor as usize;
    }
    while let Some(own) = path.pop() {
        let above = vertices[vertices[own].ancestor as usize];
        if vertices[above.best as usize].semi < vertices[vertices[own].best as usize].semi {
            vertices[own].best = above.best;
        }
        vertices[own].ancestor = above.ancestor;
    }
    vertices[start as usize].best as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_agree(graph: &Graph) {
        let expected = Dominators::new(graph, &graph.reversed(), Node::new(0));
        let found = Dominators::from_first_node(graph);
        for node in graph.nodes() {
            assert_eq!(found.parent(node), expected.parent(node), "{graph:?}");
            assert!(graph.nodes().all(|below| found.dominates(node, below) == expected.dominates(node, below)));
        }
    }

    #[test]
    fn the_sweep_agrees_on_every_graph_of_four_nodes() {
        for edges in 0..=u16::MAX {
            let mut graph = Graph::with_capacity(4);
            for source in 0..4 {
                graph.push((0..4).filter(|target| edges >> (source * 4 + target) & 1 != 0).map(Node::new));
            }
            assert_agree(&graph);
        }
    }

    #[test]
    fn the_sweep_gives_up_on_a_long_chain_with_a_shared_exit() {
        let mut graph = Graph::with_capacity(201);
        (1..=200).for_each(|next| _ = graph.push([next, 200].map(Node::new)));
        graph.push([]);
        assert!(Dominators::sweep(&graph).is_none());
        assert_agree(&graph);
    }
}
