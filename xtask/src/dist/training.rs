//! Profile-guided optimization: runs commands that count their own branches, so that the compiler can use the counts.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use spirv_kit_bench::generate::SHAPES;
use spirv_kit_bench::paths;

use crate::capi::output;
use crate::coverage;

/// What the commands are trained on, in order. Each reads a folder of `work`, and some write one.
const JOBS: &[(&str, &str, &str)] = &[
    ("spirv-as", "text", "--out-dir binary"),
    ("spirv-dis", "binary", "--out-dir disassembled"),
    ("spirv-as", "disassembled", "--out-dir assembled"),
    ("spirv-val", "binary", ""),
    ("spirv-val", "binary", "--target-env vulkan1.3"),
    ("spirv-opt", "binary", "-O --out-dir optimized"),
    ("spvc", "binary", "--vulkan-semantics --version 460 --out-dir vulkan"),
    ("spvc", "binary", "--es --version 310 --out-dir essl"),
    ("spvc", "binary", "--hlsl --shader-model 60 --out-dir hlsl"),
    ("spvc", "binary", "--msl --msl-version 30000 --out-dir msl"),
    ("spvc", "binary", "--wgsl --out-dir wgsl"),
];

/// The folders of `test-data` whose modules are mostly valid, as users' are.
const FOLDERS: [&str; 7] = ["examples", "glsl", "hlsl", "msl", "mutate", "opt", "wgsl"];
const REPEATS: usize = 100;

/// Flags for Cargo that pass one flag to the compiler, for all but build scripts and macros.
fn to_compiler(flag: &str, path: &Path) -> Result<[OsString; 2]> {
    let flags = serde_json::to_string(&[format!("{flag}={}", path.display())])?;
    Ok(["--config".into(), format!("build.rustflags={flags}").into()])
}

/// The inputs are all the project's own, so that anyone can make the same build.
fn write_inputs(folder: &Path) -> Result<()> {
    fs::create_dir(folder)?;
    for shape in SHAPES {
        fs::write(folder.join(shape.name).with_extension("spvasm"), shape.text(REPEATS))?;
    }
    let tests = FOLDERS.iter().flat_map(|name| walkdir::WalkDir::new(paths::root().join("test-data").join(name)));
    for (number, test) in tests.enumerate() {
        let test = test?.into_path();
        if test.extension().is_some_and(|extension| extension == "spvasm") {
            fs::copy(test, folder.join(format!("{number}.spvasm")))?;
        }
    }
    Ok(())
}

/// Builds the counting commands, and gives their folder.
fn build(profile: &str, target: &Path, counts: &Path) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    // A function's symbol depends on the profile and the packages, and counts are found by symbol.
    cargo.current_dir(paths::root()).args(["build", "--profile", profile]);
    cargo.args(["--package", "spirv-kit-capi", "--package", "spirv-kit-cli"]);
    cargo.args(JOBS.iter().flat_map(|(command, ..)| ["--bin", command]));
    cargo.arg("--target-dir").arg(target).args(to_compiler("-Cprofile-generate", counts)?);
    ensure!(cargo.status()?.success(), "the counting build failed");
    Ok(target.join(profile))
}

/// Trains the commands, and gives the flags with which Cargo builds on the result.
pub(super) fn train(profile: &str) -> Result<[OsString; 2]> {
    for variable in ["RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS"] {
        ensure!(std::env::var_os(variable).is_none(), "unset {variable}, which would hide the profile from Cargo");
    }
    let target = paths::root().join("target/training");
    let commands = build(profile, &target, &target.join("unused"))?;
    let work = tempfile::tempdir()?;
    let counts = work.path().join("counts");
    write_inputs(&work.path().join("text"))?;
    for (command, folder, flags) in JOBS {
        let inputs = fs::read_dir(work.path().join(folder))?.map(|entry| Ok(entry?.path()));
        let mut job = Command::new(commands.join(command));
        job.args(inputs.collect::<Result<Vec<_>>>()?).args(flags.split_whitespace()).current_dir(&work);
        // The counters are not atomic.
        job.env("LLVM_PROFILE_FILE", counts.join("%m.profraw")).env("RAYON_NUM_THREADS", "1");
        // Each job refuses some of the modules and goes on. A mistake in its flags leaves no folder.
        job.output().with_context(|| format!("cannot run {command}"))?;
        if let Some((_, written)) = flags.split_once("--out-dir ") {
            ensure!(work.path().join(written).is_dir(), "`{command} {flags}` wrote nothing");
        }
    }

    let merged = target.join("commands.profdata");
    output(Command::new(coverage::llvm_tools()?.join("llvm-profdata")).args(["merge", "-o"]).arg(&merged).arg(counts))?;
    to_compiler("-Cprofile-use", &merged)
}
