//! `cargo xtask counts`: counts the instructions that the release commands execute, and compares them with a record.
//!
//! Unlike a time, a count is nearly the same on every run, so CI can fail on it.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use spirv_kit_bench::generate::SHAPES;
use spirv_kit_bench::paths;

use crate::capi::output;
use crate::skipped;

const RECORD: &str = "xtask/instruction-counts.txt";
/// How far a count may move. One that has fallen fails too, or a later rise would hide behind it.
const TOLERANCE_PERCENT: f64 = 5.0;
/// Enough of each shape that a command's start-up is a small part of its count.
const REPEATS: usize = 500;

/// A command line that is measured on each input.
struct Job {
    name: &'static str,
    command: &'static str,
    flags: &'static str,
    /// The extension of the file that it reads.
    reads: &'static str,
}

const JOBS: &[Job] = &[
    Job { name: "as", command: "spirv-as", flags: "-o -", reads: "spvasm" },
    Job { name: "dis", command: "spirv-dis", flags: "", reads: "spv" },
    Job { name: "val", command: "spirv-val", flags: "", reads: "spv" },
    Job { name: "opt", command: "spirv-opt", flags: "-O --skip-validation -o -", reads: "spv" },
    Job { name: "glsl", command: "spvc", flags: "--no-validate --vulkan-semantics --version 460", reads: "spv" },
    Job { name: "hlsl", command: "spvc", flags: "--no-validate --hlsl --shader-model 50", reads: "spv" },
    Job { name: "msl", command: "spvc", flags: "--no-validate --msl --msl-version 30000", reads: "spv" },
    Job { name: "wgsl", command: "spvc", flags: "--no-validate --wgsl", reads: "spv" },
];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Record today's counts
    #[arg(long)]
    bless: bool,
}

struct Count {
    /// The job and the input.
    subject: String,
    instructions: u64,
}

/// Writes each input into `folder` as text and as a binary, and gives their names.
fn write_inputs(commands: &Path, folder: &Path) -> Result<Vec<&'static str>> {
    let small = ("lighting", fs::read_to_string(paths::root().join("test-data/examples/lighting.spvasm"))?);
    let generated = SHAPES.iter().map(|shape| (shape.name, shape.text(REPEATS)));
    let mut names = Vec::new();
    for (name, text) in generated.chain([small]) {
        let source = folder.join(name).with_extension("spvasm");
        fs::write(&source, text)?;
        output(Command::new(commands.join("spirv-as")).arg(&source).arg("-o").arg(source.with_extension("spv")))?;
        names.push(name);
    }
    Ok(names)
}

fn count(job: &Job, input: &str, commands: &Path, folder: &Path) -> Result<Count> {
    let profile = folder.join(format!("{}-{input}.callgrind", job.name));
    let mut valgrind = Command::new("valgrind");
    // Only `main` counts: the dynamic loader's work depends on the system and on the size of the environment.
    valgrind.args(["--tool=callgrind", "--toggle-collect=main"]);
    valgrind.arg(format!("--callgrind-out-file={}", profile.display())).arg(commands.join(job.command));
    output(valgrind.args(job.flags.split_whitespace()).arg(format!("{input}.{}", job.reads)).current_dir(folder))?;

    let profile = fs::read_to_string(profile)?;
    let total = profile.lines().find_map(|line| line.strip_prefix("summary: ")).context("callgrind gave no total")?;
    let instructions = total.parse()?;
    ensure!(instructions > 0, "callgrind found no `main` in {}", job.command);
    Ok(Count { subject: format!("{} {input}", job.name), instructions })
}

/// Another compiler or processor gives other counts. This is the record's first line.
fn toolchain() -> Result<String> {
    let about_rustc = output(Command::new("rustc").arg("-vV"))?;
    let field = |name| about_rustc.lines().find_map(|line| line.strip_prefix(name)).context("rustc says too little");
    Ok(format!("# rustc {} for {}", field("release: ")?, field("host: ")?))
}

fn measure() -> Result<Vec<Count>> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(paths::root()).args(["build", "--release", "--locked"]);
    ensure!(cargo.status()?.success(), "the build failed");
    let commands = paths::root().join("target/release");
    let folder = tempfile::tempdir()?;
    let inputs = write_inputs(&commands, folder.path())?;
    let runs = Vec::from_iter(JOBS.iter().flat_map(|job| inputs.iter().map(move |input| (job, input))));
    runs.into_par_iter().map(|(job, input)| count(job, input, &commands, folder.path())).collect()
}

/// What is wrong with a count, if anything.
fn complaint(Count { subject, instructions }: &Count, record: &str) -> Option<String> {
    let line = record.lines().filter_map(|line| line.rsplit_once(' ')).find(|(name, _)| name == subject);
    let Some(recorded) = line.and_then(|(_, number)| number.parse::<f64>().ok()) else {
        return Some(format!("{subject} is not recorded"));
    };
    let percent = (*instructions as f64 / recorded - 1.0) * 100.0;
    (percent.abs() >= TOLERANCE_PERCENT)
        .then(|| format!("{subject} went from {recorded} to {instructions} ({percent:+.1}%)"))
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let path = paths::root().join(RECORD);
    let toolchain = toolchain()?;
    if arguments.bless {
        let mut record = toolchain + "\n";
        for Count { subject, instructions } in measure()? {
            writeln!(record, "{subject} {instructions}")?;
        }
        return Ok(fs::write(path, record)?);
    }

    let record = fs::read_to_string(path)?;
    if record.lines().next() != Some(&toolchain) {
        skipped::note("`cargo xtask counts`", format!("{RECORD} is for another compiler or processor"));
        return Ok(());
    }
    let counts = measure()?;
    let complaints = Vec::from_iter(counts.iter().filter_map(|count| complaint(count, &record)));
    ensure!(complaints.is_empty(), "{}\nIf that is meant, run `cargo xtask counts --bless`.", complaints.join("\n"));
    println!("All {} counts are within {TOLERANCE_PERCENT}% of the record.", counts.len());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::{Count, complaint};

    #[test]
    fn a_count_may_move_by_under_five_percent() {
        let record = "# rustc\nval ifs 1000\nval loops 9000\n";
        let judge = |subject: &str, instructions| complaint(&Count { subject: subject.into(), instructions }, record);
        assert_eq!(judge("val ifs", 1049), None);
        assert_eq!(judge("val ifs", 951), None);
        assert_eq!(judge("val ifs", 1051).unwrap(), "val ifs went from 1000 to 1051 (+5.1%)");
        assert_eq!(judge("val loops", 8000).unwrap(), "val loops went from 9000 to 8000 (-11.1%)");
        assert_eq!(judge("dis ifs", 1000).unwrap(), "dis ifs is not recorded");
    }
}
