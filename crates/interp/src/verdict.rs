//! What a comparison finds, and how it reads.

use std::fmt;

use spirv_kit_diagnostic::{Diagnose, Diagnostic};
use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::Op;

use crate::{Cell, Error, Place, Resource};

/// Whether a module gives the results of the original.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "the results may differ"]
pub enum Comparison {
    /// Every result that the original defines was the same, on all inputs that it ran to its end with.
    Same,
    /// There is no verdict.
    CannotTell(Doubt),
    /// A result changed.
    Different(Difference),
}

/// Why there is no verdict.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Doubt {
    /// A module did not run to its end.
    #[error(transparent)]
    Stopped(Error),
    /// The original writes only undefined values.
    #[error("all results are undefined")]
    NothingDefined,
    /// Results differ, but the original has no defined behaviour.
    #[error("results differ after a read out of bounds")]
    ReadOutOfBounds,
    /// A result differs, but also does between conforming devices.
    #[error("{0} differs, but depends too much on precision or on the order of invocations")]
    Unstable(Place),
    /// Results differ from a device's, but the interpreter made up an answer that only a device has.
    #[error("results depend on the device's images, or on subgroups of over 64")]
    Modelled,
    /// Results differ from a device's, which may ignore all but one invocation's index into an array of buffers.
    #[error("invocations choose different buffers of an array without the NonUniform decoration")]
    DivergentDescriptor,
}

impl From<Doubt> for Diagnostic {
    fn from(doubt: Doubt) -> Self {
        match doubt {
            Doubt::Stopped(error) => error.into(),
            _ => Self::error("interp-no-verdict", doubt.to_string()),
        }
    }
}

impl Diagnose for Doubt {}

/// A changed result; it prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub(crate) entry_point: String,
    pub(crate) change: Change,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Missing,
    Stops(Error),
    Value(Mismatch),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mismatch {
    pub(crate) place: Place,
    pub(crate) scalar: Scalar,
    pub(crate) expected: u64,
    pub(crate) found: Cell,
}

impl Mismatch {
    fn show(self, cell: Cell) -> String {
        match (cell, cell.and_then(|bits| self.scalar.to_f64(bits)), self.place) {
            (None, ..) => "undefined".into(),
            (Some(0), _, Place { resource: Resource::Event { .. }, offset: 0 }) => "nothing".into(),
            (Some(opcode), _, Place { resource: Resource::Event { .. }, offset: 0 }) => Op(opcode as u16).to_string(),
            (_, Some(number), _) if self.scalar.width() <= 32 => format!("{:?}", number as f32),
            (_, Some(number), _) => format!("{number:?}"),
            (Some(bits), ..) => bits.to_string(),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.entry_point;
        match &self.change {
            Change::Missing => write!(f, "the entry point {name:?} is gone"),
            Change::Stops(stop) => write!(f, "in {name:?}, {stop}, unlike in the original"),
            Change::Value(mismatch @ Mismatch { place, expected, found, .. }) => {
                let found = mismatch.show(*found);
                let expected = mismatch.show(Some(*expected));
                write!(f, "in {name:?}, {place} is {found} and should be {expected}")
            }
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same => f.write_str("same results"),
            Self::CannotTell(doubt) => write!(f, "cannot tell: {doubt}"),
            Self::Different(difference) => write!(f, "different results: {difference}"),
        }
    }
}
