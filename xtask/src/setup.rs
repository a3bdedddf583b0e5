//! `cargo xtask setup`: installs the programs that judge our results, from conda-forge, into one folder.

use std::io::ErrorKind;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use spirv_kit_bench::paths;

/// Names, with the version where results depend on it.
const PACKAGES: &[&str] = &[
    "lua",
    "spirv-tools=2026.2",
    "spirv-headers=1.4.350.0",
    "glslang",
    "mesa-lavapipe",
    "libvulkan-loader",
    "libvulkan-headers",
];

pub(crate) fn run() -> Result<()> {
    let folder = paths::judges()?;
    // An environment records each package as conda-meta/NAME-VERSION-BUILD.json.
    let records = std::fs::read_dir(folder.join("conda-meta")).into_iter().flatten().flatten();
    let records: Vec<String> = records.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let is_installed = |package: &&str| {
        let prefix = format!("{}-", package.replace('=', "-"));
        records.iter().any(|record| record.starts_with(&prefix))
    };

    if !PACKAGES.iter().all(is_installed) {
        let status = Command::new("micromamba")
            .arg(if records.is_empty() { "create" } else { "install" })
            .args(["--yes", "--channel", "conda-forge", "--prefix"])
            .arg(&folder)
            .args(PACKAGES)
            .status();
        if status.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            bail!(
                "micromamba is not on PATH. Install it (https://mamba.readthedocs.io) and run this again, or install \
                 these conda-forge packages another way and set SPIRV_KIT_JUDGES to their folder: {}",
                PACKAGES.join(" ")
            );
        }
        ensure!(status.context("cannot start micromamba")?.success(), "micromamba could not install the judges");
    }
    println!("The judges are in {}", folder.display());
    Ok(())
}
