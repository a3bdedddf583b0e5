//! Why a module cannot be reflected.

use spirv_kit_diagnostic::{Diagnose, Diagnostic};
use spirv_kit_ir::Id;

use crate::MAX_DIMENSIONS;

/// Why a module cannot be reflected, or has no answer to a question.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A type is made of something that is not a type declared before it.
    #[error("the type {ty} is made of {part}, which is not a type declared before it")]
    #[non_exhaustive]
    UndeclaredPart {
        /// The composite type.
        ty: Id,
        /// Its element or member.
        part: Id,
    },
    /// An array has more than [`MAX_DIMENSIONS`] dimensions.
    #[error("the array type {0} has over {MAX_DIMENSIONS} dimensions")]
    TooManyDimensions(Id),
    /// Its types and decoration groups are used so often that the answers would be far larger than the module.
    #[error("describing the module would take more than {limit} array dimensions, decorations and pieces of names")]
    #[non_exhaustive]
    TooLarge {
        /// How many a module of its size may have.
        limit: usize,
    },
    /// No entry point fits a choice.
    #[error("the module has no entry point{wanted}; it has {present}")]
    #[non_exhaustive]
    NoEntryPoint {
        /// The name and stage that were asked for, as the message words them.
        wanted: String,
        /// The entry points that there are.
        present: String,
    },
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::UndeclaredPart { .. } => "reflect-invalid",
            Error::TooManyDimensions(_) | Error::TooLarge { .. } => "reflect-limit",
            Error::NoEntryPoint { .. } => "reflect-entry-point",
        };
        Self::error(code, error.to_string())
    }
}

impl Diagnose for Error {}
