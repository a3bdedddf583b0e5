//! Checks on generated modules that time grows no faster than the input.

use anyhow::{Context, Result, ensure};
use spirv_kit::{TargetEnv, text};
use spirv_kit_bench::generate::{SHAPES, Shape};

use crate::jobs::{JOBS, Sample};
use crate::translating::TRANSLATIONS;
use crate::{allows, best_time};

const SMALL: usize = 2_000;
const LARGE: usize = 20_000;
const LARGEST_RATIO: f64 = 13.0;
const PASSES: u32 = 25;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The tool to measure: read, dis, as, val, opt or a target such as glsl
    #[arg(default_value = "val")]
    tool: String,
    /// Only this shape: ifs, loops, steps, types or functions
    shape: Option<String>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let name = &arguments.tool;
    let job: Box<dyn Fn(&Sample) -> bool> = match TRANSLATIONS.iter().find(|row| row.tool == name) {
        Some(row) => Box::new(|sample| row.ours(&sample.words)),
        None => Box::new(JOBS.iter().find(|job| job.name == name).context("no tool has that name")?.ours),
    };
    let shapes: Vec<_> = SHAPES.iter().filter(|shape| allows(&arguments.shape, shape.name)).collect();
    ensure!(!shapes.is_empty(), "no shape has that name");

    let milliseconds = |shape: &Shape, count| -> Result<f64> {
        let sample = Sample::new(text::assemble(shape.text(count), &Default::default())?, TargetEnv::Vulkan1_3.into())?;
        ensure!(job(&sample), "{name} fails on {count} {}", shape.name);
        Ok(best_time(PASSES, || _ = job(&sample)).as_secs_f64() * 1e3)
    };
    println!("{:12}{:>12}{:>12}{:>8}", name, format!("{SMALL}: ms"), format!("{LARGE}: ms"), "ratio");
    let mut too_slow = Vec::new();
    for shape in shapes {
        let (small, large) = (milliseconds(shape, SMALL)?, milliseconds(shape, LARGE)?);
        println!("{:12}{small:12.3}{large:12.3}{:8.1}", shape.name, large / small);
        too_slow.extend((large / small > LARGEST_RATIO).then_some(shape.name));
    }
    ensure!(too_slow.is_empty(), "ten times the input costs over {LARGEST_RATIO} times the time: {too_slow:?}");
    Ok(())
}
