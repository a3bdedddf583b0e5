//! Why a module cannot be shown.

use std::fmt;

use spirv_kit_diagnostic::{Diagnose, Diagnostic};
use spirv_kit_ir::Id;

/// A limit that no compiler's output comes near.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// Branches leave one construct for more blocks than structured control flow allows.
    #[non_exhaustive]
    TooManyExits {
        /// The label of the construct's header.
        header: Id,
        /// The most that a picture has room for.
        limit: usize,
    },
    /// The sources repeat the module's strings until they are many times its size.
    #[non_exhaustive]
    SourcesTooLarge {
        /// The most bytes of names and text for this module.
        limit: usize,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooManyExits { header, limit } => {
                write!(formatter, "branches leave the construct at {header} for more than {limit} blocks")
            }
            Self::SourcesTooLarge { limit } => {
                write!(formatter, "the embedded sources repeat the module's strings, and come to over {limit} bytes")
            }
        }
    }
}

impl std::error::Error for Error {}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        Self::error("inspect-limit", error.to_string())
    }
}

impl Diagnose for Error {}
