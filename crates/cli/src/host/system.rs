//! The host of a real process.

use std::fs;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use walkdir::WalkDir;

use super::{FileId, Host, Stream, TestCommand, paths, replace};

/// The size of the largest module, which serves for every kind of input.
const MAX_INPUT_BYTES: u64 = 4 * spirv_kit::binary::MAX_WORDS as u64;

/// A stream's `length` is zero, and it may never end.
fn read_within_limit(source: impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if length <= MAX_INPUT_BYTES {
        bytes.try_reserve_exact(length as usize)?;
        if source.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)? as u64 <= MAX_INPUT_BYTES {
            return Ok(bytes);
        }
    }
    Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over the limit of {} GiB", MAX_INPUT_BYTES >> 30)))
}

/// The file system and the streams of this process.
#[derive(Clone, Copy, Debug)]
pub struct SystemHost;

impl Host for SystemHost {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = fs::File::open(path)?;
        let length = file.metadata()?.len();
        read_within_limit(file, length)
    }

    fn read_stdin(&self) -> io::Result<Vec<u8>> {
        read_within_limit(io::stdin(), 0)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        if self.is_stream(path) {
            return fs::OpenOptions::new().append(true).open(path)?.write_all(bytes);
        }
        replace::replace(path, bytes)
    }

    fn check_writable(&self, path: &Path) -> io::Result<()> {
        match path {
            _ if path.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            _ if self.is_stream(path) => Ok(()),
            _ => replace::check(path),
        }
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        paths::resolve_on_disk(path)
    }

    fn file_id(&self, path: &Path) -> Option<FileId> {
        paths::file_id(path)
    }

    fn exists(&self, path: &Path) -> bool {
        fs::symlink_metadata(path).is_ok()
    }

    fn is_dangling_link(&self, path: &Path) -> bool {
        path.is_symlink() && !path.exists()
    }

    fn is_stream(&self, path: &Path) -> bool {
        paths::names_device(path) || fs::metadata(path).is_ok_and(|old| !old.is_file())
    }

    fn make_folder(&self, path: &Path) -> io::Result<()> {
        fs::create_dir_all(path)
    }

    fn print(&self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        // These pass bytes through as they are, and translate colours for old Windows consoles.
        let mut stream: Box<dyn Write> = match stream {
            Stream::Stdout => Box::new(AutoStream::always(io::stdout().lock())),
            Stream::Stderr => Box::new(AutoStream::always(io::stderr().lock())),
        };
        stream.write_all(bytes)?;
        stream.flush()
    }

    fn files_below(&self, path: &Path) -> Option<Vec<io::Result<PathBuf>>> {
        let file = |entry: walkdir::Result<walkdir::DirEntry>| {
            let entry = entry?;
            if entry.file_type().is_file() {
                return Ok(entry.into_path());
            }
            let cause = match fs::metadata(entry.path()) {
                Ok(target) if target.is_dir() => "is a link to a folder, and is searched only if it is named",
                Ok(target) if !target.is_file() => "is not an ordinary file, and is read only if it is named",
                _ => return Ok(entry.into_path()),
            };
            Err(io::Error::new(io::ErrorKind::Unsupported, format!("{} {cause}", entry.path().display())))
        };
        let is_folder =
            |entry: &walkdir::Result<walkdir::DirEntry>| entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir());
        path.is_dir()
            .then(|| WalkDir::new(path).min_depth(1).into_iter().filter(|entry| !is_folder(entry)).map(file).collect())
    }

    fn passes(&self, test: &TestCommand, bytes: &[u8]) -> io::Result<bool> {
        test.run(bytes)
    }

    fn is_terminal(&self, stream: Stream) -> bool {
        match stream {
            Stream::Stdout => io::stdout().is_terminal(),
            Stream::Stderr => io::stderr().is_terminal(),
        }
    }

    fn has_color(&self, stream: Stream) -> bool {
        let choice = match stream {
            Stream::Stdout => AutoStream::choice(&io::stdout()),
            Stream::Stderr => AutoStream::choice(&io::stderr()),
        };
        choice != ColorChoice::Never
    }
}
