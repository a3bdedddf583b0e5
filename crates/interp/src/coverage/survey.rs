//! Reads the trace of each run that agreed: what it reached for the first time, and what a next run could aim for.
//!
//! A computation is reached only if its value mattered. It does not where a product has a zero for its other factor,
//! where a minimum or a select chose something else, where the result is undefined, a NaN or overwritten, or where it
//! goes into a comparison that has only ever had one answer.

use std::ops::RangeInclusive;

use fastrand::Rng;
use spirv_kit_eval::Operation::{Core, Glsl};
use spirv_kit_eval::{Kernel, Scalar};
use spirv_kit_ir::grammar::{GlslOp as G, Op};
use spirv_kit_ir::{Entity, Inst, Module};

use super::census::{Item, Role};
use crate::Outcome;
use crate::machine::Machine;
use crate::trace::{Cause, Node, Origin, Trace};

/// The ways of a switch that are told apart.
const MAX_WAYS: u16 = 64;
const BOTH_WAYS: u64 = 0b11;

/// What the runs have shown of one instruction.
#[derive(Clone, Copy, Default)]
struct State {
    is_reached: bool,
    /// Whether it has mattered with no input making an operand zero, which would hide a sum from a difference.
    is_exercised: bool,
    /// A bit for each way that a branch has gone, or each answer that a comparison has given.
    ways: u64,
    /// How often something new was learnt.
    version: u8,
    /// How many trials have aimed for it.
    attempts: u8,
    /// Its place among the goals of the last run that had one for it.
    goal: u32,
}

/// A value that would show something new at an instruction.
#[derive(Clone, Copy)]
pub(crate) struct Goal {
    pub(crate) site: Inst,
    /// The index of the node that should change.
    pub(crate) node: usize,
    /// `None` for any other value.
    pub(crate) wanted: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    None,
    Result,
    /// It is the condition of a branch, which sets its own goal.
    Condition,
}

pub(crate) struct Survey<'m> {
    pub(super) module: &'m Module,
    pub(super) items: Vec<Item>,
    pub(super) changes: Option<RangeInclusive<Inst>>,
    states: Vec<State>,
    /// The items that are reached by running, and have not run.
    unrun: Vec<Inst>,
    /// Grows whenever a run shows something new.
    pub(crate) progress: u64,
    /// Those of the last run.
    pub(crate) goals: Vec<Goal>,
    /// For each node of the trace that is being read.
    uses: Vec<Use>,
}

impl<'m> Survey<'m> {
    pub(super) fn new(module: &'m Module, items: Vec<Item>, changes: Option<RangeInclusive<Inst>>) -> Self {
        let unrun = items.iter().filter(|item| item.role != Role::Computation).map(|item| item.inst).collect();
        let states = vec![State::default(); module.inst_count()];
        Self { module, items, changes, states, unrun, progress: 0, goals: Vec::new(), uses: Vec::new() }
    }

    pub(super) fn is_reached(&self, inst: Inst) -> bool {
        self.states[inst.index()].is_reached
    }

    pub(super) fn is_exercised(&self, inst: Inst) -> bool {
        self.states[inst.index()].is_exercised
    }

    pub(crate) fn size(&self) -> usize {
        self.items.len()
    }

    pub(crate) fn version(&self, site: Inst) -> u8 {
        self.states[site.index()].version
    }

    pub(crate) fn attempts(&mut self, site: Inst) -> &mut u8 {
        &mut self.states[site.index()].attempts
    }

    /// Takes in a run. Gives what that has cost.
    pub(crate) fn absorb(&mut self, machine: &Machine<'_>, outcome: &Outcome, random: &mut Rng) -> usize {
        let trace = &machine.trace;
        let cost = self.unrun.len() / 2 + 3 * trace.nodes.len() / 2;
        let has_run = |inst: &mut Inst| self.module.inst(*inst).block().is_some_and(|block| trace.has_entered(block));
        for inst in Vec::from_iter(self.unrun.extract_if(.., has_run)) {
            self.reach_fully(inst);
        }
        self.goals.clear();
        self.uses.clear();
        self.uses.resize(trace.nodes.len(), Use::None);
        for (_, written) in outcome.written() {
            let is_telling = |bits| written.scalar.to_f64(bits).is_none_or(f64::is_finite);
            if written.cell.is_some_and(is_telling) {
                self.uses[written.origin.index()] = Use::Result;
            }
        }
        for (index, node) in trace.nodes.iter().enumerate().rev() {
            match node.cause {
                Cause::Chosen { inst, way } => self.follow_choice(inst, way, node, random),
                // A comparison is followed even where it does not matter yet, as in a long conjunction.
                Cause::Applied { inst, kernel } if is_comparison(machine.kernel(kernel)) => {
                    self.follow_comparison(inst, node, index, random);
                }
                _ if self.uses[index] == Use::None => {}
                Cause::Applied { inst, kernel } => {
                    self.follow_kernel(inst, machine.kernel(kernel), index, trace, random)
                }
                Cause::Computed(inst) => {
                    self.reach_fully(inst);
                    self.need(node.sources[0]);
                }
                Cause::Moved | Cause::Joined => {
                    self.need(node.sources[0]);
                    self.need(node.sources[1]);
                }
                Cause::Constant | Cause::Read(_) => {}
            }
        }
        cost
    }

    #[inline]
    fn need(&mut self, origin: Origin) {
        let used = &mut self.uses[origin.index()];
        *used = Use::Result.max(*used);
    }

    #[cold]
    fn learn(&mut self, inst: Inst) {
        let state = &mut self.states[inst.index()];
        state.version = state.version.wrapping_add(1);
        state.attempts = 0;
        self.progress += 1;
    }

    #[inline]
    fn reach(&mut self, inst: Inst) {
        if !std::mem::replace(&mut self.states[inst.index()].is_reached, true) {
            self.learn(inst);
        }
    }

    #[inline]
    fn reach_fully(&mut self, inst: Inst) {
        let state = &mut self.states[inst.index()];
        state.is_reached = true;
        if !std::mem::replace(&mut state.is_exercised, true) {
            self.learn(inst);
        }
    }

    /// Gives all the ways that it has gone.
    #[inline]
    fn go(&mut self, inst: Inst, way: u16) -> u64 {
        let known = self.states[inst.index()].ways;
        let ways = known | 1 << way.min(MAX_WAYS - 1);
        if ways != known {
            self.states[inst.index()].ways = ways;
            self.learn(inst);
        }
        ways
    }

    /// Keeps one goal for each site. The trace is read backwards, so the chance favours early ones, whose way back to
    /// an input is short.
    fn aim(&mut self, goal: Goal, random: &mut Rng) {
        let state = &mut self.states[goal.site.index()];
        match self.goals.get_mut(state.goal as usize).filter(|earlier| earlier.site == goal.site) {
            Some(earlier) if random.bool() => *earlier = goal,
            Some(_) => {}
            None => {
                state.goal = self.goals.len() as u32;
                self.goals.push(goal);
            }
        }
    }

    #[inline]
    fn follow_choice(&mut self, site: Inst, way: u16, node: &Node, random: &mut Rng) {
        let condition = node.sources[0];
        self.uses[condition.index()] = Use::Condition;
        let ways = self.go(site, way);
        if !condition.is_from_input() {
            return;
        }
        let inst = self.module.inst(site);
        let wanted = match inst.op() {
            Op::Switch => {
                let cases = inst.switch_cases().map(|(literal, _)| Some(literal));
                let all = (0..MAX_WAYS).zip([None].into_iter().chain(cases));
                let missed = all.filter(|(way, _)| ways >> way & 1 == 0).map(|(_, wanted)| wanted);
                missed.reduce(|chosen, next| if random.bool() { chosen } else { next })
            }
            _ => (ways != BOTH_WAYS).then_some(Some(node.value ^ 1)),
        };
        if let Some(wanted) = wanted {
            self.aim(Goal { site, node: condition.index(), wanted }, random);
        }
    }

    #[inline]
    fn follow_comparison(&mut self, site: Inst, node: &Node, index: usize, random: &mut Rng) {
        let is_telling = self.go(site, node.value as u16) == BOTH_WAYS || !node.is_from_input();
        if !is_telling && self.uses[index] != Use::Condition {
            self.aim(Goal { site, node: index, wanted: Some(node.value ^ 1) }, random);
        }
        if self.uses[index] != Use::None {
            self.reach_fully(site);
            node.sources.into_iter().filter(|_| is_telling).for_each(|source| self.need(source));
        }
    }

    #[inline]
    fn follow_kernel(&mut self, site: Inst, kernel: &Kernel, index: usize, trace: &Trace, random: &mut Rng) {
        let node = &trace.nodes[index];
        self.reach(site);
        if !self.states[site.index()].is_exercised {
            let is_zero = |source: &Origin| source.is_from_input() && trace.node(*source).value == 0;
            let mut numbers = node.sources.iter().zip(kernel.operands()).filter(|(_, scalar)| **scalar != Scalar::Bool);
            match numbers.find(|(source, _)| is_zero(source)) {
                Some((zero, _)) => self.aim(Goal { site, node: zero.index(), wanted: None }, random),
                None => self.reach_fully(site),
            }
        }
        let can_mask = can_mask(kernel);
        for (position, &source) in node.sources.iter().enumerate().take(kernel.operands().len()) {
            let is_settled = self.uses[source.index()] != Use::None;
            if !can_mask || is_settled || is_felt(kernel, node, position, trace) {
                self.need(source);
            } else if let Some(masked) = trace.producer(source).instruction().filter(|&inst| !self.is_reached(inst))
                && node.is_from_input()
            {
                self.aim(Goal { site: masked, node: index, wanted: None }, random);
            }
        }
    }
}

#[inline]
fn is_comparison(kernel: &Kernel) -> bool {
    kernel.result() == Scalar::Bool && kernel.operands()[0] != Scalar::Bool
}

/// Whether an operation often gives the same result for many values of an operand.
#[rustfmt::skip]
fn can_mask(kernel: &Kernel) -> bool {
    match kernel.operation() {
        Core(op) => matches!(
            op,
            Op::IMul | Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar | Op::Select | Op::FDiv
                | Op::UDiv | Op::SDiv | Op::UMod | Op::SMod | Op::SRem | Op::BitwiseAnd | Op::BitwiseOr
                | Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic | Op::LogicalAnd | Op::LogicalOr
                | Op::ConvertFToS | Op::ConvertFToU
        ),
        Glsl(op) => (G::FMin.0..=G::Fma.0).contains(&op.0) || matches!(op, G::NMin | G::NMax | G::NClamp),
        _ => false,
    }
}

/// Whether the result would change with the operand at this position.
fn is_felt(kernel: &Kernel, node: &Node, position: usize, trace: &Trace) -> bool {
    let operands = node.sources.map(|source| trace.node(source).value);
    let scalar = kernel.operands()[position];
    let bits = operands[position];
    let changes_result = |changed: Option<u64>| {
        let mut operands = operands;
        operands[position] = changed.unwrap_or(bits) & scalar.mask();
        let result = kernel.apply(operands[0], operands[1], operands[2]);
        // The sign of a zero is no change.
        let number = |bits| kernel.result().to_f64(bits);
        result.is_some_and(|result| {
            result != node.value && (number(result) != Some(0.0) || number(node.value) != Some(0.0))
        })
    };
    match scalar.to_f64(bits) {
        Some(number) => {
            let distance = (number.abs() + 1.0) / 2.0;
            changes_result(scalar.nearest_bits(number + distance))
                || changes_result(scalar.nearest_bits(number - distance))
        }
        None => changes_result(Some(bits.wrapping_add(1))) || changes_result(Some(!bits)) || changes_result(Some(0)),
    }
}
