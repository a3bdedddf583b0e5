//! Makes variants of a module that compute the same.
//!
//! A step names a kind, an instruction and a number from which it makes its choices. Whether it applies is checked
//! each time, so any part of a record keeps the results. Stored records rely on what each kind does with its number:
//! a new behaviour needs a new kind.

mod flow;
mod functions;
mod kinds;
mod record;
mod regions;
mod site;
mod synonyms;

use std::num::NonZeroUsize;
use std::ops::{ControlFlow, Range};

use fastrand::Rng;
use spirv_kit_ir::{Editor, Id, Inst, Module, Section};

pub use self::kinds::Kind;
pub use self::record::{Record, Step};
use self::site::Site;
use crate::error::check;
use crate::search::{Candidate, Search};
use crate::{Error, Progress};

/// A run draws up to this many steps, and fewer for a small module.
const MOST_STEPS: u32 = 250;
/// A kind is tried at this many places before another is drawn.
const ATTEMPTS: usize = 24;
/// Ids left free after each step. When shrinking drops a step, a later one may have to declare its constants.
const SPARE_IDS: u32 = 6;

/// How to fuzz, replay and shrink.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct FuzzOptions {
    /// The same seed gives the same variant.
    pub seed: u64,
    /// Draws from all kinds of transformation. Otherwise each seed has a subset of its own.
    pub all_passes: bool,
    /// Validates after each transformation of [`fuzz`]. The result is always validated.
    pub pass_validation: bool,
    /// Validates after each transformation of [`replay`] and [`shrink`].
    pub replay_validation: bool,
    /// [`replay`] takes only the first so many steps; if negative, all but the last so many; if zero, all.
    pub replay_range: i32,
    /// [`shrink`] stops after this many tests.
    pub shrinker_step_limit: u32,
    /// How many tests [`shrink`] runs side by side. The result does not depend on it.
    pub jobs: NonZeroUsize,
    /// What counts as valid.
    pub validator: spirv_kit_val::Options,
}

impl Default for FuzzOptions {
    fn default() -> Self {
        Self {
            seed: 0,
            all_passes: false,
            pass_validation: false,
            replay_validation: false,
            replay_range: 0,
            shrinker_step_limit: 1000,
            jobs: NonZeroUsize::MIN,
            validator: Default::default(),
        }
    }
}

/// A module that computes what another does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variant {
    /// The module.
    pub module: Module,
    /// The transformations that were applied.
    pub record: Record,
}

/// What is left of a record.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shrunk {
    /// The variant with the fewest transformations that passed the test.
    pub variant: Variant,
    /// How many candidates the test judged.
    pub tests: u32,
    /// Whether nothing more could go. If not, the step limit or the observer ended the search.
    pub is_complete: bool,
}

/// Applies a random sequence of transformations that keep the results.
///
/// # Errors
/// If the module is not valid, or the variant passes a limit of the validator.
pub fn fuzz(module: &Module, options: &FuzzOptions) -> Result<Variant, Error> {
    check(module, &options.validator).map_err(Error::InvalidInput)?;
    let mut random = Rng::with_seed(options.seed);
    let mut editor = Editor::new(module.clone());
    let mut kinds: Vec<Kind> = Kind::all().filter(|_| options.all_passes || random.bool()).collect();
    if kinds.is_empty() {
        kinds.extend(Kind::all().next());
    }
    let mut steps = Vec::new();
    let most = u32::try_from(module.inst_count()).unwrap_or(MOST_STEPS).clamp(20, MOST_STEPS);
    for _ in 0..random.u32(most / 4..=most) {
        let places: Vec<Inst> =
            editor.section(Section::Functions).filter(|inst| inst.block().is_some()).map(Inst::from).collect();
        if places.is_empty() {
            break;
        }
        let kind = draw(&mut random, &kinds);
        let first_id = Id(editor.header().bound + SPARE_IDS);
        steps.extend((0..ATTEMPTS).find_map(|_| {
            let step = Step::at(editor.inst(draw(&mut random, &places)), kind, random.u32(..), first_id)?;
            apply(&mut editor, &step).map(|()| step)
        }));
    }
    // Steps that did not apply have used up ids, which a replay will not do.
    run(module, Some(options.seed), &steps, options, Validation::of(options.pass_validation))
}

/// Draws alike on machines of any word size.
fn draw<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.u64(..items.len() as u64) as usize]
}

fn apply(editor: &mut Editor, step: &Step) -> Option<()> {
    let mut from_anchor = std::iter::successors(editor.def(step.anchor), |inst| inst.next());
    let inst = from_anchor.nth(step.skip as usize)?.handle();
    // The step must get the ids that it had when it was recorded.
    for _ in editor.header().bound..step.first_id.0 {
        editor.fresh_id();
    }
    step.kind.apply(&mut Site::new(editor, inst, step.choice)?)
}

/// When a run asks the validator.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Validation {
    AtEnd,
    AfterEachStep,
}

impl Validation {
    fn of(is_each_step_checked: bool) -> Self {
        if is_each_step_checked { Self::AfterEachStep } else { Self::AtEnd }
    }
}

fn run(
    module: &Module,
    seed: Option<u64>,
    steps: &[Step],
    options: &FuzzOptions,
    validation: Validation,
) -> Result<Variant, Error> {
    let mut editor = Editor::new(module.clone());
    let mut applied = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        if step.first_id.0 > options.validator.limits.id_bound {
            return Err(Error::BadRecord(format!(
                "step {} starts at {}, past the limit on ids",
                index + 1,
                step.first_id
            )));
        }
        applied.extend(apply(&mut editor, step).map(|()| *step));
        if validation == Validation::AfterEachStep {
            let blame = |errors| Error::InvalidStep { step: format!("step {}, {},", index + 1, step.kind), errors };
            check(&editor.snapshot()?, &options.validator).map_err(blame)?;
        }
    }
    let variant = if applied.is_empty() { module.clone() } else { editor.finish()? };
    if validation == Validation::AtEnd && check(&variant, &options.validator).is_err() {
        // Once more, slowly, to name the step that is to blame.
        return run(module, seed, steps, options, Validation::AfterEachStep);
    }
    Ok(Variant { module: variant, record: Record::new(seed, applied) })
}

/// Applies a record again. A step that does not apply to this module is left out, also from the variant's record.
///
/// # Errors
/// As for [`fuzz`].
pub fn replay(module: &Module, record: &Record, options: &FuzzOptions) -> Result<Variant, Error> {
    check(module, &options.validator).map_err(Error::InvalidInput)?;
    run(module, record.seed, record.range(options.replay_range), options, Validation::of(options.replay_validation))
}

/// Drops steps of a record until none can go without its variant failing `test`.
///
/// # Errors
/// As for [`fuzz`], and if the whole record's variant fails the test.
pub fn shrink(
    module: &Module,
    record: &Record,
    options: &FuzzOptions,
    test: impl Fn(&Module) -> bool + Sync,
) -> Result<Shrunk, Error> {
    shrink_observed(module, record, options, test, |_| ControlFlow::Continue(()))
}

/// [`shrink`], with an observer that hears of each test and can stop the search.
///
/// # Errors
/// As for [`shrink`].
pub fn shrink_observed(
    module: &Module,
    record: &Record,
    options: &FuzzOptions,
    test: impl Fn(&Module) -> bool + Sync,
    mut observer: impl FnMut(Progress<'_>) -> ControlFlow<()>,
) -> Result<Shrunk, Error> {
    let whole = replay(module, record, options)?;
    let mut search = Search::start(whole, &test, &mut observer, options.jobs, options.shrinker_step_limit)?;
    let without = |best: &Variant, dropped: Range<usize>| {
        let kept = [&best.record.steps[..dropped.start], &best.record.steps[dropped.end..]].concat();
        run(module, record.seed, &kept, options, Validation::of(options.replay_validation)).map(Some)
    };
    while search.minimize(|best| (best.record.steps.len(), Box::new(without)))? {}
    Ok(Shrunk { variant: search.best, tests: search.tests, is_complete: !search.is_stopped })
}

impl Candidate for Variant {
    fn module(&self) -> &Module {
        &self.module
    }

    fn record(&self) -> Option<&Record> {
        Some(&self.record)
    }
}
