//! `cargo xtask optimize`: runs pipelines over the corpus, and judges validity, results and size.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use spirv_kit::binary;
use spirv_kit::interp::{self, Comparison};
use spirv_kit::opt::{self, Argument, Pipeline};
use spirv_kit_bench::corpus::{self, Entry};
use spirv_kit_bench::reference::Reference;

use crate::triage::{catch, first_line};

/// A shuffled pipeline has this many passes.
const SHUFFLED_LENGTH: usize = 8;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Pipelines, each a list of flags with commas between, after `--` [default: -O and -Os]
    #[arg(last = true)]
    pipelines: Vec<String>,
    /// Run each pass that keeps results, alone
    #[arg(long)]
    each_pass: bool,
    /// Run this many pipelines of those passes, in a seeded order that differs for each module
    #[arg(long, value_name = "N", default_value_t = 0)]
    shuffled: u64,
    /// Take only every Nth module
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
    /// Take only modules whose path has this text
    #[arg(long, value_name = "TEXT", default_value = "")]
    grep: String,
    /// Do not run the interpreter
    #[arg(long)]
    no_interpreter: bool,
    /// List the modules on which -O or -Os does worst beside the reference
    #[arg(long)]
    worst: bool,
    /// Most entries that a list prints
    #[arg(long, value_name = "N", default_value_t = 15)]
    limit: usize,
}

enum Plan {
    Fixed(String),
    Shuffled(u64),
}

#[derive(Default)]
struct Outcome {
    failure: Option<String>,
    is_changed: bool,
    is_same: bool,
    /// Our size and the reference's, in the measure of the pipeline.
    sizes: Option<[usize; 2]>,
}

fn harmless_flags() -> Vec<&'static str> {
    let passes = opt::passes().filter(|pass| pass.keeps_results());
    passes.filter(|pass| !matches!(pass.argument(), Argument::Required(_))).map(opt::PassInfo::flag).collect()
}

impl Plan {
    fn flags(&self, module: usize) -> String {
        match self {
            Self::Fixed(flags) => flags.clone(),
            Self::Shuffled(seed) => {
                let (mut random, flags) = (fastrand::Rng::with_seed(seed << 32 | module as u64), harmless_flags());
                Vec::from_iter((0..SHUFFLED_LENGTH).map(|_| flags[random.usize(..flags.len())])).join(",")
            }
        }
    }
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let mut plans: Vec<Plan> = arguments.pipelines.iter().cloned().map(Plan::Fixed).collect();
    plans.extend(harmless_flags().into_iter().filter(|_| arguments.each_pass).map(|flag| Plan::Fixed(flag.to_owned())));
    plans.extend((0..arguments.shuffled).map(Plan::Shuffled));
    if plans.is_empty() {
        plans.extend(["-O", "-Os"].map(|flag| Plan::Fixed(flag.to_owned())));
    }
    let reference = Reference::load()?;
    let entries = corpus::entries()?.into_iter().enumerate().step_by(arguments.every.max(1));
    let entries: Vec<_> = entries.filter(|(_, entry)| entry.file.contains(&arguments.grep)).collect();
    let mut is_sound = true;
    for plan in plans {
        let judge = |(index, entry): &(usize, Entry)| {
            let flags = plan.flags(*index);
            let outcome = catch(|| judge(entry, &flags, &reference, arguments))
                .and_then(|outcome| outcome.map_err(|error| error.to_string()));
            outcome.unwrap_or_else(|cause| Outcome {
                failure: Some(format!("{flags}: {}", first_line(&cause))),
                ..Outcome::default()
            })
        };
        let outcomes: Vec<_> = entries.par_iter().map(|entry| (&entry.1, judge(entry))).collect();
        is_sound &= report(&plan, &outcomes, arguments);
    }
    ensure!(is_sound, "a module failed, or a total is above the reference's");
    Ok(())
}

fn judge(entry: &Entry, flags: &str, reference: &Reference, arguments: &Arguments) -> Result<Outcome> {
    let before = binary::read(&entry.words()?)?;
    let after = Pipeline::from_flags(flags.split(','))?.apply(before.clone())?;
    let (words, is_changed) = (binary::write(&after), before.body() != after.body());
    if is_changed {
        reference.judge(&entry.val)?.validate(&words).map_err(|message| anyhow::anyhow!("invalid: {message}"))?;
    }
    let comparison =
        (is_changed && !arguments.no_interpreter).then(|| interp::compare(&before, &after, &Default::default()));
    if let Some(Comparison::Different(how)) = &comparison {
        anyhow::bail!("a result changed: {how}");
    }
    let sizes = match flags {
        "-O" => entry.reference_body.map(|theirs| [corpus::body_size(&words), theirs]),
        "-Os" => entry.reference_bytes.map(|theirs| [words.len() * 4, theirs]),
        _ => None,
    };
    Ok(Outcome { failure: None, is_changed, is_same: matches!(comparison, Some(Comparison::Same)), sizes })
}

/// Prints what became of the modules, and says whether all is well.
fn report(plan: &Plan, outcomes: &[(&Entry, Outcome)], arguments: &Arguments) -> bool {
    let count = |test: fn(&Outcome) -> bool| outcomes.iter().filter(|(_, outcome)| test(outcome)).count();
    let name = match plan {
        Plan::Fixed(flags) => flags.clone(),
        Plan::Shuffled(seed) => format!("shuffle {seed}"),
    };
    let (changed, same, failed) = (count(|it| it.is_changed), count(|it| it.is_same), count(|it| it.failure.is_some()));
    println!(
        "{name}: {} modules, {changed} changed, {same} of those shown to give the same results, {failed} failed",
        outcomes.len()
    );
    let failures = outcomes.iter().filter_map(|(entry, outcome)| Some((entry, outcome.failure.as_ref()?)));
    failures.take(arguments.limit).for_each(|(entry, failure)| println!("  {}: {failure}", entry.file));

    let mut is_small = true;
    for (kind, is_large) in [("ordinary", false), ("large", true)] {
        let measured = outcomes.iter().filter(|(entry, _)| entry.is_large() == is_large);
        let mut measured: Vec<_> =
            measured.filter_map(|(entry, outcome)| Some((outcome.sizes?, &entry.file))).collect();
        let [ours, theirs] = [0, 1].map(|side| measured.iter().map(|(sizes, _)| sizes[side]).sum::<usize>());
        if theirs > 0 {
            println!("  size of {kind} modules: {ours} against {theirs}, or {:.3}", ours as f64 / theirs as f64);
        }
        is_small &= ours <= theirs;
        measured.sort_by_key(|&([ours, theirs], _)| theirs as i64 - ours as i64);
        for ([ours, theirs], file) in measured.iter().take(if arguments.worst { arguments.limit } else { 0 }) {
            println!("    {ours} against {theirs}: {file}");
        }
    }
    failed == 0 && is_small
}
