//! What a caller can choose.

use std::collections::BTreeMap;
use std::sync::Arc;

use spirv_kit_ir::Module;
use spirv_kit_ir::view::EntryPoint;

use crate::{Binding, Inputs, Resource};

/// The default budget of a search: a part for any module, and a part for each of its bytes. In a release build that
/// is at most two seconds, and one for each 100 KB.
const BASE_BUDGET: u64 = 200_000_000;
const BUDGET_PER_BYTE: u64 = 1000;
/// A comparison that does not search gets one part in this many.
const QUICK_DIVISOR: u64 = 6;

/// The contents of buffers and of the push constants.
pub type Buffers = BTreeMap<Resource, Arc<[u8]>>;

/// The inputs and limits of a run or a comparison.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Options {
    /// The name of the entry point. Without one, a comparison takes them all.
    pub entry_point: Option<String>,
    /// Chooses the inputs.
    pub seed: u64,
    /// Contents to use in place of seeded ones.
    pub buffers: Buffers,
    /// Single values to use in place of seeded ones. A search leaves them as they are.
    pub inputs: Inputs,
    /// The steps that all invocations of one run may take together. A simple instruction is one step, and others cost
    /// in proportion to their time.
    pub step_limit: u64,
    /// The steps that a whole comparison may take. `None` chooses [by the size of the module](Self::budget_for).
    pub budget: Option<u64>,
    /// Whether a comparison searches for inputs, and says "same" only if its runs reached
    /// [enough](crate::Share::REQUIRED) of both modules. Otherwise "same" only means that no difference was found.
    pub search: bool,
    /// How many seeded sets of inputs a comparison starts with. Without a search, it tries up to twice as many if none
    /// gives a verdict.
    pub trials: u32,
    /// For a set and binding of the second module, the descriptor of the first that stands there now.
    pub rebound: BTreeMap<(u32, u32), Binding>,
    /// Whether a comparison also tries other values than the defaults for specialization constants.
    pub specialize: bool,
    /// Whether all float arithmetic counts as inexact, and zeros and subnormals of either sign as equal.
    pub fast_math: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            entry_point: None,
            seed: 0,
            buffers: Buffers::new(),
            inputs: Inputs::default(),
            step_limit: 3_000_000,
            budget: None,
            search: true,
            rebound: BTreeMap::new(),
            trials: 8,
            specialize: true,
            fast_math: false,
        }
    }
}

impl Options {
    /// A few seeded trials and no search, for comparing many modules in little time.
    pub fn quick() -> Self {
        Self { search: false, ..Self::default() }
    }

    /// The steps that a comparison with this original may take.
    pub fn budget_for(&self, original: &Module) -> u64 {
        let by_size = BASE_BUDGET + BUDGET_PER_BYTE * size_of_val(&*original.body()) as u64;
        self.budget.unwrap_or(if self.search { by_size } else { by_size / QUICK_DIVISOR })
    }

    pub(crate) fn entry_points<'m>(&self, module: &'m Module) -> impl Iterator<Item = EntryPoint<'m>> {
        module.entry_points().filter(|entry| self.entry_point.as_ref().is_none_or(|name| name.as_bytes() == entry.name))
    }
}
