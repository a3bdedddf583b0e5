//! Repairs SSA form where a change of control flow has taken uses out of their definition's reach.

use crate::analysis::{traits, validity};
use crate::locals;
use crate::prelude::*;

/// A use that its definition no longer dominates.
struct Stranded {
    user: Inst,
    operand: usize,
    /// Where code can go that computes the operand anew.
    at: At,
}

/// Makes every definition dominate its uses again. On the new paths the value must not matter.
pub(crate) fn restore_dominance(editor: &mut Editor, function: Function) {
    let flow = editor.control_flow(function);
    let Some(&entry) = flow.blocks().first() else { return };
    let mut variables = Vec::new();
    // Backwards, so that the operands of a repeated instruction are repaired after it.
    for home in flow.reachable_nodes().rev().filter(|node| node.index() > 0) {
        for def in editor.block_insts(flow.block(home)).handles().into_iter().rev() {
            let id = editor.inst(def).id();
            let ty = editor.inst(def).ty();
            if ty == Id::NONE {
                continue;
            }
            let stranded = stranded_uses(editor, &flow, id, home);
            if stranded.is_empty() {
                continue;
            }
            if !traits::has_value(editor.inst(def)) {
                // Only non-semantic instructions can refer to such a result.
                for note in stranded {
                    editor.remove(note.user);
                }
                continue;
            }
            // The value travels in a variable, from which mem2reg makes the phis, unless it has to be computed again.
            let is_repeated = is_repeatable(editor, editor.inst(def));
            let variable = (!is_repeated).then(|| editor.add_local(entry, ty, None));
            for Stranded { user, operand, at } in stranded {
                let value = match variable {
                    Some(variable) => editor.at(at).load(ty, variable),
                    None => repeat(editor, def, at),
                };
                editor.copy_non_uniform(id, value);
                editor.set_operand(user, operand, value);
            }
            if let Some(variable) = variable {
                let is_phi = editor.inst(def).op() == Op::Phi;
                let at = if is_phi { editor.start_of(flow.block(home)) } else { At::After(def) };
                editor.at(at).store(variable, id);
                variables.push(variable);
            }
        }
    }
    locals::promote_variables(editor, function, &variables, locals::Handles::Merge);
}

/// The reachable uses of `id` that its block `home` does not dominate.
fn stranded_uses(editor: &Editor, flow: &ControlFlow, id: Id, home: Node) -> SmallVec<[Stranded; 2]> {
    let stranded = editor.uses(id).filter_map(|place| {
        let user = place.user;
        let operand = place.operand?;
        let (node, at) = match user.op() {
            // A phi uses its value at the end of the block that it comes from.
            Op::Phi => {
                let source = editor.block_named(view::phi_source(user, operand))?;
                (flow.node(source)?, editor.before_exit(source))
            }
            op if op.is_terminator() => (flow.node_of(user)?, editor.before_exit(user.block()?)),
            _ => (flow.node_of(user)?, At::Before(user.handle())),
        };
        (flow.is_reachable(node) && !flow.dominates(home, node)).then_some(Stranded {
            user: user.handle(),
            operand,
            at,
        })
    });
    stranded.collect()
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
    let is_outside = |user: InstRef<'_>| flow.node_of(user).is_some_and(|node| !construct.contains(node));
    !traits::has_value(def)
        || validity::can_carry(editor, def)
        || is_repeatable(editor, def)
        // A user that is repeated takes its operands along.
        || !editor.users(def.id()).any(|user| is_outside(user) || is_repeatable(editor, user))
}

/// Adds a copy of an instruction with the same operands, and gives its result.
pub(crate) fn repeat(editor: &mut Editor, inst: Inst, at: At) -> Id {
    let old = editor.inst(inst).id();
    let new = editor.fresh_id();
    editor.add_copy(at, inst, |id| if id == old { new } else { id });
    editor.copy_decorations(old, new);
    new
}

/// Repeats each `OpSampledImage` in the blocks that use it, as SPIR-V demands.
pub(crate) fn localize_sampled_images(editor: &mut Editor, function: Function) {
    let found = editor.function_insts(function).filter(|inst| inst.op() == Op::SampledImage);
    for def in found.map(Inst::from).collect::<Vec<_>>() {
        localize(editor, def);
    }
}

/// Repeats an instruction before each user in another block.
pub(crate) fn localize(editor: &mut Editor, def: Inst) {
    let id = editor.inst(def).id();
    let home = editor.inst(def).block();
    for user in editor.user_handles(id) {
        if editor.inst(user).block() != home && editor.inst(user).op() != Op::Phi {
            let copy = repeat(editor, def, At::Before(user));
            editor.map_operands(user, |operand| if operand == id { copy } else { operand });
        }
    }
}
