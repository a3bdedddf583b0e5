//! A directed graph in two flat arrays, and its depth-first orders.

use crate::Entity;
use crate::entity::entities;

entities! {
    /// A node of a [`Graph`].
    Node;
}

/// A directed graph whose nodes are numbered from zero.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// Where each node's edges end in `targets`.
    ends: Vec<u32>,
    targets: Vec<Node>,
}

impl Graph {
    /// An empty graph with room for this many nodes of a usual function.
    pub fn with_capacity(nodes: usize) -> Self {
        Self { ends: Vec::with_capacity(nodes), targets: Vec::with_capacity(nodes * 2) }
    }

    /// Adds a node with edges to `targets`, which may be added later.
    #[inline]
    pub fn push(&mut self, targets: impl IntoIterator<Item = Node>) -> Node {
        // A node has few edges, for which this is quicker than `extend`.
        for target in targets {
            self.add_edge(target);
        }
        self.end_node()
    }

    /// Adds an edge from the node that [`end_node`](Self::end_node) will add next.
    #[inline]
    pub(super) fn add_edge(&mut self, target: Node) {
        self.targets.push(target);
    }

    #[inline]
    pub(super) fn end_node(&mut self) -> Node {
        self.ends.push(self.targets.len() as u32);
        Node::new(self.ends.len() - 1)
    }

    /// The number of nodes.
    #[inline]
    pub fn node_count(&self) -> usize {
        self.ends.len()
    }

    /// Every node, in order of number.
    #[inline]
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + ExactSizeIterator + Clone + use<> {
        (0..self.ends.len()).map(Node::new)
    }

    /// Where a node's edges lead.
    ///
    /// # Panics
    /// If the graph lacks the node.
    #[inline]
    pub fn edges(&self, node: Node) -> &[Node] {
        let start = node.index().checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.targets[start as usize..self.ends[node.index()] as usize]
    }

    /// The graph with every edge turned round.
    ///
    /// # Panics
    /// If an edge leads to a node that was never added.
    #[must_use]
    pub fn reversed(&self) -> Graph {
        let mut ends = vec![0; self.ends.len()];
        self.targets.iter().for_each(|target| ends[target.index()] += 1);
        let mut total = 0;
        for count in &mut ends {
            total += std::mem::replace(count, total);
        }
        // Each entry now is where its node's edges start, and filling moves it to where they end.
        let mut targets = vec![Node::new(0); self.targets.len()];
        for source in self.nodes() {
            for target in self.edges(source) {
                targets[ends[target.index()] as usize] = source;
                ends[target.index()] += 1;
            }
        }
        Graph { ends, targets }
    }

    /// The nodes that `root` reaches, each after all that a depth-first walk first finds through it.
    ///
    /// # Panics
    /// If the graph lacks `root`, or a node that an edge leads to.
    pub fn post_order(&self, root: Node) -> Vec<Node> {
        let mut order = Vec::with_capacity(self.node_count());
        let mut seen = vec![false; self.node_count()];
        let mut path = Vec::with_capacity(self.node_count());
        path.push((root, self.edges(root).iter()));
        seen[root.index()] = true;
        while let Some((node, edges)) = path.last_mut() {
            match edges.find(|next| !std::mem::replace(&mut seen[next.index()], true)) {
                Some(&next) => path.push((next, self.edges(next).iter())),
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
        order
    }
}
