//! `cargo xtask dist`: packs what the installer installs into an archive, and uses that outside the checkout.

mod training;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use spirv_kit_bench::paths;
use spirv_kit_cli::Tool;

use crate::capi::output;
use crate::{cmake, package};

const GUIDED_PROFILE: &str = "dist";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The Cargo profile to build. Only `dist` is profile-guided
    #[arg(long, default_value = GUIDED_PROFILE)]
    profile: String,
}

fn pack(name: &str, arguments: &Arguments) -> Result<PathBuf> {
    let is_guided = arguments.profile == GUIDED_PROFILE;
    let cargo_flags = if is_guided { training::train(GUIDED_PROFILE)?.into() } else { Vec::new() };
    let staging = tempfile::tempdir()?;
    let prefix = staging.path().join(name);
    spirv_kit_install::install(&spirv_kit_install::Arguments {
        prefix: prefix.clone(),
        profile: arguments.profile.clone(),
        target: None,
        target_dir: None,
        skip: Vec::new(),
        cargo_flags,
    })?;
    for file in ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(paths::root().join(file), prefix.join(file))?;
    }
    fs::create_dir(prefix.join("docs"))?;
    for page in fs::read_dir(paths::root().join("docs"))? {
        let page = page?;
        fs::copy(page.path(), prefix.join("docs").join(page.file_name()))?;
    }

    let folder = paths::root().join("target/archives");
    fs::create_dir_all(&folder)?;
    let archive = folder.join(format!("{name}.tar.gz"));
    output(Command::new("tar").arg("-czf").arg(&archive).arg(name).current_dir(&staging))?;
    Ok(archive)
}

/// The folder that was packed is gone by now, so nothing can work by a path into it.
fn check(archive: &Path, name: &str) -> Result<()> {
    let elsewhere = tempfile::tempdir()?;
    output(Command::new("tar").arg("-xzf").arg(archive).current_dir(&elsewhere))?;
    let prefix = elsewhere.path().join(name);
    package::run_every_command(&prefix, paths::root())?;
    for tool in Tool::ALL.iter().map(|tool| tool.name()) {
        for file in [format!("man/man1/{tool}.1"), format!("fish/vendor_completions.d/{tool}.fish")] {
            ensure!(prefix.join("share").join(&file).is_file(), "the archive lacks share/{file}");
        }
    }
    cmake::use_installed(&prefix)
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let name = format!("spirv-kit-{}-{}-{}", env!("CARGO_PKG_VERSION"), std::env::consts::OS, std::env::consts::ARCH);
    let archive = pack(&name, arguments)?;
    check(&archive, &name)?;
    println!("The archive is {}", archive.display());
    Ok(())
}
