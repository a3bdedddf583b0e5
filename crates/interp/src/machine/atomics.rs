//! Atomic instructions. Only one invocation runs at a time, so each is a load and a store.

use spirv_kit_eval::Operation::{Core, Glsl};
use spirv_kit_eval::{Value, evaluate};
use spirv_kit_ir::InstRef;
use spirv_kit_ir::grammar::{GlslOp, Op};

use super::{Cells, Machine};
use crate::error::{Halt, Supported};

impl Machine<'_> {
    /// The value that was in memory, if the instruction has a result.
    pub(super) fn atomic(&mut self, inst: InstRef<'_>) -> Result<Option<Cells>, Halt> {
        let pointer = inst.id_at(0);
        let ty = self.pointee(pointer)?;
        let operand = |machine: &Self, index| machine.get(inst.id_at(index)).map(Cells::from_slice);
        if inst.op() == Op::AtomicStore {
            return self.store(pointer, ty, &operand(self, 3)?).map(|()| None);
        }
        let (old, shape) = (self.load(pointer, ty)?, self.layouts[ty].shape.supported()?);
        let combine = |operation, operand: Cells| {
            let new = evaluate(operation, shape, &[&Value::new(shape, old.clone()), &Value::new(shape, operand)]);
            new.map(|new| self.trial.variation.disturb_result(operation, &new).lanes().collect()).supported()
        };
        let new = match inst.op() {
            Op::AtomicLoad => return Ok(Some(old)),
            Op::AtomicExchange => operand(self, 3)?,
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => match operand(self, 5)? {
                comparator if comparator.contains(&None) || old.contains(&None) => self.filled(ty, None)?,
                comparator if comparator == old => operand(self, 4)?,
                _ => old.clone(),
            },
            Op::AtomicIIncrement => combine(Core(Op::IAdd), self.filled(ty, Some(1))?)?,
            Op::AtomicIDecrement => combine(Core(Op::ISub), self.filled(ty, Some(1))?)?,
            op => {
                let operation = match op {
                    Op::AtomicIAdd => Core(Op::IAdd),
                    Op::AtomicISub => Core(Op::ISub),
                    Op::AtomicAnd => Core(Op::BitwiseAnd),
                    Op::AtomicOr => Core(Op::BitwiseOr),
                    Op::AtomicXor => Core(Op::BitwiseXor),
                    Op::AtomicFAddEXT => Core(Op::FAdd),
                    Op::AtomicSMin => Glsl(GlslOp::SMin),
                    Op::AtomicUMin => Glsl(GlslOp::UMin),
                    Op::AtomicSMax => Glsl(GlslOp::SMax),
                    Op::AtomicUMax => Glsl(GlslOp::UMax),
                    Op::AtomicFMinEXT => Glsl(GlslOp::NMin),
                    Op::AtomicFMaxEXT => Glsl(GlslOp::NMax),
                    _ => return Err(Halt::Unsupported),
                };
                combine(operation, operand(self, 3)?)?
            }
        };
        self.store(pointer, ty, &new)?;
        Ok(Some(old))
    }
}
