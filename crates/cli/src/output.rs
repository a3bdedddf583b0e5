//! Where results go: a file, or standard output for `-`.

use std::io::{self, ErrorKind};
use std::path::Path;

use spirv_kit::Diagnostic;
use spirv_kit::diagnostic::printable;
use spirv_kit::grammar::MAGIC;

use crate::commands::Failure;
use crate::host::{Host, Stream};

/// Whether `path` stands for standard input or output. A file named `-` is spelt `./-`.
pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(crate) fn write(host: &dyn Host, path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if is_standard_stream(path) {
        let is_binary = bytes.starts_with(&MAGIC.to_ne_bytes());
        return if is_binary { print(host, Stream::Stdout, bytes) } else { print_listing(host, Stream::Stdout, bytes) };
    }
    host.write(path, bytes).map_err(|error| unwritable(path, &error))
}

/// Fails before anything is written, for outputs that belong together. A missing folder is fine if it will be made.
pub(crate) fn check_writable(host: &dyn Host, path: &Path, makes_folder: bool) -> Result<(), Failure> {
    if is_standard_stream(path) {
        return Ok(());
    }
    match host.check_writable(path) {
        Err(error) if makes_folder && error.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome.map_err(|error| unwritable(path, &error)),
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    let cause =
        if error.kind() == ErrorKind::NotFound { "its folder does not exist".to_owned() } else { error.to_string() };
    Diagnostic::error("output-unwritable", format!("cannot write {}: {cause}", path.display())).into()
}

pub(crate) fn make_folder(host: &dyn Host, path: &Path) -> Result<(), Failure> {
    let refuse =
        |error| Diagnostic::error("output-unwritable", format!("cannot make the folder {}: {error}", path.display()));
    Ok(host.make_folder(path).map_err(refuse)?)
}

/// The disassembler's colours. A module that has one in a string can do no harm with it.
const COLORS: [&str; 6] = ["\x1b[0m", "\x1b[1;30m", "\x1b[31m", "\x1b[32m", "\x1b[33m", "\x1b[34m"];

/// Prints text that holds a module's strings. A terminal gets their control characters as escapes, and a pipe or a
/// file gets every byte.
pub(crate) fn print_listing(host: &dyn Host, stream: Stream, listing: &[u8]) -> Result<(), Failure> {
    if !host.is_terminal(stream) {
        return print(host, stream, listing);
    }
    let text = String::from_utf8_lossy(listing);
    let mut shown = String::with_capacity(text.len());
    let mut rest = &*text;
    while let Some(first) = rest.chars().next() {
        let kept = COLORS.into_iter().chain(["\n", "\r\n"]).find(|kept| rest.starts_with(kept));
        let (piece, after) = rest.split_at(kept.map_or(first.len_utf8(), str::len));
        shown += &if kept.is_some() { piece.into() } else { printable(piece) };
        rest = after;
    }
    print(host, stream, shown.as_bytes())
}

/// Prints one line of a report on standard error. It may hold names of files.
pub(crate) fn say(host: &dyn Host, line: &str) -> Result<(), Failure> {
    print(host, Stream::Stderr, format!("{}\n", printable(line)).as_bytes())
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
