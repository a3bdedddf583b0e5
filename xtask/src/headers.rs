//! `cargo xtask headers`: compares what `spirv-headers` writes with SPIRV-Headers' own, and compiles or loads it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;
use spirv_kit_bench::paths;
use spirv_kit_cli::{SystemHost, Tool};

use crate::capi::output;

/// Each file, a program that compiles or loads it, and that program's arguments.
const LOADERS: &[(&str, &str, &str)] = &[
    (".h", "cc", "-std=c99 -Wall -Werror -Wno-unused -DSPV_ENABLE_UTILITY_CODE -fsyntax-only -x c"),
    (".hpp", "c++", "-std=c++98 -Wall -Werror -Wno-unused -DSPV_ENABLE_UTILITY_CODE -fsyntax-only -x c++"),
    (".hpp11", "c++", "-std=c++11 -Wall -Werror -Wno-unused -DSPV_ENABLE_UTILITY_CODE -fsyntax-only -x c++"),
    (".py", "python3", ""),
    (".lua", "lua", ""),
];

fn number(text: &str) -> Option<u32> {
    text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |digits| u32::from_str_radix(digits, 16).ok())
}

/// What each line of code defines, within the enum or function that the last line with a name opened.
fn definitions(text: &str) -> BTreeSet<String> {
    let (mut found, mut scope) = (BTreeSet::new(), String::new());
    for line in text
        .lines()
        .map(str::trim)
        .filter(|line| !["//", "**", "--", "# ", "+", "/"].iter().any(|start| line.starts_with(start)))
    {
        let words: Vec<&str> = line
            .split(|letter: char| !letter.is_ascii_alphanumeric() && !"_|&^~".contains(letter))
            .filter(|word| !word.is_empty())
            .collect();
        match words[..] {
            ["case", ..] => found.insert(format!("{scope}: {words:?}")),
            ["inline" | "constexpr", _, operator, ..] if operator.starts_with("operator") => {
                found.insert(words.join(" "))
            }
            [.., name, value]
                if !line.ends_with('{')
                    && let Some(value) = number(value) =>
            {
                found.insert(format!("{scope}: {name} = {value}"))
            }
            ["switch", ..] | [] => false,
            [first, ..] if words.contains(&"enum") || first == "inline" || line.ends_with('{') && first != "extern" => {
                scope = words.join(" ");
                false
            }
            _ => false,
        };
    }
    found
}

fn json_definitions(text: &str) -> Result<BTreeSet<String>> {
    let file: Value = serde_json::from_str(text)?;
    let members = |object: &Value, scope: String| {
        Vec::from_iter(
            object
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(_, value)| value.is_number())
                .map(|(name, value)| format!("{scope}: {name} = {value}")),
        )
    };
    let enums = file["spv"]["enum"].as_array().into_iter().flatten();
    Ok(enums
        .flat_map(|each| members(&each["Values"], format!("{} {}", each["Type"], each["Name"])))
        .chain(members(&file["spv"]["meta"], String::new()))
        .collect())
}

fn load(path: &Path) -> Result<()> {
    let judges = paths::judges()?.join("bin");
    for &(_, program, arguments) in LOADERS.iter().filter(|(ending, ..)| path.to_string_lossy().ends_with(ending)) {
        output(
            Command::new(if program == "lua" { judges.join(program) } else { program.into() })
                .args(arguments.split_whitespace())
                .arg(path),
        )?;
    }
    Ok(())
}

/// Our grammar files are those of the release that we name, and none is missing.
fn check_grammar_files(reference: &Path) -> Result<()> {
    for entry in fs::read_dir(reference)? {
        let entry = entry?;
        let name = entry.file_name().display().to_string();
        if name.ends_with(".grammar.json") {
            let is_same = fs::read(paths::root().join("grammar").join(&name)).ok() == Some(fs::read(entry.path())?);
            ensure!(is_same, "grammar/{name} is not that of SPIRV-Headers {}", spirv_kit::grammar::RELEASE);
        }
    }
    Ok(())
}

pub(crate) fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let reference = paths::debian_judges()?.join("root/usr/include/spirv/unified1");
    check_grammar_files(&reference)?;
    for grammar in fs::read_dir(paths::root().join("grammar"))? {
        let path = grammar?.path();
        if path.extension().is_some_and(|extension| extension == "json") {
            let status = Tool::Headers
                .parse([path.as_os_str(), "--out-dir".as_ref(), folder.path().as_os_str()])
                .run(&SystemHost);
            ensure!(status == 0, "spirv-headers refuses {}", path.display());
        }
    }
    let mut differences = 0;
    for path in fs::read_dir(&folder)?.map(|entry| Ok(entry?.path())).collect::<Result<BTreeSet<_>>>()? {
        let name = path.file_name().unwrap_or_default().display().to_string();
        load(&path)?;
        if !reference.join(&name).exists() {
            println!("{name}: compiles; SPIRV-Headers generates none");
            continue;
        }
        let read = |path: &Path| {
            if name.ends_with(".json") {
                json_definitions(&fs::read_to_string(path)?)
            } else {
                Ok(definitions(&fs::read_to_string(path)?))
            }
        };
        let (ours, theirs) = (read(&path)?, read(&reference.join(&name))?);
        ensure!(!theirs.is_empty(), "nothing was found in the reference's {name}");
        println!("{name}: {} of {} definitions are the same", ours.intersection(&theirs).count(), theirs.len());
        theirs.difference(&ours).take(5).for_each(|missing| println!("  missing {missing}"));
        // SPIRV-Headers gives operators to only some masks.
        let extra: Vec<_> = ours.difference(&theirs).filter(|extra| !extra.contains(" operator")).collect();
        extra.iter().take(5).for_each(|extra| println!("  extra   {extra}"));
        differences += theirs.difference(&ours).count() + extra.len();
    }
    ensure!(differences == 0, "{differences} definitions differ");
    Ok(())
}
