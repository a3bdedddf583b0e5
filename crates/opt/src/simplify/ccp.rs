//! Sparse conditional constant propagation (SCCP).
//!
//! It finds the phis that are constant if they are assumed to be, which the simplifier's one walk in order cannot see.
//! A value only ever goes from unreached to a constant, and from there to varying, so the work ends.

use spirv_kit_eval::Value;

use super::fold;
use crate::analysis::validity;
use crate::flow;
use crate::prelude::*;

/// What is known of a value that has been reached.
#[derive(Clone, Copy, PartialEq)]
enum Lattice {
    Constant(Id),
    Varying,
}

/// An edge of the control flow, by the labels of its ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Edge {
    source: Id,
    target: Id,
}

enum Work {
    Visit(Inst),
    /// A phi takes in what one of its edges brings. Its other edges are not read again, however many they are.
    Meet {
        phi: Inst,
        value: Id,
    },
}

#[derive(Default)]
struct Propagator {
    /// An id without an entry has not been reached yet.
    values: Map<Id, Lattice>,
    taken: Set<Edge>,
    reached: Set<Block>,
    /// The phis at the end of each edge, and the value that it brings to each.
    brought: Map<Edge, SmallVec<[(Inst, Id); 2]>>,
    pending: Vec<Work>,
}

/// Replaces the phis that are constant.
pub(super) fn propagate_constants(editor: &mut Editor, function: Function) {
    let flow = editor.control_flow(function);
    let mut propagator = Propagator::default();
    for node in flow.nodes() {
        for phi in editor.phis(flow.block(node)) {
            for (value, source) in phi.phi_edges() {
                let edge = Edge { source, target: flow.label(node) };
                propagator.brought.entry(edge).or_default().push((phi.handle(), value));
            }
        }
    }
    propagator.reach(editor, flow.entry_block());
    while let Some(work) = propagator.pending.pop() {
        propagator.run(editor, work);
    }

    let phis = flow.blocks().iter().flat_map(|&block| editor.phis(block));
    for phi in phis.map(Inst::from).collect::<Vec<_>>() {
        if let Some(&Lattice::Constant(constant)) = propagator.values.get(&editor.inst(phi).id()) {
            editor.replace(phi, constant);
        }
    }
}

impl Propagator {
    /// The constant that `id` is, as far as is known yet.
    fn constant(&self, module: &Module, id: Id) -> Option<Id> {
        match self.values.get(&id) {
            Some(&Lattice::Constant(constant)) => Some(constant),
            Some(Lattice::Varying) => None,
            None => fold::is_constant(module, id).then_some(id),
        }
    }

    /// Queues the code of a block when it is first reached. Its phis wait for their edges.
    fn reach(&mut self, module: &Module, block: Block) {
        if self.reached.insert(block) {
            let code = module.block_insts(block).rev().filter(|inst| inst.op() != Op::Phi);
            self.pending.extend(code.map(|inst| Work::Visit(inst.handle())));
        }
    }

    fn run(&mut self, editor: &mut Editor, work: Work) {
        let (Work::Visit(handle) | Work::Meet { phi: handle, .. }) = work;
        let inst = editor.inst(handle);
        let Some(block) = inst.block().filter(|block| self.reached.contains(block)) else { return };
        if inst.op().is_branch() {
            return self.take_edges(editor, inst, editor.label(block));
        }
        let id = inst.id();
        let ty = inst.ty();
        let constant = match work {
            Work::Meet { value, .. } => self.constant(editor, value),
            Work::Visit(_) => fold::compute(editor, inst, |&id| Value::of_constant(editor, self.constant(editor, id)?))
                .filter(|_| validity::can_be_constant(editor, ty))
                .map(|value| fold::constant_of(editor, ty, &value)),
        };
        if id != Id::NONE {
            self.lower(editor, id, constant.map_or(Lattice::Varying, Lattice::Constant));
        }
    }

    /// Takes the edges that a branch can take with what is known of its selector.
    fn take_edges(&mut self, module: &Module, branch: InstRef<'_>, source: Id) {
        let selector = branch.view::<view::Decision>().and_then(|decision| self.constant(module, decision.selector));
        let only = selector.and_then(|selector| flow::target_for(module, branch, selector));
        for target in branch.targets().filter(|&target| only.is_none_or(|only| only == target)) {
            let edge = Edge { source, target };
            let Some(block) = module.block_named(target) else { continue };
            if self.taken.insert(edge) {
                self.reach(module, block);
                let arriving = self.brought.get(&edge).into_iter().flatten();
                self.pending.extend(arriving.map(|&(phi, value)| Work::Meet { phi, value }));
            }
        }
    }

    /// Takes in one more value for `id`, and queues its users if it now turns out to vary.
    fn lower(&mut self, editor: &Editor, id: Id, value: Lattice) {
        // Without a value before, it has no user that was visited, and is on no edge that was taken.
        let known = self.values.entry(id).or_insert(value);
        if *known == value || *known == Lattice::Varying {
            return;
        }
        *known = Lattice::Varying;
        for place in editor.uses(id) {
            let user = place.user;
            if user.op() != Op::Phi {
                self.pending.push(Work::Visit(user.handle()));
            } else if let Some((operand, block)) = place.operand.zip(user.block()) {
                let edge = Edge { source: view::phi_source(user, operand), target: editor.label(block) };
                if self.taken.contains(&edge) {
                    self.pending.push(Work::Meet { phi: user.handle(), value: id });
                }
            }
        }
    }
}
