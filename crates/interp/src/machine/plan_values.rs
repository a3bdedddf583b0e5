//! Steps for the instructions that only move scalars, or compute component by component.

use spirv_kit_eval::Operation::{self, Core};
use spirv_kit_eval::{Kernel, Rounding, Scalar};
use spirv_kit_ir::grammar::{Decoration, FPRoundingMode, Op};
use spirv_kit_ir::{Id, InstRef, view};

use super::code::{Action, Application, KernelKey, Move, Rows};
use super::layout::{MatrixLayout, Part};
use super::values::pure_operation;
use super::{Machine, Slot, Span};
use crate::error::{Halt, Supported};

const UNDEFINED: Span = Span { start: Slot::UNDEFINED_AT, len: 1 };

impl Machine<'_> {
    /// `None` for an instruction whose result stays undefined.
    pub(super) fn plan_value(&mut self, inst: InstRef<'_>) -> Result<Option<Action>, Halt> {
        let Some((operation, operands)) = pure_operation(inst) else { return Ok(Some(Action::General)) };
        let to = self.span(inst.id())?;
        if let Core(op) = operation
            && let Some(parts) = self.parts(op, inst.ty(), operands)?
        {
            return self.gathering(&parts, to);
        }
        let rounding = self.rounding(inst, operation);
        match self.application(operation, Id::slice(operands), inst, rounding) {
            Some(application) => Ok(Some(Action::Apply(application))),
            // The general path rounds to nearest.
            None if rounding != Rounding::default() => Err(Halt::Unsupported),
            None => Ok(Some(Action::General)),
        }
    }

    /// The slots that make up the result of an instruction that computes nothing, in order; `None` for any other.
    /// No slots at all leave it undefined.
    fn parts(&self, op: Op, ty: Id, operands: &[u32]) -> Result<Option<Vec<Span>>, Halt> {
        let size = self.size(ty)?;
        let is_replicated = self.layouts[ty].cooperative.is_some()
            && matches!(op, Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite)
            || matches!(
                op,
                Op::CompositeConstructReplicateEXT
                    | Op::ConstantCompositeReplicateEXT
                    | Op::SpecConstantCompositeReplicateEXT
            );
        Ok(Some(match (op, Id::slice(operands)) {
            (Op::Undef, _) => Vec::new(),
            (_, &[part]) if is_replicated => {
                let part = self.span(part)?;
                vec![part; size.checked_div(part.len as usize).unwrap_or(0)]
            }
            (Op::CopyObject | Op::CopyLogical | Op::ExpectKHR | Op::CooperativeMatrixConvertUseEXT, &[value, ..]) => {
                vec![self.span(value)?]
            }
            (Op::Image, &[sampled]) => vec![self.span(sampled)?.part(0, 1).supported()?],
            (Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite | Op::SampledImage, parts) => {
                parts.iter().map(|&part| self.span(part)).collect::<Result<_, _>>()?
            }
            (Op::CompositeExtract, &[whole, ..]) => {
                match self.start_of(whole, &operands[view::CompositeExtract::INDEXES..]) {
                    Some(start) => vec![self.span(whole)?.part(start, size as u32).supported()?],
                    None => self.span(whole).map(|_| Vec::new())?,
                }
            }
            (Op::CompositeInsert, &[part, whole, ..]) => {
                let part = self.span(part)?;
                let all = self.span(whole)?;
                let start =
                    self.start_of(whole, &operands[view::CompositeInsert::INDEXES..]).ok_or(Halt::OutOfBounds)?;
                let replaced = all.part(start, part.len).supported()?;
                let before = Span { start: all.start, len: replaced.start - all.start };
                let after = Span { start: replaced.start + part.len, len: all.len - before.len - part.len };
                vec![before, part, after]
            }
            (Op::VectorShuffle, &[first, second, ..]) => {
                let first = self.span(first)?;
                let second = self.span(second)?;
                let pick = |&index: &u32| {
                    let of_second = || second.part(index.checked_sub(first.len)?.into(), 1);
                    first.part(index.into(), 1).or_else(of_second).unwrap_or(UNDEFINED)
                };
                operands[view::VectorShuffle::COMPONENTS..].iter().map(pick).collect()
            }
            _ => return Ok(None),
        }))
    }

    /// The first slot of the part that `indices` choose; `None` if specialization has put one out of bounds.
    fn start_of(&self, composite: Id, indices: &[u32]) -> Option<u64> {
        let whole = Part::whole(self.module.type_of(composite), MatrixLayout::default());
        Some(indices.iter().try_fold(whole, |part, &index| self.element(part, index.into()))?.cell)
    }

    fn gathering(&mut self, parts: &[Span], to: Span) -> Result<Option<Action>, Halt> {
        if parts.is_empty() {
            return Ok(None);
        }
        if parts.iter().map(|part| u64::from(part.len)).sum::<u64>() != u64::from(to.len) {
            return Err(Halt::Unsupported);
        }
        let mut moves = Vec::<Move>::new();
        let mut next = to.start;
        for &from in parts.iter().filter(|part| part.len > 0) {
            match moves.last_mut() {
                Some(last) if last.from.start + last.from.len == from.start => last.from.len += from.len,
                _ => moves.push(Move { from, to: next }),
            }
            next += from.len;
        }
        Ok(Some(match moves[..] {
            [only] => Action::Copy(only),
            _ => Action::Gather(Rows::append(&mut self.code.moves, moves)),
        }))
    }

    fn rounding(&self, inst: InstRef<'_>, operation: Operation) -> Rounding {
        let Core(op) = operation else { return Rounding::default() };
        let is_conversion = (Op::ConvertFToU..=Op::FConvert).contains(&op);
        let is_arithmetic =
            matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar);
        let decoration = |decoration| is_conversion.then(|| self.decoration(inst.id(), None, decoration))?;
        let result = self.layouts[inst.ty()].component;
        let is_truncated = (is_conversion || is_arithmetic)
            && matches!(result, Some(float @ Scalar::Float(_)) if self.code.truncated_widths.contains(&float.width()));
        let mode =
            decoration(Decoration::FPRoundingMode).map(FPRoundingMode).or(is_truncated.then_some(FPRoundingMode::RTZ));
        let usual = if matches!(result, Some(Scalar::Int(_))) { FPRoundingMode::RTZ } else { FPRoundingMode::RTE };
        let saturation = decoration(Decoration::SaturatedConversion)
            .or_else(|| decoration(Decoration::SaturatedToLargestFloat8NormalConversionEXT));
        Rounding { mode: mode.filter(|&mode| mode != usual), saturates: saturation.is_some() }
    }

    /// `None` unless one kernel gives each component of the result.
    fn application(
        &mut self,
        operation: Operation,
        operands: &[Id],
        inst: InstRef<'_>,
        rounding: Rounding,
    ) -> Option<Application> {
        let to = self.spans[inst.id()]?;
        let result = self.layouts[inst.ty()].component?;
        let mut application = Application { kernel: 0, to, operands: [Slot::ZERO_AT; 3], strides: [0; 3] };
        let mut scalars = [None; Kernel::MAX_OPERANDS];
        let keeps_components = operation.is_componentwise() || operation == Core(Op::Bitcast);
        for (index, &id) in operands.iter().enumerate() {
            let span = self.spans[id].filter(|span| span.len == 1 || span.len == to.len)?;
            *scalars.get_mut(index)? = Some(self.layouts[self.module.type_of(id)].component?);
            application.operands[index] = span.start;
            application.strides[index] = u8::from(span.len > 1);
        }
        if to.len != 1 && !keeps_components {
            return None;
        }
        // A cooperative matrix of integers is scaled by the same instruction as one of floats.
        let is_integer_scaling = operation == Core(Op::MatrixTimesScalar) && matches!(result, Scalar::Int(_));
        let operation = if is_integer_scaling { Core(Op::IMul) } else { operation };
        application.kernel = self.kernel_number((operation, scalars, result, rounding))?;
        self.code.has_directed_rounding |= rounding.mode.is_some();
        Some(application)
    }

    fn kernel_number(&mut self, key: KernelKey) -> Option<u16> {
        *self.code.kernel_numbers.entry(key).or_insert_with(|| {
            let (operation, operands, result, rounding) = key;
            let number = u16::try_from(self.code.kernels.len()).ok()?;
            let operands = Vec::from_iter(operands.into_iter().flatten());
            self.code.kernels.push(Kernel::new(operation, &operands, result, rounding)?);
            Some(number)
        })
    }
}
