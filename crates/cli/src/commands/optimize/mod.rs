//! `spirv-opt`: runs passes in the order of their flags.

mod passes;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use spirv_kit::opt::{self, Argument, Examination, Pipeline};
use spirv_kit::{Diagnostic, Module, binary, val};

use super::validate::{suggest_skipping, validate};
use super::{Command, Failure};
use crate::batch::{self, Inputs, Plan};
use crate::flags::ValidatorFlags;
use crate::host::{Host, Stream};
use crate::input::Input;
use crate::output;
use crate::run_flags::{RUN, RunFlags};

#[derive(clap::Args)]
#[command(
    about = "Optimize a SPIR-V module with the passes that the flags name, in their order",
    override_usage = "spirv-opt [OPTIONS] [PASS]... [FILE] -o <FILE>",
    mut_group(RUN, |group| group.requires("verify"))
)]
pub(crate) struct Optimize {
    #[command(flatten)]
    inputs: Inputs,
    /// Where to write the module; `-` is standard output
    #[arg(short, value_name = "FILE", required_unless_present_any = ["out_dir", "deferred"])]
    output: Option<PathBuf>,
    #[arg(long = passes::MARK, hide = true, allow_hyphen_values = true)]
    passes: Vec<String>,
    #[arg(long = passes::DEFERRED, hide = true, allow_hyphen_values = true)]
    deferred: Vec<OsString>,
    #[arg(long = passes::CONFIG_FILE, hide = true)]
    config_files: Vec<PathBuf>,
    /// Check neither the input nor the output
    #[arg(long)]
    skip_validation: bool,
    /// Keep variables that have a binding, used or not
    #[arg(long)]
    preserve_bindings: bool,
    /// Keep the variables of each entry point's interface, used or not
    #[arg(long)]
    preserve_interface: bool,
    /// Keep specialization constants, used or not
    #[arg(long)]
    preserve_spec_constants: bool,
    /// Let float arithmetic be regrouped, and ignore NaN, infinities and the sign of zero
    #[arg(long)]
    fast_math: bool,
    /// Run the module before and after in the interpreter, and write nothing if a result changed
    #[arg(long)]
    verify: bool,
    /// Validate the module after each pass
    #[arg(long)]
    validate_after_all: bool,
    /// Print the module before each pass and after the last, on standard error
    #[arg(long)]
    print_all: bool,
    /// Print the time that each pass took, on standard error
    #[arg(long)]
    time_report: bool,
    #[command(flatten)]
    rules: ValidatorFlags,
    #[command(flatten)]
    running: RunFlags,
}

impl Optimize {
    fn pipeline(&self, rules: &val::Options) -> Result<Pipeline, Failure> {
        let mut pipeline = Pipeline::from_flags(&self.passes).map_err(Diagnostic::from)?;
        pipeline.options.preserve_bindings = self.preserve_bindings;
        pipeline.options.preserve_interface = self.preserve_interface;
        pipeline.options.preserve_spec_constants = self.preserve_spec_constants;
        pipeline.options.fast_math = self.fast_math;
        pipeline.options.max_id_bound = rules.limits.id_bound;
        Ok(pipeline)
    }

    fn optimize(
        &self,
        host: &dyn Host,
        pipeline: &Pipeline,
        module: Module,
        rules: &val::Options,
    ) -> Result<Module, Failure> {
        // If standard error is gone, the module is still worth writing.
        let print = |text: &[u8]| _ = output::print_listing(host, Stream::Stderr, text);
        let mut watch = opt::Watch::default();
        watch.validate = self.validate_after_all.then_some(rules);
        watch.listings = self.print_all.then_some(&print);
        watch.time_report = self.time_report.then_some(&print);
        Ok(pipeline.apply_watched(module, watch).map_err(Diagnostic::from)?)
    }
}

impl Command for Optimize {
    /// Turns each flag of a pass into a value of one option, which keeps their order.
    fn respell(parser: &clap::Command, args: Vec<OsString>) -> Vec<OsString> {
        passes::mark(parser, args)
    }

    fn help_ending() -> Option<String> {
        Some(passes::help())
    }

    /// Adds each pass that has a long flag, for the tools that list flags. The parser itself knows them by their mark.
    fn document(parser: clap::Command) -> clap::Command {
        let passes = opt::passes().filter_map(|pass| {
            let name = pass.flag().strip_prefix("--")?;
            let flag = clap::Arg::new(name).long(name).help(pass.summary()).help_heading("Passes");
            Some(match pass.argument() {
                Argument::Required(form) => flag.value_name(form),
                Argument::Optional(form) => flag.value_name(form).num_args(0..=1).require_equals(true),
                _ => flag.action(clap::ArgAction::SetTrue),
            })
        });
        parser
            .args(passes)
            .after_help("-O optimizes for speed, -Os for size, and -Oconfig=FILE reads passes from a file.")
    }

    fn run(&self, host: &dyn Host) -> Result<(), Failure> {
        if !self.deferred.is_empty() {
            let status = crate::Tool::Opt.parse(passes::expand(host, &self.deferred)?).run(host);
            return if status == 0 { Ok(()) } else { Err(Failure::reported().with_status(status)) };
        }
        let output_rules = self.rules.options();
        let pipeline = self.pipeline(&output_rules)?;
        let mut input_rules = output_rules.clone();
        input_rules.before_hlsl_legalization |= pipeline.names().any(|name| name == "legalize-hlsl");
        // Ids are compacted if they must be, so the bound is a demand on the output.
        input_rules.limits.id_bound = input_rules.limits.id_bound.max(val::Options::default().limits.id_bound);
        let output = self.output.clone().unwrap_or_default();
        let other_inputs = Vec::from_iter(self.config_files.iter().chain(self.running.files()).cloned());
        let second_output = |_: batch::Job<'_>| self.running.save_inputs.clone();
        let plan = Plan {
            other_inputs: &other_inputs,
            second_output: &second_output,
            ..Plan::new(&output, [batch::BINARY; 2])
        };
        self.inputs.convert(host, plan, |file| self.convert(host, file, &pipeline, [&input_rules, &output_rules]))
    }
}

impl Optimize {
    fn convert(
        &self,
        host: &dyn Host,
        file: &Path,
        pipeline: &Pipeline,
        [input_rules, output_rules]: [&val::Options; 2],
    ) -> Result<Vec<u8>, Failure> {
        let input = Input::read(host, file)?.into_words(self.rules.target_env)?;
        let in_file = |mut failure: Failure| {
            failure.problems.iter_mut().for_each(|problem| problem.file = Some(input.name.clone()));
            failure
        };
        let module = match binary::read(&input.words()) {
            Ok(module) if self.skip_validation || val::validate(&module, input_rules).is_ok() => module,
            Err(error) if self.skip_validation => return Err(in_file(Diagnostic::from(error).into())),
            _ => {
                let errors = validate(&input, input_rules).err().unwrap_or_default();
                return Err(suggest_skipping(errors, "--skip-validation").into());
            }
        };
        Failure::from(passes::unused_values(&self.passes, &module, &input.name)).report(host);
        let original = self.verify.then(|| module.clone());
        let optimized = self.optimize(host, pipeline, module, input_rules).map_err(in_file)?;
        if !self.skip_validation {
            opt::check_output(&optimized, output_rules).map_err(|error| in_file(Diagnostic::from(error).into()))?;
        }
        if let Some(original) = original {
            let verdict = self.verify(host, pipeline, &original, &optimized, &in_file)?;
            let name = if self.output.is_some() { String::new() } else { format!("{}: ", input.name) };
            output::say(host, &format!("{name}{verdict}"))?;
        }
        Ok(binary::write_bytes(&optimized))
    }

    /// The verdict, as a line to print.
    fn verify(
        &self,
        host: &dyn Host,
        pipeline: &Pipeline,
        original: &Module,
        optimized: &Module,
        in_file: &dyn Fn(Failure) -> Failure,
    ) -> Result<String, Failure> {
        let options = self.running.options(host, original)?;
        let fault = |error: opt::Error| in_file(Diagnostic::from(error).into());
        match pipeline.examine(original, optimized, &options).map_err(fault)? {
            Examination::NoFault(report) => Ok(report.to_string()),
            Examination::Fault(error, difference) => {
                let inputs = self.running.show_inputs(host, original, &difference)?;
                Err(in_file(inputs.into_iter().fold(Diagnostic::from(error), Diagnostic::with_note).into()))
            }
            deliberate => Ok(deliberate.verdict().map_err(fault)?.to_string()),
        }
    }
}
