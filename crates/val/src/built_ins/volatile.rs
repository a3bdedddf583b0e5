//! The built-ins that change while a ray tracing shader runs, because the device may regroup its invocations.

use hashbrown::HashSet;

use super::sites;
use crate::prelude::*;

rules! {
    /// Under Vulkan, a ray tracing shader declares its subgroup, SM and warp built-ins `Volatile`, and an intersection
    /// shader also `RayTmaxKHR`. `spirv-opt --spread-volatile-semantics` adds the decoration.
    VOLATILE_BUILT_IN = "VulkanMemoryModel-04678", warning;
    /// Under the Vulkan memory model, a ray tracing shader loads its subgroup, SM and warp built-ins with the
    /// `Volatile` memory operand, and an intersection shader also `RayTmaxKHR`.
    /// `spirv-opt --spread-volatile-semantics` adds the operand.
    VOLATILE_BUILT_IN_LOAD = "VulkanMemoryModel-04679", warning;
}

const REGROUPED: Stages = Stages::RAY_TRACING.without(Stages::ANY_HIT);

/// The stages in which a built-in may change.
fn changes_in(built_in: BuiltIn) -> Stages {
    let follows_group = is!(built_in, BuiltIn::{
        SMIDNV | WarpIDNV | SubgroupSize | SubgroupLocalInvocationId | SubgroupEqMask | SubgroupGeMask | SubgroupGtMask
        | SubgroupLeMask | SubgroupLtMask
    });
    REGROUPED.when(follows_group) | Stages::INTERSECTION.when(built_in == BuiltIn::RayTmaxKHR)
}

pub(super) fn check(cx: &Context) {
    if !cx.wants_warnings() || !cx.entries.iter().any(|entry| entry.stage.any(REGROUPED)) {
        return;
    }
    let has_vulkan_model = cx.has(Capability::VulkanMemoryModel);
    let mut changing = HashSet::new();
    for used in &cx.global_uses {
        let stages = cx.stages_at(cx.inst(used.inst));
        for site in sites(cx, used.variable).filter(|site| changes_in(site.row.built_in).any(stages)) {
            if has_vulkan_model {
                changing.insert((used.variable, cx.inst(used.inst).function()));
            } else if !site.is_decorated(Decoration::Volatile) && !cx.is_decorated(used.variable, Decoration::Volatile)
            {
                let _ = fail!(cx, used.variable, VOLATILE_BUILT_IN, "{site} may change, but is not Volatile");
            }
        }
    }
    if changing.is_empty() {
        return;
    }
    for load in cx.insts().filter(|inst| inst.op() == Op::Load) {
        // An input is reached directly, or through one access chain to a component.
        let pointer = load.id_at(0);
        let variable = cx.def(pointer).and_then(crate::context::base_pointer).unwrap_or(pointer);
        let access: MemoryAccess = load.enum_at(1);
        if changing.contains(&(variable, load.function())) && !access.contains(MemoryAccess::Volatile) {
            let shown = cx.show(variable);
            let _ = fail!(cx, load, VOLATILE_BUILT_IN_LOAD, "{shown} may change, but this load is not Volatile");
        }
    }
}
