//! `cargo xtask setup`: installs the programs that judge our results, from conda-forge and Debian, into one folder.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use spirv_kit::grammar;
use spirv_kit_bench::paths;

/// Packages of conda-forge, with the version where results depend on it.
const PACKAGES: &[&str] =
    &["lua", "spirv-tools=2026.4", "glslang", "mesa-lavapipe", "libvulkan-loader", "libvulkan-headers"];

/// Packages of Debian unstable, with the Vulkan SDK release that each must be from, if any. conda-forge's are older.
const DEBIAN_PACKAGES: &[(&str, &str)] = &[
    ("spirv-headers", grammar::RELEASE),
    ("spirv-cross", "1.4.357.0"),
    ("libspirv-cross-c-shared-dev", "1.4.357.0"),
    ("vkd3d-compiler", ""),
];

pub(crate) fn run() -> Result<()> {
    let folder = paths::judges()?;
    install_from_conda(&folder, PACKAGES)?;
    unpack_from_debian(&paths::debian_judges()?)?;
    install_d3d(&folder.join("d3d"))?;
    crate::webgpu::dawn::install()?;
    println!("The judges are in {}", folder.display());
    Ok(())
}

fn install_d3d(folder: &Path) -> Result<()> {
    if folder.join("d3dcompile").exists() {
        return Ok(());
    }
    let status = Command::new(paths::root().join("xtask/setup-d3d")).arg(folder).status();
    let packages = "wine, wine64, gcc-mingw-w64-x86-64-win32 and npm";
    ensure!(
        status.context("cannot start xtask/setup-d3d")?.success(),
        "cannot set up FXC and DXC, which need {packages}"
    );
    Ok(())
}

fn unpack_from_debian(folder: &Path) -> Result<()> {
    let outdated = || {
        let versions = std::fs::read_to_string(folder.join("versions")).unwrap_or_default();
        DEBIAN_PACKAGES.iter().find(|(name, release)| {
            !versions.lines().any(|line| line.starts_with(&format!("{name}\t")) && line.contains(release))
        })
    };
    if outdated().is_none() {
        return Ok(());
    }
    let names = DEBIAN_PACKAGES.iter().map(|(name, _)| name);
    let status = Command::new(paths::root().join("xtask/unpack-debian")).arg(folder).args(names).status();
    ensure!(
        status.context("cannot start xtask/unpack-debian")?.success(),
        "cannot unpack the packages of Debian unstable"
    );
    if let Some((name, release)) = outdated() {
        bail!(
            "Debian unstable has moved on: its {name} is no longer that of SDK {release}. {} lists what it has, and \
             docs/extending.md says how to follow a new release",
            folder.join("versions").display()
        );
    }
    Ok(())
}

/// Installs packages of conda-forge into an environment, unless it has them.
pub(crate) fn install_from_conda(folder: &Path, packages: &[&str]) -> Result<()> {
    // An environment records each package as conda-meta/NAME-VERSION-BUILD.json.
    let records = std::fs::read_dir(folder.join("conda-meta")).into_iter().flatten().flatten();
    let records: Vec<String> = records.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let is_installed = |package: &&str| {
        let prefix = format!("{}-", package.replace('=', "-"));
        records.iter().any(|record| record.starts_with(&prefix))
    };

    if !packages.iter().all(is_installed) {
        let status = Command::new("micromamba")
            .arg(if records.is_empty() { "create" } else { "install" })
            .args(["--yes", "--channel", "conda-forge", "--prefix"])
            .arg(folder)
            .args(packages)
            .status();
        if status.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            bail!(
                "micromamba is not on PATH. Install it (https://mamba.readthedocs.io) and run this again, or install \
                 these conda-forge packages into {} another way: {}",
                folder.display(),
                packages.join(" ")
            );
        }
        ensure!(
            status.context("cannot start micromamba")?.success(),
            "micromamba could not install {}",
            packages.join(" ")
        );
    }
    Ok(())
}
