//! Drops runs of a list for as long as a test passes, bisecting to each item that must stay.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;
use std::ops::{ControlFlow, Range};

use spirv_kit_ir::Module;

use crate::{Error, Map, Record, Set};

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
pub(crate) trait Candidate: Sized {
    fn module(&self) -> &Module;

    fn record(&self) -> Option<&Record> {
        None
    }

    /// Whether it is sure enough to fail, given all that `best` has learnt, to spare the test.
    fn is_hopeless(&self, _best: &Self) -> bool {
        false
    }

    /// Takes note that a candidate made from this one has failed.
    fn learn(&mut self, _failed: &Self) {}

    /// Makes way for a candidate that has passed.
    fn succeed(&mut self, better: Self) {
        *self = better;
    }
}

/// Makes of the best candidate one that lacks a run of items, if there is a valid one.
pub(crate) type Without<'a, C> = Box<dyn Fn(&C, Range<usize>) -> Result<Option<C>, Error> + 'a>;

pub(crate) struct Search<'a, C> {
    pub(crate) best: C,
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

/// The run to drop next.
#[derive(Clone, Copy)]
struct Cursor {
    start: usize,
    length: usize,
    /// The length with which to go on after an item that must stay. It shrinks where many must.
    stride: usize,
}

impl Cursor {
    fn after_failure(self, count: usize) -> Self {
        match self.length.min(count.saturating_sub(self.start)) {
            0 | 1 => Self { start: self.start + 1, length: self.stride, stride: self.stride.div_ceil(2) },
            length => Self { length: length / 2, ..self },
        }
    }

    fn after_success(self) -> Self {
        let stride = self.stride.max(self.length.saturating_mul(2));
        Self { length: stride, stride, ..self }
    }
}

impl<'a, C: Candidate> Search<'a, C> {
    pub(crate) fn start(
        best: C,
        test: Test<'a>,
        observer: Observer<'a>,
        jobs: NonZeroUsize,
        step_limit: u32,
    ) -> Result<Self, Error> {
        if !test(best.module()) {
            return Err(Error::NotInteresting);
        }
        let print = fingerprint(best.module());
        let verdicts = [(print, true)].into();
        let counted = [print].into();
        let mut search =
            Self { best, tests: 0, is_stopped: false, test, observer, jobs, step_limit, verdicts, counted };
        search.report(true);
        Ok(search)
    }

    /// Drops what it can of the items that `list` finds in the best candidate, and says whether that was any.
    pub(crate) fn minimize<'l>(&mut self, list: impl Fn(&C) -> (usize, Without<'l, C>)) -> Result<bool, Error> {
        let (mut count, mut without) = list(&self.best);
        let mut cursor = Cursor { start: 0, length: count, stride: count };
        let mut has_improved = false;
        while cursor.start < count && !self.is_stopped {
            // What would be tried next if each before it failed.
            let mut batch = Vec::new();
            while cursor.start < count && batch.len() < self.jobs.get() {
                let end = count.min(cursor.start.saturating_add(cursor.length));
                match without(&self.best, cursor.start..end).transpose() {
                    None => {}
                    Some(Ok(made)) if made.is_hopeless(&self.best) => {}
                    // An error counts only if the search comes to it, as it would with one job.
                    Some(made) => batch.push((cursor, made)),
                }
                cursor = cursor.after_failure(count);
            }
            self.judge(batch.iter().flat_map(|(_, made)| made).map(C::module));
            for (place, made) in batch {
                if !self.is_stopped && self.offer(made?) {
                    (count, without) = list(&self.best);
                    cursor = place.after_success();
                    has_improved = true;
                    break;
                }
            }
        }
        Ok(has_improved)
    }

    /// Takes a candidate for the best if it passes the test.
    pub(crate) fn offer(&mut self, candidate: C) -> bool {
        if candidate.is_hopeless(&self.best) {
            return false;
        }
        self.judge(std::iter::once(candidate.module()));
        let print = fingerprint(candidate.module());
        self.tests += u32::from(self.counted.insert(print));
        let passes = self.verdicts[&print];
        if passes {
            self.best.succeed(candidate)
        } else {
            self.best.learn(&candidate)
        }
        self.report(passes);
        passes
    }

    /// Tests side by side those modules that have no verdict yet.
    fn judge<'m>(&mut self, modules: impl Iterator<Item = &'m Module>) {
        let test = self.test;
        let mut seen = Set::new();
        let printed = modules.map(|module| (fingerprint(module), module));
        let new: Vec<_> =
            printed.filter(|(print, _)| !self.verdicts.contains_key(print) && seen.insert(*print)).collect();
        let Some((&(print, first), others)) = new.split_first() else { return };
        std::thread::scope(|scope| {
            let start =
                |&(_, module): &(_, &'m Module)| std::thread::Builder::new().spawn_scoped(scope, move || test(module));
            let threads: Vec<_> = others.iter().map(start).collect();
            self.verdicts.insert(print, test(first));
            for (&(print, module), thread) in others.iter().zip(threads) {
                let verdict = match thread {
                    Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                    // The system has no more threads to give.
                    Err(_) => test(module),
                };
                self.verdicts.insert(print, verdict);
            }
        });
    }

    fn report(&mut self, is_better: bool) {
        let progress = Progress { best: self.best.module(), record: self.best.record(), is_better, tests: self.tests };
        self.is_stopped |= (self.observer)(progress).is_break() || self.tests >= self.step_limit;
    }
}
