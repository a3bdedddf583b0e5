//! Flattens arrays of arrays into arrays.

use crate::error::Result;
use crate::transform::flatten_buffers::multiply_add;
use crate::transform::{aggregates, interface};
use crate::tree::{Args, Expr, Kind, Program, Ty, Type};

fn is_array(program: &Program<'_>, ty: Ty) -> bool {
    matches!(program[ty], Type::Array { .. })
}

/// Whether an expression is an array within an array. An array of vertices stays a dimension of its own.
fn is_row(program: &Program<'_>, expr: Expr) -> bool {
    matches!(program[expr].kind, Kind::Index)
        && is_array(program, program[expr].ty)
        && !matches!(program[program.arg(expr, 0)].kind, Kind::Var(var) if interface::is_arrayed(program, var))
}

/// Types keep their dimensions and are printed as one; afterwards each index and constructor counts innermost elements.
pub(super) fn flatten(program: &mut Program<'_>) -> Result<()> {
    let is_nested =
        |program: &Program<'_>, ty| matches!(program[ty], Type::Array { element, .. } if is_array(program, element));
    if !(0..program.type_count()).any(|ty| is_nested(program, Ty::new(ty))) {
        return Ok(());
    }
    aggregates::split_accesses(program, is_row)?;
    program.rewrite(|program, expr| {
        let node = program[expr];
        let [base, index] = program.operands(expr);
        if matches!(node.kind, Kind::Construct) && is_nested(program, node.ty) {
            let mut all = Args::new();
            program.arg_list(expr).into_iter().try_for_each(|part| leaves(program, part, &mut all))?;
            return Ok(program.add(Kind::Construct, node.ty, &all));
        }
        if matches!(node.kind, Kind::Index) && is_row(program, base) {
            element_of_row(program, base, index, node.ty)
        } else {
            Ok(expr)
        }
    })?;
    // A row that is still there is used as a value, and is built anew.
    program.rewrite(|program, expr| {
        if program.args(expr).iter().any(|&arg| is_row(program, arg)) {
            return Err(program.unsupported("a row of a flattened array cannot be passed by reference"));
        }
        if !is_row(program, expr) || program.is_place(expr) {
            return Ok(expr);
        }
        let mut all = Args::new();
        leaves(program, expr, &mut all)?;
        Ok(program.add(Kind::Construct, program[expr].ty, &all))
    })
}

fn element_of_row(program: &mut Program<'_>, row: Expr, index: Expr, ty: Ty) -> Result<Expr> {
    let [array, outer] = program.operands(row);
    let length = program
        .part_count(program[row].ty)
        .ok_or_else(|| program.unsupported("the inner lengths of a flattened array must be fixed"))?;
    let index = multiply_add(program, outer, length, index);
    Ok(program.add(Kind::Index, ty, &[array, index]))
}

fn leaves(program: &mut Program<'_>, value: Expr, all: &mut Args) -> Result<()> {
    match program.type_of(value) {
        Type::Array { .. } if matches!(program[value].kind, Kind::Construct) => {
            program.spend(program.args(value).len())?;
            all.extend_from_slice(program.args(value))
        }
        Type::Array { element, .. } => {
            for index in 0..program.parts_to_spell(program[value].ty)? {
                let index = program.int(index as i32);
                let part = if is_row(program, value) {
                    element_of_row(program, value, index, element)?
                } else {
                    program.add(Kind::Index, element, &[value, index])
                };
                leaves(program, part, all)?;
            }
        }
        _ => all.push(value),
    }
    Ok(())
}
