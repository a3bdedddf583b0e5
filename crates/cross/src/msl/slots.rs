//! Chooses the index of each resource.

use std::collections::BTreeMap;

use spirv_kit_grammar::ExecutionModel;

use super::{MslBinding, MslOptions, MslSlot, MslTable};
use crate::collections::{HashMap, HashSet};

/// The indices that are counted together: those of a table, or all of an argument buffer's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Counter {
    Table(MslTable),
    Set(u32),
}

pub(super) struct Slots {
    chosen: HashMap<(u32, u32), MslBinding>,
    /// The ranges that are given away, from start to end.
    taken: HashMap<Counter, BTreeMap<u32, u32>>,
    next: HashMap<Counter, u32>,
    discrete: Option<HashSet<u32>>,
}

impl Slots {
    pub(super) fn new(options: &MslOptions, stage: ExecutionModel) -> Self {
        let own = options.bindings.iter().filter(|binding| binding.stage.is_none_or(|own| own == stage));
        Self {
            chosen: own.map(|&binding| ((binding.set, binding.binding), binding)).collect(),
            taken: HashMap::default(),
            next: HashMap::default(),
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
        let (taken, end) = (self.taken.entry(counter(slot)).or_default(), slot.index.saturating_add(slot.count));
        let is_free = taken.range(..end).next_back().is_none_or(|(_, &other_end)| other_end <= slot.index);
        taken.insert(slot.index, end);
        is_free
    }

    /// Makes buffers count on from past this index.
    pub(super) fn skip_buffers_to(&mut self, index: u32) {
        let next = self.next.entry(Counter::Table(MslTable::Buffer)).or_default();
        *next = index.saturating_add(1).max(*next);
    }

    /// The next free index for a slot.
    pub(super) fn allocate(&mut self, slot: &MslSlot) -> u32 {
        let next = self.next.entry(counter(slot)).or_default();
        if let Some(taken) = self.taken.get(&counter(slot)) {
            while let Some((_, &end)) =
                taken.range(..next.saturating_add(slot.count)).next_back().filter(|last| *last.1 > *next)
            {
                *next = end;
            }
        }
        std::mem::replace(next, next.saturating_add(slot.count))
    }
}

fn counter(slot: &MslSlot) -> Counter {
    slot.argument_buffer.map_or(Counter::Table(slot.table), Counter::Set)
}
