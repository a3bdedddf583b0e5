//! `cargo xtask metal`: clang checks and runs the corpus's MSL, with a stand-in for Metal's library.

mod clang;
mod kernels;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use spirv_kit::cross::{self, MslOptions, MslTranslation};
use spirv_kit::opt::Pipeline;
use spirv_kit::{Module, binary};
use spirv_kit_bench::corpus::{self, Entry};

use self::clang::{Clang, Mode};
use self::kernels::Outcome;
use crate::triage;

/// The share of the vertex, fragment and compute modules that clang must accept.
const REQUIRED_SHARE: f64 = 0.97;
/// How many kernels of the whole corpus must give lavapipe's bytes.
const REQUIRED_RUNS: usize = 600;
const MAIN_STAGES: [&str; 3] = ["vert", "frag", "comp"];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Only run the kernels
    #[arg(long, conflicts_with_all = ["no_run", "peer", "options"])]
    no_check: bool,
    /// Only check the texts
    #[arg(long)]
    no_run: bool,
    /// Also check what this `spirv-cross` command prints
    #[arg(long, value_name = "COMMAND")]
    peer: Option<PathBuf>,
    /// Turn on argument buffers, swizzles, padding and capture, and do not run
    #[arg(long)]
    options: bool,
    /// Translate what our -O makes of each module
    #[arg(long)]
    optimized: bool,
    /// Translate the variant that our fuzzer makes of each module with this seed. Large modules are left out
    #[arg(long, value_name = "SEED", conflicts_with = "optimized")]
    variants: Option<u64>,
    /// Take only every Nth module
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
    /// Take only modules whose path has this text
    #[arg(long, value_name = "TEXT", default_value = "")]
    grep: String,
    /// Name every module that fails, and not one of each kind
    #[arg(long)]
    list: bool,
}

/// A module that we translate.
struct Case {
    entry: Entry,
    /// As the corpus has it.
    module: Module,
    translation: MslTranslation,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let is_chosen = |entry: &Entry| {
        let is_listed = entry.file.contains(&arguments.grep) && entry.cross.iter().any(|name| name == "msl30");
        is_listed && !(entry.is_large() && arguments.variants.is_some())
    };
    let entries: Vec<Entry> =
        corpus::entries()?.into_iter().step_by(arguments.every.max(1)).filter(is_chosen).collect();
    let total = entries.iter().filter(|entry| is_main(entry)).count();
    let theirs = arguments.peer.as_ref().map(|peer| accepted_of_peer(peer, &entries, arguments)).transpose()?;
    let cases = entries.into_par_iter().map(|entry| translate(entry, arguments)).collect::<Result<Vec<_>>>()?;
    let cases: Vec<Case> = cases.into_iter().flatten().collect();
    let is_whole = arguments.every == 1 && arguments.grep.is_empty();
    if !arguments.no_check {
        let (main, others): (Vec<_>, Vec<_>) = cases
            .iter()
            .map(|case| (&case.entry, case.translation.source.as_str()))
            .partition(|(entry, _)| is_main(entry));
        let ours = accepted("ours, vertex, fragment and compute", &main, total, arguments)?;
        let rest = accepted("ours, the other stages that we translate", &others, others.len(), arguments)?;
        ensure!(ours + rest == cases.len(), "clang rejects some of our texts");
        ensure!(!is_whole || ours as f64 >= total as f64 * REQUIRED_SHARE, "clang accepts too few");
        ensure!(theirs.is_none_or(|theirs| ours >= theirs), "clang accepts fewer of ours than of the peer's");
    }
    if !arguments.no_run && !arguments.options {
        let identical = run_kernels(&cases, arguments)?;
        ensure!(!is_whole || identical >= REQUIRED_RUNS, "too few kernels give lavapipe's bytes");
    }
    Ok(())
}

fn is_main(entry: &Entry) -> bool {
    MAIN_STAGES.contains(&entry.stage.as_str())
}

fn translate(entry: Entry, arguments: &Arguments) -> Result<Option<Case>> {
    let module = binary::read(&entry.words()?)?;
    let mut options = MslOptions::default();
    options.version = 30000;
    [options.argument_buffers, options.swizzle_texture_samples, options.pad_fragment_output] = [arguments.options; 3];
    options.capture_output = arguments.options && entry.stage == "vert";
    let optimized = arguments.optimized.then(|| Pipeline::performance().apply(module.clone())).transpose()?;
    let variant = arguments.variants.map(|seed| crate::fuzz::variant(&entry, &module, seed)).transpose()?;
    let translation = cross::msl(optimized.as_ref().or(variant.as_ref()).unwrap_or(&module), &options);
    Ok(translation.ok().map(|translation| Case { entry, module, translation }))
}

fn accepted_of_peer(peer: &PathBuf, entries: &[Entry], arguments: &Arguments) -> Result<usize> {
    let main: Vec<&Entry> = entries.iter().filter(|entry| is_main(entry)).collect();
    let translate = |entry: &&Entry| {
        let output = Command::new(peer).args(["--msl", "--msl-version", "30000"]).arg(entry.path()?).output();
        let output = output.with_context(|| format!("cannot start {}", peer.display()))?;
        Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
    };
    let texts = main.par_iter().map(translate).collect::<Result<Vec<_>>>()?;
    let texts: Vec<_> = main.iter().zip(&texts).filter_map(|(&entry, text)| Some((entry, text.as_deref()?))).collect();
    accepted("the peer's, vertex, fragment and compute", &texts, main.len(), arguments)
}

/// Prints what clang says of the texts, and gives the count of those that it accepts.
fn accepted(title: &str, texts: &[(&Entry, &str)], total: usize, arguments: &Arguments) -> Result<usize> {
    let verdicts = Clang::new(Mode::Check)?.check(&texts.iter().map(|text| text.1).collect::<Vec<_>>())?;
    let complaints = texts.iter().zip(verdicts).filter_map(|((entry, _), (file, complaint))| {
        Some((format!("{} {}", entry.file, file.file_name()?.display()), complaint?))
    });
    let complaints: Vec<_> = complaints.collect();
    let accepted = texts.len() - complaints.len();
    let (share, refused) = (accepted as f64 * 100.0 / total.max(1) as f64, total - texts.len());
    println!(
        "{title}: {accepted} of {total} accepted ({share:.2}%), {} rejected, {refused} not translated",
        complaints.len()
    );
    print_kinds(complaints, arguments);
    Ok(accepted)
}

fn run_kernels(cases: &[Case], arguments: &Arguments) -> Result<usize> {
    let cases: Vec<&Case> = cases.iter().filter(|case| !case.entry.runs.is_empty()).collect();
    let outcomes = kernels::run(&cases)?;
    let count = |test: fn(&Outcome) -> bool| outcomes.iter().filter(|outcome| test(outcome)).count();
    let (identical, allowed) = (count(|own| *own == Outcome::Identical), count(|own| *own == Outcome::Allowed));
    let different = count(|own| matches!(own, Outcome::Different(_)));
    println!(
        "{} kernels: {identical} give lavapipe's bytes, {allowed} others that the interpreter allows, {different} wrong ones, {} have no verdict",
        cases.len(),
        cases.len() - identical - allowed - different
    );
    let remarks = cases.iter().zip(outcomes).filter_map(|(case, outcome)| match outcome {
        Outcome::NoVerdict(reason) => Some((case.entry.file.clone(), format!("no verdict: {reason}"))),
        Outcome::Different(what) => Some((case.entry.file.clone(), format!("WRONG: {what}"))),
        _ => None,
    });
    print_kinds(remarks.collect(), arguments);
    ensure!(different == 0, "some kernels give wrong results");
    Ok(identical)
}

fn print_kinds(remarks: Vec<(String, String)>, arguments: &Arguments) {
    for (_, members) in triage::group(remarks, |(_, message)| triage::gist(message).chars().take(60).collect()) {
        for (name, message) in members.iter().take(if arguments.list { usize::MAX } else { 1 }) {
            println!("{:5} {name}: {message:.240}", members.len());
        }
    }
}
