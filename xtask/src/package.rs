//! `cargo xtask package`: installs and packages the last commit as a user would, and uses the results elsewhere.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use spirv_kit_bench::paths;
use spirv_kit_cli::Tool;

use crate::capi::output;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The packages that are never published.
pub(crate) const DEVELOPMENT: [&str; 5] =
    ["spirv-kit-bench", "spirv-kit-examples", "spirv-kit-fuzz-targets", "spirv-kit-install", "xtask"];
const SHADER: &str = "test-data/examples/lighting.spvasm";

/// A job for each command, in order, and what it must print.
const JOBS: &[(&str, &str)] = &[
    ("spirv-as shader.spvasm -o shader.spv", ""),
    ("spirv-val shader.spv", ""),
    ("spirv-opt -O shader.spv -o fast.spv", ""),
    ("spirv-link fast.spv -o linked.spv", ""),
    ("spirv-fuzz --seed 1 linked.spv -o variant.spv", ""),
    ("spirv-reduce --step-limit 5 variant.spv -o small.spv -- test -s", ""),
    ("spirv-dis small.spv", "OpMemoryModel"),
    ("spirv-diff shader.spv fast.spv", "OpMemoryModel"),
    ("spirv-cfg --svg shader.spv", "OpReturn"),
    ("spirv-lint --deny-warnings shader.spv", ""),
    ("spirv-objdump --entrypoint shader.spv", "main"),
    ("spvc fast.spv --version 300 --es", "color = texture(albedo, "),
    ("spirv-cross fast.spv --hlsl", "tex2D"),
    ("spirv-headers core.json", ""),
];

const PROGRAM: &str = r#"use spirv_kit::{TargetEnv, binary, cross, opt, text, val};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = binary::read(&text::assemble(include_str!("shader.spvasm"), &Default::default())?)?;
    val::validate(&module, TargetEnv::Vulkan1_3)?;
    opt::Pipeline::performance().run(&mut module)?;
    print!("{}", cross::msl(&module, &Default::default())?.source);
    Ok(())
}
"#;

/// Runs each job with the commands in `prefix`, in a new folder. The inputs come from `checkout`.
pub(crate) fn run_every_command(prefix: &Path, checkout: &Path) -> Result<()> {
    let work = tempfile::tempdir()?;
    fs::copy(checkout.join(SHADER), work.path().join("shader.spvasm"))?;
    fs::copy(checkout.join("grammar/spirv.core.grammar.json"), work.path().join("core.json"))?;
    for tool in Tool::ALL {
        ensure!(JOBS.iter().any(|(line, _)| line.starts_with(tool.name())), "{} has no job", tool.name());
    }
    for (line, expected) in JOBS {
        let words = Vec::from_iter(line.split(' '));
        let printed = output(Command::new(prefix.join("bin").join(words[0])).args(&words[1..]).current_dir(&work))?;
        ensure!(printed.contains(expected), "`{line}` does not print {expected}");
    }
    ensure!(work.path().join("spirv.h").is_file(), "spirv-headers wrote no header");
    Ok(())
}

/// A temporary folder outside the checkout, with a clone and one target folder for every build.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn cargo(&self, folder: &str, line: &str) -> Command {
        println!("cargo {line}");
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(self.path(folder)).args(line.split(' ')).env("CARGO_TARGET_DIR", self.path("target"));
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
        cargo
    }

    /// Runs `cargo install --KIND SOURCE`, and then every job.
    fn install_and_use(&self, kind: &str, source: &str) -> Result<()> {
        let root = self.path(kind);
        let mut cargo = self.cargo("clone", &format!("install --locked --debug spirv-kit-cli --{kind}"));
        output(cargo.arg(source).arg("--root").arg(&root))?;
        run_every_command(&root, &self.path("clone"))
    }

    /// Unpacks the package of `crates/NAME`, which must have its README, its licences and every file but its tests.
    fn unpack(&self, name: &str) -> Result<(String, PathBuf)> {
        let package = if name == "kit" { "spirv-kit".to_owned() } else { format!("spirv-kit-{name}") };
        let archive = self.path(&format!("target/package/{package}-{VERSION}.crate"));
        output(Command::new("tar").arg("-xzf").arg(archive).current_dir(self.path("")))?;
        let folder = self.path(&format!("{package}-{VERSION}"));
        let tracked = output(Command::new("git").arg("ls-files").current_dir(self.path("clone/crates").join(name)))?;
        let tracked = tracked.lines().filter(|file| !file.starts_with("tests/"));
        for file in tracked.chain(["README.md", "LICENSE-APACHE", "LICENSE-MIT"]) {
            ensure!(folder.join(file).is_file(), "the package {package} lacks {file}");
        }
        Ok((package, folder))
    }

    fn package_and_use(&self) -> Result<()> {
        output(
            &mut self
                .cargo("clone", &format!("package --workspace --locked --exclude {}", DEVELOPMENT.join(" --exclude "))),
        )?;
        let mut manifest = format!(
            "[package]\nname = \"user\"\nedition = \"2024\"\n\n[dependencies]\nspirv-kit = \"{VERSION}\"\n\n[patch.crates-io]\n"
        );
        for entry in fs::read_dir(self.path("clone/crates"))? {
            let name = entry?.file_name().display().to_string();
            if name != "bench" {
                let (package, folder) = self.unpack(&name)?;
                writeln!(manifest, "{package} = {{ path = {} }}", serde_json::to_string(&folder)?)?;
            }
        }
        fs::create_dir_all(self.path("user/src"))?;
        fs::write(self.path("user/Cargo.toml"), manifest)?;
        fs::write(self.path("user/src/main.rs"), PROGRAM)?;
        fs::copy(self.path("clone").join(SHADER), self.path("user/src/shader.spvasm"))?;
        ensure!(output(&mut self.cargo("user", "run"))?.contains("albedo.sample("), "the new project prints no MSL");
        Ok(())
    }
}

pub(crate) fn run() -> Result<()> {
    let (scratch, root) = (Scratch(tempfile::tempdir()?), paths::root());
    output(Command::new("git").arg("clone").arg(root).arg(scratch.path("clone")))?;
    scratch.install_and_use("path", "crates/cli")?;
    scratch.install_and_use("git", &format!("file://{}", root.display()))?;
    scratch.package_and_use()?;
    println!("Both installs run all {} commands, and a new project builds against the packages.", Tool::ALL.len());
    Ok(())
}
