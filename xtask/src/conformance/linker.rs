//! `spirv-link` gives the reference's verdict, and a module that is valid and no longer than the reference's.

use anyhow::Result;
use spirv_kit_bench::corpus::Entry;
use spirv_kit_bench::reference::Reference;
use spirv_kit_cli::{MemoryHost, Tool};

use super::Suite;
use super::case::{Binary, Case, Outcome, Run};
use super::optimizer::{invalidity, shortfall};

pub(super) const SUITE: Suite = Suite { name: "link", check, corpus_case: Some(corpus_case) };

fn check(case: &Case) -> Outcome {
    let names: Vec<String> = (1..=case.spvs.len()).map(|number| format!("input{number}")).collect();
    let host = names
        .iter()
        .zip(&case.spvs)
        .fold(MemoryHost::default(), |host, (name, module)| host.with_file(name, &module.0[..]));
    let args = case.args.iter().chain(&names).map(String::as_str).chain(["-o", "-"]);
    let ok = Tool::Link.parse(args).run(&host) == 0;
    case.judge(Run { ok, stdout: host.stdout(), stderr: host.stderr() }, |run| {
        let output = Some(Binary(run.stdout.clone()).words()).filter(|_| run.ok)?;
        invalidity(case, &output).or_else(|| shortfall(case, &[], &output))
    })
}

/// A module linked alone stays valid, also without what it does not need.
fn corpus_case(entry: &Entry, _: &Reference) -> Result<Case> {
    let args =
        ["--create-library", "--allow-partial-linkage", "--only-needed", "--verify-ids"].map(str::to_owned).into();
    Ok(Case {
        ok: true,
        args,
        spvs: vec![Binary::from_words(&entry.words()?)],
        val: Some(entry.val.clone()),
        ..Case::default()
    })
}
