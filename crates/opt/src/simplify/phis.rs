//! What follows from the way control flows: phis without a choice, and conditions already tested.

use spirv_kit_eval::Value;

use super::{Outcome, Simplifier, becomes, fold};
use crate::flow;
use crate::prelude::*;

/// A cycle of phis is searched up to this size.
const CYCLE_LIMIT: usize = 16;

impl Simplifier<'_> {
    pub(super) fn improve_phi(&mut self, inst: Inst) -> Option<Outcome> {
        let (editor, phi) = (&*self.editor, self.editor.inst(inst));
        let node_of = |block: Option<Block>| self.flow.node(block?);
        let (mut only, mut has_undefined) = (None, false);
        // Phis that lead back to this one, as those of a value that an inner loop or selection leaves alone do.
        let mut cycle = SmallVec::<[InstRef<'_>; 4]>::new();
        cycle.push(phi);
        let mut next = 0;
        while let Some(member) = cycle.get(next).copied() {
            for (value, source) in member.phi_edges() {
                let is_dead =
                    || node_of(editor.block_named(source)).is_some_and(|source| !self.can_arrive_from(source));
                if Some(value) == only || cycle.iter().any(|member| member.id() == value) || next == 0 && is_dead() {
                    continue;
                }
                let def = editor.def(value)?;
                match def.op() {
                    Op::Undef => has_undefined = true,
                    Op::Phi if cycle.len() < CYCLE_LIMIT && node_of(def.block()) > Some(self.node) => cycle.push(def),
                    _ if only.is_none() => only = Some(value),
                    _ => return None,
                }
            }
            next += 1;
        }
        let (ty, is_alone) = (phi.ty(), cycle.len() == 1);
        drop(cycle);
        let Some(only) = only else { return Some(Outcome::Same(self.editor.undef(ty))) };
        let home = node_of(editor.def(only)?.block());
        let comes_first = home.is_none_or(|home| home != self.node && self.flow.dominates(home, self.node));
        let is_lone = is_alone && !has_undefined && home < Some(self.node) && !self.flow.is_in_continue(self.node);
        (comes_first || is_lone).then_some(Outcome::Same(only))
    }

    fn known_condition(&self, condition: Id) -> Option<bool> {
        let &(from, value) = self.conditions.get(&condition)?;
        self.flow.dominates(from, self.node).then_some(value)
    }

    pub(super) fn improve_branch(&mut self, inst: Inst) -> Option<Outcome> {
        let branch: view::BranchConditional<'_> = self.editor.inst(inst).view()?;
        let (if_true, if_false, condition) =
            (branch.true_label, branch.false_label, self.editor.def(branch.condition)?);
        if condition.op() == Op::LogicalNot {
            let weights: Words = branch.inst.words_from(3).iter().rev().copied().collect();
            return becomes(Op::BranchConditional, (condition.id_at(0), if_false, if_true, weights));
        }
        let known = self.known_condition(branch.condition).filter(|_| condition.block().is_some())?;
        becomes(Op::BranchConditional, (self.editor.bool_constant(known), if_true, if_false))
    }

    pub(super) fn use_known_condition(&mut self, inst: Inst) -> Option<Outcome> {
        let inst = self.editor.inst(inst);
        let [condition, if_true, if_false] = inst.ids();
        // A side that asks the same question has its answer.
        let inner = |side| self.editor.def(side).filter(|def| def.op() == Op::Select && def.id_at(0) == condition);
        let sides =
            [inner(if_true).map_or(if_true, |def| def.id_at(1)), inner(if_false).map_or(if_false, |def| def.id_at(2))];
        if sides != [if_true, if_false] {
            return becomes(Op::Select, (condition, sides));
        }
        let is_undefined = |id| self.editor.op_of(id) == Op::Undef;
        let chosen = self.known_condition(condition).or(is_undefined(if_false).then_some(true));
        chosen
            .or(is_undefined(if_true).then_some(false))
            .map(|holds| Outcome::Same(if holds { if_true } else { if_false }))
    }
}

/// A step of constant propagation.
enum Work {
    Visit(Inst),
    /// A phi takes in what one of its edges brings. Its other edges are not read again, however many they are.
    Meet {
        phi: Inst,
        value: Id,
    },
}

/// Finds the phis that are constant if they are assumed to be, which one walk in order cannot see.
pub(super) fn propagate_through_loops(editor: &mut Editor, function: Function) {
    let flow = editor.control_flow(function);
    // An id without an entry has not been reached yet; `None` is a value that varies.
    let mut values = Map::<Id, Option<Id>>::default();
    let mut edges = Set::<(Id, Id)>::default();
    let mut reached = Set::<Block>::default();
    let entry = flow.block(Node::new(0));
    reached.insert(entry);
    // What each edge, given by its labels, brings to the phis at its end.
    let mut brought = Map::<(Id, Id), SmallVec<[(Inst, Id); 2]>>::default();
    for node in flow.nodes() {
        for phi in editor.phis(flow.block(node)) {
            for (value, source) in phi.phi_edges() {
                brought.entry((source, flow.label(node))).or_default().push((phi.handle(), value));
            }
        }
    }
    let visit = |inst: InstRef<'_>| (inst.op() != Op::Phi).then(|| Work::Visit(inst.handle()));
    let mut pending: Vec<Work> = editor.block_insts(entry).rev().filter_map(visit).collect();
    while let Some(work) = pending.pop() {
        let (Work::Visit(handle) | Work::Meet { phi: handle, .. }) = work;
        let inst = editor.inst(handle);
        let Some(label) = inst.block().filter(|block| reached.contains(block)).map(|block| editor.label(block)) else {
            continue;
        };
        let value_of = |id: Id| match editor.def(id).and_then(InstRef::block) {
            Some(_) => values.get(&id).copied(),
            None => Some(Some(id).filter(|&id| fold::is_constant(editor, id))),
        };
        if inst.op().is_branch() {
            let only = value_of(inst.id_at(0)).flatten().and_then(|selector| flow::target_for(editor, inst, selector));
            for target in inst.targets().filter(|&target| only.is_none_or(|only| only == target)) {
                let Some(block) = editor.block_named(target).filter(|_| edges.insert((label, target))) else {
                    continue;
                };
                if reached.insert(block) {
                    pending.extend(editor.block_insts(block).rev().filter_map(visit));
                }
                let arriving = brought.get(&(label, target)).into_iter().flatten();
                pending.extend(arriving.map(|&(phi, value)| Work::Meet { phi, value }));
            }
            continue;
        }
        let (id, ty) = (inst.id(), inst.ty());
        let value = if let Work::Meet { value, .. } = work {
            value_of(value).flatten()
        } else {
            let computed = fold::compute(editor, inst, |&id| Value::of_constant(editor, value_of(id)??));
            let computed = computed.filter(|_| crate::analysis::validity::can_be_constant(editor, ty));
            computed.map(|value| fold::constant_of(editor, ty, &value))
        };
        let before = values.get(&id).copied();
        let value = value.filter(|_| before.is_none_or(|before| before == value));
        if id != Id::NONE && before != Some(value) {
            values.insert(id, value);
            // Without a value before, it has no user that was visited, and is on no edge that was taken.
            for place in editor.uses(id).filter(|_| before.is_some()) {
                let user = place.user;
                let edge = place.operand.zip(user.block()).map(|(at, block)| (user.id_at(at + 1), editor.label(block)));
                if user.op() != Op::Phi {
                    pending.push(Work::Visit(user.handle()));
                } else if edge.is_some_and(|edge| edges.contains(&edge)) {
                    pending.push(Work::Meet { phi: user.handle(), value: id });
                }
            }
        }
    }
    for phi in flow.blocks().iter().flat_map(|&block| editor.phis(block)).map(Inst::from).collect::<Vec<_>>() {
        if let Some(&Some(constant)) = values.get(&editor.inst(phi).id()) {
            editor.replace(phi, constant);
        }
    }
}
