//! Atomic operations. The layout has already made their places atomics.

use spirv_kit_grammar::{GlslOp, Op};

use super::Lower;
use crate::error::Result;
use crate::tree::{Base, BinaryOp, Expr, Kind, Loop, Number, Stmt, Type};
use crate::wgsl::memory::{self, ATOMIC};

impl Lower<'_, '_, '_> {
    pub(super) fn atomic(&mut self, op: Op) -> Result<Option<Expr>> {
        if !memory::is_atomic(op) {
            return Ok(None);
        }
        let [cell, scope, semantics, operand, swapped_in, expected] = self.program.operands(self.expr);
        let number = if op == Op::AtomicStore { self.program.number_of(operand) } else { self.result() };
        if !matches!(self.program.type_of(cell), Type::Word(_)) || number.bits != 32 || !number.is_scalar() {
            return Err(self
                .program
                .unsupported("WGSL has only atomics of 32 bits, in storage buffers and the workgroup"));
        }
        self.check_order_of_atomic(scope, semantics)?;
        let held = memory::number_in(self.program, cell);
        let is_signed = held.base == Base::Int;
        let name = match op {
            Op::AtomicLoad => return Ok(Some(memory::load_cell(self.program, cell, number))),
            Op::AtomicStore => {
                memory::store_cell(self.program, cell, operand);
                return Ok(Some(self.nothing()));
            }
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                let old = self.compare_and_swap(cell, expected, swapped_in)?;
                return Ok(Some(self.program.bit_cast(old, number)));
            }
            Op::AtomicExchange => "atomicExchange",
            Op::AtomicIAdd | Op::AtomicIIncrement => "atomicAdd",
            Op::AtomicISub | Op::AtomicIDecrement => "atomicSub",
            Op::AtomicAnd => "atomicAnd",
            Op::AtomicOr => "atomicOr",
            Op::AtomicXor => "atomicXor",
            Op::AtomicSMin | Op::AtomicUMin if is_signed == (op == Op::AtomicSMin) => "atomicMin",
            Op::AtomicSMax | Op::AtomicUMax if is_signed == (op == Op::AtomicSMax) => "atomicMax",
            _ => return self.by_swapping(op, cell, operand).map(Some),
        };
        let is_by_one = matches!(op, Op::AtomicIIncrement | Op::AtomicIDecrement);
        let operand = if is_by_one { self.program.literal(held, 1) } else { self.program.bit_cast(operand, held) };
        let old = self.call_as(name, held, &[cell, operand]);
        Ok(Some(self.program.bit_cast(old, number)))
    }

    /// Gives what the cell held. WGSL's function may fail although the values are equal, and is then called again.
    fn compare_and_swap(&mut self, cell: Expr, expected: Expr, new: Expr) -> Result<Expr> {
        let program = &mut *self.program;
        let held = memory::number_in(program, cell);
        let [expected, new] = [expected, new].map(|value| program.bit_cast(value, held));
        let ty = program.intern(held);
        let old = program.named_temporary("found", ty);
        let done = program.flag("done");
        let body = program.block(|program| -> Result<()> {
            // The type has no name in WGSL, so its value must not outlive the block, where it gets a `let`.
            let outcome = program.word_type("atomic_compare_exchange_result");
            let attempt = program.intrinsic_with("atomicCompareExchangeWeak", outcome, &[cell, expected, new], ATOMIC);
            let found = program.field(attempt, "old_value", ty);
            let exchanged = program.field(attempt, "exchanged", program[done].ty);
            let differs = program.binary(BinaryOp::NotEqual, found, expected);
            let is_settled = program.binary(BinaryOp::Or, exchanged, differs);
            program.store(old, found);
            program.store(done, is_settled);
            let is_done = program.load(done);
            program.emit(Stmt::branch(is_done, vec![Stmt::Break], Vec::new()));
            Ok(())
        })?;
        program.anchor(expected);
        program.anchor(new);
        program.emit(Stmt::Loop(Box::new(Loop { body, ..Loop::default() })));
        Ok(program.load(old))
    }

    /// An operation on floats, or with the other signedness than the cell's.
    fn by_swapping(&mut self, op: Op, cell: Expr, operand: Expr) -> Result<Expr> {
        let (number, function) = match op {
            Op::AtomicSMin => (Number::INT, Some(GlslOp::SMin)),
            Op::AtomicSMax => (Number::INT, Some(GlslOp::SMax)),
            Op::AtomicUMin => (Number::UINT, Some(GlslOp::UMin)),
            Op::AtomicUMax => (Number::UINT, Some(GlslOp::UMax)),
            Op::AtomicFMinEXT => (Number::FLOAT, Some(GlslOp::FMin)),
            Op::AtomicFMaxEXT => (Number::FLOAT, Some(GlslOp::FMax)),
            _ => (Number::FLOAT, None),
        };
        let held = memory::number_in(self.program, cell);
        let swapping = self.program.start_swapping(held);
        let operands = [swapping.guess, operand].map(|value| self.program.bit_cast(value, number));
        let ty = self.program.intern(number);
        let new = match function {
            Some(function) => {
                let expr = self.program.add(Kind::Glsl(function), ty, &operands);
                Lower { program: self.program, dialect: self.dialect, expr }.standard(function)?
            }
            None => self.program.add(Kind::Binary(BinaryOp::Add), ty, &operands),
        };
        let found = self.compare_and_swap(cell, swapping.guess, new)?;
        let old = self.program.finish_swapping(swapping, found);
        Ok(self.program.bit_cast(old, self.result()))
    }
}
