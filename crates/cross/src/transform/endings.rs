//! Makes the instructions that end an invocation return from every function.
//!
//! In some languages their counterparts are plain calls, after which the thread may run on.

use spirv_kit_grammar::{Op, StorageClass};

use super::shared;
use crate::error::Result;
use crate::tree::{Kind, Number, Program, Stmt, Storage, Ty};

/// Does so for these instructions.
pub(crate) struct UnwindAfter(pub(crate) &'static [Op]);

shared!(UnwindAfter, "unwind after endings", |step, program| unwind(program, step.0));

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
