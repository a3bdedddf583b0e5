//! Why a module was not translated.

use std::fmt;

use spirv_kit_diagnostic::{Diagnose, Diagnostic};
use spirv_kit_grammar::Op;
use spirv_kit_ir::{Entity, Id, Inst, InstRef};

use crate::gate::Version;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The options do not fit each other or the module.
    Options,
    /// The module is not valid SPIR-V.
    Invalid,
    /// The target cannot express something in the module.
    Unsupported,
    /// The module is past a limit of the translator.
    Limit,
    /// The translator found a fault in its own work. Only builds with debug assertions look for one.
    Internal,
}

/// Why a module was not translated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    culprit: Option<(Inst, Op, Id)>,
    needed: Option<Version>,
    /// `needed`, in words.
    lowest_version: Option<String>,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            culprit: None,
            needed: None,
            lowest_version: None,
        }))
    }

    pub(crate) fn at(mut self, inst: Option<InstRef<'_>>) -> Self {
        self.0.culprit = inst.map(|inst| (inst.handle(), inst.op(), inst.id()));
        self
    }

    /// Adds the lowest version of the target that could express it.
    pub(crate) fn needs(mut self, version: Version) -> Self {
        self.0.needed = Some(version);
        self.0.lowest_version = Some(version.to_string());
        self
    }

    /// Adds that the needed version has to have Vulkan semantics.
    pub(crate) fn with_vulkan_semantics(mut self) -> Self {
        self.0.lowest_version = self.0.needed.map(|version| format!("{version} with Vulkan semantics"));
        self
    }

    pub(crate) fn needed(&self) -> Option<Version> {
        self.0.needed
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the instruction and the version.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The instruction that could not be translated.
    pub fn inst(&self) -> Option<Inst> {
        self.0.culprit.map(|(inst, ..)| inst)
    }

    /// The lowest version of the target that could express the instruction, if any could.
    pub fn lowest_version(&self) -> Option<&str> {
        self.0.lowest_version.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.message)?;
        if let Some(version) = &self.0.lowest_version {
            write!(formatter, "; it needs {version}")?;
        }
        match self.0.culprit {
            Some((inst, op, Id::NONE)) => write!(formatter, " (instruction {}, {op})", inst.index() + 1),
            Some((inst, op, id)) => write!(formatter, " (instruction {}, {id} = {op})", inst.index() + 1),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        let code = match error.kind() {
            ErrorKind::Options => "spvc-options",
            ErrorKind::Invalid => "spvc-invalid",
            ErrorKind::Unsupported => "spvc-unsupported",
            ErrorKind::Limit => "spvc-limit",
            ErrorKind::Internal => "spvc-internal",
        };
        Diagnostic::error(code, error.to_string())
    }
}

impl Diagnose for Error {}
