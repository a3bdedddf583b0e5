//! Compares the outcomes of two modules, or of a module and a device.

use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::{Decoration, ExecutionMode};
use spirv_kit_ir::view::{self, EntryPoint};
use spirv_kit_ir::{Module, Section};

use crate::outcome::BYTE;
use crate::trial::Trial;
use crate::variation::Variation;
use crate::verdict::{Change, Mismatch};
use crate::{Buffers, Cell, Comparison, Difference, Doubt, Error, Options, Outcome, Resource, machine};

/// How far past the sampled errors a float may lie.
const MARGIN: f64 = 4.0;
/// The greatest error, relative to a float or to 1, that still leaves a result worth comparing.
const MEANINGFUL_ERROR: f64 = 1.0 / 16.0;
/// A module that takes this many times the steps of the original, and more than the limit, is taken not to end.
const ENDLESS: u64 = 20;
/// The trials that even a long run gets.
const MIN_TRIALS: usize = 4;

/// Runs each entry point of `before`, and its namesake in `after`, on the same inputs.
///
/// The order matters: a result that is undefined before may be anything after, but not the other way round.
pub fn compare(before: &Module, after: &Module, options: &Options) -> Comparison {
    let fast_math = options.fast_math || allows_fast_math(before);
    let mut verdict = None;
    for original in options.entry_points(before) {
        let namesake = after
            .entry_points()
            .find(|entry| (entry.name, entry.execution_model) == (original.name, original.execution_model));
        let Some(changed) = namesake else { return different(original, Change::Missing) };
        match compare_entry_points(original, changed, options, fast_math) {
            found @ Comparison::Different(_) => return found,
            found if matches!(verdict, None | Some(Comparison::Same)) => verdict = Some(found),
            _ => {}
        }
    }
    verdict.unwrap_or(Comparison::CannotTell(Doubt::Stopped(Error::NoEntryPoint)))
}

/// Checks `results`, the buffers after a device has run one workgroup on [`Options::buffers`], against [`run`].
///
/// The device may fuse operations, flush subnormals, ignore NaN and infinity, guard its buffers, and run invocations in any order.
///
/// [`run`]: crate::run
pub fn compare_with_device(module: &Module, options: &Options, subgroup_size: u32, results: &Buffers) -> Comparison {
    let Some(entry) = options.entry_points(module).next() else {
        return Comparison::CannotTell(Doubt::Stopped(Error::NoEntryPoint));
    };
    let mut verdict = None;
    let subgroup_size = Some(subgroup_size).filter(|size| (1..=64).contains(size));
    for (normal_floats, robust_buffers) in [(false, false), (true, false), (false, true), (true, true)] {
        let variation = Variation { normal_floats, robust_buffers, subgroup_size, ..Variation::default() };
        match judge_device(entry, options, results, variation) {
            Comparison::Same => return Comparison::Same,
            long @ Comparison::CannotTell(Doubt::Stopped(Error::StepLimit(_))) => return verdict.unwrap_or(long),
            // One kind of device that might give these results is enough to withhold the blame.
            found if !matches!(verdict, Some(Comparison::CannotTell(_))) => verdict = Some(found),
            _ => {}
        }
    }
    verdict.expect("the loop runs")
}

fn judge_device(entry: EntryPoint<'_>, options: &Options, results: &Buffers, kind: Variation) -> Comparison {
    let trial = Trial { variation: kind, ..Trial::plain(options) };
    let expected = match machine::run(entry, options, trial) {
        Ok(expected) => expected,
        Err(stop) => return Comparison::CannotTell(Doubt::Stopped(stop)),
    };
    // A changed byte that the interpreter did not write counts as a write of the device, so that `judge` looks at it.
    let mut found = Outcome::new(trial.inputs, results.clone());
    for (&resource, bytes) in results {
        let initial = options.buffers.get(&resource).map_or(&[][..], |initial| initial);
        for (offset, (&byte, _)) in (0..).zip(bytes.iter().zip(initial)).filter(|(_, (new, old))| new != old) {
            if expected.overlapping(resource.at(offset), 1).next().is_none() {
                found.write(resource.at(offset), BYTE, Some(byte.into()));
            }
        }
    }
    let variations = kind.in_other_orders().chain(kind.with_errors(true));
    let alternatives = variations.map(|variation| machine::run(entry, options, Trial { variation, ..trial }));
    match judge(entry, &expected, &found, true, alternatives) {
        Comparison::Different(Difference { change: Change::Value(Mismatch { place, .. }), .. })
            if expected.contested.contains(&place) =>
        {
            Comparison::CannotTell(Doubt::Unstable(place))
        }
        Comparison::Different(_) if expected.is_modelled => Comparison::CannotTell(Doubt::Modelled),
        Comparison::Different(_) if expected.has_divergent_descriptor => {
            Comparison::CannotTell(Doubt::DivergentDescriptor)
        }
        verdict => verdict,
    }
}

fn allows_fast_math(module: &Module) -> bool {
    let mut modes = module.views::<view::AnyExecutionMode<'_>>(Section::ExecutionModes);
    let mut decorations = module.views::<view::AnyDecorate<'_>>(Section::Annotations);
    modes.any(|mode| mode.mode == ExecutionMode::FPFastMathDefault)
        || decorations.any(|decorate| decorate.decoration == Decoration::FPFastMathMode)
}

fn compare_entry_points(
    before: EntryPoint<'_>,
    after: EntryPoint<'_>,
    options: &Options,
    fast_math: bool,
) -> Comparison {
    let trials = options.trials.max(1) as usize;
    // An original that stops only spoils its own trial. A doubt about the other module spoils the verdict.
    let mut has_agreed = false;
    let mut spoiled = None;
    let mut doubt = None;
    let mut steps = 0;
    for (number, mut trial) in Trial::series(before.inst.module(), options).take(2 * trials).enumerate() {
        let is_long = steps >= options.step_limit;
        if (number >= trials || is_long && number >= MIN_TRIALS) && (has_agreed || doubt.is_some()) {
            break;
        }
        if is_long && !has_agreed {
            // Look for inputs on which the run is short.
            trial.step_limit = trial.step_limit.div_ceil(trials as u64);
        }
        let expected = match machine::run(before, options, trial) {
            Ok(expected) => expected,
            Err(stop) => {
                steps += if let Error::StepLimit(limit) = stop { limit } else { 0 };
                spoiled.get_or_insert(Doubt::Stopped(stop));
                continue;
            }
        };
        steps += expected.steps;
        let step_limit = options.step_limit.max(expected.steps.saturating_mul(ENDLESS));
        let verdict = match machine::run(after, options, Trial { step_limit, ..trial }) {
            Ok(found) => {
                let rerun = |variation| machine::run(before, options, Trial { variation, ..trial });
                judge(before, &expected, &found, fast_math, Variation::default().with_errors(fast_math).map(rerun))
            }
            Err(stop) if !stop.is_fault() => Comparison::CannotTell(Doubt::Stopped(stop)),
            Err(_) if expected.has_read_out_of_bounds => Comparison::CannotTell(Doubt::ReadOutOfBounds),
            Err(stop) => different(before, Change::Stops(stop)),
        };
        match verdict {
            Comparison::Same if is_all_undefined(&expected) => spoiled = spoiled.or(Some(Doubt::NothingDefined)),
            Comparison::Same => has_agreed = true,
            Comparison::CannotTell(reason) => doubt = doubt.or(Some(reason)),
            Comparison::Different(_) => return verdict,
        }
    }
    doubt.or(spoiled.filter(|_| !has_agreed)).map_or(Comparison::Same, Comparison::CannotTell)
}

fn is_all_undefined(outcome: &Outcome) -> bool {
    outcome.written().next().is_some() && outcome.written().all(|(_, _, cell)| cell.is_none())
}

fn different(entry: EntryPoint<'_>, change: Change) -> Comparison {
    Comparison::Different(Difference { entry_point: String::from_utf8_lossy(entry.name).into_owned(), change })
}

/// Compares two outcomes. `alternatives` are other right ones, which are run only if these two differ.
fn judge(
    entry: EntryPoint<'_>,
    expected: &Outcome,
    found: &Outcome,
    fast_math: bool,
    alternatives: impl Iterator<Item = Result<Outcome, Error>>,
) -> Comparison {
    let mismatch = |(place, scalar, _)| {
        let expected = expected.read(place, scalar)?;
        let found = found.read(place, scalar);
        let is_equal = found.is_some_and(|found| are_equal(scalar, expected, found, fast_math));
        (!is_equal).then_some(Mismatch { place, scalar, expected, found })
    };
    let mut mismatches: Vec<_> = expected.written().chain(found.written()).filter_map(mismatch).collect();
    if mismatches.is_empty() {
        return Comparison::Same;
    }
    // A missing discard or vertex explains the outputs that differ with it.
    // A place that invocations race for is the weakest evidence.
    mismatches.sort_by_key(|Mismatch { place, .. }| {
        (!matches!(place.resource, Resource::Event { .. }), expected.contested.contains(place))
    });
    let alternatives: Vec<_> = alternatives.map(Result::ok).collect();
    let mut verdict = Comparison::Same;
    for mismatch in mismatches {
        let others = alternatives.iter().map(|outcome| outcome.as_ref()?.read(mismatch.place, mismatch.scalar));
        match mismatch.excuse(others, fast_math) {
            Excuse::Allowed => {}
            Excuse::Unstable => verdict = Comparison::CannotTell(Doubt::Unstable(mismatch.place)),
            Excuse::None if expected.has_read_out_of_bounds => return Comparison::CannotTell(Doubt::ReadOutOfBounds),
            Excuse::None => return different(entry, Change::Value(mismatch)),
        }
    }
    verdict
}

fn are_equal(scalar: Scalar, a: u64, b: u64, fast_math: bool) -> bool {
    let Scalar::Float(format) = scalar else { return a == b };
    let are_both = |test: &dyn Fn(f64) -> bool| [a, b].iter().all(|&bits| scalar.to_f64(bits).is_some_and(test));
    a == b || are_both(&f64::is_nan) || fast_math && are_both(&|number| number.abs() < format.least_normal())
}

enum Excuse {
    /// A conforming device could give what was found.
    Allowed,
    /// Conforming devices differ too much for a verdict.
    Unstable,
    None,
}

impl Mismatch {
    /// Weighs the mismatch against what other right runs gave in its place.
    fn excuse(self, others: impl Iterator<Item = Cell> + Clone, fast_math: bool) -> Excuse {
        let Self { scalar, expected, found, .. } = self;
        let are_equal = |a: Cell, b: Cell| a.zip(b).is_some_and(|(a, b)| are_equal(scalar, a, b, fast_math));
        if others.clone().any(|other| are_equal(other, found)) {
            return Excuse::Allowed;
        }
        if others.clone().all(|other| are_equal(other, Some(expected))) {
            return Excuse::None;
        }
        let Some(number) = scalar.to_f64(expected) else { return Excuse::Unstable };
        let distance = |cell: Cell| {
            let distance = cell.and_then(|bits| scalar.to_f64(bits)).map(|other| (other - number).abs());
            distance.filter(|distance| !distance.is_nan()).unwrap_or(f64::INFINITY)
        };
        let tolerance = MARGIN * others.map(distance).fold(0.0, f64::max);
        let meaningful = MEANINGFUL_ERROR * number.abs().clamp(1.0, f64::MAX);
        match distance(found) {
            error if error <= tolerance.min(meaningful) && tolerance.is_finite() => Excuse::Allowed,
            _ if tolerance > meaningful => Excuse::Unstable,
            _ => Excuse::None,
        }
    }
}
