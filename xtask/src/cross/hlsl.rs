//! HLSL, judged by glslang.

use anyhow::Result;
use spirv_kit::Module;
use spirv_kit::cross::{self, HlslRegisterClass, HlslSlot, HlslTranslation};
use spirv_kit::grammar::{Decoration, StorageClass};
use spirv_kit::reflect::Reflection;

use super::{Case, Outcome};

pub(super) fn translate(module: &Module, model: u32) -> Result<HlslTranslation, cross::Error> {
    let mut options = cross::HlslOptions::default();
    (options.shader_model, options.point_size_compat, options.point_coord_compat) = (model, true, true);
    cross::hlsl(module, &options)
}

/// HLSL keeps no locations, so a round trip compares only the buffers of the modules that lavapipe runs.
pub(super) fn judge(case: &Case<'_>) -> Result<Outcome> {
    let outcome = Case { round_trip: false, ..*case }.by_glslang("hlsl")?;
    if !case.round_trip || case.entry.runs.is_empty() || !matches!(outcome, Outcome::Accepted) {
        return Ok(outcome);
    }
    let slots = translate(case.original, 50)?.slots;
    let mut text = String::from(case.text);
    for slot in &slots {
        text = bind(case.original, &text, slot)?;
    }
    Case { text: &text, ..*case }.by_glslang("hlsl")
}

/// Plays the host: puts a resource where the original module has it, and supplies the number of workgroups.
fn bind(original: &Module, text: &str, slot: &HlslSlot) -> Result<String> {
    let reflection = Reflection::new(original)?;
    let [set, binding] =
        [Decoration::DescriptorSet, Decoration::Binding].map(|it| reflection.decoration(slot.id, it).unwrap_or(0));
    let attribute = match original.storage_class(original.type_of(slot.id)) {
        Some(StorageClass::PushConstant) => "[[vk::push_constant]] ".into(),
        Some(_) => format!("[[vk::binding({binding}, {set})]] "),
        None => {
            let unused = text.replace("cbuffer SPIRV_Cross_NumWorkgroups", "struct SPIRV_Cross_NumWorkgroups");
            let count = "SPIRV_Cross_NumWorkgroups_1_count";
            return Ok(unused
                .replace(&format!("{count} : packoffset(c0)"), "count")
                .replace(count, "uint3(1u, 1u, 1u)"));
        }
    };
    let kind = if slot.class == HlslRegisterClass::ConstantBuffer { "cbuffer" } else { "ByteAddressBuffer" };
    let declares = |line: &str| line.contains(kind) && line.split([' ', '[', ';']).any(|word| word == slot.name);
    let bound = |line: &str| match declares(line) {
        true => format!(
            "{attribute}{}{}\n",
            line.split(" : register").next().unwrap_or(line),
            if line.contains(");") { ";" } else { "" }
        ),
        false => format!("{line}\n"),
    };
    Ok(text.lines().map(bound).collect())
}
