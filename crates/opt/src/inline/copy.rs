//! Puts one function's body in the place of one call.

use super::Surroundings;
use super::scopes::Scopes;
use crate::analysis::{decorations, traits};
use crate::debug_info;
use crate::flow::{cfg_edit, returns};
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
    let is_one_block = flow.blocks().len() == 1 && returns::is_return(editor.terminator(flow.entry_block()));
    // The block will be split, and a loop's merge instruction must stay in the block that its back edge goes to.
    if !is_one_block {
        cfg_edit::empty_loop_header(editor, editor.inst(call).block()?);
    }
    // The callee's first block continues `head`, and its return branches to `tail`.
    let head = editor.inst(call).block()?;
    let tail = if is_one_block { head } else { editor.split_block(head, call) };

    let arguments = editor.inst(call).fields::<view::FunctionCall>().arguments.iter().copied();
    // What the callee's parameters and its first label stand for in the caller.
    let mut frame: SmallVec<[(Id, Id); 8]> = editor.parameters(callee).map(InstRef::id).zip(arguments).collect();
    frame.push((flow.label(Node::new(0)), editor.label(head)));
    let body: Vec<Inst> = flow.blocks().iter().flat_map(|&block| editor.block_insts(block)).map(Inst::from).collect();
    let labels = Vec::from_iter(flow.nodes().skip(1).map(|node| (flow.label(node), editor.fresh_id())));
    // Clearing a table takes as long as its greatest size was.
    renamed.clear();
    renamed.shrink_to(body.len() * 4);
    if how == Body::Moved {
        for &(old, new) in frame.iter().chain(&labels) {
            editor.replace_uses(old, new);
        }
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
    let mut labels = labels.into_iter();
    let mut result = None;
    let mut at = if is_one_block { At::Before(call) } else { At::EndOf(head) };
    for inst in body {
        let original = editor.inst(inst);
        let op = original.op();
        let placed = match op {
            Op::Return | Op::ReturnValue => {
                result = original.view::<view::ReturnValue>().map(|end| rename(end.value));
                let after_call = editor.label(tail);
                (!is_one_block).then(|| editor.at(at).branch(after_call))
            }
            // Variables must open the caller's first block.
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
    for (parameter, operand) in parameters.into_iter().zip(view::FunctionCall::ARGUMENTS..) {
        let argument = editor.inst(call).id_at(operand);
        decorations::hand_over(editor, parameter, argument);
        if let Some(held) = editor.pointee_of(parameter).filter(|_| decorations::is_by_value(editor, parameter)) {
            let ty = editor.type_of(parameter);
            let copy = editor.add_value(editor.after_label(entry), Op::Variable, ty, StorageClass::Function);
            decorations::inherit_alignment(editor, parameter, copy);
            let value = editor.at(At::Before(call)).load(held, argument);
            editor.at(At::Before(call)).store(copy, value);
            editor.set_operand(call, operand, copy);
        }
    }
}

/// Makes a variable of the callee start anew at `at`, each time that the call would have run.
fn restart_variable(editor: &mut Editor, variable: Inst, at: At, surroundings: Surroundings) {
    let inst = editor.inst(variable);
    let op = inst.op();
    let id = inst.id();
    let start = match (inst.fields::<view::AnyVariable>().initializer, editor.pointee_of(id)) {
        (Some(initializer), _) => {
            // The initializer is the last operand.
            let (_, declaration) = inst.operands().split_last().unwrap_or((&0, &[]));
            editor.rewrite(variable, op, declaration.to_words());
            Some(initializer)
        }
        // This keeps a variable that is written in parts from seeming to carry a value round the loop.
        (None, Some(ty)) if surroundings.in_loop && is_plain_data(editor, ty) => Some(editor.undef(ty)),
        (None, _) => None,
    };
    if let Some(start) = start {
        editor.at(at).store(id, start);
    }
}

/// Whether a type is made of numbers and structs alone.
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
