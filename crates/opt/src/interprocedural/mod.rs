//! Lets values flow through the calls that stay.
//!
//! Only a function whose calls are all that refers to it is changed, since its signature is then ours to choose.

mod by_value;
mod collapse;

pub(crate) use self::by_value::pass_by_value;
pub(crate) use self::collapse::remains_at_call;
use crate::analysis::calls;
use crate::prelude::*;

/// The calls of a function, if its signature can be changed together with them.
pub(crate) fn changeable_calls(editor: &Editor, function: Function) -> Option<Vec<Inst>> {
    let id = editor.function_def(function).id();
    let parameters = editor.parameters(function).count();
    let is_plain = |call: InstRef<'_>| {
        call.fields::<view::FunctionCall>().arguments.len() == parameters
            && !editor.is_pinned(call.id())
            // Specialization may remove such a call.
            && !editor.has_decoration(call.id(), Decoration::ConditionalINTEL)
    };
    let can_change = calls::is_internal(editor, id)
        && editor.entry_block(function).is_some()
        && calls::calls_of(editor, id).all(is_plain);
    can_change.then(|| calls::calls_of(editor, id).map(Inst::from).collect())
}

/// Whether a parameter's decorations say nothing that its replacement would have to keep, precision aside.
fn is_plain_parameter(editor: &Editor, parameter: Id) -> bool {
    !editor.is_pinned(parameter)
        && editor.decorations(parameter).all(|found| found.decoration == Decoration::RelaxedPrecision)
}

/// Gives a function the type that its parameters now call for.
fn update_signature(editor: &mut Editor, function: Function) {
    let parameters: SmallVec<[Id; 8]> = editor.parameters(function).map(InstRef::ty).collect();
    let def = editor.function_def(function).handle();
    let signature = editor.function_type(editor.inst(def).ty(), &parameters);
    editor.set_operand(def, view::Function::FUNCTION_TYPE, signature);
}

/// Replaces each parameter that is the same constant at all calls, and removes those that nothing uses.
pub(crate) fn propagate_arguments(editor: &mut Editor, function: Function) {
    let Some(calls) = changeable_calls(editor, function) else { return };
    let parameters: Vec<Id> = editor.parameters(function).map(InstRef::id).collect();
    let mut is_kept = vec![true; parameters.len()];
    for (index, &parameter) in parameters.iter().enumerate() {
        if !is_plain_parameter(editor, parameter) {
            continue;
        }
        let mut arguments = calls.iter().map(|&call| editor.inst(call).id_at(view::FunctionCall::ARGUMENTS + index));
        let first = arguments.next().filter(|&first| editor.op_of(first).is_constant());
        if let Some(constant) = first.filter(|&first| arguments.all(|other| other == first)) {
            editor.replace_uses(parameter, constant);
        }
        if !editor.is_used(parameter) {
            editor.remove_def(parameter);
            is_kept[index] = false;
        }
    }
    if is_kept.contains(&false) {
        for call in calls {
            let view::FunctionCall { function: callee, arguments, .. } = editor.inst(call).fields();
            let kept = arguments.iter().zip(&is_kept).filter(|&(_, &is_kept)| is_kept);
            let kept: Words = kept.map(|(argument, _)| argument.0).collect();
            editor.rewrite(call, Op::FunctionCall, (callee, kept));
        }
        update_signature(editor, function);
    }
}

/// The constant that a function always returns.
pub(crate) fn constant_result(editor: &Editor, function: Function) -> Option<Id> {
    let ends = editor.blocks(function).map(|block| editor.terminator(block));
    let mut results = ends.filter_map(InstRef::view::<view::ReturnValue>).map(|end| end.value);
    let first = results.next().filter(|&first| editor.op_of(first).is_constant());
    first.filter(|&first| results.all(|other| other == first))
}

/// Lets the callers of a function use `constant` for its result, and reports each. The calls stay for their effects.
pub(crate) fn replace_results(
    editor: &mut Editor,
    function: Function,
    constant: Id,
    mut changed: impl FnMut(Function),
) {
    for call in changeable_calls(editor, function).unwrap_or_default() {
        let call = editor.inst(call);
        if let Some(caller) = call.function().filter(|_| editor.is_used(call.id())) {
            editor.replace_uses(call.id(), constant);
            changed(caller);
        }
    }
}
