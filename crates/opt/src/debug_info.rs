//! Keeps the description of source variables true when their memory goes away.
//!
//! All three debug-information sets number and order what is used here alike.

use crate::prelude::*;

/// Operands of `DebugDeclare` and `DebugValue`, counted from the set.
const SUBJECT: usize = 3;
const INDICES: usize = 5;

/// Whether `inst` is this instruction of a debug-information set.
#[inline]
pub(crate) fn is(inst: InstRef<'_>, op: ShaderDebugOp) -> bool {
    inst.word_at(1) == op.0 && inst.is_debug_info()
}

pub(crate) fn is_function_definition(inst: InstRef<'_>) -> bool {
    inst.ext_inst() == Some((ExtInstSet::ShaderDebugInfo, ShaderDebugOp::DebugFunctionDefinition.0))
}

/// A `DebugFunctionDefinition` must stay in its function's first block, so it goes before the place of a split.
pub(crate) fn keep_definitions_before(editor: &mut Editor, split: Inst) {
    let later = std::iter::successors(editor.inst(split).next(), |inst| inst.next());
    let definitions = later.take_while(|inst| !inst.op().is_terminator()).filter(|&inst| is_function_definition(inst));
    Vec::from_iter(definitions.map(Inst::from)).into_iter().for_each(|inst| editor.move_to(inst, At::Before(split)));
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
    let (ty, mut operands) = (editor.inst(declaration).ty(), editor.inst(declaration).operands().to_words());
    if operands.len() < INDICES {
        return;
    }
    if operands[1] == ShaderDebugOp::DebugValue.0 {
        operands[SUBJECT + 1] = empty_expression(editor, declaration).0;
    }
    (operands[1], operands[SUBJECT]) = (ShaderDebugOp::DebugValue.0, value.0);
    let id = editor.fresh_id();
    let added = editor.define(at, Op::ExtInst, ty, id, operands);
    let mut location = editor.location(added);
    location.scope = editor.location(declaration).scope;
    editor.set_location(added, location);
}

/// Binds one element of the source variable of `declaration` to the variable `part`.
pub(crate) fn declare_part(editor: &mut Editor, declaration: Inst, index: u32, part: Id) {
    let (ty, mut operands) = (editor.inst(declaration).ty(), editor.inst(declaration).operands().to_words());
    if operands.len() < INDICES {
        return;
    }
    operands[SUBJECT] = part.0;
    operands.push(editor.u32_constant(index).0);
    if editor.inst(declaration).ext_inst().is_some_and(|(set, _)| set != ExtInstSet::ShaderDebugInfo) {
        // Only a value has indices in the older sets, so the part is a value behind a pointer.
        let set = Id(operands[0]);
        let globals = At::Section(Section::Globals);
        let deref = editor.add_value(globals, Op::ExtInst, ty, (set, ShaderDebugOp::DebugOperation.0, 0));
        operands[1] = ShaderDebugOp::DebugValue.0;
        operands[SUBJECT + 1] =
            editor.add_value(globals, Op::ExtInst, ty, (set, ShaderDebugOp::DebugExpression.0, deref)).0;
    }
    editor.add_value(At::Before(declaration), Op::ExtInst, ty, operands);
}

/// An expression that changes nothing, in the set of `peer`.
fn empty_expression(editor: &mut Editor, peer: Inst) -> Id {
    let (ty, set) = (editor.inst(peer).ty(), editor.inst(peer).id_at(0));
    editor.add_value(At::Section(Section::Globals), Op::ExtInst, ty, (set, ShaderDebugOp::DebugExpression.0))
}

/// Describes `local`, a variable of the function that starts with `entry`, as the source variable that `global` was.
pub(crate) fn declare_global_as_local(editor: &mut Editor, global: Id, local: Id, entry: Block) -> Option<()> {
    let mut users = editor.mentions(global).map(|place| place.user);
    let described = users.find(|&user| is(user, ShaderDebugOp::DebugGlobalVariable))?;
    drop(users);
    // Both start with name, type, source, line, column and parent. The older set gives a local no flags.
    let (ty, set, mut operands) = (described.ty(), described.id_at(0), described.operands().get(..8)?.to_words());
    operands[1] = ShaderDebugOp::DebugLocalVariable.0;
    operands.extend((described.ext_inst()?.0 != ExtInstSet::DebugInfo).then(|| described.word_at(10)));
    let expression = empty_expression(editor, described.handle());
    let variable = editor.add_value(At::Section(Section::Globals), Op::ExtInst, ty, operands);
    let declaration = (set, ShaderDebugOp::DebugDeclare.0, variable, local, expression);
    editor.add_value(editor.start_of(entry), Op::ExtInst, ty, declaration);
    Some(())
}
