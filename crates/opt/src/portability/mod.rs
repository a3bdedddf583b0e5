//! Makes a module safe to run, or fit for drivers that lack something.

mod amd;
mod exits;
mod half;
mod interlock;
mod memory_model;
pub(crate) mod passes;
mod robust_access;
mod stages;
mod untyped;
mod volatile;

use spirv_kit_grammar::ExecutionModel;

pub(crate) use self::interlock::place_interlocks;
pub use self::stages::ModeChange;
use crate::prelude::*;

/// The functions with these ids and all that they call, each once.
fn reached_from(module: &Module, roots: impl IntoIterator<Item = Id>) -> Vec<Function> {
    let mut pending = Vec::from_iter(roots);
    let mut seen = Set::default();
    let mut reached = Vec::new();
    while let Some(id) = pending.pop() {
        if let Some(function) = module.function_named(id).filter(|_| seen.insert(id)) {
            pending.extend(module.function_insts(function).filter_map(callee));
            reached.push(function);
        }
    }
    reached
}

fn callee(inst: InstRef<'_>) -> Option<Id> {
    inst.view::<view::FunctionCall>().map(|call| call.function)
}

/// The functions of the entry points whose stage `is_chosen` accepts.
fn entries(module: &Module, is_chosen: impl Fn(ExecutionModel) -> bool) -> Vec<Id> {
    module.entry_points().filter(|entry| is_chosen(entry.execution_model)).map(|entry| entry.entry_point).collect()
}

/// Removes these decorations from all ids and members.
fn remove_decorations(editor: &mut Editor, unwanted: &[Decoration]) {
    editor.remove_if(Section::Annotations, |inst| {
        inst.view::<view::AnyDecorate>().is_some_and(|found| unwanted.contains(&found.decoration))
    });
}
