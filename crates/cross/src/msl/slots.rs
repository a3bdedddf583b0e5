//! Chooses the index of each resource.
//!
//! A stage on its own counts its resources up in the order of their ids, as SPIRV-Cross does. The stages of a pipeline
//! have no ids in common, so they count all that any of them claims in the order of sets and bindings.

use std::collections::{BTreeMap, BTreeSet};

use spirv_kit_grammar::ExecutionModel;

use super::{MslBinding, MslOptions, MslSlot, MslTable};
use crate::collections::{HashMap, HashSet};
use crate::slots::{Claim, Planner, Table};

/// What takes indices. Variables with the same key are aliases, and share them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key {
    pub(super) set: u32,
    pub(super) binding: u32,
    pub(super) table: MslTable,
    /// Tells apart the variables at one binding that are not aliases.
    pub(super) ordinal: u32,
}

impl Key {
    pub(super) fn claim(self, count: u32) -> Claim {
        let table = match self.table {
            MslTable::Buffer => Table::StorageBuffers,
            MslTable::Texture => Table::Textures,
            MslTable::Sampler => Table::Samplers,
        };
        Claim { set: self.set, binding: self.binding, table, space: self.ordinal, count: Some(count) }
    }

    /// The claims of auxiliary buffers have no key.
    fn of(claim: &Claim) -> Option<Self> {
        let table = match claim.table {
            Table::StorageBuffers => MslTable::Buffer,
            Table::Textures => MslTable::Texture,
            Table::Samplers => MslTable::Sampler,
            _ => return None,
        };
        Some(Self { set: claim.set, binding: claim.binding, table, ordinal: claim.space })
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

pub(super) struct Slots<'o> {
    options: &'o MslOptions,
    chosen: HashMap<(u32, u32), MslBinding>,
    discrete: Option<HashSet<u32>>,
    planner: Planner<Counter>,
}

impl<'o> Slots<'o> {
    pub(super) fn new(options: &'o MslOptions, stage: ExecutionModel) -> Self {
        let own = options.bindings.iter().filter(|binding| binding.stage.is_none_or(|own| own == stage));
        Self {
            options,
            chosen: own.map(|&binding| ((binding.set, binding.binding), binding)).collect(),
            discrete: options.argument_buffers.then(|| options.discrete_descriptor_sets.iter().copied().collect()),
            planner: Planner::default(),
        }
    }

    /// The set, if it is an argument buffer.
    pub(super) fn argument_buffer(&self, set: u32) -> Option<u32> {
        let is_one =
            set != MslBinding::PUSH_CONSTANT_SET && self.discrete.as_ref().is_some_and(|sets| !sets.contains(&set));
        is_one.then_some(set)
    }

    /// The index of a set's argument buffer itself.
    pub(super) fn index_of_set(&self, set: u32) -> u32 {
        self.chosen(set, MslBinding::ARGUMENT_BUFFER_BINDING, MslTable::Buffer).unwrap_or(set)
    }

    /// The index that the host asks for.
    pub(super) fn chosen(&self, set: u32, binding: u32, table: MslTable) -> Option<u32> {
        self.chosen.get(&(set, binding)).map(|chosen| index_in(chosen, table))
    }

    fn counter(&self, key: Key) -> Counter {
        self.argument_buffer(key.set).map_or(Counter::Table(key.table), Counter::Set)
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
        let own = BTreeSet::from_iter(wanted.iter().map(|&(key, _)| key));

        for slot in fixed {
            if !self.planner.reserve(Counter::Table(slot.table), slot.index, slot.count) {
                return Err((slot.table, slot.index));
            }
        }
        let mut spans = BTreeMap::new();
        for &key in &own {
            let Some(first) = self.chosen(key.set, key.binding, key.table) else { continue };
            if !self.planner.reserve(self.counter(key), first, counts[&key]) {
                return Err((key.table, first));
            }
            spans.insert(key, Span { first, count: counts[&key] });
        }
        for set in BTreeSet::from_iter(counts.keys().filter_map(|key| self.argument_buffer(key.set))) {
            self.planner.skip_past(Counter::Table(MslTable::Buffer), self.index_of_set(set));
        }
        if !pipeline.is_empty() {
            self.plan_pipeline(&counts, &mut spans);
        }
        for &(key, _) in wanted {
            let count = counts[&key];
            spans.entry(key).or_insert_with(|| Span { first: self.planner.allocate(self.counter(key), count), count });
        }
        Ok(spans)
    }

    /// Plans what comes out alike in every stage. That is all but the keys for which the host chose in some stage.
    fn plan_pipeline(&mut self, counts: &BTreeMap<Key, u32>, spans: &mut BTreeMap<Key, Span>) {
        for claim in self.options.common.pipeline_claims.0.iter().filter(|claim| Key::of(claim).is_none()) {
            self.planner.reserve(Counter::Table(MslTable::Buffer), claim.binding, 1);
        }
        let mut choices = HashMap::<(u32, u32), Vec<&MslBinding>>::default();
        for binding in &self.options.bindings {
            choices.entry((binding.set, binding.binding)).or_default().push(binding);
        }
        for (&key, &count) in counts {
            for &binding in choices.get(&(key.set, key.binding)).into_iter().flatten() {
                let first = index_in(binding, key.table);
                // Stages may use one index for different things, so a clash here is no error.
                if self.planner.reserve(self.counter(key), first, count) && binding.stage.is_none() {
                    spans.entry(key).or_insert(Span { first, count });
                }
            }
        }
        for (&key, &count) in counts.iter().filter(|(key, _)| !choices.contains_key(&(key.set, key.binding))) {
            spans.insert(key, Span { first: self.planner.allocate(self.counter(key), count), count });
        }
    }
}

fn index_in(binding: &MslBinding, table: MslTable) -> u32 {
    match table {
        MslTable::Buffer => binding.buffer,
        MslTable::Texture => binding.texture,
        MslTable::Sampler => binding.sampler,
    }
}
