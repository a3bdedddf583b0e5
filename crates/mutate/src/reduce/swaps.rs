//! The last cuts, in a module that is small by now: one declaration takes the place of another.

use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::{Editor, Id, InstRef, Section, view};

use super::cuts::Cut;
use super::erase::{Eraser, is_code};

/// A module of at most this many instructions is worth trying pairs of declarations in.
const SMALL_MODULE: usize = 60;

fn is_small(editor: &Editor) -> bool {
    editor.insts().nth(SMALL_MODULE).is_none()
}

fn is_declaration(inst: &InstRef<'_>) -> bool {
    inst.id() != Id::NONE && (inst.section() == Some(Section::Globals) || inst.op() == Op::Function)
}

/// The types, constants or functions that might stand for this one.
pub(super) fn substitutes(editor: &Editor, inst: InstRef<'_>) -> Vec<Id> {
    if !is_declaration(&inst) || !editor.is_used(inst.id()) || !is_small(editor) {
        return Vec::new();
    }
    let signature = |def: InstRef<'_>| def.view::<view::Function>().map(|function| function.function_type);
    let is_alike = |other: &InstRef<'_>| match inst.op() {
        Op::Function => signature(*other) == signature(inst),
        op if op.is_type() => other.op().is_type() && other.handle() < inst.handle(),
        _ => other.section() == inst.section() && other.ty() == inst.ty(),
    };
    editor.insts().filter(is_declaration).filter(is_alike).map(InstRef::id).filter(|&id| id != inst.id()).collect()
}

pub(super) fn substitute(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let editor = &mut eraser.editor;
    editor.replace(cut.inst, *substitutes(editor, editor.inst(cut.inst)).get(cut.way)?);
    Some(())
}

pub(super) fn can_hollow(editor: &Editor, inst: InstRef<'_>) -> bool {
    inst.op().is_type() && !inst.operands().is_empty() && is_small(editor)
}

/// An empty structure is the shortest type that a variable can have.
pub(super) fn hollow(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    eraser.editor.rewrite(cut.inst, Op::TypeStruct, ());
    Some(())
}

/// An operand that an instruction could take from another declaration, and the type that its result would then have.
pub(super) struct OtherInput {
    operand: usize,
    value: Id,
    result_type: Id,
}

/// An operation on undefined values works as well on others, which the module may have to declare anyway.
pub(super) fn other_inputs(editor: &Editor, inst: InstRef<'_>) -> Vec<OtherInput> {
    if !is_code(inst) || !is_small(editor) {
        return Vec::new();
    }
    let values = || editor.section(Section::Globals).filter(|value| value.ty() != Id::NONE);
    let is_free = inst.ty() != Id::NONE && !editor.is_used(inst.id());
    let mut inputs = Vec::new();
    for (operand, old) in inst.id_operands().filter(|&(_, id)| editor.op_of(id) == Op::Undef) {
        for value in values().filter(|value| value.id() != old) {
            let others = [Some(value.ty()), editor.element_type(value.ty(), 0)].into_iter().flatten();
            let types = others.filter(|&ty| is_free && ty != inst.ty()).chain([inst.ty()]);
            inputs.extend(types.map(|result_type| OtherInput { operand, value: value.id(), result_type }));
        }
    }
    inputs
}

pub(super) fn take_other_input(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let editor = &mut eraser.editor;
    let input = other_inputs(editor, editor.inst(cut.inst)).into_iter().nth(cut.way)?;
    editor.set_operand(cut.inst, input.operand, input.value);
    if input.result_type != editor.inst(cut.inst).ty() {
        editor.set_type(cut.inst, input.result_type);
    }
    Some(())
}
