//! `spvc --reflect` gives SPIRV-Cross's JSON, as a value.

use anyhow::Result;
use serde_json::Value;
use spirv_kit_bench::corpus::Entry;
use spirv_kit_bench::reference::Reference;
use spirv_kit_cli::Tool;

use super::Suite;
use super::case::{Binary, Case, Outcome, text_difference};

pub(super) const SUITE: Suite = Suite { name: "reflect", check, corpus_case: Some(corpus_case) };

fn check(case: &Case) -> Outcome {
    // The cases do not say under which relaxations their modules are valid.
    let run = case.run(Tool::Spvc, &["--no-validate"]);
    case.judge(run, |run| match serde_json::from_slice::<Value>(&run.stdout) {
        Ok(got) => {
            let sorted = |mut value: Value| {
                value.sort_all_objects();
                format!("{value:#}")
            };
            text_difference(&sorted(case.expect_json.clone()?), &sorted(got))
        }
        Err(error) => Some(format!("not JSON: {error}")),
    })
}

/// With no answer to compare, a corpus module must give some JSON.
fn corpus_case(entry: &Entry, _: &Reference) -> Result<Case> {
    let spv = Some(Binary::from_words(&entry.words()?));
    Ok(Case { ok: true, args: vec!["--reflect".to_owned()], spv, ..Case::default() })
}
