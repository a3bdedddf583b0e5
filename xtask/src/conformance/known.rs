//! The lists of cases that do not pass: xtask/known-failures/TOOL/GROUP.txt. A line is an id, ` # ` and the reason.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use spirv_kit_bench::paths;

use super::GroupResult;

/// How many surprises of each kind are named.
const EXAMPLES: usize = 10;

fn folder(group: &GroupResult) -> PathBuf {
    paths::root().join("xtask/known-failures").join(group.suite)
}

fn list(group: &GroupResult) -> PathBuf {
    folder(group).join(format!("{}.txt", group.name))
}

/// The listed ids, each with its whole line.
fn listed(group: &GroupResult) -> Result<BTreeMap<String, String>> {
    let text = if list(group).exists() { fs::read_to_string(list(group))? } else { String::new() };
    Ok(text.lines().map(|line| (line.split(" # ").next().unwrap_or(line).to_owned(), line.to_owned())).collect())
}

fn failing(group: &GroupResult) -> BTreeSet<&str> {
    group.cases.iter().filter(|(_, outcome)| outcome.failure.is_some()).map(|(case, _)| case.id.as_str()).collect()
}

pub(super) fn rewrite(results: &[GroupResult]) -> Result<()> {
    for group in results {
        let listed = listed(group)?;
        let line = |id| [listed.get(id).map_or(id, String::as_str), "\n"];
        let ids: String = failing(group).into_iter().flat_map(line).collect();
        if !ids.is_empty() {
            fs::create_dir_all(folder(group))?;
            fs::write(list(group), ids)?;
        } else if list(group).exists() {
            fs::remove_file(list(group))?;
        }
    }
    Ok(())
}

/// Fails unless exactly the listed cases fail.
pub(super) fn compare(results: &[GroupResult]) -> Result<()> {
    let (mut new, mut fixed) = (Vec::new(), Vec::new());
    for group in results {
        let listed = listed(group)?;
        let (listed, failing) = (listed.keys().map(String::as_str).collect::<BTreeSet<_>>(), failing(group));
        let name = |id: &&str| format!("{} {} --show '{id}'", group.suite, group.name);
        new.extend(failing.difference(&listed).map(name));
        fixed.extend(listed.difference(&failing).map(name));
    }
    for (label, cases) in [("new failure", &new), ("listed, but passes", &fixed)] {
        cases.iter().take(EXAMPLES).for_each(|case| println!("{label}: {case}"));
    }
    ensure!(
        new.is_empty() && fixed.is_empty(),
        "{} new failures, and {} listed cases pass; --bless rewrites the lists",
        new.len(),
        fixed.len()
    );
    Ok(())
}
