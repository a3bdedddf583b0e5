//! `spirv-cross`: `spvc` with the conventions of its namesake, for scripts that switch by `PATH`.

use std::ffi::OsString;

use super::{Command, Failure, Spvc};
use crate::host::Host;

pub(crate) struct SpirvCross(Spvc);

impl clap::Args for SpirvCross {
    fn augment_args(parser: clap::Command) -> clap::Command {
        Spvc::augment_args(parser)
            .about("Translate a SPIR-V module as spvc does, but validate nothing, and keep SPIRV-Cross's slots, names and shader model")
            .mut_arg("no_validate", |flag| flag.help("Do not validate the module even with --source-env"))
    }

    fn augment_args_for_update(parser: clap::Command) -> clap::Command {
        Self::augment_args(parser)
    }
}

impl clap::FromArgMatches for SpirvCross {
    fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(Spvc { follows_spirv_cross: true, ..Spvc::from_arg_matches(matches)? }))
    }

    fn update_from_arg_matches(&mut self, matches: &clap::ArgMatches) -> Result<(), clap::Error> {
        self.0.update_from_arg_matches(matches)
    }
}

impl Command for SpirvCross {
    fn respell(parser: &clap::Command, args: Vec<OsString>) -> Vec<OsString> {
        let args = args.into_iter().map(|arg| if arg == "--help-all" { "--help".into() } else { arg });
        Spvc::respell(parser, args.collect())
    }

    fn run(&self, host: &dyn Host) -> Result<(), Failure> {
        self.0.run(host)
    }
}
