//! The choice of what an instruction does, and control flow.

use smallvec::SmallVec;
use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::{Op, OpClass};
use spirv_kit_ir::{Id, InstRef};

use super::{Cells, Machine, Pause};
use crate::error::{Halt, Supported};

/// Calls nest no deeper in a module that does not recurse, short of a thousand functions in a chain.
const MAX_CALL_DEPTH: usize = 1024;

impl<'m> Machine<'m> {
    pub(super) fn step(&mut self, inst: InstRef<'m>) -> Result<Pause, Halt> {
        let [first, second, third] = inst.ids();
        match inst.op() {
            // An `OpPhi` gets its value from the branch.
            Op::Phi | Op::Nop | Op::Line | Op::NoLine | Op::SelectionMerge | Op::LoopMerge => {}
            Op::MemoryBarrier | Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => {}
            Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR => {}
            Op::ControlBarrier => return Ok(Pause::Barrier),

            Op::Branch => self.branch(inst, first)?,
            Op::BranchConditional if second == third => self.branch(inst, second)?,
            Op::BranchConditional => {
                let condition = self.scalar(first)?.ok_or(Halt::Undefined)?;
                self.branch(inst, if condition != 0 { second } else { third })?;
            }
            Op::Switch if inst.targets().all(|target| target == second) => self.branch(inst, second)?,
            Op::Switch => {
                let selector = self.scalar(first)?.ok_or(Halt::Undefined)?;
                let mask = Scalar::of(self.module, self.module.type_of(first)).supported()?.mask();
                let case = inst.switch_cases().find(|&(literal, _)| literal & mask == selector);
                self.branch(inst, case.map_or(second, |(_, label)| label))?;
            }
            Op::FunctionCall => self.call(inst)?,
            Op::Return | Op::ReturnValue => {
                let Some(call) = self.current.calls.pop() else { return Ok(Pause::End) };
                if inst.op() == Op::ReturnValue {
                    self.set(call, &Cells::from_slice(self.get(first)?))?;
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
                let value = self.load(first, inst.ty())?;
                self.set(inst, &value)?;
            }
            Op::Store => self.store(first, self.module.type_of(second), &Cells::from_slice(self.get(second)?))?,
            Op::CopyMemory => {
                let ty = self.pointee(second)?;
                let value = self.load(second, ty)?;
                self.store(first, ty, &value)?;
            }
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
        Ok(Pause::Turn)
    }

    fn result_of(&mut self, inst: InstRef<'m>) -> Result<Option<Cells>, Halt> {
        match inst.op() {
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.access_chain(inst).map(Some)
            }
            Op::PtrDiff => self.pointer_difference(inst).map(Some),
            Op::ArrayLength => self.array_length(inst).map(Some),
            _ => match self.compute(inst)? {
                Some(value) => Ok(Some(value)),
                None => self.ask_outside(inst),
            },
        }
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

    fn call(&mut self, call: InstRef<'m>) -> Result<(), Halt> {
        let callee = self.module.function_named(call.id_at(0)).supported()?;
        let is_running = self.current.calls.iter().any(|outer| outer.id_at(0) == call.id_at(0));
        if is_running || self.current.calls.len() == MAX_CALL_DEPTH {
            return Err(Halt::Unsupported);
        }
        for (parameter, &argument) in self.module.parameters(callee).zip(call.ids_from(1)) {
            if self.by_value.contains(&parameter.id()) {
                self.pass_by_value(parameter, argument)?;
            } else {
                self.set(parameter, &Cells::from_slice(self.get(argument)?))?;
            }
        }
        self.current.calls.push(call);
        self.current.next = Some(self.first_instruction(call.id_at(0))?);
        Ok(())
    }

    pub(super) fn first_instruction(&self, function: Id) -> Result<InstRef<'m>, Halt> {
        let block = self.module.entry_block(self.module.function_named(function).supported()?).supported()?;
        self.module.block_insts(block).next().supported()
    }
}
