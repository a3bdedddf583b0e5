//! Compares two modules: each entry point in turn, under one budget, and then what the runs have reached.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use spirv_kit_ir::grammar::{Decoration, ExecutionMode};
use spirv_kit_ir::{Module, Section, view};

use crate::coverage::{self, Survey};
use crate::machine::{Facts, Runner};
use crate::pair::{Finding, Pair};
use crate::search::Search;
use crate::settings::{self, Settings};
use crate::source::Source;
use crate::verdict::Change;
use crate::{Comparison, Difference, Doubt, Error, Options, Report};

/// Runs each entry point of `before`, and its namesake in `after`, on the same inputs.
///
/// The order matters: a result that is undefined before may be anything after, but not the other way round.
pub fn compare(before: &Module, after: &Module, options: &Options) -> Comparison {
    examine(before, after, options).comparison
}

/// [`compare`], with the share of the modules that its runs reached.
pub fn examine(before: &Module, after: &Module, options: &Options) -> Report {
    let plain = |comparison| Report { comparison, coverage: None };
    let namesakes: HashMap<_, _> =
        after.entry_points().map(|entry| ((entry.name, entry.execution_model), entry)).collect();
    let mut entries = Vec::new();
    for original in options.entry_points(before) {
        let Some(&changed) = namesakes.get(&(original.name, original.execution_model)) else {
            return plain(Comparison::Different(Difference::new(original, Change::Missing, &Source::default())));
        };
        entries.push([original, changed]);
    }
    if entries.is_empty() {
        return plain(Comparison::CannotTell(Doubt::Stopped(Error::NoEntryPoint)));
    }

    let facts = [Facts::new(before, BTreeMap::new()), Facts::new(after, options.rebound.clone())];
    let mut surveys = options.search.then(|| coverage::surveys(&facts, &entries, options));
    let fast_math = options.fast_math || allows_fast_math(before);
    let mut budget = options.budget_for(before);
    let mut doubt = None;
    for (index, entry) in entries.iter().enumerate() {
        let runners = [0, 1].map(|side| Runner::new(&facts[side], entry[side], &options.buffers));
        // What an entry point leaves of its share goes to those after it.
        let allowance = budget / (entries.len() - index) as u64;
        let mut pair = Pair::new(runners, options, fast_math, allowance);
        let comparison = match budget {
            0 => Comparison::CannotTell(Doubt::OutOfBudget),
            _ => compare_entry_points(&mut pair, Search::new(&facts, options), surveys.as_mut()),
        };
        budget = budget.saturating_sub(pair.spent());
        match comparison {
            Comparison::Same => {}
            Comparison::CannotTell(reason) => doubt = doubt.or(Some(reason)),
            Comparison::Different(_) => return plain(comparison),
        }
    }
    if options.search && doubt.is_none() {
        let stated = [Settings::new(before), Settings::new(after)];
        doubt = entries.iter().find_map(|&entry| settings::change(&stated, entry));
    }
    let doubt = doubt.or_else(|| coverage::gap(surveys.as_ref()?).map(Doubt::NotReached));
    Report {
        comparison: doubt.map_or(Comparison::Same, Comparison::CannotTell),
        coverage: surveys.as_ref().map(coverage::of),
    }
}

fn allows_fast_math(module: &Module) -> bool {
    let mut modes = module.views::<view::AnyExecutionMode<'_>>(Section::ExecutionModes);
    let mut decorations = module.views::<view::AnyDecorate<'_>>(Section::Annotations);
    modes.any(|mode| mode.mode == ExecutionMode::FPFastMathDefault)
        || decorations.any(|decorate| decorate.decoration == Decoration::FPFastMathMode)
}

fn compare_entry_points(
    pair: &mut Pair<'_>,
    mut search: Search<'_>,
    mut surveys: Option<&mut [Survey<'_>; 2]>,
) -> Comparison {
    // An original that stops only spoils its own trial. A doubt about the other module spoils the verdict.
    let mut has_agreed = false;
    let mut spoiled = None;
    let mut doubt = None;
    while let Some(candidate) = search.next(pair, surveys.as_deref(), has_agreed) {
        match pair.try_on(&candidate.trial, candidate.step_limit) {
            Finding::Agreed(outcomes) => {
                has_agreed = true;
                search.learn(candidate, pair, &outcomes, surveys.as_deref_mut());
            }
            Finding::Spoiled(reason) => {
                search.repair(candidate, pair, &reason);
                spoiled.get_or_insert(reason);
            }
            Finding::Doubtful(reason) => {
                search.respecialize(&candidate, pair, &reason);
                doubt.get_or_insert(reason);
            }
            Finding::Different(difference) => return Comparison::Different(difference),
        }
    }
    let spoiled = (!has_agreed).then(|| spoiled.unwrap_or(Doubt::OutOfBudget));
    doubt.or(spoiled).map_or(Comparison::Same, Comparison::CannotTell)
}
