//! Gives interpolation instructions the input itself where HLSL gave them a value loaded from it.

use crate::prelude::*;

pub(crate) fn fix_interpolants(editor: &mut Editor, function: Function) {
    let found = editor.function_insts(function).filter(|&inst| inst.is::<view::Interpolation>());
    for inst in found.map(Inst::from).collect::<Vec<_>>() {
        fix(editor, inst);
    }
}

/// The interpolant may be a loaded input, an element of one, or a swizzle of one.
fn fix(editor: &mut Editor, inst: Inst) -> Option<()> {
    let value = editor.def(editor.inst(inst).fields::<view::Interpolation>().interpolant)?;
    let id = value.id();
    let ty = value.ty();
    let whole = match value.op() {
        Op::CompositeExtract => value.fields::<view::CompositeExtract>().composite,
        Op::VectorShuffle => {
            value.view::<view::VectorShuffle>().filter(|shuffle| shuffle.vector_1 == shuffle.vector_2)?.vector_1
        }
        _ => id,
    };
    let load = editor.def_as::<view::Load>(whole)?;
    let loaded_type = load.inst.ty();
    let mut pointer = load.pointer;
    if editor.pointer_class(pointer) != Some(StorageClass::Input) {
        return None;
    }
    if let Some(extract) = value.view::<view::CompositeExtract>() {
        let indices: Vec<Id> = extract.indexes.to_words().iter().map(|&index| editor.index_constant(index)).collect();
        let ty = editor.pointer_type(StorageClass::Input, ty);
        pointer = editor.at(At::Before(inst)).access_chain(ty, pointer, &indices);
    } else if let Some(shuffle) = value.view::<view::VectorShuffle>() {
        // Components are interpolated apart, so a swizzle can come afterwards.
        let components = shuffle.components.to_words();
        let mut operands = editor.inst(inst).operands().to_words();
        operands[view::Interpolation::INTERPOLANT] = pointer.0;
        let interpolated = editor.add_value(At::Before(inst), Op::ExtInst, loaded_type, operands);
        editor.rewrite(inst, Op::VectorShuffle, (interpolated, interpolated, components));
        editor.remove_if_dead(id);
        return Some(());
    }
    editor.set_operand(inst, view::Interpolation::INTERPOLANT, pointer);
    editor.remove_if_dead(id);
    Some(())
}
