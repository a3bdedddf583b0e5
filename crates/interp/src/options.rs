//! What a caller can choose.

use std::collections::BTreeMap;
use std::sync::Arc;

use spirv_kit_ir::Module;
use spirv_kit_ir::view::EntryPoint;

use crate::Resource;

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
    /// The instructions that all invocations of one run may execute together.
    pub step_limit: u64,
    /// How many sets of inputs a comparison tries: fewer if runs are long, up to twice as many if none gives a verdict.
    pub trials: u32,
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
            step_limit: 500_000,
            trials: 8,
            specialize: true,
            fast_math: false,
        }
    }
}

impl Options {
    pub(crate) fn entry_points<'m>(&self, module: &'m Module) -> impl Iterator<Item = EntryPoint<'m>> {
        module.entry_points().filter(|entry| self.entry_point.as_ref().is_none_or(|name| name.as_bytes() == entry.name))
    }
}
