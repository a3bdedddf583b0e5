//! `cargo xtask matrix`: translates a shader for each instruction and type to each target, and compiles the text.
//!
//! The shaders are made from the grammar, so this needs no corpus. A target may refuse one, but a compiler must accept
//! each text that is written.

mod memory;
mod shader;
mod values;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use spirv_kit::cross::ErrorKind;

use self::shader::{Case, Stage};
use crate::cross::targets::{self, Language, Target};
use crate::cross::worker::{self, Shader};
use crate::{metal, triage};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Take only the targets whose name starts with one of these, such as `fxc` or `mesa-330`
    targets: Vec<String>,
    /// Take only every Nth shader
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
    /// Take only the shaders whose name has this text, such as `IAdd`
    #[arg(long, value_name = "TEXT", default_value = "")]
    grep: String,
    /// Also list what is refused
    #[arg(long)]
    refusals: bool,
}

enum Outcome {
    Accepted,
    /// The judge lacks the stage or an extension.
    Unjudged,
    Refused(String),
    Failed(String),
}

fn cases() -> Vec<Case> {
    let on_values = values::instructions().into_par_iter().flat_map_iter(values::Instruction::cases);
    on_values.chain(memory::instructions().into_par_iter().flat_map_iter(memory::cases)).collect()
}

/// Each shader with its name, for a judge that is not among the targets.
pub(crate) fn named_modules() -> Vec<(String, spirv_kit::Module)> {
    cases().into_iter().map(|case| (case.name, case.module)).collect()
}

impl Case {
    fn instruction(&self) -> &str {
        self.name.split(' ').next().unwrap_or_default()
    }

    /// The text, or why there is none.
    fn translate(&self, target: &Target) -> Result<String, Outcome> {
        match triage::catch(|| target.language.translate(&self.module)) {
            Ok(Ok(text)) => Ok(text),
            Ok(Err(error)) if error.kind() == ErrorKind::Unsupported => Err(Outcome::Refused(error.message().into())),
            Ok(Err(error)) => Err(Outcome::Failed(error.to_string())),
            Err(panic) => Err(Outcome::Failed(panic)),
        }
    }

    fn judge(&self, target: &Target) -> Result<Outcome> {
        let stage = if self.stage == Stage::Fragment { "frag" } else { "comp" };
        let text = match self.translate(target) {
            Ok(text) => text,
            Err(outcome) => return Ok(outcome),
        };
        let Some(judge) = target.judge.filter(|judge| judge.takes(stage)) else { return Ok(Outcome::Unjudged) };
        let compiled = judge.compile(&[Shader { stage, text: &text }])?;
        Ok(match compiled.complaint {
            None => Outcome::Accepted,
            Some(complaint) if complaint.starts_with(worker::NO_ANSWER) || judge.lacks_extension(&complaint) => {
                Outcome::Unjudged
            }
            Some(complaint) => Outcome::Failed(format!(
                "{complaint:.200} ({})",
                compiled.path.file_name().unwrap_or_default().display()
            )),
        })
    }
}

/// clang takes the texts in batches, since it is slow to start.
fn judge_with_mock(cases: &[Case], target: &Target, version: u32) -> Result<Vec<Outcome>> {
    let translations: Vec<_> = cases.par_iter().map(|case| case.translate(target)).collect();
    let texts = Vec::from_iter(translations.iter().flatten().map(String::as_str));
    let mut verdicts = metal::check(metal::Standard { version, is_ios: false }, &texts)?.into_iter();
    let outcome = |translation: Result<String, Outcome>| match translation.map(|_| verdicts.next()) {
        Ok(Some((file, Some(complaint)))) => {
            Outcome::Failed(format!("{complaint:.200} ({})", file.file_name().unwrap_or_default().display()))
        }
        Ok(_) => Outcome::Accepted,
        Err(outcome) => outcome,
    };
    Ok(translations.into_iter().map(outcome).collect())
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let chosen = cases().into_iter().filter(|case| case.name.contains(&arguments.grep));
    let cases = Vec::from_iter(chosen.step_by(arguments.every.max(1)));
    let instructions = BTreeSet::from_iter(cases.iter().map(Case::instruction));
    println!("{} shaders, for {} instructions", cases.len(), instructions.len());
    let mut failures = 0;
    for target in targets::chosen(&arguments.targets)? {
        let outcomes: Vec<Outcome> = match target.language {
            Language::Msl(version) => judge_with_mock(&cases, target, version)?,
            _ => cases.par_iter().map(|case| case.judge(target)).collect::<Result<_>>()?,
        };
        let count = |test: fn(&Outcome) -> bool| outcomes.iter().filter(|outcome| test(outcome)).count();
        let accepted = count(|outcome| matches!(outcome, Outcome::Accepted));
        let unjudged = count(|outcome| matches!(outcome, Outcome::Unjudged));
        let refused = count(|outcome| matches!(outcome, Outcome::Refused(_)));
        let failed = count(|outcome| matches!(outcome, Outcome::Failed(_)));
        println!("{}: {accepted} accepted, {unjudged} not judged, {refused} refused, {failed} failed", target.name);
        failures += failed;

        let remarks = cases.iter().zip(&outcomes).filter_map(|(case, outcome)| match outcome {
            Outcome::Failed(message) => Some(("FAILED", case, message)),
            Outcome::Refused(message) if arguments.refusals => Some(("refused", case, message)),
            _ => None,
        });
        let gist = |message: &str| triage::gist(message.rsplit_once(" (").map_or(message, |(text, _)| text));
        for (_, members) in triage::group(remarks, |(_, _, message)| gist(message).chars().take(70).collect()) {
            let (label, case, message) = members[0];
            let instructions = BTreeSet::from_iter(members.iter().map(|(_, case, _)| case.instruction()));
            let others = Vec::from_iter(instructions.into_iter().filter(|&other| other != case.instruction()).take(6));
            println!("{:5} {label}: {} {others:?}: {message}", members.len(), case.name);
        }
    }
    ensure!(failures == 0, "{failures} translations were rejected, or broke");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shader_is_translated_or_refused_and_vulkan_glsl_has_every_instruction() {
        let cases = cases();
        let instructions = BTreeSet::from_iter(cases.iter().map(Case::instruction));
        assert!(instructions.len() > 200, "only {} instructions have a shader", instructions.len());

        // Unoptimized code is slow, so the other targets share the shaders out. The task itself takes them all.
        const SHARES: usize = 5;
        for (index, target) in targets::TARGETS.iter().filter(|target| !target.name.starts_with("mesa")).enumerate() {
            let takes_all = target.name == "glslang-vulkan";
            let (first, step) = if takes_all { (0, 1) } else { (index % SHARES, SHARES) };
            let outcomes: Vec<_> =
                cases[first..].par_iter().step_by(step).map(|case| (case, case.translate(target))).collect();
            for (case, outcome) in &outcomes {
                if let Err(Outcome::Failed(message)) = outcome {
                    panic!("{} for {}: {message}", case.name, target.name);
                }
            }
            if takes_all {
                let translated = outcomes.iter().filter(|(_, outcome)| outcome.is_ok());
                assert_eq!(BTreeSet::from_iter(translated.map(|(case, _)| case.instruction())), instructions);
            }
        }
    }
}
