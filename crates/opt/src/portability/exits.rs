//! Rewrites the ways out of a block that some drivers and inliners cannot take.

use spirv_kit_grammar::FunctionControl;

use super::{callee, reached_from};
use crate::flow::{cfg_edit, repair};
use crate::prelude::*;

/// A function that holds an `OpKill` cannot be inlined into a continue construct, but one that only calls it can.
pub(super) fn wrap_kills(cx: &mut Context<'_>) -> Result {
    let mut called = Vec::new();
    cx.each_function(|editor, function| {
        let flow = editor.control_flow(function);
        let continuing = flow.nodes().filter(|&node| flow.is_in_continue(node));
        called.extend(continuing.flat_map(|node| editor.block_insts(flow.block(node))).filter_map(callee));
    })?;
    let mut wrappers = Map::default();
    for function in reached_from(cx, called) {
        let exits = cx.blocks(function).map(|block| cx.terminator(block));
        let kills = exits.filter(|exit| matches!(exit.op(), Op::Kill | Op::TerminateInvocation));
        for (kill, op) in kills.map(|kill| (kill.handle(), kill.op())).collect::<Vec<_>>() {
            let void = cx.void_type();
            let result = cx.function_def(function).ty();
            let wrapper = *wrappers.entry(op).or_insert_with(|| add_wrapper(cx, void, op));
            cx.at(At::Before(kill)).function_call(void, wrapper, &[]);
            if result == void {
                cx.rewrite(kill, Op::Return, ());
            } else {
                let undefined = cx.undef(result);
                cx.rewrite(kill, Op::ReturnValue, undefined);
            }
        }
    }
    Ok(())
}

/// Adds a function whose only instruction is `op`.
fn add_wrapper(editor: &mut Editor, void: Id, op: Op) -> Id {
    let id = editor.fresh_id();
    let label = editor.fresh_id();
    let signature = editor.function_type(void, &[]);
    let function = editor.add_function(id, FunctionControl::None, signature);
    let block = editor.add_block(function, label);
    editor.add(At::EndOf(block), op, ());
    id
}

/// Turns each `OpUnreachable` in a loop into a break.
pub(super) fn break_at_unreachable(editor: &mut Editor, function: Function) {
    let flow = editor.control_flow(function);
    let revision = editor.revision();
    for node in flow.nodes() {
        let exit = editor.terminator(flow.block(node));
        let Some(around) = flow.enclosing_loop(node).filter(|_| exit.op() == Op::Unreachable) else { continue };
        // Only its last block may leave a continue construct.
        if around.continue_target.is_some_and(|target| target != around.header && node >= target) {
            continue;
        }
        editor.rewrite(exit.handle(), Op::Branch, flow.label(around.merge));
        cfg_edit::add_undefined_edge(editor, flow.block(around.merge), flow.label(node));
    }
    if editor.revision() != revision {
        repair::restore_dominance(editor, function);
    }
}
