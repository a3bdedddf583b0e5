//! An index may be negative in code that never runs, but a valid module does not spell it as a negative constant.

use crate::prelude::*;

/// Gives each index that has become a negative constant as an unsigned one of the same bits, which means the same.
pub(crate) fn respell(editor: &mut Editor) {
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
