//! `cargo xtask metal`: clang checks and runs our MSL, with a mock header for Metal's library.

mod clang;
mod geometry;
mod host;
mod kernels;
mod records;
mod rules;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use spirv_kit::cross::{self, MslOptions, MslPlatform, MslTranslation};
use spirv_kit::opt::Pipeline;
use spirv_kit::{Module, binary};
use spirv_kit_bench::corpus::{self, Entry};

pub(crate) use self::clang::Standard;
use self::clang::{Clang, Mode};
use crate::cross::targets::Language;
use crate::lavapipe::dispatch::Fill;
use crate::programs::without_subgroups::{ADDRESSED_BINDING, without_subgroups};
use crate::triage;

/// The share of the vertex, fragment and compute modules that clang must accept for 3.0.
const REQUIRED_SHARE: f64 = 0.97;
/// How many kernels of the whole corpus must give lavapipe's bytes.
const REQUIRED_RUNS: usize = 600;
const DEFAULT_VERSION: u32 = 30000;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The version of MSL. The mock lacks what that version lacks
    #[arg(long, value_name = "N", default_value_t = DEFAULT_VERSION)]
    msl_version: u32,
    /// For iOS, and not for macOS
    #[arg(long, conflicts_with = "peer")]
    ios: bool,
    /// Take this many generated programs in place of the corpus. Every other pair of them is optimized first
    #[arg(long, value_name = "COUNT", conflicts_with_all = ["peer", "options", "optimized", "variants"])]
    programs: Option<u64>,
    /// Only run the kernels
    #[arg(long, conflicts_with_all = ["no_run", "peer", "options"])]
    no_check: bool,
    /// Only check the texts
    #[arg(long)]
    no_run: bool,
    /// Also check SPIRV-Cross's texts
    #[arg(long)]
    peer: bool,
    /// Turn on argument buffers, swizzles, padding, capture and multiview, and do not run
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

impl Arguments {
    fn standard(&self) -> Standard {
        Standard { version: self.msl_version, is_ios: self.ios }
    }

    fn options(&self, stage: &str) -> MslOptions {
        let mut options = MslOptions::default();
        options.version = self.msl_version;
        options.platform = if self.ios { MslPlatform::Ios } else { MslPlatform::MacOs };
        if self.options {
            options.argument_buffers = true;
            options.swizzle_texture_samples = true;
            options.pad_fragment_output = true;
            options.capture_output = stage == "vert";
            options.multiview = true;
            options.multiview_layered_rendering = stage == "frag";
        }
        options
    }
}

/// The stages that are counted together.
#[derive(Clone, Copy, PartialEq)]
enum Group {
    Main,
    TessellationAndMesh,
    /// Metal has neither of these two, so their conventions are ours.
    Geometry,
    RayTracing,
}

impl Group {
    const ALL: [(Self, &str); 4] = [
        (Self::Main, "vertex, fragment and compute"),
        (Self::TessellationAndMesh, "tessellation, task and mesh"),
        (Self::Geometry, "geometry, as kernels"),
        (Self::RayTracing, "ray tracing, as plain functions"),
    ];

    fn of(stage: &str) -> Self {
        match stage {
            "vert" | "frag" | "comp" => Self::Main,
            "tesc" | "tese" | "task" | "mesh" => Self::TessellationAndMesh,
            "geom" => Self::Geometry,
            _ => Self::RayTracing,
        }
    }
}

/// A module that we translate.
struct Case {
    name: String,
    group: Group,
    /// As it was before any optimizing.
    module: Module,
    translation: MslTranslation,
    /// What it is run on beside lavapipe.
    fills: Vec<Fill>,
    /// For a generated program, the buffer whose address ends the push constants.
    addressed_binding: Option<u32>,
}

/// What came of running a case, from best to worst.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    /// It gives lavapipe's bytes, or a geometry stage the interpreter's vertices.
    Identical,
    /// The interpreter finds that a device may give these buffers, as when a sine is rounded otherwise.
    Allowed,
    NoVerdict(String),
    Different(String),
}

/// For each text, the file that holds it and the first complaint about it.
pub(crate) fn check(standard: Standard, texts: &[&str]) -> Result<Vec<(PathBuf, Option<String>)>> {
    Clang::new(Mode::Check, standard)?.check(texts)
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let (cases, entries) = match arguments.programs {
        Some(count) => {
            ((0..count).into_par_iter().map(|seed| generate(seed, arguments)).collect::<Result<_>>()?, Vec::new())
        }
        None => from_corpus(arguments)?,
    };
    let is_whole = arguments.every == 1
        && arguments.grep.is_empty()
        && arguments.programs.is_none()
        && arguments.msl_version == DEFAULT_VERSION;
    if !arguments.no_check {
        check_texts(&cases, &entries, is_whole, arguments)?;
    }
    if arguments.no_run || arguments.options {
        return Ok(());
    }

    let compute = Vec::from_iter(cases.iter().filter(|case| !case.fills.is_empty()));
    let outcomes = host::judge_all(&compute, arguments.standard(), &kernels::judge)?;
    let identical = report("kernels", "lavapipe's bytes", &compute, outcomes, arguments)?;
    ensure!(!is_whole || identical >= REQUIRED_RUNS, "too few kernels give lavapipe's bytes");

    let stages = cases.iter().filter(|case| case.group == Group::Geometry);
    let (mut stages, others): (Vec<&Case>, Vec<&Case>) = stages.partition(|case| geometry::can_run(case));
    let mut outcomes = host::judge_all(&stages, arguments.standard(), &geometry::judge)?;
    stages.extend(others);
    outcomes.resize_with(stages.len(), || Outcome::NoVerdict("the mock cannot run textures or ray queries".into()));
    report("geometry stages", "the interpreter's vertices and strips", &stages, outcomes, arguments).map(drop)
}

/// The cases, and all the chosen entries: also those that we refuse.
fn from_corpus(arguments: &Arguments) -> Result<(Vec<Case>, Vec<Entry>)> {
    let is_chosen = |entry: &Entry| {
        let is_listed = entry.file.contains(&arguments.grep) && entry.cross.iter().any(|name| name == "msl30");
        is_listed && !(entry.is_large() && arguments.variants.is_some())
    };
    let entries = Vec::from_iter(corpus::entries()?.into_iter().step_by(arguments.every.max(1)).filter(is_chosen));
    let cases =
        entries.par_iter().filter_map(|entry| translate(entry, arguments).transpose()).collect::<Result<_>>()?;
    Ok((cases, entries))
}

fn translate(entry: &Entry, arguments: &Arguments) -> Result<Option<Case>> {
    let module = binary::read(&entry.words()?)?;
    let optimized = arguments.optimized.then(|| Pipeline::performance().apply(module.clone())).transpose()?;
    let variant = arguments.variants.map(|seed| crate::fuzz::variant(entry, &module, seed)).transpose()?;
    let translated = optimized.as_ref().or(variant.as_ref()).unwrap_or(&module);
    let translation = match cross::msl(translated, &arguments.options(&entry.stage)) {
        Ok(translation) => translation,
        Err(error) if error.kind() == cross::ErrorKind::Internal => anyhow::bail!("{}: {error}", entry.file),
        Err(_) => return Ok(None),
    };
    let name = entry.file.clone();
    let fills = Fill::of_entry(entry);
    Ok(Some(Case { name, group: Group::of(&entry.stage), module, translation, fills, addressed_binding: None }))
}

fn generate(seed: u64, arguments: &Arguments) -> Result<Case> {
    let module = without_subgroups(seed)?;
    // The lowest bit chooses the version of SPIR-V.
    let optimized = (seed & 2 != 0).then(|| Pipeline::performance().apply(module.clone())).transpose()?;
    let name = format!("seed {seed}");
    let translation = cross::msl(optimized.as_ref().unwrap_or(&module), &arguments.options("comp"));
    let translation = translation.map_err(|error| anyhow::anyhow!("{name}: {error}"))?;
    let addressed_binding = Some(ADDRESSED_BINDING);
    Ok(Case { name, group: Group::Main, module, translation, fills: vec![Fill::Integers], addressed_binding })
}

fn check_texts(cases: &[Case], entries: &[Entry], is_whole: bool, arguments: &Arguments) -> Result<()> {
    let mut rejected = 0;
    for (group, stages) in Group::ALL {
        let own = cases.iter().filter(|case| case.group == group);
        let texts = Vec::from_iter(own.map(|case| (case.name.as_str(), case.translation.source.as_str())));
        let entries = Vec::from_iter(entries.iter().filter(|entry| Group::of(&entry.stage) == group));
        let total = entries.len().max(texts.len());
        let ours = accepted(&format!("ours, {stages}"), &texts, total, arguments)?;
        rejected += texts.len() - ours;
        if group == Group::Main {
            ensure!(!is_whole || ours as f64 >= total as f64 * REQUIRED_SHARE, "clang accepts too few");
            if arguments.peer {
                let theirs = accepted_of_peer(&format!("SPIRV-Cross's, {stages}"), &entries, arguments)?;
                ensure!(ours >= theirs, "clang accepts fewer of ours than of SPIRV-Cross's");
            }
        }
    }
    ensure!(rejected == 0, "clang rejects some of our texts");
    Ok(())
}

fn accepted_of_peer(title: &str, entries: &[&Entry], arguments: &Arguments) -> Result<usize> {
    let translate =
        |entry: &&Entry| Language::Msl(arguments.msl_version).translate_by_peer(&binary::read(&entry.words()?)?);
    let texts = entries.par_iter().map(translate).collect::<Result<Vec<_>>>()?;
    let named = entries.iter().zip(&texts).filter_map(|(entry, text)| Some((entry.file.as_str(), text.as_deref()?)));
    accepted(title, &Vec::from_iter(named), entries.len(), arguments)
}

/// Prints what clang says of the named texts, and gives the count of those that it accepts.
fn accepted(title: &str, texts: &[(&str, &str)], total: usize, arguments: &Arguments) -> Result<usize> {
    if total == 0 {
        return Ok(0);
    }
    let verdicts = check(arguments.standard(), &Vec::from_iter(texts.iter().map(|&(_, text)| text)))?;
    let complaints = texts.iter().zip(verdicts).filter_map(|((name, _), (file, complaint))| {
        Some((format!("{name} {}", file.file_name()?.display()), complaint?))
    });
    let complaints = Vec::from_iter(complaints);
    let accepted = texts.len() - complaints.len();
    let share = accepted as f64 * 100.0 / total as f64;
    let refused = total - texts.len();
    println!(
        "{title}: {accepted} of {total} accepted ({share:.2}%), {} rejected, {refused} not translated",
        complaints.len()
    );
    print_kinds(complaints, arguments);
    Ok(accepted)
}

/// Prints what came of running the cases, and gives the count of those that gave the `expected` results.
fn report(
    title: &str,
    expected: &str,
    cases: &[&Case],
    outcomes: Vec<Outcome>,
    arguments: &Arguments,
) -> Result<usize> {
    if cases.is_empty() {
        return Ok(0);
    }
    let count = |test: fn(&Outcome) -> bool| outcomes.iter().filter(|outcome| test(outcome)).count();
    let identical = count(|own| *own == Outcome::Identical);
    let allowed = count(|own| *own == Outcome::Allowed);
    let different = count(|own| matches!(own, Outcome::Different(_)));
    let undecided = count(|own| matches!(own, Outcome::NoVerdict(_)));
    println!(
        "{} {title}: {identical} give {expected}, {allowed} others that the interpreter allows, {different} wrong ones, {undecided} have no verdict",
        cases.len()
    );
    let remarks = cases.iter().zip(outcomes).filter_map(|(case, outcome)| match outcome {
        Outcome::NoVerdict(reason) => Some((case.name.clone(), format!("no verdict: {reason}"))),
        Outcome::Different(what) => Some((case.name.clone(), format!("WRONG: {what}"))),
        _ => None,
    });
    print_kinds(remarks.collect(), arguments);
    ensure!(different == 0, "some {title} give wrong results");
    Ok(identical)
}

fn print_kinds(remarks: Vec<(String, String)>, arguments: &Arguments) {
    for (_, members) in triage::group(remarks, |(_, message)| triage::gist(message).chars().take(60).collect()) {
        for (name, message) in members.iter().take(if arguments.list { usize::MAX } else { 1 }) {
            println!("{:5} {name}: {message:.240}", members.len());
        }
    }
}
