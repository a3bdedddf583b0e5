//! All that a command can ask of the world.

mod interrupt;
mod memory;
mod system;
mod test_command;

use std::io;
use std::path::{Path, PathBuf};

pub use memory::MemoryHost;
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
