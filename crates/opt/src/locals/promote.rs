//! Promotes local variables to SSA values (mem2reg).
//!
//! A variable's phis can only stand on the iterated dominance frontier of its stores. One walk of the dominator tree
//! carries all variables at once, and a phi is made only where a load turns out to need it, so the cost follows the
//! accesses and not the number of variables times the number of blocks.
//!
//! The phis themselves can be that many, as when each case of a switch stores to a variable of its own. So placing them
//! has an allowance, and a variable that passes it stays in memory.

use spirv_kit_ir::Graph;

use crate::analysis::{decorations, memory, validity};
use crate::prelude::*;
use crate::{debug_info, flow};

/// Placing a variable's phis may look at this many edges, and this many more for each of its loads and stores.
const FREE_EDGES: usize = 64;
const EDGES_PER_ACCESS: usize = 16;
/// Where as much as possible is to be promoted, the variables of a function share this many more, and this many for
/// each block and access.
const FREE_SHARED_EDGES: usize = 1 << 14;
const SHARED_EDGES_PER_ITEM: usize = 4;
/// The dominance frontiers of a function may have this many entries for each block, beyond `FREE_SHARED_EDGES`.
const FRONTIER_PER_BLOCK: usize = 32;

/// Which variables to promote.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// Those whose phis are in proportion to their accesses.
    Cheap,
    /// Others too, while the function's allowance lasts.
    Far,
    /// Of the others, only those that are illegal in memory, so that the allowance lasts for them.
    FarForIllegal,
}

/// What to do with a variable that holds handles or logical pointers and needs a phi.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Handles {
    /// Leave it, since such a phi is invalid.
    Keep,
    /// Make the phi, in the hope that it simplifies away: the variable is illegal as well.
    Merge,
}

/// What a variable holds at some point.
#[derive(Clone, Copy)]
enum Held {
    Undefined,
    Value(Id),
    /// The result of the phi at this index of `sites`.
    Merged(usize),
}

struct Variable {
    id: Id,
    ty: Id,
    /// What it holds at the place that the renaming has come to.
    held: Held,
    /// The debug instructions that describe it.
    declarations: SmallVec<[Inst; 2]>,
    /// The blocks that store to it, in the order of the walk.
    stores: SmallVec<[Node; 2]>,
    /// Whether some block reads it before writing all of it.
    is_live_in: bool,
    accesses: usize,
    /// A block that writes all of it first and dominates every access. No phi is needed outside what that dominates.
    home: Option<Node>,
    /// Whether its phis would pass the allowance.
    stays: bool,
}

/// A place where a variable may need a phi.
struct Site {
    /// An index into [`Promoter::variables`].
    variable: usize,
    node: Node,
    /// The phi's id, once something needs it.
    result: Option<Id>,
    edges: SmallVec<[(Held, Node); 2]>,
}

/// An instruction that works on the variable with this index.
struct Access {
    inst: Inst,
    variable: usize,
}

/// The loads and stores of all variables, in the order of the walk.
struct Accesses {
    all: Vec<Access>,
    /// For each node of the walk, where its accesses end in `all`.
    ends: Vec<usize>,
}

#[derive(Default)]
struct Promoter {
    variables: Vec<Variable>,
    /// For each pointer into a variable, the variable and the path to the part.
    pointers: Map<Id, (usize, SmallVec<[u32; 2]>)>,
    /// The instructions that make those pointers.
    chains: Vec<Access>,
    sites: Vec<Site>,
    /// The sites whose phi is needed and not yet written.
    needed: Vec<usize>,
}

/// Promotes every variable of a function that it can.
pub(crate) fn promote(editor: &mut Editor, function: Function, handles: Handles) {
    let reach = if handles == Handles::Merge { Reach::FarForIllegal } else { Reach::Far };
    promote_within(editor, function, &editor.local_variables(function), handles, reach);
}

/// Leaves in memory a variable that is seldom used, yet would need many or wide phis.
pub(crate) fn promote_where_cheap(editor: &mut Editor, function: Function) {
    promote_within(editor, function, &editor.local_variables(function), Handles::Keep, Reach::Cheap);
}

/// Promotes those of `candidates` that are only loaded and stored, as a whole or at constant indices.
pub(crate) fn promote_variables(editor: &mut Editor, function: Function, candidates: &[Id], handles: Handles) {
    promote_within(editor, function, candidates, handles, Reach::Far);
}

fn promote_within(editor: &mut Editor, function: Function, candidates: &[Id], handles: Handles, reach: Reach) {
    let mut promoter = Promoter::default();
    promoter.variables.reserve(candidates.len());
    promoter.pointers.reserve(candidates.len());
    let mut has_handles = false;
    for &id in candidates {
        let Some(ty) = editor.pointee_of(id) else { continue };
        let can_be_phi = validity::can_be_phi(editor, ty);
        let is_forced = || handles == Handles::Merge && validity::is_illegal_in_variable(editor, ty);
        if can_be_phi || is_forced() || needs_no_phi(editor, function, id) {
            let is_admitted = promoter.admit(editor, id).is_some();
            has_handles |= is_admitted && !can_be_phi;
        }
    }
    if promoter.variables.is_empty() {
        return;
    }
    let flow = editor.control_flow(function);
    // The dominator tree in pre-order, and then the unreachable blocks.
    let mut order: Vec<Node> = flow.nodes().collect();
    order.sort_by_key(|&node| if flow.is_reachable(node) { flow.dominators().interval(node).start } else { u32::MAX });
    let accesses = promoter.find_accesses(editor, &flow, &order);
    let shared = FREE_SHARED_EDGES + SHARED_EDGES_PER_ITEM * (order.len() + accesses.all.len());
    let sites = promoter.place_sites(&flow, shared, |variable| match reach {
        Reach::Cheap => false,
        Reach::Far => true,
        Reach::FarForIllegal => validity::is_illegal_in_variable(editor, variable.ty),
    });
    promoter.rename(editor, &flow, &order, &accesses, &sites);
    promoter.write_phis(editor, &flow);
    for chain in promoter.chains.iter().filter(|chain| !promoter.variables[chain.variable].stays) {
        editor.remove(chain.inst);
    }
    for variable in promoter.variables.into_iter().filter(|variable| !variable.stays) {
        for declaration in variable.declarations {
            editor.remove(declaration);
        }
        editor.remove_def(variable.id);
    }
    if has_handles {
        flow::repair::localize_sampled_images(editor, function);
    }
}

/// Whether a variable's accesses are all in one block, or all come after its only store.
fn needs_no_phi(editor: &mut Editor, function: Function, variable: Id) -> bool {
    let flow = editor.control_flow(function);
    let mut stores = SmallVec::<[_; 2]>::new();
    let mut loads = SmallVec::<[_; 8]>::new();
    memory::accesses_are(editor, variable, |user, _| {
        let node = flow.node_of(user);
        if user.op() == Op::Store {
            stores.extend(node);
        } else {
            loads.extend(node);
        }
        true
    });
    stores.dedup();
    match stores[..] {
        [] => true,
        [store] => loads.iter().all(|&load| flow.dominates(store, load)),
        _ => false,
    }
}

impl Promoter {
    /// Takes on a variable, if all that happens to it and to pointers into it is plain loads and stores.
    fn admit(&mut self, editor: &Editor, id: Id) -> Option<()> {
        let ty = editor.pointee_of(id)?;
        if memory::is_volatile(editor, id) || editor.is_pinned(id) {
            return None;
        }
        let mut found = SmallVec::<[(Id, SmallVec<[u32; 2]>); 8]>::new();
        found.push((id, SmallVec::new()));
        let mut next = 0;
        while let Some((pointer, _)) = found.get(next) {
            for place in editor.uses(*pointer) {
                let user = place.user;
                let steps = match (user.op(), place.operand?) {
                    _ if editor.is_pinned(user.id()) => return None,
                    (Op::Load | Op::Store, view::Access::POINTER) if memory::is_plain_access(user) => continue,
                    (Op::AccessChain | Op::InBoundsAccessChain, view::AccessChain::BASE) => {
                        memory::constant_path(editor, user)?
                    }
                    (Op::CopyObject, _) => Words::new(),
                    _ => return None,
                };
                found.push((user.id(), found[next].1.iter().chain(&steps).copied().collect()));
            }
            next += 1;
        }
        // The first is the variable itself.
        let chains = found[1..].iter().filter_map(|&(pointer, _)| editor.def_handle(pointer));
        self.chains.extend(chains.map(|inst| Access { inst, variable: self.variables.len() }));
        self.pointers.extend(found.into_iter().map(|(pointer, path)| (pointer, (self.variables.len(), path))));
        self.variables.push(Variable {
            id,
            ty,
            held: editor.initializer_of(id).map_or(Held::Undefined, Held::Value),
            declarations: debug_info::declarations(editor, id),
            stores: SmallVec::new(),
            is_live_in: false,
            accesses: 0,
            home: None,
            stays: false,
        });
        Some(())
    }

    /// Lists the loads and stores, and notes in each variable where they are.
    fn find_accesses(&mut self, editor: &Editor, flow: &ControlFlow, order: &[Node]) -> Accesses {
        let mut accesses = Vec::new();
        let mut ends = Vec::with_capacity(order.len());
        for &node in order {
            for inst in editor.block_insts(flow.block(node)).filter(|inst| inst.is::<view::Access>()) {
                let Some((index, path)) = self.pointers.get(&inst.fields::<view::Access>().pointer) else { continue };
                let variable = &mut self.variables[*index];
                variable.home = match variable.accesses {
                    0 => (inst.op() == Op::Store && path.is_empty()).then_some(node),
                    _ => variable.home.filter(|&home| flow.dominates(home, node)),
                };
                variable.accesses += 1;
                // After a store in this block, nothing here needs the value from before.
                if variable.stores.last() != Some(&node) {
                    variable.is_live_in |= inst.op() == Op::Load || !path.is_empty();
                    variable.stores.extend((inst.op() == Op::Store).then_some(node));
                }
                accesses.push(Access { inst: inst.handle(), variable: *index });
            }
            ends.push(accesses.len());
        }
        Accesses { all: accesses, ends }
    }

    /// The indices of the sites at each node. A variable that needs more than its own allowance draws on `shared`,
    /// if `may_share` accepts it.
    fn place_sites(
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

    /// Walks the dominator tree, replaces each access by what its variable holds there, and fills in the edges of the sites.
    fn rename(
        &mut self,
        editor: &mut Editor,
        flow: &ControlFlow,
        order: &[Node],
        accesses: &Accesses,
        sites: &EntityMap<Node, Vec<usize>>,
    ) {
        // What each change replaced, and the node that made it.
        let mut undo: Vec<(Node, usize, Held)> = Vec::new();
        let mut start = 0;
        for (&node, &end) in order.iter().zip(&accesses.ends) {
            // Leaves the subtrees that this node is not in.
            while let Some((_, variable, held)) = undo.pop_if(|&mut (above, ..)| !flow.dominates(above, node)) {
                self.variables[variable].held = held;
            }
            for &site in &sites[node] {
                let variable = self.sites[site].variable;
                undo.push((node, variable, std::mem::replace(&mut self.variables[variable].held, Held::Merged(site))));
            }
            for access in &accesses.all[start..end] {
                if !self.variables[access.variable].stays
                    && let Some(value) = self.replace_access(editor, access)
                {
                    let held = &mut self.variables[access.variable].held;
                    undo.push((node, access.variable, std::mem::replace(held, Held::Value(value))));
                }
            }
            for &site in flow.successors(node).iter().flat_map(|&next| &sites[next]) {
                let site = &mut self.sites[site];
                let held = if flow.is_reachable(node) { self.variables[site.variable].held } else { Held::Undefined };
                site.edges.push((held, node));
            }
            start = end;
        }
    }

    /// Removes a load or a store, and gives what the variable holds after a store.
    fn replace_access(&mut self, editor: &mut Editor, &Access { inst, variable }: &Access) -> Option<Id> {
        let view::Access { pointer, stored, .. } = editor.inst(inst).fields();
        let path = self.pointers.get(&pointer)?.1.clone();
        let Variable { ty, held, .. } = self.variables[variable];
        let Some(stored) = stored else {
            match self.value(editor, held, ty) {
                whole if path.is_empty() => editor.forward(inst, whole),
                whole => editor.rewrite(inst, Op::CompositeExtract, (whole, &path[..])),
            }
            return None;
        };
        let value = if path.is_empty() {
            stored
        } else {
            let whole = self.value(editor, held, ty);
            editor.at(At::Before(inst)).composite_insert(ty, stored, whole, &path)
        };
        for &declaration in &self.variables[variable].declarations {
            debug_info::add_value(editor, declaration, At::Before(inst), value);
        }
        editor.remove(inst);
        Some(value)
    }

    /// The id of what a variable holds. Asking for that of a site is what makes its phi needed.
    fn value(&mut self, editor: &mut Editor, held: Held, ty: Id) -> Id {
        match held {
            Held::Undefined => editor.undef(ty),
            Held::Value(value) => value,
            Held::Merged(site) => *self.sites[site].result.get_or_insert_with(|| {
                self.needed.push(site);
                editor.fresh_id()
            }),
        }
    }

    /// Writes the phis that are needed, which may make others needed.
    fn write_phis(&mut self, editor: &mut Editor, flow: &ControlFlow) {
        let mut descriptions = Vec::new();
        while let Some(index) = self.needed.pop() {
            let site = &mut self.sites[index];
            let edges = std::mem::take(&mut site.edges);
            let block = flow.block(site.node);
            let result = site.result.unwrap_or_default();
            let variable = site.variable;
            let Variable { id, ty, .. } = self.variables[variable];
            let mut operands = Words::new();
            for (held, source) in edges {
                operands.extend([self.value(editor, held, ty).0, flow.label(source).0]);
            }
            editor.define(editor.after_label(block), Op::Phi, ty, result, operands);
            decorations::inherit_precision(editor, id, None, result);
            descriptions
                .extend(self.variables[variable].declarations.iter().map(|&declared| (block, declared, result)));
        }
        // Only now is it known where the phis of each block end.
        let mut starts = Map::default();
        for (block, declaration, result) in descriptions {
            let at = *starts.entry(block).or_insert_with(|| editor.start_of(block));
            debug_info::add_value(editor, declaration, at, result);
        }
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
