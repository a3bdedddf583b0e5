//! Runs generated programs through our HLSL and FXC or DXC. Every other pair of seeds is optimized first.

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use spirv_kit::opt::Pipeline;
use spirv_kit_bench::paths;

use super::Trial;
use crate::cross::judges::Judge;
use crate::cross::targets::Language;
use crate::cross::vkd3d;
use crate::cross::worker::{NO_ANSWER, Shader};
use crate::lavapipe::Verdict;
use crate::lavapipe::dispatch::{Dispatch, Fill};

pub(super) fn run(model: u32, trials: Vec<Trial<'_>>) -> Result<()> {
    // A line that starts with `#` gives the cause for the lines below it, each a model and a seed.
    let known = std::fs::read_to_string(paths::root().join("xtask/known-failures/cross/programs-hlsl.txt"))?;
    let judge = |trial: &Trial<'_>| {
        let verdict = compare(model, trial).unwrap_or_else(|error| Verdict::Different(format!("{error:#}")));
        let name = format!("{model} {}", trial.seed);
        let cause = known.lines().rev().skip_while(|&line| line != name).find_map(|line| line.strip_prefix("# "));
        let verdict = match (verdict, cause) {
            (Verdict::Different(_), Some(cause)) => Verdict::CannotTell(cause.into()),
            (verdict, _) => verdict,
        };
        match &verdict {
            Verdict::Same => {}
            Verdict::CannotTell(why) => println!("seed {}: not compared: {why:.200}", trial.seed),
            Verdict::Different(how) => println!("seed {}: {how:.300}", trial.seed),
        }
        verdict
    };
    let verdicts: Vec<Verdict> = trials.par_iter().with_max_len(1).map(judge).collect();
    let same = verdicts.iter().filter(|&verdict| *verdict == Verdict::Same).count();
    let failures = verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Different(_))).count();
    println!(
        "{} programs: {same} same, {} not compared, {failures} failed",
        trials.len(),
        trials.len() - same - failures
    );
    ensure!(failures == 0, "the programs that failed are in target/programs, and their texts in target/cross");
    ensure!(same * 2 > trials.len(), "most of the programs were not compared");
    Ok(())
}

fn compare(model: u32, trial: &Trial<'_>) -> Result<Verdict> {
    let original = trial.compile()?;
    // The lowest bit chooses the version of SPIR-V.
    let module =
        if trial.seed & 2 == 0 { original.clone() } else { Pipeline::performance().apply(original.clone())? };
    let translation = Language::Hlsl(model).translate_to_hlsl(&module)?;
    if translation.source.contains("asfloat(0x") {
        return Ok(Verdict::CannotTell("glslang has folded a constant to a NaN".into()));
    }
    let compiled = Judge::Direct3d(model).compile(&[Shader { stage: "comp", text: &translation.source }])?;
    let file = compiled.path.file_name().unwrap_or_default().display();
    match compiled.complaint {
        Some(complaint) if complaint.starts_with(NO_ANSWER) => return Ok(Verdict::CannotTell(complaint)),
        Some(complaint) => bail!("{file} is rejected: {complaint}"),
        None => {}
    }
    let recompiled = match vkd3d::recompile(&translation, &compiled.path) {
        Ok(recompiled) => recompiled,
        Err(error) => return Ok(Verdict::CannotTell(error.to_string())),
    };
    let dispatch = Dispatch::of(&original, Fill::Integers)?;
    let expected = dispatch.run(&original)?;
    for (buffer, bytes) in &vkd3d::run(&dispatch, &recompiled)? {
        if let Some(offset) = bytes.iter().zip(expected[buffer].iter()).position(|(got, wanted)| got != wanted) {
            bail!("{file}: {buffer:?} differs at byte {offset}");
        }
    }
    trial.remove_files()?;
    Ok(Verdict::Same)
}
