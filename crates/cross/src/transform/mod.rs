//! The transforms that targets share, a file each.

pub(crate) mod aggregates;
mod arguments;
pub(crate) mod combined_samplers;
mod comparison_samplers;
mod declarations;
mod endings;
pub(crate) mod flatten_buffers;
pub(crate) mod initializers;
pub(crate) mod interface;
mod library;
mod loops;
pub(crate) mod names;
pub(crate) mod non_uniform;
pub(crate) mod parameters;
mod position;
pub(crate) mod records;
pub(crate) mod retype;
mod steps;
pub(crate) mod switches;
mod tables;
mod temporaries;
mod tidy;
mod wrap;
mod zeros;

pub(crate) use self::aggregates::SpellZeros;
pub(crate) use self::arguments::PassArgumentsDirectly;
pub(crate) use self::combined_samplers::CombineSamplers;
pub(crate) use self::comparison_samplers::MarkComparisonSamplers;
pub(crate) use self::endings::{DISCARDS, UnwindAfter};
pub(crate) use self::flatten_buffers::FlattenUniformBuffers;
pub(crate) use self::initializers::InitializeByStores;
pub(crate) use self::interface::SplitBuiltInBlocks;
pub(crate) use self::library::DropEntryOfLibrary;
pub(crate) use self::position::{AdjustPosition, DepthRange};
pub use self::steps::TreeDump;
pub(crate) use self::steps::{Own, Transform, run, shared};
pub(crate) use self::tables::IndexTablesInPlace;
pub(crate) use self::wrap::WrapSignedArithmetic;
pub(crate) use self::zeros::ZeroDeclarations;
use crate::tree::Form;

/// Turns the graph of expressions into statements as they are printed: places temporaries, shapes loops, and declares
/// locals. A later step may only change expressions in place, and must use no operand twice that it was given once.
pub(crate) struct Structure;

shared!(Structure, "structure", |_, program| {
    let mut temporaries = temporaries::Temporaries::new(program);
    let mut declarations = declarations::Declarations::default();
    program.form = Form::Statements;
    program.for_each_body(|program, body| {
        temporaries.place(program, body)?;
        tidy::function(program, body);
        declarations.place(program, body);
        Ok(())
    })
});
