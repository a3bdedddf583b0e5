//! Gives loops the forms that WebGL takes.
//!
//! ESSL 100 promises only `for (T i = constant; i op constant; i += constant)`, whose body does not write `i` (its
//! Appendix A). Any loop can be said in that form: what does not fit the header moves into the body, and the header
//! gets a test that holds for as long as the loop runs.

use std::cmp::Ordering;
use std::mem::take;

use super::dialect::Glsl;
use super::indices::Aliases;
use crate::error::Result;
use crate::tree::{BinaryOp, Block, Expr, Kind, Loop, Number, Program, Stmt, Storage, Test, UnaryOp, Var};

/// How many statements before a loop are searched for the first value of its counter.
const LOOK_BACK: usize = 16;

/// `index op bound`
#[derive(Clone, Copy)]
struct Bound {
    op: BinaryOp,
    value: Expr,
}

/// A `for` header in the form of Appendix A.
pub(super) struct Header {
    pub(super) index: Var,
    /// The loop's own counter, if it cannot be the index itself, and equals it throughout the body.
    pub(super) counter: Option<Var>,
    first: Expr,
    bound: Bound,
    step: (BinaryOp, Expr),
}

impl Header {
    /// Counts from zero to just below `end`.
    pub(super) fn up_to(program: &mut Program<'_>, end: Expr) -> Self {
        let index = new_index(program, Number::INT);
        let bound = Bound { op: BinaryOp::Less, value: end };
        Self { index, counter: None, first: program.int(0), bound, step: (BinaryOp::Add, program.int(1)) }
    }

    /// An even number is never one, whether integers wrap round or are floats.
    fn endless(program: &mut Program<'_>) -> Self {
        let index = new_index(program, Number::INT);
        let bound = Bound { op: BinaryOp::NotEqual, value: program.int(1) };
        Self { index, counter: None, first: program.int(0), bound, step: (BinaryOp::Add, program.int(2)) }
    }

    pub(super) fn into_loop(self, program: &mut Program<'_>, body: Block) -> Loop {
        let place = program.place(self.index);
        let index = program.load(place);
        let (op, amount) = self.step;
        Loop {
            init: vec![Stmt::Declare { var: self.index, value: Some(self.first) }],
            test: Some(Test::Before(program.binary(self.bound.op, index, self.bound.value))),
            body,
            continuing: vec![Stmt::Store { place, value: program.binary(op, index, amount) }],
            hint: None,
        }
    }
}

fn new_index(program: &mut Program<'_>, number: Number) -> Var {
    let ty = program.intern(number);
    let var = program.add_variable(ty, Storage::Temporary);
    program[var].name = program.texts.intern("n");
    var
}

/// A variable that starts a loop at a constant, and that only a step by a constant changes.
struct Counter {
    var: Var,
    first: Expr,
    step: (BinaryOp, Expr),
    /// Where the step is among the continuing statements.
    position: usize,
}

/// Takes out of a loop what its header can keep. The rest is left in `init`, `body` and `continuing`, to go before the
/// loop, into it, and at the end of each iteration. The statements before the loop must just have been emitted.
pub(super) fn take_header(program: &mut Program<'_>, repeat: &mut Loop, aliases: &Aliases) -> Result<Header> {
    test_in_body(program, repeat);
    let mut counters = Vec::new();
    for position in (0..repeat.continuing.len()).rev().take(LOOK_BACK) {
        counters.extend(find_counter(program, repeat, position, aliases)?);
    }
    let exit =
        counters.iter().find_map(|counter| Some((counter, find_exit(program, &repeat.body, counter.var, aliases)?)));
    let (counter, bound) = match exit {
        Some((counter, (position, bound))) if can_test_first(program, &repeat.body, position) => {
            repeat.body.remove(position);
            (counter, Some(bound))
        }
        Some((counter, (_, bound))) => {
            (counter, including_last(program, counter, bound).or_else(|| from_first(program, counter)))
        }
        None if counters.is_empty() => return Ok(Header::endless(program)),
        None => (&counters[0], from_first(program, &counters[0])),
    };
    let Some(bound) = bound else { return Ok(Header::endless(program)) };

    let &Counter { var, first, step, position } = counter;
    let is_declared_here = matches!(repeat.init[..], [Stmt::Declare { var: declared, .. }] if declared == var);
    let is_read_later = repeat.continuing[position + 1..].iter().any(|stmt| mentions(program, stmt, var));
    if is_declared_here && !is_read_later {
        repeat.init.clear();
        repeat.continuing.remove(position);
        return Ok(Header { index: var, counter: None, first, bound, step });
    }
    let index = new_index(program, program.number_of(first));
    Ok(Header { index, counter: Some(var), first, bound, step })
}

/// Turns a loop's test into a `break`: at the top of the body, or after the continuing statements.
pub(super) fn test_in_body(program: &mut Program<'_>, repeat: &mut Loop) {
    let mut leave_unless = |test| Stmt::branch(program.not(test), vec![Stmt::Break], Block::new());
    match repeat.test.take() {
        Some(Test::Before(test)) => repeat.body.insert(0, leave_unless(test)),
        Some(Test::After(test)) => repeat.continuing.push(leave_unless(test)),
        None => {}
    }
}

/// Puts `steps` before each `continue` of a loop's body, and at its end.
pub(super) fn end_iterations_with(program: &Program<'_>, body: &mut Block, steps: &[Stmt]) -> Result<()> {
    if steps.is_empty() {
        return Ok(());
    }
    before_continues(program, body, steps, false)?;
    if !body.last().is_some_and(Stmt::is_jump) {
        body.extend_from_slice(steps);
    }
    Ok(())
}

fn before_continues(program: &Program<'_>, block: &mut Block, steps: &[Stmt], is_in_switch: bool) -> Result<()> {
    for mut stmt in take(block) {
        match stmt {
            Stmt::Continue if is_in_switch && breaks(steps) => {
                return Err(program.unsupported("the test of this loop cannot be repeated inside a switch"));
            }
            Stmt::Continue => {
                let mut size = 0;
                Stmt::walk(steps, &mut |_| size += 1);
                program.spend(size)?;
                block.extend_from_slice(steps);
            }
            Stmt::Loop(_) => {}
            _ => {
                let is_in_switch = is_in_switch || matches!(stmt, Stmt::Switch { .. });
                stmt.blocks_mut().try_for_each(|inner| before_continues(program, inner, steps, is_in_switch))?;
            }
        }
        block.push(stmt);
    }
    Ok(())
}

fn mentions(program: &Program<'_>, stmt: &Stmt, var: Var) -> bool {
    let mut is_found = false;
    Stmt::walk(std::slice::from_ref(stmt), &mut |stmt| {
        is_found |= stmt.exprs().any(|&expr| program.mentions(expr, var))
    });
    is_found
}

/// Whether a statement itself stores to a variable, or hands it to a function that may.
fn writes(program: &Program<'_>, stmt: &Stmt, var: Var) -> bool {
    let is_it = |&place: &Expr| program[place].kind == Kind::Var(var);
    let mut lends = |expr: Expr| program[expr].kind != Kind::Load && program.args(expr).iter().any(is_it);
    matches!(stmt, Stmt::Store { place, .. } if is_it(place))
        || stmt.exprs().any(|&expr| program.any_within(expr, &mut lends))
}

fn find_counter(
    program: &mut Program<'_>,
    repeat: &Loop,
    position: usize,
    aliases: &Aliases,
) -> Result<Option<Counter>> {
    let Stmt::Store { place, value } = repeat.continuing[position] else { return Ok(None) };
    let Some((var, step)) = program.as_variable(place).zip(program.as_step(place, value)) else { return Ok(None) };
    if ![Number::INT, Number::FLOAT].contains(&program.number_of(place)) {
        return Ok(None);
    }
    let mut write_count = 0;
    let mut size = 0;
    for block in [&repeat.body, &repeat.continuing] {
        Stmt::walk(block, &mut |stmt| {
            write_count += usize::from(writes(program, stmt, var));
            size += 1;
        });
    }
    program.spend(size)?;

    let mut before =
        program.emitted.iter().chain(&repeat.init).rev().take(LOOK_BACK).take_while(|stmt| !stmt.has_blocks());
    let first = before.find_map(|stmt| match *stmt {
        Stmt::Declare { var: declared, value } if declared == var => Some(value),
        Stmt::Store { place, value } if program[place].kind == Kind::Var(var) => Some(Some(value)),
        _ => writes(program, stmt, var).then_some(None),
    });
    let first = first.flatten().filter(|_| write_count == 1).and_then(|first| aliases.constant(program, first));
    let is_constant = aliases.constant(program, step.1).is_some();
    Ok(first.filter(|_| is_constant).map(|first| Counter { var, first, step, position }))
}

/// An `if` that each iteration reaches, and that leaves the loop unless the counter is within a bound.
fn find_exit(program: &mut Program<'_>, body: &[Stmt], counter: Var, aliases: &Aliases) -> Option<(usize, Bound)> {
    let mut reached = body.iter().take_while(|&stmt| !Stmt::continues(std::slice::from_ref(stmt))).enumerate();
    reached.find_map(|(position, stmt)| {
        let Stmt::If { condition, branches, .. } = stmt else { return None };
        branches[0].last().filter(|last| last.is_jump())?;
        let leave = as_bound(program, *condition, counter, aliases)?;
        Some((position, Bound { op: leave.op.opposite()?, ..leave }))
    })
}

/// A counter is no NaN, so each comparison of it has an opposite.
fn as_bound(program: &mut Program<'_>, condition: Expr, counter: Var, aliases: &Aliases) -> Option<Bound> {
    let [left, right] = program.operands(condition);
    let (op, value) = match program[condition].kind {
        Kind::Unary(UnaryOp::Not) => {
            let inner = as_bound(program, left, counter, aliases)?;
            (inner.op.opposite()?, inner.value)
        }
        Kind::Binary(op) if program.as_variable(left) == Some(counter) => (op, right),
        Kind::Binary(op) if program.as_variable(right) == Some(counter) => (mirrored(op), left),
        _ => return None,
    };
    Some(Bound { op, value: aliases.constant(program, value)? })
}

/// The comparison that gives the same answer for swapped operands.
fn mirrored(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Less => BinaryOp::Greater,
        BinaryOp::LessEqual => BinaryOp::GreaterEqual,
        BinaryOp::Greater => BinaryOp::Less,
        BinaryOp::GreaterEqual => BinaryOp::LessEqual,
        _ => op,
    }
}

/// Whether the exit at `position` only breaks, and all before it is for the rest of the body alone.
fn can_test_first(program: &Program<'_>, body: &[Stmt], position: usize) -> bool {
    let has_effects = |&expr: &Expr| program.any_within(expr, &mut |inner| program[inner].effects.writes());
    let can_wait =
        |stmt: &Stmt| matches!(stmt, Stmt::Line { .. } | Stmt::Declare { .. }) && !stmt.exprs().any(has_effects);
    let only_breaks = matches!(&body[position], Stmt::If { branches, .. } if matches!((&branches[0][..], &branches[1][..]), ([Stmt::Break], [])));
    only_breaks && body[..position].iter().all(can_wait)
}

/// A literal's value if it is an `int`. A float gives a number with its sign.
fn signed_literal(program: &Program<'_>, value: Expr) -> Option<i64> {
    program.as_literal(value).map(|bits| Number::INT.sign_extend(bits))
}

fn signed_step(program: &Program<'_>, counter: &Counter) -> Option<i64> {
    let (op, amount) = counter.step;
    signed_literal(program, amount).map(|amount| if op == BinaryOp::Sub { -amount } else { amount })
}

/// The bound that also lets in the iteration which `bound` ends, so that the count of iterations is still plain to see.
fn including_last(program: &mut Program<'_>, counter: &Counter, bound: Bound) -> Option<Bound> {
    if program.number_of(counter.first) != Number::INT {
        return None;
    }
    let first = signed_literal(program, counter.first)?;
    let limit = signed_literal(program, bound.value)?;
    let step = signed_step(program, counter)?;
    let (op, distance) = match (bound.op, step.cmp(&0)) {
        (BinaryOp::Less, Ordering::Greater) => (BinaryOp::LessEqual, limit - first),
        (BinaryOp::LessEqual, Ordering::Greater) => (BinaryOp::LessEqual, limit - first + 1),
        (BinaryOp::Greater, Ordering::Less) => (BinaryOp::GreaterEqual, first - limit),
        (BinaryOp::GreaterEqual, Ordering::Less) => (BinaryOp::GreaterEqual, first - limit + 1),
        _ => return None,
    };
    let trip_count = distance.max(0).unsigned_abs().div_ceil(step.unsigned_abs());
    let last = i32::try_from(first + trip_count as i64 * step).ok()?;
    Some(Bound { op, value: program.int(last) })
}

/// A bound that always holds: the counter never comes back past its first value.
fn from_first(program: &Program<'_>, counter: &Counter) -> Option<Bound> {
    let op = if signed_step(program, counter)? < 0 { BinaryOp::LessEqual } else { BinaryOp::GreaterEqual };
    Some(Bound { op, value: counter.first })
}

/// Whether a block has a `break` of the loop around it.
fn breaks(block: &[Stmt]) -> bool {
    block.iter().any(|stmt| match stmt {
        Stmt::If { branches, .. } => branches.iter().any(|branch| breaks(branch)),
        other => matches!(other, Stmt::Break),
    })
}

/// WebGL 2, whose language is ESSL 300, refuses a loop without a test, a `break` or a `return`.
pub(super) fn check_exits(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    if !glsl.target.is_es() || glsl.target.version.number != 300 {
        return Ok(());
    }
    program.rewrite_statements(|program, mut stmt| {
        if let Stmt::Loop(repeat) = &mut stmt
            && repeat.test.is_none_or(|(Test::Before(test) | Test::After(test))| program.as_literal(test) == Some(1))
            && !breaks(&repeat.body)
            && !Stmt::any_returns(&repeat.body)
            && !break_after_discard(program, &mut repeat.body)
        {
            program.blame(program[program.current.unwrap_or_default()].id);
            return Err(program.unsupported("the function has a loop with no way out, which WebGL refuses in ESSL 300"));
        }
        program.emit(stmt);
        Ok(())
    })
}

/// Shows that a `discard` leaves the loop, and says whether there is one.
fn break_after_discard(program: &Program<'_>, block: &mut Block) -> bool {
    let is_discard = |expr: Expr| matches!(program[expr].kind, Kind::Word(word) if &program.texts[word] == "discard");
    if matches!(block.last(), Some(&Stmt::Value(expr)) if is_discard(expr)) {
        block.push(Stmt::Break);
        return true;
    }
    let mut branches = block.iter_mut().filter(|stmt| matches!(stmt, Stmt::If { .. })).flat_map(Stmt::blocks_mut);
    branches.any(|branch| break_after_discard(program, branch))
}
