//! Instructions whose result follows from their operands.

use smallvec::{SmallVec, smallvec};
use spirv_kit_eval::Operation::{self, Core, Glsl};
use spirv_kit_eval::{Scalar, Shape, Value, evaluate, evaluate_pair};
use spirv_kit_ir::grammar::{GlslOp, Op};
use spirv_kit_ir::{Id, InstRef, Type, view};

use super::{Cells, Machine};
use crate::Cell;
use crate::error::{Halt, Supported};

/// What it costs to evaluate whole values, and to put errors into them as well.
const EVALUATION_COST: usize = 8;
const DISTURBED_COST: usize = 100;

/// What a pure instruction does, and to which operands; `None` for any other instruction.
pub(super) fn pure_operation(inst: InstRef<'_>) -> Option<(Operation, &[u32])> {
    if let Some(view::SpecConstantOp { opcode, operands, .. }) = inst.view() {
        return Some((Core(opcode), operands));
    }
    let operation = Operation::of(inst)?;
    let operands = match operation {
        // `eval` tells packed operands by their type, so the format is left out.
        Core(Op::SDot | Op::UDot | Op::SUDot) => inst.operands().get(..view::SDot::PACKED_VECTOR_FORMAT)?,
        Core(Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat) => {
            inst.operands().get(..view::SDotAccSat::PACKED_VECTOR_FORMAT)?
        }
        Core(op) if inst.effects().is_pure() || op.is_constant() => inst.operands(),
        Core(_) => return None,
        _ => inst.words_from(view::ExtInst::ARGUMENTS),
    };
    inst.id().present().map(|_| (operation, operands))
}

impl Machine<'_> {
    /// The result of a pure instruction; `None` for any other.
    pub(super) fn compute(&mut self, inst: InstRef<'_>) -> Result<Option<Cells>, Halt> {
        let Some((operation, operands)) = pure_operation(inst) else { return Ok(None) };
        let ty = inst.ty();
        let ids = Id::slice(operands);
        if let (Glsl(GlslOp::Modf | GlslOp::Frexp), &[number, pointer]) = (operation, ids) {
            let stored = self.pointee(pointer)?;
            let [result, second] = self.pair(operation, [ty, stored], &[number]).supported()?;
            self.store(pointer, stored, &second.components().collect::<Cells>())?;
            return Ok(Some(result.components().collect()));
        }
        if let Core(op) = operation
            && let Some(value) = self.without_numbers(op, ty, ids)?
        {
            return Ok(Some(value));
        }
        if let Type::Struct { members: &[first, second] } = self.module.ty(ty) {
            let pair = self.pair(operation, [first, second], ids);
            return Ok(pair.map(|pair| pair.iter().flat_map(Value::components).collect()));
        }
        let result = self.with_values(operation, ids, |values| evaluate(operation, self.layouts[ty].shape?, values));
        let variation = self.conditions.variation;
        self.spend(if variation.changes_floats() { DISTURBED_COST } else { EVALUATION_COST });
        let result = result
            .map(|value| if variation.changes_floats() { variation.disturb_result(operation, &value) } else { value });
        Ok(result.map(|value| value.components().collect()))
    }

    fn pair(&self, operation: Operation, [first, second]: [Id; 2], operands: &[Id]) -> Option<[Value; 2]> {
        let shapes = [self.layouts[first].shape?, self.layouts[second].shape?];
        self.with_values(operation, operands, |values| evaluate_pair(operation, shapes, values))
    }

    fn with_values<T>(&self, operation: Operation, ids: &[Id], user: impl FnOnce(&[&Value]) -> Option<T>) -> Option<T> {
        let mut values = SmallVec::<[Value; 4]>::new();
        for &id in ids {
            values.push(Value::new(
                self.layouts[self.module.type_of(id)].shape?,
                self.slots(id).ok()?.iter().map(|slot| slot.cell()),
            ));
        }
        if self.conditions.variation.changes_floats() {
            values.iter_mut().for_each(|value| *value = self.conditions.variation.disturb_operand(operation, value));
        }
        user(&values.iter().collect::<SmallVec<[_; 4]>>())
    }

    /// The instructions on pointers and other values that `eval` does not know.
    fn without_numbers(&self, op: Op, ty: Id, operands: &[Id]) -> Result<Option<Cells>, Halt> {
        Ok(Some(match (op, operands) {
            (Op::Select, &[condition, a, b]) if self.layouts[ty].shape.is_none() => match self.scalar(condition)? {
                Some(condition) => self.get(if condition != 0 { a } else { b })?,
                None => self.filled(ty, None)?,
            },
            (Op::PtrEqual | Op::PtrNotEqual, &[a, b]) => {
                let a = self.get(a)?;
                let b = self.get(b)?;
                let is_defined = a.iter().chain(&b).all(Option::is_some);
                smallvec![is_defined.then_some(((a == b) == (op == Op::PtrEqual)).into())]
            }
            (Op::ConvertUToPtr | Op::ConvertPtrToU | Op::Bitcast, &[value])
                if self.is_pointer(ty) || self.is_pointer(self.module.type_of(value)) =>
            {
                self.cast_pointer(ty, value)?
            }
            (Op::ConvertUToAccelerationStructureKHR, &[value]) => smallvec![self.address(value)?],
            _ => return Ok(None),
        }))
    }

    /// An integer, or two halves of one, as an address.
    fn address(&self, id: Id) -> Result<Cell, Halt> {
        Ok(match self.get(id)?[..] {
            [low, high] => low.zip(high).map(|(low, high)| high << 32 | low),
            _ => self.scalar(id)?,
        })
    }

    fn cast_pointer(&self, ty: Id, value: Id) -> Result<Cells, Halt> {
        match (self.layouts[self.module.type_of(value)].shape, self.layouts[ty].shape, &self.get(value)?[..]) {
            (Some(_), _, _) => Ok(smallvec![self.address(value)?, Some(0)]),
            // Only physical memory has addresses, and a layout that another type can share.
            (None, _, &[_, Some(region)]) if region as u32 != 0 => Err(Halt::Unsupported),
            (None, None, &[address, _]) => Ok(smallvec![address, Some(0)]),
            (None, Some(shape @ Shape { scalar: Scalar::Int(_), .. }), &[address, _]) => {
                Ok(Value::new(shape, [address, address.map(|bits| bits >> 32)]).components().collect())
            }
            _ => Err(Halt::Unsupported),
        }
    }
}
