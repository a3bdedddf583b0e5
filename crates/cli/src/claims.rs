//! Sees to it that no output of a run lands on one of its inputs or on another output, however the paths are spelt.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use spirv_kit::Diagnostic;

use crate::commands::Failure;
use crate::host::{FileId, Host};
use crate::output::is_standard_stream;

enum Claim {
    Input(PathBuf),
    /// With what it is made from.
    Output(PathBuf, PathBuf),
}

/// The files that a run uses. An output is checked against all that were claimed before it.
pub(crate) struct Claims<'h> {
    host: &'h dyn Host,
    files: HashMap<FileId, Claim>,
}

/// The file that reading `path` reads. A shell may have made standard input a file.
pub(crate) fn input_id(host: &dyn Host, path: &Path) -> Option<FileId> {
    host.file_id(if is_standard_stream(path) { Path::new("/dev/stdin") } else { path })
}

/// The file that writing `path` changes.
pub(crate) fn output_id(host: &dyn Host, path: &Path) -> Option<FileId> {
    host.file_id(if is_standard_stream(path) { Path::new("/dev/stdout") } else { path })
}

impl<'h> Claims<'h> {
    pub(crate) fn new(host: &'h dyn Host) -> Self {
        Self { host, files: HashMap::new() }
    }

    pub(crate) fn read(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        for path in paths {
            if let Some(id) = input_id(self.host, path.as_ref()) {
                self.files.entry(id).or_insert_with(|| Claim::Input(path.as_ref().to_owned()));
            }
        }
    }

    /// Claims `path` for what is made from `source`.
    pub(crate) fn write(&mut self, path: &Path, source: &Path) -> Result<(), Failure> {
        let Some(id) = output_id(self.host, path) else { return Ok(()) };
        let Some(earlier) = self.files.insert(id, Claim::Output(path.to_owned(), source.to_owned())) else {
            return Ok(());
        };
        let output = path.display();
        let message = match earlier {
            Claim::Input(input) => format!("writing {output} would replace the input {}", input.display()),
            Claim::Output(other, other_source) if other_source == source => {
                format!("the outputs {} and {output} are one file", other.display())
            }
            Claim::Output(_, other_source) => {
                format!("{} and {} would both become {output}", other_source.display(), source.display())
            }
        };
        Err(Diagnostic::error("output-names", message).with_help("choose another place for the output").into())
    }
}
