//! Makes one combined image sampler of the image and the sampler that share a binding.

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
            Type::Image(image) if image.sampled != 2 && image.dim != Dim::Buffer => {
                let loads = loads_of(editor, variable)?;
                let combined = editor.intern(Op::TypeSampledImage, Id::NONE, element);
                let held = in_arrays_of(editor, held, combined);
                retype(editor, variable, held);
                loads.into_iter().for_each(|load| load_combined(editor, load, combined, slot));
            }
            Type::SampledImage { .. } => {}
            _ => return Err(refusal(editor, variable, "only an image for sampling can be combined with a sampler")),
        }
    }
    for sampler in samplers {
        loads_of(editor, sampler)?.into_iter().for_each(|load| editor.remove_if_dead(editor.inst(load).id()));
        if editor.is_used(sampler) {
            return Err(refusal(editor, sampler, "this sampler is used apart from the image at its binding"));
        }
        editor.remove_def(sampler);
    }
    Ok(())
}

fn refusal(editor: &Editor, id: Id, reason: &str) -> Error {
    editor
        .def(id)
        .map_or_else(|| Error::new(crate::ErrorKind::Unsupported, reason), |def| Error::unsupported(def, reason))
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
    let (image, operands) = (editor.inst(load).id(), editor.inst(load).operands().to_words());
    let loaded = editor.add_value(At::Before(load), Op::Load, combined, &operands);
    editor.copy_decorations(image, loaded);
    editor.rewrite(load, Op::Image, loaded);
    for handle in editor.user_handles(image) {
        let user = editor.inst(handle);
        let source = |sampler| editor.def(sampler).filter(|def| def.op() == Op::Load).map(|def| def.id_at(0));
        let is_partner = |pointer| {
            let own = indices(editor, pointer);
            slot_of(editor, memory::root(editor, pointer)) == Some(slot)
                && (own.is_empty() || own == indices(editor, Id(operands[0])))
        };
        if user.op() == Op::SampledImage && user.ty() == combined && source(user.id_at(1)).is_some_and(is_partner) {
            editor.copy_non_uniform(user.id(), loaded);
            editor.replace(handle, loaded);
        }
    }
    editor.remove_if_dead(image);
}

/// The indices that lead to a pointer, last first: a constant as its value, and any other as its id.
fn indices(module: &Module, pointer: Id) -> Vec<std::result::Result<u64, Id>> {
    let step = |id| module.def(id).filter(|def| memory::is_chain(def.op()) || def.op() == Op::CopyObject);
    let ids =
        std::iter::successors(step(pointer), |def| step(def.id_at(0))).flat_map(|def| def.ids_from(1).iter().rev());
    ids.map(|&id| module.int_value(id).ok_or(id)).collect()
}
