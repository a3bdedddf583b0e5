//! Which storage classes an entry point may use, and how many variables of each.

use spirv_kit_grammar::{Capability, Decoration, Family, Op, StorageClass};
use spirv_kit_ir::Id;

use super::interface::Global;
use crate::Rule;
use crate::context::{Context, EntryPoint, GlobalUse, Stages};
use crate::report::Check;

rules! {
    /// Under Vulkan, compute and ray tracing shaders have no outputs.
    OUTPUT_STAGE = "None-04644";
    /// Under Vulkan, Workgroup memory is for compute, task and mesh shaders.
    WORKGROUP_STAGE = "None-04645";
    /// Tile images are for fragment shaders.
    TILE_IMAGE_STAGE = "None-08720";
    /// A ray payload is for ray generation, closest-hit and miss shaders.
    RAY_PAYLOAD_STAGE = "RayPayloadKHR-04698";
    /// An incoming ray payload is for any-hit, closest-hit and miss shaders.
    INCOMING_PAYLOAD_STAGE = "IncomingRayPayloadKHR-04699";
    /// Hit attributes are for intersection, any-hit and closest-hit shaders.
    HIT_ATTRIBUTE_STAGE = "HitAttributeKHR-04701";
    /// Callable data is for ray generation, closest-hit, miss and callable shaders.
    CALLABLE_DATA_STAGE = "CallableDataKHR-04704";
    /// Incoming callable data is for callable shaders.
    INCOMING_CALLABLE_STAGE = "IncomingCallableDataKHR-04705";
    /// Shader records are for ray tracing shaders.
    SHADER_RECORD_STAGE = "ShaderRecordBufferKHR-07119";
    /// A task payload is for task and mesh shaders, and hit object attributes for ray generation, closest-hit and miss
    /// shaders.
    STORAGE_CLASS_STAGE;
    /// Under Vulkan, an entry point lists at most one push constant block.
    LISTED_PUSH_CONSTANTS = "OpVariable-06673";
    /// Under Vulkan, an entry point uses at most one push constant block.
    USED_PUSH_CONSTANTS = "OpEntryPoint-06674";
    /// Under Vulkan, an entry point has at most one incoming ray payload.
    ONE_INCOMING_PAYLOAD = "IncomingRayPayloadKHR-04700";
    /// Under Vulkan, an entry point has at most one hit attribute variable.
    ONE_HIT_ATTRIBUTE = "HitAttributeKHR-04702";
    /// Under Vulkan, an entry point has at most one variable of incoming callable data.
    ONE_INCOMING_CALLABLE = "IncomingCallableDataKHR-04706";
    /// An entry point has at most one task payload.
    ONE_TASK_PAYLOAD;
    /// Under OpenGL, each block that an entry point uses has a `Binding`.
    OPENGL_BINDING;
    /// Workgroup blocks need `WorkgroupMemoryExplicitLayoutKHR`. They all overlay the same memory, so an entry point
    /// with one has no other Workgroup variables, and with several has each `Aliased`.
    WORKGROUP_BLOCKS;
}

/// The stages that can use a storage class, if not all.
fn stages_of(cx: &Context, class: StorageClass) -> Option<(Stages, &'static Rule)> {
    let tracing = Stages::RAY_GENERATION | Stages::CLOSEST_HIT | Stages::MISS;
    Some(match class {
        StorageClass::Output if cx.vulkan => {
            (Stages::ALL.difference(Stages::COMPUTE | Stages::RAY_TRACING), &OUTPUT_STAGE)
        }
        StorageClass::Workgroup if cx.vulkan => (Stages::WORKGROUP, &WORKGROUP_STAGE),
        StorageClass::TileImageEXT if cx.vulkan => (Stages::FRAGMENT, &TILE_IMAGE_STAGE),
        StorageClass::RayPayloadKHR => (tracing, &RAY_PAYLOAD_STAGE),
        StorageClass::IncomingRayPayloadKHR => (Stages::HIT | Stages::MISS, &INCOMING_PAYLOAD_STAGE),
        StorageClass::HitAttributeKHR => (Stages::HIT | Stages::INTERSECTION, &HIT_ATTRIBUTE_STAGE),
        StorageClass::CallableDataKHR => (tracing | Stages::CALLABLE, &CALLABLE_DATA_STAGE),
        StorageClass::IncomingCallableDataKHR => (Stages::CALLABLE, &INCOMING_CALLABLE_STAGE),
        StorageClass::ShaderRecordBufferKHR => (Stages::RAY_TRACING, &SHADER_RECORD_STAGE),
        StorageClass::TaskPayloadWorkgroupEXT => (Stages::TASK_EXT | Stages::MESH_EXT, &STORAGE_CLASS_STAGE),
        StorageClass::HitObjectAttributeNV | StorageClass::HitObjectAttributeEXT => (tracing, &STORAGE_CLASS_STAGE),
        _ => return None,
    })
}

pub(super) fn check(cx: &Context, entry: &EntryPoint, listed: &[Global], used_push_constants: &[Id]) {
    let _ = single_variables(cx, entry, listed);
    let _ = workgroup_blocks(cx, entry, listed);
    if cx.vulkan && !cx.has(Capability::PushConstantBanksNV) {
        push_constants(cx, entry, used_push_constants);
    }
    for used in cx.used_globals(entry) {
        let _ = used_variable(cx, entry, used);
    }
}

fn push_constants(cx: &Context, entry: &EntryPoint, used: &[Id]) {
    let Some((&first, others)) = used.split_first() else { return };
    for &other in others.iter().filter(|&&other| other != first) {
        let name = cx.show(entry.function);
        let _ = fail!(cx, other, USED_PUSH_CONSTANTS, "the entry point {name} uses both this and {}", cx.show(first));
    }
}

fn used_variable(cx: &Context, entry: &EntryPoint, used: GlobalUse) -> Check {
    let id = used.variable;
    let Some(class) = cx.value_type(id).storage else { return Ok(()) };
    if let Some((stages, rule)) = stages_of(cx, class) {
        ensure!(
            cx,
            used.inst,
            stages.intersects(entry.stage),
            rule,
            "the {} entry point {} uses {}, but has no {class} memory",
            entry.model,
            cx.show(entry.function),
            cx.show(id)
        );
    }
    if cx.options.target_env.family() == Family::OpenGl && is!(class, StorageClass::{Uniform | StorageBuffer}) {
        ensure!(
            cx,
            id,
            !cx.is_block(cx.pointee_type(id).id) || cx.is_decorated(id, Decoration::Binding),
            OPENGL_BINDING,
            "the entry point {} uses the block {}, which has no Binding",
            cx.show(entry.function),
            cx.show(id)
        );
    }
    Ok(())
}

/// The classes of which an entry point lists one variable at most.
fn single_variables(cx: &Context, entry: &EntryPoint, listed: &[Global]) -> Check {
    for (index, global) in listed.iter().enumerate() {
        let rule = match global.class {
            StorageClass::TaskPayloadWorkgroupEXT => &ONE_TASK_PAYLOAD,
            _ if !cx.vulkan => continue,
            StorageClass::PushConstant if !cx.has(Capability::PushConstantBanksNV) => &LISTED_PUSH_CONSTANTS,
            StorageClass::IncomingRayPayloadKHR => &ONE_INCOMING_PAYLOAD,
            StorageClass::HitAttributeKHR => &ONE_HIT_ATTRIBUTE,
            StorageClass::IncomingCallableDataKHR => &ONE_INCOMING_CALLABLE,
            _ => continue,
        };
        if let Some(other) = listed[index + 1..].iter().find(|other| other.class == global.class) {
            fail!(
                cx,
                entry.inst,
                rule,
                "both {} and {} are of the {} class",
                cx.show(global.id),
                cx.show(other.id),
                global.class
            )?;
        }
    }
    Ok(())
}

fn workgroup_blocks(cx: &Context, entry: &EntryPoint, listed: &[Global]) -> Check {
    let rule = &WORKGROUP_BLOCKS;
    let shared = listed.iter().filter(|global| global.class == StorageClass::Workgroup);
    let is_block = |global: &&Global| cx.is_decorated(global.data.id, Decoration::Block);
    for global in shared.clone().filter(|global| cx.shader && cx.op_of(global.id) == Op::UntypedVariableKHR) {
        ensure!(
            cx,
            global.id,
            is_block(&global),
            rule,
            "an untyped Workgroup variable must be a Block, but {} is not",
            cx.show(global.data.id)
        );
    }
    let mut blocks = shared.clone().filter(is_block);
    let Some(first) = blocks.clone().next() else { return Ok(()) };
    let count = blocks.clone().count();
    ensure!(
        cx,
        entry.function,
        cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
        rule,
        "the Workgroup block {} needs the capability WorkgroupMemoryExplicitLayoutKHR",
        cx.show(first.id)
    );
    if !cx.has(Capability::UntypedPointersKHR) {
        ensure!(
            cx,
            entry.function,
            count == shared.count(),
            rule,
            "{} is a Workgroup block, but other Workgroup variables are not",
            cx.show(first.id)
        );
        if let Some(plain) = blocks.find(|global| count > 1 && !cx.is_decorated(global.id, Decoration::Aliased)) {
            fail!(
                cx,
                entry.function,
                rule,
                "{} is one of several Workgroup blocks, and must be Aliased",
                cx.show(plain.id)
            )?;
        }
    }
    Ok(())
}
