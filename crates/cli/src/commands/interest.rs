//! What reducing and shrinking share: the user's test, and saving and showing the best so far.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use indicatif::ProgressBar;
use spirv_kit::mutate::{self, Progress};
use spirv_kit::{Diagnostic, Module, binary, val};

use super::Failure;
use super::validate::validate;
use crate::batch::{Inputs, Job};
use crate::claims::output_id;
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

    /// The files that the test may need: its program, wherever `PATH` finds it, and any that an argument names.
    pub(super) fn files(self) -> Vec<PathBuf> {
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let programs = std::env::split_paths(&search_path).map(|folder| folder.join(self.program));
        let words = [self.program].into_iter().chain(self.arguments).filter(|word| *word != "-");
        programs.chain(words.map(PathBuf::from)).filter(|path| path.is_file()).collect()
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

    /// Fails if a module under test could get the name `output`, and so replace it or have it removed.
    pub(super) fn check_apart(&self, job: Job<'_>, output: &Path) -> Result<(), Failure> {
        let stem = output.file_stem().unwrap_or_default().to_string_lossy();
        let number_start = stem.trim_end_matches(|letter: char| letter.is_ascii_digit()).len();
        // The prefix may end in digits too.
        let is_temporary = (number_start..stem.len()).any(|start| {
            let mut temporary = self.temp_file_prefix.clone();
            temporary.push(format!("{:0>4}.spv", &stem[start..]));
            output_id(job.host, temporary.as_ref()) == output_id(job.host, output)
        });
        if is_temporary {
            let message = format!("{} is also the name of a module under test", output.display());
            return Err(Diagnostic::error("output-names", message)
                .with_help("choose another --temp-file-prefix")
                .into());
        }
        Ok(())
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
        self.check_apart(job, job.output)?;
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
