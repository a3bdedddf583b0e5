//! Passes whole variables to calls, as logical addressing demands.

use crate::analysis::memory;
use crate::prelude::*;

/// Copies each argument that points into a local variable to a variable of its own, and back after the call.
pub(crate) fn pass_whole_variables(editor: &mut Editor, function: Function) {
    let Some(entry) = editor.entry_block(function) else { return };
    let calls = editor.function_insts(function).filter(|inst| inst.op() == Op::FunctionCall);
    for call in calls.map(Inst::from).collect::<Vec<_>>() {
        for (operand, pointer) in editor.inst(call).id_operands().skip(1).collect::<Vec<_>>() {
            let Type::Pointer { class: StorageClass::Function, pointee } = editor.value_type(pointer) else { continue };
            if !memory::is_chain(editor.op_of(pointer)) {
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
