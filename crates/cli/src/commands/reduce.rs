//! `spirv-reduce`: the smallest module that a test still finds interesting.

use std::path::PathBuf;

use spirv_kit::binary;
use spirv_kit::ir::Id;
use spirv_kit::mutate::{Progress, ReduceOptions, reduce_observed};

use super::interest::{TestFlags, TestLine, read_valid};
use super::{Command, Failure};
use crate::batch::{self, Inputs, Job, Plan};
use crate::flags::ValidatorFlags;
use crate::host::Host;

#[derive(clap::Args)]
#[command(
    about = "Make a SPIR-V module as small as a test allows",
    override_usage = "spirv-reduce [OPTIONS] [FILE] -o <FILE> -- <TEST> [ARGS]..."
)]
pub(crate) struct Reduce {
    #[command(flatten)]
    inputs: Inputs,
    /// Always holds the best module so far; `-` is standard output, written at the end
    #[arg(short, value_name = "FILE", required_unless_present = "out_dir")]
    output: Option<PathBuf>,
    /// Stop after this many tests
    #[arg(long, value_name = "N", default_value_t = ReduceOptions::default().step_limit)]
    step_limit: u32,
    /// Fail if a step that should always leave a valid module does not
    #[arg(long)]
    fail_on_validation_error: bool,
    /// Change only the function with this id; 0 means all
    #[arg(long, value_name = "ID", default_value_t = 0, value_parser = id)]
    target_function: u32,
    #[command(flatten)]
    test: TestFlags,
    #[command(flatten)]
    rules: ValidatorFlags,
}

fn id(text: &str) -> Result<u32, std::num::ParseIntError> {
    text.strip_prefix('%').unwrap_or(text).parse()
}

impl Command for Reduce {
    fn run(&self, host: &dyn Host) -> Result<(), Failure> {
        let mut options = ReduceOptions::default();
        options.step_limit = self.step_limit;
        options.fail_on_validation_error = self.fail_on_validation_error;
        options.target_function = Id(self.target_function).present();
        options.jobs = self.test.jobs;
        options.validator = self.rules.options();
        let (inputs, words) = self.test.divide(&self.inputs);
        let (line, output) = (TestLine::new(&words)?, self.output.clone().unwrap_or_default());
        let plan = Plan { other_inputs: &line.files(), ..Plan::new(&output, [batch::BINARY; 2]) };
        inputs.for_each(host, plan, |job| self.reduce(job, line, &options))
    }
}

impl Reduce {
    fn reduce(&self, job: Job<'_>, line: TestLine<'_>, options: &ReduceOptions) -> Result<(), Failure> {
        let (module, name) = read_valid(job, &self.rules, &options.validator)?;
        let save = |progress: Progress<'_>| match job.writes_file() {
            true => job.write(job.output, &binary::write_bytes(progress.best)),
            false => Ok(()),
        };
        let reduced = self
            .test
            .search(job, &name, line, save, |test, observer| reduce_observed(&module, options, test, observer))?;
        job.write(job.output, &binary::write_bytes(&reduced.module))?;
        let (before, after) = (module.inst_count(), reduced.module.inst_count());
        let ending = if reduced.is_complete { "" } else { "; more may go with a higher --step-limit" };
        job.say(&format!("reduced from {before} to {after} instructions in {} tests{ending}", reduced.tests))
    }
}
