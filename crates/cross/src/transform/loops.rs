//! Gives each loop the form of a `for`, `while` or `do` statement.

use std::mem::take;

use crate::tree::{Expr, Kind, Loop, Program, Stmt, Storage, Test};

/// Gives the statement that must then run before the loop, if there is one.
pub(super) fn shape(program: &mut Program<'_>, repeat: &mut Loop) -> Option<Stmt> {
    let continues = Stmt::continues(&repeat.body);
    let is_step = |stmt: &Stmt| matches!(stmt, Stmt::Store { .. } | Stmt::Value(_));
    repeat.continuing.retain(|stmt| !matches!(stmt, Stmt::Line { .. }));
    if !continues {
        let steps =
            repeat.continuing.iter().rev().take_while(|stmt| is_step(stmt) && stands_alone(program, stmt)).count();
        let Loop { body, continuing, .. } = &mut *repeat;
        body.extend(continuing.drain(..continuing.len() - steps));
    }
    if let [only] = &repeat.continuing[..]
        && let Some(leave) = exit_condition(only)
    {
        repeat.test = Some(Test::After(program.not(leave)));
        repeat.continuing.clear();
    } else if !repeat.continuing.iter().all(is_step) {
        return Some(gate(program, repeat));
    } else if let Some(position) = repeat.body.iter().position(|stmt| !matches!(stmt, Stmt::Line { .. }))
        && let Some(leave) = exit_condition(&repeat.body[position])
    {
        repeat.test = Some(Test::Before(program.not(leave)));
        repeat.body.remove(position);
        if !continues && repeat.continuing.is_empty() {
            repeat
                .continuing
                .extend(last_step(program, &repeat.body, leave).map(|position| repeat.body.remove(position)));
        }
    } else if let Some(leave) =
        repeat.body.last().and_then(exit_condition).filter(|_| !continues && repeat.continuing.is_empty())
    {
        repeat.test = Some(Test::After(program.not(leave)));
        repeat.body.pop();
    } else if !continues && repeat.continuing.is_empty() {
        let steps_counter =
            |last: &mut Stmt| matches!(*last, Stmt::Store { place, value } if program.as_step(place, value).is_some());
        repeat.continuing.extend(repeat.body.pop_if(steps_counter));
    }
    None
}

/// Among the stores that end a body, one that steps a variable of `test` and can as well come last.
fn last_step(program: &Program<'_>, body: &[Stmt], test: Expr) -> Option<usize> {
    let stores = body.iter().enumerate().rev().take(8);
    let mut stores = stores.map_while(|(position, stmt)| match *stmt {
        Stmt::Store { place, value } => Some((position, place, value)),
        _ => None,
    });
    let step = stores.find(|&(position, place, value)| {
        let Some(var) = program.as_variable(place).filter(|&var| program[var].is_local()) else { return false };
        let [old, amount] = program.operands(value);
        matches!(program[value].kind, Kind::Binary(_))
            && program.as_variable(old) == Some(var)
            && program.is_constant(amount)
            && program.mentions(test, var)
            && !body[position + 1..].iter().flat_map(Stmt::exprs).any(|&expr| program.mentions(expr, var))
    });
    step.map(|step| step.0)
}

/// The condition of `if (condition) break;`.
fn exit_condition(stmt: &Stmt) -> Option<Expr> {
    let Stmt::If { condition, branches, .. } = stmt else { return None };
    matches!((&branches[0][..], &branches[1][..]), ([Stmt::Break], [])).then_some(*condition)
}

/// Whether a statement reads no temporary but the one that it writes, and so reads well in a `for` header.
fn stands_alone(program: &Program<'_>, stmt: &Stmt) -> bool {
    let Stmt::Store { place, value } = *stmt else { return false };
    let target = program.root(place);
    !program.any_within(value, &mut |expr| {
        program.as_variable(expr).is_some_and(|var| Some(var) != target && program[var].storage == Storage::Temporary)
    })
}

/// Runs the continuing statements at the top of each iteration but the first. Gives the store that goes before the loop.
fn gate(program: &mut Program<'_>, repeat: &mut Loop) -> Stmt {
    let flag = program.flag("started");
    let [no, yes] = [false, true].map(|value| program.bool(value));
    let continuing = Stmt::branch(program.load(flag), take(&mut repeat.continuing), Vec::new());
    repeat.body.splice(0..0, [continuing, Stmt::Store { place: flag, value: yes }]);
    Stmt::Store { place: flag, value: no }
}
