//! The commands of spirv-kit: argument parsing, input, output and errors, and no logic of SPIR-V.
//!
//! A command touches the world only through a [`Host`], so tests run the real thing in process:
//!
//! ```
//! use spirv_kit_cli::{MemoryHost, Tool};
//!
//! let host = MemoryHost::default().with_file("in.spvasm", "OpCapability Shader");
//! let status = Tool::Dis.parse(["--no-header", "--no-indent", "in.spvasm"]).run(&host);
//! assert_eq!((status, host.stdout()), (0, b"OpCapability Shader\n".to_vec()));
//! ```

mod commands;
mod flags;
mod host;
mod input;
mod origin;
mod output;
mod transcript;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Args, FromArgMatches};

use commands::{Command, Failure};
pub use flags::ValidatorFlags;
pub use host::{Host, MemoryHost, Stream, SystemHost, TestCommand};

/// One of the commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tool {
    /// `spirv-as`
    As,
    /// `spirv-dis`
    Dis,
    /// `spirv-val`
    Val,
    /// `spirv-opt`
    Opt,
    /// `spirv-link`
    Link,
    /// `spirv-reduce`
    Reduce,
    /// `spirv-fuzz`
    Fuzz,
    /// `spirv-headers`
    Headers,
    /// `spvc`
    Spvc,
}

impl Tool {
    /// Every command.
    pub const ALL: &[Self] =
        &[Self::As, Self::Dis, Self::Val, Self::Opt, Self::Link, Self::Reduce, Self::Fuzz, Self::Headers, Self::Spvc];

    /// The name of its executable.
    pub fn name(self) -> &'static str {
        match self {
            Self::As => "spirv-as",
            Self::Dis => "spirv-dis",
            Self::Val => "spirv-val",
            Self::Opt => "spirv-opt",
            Self::Link => "spirv-link",
            Self::Reduce => "spirv-reduce",
            Self::Fuzz => "spirv-fuzz",
            Self::Headers => "spirv-headers",
            Self::Spvc => "spvc",
        }
    }

    /// The command whose executable is `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|tool| tool.name() == name)
    }

    /// Parses the arguments that follow the command's name. A mistake in them is reported when it runs.
    pub fn parse(self, args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> Invocation {
        let parser = clap::Command::new(self.name())
            .version(concat!("(spirv-kit) ", env!("CARGO_PKG_VERSION")))
            .no_binary_name(true)
            .args_override_self(true);
        Invocation(match self {
            Self::As => parse::<commands::Assemble>(parser, args),
            Self::Dis => parse::<commands::Disassemble>(parser, args),
            Self::Val => parse::<commands::Validate>(parser, args),
            Self::Opt => parse::<commands::Optimize>(parser, commands::Optimize::mark_passes(args)),
            Self::Link => parse::<commands::Link>(parser, args),
            Self::Reduce => parse::<commands::Reduce>(parser, args),
            Self::Fuzz => parse::<commands::Fuzz>(parser, args),
            Self::Headers => parse::<commands::Headers>(parser, args),
            Self::Spvc => parse::<commands::Spvc>(parser, commands::Spvc::respell(args)),
        })
    }

    /// Runs the command as this process.
    pub fn main(self) -> ExitCode {
        self.parse(std::env::args_os().skip(1)).run(&SystemHost).into()
    }
}

fn parse<C: Command + Args + FromArgMatches + 'static>(
    parser: clap::Command,
    args: impl IntoIterator<Item = impl Into<OsString> + Clone>,
) -> Result<Box<dyn Command>, clap::Error> {
    let mut matches = C::augment_args(parser).try_get_matches_from(args)?;
    Ok(Box::new(C::from_arg_matches_mut(&mut matches)?))
}

/// A parsed command line, which can run any number of times.
pub struct Invocation(Result<Box<dyn Command>, clap::Error>);

impl Invocation {
    /// Runs the command and gives its exit status.
    pub fn run(&self, host: &dyn Host) -> u8 {
        let outcome = match &self.0 {
            Ok(command) => command.run(host),
            Err(usage) => show_usage(usage, host),
        };
        outcome.map_or_else(|failure| failure.report(host), |()| 0)
    }
}

/// Prints help, the version or a mistake in the arguments.
fn show_usage(usage: &clap::Error, host: &dyn Host) -> Result<(), Failure> {
    let stream = if usage.use_stderr() { Stream::Stderr } else { Stream::Stdout };
    let text = if host.has_color(stream) { usage.render().ansi().to_string() } else { usage.render().to_string() };
    output::print(host, stream, text.as_bytes())?;
    if usage.use_stderr() { Err(Failure::reported()) } else { Ok(()) }
}
