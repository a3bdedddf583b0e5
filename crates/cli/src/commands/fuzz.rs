//! `spirv-fuzz`: a variant of a module that computes the same, and the record that makes it.

use std::path::{Path, PathBuf};

use spirv_kit::mutate::{self, FuzzOptions, Progress, Record};
use spirv_kit::{Diagnostic, Module, binary};

use super::interest::{TestFlags, TestLine, read_valid};
use super::{Command, Failure};
use crate::batch::{self, Inputs, Job, Plan};
use crate::claims::{input_id, output_id};
use crate::flags::ValidatorFlags;
use crate::host::Host;
use crate::input::Input;
use crate::output;

const RECORD_EXTENSION: &str = "transformations.json";

#[derive(clap::Args)]
#[command(
    about = "Make a variant of a SPIR-V module that computes the same",
    override_usage = "spirv-fuzz [OPTIONS] [FILE] -o <FILE> [--replay <RECORD> | --shrink <RECORD> -- <TEST> [ARGS]...]"
)]
pub(crate) struct Fuzz {
    #[command(flatten)]
    inputs: Inputs,
    /// Where to write the variant; `-` is standard output
    #[arg(short, value_name = "FILE", required_unless_present = "out_dir")]
    output: Option<PathBuf>,
    /// Where to write the record [default: beside the variant, ending in .transformations.json]
    #[arg(long, value_name = "FILE", conflicts_with = "out_dir")]
    record: Option<PathBuf>,
    /// The same seed gives the same variant [default: a random one, which the record states]
    #[arg(long, value_name = "N", conflicts_with = "given")]
    seed: Option<u64>,
    /// Draw from all kinds of transformation, and not from a subset
    #[arg(long)]
    enable_all_passes: bool,
    /// Validate after each transformation
    #[arg(long)]
    fuzzer_pass_validation: bool,
    /// Apply the transformations of a record
    #[arg(long, value_name = "RECORD", group = "given")]
    replay: Option<PathBuf>,
    /// Apply only the first N; if negative, all but the last N; if 0, all
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true, requires = "given")]
    replay_range: i32,
    /// Validate after each transformation that is replayed
    #[arg(long)]
    replay_validation: bool,
    /// Find the fewest transformations of a record whose variant passes the test
    #[arg(long, value_name = "RECORD", group = "given")]
    shrink: Option<PathBuf>,
    /// Stop shrinking after this many tests
    #[arg(long, alias = "step-limit", value_name = "N", default_value_t = FuzzOptions::default().shrinker_step_limit)]
    shrinker_step_limit: u32,
    #[command(flatten)]
    test: TestFlags,
    #[command(flatten)]
    rules: ValidatorFlags,
}

fn read_record(host: &dyn Host, path: &Path) -> Result<Record, Failure> {
    let input = Input::read(host, path)?;
    Ok(Record::from_json(input.text()).map_err(|error| Diagnostic::from(error).with_file(input.name))?)
}

impl Fuzz {
    fn options(&self) -> FuzzOptions {
        let mut options = FuzzOptions::default();
        options.seed = self.seed.unwrap_or_else(|| fastrand::u32(..).into());
        options.all_passes = self.enable_all_passes;
        options.pass_validation = self.fuzzer_pass_validation;
        options.replay_validation = self.replay_validation;
        options.replay_range = self.replay_range;
        options.shrinker_step_limit = self.shrinker_step_limit;
        options.jobs = self.test.jobs;
        options.validator = self.rules.options();
        options
    }

    fn record_place(&self, job: Job<'_>) -> Option<PathBuf> {
        self.record.clone().or_else(|| job.writes_file().then(|| batch::renamed(job.output, RECORD_EXTENSION)))
    }

    /// Whether the variant's record would be the very file that is replayed, which then needs no writing.
    fn replays_own_record(&self, job: Job<'_>) -> bool {
        let Some((given, place)) = self.replay.as_ref().zip(self.record_place(job)) else { return false };
        input_id(job.host, given).is_some_and(|given| Some(given) == output_id(job.host, &place))
    }

    /// Where a record is written, if one is.
    fn record_path(&self, job: Job<'_>) -> Option<PathBuf> {
        self.record_place(job).filter(|_| !self.replays_own_record(job))
    }

    fn save(&self, job: Job<'_>, module: &Module, record: &Record) -> Result<(), Failure> {
        self.record_path(job).map_or(Ok(()), |path| job.write(&path, record.to_json().as_bytes()))?;
        job.write(job.output, &binary::write_bytes(module))
    }
}

impl Command for Fuzz {
    fn run(&self, host: &dyn Host) -> Result<(), Failure> {
        let (inputs, words) = self.test.divide(&self.inputs);
        if let Some(extra) = words.first().filter(|_| self.shrink.is_none()) {
            let message = format!("{} would be a test, which only --shrink takes", extra.display());
            return Err(Diagnostic::error("fuzz-test", message)
                .with_help("more than one input needs --out-dir")
                .into());
        }
        let line = self.shrink.as_ref().map(|_| TestLine::new(&words)).transpose()?;
        let path = self.replay.as_deref().or(self.shrink.as_deref());
        let given = path.map(|path| read_record(host, path)).transpose()?;
        let (options, output) = (self.options(), self.output.clone().unwrap_or_default());
        let mut other_inputs = line.map(TestLine::files).unwrap_or_default();
        other_inputs.extend(path.map(Path::to_owned));
        let plan = Plan {
            // A record is of no use without its original.
            may_replace_input: false,
            other_inputs: &other_inputs,
            second_output: &|job| self.record_path(job),
            ..Plan::new(&output, [batch::BINARY; 2])
        };
        inputs.for_each(host, plan, |job| self.vary(job, path.zip(given.as_ref()), line, &options))
    }
}

impl Fuzz {
    /// Fuzzes if no record is given, replays it if there is no test, and shrinks it otherwise.
    fn vary(
        &self,
        job: Job<'_>,
        given: Option<(&Path, &Record)>,
        line: Option<TestLine<'_>>,
        options: &FuzzOptions,
    ) -> Result<(), Failure> {
        // A variant and its record belong together, so neither is written if one cannot be.
        for path in [job.output].into_iter().chain(self.record_path(job).as_deref()) {
            output::check_writable(job.host, path, job.is_in_batch)?;
        }
        let (module, name) = read_valid(job, &self.rules, &options.validator)?;
        let in_file = |error: mutate::Error| Diagnostic::from(error).with_file(&name);
        let Some((path, record)) = given else {
            let variant = mutate::fuzz(&module, options).map_err(in_file)?;
            return self.save(job, &variant.module, &variant.record);
        };
        let mut variant = mutate::replay(&module, record, options).map_err(in_file)?;
        let (wanted, applied) = (record.range(self.replay_range).len(), variant.record.steps.len());
        if applied < record.steps.len() && self.replays_own_record(job) {
            let message = format!("the shorter record would replace {}", path.display());
            let help = "choose another -o, or name another file with --record";
            return Err(Diagnostic::error("output-names", message).with_help(help).into());
        }
        if applied < wanted {
            let message =
                format!("only {applied} of the {wanted} transformations in {} apply to {name}", path.display());
            let help = "the record was made from another module, or steps that these need were taken out of it";
            Failure::from(Diagnostic::warning("fuzz-record", message).with_help(help)).report(job.host);
        }
        if let Some(line) = line {
            self.record_path(job).map_or(Ok(()), |path| self.test.check_apart(job, &path))?;
            let record_is_file = self.record_path(job).is_some_and(|path| Job { output: &path, ..job }.writes_file());
            let save = |progress: Progress<'_>| match progress.record.filter(|_| job.writes_file() && record_is_file) {
                Some(record) => self.save(job, progress.best, record),
                None => Ok(()),
            };
            let shrunk = self.test.search(job, &name, line, save, |test, observer| {
                mutate::shrink_observed(&module, record, options, test, observer)
            })?;
            let ending = if shrunk.is_complete { "" } else { "; more may go with a higher --shrinker-step-limit" };
            let (left, tests) = (shrunk.variant.record.steps.len(), shrunk.tests);
            job.say(&format!("shrunk from {applied} to {left} transformations in {tests} tests{ending}"))?;
            variant = shrunk.variant;
        }
        self.save(job, &variant.module, &variant.record)
    }
}
