//! `spirv-diff`: what differs between two modules.

use std::ffi::OsString;
use std::path::PathBuf;

use spirv_kit::interp::{self, Comparison};
use spirv_kit::{Diagnostic, Module, diff};

use super::{Command, Failure};
use crate::claims::Claims;
use crate::host::{Host, Stream};
use crate::input::read_module;
use crate::output;
use crate::run_flags::{RUN, RunFlags};

/// The exit statuses of `--run`, where 0 is "same results".
const DIFFERENT: u8 = 1;
const CANNOT_TELL: u8 = 2;
const ERROR: u8 = 3;

/// Show the difference between two SPIR-V modules, with their ids matched by meaning
#[derive(clap::Args)]
#[command(mut_group(RUN, |group| group.requires("run")))]
pub(crate) struct Diff {
    /// The first module, whose ids the diff uses; `-` is standard input
    #[arg(value_name = "OLD")]
    old: PathBuf,
    /// The second module; `-` is standard input
    #[arg(value_name = "NEW")]
    new: PathBuf,
    /// Where to write the diff; `-` is standard output
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Colour standard output even if it is not a terminal
    #[arg(long)]
    color: bool,
    /// Never use colour, even with --color
    #[arg(long)]
    no_color: bool,
    /// Do not line up the opcodes
    #[arg(long)]
    no_indent: bool,
    /// Leave out the comments that show the headers
    #[arg(long)]
    no_header: bool,
    /// After the diff, list each id that it shows beside that id in the second module
    #[arg(long)]
    with_id_map: bool,
    /// Do not match variables by their descriptor set and binding
    #[arg(long)]
    ignore_set_binding: bool,
    /// Do not match variables by their location
    #[arg(long)]
    ignore_location: bool,
    /// Run both modules and compare their results; exit with 0 for the same, 1 for different, 2 for "cannot tell" and
    /// 3 for an error
    #[arg(long)]
    run: bool,
    #[command(flatten)]
    running: RunFlags,
}

impl Command for Diff {
    fn run(&self, host: &dyn Host) -> Result<(), Failure> {
        if self.run {
            return match self.compare_results(host).map_err(|failure| failure.with_status(ERROR))? {
                Comparison::Same => Ok(()),
                Comparison::Different(_) => Err(Failure::reported().with_status(DIFFERENT)),
                Comparison::CannotTell(_) => Err(Failure::reported().with_status(CANNOT_TELL)),
            };
        }
        let [old, new] = self.read_both(host)?;
        self.write_diff(host, &old, &new)
    }

    fn mistake_status(args: &[OsString]) -> u8 {
        if args.iter().any(|arg| arg == "--run") { ERROR } else { 1 }
    }
}

impl Diff {
    /// Both modules, or the problems of both.
    fn read_both(&self, host: &dyn Host) -> Result<[Module; 2], Failure> {
        if output::is_standard_stream(&self.old) && output::is_standard_stream(&self.new) {
            return Err(Diagnostic::error("input-unreadable", "only one module can come from standard input").into());
        }
        let mut claims = Claims::new(host);
        claims.read([&self.old, &self.new]);
        claims.read(self.running.files());
        claims.write(&self.output, &self.old)?;
        if let Some(path) = &self.running.save_inputs {
            claims.write(path, &self.new)?;
        }

        match [&self.old, &self.new].map(|path| read_module(host, path)) {
            [Ok(old), Ok(new)] => Ok([old, new]),
            outcomes => {
                let failures = outcomes.into_iter().filter_map(Result::err);
                Err(Vec::from_iter(failures.flat_map(|failure| failure.problems)).into())
            }
        }
    }

    fn compare_results(&self, host: &dyn Host) -> Result<Comparison, Failure> {
        let [old, new] = self.read_both(host)?;
        let report = interp::examine(&old, &new, &self.running.options(host, &old)?);
        let mut text = format!("{report}\n");
        if let Comparison::Different(difference) = &report.comparison {
            text.extend(self.running.show_inputs(host, &old, difference)?.map(|inputs| inputs + "\n"));
        }
        output::write(host, &self.output, text.as_bytes())?;
        Ok(report.comparison)
    }

    fn write_diff(&self, host: &dyn Host, old: &Module, new: &Module) -> Result<(), Failure> {
        let mut options = diff::Options::default();
        options.header = !self.no_header;
        options.indent = !self.no_indent;
        options.ignore_set_binding = self.ignore_set_binding;
        options.ignore_location = self.ignore_location;
        let diff = diff::diff(old, new, &options);
        if !diff.is_renumbered() {
            let message = "ids are compared by number, since an unknown instruction may refer to some";
            let warning = Diagnostic::warning("diff-ids-kept", message).with_file(self.new.display().to_string());
            Failure::from(warning).report(host);
        }

        let wants_color = !self.no_color && (self.color || host.has_color(Stream::Stdout));
        let mut text = diff.to_text(wants_color && output::is_standard_stream(&self.output));
        if self.with_id_map {
            text.extend_from_slice(diff.id_table().as_bytes());
        }
        output::write(host, &self.output, &text)
    }
}
