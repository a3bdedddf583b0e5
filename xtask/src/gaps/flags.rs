//! The commands of SPIRV-Tools, and the flags and target environments in their help.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use spirv_kit::{TargetEnv, opt};
use spirv_kit_cli::Tool;

use super::Comparison;

pub(super) fn compare(programs: &Path, comparison: &mut Comparison) -> Result<()> {
    for entry in programs.read_dir()? {
        let program = entry?.path();
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        if !name.starts_with("spirv-") || name == "spirv-cross" {
            continue;
        }
        let tool = Tool::from_name(&name);
        comparison.expect(format!("command {name}"), tool.is_some());
        let Some(tool) = tool else { continue };

        let printed = Command::new(&program).arg("--help").output().with_context(|| format!("cannot run {name}"))?;
        let help = String::from_utf8([printed.stdout, printed.stderr].concat())?;
        let flags = flags_in(&help);
        ensure!(flags.contains("--version"), "the help of {name} was not understood");
        let ours = flags_of(tool);
        for flag in flags {
            comparison.expect(format!("{name} {flag}"), ours.contains(flag));
        }
        for env in environments_in(&help) {
            comparison.expect(format!("{name} --target-env {env}"), env.parse::<TargetEnv>().is_ok());
        }
    }
    ensure!(comparison.compared > 0, "{} has no commands of SPIRV-Tools", programs.display());
    Ok(())
}

/// Long flags count wherever they are mentioned. Prose has other words with one dash, so those must start a line.
fn flags_in(help: &str) -> BTreeSet<&str> {
    let is_in_flag = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    let has_dashes = |word: &str, dashes| {
        word.strip_prefix(dashes).is_some_and(|name: &str| name.starts_with(|first: char| first.is_ascii_alphabetic()))
    };
    let long = help.split(|letter| !is_in_flag(letter)).filter(|word| has_dashes(word, "--"));
    let first_words = help.lines().filter_map(|line| line.trim_start().split(|letter| !is_in_flag(letter)).next());
    long.chain(first_words.filter(|word| has_dashes(word, "-"))).collect()
}

/// The help lists them as `vulkan1.0|vulkan1.1|…`.
fn environments_in(help: &str) -> BTreeSet<&str> {
    let lists =
        help.split(|letter: char| letter.is_whitespace() || "{}".contains(letter)).filter(|word| word.contains('|'));
    let is_versioned = |name: &&str| name.contains('.') && name.contains(|letter: char| letter.is_ascii_digit());
    lists.flat_map(|list| list.split('|')).filter(is_versioned).collect()
}

fn flags_of(tool: Tool) -> BTreeSet<String> {
    let mut definition = tool.definition();
    // This adds `--help` and `--version`.
    definition.build();
    let mut flags = BTreeSet::new();
    for argument in definition.get_arguments() {
        let longs = argument.get_long().into_iter().chain(argument.get_all_aliases().unwrap_or_default());
        flags.extend(longs.map(|long| format!("--{long}")));
        flags.extend(argument.get_short().map(|short| format!("-{short}")));
    }
    if tool == Tool::Opt {
        // The parser has no form for a word after one dash, so the command takes these itself.
        flags.extend(opt::passes().map(|pass| pass.flag()).chain(["-Oconfig"]).map(str::to_owned));
    }
    flags
}

#[test]
fn flags_and_environments_are_told_from_prose() {
    let help = "  -h, --help  Print this.\n  --limit=<n>\n   Like -ftime in GCC, see --other.\n  - a point\n  -Os\n  \
                --target-env {vulkan1.0|spv1.6\n   |opencl2.2} [add|remove]";
    assert_eq!(Vec::from_iter(flags_in(help)), ["--help", "--limit", "--other", "--target-env", "-Os", "-h"]);
    assert_eq!(Vec::from_iter(environments_in(help)), ["opencl2.2", "spv1.6", "vulkan1.0"]);
}
