//! What a comparison finds, and how it reads.

use std::fmt;

use spirv_kit_diagnostic::{Diagnose, Diagnostic};
use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::{ExecutionMode, Op};
use spirv_kit_ir::view::EntryPoint;

use crate::source::Source;
use crate::{Cell, Coverage, Error, Gap, Inputs, Place, Resource};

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

/// A verdict, and what it rests on. It prints as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "the results may differ"]
#[non_exhaustive]
pub struct Report {
    /// The verdict.
    pub comparison: Comparison,
    /// What the runs reached, if they were a search that found no difference.
    pub coverage: Option<Coverage>,
}

/// Why there is no verdict.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Doubt {
    /// A module did not run to its end.
    #[error(transparent)]
    Stopped(Error),
    /// No difference was found, but the runs reached too little.
    #[error("{0}")]
    NotReached(Gap),
    /// The budget was spent before a run had ended.
    #[error("the budget of steps is too small for this module")]
    OutOfBudget,
    /// Results differed when a few invocations ran alone, and the whole workgroup did not show that.
    #[error("results differ for a few invocations alone, but not for the whole workgroup")]
    Unconfirmed,
    /// The same, and the run of the whole workgroup gave no verdict for this reason.
    #[error("results differ for a few invocations alone, and for the whole workgroup {0}")]
    Unconfirmable(Box<Doubt>),
    /// The original writes only undefined values.
    #[error("all results are undefined")]
    NothingDefined,
    /// Results differ, but the original has no defined behaviour.
    #[error("results differ after a read out of bounds")]
    ReadOutOfBounds,
    /// A result differs, but also does between conforming devices.
    #[error("{0} differs, but depends too much on precision or on the order of invocations")]
    Unstable(Place),
    /// The results agree, but invocations run one after another here, and the changed module orders them less.
    #[error("the changed module runs fewer {0}, and a race may not show here")]
    LessSynchronized(&'static str),
    /// The results agree, but the entry point has gained, lost or changed this execution mode.
    #[error("the execution mode {0} has changed, which no run may show")]
    OtherMode(ExecutionMode),
    /// The results agree, but a device would give the fragment shader other values.
    #[error("the input at location {location} is interpolated in another way, which no run shows")]
    OtherInterpolation {
        /// The location of the input.
        location: u32,
    },
    /// Results differ from a device's, but the interpreter made up an answer that only a device has.
    #[error("results depend on the device's images, rounding or matrices, or on subgroups of over 64")]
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
    pub(crate) parting: Option<String>,
    inputs: Box<Inputs>,
}

impl Difference {
    pub(crate) fn new(entry: EntryPoint<'_>, change: Change, source: &Source) -> Self {
        let entry_point = String::from_utf8_lossy(entry.name).into_owned();
        Self { inputs: Box::new(source.witness(&entry_point)), entry_point, change, parting: None }
    }

    pub(crate) fn parting_like(self, other: Self) -> Self {
        Self { parting: other.parting, ..self }
    }

    /// The inputs that show it. As [`Options::inputs`](crate::Options::inputs) they repeat the run.
    /// `None` if an entry point is gone.
    pub fn inputs(&self) -> Option<&Inputs> {
        (self.change != Change::Missing).then_some(&self.inputs)
    }

    /// The instruction of the changed module at which the values that lead to the result first differ, with its line
    /// in the source if the module tells that. Only a search finds it.
    pub fn parting(&self) -> Option<&str> {
        self.parting.as_deref()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Missing,
    Stops(Error),
    WorkgroupSize { expected: [u32; 3], found: [u32; 3] },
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
            Change::WorkgroupSize { expected, found } => {
                write!(f, "in {name:?}, the size of a workgroup is {found:?} and should be {expected:?}")
            }
            Change::Value(mismatch @ Mismatch { place, expected, found, .. }) => {
                let found = mismatch.show(*found);
                let expected = mismatch.show(Some(*expected));
                write!(f, "in {name:?}, {place} is {found} and should be {expected}")
            }
        }?;
        self.parting.as_ref().map_or(Ok(()), |parting| write!(f, "; the values part at {parting}"))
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

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.comparison.fmt(f)?;
        match self.coverage.filter(|_| self.comparison == Comparison::Same) {
            Some(coverage) => {
                write!(f, ": the runs reached {}% of the instructions with an effect", coverage.percent())
            }
            None => Ok(()),
        }
    }
}
