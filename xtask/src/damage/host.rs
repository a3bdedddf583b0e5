//! Lets the searches run in process.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use spirv_kit_cli::{Host, MemoryHost, Stream, TestCommand};

/// Files in memory, and a test that passes the first module and every third after it.
pub(super) struct TestingHost<'a> {
    files: &'a MemoryHost,
    tests: AtomicU32,
}

impl<'a> TestingHost<'a> {
    pub(super) fn new(files: &'a MemoryHost) -> Self {
        Self { files, tests: 0.into() }
    }
}

impl Host for TestingHost<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.read(path)
    }

    fn read_stdin(&self) -> io::Result<Vec<u8>> {
        self.files.read_stdin()
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.files.write(path, bytes)
    }

    fn print(&self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        self.files.print(stream, bytes)
    }

    fn files_below(&self, path: &Path) -> Option<Vec<io::Result<PathBuf>>> {
        self.files.files_below(path)
    }

    fn passes(&self, _test: &TestCommand, _bytes: &[u8]) -> io::Result<bool> {
        Ok(self.tests.fetch_add(1, Ordering::Relaxed).is_multiple_of(3))
    }
}
