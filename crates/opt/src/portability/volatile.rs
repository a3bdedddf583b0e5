//! Marks the built-ins that a call to another ray stage, or a demotion, can change.

use spirv_kit_grammar::{BuiltIn, ExecutionModel, MemoryAccess};

use crate::analysis::memory;
use crate::prelude::*;

pub(super) fn spread(cx: &mut Context<'_>) -> Result {
    let mut changing = Vec::new();
    for entry in cx.entry_points() {
        let built_in = |id| cx.decoration_value(id, Decoration::BuiltIn).map(BuiltIn);
        let changes =
            |&&id: &&Id| built_in(id).is_some_and(|found| can_change(found, entry.execution_model, cx.version()));
        changing.extend(entry.interface.iter().filter(changes));
    }
    changing.sort_unstable();
    changing.dedup();
    let mut loads = Vec::new();
    for variable in changing {
        // Vulkan's memory model forbids the decoration.
        if cx.features().has_capability(Capability::VulkanMemoryModel) {
            memory::accesses_are(cx, variable, |user, _| {
                loads.extend((user.op() == Op::Load).then(|| user.handle()));
                true
            });
        } else if !cx.has_decoration(variable, Decoration::Volatile) {
            cx.decorate(variable, Decoration::Volatile, ());
        }
    }
    for load in loads {
        let view::Load { pointer, memory_access, .. } = cx.inst(load).fields();
        let operands = (pointer, memory_access.flags() | MemoryAccess::Volatile, memory_access.parameters()).to_words();
        cx.rewrite(load, Op::Load, operands);
    }
    Ok(())
}

fn can_change(built_in: BuiltIn, stage: ExecutionModel, version: Version) -> bool {
    use ExecutionModel as Stage;
    match built_in {
        BuiltIn::HelperInvocation => stage == Stage::Fragment && version >= Version::V1_6,
        BuiltIn::RayTmaxKHR => stage == Stage::IntersectionKHR,
        BuiltIn::SMIDNV
        | BuiltIn::WarpIDNV
        | BuiltIn::SubgroupSize
        | BuiltIn::SubgroupLocalInvocationId
        | BuiltIn::SubgroupEqMask
        | BuiltIn::SubgroupGeMask
        | BuiltIn::SubgroupGtMask
        | BuiltIn::SubgroupLeMask
        | BuiltIn::SubgroupLtMask => matches!(
            stage,
            Stage::RayGenerationKHR
                | Stage::ClosestHitKHR
                | Stage::MissKHR
                | Stage::IntersectionKHR
                | Stage::CallableKHR
        ),
        _ => false,
    }
}
