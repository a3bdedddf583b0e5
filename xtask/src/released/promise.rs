//! The file `.ci/released`: which programs must keep working, and which were broken on purpose.

use anyhow::{Context, Result};

pub(super) struct Promise {
    pub(super) commit: String,
    breaks: Vec<Break>,
}

/// A released program that is known not to work.
struct Break {
    program: String,
    /// Words from the entry of CHANGELOG.md that tells users how to upgrade.
    entry: String,
}

/// What became of a released program.
pub(super) struct Outcome {
    pub(super) program: String,
    /// What the compiler or the program said, if either failed.
    pub(super) failure: Option<String>,
}

fn on_one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

impl Promise {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let commit = lines.next().context(".ci/released names no commit")?.to_owned();
        let parse_break = |line: &str| {
            let parts = line.split_once(": ");
            let (program, entry) = parts.with_context(|| format!("`{line}` is not `PROGRAM: CHANGELOG ENTRY`"))?;
            Ok(Break { program: program.to_owned(), entry: on_one_line(entry) })
        };
        Ok(Self { commit, breaks: lines.map(parse_break).collect::<Result<_>>()? })
    }

    /// Each way in which the outcomes, the listed breaks and the changelog disagree.
    pub(super) fn complaints(&self, outcomes: &[Outcome], changelog: &str) -> Vec<String> {
        let mut complaints = Vec::new();
        for Outcome { program, failure } in outcomes {
            let is_listed = self.breaks.iter().any(|listed| listed.program == *program);
            match failure {
                Some(failure) if !is_listed => complaints.push(format!("the released {program} is broken: {failure}")),
                None if is_listed => complaints.push(format!("{program} works, so remove it from .ci/released")),
                _ => {}
            }
        }
        let changelog = on_one_line(changelog);
        for Break { program, entry } in &self.breaks {
            if !outcomes.iter().any(|outcome| outcome.program == *program) {
                complaints.push(format!("the release has no program {program}"));
            }
            if !changelog.contains(entry) {
                complaints.push(format!("CHANGELOG.md lacks the entry for {program}: {entry}"));
            }
        }
        complaints
    }
}

#[cfg(test)]
mod tests {
    use super::{Outcome, Promise};

    const CHANGELOG: &str = "- `old` is gone. *Upgrade:*\n  call `new`.";

    fn complaints(breaks: &str, failure: Option<&str>) -> Vec<String> {
        let outcome = Outcome { program: "README.md#1".to_owned(), failure: failure.map(str::to_owned) };
        Promise::parse(&format!("# A comment.\nabc123\n{breaks}")).unwrap().complaints(&[outcome], CHANGELOG)
    }

    #[test]
    fn a_break_passes_only_if_it_is_listed_and_in_the_changelog() {
        let failure = Some("no `old`");
        assert_eq!(complaints("", failure), ["the released README.md#1 is broken: no `old`"]);
        assert_eq!(complaints("README.md#1: Sorry", failure), ["CHANGELOG.md lacks the entry for README.md#1: Sorry"]);
        assert!(complaints("README.md#1: *Upgrade:* call `new`", failure).is_empty());
    }

    #[test]
    fn a_listed_break_must_be_real() {
        assert!(complaints("", None).is_empty());
        assert_eq!(
            complaints("README.md#1: `old` is gone", None),
            ["README.md#1 works, so remove it from .ci/released"]
        );
        assert_eq!(complaints("README.md#2: `old` is gone", None), ["the release has no program README.md#2"]);
    }
}
