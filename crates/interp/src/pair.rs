//! Runs an entry point of two modules on one trial.

use crate::error::describe;
use crate::inputs::Trial;
use crate::judge::{Judge, Judgement};
use crate::machine::{Conditions, Machine, Runner};
use crate::outcome::size_of;
use crate::source::Source;
use crate::trace::Trace;
use crate::variation::{SAMPLES, Variation};
use crate::verdict::{Change, Mismatch};
use crate::{Difference, Doubt, Error, Options, Outcome};

/// The fewest runs with errors that can tell a difference from rounding.
const MIN_SAMPLES: u64 = 3;
/// What it costs to compare one result.
const RESULT_COST: u64 = 4;

/// How much it takes to call a run different.
#[derive(Clone, Copy)]
struct Rigor {
    /// A module that takes this many times the steps of the original, and more than the limit, is taken not to end.
    endless: u64,
    samples: u64,
    minds_stray_reads: bool,
}

impl Rigor {
    const FULL: Self = Self { endless: 20, samples: SAMPLES, minds_stray_reads: true };
    /// For a whole workgroup, of which a sample has already differed with the full rigor, and with no read out of bounds.
    const CONFIRMING: Self = Self { endless: 3, samples: MIN_SAMPLES, minds_stray_reads: false };
}

pub(crate) enum Finding {
    Agreed(Box<[Outcome; 2]>),
    /// The trial shows nothing.
    Spoiled(Doubt),
    /// The trial may show a difference.
    Doubtful(Doubt),
    Different(Difference),
}

pub(crate) struct Pair<'m> {
    /// The original's, and the other module's.
    runners: [Runner<'m>; 2],
    options: &'m Options,
    fast_math: bool,
    /// The steps that this entry point may take.
    pub(crate) allowance: u64,
    /// What the work between the runs has cost.
    overhead: u64,
}

impl<'m> Pair<'m> {
    pub(crate) fn new(runners: [Runner<'m>; 2], options: &'m Options, fast_math: bool, allowance: u64) -> Self {
        Self { runners, options, fast_math, allowance, overhead: 0 }
    }

    pub(crate) fn spent(&self) -> u64 {
        self.runners[0].spent + self.runners[1].spent + self.overhead
    }

    pub(crate) fn spend(&mut self, steps: usize) {
        self.overhead += steps as u64;
    }

    fn left(&self) -> u64 {
        self.allowance.saturating_sub(self.spent())
    }

    /// The machine of the last run on one side, with its trace.
    pub(crate) fn machine(&self, side: usize) -> Option<&Machine<'m>> {
        self.runners[side].machine.as_ref()
    }

    /// A difference between samples of a workgroup counts only if the whole workgroup shows one too.
    pub(crate) fn try_on(&mut self, trial: &Trial, step_limit: u64) -> Finding {
        let mut lacks_invocations = false;
        let is_replay = self.options.inputs.recipe.as_ref() == Some(&trial.recipe);
        let rigor = if is_replay && trial.recipe.invocations.is_none() {
            Rigor { samples: SAMPLES, ..Rigor::CONFIRMING }
        } else {
            Rigor::FULL
        };
        let conditions = Conditions { step_limit, is_traced: self.options.search, ..Conditions::default() };
        match self.run_both(trial, conditions, rigor, &mut lacks_invocations) {
            Finding::Different(suspected) if lacks_invocations => {
                let conditions = Conditions { step_limit: self.left() / 5, ..Conditions::default() };
                match self.run_both(&trial.with_all_invocations(), conditions, Rigor::CONFIRMING, &mut false) {
                    Finding::Different(confirmed) => Finding::Different(confirmed.parting_like(suspected)),
                    Finding::Agreed(_) => Finding::Doubtful(Doubt::Unconfirmed),
                    Finding::Spoiled(doubt) | Finding::Doubtful(doubt) => {
                        Finding::Doubtful(Doubt::Unconfirmable(Box::new(doubt)))
                    }
                }
            }
            finding => finding,
        }
    }

    fn run_both(
        &mut self,
        trial: &Trial,
        conditions: Conditions,
        rigor: Rigor,
        lacks_invocations: &mut bool,
    ) -> Finding {
        let mut source = Source::new(trial);
        self.spend(8 * trial.values.len());
        let step_limit = conditions.step_limit.min(self.left() / 2);
        let expected = match self.runners[0].run(&mut source, Conditions { step_limit, ..conditions }) {
            Ok(expected) => expected,
            Err(stop) => return Finding::Spoiled(Doubt::Stopped(stop)),
        };
        *lacks_invocations = expected.lacks_invocations;
        let endless = self.options.step_limit.max(expected.steps.saturating_mul(rigor.endless));
        let step_limit = endless.min(self.left());
        let entry = self.runners[0].entry;
        let found = match self.runners[1].run(&mut source, Conditions { step_limit, ..conditions }) {
            Ok(found) => found,
            Err(Error::StepLimit(_)) if step_limit < endless => return Finding::Doubtful(Doubt::OutOfBudget),
            Err(Error::MemoryLimit) => return Finding::Spoiled(Doubt::Stopped(Error::MemoryLimit)),
            Err(stop) if !stop.is_fault() => return Finding::Doubtful(Doubt::Stopped(stop)),
            Err(_) if expected.has_read_out_of_bounds => return Finding::Doubtful(Doubt::ReadOutOfBounds),
            Err(stop) => return Finding::Different(Difference::new(entry, Change::Stops(stop), &source)),
        };
        *lacks_invocations |= found.lacks_invocations;
        if found.workgroup_size != expected.workgroup_size {
            *lacks_invocations = false;
            let change = Change::WorkgroupSize { expected: expected.workgroup_size, found: found.workgroup_size };
            return Finding::Different(Difference::new(entry, change, &source));
        }
        match self.judge(&expected, &found, &mut source, rigor) {
            Judgement::Same if is_all_undefined(&expected) => Finding::Spoiled(Doubt::NothingDefined),
            Judgement::Same if self.options.search && found.barrier_count < expected.barrier_count => {
                Finding::Doubtful(Doubt::LessSynchronized("barriers"))
            }
            Judgement::Same if self.options.search && found.atomic_count < expected.atomic_count => {
                Finding::Doubtful(Doubt::LessSynchronized("atomic operations"))
            }
            Judgement::Same => Finding::Agreed(Box::new([expected, found])),
            Judgement::CannotTell(doubt) => Finding::Doubtful(doubt),
            Judgement::Different(mismatch) => {
                let mut difference = Difference::new(entry, Change::Value(mismatch), &source);
                difference.parting =
                    conditions.is_traced.then(|| self.parting(mismatch, [&expected, &found])).flatten();
                Finding::Different(difference)
            }
        }
    }

    fn judge(&mut self, expected: &Outcome, found: &Outcome, source: &mut Source, rigor: Rigor) -> Judgement {
        self.overhead += RESULT_COST * (expected.written().len() + found.written().len()) as u64;
        let affordable = self.left() / expected.steps.saturating_mul(4).max(1);
        let samples = affordable.clamp(MIN_SAMPLES, rigor.samples) as usize;
        let fast_math = self.fast_math;
        let variations = Variation::default().with_errors(fast_math).take(samples);
        let rerun = |source: &mut Source, variation| {
            let step_limit = expected.limit_of_rerun().min(self.left());
            self.runners[0].run(source, Conditions { step_limit, variation, ..Conditions::default() }).ok()
        };
        Judge { expected, found, fast_math, minds_stray_reads: rigor.minds_stray_reads }
            .judge(source, variations, rerun)
    }

    /// The instruction of the other module at which the values that lead to a result first differ.
    fn parting(&self, mismatch: Mismatch, [expected, found]: [&Outcome; 2]) -> Option<String> {
        let origin = |outcome: &Outcome| {
            outcome.write_over(mismatch.place, size_of(mismatch.scalar)).map(|(_, written)| written.origin)
        };
        let traces = [&self.machine(0)?.trace, &self.machine(1)?.trace];
        let inst = Trace::parting(traces, [origin(expected).unwrap_or_default(), origin(found)?])?;
        Some(describe(self.runners[1].entry.inst.module().inst(inst)))
    }
}

fn is_all_undefined(outcome: &Outcome) -> bool {
    outcome.written().len() > 0 && outcome.written().all(|(_, written)| written.cell.is_none())
}
