//! Control flow that WGSL lacks or refuses: fall-through, endless loops, and paths that seem to give no value.

use spirv_kit_grammar::Op;

use crate::error::Result;
use crate::transform::{UnwindAfter, switches};
use crate::tree::{Block, Loop, Program, Stmt, Test, Ty};

/// The atomic operations that may become a loop, which goes on until its write succeeds.
const SWAPPING: &[Op] = &[
    Op::AtomicCompareExchange,
    Op::AtomicFAddEXT,
    Op::AtomicFMinEXT,
    Op::AtomicFMaxEXT,
    Op::AtomicSMin,
    Op::AtomicSMax,
    Op::AtomicUMin,
    Op::AtomicUMax,
];

bitflags::bitflags! {
    /// The ways in which control can leave a statement ("Statements Behavior Analysis").
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(super) struct Behavior: u8 {
        const NEXT = 1;
        const BREAK = 1 << 1;
        const CONTINUE = 1 << 2;
        const RETURN = 1 << 3;
    }
}

impl Behavior {
    /// That of a statement without blocks.
    pub(super) fn of_simple(stmt: &Stmt) -> Self {
        match stmt {
            Stmt::Break => Self::BREAK,
            Stmt::Continue => Self::CONTINUE,
            Stmt::Return(_) => Self::RETURN,
            _ => Self::NEXT,
        }
    }

    /// That of a switch whose cases have this one.
    pub(super) fn around_cases(self) -> Self {
        if self.contains(Self::BREAK) { (self - Self::BREAK) | Self::NEXT } else { self }
    }

    /// That of a loop whose blocks and test have this one.
    pub(super) fn around_iterations(self) -> Self {
        (self - Self::NEXT - Self::CONTINUE).around_cases()
    }
}

pub(super) fn unwinding(program: &Program<'_>) -> Option<UnwindAfter> {
    UnwindAfter::discards_before_loops(program, SWAPPING)
}

pub(super) fn remove_fall_through(program: &mut Program<'_>) -> Result<()> {
    if !program.has_statement(|stmt| matches!(stmt, Stmt::Switch { .. })) {
        return Ok(());
    }
    program.rewrite_actions(|program, mut stmt| {
        // A case that only falls into the next gives that its labels.
        if let Stmt::Switch { cases, .. } = &mut stmt {
            let mut merged = Vec::with_capacity(cases.len());
            for mut case in std::mem::take(cases) {
                if let Some(mut empty) = merged.pop_if(|last: &mut crate::tree::Case| last.body.is_empty()) {
                    empty.values.append(&mut case.values);
                    case.values = empty.values;
                    case.is_default |= empty.is_default;
                }
                merged.push(case);
            }
            *cases = merged.into();
        }
        program.emit(stmt);
        Ok(())
    })?;
    switches::to_branches(program, |_, _, cases| {
        cases.iter().rev().skip(1).any(|case| !case.body.last().is_some_and(Stmt::is_jump))
    })
}

/// Drops what cannot be reached, gives each loop a way out, and ends each function that has a result with one.
pub(super) fn finish(program: &mut Program<'_>) -> Result<()> {
    program.for_each_body(|program, body| {
        let result = program[program.current.unwrap_or_default()].result;
        if finish_block(program, body).contains(Behavior::NEXT) && result != Ty::default() {
            body.push(Stmt::Return(Some(program.zero(result))));
        }
        Ok(())
    })
}

fn finish_block(program: &mut Program<'_>, block: &mut Block) -> Behavior {
    let mut so_far = Behavior::NEXT;
    block.retain_mut(|stmt| {
        let is_reached = so_far.contains(Behavior::NEXT);
        if is_reached {
            so_far = (so_far - Behavior::NEXT) | finish_statement(program, stmt);
        }
        is_reached
    });
    so_far
}

fn finish_statement(program: &mut Program<'_>, stmt: &mut Stmt) -> Behavior {
    match stmt {
        Stmt::If { branches, .. } => branches.iter_mut().map(|branch| finish_block(program, branch)).collect(),
        Stmt::Switch { cases, .. } => {
            let mut all: Behavior = cases.iter_mut().map(|case| finish_block(program, &mut case.body)).collect();
            if !cases.iter().any(|case| case.is_default) {
                all |= Behavior::NEXT;
            }
            all.around_cases()
        }
        Stmt::Loop(repeat) => finish_loop(program, repeat),
        _ => Behavior::of_simple(stmt),
    }
}

fn finish_loop(program: &mut Program<'_>, repeat: &mut Loop) -> Behavior {
    let body = finish_block(program, &mut repeat.body);
    if !body.intersects(Behavior::NEXT | Behavior::CONTINUE) {
        repeat.continuing.clear();
        repeat.test.take_if(|test| matches!(test, Test::After(_)));
    }
    // WGSL refuses a loop that nothing leaves, but does not look at the value of a test.
    if repeat.test.is_none() && !body.intersects(Behavior::BREAK | Behavior::RETURN) {
        repeat.test = Some(Test::Before(program.bool(true)));
    }
    if repeat.test.is_some() { body | Behavior::BREAK } else { body }.around_iterations()
}
