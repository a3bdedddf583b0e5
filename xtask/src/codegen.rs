//! `cargo xtask codegen`: rewrites the generated sources and the lists of passes, rules and options, or checks that they are fresh.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use spirv_kit::cross::{CommonOptions, FlagOperands, GlslOptions, HlslOptions, MslOptions, OptionTable, WgslOptions};
use spirv_kit::{lint, opt, val};
use spirv_kit_bench::paths;

use crate::cross_headers;

/// All after this line of a page is generated.
const LIST_START: &str = "<!-- The rest is written by `cargo xtask codegen`. -->\n";

pub(crate) fn run(check: bool) -> Result<()> {
    write_tables(check)?;
    for (name, text) in cross_headers::generate()? {
        write_file(&format!("{}/{name}", cross_headers::FOLDER), &text, check)?;
    }
    write_list("docs/passes.md", &pass_list(), check)?;
    write_list("docs/options.md", &option_list(), check)?;
    write_list("docs/inspecting.md", &lint_list(), check)?;
    write_list("docs/rules.md", &rule_list(), check)
}

fn pass_list() -> String {
    let mut list = String::new();
    for group in opt::pass_groups() {
        list += &format!("\n## {}\n\n| Flag | In `opt::passes` | Does |\n|---|---|---|\n", group.title);
        for pass in group.passes {
            let mark = if pass.keeps_results() { "" } else { " †" };
            let flag = pass.to_string().replace('|', "\\|");
            list += &format!("| `{flag}`{mark} | `{}` | {} |\n", pass.rust_call(), pass.summary());
        }
    }
    list
}

fn option_list() -> String {
    [
        option_table::<CommonOptions>("Every target: `CommonOptions`"),
        option_table::<GlslOptions>("GLSL: `GlslOptions`"),
        option_table::<HlslOptions>("HLSL: `HlslOptions`"),
        option_table::<MslOptions>("MSL: `MslOptions`"),
        option_table::<WgslOptions>("WGSL: `WgslOptions`"),
    ]
    .concat()
}

fn option_table<Options: OptionTable>(title: &str) -> String {
    let mut table = format!("\n## {title}\n\n| Field | Flag | In C | Meaning |\n|---|---|---|---|\n");
    for setting in Options::SETTINGS.iter().filter(|setting| setting.field() != Some("common")) {
        let field = setting.field().map_or_else(|| "Needless".to_owned(), |field| format!("`{field}`"));
        let flags = setting.flags().map(|flag| match flag.operands {
            FlagOperands::Given(names) => format!("`--{} {}`", flag.name, names.join(" ")),
            FlagOperands::Implied(_) => format!("`--{}`", flag.name),
        });
        let c_names = setting.c_options().map(|option| format!("`{}`", option.name));
        let cells = [
            field,
            Vec::from_iter(flags).join(", "),
            Vec::from_iter(c_names).join(", "),
            without_links(setting.description()),
        ];
        table += &format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
    }
    table
}

/// A doc comment's links lead to Rust items, which a page cannot reach.
fn without_links(text: &str) -> String {
    let mut plain = String::new();
    let mut rest = text;
    while let Some((before, link)) = rest.split_once("[`")
        && let Some((name, after)) = link.split_once("`]")
    {
        plain += &format!("{before}`{name}`");
        rest = after.strip_prefix('(').and_then(|target| target.split_once(')')).map_or(after, |(_, after)| after);
    }
    plain + rest
}

fn rule_list() -> String {
    let rows = val::rules().map(|rule| {
        let text = Vec::from_iter(rule.explanation().split_whitespace()).join(" ").replace('|', "\\|");
        let first_sentence = text.split_inclusive(". ").next().unwrap_or_default().trim_end();
        format!(
            "| `{}` | {} | {first_sentence} |\n",
            rule.code(),
            rule.vuid().and_then(|vuid| vuid.rsplit('-').next()).unwrap_or_default()
        )
    });
    "\n| Code | VUID | Rule |\n|---|---|---|\n".to_owned() + &String::from_iter(BTreeSet::from_iter(rows))
}

fn lint_list() -> String {
    let rows = lint::Rule::ALL.iter().map(|rule| format!("| `{}` | {} |\n", rule.code(), rule.explanation()));
    "\n| Code | Finding |\n|---|---|\n".to_owned() + &String::from_iter(rows)
}

fn write_list(page: &str, list: &str, check: bool) -> Result<()> {
    let path = paths::root().join(page);
    let existing = fs::read_to_string(&path).with_context(|| format!("cannot read {page}"))?;
    let (prose, _) = existing.split_once(LIST_START).with_context(|| format!("{page} lacks {LIST_START}"))?;
    write_file(page, &[prose, LIST_START, list].concat(), check)
}

fn write_file(file: &str, fresh: &str, check: bool) -> Result<()> {
    let path = paths::root().join(file);
    if !fs::read_to_string(&path).is_ok_and(|existing| existing == fresh) {
        ensure!(!check, "{file} is stale; run `cargo xtask codegen`");
        fs::write(&path, fresh).with_context(|| format!("cannot update {file}"))?;
        println!("updated {file}");
    }
    Ok(())
}

fn write_tables(check: bool) -> Result<()> {
    let sources = read_folder(&paths::root().join("grammar"), &["json", "xml"])?;
    let sources = sources.iter().map(|(name, text)| (name.as_str(), text.as_str()));
    let tables = spirv_kit_codegen::generate_tables(sources)?;
    write_folder("crates/grammar/src/generated", tables.grammar, check)?;
    write_folder("crates/ir/src/generated", tables.ir, check)
}

fn write_folder(generated: &str, files: Vec<(String, String)>, check: bool) -> Result<()> {
    let fresh = BTreeMap::from_iter(files);
    let folder = paths::root().join(generated);
    let existing = read_folder(&folder, &["rs"])?;

    let names = fresh.keys().chain(existing.keys()).map(String::as_str);
    let stale: BTreeSet<_> = names.filter(|&name| fresh.get(name) != existing.get(name)).collect();
    if check {
        ensure!(
            stale.is_empty(),
            "stale in {generated}: {}; run `cargo xtask codegen`",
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
        println!("updated {generated}/{name}");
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
