//! `cargo xtask windows`: builds the commands for Windows with MinGW, and runs their tests under Wine.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use spirv_kit_bench::paths;

use crate::capi::output;

const TARGET: &str = "x86_64-pc-windows-gnu";

/// Builds the library that older versions of Wine lack, into a folder that it gives.
fn supply_missing_library() -> Result<PathBuf> {
    let folder = paths::root().join("target").join(TARGET);
    std::fs::create_dir_all(&folder)?;
    let mut gcc = Command::new("x86_64-w64-mingw32-gcc");
    gcc.args(["-shared", "-Wall", "-Wextra", "-Werror", "-o"]).arg(folder.join("bcryptprimitives.dll"));
    output(gcc.arg(paths::root().join("xtask/drivers/bcryptprimitives.c")))?;
    Ok(folder)
}

pub(crate) fn run() -> Result<()> {
    output(Command::new("rustup").args(["target", "add", TARGET]))?;
    let folder = supply_missing_library()?;
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(paths::root()).args(["test", "--locked", "--package", "spirv-kit-cli", "--tests"]);
    cargo.args(["--no-fail-fast", "--target", TARGET]).env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine");
    cargo.env("WINEPREFIX", folder.join("wine")).env("WINEPATH", &folder).env("WINEDEBUG", "-all");
    // Wine would offer to download .NET and a browser, and add menu entries.
    cargo.env("WINEDLLOVERRIDES", "mscoree,mshtml=;winemenubuilder.exe=d");
    ensure!(cargo.status()?.success(), "a test fails under Wine");
    Ok(())
}
