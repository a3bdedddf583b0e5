//! Gives a value to the local numbers that are declared without one. The lifter does so for the other variables.

use super::shared;
use crate::tree::{Block, Program, Stmt};

/// It must follow `Structure`, which makes the declarations.
pub(crate) struct ZeroDeclarations;

shared!(ZeroDeclarations, "start variables at zero", |_, program| {
    program.for_each_body(|program, body| {
        zero(program, body);
        Ok(())
    })
});

fn zero(program: &mut Program<'_>, block: &mut Block) {
    for stmt in block {
        if let Stmt::Declare { var, value: value @ None } = stmt {
            *value = program.as_number(program[*var].ty).map(|number| program.literal(number, 0));
        }
        stmt.blocks_mut().for_each(|inner| zero(program, inner));
    }
}
