//! What GLSL forbids a tessellation control shader, and SPIR-V does not.

use spirv_kit_grammar::{BuiltIn, ExecutionModel, StorageClass};

use crate::error::Result;
use crate::transform::interface;
use crate::tree::{Expr, Kind, Program, Stmt};

/// Instructions must have been lowered.
pub(super) fn check(program: &mut Program<'_>) -> Result<()> {
    if program.entry.stage != ExecutionModel::TessellationControl {
        return Ok(());
    }
    let mut misplaced = None;
    for &function in &program.call_order {
        let mut may_wait = function == program.entry.function;
        for outer in &program[function].body {
            Stmt::walk(std::slice::from_ref(outer), &mut |stmt| match *stmt {
                Stmt::Return(_) => may_wait = false,
                Stmt::Value(expr) if is_barrier(program, expr) && (!may_wait || outer.has_blocks()) => {
                    misplaced.get_or_insert((expr, "wait only at the top level of main, before any return"));
                }
                Stmt::Store { place, .. } if is_in_other_vertex(program, place) => {
                    misplaced.get_or_insert((place, "write a vertex only if its index is gl_InvocationID itself"));
                }
                _ => {}
            });
        }
    }
    let Some((expr, rule)) = misplaced else { return Ok(()) };
    program.origin = program[expr].origin;
    Err(program.unsupported(format_args!("in GLSL a tessellation control shader can {rule}")))
}

fn is_barrier(program: &Program<'_>, expr: Expr) -> bool {
    matches!(program[expr].kind, Kind::Intrinsic(name) if &program.texts[name] == "barrier")
}

fn is_in_other_vertex(program: &Program<'_>, mut place: Expr) -> bool {
    let is_vertices =
        |&var: &_| interface::is_arrayed(program, var) && program[var].class() == Some(StorageClass::Output);
    if program.root(place).filter(is_vertices).is_none() {
        return false;
    }
    while !program.args(program.arg(place, 0)).is_empty() {
        place = program.arg(place, 0);
    }
    let index = program.as_variable(program.arg(place, 1));
    index.is_none_or(|var| program[var].decorations.built_in() != Some(BuiltIn::InvocationId))
}
