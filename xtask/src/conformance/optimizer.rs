//! `spirv-opt` gives a valid module that is as small or as changed as the case asks, and that computes the same.

use anyhow::Result;
use spirv_kit::grammar::Op;
use spirv_kit::interp::{self, Comparison};
use spirv_kit::{binary, opt};
use spirv_kit_bench::corpus::{self, Entry, HEADER_WORDS};
use spirv_kit_bench::reference::Reference;
use spirv_kit_cli::Tool;

use super::Suite;
use super::case::{Binary, Case, Outcome};
use crate::triage::first_line;

pub(super) const SUITE: Suite = Suite { name: "opt", check, corpus_case: Some(corpus_case) };

fn check(case: &Case) -> Outcome {
    case.judge(case.run(Tool::Opt, &["-o", "-"]), |run| {
        let (input, output) = (case.spv.as_ref().filter(|_| run.ok)?.words(), Binary(run.stdout.clone()).words());
        invalidity(case, &output)
            .or_else(|| shortfall(case, &input, &output))
            .or_else(|| changed_result(case, &input, &output))
    })
}

/// Why a module is invalid under the flags that the case gives for its output.
pub(super) fn invalidity(case: &Case, output: &[u32]) -> Option<String> {
    let validation = Case { args: case.val.clone()?, spv: Some(Binary::from_words(output)), ..Case::default() };
    let run = validation.run(Tool::Val, &[]);
    (!run.ok).then(|| format!("invalid: {}", first_line(&run.stderr)))
}

/// Which of the case's demands on size and content the output misses.
pub(super) fn shortfall(case: &Case, input: &[u32], output: &[u32]) -> Option<String> {
    let excess = |what: &str, size: usize, limit: Option<usize>| {
        limit.filter(|&limit| size > limit).map(|limit| format!("{what} is {size}, more than {limit}"))
    };
    let is_left = |name: &&String| {
        let op = Op::from_name(name.as_bytes()).or_else(|| Op::from_name(format!("Op{name}").as_bytes()));
        corpus::instructions(output).any(|inst| op.is_none_or(|op| op.0 == inst[0] as u16))
    };
    let is_same = input.get(HEADER_WORDS..) == output.get(HEADER_WORDS..);
    excess("body", corpus::body_size(output), case.max_body)
        .or_else(|| excess("total", corpus::instructions(output).count(), case.max_total))
        .or_else(|| case.gone.iter().flatten().find(is_left).map(|name| format!("{name} is left")))
        .or_else(|| (case.changed == Some(true) && is_same).then(|| "unchanged".to_owned()))
}

fn changed_result(case: &Case, input: &[u32], output: &[u32]) -> Option<String> {
    let passes = case.args.iter().filter_map(|arg| opt::pass_named(arg.split('=').next()?));
    if !passes.into_iter().all(opt::PassInfo::keeps_results) {
        return None;
    }
    match interp::compare(&binary::read(input).ok()?, &binary::read(output).ok()?, &interp::Options::quick()) {
        Comparison::Different(how) => Some(format!("a result changed: {how}")),
        _ => None,
    }
}

/// `cargo xtask optimize` goes further with the corpus: sizes, every pass, and the reference's validator.
fn corpus_case(entry: &Entry, _: &Reference) -> Result<Case> {
    let args = entry.val.iter().cloned().chain(["-O".to_owned()]).collect();
    Ok(Case { ok: true, args, spv: Some(Binary::from_words(&entry.words()?)), ..Case::default() })
}
