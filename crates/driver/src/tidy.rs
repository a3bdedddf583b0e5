//! The removal of dead code that leaves a module like its source.

use spirv_kit_grammar::Op;
use spirv_kit_ir::{Editor, Inst, InstRef, Section};
use spirv_kit_opt::{Context, Error, Pass};

/// Removes the pure instructions whose results have no use and no name.
pub(crate) struct RemoveUnusedValues;

impl Pass for RemoveUnusedValues {
    fn name(&self) -> &str {
        "remove-unused-values"
    }

    fn run(&self, cx: &mut Context<'_>) -> Result<(), Error> {
        let unused = cx.section(Section::Functions).filter(|&inst| is_unused(cx, inst));
        let mut pending: Vec<Inst> = unused.map(Inst::from).collect();
        while let Some(inst) = pending.pop() {
            if is_unused(cx, cx.inst(inst)) {
                pending.extend(cx.inst(inst).id_operands().filter_map(|(_, id)| cx.def(id)).map(Inst::from));
                cx.remove(inst);
            }
        }
        Ok(())
    }
}

fn is_unused(editor: &Editor, inst: InstRef<'_>) -> bool {
    let is_value = !inst.is_removed() && inst.block().is_some() && inst.ty().present().is_some();
    is_value
        && !editor.is_used(inst.id())
        && inst.effects().is_pure()
        && !inst.is_debug_info()
        && !matches!(inst.op(), Op::Variable | Op::UntypedVariableKHR)
        && editor.name(inst.id()).is_none()
}
