//! The inputs and outputs of a stage: their locations, and splitting them.

use ExecutionModel as Stage;
use spirv_kit_grammar::ExecutionModel;
use spirv_kit_ir::IdMap;

use super::parts::{self, Accesses, Shape};
use super::{Successors, add_part, set_number};
use crate::analysis::traits;
use crate::prelude::*;

/// No device has as many locations. A variable that takes more is left alone.
pub(super) const LOCATION_LIMIT: u32 = 4096;

/// An input or an output.
#[derive(Clone, Copy)]
pub(super) struct Varying {
    pub(super) id: Id,
    pub(super) stage: Stage,
    pub(super) shape: Shape,
}

/// The variables of a class that entry points list, less those that two stages would read in different ways.
pub(super) fn varyings(editor: &Editor, class: StorageClass) -> Vec<Varying> {
    let mut found = Vec::new();
    let mut first_stages = Map::default();
    let mut ambiguous = Set::default();
    for entry in editor.entry_points() {
        let stage = entry.execution_model;
        for &id in entry.interface.iter().filter(|&&id| editor.pointer_class(id) == Some(class)) {
            let first_stage = *first_stages.entry(id).or_insert_with(|| {
                let shape = if is_per_vertex(editor, id, class, stage) { Shape::PerVertex } else { Shape::Single };
                found.push(Varying { id, stage, shape });
                stage
            });
            if first_stage != stage {
                ambiguous.insert(id);
            }
        }
    }
    found.retain(|varying| !ambiguous.contains(&varying.id));
    found
}

fn is_per_vertex(editor: &Editor, variable: Id, class: StorageClass, stage: Stage) -> bool {
    let ty = editor.pointee_of(variable).unwrap_or_default();
    let element = traits::innermost_element(editor, ty);
    let is_patch =
        [variable, element].iter().any(|&id| editor.decorations(id).any(|found| found.decoration == Decoration::Patch));
    let is_input = class == StorageClass::Input;
    element != ty
        && match stage {
            Stage::TessellationControl => !is_patch,
            Stage::TessellationEvaluation | Stage::Geometry => is_input && !is_patch,
            Stage::MeshNV | Stage::MeshEXT => !is_input,
            _ => editor.has_decoration(variable, Decoration::PerVertexKHR),
        }
}

/// How many locations each type takes.
pub(super) fn location_counts(module: &Module) -> IdMap<u32> {
    parts::measure(module, |ty| {
        let Type::Vector { element, count } = module.ty(ty) else { return None };
        let is_wide = matches!(module.ty(element), Type::Int { width: 64, .. } | Type::Float { width: 64, .. });
        // A location holds four 32-bit components.
        Some(if is_wide && count > 2 { 2 } else { 1 })
    })
}

/// A variable that is indexed at run time, or captured by transform feedback, stays whole.
pub(super) fn split(cx: &mut Context<'_>) -> Result {
    let editor = &mut cx.editor;
    let counts = location_counts(editor);
    let mut successors = Successors::default();
    let mut pending = [StorageClass::Input, StorageClass::Output].map(|class| varyings(editor, class)).concat();
    while let Some(varying @ Varying { id, shape, .. }) = pending.pop() {
        let Some(location) = editor.decoration_value(id, Decoration::Location) else { continue };
        let Ok(accesses) = Accesses::of(editor, id, shape) else { continue };
        let ty = accesses.composite;
        let (Type::Array { element, .. } | Type::Matrix { column: element, .. }) = editor.ty(ty) else { continue };
        if counts[ty] == 0
            || counts[ty].saturating_add(location) > LOCATION_LIMIT
            || editor.op_of(traits::innermost_element(editor, ty)) == Op::TypeStruct
            || editor.has_decoration(id, Decoration::Offset)
            || editor.initializer_of(id).is_some()
        {
            continue;
        }
        let held = with_vertices(editor, varying, element);
        let add = |index| {
            let part = add_part(editor, id, held, format!("[{index}]").as_bytes());
            set_number(editor, part, Decoration::Location, location + counts[element] * index);
            part
        };
        // The other stage may declare a part that this one does not use.
        let made: Vec<Id> = (0..counts[ty] / counts[element]).map(add).collect();
        accesses.redirect(editor, |_, index| made[index as usize]);
        pending.extend(made.iter().map(|&id| Varying { id, ..varying }));
        successors.add(id, made);
    }
    successors.install(editor);
    Ok(())
}

/// `ty`, or an array of it for the same vertices as those of `varying`.
pub(super) fn with_vertices(editor: &mut Editor, varying: Varying, ty: Id) -> Id {
    match editor.pointee_of(varying.id).and_then(|array| editor.def_as::<view::AnyArray>(array)) {
        Some(array) if varying.shape == Shape::PerVertex => {
            editor.intern(array.inst.op(), Id::NONE, (ty, array.length))
        }
        _ => ty,
    }
}
