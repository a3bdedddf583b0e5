//! Makes the instructions that end an invocation return from every function.
//!
//! `discard_fragment()` may let the thread run on, and Metal's other counterparts are plain calls.

use spirv_kit_grammar::{Op, StorageClass};

use super::metal::add_global;
use crate::error::Result;
use crate::tree::{Kind, Number, Program, Stmt, Ty};

fn is_ending(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::Op(
            Op::Kill
                | Op::TerminateInvocation
                | Op::EmitMeshTasksEXT
                | Op::IgnoreIntersectionKHR
                | Op::IgnoreIntersectionNV
                | Op::TerminateRayKHR
                | Op::TerminateRayNV
        )
    )
}

pub(super) fn unwind(program: &mut Program<'_>) -> Result<()> {
    if !program.has_node(|node| is_ending(node.kind)) {
        return Ok(());
    }
    let boolean = program.intern(Number::BOOL);
    let ended = add_global(program, "spvEnded", boolean, StorageClass::Private);
    program[ended].initializer = Some(program.bool(false));
    let mut may_end = vec![false; program.functions.len()];
    let mut seen = hashbrown::HashSet::new();
    program.rewrite_statements(|program, stmt| {
        let Stmt::Value(expr) = stmt else {
            program.emit(stmt);
            return Ok(());
        };
        program.emit(stmt);
        let (kind, function) = (program[expr].kind, program.current.unwrap_or_default());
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
            let (flag, yes) = (program.place(ended), program.bool(true));
            program.store(flag, yes);
        }
        program.emit(leave);
        Ok(())
    })
}
