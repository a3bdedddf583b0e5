//! `cargo xtask webgpu`: has Tint judge our WGSL, and Dawn run it on lavapipe.

pub(crate) mod dawn;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;
use spirv_kit::cross::front::{self, Compiler, Output, Target};
use spirv_kit::cross::{self, ErrorKind, WgslOptions};
use spirv_kit::grammar::ExecutionModel;
use spirv_kit::opt::Pipeline;
use spirv_kit::{Module, binary};
use spirv_kit_bench::corpus::{self, Entry};
use spirv_kit_bench::paths;

use crate::cross::pairs;
use crate::cross::report::Causes;
use crate::lavapipe::dispatch::{Dispatch, Fill};
use crate::lavapipe::{self, Verdict};
use crate::{fuzz, matrix, programs, triage};

/// The share of the modules within WebGPU's reach that we have to translate.
const REQUIRED_SHARE: f64 = 0.92;
/// The share of the pairs of stages that have to make a pipeline, when translated apart and together.
const REQUIRED_PIPELINES: [(&str, f64); 2] = [("apart", 0.9), ("with --link", 0.97)];

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Check {
    /// The driver passes the type checker and the linter
    Driver,
    /// Tint accepts the WGSL in the snapshots of test-data/, and the compute shaders there give lavapipe's buffers
    Snapshots,
    /// Tint accepts what we write for a generated shader for each instruction and type
    Matrix,
    /// Generated programs give lavapipe's buffers
    Programs,
    /// Tint accepts what we write for the corpus
    Corpus,
    /// The corpus's compute shaders give lavapipe's buffers
    Runs,
    /// Real vertex and fragment shaders make render pipelines
    Pipelines,
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// What to check [default: all]
    checks: Vec<Check>,
    /// Translate what our -O makes of each module of the corpus
    #[arg(long)]
    optimized: bool,
    /// Translate the variant that our fuzzer makes of each module with this seed. Large modules are left out
    #[arg(long, value_name = "SEED", conflicts_with = "optimized")]
    variants: Option<u64>,
    /// Also take the modules that the manifest does not mark `webgpu`. They may be refused, and their text not rejected
    #[arg(long)]
    unlisted: bool,
    /// Count what Tint accepts of this naga executable's text for the corpus, and not of ours
    #[arg(long, value_name = "PATH")]
    naga: Option<PathBuf>,
    /// Take only every Nth module or pair
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
    /// Take only modules whose path has this text
    #[arg(long, value_name = "TEXT", default_value = "")]
    grep: String,
    /// How many programs to generate
    #[arg(long, default_value_t = 300)]
    count: u64,
    /// The seed of the first program
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Name every module that is refused or fails, and not one of each kind of failure
    #[arg(long)]
    list: bool,
}

/// What became of a module, from best to worst.
enum Outcome {
    Passed,
    /// We gave an error.
    Refused(String),
    /// Results could not be compared, or differ for a listed cause.
    Excused(String),
    Failed(String),
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    use clap::ValueEnum;
    let checks = if arguments.checks.is_empty() { Check::value_variants() } else { &arguments.checks };
    checks.iter().try_for_each(|check| match check {
        Check::Driver => dawn::lint(),
        Check::Snapshots => snapshots(arguments),
        Check::Matrix => accept_matrix(arguments),
        Check::Programs => generated_programs(arguments),
        Check::Corpus => accept_corpus(arguments),
        Check::Runs => run_corpus(arguments),
        Check::Pipelines => pipelines(arguments),
    })
}

impl Arguments {
    fn sample(&self, mut entries: Vec<Entry>) -> Vec<Entry> {
        entries.retain(|entry| (entry.webgpu || self.unlisted) && entry.file.contains(&self.grep));
        entries.retain(|entry| !(entry.is_large() && self.variants.is_some()));
        entries.into_iter().step_by(self.every.max(1)).collect()
    }

    fn module(&self, entry: &Entry, original: &Module) -> Result<Module> {
        if let Some(seed) = self.variants {
            return fuzz::variant(entry, original, seed);
        }
        Ok(if self.optimized { Pipeline::performance().apply(original.clone())? } else { original.clone() })
    }

    /// Judges each named case, prints the outcomes by kind, and gives how many passed. Any failure is an error.
    fn report<T: Sync>(
        &self,
        title: &str,
        cases: &[(String, T)],
        judge: impl Fn(&T) -> Result<Outcome> + Sync,
    ) -> Result<usize> {
        let causes = Causes::in_file("dawn-different.txt");
        let outcome = |(name, case): &(String, T)| {
            let outcome = triage::catch(|| judge(case)).map_err(|panic| anyhow!(panic)).flatten();
            match outcome.unwrap_or_else(|error| Outcome::Failed(format!("{error:#}"))) {
                Outcome::Failed(how) => {
                    causes.of(name, &how).map_or(Outcome::Failed(how), |cause| Outcome::Excused(cause.into()))
                }
                other => other,
            }
        };
        let outcomes: Vec<Outcome> = cases.par_iter().with_max_len(1).map(outcome).collect();
        let rows = Vec::from_iter(cases.iter().zip(&outcomes).filter_map(|((name, _), outcome)| match outcome {
            Outcome::Passed => None,
            Outcome::Refused(why) => Some(("refused", name, why.split(" (instruction").next().unwrap_or_default())),
            Outcome::Excused(why) => Some(("not compared", name, &why[..])),
            Outcome::Failed(how) => Some(("FAILED", name, &how[..])),
        }));
        let count = |label| rows.iter().filter(|row| row.0 == label).count();
        let passed = cases.len() - rows.len();
        println!(
            "{title}: {passed} of {} pass ({:.1}%), {} refused, {} not compared, {} failed",
            cases.len(),
            100.0 * passed as f64 / cases.len() as f64,
            count("refused"),
            count("not compared"),
            count("FAILED"),
        );
        for (_, members) in triage::group(&rows, |(label, _, text)| format!("{label} {:.70}", triage::gist(text))) {
            for (label, name, text) in
                members.iter().take(if self.list { usize::MAX } else { usize::from(members[0].0 != "refused") })
            {
                println!("{:5} {label}: {name}: {text:.260}", members.len());
            }
        }
        ensure!(count("FAILED") == 0, "Tint rejected a text, a result changed, or something broke");
        ensure!(passed > 0, "nothing was checked");
        Ok(passed)
    }
}

fn named(entries: Vec<Entry>) -> Vec<(String, Entry)> {
    entries.into_iter().map(|entry| (entry.file.clone(), entry)).collect()
}

/// Translates a module, and has `judge` look at the translation unless we refuse.
fn with_translation(
    module: &Module,
    stage: Option<ExecutionModel>,
    judge: impl FnOnce(Output) -> Result<Outcome>,
) -> Result<Outcome> {
    let mut options = WgslOptions::default();
    options.common.stage = stage;
    match cross::wgsl(module, &options) {
        Ok(translation) => judge(Output::Wgsl(translation)),
        Err(error) if error.kind() == ErrorKind::Internal => Err(error.into()),
        Err(error) => Ok(Outcome::Refused(error.to_string())),
    }
}

fn ask_tint(text: &str) -> Result<Outcome> {
    Ok(dawn::complaint(text)?.map_or(Outcome::Passed, Outcome::Failed))
}

fn accept(module: &Module) -> Result<Outcome> {
    with_translation(module, None, |output| ask_tint(output.text().unwrap_or_default()))
}

fn accept_corpus(arguments: &Arguments) -> Result<()> {
    let cases = named(arguments.sample(corpus::entries()?));
    let passed = arguments.report("Tint", &cases, |entry| {
        let module = arguments.module(entry, &binary::read(&entry.words()?)?)?;
        match &arguments.naga {
            Some(naga) => judge_naga(naga, &module),
            None => accept(&module),
        }
    })?;
    // A sample is too small to have a share.
    let has_share = arguments.every == 1
        && arguments.grep.is_empty()
        && !arguments.unlisted
        && arguments.naga.is_none()
        && arguments.variants.is_none();
    ensure!(!has_share || passed as f64 >= REQUIRED_SHARE * cases.len() as f64, "too few modules are translated");
    Ok(())
}

fn accept_matrix(arguments: &Arguments) -> Result<()> {
    let chosen = matrix::named_modules().into_iter().filter(|(name, _)| name.contains(&arguments.grep));
    let cases = Vec::from_iter(chosen.step_by(arguments.every.max(1)));
    arguments.report("Matrix", &cases, accept).map(drop)
}

fn judge_naga(naga: &Path, module: &Module) -> Result<Outcome> {
    let folder = tempfile::tempdir()?;
    let [input, output] = ["in.spv", "out.wgsl"].map(|name| folder.path().join(name));
    std::fs::write(&input, bytemuck::cast_slice(&binary::write(module)))?;
    if !Command::new(naga).arg(&input).arg(&output).output().context("cannot start naga")?.status.success() {
        return Ok(Outcome::Refused("naga gives no text".into()));
    }
    let complaint = dawn::complaint(&std::fs::read_to_string(output)?)?;
    Ok(complaint.map_or(Outcome::Passed, |_| Outcome::Refused("Tint rejects naga's text".into())))
}

/// Compares what Dawn makes of the WGSL for `module` with what lavapipe makes of `original`.
fn compare(original: &Module, module: &Module, fills: &[Fill]) -> Result<Outcome> {
    with_translation(module, Some(ExecutionModel::GLCompute), |output| {
        Ok(match lavapipe::compare_with(original, fills, |dispatch| dawn::run(dispatch, &output))? {
            Verdict::Same => Outcome::Passed,
            Verdict::CannotTell(why) => Outcome::Excused(why),
            Verdict::Different(how) => Outcome::Failed(how),
        })
    })
}

fn run_corpus(arguments: &Arguments) -> Result<()> {
    let entries = corpus::entries()?.into_iter().filter(|entry| !entry.runs.is_empty()).collect();
    let judge = |entry: &Entry| {
        let original = binary::read(&entry.words()?)?;
        compare(&original, &arguments.module(entry, &original)?, &Fill::of_entry(entry))
    };
    arguments.report("Runs", &named(arguments.sample(entries)), judge).map(drop)
}

/// A program's results are fully defined, so it must be translated, and leave the very same bytes.
fn compare_exactly(original: &Module, module: &Module) -> Result<Outcome> {
    let output = Output::Wgsl(cross::wgsl(module, &WgslOptions::default())?);
    let dispatch = Dispatch::of(original, Fill::Integers)?;
    let expected = dispatch.run(original)?;
    let inputs = dispatch.inputs();
    ensure!(expected.iter().any(|(buffer, bytes)| inputs[buffer] != *bytes), "the original wrote nothing");
    for (buffer, bytes) in &dawn::run(&dispatch, &output)? {
        if let Some(offset) = bytes.iter().zip(expected[buffer].iter()).position(|(got, wanted)| got != wanted) {
            return Ok(Outcome::Failed(format!("{buffer:?} differs at byte {offset}")));
        }
    }
    Ok(Outcome::Passed)
}

/// Every other pair of seeds is optimized first. The lowest bit chooses the version of SPIR-V.
fn generated_programs(arguments: &Arguments) -> Result<()> {
    let seeds =
        Vec::from_iter((arguments.seed..arguments.seed + arguments.count).map(|seed| (format!("seed {seed}"), seed)));
    let judge = |&seed: &u64| {
        let original = programs::without_subgroups::for_webgpu(seed)?;
        let module = if seed & 2 == 0 { original.clone() } else { Pipeline::performance().apply(original.clone())? };
        compare_exactly(&original, &module)
    };
    arguments.report("Programs", &seeds, judge).map(drop)
}

/// The tests in `runs` are compute shaders with defined results, which take the default options.
fn snapshots(arguments: &Arguments) -> Result<()> {
    let folder = paths::root().join("test-data/wgsl");
    let files =
        walkdir::WalkDir::new(&folder).sort_by_file_name().into_iter().flatten().map(walkdir::DirEntry::into_path);
    let mut tests = Vec::new();
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "snap")) {
        let snapshot = std::fs::read_to_string(&file)?;
        // A refusal prints nothing, and `--slots-json` no WGSL.
        if let Some((_, printed)) = snapshot.split_once("--- stdout\n").filter(|(_, printed)| !printed.starts_with('{'))
        {
            let text = printed.split("--- stderr\n").next().unwrap_or_default().to_owned();
            tests.push((file.strip_prefix(&folder)?.display().to_string(), (file, text)));
        }
    }
    let judge = |(file, text): &(PathBuf, String)| {
        if !file.starts_with(folder.join("runs")) {
            return ask_tint(text);
        }
        let source = std::fs::read_to_string(file.with_extension("spvasm"))?;
        let module = binary::read(&spirv_kit::text::assemble(&source, &Default::default())?)?;
        compare_exactly(&module, &module)
    };
    arguments.report("Snapshots", &tests, judge).map(drop)
}

fn pipelines(arguments: &Arguments) -> Result<()> {
    let entries = corpus::entries()?;
    let is_chosen =
        |pair: &[&Entry; 2]| pair.iter().all(|entry| entry.webgpu) && pair[0].file.contains(&arguments.grep);
    let pairs = pairs::in_corpus(&entries).into_iter().filter(is_chosen).step_by(arguments.every.max(1));
    let pairs = Vec::from_iter(pairs.map(|pair| (pair[0].file.clone(), pair)));
    for (is_linked, (way, required)) in [false, true].into_iter().zip(REQUIRED_PIPELINES) {
        let refused = std::sync::atomic::AtomicUsize::new(0);
        let passed = arguments.report(&format!("Pipelines, {way}"), &pairs, |&pair| {
            let outcome = pipeline(pair, is_linked)?;
            refused.fetch_add(matches!(outcome, Outcome::Refused(_)).into(), std::sync::atomic::Ordering::Relaxed);
            Ok(outcome)
        })?;
        let needed = (required * (pairs.len() - refused.into_inner()) as f64).floor();
        ensure!(passed as f64 >= needed, "too few pairs make a pipeline");
    }
    Ok(())
}

/// Stages that Vulkan lets differ need not match when they are translated apart.
fn pipeline(pair: [&Entry; 2], is_linked: bool) -> Result<Outcome> {
    let mut options = front::Options::default();
    options.validate = false;
    let open = |entry: &Entry| {
        anyhow::Ok(Compiler::from_words(&entry.words()?, Target::Wgsl(WgslOptions::default()), &options)?)
    };
    let compilers = [open(pair[0])?, open(pair[1])?];
    let outputs = if is_linked { front::link(&compilers) } else { compilers.iter().map(Compiler::compile).collect() };
    let outputs = match outputs {
        Ok(outputs) => outputs,
        Err(error) => return Ok(Outcome::Refused(error.to_string())),
    };
    Ok(match dawn::pipeline_complaint(&outputs[0], &outputs[1])? {
        None => Outcome::Passed,
        Some(complaint) if is_linked => Outcome::Failed(complaint),
        Some(complaint) => Outcome::Excused(complaint),
    })
}
