//! `spirv-val`: checks files and folders in parallel, and reports in path order.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use spirv_kit::{Diagnostic, Module, val};

use super::{Command, Failure};
use crate::flags::ValidatorFlags;
use crate::host::{Host, Stream};
use crate::input::Words;
use crate::survey::{self, MessageFormat, Survey};
use crate::{explain, output};

#[derive(clap::Args)]
#[command(about = "Check SPIR-V modules against the rules of SPIR-V and of a target environment")]
pub(crate) struct Validate {
    /// Binaries, assembly texts, or folders to search for .spv files; `-` is standard input
    #[arg(default_value = "-", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Report at most this many errors for each module, and as many warnings
    #[arg(long, value_name = "N")]
    max_errors: Option<NonZeroUsize>,
    /// Turn off the rule with this code or VUID; may be repeated
    #[arg(long, value_name = "CODE", value_parser = known_rule)]
    allow: Vec<String>,
    /// Describe the rule with this code or VUID, with an example, and check nothing
    #[arg(long, value_name = "CODE", value_parser = known_rule)]
    explain: Option<String>,
    /// Report as text on standard error, or as a JSON object a line on standard output
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    message_format: MessageFormat,
    /// Show ids in messages as numbers, not friendly names
    #[arg(long, visible_alias = "no-friendly-names")]
    raw_id: bool,
    #[command(flatten)]
    rules: ValidatorFlags,
}

fn known_rule(name: &str) -> Result<String, &'static str> {
    val::rule_named(name).map(|_| name.to_owned()).ok_or("no rule has this code or VUID")
}

impl Command for Validate {
    fn run(&self, host: &dyn Host) -> Result<(), Failure> {
        if let Some(name) = &self.explain
            && let Some(rule) = val::rule_named(name)
        {
            return output::print(host, Stream::Stdout, explain::explanation(rule, name).as_bytes());
        }

        let mut options = self.rules.options();
        options.friendly_names = !self.raw_id;
        options.allowed.clone_from(&self.allow);
        options.max_errors = self.max_errors.map_or(options.max_errors, NonZeroUsize::get);

        let check = |input: &Words| problems_of(input, &options, |module, options| val::diagnose(module, options));
        let survey = Survey::of(host, &self.paths, self.rules.target_env, check);
        let codes = LazyCell::new(|| HashSet::<&str>::from_iter(val::rules().map(val::Rule::code)));
        let note = |code: &str| codes.contains(code).then(|| format!("see `spirv-val --explain {code}`"));
        survey.report(host, self.message_format, note)
    }
}

/// Reads and validates a module, for a command that goes on to use it and has no need of warnings.
pub(super) fn validate(input: &Words, options: &val::Options) -> Result<(), Vec<Diagnostic>> {
    let errors = problems_of(input, options, |module, options| {
        val::validate(module, options).map_or_else(spirv_kit::Diagnose::into_diagnostics, |()| Vec::new())
    });
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

/// Adds to each error about an unknown instruction that `flag` gets the module through.
pub(super) fn suggest_skipping(errors: Vec<Diagnostic>, flag: &str) -> Vec<Diagnostic> {
    let suggest = |error: Diagnostic| match error.code {
        "newer-than-grammar" => error.with_help(format!("with `{flag}`, the instruction is kept as it is")),
        _ => error,
    };
    errors.into_iter().map(suggest).collect()
}

/// What `check` finds in a module, in terms of the input.
fn problems_of(
    input: &Words,
    options: &val::Options,
    check: fn(&Module, &val::Options) -> Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    survey::problems_of(input, options.friendly_names, |module, friendly_names| {
        let mut options = options.clone();
        options.friendly_names = friendly_names;
        check(module, &options)
    })
}
