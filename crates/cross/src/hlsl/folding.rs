//! Keeps FXC's parser from folding unsigned arithmetic on constants.
//!
//! It does not wrap round: `16u - 0xFFFFFFF8u` becomes `0x80000000u`. The optimizer, which folds calls, gets it right.

use super::limits::reads_variable;
use crate::error::Result;
use crate::tree::{BinaryOp, Expr, Kind, Number, Program};

/// It runs after signed arithmetic has become unsigned.
pub(super) fn defer(program: &mut Program<'_>) -> Result<()> {
    if !(0..program.expr_count()).any(|index| may_be_misfolded(program, Expr::new(index))) {
        return Ok(());
    }
    program.rewrite(|program, expr| {
        // A constant outside a function may be the length of an array, which the parser has to know.
        if program.current.is_some() && may_be_misfolded(program, expr) {
            let left = program.arg(expr, 0);
            let hidden = program.intrinsic("asuint", program[left].ty, &[left]);
            program.set_arg(expr, 0, hidden);
        }
        Ok(expr)
    })
}

fn may_be_misfolded(program: &Program<'_>, expr: Expr) -> bool {
    matches!(program[expr].kind, Kind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul))
        && program.number_of(expr).with_components(1) == Number::UINT
        && !reads_variable(program, expr)
}
