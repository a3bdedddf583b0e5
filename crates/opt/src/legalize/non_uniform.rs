//! Says that a descriptor is chosen by an index that differs between invocations.

use spirv_kit_grammar::{Dim, Extension};

use crate::analysis::{memory, traits};
use crate::prelude::*;

/// Marks a pointer or a handle `NonUniform`, and declares what indexing its array in that way needs.
pub(super) fn mark(editor: &mut Editor, id: Id) {
    if !editor.has_decoration(id, Decoration::NonUniform) {
        editor.decorate(id, Decoration::NonUniform, ());
    }
    editor.add_capability(Capability::ShaderNonUniform);
    if editor.version() < Version::V1_5 {
        editor.add_extension(Extension::SPV_EXT_descriptor_indexing);
    }
    if memory::is_chain(editor.op_of(id))
        && let Some(capability) = capability_for(editor, memory::root(editor, id))
    {
        editor.add_capability(capability);
    }
}

/// The capability to index this array of descriptors non-uniformly.
fn capability_for(editor: &Editor, array: Id) -> Option<Capability> {
    let Type::Pointer { class, pointee } = editor.value_type(array) else { return None };
    let element = Some(traits::innermost_element(editor, pointee)).filter(|&element| element != pointee)?;
    let descriptor = match editor.ty(element) {
        Type::SampledImage { image } => editor.ty(image),
        other => other,
    };
    let is_storage_buffer =
        class == StorageClass::StorageBuffer || editor.has_decoration(element, Decoration::BufferBlock);
    Some(match descriptor {
        Type::Image(image) => match (image.dim, traits::is_storage_image(image)) {
            (Dim::SubpassData, _) => Capability::InputAttachmentArrayNonUniformIndexing,
            (Dim::Buffer, true) => Capability::StorageTexelBufferArrayNonUniformIndexing,
            (Dim::Buffer, false) => Capability::UniformTexelBufferArrayNonUniformIndexing,
            (_, true) => Capability::StorageImageArrayNonUniformIndexing,
            (_, false) => Capability::SampledImageArrayNonUniformIndexing,
        },
        Type::Sampler => Capability::SampledImageArrayNonUniformIndexing,
        _ if is_storage_buffer => Capability::StorageBufferArrayNonUniformIndexing,
        _ if class == StorageClass::Uniform => Capability::UniformBufferArrayNonUniformIndexing,
        _ => return None,
    })
}
