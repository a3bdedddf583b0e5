//! Makes the instructions that end an invocation return from every function.
//!
//! In some languages their counterparts are plain calls, after which the thread may run on.

use spirv_kit_grammar::{Op, StorageClass};

use super::shared;
use crate::error::Result;
use crate::tree::{Kind, Number, Program, Stmt, Storage, Ty};

pub(crate) const DISCARDS: &[Op] = &[Op::Kill, Op::TerminateInvocation];

/// Does so for these instructions.
pub(crate) struct UnwindAfter(pub(crate) &'static [Op]);

shared!(UnwindAfter, "unwind after endings", |step, program| unwind(program, step.0));

impl UnwindAfter {
    /// The step for a language whose `discard` lets the invocation run on. `swapping` lists the instructions that
    /// may become a loop.
    ///
    /// A discarded invocation writes nothing, so it can be seen to run on only if it gets into a loop that need not end.
    /// Elsewhere it is left to run: that takes fewer instructions, and its neighbours keep their derivatives.
    pub(crate) fn discards_before_loops(program: &Program<'_>, swapping: &[Op]) -> Option<Self> {
        if !program.has_op(|op| DISCARDS.contains(&op)) {
            return None;
        }
        let mut functions = vec![Course::default(); program.functions.len()];
        for &function in &program.call_order {
            functions[function.index()] = Course::of(program, &program[function].body, &functions, swapping);
        }
        functions[program.entry.function.index()].loops_after_discard.then_some(UnwindAfter(DISCARDS))
    }
}

/// What a run of statements may do, callees included.
#[derive(Clone, Copy, Default)]
struct Course {
    discards: bool,
    loops: bool,
    loops_after_discard: bool,
}

impl Course {
    fn then(self, next: Self) -> Self {
        Self {
            discards: self.discards || next.discards,
            loops: self.loops || next.loops,
            loops_after_discard: self.loops_after_discard || next.loops_after_discard || self.discards && next.loops,
        }
    }

    fn of(program: &Program<'_>, block: &[Stmt], functions: &[Self], swapping: &[Op]) -> Self {
        let of_statement = |stmt: &Stmt| {
            let inner = stmt
                .blocks()
                .fold(Self::default(), |so_far, inner| so_far.then(Self::of(program, inner, functions, swapping)));
            match *stmt {
                Stmt::Value(expr) => match program[expr].kind {
                    Kind::Call(callee) => functions[callee.index()],
                    Kind::Op(op) if swapping.contains(&op) => Self { loops: true, ..inner },
                    kind => Self { discards: matches!(kind, Kind::Op(op) if DISCARDS.contains(&op)), ..inner },
                },
                Stmt::Loop(_) => inner.then(Self { loops: true, ..Self::default() }),
                _ => inner,
            }
        };
        block.iter().map(of_statement).fold(Self::default(), Self::then)
    }
}

fn unwind(program: &mut Program<'_>, endings: &[Op]) -> Result<()> {
    let is_ending = |kind| matches!(kind, Kind::Op(op) if endings.contains(&op));
    if !program.has_op(|op| endings.contains(&op)) {
        return Ok(());
    }
    let boolean = program.intern(Number::BOOL);
    let ended = program.add_global("spvEnded", boolean, Storage::Global(StorageClass::Private));
    program[ended].initializer = Some(program.bool(false));
    let mut may_end = vec![false; program.functions.len()];
    let mut seen = crate::collections::HashSet::default();
    program.rewrite_statements(|program, stmt| {
        let Stmt::Value(expr) = stmt else {
            program.emit(stmt);
            return Ok(());
        };
        program.emit(stmt);
        let kind = program[expr].kind;
        let function = program.current.unwrap_or_default();
        if !(is_ending(kind) || matches!(kind, Kind::Call(callee) if may_end[callee.index()])) || !seen.insert(expr) {
            return Ok(());
        }
        may_end[function.index()] = true;
        let result = program[function].result;
        let leave = Stmt::Return((result != Ty::default()).then(|| program.zero(result)));
        if !is_ending(kind) {
            let has_ended = program.read(ended);
            program.emit(Stmt::branch(has_ended, vec![leave], Vec::new()));
            return Ok(());
        }
        if function != program.entry.function {
            let flag = program.place(ended);
            let yes = program.bool(true);
            program.store(flag, yes);
        }
        program.emit(leave);
        Ok(())
    })
}
