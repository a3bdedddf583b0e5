//! Tidies what a module declares, and leaves what it computes alone.

mod canonical_ids;
mod capabilities;
mod duplicates;
mod forward_references;
pub(crate) mod passes;
mod strip;

use spirv_kit_grammar::FunctionControl;

pub(crate) use self::duplicates::merge_equal_types;
pub(crate) use self::forward_references::fix_ext_inst_opcodes;
use crate::prelude::*;

fn allow_inlining(cx: &mut Context<'_>) -> Result {
    for function in cx.functions().collect::<Vec<_>>() {
        let def = cx.function_def(function).fields::<view::Function>();
        let control = def.function_control.without(FunctionControl::DontInline);
        let def = def.inst.handle();
        cx.set_literal(def, view::Function::FUNCTION_CONTROL, control.0);
    }
    Ok(())
}
