//! Operations with two results.

use spirv_kit_ir::grammar::{GlslOp as G, Op, OpenClOp as C};

use crate::Operation::{self, Core, Glsl, OpenCl};
use crate::{Call, Scalar, Shape, Value};

/// Both members of the struct that `operation` gives, as [`evaluate`](crate::evaluate) gives one result.
///
/// For `Modf` and `Frexp` the second is what they store, and the pointer is not among the operands.
pub fn evaluate_pair(operation: Operation, results: [Shape; 2], operands: &[&Value]) -> Option<[Value; 2]> {
    let [first, second] = results.map(|result| Call { result, operands });
    let scalar = first.operand_scalar().filter(|&scalar| scalar == first.result.scalar)?;
    if !results.iter().all(|shape| shape.is_supported()) {
        return None;
    }
    let halves = |whole: &dyn Fn(u64, u64) -> u128| {
        scalar.integer().filter(|_| first.result == second.result)?;
        let high = second.componentwise(|[a, b]| Some((whole(a, b) >> scalar.width()) as u64))?;
        Some([first.componentwise(|[a, b]| Some(whole(a, b) as u64))?, high])
    };
    match (operation, scalar, second.result.scalar) {
        (Core(Op::IAddCarry), ..) => halves(&|a, b| u128::from(a) + u128::from(b)),
        (Core(Op::ISubBorrow), ..) => {
            halves(&|a, b| u128::from(a.wrapping_sub(b) & scalar.mask()) | u128::from(a < b) << scalar.width())
        }
        (Core(Op::UMulExtended), ..) => halves(&|a, b| u128::from(a) * u128::from(b)),
        (Core(Op::SMulExtended), ..) => {
            halves(&|a, b| (i128::from(scalar.to_i64(a)) * i128::from(scalar.to_i64(b))) as u128)
        }
        (Glsl(G::Modf | G::ModfStruct) | OpenCl(C::modf), Scalar::Float(format), whole) if whole == scalar => Some([
            first.componentwise(|[a]| Some(format.encode(libm::modf(format.decode(a)).0)))?,
            second.componentwise(|[a]| Some(format.encode(format.decode(a).trunc())))?,
        ]),
        (Glsl(G::Frexp | G::FrexpStruct) | OpenCl(C::frexp), Scalar::Float(format), Scalar::Int(_)) => {
            let split = |a| Some(format.decode(a)).filter(|a| a.is_finite() || operation == OpenCl(C::frexp));
            Some([
                first.componentwise(|[a]| Some(format.encode(libm::frexp(split(a)?).0)))?,
                second.componentwise(|[a]| Some(libm::frexp(split(a)?).1 as u64))?,
            ])
        }
        _ => None,
    }
}
