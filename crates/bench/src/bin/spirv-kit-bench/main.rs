//! The measurements behind `cargo xtask bench` and `cargo xtask scaling`, which build this in release.

mod chart;
mod heap;
mod in_process;
mod jobs;
mod linking;
mod optimizer_shapes;
mod processes;
#[cfg(feature = "rust-peers")]
mod rust_peers;
mod scaling;
mod specializing;
mod start_up;
mod translating;
mod validator_shapes;

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use spirv_kit_bench::corpus::{self, Entry};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time our tools beside their peers on the corpus
    Bench(Selection),
    /// Check that ten times the input costs at most 13 times the time
    Scaling(scaling::Arguments),
}

/// Which rows to measure.
#[derive(clap::Args)]
struct Selection {
    /// Only this tool: read, write, dis, as, val, opt, specialize, link or a target such as glsl
    tool: Option<String>,
    /// Only this set of modules
    #[arg(long, value_parser = ["ordinary", "large"])]
    set: Option<String>,
    /// Only this table
    #[arg(long, value_parser = ["library", "process", "start-up", "scaling", "rust"])]
    table: Option<String>,
    /// Leave the reference out, as a profiler wants it
    #[arg(long)]
    ours_only: bool,
    /// Report the best of this many passes
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    passes: u32,
    /// Take only every Nth module of the corpus
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroUsize,
    /// Draw the library table's speed-ups as SVG [default: docs/speed.svg, if nothing else is given]
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

impl Selection {
    /// The names of the chosen sets, and whether each is the large one.
    fn sets(&self) -> impl Iterator<Item = (&'static str, bool)> {
        [("ordinary", false), ("large", true)].into_iter().filter(|(name, _)| allows(&self.set, name))
    }

    /// The chosen modules of one set.
    fn entries(&self, large: bool) -> Result<Vec<Entry>> {
        Ok(corpus::entries()?.into_iter().filter(|entry| entry.is_large() == large).step_by(self.every.get()).collect())
    }
}

fn allows(filter: &Option<String>, name: &str) -> bool {
    filter.as_ref().is_none_or(|wanted| wanted == name)
}

/// Work that has taken this long has evened out its own disturbances, and gets no further pass.
const ENOUGH: Duration = Duration::from_secs(4);

/// The shortest of several runs, which is the one that other programs disturbed least.
fn best_time(passes: u32, mut work: impl FnMut()) -> Duration {
    let first = Instant::now();
    let timed = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    (0..passes).take_while(|pass| *pass == 0 || first.elapsed() < ENOUGH).map(timed).min().unwrap_or_default()
}

/// Our nanoseconds an instruction and the peer's, for jobs that take a module's index.
///
/// A shared machine's speed drifts within seconds, so the sides take turns on batches. Each batch's best time counts.
fn side_by_side(passes: u32, modules: &[impl AsRef<[u32]>], sides: [&dyn Fn(usize); 2]) -> [f64; 2] {
    const BATCHES: usize = 25;
    let (start, mut best) = (Instant::now(), [[Duration::MAX; 2]; BATCHES]);
    for _ in (0..passes).take_while(|pass| *pass == 0 || start.elapsed() < ENOUGH * 4) {
        for (batch, times) in best.iter_mut().enumerate() {
            let indices = batch * modules.len() / BATCHES..(batch + 1) * modules.len() / BATCHES;
            for (time, side) in times.iter_mut().zip(sides) {
                *time = best_time(1, || indices.clone().for_each(side)).min(*time);
            }
        }
    }
    let count: usize = modules.iter().map(|words| corpus::instructions(words.as_ref()).count()).sum();
    [0, 1].map(|side| best.iter().map(|times| times[side]).sum::<Duration>().as_nanos() as f64 / count as f64)
}

fn bench(selection: &Selection) -> Result<()> {
    let wants = |table, tools: &[&str]| {
        allows(&selection.table, table) && tools.iter().any(|tool| allows(&selection.tool, tool))
    };
    let jobs: Vec<_> = jobs::JOBS.iter().map(|job| job.name).collect();
    let targets: Vec<_> = translating::TRANSLATIONS.iter().map(|row| row.tool).collect();
    let tools = [&jobs[..], &targets, &["write", "specialize", "link"]].concat();
    ensure!(tools.iter().any(|tool| allows(&selection.tool, tool)), "no tool has that name");

    let mut speed_ups = Vec::new();
    if wants("library", &jobs) {
        speed_ups.extend(in_process::run(selection)?);
    }
    if wants("library", &targets) {
        speed_ups.extend(translating::run(selection)?);
    }
    if let Some(path) = &selection.chart {
        fs::write(path, chart::draw(&speed_ups)?).with_context(|| format!("cannot write {}", path.display()))?;
    }
    if wants("library", &["specialize"]) {
        specializing::run(selection)?;
    }
    if wants("process", &jobs) {
        processes::run(selection)?;
    }
    if wants("process", &["link"]) {
        linking::run(selection)?;
    }
    if selection.tool.is_none() && allows(&selection.table, "start-up") {
        start_up::run(selection)?;
    }
    if selection.tool.is_none() && allows(&selection.table, "scaling") {
        scaling::table(selection.passes * 3)?;
    }
    #[cfg(feature = "rust-peers")]
    if wants("rust", &[&["read", "write", "dis"], &targets[..]].concat()) {
        rust_peers::run(selection)?;
    }
    Ok(())
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Scaling(arguments) => scaling::run(&arguments),
        Task::Bench(selection) => bench(&selection),
    }
}
