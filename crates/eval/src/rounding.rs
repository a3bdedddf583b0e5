//! Conversions and arithmetic that round in a stated direction, or saturate.

use spirv_kit_ir::grammar::{FPRoundingMode as Mode, Op};

use crate::Operation::{self, Core};
use crate::Scalar::{Float, Int, Narrow};
use crate::kernel::Function;
use crate::{FloatFormat, Kernel, NarrowFormat, Scalar};

/// What an instruction's decorations, or an execution mode, say of its result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rounding {
    /// Without one, a float result rounds to nearest even, and an integer result towards zero.
    pub mode: Option<Mode>,
    /// Whether a conversion gives the end of its result's range for a number beyond it.
    pub saturates: bool,
}

/// `None` if `operation` is not known with this rounding.
pub(crate) fn function(operation: Operation, from: Scalar, to: Scalar, rounding: Rounding) -> Option<Function> {
    let Core(op) = operation else { return None };
    Some(match (op, from, to) {
        (Op::FAdd | Op::FSub, Float(_), Float(_)) => sum,
        (Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar, Float(_), Float(_)) => product,
        (Op::FConvert, Float(_) | Narrow(_), Float(_)) => {
            |kernel, a, _, _| round(kernel, kernel.operands()[0].to_f64(a)?, 0.0)
        }
        (Op::ConvertSToF | Op::ConvertUToF, Int(_), Float(_)) => |kernel, a, _, _| {
            let whole = integer(kernel, a);
            let nearest = whole as f64;
            round(kernel, nearest, (whole - nearest as i128) as f64)
        },
        (Op::ConvertFToS | Op::ConvertFToU, Float(_) | Narrow(_), Int(_)) => to_integer,
        (Op::SConvert | Op::UConvert, Int(_), Int(_)) if rounding.saturates => {
            |kernel, a, _, _| fit(kernel, integer(kernel, a))
        }
        (Op::FConvert | Op::ConvertSToF | Op::ConvertUToF, _, Narrow(NarrowFormat::E4M3 | NarrowFormat::E5M2))
            if rounding.mode.is_none_or(|mode| mode == Mode::RTE) =>
        {
            to_narrow
        }
        _ => return None,
    })
}

fn is_signed(kernel: &Kernel) -> bool {
    matches!(kernel.operation(), Core(Op::ConvertSToF | Op::ConvertFToS | Op::SConvert))
}

fn integer(kernel: &Kernel, bits: u64) -> i128 {
    if is_signed(kernel) { kernel.operands()[0].to_i64(bits).into() } else { bits.into() }
}

fn sum(kernel: &Kernel, a: u64, b: u64, _: u64) -> Option<u64> {
    let a = kernel.result().to_f64(a)?;
    let b = kernel.result().to_f64(b)?;
    let b = if kernel.operation() == Core(Op::FSub) { -b } else { b };
    // Terms that cancel give -0 when rounding down, and +0 otherwise.
    let nearest = if kernel.rounding.mode == Some(Mode::RTN) { -(-a - b) } else { a + b };
    // Knuth's two-sum gives what the addition lost.
    let part_of_b = nearest - a;
    let lost = (a - (nearest - part_of_b)) + (b - part_of_b);
    round(kernel, finite_if(nearest, [a, b], kernel), lost)
}

fn product(kernel: &Kernel, a: u64, b: u64, _: u64) -> Option<u64> {
    let a = kernel.result().to_f64(a)?;
    let b = kernel.result().to_f64(b)?;
    let nearest = a * b;
    let lost = if nearest.is_finite() { libm::fma(a, b, -nearest) } else { 0.0 };
    round(kernel, finite_if(nearest, [a, b], kernel), lost)
}

/// An overflow of `f64` itself stops at the greatest number, unless the mode rounds away from zero on that side.
fn finite_if(result: f64, operands: [f64; 2], kernel: &Kernel) -> f64 {
    let inwards = if result < 0.0 { Mode::RTP } else { Mode::RTN };
    let stops = kernel.rounding.mode.is_some_and(|mode| mode == Mode::RTZ || mode == inwards);
    if stops && operands.iter().all(|operand| operand.is_finite()) { result.clamp(f64::MIN, f64::MAX) } else { result }
}

/// Rounds `number + lost`, where `lost` is below the last place of `number`.
fn round(kernel: &Kernel, number: f64, lost: f64) -> Option<u64> {
    let format: FloatFormat = kernel.result().format()?;
    let bits = format.encode(number);
    let nearest = format.decode(bits);
    // How far the nearest float lies above the exact result.
    let excess = if nearest == number { -lost } else { nearest - number };
    let is_negative = bits & format.sign_bit() != 0;
    let is_too_far_out = if is_negative { excess < 0.0 } else { excess > 0.0 };
    let is_wrong = match kernel.rounding.mode {
        Some(Mode::RTZ) => is_too_far_out,
        Some(Mode::RTP) => excess < 0.0,
        Some(Mode::RTN) => excess > 0.0,
        _ => false,
    };
    Some(match (is_wrong && number.is_finite(), is_too_far_out) {
        (false, _) => bits,
        (true, true) => bits.saturating_sub(1),
        (true, false) => bits + 1,
    })
}

fn to_integer(kernel: &Kernel, a: u64, _: u64, _: u64) -> Option<u64> {
    let number = kernel.operands()[0].to_f64(a).filter(|number| kernel.rounding.saturates || !number.is_nan())?;
    let whole = match kernel.rounding.mode {
        Some(Mode::RTE) => number.round_ties_even(),
        Some(Mode::RTP) => number.ceil(),
        Some(Mode::RTN) => number.floor(),
        _ => number.trunc(),
    };
    // The cast makes zero of a NaN, as a saturating conversion does.
    fit(kernel, whole as i128)
}

fn fit(kernel: &Kernel, whole: i128) -> Option<u64> {
    let mask = kernel.result().mask();
    let greatest = i128::from(if is_signed(kernel) { mask >> 1 } else { mask });
    let least = if is_signed(kernel) { !greatest } else { 0 };
    let clamped = whole.clamp(least, greatest);
    (clamped == whole || kernel.rounding.saturates).then_some(clamped as u64 & mask)
}

fn to_narrow(kernel: &Kernel, a: u64, _: u64, _: u64) -> Option<u64> {
    let number = kernel.operands()[0].to_f64(a).unwrap_or_else(|| integer(kernel, a) as f64);
    let greatest = if kernel.result() == Narrow(NarrowFormat::E4M3) { 448.0 } else { 57344.0 };
    kernel.result().nearest_bits(if kernel.rounding.saturates { number.clamp(-greatest, greatest) } else { number })
}
