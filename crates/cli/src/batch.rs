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
    let failures = items.par_iter().map(|item| work(item).err()).inspect(|_| progress.inc(1)).flatten().collect();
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
fn renamed(path: &Path, extension: &str) -> PathBuf {
    let is_ours = path.extension().is_some_and(|old| old == BINARY || old == TEXT);
    if is_ours { path.with_extension(extension) } else { path.with_added_extension(extension) }
}

impl Inputs {
    /// Whether the one output goes to standard output, if `-o` is this.
    pub(crate) fn prints(&self, output: &Path) -> bool {
        self.out_dir.is_none() && output::is_standard_stream(output)
    }

    /// Writes what `convert` makes of each input. The extensions are those to look for in a folder, and to write.
    pub(crate) fn convert<T: bytemuck::Pod>(
        &self,
        host: &dyn Host,
        output: &Path,
        [found, written]: [&str; 2],
        convert: impl Fn(&Path) -> Result<Vec<T>, Failure> + Sync,
    ) -> Result<(), Failure> {
        let refuse = |message: String| Err(Diagnostic::error("output-names", message).into());
        let Some(folder) = &self.out_dir else {
            return match &self.paths[..] {
                [path] => output::write(host, output, bytemuck::cast_slice(&convert(path)?)),
                paths => refuse(format!("{} inputs are given, and more than one needs --out-dir", paths.len())),
            };
        };
        let (mut jobs, mut sources, mut problems) = (Vec::new(), HashMap::new(), Vec::new());
        for path in &self.paths {
            if output::is_standard_stream(path) {
                return refuse("--out-dir needs files, since standard input has no name".to_owned());
            }
            for file in files_of(host, path, found, &mut problems) {
                let below = file.strip_prefix(path).ok().filter(|below| !below.as_os_str().is_empty());
                let target =
                    folder.join(renamed(below.unwrap_or(file.file_name().unwrap_or_default().as_ref()), written));
                match sources.insert(target.clone(), file.clone()) {
                    Some(other) if other != file => {
                        return refuse(format!(
                            "{} and {} would both become {}",
                            other.display(),
                            file.display(),
                            target.display()
                        ));
                    }
                    Some(_) => {}
                    None => jobs.push((file, target)),
                }
            }
        }
        let failures = in_parallel(host, &jobs, |(file, target)| {
            let content = convert(file)?;
            output::make_folder(host, target.parent().unwrap_or(folder))?;
            output::write(host, target, bytemuck::cast_slice(&content))
        });
        let summary = (!failures.is_empty())
            .then(|| Diagnostic::error("batch", format!("{} of {} inputs failed", failures.len(), jobs.len())));
        problems.extend(failures.into_iter().flat_map(|failure| failure.problems).chain(summary));
        let has_failed = problems.iter().any(|problem| problem.severity == Severity::Error);
        Failure::from(problems).report(host);
        if has_failed { Err(Failure::reported()) } else { Ok(()) }
    }
}
