//! Control flow that HLSL's compilers refuse or get wrong: some switches, and paths that seem to give no value.

use spirv_kit_grammar::{ExecutionModel, Op, StorageClass};

use super::model::Target;
use crate::error::Result;
use crate::transform::{DISCARDS, UnwindAfter, switches};
use crate::tree::{Case, Expr, Kind, Program, Stmt, Storage, Ty, Var};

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

/// The step that returns from every function after an instruction that ends the invocation.
pub(super) fn unwinding(program: &Program<'_>) -> Option<UnwindAfter> {
    if program.entry.stage == ExecutionModel::TaskEXT {
        return Some(UnwindAfter(&[Op::EmitMeshTasksEXT]));
    }
    if program.entry.stage == ExecutionModel::AnyHitKHR {
        return Some(UnwindAfter(super::stage::ray_tracing::VERDICTS));
    }
    UnwindAfter::discards_before_loops(program, SWAPPING)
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
    program.rewrite_actions(|program, mut stmt| {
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
    let has_shared_memory = program.globals.iter().any(|&var| is_shared_memory(program, var));
    switches::to_branches(program, |program, selector, cases| {
        // After a switch, FXC may read what a buffer or workgroup memory held before it, although a case wrote there.
        let writes = || has_shared_memory && cases.iter().any(|case| may_write_shared_memory(program, &case.body));
        // FXC silently drops the body of a switch that has only a default, as inlining makes for early returns.
        let suits_fxc = cases.len() > 1 && cases.iter().all(is_plain);
        target.is_legacy() || selector.bits != 32 || target.is_for_fxc() && (!suits_fxc || writes())
    })
}

fn is_shared_memory(program: &Program<'_>, var: Var) -> bool {
    let variable = &program[var];
    let (Storage::Global(class) | Storage::Reference(class)) = variable.storage else { return false };
    matches!(class, StorageClass::StorageBuffer | StorageClass::Workgroup)
        || program.as_image(variable.ty).is_some_and(|image| image.storage)
}

fn may_write_shared_memory(program: &Program<'_>, block: &[Stmt]) -> bool {
    let mut may_write = false;
    Stmt::walk(block, &mut |stmt| {
        may_write |= match *stmt {
            Stmt::Store { place, .. } => program.root(place).is_some_and(|var| is_shared_memory(program, var)),
            Stmt::Value(value) => program[value].effects.writes(),
            _ => false,
        }
    });
    may_write
}

fn always_jumps(block: &[Stmt]) -> bool {
    match block.last() {
        Some(Stmt::If { branches, .. }) => branches.iter().all(|branch| always_jumps(branch)),
        last => last.is_some_and(Stmt::is_jump),
    }
}
