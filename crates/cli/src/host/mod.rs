//! All that a command can ask of the world.

mod interrupt;
mod memory;
mod paths;
mod replace;
mod system;
mod test_command;

use std::io;
use std::path::{Path, PathBuf};

pub use memory::MemoryHost;
pub use paths::FileId;
pub use system::SystemHost;
pub use test_command::TestCommand;

/// A standard output stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Results.
    Stdout,
    /// Errors and progress.
    Stderr,
}

/// Files and standard streams.
pub trait Host: Sync {
    /// The content of a file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// All of standard input.
    fn read_stdin(&self) -> io::Result<Vec<u8>>;

    /// Gives a file new content. On failure it keeps the old.
    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()>;

    /// Fails if [`write`](Self::write) would for want of a folder or of permission. Changes nothing.
    fn check_writable(&self, _path: &Path) -> io::Result<()> {
        Ok(())
    }

    /// A path without links, `.` or `..`. It need not exist.
    fn resolve(&self, path: &Path) -> PathBuf {
        paths::resolve(PathBuf::new(), path, |_| None)
    }

    /// The file that a path means, or will once it is written. `None` for a device, which holds nothing to lose.
    fn file_id(&self, path: &Path) -> Option<FileId> {
        Some(FileId::Path(self.resolve(path)))
    }

    /// Whether anything has this name, even a link to nothing.
    fn exists(&self, path: &Path) -> bool {
        self.read(path).is_ok()
    }

    /// Whether a path is a link whose target does not exist.
    fn is_dangling_link(&self, _path: &Path) -> bool {
        false
    }

    /// Whether a path names a pipe or a device, to which each write adds.
    fn is_stream(&self, _path: &Path) -> bool {
        false
    }

    /// Makes a folder and those above it, if they do not exist.
    fn make_folder(&self, _path: &Path) -> io::Result<()> {
        Ok(())
    }

    /// Appends to a stream.
    fn print(&self, stream: Stream, bytes: &[u8]) -> io::Result<()>;

    /// The files below `path`, at any depth and in any order, or `None` if it is not a folder.
    ///
    /// A dangling link counts as a file. An error of the kind `Unsupported` names something that is passed over.
    fn files_below(&self, path: &Path) -> Option<Vec<io::Result<PathBuf>>>;

    /// Whether a user's test passes on a file with this content.
    fn passes(&self, _test: &TestCommand, _bytes: &[u8]) -> io::Result<bool> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "this host runs no programs"))
    }

    /// Whether a person watches the stream.
    fn is_terminal(&self, _stream: Stream) -> bool {
        false
    }

    /// Whether the stream should get colour when no flag says.
    fn has_color(&self, _stream: Stream) -> bool {
        false
    }
}
