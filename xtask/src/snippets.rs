//! `cargo xtask snippets`: compiles each block of Rust in the README and docs/, as the body of a function.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use spirv_kit_bench::paths;

use crate::capi::output;

/// What a snippet may use without declaring it.
const PRELUDE: &str = "#![allow(unused)]\nuse spirv_kit::{interp::Comparison, opt::{SpecValues, Specializer}, *};\n";
const SIGNATURE: &str = "(mut module: Module, source: &str, words: Vec<u32>, \
    [before, after, kernel, library]: [Module; 4]) -> Result<(), Box<dyn std::error::Error>>";

/// The flags with which rustc finds `spirv_kit` and `spirv`. They name the libraries that this program was built with,
/// which saves building others.
pub(crate) fn library_flags() -> Result<Vec<String>> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(paths::root()).args("build --profile quick --package xtask --message-format json".split(' '));
    let messages = output(&mut cargo)?;
    let messages: Vec<Value> = messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let mut flags = Vec::new();
    for name in ["spirv_kit", "spirv"] {
        let built = messages.iter().find(|message| message["target"]["name"] == name);
        let file = built.and_then(|message| message["filenames"][0].as_str());
        let file = file.with_context(|| format!("Cargo names no file of {name}"))?;
        flags.push(format!("--extern={name}={file}"));
        flags.push(format!("-Ldependency={}", Path::new(file).with_file_name("").display()));
    }
    Ok(flags)
}

/// The blocks of Rust in a page of Markdown. Those marked `ignore` are pieces of our own crates, and are left out.
pub(crate) fn blocks(page: &str) -> Result<Vec<&str>> {
    let starts = page.split("\n```rust\n").skip(1);
    starts.map(|rest| Ok(rest.split_once("```").context("a block of Rust does not end")?.0)).collect()
}

pub(crate) fn run() -> Result<()> {
    let mut pages = vec![paths::root().join("README.md")];
    pages.extend(fs::read_dir(paths::root().join("docs"))?.flatten().map(|entry| entry.path()));
    let (mut program, mut count) = (PRELUDE.to_owned(), 0);
    for page in pages.iter().filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase().replace('-', "_");
        for body in blocks(&fs::read_to_string(page)?).with_context(|| page.display().to_string())? {
            count += 1;
            writeln!(program, "\nfn {name}_{count}{SIGNATURE} {{\n{body}Ok(())\n}}")?;
        }
    }
    ensure!(count > 0, "the docs have no Rust");

    let folder = paths::root().join("target/snippets");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("snippets.rs"), program)?;
    let mut rustc = Command::new("rustc");
    rustc.current_dir(&folder).args("snippets.rs --edition 2024 --crate-type lib --emit metadata".split(' '));
    output(rustc.args(library_flags()?))?;
    println!("All {count} snippets compile.");
    Ok(())
}
