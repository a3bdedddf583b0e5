//! The transforms that targets share, a file each.

pub(crate) mod aggregates;
pub(crate) mod arguments;
pub(crate) mod combined_samplers;
pub(crate) mod comparison_samplers;
mod declarations;
pub(crate) mod endings;
pub(crate) mod initializers;
pub(crate) mod interface;
mod loops;
pub(crate) mod names;
pub(crate) mod non_uniform;
pub(crate) mod parameters;
pub(crate) mod position;
pub(crate) mod retype;
pub(crate) mod switches;
mod temporaries;
mod tidy;

use crate::error::Result;
use crate::tree::Program;

/// Turns the graph of expressions into statements as they are printed. Only `names` may come after it.
pub(crate) fn structure(program: &mut Program<'_>) -> Result<()> {
    let mut temporaries = temporaries::Temporaries::new(program);
    let mut declarations = declarations::Declarations::default();
    program.for_each_body(|program, body| {
        temporaries.place(program, body)?;
        tidy::function(program, body);
        declarations.place(program, body);
        Ok(())
    })
}
