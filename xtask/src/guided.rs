//! `cargo xtask guided`: builds the targets of `fuzz/` with coverage counters, seeds them and runs them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use spirv_kit::{TargetEnv, binary, text, val};
use spirv_kit_bench::paths;
use spirv_kit_fuzz_targets::{Input, OPTIONS_WORD, TARGETS, Target};

use crate::conformance;
use crate::differential::originals;

/// Short inputs run fast, and still reach nearly all the code.
const MAX_BYTES: usize = 8192;
const SEED_COUNT: usize = 6000;
const COVERAGE_FLAGS: &str = "--cfg fuzzing -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table";
const LIMITS: [&str; 3] = ["-timeout=5", "-rss_limit_mb=1024", "-malloc_limit_mb=1024"];
const GRACE: Duration = Duration::from_secs(300);
const STACK_LIMIT: &str = "--stack=524288";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The targets to run, one after the other [default: all]
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(TARGETS.iter().map(|target| target.name)))]
    targets: Vec<String>,
    /// How long to run each
    #[arg(long, default_value_t = 900)]
    seconds: u64,
    /// Use the executable that an earlier run built
    #[arg(long)]
    no_build: bool,
}

/// Naming the host as the target keeps the counters out of build scripts and macros.
fn build(folder: &Path, executable: &Path) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(paths::root()).env("RUSTFLAGS", COVERAGE_FLAGS);
    cargo.args("build --profile guided -p spirv-kit-fuzz-targets --features libfuzzer --target host-tuple".split(' '));
    ensure!(cargo.arg("--target-dir").arg(folder.join("build")).status()?.success(), "the build failed");
    let built = std::fs::read_dir(folder.join("build"))?.flatten().map(|entry| entry.path().join("guided/guided"));
    let built = built.into_iter().find(|path| path.is_file()).context("the build left no executable")?;
    // A run may still be using the old one, which can be replaced and not overwritten.
    std::fs::copy(built, executable.with_extension("new"))?;
    Ok(std::fs::rename(executable.with_extension("new"), executable)?)
}

fn seed_modules(random: &mut Rng) -> Result<Vec<Vec<u32>>> {
    let validator = originals::from_corpus()?.into_iter().chain(originals::from_cases()?).map(|seed| seed.words);
    let optimizer = conformance::modules("opt")?.into_iter().flatten().map(|(_, words, _)| words);
    let mut modules = Vec::from_iter(validator.chain(optimizer).filter(|words| words.len() > OPTIONS_WORD));
    modules.retain(|words| size_of_val(&words[..]) <= MAX_BYTES);
    modules.iter_mut().for_each(|words| words[OPTIONS_WORD] = random.u32(..));
    random.shuffle(&mut modules);
    Ok(modules)
}

/// Each grammar in windows of a few entries, since the whole is far too long to change usefully.
fn grammar_seeds(random: &mut Rng) -> Result<Vec<Vec<u8>>> {
    let mut seeds = Vec::new();
    for file in std::fs::read_dir(paths::root().join("grammar"))? {
        let Ok(serde_json::Value::Object(whole)) = serde_json::from_slice(&std::fs::read(file?.path())?) else {
            continue;
        };
        for _ in 0..100 {
            let mut part = whole.clone();
            part.remove("copyright");
            for list in part.values_mut().filter_map(serde_json::Value::as_array_mut) {
                *list = random.choose_multiple(list.drain(..), 3);
            }
            seeds.push(serde_json::to_vec(&part)?);
        }
    }
    Ok(seeds)
}

fn seeds(input: Input) -> Result<Vec<Vec<u8>>> {
    let mut random = Rng::with_seed(0);
    let modules = seed_modules(&mut random)?;
    let bytes = |words: &Vec<u32>| bytemuck::cast_slice(words).to_vec();
    let is_valid = |words: &&Vec<u32>| {
        binary::read(words).is_ok_and(|module| val::validate(&module, TargetEnv::Universal1_6).is_ok())
    };
    Ok(match input {
        Input::Module => modules.iter().map(bytes).collect(),
        Input::ValidModule => modules.iter().filter(is_valid).map(bytes).collect(),
        Input::Modules => {
            let pairs = modules.chunks(2).map(<[_]>::concat).take(SEED_COUNT / 4);
            conformance::linked_modules()?.into_iter().chain(pairs).map(|words| bytes(&words)).collect()
        }
        Input::Assembly => modules.iter().flat_map(|words| text::disassemble(words, &Default::default())).collect(),
        Input::Grammar => grammar_seeds(&mut random)?,
    })
}

fn subfolder(folder: &Path, kind: &str, target: &Target) -> Result<PathBuf> {
    let path = folder.join(kind).join(target.name);
    std::fs::create_dir_all(&path)?;
    Ok(path)
}

/// Runs one target, again after each signal or time-out, and says how many findings it has.
fn fuzz(target: &Target, folder: &Path, executable: &Path, time: Duration) -> Result<usize> {
    let (inputs, findings) = (subfolder(folder, "inputs", target)?, subfolder(folder, "findings", target)?);
    if inputs.read_dir()?.next().is_none() {
        let seeds = seeds(target.input)?.into_iter().filter(|seed| seed.len() <= MAX_BYTES).take(SEED_COUNT);
        seeds.enumerate().try_for_each(|(index, seed)| std::fs::write(inputs.join(index.to_string()), seed))?;
    }
    let (end, mut tries, mut edges) = (Instant::now() + time, 0, 0);
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        // libFuzzer's handler for a time-out allocates, and hangs if the alarm came during an allocation.
        let mut command = Command::new("timeout");
        command.args(["--signal=KILL", &(left + GRACE).as_secs().to_string(), "prlimit"]);
        command.arg(STACK_LIMIT).arg(executable).args(LIMITS).arg(&inputs);
        command.env("GUIDED_TARGET", target.name).env("GUIDED_FINDINGS", &findings);
        command.args([format!("-max_total_time={}", left.as_secs() + 1), format!("-max_len={MAX_BYTES}")]);
        command.args([format!("-artifact_prefix={}/", findings.display()), "-print_final_stats=1".to_owned()]);
        let log = String::from_utf8_lossy(&command.output().context("cannot run timeout")?.stderr).into_owned();
        let last = |label| log.rsplit_once(label)?.1.split_whitespace().next()?.parse::<u64>().ok();
        tries += last("number_of_executed_units:")
            .with_context(|| format!("{} did not run to its end:\n{log}", target.name))?;
        edges = last(" cov: ").unwrap_or(edges);
    }
    let files = findings.read_dir()?.flatten().map(|entry| entry.path());
    let count = files.filter(|path| path.extension().is_none_or(|extension| extension != "txt")).count();
    println!("{:11}{tries:12} inputs{edges:8} edges{count:5} findings", target.name);
    Ok(count)
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let folder = paths::root().join("target/guided");
    let executable = folder.join("guided");
    if !arguments.no_build {
        build(&folder, &executable)?;
    }
    let is_chosen = |name| arguments.targets.is_empty() || arguments.targets.iter().any(|chosen| chosen == name);
    let chosen = TARGETS.iter().filter(|target| is_chosen(target.name));
    let counts = chosen.map(|target| fuzz(target, &folder, &executable, Duration::from_secs(arguments.seconds)));
    ensure!(counts.sum::<Result<usize>>()? == 0, "see target/guided/findings");
    Ok(())
}
