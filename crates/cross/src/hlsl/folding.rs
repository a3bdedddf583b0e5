//! Keeps FXC's parser from folding unsigned arithmetic on constants.
//!
//! It does not wrap round: `16u - 0xFFFFFFF8u` becomes `0x80000000u`. The optimizer, which folds calls, gets it right.

use super::limits::reads_variable;
use crate::error::Result;
use crate::tree::{BinaryOp, Kind, Node, Number, Program};

/// It runs after signed arithmetic has become unsigned.
pub(super) fn defer(program: &mut Program<'_>) -> Result<()> {
    if program.exprs_where(|node| is_unsigned_arithmetic(program, node)).all(|expr| reads_variable(program, expr)) {
        return Ok(());
    }
    program.rewrite_where(is_unsigned_arithmetic, |program, expr| {
        // A constant outside a function may be the length of an array, which the parser has to know.
        if program.current.is_some() && !reads_variable(program, expr) {
            let left = program.arg(expr, 0);
            let hidden = program.intrinsic("asuint", program[left].ty, &[left]);
            program.set_arg(expr, 0, hidden);
        }
        Ok(expr)
    })
}

#[inline]
fn is_unsigned_arithmetic(program: &Program<'_>, node: &Node) -> bool {
    matches!(node.kind, Kind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul))
        && program.as_number(node.ty).is_some_and(|number| number.with_components(1) == Number::UINT)
}
