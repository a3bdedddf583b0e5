//! Prints results: the table by group, lists of failures, and single cases whole.

use similar::TextDiff;
use spirv_kit_bench::corpus::instructions;

use super::case::{Case, Outcome};
use super::{Arguments, GroupResult};
use crate::triage::{first_line, gist, group, module_text};

pub(super) fn table(results: &[GroupResult]) {
    println!("{:8}{:48}{:>8}{:>8}{:>8}{:>14}", "tool", "group", "cases", "pass", "fail", "right blame");
    for groups in results.chunk_by(|one, next| one.suite == next.suite) {
        groups.iter().for_each(|group| row(&group.name, std::slice::from_ref(group)));
        if groups.len() > 1 {
            row("TOTAL", groups);
        }
    }
}

fn row(name: &str, groups: &[GroupResult]) {
    let count = |wanted: fn(&Outcome) -> bool| {
        groups.iter().flat_map(|group| &group.cases).filter(|(_, outcome)| wanted(outcome)).count()
    };
    let (pass, fail) = (count(|outcome| outcome.failure.is_none()), count(|outcome| outcome.failure.is_some()));
    let blame = match count(|outcome| outcome.blames_right.is_some()) {
        0 => String::new(),
        all => format!("{:13.1}%", 100.0 * count(|outcome| outcome.blames_right == Some(true)) as f64 / all as f64),
    };
    println!("{:8}{name:48}{:8}{pass:8}{fail:8}{blame}", groups[0].suite, pass + fail);
}

/// A case to look into.
struct Finding<'a> {
    group: &'a str,
    case: &'a Case,
    ours: String,
}

pub(super) fn failures(results: &[GroupResult], arguments: &Arguments) {
    let mut findings = Vec::new();
    for group in results {
        for (case, outcome) in &group.cases {
            let ours = match (arguments.blame, case.instruction.filter(|_| outcome.blames_right == Some(false))) {
                (true, blamed) => {
                    blamed.map(|number| format!("not line {number}: {}", first_line(&outcome.run.stderr)))
                }
                (false, _) => outcome.failure.clone(),
            };
            findings.extend(ours.map(|ours| Finding { group: &group.name, case, ours }));
        }
    }
    if let Some(wanted) = &arguments.grep {
        findings.retain(|found| [&found.case.id, found.note(), &found.ours].iter().any(|text| text.contains(wanted)));
    }

    if arguments.by_note {
        let kinds = group(findings, |finding| gist(finding.case.note.as_ref().unwrap_or(&finding.ours)));
        println!("\n{} kinds", kinds.len());
        for (_, members) in kinds.iter().take(arguments.limit) {
            members[0].print(&format!("{} like ", members.len()));
        }
    } else if arguments.list || arguments.blame || arguments.grep.is_some() {
        println!("\n{} cases", findings.len());
        findings.iter().take(arguments.limit).for_each(|finding| finding.print(""));
    }
}

impl Finding<'_> {
    fn note(&self) -> &str {
        self.case.note.as_deref().unwrap_or_default()
    }

    fn print(&self, prefix: &str) {
        println!("{prefix}{}: {}  [{}]", self.group, self.case.id, self.case.args.join(" "));
        if !self.note().is_empty() {
            println!("    note: {}", self.note().split_whitespace().collect::<Vec<_>>().join(" "));
        }
        println!("    ours: {}", self.ours);
    }
}

pub(super) fn show(group: &GroupResult) {
    for (case, outcome) in &group.cases {
        println!("=== {} {}: {}  [{}]\n--- input", group.suite, group.name, case.id, case.args.join(" "));
        if let Some(text) = &case.text {
            print_numbered(text.lines());
        }
        for binary in case.spv.iter().chain(&case.spvs) {
            print_module(&binary.words());
        }

        println!("--- expected");
        let facts = [
            ("line", case.line.map(|line| line.to_string())),
            ("instruction", case.instruction.map(|number| number.to_string())),
            ("vuid", case.vuid.clone()),
            ("note", case.note.clone()),
        ];
        facts.into_iter().for_each(|(name, fact)| fact.iter().for_each(|fact| println!("{name}: {fact}")));
        let (expected, got) = match case.expect_spv.as_ref().or(case.reference_spv.as_ref()) {
            Some(binary) => {
                (Some(module_text(&binary.words())), module_text(&bytemuck::pod_collect_to_vec(&outcome.run.stdout)))
            }
            None => (case.expect_text.clone(), String::from_utf8_lossy(&outcome.run.stdout).into_owned()),
        };
        println!("{}", expected.as_deref().unwrap_or(if case.ok { "success" } else { "a refusal" }));

        println!("--- got\n{got}{}", outcome.run.stderr);
        if let Some(expected) = expected.filter(|_| outcome.failure.is_some()) {
            print!("{}", TextDiff::from_lines(&expected, &got).unified_diff().header("expected", "got"));
        }
        println!("=== {}", outcome.failure.as_deref().unwrap_or("passes"));
    }
}

/// Numbers the instructions as messages do, unless a string with a line break would put the numbers off.
fn print_module(words: &[u32]) {
    let text = module_text(words);
    let (header, body): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.starts_with(';'));
    if body.len() == instructions(words).count() {
        println!("{}", header.join(" "));
        print_numbered(body.into_iter());
    } else {
        print!("{text}");
    }
}

fn print_numbered<'a>(lines: impl Iterator<Item = &'a str>) {
    lines.zip(1..).for_each(|(line, number)| println!("{number:4} {}", line.trim_start()));
}
