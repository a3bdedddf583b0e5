//! What follows from the way control flows: phis without a choice, and conditions already tested.

use super::{Outcome, Simplifier, becomes};
use crate::prelude::*;

/// A cycle of phis is searched up to this size.
const CYCLE_LIMIT: usize = 16;

impl Simplifier<'_> {
    /// Replaces a phi that has only one value, apart from undefined ones and those on dead edges.
    pub(super) fn improve_phi(&mut self, inst: Inst) -> Option<Outcome> {
        let editor = &*self.editor;
        let phi = self.editor.inst(inst);
        let node_of = |block: Option<Block>| self.flow.node(block?);
        let mut only = None;
        let mut has_undefined = false;
        // Phis that lead back to this one, as those of a value that an inner loop or selection leaves alone do.
        let mut cycle = SmallVec::<[InstRef<'_>; 4]>::new();
        cycle.push(phi);
        let mut next = 0;
        while let Some(member) = cycle.get(next).copied() {
            for (value, source) in member.phi_edges() {
                // Only the edges of the phi itself lead to the current block, so only those are known to be dead.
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
        let ty = phi.ty();
        let is_alone = cycle.len() == 1;
        drop(cycle);
        let Some(only) = only else { return Some(Outcome::Same(self.editor.undef(ty))) };
        let home = node_of(editor.def(only)?.block());
        // The value must dominate the phi. If all other edges are dead, it will once they are gone.
        let comes_first = home.is_none_or(|home| home != self.node && self.flow.dominates(home, self.node));
        let is_lone = is_alone && !has_undefined && home < Some(self.node) && !self.flow.is_in_continue(self.node);
        (comes_first || is_lone).then_some(Outcome::Same(only))
    }

    fn known_condition(&self, condition: Id) -> Option<bool> {
        let &(from, value) = self.conditions.get(&condition)?;
        self.flow.dominates(from, self.node).then_some(value)
    }

    /// Swaps the sides of a branch on a negation, and fixes a condition that is known.
    pub(super) fn improve_branch(&mut self, inst: Inst) -> Option<Outcome> {
        let branch: view::BranchConditional<'_> = self.editor.inst(inst).view()?;
        let if_true = branch.true_label;
        let if_false = branch.false_label;
        let condition = self.editor.def(branch.condition)?;
        if condition.op() == Op::LogicalNot {
            let weights: Words = branch.branch_weights.iter().rev().copied().collect();
            return becomes(
                Op::BranchConditional,
                (condition.fields::<view::LogicalNot>().operand, if_false, if_true, weights),
            );
        }
        let known = self.known_condition(branch.condition).filter(|_| condition.block().is_some())?;
        becomes(Op::BranchConditional, (self.editor.bool_constant(known), if_true, if_false))
    }

    pub(super) fn use_known_condition(&mut self, inst: Inst) -> Option<Outcome> {
        let view::Select { condition, object_1: if_true, object_2: if_false, .. } = self.editor.inst(inst).fields();
        // A side that asks the same question has its answer.
        let inner = |side| self.editor.def_as::<view::Select>(side).filter(|inner| inner.condition == condition);
        let sides = [
            inner(if_true).map_or(if_true, |inner| inner.object_1),
            inner(if_false).map_or(if_false, |inner| inner.object_2),
        ];
        if sides != [if_true, if_false] {
            return becomes(Op::Select, (condition, sides));
        }
        let is_undefined = |id| self.editor.op_of(id) == Op::Undef;
        match self.known_condition(condition) {
            Some(holds) => Some(Outcome::Same(if holds { if_true } else { if_false })),
            None if is_undefined(if_false) => Some(Outcome::Same(if_true)),
            None if is_undefined(if_true) => Some(Outcome::Same(if_false)),
            None => None,
        }
    }
}
