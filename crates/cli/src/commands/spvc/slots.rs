//! Says where a translation has put each resource.

use spirv_kit::cross::front::Output;
use spirv_kit::cross::{GlslSlot, HlslSlot, MslContents, MslSlot, WgslBinding, WgslPart};

pub(super) struct Placement {
    /// A line for the user.
    pub(super) text: String,
    /// Whether a host that binds by the module's numbers would miss the resource.
    pub(super) has_moved: bool,
}

pub(super) fn placements(translation: &Output) -> Vec<Placement> {
    match translation {
        Output::Glsl(glsl) => {
            glsl.slots.iter().map(in_glsl).chain(glsl.dummy_sampler_binding.map(dummy_sampler)).collect()
        }
        Output::Hlsl(hlsl) => hlsl.slots.iter().map(in_hlsl).collect(),
        Output::Msl(msl) => msl.slots.iter().map(in_msl).collect(),
        Output::Wgsl(wgsl) => wgsl.bindings.iter().map(in_wgsl).collect(),
        _ => Vec::new(),
    }
}

fn resource(name: &str, set: u32, binding: Option<u32>) -> String {
    binding.map_or_else(|| name.to_owned(), |binding| format!("{name} (set {set}, binding {binding})"))
}

fn extent(count: Option<u32>) -> String {
    match count {
        Some(0 | 1) => String::new(),
        Some(count) => format!(", the first of {count}"),
        None => " and all after it".to_owned(),
    }
}

fn in_glsl(slot: &GlslSlot) -> Placement {
    let resource = resource(slot.block_name.as_ref().unwrap_or(&slot.name), slot.set.unwrap_or(0), slot.binding);
    let place = slot.slot.map_or("no binding".into(), |first| format!("binding {first}{}", extent(Some(slot.count))));
    Placement { text: format!("{resource} has {place}"), has_moved: slot.slot.is_some() && slot.slot != slot.binding }
}

fn dummy_sampler(binding: u32) -> Placement {
    Placement { text: format!("SPIRV_Cross_DummySampler has binding {binding} of set 0"), has_moved: binding != 0 }
}

fn in_hlsl(slot: &HlslSlot) -> Placement {
    let resource = resource(&slot.name, slot.set, slot.binding);
    let place = match slot.register {
        Some(first) => format!("register {}{first} of space {}{}", slot.class.letter(), slot.space, extent(slot.count)),
        None => "the register that the compiler chooses".into(),
    };
    Placement { text: format!("{resource} has {place}"), has_moved: slot.has_moved }
}

fn in_msl(slot: &MslSlot) -> Placement {
    let contents = match slot.contents {
        MslContents::Resource { id, binding: 0, set: spirv_kit::cross::MslBinding::PUSH_CONSTANT_SET, .. } => {
            format!("{id} (push constants)")
        }
        MslContents::Resource { id, set, binding, .. } => resource(&id.to_string(), set, Some(binding)),
        other => format!("{other:?}"),
    };
    let place = match slot.argument_buffer {
        Some(set) => format!("id({}) in the argument buffer of set {set}", slot.index),
        None => format!("{}({})", slot.table, slot.index),
    };
    Placement { text: format!("{contents} has {place}{}", extent(Some(slot.count))), has_moved: slot.has_moved }
}

fn in_wgsl(slot: &WgslBinding) -> Placement {
    let set = slot.source.map_or(0, |source| source.group);
    let resource = resource(&slot.name, set, slot.source.map(|source| source.binding));
    let remark = if slot.part == WgslPart::PushConstants { " (push constants)" } else { "" };
    let text = format!("{resource}{remark} has binding {} of group {}", slot.place.binding, slot.place.group);
    Placement { text, has_moved: slot.has_moved }
}
