//! Control flow that HLSL's compilers refuse: some switches, and paths that seem to give no value.

use spirv_kit_grammar::{ExecutionModel, Op};

use super::model::Target;
use crate::error::Result;
use crate::transform::{UnwindAfter, switches};
use crate::tree::{Case, Expr, Kind, Program, Stmt, Ty};

const DISCARDS: &[Op] = &[Op::Kill, Op::TerminateInvocation];

/// The atomic operations that may become a loop, which goes on until its write succeeds.
const SWAPPING: &[Op] = &[
    Op::AtomicFAddEXT,
    Op::AtomicFMinEXT,
    Op::AtomicFMaxEXT,
    Op::AtomicSMin,
    Op::AtomicSMax,
    Op::AtomicUMin,
    Op::AtomicUMax,
];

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

    fn of(program: &Program<'_>, block: &[Stmt], functions: &[Self]) -> Self {
        let of_statement = |stmt: &Stmt| {
            let inner =
                stmt.blocks().fold(Self::default(), |so_far, inner| so_far.then(Self::of(program, inner, functions)));
            match *stmt {
                Stmt::Value(expr) => match program[expr].kind {
                    Kind::Call(callee) => functions[callee.index()],
                    Kind::Op(op) if SWAPPING.contains(&op) => Self { loops: true, ..inner },
                    kind => Self { discards: matches!(kind, Kind::Op(op) if DISCARDS.contains(&op)), ..inner },
                },
                Stmt::Loop(_) => inner.then(Self { loops: true, ..Self::default() }),
                _ => inner,
            }
        };
        block.iter().map(of_statement).fold(Self::default(), Self::then)
    }
}

/// The step that returns from every function after an instruction that ends the invocation.
///
/// A discarded invocation writes nothing, so it can be seen to run on only if it gets into a loop that need not end.
/// Elsewhere it is left to run: that takes fewer instructions, and its neighbours keep their derivatives.
pub(super) fn unwinding(program: &Program<'_>) -> Option<UnwindAfter> {
    if program.entry.stage == ExecutionModel::TaskEXT {
        return Some(UnwindAfter(&[Op::EmitMeshTasksEXT]));
    }
    if !program.has_op(|op| DISCARDS.contains(&op)) {
        return None;
    }
    let mut functions = vec![Course::default(); program.functions.len()];
    for &function in &program.call_order {
        functions[function.index()] = Course::of(program, &program[function].body, &functions);
    }
    functions[program.entry.function.index()].loops_after_discard.then_some(UnwindAfter(DISCARDS))
}

pub(super) fn simplify(program: &mut Program<'_>, target: &Target) -> Result<()> {
    program.for_each_body(|program, body| {
        // Neither `discard` nor an endless loop counts as leaving a function.
        let result = program[program.current.unwrap_or_default()].result;
        if result != Ty::default() && !always_jumps(body) {
            body.push(Stmt::Return(Some(program.zero(result))));
        }
        Ok(())
    })?;
    if !program.has_statement(|stmt| matches!(stmt, Stmt::Switch { .. })) {
        return Ok(());
    }
    program.rewrite_statements(|program, mut stmt| {
        let is_fatal = |expr: Expr| matches!(program[expr].kind, Kind::Op(op) if DISCARDS.contains(&op));
        if let Stmt::Switch { cases, .. } = &mut stmt {
            let discarding =
                cases.iter_mut().filter(|case| matches!(case.body.last(), Some(&Stmt::Value(last)) if is_fatal(last)));
            discarding.for_each(|case| case.body.push(Stmt::Break));
        }
        program.emit(stmt);
        Ok(())
    })?;
    // Before model 6.0, a case cannot fall into the next or continue a loop.
    let is_plain = |case: &Case| case.body.last().is_some_and(Stmt::is_jump) && !Stmt::continues(&case.body);
    switches::to_branches(program, |selector, cases| {
        // FXC silently drops the body of a switch that has only a default, as inlining makes for early returns.
        let suits_fxc = cases.len() > 1 && cases.iter().all(is_plain);
        target.is_legacy() || selector.bits != 32 || target.is_for_fxc() && !suits_fxc
    })
}

fn always_jumps(block: &[Stmt]) -> bool {
    match block.last() {
        Some(Stmt::If { branches, .. }) => branches.iter().all(|branch| always_jumps(branch)),
        last => last.is_some_and(Stmt::is_jump),
    }
}
