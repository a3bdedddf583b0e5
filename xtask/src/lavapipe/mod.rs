//! `cargo xtask lavapipe`: runs the corpus's compute modules on a Vulkan driver that needs no GPU.

mod device;
pub(crate) mod dispatch;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use spirv_kit::interp::{self, Buffers, Comparison, Error, Options};
use spirv_kit::{Module, binary};
use spirv_kit_bench::corpus::{self, Entry};

use self::dispatch::{Dispatch, Fill};
use crate::triage;

/// The share of modules on which the interpreter must give lavapipe's buffers.
const REQUIRED_AGREEMENT: f64 = 0.95;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Take only the modules whose path has one of these texts.
    filter: Vec<String>,
    /// Name every module that has no verdict.
    #[arg(long)]
    list: bool,
    /// Compare these two modules, and not the corpus.
    #[arg(long, num_args = 2, value_names = ["BEFORE", "AFTER"], conflicts_with_all = ["filter", "optimizer"])]
    compare: Vec<PathBuf>,
    /// Compare each module with what this command prints, given `MODULE -o -` as well.
    #[arg(last = true)]
    optimizer: Vec<String>,
}

/// From best to worst.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Same,
    CannotTell(String),
    Different(String),
}

impl From<Comparison> for Verdict {
    fn from(comparison: Comparison) -> Self {
        match comparison {
            Comparison::Same => Self::Same,
            Comparison::CannotTell(doubt) => Self::CannotTell(doubt.to_string()),
            Comparison::Different(difference) => Self::Different(difference.to_string()),
        }
    }
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    if let [before, after] = &arguments.compare[..] {
        let read = |path: &PathBuf| -> Result<Module> {
            let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            binary::read_bytes(&bytes).with_context(|| format!("{} is not a module", path.display()))
        };
        match compare(&read(before)?, &read(after)?, &[Fill::Integers, Fill::Floats])? {
            Verdict::Same => println!("same results"),
            Verdict::CannotTell(reason) => bail!("cannot tell: {reason}"),
            Verdict::Different(what) => bail!("different results: {what}"),
        }
        return Ok(());
    }

    let mut entries = corpus::entries()?;
    let is_chosen = |file: &str| arguments.filter.is_empty() || arguments.filter.iter().any(|text| file.contains(text));
    entries.retain(|entry| !entry.runs.is_empty() && is_chosen(&entry.file));
    ensure!(!entries.is_empty(), "no module that runs on lavapipe matches");
    let judge =
        |entry| judge(entry, &arguments.optimizer).unwrap_or_else(|error| Verdict::Different(format!("{error:#}")));
    let verdicts: Vec<_> = entries.par_iter().map(|entry| (&entry.file, judge(entry))).collect();

    let (mut doubts, mut failures) = (Vec::new(), 0);
    for (file, verdict) in &verdicts {
        match verdict {
            Verdict::Same => {}
            Verdict::CannotTell(reason) => doubts.push((file, reason)),
            Verdict::Different(what) => {
                println!("FAIL {file}: {what}");
                failures += 1;
            }
        }
    }
    let (total, same) = (verdicts.len(), verdicts.len() - doubts.len() - failures);
    for (reason, members) in triage::group(&doubts, |(_, reason)| triage::gist(reason)) {
        println!("{:4} cannot tell: {reason}", members.len());
        members.iter().filter(|_| arguments.list).for_each(|(file, _)| println!("       {file}"));
    }
    let share = same as f64 / total as f64;
    println!("{total} modules: {same} same ({:.1}%), {} cannot tell, {failures} failed", share * 100.0, doubts.len());
    ensure!(failures == 0, "{failures} modules gave different buffers, or did not run");
    ensure!(share >= REQUIRED_AGREEMENT, "under {}% of the modules agree", REQUIRED_AGREEMENT * 100.0);
    Ok(())
}

fn judge(entry: &Entry, optimizer: &[String]) -> Result<Verdict> {
    let module = binary::read(&entry.words()?)?;
    let fills = Fill::of_entry(entry);
    let Some((program, flags)) = optimizer.split_first() else {
        return worst(&module, &fills, |dispatch, results| Ok(ask_interpreter(&module, dispatch, &results)));
    };
    let output = Command::new(program).args(flags).args(&entry.val).arg(entry.path()?).args(["-o", "-"]).output();
    let output = output.with_context(|| format!("cannot start {program}"))?;
    ensure!(output.status.success(), "{program}: {}", triage::first_line(&String::from_utf8_lossy(&output.stderr)));
    compare(&module, &binary::read_bytes(&output.stdout)?, &fills)
}

/// Runs two valid modules on lavapipe, with the bindings of the first.
///
/// Where their buffers are not the same bytes, the interpreter says whether `before` could have given those of `after`.
pub(crate) fn compare(before: &Module, after: &Module, fills: &[Fill]) -> Result<Verdict> {
    compare_with(before, fills, |dispatch| dispatch.run(after))
}

/// The same, for the buffers that `run` gives.
pub(crate) fn compare_with(
    before: &Module,
    fills: &[Fill],
    run: impl Fn(&Dispatch) -> Result<Buffers>,
) -> Result<Verdict> {
    worst(before, fills, |dispatch, expected| {
        let results = run(dispatch)?;
        Ok(if results == expected { Verdict::Same } else { ask_interpreter(before, dispatch, &results) })
    })
}

/// The worst verdict on what `original` gives under each fill.
fn worst(original: &Module, fills: &[Fill], judge: impl Fn(&Dispatch, Buffers) -> Result<Verdict>) -> Result<Verdict> {
    fills.iter().try_fold(Verdict::Same, |worst, &fill| {
        let dispatch = Dispatch::of(original, fill)?;
        let is_long = || matches!(interp::run(original, &options(&dispatch)), Err(Error::StepLimit(_)));
        Ok(worst.max(match dispatch.run(original) {
            Ok(results) => judge(&dispatch, results)?,
            Err(error) if is_long() => Verdict::CannotTell(format!("too long for the interpreter, and {error}")),
            Err(error) => return Err(error),
        }))
    })
}

pub(crate) fn ask_interpreter(module: &Module, dispatch: &Dispatch, results: &Buffers) -> Verdict {
    interp::compare_with_device(module, &options(dispatch), dispatch::SUBGROUP_SIZE, results).into()
}

fn options(dispatch: &Dispatch) -> Options {
    let mut options = Options::default();
    options.entry_point = Some(dispatch.entry_point.clone());
    options.buffers = dispatch.inputs();
    options.step_limit *= 10;
    options
}
