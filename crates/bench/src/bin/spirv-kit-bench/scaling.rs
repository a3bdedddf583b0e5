//! Checks on generated modules that time grows no faster than the input.

use anyhow::{Result, ensure};
use spirv_kit::{TargetEnv, text};
use spirv_kit_bench::generate::{SHAPES, Shape};

use crate::jobs::{JOBS, Sample};
use crate::{allows, best_time};

const SMALL: usize = 2_000;
const LARGE: usize = 20_000;
const LARGEST_RATIO: f64 = 13.0;
const PASSES: u32 = 25;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The tool to measure: read, dis, as, val or opt
    #[arg(default_value = "val")]
    tool: String,
    /// Only this shape: ifs, loops, steps, types or functions
    shape: Option<String>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let Some(job) = JOBS.iter().find(|job| job.name == arguments.tool) else { anyhow::bail!("no tool has that name") };
    let shapes: Vec<_> = SHAPES.iter().filter(|shape| allows(&arguments.shape, shape.name)).collect();
    ensure!(!shapes.is_empty(), "no shape has that name");

    let milliseconds = |shape: &Shape, count| -> Result<f64> {
        let sample = Sample::new(text::assemble(shape.text(count), &Default::default())?, TargetEnv::Vulkan1_3.into())?;
        ensure!((job.ours)(&sample), "{} fails on {count} {}", job.name, shape.name);
        Ok(best_time(PASSES, || _ = (job.ours)(&sample)).as_secs_f64() * 1e3)
    };
    println!("{:12}{:>12}{:>12}{:>8}", job.name, format!("{SMALL}: ms"), format!("{LARGE}: ms"), "ratio");
    let mut too_slow = Vec::new();
    for shape in shapes {
        let (small, large) = (milliseconds(shape, SMALL)?, milliseconds(shape, LARGE)?);
        println!("{:12}{small:12.3}{large:12.3}{:8.1}", shape.name, large / small);
        too_slow.extend((large / small > LARGEST_RATIO).then_some(shape.name));
    }
    ensure!(too_slow.is_empty(), "ten times the input costs over {LARGEST_RATIO} times the time: {too_slow:?}");
    Ok(())
}
