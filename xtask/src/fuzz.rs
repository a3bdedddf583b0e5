//! `cargo xtask fuzz`: makes variants of corpus modules, and judges them and what `-O` makes of them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rayon::prelude::*;
use spirv_kit::interp::{self, Comparison};
use spirv_kit::mutate::{self, FuzzOptions, Kind, Variant};
use spirv_kit::opt::Pipeline;
use spirv_kit::{Module, binary};
use spirv_kit_bench::corpus::{self, Entry};
use spirv_kit_bench::paths;
use spirv_kit_bench::reference::Reference;

use crate::lavapipe::dispatch::Fill;
use crate::lavapipe::{self, Verdict};
use crate::triage::{self, catch};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// How many variants to make
    #[arg(long, default_value_t = 10_000)]
    count: u64,
    /// The seed of the first; each variant has the next
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Take only modules that run on lavapipe, and compare them there too
    #[arg(long)]
    lavapipe: bool,
}

struct Judge<'a> {
    entry: &'a Entry,
    original: Module,
    reference: &'a Reference,
    on_lavapipe: bool,
}

impl Judge<'_> {
    /// Fails if `module` is invalid or gives other results, and says whether they were shown to be the same.
    fn keeps_results(&self, module: &Module) -> Result<bool> {
        let verdict = self.reference.judge(&self.entry.val)?.validate(&binary::write(module));
        verdict.map_err(|message| anyhow!("invalid: {message}"))?;
        let verdict = match self.on_lavapipe {
            true => lavapipe::compare(&self.original, module, &Fill::of_entry(self.entry))?,
            false => interp::compare(&self.original, module, &interp::Options::quick()).into(),
        };
        match verdict {
            Verdict::Different(how) => bail!("a result changed: {how}"),
            verdict => Ok(verdict == Comparison::Same.into()),
        }
    }

    fn check(&self, variant: &Module) -> Result<bool> {
        let is_shown = self.keeps_results(variant).context("the variant")?;
        let mut pipeline = Pipeline::performance();
        pipeline.options.preserve_bindings = self.on_lavapipe;
        let optimized = pipeline.apply(variant.clone()).map_err(Into::into);
        optimized.and_then(|module| self.keeps_results(&module)).context("-O")?;
        Ok(is_shown)
    }

    fn failure(&self, variant: &Module) -> Option<String> {
        catch(|| self.check(variant))
            .unwrap_or_else(|panic| Err(anyhow!(panic)))
            .err()
            .map(|error| format!("{error:#}"))
    }
}

fn options(entry: &Entry, seed: u64) -> Result<FuzzOptions> {
    let mut options = FuzzOptions::default();
    (options.seed, options.validator) = (seed, entry.options()?);
    Ok(options)
}

/// A variant whose kinds of transformation differ from module to module under one seed.
pub(crate) fn variant(entry: &Entry, module: &Module, seed: u64) -> Result<Module> {
    Ok(mutate::fuzz(module, &options(entry, seed << 32 | module.body().len() as u64)?)?.module)
}

/// Writes the variant with the fewest transformations that fails in the same way.
fn explain(judge: &Judge<'_>, seed: u64, gist: &str) -> Result<String> {
    let options = options(judge.entry, seed)?;
    let Variant { record, .. } = mutate::fuzz(&judge.original, &options)?;
    let fails = |module: &Module| judge.failure(module).is_some_and(|failure| triage::gist(&failure) == gist);
    let shrunk = mutate::shrink(&judge.original, &record, &options, fails)?.variant;
    let folder = paths::root().join("target/fuzz");
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join(format!("{seed}.spv")), binary::write_bytes(&shrunk.module))?;
    Ok(format!("target/fuzz/{seed}.spv has {:?}", Vec::from_iter(shrunk.record.steps.iter().map(|step| step.kind))))
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let (reference, mut entries) = (Reference::load()?, corpus::entries()?);
    entries.retain(|entry| !entry.is_large() && (!arguments.lavapipe || !entry.runs.is_empty()));
    let judge = |seed: u64| -> Result<Judge<'_>> {
        let entry = &entries[fastrand::Rng::with_seed(seed).usize(..entries.len())];
        Ok(Judge {
            entry,
            original: binary::read(&entry.words()?)?,
            reference: &reference,
            on_lavapipe: arguments.lavapipe,
        })
    };
    let try_seed = |seed| -> Result<(Vec<Kind>, bool)> {
        let judge = judge(seed)?;
        let variant = mutate::fuzz(&judge.original, &options(judge.entry, seed)?)?;
        Ok((variant.record.steps.iter().map(|step| step.kind).collect(), judge.check(&variant.module)?))
    };
    let seeds = (arguments.seed..arguments.seed + arguments.count).into_par_iter();
    let outcomes: Vec<_> =
        seeds.map(|seed| (seed, catch(|| try_seed(seed)).unwrap_or_else(|panic| Err(anyhow!(panic))))).collect();

    let (mut uses, mut shown, mut failures) =
        (BTreeMap::from_iter(Kind::all().map(|kind| (kind.name(), 0))), 0, Vec::new());
    for (seed, outcome) in outcomes {
        match outcome {
            Ok((kinds, is_shown)) => {
                kinds.into_iter().for_each(|kind| *uses.entry(kind.name()).or_default() += 1);
                shown += usize::from(is_shown);
            }
            Err(error) => failures.push((seed, format!("{error:#}"))),
        }
    }
    println!("Transformations applied: {uses:?}");
    for (gist, members) in triage::group(&failures, |(_, failure)| triage::gist(failure)) {
        let (seed, failure) = members[0];
        let judge = judge(*seed)?;
        println!("{:5} like seed {seed}, {}: {}", members.len(), judge.entry.file, triage::first_line(failure));
        catch(|| explain(&judge, *seed, &gist)).into_iter().flatten().for_each(|line| println!("      {line}"));
    }
    println!("{} variants: {shown} shown to give the same results, {} failed", arguments.count, failures.len());
    ensure!(failures.is_empty(), "a variant failed");
    Ok(())
}
