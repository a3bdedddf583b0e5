//! Direct3D allows one call of `SetMeshOutputCounts` in a shader's text, where SPIR-V allows one on each path. A shader that
//! never makes the call has no vertices and no primitives.

use spirv_kit_grammar::{Effects, Op, StorageClass};

use crate::error::Result;
use crate::tree::{Block, Expr, Kind, Number, Program, Stmt, Storage, Ty};

pub(super) fn make_one_call(program: &mut Program<'_>) -> Result<()> {
    let entry = program.entry.function;
    let mut body = std::mem::take(&mut program[entry].body);
    drop_repeated(program, &mut body);
    drop_empty(program, &mut body);
    call_after_branches(program, &mut body);
    program[entry].body = body;

    let mut calls = 0;
    program.walk(|stmt| calls += usize::from(counts_of(program, stmt).is_some()));
    if calls > 1 {
        return Err(
            program.unsupported("HLSL can set the size of a mesh in one place only, before any output is written")
        );
    }
    Ok(())
}

/// The counts of vertices and of primitives, if the statement sets them.
fn counts_of(program: &Program<'_>, stmt: &Stmt) -> Option<[Expr; 2]> {
    match *stmt {
        Stmt::Value(call) if program[call].kind == Kind::Op(Op::SetMeshOutputsEXT) => Some(program.operands(call)),
        _ => None,
    }
}

/// Modules that were compiled from HLSL may repeat the call.
fn drop_repeated(program: &Program<'_>, body: &mut Block) {
    let mut earlier = None;
    body.retain(|stmt| counts_of(program, stmt).is_none_or(|counts| earlier.replace(counts) != Some(counts)));
}

/// Drops the calls with which a branch culls the whole mesh, as far as no other call can have come first.
fn drop_empty(program: &Program<'_>, body: &mut Block) {
    let is_empty = |stmt: &Stmt| {
        counts_of(program, stmt).is_some_and(|counts| counts.iter().all(|&count| program.as_literal(count) == Some(0)))
    };
    let first_call = body.iter().position(|stmt| counts_of(program, stmt).is_some()).unwrap_or(body.len());
    Stmt::walk_mut(&mut body[..first_call], &mut |stmt| {
        stmt.blocks_mut().for_each(|inner| inner.retain(|stmt| !is_empty(stmt)));
    });
}

/// Has the calls within branches only note their counts, and calls once after them, if no output is written until then.
fn call_after_branches(program: &mut Program<'_>, body: &mut Block) {
    let has_call = |stmt: &Stmt| Stmt::any(std::slice::from_ref(stmt), &|stmt| counts_of(program, stmt).is_some());
    let (Some(first), Some(last)) = (body.iter().position(has_call), body.iter().rposition(has_call)) else { return };
    let is_one_call = first == last && !body[last].has_blocks();
    if is_one_call || may_write_outputs(program, &body[..=last]) {
        return;
    }
    let number = Number::UINT.with_components(2);
    let ty = program.intern(number);
    let noted = program.add_global("spvMeshCounts", ty, Storage::Global(StorageClass::Private));
    program[noted].initializer = Some(program.zero(ty));
    Stmt::walk_mut(&mut body[first..=last], &mut |stmt| {
        if let Some(counts) = counts_of(program, stmt) {
            let counts = counts.map(|count| program.convert(count, Number::UINT));
            *stmt = Stmt::Store { place: program.place(noted), value: program.vector(number, &counts) };
        }
    });
    let noted = program.read(noted);
    let counts = [0, 1].map(|index| program.part(noted, index));
    let call = program.add_with(Kind::Op(Op::SetMeshOutputsEXT), Ty::default(), &counts, Effects::ALL);
    body.splice(last + 1..last + 1, [Stmt::Value(noted), Stmt::Value(call)]);
}

/// The entry point's body has been taken out, so a walk of the program sees what the statements might call.
fn may_write_outputs(program: &Program<'_>, statements: &[Stmt]) -> bool {
    let is_output = |place| program.root(place).is_some_and(|var| program[var].class() == Some(StorageClass::Output));
    let writes_output = |stmt: &Stmt| matches!(*stmt, Stmt::Store { place, .. } if is_output(place));
    let is_call = |stmt: &Stmt| matches!(*stmt, Stmt::Value(value) if matches!(program[value].kind, Kind::Call(_)));
    Stmt::any(statements, &writes_output) || Stmt::any(statements, &is_call) && program.has_statement(writes_output)
}
