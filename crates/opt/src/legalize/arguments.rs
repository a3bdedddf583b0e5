//! Passes whole variables to calls, as logical addressing demands.

use crate::analysis::memory;
use crate::prelude::*;

/// Copies each argument that points into a variable to a local one of its own, and back after the call.
pub(crate) fn pass_whole_variables(editor: &mut Editor, function: Function) {
    let Some(entry) = editor.entry_block(function) else { return };
    let calls = editor.function_insts(function).filter(|inst| inst.op() == Op::FunctionCall);
    for call in calls.map(Inst::from).collect::<Vec<_>>() {
        for (operand, pointer) in editor.inst(call).id_operands().skip(1).collect::<Vec<_>>() {
            let callee = editor.function_named(editor.inst(call).id_at(0));
            let wanted =
                callee.and_then(|callee| editor.parameters(callee).nth(operand - 1)).map(|found| editor.ty(found.ty()));
            let Some(Type::Pointer { class: StorageClass::Function, pointee }) = wanted else { continue };
            if !memory::is_chain(editor.op_of(pointer)) || editor.pointee_of(pointer) != Some(pointee) {
                continue;
            }
            let copy = editor.add_local(entry, pointee, None);
            let before = editor.add_value(At::Before(call), Op::Load, pointee, pointer);
            editor.add(At::Before(call), Op::Store, (copy, before));
            editor.set_operand(call, operand, copy);
            let after = editor.fresh_id();
            let load = editor.define(At::After(call), Op::Load, pointee, after, copy);
            editor.add(At::After(load), Op::Store, (pointer, after));
        }
    }
}
