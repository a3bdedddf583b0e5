//! Mends uses that a change of control flow has taken out of their definition's reach.

use crate::analysis::{traits, validity};
use crate::locals;
use crate::prelude::*;

/// Makes every definition dominate its uses again. On the new paths the value must not matter.
pub(crate) fn restore_dominance(editor: &mut Editor, function: Function) {
    let flow = editor.control_flow(function);
    let Some(&entry) = flow.blocks().first() else { return };
    let node_of = |inst: InstRef<'_>| flow.node(inst.block()?);
    let mut variables = Vec::new();
    // Backwards, so that the operands of a repeated instruction are mended after it.
    for home in flow.reachable_nodes().rev().filter(|node| node.index() > 0) {
        for def in editor.block_insts(flow.block(home)).handles().into_iter().rev() {
            let (id, ty) = (editor.inst(def).id(), editor.inst(def).ty());
            if ty == Id::NONE {
                continue;
            }
            let stranded = editor.uses(id).filter_map(|place| {
                let (user, operand) = (place.user, place.operand?);
                let (node, at) = match user.op() {
                    Op::Phi => {
                        let source = editor.block_named(user.id_at(operand + 1))?;
                        (flow.node(source)?, editor.before_exit(source))
                    }
                    op if op.is_terminator() => (node_of(user)?, editor.before_exit(user.block()?)),
                    _ => (node_of(user)?, At::Before(user.handle())),
                };
                (flow.is_reachable(node) && !flow.dominates(home, node)).then_some((user.handle(), operand, at))
            });
            let stranded: SmallVec<[_; 2]> = stranded.collect();
            if stranded.is_empty() {
                continue;
            }
            if !traits::has_value(editor.inst(def)) {
                stranded.into_iter().for_each(|(note, ..)| editor.remove(note));
                continue;
            }
            let is_repeated = is_repeatable(editor, editor.inst(def));
            let variable = (!is_repeated).then(|| editor.add_local(entry, ty, None));
            for (user, operand, at) in stranded {
                let value = match variable {
                    Some(variable) => editor.add_value(at, Op::Load, ty, variable),
                    None => repeat(editor, def, at),
                };
                editor.copy_non_uniform(id, value);
                editor.set_operand(user, operand, value);
            }
            if let Some(variable) = variable {
                let is_phi = editor.inst(def).op() == Op::Phi;
                let at = if is_phi { editor.start_of(flow.block(home)) } else { At::After(def) };
                editor.add(at, Op::Store, (variable, id));
                variables.push(variable);
            }
        }
    }
    locals::promote_variables(editor, function, &variables, locals::Handles::Merge);
}

/// Whether an instruction gives a handle or a pointer, which no phi may carry, and gives the same one wherever it runs.
fn is_repeatable(editor: &Editor, def: InstRef<'_>) -> bool {
    let is_handle = traits::holds_handle(editor, def.ty()) || editor.op_of(def.ty()) == Op::TypeSampledImage;
    (is_handle || validity::is_logical_pointer(editor, def.ty()))
        && (def.effects().is_pure() || def.op() == Op::Load)
        && def.op() != Op::Phi
        && !validity::can_carry(editor, def)
}

/// Whether [`restore_dominance`] leaves a valid module if new paths lead from inside `construct` to its end.
pub(crate) fn can_leave_early(editor: &Editor, flow: &ControlFlow, construct: Construct, def: InstRef<'_>) -> bool {
    let is_outside = |user: InstRef<'_>| {
        user.block().and_then(|block| flow.node(block)).is_some_and(|node| !construct.contains(node))
    };
    !traits::has_value(def)
        || validity::can_carry(editor, def)
        || is_repeatable(editor, def)
        // A user that is repeated takes its operands along.
        || !editor.users(def.id()).any(|user| is_outside(user) || is_repeatable(editor, user))
}

/// Adds a copy of an instruction with the same operands, and gives its result.
pub(crate) fn repeat(editor: &mut Editor, inst: Inst, at: At) -> Id {
    let (old, new) = (editor.inst(inst).id(), editor.fresh_id());
    editor.add_copy(at, inst, |id| if id == old { new } else { id });
    editor.copy_decorations(old, new);
    new
}

/// Repeats each `OpSampledImage` in the blocks that use it, as SPIR-V demands.
pub(crate) fn localize_sampled_images(editor: &mut Editor, function: Function) {
    let found = editor.function_insts(function).filter(|inst| inst.op() == Op::SampledImage);
    found.map(Inst::from).collect::<Vec<_>>().into_iter().for_each(|def| localize(editor, def));
}

/// Repeats an instruction before each user in another block.
pub(crate) fn localize(editor: &mut Editor, def: Inst) {
    let (id, home) = (editor.inst(def).id(), editor.inst(def).block());
    for user in editor.user_handles(id) {
        if editor.inst(user).block() != home && editor.inst(user).op() != Op::Phi {
            let copy = repeat(editor, def, At::Before(user));
            editor.map_operands(user, |operand| if operand == id { copy } else { operand });
        }
    }
}
