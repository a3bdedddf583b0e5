//! The choice of what an instruction does, and control flow.

use smallvec::SmallVec;
use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::{Op, OpClass};
use spirv_kit_ir::{Id, InstRef, view};

use super::{Cells, Machine, Pause};
use crate::error::{Halt, Supported};

/// Calls nest no deeper in a module that does not recurse, short of a thousand functions in a chain.
const MAX_CALL_DEPTH: usize = 1024;

impl<'m> Machine<'m> {
    /// Runs one instruction of the current invocation, whose `next` already points past it.
    pub(super) fn step(&mut self, inst: InstRef<'m>) -> Result<Pause, Halt> {
        match inst.op() {
            // An `OpPhi` gets its value from the branch.
            Op::Phi | Op::Nop | Op::Line | Op::NoLine | Op::SelectionMerge | Op::LoopMerge => {}
            // Only one invocation runs at a time, and each sees every write at once.
            Op::MemoryBarrier | Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => {}
            Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR => {}
            Op::ControlBarrier => return Ok(Pause::Barrier),

            Op::Branch => self.branch(inst, inst.fields::<view::Branch>().target_label)?,
            Op::BranchConditional => self.branch(inst, self.chosen_side(inst.fields())?)?,
            Op::Switch => self.branch(inst, self.chosen_case(inst.fields())?)?,
            Op::FunctionCall => self.call(inst.fields())?,
            Op::Return | Op::ReturnValue => {
                let Some(call) = self.current.calls.pop() else { return Ok(Pause::End) };
                if let Some(view::ReturnValue { value, .. }) = inst.view() {
                    self.set(call, &Cells::from_slice(self.get(value)?))?;
                }
                self.current.next = call.next();
            }
            Op::Unreachable => return Err(Halt::Unreachable),
            Op::DemoteToHelperInvocation => self.discard(),
            Op::Kill | Op::TerminateInvocation => {
                self.discard();
                return Ok(Pause::End);
            }
            Op::IgnoreIntersectionKHR | Op::TerminateRayKHR | Op::EmitMeshTasksEXT => {
                return self.request(inst).map(|()| Pause::End);
            }

            Op::Variable => self.define_variable(inst)?,
            Op::Load => {
                let value = self.load(inst.fields::<view::Load>().pointer, inst.ty())?;
                self.set(inst, &value)?;
            }
            Op::Store => {
                let view::Store { pointer, object, .. } = inst.fields();
                let value = Cells::from_slice(self.get(object)?);
                self.store(pointer, self.module.type_of(object), &value)?;
            }
            Op::CopyMemory => {
                let view::CopyMemory { target, source, .. } = inst.fields();
                let ty = self.pointee(source)?;
                let value = self.load(source, ty)?;
                self.store(target, ty, &value)?;
            }
            // The invocation stays at this instruction until the rest of its subgroup has arrived.
            op if self.trial.variation.subgroup_size.is_some() && op.class() == OpClass::NonUniform => {
                self.current.next = Some(inst);
                return Ok(Pause::Subgroup);
            }
            op => {
                let value = match op.class() {
                    OpClass::Atomic => self.atomic(inst)?,
                    _ => self.result_of(inst)?,
                };
                if let Some(value) = value {
                    self.set(inst, &value)?;
                }
            }
        }
        Ok(Pause::Yield)
    }

    fn result_of(&mut self, inst: InstRef<'m>) -> Result<Option<Cells>, Halt> {
        match inst.op() {
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.access_chain(inst).map(Some)
            }
            Op::PtrDiff => self.pointer_difference(inst.fields()).map(Some),
            Op::ArrayLength => self.array_length(inst.fields()).map(Some),
            _ => match self.compute(inst)? {
                Some(value) => Ok(Some(value)),
                None => self.ask_outside(inst),
            },
        }
    }

    /// An undefined condition is a fault only if it has a choice to make.
    fn chosen_side(&self, branch: view::BranchConditional<'_>) -> Result<Id, Halt> {
        if branch.true_label == branch.false_label {
            return Ok(branch.true_label);
        }
        let condition = self.scalar(branch.condition)?.ok_or(Halt::Undefined)?;
        Ok(if condition != 0 { branch.true_label } else { branch.false_label })
    }

    fn chosen_case(&self, switch: view::Switch<'_>) -> Result<Id, Halt> {
        if switch.inst.targets().all(|target| target == switch.default) {
            return Ok(switch.default);
        }
        let selector = self.scalar(switch.selector)?.ok_or(Halt::Undefined)?;
        // The literal of a narrow signed type is sign-extended, and a cell is not.
        let mask = Scalar::of(self.module, self.module.type_of(switch.selector)).supported()?.mask();
        let case = switch.inst.switch_cases().find(|&(literal, _)| literal & mask == selector);
        Ok(case.map_or(switch.default, |(_, label)| label))
    }

    fn branch(&mut self, terminator: InstRef<'m>, target: Id) -> Result<(), Halt> {
        let from = self.module.label(terminator.block().supported()?);
        let block = self.module.block_named(target).supported()?;
        // All are read before any is written, since one can be the operand of another.
        let mut incoming = SmallVec::<[(InstRef<'m>, Cells); 4]>::new();
        for phi in self.module.phis(block) {
            let (value, _) = phi.phi_edges().find(|&(_, label)| label == from).supported()?;
            incoming.push((phi, Cells::from_slice(self.get(value)?)));
        }
        self.current.next = self.module.block_insts(block).next();
        incoming.iter().try_for_each(|(phi, value)| self.set(*phi, value))
    }

    fn call(&mut self, call: view::FunctionCall<'m>) -> Result<(), Halt> {
        let callee = self.module.function_named(call.function).supported()?;
        // Each id has one place for its value, which a recursive call would overwrite.
        let is_running =
            self.current.calls.iter().any(|outer| outer.fields::<view::FunctionCall>().function == call.function);
        if is_running || self.current.calls.len() == MAX_CALL_DEPTH {
            return Err(Halt::Unsupported);
        }
        for (parameter, &argument) in self.module.parameters(callee).zip(call.arguments) {
            if self.by_value.contains(&parameter.id()) {
                self.pass_by_value(parameter, argument)?;
            } else {
                self.set(parameter, &Cells::from_slice(self.get(argument)?))?;
            }
        }
        self.current.calls.push(call.inst);
        self.current.next = Some(self.first_instruction(call.function)?);
        Ok(())
    }

    pub(super) fn first_instruction(&self, function: Id) -> Result<InstRef<'m>, Halt> {
        let block = self.module.entry_block(self.module.function_named(function).supported()?).supported()?;
        self.module.block_insts(block).next().supported()
    }
}
