//! Why a binary cannot be read.

use std::fmt;

use spirv_kit_diagnostic::{Diagnose, Diagnostic};
use spirv_kit_grammar::{MAGIC, Version};
use spirv_kit_ir::DecodeError;

use crate::MAX_WORDS;

/// Why a binary cannot be read. It converts into a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Error {
    /// There are no words.
    Empty,
    /// The number of `bytes` is not a multiple of four.
    PartialWord { bytes: usize },
    /// The first word is `found`, which is not the magic number in either byte order.
    NotSpirv { found: u32 },
    /// There are fewer `words` than a header has.
    CutHeader { words: usize },
    /// The header's version `word` names no version of the grammar.
    UnknownVersion { word: u32 },
    /// There are more `words` than [`MAX_WORDS`].
    TooLarge { words: usize },
    /// The [`Parser`](crate::Parser) found at `word_offset` a `stated` word count of zero, or above the words `present`.
    BadLength { word_offset: usize, stated: usize, present: usize },
    /// An instruction does not fit the grammar.
    Malformed(DecodeError),
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => write!(formatter, "the module is empty"),
            Self::PartialWord { bytes } => write!(
                formatter,
                "the module is {bytes} bytes long, which is not a multiple of four; it may be cut short"
            ),
            Self::NotSpirv { found } => {
                write!(formatter, "this is not SPIR-V: it starts with {found:#010x}, not with {MAGIC:#010x}")
            }
            Self::CutHeader { words } => {
                write!(formatter, "the module is cut short: it ends after {words} of its header's 5 words")
            }
            Self::UnknownVersion { word } => write!(
                formatter,
                "the version word {word:#010x} names no SPIR-V version from 1.0 to {}",
                Version::LATEST
            ),
            Self::TooLarge { words } => write!(formatter, "the module has {words} words, and the limit is {MAX_WORDS}"),
            Self::BadLength { word_offset, stated, present } => {
                write!(formatter, "the instruction at word {word_offset} claims {stated} words, and {present} are left")
            }
            Self::Malformed(error) => error.fmt(formatter),
        }
    }
}

impl std::error::Error for Error {}

impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        Self::Malformed(error)
    }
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
    fn from(error: Error) -> Self {
        match error {
            Error::Malformed(error) => error.into(),
            _ => Self::error("malformed-binary", error.to_string()),
        }
    }
}

impl Diagnose for Error {}
