//! Edits of the control-flow graph and of calls that both the fuzzer and the reducer make.
//!
//! Each checks first, and changes nothing if it does not apply.

use spirv_kit_ir::grammar::{Decoration, ExtInstSet, Op, ShaderDebugOp, StorageClass};
use spirv_kit_ir::{At, Block, Editor, Function, Id, Inst, InstBuilder, InstRef, Module, Node, Type, Use, view};

use crate::{Map, Set, require};

/// Only functions up to this many instructions are inlined.
const INLINE_LIMIT: usize = 400;

/// Whether a type is a scalar or vector that any instruction, variable or parameter may have.
pub(crate) fn is_plain(module: &Module, ty: Id) -> bool {
    module.component_count(ty) <= 4
        && matches!(
            module.ty(module.component_type(ty)),
            Type::Bool | Type::Int { width: 32 | 64, .. } | Type::Float { width: 32 | 64, encoding: None, .. }
        )
}

pub(crate) fn heads_loop(module: &Module, block: Block) -> bool {
    module.merge_inst(block).is_some_and(|merge| merge.op() == Op::LoopMerge)
}

/// The instructions from `first` to the end of its block.
pub(crate) fn rest_of_block(first: InstRef<'_>) -> impl Iterator<Item = InstRef<'_>> {
    std::iter::successors(Some(first), move |inst| inst.next().filter(|next| next.block() == first.block()))
}

/// Whether `inst` can start a block of its own.
pub(crate) fn can_split_before(inst: InstRef<'_>) -> bool {
    let module = inst.module();
    let definition = (ExtInstSet::ShaderDebugInfo, ShaderDebugOp::DebugFunctionDefinition.0);
    let mut moved_sampled_images = Set::new();
    let stays = |later: InstRef<'_>| {
        if later.op() == Op::SampledImage {
            moved_sampled_images.insert(later.id());
        }
        // A sampled image must be made in the block that uses it.
        let is_cut_off = |def: InstRef<'_>| {
            def.op() == Op::SampledImage && def.block() == inst.block() && !moved_sampled_images.contains(&def.id())
        };
        matches!(later.op(), Op::Label | Op::Phi | Op::Variable | Op::UntypedVariableKHR)
            || later.ext_inst() == Some(definition)
            || later.id_operands().filter_map(|(_, id)| module.def(id)).any(is_cut_off)
    };
    // The back edge must go on reaching the `OpLoopMerge`, and a merge instruction must stay with its branch.
    inst.block().is_some_and(|block| !heads_loop(module, block))
        && inst.previous().is_some_and(|before| before.op() != Op::SelectionMerge)
        && !rest_of_block(inst).any(stays)
}

/// Joins `block` and the block that it alone leads to.
pub(crate) fn join_successor(editor: &mut Editor, block: Block) -> Option<()> {
    let branch = editor.terminator(block).handle();
    let label = editor.inst(branch).view::<view::Branch>()?.target_label;
    let next = editor.block_named(label).filter(|&next| next != block)?;
    require(editor.merge_inst(block).is_none() && !heads_loop(editor, next))?;
    require(editor.users(label).filter(|user| user.op() != Op::Phi).count() == 1)?;
    // With one predecessor, each phi has one edge.
    let only_value = |phi: InstRef<'_>| Some((phi.handle(), phi.phi_edges().next()?.0));
    for (phi, value) in Vec::from_iter(editor.phis(next).filter_map(only_value)) {
        editor.replace(phi, value);
    }
    editor.remove(branch);
    editor.join_blocks(block, next);
    Some(())
}

/// The calls of a function, if nothing else knows it.
pub(crate) fn all_calls(editor: &Editor, function: Function) -> Option<Vec<Inst>> {
    let id = editor.function_def(function).id();
    require(!editor.has_decoration(id, Decoration::LinkageAttributes))?;
    let as_call = |place: Use<'_>| {
        let is_callee = place.user.op() == Op::FunctionCall && place.operand == Some(view::FunctionCall::FUNCTION);
        is_callee.then_some(place.user.handle())
    };
    editor.uses(id).map(as_call).collect()
}

/// Gives a function the type that its result and parameters now have.
pub(crate) fn restate_type(editor: &mut Editor, function: Function) {
    let parameters: Vec<Id> = editor.parameters(function).map(InstRef::ty).collect();
    let ty = editor.function_type(editor.function_def(function).ty(), &parameters);
    editor.set_operand(editor.function_def(function).handle(), view::Function::FUNCTION_TYPE, ty);
}

pub(crate) fn change_operands(editor: &mut Editor, inst: Inst, change: impl FnOnce(&mut Vec<u32>)) {
    let mut operands = editor.inst(inst).operands().to_vec();
    change(&mut operands);
    editor.rewrite(inst, editor.inst(inst).op(), operands);
}

/// Copies an instruction and its decorations, with the ids that `names` has replaced.
pub(crate) fn copy(editor: &mut Editor, at: At, original: Inst, names: &Map<Id, Id>) -> Inst {
    let id = editor.inst(original).id();
    let copy = editor.add_copy(at, original, |id| names.get(&id).copied().unwrap_or(id));
    if let Some(&new) = names.get(&id) {
        editor.copy_decorations(id, new);
    }
    copy
}

/// A new id for the result of each of `insts`.
pub(crate) fn fresh_names(editor: &mut Editor, insts: &[Inst]) -> Map<Id, Id> {
    insts.iter().filter_map(|&inst| Some((editor.inst(inst).id().present()?, editor.fresh_id()))).collect()
}

/// Puts the body of a function whose only way out is at its end in the place of `call`.
pub(crate) fn inline(editor: &mut Editor, call: Inst) -> Option<()> {
    let view::FunctionCall { inst, function, arguments, .. } = editor.inst(call).view()?;
    require(can_split_before(inst))?;
    let block = inst.block()?;
    let caller = inst.function()?;
    let callee = editor.function_named(function)?;
    let arguments = arguments.to_vec();
    let entry = editor.entry_block(caller)?;
    let body: Vec<Inst> = editor.function_insts(callee).filter(|inst| inst.block().is_some()).map(Inst::from).collect();
    let flow = editor.control_flow(callee);
    let exits: Vec<Node> = flow.nodes().filter(|&node| flow.successors(node).is_empty()).collect();
    let &[exit] = &exits[..] else { return None };
    let end = editor.terminator(flow.block(exit));
    require(matches!(end.op(), Op::Return | Op::ReturnValue))?;
    let result = end.view::<view::ReturnValue>().map(|returned| returned.value);
    let end = end.handle();
    require(
        callee != caller
            && body.len() <= INLINE_LIMIT
            && flow.is_reachable(exit)
            && flow.enclosing_construct(exit).is_none(),
    )?;
    require(body.iter().all(|&inst| !editor.inst(inst).is_debug_info() && editor.location(inst).scope.is_none()))?;
    require(result.is_some() || !editor.is_used(editor.inst(call).id()))?;

    let mut names = fresh_names(editor, &body);
    names.extend(editor.parameters(callee).map(InstRef::id).zip(arguments));
    let tail = editor.split_block(block, call);
    let mut current = block;
    let first_label = names[&editor.inst(body[0]).id()];
    editor.at(At::EndOf(block)).branch(first_label);
    let tail_label = editor.label(tail);
    for original in body {
        let inst = editor.inst(original);
        let id = inst.id();
        match inst.op() {
            Op::Label => current = editor.add_block_before(tail, names[&id]),
            Op::Variable => {
                // Variables belong in the entry block, but the call may run many times, so the initializer becomes a store.
                let initializer = inst.fields::<view::Variable>().initializer;
                let variable = copy(editor, editor.after_label(entry), original, &names);
                editor.rewrite(variable, Op::Variable, StorageClass::Function);
                if let Some(value) = initializer {
                    editor.at(At::EndOf(current)).store(names[&id], value);
                }
            }
            _ if original == end => _ = editor.at(At::EndOf(current)).branch(tail_label),
            _ => _ = copy(editor, At::EndOf(current), original, &names),
        }
    }
    match result {
        Some(result) => editor.replace(call, names.get(&result).copied().unwrap_or(result)),
        None => editor.remove(call),
    }
    Some(())
}
