//! The inner loop, and the steps that it takes without a look at the module.

use spirv_kit_ir::Inst;

use super::code::{Action, Application, EdgeId, Move, Rows, Step};
use super::meetings::Meeting;
use super::{Machine, Pause, Slot, Span};
use crate::Error;
use crate::error::{Halt, Supported};
use crate::trace::Cause;

/// Calls nest no deeper in a module that does not recurse, short of a thousand functions in a chain.
const MAX_CALL_DEPTH: usize = 1024;
/// What it costs to put an error into one component, or to look at undefined operands.
const DISTURBANCE_COST: u64 = 40;
const UNDEFINED_COST: u64 = 3;

#[inline]
fn copy(slots: &mut [Slot], Move { from, to }: Move) {
    match from.len {
        1 => slots[to as usize] = slots[from.start as usize],
        _ => slots.copy_within(from.range(), to as usize),
    }
}

impl Machine<'_> {
    /// Runs the current invocation until it has to hand over.
    pub(super) fn take_turn(&mut self) -> Result<Pause, Error> {
        let is_in_lockstep = self.conditions.variation.is_in_lockstep;
        let limit = self.conditions.step_limit;
        loop {
            let step = self.code.steps[self.current.next];
            self.outcome.steps += u64::from(step.cost);
            if self.outcome.steps > limit {
                return Err(Error::StepLimit(limit));
            }
            self.current.next += 1;
            match self.perform(step) {
                Ok(Pause::Yield) if !is_in_lockstep => {}
                Ok(pause) => return Ok(pause),
                Err(halt) => return Err(self.explain(halt, self.module.inst(step.inst))),
            }
        }
    }

    /// Takes one step of the current invocation, whose `next` already points past it.
    #[inline(always)]
    pub(super) fn perform(&mut self, Step { action, inst, .. }: Step) -> Result<Pause, Halt> {
        match action {
            Action::Copy(moved) => copy(&mut self.current.slots, moved),
            Action::Gather(rows) => self.gather(rows),
            Action::Clear(span) => self.current.slots[span.range()].fill(Slot::UNDEFINED),
            Action::Apply(application) => self.apply(inst, application),
            Action::Chain(chain) => self.follow_planned(inst, chain)?,
            Action::Load { pointer, to } => self.load_planned(inst, pointer, to)?,
            Action::Store { pointer, from } => self.store_planned(inst, pointer, from)?,
            Action::Jump(edge) => self.take(edge),
            Action::Branch { condition, edges } => {
                let way = usize::from(self.current.slots[condition as usize].bits != 0);
                self.choose(inst, condition, way)?;
                self.take(edges[way]);
            }
            Action::Switch { selector, cases, default } => {
                let bits = self.current.slots[selector as usize].bits;
                let mut cases = (1..).zip(cases.of(&self.code.cases));
                let case = cases.find(|(_, (literal, _))| *literal == bits);
                let (way, edge) = case.map_or((0, default), |(way, &(_, edge))| (way, edge));
                self.choose(inst, selector, way)?;
                self.take(edge);
            }
            Action::Call { edge, .. } => self.call(edge)?,
            Action::Return(value) => return self.leave(value),
            Action::Meet(Meeting::Quad) if !self.is_quad() => return self.run_general(inst),
            Action::Meet(_) => {
                // It stays at this step until the others have arrived.
                self.current.next -= 1;
                return Ok(Pause::Meeting);
            }
            Action::General => return self.run_general(inst),
            Action::Fail(halt) => return Err(halt),
        }
        Ok(Pause::Yield)
    }

    #[inline]
    fn gather(&mut self, rows: Rows) {
        for &moved in rows.of(&self.code.moves) {
            copy(&mut self.current.slots, moved);
        }
    }

    #[inline]
    fn apply(&mut self, inst: Inst, Application { kernel: number, to, operands, strides }: Application) {
        let kernel = &self.code.kernels[usize::from(number)];
        let variation = &self.conditions.variation;
        let is_disturbed = variation.changes_floats() && variation.affects(kernel);
        let slots = &mut self.current.slots[..];
        for component in 0..to.len {
            let a = slots[(operands[0] + u32::from(strides[0]) * component) as usize];
            let b = slots[(operands[1] + u32::from(strides[1]) * component) as usize];
            let c = slots[(operands[2] + u32::from(strides[2]) * component) as usize];
            let are_defined = a.is_defined & b.is_defined & c.is_defined;
            let cell = if !are_defined {
                self.outcome.steps += UNDEFINED_COST;
                kernel.apply_to_undefined([a.cell(), b.cell(), c.cell()])
            } else if is_disturbed {
                self.outcome.steps += DISTURBANCE_COST;
                variation.apply(kernel, [a.bits, b.bits, c.bits])
            } else {
                kernel.apply(a.bits, b.bits, c.bits)
            };
            let cause = Cause::Applied { inst, kernel: number };
            let origin = self.trace.push(cause, [a.origin, b.origin, c.origin], cell.unwrap_or(0));
            if cell.is_none() && are_defined && origin.is_from_input() {
                self.trace.fault.get_or_insert(origin);
            }
            slots[(to.start + component) as usize] = Slot::new(cell, origin);
        }
    }

    #[inline]
    fn choose(&mut self, inst: Inst, condition: u32, way: usize) -> Result<(), Halt> {
        let condition = self.current.slots[condition as usize];
        let bits = condition.cell().ok_or(Halt::Undefined)?;
        self.trace.follow(Cause::Chosen { inst, way: way as u16 }, condition.origin, bits);
        Ok(())
    }

    #[inline]
    pub(super) fn take(&mut self, edge: EdgeId) {
        let edge = &self.code.edges[edge.0 as usize];
        let slots = &mut self.current.slots[..];
        let moves = edge.moves.of(&self.code.moves);
        if edge.moves_overlap {
            // All are read before any is written.
            self.scratch.clear();
            moves.iter().for_each(|moved| self.scratch.extend_from_slice(&slots[moved.from.range()]));
            let targets = moves.iter().flat_map(|moved| Span { start: moved.to, len: moved.from.len }.range());
            targets.zip(&self.scratch).for_each(|(target, &slot)| slots[target] = slot);
        } else {
            moves.iter().for_each(|&moved| copy(slots, moved));
        }
        if let Some(iteration) = edge.iteration {
            let counter = &mut slots[iteration.counter as usize].bits;
            *counter = if iteration.is_back_edge { counter.wrapping_add(1) } else { 0 };
        }
        self.trace.enter(edge.block);
        self.outcome.steps += u64::from(edge.cost);
        self.current.next = edge.target;
    }

    fn call(&mut self, edge: EdgeId) -> Result<(), Halt> {
        // Each id has one place for its value, which a recursive call would overwrite.
        let callee = |edge: EdgeId| self.code.edges[edge.0 as usize].name;
        let is_running = self.current.calls.iter().any(|&outer| {
            matches!(self.code.steps[outer].action, Action::Call { edge: other, .. } if callee(other) == callee(edge))
        });
        if is_running || self.current.calls.len() == MAX_CALL_DEPTH {
            return Err(Halt::Unsupported);
        }
        self.spend(1 + self.current.calls.len() / 4);
        self.current.calls.push(self.current.next - 1);
        self.take(edge);
        Ok(())
    }

    fn leave(&mut self, value: Option<Span>) -> Result<Pause, Halt> {
        let Some(call) = self.current.calls.pop() else { return Ok(Pause::End) };
        if let (Some(from), Action::Call { result, .. }) = (value, self.code.steps[call].action) {
            let moved = (from.len == result.len).then_some(Move { from, to: result.start });
            copy(&mut self.current.slots, moved.supported()?);
        }
        self.current.next = call + 1;
        Ok(Pause::Yield)
    }
}
