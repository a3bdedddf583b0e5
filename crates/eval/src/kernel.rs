//! An operation on one component, chosen once and then applied many times.
//!
//! The commonest operations get a function of their own. The rest go through [`evaluate`], which a test holds those
//! functions to.

use spirv_kit_ir::grammar::{GlslOp as G, Op};

use crate::Operation::{self, Core, Glsl};
use crate::{FloatFormat, Rounding, Scalar, Shape, Value, evaluate, rounding};

pub(crate) type Function = fn(&Kernel, u64, u64, u64) -> Option<u64>;

/// What an operation of up to three operands does to one component of each.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    function: Function,
    is_direct: bool,
    operation: Operation,
    operands: [Scalar; Self::MAX_OPERANDS],
    operand_count: u8,
    result: Scalar,
    /// That of the result.
    mask: u64,
    pub(crate) rounding: Rounding,
}

impl Kernel {
    /// The most operands that a kernel has.
    pub const MAX_OPERANDS: usize = 3;

    /// `None` if [`evaluate`] does not know the operation on these scalars, or the rounding is not known for it.
    pub fn new(operation: Operation, operands: &[Scalar], result: Scalar, rounding: Rounding) -> Option<Self> {
        let mut padded = [Scalar::Bool; Self::MAX_OPERANDS];
        padded.get_mut(..operands.len())?.copy_from_slice(operands);
        let direct = match rounding == Rounding::default() {
            true => direct_function(operation, *operands.first()?, result),
            false => Some(rounding::function(operation, *operands.first()?, result, rounding)?),
        };
        let kernel = Self {
            function: direct.unwrap_or(|kernel, a, b, c| kernel.evaluate([Some(a), Some(b), Some(c)])?),
            is_direct: direct.is_some(),
            operation,
            operands: padded,
            operand_count: operands.len() as u8,
            result,
            mask: result.mask(),
            rounding,
        };
        kernel.evaluate([None; 3]).map(|_| kernel)
    }

    /// The bits of the result, or `None` where it is undefined. Operands beyond the last are ignored.
    #[inline]
    pub fn apply(&self, a: u64, b: u64, c: u64) -> Option<u64> {
        (self.function)(self, a, b, c)
    }

    /// The result where an operand is undefined. A few operations have one all the same, such as a product with zero.
    pub fn apply_to_undefined(&self, operands: [Option<u64>; Self::MAX_OPERANDS]) -> Option<u64> {
        match self.operation {
            Core(Op::IMul | Op::BitwiseAnd | Op::BitwiseOr | Op::LogicalAnd | Op::LogicalOr | Op::Select) => {
                self.evaluate(operands)?
            }
            _ => None,
        }
    }

    /// What it does.
    #[inline]
    pub fn operation(&self) -> Operation {
        self.operation
    }

    /// The type of each operand.
    #[inline]
    pub fn operands(&self) -> &[Scalar] {
        &self.operands[..self.operand_count.into()]
    }

    /// The type of the result.
    #[inline]
    pub fn result(&self) -> Scalar {
        self.result
    }

    /// Whether it has a function of its own, and so is many times faster than [`evaluate`].
    pub fn is_direct(&self) -> bool {
        self.is_direct
    }

    fn evaluate(&self, operands: [Option<u64>; Self::MAX_OPERANDS]) -> Option<Option<u64>> {
        let [a, b, c] = [0, 1, 2].map(|index| Value::new(Shape::scalar(self.operands[index]), [operands[index]]));
        let operands = &[&a, &b, &c][..self.operand_count.into()];
        Some(evaluate(self.operation, Shape::scalar(self.result), operands)?.component(0))
    }

    #[inline]
    fn signed(&self, bits: u64) -> i64 {
        self.operands[0].to_i64(bits)
    }

    #[inline]
    fn number(&self, bits: u64) -> Option<f64> {
        Some(self.operands[0].format()?.decode(bits))
    }

    #[inline]
    fn nearest(&self, number: f64) -> Option<u64> {
        Some(self.result.format()?.encode(number))
    }

    #[inline]
    fn shift(&self, by: u64) -> Option<u64> {
        (by < self.mask.count_ones().into()).then_some(by)
    }
}

fn direct_function(operation: Operation, first: Scalar, result: Scalar) -> Option<Function> {
    match (operation, first, result) {
        (Core(Op::Select), ..) => Some(|_, condition, a, b| Some(if condition != 0 { a } else { b })),
        (Core(Op::Bitcast), ..) => Some(|_, a, _, _| Some(a)),
        (_, Scalar::Int(..=32), Scalar::Float(_)) => integer_to_float(operation),
        (_, Scalar::Bool | Scalar::Int(_), Scalar::Bool | Scalar::Int(_)) => on_integers(operation),
        (_, Scalar::Float(format), Scalar::Bool | Scalar::Float(_)) => on_floats(operation, format),
        _ => None,
    }
}

fn integer_to_float(operation: Operation) -> Option<Function> {
    Some(match operation {
        Core(Op::ConvertUToF) => |kernel, a, _, _| kernel.nearest(a as f64),
        Core(Op::ConvertSToF) => |kernel, a, _, _| kernel.nearest(kernel.signed(a) as f64),
        _ => return None,
    })
}

fn on_integers(operation: Operation) -> Option<Function> {
    Some(match operation {
        Core(Op::IAdd) => |kernel, a, b, _| Some(a.wrapping_add(b) & kernel.mask),
        Core(Op::ISub) => |kernel, a, b, _| Some(a.wrapping_sub(b) & kernel.mask),
        Core(Op::IMul) => |kernel, a, b, _| Some(a.wrapping_mul(b) & kernel.mask),
        Core(Op::UDiv) => |_, a, b, _| a.checked_div(b),
        Core(Op::UMod) => |_, a, b, _| a.checked_rem(b),
        Core(Op::Not | Op::LogicalNot) => |kernel, a, _, _| Some(!a & kernel.mask),
        Core(Op::BitwiseAnd | Op::LogicalAnd) => |_, a, b, _| Some(a & b),
        Core(Op::BitwiseOr | Op::LogicalOr) => |_, a, b, _| Some(a | b),
        Core(Op::BitwiseXor) => |_, a, b, _| Some(a ^ b),
        Core(Op::ShiftLeftLogical) => |kernel, a, by, _| Some(a << kernel.shift(by)? & kernel.mask),
        Core(Op::ShiftRightLogical) => |kernel, a, by, _| Some(a >> kernel.shift(by)?),
        Core(Op::ShiftRightArithmetic) => {
            |kernel, a, by, _| Some((kernel.signed(a) >> kernel.shift(by)?) as u64 & kernel.mask)
        }
        Core(Op::UConvert) => |kernel, a, _, _| Some(a & kernel.mask),
        Core(Op::SConvert) => |kernel, a, _, _| Some(kernel.signed(a) as u64 & kernel.mask),
        Glsl(G::UMin) => |_, a, b, _| Some(a.min(b)),
        Glsl(G::UMax) => |_, a, b, _| Some(a.max(b)),
        Core(Op::IEqual) => |_, a, b, _| Some((a == b).into()),
        Core(Op::INotEqual) => |_, a, b, _| Some((a != b).into()),
        Core(Op::ULessThan) => |_, a, b, _| Some((a < b).into()),
        Core(Op::ULessThanEqual) => |_, a, b, _| Some((a <= b).into()),
        Core(Op::UGreaterThan) => |_, a, b, _| Some((a > b).into()),
        Core(Op::UGreaterThanEqual) => |_, a, b, _| Some((a >= b).into()),
        Core(Op::SLessThan) => |kernel, a, b, _| Some((kernel.signed(a) < kernel.signed(b)).into()),
        Core(Op::SLessThanEqual) => |kernel, a, b, _| Some((kernel.signed(a) <= kernel.signed(b)).into()),
        Core(Op::SGreaterThan) => |kernel, a, b, _| Some((kernel.signed(a) > kernel.signed(b)).into()),
        Core(Op::SGreaterThanEqual) => |kernel, a, b, _| Some((kernel.signed(a) >= kernel.signed(b)).into()),
        _ => return None,
    })
}

fn on_floats(operation: Operation, format: FloatFormat) -> Option<Function> {
    Some(match operation {
        Core(Op::FAdd) => |kernel, a, b, _| kernel.nearest(kernel.number(a)? + kernel.number(b)?),
        Core(Op::FSub) => |kernel, a, b, _| kernel.nearest(kernel.number(a)? - kernel.number(b)?),
        Core(Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar) => {
            |kernel, a, b, _| kernel.nearest(kernel.number(a)? * kernel.number(b)?)
        }
        Core(Op::FDiv) => |kernel, a, b, _| kernel.nearest(kernel.number(a)? / kernel.number(b)?),
        Core(Op::FConvert) => |kernel, a, _, _| kernel.nearest(kernel.number(a)?),
        Core(Op::FNegate) => |kernel, a, _, _| Some(a ^ kernel.result.format()?.sign_bit()),
        Core(Op::FmaKHR) | Glsl(G::Fma) if format == FloatFormat::F32 => |kernel, a, b, c| {
            let [a, b, c] = [f32::from_bits(a as u32), f32::from_bits(b as u32), f32::from_bits(c as u32)];
            kernel.nearest(libm::fmaf(a, b, c).into())
        },
        Core(Op::FmaKHR) | Glsl(G::Fma) => {
            |kernel, a, b, c| kernel.nearest(libm::fma(kernel.number(a)?, kernel.number(b)?, kernel.number(c)?))
        }
        Core(Op::FOrdLessThan) => |kernel, a, b, _| Some((kernel.number(a)? < kernel.number(b)?).into()),
        Core(Op::FOrdLessThanEqual) => |kernel, a, b, _| Some((kernel.number(a)? <= kernel.number(b)?).into()),
        Core(Op::FOrdGreaterThan) => |kernel, a, b, _| Some((kernel.number(a)? > kernel.number(b)?).into()),
        Core(Op::FOrdGreaterThanEqual) => |kernel, a, b, _| Some((kernel.number(a)? >= kernel.number(b)?).into()),
        _ => return None,
    })
}
