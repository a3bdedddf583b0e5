//! `cargo xtask lint`: our linter beside the reference's on the corpus, block by block.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use spirv_kit::ir::{Entity, Id, Inst};
use spirv_kit::lint::{self, Rule};
use spirv_kit::{Diagnostic, Module, binary};
use spirv_kit_bench::corpus::{self, Entry};
use spirv_kit_bench::paths;

/// The reference follows this with a block, as `%12` or, if it has a name, as `%TEXT[12]`.
const THEIR_FINDING: &str = "derivative with divergent control flow located in block ";
/// On some modules the reference's explanation never ends, so only this much is read.
const MAX_REPORT_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Take only every Nth module
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
    /// Print this many of each rule's findings that the reference lacks, drawn at random, to be read
    #[arg(long, value_name = "N", default_value_t = 0)]
    show: usize,
    /// The seed of that draw
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// One of our findings.
struct Finding {
    diagnostic: Diagnostic,
    /// Whether the reference reports a derivative in its block too.
    is_shared: bool,
}

struct Comparison {
    findings: Vec<Finding>,
    /// How many blocks the reference reports.
    theirs: usize,
    missed: Vec<String>,
}

/// The labels of the blocks that the reference reports, or `None` if it does not finish.
fn blocks_reported_by_reference(entry: &Entry) -> Result<Option<BTreeSet<Id>>> {
    let mut command = Command::new("timeout");
    command.arg("20").arg(paths::judges()?.join("bin/spirv-lint")).arg(entry.path()?);
    // It reports on both streams. Once the pipe is closed, its next write ends it.
    let (reader, writer) = std::io::pipe()?;
    let mut child = command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    drop(command);
    let mut report = Vec::new();
    reader.take(MAX_REPORT_BYTES).read_to_end(&mut report)?;
    let status = child.wait()?;
    if !status.success() {
        println!("left out, since the reference does not finish it: {} ({status})", entry.file);
        return Ok(None);
    }
    let report = String::from_utf8_lossy(&report);
    let labels = report.split(THEIR_FINDING).skip(1).map(|rest| {
        let block = rest.split("\nwarning").next().unwrap_or_default();
        let number = block.trim_end_matches([']', '\n']).rsplit(['%', '[']).next().unwrap_or_default();
        number.parse().map(Id).with_context(|| format!("{block:?} is no block"))
    });
    labels.collect::<Result<_>>().map(Some)
}

/// The label of the block of a finding about a derivative.
fn block_of(module: &Module, finding: &Diagnostic) -> Option<Id> {
    Rule::from_code(finding.code)
        .filter(|rule| matches!(rule, Rule::DivergentDerivative | Rule::UnprovenDerivative))?;
    Some(module.label(module.inst(Inst::new(finding.instruction()? - 1)).block()?))
}

fn compare(entry: &Entry) -> Result<Comparison> {
    let module = binary::read(&entry.words()?)?;
    let mut options = lint::Options::default();
    options.max_findings = usize::MAX;
    let theirs = blocks_reported_by_reference(entry).with_context(|| entry.file.clone())?.unwrap_or_default();
    let mut missed = theirs.clone();
    let findings = Vec::from_iter(lint::lint(&module, &options).into_iter().map(|diagnostic| {
        let block = block_of(&module, &diagnostic).unwrap_or_default();
        missed.remove(&block);
        Finding { is_shared: theirs.contains(&block), diagnostic: diagnostic.with_file(&entry.file) }
    }));
    let missed = missed.iter().map(|block| format!("{block} in {}", entry.file)).collect();
    Ok(Comparison { findings, theirs: theirs.len(), missed })
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let entries = Vec::from_iter(corpus::entries()?.into_iter().step_by(arguments.every.get()));
    let comparisons: Vec<Comparison> = entries.par_iter().map(compare).collect::<Result<_>>()?;
    let mut by_rule = BTreeMap::<&str, Vec<&Finding>>::new();
    for finding in comparisons.iter().flat_map(|comparison| &comparison.findings) {
        by_rule.entry(finding.diagnostic.code).or_default().push(finding);
    }

    let mut random = fastrand::Rng::with_seed(arguments.seed);
    for findings in by_rule.values() {
        let others = findings.iter().filter(|finding| !finding.is_shared);
        for Finding { diagnostic, .. } in random.choose_multiple(others, arguments.show) {
            println!("{}\n", diagnostic.render(false));
        }
    }
    println!("{:22}{:>9}{:>9}{:>32}", "rule", "findings", "modules", "in blocks that it reports too");
    for (code, findings) in &by_rule {
        let modules = BTreeSet::from_iter(findings.iter().map(|finding| &finding.diagnostic.file)).len();
        let shared = findings.iter().filter(|finding| finding.is_shared).count();
        println!("{code:22}{:9}{modules:9}{shared:32}", findings.len());
    }

    let theirs: usize = comparisons.iter().map(|comparison| comparison.theirs).sum();
    let missed = Vec::from_iter(comparisons.into_iter().flat_map(|comparison| comparison.missed));
    println!("In {} modules the reference reports {theirs} blocks, and we miss {}", entries.len(), missed.len());
    ensure!(theirs > 0, "the reference's report was not understood, or the sample is too small");
    ensure!(missed.is_empty(), "we miss {}", missed.join(", "));
    Ok(())
}
