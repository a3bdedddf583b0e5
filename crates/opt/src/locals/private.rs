//! Moves private variables into the functions that use them.

use super::retype_derived;
use crate::analysis::{calls, memory};
use crate::debug_info;
use crate::prelude::*;

/// A variable moves if only entry points use it, each of which gets its own, or if one function does that runs once.
pub(crate) fn privates_to_locals(editor: &mut Editor) {
    let privates =
        editor.views::<view::Variable>(Section::Globals).filter(|found| found.storage_class == StorageClass::Private);
    let privates: Vec<Id> = privates.map(|found| found.inst.id()).collect();
    if privates.is_empty() {
        return;
    }
    // One that is also called runs more than once.
    let entry_points =
        editor.entry_points().filter(|entry| calls::calls_of(editor, entry.entry_point).next().is_none());
    let entry_points: Set<Function> =
        entry_points.filter_map(|entry| editor.function_named(entry.entry_point)).collect();
    let run_once = functions_run_once(editor, &entry_points);
    for variable in privates {
        let is_access = |user: InstRef<'_>, operand| match user.op() {
            Op::Load | Op::Store => operand == view::Access::POINTER,
            Op::ImageTexelPointer => operand == view::ImageTexelPointer::IMAGE,
            op => op == Op::CopyMemory,
        };
        let Some(first) = editor.users(variable).next().and_then(InstRef::function) else { continue };
        let all_are =
            |test: &dyn Fn(Function) -> bool| editor.users(variable).all(|user| user.function().is_some_and(test));
        let starts_anew = all_are(&|function| entry_points.contains(&function))
            || run_once.contains(&first) && all_are(&|function| function == first);
        if starts_anew
            && editor.decoration(variable, Decoration::LinkageAttributes).is_none()
            && memory::accesses_are(editor, variable, is_access)
        {
            localize(editor, variable);
        }
    }
}

/// The functions that an invocation runs at most once. Any other could see what it left in a variable the time before.
fn functions_run_once(editor: &mut Editor, entry_points: &Set<Function>) -> Set<Function> {
    let mut found = entry_points.clone();
    // Callers first.
    for function in calls::CallOrder::new(editor).functions.into_iter().rev() {
        let id = editor.function_def(function).id();
        let call = editor.only_user(id).filter(|_| calls::is_internal(editor, id));
        let Some(block) = call.and_then(InstRef::block).filter(|&block| found.contains(&editor.function_of(block)))
        else {
            continue;
        };
        let flow = editor.control_flow(editor.function_of(block));
        let is_outside_loops =
            |node| flow.enclosing_loop(node).is_none() && flow.predecessors(node).iter().all(|&source| source < node);
        // Only a shader declares its loops.
        if editor.features().has_capability(Capability::Shader) && flow.node(block).is_some_and(is_outside_loops) {
            found.insert(function);
        }
    }
    found
}

/// Gives each function that uses the private `variable` a local one in its place.
fn localize(editor: &mut Editor, variable: Id) -> Option<()> {
    let ty = editor.pointee_of(variable)?;
    let initializer = editor.initializer_of(variable);
    let pointer = editor.pointer_type(StorageClass::Function, ty);
    let mut locals = SmallVec::<[Id; 2]>::new();
    let mut by_function = Map::default();
    for user in editor.user_handles(variable) {
        let function = editor.inst(user).function()?;
        let entry = editor.entry_block(function)?;
        let local = *by_function.entry(function).or_insert_with(|| {
            let operands = (StorageClass::Function, initializer);
            let local = editor.add_value(editor.after_label(entry), Op::Variable, pointer, operands);
            editor.copy_annotations(variable, local, |_| true);
            debug_info::declare_global_as_local(editor, variable, local, entry);
            locals.push(local);
            local
        });
        editor.map_operands(user, |id| if id == variable { local } else { id });
    }
    for local in locals {
        retype_derived(editor, local);
    }
    editor.remove_def(variable);
    Some(())
}
