//! The general path: instructions that have no step of their own, and are read from the module each time.

use spirv_kit_ir::grammar::{Op, OpClass};
use spirv_kit_ir::{Inst, InstRef, view};

use super::{Cells, Machine, Pause};
use crate::error::Halt;
use crate::trace::Origin;

impl<'m> Machine<'m> {
    /// Makes `inst` the running instruction. Whatever it computes is taken to come from all of its operands.
    pub(super) fn begin(&mut self, inst: InstRef<'_>) {
        self.running = inst.handle();
        self.operands_origin = Origin::NONE;
        if self.trace.is_on() {
            for span in inst.id_operands().filter_map(|(_, id)| self.spans[id]) {
                for slot in &self.current.slots[span.range()] {
                    self.operands_origin = self.trace.join(self.operands_origin, slot.origin);
                }
            }
        }
    }

    #[inline(never)]
    pub(super) fn run_general(&mut self, inst: Inst) -> Result<Pause, Halt> {
        let inst = self.module.inst(inst);
        self.begin(inst);
        match inst.op() {
            Op::ControlBarrier => return Ok(Pause::Barrier),
            Op::Unreachable => return Err(Halt::Unreachable),
            Op::DemoteToHelperInvocation => self.discard(),
            Op::Kill | Op::TerminateInvocation => {
                self.discard();
                return Ok(Pause::End);
            }
            Op::IgnoreIntersectionKHR | Op::TerminateRayKHR | Op::EmitMeshTasksEXT => {
                return self.request(inst).map(|()| Pause::End);
            }
            Op::FunctionParameter => self.copy_argument(inst)?,
            Op::CopyMemory => {
                let view::CopyMemory { target, source, .. } = inst.fields();
                let ty = self.pointee(source).or_else(|_| self.pointee(target))?;
                let value = self.load_slots(source, ty)?;
                self.store_slots(target, ty, &value)?;
            }
            Op::ArrayLength | Op::UntypedArrayLengthKHR => self.array_length(inst.fields())?,
            Op::CooperativeMatrixStoreKHR => self.store_matrix(inst.fields())?,
            _ => {
                if let Some(value) = self.result_of(inst)? {
                    self.set(inst, &value)?;
                }
            }
        }
        Ok(Pause::Yield)
    }

    fn result_of(&mut self, inst: InstRef<'m>) -> Result<Option<Cells>, Halt> {
        match inst.op() {
            _ if let Some(chain) = inst.view() => self.access_chain(chain).map(Some),
            Op::PtrDiff => self.pointer_difference(inst.fields()).map(Some),
            Op::CooperativeMatrixLoadKHR => self.load_matrix(inst.fields()).map(Some),
            Op::CooperativeMatrixLengthKHR => {
                let length = self.size(inst.fields::<view::CooperativeMatrixLengthKHR>().ty)?;
                self.filled(inst.ty(), Some(length as u64)).map(Some)
            }
            op if op.class() == OpClass::Atomic => self.atomic(inst),
            _ => match self.compute(inst)? {
                Some(value) => Ok(Some(value)),
                None => self.ask_outside(inst),
            },
        }
    }
}
