//! What a host has to know of a translation, as JSON.

use serde_json::{Value, json};
use spirv_kit_cross::{
    FinalName, GlslSlot, HlslSlot, MslBinding, MslContents, MslSlot, WgslBinding, WgslLayout, WgslVarying,
};

use crate::Output;

impl Output {
    /// The slots, names and whatever else goes beside the text, as `spvc --slots-json` prints them.
    pub fn interface_json(&self) -> String {
        format!("{:#}\n", describe(self))
    }
}

fn describe(translation: &Output) -> Value {
    match translation {
        Output::Glsl(glsl) => json!({
            "language": "glsl",
            "slots": list(&glsl.slots, in_glsl),
            "dummy_sampler_binding": glsl.dummy_sampler_binding,
            "extensions": glsl.extensions,
            "names": list(&glsl.names, name),
        }),
        Output::Hlsl(hlsl) => json!({
            "language": "hlsl",
            "shader_model": u32::from(hlsl.shader_model),
            "entry_point": hlsl.entry_point,
            "input_control_points": hlsl.patch.map(|patch| patch.input_control_points),
            "slots": list(&hlsl.slots, in_hlsl),
            "names": list(&hlsl.names, name),
        }),
        Output::Msl(msl) => json!({
            "language": "msl",
            "entry_point": msl.entry_point,
            "slots": list(&msl.slots, in_msl),
            "names": list(&msl.names, name),
        }),
        Output::Wgsl(wgsl) => json!({
            "language": "wgsl",
            "entry_point": wgsl.entry_point,
            "slots": list(&wgsl.bindings, in_wgsl),
            "immediate_size": wgsl.immediate_size,
            "overrides": list(&wgsl.overrides, |own| json!({ "id": own.id, "name": own.name, "key": own.key })),
            "inputs": list(&wgsl.inputs, varying),
            "outputs": list(&wgsl.outputs, varying),
            "features": wgsl.features,
            "language_features": wgsl.language_features,
            "names": list(&wgsl.names, name),
        }),
        Output::Binary(_) => json!({}),
    }
}

fn list<T>(items: &[T], describe: fn(&T) -> Value) -> Value {
    items.iter().map(describe).collect()
}

/// The name of a variant, without its fields.
fn variant(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphanumeric).collect()
}

fn name(named: &FinalName) -> Value {
    json!({ "id": named.id.0, "name": named.name, "type_name": named.type_name })
}

fn in_glsl(slot: &GlslSlot) -> Value {
    json!({
        "id": slot.id.map(|id| id.0),
        "name": slot.block_name.as_ref().unwrap_or(&slot.name),
        "set": slot.set,
        "binding": slot.binding,
        "kind": variant(slot.kind),
        "slot": slot.slot,
        "count": slot.count,
    })
}

fn in_hlsl(slot: &HlslSlot) -> Value {
    json!({
        "id": slot.id.present().map(|id| id.0),
        "name": slot.name,
        "set": slot.set,
        "binding": slot.binding,
        "kind": slot.class.letter(),
        "slot": slot.register,
        "space": slot.space,
        "count": slot.count,
    })
}

fn in_msl(slot: &MslSlot) -> Value {
    let mut described = json!({
        "contents": variant(slot.contents),
        "kind": slot.table.to_string(),
        "slot": slot.index,
        "count": slot.count,
        "argument_buffer": slot.argument_buffer,
        "used": slot.is_used,
    });
    match slot.contents {
        MslContents::Resource { id, set, binding, part, .. } => {
            described["part"] = variant(part).into();
            let is_bound = set != MslBinding::PUSH_CONSTANT_SET;
            described["id"] = id.0.into();
            described["set"] = is_bound.then_some(set).into();
            described["binding"] = is_bound.then_some(binding).into();
        }
        MslContents::ArgumentBuffer(set) => described["set"] = set.into(),
        _ => {}
    }
    described
}

fn in_wgsl(slot: &WgslBinding) -> Value {
    json!({
        "id": slot.id.0,
        "name": slot.name,
        "set": slot.source.map(|source| source.group),
        "binding": slot.source.map(|source| source.binding),
        "part": slot.part.name(),
        "element": slot.element,
        "group": slot.place.group,
        "slot": slot.place.binding,
        "entry": layout_entry(slot),
    })
}

/// A `GPUBindGroupLayoutEntry`, but for its visibility.
fn layout_entry(slot: &WgslBinding) -> Value {
    let mut entry = json!({ "binding": slot.place.binding });
    match slot.layout {
        WgslLayout::Buffer { ty, min_binding_size } => {
            entry["buffer"] = json!({ "type": ty.name(), "minBindingSize": min_binding_size });
        }
        WgslLayout::Sampler(ty) => entry["sampler"] = json!({ "type": ty.name() }),
        WgslLayout::Texture { sample_type, view_dimension, multisampled } => {
            entry["texture"] = json!({
                "sampleType": sample_type.name(),
                "viewDimension": view_dimension.name(),
                "multisampled": multisampled,
            });
        }
        WgslLayout::StorageTexture { access, format, view_dimension } => {
            entry["storageTexture"] =
                json!({ "access": access.name(), "format": format, "viewDimension": view_dimension.name() });
        }
        _ => {}
    }
    entry
}

fn varying(varying: &WgslVarying) -> Value {
    json!({ "location": varying.location, "type": varying.ty })
}
