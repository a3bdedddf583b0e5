//! `spirv-val`: checks files and folders in parallel, and reports in path order.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use spirv_kit::diagnostic::{Place, Severity};
use spirv_kit::{Diagnostic, Module, binary, val};

use super::{Command, Failure};
use crate::flags::ValidatorFlags;
use crate::host::{Host, Stream};
use crate::input::{Input, Words};
use crate::{batch, explain, output};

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

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum MessageFormat {
    Human,
    Json,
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

        let mut problems = Vec::new();
        let mut files = Vec::from_iter(
            self.paths.iter().flat_map(|path| batch::files_of(host, path, batch::BINARY, &mut problems)),
        );
        batch::sort(&mut files);
        let reports = batch::in_parallel(host, &files, |path| self.check(host, path, &options));

        let refused = reports.iter().filter(|report| has_error(&report.problems)).count();
        problems.extend(reports.into_iter().flat_map(|report| report.problems));
        let failed = has_error(&problems);
        let summary = (refused > 0 && files.len() > 1).then(|| format!("{refused} of {} modules failed", files.len()));
        self.report(host, &problems, summary)?;
        if failed { Err(Failure::reported()) } else { Ok(()) }
    }
}

fn has_error(problems: &[Diagnostic]) -> bool {
    problems.iter().any(|problem| problem.severity == Severity::Error)
}

impl Validate {
    /// Fails if there is anything to report, even if it is only a warning.
    fn check(&self, host: &dyn Host, path: &Path, options: &val::Options) -> Result<(), Failure> {
        let input = Input::read(host, path)?.into_words(self.rules.target_env)?;
        let problems = problems_of(&input, options, |module, options| val::diagnose(module, options));
        if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
    }

    fn report(&self, host: &dyn Host, problems: &[Diagnostic], summary: Option<String>) -> Result<(), Failure> {
        if problems.is_empty() {
            return Ok(());
        }
        if self.message_format == MessageFormat::Json {
            let lines: String = problems.iter().map(|problem| problem.to_json() + "\n").collect();
            return output::print(host, Stream::Stdout, lines.as_bytes());
        }
        let color = host.has_color(Stream::Stderr);
        let codes: HashSet<&str> = val::rules().map(val::Rule::code).collect();
        let render = |problem: &Diagnostic| {
            if codes.contains(problem.code) {
                problem.clone().with_note(format!("see `spirv-val --explain {}`", problem.code)).render(color)
            } else {
                problem.render(color)
            }
        };
        let paragraphs: Vec<String> = problems.iter().map(render).chain(summary).collect();
        output::print(host, Stream::Stderr, (paragraphs.join("\n\n") + "\n").as_bytes())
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

/// What `check` finds in a module. Each problem names the input, an instruction, and its line if the input was text.
fn problems_of(
    input: &Words,
    options: &val::Options,
    check: fn(&Module, &val::Options) -> Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    let mut problems = match (binary::read(&input.words()), &input.origin) {
        (Err(error), _) => vec![error.into()],
        // The names that the user wrote are the friendliest, and the module knows them only as numbers.
        (Ok(module), Some(origin)) if options.friendly_names => {
            let mut options = options.clone();
            options.friendly_names = false;
            let mut problems = check(&module, &options);
            if !problems.is_empty() {
                origin.restore_names(&module, &mut problems);
            }
            problems
        }
        (Ok(module), _) => check(&module, options),
    };
    for problem in &mut problems {
        problem.file = Some(input.name.clone());
        if problem.instruction().is_none() {
            problem.places.insert(0, Place::instruction(0, ""));
        }
        if let Some(origin) = &input.origin {
            origin.add_spans(problem);
        }
    }
    problems
}
