//! Ends the process tidily on a signal: no test keeps running, and no temporary file stays.
//!
//! A signal ends the process at once unless something has postponed it, and then the last to finish does. That takes
//! no thread, so it costs little and works where none can be started.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What must not outlive the process.
#[derive(Debug, PartialEq)]
pub(super) enum Leftover {
    File(PathBuf),
    /// A test and all that it started, by the test's process id.
    ProcessGroup(u32),
}

/// An interrupt takes this lock and never gives it back, so that nothing new begins.
static LEFTOVERS: Mutex<Vec<Leftover>> = Mutex::new(Vec::new());

/// Make a leftover while holding this list, so that no interrupt comes before it is entered.
pub(super) fn leftovers() -> MutexGuard<'static, Vec<Leftover>> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
pub(super) use unix::{postpone, watch};

#[cfg(not(unix))]
pub(super) fn postpone() -> std::io::Result<impl Sized> {
    Ok(())
}

#[cfg(not(unix))]
pub(super) fn watch() -> std::io::Result<()> {
    Ok(())
}

#[cfg(unix)]
mod unix {
    use std::io::{self, IsTerminal};
    use std::sync::atomic::Ordering::SeqCst;
    use std::sync::atomic::{AtomicBool, AtomicUsize};
    use std::sync::{Arc, Mutex, Once, OnceLock, PoisonError};
    use std::time::{Duration, Instant};
    use std::{fs, process, thread};

    use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    use signal_hook::flag;
    use signal_hook::iterator::Signals;

    use super::{Leftover, leftovers};

    /// How long a test has to remove files of its own before it is killed.
    const GRACE: Duration = Duration::from_millis(500);

    /// What the signal handlers share with the rest.
    ///
    /// A handler sets `received` and then reads `is_idle`, and [`postpone`] does the reverse, so at least one of them
    /// sees the other.
    struct Handlers {
        signals: Vec<i32>,
        /// The signal that has come, or zero.
        received: Arc<AtomicUsize>,
        /// Whether a handler may end the process.
        is_idle: Arc<AtomicBool>,
        postponements: Mutex<usize>,
    }

    impl Handlers {
        fn get() -> io::Result<&'static Self> {
            static HANDLERS: OnceLock<io::Result<Handlers>> = OnceLock::new();
            HANDLERS.get_or_init(Self::install).as_ref().map_err(|error| error.kind().into())
        }

        fn install() -> io::Result<Self> {
            let ignored = ignored_signals();
            let mut signals = vec![SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ];
            signals.retain(|&signal| ignored & bit_of(signal) == 0);
            let received = Arc::new(AtomicUsize::new(0));
            let is_idle = Arc::new(AtomicBool::new(true));
            for &signal in &signals {
                flag::register_usize(signal, received.clone(), signal as usize)?;
                flag::register_conditional_default(signal, is_idle.clone())?;
            }
            Ok(Self { signals, received, is_idle, postponements: Mutex::new(0) })
        }

        fn signal(&self) -> Option<i32> {
            Some(self.received.load(SeqCst) as i32).filter(|&signal| signal != 0)
        }
    }

    fn bit_of(signal: i32) -> u64 {
        1 << (signal - 1)
    }

    /// `nohup` and a shell's `&` ask that some signals be ignored, and a handler would undo that.
    fn ignored_signals() -> u64 {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
        // Only Linux tells. Elsewhere `nohup` shows in that it takes the terminal away.
        mask.unwrap_or_else(|| if io::stderr().is_terminal() { 0 } else { bit_of(SIGHUP) })
    }

    /// An interrupt waits until this is dropped.
    pub(in crate::host) struct Postponement(&'static Handlers);

    /// Does not return once a signal has come.
    pub(in crate::host) fn postpone() -> io::Result<Postponement> {
        let handlers = Handlers::get()?;
        let mut postponements = handlers.postponements.lock().unwrap_or_else(PoisonError::into_inner);
        *postponements += 1;
        handlers.is_idle.store(false, SeqCst);
        drop(postponements);
        let postponement = Postponement(handlers);
        if handlers.signal().is_some() {
            postponement.await_end();
        }
        Ok(postponement)
    }

    impl Postponement {
        /// After a signal: ends the process, or waits for the thread that will.
        fn await_end(self) -> ! {
            drop(self);
            loop {
                thread::park();
            }
        }
    }

    impl Drop for Postponement {
        fn drop(&mut self) {
            let mut postponements = self.0.postponements.lock().unwrap_or_else(PoisonError::into_inner);
            *postponements -= 1;
            if *postponements > 0 {
                return;
            }
            self.0.is_idle.store(true, SeqCst);
            if let Some(signal) = self.0.signal() {
                // Dying of the signal tells a shell to stop its script too.
                _ = signal_hook::low_level::emulate_default_handler(signal);
                process::exit(128 + signal);
            }
        }
    }

    /// From the first call on, a thread waits for a signal, and removes the leftovers before the process ends.
    pub(in crate::host) fn watch() -> io::Result<()> {
        static STARTED: Once = Once::new();
        let mut outcome = Ok(());
        STARTED.call_once(|| outcome = start_watching());
        outcome
    }

    fn start_watching() -> io::Result<()> {
        let mut signals = Signals::new(&Handlers::get()?.signals)?;
        let postponement = postpone()?;
        let watcher = move || {
            signals.forever().next();
            let leftovers = leftovers();
            remove(&leftovers);
            postponement.await_end()
        };
        thread::Builder::new().spawn(watcher).map(drop)
    }

    /// Whatever fails here has gone already, or cannot be helped.
    fn remove(leftovers: &[Leftover]) {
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
        for leftover in leftovers {
            if let Leftover::File(path) = leftover {
                _ = fs::remove_file(path);
            }
        }
    }
}
