//! Installs the commands, the C library, its headers, and the packages by which build systems find it.
//!
//! It is the only installer: `cargo xtask install` calls it, and so does `cmake --install`. What it writes can be moved
//! to another prefix.

mod files;
mod libraries;
mod packages;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use clap_complete::Shell;
use spirv_kit_cli::Tool;

/// What to install, and where.
#[derive(clap::Parser)]
pub struct Arguments {
    /// The folder that gets bin/, include/, lib/ and share/
    #[arg(long, value_name = "DIR")]
    pub prefix: PathBuf,
    /// The Cargo profile to build
    #[arg(long, default_value = "release")]
    pub profile: String,
    /// The Rust target to build for; name its C compiler in CC [default: this machine]
    #[arg(long, value_name = "TRIPLE")]
    pub target: Option<String>,
    /// Where Cargo builds [default: where it built the installer]
    #[arg(long, value_name = "DIR")]
    pub target_dir: Option<PathBuf>,
    /// Leave a part out
    #[arg(long, value_name = "PART")]
    pub skip: Vec<Part>,
    /// More flags for `cargo build`
    #[arg(last = true)]
    pub cargo_flags: Vec<OsString>,
}

/// What can be left out.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Part {
    /// The commands, with their manual pages and completions
    Commands,
    /// The headers of shaderc's spvc, of which some have the names of shaderc's own
    ShadercHeaders,
}

/// How a system names and links libraries.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Platform {
    Elf,
    Apple,
    WindowsMsvc,
    WindowsGnu,
}

impl Platform {
    fn of(target: Option<&str>) -> Self {
        let has = |part: &str, is_host: bool| target.map_or(is_host, |target| target.contains(part));
        match () {
            () if has("msvc", cfg!(target_env = "msvc")) => Self::WindowsMsvc,
            () if has("windows", cfg!(windows)) => Self::WindowsGnu,
            () if has("apple", cfg!(target_vendor = "apple")) => Self::Apple,
            () => Self::Elf,
        }
    }
}

fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// Has Cargo build what is wanted, and gives the folder that holds it.
fn build(arguments: &Arguments) -> Result<PathBuf> {
    let Arguments { profile, target, .. } = arguments;
    let target_dir = match &arguments.target_dir {
        Some(folder) => std::path::absolute(folder)?,
        // This program lies in a profile's folder too.
        None => std::env::current_exe()?.ancestors().nth(2).unwrap_or(workspace()).to_owned(),
    };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(workspace()).args(["build", "--package", "spirv-kit-capi", "--profile", profile]);
    if !arguments.skip.contains(&Part::Commands) {
        cargo.args(["--package", "spirv-kit-cli"]);
    }
    cargo.args(target.iter().flat_map(|target| ["--target", target]));
    cargo.arg("--target-dir").arg(&target_dir).args(&arguments.cargo_flags);
    ensure!(cargo.status()?.success(), "the build failed");
    Ok(target_dir.join(target.as_deref().unwrap_or_default()).join(if profile == "dev" { "debug" } else { profile }))
}

/// A command with its manual page and its shell completions.
fn install_command(tool: Tool, platform: Platform, built: &Path, prefix: &Path) -> Result<()> {
    let suffix = if matches!(platform, Platform::WindowsMsvc | Platform::WindowsGnu) { ".exe" } else { "" };
    let file = format!("{}{suffix}", tool.name());
    files::copy(&built.join(&file), &prefix.join("bin").join(file))?;

    let share = prefix.join("share");
    let made = |folder: &str| fs::create_dir_all(share.join(folder)).map(|()| share.join(folder));
    clap_mangen::generate_to(tool.definition(), made("man/man1")?)?;
    for (shell, folder) in [
        (Shell::Bash, "bash-completion/completions"),
        (Shell::Fish, "fish/vendor_completions.d"),
        (Shell::Zsh, "zsh/site-functions"),
    ] {
        clap_complete::generate_to(shell, &mut tool.definition(), tool.name(), made(folder)?)?;
    }
    Ok(())
}

/// Builds and installs.
///
/// # Errors
/// If the build fails, or a file cannot be written. No file is then left half written.
pub fn install(arguments: &Arguments) -> Result<()> {
    let prefix = &arguments.prefix;
    let platform = Platform::of(arguments.target.as_deref());
    let built = build(arguments)?;

    let tools = if arguments.skip.contains(&Part::Commands) { &[][..] } else { Tool::ALL };
    tools.iter().try_for_each(|&tool| install_command(tool, platform, &built, prefix))?;
    libraries::install(platform, &built, prefix)?;
    for entry in fs::read_dir(workspace().join("crates/capi/include"))? {
        let entry = entry?;
        let name = entry.file_name();
        let is_shadercs = name == "shaderc" || name == "spvc";
        if !is_shadercs || !arguments.skip.contains(&Part::ShadercHeaders) {
            files::copy_folder(&entry.path(), &prefix.join("include").join(name))?;
        }
    }
    packages::install(prefix, &Vec::from_iter(tools.iter().map(|tool| tool.name())))?;
    println!("Installed into {}.", prefix.display());
    Ok(())
}
