//! `cargo xtask snippets`: compiles each block of Rust in the README and docs/, as the body of a function.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use spirv_kit_bench::paths;

use crate::capi::output;

/// What a snippet may use without declaring it.
const PRELUDE: &str = "#![allow(unused)]\nuse spirv_kit::{interp::Comparison, opt::{SpecValues, Specializer}, *};\n";
const SIGNATURE: &str = "(mut module: Module, source: &str, words: Vec<u32>, \
    [before, after, kernel, library]: [Module; 4]) -> Result<(), Box<dyn std::error::Error>>";

/// The `spirv-kit` that this program was built with, which saves building another.
fn library() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(paths::root()).args("build --profile quick --package xtask --message-format json".split(' '));
    let messages = output(&mut cargo)?;
    let mut messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let built = messages.find(|message| message["target"]["name"] == "spirv_kit").unwrap_or_default();
    Ok(built["filenames"][0].as_str().context("Cargo names no file of spirv-kit")?.into())
}

pub(crate) fn run() -> Result<()> {
    let mut pages = vec![paths::root().join("README.md")];
    pages.extend(fs::read_dir(paths::root().join("docs"))?.flatten().map(|entry| entry.path()));
    let (mut program, mut count) = (PRELUDE.to_owned(), 0);
    for page in pages.iter().filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase().replace('-', "_");
        for rest in fs::read_to_string(page)?.split("\n```rust\n").skip(1) {
            let (body, _) = rest.split_once("```").with_context(|| format!("a block of {name} does not end"))?;
            count += 1;
            writeln!(program, "\nfn {name}_{count}{SIGNATURE} {{\n{body}Ok(())\n}}")?;
        }
    }
    ensure!(count > 0, "the docs have no Rust");

    let (library, folder) = (library()?, paths::root().join("target/snippets"));
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("snippets.rs"), program)?;
    let mut rustc = Command::new("rustc");
    rustc.current_dir(&folder).args("snippets.rs --edition 2024 --crate-type lib --emit metadata".split(' '));
    rustc.arg("--extern").arg(format!("spirv_kit={}", library.display()));
    output(rustc.arg("-L").arg(library.with_file_name("")))?;
    println!("All {count} snippets compile.");
    Ok(())
}
