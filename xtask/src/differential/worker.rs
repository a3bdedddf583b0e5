//! The reference validator in a child process, so that a mutant that crashes or hangs it costs only that mutant.
//!
//! Requests and answers are lines of JSON.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::{Context, Result};
use spirv_kit_bench::reference::Reference;

/// Far longer than any ordinary module takes.
const PATIENCE: Duration = Duration::from_secs(10);

/// Acceptance, or the message of a refusal.
pub(super) type Verdict = Result<(), String>;

/// The child's side.
pub(crate) fn serve() -> Result<()> {
    let reference = Reference::load()?;
    for request in io::stdin().lines() {
        let (flags, words): (Vec<String>, Vec<u32>) = serde_json::from_str(&request?)?;
        println!("{}", serde_json::to_string(&reference.judge(&flags)?.validate(&words))?);
    }
    Ok(())
}

/// The parent's side.
pub(super) struct Worker {
    child: Child,
    requests: ChildStdin,
    answers: Receiver<String>,
}

impl Worker {
    pub(super) fn start() -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("reference-worker").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().context("cannot start the reference's process")?;
        let (requests, output) = child.stdin.take().zip(child.stdout.take()).context("the child has no pipes")?;
        let (sender, answers) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok(Self { child, requests, answers })
    }

    /// The reference's verdict, or `None` if it gives none.
    pub(super) fn validate(&mut self, flags: &[String], words: &[u32]) -> Result<Option<Verdict>> {
        let request = serde_json::to_string(&(flags, words))? + "\n";
        let answer =
            self.requests.write_all(request.as_bytes()).ok().and_then(|()| self.answers.recv_timeout(PATIENCE).ok());
        let Some(answer) = answer else {
            *self = Self::start()?;
            return Ok(None);
        };
        Ok(Some(serde_json::from_str(&answer)?))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Either fails only if the child is already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
