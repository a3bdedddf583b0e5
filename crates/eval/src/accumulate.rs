//! Sums of products whose result is wider than their factors: cooperative matrices, and dot products that accumulate.

use spirv_kit_ir::grammar::{CooperativeMatrixOperands as Flags, Op};

use crate::Operation::{self, Core};
use crate::{Call, Scalar, Shape, Value};

/// One element of the product of two matrices, added to one of a third.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MultiplyAdd {
    /// The components of the matrices A, B and C, and of the result.
    pub scalars: [Scalar; 4],
    /// Which integers are signed, and whether the last addition saturates.
    pub flags: Flags,
}

impl MultiplyAdd {
    /// The sum of the products of `factors`, plus `addend`. Floats are rounded once, at the end.
    ///
    /// `None` if an operand is undefined, or floats and integers are mixed.
    pub fn apply(self, mut factors: impl Iterator<Item = Option<[u64; 2]>>, addend: u64) -> Option<u64> {
        let [a, b, c, result] = self.scalars;
        if result.integer().is_none() {
            let add = |sum: f64, pair: Option<[u64; 2]>| Some(sum + a.to_f64(pair?[0])? * b.to_f64(pair?[1])?);
            return result.nearest_bits(factors.try_fold(c.to_f64(addend)?, add)?);
        }
        let widen = |scalar: Scalar, bits: u64, signed: Flags| {
            scalar.integer()?;
            Some(if self.flags.contains(signed) { i128::from(scalar.to_i64(bits)) } else { i128::from(bits) })
        };
        let sum = factors.try_fold(0i128, |sum, pair| {
            let left = widen(a, pair?[0], Flags::MatrixASignedComponentsKHR)?;
            let right = widen(b, pair?[1], Flags::MatrixBSignedComponentsKHR)?;
            Some(sum.wrapping_add(left.wrapping_mul(right)))
        })?;
        let total = sum.wrapping_add(widen(c, addend, Flags::MatrixCSignedComponentsKHR)?);
        if !self.flags.contains(Flags::SaturatingAccumulationKHR) {
            return Some(total as u64 & result.mask());
        }
        let half = i128::from(result.mask() >> 1);
        let is_signed = self.flags.contains(Flags::MatrixResultSignedComponentsKHR);
        let range = if is_signed { !half..=half } else { 0..=result.mask().into() };
        // Only the last addition saturates. An overflow before it is undefined.
        range.contains(&sum).then(|| total.clamp(*range.start(), *range.end()) as u64 & result.mask())
    }
}

pub(crate) fn evaluate(operation: Operation, call: Call<'_>) -> Option<Value> {
    let signed_sum = Flags::MatrixCSignedComponentsKHR | Flags::MatrixResultSignedComponentsKHR;
    let signed_first = signed_sum | Flags::MatrixASignedComponentsKHR | Flags::SaturatingAccumulationKHR;
    let flags = match operation {
        Core(Op::UDotAccSat) => Flags::SaturatingAccumulationKHR,
        Core(Op::SUDotAccSat) => signed_first,
        Core(Op::SDotAccSat) => signed_first | Flags::MatrixBSignedComponentsKHR,
        Core(Op::FDot2MixAcc32VALVE | Op::FDot2MixAcc16VALVE | Op::FDot4MixAcc32VALVE) => Flags(0),
        _ => return None,
    };
    let [a, b, accumulator] = call.operands()?;
    let [a, b] = [a, b].map(unpacked);
    let scalars = [a.shape().scalar, b.shape().scalar, accumulator.shape().scalar, call.result.scalar];
    let fits = a.shape().len() == b.shape().len() && accumulator.shape() == call.result && call.result.len() == 1;
    let factors = || a.components().zip(b.components()).map(|(a, b)| Some([a?, b?]));
    fits.then(|| call.build(|_| MultiplyAdd { scalars, flags }.apply(factors(), accumulator.component(0)?)))
}

/// A 32-bit scalar stands for its four bytes.
fn unpacked(value: &Value) -> Value {
    if value.shape() != Shape::scalar(Scalar::Int(32)) {
        return value.clone();
    }
    Value::new(Shape::vector(Scalar::Int(8), 4), (0..4).map(|index| Some(value.component(0)? >> (8 * index))))
}
