//! Products, geometry and matrices. Every product and partial sum is rounded, from the first component to the last.

use spirv_kit_ir::grammar::{GlslOp as G, Op, OpenClOp as C};

use crate::Operation::{self, Core, Glsl, OpenCl};
use crate::{Call, FloatFormat, Shape, Value};

pub(crate) fn evaluate(operation: Operation, call: Call<'_>) -> Option<Value> {
    let result = call.result;
    let format = result.scalar.format()?;
    let round = |number| format.round(number);
    let build = |fits: bool, component: &dyn Fn(usize) -> Option<f64>| {
        fits.then(|| call.build(|index| Some(format.encode(component(index)?))))
    };
    let dot = |a: &Value, b: &Value| sum_of_products(format, a.shape().len(), |k| Some((a.number(k)?, b.number(k)?)));
    let all_like_result = |values: &[&Value]| values.iter().all(|value| value.shape() == result);

    // Only the ratio of a refraction may have another width.
    if let (Glsl(G::Refract), &[incident, normal, ratio]) = (operation, call.operands) {
        return build(all_like_result(&[incident, normal]) && ratio.shape().len() == 1, &|index| {
            let cosine = dot(normal, incident)?;
            let ratio = ratio.number(0)?;
            let k = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
            let refracted = ratio * incident.number(index)? - (ratio * cosine + k.sqrt()) * normal.number(index)?;
            Some(if k < 0.0 { 0.0 } else { refracted })
        });
    }
    call.operand_scalar().filter(|&scalar| scalar == result.scalar)?;

    // The product of column-major matrices with these rows and columns.
    let product = |a: &Value, (rows, inner): (u8, u8), b: &Value, (b_rows, columns): (u8, u8)| {
        let [rows, inner, b_rows, columns] = [rows, inner, b_rows, columns].map(usize::from);
        build(inner == b_rows && result.len() == rows * columns, &|index| {
            let row = index % rows;
            let column = index / rows;
            sum_of_products(format, inner, |k| Some((a.number(k * rows + row)?, b.number(column * inner + k)?)))
        })
    };
    // A vector is one column. Lying down, it is one row.
    let upright = |value: &Value| (value.shape().rows, value.shape().columns);
    let lying = |value: &Value| (value.shape().columns, value.shape().rows);
    let is_scalar = result.len() == 1;

    match (operation, call.operands) {
        (Core(Op::VectorTimesScalar | Op::MatrixTimesScalar), &[a, b]) => {
            build(a.shape() == result && b.shape().len() == 1, &|index| Some(a.number(index)? * b.number(0)?))
        }
        (Core(Op::Dot | Op::VectorTimesMatrix), &[a, b]) => product(a, lying(a), b, upright(b)),
        (Core(Op::MatrixTimesVector | Op::MatrixTimesMatrix), &[a, b]) => product(a, upright(a), b, upright(b)),
        (Core(Op::OuterProduct), &[a, b]) => product(a, upright(a), b, lying(b)),
        (Glsl(G::Length) | OpenCl(C::length | C::fast_length), &[a]) => {
            build(is_scalar, &|_| length(a.shape(), |k| a.number(k)))
        }
        (Glsl(G::Distance) | OpenCl(C::distance | C::fast_distance), &[a, b]) => {
            let difference = |k| Some(round(a.number(k)? - b.number(k)?));
            build(is_scalar && a.shape() == b.shape(), &|_| length(a.shape(), difference))
        }
        (Glsl(G::Normalize) | OpenCl(C::normalize | C::fast_normalize), &[a]) => {
            let length = length(a.shape(), |k| a.number(k));
            let stays_zero = length == Some(0.0) && operation != Glsl(G::Normalize);
            build(a.shape() == result, &|index| Some(a.number(index)? / if stays_zero { 1.0 } else { length? }))
        }
        (Glsl(G::Cross) | OpenCl(C::cross), &[a, b]) => {
            build(all_like_result(&[a, b]) && result.len() >= 3, &|index| {
                let j = (index + 1) % 3;
                let k = (index + 2) % 3;
                Some(if index < 3 {
                    round(a.number(j)? * b.number(k)?) - round(b.number(j)? * a.number(k)?)
                } else {
                    0.0
                })
            })
        }
        (Glsl(G::FaceForward), &[normal, incident, reference]) => build(all_like_result(call.operands), &|index| {
            Some(if dot(reference, incident)? < 0.0 { normal.number(index)? } else { -normal.number(index)? })
        }),
        (Glsl(G::Reflect), &[incident, normal]) => build(all_like_result(call.operands), &|index| {
            Some(incident.number(index)? - round(2.0 * dot(normal, incident)? * normal.number(index)?))
        }),
        (Glsl(G::Determinant), &[matrix]) => {
            let all = all_rows(matrix.shape())?;
            build(is_scalar, &|_| minor(matrix, all, all))
        }
        (Glsl(G::MatrixInverse), &[matrix]) => {
            let all = all_rows(matrix.shape())?;
            let size = usize::from(result.rows);
            let determinant = minor(matrix, all, all).filter(|&determinant| determinant != 0.0);
            build(matrix.shape() == result, &|index| {
                let row = index % size;
                let column = index / size;
                let cofactor = minor(matrix, all & !(1 << column), all & !(1 << row))?;
                Some(if (row + column) % 2 == 0 { cofactor } else { -cofactor } / determinant?)
            })
        }
        _ => None,
    }
}

fn sum_of_products(format: FloatFormat, count: usize, factors: impl Fn(usize) -> Option<(f64, f64)>) -> Option<f64> {
    // Adding to -0 changes no number, not even a zero.
    (0..count).try_fold(-0.0, |sum, index| factors(index).map(|(a, b)| format.round(sum + format.round(a * b))))
}

fn length(shape: Shape, component: impl Fn(usize) -> Option<f64>) -> Option<f64> {
    (0..shape.len()).try_fold(0.0, |length, index| Some(libm::hypot(length, component(index)?)))
}

/// A bit for each row of a square matrix.
fn all_rows(shape: Shape) -> Option<u32> {
    (shape.rows == shape.columns).then(|| (1 << shape.rows) - 1)
}

/// The determinant of the rows and columns whose bits are set.
fn minor(matrix: &Value, rows: u32, columns: u32) -> Option<f64> {
    if columns == 0 {
        return Some(1.0);
    }
    let size = usize::from(matrix.shape().rows);
    let column = columns.trailing_zeros() as usize;
    (0..size).filter(|row| rows >> row & 1 == 1).enumerate().try_fold(0.0, |sum, (position, row)| {
        let term = matrix.number(column * size + row)? * minor(matrix, rows & !(1 << row), columns & (columns - 1))?;
        Some(if position % 2 == 0 { sum + term } else { sum - term })
    })
}
