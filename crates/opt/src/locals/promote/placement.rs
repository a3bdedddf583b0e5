//! Finds the places where each variable may need a phi, within an allowance.

use spirv_kit_ir::Graph;

use super::{Promoter, Site, Variable};
use crate::prelude::*;

/// Placing a variable's phis may look at this many edges, and this many more for each of its loads and stores.
const FREE_EDGES: usize = 64;
const EDGES_PER_ACCESS: usize = 16;
/// Where as much as possible is to be promoted, the variables of a function share this many more, and this many for
/// each block and access.
const FREE_SHARED_EDGES: usize = 1 << 14;
const SHARED_EDGES_PER_ITEM: usize = 4;
/// The dominance frontiers of a function may have this many entries for each block, beyond `FREE_SHARED_EDGES`.
const FRONTIER_PER_BLOCK: usize = 32;

/// The edges that the variables of a function share, given how many blocks and accesses it has.
pub(super) fn shared_allowance(items: usize) -> usize {
    FREE_SHARED_EDGES + SHARED_EDGES_PER_ITEM * items
}

impl Promoter {
    /// The indices of the sites at each node. A variable that needs more than its own allowance draws on `shared`,
    /// if `may_share` accepts it.
    pub(super) fn place_sites(
        &mut self,
        flow: &ControlFlow,
        mut shared: usize,
        may_share: impl Fn(&Variable) -> bool,
    ) -> EntityMap<Node, Vec<usize>> {
        let mut at_node = EntityMap::<Node, Vec<usize>>::default();
        let mut frontiers = None;
        for index in 0..self.variables.len() {
            let variable = &self.variables[index];
            let is_set_once = variable.home.is_some() && variable.stores.len() == 1;
            if !variable.is_live_in || is_set_once || variable.stores.is_empty() {
                continue;
            }
            let shares = may_share(variable);
            let mut allowance = FREE_EDGES + EDGES_PER_ACCESS * variable.accesses + if shares { shared } else { 0 };
            let first = self.sites.len();
            let frontiers = frontiers.get_or_insert_with(|| dominance_frontiers(flow)).as_ref();
            let placed = frontiers.and_then(|found| self.place(flow, found, index, &mut at_node, &mut allowance));
            if shares {
                shared = shared.min(allowance);
            }
            if placed.is_none() {
                self.variables[index].stays = true;
                for site in self.sites.drain(first..) {
                    at_node[site.node].pop();
                }
            }
        }
        at_node
    }

    /// Adds the sites of one variable, or gives `None` when the allowance runs out.
    fn place(
        &mut self,
        flow: &ControlFlow,
        frontiers: &Graph,
        variable: usize,
        at_node: &mut EntityMap<Node, Vec<usize>>,
        allowance: &mut usize,
    ) -> Option<()> {
        let home = self.variables[variable].home;
        let mut pending: SmallVec<[Node; 8]> = self.variables[variable].stores.iter().copied().collect();
        while let Some(source) = pending.pop() {
            for &node in frontiers.edges(source) {
                *allowance = allowance.checked_sub(1)?;
                let is_alive = home.is_none_or(|home| home != node && flow.dominates(home, node));
                // One variable's sites are placed together, so an earlier one of its own would be the last here.
                if is_alive && at_node[node].last().is_none_or(|&site| self.sites[site].variable != variable) {
                    *allowance = allowance.checked_sub(flow.predecessors(node).len())?;
                    at_node[node].push(self.sites.len());
                    self.sites.push(Site { variable, node, result: None, edges: SmallVec::new() });
                    pending.push(node);
                }
            }
        }
        Some(())
    }
}

/// For each node, the joins that it can reach without dominating them. `None` if those are too many.
fn dominance_frontiers(flow: &ControlFlow) -> Option<Graph> {
    let mut allowance = FREE_SHARED_EDGES + FRONTIER_PER_BLOCK * flow.blocks().len();
    let mut sources = Graph::with_capacity(flow.blocks().len());
    let mut last_join = vec![None; flow.blocks().len()];
    let mut found = Vec::new();
    for join in flow.nodes() {
        let parent = flow.dominators().parent(join);
        // The join is in the frontier of each node from a predecessor up to, but without, its own dominator.
        for &source in flow.predecessors(join).iter().filter(|&&source| flow.is_reachable(source)) {
            let is_new = |&node: &Node| Some(node) != parent && last_join[node.index()].replace(join) != Some(join);
            found.extend(flow.dominators_of(source).take_while(is_new));
        }
        allowance = allowance.checked_sub(found.len())?;
        sources.push(found.drain(..));
    }
    Some(sources.reversed())
}
