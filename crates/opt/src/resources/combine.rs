//! Makes one combined image sampler of the image and the sampler that share a binding.

use spirv_kit_grammar::Dim;

use super::{DescriptorSlot, in_arrays_of, retype, slot_of, variables};
use crate::analysis::{memory, traits};
use crate::prelude::*;

pub(super) fn combine(cx: &mut Context<'_>, slots: &Set<DescriptorSlot>) -> Result {
    let editor = &mut cx.editor;
    let mut samplers = Vec::new();
    for variable in variables(editor, |class| class == StorageClass::UniformConstant) {
        let Some(slot) = slot_of(editor, variable).filter(|slot| slots.contains(slot)) else { continue };
        let held = editor.pointee_of(variable).unwrap_or_default();
        let element = traits::innermost_element(editor, held);
        match editor.ty(element) {
            Type::Sampler => samplers.push(variable),
            Type::Image(image) if !traits::is_storage_image(image) && image.dim != Dim::Buffer => {
                let loads = loads_of(editor, variable)?;
                let combined = editor.intern(Op::TypeSampledImage, Id::NONE, element);
                let held = in_arrays_of(editor, held, combined);
                retype(editor, variable, held);
                for load in loads {
                    load_combined(editor, load, combined, slot);
                }
            }
            Type::SampledImage { .. } => {}
            _ => return Err(refusal(editor, variable, "only an image for sampling can be combined with a sampler")),
        }
    }
    for sampler in samplers {
        for load in loads_of(editor, sampler)? {
            editor.remove_if_dead(editor.inst(load).id());
        }
        if editor.is_used(sampler) {
            return Err(refusal(editor, sampler, "this sampler is used apart from the image at its binding"));
        }
        editor.remove_def(sampler);
    }
    Ok(())
}

/// An error at the definition of `id`.
fn refusal(editor: &Editor, id: Id, reason: &str) -> Error {
    match editor.def(id) {
        Some(def) => Error::unsupported(def, reason),
        None => Error::new(crate::ErrorKind::Unsupported, reason),
    }
}

/// The loads of single descriptors from a variable, which must have no other use.
fn loads_of(editor: &Editor, variable: Id) -> Result<Vec<Inst>> {
    let mut loads = Vec::new();
    let is_simple = memory::accesses_are(editor, variable, |user, _| {
        loads.push(user.handle());
        user.op() == Op::Load && matches!(editor.ty(user.ty()), Type::Image(_) | Type::Sampler)
    });
    if is_simple {
        Ok(loads)
    } else {
        Err(refusal(editor, variable, "this variable is not only loaded from; inline first"))
    }
}

fn load_combined(editor: &mut Editor, load: Inst, combined: Id, slot: DescriptorSlot) {
    let image = editor.inst(load).id();
    let image_pointer = editor.inst(load).fields::<view::Load>().pointer;
    let operands = editor.inst(load).operands().to_words();
    let loaded = editor.add_value(At::Before(load), Op::Load, combined, &operands);
    editor.copy_decorations(image, loaded);
    editor.rewrite(load, Op::Image, loaded);
    for handle in editor.user_handles(image) {
        let user = editor.inst(handle);
        // The sampler at the same binding, and at the same element if it is in an array too.
        let is_partner = |pointer| {
            let own = indices(editor, pointer);
            slot_of(editor, memory::root(editor, pointer)) == Some(slot)
                && (own.is_empty() || own == indices(editor, image_pointer))
        };
        let sampler = user.view::<view::SampledImage>().and_then(|joined| editor.def_as::<view::Load>(joined.sampler));
        if user.ty() == combined && sampler.is_some_and(|load| is_partner(load.pointer)) {
            editor.copy_non_uniform(user.id(), loaded);
            editor.replace(handle, loaded);
        }
    }
    editor.remove_if_dead(image);
}

/// An index, in a form in which equal constants of different types compare equal.
#[derive(PartialEq)]
enum Index {
    Constant(u64),
    Computed(Id),
}

/// The indices that lead to a pointer, last first.
fn indices(module: &Module, pointer: Id) -> Vec<Index> {
    let step_to = |id| module.def_as::<view::PointerStep>(id);
    let steps = std::iter::successors(step_to(pointer), |step| step_to(step.base));
    let ids = steps.flat_map(|step| step.indexes.iter().rev());
    ids.map(|&id| module.int_value(id).map_or(Index::Computed(id), Index::Constant)).collect()
}
