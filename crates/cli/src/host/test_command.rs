//! A user's program that says whether a module is interesting.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use wait_timeout::ChildExt;

use super::interrupt::{self, Leftover};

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
        interrupt::watch()?;
        let (file, path) = self.create_file()?;
        let verdict = fill(file, &path, bytes).and_then(|()| self.run_on(&path));
        // The test may have moved its file.
        _ = fs::remove_file(&path);
        forget(&Leftover::File(path));
        verdict
    }

    fn run_on(&self, path: &Path) -> io::Result<bool> {
        let mut command = Command::new(&self.program);
        // Our own standard output may be where the module goes.
        command.args(&self.arguments).arg(path).stdin(Stdio::null()).stdout(io::stderr());
        // A script's children must end with it.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = {
            let mut leftovers = interrupt::leftovers();
            command.spawn().inspect(|child| leftovers.push(Leftover::ProcessGroup(child.id())))?
        };
        let verdict = self.wait_for(&mut child);
        forget(&Leftover::ProcessGroup(child.id()));
        verdict
    }

    fn wait_for(&self, child: &mut Child) -> io::Result<bool> {
        let Some(timeout) = self.timeout else { return Ok(child.wait()?.success()) };
        match child.wait_timeout(timeout)? {
            Some(status) => Ok(status.success()),
            None => {
                self.has_timed_out.store(true, Ordering::Relaxed);
                end(child).and_then(|()| child.wait()).map(|_| false)
            }
        }
    }

    /// Takes the next number that no file has.
    fn create_file(&self) -> io::Result<(File, PathBuf)> {
        let mut leftovers = interrupt::leftovers();
        loop {
            let mut path = PathBuf::from(&self.file_prefix);
            let number = self.files_made.fetch_add(1, Ordering::Relaxed) + 1;
            path.as_mut_os_string().push(format!("{number:04}.spv"));
            let leftover = Leftover::File(path.clone());
            if leftovers.contains(&leftover) {
                continue;
            }
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(unwritable(&path, &error)),
                Ok(file) => {
                    leftovers.push(leftover);
                    return Ok((file, path));
                }
            }
        }
    }
}

/// Also closes the file, which on some systems a test could not open otherwise.
fn fill(mut file: File, path: &Path, bytes: &[u8]) -> io::Result<()> {
    file.write_all(bytes).map_err(|error| unwritable(path, &error))
}

fn unwritable(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}

fn forget(gone: &Leftover) {
    interrupt::leftovers().retain(|leftover| leftover != gone);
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
