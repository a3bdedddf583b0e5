//! Indexes a constant table where it is.
//!
//! SPIR-V can index only memory by a computed index, so compilers copy a constant array into a variable first.
//! FXC and many drivers would keep that copy.

use spirv_kit_grammar::StorageClass;

use super::shared;
use crate::error::Result;
use crate::tree::{Expr, Kind, Program, Stmt, Storage, Var};

/// For a target that has constant arrays. It must run before anything rewrites.
pub(crate) struct IndexTablesInPlace;

shared!(IndexTablesInPlace, "index tables in place", |_, program| index_in_place(program));

/// What is written to a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Contents {
    Nothing,
    /// Only ever the whole of this constant.
    Table(Var),
    Other,
}

fn index_in_place(program: &mut Program<'_>) -> Result<()> {
    let is_table = |var: Var| program[var].storage == Storage::Constant && program.is_aggregate(program[var].ty);
    if !program.globals.iter().any(|&var| is_table(var)) {
        return Ok(());
    }
    let mut contents = vec![Contents::Nothing; program.variables.len()];
    let mut note_write = |var: Var, whole_value: Option<Expr>| {
        let table = whole_value.and_then(|value| program.as_variable(value));
        let table = table.filter(|&table| is_table(table) && program[table].ty == program[var].ty);
        contents[var.index()] = match (contents[var.index()], table) {
            (Contents::Nothing, Some(table)) => Contents::Table(table),
            (Contents::Table(earlier), Some(table)) if earlier == table => Contents::Table(table),
            _ => Contents::Other,
        };
    };
    for &var in program.globals.iter().filter(|&&var| program[var].initializer.is_some()) {
        note_write(var, program[var].initializer);
    }
    program.walk(|stmt| {
        if let Stmt::Store { place, value } = *stmt
            && let Some(var) = program.root(place)
        {
            note_write(var, matches!(program[place].kind, Kind::Var(_)).then_some(value));
        }
    });
    program.lent_variables().for_each(|var| note_write(var, None));

    // A read before the store gives an undefined value, so it may as well give the table's.
    let table_for = |program: &Program<'_>, place: Expr| {
        let Kind::Var(var) = program[place].kind else { return None };
        let is_own = matches!(program[var].storage, Storage::Local | Storage::Global(StorageClass::Private));
        if let Some(&Contents::Table(table)) = contents.get(var.index()) { is_own.then_some(table) } else { None }
    };
    program.rewrite_stores(|program, place| table_for(program, place).is_some(), |_, _, _| Ok(()))?;
    program.rewrite_places(|program, place| table_for(program, place).map(|table| program.place(table)))
}
