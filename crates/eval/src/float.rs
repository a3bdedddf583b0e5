//! Float operations that work component by component.
//!
//! Each computes in `f64` and rounds to the result's format. For the basic operations that equals rounding once, since
//! `f64` has more than twice the digits of every narrower format.

use std::f64::consts::PI;

use spirv_kit_ir::grammar::{GlslOp as G, Op, OpenClOp as C};

use crate::Operation::{self, Core, Glsl, OpenCl};
use crate::{Call, FloatFormat, Scalar, Value};

pub(crate) fn evaluate(operation: Operation, call: Call<'_>) -> Option<Value> {
    if operation == Core(Op::BFloat16MulAddQCOM) {
        return widening_multiply_add(call);
    }
    let format = call.operands.first()?.shape().scalar.format()?;
    match call.result.scalar {
        Scalar::Bool => comparison(operation, call, format),
        Scalar::Float(result) if result == format => arithmetic(operation, call, format),
        _ => None,
    }
}

/// The product of two bfloat16 numbers fits a 32-bit float, so only the sum is rounded.
fn widening_multiply_add(call: Call<'_>) -> Option<Value> {
    use FloatFormat::{BFloat16, F32};
    let formats = call.operands::<3>()?.map(|operand| operand.shape().scalar.format());
    if formats != [BFloat16, BFloat16, F32].map(Some) || call.result.scalar != Scalar::Float(F32) {
        return None;
    }
    call.componentwise(|[a, b, c]| Some(F32.encode(BFloat16.decode(a) * BFloat16.decode(b) + F32.decode(c))))
}

fn arithmetic(operation: Operation, call: Call<'_>, format: FloatFormat) -> Option<Value> {
    let round = |number| format.round(number);
    match operation {
        Core(Op::FAdd) => call.floats(|[a, b]| a + b),
        Core(Op::FSub) => call.floats(|[a, b]| a - b),
        Core(Op::FMul) => call.floats(|[a, b]| a * b),
        Core(Op::FDiv) | OpenCl(C::half_divide | C::native_divide) => call.floats(|[a, b]| a / b),
        Core(Op::FRem) => call.floats(|[a, b]| (b != 0.0).then(|| libm::fmod(a, b))),
        Core(Op::FMod) => call.floats(|[a, b]| (b != 0.0).then(|| modulo(a, b))),
        Core(Op::FNegate) => call.componentwise(|[a]| Some(a ^ format.sign_bit())),
        Glsl(G::FAbs) | OpenCl(C::fabs) => call.componentwise(|[a]| Some(a & !format.sign_bit())),
        Core(Op::QuantizeToF16) => call.floats(|[a]| match FloatFormat::F16.round(a) {
            tiny if tiny.abs() < FloatFormat::F16.least_normal() => 0f64.copysign(a),
            quantized => quantized,
        }),

        Glsl(G::Round | G::RoundEven) | OpenCl(C::rint) => call.floats(|[a]| a.round_ties_even()),
        OpenCl(C::round) => call.floats(|[a]| a.round()),
        Glsl(G::Trunc) | OpenCl(C::trunc) => call.floats(|[a]| a.trunc()),
        Glsl(G::Floor) | OpenCl(C::floor) => call.floats(|[a]| a.floor()),
        Glsl(G::Ceil) | OpenCl(C::ceil) => call.floats(|[a]| a.ceil()),
        Glsl(G::Fract) => call.floats(|[a]| a - a.floor()),
        Glsl(G::FSign) => call.floats(|[a]| (!a.is_nan()).then(|| if a == 0.0 { 0.0 } else { a.signum() })),
        OpenCl(C::sign) => call.floats(|[a]| if a.is_nan() { 0.0 } else { f64::from(a != 0.0).copysign(a) }),
        OpenCl(C::copysign) => call.floats(|[a, b]| a.copysign(b)),
        OpenCl(C::fdim) => call.floats(|[a, b]| libm::fdim(a, b)),
        OpenCl(C::fmod) => call.floats(|[a, b]| libm::fmod(a, b)),
        OpenCl(C::remainder) => call.floats(|[a, b]| libm::remainder(a, b)),

        Glsl(G::FMin) => call.floats(|all @ [a, b]| are_numbers(&all).then(|| least(a, b))),
        Glsl(G::FMax) => call.floats(|all @ [a, b]| are_numbers(&all).then(|| greatest(a, b))),
        Glsl(G::NMin) | OpenCl(C::fmin | C::fmin_common) => call.floats(|[a, b]| least(a, b)),
        Glsl(G::NMax) | OpenCl(C::fmax | C::fmax_common) => call.floats(|[a, b]| greatest(a, b)),
        Glsl(G::FClamp) => call.floats(|all @ [a, low, high]| clamp(a, low, high).filter(|_| are_numbers(&all))),
        Glsl(G::NClamp) | OpenCl(C::fclamp) => call.floats(|[a, low, high]| clamp(a, low, high)),
        Glsl(G::Step) | OpenCl(C::step) => call.floats(|[edge, a]| if a < edge { 0.0 } else { 1.0 }),
        Glsl(G::FMix) => call.floats(|[a, b, t]| round(a * round(1.0 - t)) + round(b * t)),
        OpenCl(C::mix) => call.floats(|[a, b, t]| a + round(round(b - a) * t)),
        Glsl(G::SmoothStep) | OpenCl(C::smoothstep) => call.floats(|[low, high, a]| {
            let t = ((a - low) / (high - low)).clamp(0.0, 1.0);
            (low < high && !t.is_nan()).then_some(t * t * (3.0 - 2.0 * t))
        }),
        Core(Op::FmaKHR) | Glsl(G::Fma) | OpenCl(C::fma | C::mad) => call.floats(|[a, b, c]| match format {
            FloatFormat::F32 => libm::fmaf(a as f32, b as f32, c as f32).into(),
            _ => libm::fma(a, b, c),
        }),

        Glsl(G::Atan2) => call.floats(|[y, x]| (x != 0.0 || y != 0.0).then(|| libm::atan2(y, x))),
        OpenCl(C::atan2) => call.floats(|[y, x]| libm::atan2(y, x)),
        OpenCl(C::atan2pi) => call.floats(|[y, x]| libm::atan2(y, x) / PI),
        OpenCl(C::hypot) => call.floats(|[a, b]| libm::hypot(a, b)),
        OpenCl(C::pow) => call.floats(|[a, b]| libm::pow(a, b)),
        Glsl(G::Pow) => call.floats(|[a, b]| (a > 0.0 || a == 0.0 && b > 0.0).then(|| libm::pow(a, b))),
        Glsl(G::Ldexp) | OpenCl(C::ldexp) => {
            let exponents = call.operands.get(1)?.shape().scalar.integer()?;
            let greatest_exponent = if format == FloatFormat::F64 { 1024 } else { 128 };
            call.componentwise(|[a, exponent]| {
                let exponent = exponents.to_i64(exponent).clamp(-4096, 4096) as i32;
                let scaled = round(libm::ldexp(format.decode(a), exponent));
                let is_defined = operation != Glsl(G::Ldexp) || scaled.is_finite() && exponent <= greatest_exponent;
                is_defined.then(|| format.encode(scaled))
            })
        }
        _ => {
            let function = function_of_one(operation)?;
            call.floats(|[a]| (!is_outside_domain(operation, a)).then(|| function(a)))
        }
    }
}

fn function_of_one(operation: Operation) -> Option<fn(f64) -> f64> {
    Some(match operation {
        Glsl(G::Radians) | OpenCl(C::radians) => f64::to_radians,
        Glsl(G::Degrees) | OpenCl(C::degrees) => f64::to_degrees,
        Glsl(G::Sin) | OpenCl(C::sin | C::half_sin | C::native_sin) => libm::sin,
        Glsl(G::Cos) | OpenCl(C::cos | C::half_cos | C::native_cos) => libm::cos,
        Glsl(G::Tan) | OpenCl(C::tan | C::half_tan | C::native_tan) => libm::tan,
        Glsl(G::Asin) | OpenCl(C::asin) => libm::asin,
        Glsl(G::Acos) | OpenCl(C::acos) => libm::acos,
        Glsl(G::Atan) | OpenCl(C::atan) => libm::atan,
        Glsl(G::Sinh) | OpenCl(C::sinh) => libm::sinh,
        Glsl(G::Cosh) | OpenCl(C::cosh) => libm::cosh,
        Glsl(G::Tanh) | OpenCl(C::tanh) => libm::tanh,
        Glsl(G::Asinh) | OpenCl(C::asinh) => libm::asinh,
        Glsl(G::Acosh) | OpenCl(C::acosh) => libm::acosh,
        Glsl(G::Atanh) | OpenCl(C::atanh) => libm::atanh,
        Glsl(G::Exp) | OpenCl(C::exp | C::half_exp | C::native_exp) => libm::exp,
        Glsl(G::Exp2) | OpenCl(C::exp2 | C::half_exp2 | C::native_exp2) => libm::exp2,
        Glsl(G::Log) | OpenCl(C::log | C::half_log | C::native_log) => libm::log,
        Glsl(G::Log2) | OpenCl(C::log2 | C::half_log2 | C::native_log2) => libm::log2,
        Glsl(G::Sqrt) | OpenCl(C::sqrt | C::half_sqrt | C::native_sqrt) => f64::sqrt,
        Glsl(G::InverseSqrt) | OpenCl(C::rsqrt | C::half_rsqrt | C::native_rsqrt) => |a| a.sqrt().recip(),
        OpenCl(C::half_recip | C::native_recip) => f64::recip,
        OpenCl(C::exp10 | C::half_exp10 | C::native_exp10) => libm::exp10,
        OpenCl(C::log10 | C::half_log10 | C::native_log10) => libm::log10,
        OpenCl(C::expm1) => libm::expm1,
        OpenCl(C::log1p) => libm::log1p,
        OpenCl(C::cbrt) => libm::cbrt,
        OpenCl(C::erf) => libm::erf,
        OpenCl(C::erfc) => libm::erfc,
        OpenCl(C::tgamma) => libm::tgamma,
        OpenCl(C::lgamma) => libm::lgamma,
        OpenCl(C::asinpi) => |a| libm::asin(a) / PI,
        OpenCl(C::acospi) => |a| libm::acos(a) / PI,
        OpenCl(C::atanpi) => |a| libm::atan(a) / PI,
        _ => return None,
    })
}

/// Where GLSL.std.450 leaves a result undefined. OpenCL.std gives a NaN or an infinity there.
fn is_outside_domain(operation: Operation, a: f64) -> bool {
    match operation {
        Glsl(G::Asin | G::Acos) => a.abs() > 1.0,
        Glsl(G::Acosh) => a < 1.0,
        Glsl(G::Atanh) => a.abs() >= 1.0,
        Glsl(G::Log | G::Log2 | G::InverseSqrt) => a <= 0.0,
        Glsl(G::Sqrt) => a < 0.0,
        _ => false,
    }
}

fn comparison(operation: Operation, call: Call<'_>, format: FloatFormat) -> Option<Value> {
    call.operand_scalar()?;
    let class = |test: &dyn Fn(f64) -> bool| call.componentwise(|[a]| Some(test(format.decode(a)).into()));
    let compare = |if_unordered: bool, test: fn(&f64, &f64) -> bool| {
        call.componentwise(|components| {
            let all @ [a, b] = components.map(|component| format.decode(component));
            Some(if are_numbers(&all) { test(&a, &b) } else { if_unordered }.into())
        })
    };
    let Core(op) = operation else { return None };
    match op {
        Op::IsNan => class(&f64::is_nan),
        Op::IsInf => class(&f64::is_infinite),
        Op::IsFinite => class(&f64::is_finite),
        Op::IsNormal => class(&|a| a.is_finite() && a.abs() >= format.least_normal()),
        Op::SignBitSet => call.componentwise(|[a]| Some((a & format.sign_bit() != 0).into())),
        Op::Ordered => compare(false, |_, _| true),
        Op::Unordered => compare(true, |_, _| false),
        Op::FOrdEqual | Op::FUnordEqual => compare(op == Op::FUnordEqual, f64::eq),
        Op::FOrdNotEqual | Op::LessOrGreater | Op::FUnordNotEqual => compare(op == Op::FUnordNotEqual, f64::ne),
        Op::FOrdLessThan | Op::FUnordLessThan => compare(op == Op::FUnordLessThan, f64::lt),
        Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => compare(op == Op::FUnordLessThanEqual, f64::le),
        Op::FOrdGreaterThan | Op::FUnordGreaterThan => compare(op == Op::FUnordGreaterThan, f64::gt),
        Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => compare(op == Op::FUnordGreaterThanEqual, f64::ge),
        _ => None,
    }
}

fn are_numbers(all: &[f64]) -> bool {
    !all.iter().any(|a| a.is_nan())
}

/// The remainder with the sign of the divisor. A zero is positive, as in `a - b * floor(a / b)`.
fn modulo(a: f64, b: f64) -> f64 {
    match libm::fmod(a, b) {
        0.0 => 0.0,
        remainder if (remainder < 0.0) != (b < 0.0) => remainder + b,
        remainder => remainder,
    }
}

/// The lesser, where -0 is less than +0 and a NaN gives way to a number.
fn least(a: f64, b: f64) -> f64 {
    if a.is_nan() || !b.is_nan() && b.total_cmp(&a).is_lt() { b } else { a }
}

fn greatest(a: f64, b: f64) -> f64 {
    -least(-a, -b)
}

fn clamp(a: f64, low: f64, high: f64) -> Option<f64> {
    if low > high { None } else { Some(least(greatest(a, low), high)) }
}

impl Call<'_> {
    fn floats<const N: usize, R: Into<Option<f64>>>(self, function: impl Fn([f64; N]) -> R) -> Option<Value> {
        let format = self.operand_scalar()?.format()?;
        self.componentwise(|components| {
            Some(format.encode(function(components.map(|component| format.decode(component))).into()?))
        })
    }
}
