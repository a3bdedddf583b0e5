//! Keeps the description of source variables true when their memory goes away.
//!
//! All three debug-information sets number and order what is used here alike. So the positions are those of the newest
//! set, and an instruction of any set is copied word by word.

use spirv_kit_grammar::{ExtInstSet, ShaderDebugOp};

use crate::prelude::*;
use crate::view::ExtInst;
use crate::view::shader_debug::{DebugDeclare, DebugGlobalVariable, DebugValue};

/// The pointer of a `DebugDeclare`, or the value of a `DebugValue`.
const SUBJECT: usize = DebugDeclare::VARIABLE;

/// Whether `inst` is this instruction of a debug-information set.
#[inline]
pub(crate) fn is(inst: InstRef<'_>, op: ShaderDebugOp) -> bool {
    inst.word_at(ExtInst::INSTRUCTION) == op.0 && inst.is_debug_info()
}

/// The import of the set that an extended instruction belongs to.
pub(crate) fn set_of(inst: InstRef<'_>) -> Id {
    inst.fields::<view::AnyExtInst>().set
}

pub(crate) fn is_function_definition(inst: InstRef<'_>) -> bool {
    inst.ext_inst() == Some((ExtInstSet::ShaderDebugInfo, ShaderDebugOp::DebugFunctionDefinition.0))
}

/// A `DebugFunctionDefinition` must stay in its function's first block, so it goes before the place of a split.
pub(crate) fn keep_definitions_before(editor: &mut Editor, split: Inst) {
    let later = std::iter::successors(editor.inst(split).next(), |inst| inst.next());
    let definitions = later.take_while(|inst| !inst.op().is_terminator()).filter(|&inst| is_function_definition(inst));
    for definition in definitions.map(Inst::from).collect::<Vec<_>>() {
        editor.move_to(definition, At::Before(split));
    }
}

/// What binds source variables to `variable`: a `DebugDeclare`, or a `DebugValue` that looks through the pointer.
#[inline]
pub(crate) fn declarations(editor: &Editor, variable: Id) -> SmallVec<[Inst; 2]> {
    let binders = editor.mentions(variable).filter(|place| place.operand == Some(SUBJECT)).map(|place| place.user);
    let binds = |&user: &InstRef<'_>| is(user, ShaderDebugOp::DebugDeclare) || is(user, ShaderDebugOp::DebugValue);
    binders.filter(binds).map(Inst::from).collect()
}

/// Says that from `at` on, the source variable of `declaration` holds `value`.
pub(crate) fn add_value(editor: &mut Editor, declaration: Inst, at: At, value: Id) {
    let ty = editor.inst(declaration).ty();
    let mut operands = editor.inst(declaration).operands().to_words();
    if operands.len() < DebugValue::INDEXES {
        return;
    }
    // The expression of a `DebugValue` looked through the pointer, and there is no pointer any more.
    if operands[ExtInst::INSTRUCTION] == ShaderDebugOp::DebugValue.0 {
        operands[DebugValue::EXPRESSION] = empty_expression(editor, declaration).0;
    }
    operands[ExtInst::INSTRUCTION] = ShaderDebugOp::DebugValue.0;
    operands[SUBJECT] = value.0;
    let id = editor.fresh_id();
    let added = editor.define(at, Op::ExtInst, ty, id, operands);
    // The line is that of the store, but the variable is visible in the scope of its declaration.
    let mut location = editor.location(added);
    location.scope = editor.location(declaration).scope;
    editor.set_location(added, location);
}

/// Binds one element of the source variable of `declaration` to the variable `part`.
pub(crate) fn declare_part(editor: &mut Editor, declaration: Inst, index: u32, part: Id) {
    /// The number of the `Deref` operation, which is a literal in the older sets.
    const DEREF: u32 = 0;

    let ty = editor.inst(declaration).ty();
    let mut operands = editor.inst(declaration).operands().to_words();
    if operands.len() < DebugValue::INDEXES {
        return;
    }
    operands[SUBJECT] = part.0;
    operands.push(editor.u32_constant(index).0);
    if editor.inst(declaration).ext_inst().is_some_and(|(set, _)| set != ExtInstSet::ShaderDebugInfo) {
        // Only a value has indices in the older sets, so the part is a value behind a pointer.
        let set = set_of(editor.inst(declaration));
        let globals = At::Section(Section::Globals);
        let deref_operands = (set, ShaderDebugOp::DebugOperation.0, DEREF);
        let deref = editor.add_value(globals, Op::ExtInst, ty, deref_operands);
        operands[ExtInst::INSTRUCTION] = ShaderDebugOp::DebugValue.0;
        operands[DebugValue::EXPRESSION] =
            editor.add_value(globals, Op::ExtInst, ty, (set, ShaderDebugOp::DebugExpression.0, deref)).0;
    }
    editor.add_value(At::Before(declaration), Op::ExtInst, ty, operands);
}

/// An expression that changes nothing, in the set of `peer`.
fn empty_expression(editor: &mut Editor, peer: Inst) -> Id {
    let ty = editor.inst(peer).ty();
    let set = set_of(editor.inst(peer));
    editor.add_value(At::Section(Section::Globals), Op::ExtInst, ty, (set, ShaderDebugOp::DebugExpression.0))
}

/// Describes `local`, a variable of the function that starts with `entry`, as the source variable that `global` was.
pub(crate) fn declare_global_as_local(editor: &mut Editor, global: Id, local: Id, entry: Block) -> Option<()> {
    let mut users = editor.mentions(global).map(|place| place.user);
    let described = users.find(|&user| is(user, ShaderDebugOp::DebugGlobalVariable))?;
    drop(users);
    // A global and a local both start with name, type, source, line, column and parent.
    let mut operands = described.operands().get(..=DebugGlobalVariable::PARENT)?.to_words();
    operands[ExtInst::INSTRUCTION] = ShaderDebugOp::DebugLocalVariable.0;
    // The oldest set gives a local no flags.
    if described.ext_inst()?.0 != ExtInstSet::DebugInfo {
        operands.push(described.word_at(DebugGlobalVariable::FLAGS));
    }
    let ty = described.ty();
    let set = set_of(described);
    let expression = empty_expression(editor, described.handle());
    let variable = editor.add_value(At::Section(Section::Globals), Op::ExtInst, ty, operands);
    let declaration = (set, ShaderDebugOp::DebugDeclare.0, variable, local, expression);
    editor.add_value(editor.start_of(entry), Op::ExtInst, ty, declaration);
    Some(())
}
