//! The transformations that made a variant, and their form as JSON.

use serde::{Deserialize, Serialize};
use spirv_kit_ir::{Id, InstRef};

use super::Kind;
use crate::Error;

const FORMAT: u32 = 1;

/// One transformation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// What it does.
    pub kind: Kind,
    /// The result id of the instruction at which it applies, or of the nearest before that one.
    #[serde(with = "IdNumber")]
    pub anchor: Id,
    /// How many instructions after the anchor it applies, not counting lines and scopes.
    pub skip: u32,
    /// The number from which it makes its choices.
    pub choice: u32,
    /// Its new ids start here, so that later steps find them although earlier ones are dropped.
    #[serde(with = "IdNumber")]
    pub first_id: Id,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Id")]
struct IdNumber(u32);

impl Step {
    pub(super) fn at(inst: InstRef<'_>, kind: Kind, choice: u32, first_id: Id) -> Option<Self> {
        let backwards = std::iter::successors(Some(inst), |inst| inst.previous());
        let (skip, anchor) = (0..).zip(backwards).find_map(|(skip, inst)| Some((skip, inst.id().present()?)))?;
        Some(Self { kind, anchor, skip, choice, first_id })
    }
}

/// The transformations that made a variant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The seed from which they were drawn. Replaying does not need it.
    pub seed: Option<u64>,
    /// The transformations, in order.
    pub steps: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
struct File<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

#[derive(Deserialize)]
struct Anything {}

impl Record {
    pub(super) fn new(seed: Option<u64>, steps: Vec<Step>) -> Self {
        Self { seed, steps }
    }

    /// The steps that [`FuzzOptions::replay_range`](super::FuzzOptions::replay_range) selects.
    pub fn range(&self, range: i32) -> &[Step] {
        let count = range.unsigned_abs() as usize;
        let all = self.steps.len();
        &self.steps[..if range > 0 { count.min(all) } else { all.saturating_sub(count) }]
    }

    /// The record as JSON, which every later release reads.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(&File { format: FORMAT, content: self }).expect("numbers and names make JSON")
            + "\n"
    }

    /// Reads what [`to_json`](Self::to_json) wrote.
    ///
    /// # Errors
    /// If the text is anything else, or comes from a later release that has a newer format or other kinds.
    pub fn from_json(text: impl AsRef<[u8]>) -> Result<Self, Error> {
        let refuse = |error: serde_json::Error| Error::BadRecord(error.to_string());
        match serde_json::from_slice::<File<Anything>>(text.as_ref()).map_err(refuse)?.format {
            ..=FORMAT => serde_json::from_slice(text.as_ref()).map_err(refuse),
            found => Err(Error::NewerRecord { found, newest: FORMAT }),
        }
    }
}
