//! Gives interpolation instructions the input itself where HLSL gave them a value loaded from it.

use crate::prelude::*;

const INTERPOLANT: usize = 2;

pub(crate) fn fix_interpolants(editor: &mut Editor, function: Function) {
    let found = editor.function_insts(function).filter(|&inst| crate::analysis::memory::is_interpolation(inst));
    for inst in found.map(Inst::from).collect::<Vec<_>>() {
        fix(editor, inst);
    }
}

fn fix(editor: &mut Editor, inst: Inst) -> Option<()> {
    let value = editor.def(editor.inst(inst).id_at(INTERPOLANT))?;
    let (id, ty) = (value.id(), value.ty());
    let load =
        if value.op() == Op::Load { value } else { editor.def(value.id_at(0)).filter(|def| def.op() == Op::Load)? };
    let (mut pointer, loaded) = (load.id_at(0), load.ty());
    editor.storage_class(editor.type_of(pointer)).filter(|&class| class == StorageClass::Input)?;
    match value.op() {
        Op::Load => {}
        Op::CompositeExtract => {
            let indices: Vec<Id> =
                value.words_from(1).to_words().iter().map(|&index| editor.index_constant(index)).collect();
            let ty = editor.pointer_type(StorageClass::Input, ty);
            pointer = editor.add_value(At::Before(inst), Op::AccessChain, ty, (pointer, indices));
        }
        // Components are interpolated apart, so a swizzle can come afterwards.
        Op::VectorShuffle if value.id_at(0) == value.id_at(1) => {
            let (lanes, mut operands) = (value.words_from(2).to_words(), editor.inst(inst).operands().to_words());
            operands[INTERPOLANT] = pointer.0;
            let whole = editor.add_value(At::Before(inst), Op::ExtInst, loaded, operands);
            editor.rewrite(inst, Op::VectorShuffle, (whole, whole, lanes));
            editor.remove_if_dead(id);
            return Some(());
        }
        _ => return None,
    }
    editor.set_operand(inst, INTERPOLANT, pointer);
    editor.remove_if_dead(id);
    Some(())
}
