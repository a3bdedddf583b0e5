//! Weighs the outcome of a run against the one that was expected.

use spirv_kit_eval::Scalar;

use crate::outcome::Written;
use crate::source::Source;
use crate::variation::Variation;
use crate::verdict::Mismatch;
use crate::{Cell, Doubt, Outcome, Resource};

/// How far past the sampled errors a float may lie.
const MARGIN: f64 = 4.0;
/// The greatest error, relative to a float or to 1, that still leaves a result worth comparing.
const MEANINGFUL_ERROR: f64 = 1.0 / 16.0;

pub(crate) enum Judgement {
    Same,
    CannotTell(Doubt),
    Different(Mismatch),
}

pub(crate) struct Judge<'a> {
    pub(crate) expected: &'a Outcome,
    pub(crate) found: &'a Outcome,
    pub(crate) fast_math: bool,
    /// Whether a read out of bounds in the expected run leaves all its results in doubt, and not only those that use it.
    pub(crate) minds_stray_reads: bool,
}

impl Judge<'_> {
    /// `rerun` gives another right outcome for each of the `variations`. It is called only if the two differ.
    pub(crate) fn judge(
        &self,
        source: &mut Source,
        variations: impl Iterator<Item = Variation>,
        mut rerun: impl FnMut(&mut Source, Variation) -> Option<Outcome>,
    ) -> Judgement {
        let mismatches = self.mismatches(source);
        if mismatches.is_empty() {
            return Judgement::Same;
        }
        let alternatives = Vec::from_iter(variations.map(|variation| rerun(source, variation)));
        let mut judgement = Judgement::Same;
        for mismatch in mismatches {
            let read = |outcome: &Option<Outcome>| outcome.as_ref()?.read(mismatch.place, mismatch.scalar, source);
            let others = Vec::from_iter(alternatives.iter().map(read));
            match mismatch.excuse(others.into_iter(), self.fast_math) {
                Excuse::Allowed => {}
                Excuse::Unstable => judgement = Judgement::CannotTell(Doubt::Unstable(mismatch.place)),
                Excuse::None if self.minds_stray_reads && self.expected.has_read_out_of_bounds => {
                    return Judgement::CannotTell(Doubt::ReadOutOfBounds);
                }
                Excuse::None => return Judgement::Different(mismatch),
            }
        }
        judgement
    }

    fn mismatches(&self, source: &mut Source) -> Vec<Mismatch> {
        let alike =
            |(a, old): (_, Written), (b, new): (_, Written)| a == b && old.scalar == new.scalar && old.cell == new.cell;
        let mut pairs = self.expected.written().zip(self.found.written());
        if self.expected.written().len() == self.found.written().len()
            && pairs.all(|(expected, found)| alike(expected, found))
        {
            return Vec::new();
        }
        let mismatch = |(place, Written { scalar, .. })| {
            let expected = self.expected.read(place, scalar, source)?;
            let found = self.found.read(place, scalar, source);
            let is_equal = found.is_some_and(|found| are_equal(scalar, expected, found, self.fast_math));
            (!is_equal).then_some(Mismatch { place, scalar, expected, found })
        };
        let mut mismatches: Vec<_> = self.expected.written().chain(self.found.written()).filter_map(mismatch).collect();
        // A missing discard or vertex explains the outputs that differ with it.
        // A place that invocations race for is the weakest evidence.
        mismatches.sort_by_key(|Mismatch { place, .. }| {
            (!matches!(place.resource, Resource::Event { .. }), self.expected.contested.contains(place))
        });
        mismatches
    }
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
