//! `spirv-val` gives the reference's verdict, and a refusal cites the reference's VUID.

use anyhow::Result;
use spirv_kit_bench::corpus::Entry;
use spirv_kit_bench::reference::Reference;
use spirv_kit_cli::Tool;

use super::Suite;
use super::case::{Binary, Case, Outcome};
use crate::triage::first_line;

pub(super) const SUITE: Suite = Suite { name: "val", check, corpus_case: Some(corpus_case) };

fn check(case: &Case) -> Outcome {
    let mut outcome = case.judge(case.run(Tool::Val, &[]), |run| {
        let vuid = case.vuid.as_ref()?;
        let citation = format!("[{vuid}]");
        let is_cited = run.stderr.lines().any(|line| line.starts_with("error: ") && line.contains(&citation));
        (!is_cited).then(|| format!("lacks {vuid}: {}", first_line(&run.stderr)))
    });
    let blamed = case.instruction.filter(|_| !outcome.run.ok);
    outcome.blames_right = blamed.map(|number| outcome.run.stderr.starts_with(&format!("error: line {number}: ")));
    outcome
}

fn corpus_case(entry: &Entry, _: &Reference) -> Result<Case> {
    Ok(Case { ok: true, args: entry.val.clone(), spv: Some(Binary::from_words(&entry.words()?)), ..Case::default() })
}
