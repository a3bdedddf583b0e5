//! Joins each block to its only predecessor.

use super::cfg_edit;
use crate::analysis::convergence;
use crate::prelude::*;

/// What merge instructions say of a block. No block may have two such roles.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Plain,
    Merge,
    Continue,
}

fn role_of(flow: &ControlFlow, node: Node) -> Role {
    match (flow.is_merge(node), flow.is_continue_target(node)) {
        (_, true) => Role::Continue,
        (true, _) => Role::Merge,
        _ => Role::Plain,
    }
}

pub(crate) fn join_blocks(editor: &mut Editor, function: Function) {
    if editor.is_straight_line(function) {
        return;
    }
    let flow = editor.control_flow(function);
    let mut is_joined = EntityMap::<Node, bool>::with_len(flow.blocks().len());
    for first in flow.reachable_nodes() {
        if is_joined[first] {
            continue;
        }
        // The whole line of blocks after `first` joins it, and hands it the first role that any of them has.
        let mut last = first;
        let mut role = role_of(&flow, first);
        while let &[next] = flow.successors(last)
            && next != first
            && flow.predecessors(next).len() == 1
            && can_join(editor, &flow, first, role, next)
        {
            join(editor, flow.block(first), flow.block(next));
            is_joined[next] = true;
            last = next;
            if role == Role::Plain {
                role = role_of(&flow, next);
            }
        }
    }
}

/// Whether `second` can be appended to the block of `first`, which has `role` by now.
fn can_join(editor: &Editor, flow: &ControlFlow, first: Node, role: Role, second: Node) -> bool {
    let block = flow.block(first);
    let next = flow.block(second);
    if editor.terminator(block).op() != Op::Branch {
        return false;
    }
    let next_role = role_of(flow, second);
    // A merge instruction before a plain branch heads a loop. It can take in a block that heads nothing itself.
    if editor.merge_inst(block).is_some() {
        let can_end_header = matches!(editor.terminator(next).op(), Op::Branch | Op::BranchConditional);
        let closes_loop = role != Role::Continue && flow.successors(second).contains(&first);
        return can_end_header
            && editor.merge_inst(next).is_none()
            && (next_role == Role::Plain || next_role == Role::Continue && closes_loop);
    }
    if next_role == Role::Plain {
        return true;
    }
    // The first block's code leaves its construct, so it must not care who runs it together.
    let ends_own_construct = flow.enclosing_construct(first).is_some_and(|construct| construct.merge == second);
    role == Role::Plain
        && first.index() != 0
        // A case of a switch cannot also be the end of a construct around that.
        && (ends_own_construct || cfg_edit::branches_to(editor, block).all(|branch| branch.op() != Op::Switch))
        && (ends_own_construct && is_uniform_with_merge(editor, flow, first)
            || !editor.block_insts(block).any(|inst| convergence::is_sensitive(editor, inst)))
}

/// Whether all invocations that reach the end of the construct around `node` come through it together.
fn is_uniform_with_merge(editor: &Editor, flow: &ControlFlow, node: Node) -> bool {
    flow.enclosing_construct(node).is_some_and(|construct| {
        !construct.is_loop() && editor.terminator(flow.block(construct.header)).op() == Op::BranchConditional
    })
}

/// Appends `second` to `first`, which ends in a branch to it. A loop's merge instruction stays last but one.
pub(super) fn join(editor: &mut Editor, first: Block, second: Block) {
    cfg_edit::resolve_lone_phis(editor, second);
    let merge = editor.merge_inst(first).map(Inst::from);
    editor.remove(editor.terminator(first).handle());
    editor.join_blocks(first, second);
    if let Some(merge) = merge {
        editor.move_to(merge, At::Before(editor.terminator(first).handle()));
    }
}
