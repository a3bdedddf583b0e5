//! Compares a module with what glslang makes of its translation.

use anyhow::{Context, Result};
use spirv_kit::grammar::Op;
use spirv_kit::ir::Editor;
use spirv_kit::opt::Pipeline;
use spirv_kit::{Module, interp};
use spirv_kit_bench::corpus::Entry;
use spirv_kit_bench::paths;

use crate::lavapipe::dispatch::Fill;
use crate::lavapipe::{self, Verdict};

/// lavapipe judges the modules that run on it, and the interpreter the others.
pub(super) fn compare(entry: &Entry, before: &Module, after: Module) -> Result<Verdict> {
    let name = before.entry_points().next().context("the module has no entry point")?.name;
    let after = with_entry_name(after, name)?;
    // Only the first entry point is translated.
    let mut editor = Editor::new(before.clone());
    before.entry_points().skip(1).for_each(|other| editor.remove(other.inst.handle()));
    let before = &editor.finish()?;
    if !entry.runs.is_empty() {
        return lavapipe::compare(before, &after, &Fill::of_entry(entry));
    }
    let mut options = interp::Options::default();
    options.entry_point = Some(String::from_utf8_lossy(name).into());
    Ok(match interp::compare(before, &after, &options).into() {
        // glslang may turn `?:` into a branch, which unlike `OpSelect` cannot take an undefined condition. -O turns it back.
        Verdict::Different(how) if how.contains("depends on an undefined value") => {
            interp::compare(before, &Pipeline::performance().apply(after)?, &options).into()
        }
        verdict => verdict,
    })
}

/// A difference with a known cause is no verdict.
pub(super) fn excuse(dialect: &str, entry: &Entry, verdict: Verdict) -> Verdict {
    let Verdict::Different(_) = verdict else { return verdict };
    known_cause(dialect, entry).map_or(verdict, Verdict::CannotTell)
}

/// What `xtask/known-failures/cross/LIST.txt` says of a module. There each line that starts with `#` gives the cause
/// for the modules below it.
pub(super) fn known_cause(list: &str, entry: &Entry) -> Option<String> {
    let list = std::fs::read_to_string(paths::root().join(format!("xtask/known-failures/cross/{list}.txt")))
        .unwrap_or_default();
    let mut above = list.lines().rev().skip_while(|line| *line != entry.file);
    above.find_map(|line| line.strip_prefix("# ")).map(|cause| format!("known: {cause}"))
}

fn with_entry_name(module: Module, name: &[u8]) -> Result<Module> {
    let entry = module.entry_points().next().context("glslang gave no entry point")?;
    let (inst, model, function, interface) =
        (entry.inst.handle(), entry.execution_model, entry.entry_point, entry.interface.to_vec());
    let mut editor = Editor::new(module);
    editor.rewrite(inst, Op::EntryPoint, (model, function, name, interface));
    Ok(editor.finish()?)
}
