//! Chooses the index of each resource.

use spirv_kit_grammar::ExecutionModel;

use super::{MslBinding, MslOptions, MslSlot, MslTable};
use crate::collections::{HashMap, HashSet};
use crate::slots::Planner;

/// The indices that are counted together: those of a table, or all of an argument buffer's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Counter {
    Table(MslTable),
    Set(u32),
}

pub(super) struct Slots {
    chosen: HashMap<(u32, u32), MslBinding>,
    planner: Planner<Counter>,
    discrete: Option<HashSet<u32>>,
}

impl Slots {
    pub(super) fn new(options: &MslOptions, stage: ExecutionModel) -> Self {
        let own = options.bindings.iter().filter(|binding| binding.stage.is_none_or(|own| own == stage));
        Self {
            chosen: own.map(|&binding| ((binding.set, binding.binding), binding)).collect(),
            planner: Planner::default(),
            discrete: options.argument_buffers.then(|| options.discrete_descriptor_sets.iter().copied().collect()),
        }
    }

    /// The set, if it is an argument buffer.
    pub(super) fn argument_buffer(&self, set: u32) -> Option<u32> {
        let is_one =
            set != MslBinding::PUSH_CONSTANT_SET && self.discrete.as_ref().is_some_and(|sets| !sets.contains(&set));
        is_one.then_some(set)
    }

    /// The index that the host asks for.
    pub(super) fn chosen(&self, set: u32, binding: u32, table: MslTable) -> Option<u32> {
        self.chosen.get(&(set, binding)).map(|chosen| [chosen.buffer, chosen.texture, chosen.sampler][table as usize])
    }

    /// Keeps a slot's indices from [`allocate`](Self::allocate), and says whether all were free.
    pub(super) fn reserve(&mut self, slot: &MslSlot) -> bool {
        self.planner.reserve(counter(slot), slot.index, slot.count)
    }

    /// Makes buffers count on from past this index.
    pub(super) fn skip_buffers_to(&mut self, index: u32) {
        self.planner.skip_past(Counter::Table(MslTable::Buffer), index);
    }

    /// The next free index for a slot.
    pub(super) fn allocate(&mut self, slot: &MslSlot) -> u32 {
        self.planner.allocate(counter(slot), slot.count)
    }
}

fn counter(slot: &MslSlot) -> Counter {
    slot.argument_buffer.map_or(Counter::Table(slot.table), Counter::Set)
}
