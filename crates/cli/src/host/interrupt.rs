//! Ends the process tidily on a signal: no test keeps running, and no temporary file stays.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

/// What must not outlive the process.
#[derive(Debug, PartialEq)]
pub(super) enum Leftover {
    File(PathBuf),
    /// A test and all that it started, by the test's process id.
    ProcessGroup(u32),
}

/// An interrupt takes both locks and never gives them back, so that nothing new begins.
static LEFTOVERS: Mutex<Vec<Leftover>> = Mutex::new(Vec::new());
static WRITING: RwLock<()> = RwLock::new(());

/// Make a leftover while holding this list, so that no interrupt comes before it is entered.
pub(super) fn leftovers() -> MutexGuard<'static, Vec<Leftover>> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An interrupt waits until this is dropped.
pub(super) fn postpone() -> RwLockReadGuard<'static, ()> {
    WRITING.read().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
pub(super) use unix::watch;

#[cfg(not(unix))]
pub(super) fn watch() -> std::io::Result<()> {
    Ok(())
}

#[cfg(unix)]
mod unix {
    use std::io::{self, IsTerminal};
    use std::sync::Once;
    use std::time::{Duration, Instant};
    use std::{fs, process, thread};

    use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;

    use super::{Leftover, WRITING, leftovers};

    /// How long a test has to remove files of its own before it is killed.
    const GRACE: Duration = Duration::from_millis(500);

    /// From the first call on, a thread waits for the signals that ask a process to end.
    pub(in crate::host) fn watch() -> io::Result<()> {
        static STARTED: Once = Once::new();
        let mut outcome = Ok(());
        STARTED.call_once(|| outcome = start());
        outcome
    }

    fn start() -> io::Result<()> {
        // `nohup` takes the terminal away, and its wish to ignore a hang-up must hold.
        let hang_up = io::stderr().is_terminal().then_some(SIGHUP);
        let mut signals = Signals::new([SIGINT, SIGQUIT, SIGTERM].into_iter().chain(hang_up))?;
        thread::Builder::new().spawn(move || signals.forever().next().map(|signal| end(signal))).map(drop)
    }

    /// Whatever fails here has gone already, or cannot be helped.
    fn end(signal: i32) -> ! {
        let (leftovers, _writing) = (leftovers(), WRITING.write());
        let groups = leftovers.iter().filter_map(|leftover| match leftover {
            Leftover::ProcessGroup(id) => Pid::from_raw(id.cast_signed()),
            Leftover::File(_) => None,
        });
        groups.clone().for_each(|group| _ = kill_process_group(group, Signal::TERM));
        let asked = Instant::now();
        while asked.elapsed() < GRACE && groups.clone().any(|group| test_kill_process_group(group).is_ok()) {
            thread::sleep(Duration::from_millis(5));
        }
        groups.for_each(|group| _ = kill_process_group(group, Signal::KILL));
        for leftover in leftovers.iter() {
            if let Leftover::File(path) = leftover {
                _ = fs::remove_file(path);
            }
        }
        // Dying of the signal tells a shell to stop its script too.
        _ = signal_hook::low_level::emulate_default_handler(signal);
        process::exit(128 + signal)
    }
}
