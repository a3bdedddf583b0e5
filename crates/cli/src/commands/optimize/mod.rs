//! `spirv-opt`: runs passes in the order of their flags.

mod passes;

use std::ffi::OsString;
use std::path::PathBuf;

use spirv_kit::opt::{self, Pipeline, Verified};
use spirv_kit::{Diagnostic, Module, binary, val};

use super::validate::validate;
use super::{Command, Failure};
use crate::flags::ValidatorFlags;
use crate::host::{Host, Stream};
use crate::input::Input;
use crate::output;

#[derive(clap::Args)]
#[command(
    about = "Optimize a SPIR-V module with the passes that the flags name, in their order",
    override_usage = "spirv-opt [OPTIONS] [PASS]... [FILE] -o <FILE>",
    after_help = passes::help()
)]
pub(crate) struct Optimize {
    /// A binary or assembly text; `-` is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write the module; `-` is standard output
    #[arg(short, value_name = "FILE")]
    output: PathBuf,
    #[arg(long = passes::MARK, hide = true, allow_hyphen_values = true)]
    passes: Vec<String>,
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
}

impl Optimize {
    /// Turns each flag of a pass into a value of one option, which keeps their order.
    pub(crate) fn mark_passes(args: impl IntoIterator<Item = impl Into<OsString>>) -> Vec<OsString> {
        passes::mark(args.into_iter().map(Into::into))
    }

    fn pipeline(&self, host: &dyn Host, rules: &val::Options) -> Result<Pipeline, Failure> {
        let mut pipeline = Pipeline::from_flags(passes::expand(host, &self.passes)?).map_err(Diagnostic::from)?;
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
        let print = |text: &[u8]| _ = host.print(Stream::Stderr, text);
        let mut watch = opt::Watch::default();
        watch.validate = self.validate_after_all.then_some(rules);
        watch.listings = self.print_all.then_some(&print);
        watch.time_report = self.time_report.then_some(&print);
        Ok(pipeline.apply_watched(module, watch).map_err(Diagnostic::from)?)
    }
}

impl Command for Optimize {
    fn run(&self, host: &dyn Host) -> Result<(), Failure> {
        let output_rules = self.rules.options();
        let pipeline = self.pipeline(host, &output_rules)?;
        let mut input_rules = output_rules.clone();
        input_rules.before_hlsl_legalization |= pipeline.names().any(|name| name == "legalize-hlsl");
        // Ids are compacted if they must be, so the bound is a demand on the output.
        input_rules.limits.id_bound = input_rules.limits.id_bound.max(val::Options::default().limits.id_bound);

        let input = Input::read(host, &self.file)?.into_words(self.rules.target_env)?;
        let in_file = |mut failure: Failure| {
            failure.problems.iter_mut().for_each(|problem| problem.file = Some(input.name.clone()));
            failure
        };
        let module = match binary::read(&input.words) {
            Ok(module) if self.skip_validation || val::validate(&module, &input_rules).is_ok() => module,
            Err(error) if self.skip_validation => return Err(in_file(Diagnostic::from(error).into())),
            _ => return Ok(validate(&input, &input_rules)?),
        };
        let original = self.verify.then(|| module.clone());
        let optimized = self.optimize(host, &pipeline, module, &input_rules).map_err(in_file)?;
        if !self.skip_validation {
            opt::check_output(&optimized, &output_rules).map_err(|error| in_file(Diagnostic::from(error).into()))?;
        }
        if let Some(original) = original {
            let verdict = match pipeline
                .verify(&original, &optimized)
                .map_err(|error| in_file(Diagnostic::from(error).into()))?
            {
                Verified::CannotTell(reason) => format!("cannot tell: {reason}\n"),
                _ => "same results\n".to_owned(),
            };
            output::print(host, Stream::Stderr, verdict.as_bytes())?;
        }
        output::write(host, &self.output, bytemuck::cast_slice(&binary::write(&optimized)))
    }
}
