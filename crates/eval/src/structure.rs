//! Operations that move components and compute nothing.

use spirv_kit_ir::grammar::{Op, OpenClOp as C};

use crate::Operation::{self, Core, OpenCl};
use crate::{Call, Scalar, Shape, Value};

pub(crate) fn evaluate(operation: Operation, call: Call<'_>) -> Option<Value> {
    let result = call.result;
    let rows = usize::from(result.rows);
    let columns = usize::from(result.columns);
    let position = |index: &Value| usize::try_from(index.component(0)?).ok();
    match (operation, call.operands) {
        (Core(Op::CopyObject), &[value]) if value.shape() == result => Some(value.clone()),
        (Core(Op::CompositeConstruct), parts) => {
            let count: usize = parts.iter().map(|part| part.shape().len()).sum();
            let fits = count == result.len() && call.operand_scalar() == Some(result.scalar);
            fits.then(|| Value::new(result, parts.iter().flat_map(|part| part.components())))
        }
        (Core(Op::Select), &[condition, a, b]) if a.shape() == result && b.shape() == result => {
            let count = condition.shape().len();
            (condition.shape().scalar == Scalar::Bool && (count == 1 || count == result.len())).then(|| {
                call.build(|index| match condition.component(index % count) {
                    Some(0) => b.component(index),
                    Some(_) => a.component(index),
                    None => a.component(index).filter(|&both| Some(both) == b.component(index)),
                })
            })
        }
        (Core(Op::VectorExtractDynamic), &[vector, index]) => {
            let fits = index.is_index() && result == Shape::scalar(vector.shape().scalar);
            fits.then(|| call.build(|_| vector.component(position(index)?)))
        }
        (Core(Op::VectorInsertDynamic), &[vector, component, index]) => {
            let fits =
                index.is_index() && vector.shape() == result && component.shape() == Shape::scalar(result.scalar);
            let target = position(index).filter(|&target| target < rows);
            fits.then(|| {
                call.build(|index| if index == target? { component.component(0) } else { vector.component(index) })
            })
        }
        (Core(Op::Transpose), &[matrix]) => {
            let fits = matrix.shape() == Shape { rows: result.columns, columns: result.rows, ..result };
            fits.then(|| call.build(|index| matrix.component(index % rows * columns + index / rows)))
        }
        (OpenCl(C::bitselect), _) if call.operand_scalar() == Some(result.scalar) => {
            call.componentwise(|[a, b, mask]| Some(a & !mask | b & mask))
        }
        (OpenCl(C::select), &[a, b, condition]) if a.shape() == result && b.shape() == result => {
            let scalar = condition.shape().scalar.integer().filter(|_| condition.shape().len() == result.len())?;
            // A scalar condition counts whole, a vector's components by their sign.
            let takes_second = |bits| if rows == 1 { bits != 0 } else { scalar.to_i64(bits) < 0 };
            Some(call.build(|index| if takes_second(condition.component(index)?) { b } else { a }.component(index)))
        }
        _ => None,
    }
}
