//! Which calls are worth inlining.

use super::passes_handles;
use crate::analysis::{calls, traits};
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
    // For each pointer a variable, its store and its load go as well.
    let pointers = editor.parameters(function).filter(|parameter| editor.pointee(parameter.ty()).is_some()).count();
    let copies = size.saturating_sub(SAVED_PER_CALL + pointers * 3) * calls;
    let growth = copies.saturating_sub(size + FRAME + parameters);
    if aim == Aim::Size {
        return growth == 0;
    }
    let is_asked = def.enum_at::<FunctionControl>(0).contains(FunctionControl::Inline);
    let mut types = editor.parameters(function).chain([def]).map(InstRef::ty);
    // Most copies of large values die, however many there are.
    let copies_much = types.any(|ty| locals::is_large(editor, editor.pointee(ty).unwrap_or(ty)));
    let is_eager = is_asked || passes_handles(editor, function);
    let limit = SPEED_GROWTH_LIMIT * if is_eager { EAGERNESS } else { 1 };
    (copies_much || growth <= limit) && allowed.take(growth).is_some()
}

/// The calls of a function whose constant arguments leave so little of it that inlining adds nothing: all of them if
/// the copies together are no larger than the function, or else each whose copy is no larger than the call.
pub(crate) fn collapsing_calls(
    editor: &mut Editor,
    function: Function,
    allowed: &mut Growth,
    work: &mut usize,
) -> Vec<Inst> {
    let flow = editor.control_flow(function);
    let editor = &*editor;
    let calls = calls::calls_of(editor, editor.function_def(function).id());
    let has_constant = |call: &InstRef<'_>| call.ids_from(1).iter().any(|&id| fold::is_constant(editor, id));
    if !calls.clone().any(|call| has_constant(&call)) {
        return Vec::new();
    }
    let size = traits::size_of(editor, function);
    // What the copies may add if the function goes.
    let mut room = calls.clone().all(|call| has_constant(&call)).then_some(size);
    let mut collapsing = Vec::new();
    for call in calls.clone().filter(has_constant) {
        let left = interprocedural::size_at_call(editor, &flow, call, 1 + room.unwrap_or(0), work);
        let added = left.map(|left| left.saturating_sub(1));
        room = room.zip(added).and_then(|(room, added)| room.checked_sub(added));
        collapsing.extend((added == Some(0)).then(|| call.handle()));
    }
    if room.is_some() {
        collapsing = calls.map(Inst::from).collect();
    }
    // The whole body is copied before it collapses.
    collapsing.retain(|_| allowed.take(size).is_some());
    collapsing
}
