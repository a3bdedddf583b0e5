//! Small changes to edges that keep the phis right.

use crate::prelude::*;

pub(crate) fn phi_handles(module: &Module, block: Block) -> SmallVec<[Inst; 8]> {
    module.phis(block).map(Inst::from).collect()
}

/// The value that a phi takes when control comes from the label `source`.
pub(crate) fn incoming(phi: InstRef<'_>, source: Id) -> Option<Id> {
    phi.phi_edges().find(|&(_, from)| from == source).map(|(value, _)| value)
}

/// The branches that can go to `block`, once for each time that they name it.
pub(crate) fn branches_to(editor: &Editor, block: Block) -> impl Iterator<Item = InstRef<'_>> + Clone {
    editor.users(editor.label(block)).filter(|user| user.op().is_branch())
}

/// Adds edges to a phi.
pub(crate) fn extend_phi(editor: &mut Editor, phi: Inst, edges: &[Id]) {
    let operands = (editor.inst(phi).operands(), edges).to_words();
    editor.rewrite(phi, Op::Phi, operands);
}

/// Gives each phi of `block` that lacks one an edge from `source`, with an undefined value.
pub(crate) fn add_undefined_edge(editor: &mut Editor, block: Block, source: Id) {
    for phi in phi_handles(editor, block) {
        if incoming(editor.inst(phi), source).is_none() {
            let undefined = editor.undef(editor.inst(phi).ty());
            extend_phi(editor, phi, &[undefined, source]);
        }
    }
}

/// Removes the phi edges of `block` that no branch stands behind, and the phis that are left without a choice.
pub(crate) fn drop_stale_edges(editor: &mut Editor, block: Block) {
    if editor.phis(block).next().is_none() {
        return;
    }
    let sources: Set<Id> =
        branches_to(editor, block).filter_map(InstRef::block).map(|from| editor.label(from)).collect();
    editor.retain_phi_edges(block, |source| sources.contains(&source));
    if sources.len() <= 1 {
        resolve_lone_phis(editor, block);
    }
}

/// Replaces the phis of a block with at most one predecessor by their values.
pub(crate) fn resolve_lone_phis(editor: &mut Editor, block: Block) {
    for phi in phi_handles(editor, block) {
        let value = editor.inst(phi).id_at(0).present().filter(|&value| value != editor.inst(phi).id());
        let value = value.unwrap_or_else(|| editor.undef(editor.inst(phi).ty()));
        editor.forward(phi, value);
    }
}

/// Sends the branches to `target` from the blocks that `is_source` accepts through a new block, and gives that block.
pub(crate) fn funnel(editor: &mut Editor, target: Block, is_source: impl Fn(Block) -> bool) -> Block {
    let (old, new) = (editor.label(target), editor.fresh_id());
    let block = editor.add_block_before(target, new);
    editor.replace_uses_if(old, new, |place| place.user.op().is_branch() && place.user.block().is_some_and(&is_source));
    for phi in phi_handles(editor, target) {
        let edges = editor.inst(phi).phi_edges().map(|(value, source)| [value, source]);
        let (moved, kept): (Vec<_>, Vec<_>) =
            edges.partition(|edge| editor.block_named(edge[1]).is_some_and(&is_source));
        let ty = editor.inst(phi).ty();
        let value = match moved[..] {
            [] => editor.undef(ty),
            _ => editor.add_value(At::EndOf(block), Op::Phi, ty, moved),
        };
        editor.rewrite(phi, Op::Phi, (kept, value, new));
    }
    editor.add(At::EndOf(block), Op::Branch, old);
    block
}

/// Adds a block through which alone a loop is entered. If the header also ends a construct, that block now does.
pub(crate) fn add_preheader(editor: &mut Editor, header: Block, latch: Block) -> Block {
    let preheader = funnel(editor, header, |block| block != latch);
    let names_it =
        |user: InstRef<'_>| matches!(user.op(), Op::SelectionMerge | Op::LoopMerge) && user.block() != Some(header);
    editor.replace_uses_if(editor.label(header), editor.label(preheader), |place| names_it(place.user));
    if branches_to(editor, preheader).nth(1).is_none() {
        resolve_lone_phis(editor, preheader);
    }
    preheader
}

/// Makes `header`, which lacks a terminator, head a loop that runs `body` once and that `merge` can be a break from.
pub(crate) fn open_single_turn_loop(editor: &mut Editor, header: Block, body: Id, merge: Id) {
    let (label, never) = (editor.label(header), editor.fresh_id());
    editor.add(At::EndOf(header), Op::LoopMerge, (merge, never, LoopControl::None));
    editor.add(At::EndOf(header), Op::Branch, body);
    let stub = editor.add_block_after(header, never);
    editor.add(At::EndOf(stub), Op::Branch, label);
}

/// Leaves only the phis and the merge instruction in a loop's header. The rest goes to a new block after it.
pub(crate) fn empty_loop_header(editor: &mut Editor, header: Block) {
    let Some(merge) = editor.merge_inst(header).filter(|merge| merge.op() == Op::LoopMerge) else { return };
    let ([exit, continue_target], merge) = (merge.ids(), merge.handle());
    let last_phi = editor.phis(header).last().or(editor.def(editor.label(header)));
    let Some(first) = last_phi.and_then(InstRef::next).map(Inst::from) else { return };
    let body = editor.split_block(header, first);
    let label = editor.label(body);
    editor.move_to(merge, At::EndOf(header));
    editor.add(At::EndOf(header), Op::Branch, label);
    if continue_target == editor.label(header) {
        editor.set_operand(merge, 1, label);
        return;
    }
    let branch = editor.terminator(body);
    if branch.op() == Op::BranchConditional && branch.targets().all(|to| to != exit && to != continue_target) {
        // Its two sides never meet again inside the loop, yet a choice between them needs a merge block.
        let (at, never) = (At::Before(branch.handle()), editor.fresh_id());
        editor.add(at, Op::SelectionMerge, (never, SelectionControl::None));
        let stub = editor.add_block_after(body, never);
        editor.add(At::EndOf(stub), Op::Unreachable, ());
    }
}
