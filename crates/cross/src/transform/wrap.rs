//! Makes signed arithmetic wrap round, as SPIR-V's does.
//!
//! Compilers that are built on Clang take signed overflow to be impossible, and turn `a * 65536 / 65536` into `a`.
//! Unsigned arithmetic gives the same bits, and is defined.

use super::shared;
use crate::error::Result;
use crate::tree::{Base, BinaryOp, Expr, Flags, Kind, Loop, Node, Number, Program, Stmt, Test, UnaryOp};

/// It runs after `Structure`, where it can see that the counter of a `for` loop never overflows.
/// Integers of under 32 bits are the target's to wrap, since languages promote them in their own ways.
pub(crate) struct WrapSignedArithmetic;

shared!(WrapSignedArithmetic, "wrap signed arithmetic", |_, program| wrap(program));

#[inline]
fn may_overflow(program: &Program<'_>, node: &Node) -> bool {
    use BinaryOp::{Add, Mul, ShiftLeft, Sub};
    matches!(node.kind, Kind::Binary(Add | Sub | Mul | ShiftLeft) | Kind::Unary(UnaryOp::Negate))
        && !node.flags.contains(Flags::NO_SIGNED_WRAP)
        && program.as_number(node.ty).is_some_and(|number| number.base == Base::Int && number.bits >= 32)
}

fn wrap(program: &mut Program<'_>) -> Result<()> {
    if !program.has_node(|node| may_overflow(program, node)) {
        return Ok(());
    }
    for step in safe_steps(program) {
        program[step].flags.insert(Flags::NO_SIGNED_WRAP);
    }
    program.rewrite_where(may_overflow, |program, expr| {
        let signed = program.number_of(expr);
        let [first, second] = program.operands(expr);
        let first = program.with_sign(first, Base::Uint);
        let unsigned = if let Kind::Binary(op) = program[expr].kind {
            let second = program.with_sign(second, Base::Uint);
            let ty = program.intern(signed.with_base(Base::Uint));
            program.add(Kind::Binary(op), ty, &[first, second])
        } else {
            let zero = program.zero(program[first].ty);
            program.binary(BinaryOp::Sub, zero, first)
        };
        Ok(program.convert(unsigned, signed))
    })
}

/// The sums that step the counter of a `for` loop, where its test keeps them from overflowing.
fn safe_steps(program: &Program<'_>) -> Vec<Expr> {
    if !program.has_statement(|stmt| matches!(stmt, Stmt::Loop(repeat) if !repeat.continuing.is_empty())) {
        return Vec::new();
    }
    let mut writes = vec![0_u32; program.variables.len()];
    program.lent_variables().for_each(|var| writes[var.index()] += 1);
    program.walk(|stmt| {
        if let Stmt::Store { place, .. } = *stmt
            && let Some(var) = program.root(place)
        {
            writes[var.index()] += 1;
        }
    });
    let mut steps = Vec::new();
    program.walk(|stmt| {
        if let Stmt::Loop(repeat) = stmt {
            steps.extend(repeat.continuing.iter().filter_map(|stmt| safe_step(program, repeat, stmt, &writes)));
        }
    });
    steps
}

fn safe_step(program: &Program<'_>, repeat: &Loop, stmt: &Stmt, writes: &[u32]) -> Option<Expr> {
    let (&Stmt::Store { place, value: step }, Some(Test::Before(test))) = (stmt, repeat.test) else { return None };
    // With the step as its only store, the counter still has the value that was tested.
    let counter = program.as_variable(place).filter(|&var| program[var].is_local() && writes[var.index()] == 1)?;
    let [stepped, amount] = program.operands(step);
    let [tested, bound] = program.operands(test);
    let is_counter = |value| program.as_variable(value) == Some(counter);
    if !is_counter(stepped) || !is_counter(tested) || program.number_of(step) != Number::INT {
        return None;
    }

    let known = |value| program.as_literal(value).map(|bits| Number::INT.sign_extend(bits));
    let amount = match program[step].kind {
        Kind::Binary(BinaryOp::Add) => known(amount)?,
        Kind::Binary(BinaryOp::Sub) => -known(amount)?,
        _ => return None,
    };
    let furthest = match program[test].kind {
        Kind::Binary(BinaryOp::Less) if amount > 0 => known(bound).unwrap_or(i32::MAX.into()) - 1,
        Kind::Binary(BinaryOp::LessEqual) if amount > 0 => known(bound)?,
        Kind::Binary(BinaryOp::Greater) if amount < 0 => known(bound).unwrap_or(i32::MIN.into()) + 1,
        Kind::Binary(BinaryOp::GreaterEqual) if amount < 0 => known(bound)?,
        _ => return None,
    };
    i32::try_from(furthest + amount).is_ok().then_some(step)
}
