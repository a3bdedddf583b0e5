//! SPIR-V as a target.

use spirv_kit_ir::{Module, Section, view};
use spirv_kit_opt::{Context, Error, Pass, passes};
use spirv_kit_reflect::Reflection;

use crate::Result;
use crate::prepare::keeping_ids;
use crate::target::chooses_entry_point;
use spirv_kit_cross::CommonOptions;

/// The options of [`Target::Vulkan`](crate::Target::Vulkan).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct VulkanOptions {
    /// Only the choice of an entry point, which removes the others, and the removal of unused variables apply.
    pub common: CommonOptions,
}

impl From<CommonOptions> for VulkanOptions {
    fn from(common: CommonOptions) -> Self {
        Self { common }
    }
}

pub(crate) fn emit(module: &Module, options: &CommonOptions) -> Result<Vec<u32>> {
    let mut pipeline = keeping_ids();
    if chooses_entry_point(options) && module.entry_points().nth(1).is_some() {
        let reflection = Reflection::new(module)?;
        let chosen = reflection.entry_point(options.entry_point.as_deref(), options.stage)?;
        pipeline.add(KeepEntryPoint(reflection.entry_points().take_while(|entry| *entry != chosen).count()));
        pipeline.add(passes::eliminate_dead_functions());
    }
    if options.remove_unused_variables {
        pipeline.add(passes::eliminate_dead_functions());
        pipeline.add(passes::remove_unused_interface_variables());
        pipeline.add(passes::eliminate_dead_variables());
    }
    Ok(spirv_kit_binary::write(&pipeline.apply(module.clone())?))
}

/// Removes every entry point but the one at this position, with their execution modes.
struct KeepEntryPoint(usize);

impl Pass for KeepEntryPoint {
    fn name(&self) -> &str {
        "choose-entry-point"
    }

    fn run(&self, cx: &mut Context<'_>) -> Result<(), Error> {
        let chosen = cx.entry_points().nth(self.0).map(|entry| (entry.inst.handle(), entry.entry_point));
        if let Some((kept, function)) = chosen {
            let is_for_another = |mode: view::AnyExecutionMode<'_>| mode.entry_point != function;
            cx.remove_if(Section::EntryPoints, |entry| entry.handle() != kept);
            cx.remove_if(Section::ExecutionModes, |mode| mode.view().is_some_and(is_for_another));
        }
        Ok(())
    }
}
