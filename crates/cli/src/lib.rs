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

mod batch;
mod claims;
mod commands;
mod explain;
mod flags;
mod folders;
mod host;
mod input;
mod output;
mod run_flags;
mod survey;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};
use clap::{Args, FromArgMatches};
use spirv_kit::diagnostic::printable;

use commands::{Command, Failure};
pub use flags::ValidatorFlags;
pub use host::{FileId, Host, MemoryHost, Stream, SystemHost, TestCommand};

/// Declares each command once: its variant, its name and its arguments.
macro_rules! tools {
    ($($variant:ident = $name:literal, $command:ident;)+) => {
        /// One of the commands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Tool {
            $(#[doc = concat!("`", $name, "`")] $variant,)+
        }

        impl Tool {
            /// Every command.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name of its executable.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }

            /// All its flags, from which a packager can make shell completions and manual pages.
            pub fn definition(self) -> clap::Command {
                match self {
                    $(Self::$variant => commands::$command::document(parser::<commands::$command>($name)),)+
                }
            }

            /// Parses the arguments that follow the command's name. A mistake in them is reported when it runs.
            // Inlining leaves each executable with its own command alone, and so it starts sooner.
            #[inline(always)]
            pub fn parse(self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Invocation {
                let args = args.into_iter().map(Into::into).collect();
                match self {
                    $(Self::$variant => parse::<commands::$command>($name, args),)+
                }
            }
        }
    };
}

tools! {
    As = "spirv-as", Assemble;
    Dis = "spirv-dis", Disassemble;
    Val = "spirv-val", Validate;
    Opt = "spirv-opt", Optimize;
    Link = "spirv-link", Link;
    Reduce = "spirv-reduce", Reduce;
    Fuzz = "spirv-fuzz", Fuzz;
    Diff = "spirv-diff", Diff;
    Cfg = "spirv-cfg", Cfg;
    Lint = "spirv-lint", Lint;
    Objdump = "spirv-objdump", Objdump;
    Headers = "spirv-headers", Headers;
    Spvc = "spvc", Spvc;
    SpirvCross = "spirv-cross", SpirvCross;
}

impl Tool {
    /// The command whose executable is `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|tool| tool.name() == name)
    }

    /// Runs the command as this process.
    #[inline(always)]
    pub fn main(self) -> ExitCode {
        self.parse(std::env::args_os().skip(1)).run(&SystemHost).into()
    }
}

fn parser<C: Args>(name: &'static str) -> clap::Command {
    C::augment_args(
        clap::Command::new(name).version(concat!("(spirv-kit) ", env!("CARGO_PKG_VERSION"))).args_override_self(true),
    )
}

fn parse<C: Command + Args + FromArgMatches + 'static>(name: &'static str, args: Vec<OsString>) -> Invocation {
    let mut parser = parser::<C>(name).no_binary_name(true);
    let args = C::respell(&parser, args).into_iter().filter_map(|arg| plain_switch(&parser, arg)).collect::<Vec<_>>();
    let mistake_status = C::mistake_status(&args);
    let matches = parser.try_get_matches_from_mut(&args).or_else(|usage| {
        match (usage.kind() == clap::error::ErrorKind::DisplayHelp).then(C::help_ending).flatten() {
            Some(ending) => parser.after_help(ending).try_get_matches_from(args),
            None => Err(usage),
        }
    });
    let command = matches.and_then(|mut matches| C::from_arg_matches_mut(&mut matches));
    Invocation { command: command.map(|command| Box::new(command) as _).map_err(printable_usage), mistake_status }
}

/// A mistake quotes its argument, which a shell's `*` may have taken from any file's name.
fn printable_usage(mut usage: clap::Error) -> clap::Error {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue] {
        if let Some(ContextValue::String(quoted)) = usage.get(kind)
            && let std::borrow::Cow::Owned(escaped) = printable(quoted)
        {
            usage.insert(kind, ContextValue::String(escaped));
            // The tip quotes it once more.
            usage.remove(ContextKind::Suggested);
        }
    }
    usage
}

/// SPIRV-Tools also takes a switch as `--name=true`, or as `--name=false`, which is as good as none.
fn plain_switch(parser: &clap::Command, arg: OsString) -> Option<OsString> {
    let is_switch =
        |long| parser.get_arguments().any(|flag| flag.get_long() == Some(long) && !flag.get_action().takes_values());
    match arg.to_str().and_then(|text| text.strip_prefix("--")?.split_once('=')) {
        Some((long, value @ ("true" | "false"))) if is_switch(long) => {
            (value == "true").then(|| format!("--{long}").into())
        }
        _ => Some(arg),
    }
}

/// A parsed command line, which can run any number of times.
pub struct Invocation {
    command: Result<Box<dyn Command>, clap::Error>,
    mistake_status: u8,
}

impl std::fmt::Debug for Invocation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Invocation").field("mistake", &self.command.as_ref().err()).finish_non_exhaustive()
    }
}

impl Invocation {
    /// Runs the command and gives its exit status.
    pub fn run(&self, host: &dyn Host) -> u8 {
        let outcome = match &self.command {
            Ok(command) => command.run(host),
            Err(usage) => show_usage(usage, host).map_err(|failure| failure.with_status(self.mistake_status)),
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
