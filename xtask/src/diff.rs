//! `cargo xtask diff`: our diff beside the reference's, on corpus modules and their optimized or fuzzed forms.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;
use spirv_kit::{binary, mutate, opt};
use spirv_kit_bench::corpus::{self, Entry};
use spirv_kit_bench::paths;
use spirv_kit_bench::reference::Reference;
use spirv_kit_cli::{MemoryHost, Tool};
use tempfile::NamedTempFile;

/// The exit status of `timeout` when it has stopped its command.
const TIMED_OUT: i32 = 124;
const LEAST_SPEED_UP: f64 = 5.0;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// How many pairs of ordinary modules
    #[arg(long, default_value_t = 300)]
    count: u64,
    /// The seed of the first; each pair has the next
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Time every Nth large module against its optimized form; 0 for none
    #[arg(long, value_name = "N", default_value_t = 1)]
    every_large: usize,
    /// The seconds after which the reference is stopped
    #[arg(long, default_value_t = 10)]
    timeout: u64,
}

/// What makes the second module of a pair.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Edit {
    OurOptimizer,
    TheirOptimizer,
    Fuzzer,
}

const EDITS: [Edit; 3] = [Edit::OurOptimizer, Edit::TheirOptimizer, Edit::Fuzzer];

struct Pair {
    old: PathBuf,
    new: NamedTempFile,
}

/// One run of a `spirv-diff`.
struct Run {
    /// `None` if it failed or was stopped.
    changed_lines: Option<usize>,
    time: Duration,
}

fn count_changed(listing: &[u8]) -> usize {
    listing.split(|&byte| byte == b'\n').filter(|line| matches!(line.first(), Some(b'+' | b'-'))).count()
}

impl Pair {
    fn new(entry: &Entry, edit: Edit, seed: u64, reference: &Reference) -> Result<Self> {
        let words = entry.words()?;
        let edited = match edit {
            Edit::OurOptimizer => binary::write(&opt::Pipeline::performance().apply(binary::read(&words)?)?),
            Edit::TheirOptimizer => {
                reference.judge(&entry.val)?.optimize(&words, &[c"-O"]).map_err(|it| anyhow!(it))?
            }
            Edit::Fuzzer => {
                let mut options = mutate::FuzzOptions::default();
                options.seed = seed;
                options.validator = entry.options()?;
                binary::write(&mutate::fuzz(&binary::read(&words)?, &options)?.module)
            }
        };
        let new = NamedTempFile::new()?;
        std::fs::write(&new, bytemuck::cast_slice(&edited))?;
        Ok(Self { old: entry.path()?, new })
    }

    /// The whole command in process, from reading the files to the text.
    fn ours(&self) -> Result<Run> {
        let start = Instant::now();
        let host = MemoryHost::default().with_file("old", std::fs::read(&self.old)?);
        let host = host.with_file("new", std::fs::read(&self.new)?);
        ensure!(Tool::Diff.parse(["old", "new"]).run(&host) == 0, "{}: {}", self.old.display(), host.stderr());
        let time = start.elapsed();
        Ok(Run { changed_lines: Some(count_changed(&host.stdout())), time })
    }

    fn theirs(&self, timeout: u64) -> Result<Run> {
        let mut command = Command::new("timeout");
        command.arg(timeout.to_string()).arg(paths::judges()?.join("bin/spirv-diff"));
        command.arg(&self.old).arg(self.new.path()).stderr(Stdio::null());
        let start = Instant::now();
        let output = command.output()?;
        let time = start.elapsed();
        if !output.status.success() && output.status.code() != Some(TIMED_OUT) {
            println!("the reference fails on {}: {}", self.old.display(), output.status);
        }
        Ok(Run { changed_lines: output.status.success().then(|| count_changed(&output.stdout)), time })
    }
}

/// The changed lines of one pair.
struct Sizes {
    edit: Edit,
    ours: usize,
    theirs: usize,
}

fn compare_sizes(arguments: &Arguments, entries: &[Entry], reference: &Reference) -> Result<()> {
    // The reference's optimizer crashes on the modules for which the manifest has no size.
    let usable = Vec::from_iter(entries.iter().filter(|entry| !entry.is_large() && entry.reference_body.is_some()));
    let compare = |seed: u64| -> Result<Option<Sizes>> {
        let mut random = fastrand::Rng::with_seed(seed);
        let edit = EDITS[seed as usize % EDITS.len()];
        // The fuzzer refuses a few modules, such as libraries.
        let mut drawn = std::iter::repeat_with(|| usable[random.usize(..usable.len())]).take(100);
        let pair = drawn.find_map(|entry| Pair::new(entry, edit, seed, reference).ok());
        let pair = pair.ok_or_else(|| anyhow!("seed {seed}: no module can be edited"))?;
        let sizes = pair.ours()?.changed_lines.zip(pair.theirs(arguments.timeout)?.changed_lines);
        if let Some((ours, theirs)) = sizes.filter(|(ours, theirs)| ours > theirs) {
            println!("{seed:4} {ours:6} lines against {theirs:6}: {edit:?} on {}", pair.old.display());
        }
        Ok(sizes.map(|(ours, theirs)| Sizes { edit, ours, theirs }))
    };
    let seeds = arguments.seed..arguments.seed + arguments.count;
    let all: Vec<Option<Sizes>> = seeds.into_par_iter().map(compare).collect::<Result<_>>()?;

    let report = |name: &str, sizes: Vec<&Sizes>| {
        let ours: usize = sizes.iter().map(|pair| pair.ours).sum();
        let theirs: usize = sizes.iter().map(|pair| pair.theirs).sum();
        let longer = sizes.iter().filter(|pair| pair.ours > pair.theirs).count();
        println!("{name:15} {:4} pairs: {ours} changed lines against {theirs}; more on {longer}", sizes.len());
        ours <= theirs
    };
    for edit in EDITS {
        report(&format!("{edit:?}"), all.iter().flatten().filter(|pair| pair.edit == edit).collect());
    }
    ensure!(report("All", all.iter().flatten().collect()), "our diffs have more changed lines than the reference's");
    Ok(())
}

/// A run that was stopped counts with the time that it had, so the ratio is a lower bound.
fn compare_speed(arguments: &Arguments, entries: &[Entry], reference: &Reference) -> Result<()> {
    let mut our_time = Duration::ZERO;
    let mut their_time = Duration::ZERO;
    for entry in entries.iter().filter(|entry| entry.is_large()).step_by(arguments.every_large) {
        let pair = Pair::new(entry, Edit::OurOptimizer, 0, reference)?;
        let ours = pair.ours()?;
        let theirs = pair.theirs(arguments.timeout)?;
        let [our_run, their_run] = [&ours, &theirs].map(|run| match run.changed_lines {
            Some(lines) => format!("{lines:6} lines in {:7.1} ms", run.time.as_secs_f64() * 1e3),
            None => format!("no result in    {:7.1} ms", run.time.as_secs_f64() * 1e3),
        });
        println!("{our_run} against {their_run}: {}", entry.file);
        our_time += ours.time;
        their_time += theirs.time;
    }
    let speed_up = their_time.div_duration_f64(our_time);
    println!("Large modules: {our_time:.2?} against {their_time:.2?}, or {speed_up:.1} times as fast");
    ensure!(speed_up >= LEAST_SPEED_UP, "that is under {LEAST_SPEED_UP} times");
    Ok(())
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let entries = corpus::entries()?;
    let reference = Reference::load()?;
    if arguments.count > 0 {
        compare_sizes(arguments, &entries, &reference)?;
    }
    if arguments.every_large > 0 {
        compare_speed(arguments, &entries, &reference)?;
    }
    Ok(())
}
