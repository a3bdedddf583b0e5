//! GLSL wants a critical section to begin and end in `main` itself, outside all control flow and before any return.

use spirv_kit_grammar::{Effects, ExecutionModel, Op};

use crate::error::Result;
use crate::tree::{Kind, Program, Stmt, Ty};

const MARKS: [Kind; 2] = [Kind::Op(Op::BeginInvocationInterlockEXT), Kind::Op(Op::EndInvocationInterlockEXT)];

/// Where the module does otherwise, the section grows to all of `main`.
pub(super) fn widen(program: &mut Program<'_>) -> Result<()> {
    if program.entry.stage != ExecutionModel::Fragment || !program.has_op(|op| Kind::Op(op) == MARKS[0]) {
        return Ok(());
    }
    let is_mark =
        |program: &Program<'_>, stmt: &Stmt| matches!(*stmt, Stmt::Value(expr) if MARKS.contains(&program[expr].kind));
    let entry = program.entry.function;
    let mut marks = 0;
    for &function in &program.call_order {
        Stmt::walk(&program[function].body, &mut |stmt| marks += usize::from(is_mark(program, stmt)));
    }
    let before_returns = program[entry].body.iter().take_while(|&stmt| !Stmt::any_returns(std::slice::from_ref(stmt)));
    if marks == 2 && before_returns.filter(|stmt| is_mark(program, stmt)).count() == 2 {
        return Ok(());
    }
    program.rewrite_statements(|program, stmt| {
        if !is_mark(program, &stmt) {
            program.emit(stmt);
        }
        Ok(())
    })?;
    let [begin, end] = MARKS.map(|kind| Stmt::Value(program.add_with(kind, Ty::default(), &[], Effects::ALL)));
    let body = std::mem::take(&mut program[entry].body);
    program[entry].body = [vec![begin], program.falling_through(body), vec![end]].concat();
    Ok(())
}
