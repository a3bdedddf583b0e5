//! The measurements behind `cargo xtask bench` and `cargo xtask scaling`, which build this in release.

mod heap;
mod in_process;
mod jobs;
mod linking;
mod processes;
mod scaling;
mod specializing;
mod translating;

use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time our tools beside the reference's on the corpus
    Bench(Selection),
    /// Check that ten times the input costs at most 13 times the time
    Scaling(scaling::Arguments),
}

/// Which rows to measure.
#[derive(clap::Args)]
struct Selection {
    /// Only this tool: read, dis, as, val, opt, specialize, link or a target such as glsl
    tool: Option<String>,
    /// Only this set of modules
    #[arg(long, value_parser = ["ordinary", "large"])]
    set: Option<String>,
    /// Only this table
    #[arg(long, value_parser = ["library", "process"])]
    table: Option<String>,
    /// Leave the reference out, as a profiler wants it
    #[arg(long)]
    ours_only: bool,
    /// Report the best of this many passes
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    passes: u32,
}

impl Selection {
    /// The names of the chosen sets, and whether each is the large one.
    fn sets(&self) -> impl Iterator<Item = (&'static str, bool)> {
        [("ordinary", false), ("large", true)].into_iter().filter(|(name, _)| allows(&self.set, name))
    }
}

fn allows(filter: &Option<String>, name: &str) -> bool {
    filter.as_ref().is_none_or(|wanted| wanted == name)
}

/// The shortest of several runs, which is the one that other programs disturbed least.
fn best_time(passes: u32, mut work: impl FnMut()) -> Duration {
    let timed = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    (0..passes).map(timed).min().unwrap_or_default()
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Scaling(arguments) => scaling::run(&arguments),
        Task::Bench(selection) if selection.tool.as_deref() == Some("link") => linking::run(&selection),
        Task::Bench(selection) if selection.tool.as_deref() == Some("specialize") => specializing::run(&selection),
        Task::Bench(selection)
            if translating::TRANSLATIONS.iter().any(|row| selection.tool.as_deref() == Some(row.tool)) =>
        {
            translating::run(&selection)
        }
        Task::Bench(selection) => {
            anyhow::ensure!(jobs::JOBS.iter().any(|job| allows(&selection.tool, job.name)), "no tool has that name");
            if allows(&selection.table, "library") {
                in_process::run(&selection)?;
                if selection.tool.is_none() {
                    specializing::run(&selection)?;
                    translating::run(&selection)?;
                }
            }
            if allows(&selection.table, "process") {
                processes::run(&selection)?;
                if selection.tool.is_none() {
                    linking::run(&selection)?;
                }
            }
            Ok(())
        }
    }
}
