//! Functions of floats.

use spirv_kit_grammar::{GlslOp, Op};

use super::term::{Term, function};
use super::{FloatTests, Outcome};
use crate::tree::{Base, Kind, Number};

// The fields of a 32-bit float.
const SIGN: u64 = 0x8000_0000;
const EXPONENT: u64 = 0x7F80_0000;
const FRACTION: u64 = 0x007F_FFFF;
const MAGNITUDE: u64 = EXPONENT | FRACTION;
const FRACTION_WIDTH: u64 = 23;

pub(super) fn replace<'w>(kind: Kind, args: &[Term<'w>], tests: FloatTests) -> Option<Outcome<'w>> {
    let value = match (kind, args) {
        (Kind::Op(op @ (Op::IsNan | Op::IsInf)), &[a]) => test(op, a, tests),
        (Kind::Op(Op::QuantizeToF16), &[a]) => function("spvQuantizeToF16", [a], |[a]| quantize(a)),
        (Kind::Op(Op::FMod), &[a, b]) => a - b * (a / b).floor(),
        (Kind::Op(Op::FRem), &[a, b]) => a - b * (a / b).trunc(),
        (Kind::Glsl(GlslOp::Modf | GlslOp::ModfStruct), &[a, ..]) => {
            let whole = a.trunc();
            return Some(Outcome::Two(a - whole, whole));
        }
        (Kind::Glsl(GlslOp::Frexp | GlslOp::FrexpStruct), &[a, ..]) => {
            let wide = a.to(Number::FLOAT);
            let significand = function("spvSignificand", [wide], |[a]| significand(a));
            return Some(Outcome::Two(significand.to(a.number()), function("spvExponent", [wide], |[a]| exponent(a))));
        }
        (Kind::Glsl(op), _) => standard(op, args)?,
        _ => return None,
    };
    Some(Outcome::One(value))
}

fn standard<'w>(op: GlslOp, args: &[Term<'w>]) -> Option<Term<'w>> {
    Some(match (op, args) {
        (GlslOp::Trunc, &[a]) => function("spvTrunc", [a], |[a]| a.sign() * a.abs().floor()),
        // `Round` may take halves either way.
        (GlslOp::Round | GlslOp::RoundEven, &[a]) => function("spvRoundEven", [a], |[a]| round_even(a)),
        (GlslOp::Sinh, &[a]) => function("spvSinh", [a], |[a]| (a.exp() - (-a).exp()) * 0.5),
        (GlslOp::Cosh, &[a]) => function("spvCosh", [a], |[a]| (a.exp() + (-a).exp()) * 0.5),
        (GlslOp::Tanh, &[a]) => function("spvTanh", [a], |[a]| {
            // With a negative exponent, a large operand cannot overflow.
            let decay = (a.abs() * -2.0).exp().named("decay");
            a.sign() * (a.like(1.0) - decay) / (decay + 1.0)
        }),
        // By the magnitude, since the sum would cancel for a negative operand.
        (GlslOp::Asinh, &[a]) => function("spvAsinh", [a], |[a]| a.sign() * (a.abs() + (a * a + 1.0).sqrt()).log()),
        (GlslOp::Acosh, &[a]) => function("spvAcosh", [a], |[a]| (a + (a * a - 1.0).sqrt()).log()),
        (GlslOp::Atanh, &[a]) => function("spvAtanh", [a], |[a]| ((a + 1.0) / (a.like(1.0) - a)).log() * 0.5),
        (GlslOp::Ldexp, &[a, b]) => function("spvLdexp", [a, b.to(Number::INT)], |[a, b]| {
            // In two steps, because the exponent may be 128, and 2^128 is no float.
            let half = (b / 2).named("first");
            a * half.to(a.number()).exp2() * (b - half).to(a.number()).exp2()
        }),
        (GlslOp::NMin, &[a, b]) => min_of_numbers(a, b),
        (GlslOp::NMax, &[a, b]) => max_of_numbers(a, b),
        (GlslOp::NClamp, &[a, low, high]) => min_of_numbers(max_of_numbers(a, low), high),
        (GlslOp::Fma, &[a, b, c]) => a * b + c,
        (GlslOp::Radians, &[a]) => a * 1_f64.to_radians(),
        (GlslOp::Degrees, &[a]) => a * 1_f64.to_degrees(),
        (GlslOp::Length, &[a]) => a.abs(),
        (GlslOp::Distance, &[a, b]) => (a - b).abs(),
        (GlslOp::Normalize, &[a]) => a.sign(),
        (GlslOp::FaceForward, &[normal, incident, reference]) => {
            (reference * incident).less(0.0).select(normal, -normal)
        }
        (GlslOp::Reflect, &[incident, normal]) => incident - normal * incident * normal * 2.0,
        (GlslOp::Refract, &[incident, normal, ratio]) => {
            function("spvRefract", [incident, normal, ratio.to(normal.number())], refract)
        }
        _ => return None,
    })
}

fn round_even(a: Term<'_>) -> Term<'_> {
    // Adding a half first would round twice, and be wrong just below a half and for large numbers.
    let below = a.floor().named("below");
    let rest = (a - below).named("rest");
    let is_odd = (below * 0.5).fract().greater(0.0);
    let goes_up = rest.greater(0.5).or(rest.equals(0.5).and(is_odd));
    below + goes_up.to(a.number())
}

fn min_of_numbers<'w>(a: Term<'w>, b: Term<'w>) -> Term<'w> {
    function("spvNMin", [a, b], |[a, b]| a.is_nan().select(b, b.is_nan().select(a, a.min(b))))
}

fn max_of_numbers<'w>(a: Term<'w>, b: Term<'w>) -> Term<'w> {
    function("spvNMax", [a, b], |[a, b]| a.is_nan().select(b, b.is_nan().select(a, a.max(b))))
}

fn refract([incident, normal, ratio]: [Term<'_>; 3]) -> Term<'_> {
    let one = ratio.like(1.0);
    let cosine = (normal * incident).named("cosine");
    let square = (one - ratio * ratio * (one - cosine * cosine)).named("square");
    let refracted = ratio * incident - (ratio * cosine + square.sqrt()) * normal;
    square.less(0.0).select(ratio.like(0.0), refracted)
}

fn bits_of(float: Term<'_>) -> Term<'_> {
    float.bit_cast(float.number().with_base(Base::Uint))
}

fn float_from(bits: Term<'_>) -> Term<'_> {
    bits.bit_cast(bits.number().with_base(Base::Float))
}

fn test(op: Op, a: Term<'_>, tests: FloatTests) -> Term<'_> {
    let number = a.number();
    if tests == FloatTests::ByComparison {
        let largest = if number.bits == 64 { f64::MAX } else { f32::MAX.into() };
        return if op == Op::IsNan { a.differs_from(a) } else { a.abs().greater(largest) };
    }
    let (magnitude, infinity) = if number.bits == 64 {
        (a.compose(number.components, |index| upper_magnitude(a.part(index))), 0x7FF0_0000)
    } else {
        (bits_of(a.to(Number::FLOAT)) & MAGNITUDE, EXPONENT)
    };
    if op == Op::IsNan { magnitude.greater(infinity) } else { magnitude.equals(infinity) }
}

/// The upper word of a double without its sign, and with its lowest bit set if any bit of the lower word is.
fn upper_magnitude(double: Term<'_>) -> Term<'_> {
    let words = double.bit_cast(Number::UINT.with_components(2));
    (words.part(1) & MAGNITUDE) | words.part(0).min(1)
}

/// Rounds to the nearest 16-bit float, and to the even one of two. What is too small for a normal one becomes zero.
fn quantize(a: Term<'_>) -> Term<'_> {
    const DROPPED_WIDTH: u64 = 13;
    const DROPPED: u64 = (1 << DROPPED_WIDTH) - 1;
    const SMALLEST_NORMAL: u64 = 0x3880_0000;
    const LARGEST: u64 = 0x477F_E000;
    const QUIET_NAN: u64 = 0x7FC0_0000;

    let bits = bits_of(a).named("bits");
    let magnitude = (bits & MAGNITUDE).named("magnitude");
    let is_odd = (magnitude >> DROPPED_WIDTH) & 1;
    let rounded = ((magnitude + DROPPED / 2 + is_odd) & !DROPPED).named("rounded");
    let limited = rounded.greater(LARGEST).select(bits.like(EXPONENT), rounded);
    let flushed = magnitude.less(SMALLEST_NORMAL).select(bits.like(0), limited).named("flushed");
    float_from((bits & SIGN) | magnitude.greater(EXPONENT).select(bits.like(QUIET_NAN), flushed))
}

/// This and the next take a subnormal number as zero, as Vulkan allows and Direct3D does.
fn significand(a: Term<'_>) -> Term<'_> {
    const ONE_HALF: u64 = 0x3F00_0000;
    let bits = bits_of(a).named("bits");
    let is_normal = (bits & EXPONENT).min(1);
    float_from((bits & SIGN) | (((bits & FRACTION) | ONE_HALF) * is_normal))
}

fn exponent(a: Term<'_>) -> Term<'_> {
    /// The significand is below one, so this is one less than the bias of the format.
    const BIAS: u64 = 126;
    let biased = ((bits_of(a) & EXPONENT) >> FRACTION_WIDTH).named("biased");
    ((biased - BIAS) * biased.min(1)).with_sign(Base::Int)
}
