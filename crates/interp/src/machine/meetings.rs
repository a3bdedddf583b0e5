//! Instructions that the invocations of a subgroup or a quad run together.
//!
//! Invocations wait at each one. Those that are at the same place, in the same calls and in the same iteration of every
//! loop around it go on together, the earliest first. That is maximal reconvergence.

use smallvec::SmallVec;
use spirv_kit_eval::Operation::{Core, Glsl};
use spirv_kit_eval::{Value, evaluate};
use spirv_kit_ir::grammar::{ExecutionModel, GlslOp, Op, OpClass, Scope};
use spirv_kit_ir::{Id, InstRef, view};

use super::code::Action;
use super::{Cells, Invocation, Machine};
use crate::Error;
use crate::error::{Halt, Supported};
use crate::trace::Origin;

/// The invocations of a quad: top left, top right, bottom left and bottom right.
const QUAD: usize = 4;
/// What it costs to gather one invocation, beyond the instruction itself.
const MEETING_COST: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meeting {
    Subgroup,
    /// A barrier for the subgroup alone.
    Barrier,
    MatrixProduct,
    /// A derivative, or a sample that takes one.
    Quad,
}

impl Meeting {
    pub(super) fn of(inst: InstRef<'_>) -> Option<Self> {
        match (inst.op(), inst.op().class()) {
            (Op::ControlBarrier, _) => {
                let scope = inst.module().u32_value(inst.fields::<view::ControlBarrier>().execution);
                (scope == Some(Scope::Subgroup.0)).then_some(Self::Barrier)
            }
            (Op::CooperativeMatrixMulAddKHR, _) => Some(Self::MatrixProduct),
            (Op::GroupNonUniformRotateKHR, _) | (_, OpClass::NonUniform) => Some(Self::Subgroup),
            (op, OpClass::Derivative | OpClass::Image) if op.effects().is_convergent() => Some(Self::Quad),
            _ => None,
        }
    }
}

/// How far an invocation has come. From the entry point inwards it has a block's position with an iteration for each
/// loop, and with a step for each call and for the instruction itself.
pub(super) type Progress = SmallVec<[(u32, u32); 6]>;

/// What an invocation brings to a meeting.
pub(super) struct Member {
    /// Its index in the subgroup.
    pub(super) lane: u64,
    pub(super) value: Cells,
}

impl<'m> Machine<'m> {
    pub(super) fn is_quad(&self) -> bool {
        self.source.trial.recipe.quad && self.entry.execution_model == ExecutionModel::Fragment
    }

    pub(super) fn progress(&mut self) -> Progress {
        let order = &self.facts.order;
        let mut progress = Progress::new();
        for &step in self.current.calls.iter().chain([&self.current.next]).rev() {
            let Some(block) = self.module.inst(self.code.steps[step].inst).block() else { continue };
            let label = self.module.label(block);
            progress.push((order[label].position, step as u32));
            let innermost = if order[label].is_loop_header { Some(label) } else { order[label].enclosing_loop };
            for header in std::iter::successors(innermost, |&header| order[header].enclosing_loop) {
                let iteration = self.spans[header].map_or(0, |counter| self.current.slots[counter.start as usize].bits);
                progress.push((order[header].position, iteration as u32));
            }
        }
        progress.reverse();
        self.spend(MEETING_COST + 2 * progress.len());
        progress
    }

    /// Runs the step at which all of `group` wait.
    pub(super) fn meet(&mut self, group: &mut [Invocation]) -> Result<(), Error> {
        let step = self.code.steps[group[0].next];
        let inst = self.module.inst(step.inst);
        self.outcome.lacks_invocations |= self.is_sample();
        group.iter_mut().for_each(|invocation| invocation.next += 1);
        let result = match step.action {
            Action::Meet(Meeting::Subgroup) => self.run_subgroup_operation(inst, group),
            Action::Meet(Meeting::MatrixProduct) => self.multiply_matrices(inst.fields(), group),
            Action::Meet(Meeting::Quad) => self.run_in_quad(inst, group),
            _ => Ok(()),
        };
        result.map_err(|halt| self.explain(halt, inst))
    }

    /// The value of `id` in each invocation, and the origin of them all.
    pub(super) fn members(&mut self, id: Option<Id>, group: &[Invocation]) -> Result<(Vec<Member>, Origin), Halt> {
        let span = id.map(|id| self.span(id)).transpose()?.unwrap_or_default();
        let mut origin = Origin::NONE;
        let mut members = Vec::new();
        for invocation in group {
            let slots = &invocation.slots[span.range()];
            origin = slots.iter().fold(origin, |origin, slot| self.trace.join(origin, slot.origin));
            let value = slots.iter().map(|slot| slot.cell()).collect();
            members.push(Member { lane: (invocation.index % self.lanes).into(), value });
        }
        Ok((members, origin))
    }

    /// Gives each invocation, by its position in the group, a result that also comes from `brought`.
    pub(super) fn give_each(
        &mut self,
        inst: InstRef<'_>,
        group: &mut [Invocation],
        brought: Origin,
        mut result: impl FnMut(&mut Self, usize) -> Result<Cells, Halt>,
    ) -> Result<(), Halt> {
        for (position, invocation) in group.iter_mut().enumerate() {
            std::mem::swap(&mut self.current, invocation);
            self.begin(inst);
            self.operands_origin = self.trace.join(self.operands_origin, brought);
            let value = result(self, position)?;
            self.set(inst, &value)?;
            std::mem::swap(&mut self.current, invocation);
        }
        Ok(())
    }

    /// A derivative is defined only where the whole quad takes it together.
    fn run_in_quad(&mut self, inst: InstRef<'m>, group: &mut [Invocation]) -> Result<(), Halt> {
        if group.len() < QUAD {
            return self.give_each(inst, group, Origin::NONE, |machine, _| machine.filled(inst.ty(), None));
        }
        if inst.op().class() != OpClass::Derivative {
            return self.give_each(inst, group, Origin::NONE, |machine, _| machine.answer(inst));
        }
        let (members, origin) = self.members(inst.id_operands().next().map(|(_, id)| id), group)?;
        self.give_each(inst, group, origin, |machine, own| machine.derivative(inst, own, &members).supported())
    }

    fn derivative(&self, inst: InstRef<'_>, own: usize, members: &[Member]) -> Option<Cells> {
        let shape = self.layouts[inst.ty()].shape?;
        let is_coarse = matches!(inst.op(), Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse);
        // `step` is 1 along a row and 2 along a column. A coarse derivative is that of the first invocation.
        let along = |step: usize| {
            let first = if is_coarse { 0 } else { own & !step };
            let [from, to] = [first, first | step].map(|lane| Value::new(shape, members[lane].value.clone()));
            evaluate(Core(Op::FSub), shape, &[&to, &from])
        };
        let magnitude = |step| evaluate(Glsl(GlslOp::FAbs), shape, &[&along(step)?]);
        let value = match inst.op() {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => along(1),
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => along(2),
            _ => evaluate(Core(Op::FAdd), shape, &[&magnitude(1)?, &magnitude(2)?]),
        };
        Some(value?.components().collect())
    }
}
