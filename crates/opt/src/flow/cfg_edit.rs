//! CFG editing: small changes to blocks and edges that keep the phis right.

use spirv_kit_grammar::{LoopControl, SelectionControl};

use crate::prelude::*;

/// The phis of a block, in a list that outlives changes.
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

/// Adds edges to a phi, each as a value and a label.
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
        let first_value = editor.inst(phi).phi_edges().next().map(|(value, _)| value);
        let value = first_value.filter(|&value| value != editor.inst(phi).id());
        let value = value.unwrap_or_else(|| editor.undef(editor.inst(phi).ty()));
        editor.forward(phi, value);
    }
}

/// Sends the branches to `target` from the blocks that `is_source` accepts through a new block, and gives that block.
pub(crate) fn merge_predecessors(editor: &mut Editor, target: Block, is_source: impl Fn(Block) -> bool) -> Block {
    let old = editor.label(target);
    let new = editor.fresh_id();
    let block = editor.add_block_before(target, new);
    editor.replace_uses_if(old, new, |place| place.user.op().is_branch() && place.user.block().is_some_and(&is_source));
    for phi in phi_handles(editor, target) {
        // The values of the moved edges meet in a phi of the new block.
        let edges = editor.inst(phi).phi_edges();
        let (moved, kept): (Vec<_>, Vec<_>) =
            edges.partition(|&(_, source)| editor.block_named(source).is_some_and(&is_source));
        let ty = editor.inst(phi).ty();
        let value = match moved[..] {
            [] => editor.undef(ty),
            _ => editor.at(At::EndOf(block)).phi(ty, &moved),
        };
        editor.rewrite(phi, Op::Phi, (kept, value, new));
    }
    editor.at(At::EndOf(block)).branch(old);
    block
}

/// Adds a block through which alone a loop is entered. If the header also ends a construct, that block now does.
pub(crate) fn add_preheader(editor: &mut Editor, header: Block, latch: Block) -> Block {
    let preheader = merge_predecessors(editor, header, |block| block != latch);
    let names_it = |user: InstRef<'_>| user.is::<view::AnyMerge>() && user.block() != Some(header);
    editor.replace_uses_if(editor.label(header), editor.label(preheader), |place| names_it(place.user));
    if branches_to(editor, preheader).nth(1).is_none() {
        resolve_lone_phis(editor, preheader);
    }
    preheader
}

/// Makes `header`, which lacks a terminator, head a loop that runs `body` once and that `merge` can be a break from.
pub(crate) fn open_single_iteration_loop(editor: &mut Editor, header: Block, body: Id, merge: Id) {
    let label = editor.label(header);
    let never = editor.fresh_id();
    editor.at(At::EndOf(header)).loop_merge(merge, never, LoopControl::None.into());
    editor.at(At::EndOf(header)).branch(body);
    // A loop must have a continue target with a back edge, even if nothing reaches it.
    let stub = editor.add_block_after(header, never);
    editor.at(At::EndOf(stub)).branch(label);
}

/// Leaves only the phis and the merge instruction in a loop's header. The rest goes to a new block after it.
pub(crate) fn empty_loop_header(editor: &mut Editor, header: Block) {
    let Some(merge) = editor.merge_inst(header).and_then(InstRef::view::<view::LoopMerge>) else { return };
    let view::LoopMerge { merge_block: exit, continue_target, .. } = merge;
    let merge = merge.inst.handle();
    let last_phi = editor.phis(header).last().or(editor.def(editor.label(header)));
    let Some(first) = last_phi.and_then(InstRef::next).map(Inst::from) else { return };
    let body = editor.split_block(header, first);
    let label = editor.label(body);
    editor.move_to(merge, At::EndOf(header));
    editor.at(At::EndOf(header)).branch(label);
    // In a loop of one block, the back edge has moved to the new block.
    if continue_target == editor.label(header) {
        editor.set_operand(merge, view::LoopMerge::CONTINUE_TARGET, label);
        return;
    }
    let branch = editor.terminator(body);
    if branch.op() == Op::BranchConditional && branch.targets().all(|to| to != exit && to != continue_target) {
        // Its two sides never meet again inside the loop, yet a choice between them needs a merge block.
        let at = At::Before(branch.handle());
        let never = editor.fresh_id();
        editor.at(at).selection_merge(never, SelectionControl::None);
        let stub = editor.add_block_after(body, never);
        editor.at(At::EndOf(stub)).unreachable();
    }
}
