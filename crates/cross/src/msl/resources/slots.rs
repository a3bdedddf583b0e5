//! Chooses the index of each resource.
//!
//! A stage on its own counts its resources up in the order of their ids, as SPIRV-Cross does. The stages of a pipeline
//! have no ids in common, so they count all that any of them claims in the order of sets and bindings.

use std::collections::{BTreeMap, BTreeSet};

use spirv_kit_grammar::ExecutionModel;

use crate::collections::HashMap;
use crate::msl::{MslBinding, MslOptions, MslSlot, MslTable};
use crate::slots::{Claim, Planner, Table};

/// Later sets are never argument buffers.
const ARGUMENT_BUFFERS: u32 = 8;
/// Stands for the binding of a variable that has none. Like those after it, it is no index.
pub(super) const NO_BINDING: u32 = MslBinding::ARGUMENT_BUFFER_BINDING - 1;

/// Where a resource is bound. In an argument buffer, ids are given in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Placement {
    /// In the table of its kind.
    Direct,
    /// In a buffer of descriptors of its own.
    OwnBuffer,
    /// In its set's argument buffer.
    Argument,
    /// The same, as the block itself.
    Inline,
    /// The same, with no end.
    Last,
}

impl Placement {
    const ALL: [Self; 5] = [Self::Direct, Self::OwnBuffer, Self::Argument, Self::Inline, Self::Last];
}

/// What takes indices. Variables with the same key are aliases, and share them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key {
    pub(super) set: u32,
    pub(super) placement: Placement,
    pub(super) binding: u32,
    /// The kind of descriptor.
    pub(super) table: MslTable,
    /// Tells apart the variables at one binding that are not aliases.
    pub(super) ordinal: u32,
}

impl Key {
    const PLACEMENTS: u32 = Placement::ALL.len() as u32;

    pub(super) fn claim(self, count: u32) -> Claim {
        let table = match self.table {
            MslTable::Buffer => Table::StorageBuffers,
            MslTable::Texture | MslTable::Color => Table::Textures,
            MslTable::Sampler => Table::Samplers,
        };
        let space = self.ordinal * Self::PLACEMENTS + self.placement as u32;
        Claim { set: self.set, binding: self.binding, table, space, count: Some(count) }
    }

    /// The claims of auxiliary buffers have no key.
    fn of(claim: &Claim) -> Option<Self> {
        let table = match claim.table {
            Table::StorageBuffers => MslTable::Buffer,
            Table::Textures => MslTable::Texture,
            Table::Samplers => MslTable::Sampler,
            _ => return None,
        };
        let placement = Placement::ALL[(claim.space % Self::PLACEMENTS) as usize];
        Some(Self { set: claim.set, placement, binding: claim.binding, table, ordinal: claim.space / Self::PLACEMENTS })
    }

    /// The set, if it is in that set's argument buffer.
    pub(super) fn argument_buffer(self) -> Option<u32> {
        (self.placement >= Placement::Argument).then_some(self.set)
    }

    fn counter(self) -> Counter {
        match self.placement {
            Placement::Direct => Counter::Table(self.table),
            Placement::OwnBuffer => Counter::Table(MslTable::Buffer),
            _ => Counter::Set(self.set),
        }
    }
}

/// The claim of an auxiliary buffer, whose index is fixed. No resource of another stage may have it.
pub(super) fn auxiliary_claim(index: u32) -> Claim {
    Claim { set: 0, binding: index, table: Table::UniformBuffers, space: 0, count: Some(1) }
}

/// Consecutive indices.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) first: u32,
    pub(super) count: u32,
}

/// The indices that are counted together: those of a table, or all of an argument buffer's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Counter {
    Table(MslTable),
    Set(u32),
}

/// Whether a set's resources are in an argument buffer.
pub(super) fn is_argument_buffer(options: &MslOptions, set: u32) -> bool {
    options.argument_buffers && set < ARGUMENT_BUFFERS && !options.discrete_descriptor_sets.contains(&set)
}

pub(super) struct Slots<'o> {
    options: &'o MslOptions,
    chosen: HashMap<(u32, u32), MslBinding>,
    planner: Planner<Counter>,
    /// The index of each argument buffer that has been placed, by its set.
    placed_sets: BTreeMap<u32, u32>,
}

impl<'o> Slots<'o> {
    pub(super) fn new(options: &'o MslOptions, stage: ExecutionModel) -> Self {
        let own = options.bindings.iter().filter(|binding| binding.holds_for(stage));
        Self {
            options,
            chosen: own.map(|&binding| ((binding.set, binding.binding), binding)).collect(),
            planner: Planner::default(),
            placed_sets: BTreeMap::new(),
        }
    }

    /// Gives a set's argument buffer the host's index, or else the set's number. If the host has given that number to
    /// an earlier set, this one goes after all that are placed.
    pub(super) fn place_set(&mut self, set: u32) -> u32 {
        let taken = self.placed_sets.values().copied();
        let after_all = taken.clone().max().map_or(0, |last| last.saturating_add(1));
        let own = if taken.clone().any(|index| index == set) { after_all } else { set };
        let index = self.chosen(set, MslBinding::ARGUMENT_BUFFER_BINDING, MslTable::Buffer).unwrap_or(own);
        self.placed_sets.insert(set, index);
        index
    }

    /// The index of a set's argument buffer itself.
    fn index_of_set(&self, set: u32) -> u32 {
        let chosen = || self.chosen(set, MslBinding::ARGUMENT_BUFFER_BINDING, MslTable::Buffer);
        self.placed_sets.get(&set).copied().or_else(chosen).unwrap_or(set)
    }

    /// The index that the host asks for.
    pub(super) fn chosen(&self, set: u32, binding: u32, table: MslTable) -> Option<u32> {
        self.chosen.get(&(set, binding)).map(|chosen| index_in(chosen, table))
    }

    /// The same, or else the binding if that is to be the index.
    pub(super) fn wish(&self, key: Key) -> Option<u32> {
        let follows_binding = self.options.decoration_binding && key.binding < NO_BINDING;
        self.chosen(key.set, key.binding, key.table).or(follows_binding.then_some(key.binding))
    }

    /// The indices of each key, this stage's and the pipeline's, or a table and an index that two things ask for.
    ///
    /// `wanted` has this stage's keys in order, each with a count, and `fixed` its slots whose indices are settled.
    pub(super) fn plan(
        &mut self,
        wanted: &[(Key, u32)],
        fixed: &[MslSlot],
    ) -> Result<BTreeMap<Key, Span>, (MslTable, u32)> {
        let pipeline = &self.options.common.pipeline_claims.0;
        let claimed = pipeline.iter().filter_map(|claim| Some((Key::of(claim)?, claim.count?)));
        let mut counts = BTreeMap::<Key, u32>::new();
        for (key, count) in wanted.iter().copied().chain(claimed) {
            counts.entry(key).and_modify(|most| *most = count.max(*most)).or_insert(count);
        }

        for slot in fixed.iter().filter(|slot| slot.table == MslTable::Buffer) {
            if !self.planner.reserve(Counter::Table(slot.table), slot.index, slot.count) {
                return Err((slot.table, slot.index));
            }
        }
        let mut spans = BTreeMap::new();
        for &(key, _) in wanted {
            let Some(first) = self.chosen(key.set, key.binding, key.table) else { continue };
            let count = counts[&key];
            if spans.insert(key, Span { first, count }).is_none() && !self.planner.reserve(key.counter(), first, count)
            {
                return Err((key.table, first));
            }
        }
        for set in BTreeSet::from_iter(counts.keys().filter_map(|key| key.argument_buffer())) {
            // The set may be one that only another stage uses.
            self.planner.reserve(Counter::Table(MslTable::Buffer), self.index_of_set(set), 1);
            self.planner.skip_past(Counter::Table(MslTable::Buffer), self.index_of_set(set));
        }
        if pipeline.is_empty() {
            self.follow_bindings(&counts, &mut spans);
        } else {
            self.plan_pipeline(counts.clone(), &mut spans);
        }
        if self.options.decoration_binding && self.options.common.keep_bindings {
            let is_displaced =
                |key: &Key| key.binding < NO_BINDING && key.argument_buffer().is_none() && !spans.contains_key(key);
            if let Some(key) = wanted.iter().map(|&(key, _)| key).find(is_displaced) {
                return Err((key.table, key.binding));
            }
        }
        for &(key, _) in wanted {
            self.allocate(key, counts[&key], &mut spans);
        }
        Ok(spans)
    }

    /// Gives a key the next free indices, unless it has some.
    fn allocate(&mut self, key: Key, count: u32, spans: &mut BTreeMap<Key, Span>) {
        spans.entry(key).or_insert_with(|| Span { first: self.planner.allocate(key.counter(), count), count });
    }

    /// With the option, gives each key the index of its binding if that is free.
    fn follow_bindings(&mut self, counts: &BTreeMap<Key, u32>, spans: &mut BTreeMap<Key, Span>) {
        if !self.options.decoration_binding {
            return;
        }
        for (&key, &count) in counts.iter().filter(|(key, _)| key.binding < NO_BINDING) {
            if !spans.contains_key(&key) && self.planner.reserve(key.counter(), key.binding, count) {
                spans.insert(key, Span { first: key.binding, count });
            }
        }
    }

    /// Plans what comes out alike in every stage. That is all but the keys for which the host chose in some stage.
    fn plan_pipeline(&mut self, mut counts: BTreeMap<Key, u32>, spans: &mut BTreeMap<Key, Span>) {
        for claim in self.options.common.pipeline_claims.0.iter().filter(|claim| Key::of(claim).is_none()) {
            self.planner.reserve(Counter::Table(MslTable::Buffer), claim.binding, 1);
        }
        let mut choices = HashMap::<(u32, u32), Vec<&MslBinding>>::default();
        for binding in &self.options.bindings {
            choices.entry((binding.set, binding.binding)).or_default().push(binding);
        }
        for (&key, &count) in &counts {
            for &binding in choices.get(&(key.set, key.binding)).into_iter().flatten() {
                let first = index_in(binding, key.table);
                // Stages may use one index for different things, so a clash here is no error.
                if self.planner.reserve(key.counter(), first, count) && binding.stage.is_none() {
                    spans.entry(key).or_insert(Span { first, count });
                }
            }
        }
        counts.retain(|key, _| !choices.contains_key(&(key.set, key.binding)));
        self.follow_bindings(&counts, spans);
        counts.into_iter().for_each(|(key, count)| self.allocate(key, count, spans));
    }
}

pub(super) fn index_in(binding: &MslBinding, table: MslTable) -> u32 {
    match table {
        MslTable::Buffer => binding.buffer,
        MslTable::Texture | MslTable::Color => binding.texture,
        MslTable::Sampler => binding.sampler,
    }
}
