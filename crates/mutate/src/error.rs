//! Why a module cannot be reduced or fuzzed.

use spirv_kit_diagnostic::{Diagnose, Diagnostic};
use spirv_kit_ir::{EditError, Id, Module};

/// Why a module cannot be reduced or fuzzed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each variant and field means")]
pub enum Error {
    #[error("the input is not valid: {}", first_message(.0))]
    InvalidInput(spirv_kit_val::Error),
    #[error("the input is not interesting: the test must pass on it before anything is removed")]
    NotInteresting,
    #[error("{0} is not a function of the module")]
    NoSuchFunction(Id),
    #[error("{step} left an invalid module: {}", first_message(errors))]
    #[non_exhaustive]
    InvalidStep { step: String, errors: spirv_kit_val::Error },
    #[error("this is not a record of transformations: {0}")]
    BadRecord(String),
    #[error("the record has format {found}, and this release reads formats up to {newest}")]
    #[non_exhaustive]
    NewerRecord { found: u32, newest: u32 },
    #[error(transparent)]
    Unwritable(#[from] EditError),
}

fn first_message(error: &spirv_kit_val::Error) -> &str {
    &error.problems()[0].message
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::InvalidInput(_) => "mutate-input",
            Error::NotInteresting => "mutate-not-interesting",
            Error::NoSuchFunction(_) => "mutate-function",
            Error::InvalidStep { .. } | Error::Unwritable(_) => "mutate-step",
            Error::BadRecord(_) | Error::NewerRecord { .. } => "fuzz-record",
        };
        Self::error(code, error.to_string())
    }
}

impl Diagnose for Error {}

/// The first thing that the validator finds wrong.
pub(crate) fn check(module: &Module, rules: &spirv_kit_val::Options) -> Result<(), spirv_kit_val::Error> {
    let mut rules = rules.clone();
    rules.max_errors = 1;
    spirv_kit_val::validate(module, rules)
}
