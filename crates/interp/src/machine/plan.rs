//! Turns the functions that an entry point calls into steps.

use hashbrown::{HashMap, HashSet};
use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::{ExtInstSet, Op};
use spirv_kit_ir::{Block, Function, Id, InstRef, view};

use super::code::{Action, Edge, EdgeId, Iteration, Move, NOWHERE, Rows, Step};
use super::meetings::Meeting;
use super::{CELLS_PER_STEP, Machine};
use crate::error::{Halt, Supported};

/// What the general path costs, before its operands and its result are counted.
const GENERAL_COST: usize = 12;

/// The phis of one function.
#[derive(Default)]
struct Phis {
    /// By the labels of an edge: its moves, and whether one of them reads another phi of the same block.
    moves: HashMap<(Id, Id), (Vec<Move>, bool)>,
    /// Those with an operand that has no value.
    broken: HashSet<Id>,
    /// The edges that have been made, which the cases of a switch share.
    edges: HashMap<(Id, Id), EdgeId>,
}

/// Whether a run passes over an instruction.
pub(crate) fn is_idle(inst: InstRef<'_>) -> bool {
    match inst.op() {
        Op::Nop | Op::Line | Op::NoLine | Op::Label | Op::SelectionMerge | Op::LoopMerge => true,
        // Only one invocation runs at a time, and each sees every write at once.
        Op::MemoryBarrier | Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => true,
        Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR | Op::UntypedPrefetchKHR => true,
        _ => inst
            .ext_inst()
            .is_some_and(|(set, _)| set != ExtInstSet::DebugPrintf && set.is_non_semantic() || inst.is_debug_info()),
    }
}

impl<'m> Machine<'m> {
    pub(super) fn plan_functions(&mut self) -> Result<(), Halt> {
        let functions = self.called_functions();
        // Results get their slots first, since a phi or a call can come before what it names.
        for &function in &functions {
            for inst in self.module.function_insts(function) {
                if inst.op() == Op::Label && self.facts.order[inst.id()].is_loop_header {
                    self.spans[inst.id()] = Some(self.allocate(1)?);
                } else if inst.op() != Op::Function && inst.ty() != Id::NONE {
                    // A result without slots stops a run only when that comes to it.
                    _ = self.allocate_result(inst);
                }
            }
        }
        // The first step of each block and function.
        let mut starts = HashMap::new();
        for &function in &functions {
            starts.insert(self.module.function_def(function).id(), self.code.steps.len());
            for parameter in self.module.parameters(function) {
                if self.facts.by_value.contains(&parameter.id()) {
                    let action = self.reserve_copy(parameter).map(|()| Some(Action::General));
                    self.add_step(parameter, action, 0);
                }
            }
            let mut phis = self.gather_phis(function);
            for block in self.module.blocks(function) {
                starts.insert(self.module.label(block), self.code.steps.len());
                self.plan_block(block, &mut phis);
            }
        }
        self.code.start = Some(self.edge_into(self.entry.entry_point, Vec::new())?);
        for edge in &mut self.code.edges {
            edge.target = starts.get(&edge.name).copied().unwrap_or(NOWHERE);
        }
        Ok(())
    }

    fn called_functions(&self) -> Vec<Function> {
        let mut seen = HashSet::<Id>::from([self.entry.entry_point]);
        let mut pending = vec![self.entry.entry_point];
        let mut functions = Vec::new();
        while let Some(id) = pending.pop() {
            let Some(function) = self.module.function_named(id) else { continue };
            functions.push(function);
            let calls = self.module.function_insts(function).filter_map(InstRef::view::<view::FunctionCall>);
            pending.extend(calls.map(|call| call.function).filter(|&callee| seen.insert(callee)));
        }
        functions
    }

    fn gather_phis(&self, function: Function) -> Phis {
        let mut phis = Phis::default();
        for block in self.module.blocks(function) {
            for phi in self.module.phis(block) {
                for (value, from) in phi.phi_edges() {
                    let Ok(passed) = self.passing(value, phi.id()) else {
                        phis.broken.insert(phi.id());
                        continue;
                    };
                    let (moves, overlap) = phis.moves.entry((from, self.module.label(block))).or_default();
                    moves.push(passed);
                    *overlap |=
                        self.module.def(value).is_some_and(|def| def.op() == Op::Phi && def.block() == Some(block));
                }
            }
        }
        phis
    }

    /// The move of one value into another of the same size.
    pub(super) fn passing(&self, value: Id, target: Id) -> Result<Move, Halt> {
        let from = self.span(value)?;
        let to = self.span(target)?;
        (from.len == to.len).then_some(Move { from, to: to.start }).supported()
    }

    fn plan_block(&mut self, block: Block, phis: &mut Phis) {
        let first_step = self.code.steps.len();
        for inst in self.module.block_insts(block).filter(|&inst| !is_idle(inst)) {
            let action = match inst.op() {
                Op::Phi if phis.broken.contains(&inst.id()) => Err(Halt::Unsupported),
                Op::Phi => Ok(None),
                Op::Branch | Op::BranchConditional | Op::Switch => self.plan_branch(inst, block, phis).map(Some),
                _ => self.plan(inst),
            };
            self.add_step(inst, action, first_step);
        }
        let last = self.module.terminator(block);
        if !last.op().is_terminator() {
            self.add_step(last, Err(Halt::Unsupported), first_step);
        }
    }

    /// `first_step` is that of the block. Steps before it are not merged with.
    fn add_step(&mut self, inst: InstRef<'_>, action: Result<Option<Action>, Halt>, first_step: usize) {
        let Some(action) = action.unwrap_or_else(|halt| Some(Action::Fail(halt))) else { return };
        // The variables of a function lie side by side, and one step clears them all.
        if let Action::Clear(span) = action
            && let Some(Step { action: Action::Clear(earlier), cost, .. }) = self.code.steps[first_step..].last_mut()
            && earlier.start + earlier.len == span.start
        {
            earlier.len += span.len;
            *cost = 1 + earlier.len / CELLS_PER_STEP as u32;
            return;
        }
        let step = self.step_for(inst, action);
        self.code.steps.push(step);
    }

    pub(super) fn step_for(&self, inst: InstRef<'_>, action: Action) -> Step {
        let copying = |len: u32| 1 + len as usize / CELLS_PER_STEP;
        let cost = match action {
            Action::Copy(Move { from: span, .. }) | Action::Clear(span) | Action::Return(Some(span)) => {
                copying(span.len)
            }
            Action::Load { to: span, .. } | Action::Store { from: span, .. } => 2 + span.len as usize / 2,
            Action::Gather(rows) => rows.of(&self.code.moves).iter().map(|moved| copying(moved.from.len)).sum(),
            Action::Apply(application) => {
                application.to.len as usize * if self.kernel(application.kernel).is_direct() { 2 } else { 26 }
            }
            Action::Chain(chain) => 2 + chain.indices.of(&self.code.indices).len(),
            Action::Switch { cases, .. } => 2 + cases.of(&self.code.cases).len() / CELLS_PER_STEP,
            Action::General | Action::Meet(_) => {
                let ids = inst.id_operands().map(|(_, id)| id).chain(inst.id().present());
                GENERAL_COST + ids.filter_map(|id| self.spans[id]).map(|span| 2 * span.len as usize).sum::<usize>()
            }
            _ => 1,
        };
        Step { action, inst: inst.handle(), cost: cost.clamp(1, u32::MAX as usize) as u32 }
    }

    /// `None` for an instruction that needs no step, since its result is among the initial slots.
    fn plan(&mut self, inst: InstRef<'m>) -> Result<Option<Action>, Halt> {
        if inst.ty() != Id::NONE && self.spans[inst.id()].is_none() {
            return Err(self.size(inst.ty()).err().unwrap_or(Halt::MemoryLimit));
        }
        Ok(Some(match inst.op() {
            Op::FunctionCall => self.plan_call(inst.fields())?,
            Op::Return => Action::Return(None),
            Op::ReturnValue => Action::Return(Some(self.span(inst.fields::<view::ReturnValue>().value)?)),
            Op::Variable | Op::UntypedVariableKHR => self.define_variable(inst)?.supported()?,
            Op::Load => self.plan_load(inst.fields())?,
            Op::Store => self.plan_store(inst.fields())?,
            Op::AccessChain | Op::InBoundsAccessChain => return Ok(self.plan_chain(inst.fields())),
            _ => match Meeting::of(inst) {
                Some(meeting) => Action::Meet(meeting),
                None => return self.plan_value(inst),
            },
        }))
    }

    fn plan_call(&mut self, call: view::FunctionCall<'_>) -> Result<Action, Halt> {
        let callee = self.module.function_named(call.function).supported()?;
        let pairs = self.module.parameters(callee).zip(call.arguments);
        let moves =
            pairs.map(|(parameter, &argument)| self.passing(argument, parameter.id())).collect::<Result<_, _>>()?;
        Ok(Action::Call { edge: self.edge_into(call.function, moves)?, result: self.span(call.inst.id())? })
    }

    fn plan_branch(&mut self, inst: InstRef<'_>, block: Block, phis: &mut Phis) -> Result<Action, Halt> {
        let from = self.module.label(block);
        let first = inst.targets().next().supported()?;
        // An undefined condition is a fault only if it has a choice to make.
        if inst.targets().all(|target| target == first) {
            return Ok(Action::Jump(self.edge(from, first, phis)?));
        }
        if let Some(view::BranchConditional { condition, true_label, false_label, .. }) = inst.view() {
            let edges = [self.edge(from, false_label, phis)?, self.edge(from, true_label, phis)?];
            return Ok(Action::Branch { condition: self.first_slot(condition)?, edges });
        }
        let view::Switch { selector, default, .. } = inst.view().supported()?;
        // The literal of a narrow signed type is sign-extended, and a slot is not.
        let mask = Scalar::of(self.module, self.module.type_of(selector)).supported()?.mask();
        let cases = inst.switch_cases().map(|(literal, label)| Ok((literal & mask, self.edge(from, label, phis)?)));
        let cases = cases.collect::<Result<Vec<_>, _>>()?;
        Ok(Action::Switch {
            selector: self.first_slot(selector)?,
            cases: Rows::append(&mut self.code.cases, cases),
            default: self.edge(from, default, phis)?,
        })
    }

    pub(super) fn first_slot(&self, id: Id) -> Result<u32, Halt> {
        Ok(self.span(id)?.part(0, 1).supported()?.start)
    }

    fn edge(&mut self, from: Id, to: Id, phis: &mut Phis) -> Result<EdgeId, Halt> {
        if let Some(&edge) = phis.edges.get(&(from, to)) {
            return Ok(edge);
        }
        let (moves, moves_overlap) = phis.moves.remove(&(from, to)).unwrap_or_default();
        let is_back_edge = self.facts.order[from].position >= self.facts.order[to].position;
        let iteration = self.spans[to].map(|counter| Iteration { counter: counter.start, is_back_edge });
        let plain = self.plain_edge(to, self.module.block_named(to).supported()?, moves);
        let edge = self.add_edge(Edge { moves_overlap, iteration, ..plain });
        phis.edges.insert((from, to), edge);
        Ok(edge)
    }

    fn edge_into(&mut self, function: Id, moves: Vec<Move>) -> Result<EdgeId, Halt> {
        let block = self.module.entry_block(self.module.function_named(function).supported()?).supported()?;
        let edge = self.plain_edge(function, block, moves);
        Ok(self.add_edge(edge))
    }

    fn plain_edge(&mut self, name: Id, block: Block, moves: Vec<Move>) -> Edge {
        let cost =
            moves.iter().fold(0u32, |cost, moved| cost.saturating_add(1 + moved.from.len / CELLS_PER_STEP as u32));
        let moves = Rows::append(&mut self.code.moves, moves);
        Edge { name, block, target: NOWHERE, moves, moves_overlap: false, iteration: None, cost }
    }

    fn add_edge(&mut self, edge: Edge) -> EdgeId {
        self.code.edges.push(edge);
        EdgeId(self.code.edges.len() as u32 - 1)
    }
}
