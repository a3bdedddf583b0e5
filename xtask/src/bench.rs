//! `cargo xtask bench` and `cargo xtask scaling`: build crates/bench with optimization and hand over to it.

use std::process::Command;

use anyhow::{Result, ensure};
use spirv_kit_bench::paths;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(crate) struct Arguments {
    /// The Cargo profile to measure
    #[arg(long, default_value = "release")]
    profile: String,
    /// Passed on; `--help` lists them
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    rest: Vec<String>,
}

impl Arguments {
    fn has(&self, words: &[&str]) -> bool {
        self.rest.iter().any(|argument| words.contains(&argument.trim_start_matches("--table=")))
    }

    /// Whether one of these tables is chosen, or none is.
    fn may_print(&self, tables: &[&str]) -> bool {
        !self.has(&["--help"]) && (self.has(tables) || !self.rest.iter().any(|flag| flag.starts_with("--table")))
    }

    /// Each peer takes long to compile, so it is built only if a chosen row has it.
    fn peers(&self) -> impl Iterator<Item = &'static str> {
        let has_no_tool = self.rest.first().is_none_or(|first| first.starts_with('-'));
        let translates = has_no_tool || self.has(&["glsl", "hlsl", "msl"]);
        let peers = [
            ("--features=spirv-cross", self.may_print(&["library"]) && translates),
            (
                "--features=rust-peers",
                self.may_print(&["rust"]) && (translates || self.has(&["read", "write", "dis", "wgsl"])),
            ),
        ];
        let has_peers = !self.has(&["--ours-only"]);
        peers.into_iter().filter(move |(_, is_needed)| has_peers && *is_needed).map(|(flag, _)| flag)
    }
}

pub(crate) fn run(task: &str, arguments: &Arguments) -> Result<()> {
    let peers: Vec<_> = arguments.peers().filter(|_| task == "bench").collect();
    let cargo = |verb: &str| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(paths::root()).args([verb, "--profile", &arguments.profile, "--package=spirv-kit-bench"]);
        cargo.args(&peers);
        cargo
    };
    // Only the tables of whole processes need the commands, and linking them takes a while.
    if task == "bench" && arguments.may_print(&["process", "start-up"]) {
        ensure!(cargo("build").args(["--package=spirv-kit-cli", "--bins"]).status()?.success(), "the build failed");
    }
    let is_whole = task == "bench" && arguments.rest.is_empty() && arguments.profile == "release";
    let chart = is_whole.then_some("--chart=docs/speed.svg");
    ensure!(cargo("run").args(["--", task]).args(chart).args(&arguments.rest).status()?.success(), "{task} failed");
    Ok(())
}
