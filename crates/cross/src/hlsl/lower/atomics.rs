//! Atomic operations and barriers.

use spirv_kit_grammar::{Effects, MemorySemantics as Semantics, Op, Scope};

use super::Lower;
use crate::error::Result;
use crate::hlsl::ShaderModel;
use crate::hlsl::memory;
use crate::tree::{Args, Base, BinaryOp, Expr, Number, Ty, UnaryOp};

/// What an atomic function works on.
struct Cell {
    /// A place or texel, or a buffer and an address.
    args: Args,
    /// The type that the functions take and give.
    number: Number,
}

impl Lower<'_, '_, '_> {
    pub(super) fn synchronization(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b, c] = self.program.operands(self.expr);
        let name = match op {
            Op::ControlBarrier => {
                // The lanes of a wave run together.
                let waits = Scope(self.known(a)?) != Scope::Subgroup;
                self.barrier(Scope(self.known(b)?), Semantics(self.known(c)?), waits)?;
                return Ok(Some(self.nothing()));
            }
            Op::MemoryBarrier => {
                self.barrier(Scope(self.known(a)?), Semantics(self.known(b)?), false)?;
                return Ok(Some(self.nothing()));
            }
            Op::AtomicIAdd | Op::AtomicISub | Op::AtomicIIncrement | Op::AtomicIDecrement | Op::AtomicFAddEXT => "Add",
            Op::AtomicStore | Op::AtomicExchange => "Exchange",
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => "CompareExchange",
            Op::AtomicSMin | Op::AtomicUMin | Op::AtomicFMinEXT => "Min",
            Op::AtomicSMax | Op::AtomicUMax | Op::AtomicFMaxEXT => "Max",
            Op::AtomicAnd => "And",
            Op::AtomicOr | Op::AtomicLoad => "Or",
            Op::AtomicXor => "Xor",
            _ => return Ok(None),
        };
        self.need(ShaderModel::V5_0, "atomic operations")?;
        let barrier = |lower: &mut Self, scope, semantics| lower.barrier(scope, semantics, false);
        self.between_barriers(barrier, |lower| lower.atomic(op, name, a)).map(Some)
    }

    pub(super) fn is_in_buffer(&self, place: Expr) -> bool {
        self.program.root(place).is_some_and(|var| self.dialect.is_addressed(self.program, var))
    }

    fn cell(&mut self, place: Expr) -> Result<Cell> {
        let number = self.program.number_of(place);
        if number.bits < 32 || !number.is_scalar() {
            return Err(self.program.unsupported("HLSL has no atomic operations on this type"));
        }
        if number.bits == 64 {
            self.need(ShaderModel::V6_6, "atomic operations on 64 bits")?;
        }
        if !self.is_in_buffer(place) {
            if !number.is_integer() {
                return Err(self
                    .program
                    .unsupported("HLSL has atomic operations on floats only in byte-address buffers"));
            }
            return Ok(Cell { args: Args::from_slice(&[place]), number });
        }
        let (buffer, address) = memory::locate(self.program, self.dialect, place)?;
        let args = Args::from_slice(&[buffer, memory::distance(self.program, &address, 1)]);
        Ok(Cell { args, number: number.with_base(Base::Uint) })
    }

    fn atomic(&mut self, op: Op, name: &str, place: Expr) -> Result<Expr> {
        let [_, _, _, value, new, expected] = self.program.operands(self.expr);
        let mut cell = self.cell(place)?;
        let number = self.program.number_of(place);
        let meant = match op {
            Op::AtomicSMin | Op::AtomicSMax => number.with_base(Base::Int),
            Op::AtomicUMin | Op::AtomicUMax => number.with_base(Base::Uint),
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => number,
            _ => cell.number,
        };
        // In a buffer, the operand's type says whether the comparison is signed.
        if cell.args.len() == 2 && meant.is_integer() {
            cell.number = meant;
        }
        let mut values = match op {
            Op::AtomicLoad => vec![self.program.literal(meant, 0)],
            Op::AtomicIIncrement => vec![self.program.literal(meant, 1)],
            Op::AtomicIDecrement => vec![self.program.literal(meant, u64::MAX)],
            Op::AtomicISub => vec![self.program.unary(UnaryOp::Negate, value)],
            _ if name == "CompareExchange" => vec![expected, new],
            _ => vec![value],
        };
        for value in &mut values {
            *value = self.bit_cast(*value, meant)?;
        }
        let old = if meant == cell.number {
            self.interlocked(name, &cell, &values)
        } else {
            self.swap_until_done(name, &cell, values[0])?
        };
        self.bit_cast(old, number)
    }

    /// Emits the operation, and gives the value that it found.
    fn interlocked(&mut self, name: &str, cell: &Cell, values: &[Expr]) -> Expr {
        let old = self.out_argument("old", cell.number);
        let is_method = cell.args.len() == 2;
        let name = format!("Interlocked{name}{}", if is_method && cell.number.bits == 64 { "64" } else { "" });
        let args: Args = cell.args.iter().chain(values).copied().chain([old]).collect();
        if is_method {
            self.run_method(&name, &args);
        } else {
            let call = self.program.intrinsic_with(&name, Ty::default(), &args, Effects::READS | Effects::WRITES);
            self.program.anchor(call);
        }
        self.program.load(old)
    }

    /// An operation on floats, or with another signedness than that of the memory.
    fn swap_until_done(&mut self, name: &str, cell: &Cell, value: Expr) -> Result<Expr> {
        let meant = self.program.number_of(value);
        self.program.anchor(value);
        let swap = self.program.start_swapping(cell.number);
        let current = self.bit_cast(swap.guess, meant)?;
        let new = match name {
            "Add" => self.program.binary(BinaryOp::Add, current, value),
            _ => self.program.intrinsic(&name.to_lowercase(), self.program[value].ty, &[current, value]),
        };
        let new = self.bit_cast(new, cell.number)?;
        let found = self.interlocked("CompareExchange", cell, &[swap.guess, new]);
        Ok(self.program.finish_swapping(swap, found))
    }

    fn barrier(&mut self, scope: Scope, mut semantics: Semantics, waits: bool) -> Result<()> {
        if scope == Scope::Invocation {
            semantics = Semantics(0);
        }
        let is_shared = semantics.intersects(Semantics::WorkgroupMemory) && self.program.entry.workgroup_size.is_some();
        let memory = match (semantics.intersects(Semantics::UniformMemory | Semantics::ImageMemory), is_shared) {
            (true, true) => "All",
            (true, false) => "Device",
            (false, false) if !waits => return Ok(()),
            (false, _) => "Group",
        };
        self.need(ShaderModel::V4_0, "barriers")?;
        let name = format!("{memory}MemoryBarrier{}", if waits { "WithGroupSync" } else { "" });
        let barrier = self.program.intrinsic_with(&name, Ty::default(), &[], Effects::ALL);
        self.program.anchor(barrier);
        Ok(())
    }
}
