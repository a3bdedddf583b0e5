//! Changes that both the fuzzer and the reducer make. Each checks first, and changes nothing if it does not apply.

use crate::prelude::*;

/// Only functions up to this many instructions are inlined.
const INLINE_LIMIT: usize = 400;

/// Whether a type is a scalar or vector that any instruction, variable or parameter may have.
pub(crate) fn is_plain(module: &Module, ty: Id) -> bool {
    let (scalar, lanes) = module.lanes(ty);
    lanes <= 4
        && matches!(
            module.ty(scalar),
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
    inst.block().is_some_and(|block| !heads_loop(module, block))
        && inst.previous().is_some_and(|before| before.op() != Op::SelectionMerge)
        && !rest_of_block(inst).any(stays)
}

/// Joins `block` and the block that it alone leads to.
pub(crate) fn join_successor(editor: &mut Editor, block: Block) -> Option<()> {
    let branch = Some(editor.terminator(block)).filter(|branch| branch.op() == Op::Branch)?;
    let (label, branch) = (branch.id_at(0), branch.handle());
    let next = editor.block_named(label).filter(|&next| next != block)?;
    require(editor.merge_inst(block).is_none() && !heads_loop(editor, next))?;
    require(editor.users(label).filter(|user| user.op() != Op::Phi).count() == 1)?;
    for (phi, value) in Vec::from_iter(editor.phis(next).map(|phi| (phi.handle(), phi.id_at(0)))) {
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
    editor
        .uses(id)
        .map(|place| (place.user.op() == Op::FunctionCall && place.operand == Some(0)).then_some(place.user.handle()))
        .collect()
}

/// Gives a function the type that its result and parameters now have.
pub(crate) fn restate_type(editor: &mut Editor, function: Function) {
    let parameters: Vec<Id> = editor.parameters(function).map(InstRef::ty).collect();
    let ty = editor.function_type(editor.function_def(function).ty(), &parameters);
    editor.set_operand(editor.function_def(function).handle(), 1, ty);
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
    names.get(&id).into_iter().for_each(|&new| editor.copy_decorations(id, new));
    copy
}

pub(crate) fn fresh_names(editor: &mut Editor, insts: &[Inst]) -> Map<Id, Id> {
    insts.iter().filter_map(|&inst| Some((editor.inst(inst).id().present()?, editor.fresh_id()))).collect()
}

/// Puts the body of a function whose only way out is at its end in the place of `call`.
pub(crate) fn inline(editor: &mut Editor, call: Inst) -> Option<()> {
    let inst = Some(editor.inst(call)).filter(|&inst| inst.op() == Op::FunctionCall && can_split_before(inst))?;
    let (block, caller, callee) = (inst.block()?, inst.function()?, editor.function_named(inst.id_at(0))?);
    let (arguments, entry) = (inst.ids_from(1).to_vec(), editor.entry_block(caller)?);
    let body: Vec<Inst> = editor.function_insts(callee).filter(|inst| inst.block().is_some()).map(Inst::from).collect();
    let flow = editor.control_flow(callee);
    let exits: Vec<Node> = flow.nodes().filter(|&node| flow.successors(node).is_empty()).collect();
    let &[exit] = &exits[..] else { return None };
    let end = editor.terminator(flow.block(exit));
    let (end, result) = matches!(end.op(), Op::Return | Op::ReturnValue).then_some((end.handle(), end.id_at(0)))?;
    require(
        callee != caller
            && body.len() <= INLINE_LIMIT
            && flow.is_reachable(exit)
            && flow.enclosing_construct(exit).is_none(),
    )?;
    require(body.iter().all(|&inst| !editor.inst(inst).is_debug_info() && editor.location(inst).scope.is_none()))?;
    require(result != Id::NONE || !editor.is_used(editor.inst(call).id()))?;

    let mut names = fresh_names(editor, &body);
    names.extend(editor.parameters(callee).map(InstRef::id).zip(arguments));
    let (tail, mut current) = (editor.split_block(block, call), block);
    editor.add(At::EndOf(block), Op::Branch, names[&editor.inst(body[0]).id()]);
    for original in body {
        let inst = editor.inst(original);
        let (id, initializer) = (inst.id(), inst.id_at(1));
        match inst.op() {
            Op::Label => current = editor.add_block_before(tail, names[&id]),
            Op::Variable => {
                let variable = copy(editor, editor.after_label(entry), original, &names);
                editor.rewrite(variable, Op::Variable, StorageClass::Function);
                initializer.present().map(|value| editor.add(At::EndOf(current), Op::Store, (names[&id], value)));
            }
            _ if original == end => _ = editor.add(At::EndOf(current), Op::Branch, editor.label(tail)),
            _ => _ = copy(editor, At::EndOf(current), original, &names),
        }
    }
    match result.present() {
        Some(result) => editor.replace(call, names.get(&result).copied().unwrap_or(result)),
        None => editor.remove(call),
    }
    Some(())
}
