//! Makes trials from a seed, and from other trials.

use std::collections::BTreeMap;

use fastrand::Rng;
use spirv_kit_eval::Scalar;

use super::solve::nearby;
use crate::inputs::{Recipe, SAMPLE, Trial};
use crate::machine::Facts;
use crate::seed::Fill;
use crate::trace::{Knob, Reading};
use crate::{Input, Options};

/// The trials that every comparison starts with, and those that a search goes on with.
const FIRST_FILLS: [Fill; 8] =
    [Fill::Tame, Fill::Signed, Fill::Coarse, Fill::Edges, Fill::Zeros, Fill::AroundZero, Fill::Edges, Fill::Positive];
const LATER_FILLS: [Fill; 11] = [
    Fill::Sizes,
    Fill::Positive,
    Fill::Wide,
    Fill::Small,
    Fill::Sizes,
    Fill::Tame,
    Fill::Positive,
    Fill::Signed,
    Fill::Coarse,
    Fill::Edges,
    Fill::AroundZero,
];
/// Widths that hosts often give a workgroup.
const WIDTHS: [u64; 5] = [256, 32, 256, 128, 64];
/// Every device allows this many workgroups on an axis, and some no more.
const MAX_WORKGROUPS: u64 = 65535;
const INDEX: Scalar = Scalar::Int(32);

pub(super) struct Trials<'a> {
    options: &'a Options,
    /// The type of each `SpecId`.
    spec_constants: BTreeMap<u32, Scalar>,
    /// Constants that share a `SpecId` and not a default, as a workgroup's size often does, only work once the host has
    /// set them. They get the greatest of their defaults.
    shared_defaults: BTreeMap<u32, (Scalar, u64)>,
    /// The `SpecId` of the workgroup's width, if its default is the 1 that compilers put where the host is to choose.
    open_width: Option<u32>,
}

impl<'a> Trials<'a> {
    pub(super) fn new(facts: &[Facts<'_>; 2], options: &'a Options) -> Self {
        let mut defaults = BTreeMap::<u32, Vec<_>>::new();
        for constant in facts[0].spec_constants.iter().filter(|_| options.specialize) {
            defaults.entry(constant.spec_id).or_default().push((constant.scalar, constant.default));
        }
        let is_open = |id: &u32| defaults.get(id).is_some_and(|all| all.iter().all(|&default| default == (INDEX, 1)));
        let open_width = facts[0].width_spec_id().filter(is_open);
        let disputed = defaults.into_iter().filter(|(_, all)| all.iter().any(|default| *default != all[0]));
        let all = facts.iter().flat_map(|facts| &facts.spec_constants).filter(|_| options.specialize);
        Self {
            options,
            open_width,
            spec_constants: all.map(|constant| (constant.spec_id, constant.scalar)).collect(),
            shared_defaults: disputed.filter_map(|(id, all)| Some((id, all.into_iter().max()?))).collect(),
        }
    }

    /// The trial with this number in the seeded series.
    pub(super) fn seeded(&self, number: u32, random: &mut Rng) -> Trial {
        let first = FIRST_FILLS.get(number as usize).copied();
        let fill = first.unwrap_or(LATER_FILLS[number as usize % LATER_FILLS.len()]);
        let invocations = Some((0..SAMPLE).collect());
        let recipe = Recipe { seed: self.options.seed, trial: number, fill, invocations, ..Recipe::default() };
        let mut trial = Trial { recipe, values: BTreeMap::new() };
        if number > 0 {
            trial.values.extend(self.shared_defaults.iter().map(|(&id, &value)| (Input::Specialization(id), value)));
            let width = WIDTHS[number as usize % WIDTHS.len()];
            trial.values.extend(self.open_width.map(|id| (Input::Specialization(id), (INDEX, width))));
        }
        if number % if first.is_some() { 3 } else { 9 } == 1 {
            let seeds = trial.recipe.seeds();
            for (&id, &scalar) in &self.spec_constants {
                // An integer may be the size of an array or a workgroup.
                let is_integer = matches!(scalar, Scalar::Int(_));
                let bits = if is_integer { 1 + seeds.key.with(id).0 % 6 } else { seeds.scalar(id, scalar) };
                trial.values.insert(Input::Specialization(id), (scalar, bits));
            }
        }
        for (axis, id) in (0..).zip([1, 2, 1]).filter(|_| fill == Fill::Signed) {
            trial.values.insert(Input::Workgroup(axis), (INDEX, id));
        }
        if first.is_none() {
            trial.recipe.data = if random.bool() { random.u32(1..) } else { 0 };
            trial.recipe.quad = number.is_multiple_of(4);
            trial.recipe.invocations = Some(sample(random));
        }
        trial.values.extend(&self.options.inputs.values);
        trial
    }

    /// Changes a few things at random. `readings` are inputs that a run of the trial has read.
    pub(super) fn mutate(&self, trial: &mut Trial, readings: &[Reading], random: &mut Rng) {
        for _ in 0..random.u8(1..=3) {
            match random.u8(..10) {
                0..=2 => trial.recipe.data = random.u32(1..),
                3 => trial.recipe.invocations = Some(sample(random)),
                4 => {
                    // The inputs that were chosen stay, and all others are seeded anew.
                    trial.recipe.trial = random.u32(..);
                    trial.recipe.fill = *pick(&LATER_FILLS, random).unwrap_or(&Fill::Tame);
                }
                _ => {
                    if let Some(&reading) = pick(readings, random) {
                        self.set(trial, Reading { bits: nearby(reading.scalar, reading.bits, random), ..reading });
                    }
                }
            }
        }
    }

    /// Gives an input a value, unless that is the caller's to choose. Says whether it did.
    pub(super) fn set(&self, trial: &mut Trial, Reading { knob, scalar, bits }: Reading) -> bool {
        let (input, bits) = match knob {
            Knob::Input(Input::Specialization(_)) if !self.options.specialize => return false,
            Knob::Input(input @ (Input::Workgroup(_) | Input::WorkgroupCount(_))) => (input, bits % MAX_WORKGROUPS),
            Knob::Input(input) => (input, bits),
            Knob::Position { axis, size, stride } => {
                if let Some(sample) = &mut trial.recipe.invocations {
                    sample.truncate(1);
                    sample.push((bits as u32 % size).wrapping_mul(stride));
                }
                let Some(axis) = axis else { return true };
                (Input::Workgroup(axis), bits / u64::from(size) % MAX_WORKGROUPS)
            }
        };
        let for_all = match input {
            Input::Stage { vertex, port, .. } => Input::Stage { invocation: None, vertex, port },
            _ => input,
        };
        let is_free = [input, for_all].iter().all(|&input| self.options.inputs.get(input).is_none());
        if is_free {
            trial.values.insert(input, (scalar, bits));
        }
        is_free
    }
}

pub(super) fn pick<'a, T>(choices: &'a [T], random: &mut Rng) -> Option<&'a T> {
    choices.get(random.u32(..) as usize % choices.len().max(1))
}

/// The first invocation, which often has work of its own, and one other.
fn sample(random: &mut Rng) -> Vec<u32> {
    vec![0, if random.bool() { random.u32(1..8) } else { random.u32(..1024) }]
}
