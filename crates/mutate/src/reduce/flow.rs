//! Cuts in control flow. Each changes a branch, and `tidy` then removes what that has cut off.

use spirv_kit_ir::grammar::{Op, SelectionControl};
use spirv_kit_ir::{Block, Function, Id, Inst, Node, Type, view};

use super::cuts::Cut;
use super::erase::{Eraser, is_code};
use crate::Map;
use crate::cfg_editing::heads_loop;

/// Gives a block another terminator, and no merge instruction.
fn end_with(eraser: &mut Eraser, block: Block, op: Op, operand: Option<Id>) {
    let editor = &mut eraser.editor;
    if let Some(merge) = editor.merge_inst(block) {
        editor.remove(merge.handle());
    }
    editor.rewrite(editor.terminator(block).handle(), op, Vec::from_iter(operand));
    eraser.reshaped.push(editor.function_of(block));
}

fn end_with_return(eraser: &mut Eraser, block: Block) {
    let ty = eraser.editor.function_def(eraser.editor.function_of(block)).ty();
    let value = (eraser.editor.ty(ty) != Type::Void).then(|| eraser.editor.undef(ty));
    end_with(eraser, block, if value.is_some() { Op::ReturnValue } else { Op::Return }, value);
}

/// Erases all of a block but its terminator. Users go first, so that few values have to become undefined.
fn erase_block(eraser: &mut Eraser, block: Block) {
    for inst in eraser.editor.block_insts(block).handles().into_iter().rev() {
        eraser.erase(inst);
    }
}

pub(super) fn empty_function(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let entry = eraser.editor.entry_block(eraser.editor.inst(cut.inst).function()?)?;
    end_with_return(eraser, entry);
    erase_block(eraser, entry);
    Some(())
}

pub(super) fn return_early(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    end_with_return(eraser, eraser.editor.inst(cut.inst).block()?);
    Some(())
}

pub(super) fn skip_construct(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let merge = eraser.editor.inst(cut.inst);
    end_with(eraser, merge.block()?, Op::Branch, Some(merge.view::<view::AnyMerge>()?.merge_block));
    Some(())
}

/// Puts all the code of a construct, or of a function, in its first block.
pub(super) fn flatten(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let function = eraser.editor.inst(cut.inst).function()?;
    let flow = eraser.editor.control_flow(function);
    let header = eraser.editor.inst(cut.inst).block();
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
    let editor = &eraser.editor;
    let orphan = eraser.editor.inst(cut.inst).function()?;
    let home = editor.entry_block(editor.function_named(editor.entry_points().next()?.entry_point)?)?;
    let block = editor.entry_block(orphan).filter(|&block| editor.next_block(block).is_none())?;
    for parameter in Vec::from_iter(editor.parameters(orphan).map(Inst::from)) {
        eraser.erase(parameter);
    }
    let editor = &mut eraser.editor;
    for inst in Vec::from_iter(editor.block_insts(block).filter(|&inst| is_code(inst)).map(Inst::from)) {
        let is_variable = editor.inst(inst).op() == Op::Variable;
        let place = if is_variable { editor.after_label(home) } else { editor.before_exit(home) };
        editor.move_to(inst, place);
    }
    editor.remove_function(orphan);
    Some(())
}

pub(super) fn take_branch(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let editor = &eraser.editor;
    let branch = eraser.editor.inst(cut.inst);
    let block = branch.block()?;
    let target = branch.targets().nth(cut.way)?;
    if heads_loop(editor, block) {
        // The back edge still needs the `OpLoopMerge`.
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
    let header = editor.inst(cut.inst).block()?;
    let exit = editor.inst(cut.inst).view::<view::AnyMerge>()?.merge_block;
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

/// A block that must stay even if nothing reaches it, because a merge instruction names it.
enum Stub {
    MergeBlock,
    /// It must lead back to its loop's header.
    ContinueTarget {
        header: Id,
    },
}

/// Removes the blocks that control cannot reach, empties those that a merge instruction names, and updates the phis.
pub(super) fn tidy(eraser: &mut Eraser, function: Function) {
    let flow = eraser.editor.control_flow(function);
    let mut stubs = Map::<Node, Stub>::new();
    for construct in flow.reachable_nodes().filter_map(|node| flow.construct(node)) {
        stubs.entry(construct.merge).or_insert(Stub::MergeBlock);
        if let Some(target) = construct.continue_target {
            stubs.insert(target, Stub::ContinueTarget { header: flow.label(construct.header) });
        }
    }
    let lost: Vec<Node> = flow.nodes().filter(|&node| !flow.is_reachable(node)).collect();
    for &node in &lost {
        erase_block(eraser, flow.block(node));
    }
    let editor = &mut eraser.editor;
    for node in lost {
        let end = editor.terminator(flow.block(node)).handle();
        match stubs.get(&node) {
            Some(Stub::ContinueTarget { header }) => editor.rewrite(end, Op::Branch, header),
            Some(Stub::MergeBlock) => editor.rewrite(end, Op::Unreachable, ()),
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
