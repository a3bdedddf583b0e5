//! What each pure instruction of the core, GLSL.std.450 and the common part of OpenCL.std computes.
//!
//! A component of a result is undefined where the specification gives it no value, as for a division by zero, and where
//! it depends on an undefined component of an operand. The second kind is only *unknown*: `undefined & 1` has no single
//! value, yet it cannot be 2, so a folder must not replace it with `OpUndef`.
//!
//! Floats round to nearest even, keep subnormals, and give one quiet NaN. Decorations and execution modes that ask for
//! anything else are the caller's to look for, and a [`Kernel`] takes their [`Rounding`].
//! Results are the same on every machine.
//!
//! ```
//! use spirv_kit_eval::{Operation, Scalar, Shape, Value, evaluate};
//! use spirv_kit_ir::grammar::Op;
//!
//! let shape = Shape::vector(Scalar::Int(8), 2);
//! let dividend = Value::new(shape, [Some(7), Some(7)]);
//! let divisor = Value::new(shape, [Some(2), Some(0)]);
//! let quotient = evaluate(Operation::Core(Op::UDiv), shape, &[&dividend, &divisor]).unwrap();
//! assert_eq!(quotient, Value::new(shape, [Some(3), None]));
//! ```

mod accumulate;
mod algebra;
mod convert;
mod float;
mod integer;
mod kernel;
mod narrow;
mod operation;
mod pair;
mod rounding;
mod scalar;
mod structure;
mod value;

pub use accumulate::MultiplyAdd;
pub use kernel::Kernel;
pub use narrow::NarrowFormat;
pub use operation::Operation;
pub use pair::evaluate_pair;
pub use rounding::Rounding;
pub use scalar::{FloatFormat, Scalar};
pub use value::{Shape, Value};

/// The result of `operation` on the values of its id operands, which for an extended instruction are its arguments.
///
/// `None` if the operation is not known here, or the shapes do not fit it. Instructions with literal operands, such as
/// `OpCompositeExtract`, are not known; those that give a struct belong to [`evaluate_pair`].
pub fn evaluate(operation: Operation, result: Shape, operands: &[&Value]) -> Option<Value> {
    if !result.is_supported() || operands.iter().any(|operand| !operand.shape().is_supported()) {
        return None;
    }
    let call = Call { result, operands };
    let families = [
        integer::evaluate,
        float::evaluate,
        convert::evaluate,
        structure::evaluate,
        algebra::evaluate,
        accumulate::evaluate,
    ];
    families.iter().find_map(|family| family(operation, call))
}

/// The operands of one evaluation, and the shape that it must give.
#[derive(Clone, Copy)]
struct Call<'a> {
    result: Shape,
    operands: &'a [&'a Value],
}

impl<'a> Call<'a> {
    fn operands<const N: usize>(self) -> Option<[&'a Value; N]> {
        self.operands.try_into().ok()
    }

    fn build(self, component: impl FnMut(usize) -> Option<u64>) -> Value {
        Value::new(self.result, (0..self.result.len()).map(component))
    }

    /// Applies `function` to each component of operands that are as long as the result.
    fn componentwise<const N: usize>(self, function: impl Fn([u64; N]) -> Option<u64>) -> Option<Value> {
        let operands = self.operands::<N>()?;
        let fits = operands.iter().all(|operand| operand.shape().with_scalar(self.result.scalar) == self.result);
        fits.then(|| self.build(|index| function(components_at(operands, index)?)))
    }

    /// The scalar type that all operands share.
    fn operand_scalar(self) -> Option<Scalar> {
        let scalar = self.operands.first()?.shape().scalar;
        self.operands.iter().all(|operand| operand.shape().scalar == scalar).then_some(scalar)
    }
}

/// One component of each operand, if all are defined.
fn components_at<const N: usize>(operands: [&Value; N], index: usize) -> Option<[u64; N]> {
    let mut components = [0; N];
    for (component, operand) in components.iter_mut().zip(operands) {
        *component = operand.component(index)?;
    }
    Some(components)
}
