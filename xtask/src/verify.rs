//! `cargo xtask verify`: measures how often the interpreter sees arithmetic that was changed on purpose, and how often
//! it earns "same results" after `-O`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use rayon::prelude::*;
use rustix::time::{ClockId, clock_gettime};
use spirv_kit::grammar::Op;
use spirv_kit::interp::{self, Comparison, Options};
use spirv_kit::ir::{InstRef, Section};
use spirv_kit::opt::Pipeline;
use spirv_kit::{Module, binary};
use spirv_kit_bench::corpus::{self, Entry};

/// Each arithmetic instruction, and another with the same operands.
const SWAPS: [(Op, Op); 8] = [
    (Op::FAdd, Op::FSub),
    (Op::FSub, Op::FAdd),
    (Op::FMul, Op::FAdd),
    (Op::FDiv, Op::FMul),
    (Op::IAdd, Op::ISub),
    (Op::ISub, Op::IAdd),
    (Op::IMul, Op::IAdd),
    (Op::UDiv, Op::IMul),
];
/// How many instructions of a module are tried in the hope of a live one.
const ATTEMPTS: usize = 8;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// What to measure [default: all]
    figures: Vec<Figure>,
    /// Take the .spv files below this folder in place of the corpus
    #[arg(long, value_name = "FOLDER")]
    folder: Option<PathBuf>,
    /// Take only every Nth module
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
    /// Take only modules whose path has this text
    #[arg(long, value_name = "TEXT", default_value = "")]
    grep: String,
    /// Chooses the instruction that is changed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// List each module that does not get the right verdict
    #[arg(long)]
    list: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Figure {
    /// One live arithmetic instruction is changed.
    One,
    /// All arithmetic is changed.
    All,
    /// All float arithmetic is changed, which leaves loops and indices as they were.
    Floats,
    /// The module is optimized with -O.
    Optimized,
}

impl Figure {
    /// The least and the greatest share of "same results", and those of "different results", in percent.
    fn bounds(self, is_folder: bool) -> [(f64, f64); 2] {
        match self {
            Self::One => [(0.0, 3.0), (75.0, 100.0)],
            Self::All | Self::Floats => [(0.0, 1.0), (90.0, 100.0)],
            Self::Optimized => [(if is_folder { 70.0 } else { 80.0 }, 100.0), (0.0, 0.0)],
        }
    }

    /// `None` if the module has no live arithmetic. A change counts as live if `-O` does not make it vanish, which is
    /// a test that owes nothing to the interpreter.
    fn change(self, module: &Module, seed: u64) -> Result<Option<Module>> {
        let optimized = Pipeline::performance().apply(module.clone())?;
        let is_float = |op| matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv);
        let is_chosen = |inst: &InstRef<'_>| swap(inst.op()).is_some() && (self != Self::Floats || is_float(inst.op()));
        let mut sites = Vec::from_iter(module.section(Section::Functions).filter(is_chosen));
        fastrand::Rng::with_seed(seed ^ module.inst_count() as u64).shuffle(&mut sites);
        let together = match self {
            Self::Optimized => return Ok(Some(optimized)),
            Self::One => 1,
            Self::All | Self::Floats => sites.len().max(1),
        };
        for sites in sites.chunks(together).take(ATTEMPTS) {
            let mut words = binary::write(module);
            for site in sites {
                let first = &mut words[site.word_offset()];
                *first = *first & !0xffff | u32::from(swap(site.op()).unwrap_or(site.op()).0);
            }
            let changed = binary::read(&words)?;
            if Pipeline::performance().apply(changed.clone())?.compact_ids()? != optimized.compact_ids()? {
                return Ok(Some(changed));
            }
        }
        Ok(None)
    }
}

fn swap(op: Op) -> Option<Op> {
    SWAPS.iter().find(|(from, _)| *from == op).map(|&(_, to)| to)
}

struct Measured {
    file: String,
    report: interp::Report,
    /// The CPU time that it took, over two seconds and one for each 100 KB.
    share_of_time: f64,
}

fn cpu_seconds() -> f64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

fn measure(entry: &Entry, figure: Figure, seed: u64) -> Result<Option<Measured>> {
    let words = entry.words()?;
    let module = binary::read(&words)?;
    let Some(changed) = figure.change(&module, seed)? else { return Ok(None) };
    let start = cpu_seconds();
    let report = interp::examine(&module, &changed, &Options::default());
    let share_of_time = (cpu_seconds() - start) / (2.0 + size_of_val(&words[..]) as f64 / 100_000.0);
    Ok(Some(Measured { file: entry.file.clone(), report, share_of_time }))
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let entries = match &arguments.folder {
        Some(folder) => crate::optimize::entries_below(folder, "vulkan1.3")?,
        None => corpus::entries()?,
    };
    let entries = entries.into_iter().step_by(arguments.every.max(1));
    let entries = Vec::from_iter(entries.filter(|entry| entry.file.contains(&arguments.grep)));
    let mut is_met = true;
    for &figure in if arguments.figures.is_empty() { Figure::value_variants() } else { &arguments.figures } {
        let measured = entries.par_iter().filter_map(|entry| measure(entry, figure, arguments.seed).transpose());
        is_met &= report(figure, &measured.collect::<Result<Vec<_>>>()?, arguments);
    }
    ensure!(is_met, "a figure is outside its bounds");
    Ok(())
}

/// Prints a figure, and says whether it is within its bounds.
fn report(figure: Figure, all: &[Measured], arguments: &Arguments) -> bool {
    let is_same = |measured: &Measured| measured.report.comparison == Comparison::Same;
    let is_different = |measured: &Measured| matches!(measured.report.comparison, Comparison::Different(_));
    let counts = [all.iter().filter(|it| is_same(it)).count(), all.iter().filter(|it| is_different(it)).count()];
    let [same, different] = counts.map(|count| 100.0 * count as f64 / all.len().max(1) as f64);
    println!(
        "{figure:?}: {} modules, {} the same ({same:.1}%), {} different ({different:.1}%)",
        all.len(),
        counts[0],
        counts[1]
    );
    if let Some(slowest) = all.iter().max_by(|a, b| a.share_of_time.total_cmp(&b.share_of_time)) {
        println!(
            "  the slowest took {:.2} of the time allowed to a release build: {}",
            slowest.share_of_time, slowest.file
        );
    }
    let is_right = |measured| if figure == Figure::Optimized { is_same(measured) } else { is_different(measured) };
    for measured in all.iter().filter(|measured| arguments.list && !is_right(measured)) {
        println!("  {}: {}", measured.file, measured.report);
    }
    let bounds = figure.bounds(arguments.folder.is_some());
    [same, different].into_iter().zip(bounds).all(|(share, (least, greatest))| (least..=greatest).contains(&share))
}
