//! Integer, bit and Boolean operations.
//!
//! Components are widened to 128 bits, where no sum or product of two overflows, and results are cut to their width.

use spirv_kit_ir::grammar::{GlslOp as G, Op, OpenClOp as C};

use crate::Operation::{self, Core, Glsl, OpenCl};
use crate::{Call, Scalar, Shape, Value, components_at};

/// How the bits of an operand are read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    Signed,
    Unsigned,
}

pub(crate) fn evaluate(operation: Operation, call: Call<'_>) -> Option<Value> {
    let scalar = call.operands.first()?.shape().scalar;
    match (scalar, call.result.scalar) {
        (Scalar::Int(_), Scalar::Int(_)) => arithmetic(operation, call, scalar),
        (Scalar::Int(_), Scalar::Bool) => comparison(operation, call),
        (Scalar::Bool, Scalar::Bool) => logic(operation, call),
        _ => None,
    }
}

fn arithmetic(operation: Operation, call: Call<'_>, scalar: Scalar) -> Option<Value> {
    let width = scalar.width();
    let ones = u128::from(scalar.mask());
    let greatest = i128::from(scalar.mask() >> 1);
    let saturate = |number: i128| number.clamp(!greatest, greatest);
    // The least integer has no quotient by -1 that fits.
    let divides = |a: i128, b: i128| b != 0 && (a, b) != (!greatest, -1);
    let highest_bit = |a: u128| a.checked_ilog2().map_or(ones, u128::from);
    let fit_24_signed = |a: i128, b: i128| [a, b].iter().all(|factor| (-1 << 23..1 << 23).contains(factor));
    match operation {
        Core(Op::IAdd) => call.unsigned(|[a, b]| a + b),
        Core(Op::ISub) => call.signed(|[a, b]| a - b),
        Core(Op::IMul) => call.absorbing(0, u64::wrapping_mul),
        Core(Op::SNegate) => call.signed(|[a]| -a),
        Core(Op::UDiv) => call.unsigned(|[a, b]| a.checked_div(b)),
        Core(Op::UMod) => call.unsigned(|[a, b]| a.checked_rem(b)),
        Core(Op::SDiv) => call.signed(|[a, b]| divides(a, b).then(|| a / b)),
        Core(Op::SRem) => call.signed(|[a, b]| divides(a, b).then(|| a % b)),
        Core(Op::SMod) => call.signed(|[a, b]| divides(a, b).then(|| (a % b + b) % b)),

        Core(Op::Not) => call.unsigned(|[a]| !a),
        Core(Op::BitwiseAnd) => call.absorbing(0, |a, b| a & b),
        Core(Op::BitwiseOr) => call.absorbing(scalar.mask(), |a, b| a | b),
        Core(Op::BitwiseXor) => call.unsigned(|[a, b]| a ^ b),
        Core(Op::ShiftLeftLogical) => call.shift(|a, by| a << by),
        Core(Op::ShiftRightLogical) => call.shift(|a, by| a >> by),
        Core(Op::ShiftRightArithmetic) => call.shift(|a, by| (scalar.to_i64(a) >> by) as u64),
        Core(Op::BitReverse) => call.unsigned(|[a]| a.reverse_bits() >> (128 - width)),
        Core(Op::BitCount) | OpenCl(C::popcount) => call.componentwise(|[a]| Some(a.count_ones().into())),
        Core(Op::BitFieldInsert) => call.bit_field(|[base, insert], offset, count| {
            let field = ((1 << count) - 1) << offset;
            base & !field | insert << offset & field
        }),
        Core(Op::BitFieldUExtract) => call.bit_field(|[base], offset, count| base >> offset & ((1 << count) - 1)),
        Core(Op::BitFieldSExtract) => call.bit_field(|[base], offset, count| match count {
            0 => 0,
            _ => Scalar::Int(count as u8).to_i64((base >> offset) as u64) as u128,
        }),
        Glsl(G::FindILsb) => call.unsigned(|[a]| highest_bit(a & a.wrapping_neg())),
        Glsl(G::FindUMsb) => call.unsigned(|[a]| highest_bit(a)),
        Glsl(G::FindSMsb) => call.signed(|[a]| highest_bit(a.max(!a) as u128) as i128),
        OpenCl(C::clz) => call.unsigned(|[a]| u128::from(a.leading_zeros() + width - 128)),
        OpenCl(C::ctz) => call.unsigned(|[a]| u128::from(a.trailing_zeros().min(width))),
        OpenCl(C::rotate) => call.unsigned(|[a, by]| (a << width | a) << (by % u128::from(width)) >> width),

        Glsl(G::SAbs) | OpenCl(C::s_abs) => call.signed(|[a]| a.abs()),
        OpenCl(C::u_abs) => call.unsigned(|[a]| a),
        Glsl(G::SSign) => call.signed(|[a]| a.signum()),
        Glsl(G::UMin) | OpenCl(C::u_min) => call.unsigned(|[a, b]| a.min(b)),
        Glsl(G::UMax) | OpenCl(C::u_max) => call.unsigned(|[a, b]| a.max(b)),
        Glsl(G::SMin) | OpenCl(C::s_min) => call.signed(|[a, b]| a.min(b)),
        Glsl(G::SMax) | OpenCl(C::s_max) => call.signed(|[a, b]| a.max(b)),
        Glsl(G::UClamp) | OpenCl(C::u_clamp) => {
            call.unsigned(|[a, low, high]| (low <= high).then(|| a.clamp(low, high)))
        }
        Glsl(G::SClamp) | OpenCl(C::s_clamp) => call.signed(|[a, low, high]| (low <= high).then(|| a.clamp(low, high))),

        OpenCl(C::s_abs_diff) => call.signed(|[a, b]| (a - b).abs()),
        OpenCl(C::u_abs_diff) => call.unsigned(|[a, b]| a.abs_diff(b)),
        OpenCl(C::s_add_sat) => call.signed(|[a, b]| saturate(a + b)),
        OpenCl(C::u_add_sat) => call.unsigned(|[a, b]| (a + b).min(ones)),
        OpenCl(C::s_sub_sat) => call.signed(|[a, b]| saturate(a - b)),
        OpenCl(C::u_sub_sat) => call.unsigned(|[a, b]| a.saturating_sub(b)),
        OpenCl(C::s_mad_sat) => call.signed(|[a, b, c]| saturate(a * b + c)),
        OpenCl(C::u_mad_sat) => call.unsigned(|[a, b, c]| (a * b + c).min(ones)),
        OpenCl(C::s_hadd) => call.signed(|[a, b]| (a + b) >> 1),
        OpenCl(C::u_hadd) => call.unsigned(|[a, b]| (a + b) >> 1),
        OpenCl(C::s_rhadd) => call.signed(|[a, b]| (a + b + 1) >> 1),
        OpenCl(C::u_rhadd) => call.unsigned(|[a, b]| (a + b + 1) >> 1),
        OpenCl(C::s_mul_hi) => call.signed(|[a, b]| (a * b) >> width),
        OpenCl(C::u_mul_hi) => call.unsigned(|[a, b]| (a * b) >> width),
        OpenCl(C::s_mad_hi) => call.signed(|[a, b, c]| ((a * b) >> width) + c),
        OpenCl(C::u_mad_hi) => call.unsigned(|[a, b, c]| ((a * b) >> width) + c),
        OpenCl(C::s_mul24) => call.signed(|[a, b]| fit_24_signed(a, b).then_some(a * b)),
        OpenCl(C::u_mul24) => call.unsigned(|[a, b]| (a | b < 1 << 24).then_some(a * b)),
        OpenCl(C::s_mad24) => call.signed(|[a, b, c]| fit_24_signed(a, b).then_some(a * b + c)),
        OpenCl(C::u_mad24) => call.unsigned(|[a, b, c]| (a | b < 1 << 24).then_some(a * b + c)),
        OpenCl(C::s_upsample | C::u_upsample) if call.result.scalar.width() == 2 * width => {
            call.componentwise(|[high, low]| Some(high << width | low))
        }

        Core(Op::SDot) => call.dot([Sign::Signed; 2]),
        Core(Op::UDot) => call.dot([Sign::Unsigned; 2]),
        Core(Op::SUDot) => call.dot([Sign::Signed, Sign::Unsigned]),
        Core(Op::SDotAccSat) => call.saturating_dot([Sign::Signed; 2]),
        Core(Op::UDotAccSat) => call.saturating_dot([Sign::Unsigned; 2]),
        Core(Op::SUDotAccSat) => call.saturating_dot([Sign::Signed, Sign::Unsigned]),
        _ => None,
    }
}

fn comparison(operation: Operation, call: Call<'_>) -> Option<Value> {
    let scalar = call.operand_scalar()?;
    let unsigned = |test: fn(&u64, &u64) -> bool| call.componentwise(|[a, b]| Some(test(&a, &b).into()));
    let signed = |test: fn(&i64, &i64) -> bool| {
        call.componentwise(|[a, b]| Some(test(&scalar.to_i64(a), &scalar.to_i64(b)).into()))
    };
    match operation {
        Core(Op::IEqual) => unsigned(u64::eq),
        Core(Op::INotEqual) => unsigned(u64::ne),
        Core(Op::ULessThan) => unsigned(u64::lt),
        Core(Op::ULessThanEqual) => unsigned(u64::le),
        Core(Op::UGreaterThan) => unsigned(u64::gt),
        Core(Op::UGreaterThanEqual) => unsigned(u64::ge),
        Core(Op::SLessThan) => signed(i64::lt),
        Core(Op::SLessThanEqual) => signed(i64::le),
        Core(Op::SGreaterThan) => signed(i64::gt),
        Core(Op::SGreaterThanEqual) => signed(i64::ge),
        _ => None,
    }
}

fn logic(operation: Operation, call: Call<'_>) -> Option<Value> {
    // One component with the deciding value settles the result, whatever the others are.
    let reduce = |deciding: u64| {
        let [vector] = call.operands()?;
        let is_decided = vector.components().any(|component| component == Some(deciding));
        let result = if is_decided { Some(deciding) } else { vector.is_defined().then_some(1 - deciding) };
        (call.result.len() == 1).then(|| call.build(|_| result))
    };
    match operation {
        Core(Op::LogicalNot) => call.unsigned(|[a]| !a),
        Core(Op::LogicalAnd) => call.absorbing(0, |a, b| a & b),
        Core(Op::LogicalOr) => call.absorbing(1, |a, b| a | b),
        Core(Op::LogicalEqual) => call.unsigned(|[a, b]| !(a ^ b)),
        Core(Op::LogicalNotEqual) => call.unsigned(|[a, b]| a ^ b),
        Core(Op::Any) => reduce(1),
        Core(Op::All) => reduce(0),
        _ => None,
    }
}

impl Call<'_> {
    fn unsigned<const N: usize, R: Into<Option<u128>>>(self, function: impl Fn([u128; N]) -> R) -> Option<Value> {
        self.operand_scalar().filter(|&scalar| scalar == self.result.scalar)?;
        self.componentwise(|components| Some(function(components.map(u128::from)).into()? as u64))
    }

    fn signed<const N: usize, R: Into<Option<i128>>>(self, function: impl Fn([i128; N]) -> R) -> Option<Value> {
        let scalar = self.operand_scalar().filter(|&scalar| scalar == self.result.scalar)?;
        self.componentwise(|components| {
            Some(function(components.map(|component| scalar.to_i64(component).into())).into()? as u64)
        })
    }

    /// An operation that gives `absorber` if either operand is that, even if the other is undefined.
    fn absorbing(self, absorber: u64, function: impl Fn(u64, u64) -> u64) -> Option<Value> {
        let [a, b] = self.operands()?;
        (a.shape() == self.result && b.shape() == self.result).then(|| {
            self.build(|index| match (a.component(index), b.component(index)) {
                (Some(a), Some(b)) => Some(function(a, b)),
                (a, b) => a.or(b).filter(|&defined| defined == absorber),
            })
        })
    }

    fn shift(self, function: impl Fn(u64, u64) -> u64) -> Option<Value> {
        let [base, amount] = self.operands()?;
        amount.shape().scalar.integer().filter(|_| base.shape() == self.result)?;
        self.componentwise(|[base, by]| (by < self.result.scalar.width().into()).then(|| function(base, by)))
    }

    /// An operation on `N` values, followed by a scalar offset and count.
    fn bit_field<const N: usize>(self, function: impl Fn([u128; N], u64, u64) -> u128) -> Option<Value> {
        let (&values, &[offset, count]) = self.operands.split_first_chunk::<N>()? else { return None };
        (offset.is_index() && count.is_index() && values.iter().all(|value| value.shape() == self.result)).then(|| {
            self.build(|index| {
                let offset = offset.component(0)?;
                let count = count.component(0)?;
                offset.checked_add(count).filter(|&end| end <= self.result.scalar.width().into())?;
                Some(function(components_at(values, index)?.map(u128::from), offset, count) as u64)
            })
        })
    }

    fn dot(self, signs: [Sign; 2]) -> Option<Value> {
        let mut factors = dot_factors(self.operands()?, signs)?;
        let add = |sum: u64, pair: Option<[i128; 2]>| pair.map(|[a, b]| sum.wrapping_add(a.wrapping_mul(b) as u64));
        let sum = factors.try_fold(0, add);
        (self.result.len() == 1).then(|| self.build(|_| sum))
    }

    /// Only the last addition, that of the accumulator, saturates. If another step overflows, the result is undefined.
    fn saturating_dot(self, signs: [Sign; 2]) -> Option<Value> {
        let [a, b, accumulator] = self.operands()?;
        let mut factors = dot_factors([a, b], signs)?;
        let scalar = self.result.scalar;
        let result_sign = signs[0];
        let highest = i128::from(if result_sign == Sign::Signed { scalar.mask() >> 1 } else { scalar.mask() });
        let lowest = if result_sign == Sign::Signed { -highest - 1 } else { 0 };
        let fitting = |number: i128| (lowest..=highest).contains(&number).then_some(number);
        let add = |sum: i128, pair: Option<[i128; 2]>| {
            let [a, b] = pair?;
            fitting(sum + fitting(a.checked_mul(b)?)?)
        };
        let total = factors.try_fold(0, add).zip(accumulator.component(0));
        let total = total.map(|(sum, bits)| (sum + extend(scalar, bits, result_sign)).clamp(lowest, highest) as u64);
        (self.result.len() == 1 && accumulator.shape() == self.result).then(|| self.build(|_| total))
    }
}

fn extend(scalar: Scalar, bits: u64, sign: Sign) -> i128 {
    if sign == Sign::Signed { scalar.to_i64(bits).into() } else { bits.into() }
}

/// The pairs of factors in a dot product of two vectors, or of two 32-bit scalars that each pack four bytes.
fn dot_factors(operands: [&Value; 2], signs: [Sign; 2]) -> Option<impl Iterator<Item = Option<[i128; 2]>>> {
    let shape = operands[0].shape();
    let is_packed = shape == Shape::scalar(Scalar::Int(32));
    let scalar = if is_packed { Scalar::Int(8) } else { shape.scalar };
    let count = if is_packed { 4 } else { shape.len() };
    let factor = move |side: usize, index: usize| {
        let value = operands[side];
        let bits = if is_packed { value.component(0)? >> (8 * index) & 0xff } else { value.component(index)? };
        Some(extend(scalar, bits, signs[side]))
    };
    (operands[1].shape() == shape).then(|| (0..count).map(move |index| Some([factor(0, index)?, factor(1, index)?])))
}
