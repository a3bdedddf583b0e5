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

pub(crate) fn run(task: &str, arguments: &Arguments) -> Result<()> {
    let cargo = |verb: &str, package: &str| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(paths::root()).args([verb, "--profile", &arguments.profile, "--package", package]);
        cargo
    };
    // Only the table of whole processes needs the commands, and linking them takes a while.
    if task == "bench" && !arguments.rest.iter().any(|argument| argument.ends_with("library")) {
        ensure!(cargo("build", "spirv-kit-cli").status()?.success(), "the commands do not build");
    }
    let has = |words: &[&str]| arguments.rest.iter().any(|argument| words.contains(&argument.as_str()));
    let has_no_tool = arguments.rest.first().is_none_or(|first| first.starts_with('-'));
    let needs_peer =
        task == "bench" && !has(&["--ours-only", "--help"]) && (has_no_tool || has(&["glsl", "hlsl", "msl"]));
    ensure!(
        cargo("run", "spirv-kit-bench")
            .args(needs_peer.then_some("--features=spirv-cross"))
            .args(["--", task])
            .args(&arguments.rest)
            .status()?
            .success(),
        "{task} failed"
    );
    Ok(())
}
