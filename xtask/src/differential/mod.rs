//! `cargo xtask differential val`: compares verdicts with the reference on seeded one-edit mutants of the corpus.

mod deliberate;
pub(crate) mod mutant;
pub(crate) mod originals;
pub(crate) mod worker;

use std::fs;

use anyhow::{Result, ensure};
use fastrand::Rng;
use spirv_kit::{binary, val};
use spirv_kit_bench::corpus::Entry;
use spirv_kit_bench::paths;
use spirv_kit_bench::reference::Reference;

use crate::triage::{catch, first_line, gist, group, module_text};
use deliberate::is_deliberate;
use mutant::Mutant;
use originals::Original;
use worker::Worker;

const REQUIRED_PERCENT: f64 = 99.8;
const REPRODUCERS: &str = "target/differential";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The tool to compare
    #[arg(value_parser = ["val"])]
    tool: String,
    /// How many mutants to try
    #[arg(long, default_value_t = 100_000)]
    count: u64,
    /// The same seed gives the same mutants
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Mutate the conformance cases, which are small and use rare features, in place of the corpus
    #[arg(long)]
    cases: bool,
    /// Only mutate modules whose path has this text
    #[arg(long, value_name = "TEXT", default_value = "")]
    modules: String,
    /// Most kinds of disagreement to print; all get a reproducer
    #[arg(long, value_name = "N", default_value_t = 40)]
    limit: usize,
}

struct Disagreement<'a> {
    entry: &'a Entry,
    mutant: Mutant,
    side: &'static str,
    message: String,
}

const PANIC: &str = "we panic";
const DELIBERATE: &str = "we refuse on purpose";

#[derive(Default)]
struct Tally<'a> {
    compared: usize,
    valid: usize,
    unanswered: usize,
    disagreements: Vec<Disagreement<'a>>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    // Here a missing library is one clear error. In the workers it would look like a crash on every mutant.
    Reference::load()?;
    let mut entries = if arguments.cases { originals::from_cases()? } else { originals::from_corpus()? };
    entries.retain(|original| original.entry.file.contains(&arguments.modules));
    ensure!(!entries.is_empty(), "no module matches");

    let mut rng = Rng::with_seed(arguments.seed);
    let mut plan: Vec<(usize, u64)> = (0..arguments.count).map(|_| (rng.usize(..entries.len()), rng.u64(..))).collect();
    plan.sort_unstable();
    let batches: Vec<_> = plan.chunk_by(|one, next| one.0 == next.0).collect();
    let tallies = rayon::broadcast(|thread| {
        let (mut tally, mut worker) = (Tally::default(), Worker::start()?);
        for batch in batches.iter().skip(thread.index()).step_by(thread.num_threads()) {
            compare(&entries[batch[0].0], batch.iter().map(|(_, seed)| *seed), &mut worker, &mut tally)?;
        }
        anyhow::Ok(tally)
    });

    let mut total = Tally::default();
    for tally in tallies {
        let tally = tally?;
        total.compared += tally.compared;
        total.valid += tally.valid;
        total.unanswered += tally.unanswered;
        total.disagreements.extend(tally.disagreements);
    }
    report(total, arguments.limit)
}

fn compare<'a>(
    Original { entry, words }: &'a Original,
    seeds: impl Iterator<Item = u64>,
    worker: &mut Worker,
    tally: &mut Tally<'a>,
) -> Result<()> {
    let options = entry.options()?;
    let module = binary::read(words)?;
    for seed in seeds {
        let mutant = mutant::make(words, &module, &mut Rng::with_seed(seed));
        let ours = catch(|| our_verdict(&mutant.words, &options));
        let theirs = worker.validate(&entry.val, &mutant.words)?;
        tally.compared += usize::from(theirs.is_some() || ours.is_err());
        tally.unanswered += usize::from(theirs.is_none());
        tally.valid += usize::from(theirs == Some(Ok(())));
        let (side, message) = match (ours, theirs) {
            (Err(panic), _) => (PANIC, panic),
            (Ok(Ok(())), Some(Err(message))) => ("only we accept", message),
            (Ok(Err(refusal)), Some(Ok(()))) if refusal.is_deliberate => (DELIBERATE, refusal.message),
            (Ok(Err(refusal)), Some(Ok(()))) => ("only we refuse", refusal.message),
            _ => continue,
        };
        tally.disagreements.push(Disagreement { entry, mutant, side, message });
    }
    Ok(())
}

struct Refusal {
    message: String,
    /// Whether every error is under a rule in which we are knowingly the stricter.
    is_deliberate: bool,
}

fn our_verdict(words: &[u32], options: &val::Options) -> Result<(), Refusal> {
    let module = binary::read(words).map_err(|error| Refusal { message: error.to_string(), is_deliberate: false })?;
    val::validate(&module, options).map_err(|errors| Refusal {
        message: errors.to_string(),
        is_deliberate: errors.problems().iter().all(|problem| is_deliberate(problem.code)),
    })
}

fn report(mut tally: Tally, limit: usize) -> Result<()> {
    let folder = paths::root().join(REPRODUCERS);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;

    // The smallest module of each kind comes first, and is its reproducer.
    tally.disagreements.sort_by_key(|found| (found.mutant.words.len(), &found.entry.file));
    let kinds = group(&tally.disagreements, |found| format!("{}: {}", found.side, gist(&found.message)));
    for ((kind, members), number) in kinds.iter().zip(1..) {
        let Disagreement { entry, mutant, message, .. } = members[0];
        let origin = format!("{}, {}", entry.file, mutant.edit);
        let header = format!("; spirv-val {}\n; {origin}\n; {}\n", entry.val.join(" "), first_line(message));
        fs::write(folder.join(format!("{number}.spvasm")), header + &module_text(&mutant.words))?;
        fs::write(folder.join(format!("{number}.spv")), bytemuck::cast_slice(&mutant.words))?;
        if number <= limit {
            println!("{:6} {kind}\n       {REPRODUCERS}/{number}.spvasm: {origin}", members.len());
        }
    }

    let Tally { valid, unanswered, .. } = tally;
    let deliberate = tally.disagreements.iter().filter(|found| found.side == DELIBERATE).count();
    let compared = tally.compared - deliberate;
    let agreed = tally.compared - tally.disagreements.len();
    let percent = 100.0 * agreed as f64 / compared as f64;
    let panics = tally.disagreements.iter().filter(|found| found.side == PANIC).count();
    println!("{agreed} of {compared} verdicts agree ({percent:.3}%); {} kinds differ; {panics} panics.", kinds.len());
    println!("Apart from those, we refuse {deliberate} mutants on purpose.");
    println!("The reference accepts {valid} mutants, and crashes or hangs on {unanswered}.");
    ensure!(panics == 0 && percent >= REQUIRED_PERCENT, "{REQUIRED_PERCENT}% must agree, and none may panic");
    Ok(())
}
