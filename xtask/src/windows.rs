//! `cargo xtask windows`: builds the commands for Windows with MinGW, and runs their tests under Wine.

use std::process::Command;

use anyhow::{Result, ensure};
use spirv_kit_bench::paths;

use crate::capi::output;

const TARGET: &str = "x86_64-pc-windows-gnu";

pub(crate) fn run() -> Result<()> {
    output(Command::new("rustup").args(["target", "add", TARGET]))?;
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(paths::root()).args(["test", "--locked", "--package", "spirv-kit-cli", "--tests"]);
    cargo.args(["--no-fail-fast", "--target", TARGET]).env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine");
    cargo.env("WINEPREFIX", paths::root().join("target").join(TARGET).join("wine")).env("WINEDEBUG", "-all");
    // Wine would offer to download .NET and a browser, and add menu entries.
    cargo.env("WINEDLLOVERRIDES", "mscoree,mshtml=;winemenubuilder.exe=d");
    ensure!(cargo.status()?.success(), "a test fails under Wine");
    Ok(())
}
