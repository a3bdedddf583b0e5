//! `cargo xtask programs`: optimizes random well-defined shaders, and has SPIRV-Tools and lavapipe judge the results.

mod direct3d;
mod expressions;
mod generator;
mod statements;
mod types;
pub(crate) mod without_subgroups;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rayon::prelude::*;
use spirv_kit::opt::{self, Argument, Pipeline};
use spirv_kit::{Module, binary};
use spirv_kit_bench::paths;
use spirv_kit_bench::reference::Reference;

use self::generator::Features;
use crate::lavapipe::dispatch::{Dispatch, Fill};
use crate::triage::{catch, first_line};

/// A random order has this many passes.
const RANDOM_PASSES: usize = 10;
const PASSES_WITH_ARGUMENTS: &[&str] = &["--loop-fission=1", "--loop-fusion=100", "--loop-unroll-partial=3"];
/// Untyped pointers need a device feature that we do not ask for, and the other pass changes the memory model.
const LEFT_OUT: &[&str] = &["--convert-to-untyped", "--upgrade-memory-model"];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The seed of the first program. The others follow it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many programs to try
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// Only check that the results are valid
    #[arg(long)]
    no_driver: bool,
    /// Translate each program to HLSL for this shader model, and run what FXC or DXC makes of that
    #[arg(long, value_name = "MODEL", conflicts_with = "no_driver")]
    hlsl: Option<u32>,
    /// Print the first program, and do nothing else
    #[arg(long)]
    print: bool,
}

impl Arguments {
    fn features(&self) -> Features {
        match self.hlsl {
            None => Features::All,
            Some(60..) => Features::WithInt64,
            Some(_) => Features::Basic,
        }
    }
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    if arguments.print {
        print!("{}", generator::program(arguments.seed, arguments.features()));
        return Ok(());
    }
    let reference = Reference::load()?;
    let folder = paths::root().join("target/programs");
    std::fs::create_dir_all(&folder)?;
    let seeds = arguments.seed..arguments.seed + arguments.count;
    let features = arguments.features();
    let trial = |seed| Trial { seed, features, folder: &folder, reference: &reference, runs: !arguments.no_driver };
    if let Some(model) = arguments.hlsl {
        return direct3d::run(model, seeds.map(trial).collect());
    }
    let fails = |&seed: &u64| trial(seed).run().inspect_err(|error| println!("seed {seed}: {error:#}")).is_err();
    let failures = seeds.into_par_iter().filter(fails).count();
    println!("{} programs from seed {}: {failures} failed", arguments.count, arguments.seed);
    ensure!(failures == 0, "the programs that failed are in {}", folder.display());
    Ok(())
}

/// One program, through each pipeline.
struct Trial<'t> {
    seed: u64,
    features: Features,
    folder: &'t Path,
    reference: &'t Reference,
    runs: bool,
}

impl Trial<'_> {
    fn file(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.seed))
    }

    /// SPIR-V 1.3 and 1.6, which differ in interfaces, selects and copies.
    fn environment(&self) -> &'static str {
        if self.seed.is_multiple_of(2) { "vulkan1.1" } else { "vulkan1.3" }
    }

    fn run(&self) -> Result<()> {
        let original = self.compile()?;
        self.validate(&original).context("glslang's module is invalid")?;
        // Each different module, with the flags that first gave it.
        let mut variants = vec![("the original".to_owned(), original.clone())];
        for flags in self.pipelines() {
            let name = flags.join(" ");
            let optimized = self.optimize(&original, &flags).with_context(|| name.clone())?;
            if variants.iter().all(|(_, module)| *module != optimized) {
                variants.push((name, optimized));
            }
        }
        if self.runs {
            compare_on_driver(&variants)?;
        }
        self.remove_files()
    }

    fn remove_files(&self) -> Result<()> {
        ["comp", "spv"].into_iter().try_for_each(|extension| Ok(std::fs::remove_file(self.file(extension))?))
    }

    fn compile(&self) -> Result<Module> {
        std::fs::write(self.file("comp"), generator::program(self.seed, self.features))?;
        let mut glslang = Command::new(paths::judges()?.join("bin/glslang"));
        glslang.args(["-V", "--quiet", "--target-env", self.environment()]).arg(self.file("comp"));
        let output = glslang.arg("-o").arg(self.file("spv")).output().context("cannot start glslang")?;
        if !output.status.success() {
            let log = String::from_utf8_lossy(&output.stdout);
            bail!("glslang refuses it: {}", log.lines().find(|line| line.contains("ERROR")).unwrap_or_default());
        }
        Ok(binary::read_bytes(&std::fs::read(self.file("spv"))?)?)
    }

    fn pipelines(&self) -> Vec<Vec<&'static str>> {
        let passes =
            opt::passes().filter(|pass| pass.keeps_results() && !matches!(pass.argument(), Argument::Required(_)));
        let flags = passes.map(opt::PassInfo::flag).filter(|flag| !LEFT_OUT.contains(flag));
        let flags: Vec<&str> = flags.chain(PASSES_WITH_ARGUMENTS.iter().copied()).collect();
        let mut random = fastrand::Rng::with_seed(self.seed);
        // Most passes find more to do in SSA form.
        let start = random.bool().then_some("--ssa-rewrite");
        let shuffled = start.into_iter().chain((0..RANDOM_PASSES).map(|_| flags[random.usize(..flags.len())]));
        vec![vec!["-O"], vec!["-Os"], vec!["--legalize-hlsl"], shuffled.collect()]
    }

    fn validate(&self, module: &Module) -> Result<()> {
        let judge = self.reference.judge(&["--target-env".to_owned(), self.environment().to_owned()])?;
        judge.validate(&binary::write(module)).map_err(|message| anyhow!("{}", first_line(&message)))
    }

    fn optimize(&self, original: &Module, flags: &[&str]) -> Result<Module> {
        let optimized =
            catch(|| Pipeline::from_flags(flags)?.apply(original.clone())).map_err(|panic| anyhow!(panic))??;
        self.validate(&optimized).context("invalid")?;
        Ok(optimized)
    }
}

/// Every module must leave the same bytes as the first.
fn compare_on_driver(variants: &[(String, Module)]) -> Result<()> {
    let modules: Vec<&Module> = variants.iter().map(|(_, module)| module).collect();
    let dispatch = Dispatch::of(modules[0], Fill::Integers)?.with_address_of(generator::ADDRESSED_BINDING);
    let results = dispatch.run_each(&modules)?;
    let expected = &results[0];
    let inputs = dispatch.inputs();
    ensure!(expected.iter().any(|(buffer, bytes)| inputs[buffer] != *bytes), "the original wrote nothing");
    for ((name, _), buffers) in variants.iter().zip(&results) {
        for (buffer, bytes) in buffers {
            if let Some(offset) = bytes.iter().zip(expected[buffer].iter()).position(|(got, wanted)| got != wanted) {
                bail!("{name}: {buffer:?} differs at byte {offset}");
            }
        }
    }
    Ok(())
}
