//! Prints what became of a target's modules, and holds that to the lists of known causes.
//!
//! The lists are in `xtask/known-failures/cross`. In each, a line that starts with `#` gives the cause for the lines
//! below it, which are modules or, after `error: `, parts of our error messages.
//!
//! | List | Has |
//! |---|---|
//! | `FAMILY-rejected.txt` | The texts that a family of judges, such as `fxc`, rejects |
//! | `FAMILY-wrong-peer.txt` | What we refuse because SPIRV-Cross's text compiles and is wrong |
//! | `FAMILY-missed.txt` | What we refuse although SPIRV-Cross's text is right |
//! | `FAMILY-different.txt` | The modules whose results differ through a fault of the tools around us |

use std::collections::BTreeMap;

use spirv_kit_bench::corpus::Entry;
use spirv_kit_bench::paths;

use super::targets::Target;
use super::{Arguments, Outcome};
use crate::lavapipe::Verdict;
use crate::triage;

/// The greatest share of our texts that may be rejected, and of the peer's modules that may be missed.
const TOLERANCE: f64 = 0.005;

pub(crate) struct Causes(String);

impl Causes {
    fn read(target: &Target, kind: &str) -> Self {
        let family = target.name.split('-').next().unwrap_or_default();
        Self::in_file(&format!("{family}-{kind}.txt"))
    }

    pub(crate) fn in_file(name: &str) -> Self {
        let path = paths::root().join("xtask/known-failures/cross").join(name);
        Self(std::fs::read_to_string(path).unwrap_or_default())
    }

    pub(crate) fn of(&self, module: &str, message: &str) -> Option<&str> {
        let is_it =
            |line: &str| line == module || line.strip_prefix("error: ").is_some_and(|part| message.contains(part));
        self.0.lines().rev().skip_while(|line| !is_it(line)).find_map(|line| line.strip_prefix("# "))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Broke,
    Different,
    Rejected,
    Missed,
    PeerIsWrong,
    Unjudged,
    Refused,
    NoVerdict,
    Same,
    Accepted,
}

impl Class {
    fn label(self) -> &'static str {
        match self {
            Self::Broke => "broke",
            Self::Different => "with other results",
            Self::Rejected => "rejected",
            Self::Missed => "missed",
            Self::PeerIsWrong => "refused where SPIRV-Cross is wrong",
            Self::Unjudged => "not judged",
            Self::Refused => "refused by both",
            Self::NoVerdict => "accepted and not compared",
            Self::Same => "with the same results",
            Self::Accepted => "accepted",
        }
    }
}

struct Row<'a> {
    class: Class,
    entry: &'a Entry,
    message: &'a str,
    cause: Option<&'a str>,
    file: String,
}

impl Row<'_> {
    fn is_unexplained(&self) -> bool {
        self.class <= Class::Missed && self.cause.is_none()
    }

    fn kind(&self) -> String {
        let message = self.message.split(" (instruction").next().unwrap_or_default();
        let gist: String = triage::gist(message).chars().take(70).collect();
        format!("{}: {}", self.class.label(), self.cause.unwrap_or(&gist))
    }
}

/// Says whether all is well.
pub(super) fn print(target: &Target, outcomes: &[(&Entry, &Outcome)], arguments: &Arguments) -> bool {
    let [rejected, wrong_peer, missed, different] =
        ["rejected", "wrong-peer", "missed", "different"].map(|kind| Causes::read(target, kind));
    let mut rows = Vec::new();
    let mut slot_sums = [0, 0];
    for &(entry, outcome) in outcomes {
        let (class, message, cause, path) = match outcome {
            Outcome::Broke(message) => (Class::Broke, &message[..], None, None),
            Outcome::Refused(message) => (Class::Refused, &message[..], None, None),
            Outcome::Missed(message) => match wrong_peer.of(&entry.file, message) {
                Some(cause) => (Class::PeerIsWrong, &message[..], Some(cause), None),
                None => (Class::Missed, &message[..], missed.of(&entry.file, message), None),
            },
            Outcome::Rejected(message, path) => {
                (Class::Rejected, &message[..], rejected.of(&entry.file, ""), Some(path))
            }
            Outcome::Unjudged(message, path) => (Class::Unjudged, &message[..], None, Some(path)),
            Outcome::Accepted { path, verdict, slots } => {
                slot_sums.iter_mut().zip(slots.unwrap_or_default()).for_each(|(sum, slots)| *sum += slots);
                match verdict {
                    None => (Class::Accepted, "", None, None),
                    Some(Verdict::Same) => (Class::Same, "", None, None),
                    Some(Verdict::Different(how)) => {
                        (Class::Different, &how[..], different.of(&entry.file, ""), Some(path))
                    }
                    Some(Verdict::CannotTell(why)) => (Class::NoVerdict, &why[..], None, Some(path)),
                }
            }
        };
        let file = path.and_then(|path| path.file_name()).unwrap_or_default().display().to_string();
        rows.push(Row { class, entry, message, cause, file });
    }

    let mut counts = BTreeMap::<Class, usize>::new();
    rows.iter().for_each(|row| *counts.entry(row.class).or_default() += 1);
    let summary = Vec::from_iter(counts.iter().rev().map(|(class, count)| format!("{count} {}", class.label())));
    println!("{}: {}", target.name, summary.join(", "));
    let [ours, theirs] = slot_sums;
    if theirs > 0 {
        println!(
            "      instruction slots: {ours}, against {theirs} for SPIRV-Cross ({:.3})",
            ours as f64 / theirs as f64
        );
    }
    let shown = if arguments.list { Class::NoVerdict } else { Class::Unjudged };
    for (_, members) in triage::group(rows.iter().filter(|row| row.class <= shown), |row| row.kind()) {
        for row in members.iter().take(if arguments.list { usize::MAX } else { 1 }) {
            let label = if row.is_unexplained() { row.class.label().to_uppercase() } else { row.class.label().into() };
            let text = row.cause.unwrap_or(row.message);
            println!("{:5} {label}: {} {}: {text:.200}", members.len(), row.entry.file, row.file);
        }
    }

    let count = |class| counts.get(&class).copied().unwrap_or(0);
    let written = count(Class::Accepted) + count(Class::Same) + count(Class::NoVerdict) + count(Class::Different);
    let is_rare = |class| count(class) as f64 <= TOLERANCE * (written + count(class)) as f64;
    // A sample is too small to have a share.
    let is_whole = arguments.every == 1 && arguments.grep.is_empty() && !arguments.runs;
    !rows.iter().any(Row::is_unexplained) && (!is_whole || is_rare(Class::Rejected) && is_rare(Class::Missed))
}
