//! Promotes local variables to SSA values (mem2reg).
//!
//! A variable's phis can only stand on the iterated dominance frontier of its stores. One walk of the dominator tree
//! carries all variables at once, and a phi is made only where a load turns out to need it, so the cost follows the
//! accesses and not the number of variables times the number of blocks.
//!
//! The phis themselves can be that many, as when each case of a switch stores to a variable of its own. So placing them
//! has an allowance, and a variable that passes it stays in memory.

mod placement;
mod renaming;

use crate::analysis::{memory, validity};
use crate::prelude::*;
use crate::{debug_info, flow};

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
    let shared = placement::shared_allowance(order.len() + accesses.all.len());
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
        let mut accesses = Vec::with_capacity(self.pointers.len() * 4);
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
                    if inst.op() == Op::Store {
                        variable.stores.push(node);
                    }
                }
                accesses.push(Access { inst: inst.handle(), variable: *index });
            }
            ends.push(accesses.len());
        }
        Accesses { all: accesses, ends }
    }
}
