//! `cargo xtask codegen`: rewrites the grammar crate's tables from `grammar/`, or checks that they are fresh.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use spirv_kit_bench::paths;

const GENERATED: &str = "crates/grammar/src/generated";

pub(crate) fn run(check: bool) -> Result<()> {
    let sources = read_folder(&paths::root().join("grammar"), &["json", "xml"])?;
    let sources = sources.iter().map(|(name, text)| (name.as_str(), text.as_str()));
    let fresh = BTreeMap::from_iter(spirv_kit_codegen::generate_tables(sources)?);
    let folder = paths::root().join(GENERATED);
    let existing = read_folder(&folder, &["rs"])?;

    let names = fresh.keys().chain(existing.keys()).map(String::as_str);
    let stale: BTreeSet<_> = names.filter(|&name| fresh.get(name) != existing.get(name)).collect();
    if check {
        ensure!(
            stale.is_empty(),
            "stale in {GENERATED}: {}; run `cargo xtask codegen`",
            Vec::from_iter(stale).join(", ")
        );
        return Ok(());
    }
    for name in stale {
        let path = folder.join(name);
        match fresh.get(name) {
            Some(text) => fs::write(&path, text),
            None => fs::remove_file(&path),
        }
        .with_context(|| format!("cannot update {}", path.display()))?;
        println!("updated {GENERATED}/{name}");
    }
    Ok(())
}

/// The text of each file that has one of the `extensions`, by file name.
fn read_folder(folder: &Path, extensions: &[&str]) -> Result<BTreeMap<String, String>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))? {
        let entry = entry?;
        let path = entry.path();
        if extensions.iter().any(|&extension| path.extension() == Some(extension.as_ref())) {
            let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
            files.insert(entry.file_name().to_string_lossy().into_owned(), text);
        }
    }
    Ok(files)
}
