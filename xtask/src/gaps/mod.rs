//! `cargo xtask gaps`: what the installed SPIRV-Tools has and we lack, by its `--help` texts and its headers.

mod declarations;
mod flags;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use spirv_kit_bench::paths;

/// What we lack on purpose, and why.
const DELIBERATE: &[(&str, &str)] = &[
    ("command spirv-lesspipe.sh", "not written yet"),
    ("name spvtools::Optimizer::PassToken::impl_", "it points to a class that only SPIRV-Tools' own source defines"),
];

/// What SPIRV-Tools offers, and which of it we lack.
#[derive(Default)]
struct Comparison {
    compared: usize,
    missing: BTreeSet<String>,
}

impl Comparison {
    fn expect(&mut self, what: String, is_present: bool) {
        self.compared += 1;
        if !is_present {
            self.missing.insert(what);
        }
    }

    /// A line for each gap that is not listed, and for each listed one that has closed.
    fn complaints(&self, deliberate: &[(&str, &str)]) -> Vec<String> {
        let is_listed = |gap: &&String| deliberate.iter().any(|(listed, _)| listed == gap);
        let unlisted = self.missing.iter().filter(|gap| !is_listed(gap)).map(|gap| format!("missing: {gap}"));
        let stale = deliberate.iter().filter(|(gap, _)| !self.missing.contains(*gap));
        unlisted.chain(stale.map(|(gap, _)| format!("listed as a gap, but not missing: {gap}"))).collect()
    }
}

pub(crate) fn run() -> Result<()> {
    let judges = paths::judges()?;
    let mut comparison = Comparison::default();
    flags::compare(&judges.join("bin"), &mut comparison)?;
    let flag_count = comparison.compared;
    declarations::compare(&judges.join("include"), &paths::root().join("crates/capi/include"), &mut comparison)?;
    let complaints = comparison.complaints(DELIBERATE);
    ensure!(
        complaints.is_empty(),
        "{}\nClose each gap, or mend the list in xtask/src/gaps/mod.rs.",
        complaints.join("\n")
    );
    let name_count = comparison.compared - flag_count;
    println!(
        "We have SPIRV-Tools' {flag_count} commands, flags and environments and {name_count} declarations, but for:"
    );
    for (gap, reason) in DELIBERATE {
        println!("  {gap}: {reason}");
    }
    Ok(())
}

#[test]
fn a_new_gap_and_a_closed_one_are_both_reported() {
    let mut comparison = Comparison::default();
    for (what, is_present) in [("new", false), ("known", false), ("closed", true)] {
        comparison.expect(what.to_owned(), is_present);
    }
    let complaints = comparison.complaints(&[("known", ""), ("closed", "")]);
    assert_eq!(complaints, ["missing: new", "listed as a gap, but not missing: closed"]);
}
