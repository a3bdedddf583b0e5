//! Cuts in control flow. Each changes a branch, and `tidy` then removes what that has cut off.

use super::cuts::Cut;
use super::erase::{Eraser, is_code};
use crate::prelude::*;

/// Gives a block another terminator, and no merge instruction.
fn end_with(eraser: &mut Eraser, block: Block, op: Op, operand: Option<Id>) {
    let editor = &mut eraser.editor;
    editor.merge_inst(block).map(Inst::from).into_iter().for_each(|merge| editor.remove(merge));
    editor.rewrite(editor.terminator(block).handle(), op, Vec::from_iter(operand));
    eraser.reshaped.push(editor.function_of(block));
}

fn end_with_return(eraser: &mut Eraser, block: Block) {
    let ty = eraser.editor.function_def(eraser.editor.function_of(block)).ty();
    let value = (eraser.editor.ty(ty) != Type::Void).then(|| eraser.editor.undef(ty));
    end_with(eraser, block, if value.is_some() { Op::ReturnValue } else { Op::Return }, value);
}

pub(super) fn empty_function(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let entry = eraser.editor.entry_block(eraser.editor.inst(cut.inst).function()?)?;
    end_with_return(eraser, entry);
    eraser.editor.block_insts(entry).handles().into_iter().rev().for_each(|inst| eraser.erase(inst));
    Some(())
}

pub(super) fn return_early(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    end_with_return(eraser, eraser.editor.inst(cut.inst).block()?);
    Some(())
}

pub(super) fn skip_construct(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let merge = eraser.editor.inst(cut.inst);
    end_with(eraser, merge.block()?, Op::Branch, Some(merge.id_at(0)));
    Some(())
}

/// Puts all the code of a construct, or of a function, in its first block.
pub(super) fn flatten(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let function = eraser.editor.inst(cut.inst).function()?;
    let (flow, header) = (eraser.editor.control_flow(function), eraser.editor.inst(cut.inst).block());
    let nodes: Vec<Node> = match header {
        Some(header) => flow.construct(flow.node(header)?)?.nodes().collect(),
        None => flow.nodes().collect(),
    };
    let first = flow.block(*nodes.first()?);
    match header {
        Some(_) => skip_construct(eraser, cut)?,
        None => end_with_return(eraser, first),
    }
    for &node in &nodes[1..] {
        let code = eraser.editor.block_insts(flow.block(node)).filter(|&inst| is_code(inst) && inst.op() != Op::Phi);
        for inst in Vec::from_iter(code.map(Inst::from)) {
            eraser.editor.move_to(inst, eraser.editor.before_exit(first));
        }
    }
    Some(())
}

/// Moves the code of a function that nothing calls to the first entry point.
pub(super) fn adopt(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let (editor, orphan) = (&eraser.editor, eraser.editor.inst(cut.inst).function()?);
    let home = editor.entry_block(editor.function_named(editor.entry_points().next()?.entry_point)?)?;
    let block = editor.entry_block(orphan).filter(|&block| editor.next_block(block).is_none())?;
    Vec::from_iter(editor.parameters(orphan).map(Inst::from)).into_iter().for_each(|parameter| eraser.erase(parameter));
    let editor = &mut eraser.editor;
    for inst in Vec::from_iter(editor.block_insts(block).filter(|&inst| is_code(inst)).map(Inst::from)) {
        editor.move_to(
            inst,
            if editor.inst(inst).op() == Op::Variable { editor.after_label(home) } else { editor.before_exit(home) },
        );
    }
    editor.remove_function(orphan);
    Some(())
}

pub(super) fn take_branch(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let (editor, branch) = (&eraser.editor, eraser.editor.inst(cut.inst));
    let (block, target) = (branch.block()?, branch.targets().nth(cut.way)?);
    if crate::surgery::heads_loop(editor, block) {
        eraser.reshaped.push(editor.function_of(block));
        eraser.editor.rewrite(cut.inst, Op::Branch, target);
    } else {
        end_with(eraser, block, Op::Branch, Some(target));
    }
    Some(())
}

/// Sends a loop's back edge to its merge block. A test in the header becomes a selection.
pub(super) fn run_once(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let editor = &mut eraser.editor;
    let (header, exit) = (editor.inst(cut.inst).block()?, editor.inst(cut.inst).id_at(0));
    let flow = editor.control_flow(editor.function_of(header));
    let own = flow.construct(flow.node(header)?)?;
    let latch = flow.block(*flow.predecessors(own.header).iter().find(|&&node| own.contains(node))?);
    match editor.terminator(header).op() {
        Op::Branch => editor.remove(cut.inst),
        _ => editor.rewrite(cut.inst, Op::SelectionMerge, (exit, SelectionControl::None)),
    }
    end_with(eraser, latch, Op::Branch, Some(exit));
    Some(())
}

/// Removes the blocks that control cannot reach, empties those that a merge instruction names, and mends the phis.
pub(super) fn tidy(eraser: &mut Eraser, function: Function) {
    let flow = eraser.editor.control_flow(function);
    // For a continue target, the header that it must lead back to.
    let mut stubs = Map::<Node, Option<Id>>::new();
    for construct in flow.reachable_nodes().filter_map(|node| flow.construct(node)) {
        stubs.entry(construct.merge).or_default();
        stubs.extend(construct.continue_target.map(|target| (target, Some(flow.label(construct.header)))));
    }
    let lost: Vec<Node> = flow.nodes().filter(|&node| !flow.is_reachable(node)).collect();
    for &node in &lost {
        eraser.editor.block_insts(flow.block(node)).handles().into_iter().rev().for_each(|inst| eraser.erase(inst));
    }
    let editor = &mut eraser.editor;
    for node in lost {
        let end = editor.terminator(flow.block(node)).handle();
        match stubs.get(&node) {
            Some(Some(header)) => editor.rewrite(end, Op::Branch, header),
            Some(None) => editor.rewrite(end, Op::Unreachable, ()),
            None => editor.remove_block(flow.block(node)),
        }
    }
    let flow = editor.control_flow(function);
    for node in flow.nodes() {
        for phi in Vec::from_iter(editor.phis(flow.block(node)).map(Inst::from)) {
            let known: Map<Id, Id> = editor.inst(phi).phi_edges().map(|(value, source)| (source, value)).collect();
            let edge = |&source: &Node| {
                let value = known.get(&flow.label(source)).copied();
                [value.unwrap_or_else(|| editor.undef(editor.inst(phi).ty())), flow.label(source)]
            };
            let edges: Vec<[Id; 2]> = flow.predecessors(node).iter().map(edge).collect();
            editor.rewrite(phi, Op::Phi, edges);
        }
    }
}
