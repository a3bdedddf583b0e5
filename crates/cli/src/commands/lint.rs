//! `spirv-lint`: likely mistakes in shaders that are valid.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use spirv_kit::diagnostic::Severity;
use spirv_kit::lint::{self, Rule};
use spirv_kit::{Diagnostic, Module};

use super::{Command, Failure};
use crate::host::{Host, Stream};
use crate::input::Words;
use crate::output;
use crate::survey::{self, MessageFormat, Survey};

/// Look for likely mistakes in SPIR-V shaders, such as derivatives and barriers in divergent control flow
#[derive(clap::Args)]
pub(crate) struct Lint {
    /// Binaries, assembly texts, or folders to search for .spv files; `-` is standard input
    #[arg(default_value = "-", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Turn off the rule with this code; may be repeated
    #[arg(long, value_name = "CODE", value_parser = rule_parser())]
    allow: Vec<Rule>,
    /// Describe the rule with this code, and check nothing
    #[arg(long, value_name = "CODE", value_parser = rule_parser(), hide_possible_values = true)]
    explain: Option<Rule>,
    /// Report findings as errors, so that the exit status is 1 if there are any
    #[arg(long)]
    deny_warnings: bool,
    /// Report at most this many findings for each module
    #[arg(long, value_name = "N")]
    max_findings: Option<NonZeroUsize>,
    /// Report as text on standard error, or as a JSON object a line on standard output
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    message_format: MessageFormat,
    /// Show ids in messages as numbers, not friendly names
    #[arg(long)]
    raw_id: bool,
}

fn rule_parser() -> impl TypedValueParser<Value = Rule> {
    let codes = PossibleValuesParser::new(Rule::ALL.iter().map(|rule| rule.code()));
    codes.try_map(|code| Rule::from_code(&code).ok_or("no rule has this code"))
}

impl Command for Lint {
    fn run(&self, host: &dyn Host) -> Result<(), Failure> {
        if let Some(rule) = self.explain {
            let text = format!("{}\n\n{}\n\nhelp: {}\n", rule.code(), rule.explanation(), rule.help());
            return output::print(host, Stream::Stdout, text.as_bytes());
        }
        let check =
            |input: &Words| survey::problems_of(input, !self.raw_id, |module, names| self.findings(module, names));
        let note = |code: &str| Rule::from_code(code).map(|_| format!("see `spirv-lint --explain {code}`"));
        Survey::of(host, &self.paths, None, check).report(host, self.message_format, note)
    }
}

impl Lint {
    fn findings(&self, module: &Module, friendly_names: bool) -> Vec<Diagnostic> {
        let mut options = lint::Options::default();
        options.allowed.clone_from(&self.allow);
        options.friendly_names = friendly_names;
        options.max_findings = self.max_findings.map_or(options.max_findings, NonZeroUsize::get);
        let mut findings = lint::lint(module, &options);
        if self.deny_warnings {
            findings.iter_mut().for_each(|finding| finding.severity = Severity::Error);
        }
        findings
    }
}
