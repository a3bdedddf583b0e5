//! Chooses the trials of one entry point.
//!
//! A seeded series comes first. A search then keeps each trial that reached something new, aims at what its run just
//! missed, and in between changes kept trials at random. Most trials run a sample of the workgroup, which is many times
//! cheaper than all of it.

mod solve;
mod trials;

use fastrand::Rng;
use hashbrown::HashSet;
use spirv_kit_ir::Inst;

use self::trials::{Trials, pick};
use crate::coverage::{self, Goal, Survey};
use crate::inputs::Trial;
use crate::machine::Facts;
use crate::pair::Pair;
use crate::trace::{Cause, Knob, Reading};
use crate::{Doubt, Error, Input, Options, Outcome};

/// A search ends after this many trials in a row that show nothing new: with the verdict earned, and without.
const PATIENCE: [u32; 2] = [600, 1500];
/// The trials that aim at one instruction before the search gives it up.
const MAX_ATTEMPTS: u8 = 24;
/// The goals that are followed from a run that showed something new.
const GOALS_PER_RUN: usize = 6;
/// How many changes in a row may show nothing new.
const MAX_DEPTH: u8 = 4;
/// The inputs of a kept trial that random changes choose among.
const MAX_READINGS: usize = 96;
/// The specialization constants that are tried at twice their value, to keep the original within its arrays.
const MAX_RESPECIALIZED: usize = 16;
/// It wraps to the last index of any workgroup whose size is a power of two.
const LAST_INVOCATION: u32 = u32::MAX;
/// The seeded trials that also run on the whole workgroup.
const WHOLE_TRIALS: u32 = 5;
/// A changed trial may take this many times the steps of its parent, and at least this many.
const GROWTH: u64 = 12;
const MIN_STEP_LIMIT: u64 = 100_000;

pub(crate) struct Candidate {
    pub(crate) trial: Trial,
    pub(crate) step_limit: u64,
    aim: Option<Aim>,
    depth: u8,
}

/// An instruction of one module, as it was known when a trial was made for it.
#[derive(Clone, Copy)]
struct Aim {
    side: usize,
    site: Inst,
    version: u8,
}

/// A trial that reached something new.
struct Kept {
    trial: Trial,
    step_limit: u64,
    readings: Vec<Reading>,
}

pub(crate) struct Search<'a> {
    options: &'a Options,
    trials: Trials<'a>,
    random: Rng,
    /// The last is tried first.
    pending: Vec<Candidate>,
    kept: Vec<Kept>,
    seeded_count: u32,
    count: u32,
    /// The count, and the steps spent, when a run last showed something new.
    last_progress: (u32, u64),
    is_earned: bool,
    /// The steps that runs of the whole workgroup were expected to take.
    spent_on_whole: u64,
}

impl<'a> Search<'a> {
    pub(crate) fn new(facts: &[Facts<'_>; 2], options: &'a Options) -> Self {
        let replay = Candidate { trial: Trial::plain(options), step_limit: u64::MAX, aim: None, depth: MAX_DEPTH };
        Self {
            options,
            trials: Trials::new(facts, options),
            random: Rng::with_seed(options.seed),
            pending: Vec::from_iter(options.inputs.recipe.is_some().then_some(replay)),
            kept: Vec::new(),
            seeded_count: 0,
            count: 0,
            last_progress: (0, 0),
            is_earned: false,
            spent_on_whole: 0,
        }
    }

    fn is_over(&self, pair: &Pair<'_>, has_agreed: bool) -> bool {
        // The rest is for weighing and confirming a difference that the last trial shows.
        if self.count > 0 && pair.spent() >= pair.allowance / 4 * 3 {
            return true;
        }
        if !self.options.search {
            let trials = self.options.trials.saturating_mul(if has_agreed { 1 } else { 2 });
            return self.pending.is_empty() && self.count > 0 && self.seeded_count >= trials;
        }
        let (count, spent) = self.last_progress;
        let has_stalled = self.count - count > PATIENCE[usize::from(!self.is_earned)];
        self.seeded_count >= self.options.trials
            && (has_stalled || self.is_earned && pair.spent() - spent > pair.allowance / 4)
    }

    pub(crate) fn next(
        &mut self,
        pair: &Pair<'_>,
        surveys: Option<&[Survey<'_>; 2]>,
        has_agreed: bool,
    ) -> Option<Candidate> {
        if self.is_over(pair, has_agreed) {
            return None;
        }
        self.count += 1;
        // Goals must not crowd out the other kinds of trial.
        let is_turn_of_goals = !self.options.search || !self.count.is_multiple_of(4);
        while let Some(candidate) = self.pending.pop_if(|_| is_turn_of_goals) {
            let is_open = |aim: Aim| surveys.is_some_and(|surveys| surveys[aim.side].version(aim.site) == aim.version);
            if candidate.aim.is_none_or(is_open) {
                return Some(candidate);
            }
        }
        let is_seeded = self.seeded_count < self.options.trials || self.random.u8(..3) == 0;
        // The later a trial was kept, the further it has come.
        let recent = &self.kept[if self.random.bool() { self.kept.len() * 3 / 4 } else { 0 }..];
        if let Some(parent) = pick(recent, &mut self.random).filter(|_| !is_seeded) {
            let mut trial = parent.trial.clone();
            self.trials.mutate(&mut trial, &parent.readings, &mut self.random);
            return Some(Candidate { trial, step_limit: parent.step_limit, aim: None, depth: 0 });
        }
        let mut trial = self.trials.seeded(self.seeded_count, &mut self.random);
        // A specialization that works can be hard to come by.
        if let Some(parent) =
            pick(recent, &mut self.random).filter(|_| self.seeded_count >= self.options.trials && self.random.bool())
        {
            trial
                .values
                .extend(parent.trial.values.iter().filter(|(input, _)| matches!(input, Input::Specialization(_))));
        }
        self.seeded_count += 1;
        // Many inputs make a run endless, so only a few get all the steps that a run may have.
        let is_last_resort = !has_agreed && self.seeded_count % 4 == 3;
        let step_limit = self.options.step_limit.div_ceil(if is_last_resort { 1 } else { 4 });
        Some(Candidate { trial, step_limit, aim: None, depth: 0 })
    }

    /// Takes in a trial on which the modules agreed.
    pub(crate) fn learn(
        &mut self,
        candidate: Candidate,
        pair: &mut Pair<'_>,
        outcomes: &[Outcome; 2],
        surveys: Option<&mut [Survey<'_>; 2]>,
    ) {
        let Some(surveys) = surveys else {
            if self.seeded_count <= WHOLE_TRIALS {
                self.widen(&candidate, pair, outcomes);
            }
            return;
        };
        let known = surveys[0].progress + surveys[1].progress;
        for (side, survey) in surveys.iter_mut().enumerate() {
            let cost =
                pair.machine(side).map_or(0, |machine| survey.absorb(machine, &outcomes[side], &mut self.random));
            pair.spend(cost);
        }
        let is_new = surveys[0].progress + surveys[1].progress > known;
        let step_limit = outcomes[0].steps.saturating_mul(GROWTH).max(MIN_STEP_LIMIT).min(self.options.step_limit);
        let parent = Candidate { step_limit, depth: if is_new { 0 } else { candidate.depth + 1 }, ..candidate };
        if is_new || self.kept.is_empty() {
            self.last_progress = (self.count, pair.spent());
            self.is_earned = coverage::gap(surveys).is_none();
            pair.spend(surveys.iter().map(Survey::size).sum());
            self.keep(&parent, pair);
        }
        // A run of the whole workgroup is too slow to build on.
        if parent.depth < MAX_DEPTH && parent.trial.recipe.invocations.is_some() {
            self.follow_goals(&parent, pair, surveys, if is_new { GOALS_PER_RUN } else { 1 });
        }
        if is_new || self.count.is_multiple_of(32) {
            self.widen(&parent, pair, outcomes);
        }
    }

    fn keep(&mut self, parent: &Candidate, pair: &Pair<'_>) {
        let Some(machine) = pair.machine(0).filter(|_| parent.trial.recipe.invocations.is_some()) else { return };
        let mut seen = HashSet::new();
        let readings = machine.trace.readings.iter().filter(|reading| seen.insert(reading.knob));
        let readings = readings.take(MAX_READINGS).copied().collect();
        self.kept.push(Kept { trial: parent.trial.clone(), step_limit: parent.step_limit, readings });
    }

    /// Runs a trial again on the whole workgroup, where invocations work together and the budget allows it.
    fn widen(&mut self, parent: &Candidate, pair: &Pair<'_>, outcomes: &[Outcome; 2]) {
        let Outcome { invocations_run, invocation_count, .. } = outcomes[0];
        let steps = (outcomes[0].steps + outcomes[1].steps) / u64::from(invocations_run.max(1));
        let steps = steps.saturating_mul(invocation_count.into());
        let affordable = (pair.allowance / 16 + pair.spent() / 8).saturating_sub(self.spent_on_whole);
        if outcomes.iter().any(|outcome| outcome.lacks_invocations) && steps <= affordable {
            self.spent_on_whole += steps;
            let trial = parent.trial.with_all_invocations();
            self.pending.push(Candidate { trial, step_limit: 2 * steps, aim: None, depth: MAX_DEPTH });
        }
    }

    /// Makes trials for those goals of the last run that have been tried least.
    fn follow_goals(&mut self, parent: &Candidate, pair: &mut Pair<'_>, surveys: &mut [Survey<'_>; 2], count: usize) {
        let mut goals = Vec::new();
        for (side, survey) in surveys.iter_mut().enumerate() {
            for goal in std::mem::take(&mut survey.goals) {
                let attempts = *survey.attempts(goal.site);
                // A goal can take several changes, so one that was just missed comes first.
                let is_missed = parent.aim.is_some_and(|aim| aim.side == side && aim.site == goal.site);
                goals.extend(
                    (attempts < MAX_ATTEMPTS).then(|| ((!is_missed, attempts, self.random.u32(..)), side, goal)),
                );
            }
        }
        pair.spend(4 * goals.len());
        goals.sort_by_key(|&(rank, ..)| rank);
        for &(_, side, Goal { site, node, wanted }) in goals.iter().take(count).rev() {
            *surveys[side].attempts(site) += 1;
            let aim = Aim { side, site, version: surveys[side].version(site) };
            self.propose(
                Candidate { aim: Some(aim), trial: parent.trial.clone(), ..*parent },
                pair,
                side,
                node,
                wanted,
            );
        }
        if let Some(fault) =
            pair.machine(0).and_then(|machine| machine.trace.fault).filter(|_| self.random.u8(..4) == 0)
        {
            self.propose(Candidate { aim: None, trial: parent.trial.clone(), ..*parent }, pair, 0, fault.index(), None);
        } else if parent.depth <= 1 && (goals.is_empty() || self.random.u8(..4) == 0) {
            self.flip(Candidate { aim: None, trial: parent.trial.clone(), ..*parent }, pair, false);
        }
    }

    /// Aims for the other way at a branch of the original's last run: a late one, or any. The solver goes for the
    /// boundary, where two comparisons are most likely to disagree.
    fn flip(&mut self, candidate: Candidate, pair: &mut Pair<'_>, is_late: bool) {
        let Some(nodes) = pair.machine(0).map(|machine| &machine.trace.nodes) else { return };
        let skipped = self.random.u32(..) as usize % if is_late { nodes.len().min(200) } else { nodes.len() };
        let mut earlier = nodes.iter().rev().skip(skipped);
        if let Some(choice) = earlier.find(|node| matches!(node.cause, Cause::Chosen { .. }) && node.is_from_input()) {
            let condition = choice.sources[0].index();
            let wanted = choice.value ^ 1;
            self.propose(candidate, pair, 0, condition, Some(wanted));
        }
    }

    /// Tries to mend a trial on which the original has no defined behaviour, as after a division by zero, or no end.
    pub(crate) fn repair(&mut self, candidate: Candidate, pair: &mut Pair<'_>, reason: &Doubt) {
        if !self.options.search || candidate.depth >= MAX_DEPTH {
            return;
        }
        let candidate = Candidate { depth: candidate.depth + 1, ..candidate };
        let Some(trace) = pair.machine(0).map(|machine| &machine.trace) else { return };
        match (trace.fault, reason) {
            (_, Doubt::Stopped(Error::Unsupported(_))) if let Some(length) = trace.empty_length => {
                self.propose(candidate, pair, 0, length.index(), None);
            }
            (_, Doubt::Stopped(stop)) if !stop.is_fault() => {}
            (Some(fault), _) => self.propose(candidate, pair, 0, fault.index(), None),
            (None, Doubt::Stopped(Error::StepLimit(_))) if !self.kept.is_empty() => {}
            (None, _) => self.flip(candidate, pair, true),
        }
    }

    /// A difference went unproven because the original left its arrays. Their sizes are often specialization constants
    /// whose defaults do not fit each other, so each is tried at twice its value. The last invocation goes furthest.
    pub(crate) fn respecialize(&mut self, candidate: &Candidate, pair: &Pair<'_>, reason: &Doubt) {
        let is_out_of_bounds = matches!(reason, Doubt::ReadOutOfBounds | Doubt::Unconfirmable(_));
        let Some(machine) =
            pair.machine(0).filter(|_| self.options.search && is_out_of_bounds && candidate.depth < MAX_DEPTH)
        else {
            return;
        };
        let constants = machine
            .trace
            .readings
            .iter()
            .filter(|reading| matches!(reading.knob, Knob::Input(Input::Specialization(_))));
        for &reading in constants.filter(|reading| reading.bits > 1).take(MAX_RESPECIALIZED) {
            let mut trial = candidate.trial.clone();
            trial.recipe.invocations = Some(vec![0, LAST_INVOCATION]);
            if self.trials.set(&mut trial, Reading { bits: reading.bits.wrapping_mul(2), ..reading }) {
                let step_limit = self.options.step_limit;
                self.pending.push(Candidate { trial, step_limit, aim: None, depth: MAX_DEPTH });
            }
        }
    }

    fn propose(
        &mut self,
        mut candidate: Candidate,
        pair: &mut Pair<'_>,
        side: usize,
        node: usize,
        wanted: Option<u64>,
    ) {
        pair.spend(solve::COST);
        let solution = pair.machine(side).and_then(|machine| solve::solve(machine, node, wanted, &mut self.random));
        if solution.is_some_and(|reading| self.trials.set(&mut candidate.trial, reading)) {
            self.pending.push(candidate);
        }
    }
}
