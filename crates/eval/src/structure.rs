//! Operations that move lanes and compute nothing.

use spirv_kit_ir::grammar::{Op, OpenClOp as C};

use crate::Operation::{self, Core, OpenCl};
use crate::{Call, Scalar, Shape, Value};

pub(crate) fn evaluate(operation: Operation, call: Call<'_>) -> Option<Value> {
    let result = call.result;
    let lanes = usize::from(result.lanes);
    let columns = usize::from(result.columns);
    let position = |index: &Value| usize::try_from(index.lane(0)?).ok();
    match (operation, call.operands) {
        (Core(Op::CopyObject), &[value]) if value.shape() == result => Some(value.clone()),
        (Core(Op::CompositeConstruct), parts) => {
            let count: usize = parts.iter().map(|part| part.shape().len()).sum();
            let fits = count == result.len() && call.operand_scalar() == Some(result.scalar);
            fits.then(|| Value::new(result, parts.iter().flat_map(|part| part.lanes())))
        }
        (Core(Op::Select), &[condition, a, b]) if a.shape() == result && b.shape() == result => {
            let count = condition.shape().len();
            (condition.shape().scalar == Scalar::Bool && (count == 1 || count == result.len())).then(|| {
                call.build(|index| match condition.lane(index % count) {
                    Some(0) => b.lane(index),
                    Some(_) => a.lane(index),
                    None => a.lane(index).filter(|&both| Some(both) == b.lane(index)),
                })
            })
        }
        (Core(Op::VectorExtractDynamic), &[vector, index]) => {
            let fits = index.is_index() && result == Shape::scalar(vector.shape().scalar);
            fits.then(|| call.build(|_| vector.lane(position(index)?)))
        }
        (Core(Op::VectorInsertDynamic), &[vector, lane, index]) => {
            let fits = index.is_index() && vector.shape() == result && lane.shape() == Shape::scalar(result.scalar);
            let target = position(index).filter(|&target| target < lanes);
            fits.then(|| call.build(|index| if index == target? { lane.lane(0) } else { vector.lane(index) }))
        }
        (Core(Op::Transpose), &[matrix]) => {
            let fits = matrix.shape() == Shape { lanes: result.columns, columns: result.lanes, ..result };
            fits.then(|| call.build(|index| matrix.lane(index % lanes * columns + index / lanes)))
        }
        (OpenCl(C::bitselect), _) if call.operand_scalar() == Some(result.scalar) => {
            call.lanewise(|[a, b, mask]| Some(a & !mask | b & mask))
        }
        (OpenCl(C::select), &[a, b, condition]) if a.shape() == result && b.shape() == result => {
            let scalar = condition.shape().scalar.integer().filter(|_| condition.shape().len() == result.len())?;
            // A scalar condition counts whole, a vector's lanes by their sign.
            let takes_second = |bits| if lanes == 1 { bits != 0 } else { scalar.to_i64(bits) < 0 };
            Some(call.build(|index| if takes_second(condition.lane(index)?) { b } else { a }.lane(index)))
        }
        _ => None,
    }
}
