//! Why a binary cannot be read.

use spirv_kit_diagnostic::{Diagnostic, Place};
use spirv_kit_grammar::{MAGIC, Version};
use spirv_kit_ir::DecodeError;

use crate::MAX_WORDS;

/// Why a binary cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each variant and field means")]
pub enum Error {
    #[error("the module is empty")]
    Empty,
    #[error("the module is {bytes} bytes long, which is not a multiple of four; it may be cut short")]
    PartialWord { bytes: usize },
    #[error("this is not SPIR-V: it starts with {found:#010x}, not with {MAGIC:#010x}")]
    NotSpirv { found: u32 },
    #[error("the module is cut short: it ends after {words} of its header's 5 words")]
    CutHeader { words: usize },
    #[error("the version word {word:#010x} names no SPIR-V version from 1.0 to {}", Version::LATEST)]
    UnknownVersion { word: u32 },
    #[error("the module has {words} words, and the limit is {MAX_WORDS}")]
    TooLarge { words: usize },
    #[error("the instruction at word {word_offset} claims {stated} words, and {present} are left")]
    BadLength { word_offset: usize, stated: usize, present: usize },
    #[error(transparent)]
    Malformed(#[from] DecodeError),
}

impl Error {
    /// The position of the instruction at fault, from 1.
    pub fn instruction(&self) -> Option<usize> {
        match self {
            Error::Malformed(error) => Some(error.instruction),
            _ => None,
        }
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Diagnostic {
        match &error {
            Error::Malformed(found) => Diagnostic::error("malformed-instruction", error.to_string())
                .with_place(Place::instruction(found.instruction, found.op.to_string())),
            _ => Diagnostic::error("malformed-binary", error.to_string()),
        }
    }
}
