//! `spirv-dis` gives the reference's text.

use anyhow::{Error, Result};
use spirv_kit_bench::corpus::Entry;
use spirv_kit_bench::reference::Reference;
use spirv_kit_cli::Tool;

use super::Suite;
use super::case::{Binary, Case, Outcome, text_difference};

pub(super) const SUITE: Suite = Suite { name: "dis", check, corpus_case: Some(corpus_case) };

fn check(case: &Case) -> Outcome {
    let run = case.run(Tool::Dis, &[]);
    case.judge(run, |run| text_difference(case.expect_text.as_ref()?, &String::from_utf8_lossy(&run.stdout)))
}

fn corpus_case(entry: &Entry, reference: &Reference) -> Result<Case> {
    let words = entry.words()?;
    let text = reference.judge(&[])?.disassemble(&words).map_err(Error::msg)?;
    let expect_text = Some(String::from_utf8_lossy(&text).into_owned());
    Ok(Case { ok: true, spv: Some(Binary::from_words(&words)), expect_text, ..Case::default() })
}
