//! Which calls are worth inlining.

use spirv_kit_eval::Value;
use spirv_kit_grammar::FunctionControl;

use super::passes_handles;
use crate::analysis::{calls, traits};
use crate::flow::returns;
use crate::limits::Growth;
use crate::prelude::*;
use crate::simplify::fold;
use crate::{interprocedural, locals};

/// `-O` copies a function to all its calls if the copies add at most this many instructions.
const SPEED_GROWTH_LIMIT: usize = 200;
/// That limit is this many times as high for a function that asks to be inlined, or passes handles or large values.
const EAGERNESS: usize = 50;
/// The instructions of a function that its inlined copies lack, parameters aside.
const FRAME: usize = 4;
/// What a copy saves: the call, and the label and return of the body.
const SAVED_PER_CALL: usize = 3;
/// For each pointer parameter, a variable, its store and its load go as well.
const SAVED_PER_POINTER: usize = 3;

/// What inlining is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aim {
    Speed,
    Size,
}

/// Whether to copy a function to all its calls, whatever their arguments.
pub(crate) fn is_worth_inlining(editor: &Editor, function: Function, aim: Aim, allowed: &mut Growth) -> bool {
    let def = editor.function_def(function);
    let size = traits::size_of(editor, function);
    let calls = calls::calls_of(editor, def.id()).count();
    let parameters = editor.parameters(function).count();
    let pointers = editor.parameters(function).filter(|parameter| editor.pointee(parameter.ty()).is_some()).count();
    let copies = size.saturating_sub(SAVED_PER_CALL + pointers * SAVED_PER_POINTER) * calls;
    let growth = copies.saturating_sub(size + FRAME + parameters);
    if aim == Aim::Size {
        return growth == 0;
    }
    let is_asked = def.fields::<view::Function>().function_control.contains(FunctionControl::Inline);
    let mut types = editor.parameters(function).chain([def]).map(InstRef::ty);
    // Most copies of large values die, however many there are.
    let copies_much = types.any(|ty| locals::is_large(editor, editor.pointee(ty).unwrap_or(ty)));
    let is_eager = is_asked || passes_handles(editor, function);
    let limit = SPEED_GROWTH_LIMIT * if is_eager { EAGERNESS } else { 1 };
    (copies_much || growth <= limit) && allowed.take(growth).is_some()
}

/// The calls of a function whose constant arguments leave so little of it that they should go.
#[derive(Default)]
pub(crate) struct Collapsing {
    /// Those that only compute a constant.
    pub(crate) constants: Vec<(Inst, Value)>,
    /// Those to inline: all others if the copies together are no larger than the function, or else each whose copy is
    /// no larger than the call.
    pub(crate) inlined: Vec<Inst>,
}

/// Finds the calls of `function` that collapse.
/// Each instruction that is looked at is taken from `work`.
pub(crate) fn collapsing_calls(
    editor: &mut Editor,
    function: Function,
    aim: Aim,
    allowed: &mut Growth,
    work: &mut usize,
) -> Collapsing {
    let mut collapsing = Collapsing::default();
    let calls = interprocedural::changeable_calls(editor, function).unwrap_or_default();
    let has_constant = |&call: &Inst| {
        editor.inst(call).fields::<view::FunctionCall>().arguments.iter().any(|&id| fold::is_constant(editor, id))
    };
    let (candidates, others): (Vec<Inst>, Vec<Inst>) = calls.into_iter().partition(has_constant);
    if candidates.is_empty() {
        return collapsing;
    }
    let flow = editor.control_flow(function);
    let size = traits::size_of(editor, function);
    // What the copies may add if the function goes.
    let mut room = others.is_empty().then_some(size);
    // The calls whose copies add nothing.
    let mut short = Vec::new();
    for call in candidates {
        // A copy replaces its call, so one instruction of it is free.
        let remains = interprocedural::remains_at_call(editor, &flow, editor.inst(call), 1 + room.unwrap_or(0), work);
        let added = remains.as_ref().map(|remains| remains.size.saturating_sub(1));
        room = room.zip(added).and_then(|(room, added)| room.checked_sub(added));
        if let Some(result) = remains.and_then(|remains| remains.result) {
            collapsing.constants.push((call, result));
        } else {
            collapsing.inlined.push(call);
            short.extend((added == Some(0)).then_some(call));
        }
    }
    if room.is_none() {
        // Inlining merges the returns of a function, which makes it longer for the calls that stay.
        let returns = editor.blocks(function).filter(|&block| returns::is_return(editor.terminator(block)));
        collapsing.inlined = if aim == Aim::Size && returns.count() > 1 { Vec::new() } else { short };
    }
    // The whole body is copied before it collapses.
    collapsing.inlined.retain(|_| allowed.take(size).is_some());
    collapsing
}
