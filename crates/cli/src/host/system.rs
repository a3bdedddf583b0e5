//! The host of a real process.

use std::fs;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use walkdir::WalkDir;

use super::{Host, Stream, TestCommand, interrupt};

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
        let old = fs::metadata(path).ok();
        if old.is_none() && path.is_symlink() {
            // The link's target does not exist yet, so there is nothing to lose.
            return fs::write(path, bytes);
        }
        if self.is_stream(path) {
            return fs::OpenOptions::new().append(true).open(path)?.write_all(bytes);
        }

        // Renaming a finished file into place leaves the old content if the disk fills up. Links are written through.
        let target = if path.is_symlink() { fs::canonicalize(path)? } else { path.to_owned() };
        let folder = target.parent().unwrap_or(Path::new("."));
        let _until_renamed = interrupt::postpone();
        let mut draft = tempfile::Builder::new().make_in(folder, |draft| fs::File::create_new(draft))?;
        draft.write_all(bytes)?;
        if let Some(old) = old {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.persist(target).map(drop).map_err(|failure| failure.error)
    }

    fn is_stream(&self, path: &Path) -> bool {
        // /dev/stdout may be a link to a file that the shell holds open.
        path.parent().is_some_and(|folder| folder == "/dev" || folder == "/dev/fd")
            || fs::metadata(path).is_ok_and(|old| !old.is_file())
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
        let file = |entry: walkdir::Result<walkdir::DirEntry>| match entry {
            Ok(entry) if entry.file_type().is_file() || entry.path().is_file() => Some(Ok(entry.into_path())),
            Ok(_) => None,
            Err(error) => Some(Err(error.into())),
        };
        path.is_dir().then(|| WalkDir::new(path).into_iter().filter_map(file).collect())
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
