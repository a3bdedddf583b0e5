//! `spvc` translates the module with SPIRV-Cross's flags, and a host finds the same slots in the text.

use spirv_kit_cli::Tool;

use super::Suite;
use super::case::{Case, Outcome};
use crate::options::interface::{self, Language};

/// `cargo xtask cross` translates the corpus.
pub(super) const SUITE: Suite = Suite { name: "cross", check, corpus_case: None };

fn check(case: &Case) -> Outcome {
    let run = case.run(Tool::Spvc, &["--no-validate"]);
    case.judge(run, |run| {
        let slots = Language::of(&case.args).slots(&String::from_utf8_lossy(&run.stdout));
        interface::difference(&case.interface, &slots)
    })
}
