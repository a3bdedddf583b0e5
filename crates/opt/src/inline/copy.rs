//! Copies one function's body to one call.

use super::Surroundings;
use super::scopes::Scopes;
use crate::debug_info;
use crate::flow::{returns, surgery};
use crate::prelude::*;

/// Replaces `call` by the body of `callee`, which has at most one return, outside every construct.
/// The calls in the copy are added to `calls`.
pub(super) fn inline_call(
    editor: &mut Editor,
    call: Inst,
    callee: Function,
    surroundings: Surroundings,
    renamed: &mut Map<Id, Id>,
    calls: &mut Vec<(Inst, Surroundings)>,
) -> Option<()> {
    let entry = editor.entry_block(editor.inst(call).function()?)?;
    let flow = editor.control_flow(callee);
    let is_one_block = flow.blocks().len() == 1 && returns::is_return(editor.terminator(flow.blocks()[0]));
    if !is_one_block {
        surgery::empty_loop_header(editor, editor.inst(call).block()?);
    }
    let head = editor.inst(call).block()?;
    let tail = if is_one_block { head } else { editor.split_block(head, call) };

    renamed.clear();
    let arguments = editor.inst(call).ids_from(1).iter().copied();
    renamed.extend(editor.parameters(callee).map(InstRef::id).zip(arguments));
    renamed.insert(flow.label(Node::new(0)), editor.label(head));
    let body: Vec<Inst> = flow.blocks().iter().flat_map(|&block| editor.block_insts(block)).map(Inst::from).collect();
    let labels = flow.nodes().skip(1).map(|node| flow.label(node));
    renamed.extend(labels.map(|label| (label, editor.fresh_id())));
    for &inst in &body {
        if let Some(id) = editor.inst(inst).id().present() {
            renamed.insert(id, editor.fresh_id());
        }
    }
    let rename = |id: Id| renamed.get(&id).copied().unwrap_or(id);

    let mut scopes = Scopes::new(editor, call);
    let (mut node, mut result) = (Node::new(0), None);
    let mut at = if is_one_block { At::Before(call) } else { At::EndOf(head) };
    for inst in body {
        let original = editor.inst(inst);
        let (op, id) = (original.op(), original.id());
        let copy = match op {
            Op::Return | Op::ReturnValue => {
                result = original.id_at(0).present().map(rename);
                (!is_one_block).then(|| editor.add(at, Op::Branch, editor.label(tail)))
            }
            Op::Variable | Op::UntypedVariableKHR => Some(copy_variable(editor, inst, entry, at, surroundings, rename)),
            _ if debug_info::is_function_definition(original) => None,
            _ => Some(editor.add_copy(at, inst, rename)),
        };
        if let Some(copy) = copy {
            scopes.place(editor, inst, copy);
            if op == Op::FunctionCall {
                calls.push((copy, Surroundings::of(&flow, node).within(surroundings)));
            }
            if id != Id::NONE {
                editor.copy_decorations(id, rename(id));
            }
        }
        if op.is_terminator() && node.index() + 1 < flow.blocks().len() {
            node = Node::new(node.index() + 1);
            at = At::EndOf(editor.add_block_before(tail, rename(flow.label(node))));
        }
    }

    if editor.is_used(editor.inst(call).id()) {
        let result = result.unwrap_or_else(|| editor.undef(editor.inst(call).ty()));
        editor.forward(call, result);
    } else {
        editor.remove(call);
    }
    Some(())
}

/// Adds a variable to the caller. It starts anew at `at`, each time that the call would have run.
fn copy_variable(
    editor: &mut Editor,
    variable: Inst,
    entry: Block,
    at: At,
    surroundings: Surroundings,
    rename: impl Fn(Id) -> Id,
) -> Inst {
    let copy = editor.add_copy(editor.after_label(entry), variable, rename);
    let inst = editor.inst(copy);
    let (op, id) = (inst.op(), inst.id());
    let (declaration, initializer) =
        inst.operands().split_at(inst.operands().len().min(if op == Op::Variable { 1 } else { 2 }));
    let start = match (initializer.first().copied(), editor.pointee_of(id)) {
        (Some(initializer), _) => {
            editor.rewrite(copy, op, declaration.to_words());
            Some(Id(initializer))
        }
        // This keeps a variable that is written in parts from seeming to carry a value round the loop.
        (None, Some(ty)) if surroundings.in_loop && is_plain_data(editor, ty) => Some(editor.undef(ty)),
        (None, _) => None,
    };
    if let Some(start) = start {
        editor.add(at, Op::Store, (id, start));
    }
    copy
}

fn is_plain_data(module: &Module, ty: Id) -> bool {
    !crate::analysis::traits::type_holds(module, ty, |_, found| {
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
