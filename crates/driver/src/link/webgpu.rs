//! Refuses stages that would make no render pipeline in WebGPU, where types follow from each stage's own uses.

use spirv_kit_cross::{WgslLayout, WgslSampleType, WgslSamplerType, WgslTranslation};

use crate::{Error, Result};

pub(super) fn check_agreement(vertex: &WgslTranslation, fragment: &WgslTranslation) -> Result<()> {
    // Locations and bindings are listed in their order.
    for input in &fragment.inputs {
        let found = vertex.outputs.binary_search_by_key(&input.location, |output| output.location);
        if let Some(output) =
            found.ok().map(|position| &vertex.outputs[position]).filter(|output| output.ty != input.ty)
        {
            return Err(Error::Mismatch(format!(
                "in WGSL location {} is written as {} and read as {}",
                input.location, output.ty, input.ty
            )));
        }
    }
    for own in &fragment.bindings {
        let found = vertex.bindings.binary_search_by_key(&own.place, |other| other.place);
        if found.is_ok_and(|position| essence(vertex.bindings[position].layout) != essence(own.layout)) {
            return Err(Error::Mismatch(format!(
                "the two stages use {} in ways that no one entry of a bind group layout allows",
                own.name
            )));
        }
    }
    Ok(())
}

/// An entry without what the host can merge: sizes, and whether it filters.
fn essence(mut layout: WgslLayout) -> WgslLayout {
    match &mut layout {
        WgslLayout::Buffer { min_binding_size, .. } => *min_binding_size = 0,
        WgslLayout::Sampler(ty @ WgslSamplerType::NonFiltering) => *ty = WgslSamplerType::Filtering,
        WgslLayout::Texture { sample_type: ty @ WgslSampleType::UnfilterableFloat, .. } => *ty = WgslSampleType::Float,
        _ => {}
    }
    layout
}
