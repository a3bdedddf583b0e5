//! Many inputs in one call: naming their outputs, and working on them in parallel.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use indicatif::ProgressBar;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use spirv_kit::Diagnostic;
use spirv_kit::diagnostic::Severity;

use crate::claims::{self, Claims};
use crate::commands::Failure;
pub(crate) use crate::folders::{files_of, sort};
use crate::folders::{files_outside, has_extension};
use crate::host::{Host, Stream};
use crate::output;

pub(crate) const BINARY: &str = "spv";
pub(crate) const TEXT: &str = "spvasm";

/// `None` if the system gives no threads, as under a limit on processes.
static THREADS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| ThreadPoolBuilder::new().build().ok());

/// The failures of `work`, in the order of the items. One does not stop the rest.
pub(crate) fn in_parallel<T: Sync>(
    host: &dyn Host,
    items: &[T],
    work: impl Fn(&T) -> Result<(), Failure> + Sync,
) -> Vec<Failure> {
    // One item is the common case, and starting threads would take longer than its work.
    if let [item] = items {
        return work(item).err().into_iter().collect();
    }
    let progress =
        if host.is_terminal(Stream::Stderr) { ProgressBar::new(items.len() as u64) } else { ProgressBar::hidden() };
    let attempt = |item| {
        let failure = work(item).err();
        progress.inc(1);
        failure
    };
    let failures = match &*THREADS {
        // Sizes differ a thousandfold, so any thread must be free to take any item.
        Some(threads) => threads.install(|| items.par_iter().with_max_len(1).filter_map(attempt).collect()),
        None => items.iter().filter_map(attempt).collect(),
    };
    progress.finish_and_clear();
    failures
}

/// The inputs of a command that makes one output of each.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Inputs {
    /// The input; `-` is standard input. With --out-dir, any number of files and folders
    #[arg(default_value = "-", value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Write each input's output into this folder, under the input's name
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    out_dir: Option<PathBuf>,
}

/// `a.spv` and `a.spvasm` become `a.EXTENSION`, and `a.frag` becomes `a.frag.EXTENSION`.
pub(crate) fn renamed(path: &Path, extension: &str) -> PathBuf {
    let is_ours = has_extension(path, BINARY) || has_extension(path, TEXT);
    if is_ours { path.with_extension(extension) } else { path.with_added_extension(extension) }
}

/// The files that a run reads and writes, beside its [`Inputs`].
#[derive(Clone, Copy)]
pub(crate) struct Plan<'a> {
    /// Where the output goes without --out-dir.
    pub(crate) output: &'a Path,
    /// Whether that may be the input, as it may if `-o` says so.
    pub(crate) may_replace_input: bool,
    /// The extension to look for in a folder.
    pub(crate) input_extension: &'a str,
    /// The extension of the outputs in --out-dir.
    pub(crate) output_extension: &'a str,
    /// What the run reads that is no module, such as a file of flags.
    pub(crate) other_inputs: &'a [PathBuf],
    /// The file that a job writes beside its output, if any.
    pub(crate) second_output: &'a dyn Fn(Job<'_>) -> Option<PathBuf>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(output: &'a Path, [input_extension, output_extension]: [&'a str; 2]) -> Self {
        Self {
            output,
            may_replace_input: true,
            input_extension,
            output_extension,
            other_inputs: &[],
            second_output: &|_| None,
        }
    }

    /// Fails if an output of any job would land on an input or on another output.
    fn check(&self, host: &dyn Host, jobs: &[Job<'_>]) -> Result<(), Failure> {
        let mut claims = Claims::new(host);
        claims.read(self.other_inputs);
        claims.read(jobs.iter().filter(|job| job.is_in_batch || !self.may_replace_input).map(|job| job.input));
        for &job in jobs {
            claims.write(job.output, job.input)?;
            if let Some(path) = (self.second_output)(job) {
                claims.read([job.input]);
                claims.write(&path, job.input)?;
            }
        }
        Ok(())
    }
}

impl Inputs {
    /// Whether the one output goes to standard output, if `-o` is this.
    pub(crate) fn prints(&self, output: &Path) -> bool {
        self.out_dir.is_none() && output::is_standard_stream(output)
    }

    /// Takes away the arguments after the first, unless --out-dir makes inputs of them.
    pub(crate) fn split_first(&self) -> (Self, &[PathBuf]) {
        let (paths, rest) = self.paths.split_at(if self.out_dir.is_some() { self.paths.len() } else { 1 });
        (Self { paths: paths.to_vec(), out_dir: self.out_dir.clone() }, rest)
    }

    /// Writes what `convert` makes of each input.
    pub(crate) fn convert<T: bytemuck::Pod>(
        &self,
        host: &dyn Host,
        plan: Plan<'_>,
        convert: impl Fn(&Path) -> Result<Vec<T>, Failure> + Sync,
    ) -> Result<(), Failure> {
        self.for_each(host, plan, |job| job.write(job.output, bytemuck::cast_slice(&convert(job.input)?)))
    }

    /// [`convert`](Self::convert), for work that writes its output itself.
    pub(crate) fn for_each(
        &self,
        host: &dyn Host,
        plan: Plan<'_>,
        work: impl Fn(Job<'_>) -> Result<(), Failure> + Sync,
    ) -> Result<(), Failure> {
        let Some(folder) = &self.out_dir else {
            let [input] = &self.paths[..] else {
                return Err(refusal(format!(
                    "{} inputs are given, and more than one needs --out-dir",
                    self.paths.len()
                )));
            };
            let job = Job { host, input, output: plan.output, is_in_batch: false };
            plan.check(host, &[job])?;
            return work(job);
        };
        let mut problems = Vec::new();
        let files = self.name_outputs(host, folder, plan, &mut problems)?;
        let jobs = Vec::from_iter(files.iter().map(|(input, output)| Job { host, input, output, is_in_batch: true }));
        plan.check(host, &jobs)?;
        let failures = in_parallel(host, &jobs, |&job| work(job));
        conclude(host, problems, failures, jobs.len())
    }

    /// Writes what `convert` makes of all the inputs together, an output for each, or nothing if it fails.
    pub(crate) fn convert_together(
        &self,
        host: &dyn Host,
        plan: Plan<'_>,
        convert: impl FnOnce(&[&Path]) -> Result<Vec<Vec<u8>>, Failure>,
    ) -> Result<(), Failure> {
        let Some(folder) = &self.out_dir else {
            return Err(refusal("each input has an output of its own, so --out-dir is needed".to_owned()));
        };
        let mut problems = Vec::new();
        let files = self.name_outputs(host, folder, plan, &mut problems)?;
        conclude(host, problems, Vec::new(), files.len())?;
        let jobs = Vec::from_iter(files.iter().map(|(input, output)| Job { host, input, output, is_in_batch: true }));
        plan.check(host, &jobs)?;
        let outputs = convert(&Vec::from_iter(jobs.iter().map(|job| job.input)))?;
        jobs.iter().zip(outputs).try_for_each(|(job, bytes)| job.write(job.output, &bytes))
    }

    /// Each input file, with its output in `folder`.
    fn name_outputs(
        &self,
        host: &dyn Host,
        folder: &Path,
        plan: Plan<'_>,
        problems: &mut Vec<Diagnostic>,
    ) -> Result<Vec<(PathBuf, PathBuf)>, Failure> {
        let mut files: Vec<(PathBuf, PathBuf)> = Vec::new();
        let mut first_with_output = HashMap::new();
        for path in &self.paths {
            if output::is_standard_stream(path) {
                return Err(refusal("--out-dir needs files, since standard input has no name".to_owned()));
            }
            for file in files_outside(host, path, plan.input_extension, folder, problems) {
                let below = file.strip_prefix(path).ok().filter(|below| !below.as_os_str().is_empty());
                let name = below.unwrap_or(file.file_name().unwrap_or_default().as_ref());
                let output = folder.join(renamed(name, plan.output_extension));
                // One file may be named twice.
                let first = *first_with_output.entry(output.clone()).or_insert(files.len());
                let is_same =
                    |(other, _): &(PathBuf, _)| claims::input_id(host, other) == claims::input_id(host, &file);
                if !files.get(first).is_some_and(is_same) {
                    files.push((file, output));
                }
            }
        }
        Ok(files)
    }
}

fn refusal(message: String) -> Failure {
    Diagnostic::error("output-names", message).into()
}

/// Reports all that went wrong with `count` inputs.
pub(crate) fn conclude(
    host: &dyn Host,
    mut problems: Vec<Diagnostic>,
    failures: Vec<Failure>,
    count: usize,
) -> Result<(), Failure> {
    let summary = (!failures.is_empty() && count > 1)
        .then(|| Diagnostic::error("batch", format!("{} of {count} inputs failed", failures.len())));
    let has_failed = !failures.is_empty() || problems.iter().any(|problem| problem.severity == Severity::Error);
    problems.extend(failures.into_iter().flat_map(|failure| failure.problems).chain(summary));
    Failure::from(problems).report(host);
    if has_failed { Err(Failure::reported()) } else { Ok(()) }
}

/// One input, and where its output goes.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) host: &'a dyn Host,
    pub(crate) input: &'a Path,
    pub(crate) output: &'a Path,
    /// Whether others may run beside it.
    pub(crate) is_in_batch: bool,
}

impl Job<'_> {
    /// Whether the output can be written again and again, and have another file beside it.
    pub(crate) fn writes_file(self) -> bool {
        !output::is_standard_stream(self.output) && !self.host.is_stream(self.output)
    }

    /// Writes the output or a file beside it. A batch makes its folders as late as this, so that failures leave none.
    pub(crate) fn write(self, path: &Path, bytes: &[u8]) -> Result<(), Failure> {
        if let Some(folder) = path.parent().filter(|_| self.is_in_batch) {
            output::make_folder(self.host, folder)?;
        }
        output::write(self.host, path, bytes)
    }

    /// Prints a line on standard error, which in a batch starts with the input's name.
    pub(crate) fn say(self, line: &str) -> Result<(), Failure> {
        let name = if self.is_in_batch { format!("{}: ", self.input.display()) } else { String::new() };
        output::say(self.host, &format!("{name}{line}"))
    }
}
