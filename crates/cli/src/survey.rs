//! For the commands that only report: checks files and folders in parallel, and reports in path order.

use std::path::PathBuf;

use spirv_kit::diagnostic::{Place, Severity};
use spirv_kit::{Diagnostic, Module, TargetEnv, binary};

use crate::commands::Failure;
use crate::host::{Host, Stream};
use crate::input::{Input, Words};
use crate::{batch, output};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum MessageFormat {
    Human,
    Json,
}

/// All that was found in some modules.
pub(crate) struct Survey {
    problems: Vec<Diagnostic>,
    /// How many of several modules have errors.
    summary: Option<String>,
}

fn has_error(problems: &[Diagnostic]) -> bool {
    problems.iter().any(|problem| problem.severity == Severity::Error)
}

impl Survey {
    /// Text with no version of its own gets that of `target_env`.
    pub(crate) fn of(
        host: &dyn Host,
        paths: &[PathBuf],
        target_env: Option<TargetEnv>,
        check: impl Fn(&Words) -> Vec<Diagnostic> + Sync,
    ) -> Self {
        let mut problems = Vec::new();
        let mut files =
            Vec::from_iter(paths.iter().flat_map(|path| batch::files_of(host, path, batch::BINARY, &mut problems)));
        batch::sort(&mut files);
        // A module fails here if there is anything to report, even if it is only a warning.
        let reports = batch::in_parallel(host, &files, |path| {
            let problems = check(&Input::read(host, path)?.into_words(target_env)?);
            if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
        });

        let refused = reports.iter().filter(|report| has_error(&report.problems)).count();
        problems.extend(reports.into_iter().flat_map(|report| report.problems));
        let summary = (refused > 0 && files.len() > 1).then(|| format!("{refused} of {} modules failed", files.len()));
        Self { problems, summary }
    }

    /// Prints the problems, and fails if one is an error. `note` gives a line for people to end a problem with a code.
    pub(crate) fn report(
        self,
        host: &dyn Host,
        format: MessageFormat,
        note: impl Fn(&str) -> Option<String>,
    ) -> Result<(), Failure> {
        if self.problems.is_empty() {
            return Ok(());
        }
        let has_failed = has_error(&self.problems);
        if format == MessageFormat::Json {
            let lines: String = self.problems.iter().map(|problem| problem.to_json() + "\n").collect();
            output::print(host, Stream::Stdout, lines.as_bytes())?;
        } else {
            let color = host.has_color(Stream::Stderr);
            let render = |mut problem: Diagnostic| {
                problem.notes.extend(note(problem.code));
                problem.render(color)
            };
            let paragraphs: Vec<String> = self.problems.into_iter().map(render).chain(self.summary).collect();
            output::print(host, Stream::Stderr, (paragraphs.join("\n\n") + "\n").as_bytes())?;
        }
        if has_failed { Err(Failure::reported()) } else { Ok(()) }
    }
}

/// What `check` finds in a module. Each problem names the input, an instruction, and its line if the input was text.
///
/// `check` is told whether to use friendly names.
pub(crate) fn problems_of(
    input: &Words,
    friendly_names: bool,
    check: impl FnOnce(&Module, bool) -> Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    let mut problems = match (binary::read(&input.words()), &input.origin) {
        (Err(error), _) => vec![error.into()],
        // The names that the user wrote are the friendliest, and the module knows them only as numbers.
        (Ok(module), Some(origin)) if friendly_names => {
            let mut problems = check(&module, false);
            if !problems.is_empty() {
                origin.restore_names(&module, &mut problems);
            }
            problems
        }
        (Ok(module), _) => check(&module, friendly_names),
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
