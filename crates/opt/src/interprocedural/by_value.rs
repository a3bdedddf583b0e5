//! Passes a value in the place of a pointer that is only read (argument promotion).
//!
//! glslang passes every argument in a variable. As a value it can be a constant, and needs no memory on either side.

use super::{changeable_calls, is_plain_parameter, update_signature};
use crate::analysis::{memory, traits, validity};
use crate::locals;
use crate::prelude::*;

/// Each pointer is compared with each other one, so a function with more parameters than SPIR-V asks for is left alone.
const PARAMETER_LIMIT: usize = 255;

pub(crate) fn pass_by_value(cx: &mut Context<'_>, function: Function) -> Result {
    let parameters: SmallVec<[Id; 8]> = cx.parameters(function).map(InstRef::id).collect();
    let is_local_pointer = |id| cx.pointer_class(id) == Some(StorageClass::Function);
    // In a kernel, the address of a local variable can be anywhere.
    if parameters.len() > PARAMETER_LIMIT || cx.features().has_capability(Capability::Kernel) {
        return Ok(());
    }
    // From here on, a parameter is known by its index.
    let pointers = (0..parameters.len()).filter(|&index| is_local_pointer(parameters[index]));
    let (mut read, written): (Vec<_>, Vec<_>) =
        pointers.partition(|&index| memory::is_read_only(cx, parameters[index]));
    read.retain(|&index| can_be_value(cx, parameters[index]));
    if read.is_empty() {
        return Ok(());
    }
    let Some(calls) = changeable_calls(cx, function) else { return Ok(()) };
    read.retain(|&index| {
        calls
            .iter()
            .all(|&call| stays_unchanged(cx, cx.inst(call).fields::<view::FunctionCall>().arguments, index, &written))
    });
    if read.is_empty() {
        return Ok(());
    }
    cx.attempt_edit(|cx| {
        for &index in &read {
            convert(cx, function, parameters[index], index, &calls);
        }
        update_signature(cx, function);
    })
}

/// Whether a parameter points to a small value of plain numbers, whose parts are read at constant indices.
fn can_be_value(editor: &Editor, parameter: Id) -> bool {
    let Some(ty) = editor.pointee_of(parameter) else { return false };
    let is_special = |id, found: Type<'_>| match found {
        Type::Bool | Type::Int { .. } | Type::Float { .. } | Type::Vector { .. } | Type::Matrix { .. } => false,
        Type::Array { .. } => editor.element_count(id).is_none(),
        Type::Struct { .. } => false,
        _ => true,
    };
    let is_fixed = |user: InstRef<'_>| {
        user.op() == Op::Load
            || user.is::<view::AnyAccessChain>()
                && memory::constant_path(editor, user).is_some()
                && editor.users(user.id()).all(|reader| reader.op() == Op::Load)
    };
    is_plain_parameter(editor, parameter)
        && !traits::type_holds(editor, ty, is_special)
        && !validity::is_illegal_in_variable(editor, ty)
        && !memory::is_volatile(editor, parameter)
        && !locals::is_large(editor, ty)
        && editor.users(parameter).all(is_fixed)
}

/// Whether the memory behind one argument of a call keeps its value until the call returns. With logical addressing,
/// the callee can reach a caller's local memory only through its other pointers, of which it may write `written`.
fn stays_unchanged(editor: &Editor, arguments: &[Id], index: usize, written: &[usize]) -> bool {
    let source = memory::root(editor, arguments[index]);
    let is_apart = |&other: &usize| {
        let other = memory::root(editor, arguments[other]);
        // Two parameters of the caller may be the same memory, but neither is one of its own variables.
        let kinds = [source, other].map(|root| editor.op_of(root));
        other != source
            && kinds.contains(&Op::Variable)
            && kinds.iter().all(|&kind| matches!(kind, Op::Variable | Op::FunctionParameter))
    };
    matches!(editor.op_of(source), Op::Variable | Op::FunctionParameter)
        && editor.pointer_class(source) == Some(StorageClass::Function)
        && memory::Regions::default().of(editor, source) != memory::Region::Volatile
        && written.iter().all(is_apart)
}

/// The callee keeps the value in a variable of its own, which promotion then removes.
fn convert(editor: &mut Editor, function: Function, parameter: Id, index: usize, calls: &[Inst]) -> Option<()> {
    let entry = editor.entry_block(function)?;
    let ty = editor.pointee_of(parameter)?;
    let def = editor.def_handle(parameter)?;
    let pointer_type = editor.type_of(parameter);
    let local = editor.add_value(editor.after_label(entry), Op::Variable, pointer_type, StorageClass::Function);
    editor.copy_decorations(parameter, local);
    editor.replace_uses(parameter, local);
    editor.set_type(def, ty);
    editor.at(editor.start_of(entry)).store(local, parameter);
    let operand = view::FunctionCall::ARGUMENTS + index;
    for &call in calls {
        let pointer = editor.inst(call).id_at(operand);
        let value = editor.at(At::Before(call)).load(ty, pointer);
        editor.set_operand(call, operand, value);
    }
    Some(())
}
