//! The modules that mutants are made from.

use anyhow::Result;
use spirv_kit::{binary, val};
use spirv_kit_bench::corpus::{self, Entry};

use crate::conformance;

/// Larger groups of cases are sweeps over one template, and are thinned out to about this many.
const CASES_PER_GROUP: usize = 400;
/// Only the cases for limits are longer than this many words.
const LONGEST_CASE: usize = 20_000;

pub(crate) struct Original {
    pub(crate) entry: Entry,
    pub(crate) words: Vec<u32>,
}

pub(crate) fn from_corpus() -> Result<Vec<Original>> {
    let ordinary = corpus::entries()?.into_iter().filter(|entry| !entry.is_large());
    ordinary.map(|entry| Ok(Original { words: entry.words()?, entry })).collect()
}

/// Refused cases count too: one edit often takes them across the line that they test.
pub(crate) fn from_cases() -> Result<Vec<Original>> {
    let mut originals = Vec::new();
    for group in conformance::modules("val")? {
        let (mut valid, invalid): (Vec<_>, Vec<_>) = group.into_iter().partition(|(.., is_valid)| *is_valid);
        // A case that we refuse on purpose would only repeat that difference in each of its mutants.
        valid.retain(|(entry, words, _)| is_accepted(entry, words));
        for cases in [valid, invalid] {
            let step = cases.len().div_ceil(CASES_PER_GROUP).max(1);
            originals.extend(cases.into_iter().step_by(step).map(|(entry, words, _)| Original { entry, words }));
        }
    }
    let can_change = |words: &[u32]| binary::read(words).is_ok_and(|module| module.inst_count() > 0);
    originals.retain(|original| original.words.len() <= LONGEST_CASE && can_change(&original.words));
    Ok(originals)
}

fn is_accepted(entry: &Entry, words: &[u32]) -> bool {
    let input = binary::read(words).ok().zip(entry.options().ok());
    input.is_some_and(|(module, options)| val::validate(&module, options).is_ok())
}
