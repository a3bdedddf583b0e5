//! Why modules cannot be linked.

use std::fmt;

use spirv_kit_diagnostic::{Diagnose, Diagnostic, printable};
use spirv_kit_ir::{DecodeError, EditError};

/// Why modules cannot be linked: one problem or more, each of which names the symbol and the inputs.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error(Vec<Diagnostic>);

impl Error {
    /// The problems, in the order of the inputs. Never empty.
    pub fn problems(&self) -> &[Diagnostic] {
        &self.0
    }

    pub(crate) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self(vec![Diagnostic::error(code, message)])
    }

    /// Fails if there are any problems.
    pub(crate) fn check(problems: Vec<Diagnostic>) -> Result<(), Self> {
        if problems.is_empty() { Ok(()) } else { Err(Self(problems)) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&Vec::from_iter(self.0.iter().map(|problem| printable(&problem.message))).join("\n"))
    }
}

impl IntoIterator for Error {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        Self::combine(error.0).expect("an error has a problem")
    }
}

impl Diagnose for Error {
    fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.0
    }
}

impl From<Diagnostic> for Error {
    fn from(problem: Diagnostic) -> Self {
        Self(vec![problem])
    }
}

impl From<EditError> for Error {
    fn from(error: EditError) -> Self {
        Self::new("link-unwritable", format!("the linked module cannot be written: {error}"))
    }
}

impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        EditError::from(error).into()
    }
}
