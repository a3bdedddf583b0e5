//! What the assembler says about text that it refuses.

use std::fmt;
use std::ops::Range;

use spirv_kit_diagnostic::{Diagnose, Diagnostic, Location, Place};

use super::lexer::Token;

/// The first mistake in a piece of assembly. Displays as `LINE: COLUMN: message`, and converts into a
/// [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssembleError(Box<Diagnostic>);

impl AssembleError {
    /// The line of the mistake, from 1.
    pub fn line(&self) -> usize {
        self.position().0
    }

    /// The column of the mistake, in bytes from 1.
    pub fn column(&self) -> usize {
        self.position().1
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What may put it right, such as the name that a misspelt one is closest to.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    fn position(&self) -> (usize, usize) {
        match self.0.places.first().map(|place| &place.location) {
            Some(&Location::Span { line, column, .. }) => (line, column),
            _ => (1, 1),
        }
    }
}

impl fmt::Display for AssembleError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}: {}", self.line(), self.column(), self.message())
    }
}

impl std::error::Error for AssembleError {}

impl From<AssembleError> for Diagnostic {
    fn from(error: AssembleError) -> Self {
        *error.0
    }
}

impl Diagnose for AssembleError {}

/// The kinds of mistake, each with a stable code.
#[derive(Clone, Copy)]
pub(super) enum Code {
    Syntax,
    UnknownName,
    UnknownOpcode,
    UnknownBit,
    MissingOperand,
    Literal,
    Definition,
    Version,
    TooLong,
}

impl Code {
    fn name(self) -> &'static str {
        match self {
            Self::Syntax => "asm-syntax",
            Self::UnknownName => "asm-unknown-name",
            Self::UnknownOpcode => "asm-unknown-opcode",
            Self::UnknownBit => "asm-unknown-bit",
            Self::MissingOperand => "asm-missing-operand",
            Self::Literal => "asm-literal",
            Self::Definition => "asm-definition",
            Self::Version => "asm-version",
            Self::TooLong => "asm-too-long",
        }
    }

    #[cold]
    pub(super) fn at(self, span: Range<usize>, message: impl Into<String>) -> Box<Mistake> {
        Box::new(Mistake { span, diagnostic: Diagnostic::error(self.name(), message) })
    }

    /// The mistake of finding `token` in the place of something else.
    #[cold]
    pub(super) fn expected(self, wanted: impl fmt::Display, token: Token<'_>) -> Box<Mistake> {
        self.at(token.span(), format!("expected {wanted}, found {}", token.describe()))
    }
}

/// An error that knows its bytes, and not yet its line.
pub(super) struct Mistake {
    span: Range<usize>,
    diagnostic: Diagnostic,
}

pub(super) type Parsed<T = ()> = Result<T, Box<Mistake>>;

impl Mistake {
    pub(super) fn help(mut self: Box<Self>, help: impl Into<String>) -> Box<Self> {
        self.diagnostic.help = Some(help.into());
        self
    }

    /// Offers the candidate that is closest to `name`, if any is close.
    #[cold]
    pub(super) fn suggest<'a>(self: Box<Self>, name: &[u8], candidates: impl Iterator<Item = &'a str>) -> Box<Self> {
        let name = String::from_utf8_lossy(name).to_ascii_lowercase();
        let tolerance = (name.len() / 3).clamp(1, 6);
        let closest = candidates
            .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance)
            .map(|candidate| (strsim::osa_distance(&name, &candidate.to_ascii_lowercase()), candidate))
            .min_by_key(|&(distance, _)| distance);
        match closest {
            Some((distance, candidate)) if distance <= tolerance => self.help(format!("did you mean `{candidate}`?")),
            _ => self,
        }
    }

    pub(super) fn locate(self, source: &[u8]) -> AssembleError {
        AssembleError(Box::new(self.diagnostic.with_place(Place::span(source, self.span))))
    }
}
