//! A checked model of the Khronos grammar files, and generators: of the tables in `spirv-kit-grammar`, and of headers
//! for other languages.
//!
//! Everything takes text and gives text: the caller reads and writes the files.
//!
//! ```
//! let json = r#"{ "instructions": [{ "opname": "OpNop", "opcode": 0 }] }"#;
//! let grammar = spirv_kit_codegen::Grammar::load_core("core.json", json)?;
//! assert_eq!(grammar.instructions.by_value(0).unwrap().name, "OpNop");
//! # Ok::<(), spirv_kit_codegen::Error>(())
//! ```

mod headers;
mod load;
mod model;
mod tables;

pub use headers::{Header, core_headers, extended_header, extended_name};
pub use model::{Category, Entries, Entry, Grammar, Operand, OperandKind, Quantifier, Requirements, Version};
pub use tables::{Tables, generate_tables};

use spirv_kit_diagnostic::{Diagnose, Diagnostic};

/// What is wrong with a grammar file, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}: {entry}: {problem}")]
#[non_exhaustive]
pub struct Error {
    /// The name under which the file was given.
    pub file: String,
    /// The entry at fault, such as "instruction OpLoad".
    pub entry: String,
    /// What is wrong with it.
    pub problem: String,
}

impl Error {
    fn new(file: &str, entry: &str, problem: impl ToString) -> Self {
        Self { file: file.to_owned(), entry: entry.to_owned(), problem: problem.to_string() }
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        Self::error("grammar", error.to_string())
    }
}

impl Diagnose for Error {}

/// Names become identifiers in generated code, so they must hold nothing else.
fn is_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
