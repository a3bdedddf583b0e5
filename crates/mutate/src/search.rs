//! Delta debugging: drops ever smaller runs of a list for as long as a test passes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;
use std::ops::{ControlFlow, Range};

use spirv_kit_ir::Module;

use crate::prelude::{Map, Set};
use crate::{Error, Record};

/// How far a search has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The best module so far.
    pub best: &'a Module,
    /// When shrinking, the transformations that make it.
    pub record: Option<&'a Record>,
    /// Whether it is new since the last report.
    pub is_better: bool,
    /// How many modules the test has judged.
    pub tests: u32,
}

pub(crate) type Test<'a> = &'a (dyn Fn(&Module) -> bool + Sync);
pub(crate) type Observer<'a> = &'a mut dyn FnMut(Progress<'_>) -> ControlFlow<()>;

/// Something that a test can judge.
pub(crate) struct Candidate {
    pub(crate) module: Module,
    pub(crate) record: Option<Record>,
}

/// Makes the candidate that lacks a run of items, if there is a valid one.
pub(crate) type Without<'a> = Box<dyn Fn(Range<usize>) -> Result<Option<Candidate>, Error> + 'a>;

pub(crate) struct Search<'a> {
    pub(crate) best: Candidate,
    pub(crate) tests: u32,
    pub(crate) is_stopped: bool,
    test: Test<'a>,
    observer: Observer<'a>,
    jobs: NonZeroUsize,
    step_limit: u32,
    verdicts: Map<u64, bool>,
    /// The modules that one job alone would have tested too. Only these count, so more jobs give the same result.
    counted: Set<u64>,
}

fn fingerprint(module: &Module) -> u64 {
    let mut hasher = DefaultHasher::new();
    module.body().hash(&mut hasher);
    hasher.finish()
}

/// Runs of `size` items from `start`, then all runs of half that size, and so on.
fn runs(count: usize, size: usize, start: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    let sizes = std::iter::successors(Some(size.min(count).max(1)), |&size| (size > 1).then(|| size.div_ceil(2)));
    sizes.enumerate().flat_map(move |(round, size)| {
        (if round == 0 { start } else { 0 }..count)
            .step_by(size)
            .map(move |first| (size, first..count.min(first + size)))
    })
}

impl<'a> Search<'a> {
    pub(crate) fn start(
        best: Candidate,
        test: Test<'a>,
        observer: Observer<'a>,
        jobs: NonZeroUsize,
        step_limit: u32,
    ) -> Result<Self, Error> {
        if !test(&best.module) {
            return Err(Error::NotInteresting);
        }
        let print = fingerprint(&best.module);
        let (verdicts, counted) = ([(print, true)].into(), [print].into());
        let mut search =
            Self { best, tests: 0, is_stopped: false, test, observer, jobs, step_limit, verdicts, counted };
        search.report(true);
        Ok(search)
    }

    /// Drops what it can of the items that `list` finds in the best candidate, and says whether that was any.
    pub(crate) fn minimize<'l>(&mut self, list: impl Fn(&Candidate) -> (usize, Without<'l>)) -> Result<bool, Error> {
        let (mut size, mut start, mut has_improved) = (usize::MAX, 0, false);
        loop {
            let (count, without) = list(&self.best);
            let candidates = runs(count, size, start).filter_map(|(size, run)| {
                Some(without(run.clone()).transpose()?.map(|candidate| ((size, run.start), candidate)))
            });
            let Some((place, better)) = self.first_interesting(candidates)? else { return Ok(has_improved) };
            ((size, start), self.best, has_improved) = (place, better, true);
            self.report(true);
        }
    }

    fn first_interesting<T>(
        &mut self,
        mut candidates: impl Iterator<Item = Result<(T, Candidate), Error>>,
    ) -> Result<Option<(T, Candidate)>, Error> {
        while !self.is_stopped {
            let batch: Vec<_> = candidates.by_ref().take(self.jobs.get()).collect();
            if batch.is_empty() {
                break;
            }
            self.judge(batch.iter().flatten().map(|(_, candidate)| &candidate.module));
            for item in batch {
                let (place, candidate) = item?;
                let print = fingerprint(&candidate.module);
                self.tests += u32::from(self.counted.insert(print));
                if self.verdicts[&print] {
                    return Ok(Some((place, candidate)));
                }
                self.report(false);
                if self.is_stopped {
                    break;
                }
            }
        }
        Ok(None)
    }

    /// Tests side by side those modules that have no verdict yet.
    fn judge<'m>(&mut self, modules: impl Iterator<Item = &'m Module>) {
        let (test, mut seen) = (self.test, Set::new());
        let printed = modules.map(|module| (fingerprint(module), module));
        let new: Vec<_> =
            printed.filter(|(print, _)| !self.verdicts.contains_key(print) && seen.insert(*print)).collect();
        let Some((&(print, first), others)) = new.split_first() else { return };
        std::thread::scope(|scope| {
            let threads: Vec<_> =
                others.iter().map(|&(print, module)| scope.spawn(move || (print, test(module)))).collect();
            self.verdicts.insert(print, test(first));
            let verdicts = threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            self.verdicts.extend(verdicts);
        });
    }

    fn report(&mut self, is_better: bool) {
        let progress =
            Progress { best: &self.best.module, record: self.best.record.as_ref(), is_better, tests: self.tests };
        self.is_stopped |= (self.observer)(progress).is_break() || self.tests >= self.step_limit;
    }
}
