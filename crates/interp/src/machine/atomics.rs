//! Atomic instructions. Only one invocation runs at a time, so each is a load and a store.

use spirv_kit_eval::Operation::{self, Core, Glsl};
use spirv_kit_eval::{Value, evaluate};
use spirv_kit_ir::grammar::{GlslOp, Op};
use spirv_kit_ir::{Id, InstRef, view, view_family};

use super::{Cells, Machine};
use crate::error::{Halt, Supported};

impl Machine<'_> {
    /// The value that was in memory, if the instruction has a result.
    pub(super) fn atomic(&mut self, inst: InstRef<'_>) -> Result<Option<Cells>, Halt> {
        let view::Atomic { pointer, value, .. } = inst.view().supported()?;
        let ty = value.map_or(inst.ty(), |value| self.module.type_of(value));
        let operand = value.map(|value| self.get(value)).transpose()?;
        self.outcome.atomic_count += u64::from(inst.op() != Op::AtomicLoad);
        if inst.op() == Op::AtomicStore {
            self.store(pointer, ty, &operand.supported()?)?;
            return Ok(None);
        }
        let old = self.load(pointer, ty)?;
        let shape = self.layouts[ty].shape.supported()?;
        let new = match inst.op() {
            Op::AtomicLoad => return Ok(Some(old)),
            Op::AtomicExchange => operand.supported()?,
            _ if let Some(CompareExchange { comparator, .. }) = inst.view() => match self.get(comparator)? {
                comparator if comparator.contains(&None) || old.contains(&None) => self.filled(ty, None)?,
                comparator if comparator == old => operand.supported()?,
                _ => old.clone(),
            },
            op => {
                let operation = combiner(op).supported()?;
                // An increment or a decrement has no operand.
                let operand = operand.map_or_else(|| self.filled(ty, Some(1)), Ok)?;
                let operands = [&Value::new(shape, old.clone()), &Value::new(shape, operand)];
                let exact = evaluate(operation, shape, &operands).supported()?;
                self.conditions.variation.disturb_result(operation, &exact).components().collect()
            }
        };
        self.store(pointer, ty, &new)?;
        Ok(Some(old))
    }
}

view_family! {
    struct CompareExchange<'m> { comparator: Id }
    view::AtomicCompareExchange | view::AtomicCompareExchangeWeak => { comparator },
}

/// How an atomic instruction combines the old value with its operand.
fn combiner(op: Op) -> Option<Operation> {
    Some(match op {
        Op::AtomicIAdd | Op::AtomicIIncrement => Core(Op::IAdd),
        Op::AtomicISub | Op::AtomicIDecrement => Core(Op::ISub),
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
        _ => return None,
    })
}
