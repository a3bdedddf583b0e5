//! Integers and their bits.

use spirv_kit_grammar::{GlslOp, Op};

use super::Lower;
use crate::error::Result;
use crate::msl::features;
use crate::tree::{Args, Base, BinaryOp, Expr, Kind, Number, Program, Ty, Type, UnaryOp};

/// Makes arithmetic on integers of under 32 bits wrap. C++ computes with such scalars as `int`s, so each result is cast
/// back, which also lets overloads find it. Vectors are not promoted, so signed ones are computed as unsigned.
pub(super) fn wrap_narrow_integers(program: &mut Program<'_>) -> Result<()> {
    let is_narrow = |ty: Type| matches!(ty, Type::Number(number) if number.is_integer() && number.bits < 32);
    if !(0..program.type_count()).any(|index| is_narrow(program[Ty::new(index)])) {
        return Ok(());
    }
    program.rewrite(|program, expr| {
        let node = program[expr];
        if !matches!(node.kind, Kind::Binary(_) | Kind::Unary(_)) || !is_narrow(program[node.ty]) {
            return Ok(expr);
        }
        if !program.number_of(expr).is_scalar() {
            return Ok(as_unsigned(program, expr));
        }
        let mut args = program.arg_list(expr);
        // The product of two `ushort`s need not fit an `int`.
        let wide = if node.kind == Kind::Binary(BinaryOp::Mul) { Number::UINT } else { Number::INT };
        if wide == Number::UINT {
            args.iter_mut().for_each(|factor| *factor = program.convert(*factor, wide));
        }
        let wide = program.intern(wide);
        let promoted = program.add(node.kind, wide, &args);
        Ok(program.add(Kind::Convert, node.ty, &[promoted]))
    })
}

/// An operator on signed numbers that may overflow, as the one on unsigned numbers that gives the same bits.
fn as_unsigned(program: &mut Program<'_>, expr: Expr) -> Expr {
    use BinaryOp::{Add, Mul, Sub};
    let kind = program[expr].kind;
    let signed = program.number_of(expr);
    if signed.base != Base::Int || !matches!(kind, Kind::Binary(Add | Sub | Mul) | Kind::Unary(UnaryOp::Negate)) {
        return expr;
    }
    let operands: Args = program.arg_list(expr).into_iter().map(|own| program.with_sign(own, Base::Uint)).collect();
    let ty = program.intern(signed.with_base(Base::Uint));
    let unsigned = program.add(kind, ty, &operands);
    program.convert(unsigned, signed)
}

/// The function for one of Intel's instructions, and the signedness of its operands (MSL 4.1, 6.4).
fn intel_function(op: Op) -> Option<(&'static str, Base)> {
    Some(match op {
        Op::UCountLeadingZerosINTEL => ("clz", Base::Uint),
        Op::UCountTrailingZerosINTEL => ("ctz", Base::Uint),
        Op::AbsISubINTEL => ("absdiff", Base::Int),
        Op::AbsUSubINTEL => ("absdiff", Base::Uint),
        Op::IAddSatINTEL => ("addsat", Base::Int),
        Op::UAddSatINTEL => ("addsat", Base::Uint),
        Op::ISubSatINTEL => ("subsat", Base::Int),
        Op::USubSatINTEL => ("subsat", Base::Uint),
        Op::IAverageINTEL => ("hadd", Base::Int),
        Op::UAverageINTEL => ("hadd", Base::Uint),
        Op::IAverageRoundedINTEL => ("rhadd", Base::Int),
        Op::UAverageRoundedINTEL => ("rhadd", Base::Uint),
        _ => return None,
    })
}

impl Lower<'_, '_, '_> {
    pub(super) fn integer(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b, c, d] = self.program.operands(self.expr);
        Ok(Some(match op {
            Op::BitReverse => self.plain("reverse_bits"),
            Op::BitCount => {
                let count = self.like_first("popcount", &[a]);
                self.as_result(count)
            }
            Op::BitFieldSExtract | Op::BitFieldUExtract => {
                self.need(&features::BIT_FIELDS)?;
                let [offset, count] = [b, c].map(|own| self.unsigned(own));
                self.call("extract_bits", &[a, offset, count])
            }
            Op::BitFieldInsert => {
                self.need(&features::BIT_FIELDS)?;
                let [offset, count] = [c, d].map(|own| self.unsigned(own));
                self.call("insert_bits", &[a, b, offset, count])
            }
            Op::UMulExtended | Op::SMulExtended => self.extended_product(a, b),
            Op::IMul32x16INTEL => self.product_with_low_half(a, b, Base::Int),
            Op::UMul32x16INTEL => self.product_with_low_half(a, b, Base::Uint),
            _ => return Ok(intel_function(op).map(|(name, sign)| self.call_with_sign(name, sign))),
        }))
    }

    /// A function of the instruction's operands, which are taken to have a signedness.
    fn call_with_sign(&mut self, name: &str, sign: Base) -> Expr {
        let operands = self.program.arg_list(self.expr);
        let operands = Args::from_iter(operands.into_iter().map(|operand| self.program.with_sign(operand, sign)));
        let number = self.result().with_base(if name == "absdiff" { Base::Uint } else { sign });
        let result = self.pure(name, number, &operands);
        self.as_result(result)
    }

    fn product_with_low_half(&mut self, a: Expr, b: Expr, sign: Base) -> Expr {
        let low = self.with_component_type(b, Number::scalar(sign, 16));
        let [left, right] = [a, low].map(|factor| self.unsigned(factor));
        let product = self.program.binary(BinaryOp::Mul, left, right);
        self.as_result(product)
    }

    /// The low and the high half of a product.
    fn extended_product(&mut self, a: Expr, b: Expr) -> Expr {
        let [left, right] = [a, b].map(|own| self.program.with_sign(own, Base::Uint));
        let low = self.program.binary(BinaryOp::Mul, left, right);
        let high = self.like_first("mulhi", &[a, b]);
        self.program.pair(self.ty(), low, high)
    }

    /// The number of the lowest or highest bit that is set, or differs from the sign; -1 if there is none.
    pub(super) fn find_bit(&mut self, op: GlslOp, mut value: Expr) -> Expr {
        let number = self.program.number_of(value);
        let [zero, last, none] =
            [0, u64::from(number.bits) - 1, u64::MAX].map(|bits| self.program.literal(number, bits));
        let position = if op == GlslOp::FindILsb {
            let is_zero = self.program.binary(BinaryOp::Equal, value, zero);
            let zeros = self.like_first("ctz", &[value]);
            self.select(is_zero, none, zeros)
        } else {
            if op == GlslOp::FindSMsb {
                let signs = self.program.binary(BinaryOp::ShiftRight, value, last);
                value = self.program.binary(BinaryOp::BitXor, value, signs);
            }
            let zeros = self.like_first("clz", &[value]);
            self.program.binary(BinaryOp::Sub, last, zeros)
        };
        let position =
            if number.bits == self.result().bits { position } else { self.program.with_sign(position, Base::Int) };
        self.as_result(position)
    }
}
