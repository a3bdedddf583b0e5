//! `spirv-as` gives the reference's words, the generator aside, and a refusal names the reference's line.

use anyhow::{Error, Result};
use spirv_kit_bench::corpus::Entry;
use spirv_kit_bench::reference::Reference;
use spirv_kit_cli::Tool;

use super::Suite;
use super::case::{Binary, Case, Outcome, word_difference};
use crate::triage::first_line;

pub(super) const SUITE: Suite = Suite { name: "as", check, corpus_case: Some(corpus_case) };

const GENERATOR_WORD: usize = 2;

fn check(case: &Case) -> Outcome {
    case.judge(case.run(Tool::As, &["-o", "-"]), |run| {
        if let Some(line) = case.line {
            let names_line = run.stderr.starts_with(&format!("error: {line}: "));
            return (!names_line).then(|| format!("not at line {line}: {}", first_line(&run.stderr)));
        }
        let mut expected = case.expect_spv.as_ref()?.words();
        expected[GENERATOR_WORD] = 0;
        word_difference(&expected, &bytemuck::pod_collect_to_vec(&run.stdout))
    })
}

fn corpus_case(entry: &Entry, reference: &Reference) -> Result<Case> {
    let args = vec!["--target-env".to_owned(), "spv1.6".to_owned()];
    let judge = reference.judge(&args)?;
    let text = judge.disassemble(&entry.words()?).map_err(Error::msg)?;
    let text = String::from_utf8_lossy(&text).into_owned();
    let expected = judge.assemble(text.as_bytes());
    Ok(Case {
        args,
        text: Some(text),
        ok: expected.is_ok(),
        expect_spv: expected.as_deref().ok().map(Binary::from_words),
        note: expected.err(),
        ..Case::default()
    })
}
