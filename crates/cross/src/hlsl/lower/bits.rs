//! Casts of bits, and functions of them.

use spirv_kit_grammar::Op;

use super::{Lower, helpers};
use crate::error::Result;
use crate::hlsl::ShaderModel;
use crate::tree::{Args, Base, BinaryOp, Expr, Number};

impl Lower<'_, '_, '_> {
    pub(super) fn bits(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a] = self.program.operands(self.expr);
        let result = self.result();
        Ok(Some(match op {
            Op::Bitcast if [self.ty(), self.program[a].ty].iter().all(|&ty| self.program.as_number(ty).is_some()) => {
                self.bit_cast(a, result)?
            }
            Op::BitCount => self.count_bits("countbits", false, a)?,
            Op::BitReverse => {
                self.need(ShaderModel::V5_0, "functions of bits")?;
                let unsigned = self.program.with_sign(a, Base::Uint);
                let reversed = self.call_as("reversebits", result.with_base(Base::Uint), &[unsigned]);
                self.as_result(reversed)
            }
            _ => return Ok(None),
        }))
    }

    /// A function of at least 32 bits that gives a count or a position.
    pub(super) fn count_bits(&mut self, name: &str, is_signed: bool, value: Expr) -> Result<Expr> {
        self.need(ShaderModel::V5_0, "functions of bits")?;
        let base = if is_signed { Base::Int } else { Base::Uint };
        let value = self.program.with_sign(value, base);
        let number = self.program.number_of(value);
        let value = self.program.convert(value, Number { bits: number.bits.max(32), ..number });
        let mut count = self.call_as(name, Number::UINT.with_components(number.components), &[value]);
        // "Not found" is all ones in any width.
        if self.result().bits > 32 {
            count = self.program.with_sign(count, Base::Int);
        }
        Ok(self.as_result(count))
    }

    pub(super) fn bit_cast(&mut self, value: Expr, to: Number) -> Result<Expr> {
        let from = self.program.number_of(value);
        if u32::from(from.bits) * u32::from(from.components) != u32::from(to.bits) * u32::from(to.components) {
            return Err(self.program.error(crate::ErrorKind::Invalid, "the types of a cast differ in size"));
        }
        if from.bits == to.bits && (to.bits < 64 || from.is_integer() == to.is_integer()) {
            return self.same_width(value, to);
        }
        self.need(ShaderModel::V4_0, "casts of bits")?;
        let [from_width, to_width] = [from.bits.min(32), to.bits.min(32)];
        let mut pieces = self.pieces(value)?;
        if from_width < to_width {
            pieces = pieces.chunks((to_width / from_width).into()).map(|group| self.join(group, from_width)).collect();
        } else if from_width > to_width {
            let shifts = |&piece: &Expr| (0..from_width).step_by(to_width.into()).map(move |shift| (piece, shift));
            let cut = |(piece, shift)| self.shifted(BinaryOp::ShiftRight, piece, shift);
            pieces = pieces.iter().flat_map(shifts).map(cut).collect();
        }
        if to.bits < 64 {
            let words = self.program.vector(Number::UINT.with_components(to.components), &pieces);
            let bits = self.program.convert(words, to.with_base(Base::Uint));
            return self.same_width(bits, to);
        }
        let component = |halves: &[Expr]| {
            if !to.is_integer() {
                return self.call_as("asdouble", to.with_components(1), halves);
            }
            let halves = [halves[0], halves[1]].map(|half| self.program.convert(half, to.with_components(1)));
            self.join(&halves, 32)
        };
        let components: Args = pieces.chunks(2).map(component).collect();
        Ok(self.program.vector(to, &components))
    }

    fn shifted(&mut self, op: BinaryOp, value: Expr, bits: u8) -> Expr {
        if bits == 0 { value } else { self.with_constant(op, value, bits.into()) }
    }

    /// Pieces of `width` bits side by side, the first lowest.
    fn join(&mut self, pieces: &[Expr], width: u8) -> Expr {
        (1..).zip(&pieces[1..]).fold(pieces[0], |low, (index, &piece)| {
            let high = self.shifted(BinaryOp::ShiftLeft, piece, index * width);
            self.program.binary(BinaryOp::BitOr, low, high)
        })
    }

    /// The bits of each component as a `uint`, or as two if they are 64.
    fn pieces(&mut self, value: Expr) -> Result<Args> {
        let number = self.program.number_of(value);
        if number.bits < 64 {
            let bits = self.same_width(value, number.with_base(Base::Uint))?;
            let words = self.with_32_bits(bits, Base::Uint);
            return Ok((0..number.components).map(|component| self.program.swizzle(words, [component])).collect());
        }
        let halves = |component| {
            let whole = self.program.swizzle(value, [component]);
            if number.is_integer() {
                let high = self.shifted(BinaryOp::ShiftRight, whole, 32);
                return [whole, high].map(|half| self.with_32_bits(half, Base::Uint));
            }
            let both = self.helper(helpers::UNPACK_DOUBLE, Number::UINT.with_components(2), &[whole]);
            [0, 1].map(|half| self.program.swizzle(both, [half]))
        };
        Ok((0..number.components).flat_map(halves).collect())
    }

    fn same_width(&mut self, value: Expr, to: Number) -> Result<Expr> {
        let from = self.program.number_of(value);
        if from.is_integer() == to.is_integer() {
            return Ok(self.program.convert(value, to));
        }
        if !self.dialect.target.widens(to) {
            self.need_bits()?;
            let names =
                if to.bits == 16 { ["asint16", "asuint16", "asfloat16"] } else { ["asint", "asuint", "asfloat"] };
            let kind = [Base::Int, Base::Uint].iter().position(|&base| base == to.base).unwrap_or(2);
            return Ok(self.call_as(names[kind], to, &[value]));
        }
        self.need(ShaderModel::V4_0, "conversions of 16-bit floats")?;
        let (name, operand, result) = if to.is_integer() {
            ("f32tof16", Base::Float, Number::UINT)
        } else {
            ("f16tof32", Base::Uint, Number::FLOAT)
        };
        let value = self.program.with_sign(value, Base::Uint);
        let value = self.with_32_bits(value, operand);
        let value = self.call_as(name, result.with_components(to.components), &[value]);
        Ok(self.program.convert(value, to))
    }
}
