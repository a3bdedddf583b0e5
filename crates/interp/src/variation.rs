//! The ways in which one conforming device can differ from another.
//!
//! To learn how far a result may move, the module runs again with errors put into its inexact operations. That follows
//! an error through cancellation, conversions and branches, and leaves a result of exact operations no room at all.

use spirv_kit_eval::Operation::{self, Core, Glsl};
use spirv_kit_eval::{FloatFormat, Kernel, Scalar, Shape, Value};
use spirv_kit_ir::grammar::{GlslOp as G, Op};

use crate::seed::Key;

/// How many runs sample the errors.
pub(crate) const SAMPLES: u64 = 16;

/// The default is the run that `eval` defines, with invocations in order.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Variation {
    /// Chooses the errors; `None` for none.
    pub(crate) errors: Option<u64>,
    /// Whether all float arithmetic has errors.
    pub(crate) fast_math: bool,
    /// Whether subnormals become zero, and a NaN or infinity from arithmetic is undefined, as Vulkan allows.
    pub(crate) normal_floats: bool,
    /// Whether offsets in buffers wrap at 32 bits, and past the end reads give zero and writes do nothing.
    pub(crate) robust_buffers: bool,
    /// That of a device, if it is at most 64. Without one, what subgroups give need not be a device's result.
    pub(crate) subgroup_size: Option<u32>,
    /// Whether the last invocation goes first.
    pub(crate) reversed: bool,
    /// Whether the invocations of a subgroup take turns after each step, and not only where they must wait.
    pub(crate) is_in_lockstep: bool,
}

impl Variation {
    pub(crate) fn with_errors(self, fast_math: bool) -> impl Iterator<Item = Self> {
        (0..SAMPLES).map(move |sample| Self { errors: Some(sample), fast_math, ..self })
    }

    pub(crate) fn in_other_orders(self) -> impl Iterator<Item = Self> {
        let orders = [(false, true), (true, false), (true, true)];
        orders.into_iter().map(move |(reversed, is_in_lockstep)| Self { reversed, is_in_lockstep, ..self })
    }

    #[inline]
    pub(crate) fn changes_floats(self) -> bool {
        self.errors.is_some() || self.normal_floats
    }

    /// Whether a kernel can give another result than `eval` does, given that floats change at all.
    pub(crate) fn affects(&self, kernel: &Kernel) -> bool {
        let has_floats =
            kernel.operands().iter().chain([&kernel.result()]).any(|scalar| matches!(scalar, Scalar::Float(_)));
        has_floats && (self.normal_floats || self.fast_math || !kernel.operation().is_exact())
    }

    #[cold]
    pub(crate) fn apply(&self, kernel: &Kernel, mut operands: [u64; Kernel::MAX_OPERANDS]) -> Option<u64> {
        for (bits, &scalar) in operands.iter_mut().zip(kernel.operands()) {
            let operand = Value::new(Shape::scalar(scalar), [Some(*bits)]);
            *bits = self.disturb_operand(kernel.operation(), &operand).component(0)?;
        }
        let [a, b, c] = operands;
        let result = Value::new(Shape::scalar(kernel.result()), [kernel.apply(a, b, c)]);
        self.disturb_result(kernel.operation(), &result).component(0)
    }

    /// Changes an operand in its last place, which stands for the roundings inside a compound operation.
    pub(crate) fn disturb_operand(self, operation: Operation, operand: &Value) -> Value {
        let is_compound = !operation.is_exact() || self.fast_math && matches!(operation, Core(Op::FAdd | Op::FSub));
        self.disturb(operation, operand, |number, format, direction| match number {
            _ if is_compound && number.is_finite() => Some(number * (1.0 + direction * format.epsilon())),
            _ => Some(number),
        })
    }

    /// Moves a result by the error that its operation may have.
    pub(crate) fn disturb_result(self, operation: Operation, result: &Value) -> Value {
        let is_arithmetic = matches!(
            operation,
            Core(Op::FAdd | Op::FSub | Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar | Op::OuterProduct)
                | Core(Op::FConvert | Op::ConvertSToF | Op::ConvertUToF)
        );
        let is_rounded = !operation.is_exact() || is_arithmetic;
        let has_error = !operation.is_exact() || self.fast_math && is_arithmetic;
        let disturbed = self.disturb(operation, result, |number, format, direction| {
            if !number.is_finite() {
                return (!(is_rounded && (self.normal_floats || self.fast_math))).then_some(number);
            }
            if !has_error || direction == 0.0 {
                return Some(number);
            }
            let (ulps, absolute) = match operation {
                // A device can keep more of a tiny number than a narrower format holds.
                Core(Op::FConvert) => (1.0, format.least_normal() * format.epsilon()),
                _ => precision(operation, number),
            };
            // A double need only be as precise as a float.
            let least = if operation.is_exact() { 0.0 } else { FloatFormat::F32.epsilon() };
            Some(number + direction * (ulps * format.epsilon().max(least) * number.abs() + absolute))
        });
        self.choose_sign_of_zeros(operation, disturbed)
    }

    /// Fast math may give a computed zero either sign, which a bitcast to an integer then shows. So of every three
    /// runs, one makes all such zeros positive and one makes them negative.
    fn choose_sign_of_zeros(self, operation: Operation, result: Value) -> Value {
        let zero = match self.errors.filter(|_| self.fast_math && !only_moves(operation)).map(|sample| sample % 3) {
            Some(1) => 0.0,
            Some(2) => -0.0,
            _ => return result,
        };
        let scalar @ Scalar::Float(_) = result.shape().scalar else { return result };
        let choose = |bits| if scalar.to_f64(bits) == Some(0.0) { scalar.nearest_bits(zero) } else { Some(bits) };
        Value::new(result.shape(), result.components().map(|bits| choose(bits?)))
    }

    /// Maps each float component, given a direction of -1, 0 or 1 that is the same for the same number.
    fn disturb(
        self,
        operation: Operation,
        value: &Value,
        change: impl Fn(f64, FloatFormat, f64) -> Option<f64>,
    ) -> Value {
        let scalar = value.shape().scalar;
        let format = match scalar {
            Scalar::Float(format) if !only_moves(operation) => format,
            _ => return value.clone(),
        };
        let disturb_component = |bits: u64| {
            let direction = self.errors.map_or(0.0, |sample| (Key(sample).with(0).with(bits).0 % 3) as f64 - 1.0);
            let number = scalar.to_f64(bits)?;
            let is_flushed = self.normal_floats && format != FloatFormat::F16 && number.abs() < format.least_normal();
            let changed = change(if is_flushed { 0f64.copysign(number) } else { number }, format, direction)?;
            if changed == number || number.is_nan() { Some(bits) } else { scalar.nearest_bits(changed) }
        };
        Value::new(value.shape(), value.components().map(|bits| disturb_component(bits?)))
    }
}

/// Whether an operation hands on bits as they are, on any device.
fn only_moves(operation: Operation) -> bool {
    matches!(
        operation,
        Core(
            Op::Bitcast
                | Op::Select
                | Op::CopyObject
                | Op::CompositeConstruct
                | Op::Transpose
                | Op::VectorExtractDynamic
                | Op::VectorInsertDynamic
        )
    )
}

/// The error that Vulkan allows a result: in units of the last place, and absolute.
fn precision(operation: Operation, result: f64) -> (f64, f64) {
    const TRIGONOMETRIC: f64 = 1.0 / 2048.0;
    const LOGARITHMIC: f64 = 1.0 / 2_097_152.0;
    // Vulkan allows `exp` 3 + 2|x| units, and the exponent of the result bounds |x|.
    let exponent = ((result.to_bits() >> 52) as u32 & 0x7ff).abs_diff(1023);
    let exponential = 3.0 + 2.0 * f64::from(1 + exponent);
    match operation {
        _ if operation.is_exact() => (1.0, 0.0),
        Glsl(G::Sin | G::Cos) => (0.0, TRIGONOMETRIC),
        Glsl(G::Tan) => (3.0, TRIGONOMETRIC * (1.0 + result * result)),
        Glsl(G::Asin | G::Acos | G::Atan | G::Atan2) => (4096.0, 0.0),
        Glsl(G::Log | G::Log2 | G::Asinh | G::Acosh | G::Atanh) => (3.0, LOGARITHMIC),
        Glsl(G::Exp | G::Exp2) => (exponential, 0.0),
        Glsl(G::Pow | G::Sinh | G::Cosh | G::Tanh) => (3.0 * exponential, LOGARITHMIC),
        _ => (2.5, 0.0),
    }
}
