//! `cargo xtask optimize`: runs pipelines over the corpus, and judges validity, results and size.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use spirv_kit::interp::{self, Comparison};
use spirv_kit::opt::{self, Argument, ErrorKind, Pipeline};
use spirv_kit::{binary, val};
use spirv_kit_bench::corpus::{self, Entry};
use spirv_kit_bench::reference::{Judge, Reference};

use crate::triage::{catch, first_line};

/// A shuffled pipeline has this many passes.
const SHUFFLED_LENGTH: usize = 8;
/// On the whole corpus, `-O` may leave this share of the instructions that SPIRV-Tools does: ordinary and large modules.
const CORPUS_SHARES: [f64; 2] = [0.82, 0.67];
/// On a folder, it may leave this share of the bytes.
const FOLDER_SHARE: f64 = 0.85;
/// The pipeline that fixes specialization constants at their defaults.
const SPECIALIZE: &str = "--specialize=";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Pipelines, each a list of flags with commas between, after `--` [default: -O and -Os; for a folder also --specialize=]
    #[arg(last = true)]
    pipelines: Vec<String>,
    /// Run each pass that keeps results, alone
    #[arg(long)]
    each_pass: bool,
    /// Run this many pipelines of those passes, in a seeded order that differs for each module
    #[arg(long, value_name = "N", default_value_t = 0)]
    shuffled: u64,
    /// Take the .spv files below this folder in place of the corpus, and run SPIRV-Tools on them to compare
    #[arg(long, value_name = "FOLDER")]
    folder: Option<PathBuf>,
    /// The environment in which the modules of that folder are valid
    #[arg(long, value_name = "ENV", default_value = "vulkan1.3", requires = "folder")]
    target_env: String,
    /// Take the valid modules among the validator's cases in place of the corpus, and check only that they stay valid
    #[arg(long, conflicts_with = "folder")]
    validator_cases: bool,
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
    /// Whether it keeps to the bound for one module only if float results may change, as they do in SPIRV-Tools.
    needs_fast_math: bool,
    /// Our size and the reference's, in the measure of the pipeline.
    sizes: Option<[usize; 2]>,
}

struct Input {
    entry: Entry,
    /// The module of a validator case. One of the corpus is read when its turn comes.
    words: Option<Vec<u32>>,
}

fn inputs(arguments: &Arguments) -> Result<Vec<Input>> {
    if !arguments.validator_cases {
        let entries = match &arguments.folder {
            Some(folder) => entries_below(folder, &arguments.target_env)?,
            None => corpus::entries()?,
        };
        return Ok(entries.into_iter().map(|entry| Input { entry, words: None }).collect());
    }
    let cases = crate::conformance::modules("val")?.into_iter().flatten().filter(|&(_, _, is_valid)| is_valid);
    Ok(cases.map(|(entry, words, _)| Input { entry, words: Some(words) }).collect())
}

/// A module that our validator accepts must still be accepted. A pass may refuse one, but not call its own result invalid.
fn judge_validity(entry: &Entry, words: &[u32], flags: &str) -> Result<Outcome> {
    let rules = entry.options()?;
    let Some(before) = binary::read(words).ok().filter(|module| val::validate(module, &rules).is_ok()) else {
        return Ok(Outcome::default());
    };
    let after = match Pipeline::from_flags(flags.split(','))?.apply(before.clone()) {
        Err(error) if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Limit) => {
            return Ok(Outcome::default());
        }
        other => other?,
    };
    // Some passes exist to raise the version, which may then be past the case's environment.
    if after.version() == before.version() {
        opt::check_output(&after, &rules)?;
    }
    Ok(Outcome { is_changed: before.body() != after.body(), ..Outcome::default() })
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
        plans.extend(arguments.folder.is_some().then(|| Plan::Fixed(SPECIALIZE.to_owned())));
    }
    let reference = Reference::load()?;
    let entries = inputs(arguments)?.into_iter().enumerate().step_by(arguments.every.max(1));
    let entries: Vec<_> = entries.filter(|(_, input)| input.entry.file.contains(&arguments.grep)).collect();
    let mut is_sound = true;
    for plan in plans {
        let judge = |(index, Input { entry, words }): &(usize, Input)| {
            let flags = plan.flags(*index);
            let outcome = catch(|| match words {
                Some(words) => judge_validity(entry, words, &flags),
                None => judge(entry, &flags, &reference, arguments),
            })
            .and_then(|outcome| outcome.map_err(|error| error.to_string()));
            outcome.unwrap_or_else(|cause| Outcome {
                failure: Some(format!("{flags}: {}", first_line(&cause))),
                ..Outcome::default()
            })
        };
        let outcomes: Vec<_> = entries.par_iter().map(|entry| (&entry.1.entry, judge(entry))).collect();
        is_sound &= report(&plan, &outcomes, arguments);
    }
    ensure!(is_sound, "a module failed, or a total is above its limit");
    Ok(())
}

pub(crate) fn entries_below(folder: &Path, target_env: &str) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for found in walkdir::WalkDir::new(folder.canonicalize()?).sort_by_file_name() {
        let path = found?.into_path();
        if path.extension().is_some_and(|extension| extension == "spv") {
            let val = vec!["--target-env".to_owned(), target_env.to_owned()];
            entries.push(Entry { file: path.display().to_string(), val, ..Entry::default() });
        }
    }
    ensure!(!entries.is_empty(), "{} has no .spv file", folder.display());
    Ok(entries)
}

/// What SPIRV-Tools leaves of a module, as far as that is known.
#[derive(Default)]
struct TheirSize {
    /// The instructions in function bodies, where the pipeline is for speed.
    body: Option<usize>,
    bytes: Option<usize>,
}

impl TheirSize {
    fn recorded(entry: &Entry, flags: &str) -> Self {
        Self {
            body: entry.reference_body.filter(|_| flags == "-O"),
            bytes: entry.reference_bytes.filter(|_| flags == "-Os"),
        }
    }

    fn measured(judge: &Judge<'_>, input: &[u32], flags: &str) -> Self {
        let output = match flags {
            "-O" => judge.optimize(input, &[c"-O"]).ok(),
            "-Os" => judge.optimize(input, &[c"-Os"]).ok(),
            SPECIALIZE => judge.optimize(input, &[c"--freeze-spec-const", c"-O"]).ok(),
            _ => None,
        };
        Self {
            body: output.as_deref().map(corpus::body_size).filter(|_| flags != "-Os"),
            bytes: output.as_deref().map(size_of_val),
        }
    }
}

/// The most instructions that one module may keep, where SPIRV-Tools keeps `theirs`.
fn body_bound(theirs: usize) -> usize {
    theirs * 3 / 2 + 20
}

fn judge(entry: &Entry, flags: &str, reference: &Reference, arguments: &Arguments) -> Result<Outcome> {
    let input = entry.words()?;
    let before = binary::read(&input)?;
    let mut pipeline = Pipeline::from_flags(flags.split(','))?;
    let after = pipeline.apply(before.clone())?;
    let words = binary::write(&after);
    let is_changed = before.body() != after.body();
    if is_changed {
        reference.judge(&entry.val)?.validate(&words).map_err(|message| anyhow::anyhow!("invalid: {message}"))?;
    }
    let comparison = (is_changed && !arguments.no_interpreter && flags != SPECIALIZE)
        .then(|| interp::compare(&before, &after, &interp::Options::quick()));
    if let Some(Comparison::Different(how)) = &comparison {
        anyhow::bail!("a result changed: {how}");
    }
    let bytes = size_of_val(&words[..]);
    ensure!(flags != "-Os" || words.len() <= input.len(), "{} bytes became {bytes}", size_of_val(&input[..]));

    let theirs = match arguments.folder {
        Some(_) => TheirSize::measured(&reference.judge(&entry.val)?, &input, flags),
        None => TheirSize::recorded(entry, flags),
    };
    let body = corpus::body_size(&words);
    let passed_bound = theirs.body.map(body_bound).filter(|&bound| body > bound);
    if let Some(bound) = passed_bound {
        pipeline.options.fast_math = true;
        let inexact = corpus::body_size(&binary::write(&pipeline.apply(before)?));
        ensure!(inexact <= bound, "{body} instructions in function bodies, where the bound is {bound}");
    }
    Ok(Outcome {
        failure: None,
        is_changed,
        is_same: matches!(comparison, Some(Comparison::Same)),
        needs_fast_math: passed_bound.is_some(),
        sizes: theirs.bytes.map(|theirs| [bytes, theirs]).or(theirs.body.map(|theirs| [body, theirs])),
    })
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
        "{name}: {} modules, {changed} changed, {same} of those ran with no difference, {failed} failed",
        outcomes.len()
    );
    let failures = outcomes.iter().filter_map(|(entry, outcome)| Some((entry, outcome.failure.as_ref()?)));
    failures.take(arguments.limit).for_each(|(entry, failure)| println!("  {}: {failure}", entry.file));
    for (entry, _) in outcomes.iter().filter(|(_, outcome)| outcome.needs_fast_math) {
        println!("  {}: keeps to the bound for one module only with --fast-math", entry.file);
    }

    let mut is_small = true;
    for (kind, is_large) in [("ordinary", false), ("large", true)] {
        let measured = outcomes.iter().filter(|(entry, _)| entry.is_large() == is_large);
        let mut measured: Vec<_> =
            measured.filter_map(|(entry, outcome)| Some((outcome.sizes?, &entry.file))).collect();
        let [ours, theirs] = [0, 1].map(|side| measured.iter().map(|(sizes, _)| sizes[side]).sum::<usize>());
        if theirs > 0 {
            println!("  size of {kind} modules: {ours} against {theirs}, or {:.3}", ours as f64 / theirs as f64);
        }
        let is_whole = arguments.every <= 1 && arguments.grep.is_empty();
        let share = match arguments.folder {
            _ if name == "-Os" || !is_whole => 1.0,
            Some(_) => FOLDER_SHARE,
            None => CORPUS_SHARES[usize::from(is_large)],
        };
        is_small &= ours as f64 <= theirs as f64 * share;
        measured.sort_by_key(|&([ours, theirs], _)| theirs as i64 - ours as i64);
        for ([ours, theirs], file) in measured.iter().take(if arguments.worst { arguments.limit } else { 0 }) {
            println!("    {ours} against {theirs}: {file}");
        }
    }
    failed == 0 && is_small
}
