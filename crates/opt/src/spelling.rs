//! Code that never runs may use a negative index or an unset pointer. A valid module does not say so outright.

use crate::prelude::*;

/// Says in another way what a pass has made plain.
pub(crate) fn mend(editor: &mut Editor) {
    negative_indices(editor);
    if editor.features().has_capability(Capability::VariablePointersStorageBuffer) {
        undefined_pointers(editor);
    }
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
        (bits.checked_shr(width.checked_sub(1)?)? != 0).then_some((constant.id(), width, bits))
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

fn is_logical_index(editor: &Editor, user: InstRef<'_>, operand: usize) -> bool {
    let first = match user.op() {
        Op::AccessChain | Op::InBoundsAccessChain => 1,
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => 2,
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => 2,
        Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => 3,
        _ => return false,
    };
    operand >= first && editor.storage_class(user.ty()) != Some(StorageClass::PhysicalStorageBuffer)
}
