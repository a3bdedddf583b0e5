//! A user's program that says whether a module is interesting.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use tempfile::TempPath;
use wait_timeout::ChildExt;

/// A program that gets a module's path as its last argument, and succeeds if the module is interesting.
#[derive(Debug)]
#[non_exhaustive]
pub struct TestCommand {
    /// The program.
    pub program: OsString,
    /// The arguments before the path.
    pub arguments: Vec<OsString>,
    /// How the path starts.
    pub file_prefix: OsString,
    /// A run that takes longer is ended, and has failed.
    pub timeout: Option<Duration>,
    pub(crate) files_made: AtomicU32,
    pub(crate) has_timed_out: AtomicBool,
}

impl TestCommand {
    pub(super) fn run(&self, bytes: &[u8]) -> io::Result<bool> {
        let file = self.write(bytes)?;
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).arg(&file).stdin(Stdio::null());
        let Some(timeout) = self.timeout else { return Ok(command.status()?.success()) };
        // A script's children must end with it.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn()?;
        match child.wait_timeout(timeout)? {
            Some(status) => Ok(status.success()),
            None => {
                self.has_timed_out.store(true, Ordering::Relaxed);
                end(&mut child).and_then(|()| child.wait()).map(|_| false)
            }
        }
    }

    /// Takes the next number that no file has.
    fn write(&self, bytes: &[u8]) -> io::Result<TempPath> {
        loop {
            let mut path = self.file_prefix.clone();
            path.push(format!("{:04}.spv", self.files_made.fetch_add(1, Ordering::Relaxed) + 1));
            let explain = |error: io::Error| {
                io::Error::new(error.kind(), format!("cannot write {}: {error}", Path::new(&path).display()))
            };
            match std::fs::File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => {
                    let (mut file, guard) = (created.map_err(explain)?, TempPath::try_from_path(PathBuf::from(&path))?);
                    return file.write_all(bytes).map(|()| guard).map_err(explain);
                }
            }
        }
    }
}

#[cfg(unix)]
fn end(child: &mut Child) -> io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process_group};
    Ok(kill_process_group(Pid::from_child(child), Signal::KILL)?)
}

#[cfg(not(unix))]
fn end(child: &mut Child) -> io::Result<()> {
    child.kill()
}
