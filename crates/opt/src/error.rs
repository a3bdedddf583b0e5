//! Why a pipeline cannot be built or run.

use std::fmt;

use spirv_kit_diagnostic::{Diagnose, Diagnostic, Place};
use spirv_kit_ir::{EditError, Entity, InstRef};

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A flag is unknown, or its argument is wrong.
    Flag,
    /// A pass cannot handle the module.
    Unsupported,
    /// The result would pass a limit.
    Limit,
    /// A pass left an invalid module, or one with other results.
    Miscompiled,
}

/// Why a pipeline cannot be built or run. It converts into a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    pass: Option<String>,
    instruction: Option<Culprit>,
    /// Its number in the input, unless a pass added it.
    number: Option<usize>,
}

/// The instruction that an error is about.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Culprit {
    /// Its index in the editor.
    index: usize,
    text: String,
}

impl Error {
    /// An error about the module or the pipeline as a whole.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), pass: None, instruction: None, number: None }))
    }

    /// A pass cannot handle this instruction, for this reason.
    #[cold]
    pub fn unsupported(inst: InstRef<'_>, reason: impl Into<String>) -> Self {
        let mut error = Self::new(ErrorKind::Unsupported, reason);
        error.0.instruction = Some(Culprit { index: inst.handle().index(), text: format!("{inst:?}") });
        error
    }

    /// What sort of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The pass that was running.
    pub fn pass(&self) -> Option<&str> {
        self.0.pass.as_deref()
    }

    pub(crate) fn in_pass(mut self, name: &str) -> Self {
        self.0.pass.get_or_insert_with(|| name.to_owned());
        self
    }

    /// Numbers the instruction, if it is among the `count` that the input had.
    pub(crate) fn in_input_of(mut self, count: usize) -> Self {
        self.0.number = self.0.instruction.as_ref().map(|culprit| culprit.index + 1).filter(|&number| number <= count);
        self
    }

    fn headline(&self) -> String {
        self.pass().map_or_else(|| self.0.message.clone(), |pass| format!("{pass}: {}", self.0.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.headline())?;
        match &self.0.instruction {
            Some(Culprit { text, .. }) => write!(formatter, ", at `{text}`"),
            None => Ok(()),
        }
    }
}

impl From<EditError> for Error {
    fn from(error: EditError) -> Self {
        let is_limit = matches!(error, EditError::TooLong { .. } | EditError::OutOfIds);
        Self::new(if is_limit { ErrorKind::Limit } else { ErrorKind::Unsupported }, error.to_string())
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        let code = match error.kind() {
            ErrorKind::Flag => "opt-flag",
            ErrorKind::Unsupported => "opt-unsupported",
            ErrorKind::Limit => "opt-limit",
            ErrorKind::Miscompiled => "opt-miscompiled",
        };
        match (error.0.number, &error.0.instruction) {
            (Some(number), Some(Culprit { text, .. })) => {
                Diagnostic::error(code, error.headline()).with_place(Place::instruction(number, text))
            }
            _ => Diagnostic::error(code, error.to_string()),
        }
    }
}

impl Diagnose for Error {}
