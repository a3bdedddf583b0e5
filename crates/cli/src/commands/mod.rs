//! The commands, a file each, and how they fail.

mod assemble;
mod cfg;
mod diff;
mod disassemble;
mod fuzz;
mod headers;
mod interest;
mod link;
mod lint;
mod objdump;
mod optimize;
mod reduce;
mod spvc;
mod validate;

use std::ffi::OsString;

use spirv_kit::Diagnostic;

pub(crate) use assemble::Assemble;
pub(crate) use cfg::Cfg;
pub(crate) use diff::Diff;
pub(crate) use disassemble::Disassemble;
pub(crate) use fuzz::Fuzz;
pub(crate) use headers::Headers;
pub(crate) use link::Link;
pub(crate) use lint::Lint;
pub(crate) use objdump::Objdump;
pub(crate) use optimize::Optimize;
pub(crate) use reduce::Reduce;
pub(crate) use spvc::{SpirvCross, Spvc};
pub(crate) use validate::Validate;

use crate::host::{Host, Stream};

/// Parsed arguments that know how to run.
pub(crate) trait Command: Send + Sync {
    fn run(&self, host: &dyn Host) -> Result<(), Failure>;

    /// Turns the spellings that the parser has no form for into ones that it has.
    fn respell(_parser: &clap::Command, args: Vec<OsString>) -> Vec<OsString>
    where
        Self: Sized,
    {
        args
    }

    /// The exit status if these arguments do not parse.
    fn mistake_status(_args: &[OsString]) -> u8
    where
        Self: Sized,
    {
        1
    }

    /// What ends the help. It is made only when the help is shown.
    fn help_ending() -> Option<String>
    where
        Self: Sized,
    {
        None
    }

    /// Adds the flags that only `respell` knows, for the tools that list flags.
    fn document(parser: clap::Command) -> clap::Command
    where
        Self: Sized,
    {
        parser
    }
}

/// Why a command stops, and with which exit status.
pub(crate) struct Failure {
    pub(crate) problems: Vec<Diagnostic>,
    status: u8,
}

impl Failure {
    /// A failure about which everything has been said.
    pub(crate) fn reported() -> Self {
        Vec::new().into()
    }

    pub(crate) fn with_status(self, status: u8) -> Self {
        Self { status, ..self }
    }

    /// Prints the problems and gives the exit status.
    pub(crate) fn report(self, host: &dyn Host) -> u8 {
        for problem in &self.problems {
            let color = host.has_color(Stream::Stderr);
            // If standard error is gone, the exit status is all that is left to tell.
            let _ = host.print(Stream::Stderr, format!("{}\n", problem.render(color)).as_bytes());
        }
        self.status
    }
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(problems: Vec<Diagnostic>) -> Self {
        Self { problems, status: 1 }
    }
}

impl From<Diagnostic> for Failure {
    fn from(problem: Diagnostic) -> Self {
        vec![problem].into()
    }
}
