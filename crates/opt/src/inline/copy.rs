//! Puts one function's body in the place of one call.

use super::Surroundings;
use super::scopes::Scopes;
use crate::analysis::{decorations, traits};
use crate::debug_info;
use crate::flow::{returns, surgery};
use crate::prelude::*;

/// How a body gets to its call.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Body {
    Copied,
    /// The callee is left in pieces, to be removed.
    Moved,
}

/// Replaces `call` by the body of `callee`, which has at most one return, outside every construct.
/// `renamed` is left with the new ids of the callee's results.
pub(super) fn inline_call(
    editor: &mut Editor,
    call: Inst,
    callee: Function,
    surroundings: Surroundings,
    how: Body,
    renamed: &mut Map<Id, Id>,
) -> Option<()> {
    let entry = editor.entry_block(editor.inst(call).function()?)?;
    let flow = editor.control_flow(callee);
    pass_arguments(editor, call, callee, entry);
    let is_one_block = flow.blocks().len() == 1 && returns::is_return(editor.terminator(flow.blocks()[0]));
    if !is_one_block {
        surgery::empty_loop_header(editor, editor.inst(call).block()?);
    }
    let head = editor.inst(call).block()?;
    let tail = if is_one_block { head } else { editor.split_block(head, call) };

    let arguments = editor.inst(call).ids_from(1).iter().copied();
    let mut frame: SmallVec<[(Id, Id); 8]> = editor.parameters(callee).map(InstRef::id).zip(arguments).collect();
    frame.push((flow.label(Node::new(0)), editor.label(head)));
    let body: Vec<Inst> = flow.blocks().iter().flat_map(|&block| editor.block_insts(block)).map(Inst::from).collect();
    let labels = Vec::from_iter(flow.nodes().skip(1).map(|node| (flow.label(node), editor.fresh_id())));
    // Clearing a table takes as long as its greatest size was.
    renamed.clear();
    renamed.shrink_to(body.len() * 4);
    if how == Body::Moved {
        frame.iter().chain(&labels).for_each(|&(old, new)| editor.replace_uses(old, new));
    } else {
        renamed.extend(frame.iter().chain(&labels).copied());
        for &inst in &body {
            if let Some(id) = editor.inst(inst).id().present() {
                renamed.insert(id, editor.fresh_id());
            }
        }
    }
    let rename = |id: Id| renamed.get(&id).copied().unwrap_or(id);
    let bring = |editor: &mut Editor, inst: Inst, at: At| {
        let id = editor.inst(inst).id();
        if how == Body::Copied {
            let copy = editor.add_copy(at, inst, rename);
            editor.copy_decorations(id, rename(id));
            return copy;
        }
        editor.move_to(inst, at);
        // A copy has no name either.
        editor.remove_annotations_if(id, |annotation| annotation.op() == Op::Name);
        inst
    };

    let mut scopes = Scopes::new(editor, call);
    let (mut labels, mut result) = (labels.into_iter(), None);
    let mut at = if is_one_block { At::Before(call) } else { At::EndOf(head) };
    for inst in body {
        let original = editor.inst(inst);
        let op = original.op();
        let placed = match op {
            Op::Return | Op::ReturnValue => {
                result = original.id_at(0).present().map(rename);
                (!is_one_block).then(|| editor.add(at, Op::Branch, editor.label(tail)))
            }
            Op::Variable | Op::UntypedVariableKHR => {
                let variable = bring(editor, inst, editor.after_label(entry));
                restart_variable(editor, variable, at, surroundings);
                Some(variable)
            }
            _ if debug_info::is_function_definition(original) => None,
            _ => Some(bring(editor, inst, at)),
        };
        if let Some(placed) = placed {
            scopes.place(editor, inst, placed);
        }
        if op.is_terminator()
            && let Some((_, label)) = labels.next()
        {
            at = At::EndOf(editor.add_block_before(tail, label));
        }
    }

    if editor.is_used(editor.inst(call).id()) && traits::has_value(editor.inst(call)) {
        let result = result.unwrap_or_else(|| editor.undef(editor.inst(call).ty()));
        editor.forward(call, result);
    } else {
        editor.remove(call);
    }
    Some(())
}

/// Gives `call` arguments that can stand for the parameters of `callee`, whose decorations are about to go.
fn pass_arguments(editor: &mut Editor, call: Inst, callee: Function, entry: Block) {
    let parameters: SmallVec<[Id; 8]> = editor.parameters(callee).map(InstRef::id).collect();
    for (parameter, operand) in parameters.into_iter().zip(1..) {
        let argument = editor.inst(call).id_at(operand);
        decorations::hand_over(editor, parameter, argument);
        if let Some(held) = editor.pointee_of(parameter).filter(|_| decorations::is_by_value(editor, parameter)) {
            let ty = editor.type_of(parameter);
            let copy = editor.add_value(editor.after_label(entry), Op::Variable, ty, StorageClass::Function);
            decorations::inherit_alignment(editor, parameter, copy);
            let value = editor.add_value(At::Before(call), Op::Load, held, argument);
            editor.add(At::Before(call), Op::Store, (copy, value));
            editor.set_operand(call, operand, copy);
        }
    }
}

/// Makes a variable of the callee start anew at `at`, each time that the call would have run.
fn restart_variable(editor: &mut Editor, variable: Inst, at: At, surroundings: Surroundings) {
    let inst = editor.inst(variable);
    let (op, id) = (inst.op(), inst.id());
    let (declaration, initializer) =
        inst.operands().split_at(inst.operands().len().min(if op == Op::Variable { 1 } else { 2 }));
    let start = match (initializer.first().copied(), editor.pointee_of(id)) {
        (Some(initializer), _) => {
            editor.rewrite(variable, op, declaration.to_words());
            Some(Id(initializer))
        }
        // This keeps a variable that is written in parts from seeming to carry a value round the loop.
        (None, Some(ty)) if surroundings.in_loop && is_plain_data(editor, ty) => Some(editor.undef(ty)),
        (None, _) => None,
    };
    if let Some(start) = start {
        editor.add(at, Op::Store, (id, start));
    }
}

fn is_plain_data(module: &Module, ty: Id) -> bool {
    !traits::type_holds(module, ty, |_, found| {
        !matches!(
            found,
            Type::Bool
                | Type::Int { .. }
                | Type::Float { .. }
                | Type::Vector { .. }
                | Type::Matrix { .. }
                | Type::Struct { .. }
        )
    })
}
