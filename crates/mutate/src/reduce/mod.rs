//! Makes a module as small as a test allows.
//!
//! Each pass lists its cuts, and the search tries runs of them, long ones first. A cut need not be sure of its result:
//! a candidate reaches the test only if it is smaller and the validator accepts it.

mod cuts;
mod draft;
mod erase;
mod flow;
mod members;
mod swaps;

use std::num::NonZeroUsize;
use std::ops::{ControlFlow, Range};

use spirv_kit_ir::{Function, Id, Module};

use self::cuts::{Cut, PASSES, Pass};
use self::draft::{Draft, Loss};
use self::erase::Eraser;
use crate::error::check;
use crate::search::{Candidate, Search};
use crate::{Error, Progress};

/// Up to this many cuts are each tried alone, without the test, before runs of them are.
const SCREENING_LIMIT: usize = 64;

/// How to reduce.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ReduceOptions {
    /// Stops after this many tests.
    pub step_limit: u32,
    /// Fails if a step that should always leave a valid module does not. Otherwise that step is passed over.
    pub fail_on_validation_error: bool,
    /// Changes only the function with this id. Declarations may still be added.
    pub target_function: Option<Id>,
    /// How many tests run side by side. The result does not depend on it.
    pub jobs: NonZeroUsize,
    /// What counts as valid.
    pub validator: spirv_kit_val::Options,
}

impl Default for ReduceOptions {
    fn default() -> Self {
        Self {
            step_limit: 2500,
            fail_on_validation_error: false,
            target_function: None,
            jobs: NonZeroUsize::MIN,
            validator: Default::default(),
        }
    }
}

/// What [`reduce`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reduced {
    /// The smallest valid module that passed the test.
    pub module: Module,
    /// How many candidates the test judged.
    pub tests: u32,
    /// Whether nothing more could go. If not, the step limit or the observer ended the search.
    pub is_complete: bool,
}

/// Removes from a module all that `test` can do without. The test sees only valid modules, and none twice.
///
/// # Errors
/// If the module is not valid or fails the test, or lacks the target function.
pub fn reduce(
    module: &Module,
    options: &ReduceOptions,
    test: impl Fn(&Module) -> bool + Sync,
) -> Result<Reduced, Error> {
    reduce_observed(module, options, test, |_| ControlFlow::Continue(()))
}

/// [`reduce`], with an observer that hears of each test and can stop the search.
///
/// # Errors
/// As for [`reduce`].
pub fn reduce_observed(
    module: &Module,
    options: &ReduceOptions,
    test: impl Fn(&Module) -> bool + Sync,
    mut observer: impl FnMut(Progress<'_>) -> ControlFlow<()>,
) -> Result<Reduced, Error> {
    check(module, &options.validator).map_err(Error::InvalidInput)?;
    if let Some(id) = options.target_function.filter(|&id| module.function_named(id).is_none()) {
        return Err(Error::NoSuchFunction(id));
    }
    let mut search = Search::start(Draft::new(module.clone()), &test, &mut observer, options.jobs, options.step_limit)?;
    let mut tests_at_leap = None;
    let is_complete = run_passes(&mut search, options, Loss::Replaced, |search, pass| {
        // One test in place of many, if nothing is needed but what is known to be.
        let may_know_all = pass.pinpoints || search.best.needs.is_empty() && search.tests > 0;
        if may_know_all && tests_at_leap != Some(search.tests) && !search.is_stopped {
            let guess = smallest_hope(&search.best, options)?;
            if guess.size() < search.best.size() {
                search.offer(Draft { loss: Loss::Replaced, ..guess });
            }
            tests_at_leap = Some(search.tests);
        }
        Ok(())
    })?;
    Ok(Reduced { module: search.best.module, tests: search.tests, is_complete })
}

/// Runs the passes until each in a row has found nothing, and says whether it came to that.
fn run_passes(
    search: &mut Search<'_, Draft>,
    options: &ReduceOptions,
    most: Loss,
    mut after: impl FnMut(&mut Search<'_, Draft>, &Pass) -> Result<(), Error>,
) -> Result<bool, Error> {
    let mut fruitless = 0;
    for pass in PASSES.iter().cycle() {
        if fruitless == PASSES.len() || search.is_stopped {
            break;
        }
        let size = search.best.size();
        let loss = if most == Loss::Plain { most } else { pass.loss };
        search.minimize(|best| {
            let mut cuts = pass.cuts(&best.editor, scope(best, options));
            // A cut that is no good alone would spoil each run that has it.
            if cuts.len() <= SCREENING_LIMIT {
                cuts.retain(|&cut| match cut_from(best, pass, &[cut], loss, options) {
                    Ok(Some(draft)) => !draft.is_hopeless(best),
                    Ok(None) => false,
                    // It stays, so that the search comes to it and reports the error.
                    Err(_) => true,
                });
            }
            let count = cuts.len();
            let without = move |best: &Draft, run: Range<usize>| {
                let draft = cut_from(best, pass, &cuts[run], loss, options)?;
                Ok(draft.filter(|draft| draft.size() < best.size()))
            };
            (count, Box::new(without))
        })?;
        after(search, pass)?;
        fruitless = if search.best.size() < size { 0 } else { fruitless + 1 };
    }
    Ok(fruitless == PASSES.len() && !search.is_stopped)
}

/// Where the search would end if the test passed on all that is not known to fail.
fn smallest_hope(best: &Draft, options: &ReduceOptions) -> Result<Draft, Error> {
    let mut unobserved = |_: Progress<'_>| ControlFlow::Continue(());
    let mut search = Search::start(best.clone(), &|_| true, &mut unobserved, NonZeroUsize::MIN, u32::MAX)?;
    run_passes(&mut search, options, Loss::Plain, |_, _| Ok(()))?;
    Ok(search.best)
}

fn scope(draft: &Draft, options: &ReduceOptions) -> Option<Function> {
    draft.editor.function_named(options.target_function?)
}

/// What some cuts leave, if that is valid.
fn cut_from(
    best: &Draft,
    pass: &Pass,
    cuts: &[Cut],
    loss: Loss,
    options: &ReduceOptions,
) -> Result<Option<Draft>, Error> {
    let mut eraser = Eraser::new(best.editor.clone(), scope(best, options));
    for &cut in cuts {
        if !eraser.editor.inst(cut.inst).is_removed() {
            (pass.apply)(&mut eraser, cut);
        }
    }
    let editor = eraser.finish(&best.editor, pass.sweeps);
    let Ok(module) = editor.snapshot() else { return Ok(None) };
    match check(&module, &options.validator) {
        Ok(()) => Ok(Some(Draft { module, editor, loss, needs: Vec::new() })),
        Err(errors) if pass.is_sure && options.fail_on_validation_error => {
            Err(Error::InvalidStep { step: format!("removing {}", pass.name), errors })
        }
        Err(_) => Ok(None),
    }
}
