//! Where results go: a file, or standard output for `-`.

use std::io::ErrorKind;
use std::path::Path;

use spirv_kit::Diagnostic;

use crate::commands::Failure;
use crate::host::{Host, Stream};

/// Whether `path` stands for standard input or output. A file named `-` is spelt `./-`.
pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(crate) fn write(host: &dyn Host, path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if is_standard_stream(path) {
        return print(host, Stream::Stdout, bytes);
    }
    host.write(path, bytes).map_err(|error| {
        // The system's own message may name the temporary file, which means nothing to the user.
        let cause = if error.kind() == ErrorKind::NotFound {
            "its folder does not exist".to_owned()
        } else {
            error.kind().to_string()
        };
        Diagnostic::error("output-unwritable", format!("cannot write {}: {cause}", path.display())).into()
    })
}

pub(crate) fn make_folder(host: &dyn Host, path: &Path) -> Result<(), Failure> {
    let refuse =
        |error| Diagnostic::error("output-unwritable", format!("cannot make the folder {}: {error}", path.display()));
    Ok(host.make_folder(path).map_err(refuse)?)
}

/// A reader that has stopped listening, such as `head`, is no failure.
pub(crate) fn print(host: &dyn Host, stream: Stream, bytes: &[u8]) -> Result<(), Failure> {
    match host.print(stream, bytes) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Diagnostic::error("output-unwritable", format!("cannot write the output: {error}")).into())
        }
        _ => Ok(()),
    }
}
