//! Tidies what a module declares, and leaves what it computes alone.

mod canonical_ids;
mod capabilities;
mod duplicates;
mod forward_references;
pub(crate) mod passes;
mod strip;

pub(crate) use self::duplicates::merge_equal_types;
pub(crate) use self::forward_references::fix_ext_inst_opcodes;
use crate::prelude::*;

fn allow_inlining(cx: &mut Context<'_>) -> Result {
    for function in cx.functions().collect::<Vec<_>>() {
        let def = cx.function_def(function);
        let (def, control) = (def.handle(), def.enum_at::<FunctionControl>(0).without(FunctionControl::DontInline));
        cx.set_literal(def, 0, control.0);
    }
    Ok(())
}
