//! What reducing and shrinking share: the user's test, and saving and showing the best so far.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::Duration;

use indicatif::ProgressBar;
use spirv_kit::mutate::{self, Progress};
use spirv_kit::{Diagnostic, Module, binary, val};

use super::Failure;
use super::validate::validate;
use crate::batch::{Inputs, Job};
use crate::flags::ValidatorFlags;
use crate::host::{Stream, TestCommand};
use crate::input::Input;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct TestFlags {
    /// A program that succeeds on an interesting module, whose path it gets after these arguments
    #[arg(value_name = "TEST", last = true)]
    line: Vec<OsString>,
    /// Run this many tests side by side; the result is the same
    #[arg(long, value_name = "N", default_value = "1")]
    pub(super) jobs: NonZeroUsize,
    /// End a test after this long, and take its module for not interesting
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How the paths of the modules under test start
    #[arg(long, alias = "shrinker-temp-file-prefix", value_name = "TEXT", default_value = "temp_")]
    temp_file_prefix: OsString,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or_else(|| "it is not a positive number".to_owned())
}

/// A module and its name, or all that is wrong with it.
pub(super) fn read_valid(
    job: Job<'_>,
    flags: &ValidatorFlags,
    rules: &val::Options,
) -> Result<(Module, String), Failure> {
    let input = Input::read(job.host, job.input)?.into_words(flags.target_env)?;
    validate(&input, rules)?;
    Ok((binary::read(&input.words()).map_err(Diagnostic::from)?, input.name))
}

/// A test's program and its first arguments.
#[derive(Clone, Copy)]
pub(super) struct TestLine<'a> {
    program: &'a OsString,
    arguments: &'a [OsString],
}

impl<'a> TestLine<'a> {
    pub(super) fn new(words: &'a [OsString]) -> Result<Self, Failure> {
        let missing = || Diagnostic::error("test-missing", "no test is given; end the command with `-- TEST [ARGS]`");
        let (program, arguments) = words.split_first().ok_or_else(missing)?;
        Ok(Self { program, arguments })
    }
}

pub(super) type Test<'a> = &'a (dyn Fn(&Module) -> bool + Sync);
pub(super) type Observer<'a> = &'a mut dyn FnMut(Progress<'_>) -> ControlFlow<()>;

impl TestFlags {
    /// The inputs, and the words of the test. With one input, the test needs no `--` before it.
    pub(super) fn divide(&self, arguments: &Inputs) -> (Inputs, Vec<OsString>) {
        let (inputs, rest) = arguments.split_first();
        (inputs, rest.iter().map(OsString::from).chain(self.line.iter().cloned()).collect())
    }

    /// Runs a search on the input called `name`, and calls `save` for each better result.
    pub(super) fn search<T>(
        &self,
        job: Job<'_>,
        name: &str,
        line: TestLine<'_>,
        save: impl Fn(Progress<'_>) -> Result<(), Failure>,
        search: impl FnOnce(Test<'_>, Observer<'_>) -> Result<T, mutate::Error>,
    ) -> Result<T, Failure> {
        let command = TestCommand {
            program: line.program.clone(),
            arguments: line.arguments.to_vec(),
            file_prefix: self.temp_file_prefix.clone(),
            timeout: self.timeout,
            files_made: 0.into(),
            has_timed_out: false.into(),
        };
        let failure = Mutex::new(None::<Failure>);
        let failed = || failure.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let test = |module: &Module| {
            job.host.passes(&command, &binary::write_bytes(module)).unwrap_or_else(|error| {
                let message = format!("cannot run the test {}: {error}", line.program.display());
                *failed() = Some(Diagnostic::error("test-unrunnable", message).into());
                false
            })
        };
        let bar = (!job.is_in_batch && job.host.is_terminal(Stream::Stderr)).then(ProgressBar::new_spinner);
        let mut observer = |progress: Progress<'_>| {
            let steps =
                progress.record.map(|record| format!("{} transformations, ", record.steps.len())).unwrap_or_default();
            let line = format!("{steps}{} instructions after {} tests", progress.best.inst_count(), progress.tests);
            let shown = match &bar {
                Some(bar) => {
                    bar.set_message(line);
                    Ok(())
                }
                None if progress.is_better && !job.is_in_batch => job.say(&line),
                None => Ok(()),
            };
            if let Err(error) = shown.and_then(|()| if progress.is_better { save(progress) } else { Ok(()) }) {
                *failed() = Some(error);
            }
            if failed().is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let outcome = search(&test, &mut observer);
        bar.inspect(ProgressBar::finish);
        let explain = |error| {
            let problem = Diagnostic::from(error).with_file(name);
            let has_timed_out = command.has_timed_out.load(std::sync::atomic::Ordering::Relaxed);
            if has_timed_out { problem.with_note("the test was ended by --timeout") } else { problem }.into()
        };
        failed().take().map_or_else(|| outcome.map_err(explain), Err)
    }
}
