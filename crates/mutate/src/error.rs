//! Why a module cannot be reduced or fuzzed.

use spirv_kit_diagnostic::Diagnostic;
use spirv_kit_ir::{EditError, Id, Module};

/// Why a module cannot be reduced or fuzzed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each variant and field means")]
pub enum Error {
    #[error("the input is not valid: {0}")]
    InvalidInput(String),
    #[error("the input is not interesting: the test must pass on it before anything is removed")]
    NotInteresting,
    #[error("{0} is not a function of the module")]
    NoSuchFunction(Id),
    #[error("{step} left an invalid module: {problem}")]
    InvalidStep { step: String, problem: String },
    #[error("this is not a record of transformations: {0}")]
    BadRecord(String),
    #[error("the record has format {found}, and this release reads formats up to {newest}")]
    NewerRecord { found: u32, newest: u32 },
    #[error(transparent)]
    Unwritable(#[from] EditError),
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        Self::error("mutate", error.to_string())
    }
}

/// The first thing that the validator finds wrong.
pub(crate) fn check(module: &Module, rules: &spirv_kit_val::Options) -> Result<(), String> {
    let mut rules = rules.clone();
    rules.max_errors = 1;
    spirv_kit_val::validate(module, rules).map_err(|errors| errors.into_iter().map(|error| error.message).collect())
}
