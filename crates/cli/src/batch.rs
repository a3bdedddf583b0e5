//! Many inputs in one call: finding them, working on them in parallel, and naming their outputs.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use rayon::prelude::*;
use spirv_kit::Diagnostic;
use spirv_kit::diagnostic::Severity;

use crate::commands::Failure;
use crate::host::{Host, Stream};
use crate::output;

pub(crate) const BINARY: &str = "spv";
pub(crate) const TEXT: &str = "spvasm";

/// The files that a path stands for: itself, or those with `extension` below it. `problems` gets what goes wrong.
pub(crate) fn files_of(host: &dyn Host, path: &Path, extension: &str, problems: &mut Vec<Diagnostic>) -> Vec<PathBuf> {
    let Some(entries) = host.files_below(path).filter(|_| !output::is_standard_stream(path)) else {
        return vec![path.to_owned()];
    };
    let mut files = Vec::new();
    for entry in entries {
        match entry {
            Ok(file) => {
                files.extend(Some(file).filter(|file| file.extension().is_some_and(|found| found == extension)))
            }
            Err(error) => problems.push(Diagnostic::error("input-unreadable", error.to_string())),
        }
    }
    if files.is_empty() {
        problems.push(Diagnostic::warning("input-no-modules", format!("{} has no .{extension} files", path.display())));
    }
    sort(&mut files);
    files
}

/// Comparing bytes is several times as fast as comparing components, which shows on a folder of small modules.
pub(crate) fn sort(files: &mut Vec<PathBuf>) {
    files.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    files.dedup_by(|one, other| one.as_os_str() == other.as_os_str());
}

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
    // Sizes differ a thousandfold, so any thread must be free to take any item.
    let outcomes = items.par_iter().with_max_len(1).map(|item| work(item).err());
    let failures = outcomes.inspect(|_| progress.inc(1)).flatten().collect();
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
    let is_ours = path.extension().is_some_and(|old| old == BINARY || old == TEXT);
    if is_ours { path.with_extension(extension) } else { path.with_added_extension(extension) }
}

fn lies_below(path: &Path, folder: &Path) -> bool {
    matches!([path, folder].map(std::path::absolute), [Ok(path), Ok(folder)] if path != folder && path.starts_with(&folder))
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

    /// Writes what `convert` makes of each input. The extensions are those to look for in a folder, and to write.
    pub(crate) fn convert<T: bytemuck::Pod>(
        &self,
        host: &dyn Host,
        output: &Path,
        extensions: [&str; 2],
        convert: impl Fn(&Path) -> Result<Vec<T>, Failure> + Sync,
    ) -> Result<(), Failure> {
        self.for_each(host, output, extensions, |job| job.write(job.output, bytemuck::cast_slice(&convert(job.input)?)))
    }

    /// [`convert`](Self::convert), for work that writes its output itself.
    pub(crate) fn for_each(
        &self,
        host: &dyn Host,
        output: &Path,
        [found, written]: [&str; 2],
        work: impl Fn(Job<'_>) -> Result<(), Failure> + Sync,
    ) -> Result<(), Failure> {
        let refuse = |message: String| Err(Diagnostic::error("output-names", message).into());
        let Some(folder) = &self.out_dir else {
            return match &self.paths[..] {
                [input] => work(Job { host, input, output, is_in_batch: false }),
                paths => refuse(format!("{} inputs are given, and more than one needs --out-dir", paths.len())),
            };
        };
        let (mut jobs, mut sources, mut problems) = (Vec::new(), HashMap::new(), Vec::new());
        for path in &self.paths {
            if output::is_standard_stream(path) {
                return refuse("--out-dir needs files, since standard input has no name".to_owned());
            }
            // A folder of inputs may hold the outputs of an earlier run.
            let is_output = |file: &PathBuf| lies_below(folder, path) && lies_below(file, folder);
            for file in files_of(host, path, found, &mut problems).into_iter().filter(|file| !is_output(file)) {
                let below = file.strip_prefix(path).ok().filter(|below| !below.as_os_str().is_empty());
                let target =
                    folder.join(renamed(below.unwrap_or(file.file_name().unwrap_or_default().as_ref()), written));
                match sources.insert(target.clone(), file.clone()) {
                    Some(other) if other != file => return Err(clash(&other, &file, &target)),
                    Some(_) => {}
                    None => jobs.push((file, target)),
                }
            }
        }
        let failures = in_parallel(host, &jobs, |(input, output)| work(Job { host, input, output, is_in_batch: true }));
        conclude(host, problems, failures, jobs.len())
    }
}

pub(crate) fn clash(one: &Path, other: &Path, target: &Path) -> Failure {
    let message = format!("{} and {} would both become {}", one.display(), other.display(), target.display());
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
        output::print(self.host, Stream::Stderr, format!("{name}{line}\n").as_bytes())
    }
}
