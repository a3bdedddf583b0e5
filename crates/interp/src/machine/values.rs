//! Instructions whose result follows from their operands.

use smallvec::{SmallVec, smallvec};
use spirv_kit_eval::Operation::{self, Core, Glsl};
use spirv_kit_eval::{Scalar, Shape, Value, evaluate, evaluate_pair};
use spirv_kit_ir::grammar::{Decoration, FPRoundingMode, GlslOp, Op};
use spirv_kit_ir::{Id, InstRef, Type, view};

use super::layout::{MatrixLayout, Part};
use super::{Cells, MAX_CELLS, Machine};
use crate::Cell;
use crate::error::{Halt, Supported};

/// An `OpVectorShuffle` component that has no source.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

impl Machine<'_> {
    /// The result of a pure instruction; `None` for any other.
    pub(super) fn compute(&mut self, inst: InstRef<'_>) -> Result<Option<Cells>, Halt> {
        let (operation, operands) = match Operation::of(inst) {
            // `eval` tells packed operands by their type, so the format is left out.
            Some(Core(op @ (Op::SDot | Op::UDot | Op::SUDot))) => {
                (Core(op), inst.operands().get(..view::SDot::PACKED_VECTOR_FORMAT).supported()?)
            }
            Some(core @ Core(_)) if inst.effects().is_pure() || inst.op().is_constant() => (core, inst.operands()),
            Some(Core(_)) | None => return Ok(None),
            Some(extended) => (extended, inst.words_from(view::ExtInst::ARGUMENTS)),
        };
        if let (Glsl(GlslOp::Modf | GlslOp::Frexp), &[number, pointer]) = (operation, Id::slice(operands)) {
            let stored = self.pointee(pointer)?;
            let [result, second] = self.pair(operation, [inst.ty(), stored], &[number]).supported()?;
            self.store(pointer, stored, &second.components().collect::<Cells>())?;
            return Ok(Some(result.components().collect()));
        }
        let is_conversion = matches!(
            inst.op(),
            Op::FConvert
                | Op::ConvertFToS
                | Op::ConvertFToU
                | Op::ConvertSToF
                | Op::ConvertUToF
                | Op::SConvert
                | Op::UConvert
        );
        let changes_conversion = |decoration, default| {
            self.decoration(inst.id(), None, decoration).is_some_and(|mode| Some(mode) != default)
        };
        // `eval` rounds to the nearest even number, and does not saturate.
        if is_conversion
            && (changes_conversion(Decoration::FPRoundingMode, Some(FPRoundingMode::RTE.0))
                || changes_conversion(Decoration::SaturatedConversion, None))
        {
            return Err(Halt::Unsupported);
        }
        self.operate(operation, inst.ty(), operands)
    }

    /// Takes bare operands and not an instruction, since `OpSpecConstantOp` holds those of another opcode.
    pub(super) fn operate(&self, operation: Operation, ty: Id, operands: &[u32]) -> Result<Option<Cells>, Halt> {
        if let Core(op) = operation
            && let Some(value) = self.rearrange(op, ty, operands)?
        {
            return Ok(Some(value));
        }
        let ids = Id::slice(operands);
        if let Type::Struct { members: &[first, second] } = self.module.ty(ty) {
            let pair = self.pair(operation, [first, second], ids);
            return Ok(pair.map(|pair| pair.iter().flat_map(Value::components).collect()));
        }
        let result = self.with_values(operation, ids, |values| evaluate(operation, self.layouts[ty].shape?, values));
        let variation = self.trial.variation;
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
            values.push(Value::new(self.layouts[self.module.type_of(id)].shape?, self.get(id).ok()?.iter().copied()));
        }
        if self.trial.variation.changes_floats() {
            values.iter_mut().for_each(|value| *value = self.trial.variation.disturb_operand(operation, value));
        }
        user(&values.iter().collect::<SmallVec<[_; 4]>>())
    }

    /// The instructions that move cells, which `eval` knows only for numbers or not at all.
    fn rearrange(&self, op: Op, ty: Id, operands: &[u32]) -> Result<Option<Cells>, Halt> {
        let is_pointer = |ty| self.module.op_of(ty) == Op::TypePointer;
        Ok(Some(match (op, Id::slice(operands)) {
            (Op::Undef, _) => self.filled(ty, None)?,
            (Op::CopyObject | Op::CopyLogical | Op::ExpectKHR, &[value, ..]) => self.get(value)?.into(),
            (Op::Image, &[sampled]) => smallvec![self.scalar(sampled)?],
            (Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite | Op::SampledImage, parts) => {
                let mut whole = Cells::new();
                for &part in parts {
                    whole.extend_from_slice(self.get(part)?);
                    if whole.len() > MAX_CELLS {
                        return Err(Halt::MemoryLimit);
                    }
                }
                whole
            }
            (
                Op::CompositeConstructReplicateEXT
                | Op::ConstantCompositeReplicateEXT
                | Op::SpecConstantCompositeReplicateEXT,
                &[part],
            ) => self.get(part)?.iter().copied().cycle().take(self.size(ty)?).collect(),
            (Op::CompositeExtract, &[whole, ..]) => {
                match self.start_of(whole, &operands[view::CompositeExtract::INDEXES..]) {
                    Some(start) => self.get(whole)?.get(start..).supported()?.get(..self.size(ty)?).supported()?.into(),
                    None => self.filled(ty, None)?,
                }
            }
            (Op::CompositeInsert, &[part, whole, ..]) => {
                let part = self.get(part)?;
                let mut cells = Cells::from_slice(self.get(whole)?);
                let start =
                    self.start_of(whole, &operands[view::CompositeInsert::INDEXES..]).ok_or(Halt::OutOfBounds)?;
                cells.get_mut(start..).supported()?.get_mut(..part.len()).supported()?.copy_from_slice(part);
                cells
            }
            (Op::VectorShuffle, &[first, second, ..]) => {
                let sources = self.get(first)?.iter().chain(self.get(second)?);
                let pick = |&index: &u32| match index {
                    UNDEFINED_COMPONENT => None,
                    _ => *sources.clone().nth(index as usize)?,
                };
                operands[view::VectorShuffle::COMPONENTS..].iter().map(pick).collect()
            }
            (Op::Select, &[condition, a, b]) if self.layouts[ty].shape.is_none() => match self.scalar(condition)? {
                Some(condition) => self.get(if condition != 0 { a } else { b })?.into(),
                None => self.filled(ty, None)?,
            },
            (Op::PtrEqual | Op::PtrNotEqual, &[a, b]) => {
                let a = self.get(a)?;
                let b = self.get(b)?;
                let is_defined = a.iter().chain(b).all(Option::is_some);
                smallvec![is_defined.then_some(((a == b) == (op == Op::PtrEqual)).into())]
            }
            (Op::ConvertUToPtr | Op::ConvertPtrToU | Op::Bitcast, &[value])
                if is_pointer(ty) || is_pointer(self.module.type_of(value)) =>
            {
                self.cast_pointer(ty, value)?
            }
            (Op::ConvertUToAccelerationStructureKHR, &[value]) => smallvec![self.address(value)?],
            _ => return Ok(None),
        }))
    }

    /// The first cell of the part that `indices` choose; `None` if specialization has put one out of bounds.
    fn start_of(&self, composite: Id, indices: &[u32]) -> Option<usize> {
        let whole = Part::whole(self.module.type_of(composite), MatrixLayout::default());
        indices.iter().try_fold(whole, |part, &index| self.element(part, index.into()))?.cell.try_into().ok()
    }

    /// An integer, or two halves of one, as an address.
    fn address(&self, id: Id) -> Result<Cell, Halt> {
        Ok(match *self.get(id)? {
            [low, high] => low.zip(high).map(|(low, high)| high << 32 | low),
            _ => self.scalar(id)?,
        })
    }

    fn cast_pointer(&self, ty: Id, value: Id) -> Result<Cells, Halt> {
        match (self.layouts[self.module.type_of(value)].shape, self.layouts[ty].shape, self.get(value)?) {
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
