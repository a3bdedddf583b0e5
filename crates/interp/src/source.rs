//! The inputs of one trial, as its runs ask for them.
//!
//! A byte of memory is seeded by the type that first reads it, and then keeps that value for every later read and run.
//! So all that the runs of a trial saw is one state of memory, which a real device could be given.

use hashbrown::HashMap;
use spirv_kit_eval::Scalar;

use crate::inputs::Trial;
use crate::outcome::size_of;
use crate::seed::Seeds;
use crate::{Input, Inputs, Place, Port, Resource};

/// What `OpArrayLength` gives at least for a seeded buffer. Such a buffer has no end, so no access is past it.
const SEEDED_LENGTH: u64 = 24;
const WORD_BYTES: u64 = 8;

/// Eight aligned bytes.
#[derive(Clone, Copy, Default)]
struct Word {
    bits: u64,
    /// The bits that have a value.
    known: u64,
}

#[derive(Default)]
pub(crate) struct Source {
    pub(crate) trial: Trial,
    pub(crate) seeds: Seeds,
    memory: HashMap<Place, Word>,
    /// What the runs have read, in that order and with repeats.
    read: Vec<(Input, Scalar, u64)>,
}

impl Source {
    pub(crate) fn new(trial: &Trial) -> Self {
        let mut source = Self { trial: trial.clone(), seeds: trial.recipe.seeds(), ..Self::default() };
        for (&input, &(scalar, bits)) in &trial.values {
            if let Input::Memory(place) = input {
                source.settle(place, scalar, |_| bits);
            }
        }
        source
    }

    /// How many scalars have been seeded, which takes far longer than reading one again.
    pub(crate) fn seeded_count(&self) -> usize {
        self.read.len()
    }

    pub(crate) fn memory(&mut self, place: Place, scalar: Scalar) -> u64 {
        self.settle(place, scalar, |seeds| seeds.of_resource(place.resource).scalar(place, scalar))
    }

    /// A physical pointer, which is seeded far from all others.
    pub(crate) fn address(&mut self, place: Place) -> u64 {
        self.settle(place, Scalar::Int(64), |seeds| seeds.address(place))
    }

    /// The scalar at a place. Those of its bytes that have no value yet take it from `seeded`.
    fn settle(&mut self, place: Place, scalar: Scalar, seeded: impl Fn(Seeds) -> u64) -> u64 {
        let shift = place.offset % WORD_BYTES * 8;
        let wanted = ((1u128 << (8 * size_of(scalar))) - 1) << shift;
        let mut bits = 0u128;
        let mut is_new = false;
        // A scalar that is not aligned can reach into the next word.
        for half in 0..=u64::from(wanted >> 64 != 0) {
            let start = (place.offset - place.offset % WORD_BYTES).wrapping_add(half * WORD_BYTES);
            let word = self.memory.entry(place.resource.at(start)).or_default();
            let unknown = (wanted >> (64 * half)) as u64 & !word.known;
            if unknown != 0 {
                word.bits |= (u128::from(seeded(self.seeds)) << shift >> (64 * half)) as u64 & unknown;
                word.known |= unknown;
                is_new = true;
            }
            bits |= u128::from(word.bits) << (64 * half);
        }
        let bits = (bits >> shift) as u64 & scalar.mask();
        if is_new {
            self.read.push((Input::Memory(place), scalar, bits));
        }
        bits
    }

    pub(crate) fn stage(&mut self, invocation: u32, vertex: u32, port: Port, scalar: Scalar) -> u64 {
        let own = Input::Stage { invocation: Some(invocation), vertex, port };
        let given = self.trial.get(Input::Stage { invocation: None, vertex, port }).or_else(|| self.trial.get(own));
        let bits = given.unwrap_or_else(|| self.seeds.scalar((invocation, vertex, port), scalar)) & scalar.mask();
        self.read.push((own, scalar, bits));
        bits
    }

    pub(crate) fn length(&mut self, resource: Resource) -> u64 {
        let input = Input::Length(resource);
        let length = self.trial.get(input).unwrap_or_else(|| SEEDED_LENGTH + self.seeds.key.with(resource).0 % 16);
        self.read.push((input, Scalar::Int(32), length));
        length
    }

    /// The workgroup's id on an axis, and the number of workgroups there.
    pub(crate) fn workgroup(&self, axis: u8) -> (u32, u32) {
        let id = self.trial.get(Input::Workgroup(axis)).unwrap_or(0) as u32;
        let count = self.trial.get(Input::WorkgroupCount(axis)).unwrap_or(0) as u32;
        (id, count.max(id.saturating_add(1)))
    }

    /// The inputs that repeat this trial.
    pub(crate) fn witness(&self, entry_point: &str) -> Inputs {
        let mut values = self.trial.values.clone();
        // Of two scalars at one place the later is the wider, since it had bytes to seed.
        values.extend(self.read.iter().map(|&(input, scalar, bits)| (input, (scalar, bits))));
        let seeded = values.keys().filter(|input| !self.trial.values.contains_key(input)).copied().collect();
        Inputs { values, seeded, recipe: Some(self.trial.recipe.clone()), entry_point: Some(entry_point.to_owned()) }
    }
}
