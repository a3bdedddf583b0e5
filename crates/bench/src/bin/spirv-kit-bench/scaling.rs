//! Checks on generated modules that time grows no faster than the input.

use std::hint::black_box;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use spirv_kit::opt::Pipeline;
use spirv_kit::{Module, TargetEnv, binary, diff, inspect, lint, text, val};
use spirv_kit_bench::generate::{SHAPES, Shape};

use crate::jobs::{JOBS, Sample};
use crate::optimizer_shapes::{OPTIMIZER_SHAPES, OptimizerShape};
use crate::translating::TRANSLATIONS;
use crate::validator_shapes::{VALIDATOR_SHAPES, ValidatorShape};
use crate::{allows, best_time};

const SMALL: usize = 2_000;
const LARGE: usize = 20_000;
const LARGEST_RATIO: f64 = 13.0;
const PASSES: u32 = 25;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The tool to measure: read, dis, as, val, opt, diff, lint, cfg, svg or a target such as glsl
    #[arg(default_value = "val")]
    tool: String,
    /// Only this shape: ifs, loops, steps, types or functions; for val also globals, unlisted, entries or errors;
    /// for opt also cases, breaks, nesting or wide-phi
    shape: Option<String>,
    /// Write the tool's modules to this folder and measure nothing, for a program that counts instructions
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
}

/// A job on a module that has been read, which says whether it succeeded.
type ModuleJob = fn(&Module) -> bool;

/// The tools that are timed beside no peer here.
const LOOKING: &[(&str, ModuleJob)] = &[
    ("diff", diff_with_gaps),
    ("lint", |module| black_box(lint::lint(module, &Default::default())).is_empty()),
    ("cfg", |module| !black_box(inspect::dot(module)).is_empty()),
    ("svg", |module| black_box(inspect::svg(module)).is_ok()),
];

/// Compares a module with itself less every 37th instruction. Such regular code has next to no line that stands out.
fn diff_with_gaps(module: &Module) -> bool {
    let kept = module.insts().enumerate().filter(|(index, inst)| index % 37 != 36 || inst.op().is_type());
    let mut words = module.header().words().to_vec();
    words.extend(kept.flat_map(|(_, inst)| inst.words()));
    binary::read(&words).is_ok_and(|edited| diff::diff(module, &edited, &Default::default()).changed_lines() > 0)
}

/// Our milliseconds for the small and the large module of a shape.
fn measure(tool: &str, shape: &Shape, passes: u32) -> Result<(f64, f64)> {
    let job: Box<dyn Fn(&Sample) -> bool> = match TRANSLATIONS.iter().find(|row| row.tool == tool) {
        Some(row) => Box::new(|sample| row.ours(&sample.words)),
        None if let Some((_, job)) = LOOKING.iter().find(|(name, _)| *name == tool) => {
            Box::new(|sample| binary::read(&sample.words).is_ok_and(|module| job(&module)))
        }
        None => Box::new(JOBS.iter().find(|job| job.name == tool).context("no tool has that name")?.ours),
    };
    let sample = |count| -> Result<Sample> {
        let sample = Sample::new(text::assemble(shape.text(count), &Default::default())?, TargetEnv::Vulkan1_3.into())?;
        ensure!(job(&sample), "{tool} fails on {count} {}", shape.name);
        Ok(sample)
    };
    Ok(compare(&sample(SMALL)?, &sample(LARGE)?, passes, |sample| _ = job(sample)))
}

/// The same for a shape of the validator's own, with every error reported.
fn measure_validator(shape: &ValidatorShape, passes: u32) -> Result<(f64, f64)> {
    let mut options = val::Options::from(TargetEnv::Vulkan1_3);
    options.max_errors = usize::MAX;
    let sample = |count| -> Result<Module> {
        let module = binary::read(&text::assemble(shape.text(count), &Default::default())?)?;
        let found = val::diagnose(&module, &options).len();
        ensure!(found == count * shape.errors, "val finds {found} problems in {count} {}", shape.name);
        Ok(module)
    };
    Ok(compare(&sample(SMALL)?, &sample(LARGE)?, passes, |module| _ = val::diagnose(module, &options)))
}

/// The same for a shape of the optimizer's own.
fn measure_optimizer(shape: &OptimizerShape, passes: u32) -> Result<(f64, f64)> {
    let pipeline = Pipeline::new().then((shape.pass)());
    let sample = |size| -> Result<Module> {
        let module = binary::read(&text::assemble(shape.text(size), &Default::default())?)?;
        pipeline.apply(module.clone())?;
        Ok(module)
    };
    Ok(compare(&sample(SMALL)?, &sample(LARGE)?, passes, |module| _ = pipeline.apply(module.clone())))
}

fn save(folder: &Path, name: &str, text_of: impl Fn(usize) -> String) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    for size in [SMALL, LARGE] {
        let words = text::assemble(text_of(size), &Default::default())?;
        std::fs::write(folder.join(format!("{name}-{size}.spv")), bytemuck::cast_slice(&words))?;
    }
    Ok(())
}

fn compare<T>(small: &T, large: &T, passes: u32, job: impl Fn(&T)) -> (f64, f64) {
    let milliseconds =
        |sample, runs| best_time(1, || (0..runs).for_each(|_| job(sample))).as_secs_f64() * 1e3 / runs as f64;
    // A shared machine's speed drifts, so the two take turns of about one length, and the median pair counts.
    let mut pairs = Vec::from_iter((0..passes).map(|_| (milliseconds(small, LARGE / SMALL), milliseconds(large, 1))));
    pairs.sort_by(|one, other| (one.1 / one.0).total_cmp(&(other.1 / other.0)));
    pairs[pairs.len() / 2]
}

/// The ratios of the tools that analyse a module, as figures and not as a check.
pub(crate) fn table(passes: u32) -> Result<()> {
    println!("\nOur time for {LARGE} of a shape, over that for {SMALL}.");
    println!("{:8}{}", "tool", SHAPES.iter().map(|shape| format!("{:>10}", shape.name)).collect::<Vec<_>>().concat());
    for tool in ["val", "opt", "glsl", "hlsl", "msl", "wgsl"] {
        let cell = |shape| measure(tool, shape, passes).map(|(small, large)| format!("{:10.1}", large / small));
        println!("{tool:8}{}", SHAPES.iter().map(cell).collect::<Result<String>>()?);
    }
    Ok(())
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let name = &arguments.tool;
    let shapes: Vec<_> = SHAPES.iter().filter(|shape| allows(&arguments.shape, shape.name)).collect();
    let own_shapes: Vec<_> =
        VALIDATOR_SHAPES.iter().filter(|shape| name == "val" && allows(&arguments.shape, shape.name)).collect();
    let optimizer_shapes: Vec<_> =
        OPTIMIZER_SHAPES.iter().filter(|shape| name == "opt" && allows(&arguments.shape, shape.name)).collect();
    ensure!(shapes.len() + own_shapes.len() + optimizer_shapes.len() > 0, "no shape has that name");
    if let Some(folder) = &arguments.save {
        shapes.iter().try_for_each(|shape| save(folder, shape.name, |size| shape.text(size)))?;
        own_shapes.iter().try_for_each(|shape| save(folder, shape.name, |size| shape.text(size)))?;
        return optimizer_shapes.iter().try_for_each(|shape| save(folder, shape.name, |size| shape.text(size)));
    }
    let common = shapes.into_iter().map(|shape| (shape.name, measure(name, shape, PASSES)));
    let own = own_shapes.into_iter().map(|shape| (shape.name, measure_validator(shape, PASSES)));
    let own = own.chain(optimizer_shapes.into_iter().map(|shape| (shape.name, measure_optimizer(shape, PASSES))));

    println!("{:12}{:>12}{:>12}{:>8}", name, format!("{SMALL}: ms"), format!("{LARGE}: ms"), "ratio");
    let mut too_slow = Vec::new();
    for (shape, times) in common.chain(own) {
        let (small, large) = times?;
        println!("{shape:12}{small:12.3}{large:12.3}{:8.1}", large / small);
        too_slow.extend((large / small > LARGEST_RATIO).then_some(shape));
    }
    ensure!(too_slow.is_empty(), "ten times the input costs over {LARGEST_RATIO} times the time: {too_slow:?}");
    Ok(())
}
