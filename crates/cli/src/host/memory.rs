//! A host that lives in memory, for tests and conformance runs.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Host, Stream};

/// Files and streams in memory.
#[derive(Debug, Default)]
pub struct MemoryHost(Mutex<World>);

#[derive(Debug, Default)]
struct World {
    files: BTreeMap<PathBuf, Vec<u8>>,
    stdin: Vec<u8>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl MemoryHost {
    /// Adds a file.
    #[must_use]
    pub fn with_file(self, path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) -> Self {
        self.world().files.insert(path.into(), bytes.into());
        self
    }

    /// Sets standard input.
    #[must_use]
    pub fn with_stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.world().stdin = bytes.into();
        self
    }

    /// Every file, in path order.
    pub fn files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        self.world().files.clone().into_iter().collect()
    }

    /// What has been printed to standard output.
    pub fn stdout(&self) -> Vec<u8> {
        self.world().stdout.clone()
    }

    /// What has been printed to standard error.
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.world().stderr).into_owned()
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Host for MemoryHost {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.world().files.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn read_stdin(&self) -> io::Result<Vec<u8>> {
        Ok(std::mem::take(&mut self.world().stdin))
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.world().files.insert(path.into(), bytes.into());
        Ok(())
    }

    fn print(&self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        match stream {
            Stream::Stdout => self.world().stdout.extend_from_slice(bytes),
            Stream::Stderr => self.world().stderr.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn files_below(&self, path: &Path) -> Option<Vec<io::Result<PathBuf>>> {
        let world = self.world();
        let below = world.files.keys().filter(|file| *file != path && file.starts_with(path));
        Some(below.cloned().map(Ok).collect::<Vec<_>>()).filter(|files| !files.is_empty())
    }
}
