//! Generates the files of `crates/grammar/src/generated` and `crates/ir/src/generated`.
//!
//! The output holds only what the grammar files say. Indexes over it (hash slots, opcode positions, shapes) are
//! computed by the grammar crate's own `const` code at compile time, so each has one implementation.

mod constants;
mod instructions;
mod names;
mod rows;
mod sources;
mod writer;

use crate::Error;
use sources::Sources;
use writer::RustFile;

const MODULE_ROOT: &str = "\
mod constants;
mod instructions;
mod lookup;
mod operands;
mod text;

pub use constants::*;
pub(crate) use {instructions::*, lookup::*, operands::*, text::*};";

/// Generated Rust files, each as (file name, text).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tables {
    /// The static tables of `spirv-kit-grammar`.
    pub grammar: Vec<(String, String)>,
    /// The views and builder methods of `spirv-kit-ir`.
    pub ir: Vec<(String, String)>,
}

/// Turns the grammar files and `spir-v.xml`, as (file name, text) in any order, into Rust files.
///
/// A grammar file does not state the name by which modules import it. A set whose name we do not know is therefore
/// left out, and listed in a comment in the generated `mod.rs`.
///
/// # Errors
/// If the core grammar or the registry is missing, or a file cannot be loaded.
pub fn generate_tables<'a>(sources: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Tables, Error> {
    let sources = Sources::load(sources.into_iter().collect())?;
    let mut root = RustFile::new("mod.rs", "The grammar as static data.");
    root.line(MODULE_ROOT);
    for file in &sources.left_out {
        root.line(format!("// Left out, as its import name is not known: {file:?}"));
    }
    let files = [root, constants::generate(&sources)].into_iter().chain(rows::generate(&sources));
    Ok(Tables {
        grammar: files.map(RustFile::finish).collect(),
        ir: instructions::generate(&sources).map(RustFile::finish).into(),
    })
}
