//! Functions of matrices.

use spirv_kit_grammar::{GlslOp, Op};

use super::term::{Term, function};
use crate::tree::Kind;

pub(super) fn replace<'w>(kind: Kind, args: &[Term<'w>]) -> Option<Term<'w>> {
    let is_square =
        |matrix: Term<'_>| matrix.number().is_matrix() && matrix.number().columns == matrix.number().components;
    Some(match (kind, args) {
        (Kind::Op(Op::OuterProduct), &[a, b]) => a.compose(b.number().components, |column| a * b.part(column)),
        (Kind::Op(Op::Transpose), &[a]) if a.number().is_matrix() => function("spvTranspose", [a], |[a]| transpose(a)),
        (Kind::Glsl(GlslOp::Determinant), &[a]) if is_square(a) => {
            function("spvDeterminant", [a], |[a]| minor(a, &all_indices(a), &all_indices(a)))
        }
        (Kind::Glsl(GlslOp::MatrixInverse), &[a]) if is_square(a) => function("spvInverse", [a], |[a]| inverse(a)),
        _ => return None,
    })
}

fn transpose(a: Term<'_>) -> Term<'_> {
    let number = a.number();
    a.compose(number.components, |row| a.compose(number.columns, |column| a.part(column).part(row)))
}

fn all_indices(square: Term<'_>) -> Vec<u8> {
    (0..square.number().columns).collect()
}

fn without(indices: &[u8], skipped: u8) -> Vec<u8> {
    indices.iter().copied().filter(|&index| index != skipped).collect()
}

/// The determinant of some columns and as many rows of `a`, expanded along the first of the columns.
fn minor<'w>(a: Term<'w>, columns: &[u8], rows: &[u8]) -> Term<'w> {
    let term = |row: u8| match columns {
        [only] => a.part(*only).part(row),
        _ => a.part(columns[0]).part(row) * minor(a, &columns[1..], &without(rows, row)),
    };
    let later_rows = rows.iter().enumerate().skip(1);
    later_rows
        .fold(term(rows[0]), |sum, (position, &row)| if position % 2 == 0 { sum + term(row) } else { sum - term(row) })
}

/// The adjugate over the determinant.
fn inverse(a: Term<'_>) -> Term<'_> {
    let all = all_indices(a);
    let size = a.number().columns;
    let cofactor = |column: u8, row: u8| {
        let unsigned = minor(a, &without(&all, row), &without(&all, column));
        if (column + row).is_multiple_of(2) { unsigned } else { -unsigned }
    };
    let adjugate = a.compose(size, |column| a.compose(size, |row| cofactor(column, row))).named("adjugate");
    // Any entry on the diagonal of the product of the two is the determinant.
    let products = a.compose(size, |column| a.part(column).part(0)) * adjugate.part(0);
    let determinant = products.reduce(|sum, product| sum + product);
    adjugate * (determinant.like(1.0) / determinant)
}
