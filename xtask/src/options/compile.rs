//! Chooses the compiler for a command line, and asks it about a text.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::interface::Language;
use crate::cross::judges::Judge;
use crate::cross::worker::{self, Shader};
use crate::metal;

fn number_after(flags: &[String], flag: &str) -> Option<u32> {
    flags.iter().rposition(|given| given == flag).and_then(|position| flags.get(position + 1)?.parse().ok())
}

fn standard(flags: &[String]) -> metal::Standard {
    let version = number_after(flags, "--msl-version").unwrap_or(10200);
    metal::Standard { version, is_ios: flags.iter().any(|flag| flag == "--msl-ios") }
}

/// Has clang judge texts of Metal in batches, which is far cheaper than one at a time. It keeps the verdicts.
pub(super) fn check_metal_ahead(texts: &[(&[String], String)]) -> Result<()> {
    let mut by_standard: BTreeMap<metal::Standard, Vec<&str>> = BTreeMap::new();
    for (flags, text) in texts {
        by_standard.entry(standard(flags)).or_default().push(text);
    }
    by_standard.into_iter().try_for_each(|(standard, texts)| metal::check(standard, &texts).map(drop))
}

/// The file that holds the text, and the complaint about it. `None` if the compiler takes it, or cannot judge it.
pub(super) fn complaint(flags: &[String], stage: &str, text: &str) -> Result<Option<(PathBuf, String)>> {
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    let judge = match Language::of(flags) {
        Language::Msl => {
            let verdict = metal::check(standard(flags), &[text])?.pop();
            return Ok(verdict.and_then(|(path, complaint)| Some((path, complaint?))));
        }
        Language::Hlsl => Judge::Direct3d(number_after(flags, "--shader-model").unwrap_or(30)),
        Language::Glsl if has("-V") => Judge::Glslang("vulkan"),
        Language::Glsl => {
            let version = text.lines().next().unwrap_or_default();
            if version.ends_with(" es") || version.ends_with(" 100") { Judge::MesaEs } else { Judge::Mesa }
        }
    };
    if !judge.takes(stage) {
        return Ok(None);
    }
    let compiled = judge.compile(&[Shader { stage, text }])?;
    let is_verdict =
        |complaint: &String| !complaint.starts_with(worker::NO_ANSWER) && !judge.lacks_extension(complaint);
    Ok(compiled.complaint.filter(is_verdict).map(|complaint| (compiled.path, complaint)))
}
