//! Execution and memory scopes.

use spirv_kit_grammar::{Capability, MemoryModel, Op, OpClass, Scope, TargetEnv};
use spirv_kit_ir::{Id, InstRef};

use crate::context::{Context, Stages};
use crate::report::{Check, one_of};

rules! {
    /// A scope or memory semantics operand is a 32-bit integer scalar.
    SCOPE_TYPE;
    /// In a shader, a scope or memory semantics operand comes from `OpConstant`. With `CooperativeMatrixNV` a
    /// specialization constant will do.
    SCOPE_CONSTANT;
    /// A scope is one of the values of the `Scope` enumeration.
    SCOPE_VALUE;
    /// Non-uniform group instructions work on a subgroup. A rotation may also work on a workgroup.
    NON_UNIFORM_SCOPE;
    /// Under Vulkan, non-uniform group instructions work on a subgroup.
    VULKAN_NON_UNIFORM_SCOPE = "None-04642";
    /// Under Vulkan, an execution scope is `Workgroup` or `Subgroup`.
    VULKAN_EXECUTION_SCOPE = "None-04636";
    /// Under Vulkan, only task, mesh, tessellation control and compute shaders have a `Workgroup` execution scope.
    WORKGROUP_EXECUTION_STAGE = "None-04637";
    /// Under Vulkan, `OpControlBarrier` has the `Subgroup` execution scope in stages that have no workgroups.
    CONTROL_BARRIER_SCOPE = "OpControlBarrier-04682";
    /// The `QueueFamily` scope needs the `VulkanMemoryModel` capability. With that capability, the `Device` scope
    /// needs `VulkanMemoryModelDeviceScope`.
    MEMORY_SCOPE_CAPABILITY;
    /// Vulkan has no `CrossDevice` memory scope. Use `Device`.
    VULKAN_MEMORY_SCOPE = "None-04638";
    /// Under Vulkan 1.0, the `Subgroup` memory scope needs `SubgroupBallotKHR` or `SubgroupVoteKHR`.
    SUBGROUP_MEMORY_SCOPE = "SubgroupVoteKHR-07951";
    /// From Vulkan 1.1, the `Subgroup` memory scope needs `GroupNonUniform`, `SubgroupBallotKHR` or `SubgroupVoteKHR`.
    SUBGROUP_SCOPE_CAPABILITY = "SubgroupVoteKHR-07951", warning;
    /// Under Vulkan, only ray tracing stages have the `ShaderCallKHR` memory scope.
    SHADER_CALL_STAGE = "None-04640";
    /// Under Vulkan, only task, mesh, tessellation control and compute shaders have a `Workgroup` memory scope.
    WORKGROUP_MEMORY_STAGE = "None-07321";
    /// A tessellation control shader needs the Vulkan memory model for the `Workgroup` memory scope.
    TESSELLATION_WORKGROUP_MEMORY = "ExecutionModel-07320";
}

const WITH_WORKGROUPS: Stages = Stages::WORKGROUP.union(Stages::TESS_CONTROL);

/// The value of a scope or memory semantics operand, if it is known before specialization.
pub(super) fn control_word(cx: &Context, inst: InstRef, id: Id, what: &str) -> Check<Option<u32>> {
    let ty = cx.value_type(id);
    ensure!(
        cx,
        inst,
        ty.is_int_of(32),
        SCOPE_TYPE,
        "{what} must be a 32-bit integer, but {} has type {}",
        cx.show(id),
        cx.show(ty.id)
    );
    let value = cx.u32_value(id);
    // SPIR-V 2.16.2 asks for `OpConstant`, which `SPV_NV_cooperative_matrix` relaxes.
    if value.is_none() && cx.shader {
        let may_specialize = cx.has(Capability::CooperativeMatrixNV);
        ensure!(
            cx,
            inst,
            may_specialize && cx.is_constant(id),
            SCOPE_CONSTANT,
            "in a shader {what} must come from OpConstant, but {} comes from {}",
            cx.show(id),
            cx.op_of(id)
        );
    }
    Ok(value)
}

/// Checks what holds for any scope, and gives its value if that is known.
pub(crate) fn scope(cx: &Context, inst: InstRef, id: Id) -> Check<Option<Scope>> {
    let Some(scope) = control_word(cx, inst, id, "a scope")?.map(Scope) else { return Ok(None) };
    ensure!(cx, inst, scope.name().is_some(), SCOPE_VALUE, "{} is {}, which is no scope", cx.show(id), scope.0);
    Ok(Some(scope))
}

pub(crate) fn execution_scope(cx: &Context, inst: InstRef, id: Id) -> Check {
    let Some(scope) = scope(cx, inst, id)? else { return Ok(()) };
    let op = inst.op();
    let is_non_uniform = op.class() == OpClass::NonUniform || op == Op::GroupNonUniformRotateKHR;
    let is_local = is!(scope, Scope::{Workgroup | Subgroup});
    if cx.vulkan {
        // Vulkan 1.0 has no subgroup operations, and so no VUID for them. SPIR-V's own rule below still applies.
        if is_non_uniform && cx.options.target_env != TargetEnv::Vulkan1_0 {
            ensure!(
                cx,
                inst,
                scope == Scope::Subgroup,
                VULKAN_NON_UNIFORM_SCOPE,
                "{op} must have the Subgroup scope, not {scope}"
            );
        }
        ensure!(
            cx,
            inst,
            is_local,
            VULKAN_EXECUTION_SCOPE,
            "the execution scope must be Workgroup or Subgroup, not {scope}"
        );
        if scope == Scope::Workgroup {
            if op == Op::ControlBarrier {
                let stages = WITH_WORKGROUPS | Stages::KERNEL | Stages::CALLABLE;
                cx.limit_stages_for(inst, stages, &CONTROL_BARRIER_SCOPE, "a barrier wider than a subgroup");
            }
            cx.limit_stages_for(inst, WITH_WORKGROUPS, &WORKGROUP_EXECUTION_STAGE, "the Workgroup execution scope");
        }
    }
    let fits = if op == Op::GroupNonUniformRotateKHR { is_local } else { !is_non_uniform || scope == Scope::Subgroup };
    ensure!(cx, inst, fits, NON_UNIFORM_SCOPE, "{op} must have the Subgroup scope, not {scope}");
    Ok(())
}

pub(crate) fn memory_scope(cx: &Context, inst: InstRef, id: Id) -> Check {
    let Some(scope) = scope(cx, inst, id)? else { return Ok(()) };
    let has_vulkan_model = cx.has(Capability::VulkanMemoryModel);
    match scope {
        Scope::QueueFamily => {
            ensure!(
                cx,
                inst,
                has_vulkan_model,
                MEMORY_SCOPE_CAPABILITY,
                "the QueueFamily scope needs the capability VulkanMemoryModel"
            );
        }
        Scope::Device if has_vulkan_model => {
            ensure!(
                cx,
                inst,
                cx.has(Capability::VulkanMemoryModelDeviceScope),
                MEMORY_SCOPE_CAPABILITY,
                "under the Vulkan memory model the Device scope needs the capability VulkanMemoryModelDeviceScope"
            );
        }
        // The rest are Vulkan's rules.
        _ if !cx.vulkan => {}
        Scope::CrossDevice => fail!(cx, inst, VULKAN_MEMORY_SCOPE, "Vulkan has no CrossDevice memory scope")?,
        Scope::Subgroup if cx.options.target_env == TargetEnv::Vulkan1_0 => {
            ensure!(
                cx,
                inst,
                cx.has_any(&[Capability::SubgroupBallotKHR, Capability::SubgroupVoteKHR]),
                SUBGROUP_MEMORY_SCOPE,
                "in Vulkan 1.0 the Subgroup memory scope needs the capability SubgroupBallotKHR or SubgroupVoteKHR"
            );
        }
        Scope::Subgroup => {
            let any = [Capability::GroupNonUniform, Capability::SubgroupBallotKHR, Capability::SubgroupVoteKHR];
            ensure!(
                cx,
                inst,
                cx.has_any(&any),
                SUBGROUP_SCOPE_CAPABILITY,
                "the Subgroup memory scope needs the capability {}",
                one_of(any)
            );
        }
        Scope::ShaderCallKHR => {
            cx.limit_stages_for(inst, Stages::RAY_TRACING, &SHADER_CALL_STAGE, "the ShaderCallKHR memory scope");
        }
        Scope::Workgroup => {
            cx.limit_stages_for(inst, WITH_WORKGROUPS, &WORKGROUP_MEMORY_STAGE, "the Workgroup memory scope");
            if cx.memory_model == MemoryModel::GLSL450 {
                let subject = "under the GLSL450 memory model the Workgroup memory scope";
                cx.limit_stages_for(inst, Stages::WORKGROUP, &TESSELLATION_WORKGROUP_MEMORY, subject);
            }
        }
        _ => {}
    }
    Ok(())
}
