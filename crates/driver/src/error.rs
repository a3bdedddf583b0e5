//! Why the driver stops.

use spirv_kit_diagnostic::{Diagnose, Diagnostic};
use spirv_kit_grammar::{Decoration, TargetEnv};
use spirv_kit_ir::{EditError, Id};

use crate::Environment;

/// Why the driver stops.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each variant and field means")]
pub enum Error {
    #[error(transparent)]
    Unreadable(#[from] spirv_kit_binary::Error),
    #[error("the module is not valid for {env}:{}", list(errors))]
    #[non_exhaustive]
    Invalid { env: TargetEnv, errors: spirv_kit_val::Error },
    #[error("no transform leads from {from} to {to}; there is one between vulkan1.1 and webgpu0")]
    #[non_exhaustive]
    NoTransform { from: Environment, to: Environment },
    #[error("the module would not be valid after its transform to {to}:{}", list(errors))]
    #[non_exhaustive]
    InvalidAfterTransform { to: Environment, errors: spirv_kit_val::Error },
    #[error(transparent)]
    Pass(#[from] spirv_kit_opt::Error),
    #[error(transparent)]
    Reflection(#[from] spirv_kit_reflect::Error),
    #[error("the module has no id {0}")]
    UnknownId(Id),
    #[error("the decoration {decoration} cannot have the one parameter {value}")]
    #[non_exhaustive]
    BadDecoration { decoration: Decoration, value: u32 },
    #[error("the name for {id} has a zero byte, or over {longest} bytes")]
    #[non_exhaustive]
    BadName { id: Id, longest: usize },
    /// A question or an edit does not fit what it is about.
    #[error("{0}")]
    BadArgument(String),
    #[error("{0} does not apply to this target")]
    WrongTarget(&'static str),
    #[error(transparent)]
    Edit(#[from] EditError),
    #[error(transparent)]
    Translation(#[from] spirv_kit_cross::Error),
    #[error("the stages cannot be linked: {0}")]
    Mismatch(String),
    /// One of the stages that are being linked has failed. `position` counts from zero.
    #[error("{error}")]
    #[non_exhaustive]
    InStage { position: usize, error: Box<Error> },
}

impl Error {
    pub(crate) fn in_stage(self, position: usize) -> Self {
        Self::InStage { position, error: Box::new(self) }
    }
}

fn list(errors: &spirv_kit_val::Error) -> String {
    errors.problems().iter().flat_map(|error| ["\n".to_owned(), error.to_string()]).collect()
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        Self::combine(error.into_diagnostics()).expect("an error has a problem")
    }
}

impl Diagnose for Error {
    fn into_diagnostics(self) -> Vec<Diagnostic> {
        let code = match self {
            Self::Unreadable(error) => return vec![error.into()],
            Self::Pass(error) => return vec![error.into()],
            Self::Translation(error) => return vec![error.into()],
            Self::Invalid { errors, .. } => return errors.into_iter().collect(),
            Self::InvalidAfterTransform { to, errors } => {
                let note = format!("this is the module after its transform to {to}");
                return errors.into_iter().map(|error| error.with_note(&note)).collect();
            }
            Self::InStage { error, .. } => return error.into_diagnostics(),
            Self::Mismatch(_) => "spvc-link",
            Self::NoTransform { .. } => "spvc-environment",
            Self::WrongTarget(_) => "spvc-target",
            Self::Reflection(_) | Self::BadArgument(_) => "spvc-reflection",
            Self::UnknownId(_) | Self::BadDecoration { .. } | Self::BadName { .. } | Self::Edit(_) => "spvc-edit",
        };
        vec![Diagnostic::error(code, self.to_string())]
    }
}
