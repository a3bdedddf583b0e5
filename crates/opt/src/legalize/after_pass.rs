//! Keeps a module valid after any pass.
//!
//! Code that never runs may use a negative index, or an unset pointer or image. That is valid as long as it goes
//! through a variable, but not once a pass has put the constant or the `OpUndef` in its place.

use crate::analysis::{traits, validity};
use crate::prelude::*;

/// Replaces the forms that a pass has exposed, and that a valid module may not have.
pub(crate) fn legalize(cx: &mut Context<'_>) {
    negative_indices(cx);
    if !cx.came_with_undefined_handles {
        undefined_handles(cx);
    }
    if cx.features().has_capability(Capability::VariablePointersStorageBuffer) {
        undefined_pointers(cx);
    }
}

/// The global `OpUndef`s of types that cannot have one everywhere.
pub(crate) fn forbidden_undefs(module: &Module) -> impl Iterator<Item = Id> {
    let undefined = module.section(Section::Globals).filter(|inst| inst.op() == Op::Undef);
    undefined.filter(|inst| !validity::can_be_undefined(module, inst.ty())).map(InstRef::id)
}

/// Removes what works on an undefined handle, pointer or storage-only number. Its own result is undefined.
fn undefined_handles(editor: &mut Editor) {
    let mut pending: Vec<Id> = forbidden_undefs(editor).collect();
    while let Some(undefined) = pending.pop() {
        for user in editor.user_handles(undefined) {
            let inst = editor.inst(user);
            let ty = inst.ty();
            match inst.op() {
                _ if inst.block().is_none() => {}
                // These only pass the value on, and it may never be used.
                Op::FunctionCall | Op::ReturnValue => load_unset_descriptor(editor, user, undefined),
                Op::Phi | Op::Select if editor.features().has_capability(Capability::BindlessTextureNV) => {
                    load_unset_descriptor(editor, user, undefined);
                }
                op if matches!(op, Op::Phi | Op::Select | Op::CompositeConstruct | Op::CompositeInsert)
                    || op.is_terminator() => {}
                // Its own users are next, if its result cannot be undefined either.
                _ if traits::has_value(inst) && editor.is_used(inst.id()) => {
                    let result = editor.undef(ty);
                    editor.replace(user, result);
                    if !validity::can_be_undefined(editor, ty) && !pending.contains(&result) {
                        pending.push(result);
                    }
                }
                _ => editor.remove(user),
            }
        }
        if !editor.is_used(undefined) && !pending.contains(&undefined) {
            editor.remove_def(undefined);
        }
    }
}

/// Gives `user` the contents of a variable that is never written, in place of an undefined descriptor.
fn load_unset_descriptor(editor: &mut Editor, user: Inst, undefined: Id) {
    let ty = editor.type_of(undefined);
    let entry = editor.inst(user).function().and_then(|function| editor.entry_block(function));
    let Some(entry) = entry.filter(|_| validity::is_descriptor(editor.ty(ty))) else { return };
    let variable = editor.add_local(entry, ty, None);
    let at = if editor.inst(user).block() == Some(entry) { At::Before(user) } else { editor.before_exit(entry) };
    let unset = editor.at(at).load(ty, variable);
    editor.map_operands(user, |id| if id == undefined { unset } else { id });
}

/// A variable pointer may be null, but may not come from `OpUndef`.
fn undefined_pointers(editor: &mut Editor) {
    let is_variable =
        |ty| matches!(editor.storage_class(ty), Some(StorageClass::StorageBuffer | StorageClass::Workgroup));
    let undefined = editor.section(Section::Globals).filter(|inst| inst.op() == Op::Undef && is_variable(inst.ty()));
    for (inst, ty) in Vec::from_iter(undefined.map(|inst| (inst.handle(), inst.ty()))) {
        let null = editor.null_constant(ty);
        editor.replace(inst, null);
    }
}

/// Gives each index that has become a negative constant as an unsigned one of the same bits, which means the same.
fn negative_indices(editor: &mut Editor) {
    let negative = |constant: InstRef<'_>| {
        let Type::Int { width, signed: true } = editor.ty(constant.ty()) else { return None };
        let bits = editor.int_value(constant.id())?;
        let is_negative = bits.checked_shr(width.checked_sub(1)?)? != 0;
        is_negative.then_some((constant.id(), width, bits))
    };
    let constants = editor.section(Section::Globals).filter(|inst| inst.op() == Op::Constant);
    for (id, width, bits) in Vec::from_iter(constants.filter_map(negative)) {
        let indices = editor.uses(id).filter_map(|place| Some((place.user, place.operand?)));
        let indices = indices.filter(|&(user, operand)| is_logical_index(editor, user, operand));
        for (chain, operand) in Vec::from_iter(indices.map(|(user, operand)| (user.handle(), operand))) {
            let unsigned = editor.int_type(width, false);
            let index = editor.scalar_constant(unsigned, bits);
            editor.set_operand(chain, operand, index);
        }
    }
}

/// Whether this operand selects an element. Pointer arithmetic, and an index into physical memory, may be negative.
fn is_logical_index(editor: &Editor, user: InstRef<'_>, operand: usize) -> bool {
    let typed = user.view::<view::TypedChain>().map(|chain| chain.indexes);
    let Some(indexes) = typed.or_else(|| user.view::<view::UntypedChain>().map(|chain| chain.indexes)) else {
        return false;
    };
    let first_index = user.operands().len() - indexes.len();
    operand >= first_index && editor.storage_class(user.ty()) != Some(StorageClass::PhysicalStorageBuffer)
}
