//! Reading a module and writing it gives the same words.

use spirv_kit::binary;

use super::Suite;
use super::case::{Binary, Case, Outcome, word_difference};

pub(super) const SUITE: Suite = Suite {
    name: "binary",
    check,
    corpus_case: Some(|entry, _| {
        Ok(Case { ok: true, spv: Some(Binary::from_words(&entry.words()?)), ..Case::default() })
    }),
};

fn check(case: &Case) -> Outcome {
    let words = case.spv.as_ref().map(Binary::words).unwrap_or_default();
    let failure = match binary::read(&words) {
        Ok(module) => word_difference(&words, &binary::write(&module)),
        Err(error) => Some(format!("refused: {error}")),
    };
    Outcome { failure, ..Outcome::default() }
}
