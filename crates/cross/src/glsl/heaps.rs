//! The layout qualifiers of the arrays over descriptor heaps.

use spirv_kit_grammar::{Dim, StorageClass};

use super::dialect::Glsl;
use super::features::*;
use super::qualifiers::Qualifiers;
use super::remaps::GlslDescriptor;
use crate::error::Result;
use crate::tree::{HeapArray, Program, Type, Var};

const DESCRIPTOR_HEAPS: Feature =
    extension(&["GL_EXT_descriptor_heap"], 460, NO_ES).vulkan().called("descriptor heaps");

fn descriptor_of(program: &Program<'_>, var: Var) -> GlslDescriptor {
    match program[program.innermost(program[var].ty)] {
        Type::Image(image) | Type::SampledImage(image) => match (image.dim, image.storage) {
            (Dim::Buffer, true) => GlslDescriptor::StorageTexelBuffer,
            (Dim::Buffer, false) => GlslDescriptor::UniformTexelBuffer,
            (_, true) => GlslDescriptor::StorageImage,
            (_, false) => GlslDescriptor::SampledImage,
        },
        Type::Sampler { .. } => GlslDescriptor::Sampler,
        Type::AccelerationStructure => GlslDescriptor::AccelerationStructure,
        _ if program[var].class() == Some(StorageClass::Uniform) => GlslDescriptor::UniformBuffer,
        _ => GlslDescriptor::StorageBuffer,
    }
}

/// Adds nothing for a variable that is no such array.
pub(super) fn qualify(program: &Program<'_>, glsl: &mut Glsl<'_>, var: Var, qualifiers: &mut Qualifiers) -> Result<()> {
    let Some(&HeapArray { stride, .. }) = program.heap_arrays.iter().find(|array| array.var == var) else {
        return Ok(());
    };
    let binding_for =
        |descriptor| glsl.options.descriptor_heap_bindings.iter().rfind(|own| own.descriptor == descriptor);
    if let Some(chosen) = binding_for(Some(descriptor_of(program, var))).or_else(|| binding_for(None)) {
        qualifiers.value("set", chosen.set);
        qualifiers.value("binding", chosen.binding);
        return Ok(());
    }
    glsl.target.need(program, &DESCRIPTOR_HEAPS)?;
    qualifiers.flag("descriptor_heap");
    stride.into_iter().for_each(|stride| qualifiers.value("descriptor_stride", stride));
    Ok(())
}
