//! The files that a folder on the command line stands for.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use spirv_kit::Diagnostic;

use crate::host::Host;
use crate::output::is_standard_stream;

/// Windows tools write `.SPV` too.
pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// The files that a path stands for: itself, or those with `extension` below it. `problems` gets what goes wrong.
pub(crate) fn files_of(host: &dyn Host, path: &Path, extension: &str, problems: &mut Vec<Diagnostic>) -> Vec<PathBuf> {
    let Some(entries) = host.files_below(path).filter(|_| !is_standard_stream(path)) else {
        return vec![path.to_owned()];
    };
    let mut files = Vec::new();
    let mut remarks = Vec::new();
    for entry in entries {
        match entry {
            Ok(file) if has_extension(&file, extension) => files.push(file),
            // Whatever its name, it may have led to a folder of modules.
            Ok(file) if host.is_dangling_link(&file) => {
                remarks.push(Diagnostic::warning("input-skipped", format!("{} is a link to nothing", file.display())));
            }
            Ok(_) => {}
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                remarks.push(Diagnostic::warning("input-skipped", error.to_string()));
            }
            Err(error) => remarks.push(Diagnostic::error("input-unreadable", error.to_string())),
        }
    }
    // A folder lists its entries in any order.
    remarks.sort_by(|one, other| one.message.cmp(&other.message));
    problems.append(&mut remarks);
    if files.is_empty() {
        problems.push(Diagnostic::warning("input-no-modules", format!("{} has no .{extension} files", path.display())));
    }
    sort(&mut files);
    files
}

/// [`files_of`], less the outputs of earlier runs if `out_dir` lies inside the folder.
pub(crate) fn files_outside(
    host: &dyn Host,
    path: &Path,
    extension: &str,
    out_dir: &Path,
    problems: &mut Vec<Diagnostic>,
) -> Vec<PathBuf> {
    let mut files = files_of(host, path, extension, problems);
    if files != [path]
        && let Ok(inner) = host.resolve(out_dir).strip_prefix(host.resolve(path))
        && !inner.as_os_str().is_empty()
    {
        // The walk follows no link to a folder, so this is how it has spelt the outputs.
        let outputs = path.join(inner);
        files.retain(|file| !file.starts_with(&outputs));
    }
    files
}

/// Comparing bytes is several times as fast as comparing components, which shows on a folder of small modules.
pub(crate) fn sort(files: &mut Vec<PathBuf>) {
    files.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    files.dedup_by(|one, other| one.as_os_str() == other.as_os_str());
}
