//! Compares a module with what a judge makes of its translation.

use std::path::Path;

use anyhow::{Context, Result};
use spirv_kit::grammar::Op;
use spirv_kit::ir::Editor;
use spirv_kit::opt::Pipeline;
use spirv_kit::{Module, binary, interp};
use spirv_kit_bench::corpus::Entry;

use super::judges::Judge;
use super::{Case, vkd3d, worker};
use crate::lavapipe::dispatch::Fill;
use crate::lavapipe::{self, Verdict};

/// Runs what the judge made of the file `text`. `None` if the judge makes nothing that runs.
pub(super) fn run(case: &Case<'_>, judge: Judge, text: &Path) -> Result<Option<Verdict>> {
    // Running takes longest, so agreement is kept.
    let record = text.with_added_extension(format!("same-{}", worker::hash(&case.entry.file)));
    if record.exists() {
        return Ok(Some(Verdict::Same));
    }
    let verdict = match judge {
        Judge::Glslang("vulkan") => {
            let recompiled = binary::read_bytes(&std::fs::read(text.with_added_extension("spv"))?)?;
            compare(case.entry, case.original, recompiled)?
        }
        Judge::Direct3d(_) if !case.entry.runs.is_empty() => {
            let translation = case.target.language.translate_to_hlsl(case.module)?;
            match vkd3d::recompile(&translation, text) {
                Ok(recompiled) => {
                    let run = |dispatch: &_| vkd3d::run(dispatch, &recompiled);
                    let verdict = lavapipe::compare_with(case.original, &Fill::of_entry(case.entry), run);
                    verdict.unwrap_or_else(|error| Verdict::Different(error.to_string()))
                }
                Err(error) => Verdict::CannotTell(error.to_string()),
            }
        }
        _ => return Ok(None),
    };
    if verdict == Verdict::Same {
        std::fs::write(record, "")?;
    }
    Ok(Some(verdict))
}

/// lavapipe judges the modules that run on it, and the interpreter the others.
fn compare(entry: &Entry, before: &Module, after: Module) -> Result<Verdict> {
    let name = before.entry_points().next().context("the module has no entry point")?.name;
    let after = with_entry_name(after, name)?;
    // Only the first entry point is translated.
    let mut editor = Editor::new(before.clone());
    before.entry_points().skip(1).for_each(|other| editor.remove(other.inst.handle()));
    let before = &editor.finish()?;
    if !entry.runs.is_empty() {
        return lavapipe::compare(before, &after, &Fill::of_entry(entry));
    }
    let mut options = interp::Options::quick();
    options.entry_point = Some(String::from_utf8_lossy(name).into());
    Ok(match interp::compare(before, &after, &options).into() {
        // glslang may turn `?:` into a branch, which unlike `OpSelect` cannot take an undefined condition. -O turns it back.
        Verdict::Different(how) if how.contains("depends on an undefined value") => {
            interp::compare(before, &Pipeline::performance().apply(after)?, &options).into()
        }
        verdict => verdict,
    })
}

fn with_entry_name(module: Module, name: &[u8]) -> Result<Module> {
    let entry = module.entry_points().next().context("glslang gave no entry point")?;
    let mut editor = Editor::new(module.clone());
    editor.rewrite(
        entry.inst.handle(),
        Op::EntryPoint,
        (entry.execution_model, entry.entry_point, name, entry.interface),
    );
    Ok(editor.finish()?)
}
