//! Keeps 8-bit and 16-bit numbers to their range and precision where HLSL holds them in 32 bits.

use super::model::Target;
use crate::collections::HashMap;
use crate::error::Result;
use crate::tree::{Base, BinaryOp, Expr, Kind, Node, Number, Program, Ty};

/// The functions that give a 16-bit float exactly if their operands are such.
const EXACT: &[&str] = &["abs", "ceil", "clamp", "floor", "max", "min", "modf", "round", "step", "transpose", "trunc"];

pub(super) fn wrap_results(program: &mut Program<'_>, target: &Target) -> Result<()> {
    let narrow = |program: &Program<'_>, ty| program.as_number(ty).filter(|&number| target.widens(number));
    if !(0..program.type_count()).any(|ty| narrow(program, Ty::new(ty)).is_some()) {
        return Ok(());
    }
    // The bits of each float that has been rounded.
    let mut bits_of = HashMap::default();
    let may_change = |program: &Program<'_>, node: &Node| {
        matches!(node.kind, Kind::Intrinsic(_)) || narrow(program, node.ty).is_some()
    };
    program.rewrite_where(may_change, |program, expr| {
        let operand = program.arg(expr, 0);
        if calls(program, expr, &["f32tof16"]) && matches!(program[operand].kind, Kind::Convert) {
            return Ok(bits_of.get(&program.arg(operand, 0)).copied().unwrap_or(expr));
        }
        Ok(match narrow(program, program[expr].ty) {
            Some(number) if number.is_integer() => wrap(program, expr, number),
            Some(_) if may_be_too_precise(program, expr) => round(program, expr, &mut bits_of),
            _ => expr,
        })
    })
}

fn calls(program: &Program<'_>, expr: Expr, names: &[&str]) -> bool {
    matches!(program[expr].kind, Kind::Intrinsic(name) if names.contains(&&program.texts[name]))
}

fn wrap(program: &mut Program<'_>, expr: Expr, number: Number) -> Expr {
    use BinaryOp::{Add, Mul, ShiftLeft, Sub};
    if !matches!(
        program[expr].kind,
        Kind::Binary(Add | Sub | Mul | ShiftLeft) | Kind::Unary(_) | Kind::Convert | Kind::Intrinsic(_)
    ) {
        return expr;
    }
    if number.base == Base::Uint {
        let mask = program.literal(number.with_components(1), u64::MAX);
        return program.binary(BinaryOp::BitAnd, expr, mask);
    }
    let unused = program.int((32 - number.bits).into());
    let raised = program.binary(BinaryOp::ShiftLeft, expr, unused);
    program.binary(BinaryOp::ShiftRight, raised, unused)
}

fn may_be_too_precise(program: &Program<'_>, expr: Expr) -> bool {
    let operand = program.arg(expr, 0);
    match program[expr].kind {
        Kind::Binary(_) => true,
        Kind::Convert => program.number_of(operand).base != Base::Bool && !calls(program, operand, &["f16tof32"]),
        Kind::Intrinsic(_) => !calls(program, expr, EXACT),
        _ => false,
    }
}

/// `min16float` would leave the precision to the driver, and FXC drops conversions to it.
fn round(program: &mut Program<'_>, value: Expr, bits_of: &mut HashMap<Expr, Expr>) -> Expr {
    let number = program.number_of(value);
    let ty = program[value].ty;
    if number.is_matrix() {
        let column = |index| {
            let column = program.part(value, index);
            round(program, column, bits_of)
        };
        let columns = Vec::from_iter((0..number.columns.into()).map(column));
        return program.construct(ty, &columns);
    }
    let words = program.intern(Number::UINT.with_components(number.components));
    let bits = program.intrinsic("f32tof16", words, &[value]);
    let rounded = program.intrinsic("f16tof32", ty, &[bits]);
    bits_of.insert(rounded, bits);
    rounded
}
