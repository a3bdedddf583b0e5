//! Definitions and uses of ids.

use crate::context::{FunctionFacts, GlobalUse, Role};
use crate::prelude::*;

rules! {
    /// Every id that is used has a definition. Add the instruction that defines it.
    UNDEFINED_ID;
}

pub(crate) fn check(cx: &mut Context) -> Check {
    let module = cx.module;
    let mut last_user = module.id_map();
    for function in module.functions() {
        let (calls, global_uses) = (cx.calls.len(), cx.global_uses.len());
        for inst in module.function_insts(function) {
            if inst.op() == Op::FunctionCall {
                cx.calls.push(inst);
            }
            for (_, id) in inst.id_operands() {
                ensure!(cx, inst, cx.def(id).is_some(), UNDEFINED_ID, "{} is never defined", cx.show(id));
                if cx.ids[id].role.any(Role::GLOBAL_VARIABLE) && Option::replace(&mut last_user[id], function) != Some(function) {
                    cx.global_uses.push(GlobalUse { variable: id, inst: inst.handle() });
                }
            }
        }
        let (calls, global_uses) = (calls..cx.calls.len(), global_uses..cx.global_uses.len());
        cx.functions.push(FunctionFacts { calls, global_uses, stages: Stages::NONE });
    }
    Ok(())
}
