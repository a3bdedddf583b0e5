//! Keeps the answers that comparisons give for a NaN, although both compilers assume that no float is one.

use super::model::Target;
use crate::error::Result;
use crate::tree::{Base, BinaryOp, Expr, Kind, Node, Number, Program, Stmt, UnaryOp};

const MAGNITUDE: u64 = 0x7FFF_FFFF;
const INFINITY: u64 = 0x7F80_0000;

/// It runs after `Structure`, which negates conditions too.
pub(super) fn keep_nan(program: &mut Program<'_>, target: &Target) -> Result<()> {
    if target.is_for_fxc() && !target.is_legacy() {
        guard_loop_tests(program)?;
    }
    let is_affected = |expr| nan_test(program, expr).is_some() || target.is_for_fxc() && negates_floats(program, expr);
    if !program.exprs_where(is_test).any(is_affected) {
        return Ok(());
    }
    program.rewrite_where(
        |_, node| is_test(node),
        |program, expr| {
            let operand = program.arg(expr, 0);
            if let Some(op) = nan_test(program, expr) {
                target.need_exactly(program, "tests for NaN")?;
                return Ok(if target.is_legacy() { expr } else { compare_with_infinity(program, op, operand) });
            }
            if target.is_legacy() || !target.is_for_fxc() || !negates_floats(program, expr) {
                return Ok(expr);
            }
            // FXC turns `!(a < b)` into `a >= b`, even if it is `precise`, but leaves `(a < b) == false`.
            let no = program.literal(program.number_of(expr), 0);
            Ok(program.binary(BinaryOp::Equal, operand, no))
        },
    )
}

/// Whether an expression is a negation, or a comparison that can tell a NaN from other floats.
fn is_test(node: &Node) -> bool {
    use BinaryOp::{Equal, GreaterEqual, LessEqual, NotEqual};
    matches!(node.kind, Kind::Unary(UnaryOp::Not) | Kind::Binary(Equal | NotEqual | LessEqual | GreaterEqual))
}

/// FXC negates a loop's test itself, to break on it.
fn guard_loop_tests(program: &mut Program<'_>) -> Result<()> {
    let needs_guard = |program: &Program<'_>, stmt: &Stmt| {
        let is_plain =
            |&test: &Expr| program[test].kind != Kind::Unary(UnaryOp::Not) && may_compare_floats(program, test);
        matches!(stmt, Stmt::Loop(_)) && stmt.exprs().any(is_plain)
    };
    if !program.has_statement(|stmt| needs_guard(program, stmt)) {
        return Ok(());
    }
    program.rewrite_actions(|program, mut stmt| {
        if needs_guard(program, &stmt) {
            let no = program.bool(false);
            stmt.exprs_mut().for_each(|test| *test = program.binary(BinaryOp::NotEqual, *test, no));
        }
        program.emit(stmt);
        Ok(())
    })
}

/// For a comparison of a float with itself, how its magnitude compares with infinity when that holds.
fn nan_test(program: &Program<'_>, expr: Expr) -> Option<BinaryOp> {
    let op = match program[expr].kind {
        Kind::Binary(BinaryOp::NotEqual) => BinaryOp::Greater,
        Kind::Binary(BinaryOp::Equal | BinaryOp::LessEqual | BinaryOp::GreaterEqual) => BinaryOp::LessEqual,
        _ => return None,
    };
    let [left, right] = program.operands(expr);
    (program.number_of(left).base == Base::Float && program.same(left, right)).then_some(op)
}

fn compare_with_infinity(program: &mut Program<'_>, op: BinaryOp, value: Expr) -> Expr {
    let components = program.number_of(value).components;
    let unsigned = Number::UINT.with_components(components);
    let single = program.convert(value, Number::FLOAT.with_components(components));
    let ty = program.intern(unsigned);
    let bits = program.intrinsic("asuint", ty, &[single]);
    let [mask, infinity] = [MAGNITUDE, INFINITY].map(|bits| program.literal(unsigned, bits));
    let magnitude = program.binary(BinaryOp::BitAnd, bits, mask);
    program.binary(op, magnitude, infinity)
}

fn negates_floats(program: &Program<'_>, expr: Expr) -> bool {
    matches!(program[expr].kind, Kind::Unary(UnaryOp::Not)) && may_compare_floats(program, program.arg(expr, 0))
}

/// FXC sees through variables and calls.
fn may_compare_floats(program: &Program<'_>, condition: Expr) -> bool {
    let [left, right] = program.operands(condition);
    match program[condition].kind {
        Kind::Binary(BinaryOp::And | BinaryOp::Or) => {
            may_compare_floats(program, left) || may_compare_floats(program, right)
        }
        Kind::Binary(_) => !program.number_of(left).is_integer(),
        _ => !program.is_constant(condition),
    }
}
