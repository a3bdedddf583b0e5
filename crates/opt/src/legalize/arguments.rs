//! Passes whole variables to calls, as logical addressing demands.

use crate::analysis::memory;
use crate::prelude::*;

/// Copies each argument that points into a variable to a local one of its own, and back after the call.
pub(crate) fn pass_whole_variables(editor: &mut Editor, function: Function) {
    let Some(entry) = editor.entry_block(function) else { return };
    let calls = editor.function_insts(function).filter(|inst| inst.op() == Op::FunctionCall);
    for call in calls.map(Inst::from).collect::<Vec<_>>() {
        let view::FunctionCall { function: callee, arguments, .. } = editor.inst(call).fields();
        let Some(callee) = editor.function_named(callee) else { continue };
        let parameter_types = editor.parameters(callee).map(InstRef::ty);
        let bindings: Vec<_> = arguments.iter().copied().zip(parameter_types).collect();
        for ((pointer, parameter_type), operand) in bindings.into_iter().zip(view::FunctionCall::ARGUMENTS..) {
            let Type::Pointer { class: StorageClass::Function, pointee } = editor.ty(parameter_type) else { continue };
            if !memory::is_chain(editor.op_of(pointer)) || editor.pointee_of(pointer) != Some(pointee) {
                continue;
            }
            let copy = editor.add_local(entry, pointee, None);
            let before = editor.at(At::Before(call)).load(pointee, pointer);
            editor.at(At::Before(call)).store(copy, before);
            editor.set_operand(call, operand, copy);
            let mut after_call = editor.at(At::After(call));
            let after = after_call.load(pointee, copy);
            after_call.store(pointer, after);
        }
    }
}
