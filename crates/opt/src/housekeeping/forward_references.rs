//! Chooses between the two opcodes of an extended instruction.

use spirv_kit_grammar::Extension;

use crate::prelude::*;

pub(crate) fn fix_ext_inst_opcodes(cx: &mut Context<'_>) -> Result {
    if !cx.features().imports().any(|(_, set)| set.is_non_semantic()) {
        cx.remove_extension(Extension::SPV_KHR_relaxed_extended_instruction);
        return Ok(());
    }
    // Only the finished module has its declarations in their final order.
    cx.rebuild(Ok)?;
    let mut is_needed = false;
    for handle in cx.insts().handles() {
        let inst = cx.inst(handle);
        if !inst.ext_inst().is_some_and(|(set, _)| set.is_non_semantic()) {
            continue;
        }
        let is_later = |def: InstRef<'_>| def.handle() >= handle && def.ext_inst().is_some();
        let looks_ahead = inst.id_operands().filter_map(|(_, id)| cx.def(id)).any(is_later);
        let op = if looks_ahead { Op::ExtInstWithForwardRefsKHR } else { Op::ExtInst };
        is_needed |= looks_ahead;
        if op != inst.op() {
            let operands = inst.operands().to_words();
            cx.rewrite(handle, op, operands);
        }
    }
    if is_needed {
        cx.add_extension(Extension::SPV_KHR_relaxed_extended_instruction);
    } else {
        cx.remove_extension(Extension::SPV_KHR_relaxed_extended_instruction);
    }
    Ok(())
}
