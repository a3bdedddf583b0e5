//! Transformations of blocks and branches.

use spirv_kit_ir::grammar::{Op, OpClass, StorageClass};
use spirv_kit_ir::{At, Block, Construct, Id, InstBuilder, InstRef, Module, Node, Type, view};

use super::Site;
use crate::cfg_editing::{can_split_before, change_operands, is_plain, rest_of_block};
use crate::require;

/// A value is traced back through at most this many instructions.
const SEARCH_DEPTH: usize = 6;

pub(super) fn split_block(site: &mut Site<'_>) -> Option<()> {
    let tail = site.split()?;
    site.jump(site.block, tail);
    Some(())
}

/// Puts the site's block after the next one.
pub(super) fn permute_blocks(site: &mut Site<'_>) -> Option<()> {
    let next = site.editor.next_block(site.block)?;
    let next_node = site.flow.node(next)?;
    // A block must come before those that it dominates.
    require(site.flow.is_reachable(next_node) && !site.flow.dominates(site.node, next_node))?;
    let editor = &mut *site.editor;
    let block = site.block;
    let label = editor.fresh_id();
    let moved = editor.add_block_after(next, label);
    editor.block_insts(block).handles().into_iter().for_each(|inst| editor.move_to(inst, At::EndOf(moved)));
    editor.replace_uses(editor.label(block), label);
    editor.remove_block(block);
    Some(())
}

/// Adds an open block that never runs, and gives it with the block at which the code goes on.
fn add_dead_block(site: &mut Site<'_>) -> Option<[Block; 2]> {
    let tail = site.split()?;
    let dead = site.block_before(tail);
    site.branch_always(tail, dead, tail);
    Some([dead, tail])
}

pub(super) fn dead_block(site: &mut Site<'_>) -> Option<()> {
    let [dead, tail] = add_dead_block(site)?;
    site.jump(dead, tail);
    Some(())
}

/// A break or continue that is never taken.
pub(super) fn dead_jump(site: &mut Site<'_>, target_of: fn(Construct) -> Option<Node>) -> Option<()> {
    let flow = site.flow.clone();
    let node = site.node;
    let around = flow.enclosing_loop(node).filter(|_| !flow.is_in_continue(node))?;
    let target = target_of(around).filter(|&target| target != around.header && flow.is_reachable(target))?;
    // Every value that reaches the target must still do so.
    let stays_in_block = |inst: InstRef<'_>| {
        let mut users = site.editor.uses(inst.id()).chain(site.editor.mentions(inst.id()));
        users.all(|place| place.user.block() == Some(site.block))
    };
    require(flow.dominates(flow.dominators().parent(target)?, node))?;
    require(flow.dominators().parent(target) != Some(node) || rest_of_block(site.inst()).all(stays_in_block))?;
    let target = flow.block(target);
    let phis: Vec<_> = site.editor.phis(target).map(|phi| (phi.handle(), phi.ty())).collect();
    require(phis.iter().all(|&(_, ty)| is_plain(site.editor, ty)))?;
    let [dead, _] = add_dead_block(site)?;
    site.jump(dead, target);
    for (phi, ty) in phis {
        let edge = [site.editor.null_constant(ty).0, site.editor.label(dead).0];
        change_operands(site.editor, phi, |edges| edges.extend(edge));
    }
    Some(())
}

pub(super) fn dead_return(site: &mut Site<'_>) -> Option<()> {
    let ty = site.editor.function_def(site.function).ty();
    let has_value = site.editor.ty(ty) != Type::Void;
    require(!site.flow.is_in_continue(site.node) && (!has_value || is_plain(site.editor, ty)))?;
    let [dead, _] = add_dead_block(site)?;
    if has_value {
        let zero = site.editor.null_constant(ty);
        site.editor.at(At::EndOf(dead)).return_value(zero);
    } else {
        site.editor.at(At::EndOf(dead)).return_void();
    }
    Some(())
}

/// After a store, another to the same place that never runs.
pub(super) fn dead_store(site: &mut Site<'_>) -> Option<()> {
    let store = site.inst;
    let ty = site.editor.type_of(site.inst().view::<view::Store>()?.object);
    let next = site.inst().next()?.handle();
    require(is_plain(site.editor, ty))?;
    site.inst = next;
    let [dead, tail] = add_dead_block(site)?;
    let copy = site.editor.add_copy(At::EndOf(dead), store, |id| id);
    let zero = site.editor.null_constant(ty);
    site.editor.set_operand(copy, view::Store::OBJECT, zero);
    site.jump(dead, tail);
    Some(())
}

/// Moves the site to its block's two-way branch, and gives the condition and the targets.
fn two_way_branch(site: &mut Site<'_>) -> Option<[Id; 3]> {
    let branch = site.editor.terminator(site.block).view::<view::BranchConditional>()?;
    site.inst = branch.inst.handle();
    Some([branch.condition, branch.true_label, branch.false_label])
}

pub(super) fn swap_branch(site: &mut Site<'_>) -> Option<()> {
    let [condition, if_true, if_false] = two_way_branch(site)?;
    let boolean = site.editor.type_of(condition);
    let opposite = site.code().logical_not(boolean, condition);
    site.editor.rewrite(site.inst, Op::BranchConditional, [opposite, if_false, if_true]);
    Some(())
}

pub(super) fn branch_to_switch(site: &mut Site<'_>) -> Option<()> {
    let [condition, if_true, if_false] = two_way_branch(site)?;
    let flow = site.flow.clone();
    let own = flow.construct(site.node).filter(|own| own.continue_target.is_none())?;
    let is_case = |&node: &Node| node == own.merge || own.contains(node) && flow.predecessors(node).len() == 1;
    // Cases may meet only at the merge block.
    let is_in_a_case = |node| flow.successors(site.node).iter().any(|&case| flow.dominates(case, node));
    require(own.nodes().skip(1).all(is_in_a_case))?;
    // A break from an outer switch could not cross this one.
    let mut outer =
        std::iter::successors(flow.enclosing_construct(site.node), |inner| flow.enclosing_construct(inner.header));
    require(
        flow.successors(site.node).iter().all(is_case)
            && outer.all(|outer| site.editor.terminator(flow.block(outer.header)).op() != Op::Switch),
    )?;
    let [one, zero] = [1, 0].map(|number| site.editor.u32_constant(number));
    let uint = site.editor.type_of(one);
    let selector = site.code().select(uint, condition, one, zero);
    site.editor.rewrite(site.inst, Op::Switch, (selector, if_false, 1, if_true));
    Some(())
}

/// Whether a value surely is defined. To select by one that is not is harmless, but to branch on it is not.
fn is_defined(module: &Module, id: Id, depth: usize) -> bool {
    let Some(def) = module.def(id).filter(|_| depth > 0) else { return false };
    let is_total = match def.op() {
        Op::Variable => {
            matches!(
                def.fields::<view::Variable>().storage_class,
                StorageClass::Input | StorageClass::Uniform | StorageClass::PushConstant
            )
        }
        Op::AccessChain => {
            def.fields::<view::AccessChain>().indexes.iter().all(|&index| module.op_of(index) == Op::Constant)
        }
        Op::Load
        | Op::CompositeExtract
        | Op::CopyObject
        | Op::IAdd
        | Op::ISub
        | Op::IMul
        | Op::FAdd
        | Op::FSub
        | Op::FMul => true,
        op => op.class() == OpClass::RelationalAndLogical || op.is_constant() && op != Op::SpecConstantOp,
    };
    is_total && def.id_operands().all(|(_, operand)| is_defined(module, operand, depth - 1))
}

pub(super) fn select_to_branch(site: &mut Site<'_>) -> Option<()> {
    let view::Select { inst, condition, object_1: if_true, object_2: if_false, .. } = site.inst().view()?;
    require(site.editor.value_type(condition) == Type::Bool)?;
    require(is_plain(site.editor, inst.ty()) && can_split_before(inst))?;
    require(is_defined(site.editor, condition, SEARCH_DEPTH))?;
    let tail = site.split()?;
    let side = site.block_before(tail);
    site.branch(condition, [side, tail], tail);
    site.jump(side, tail);
    let edges = [if_true, site.editor.label(side), if_false, site.editor.label(site.block)];
    site.editor.rewrite(site.inst, Op::Phi, edges);
    Some(())
}

/// Asks for, or against, unrolling, flattening or inlining. Those are the two lowest bits of each mask.
pub(super) fn change_hint(site: &mut Site<'_>) -> Option<()> {
    let inst = site.editor.merge_inst(site.block).unwrap_or(site.editor.function_def(site.function));
    let index = match inst.op() {
        Op::LoopMerge => view::LoopMerge::LOOP_CONTROL,
        Op::SelectionMerge => view::SelectionMerge::SELECTION_CONTROL,
        _ => view::Function::FUNCTION_CONTROL,
    };
    let mask = inst.word_at(index);
    let inst = inst.handle();
    let hint = site.pick(3);
    // A mask with any higher bit says more than a hint, and may have parameters.
    require(mask < 4 && mask != hint)?;
    site.editor.set_literal(inst, index, hint);
    Some(())
}
