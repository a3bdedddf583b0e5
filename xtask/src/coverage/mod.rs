//! `cargo xtask coverage`: runs `cargo test --workspace`, and measures which lines of each library crate it reaches.

mod report;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use spirv_kit_bench::paths;

use crate::capi::output;
use crate::setup;
use report::CrateCoverage;

/// The share of each crate's lines that the tests must reach.
const FLOOR_PERCENT: f64 = 85.0;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// List the lines of these crates, such as `val`, that no test reaches
    #[arg(long, value_name = "CRATE", num_args = 1..)]
    uncovered: Vec<String>,
    /// Run no tests, and report on the last run. Its sources must not have changed
    #[arg(long)]
    reuse: bool,
}

/// The folder with `llvm-cov` and `llvm-profdata`. They read only the formats of their own major version of LLVM.
pub(crate) fn llvm_tools() -> Result<PathBuf> {
    let about_rustc = output(Command::new("rustc").arg("-vV"))?;
    let version = about_rustc.lines().find_map(|line| line.strip_prefix("LLVM version: "));
    let major = version.and_then(|version| version.split('.').next()).context("rustc names no version of LLVM")?;
    let folder = paths::judges()?.with_file_name(format!("llvm-{major}"));
    if !folder.join("bin/llvm-cov").exists() {
        setup::install_from_conda(&folder, &[&format!("llvm-tools={major}")])?;
    }
    Ok(folder.join("bin"))
}

/// `cargo test --workspace`, whose processes write their counts into `counts`.
fn cargo_test(target: &Path, counts: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(paths::root()).args(["test", "--workspace", "--locked", "--target-dir"]).arg(target);
    cargo.env("RUSTC_WORKSPACE_WRAPPER", paths::root().join("xtask/instrument"));
    // With `%m`, all processes of one executable add to one file.
    cargo.env("LLVM_PROFILE_FILE", counts.join("%m.profraw"));
    cargo
}

/// Builds the tests, and gives their executables and those of the commands and the C library that they use.
fn build_tests(target: &Path) -> Result<Vec<String>> {
    // A build script runs only when it is out of date, so what it reaches must not count.
    let discarded = tempfile::tempdir()?;
    let mut cargo = cargo_test(target, discarded.path());
    let messages =
        output(cargo.args(["--no-run", "--message-format=json-render-diagnostics"]).stderr(Stdio::inherit()))?;
    let messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    Ok(messages.filter_map(|message| Some(linked_file(&message)?.to_owned())).collect())
}

/// The executable or shared library that a message of Cargo's says was built.
fn linked_file(message: &Value) -> Option<&str> {
    let is_shared_library = message["target"]["crate_types"][0] == "cdylib";
    if is_shared_library { message["filenames"][0].as_str() } else { message["executable"].as_str() }
}

/// Runs the tests, and gives each line's count in the format of LCOV.
fn measure(target: &Path) -> Result<String> {
    let tools = llvm_tools()?;
    let executables = build_tests(target)?;
    let counts = tempfile::tempdir_in(target)?;
    ensure!(cargo_test(target, counts.path()).arg("--no-fail-fast").status()?.success(), "a test fails");

    let merged = target.join("tests.profdata");
    output(
        Command::new(tools.join("llvm-profdata")).args(["merge", "--sparse", "-o"]).arg(&merged).arg(counts.path()),
    )?;
    let mut export = Command::new(tools.join("llvm-cov"));
    export.args(["export", "--format=lcov", "--skip-functions", "--instr-profile"]).arg(&merged);
    export.args(executables.iter().map(|executable| format!("--object={executable}")));
    output(&mut export)
}

/// Prints a row for each crate, and gives the names of those under the floor.
fn print_table(crates: &[CrateCoverage]) -> Vec<&str> {
    let mut under_floor = Vec::new();
    println!("{:12}{:>8}{:>10}{:>8}", "crate", "lines", "reached", "share");
    for coverage in crates {
        let is_too_low = coverage.percent() < FLOOR_PERCENT;
        under_floor.extend(is_too_low.then_some(coverage.name.as_str()));
        let remark = if is_too_low { "  too low" } else { "" };
        let CrateCoverage { name, lines, reached, .. } = coverage;
        println!("{name:12}{lines:>8}{reached:>10}{:>7.1}%{remark}", coverage.percent());
    }
    under_floor
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let target = paths::root().join("target/coverage");
    let record = target.join("tests.lcov");
    if !arguments.reuse {
        fs::write(&record, measure(&target)?)?;
    }
    let lcov = fs::read_to_string(&record).context("there is no earlier run to reuse")?;
    let crates = report::by_crate(&lcov, &paths::root().join("crates"))?;
    ensure!(!crates.is_empty(), "{} has no line of any crate", record.display());

    for name in &arguments.uncovered {
        let coverage = crates.iter().find(|coverage| coverage.name == *name);
        println!("{}", coverage.with_context(|| format!("no crate is named {name}"))?.uncovered);
    }
    let under_floor = print_table(&crates);
    ensure!(
        under_floor.is_empty(),
        "the tests reach under {FLOOR_PERCENT}% of some crates; `cargo xtask coverage --reuse --uncovered {}` lists \
         the lines",
        under_floor.join(" ")
    );
    Ok(())
}
