//! The built-ins that change while a ray tracing shader runs, because the device may regroup its invocations.

use hashbrown::HashSet;
use spirv_kit_grammar::{BuiltIn, Capability, Decoration, MemoryAccess};
use spirv_kit_ir::{InstRef, view};

use super::sites;
use crate::context::{Context, Stages};
use crate::families::DerivedPointer;

rules! {
    /// Under Vulkan, a ray tracing shader declares its subgroup, SM and warp built-ins `Volatile`, and an intersection
    /// shader also `RayTmaxKHR`. `spirv-opt --spread-volatile-semantics` adds the decoration.
    VOLATILE_BUILT_IN = "VulkanMemoryModel-04678", warning;
    /// Under the Vulkan memory model, a ray tracing shader loads its subgroup, SM and warp built-ins with the
    /// `Volatile` memory operand, and an intersection shader also `RayTmaxKHR`.
    /// `spirv-opt --spread-volatile-semantics` adds the operand.
    VOLATILE_BUILT_IN_LOAD = "VulkanMemoryModel-04679", warning;
}

const REGROUPED: Stages = Stages::RAY_TRACING.difference(Stages::ANY_HIT);

/// The stages in which a built-in may change.
fn changes_in(built_in: BuiltIn) -> Stages {
    let follows_group = is!(built_in, BuiltIn::{
        SMIDNV | WarpIDNV | SubgroupSize | SubgroupLocalInvocationId | SubgroupEqMask | SubgroupGeMask | SubgroupGtMask
        | SubgroupLeMask | SubgroupLtMask
    });
    REGROUPED.when(follows_group) | Stages::INTERSECTION.when(built_in == BuiltIn::RayTmaxKHR)
}

pub(super) fn check(cx: &Context) {
    if !cx.wants_warnings() || !cx.entries.iter().any(|entry| entry.stage.intersects(REGROUPED)) {
        return;
    }
    let has_vulkan_model = cx.has(Capability::VulkanMemoryModel);
    // Under the Vulkan memory model there is no decoration, so the loads of each of these variables must be found.
    let mut changing = HashSet::new();
    for used in &cx.global_uses {
        let stages = cx.stages_at(cx.inst(used.inst));
        for site in sites(cx, used.variable).filter(|site| changes_in(site.row.built_in).intersects(stages)) {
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
    for view::Load { inst: load, pointer, memory_access: access, .. } in cx.insts().filter_map(InstRef::view) {
        // An input is reached directly, or through one access chain to a component.
        let variable = cx.def_as::<DerivedPointer>(pointer).map_or(pointer, |derived| derived.base);
        if changing.contains(&(variable, load.function())) && !access.contains(MemoryAccess::Volatile) {
            let shown = cx.show(variable);
            let _ = fail!(cx, load, VOLATILE_BUILT_IN_LOAD, "{shown} may change, but this load is not Volatile");
        }
    }
}
