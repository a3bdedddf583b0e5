//! Leaves out what nothing reaches.

use spirv_kit_ir::grammar::{Decoration, Op};
use spirv_kit_ir::{Editor, Id, InstRef, Section, view};

/// Removes the functions, variables, constants and types that no entry point or one of `roots` leads to.
pub(crate) fn remove_unreached(editor: &mut Editor, roots: impl Iterator<Item = Id>) {
    // Debug information alone keeps no function or variable alive.
    let is_described =
        |inst: InstRef<'_>, id| inst.is_debug_info() && matches!(editor.op_of(id), Op::Function | Op::Variable);
    let needs = |inst: InstRef<'_>, pending: &mut Vec<Id>| {
        pending.extend(inst.referenced_ids().filter(|&id| !is_described(inst, id)))
    };
    let mut pending: Vec<Id> = roots.collect();
    pending.extend(editor.insts().map(InstRef::id).filter(|&id| editor.is_pinned(id)));
    for inst in editor.insts().filter(|inst| inst.function().is_none()) {
        let is_root = match inst.section() {
            Some(Section::Names | Section::Annotations) => false,
            Some(Section::Globals) if inst.op().is_constant() => editor.has_decoration(inst.id(), Decoration::BuiltIn),
            Some(Section::Globals) => {
                !inst.op().is_type() && !inst.effects().is_pure() && inst.op() != Op::TypeForwardPointer
            }
            _ => true,
        };
        if is_root {
            pending.extend(inst.id().present());
            needs(inst, &mut pending);
        }
    }
    let mut is_reached = editor.id_map::<bool>();
    while let Some(id) = pending.pop() {
        let Some(def) = editor.def(id).filter(|_| !is_reached[id]) else { continue };
        is_reached[id] = true;
        editor.annotations(id).for_each(|annotation| needs(annotation, &mut pending));
        match editor.function_named(id) {
            Some(function) => {
                for inst in editor.function_insts(function) {
                    let location =
                        editor.location(inst.handle()).parts().into_iter().flatten().map(|part| editor.inst(part));
                    location.chain([inst]).for_each(|inst| needs(inst, &mut pending));
                    pending.extend(inst.id().present());
                }
            }
            None => needs(def, &mut pending),
        }
    }
    let unreached: Vec<_> =
        editor.functions().filter(|&function| !is_reached[editor.function_def(function).id()]).collect();
    for function in unreached {
        editor.remove_function(function);
    }
    editor.remove_if(Section::Globals, |inst| match inst.op() {
        Op::TypeForwardPointer => !is_reached[inst.fields::<view::TypeForwardPointer>().pointer_type],
        _ => inst.id().present().is_some_and(|id| !is_reached[id]),
    });
}
