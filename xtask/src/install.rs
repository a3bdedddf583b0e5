//! `cargo xtask install`: the commands, the C library, its headers, and packages by which build systems find it.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap_complete::Shell;
use spirv_kit_bench::paths;
use spirv_kit_cli::Tool;
use walkdir::WalkDir;

const CMAKE_PACKAGES: [&str; 3] = ["SPIRV-Tools", "SPIRV-Tools-opt", "SPIRV-Tools-link"];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The folder that gets bin/, include/, lib/ and share/
    #[arg(long, value_name = "DIR")]
    pub(crate) prefix: PathBuf,
    /// The Cargo profile to build
    #[arg(long, default_value = "release")]
    pub(crate) profile: String,
}

/// Renaming a finished copy into place leaves a program that is running, or a failed install, with the old file.
fn put(from: &Path, to: &Path) -> Result<()> {
    let copy = || -> Result<()> {
        let folder = to.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let draft = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
        fs::copy(from, &draft)?;
        Ok(draft.persist(to)?)
    };
    copy().with_context(|| format!("cannot install {}", to.display()))
}

fn put_folder(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from) {
        let path = entry?.into_path();
        if path.is_file() {
            put(&path, &to.join(path.strip_prefix(from)?))?;
        }
    }
    Ok(())
}

/// A manual page and shell completions for each command.
fn write_help(share: &Path) -> Result<()> {
    let shells = [
        (Shell::Bash, "bash-completion/completions"),
        (Shell::Fish, "fish/vendor_completions.d"),
        (Shell::Zsh, "zsh/site-functions"),
    ];
    let made = |folder: &str| fs::create_dir_all(share.join(folder)).map(|()| share.join(folder));
    for tool in Tool::ALL {
        clap_mangen::generate_to(tool.definition(), made("man/man1")?)?;
        for (shell, folder) in shells {
            clap_complete::generate_to(shell, &mut tool.definition(), tool.name(), made(folder)?)?;
        }
    }
    Ok(())
}

pub(crate) fn run(Arguments { prefix, profile }: &Arguments) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(paths::root()).args([
        "build",
        "--profile",
        profile,
        "--package",
        "spirv-kit-cli",
        "--package",
        "spirv-kit-capi",
    ]);
    ensure!(cargo.status()?.success(), "the build failed");

    // This program lies in a profile's folder too.
    let built = std::env::current_exe()?
        .ancestors()
        .nth(2)
        .context("xtask is not in a target folder")?
        .join(if profile == "dev" { "debug" } else { profile });
    let commands = Tool::ALL.iter().map(|tool| ("bin", format!("{}{EXE_SUFFIX}", tool.name())));
    let libraries =
        [format!("{DLL_PREFIX}spirv_kit_c{DLL_SUFFIX}"), "libspirv_kit_c.a".to_owned()].map(|name| ("lib", name));
    commands
        .chain(libraries)
        .try_for_each(|(folder, name)| put(&built.join(&name), &prefix.join(folder).join(name)))?;

    let capi = paths::root().join("crates/capi");
    put_folder(&capi.join("include"), &prefix.join("include"))?;
    for name in ["SPIRV-Tools.pc", "spirv-kit.pc"] {
        put(&capi.join("package/SPIRV-Tools.pc"), &prefix.join("lib/pkgconfig").join(name))?;
    }
    for name in CMAKE_PACKAGES {
        put(&capi.join("package/Config.cmake"), &prefix.join(format!("lib/cmake/{name}/{name}Config.cmake")))?;
    }
    write_help(&prefix.join("share"))?;
    println!("Installed into {}.", prefix.display());
    Ok(())
}
