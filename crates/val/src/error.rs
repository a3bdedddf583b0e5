//! Why a module is not valid.

use std::fmt;

use spirv_kit_diagnostic::{Diagnose, Diagnostic, Place};
use spirv_kit_ir::DecodeError;

use crate::Rule;

/// Why a module is not valid: one problem or more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub(crate) Vec<Diagnostic>);

impl Error {
    /// The problems, in the order of the instructions. Never empty.
    pub fn problems(&self) -> &[Diagnostic] {
        &self.0
    }

    pub(crate) fn undecodable(rule: &Rule, error: &DecodeError) -> Self {
        let place = Place::instruction(error.instruction, error.op.to_string());
        Self(vec![Diagnostic::error(rule.code(), error.to_string()).with_place(place)])
    }
}

impl IntoIterator for Error {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// A line for each problem.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, problem) in self.0.iter().enumerate() {
            let separator = if index == 0 { "" } else { "\n" };
            write!(formatter, "{separator}{}", problem.title())?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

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
