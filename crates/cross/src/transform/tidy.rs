//! Removes jumps and branches that say nothing, and has loops shaped.

use std::mem::discriminant;

use super::loops;
use crate::tree::{BinaryOp, Block, Expr, Kind, Program, Stmt};

pub(super) fn function(program: &mut Program<'_>, body: &mut Block) {
    drop_last(body, &Stmt::Return(None));
    tidy(program, body);
}

/// Removes the jumps at the end of a block that lead where control would go anyway.
fn drop_last(block: &mut Block, jump: &Stmt) {
    match block.last_mut() {
        Some(Stmt::If { branches, .. }) => branches.iter_mut().for_each(|branch| drop_last(branch, jump)),
        Some(Stmt::Return(Some(_))) => {}
        Some(last) if discriminant(last) == discriminant(jump) => {
            block.pop();
        }
        _ => {}
    }
}

fn tidy(program: &mut Program<'_>, block: &mut Block) {
    if !block.iter().any(Stmt::has_blocks) {
        return;
    }
    let mut added = Vec::new();
    let mut kept = 0;
    block.retain_mut(|stmt| {
        if let Stmt::Loop(repeat) = stmt {
            drop_last(&mut repeat.body, &Stmt::Continue);
        }
        if stmt.has_blocks() {
            stmt.blocks_mut().for_each(|inner| tidy(program, inner));
        }
        let stays = match stmt {
            Stmt::Loop(repeat) => {
                added.extend(loops::shape(program, repeat).map(|before| (kept, before)));
                true
            }
            _ => branch(program, stmt),
        };
        kept += usize::from(stays);
        stays
    });
    if !added.is_empty() {
        Stmt::insert_all(block, added);
    }
}

/// Simplifies a statement if it is an `if`, and says whether anything is left of it.
fn branch(program: &mut Program<'_>, stmt: &mut Stmt) -> bool {
    let Stmt::If { condition, branches, .. } = stmt else { return true };
    if let [accept, reject] = &**branches
        && let (&[Stmt::Store { place, value: left }], &[Stmt::Store { place: other, value: right }]) =
            (&accept[..], &reject[..])
        && place == other
        && program.as_variable(place).is_some()
        && let Some(value) = short_circuit(program, *condition, left, right)
    {
        *stmt = Stmt::Store { place, value };
        return true;
    }
    if branches[0].is_empty() {
        if branches[1].is_empty() && !program.any_within(*condition, &mut |expr| program[expr].effects.writes()) {
            return false;
        }
        *condition = program.not(*condition);
        branches.swap(0, 1);
    }
    true
}

/// `condition ? left : right` as `&&` or `||`, if one side repeats the condition and the other is safe to compute in
/// any case: not every language skips it.
fn short_circuit(program: &mut Program<'_>, condition: Expr, left: Expr, right: Expr) -> Option<Expr> {
    let negated =
        (program[condition].kind == Kind::Unary(crate::tree::UnaryOp::Not)).then(|| program.arg(condition, 0));
    let (op, first) = match () {
        () if right == condition => (BinaryOp::And, condition),
        () if Some(right) == negated => (BinaryOp::Or, right),
        () => return None,
    };
    let is_safe = !program.any_within(left, &mut |expr| !program[expr].effects.is_pure());
    is_safe.then(|| program.binary(op, first, left))
}
