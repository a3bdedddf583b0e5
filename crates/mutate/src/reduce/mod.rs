//! Makes a module as small as a test allows.
//!
//! Each pass lists its cuts, and the search tries runs of them, long ones first. A cut need not be sure of its result:
//! a candidate reaches the test only if it is smaller and the validator accepts it.

mod cuts;
mod erase;
mod flow;
mod members;

use std::num::NonZeroUsize;
use std::ops::{ControlFlow, Range};

use self::cuts::{Cut, PASSES, Pass};
use self::erase::Eraser;
use crate::error::check;
use crate::prelude::*;
use crate::search::{Candidate, Search};
use crate::{Error, Progress};

/// How to reduce.
#[derive(Clone, Debug)]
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
#[derive(Clone, Debug)]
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
    let start = Candidate { module: module.clone(), record: None };
    let mut search = Search::start(start, &test, &mut observer, options.jobs, options.step_limit)?;
    // Ends when every pass in a row has found nothing.
    let mut fruitless = 0;
    for pass in PASSES.iter().cycle() {
        if fruitless == PASSES.len() || search.is_stopped {
            break;
        }
        let has_improved = search.minimize(|best| {
            let (editor, size) = (Editor::new(best.module.clone()), best.module.body().len());
            let cuts = pass.cuts(&editor, options.target_function.and_then(|id| editor.function_named(id)));
            (cuts.len(), Box::new(move |run: Range<usize>| without(&editor, pass, &cuts[run], size, options)))
        })?;
        fruitless = if has_improved { 0 } else { fruitless + 1 };
    }
    Ok(Reduced { module: search.best.module, tests: search.tests, is_complete: fruitless == PASSES.len() })
}

fn without(
    editor: &Editor,
    pass: &Pass,
    cuts: &[Cut],
    size: usize,
    options: &ReduceOptions,
) -> Result<Option<Candidate>, Error> {
    let mut eraser = Eraser::new(editor.clone(), options.target_function.and_then(|id| editor.function_named(id)));
    for &cut in cuts {
        if !eraser.editor.inst(cut.inst).is_removed() {
            (pass.apply)(&mut eraser, cut);
        }
    }
    let Some(module) = eraser.finish(editor, pass.sweeps).filter(|module| module.body().len() < size) else {
        return Ok(None);
    };
    match check(&module, &options.validator) {
        Ok(()) => Ok(Some(Candidate { module, record: None })),
        Err(problem) if pass.is_sure && options.fail_on_validation_error => {
            Err(Error::InvalidStep { step: format!("removing {}", pass.name), problem })
        }
        Err(_) => Ok(None),
    }
}
