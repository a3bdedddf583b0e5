//! Entry points and their workgroup sizes.

use std::borrow::Cow;

use hashbrown::HashMap;
use spirv_kit_ir::grammar::{BuiltIn, Decoration, ExecutionMode, ExecutionModel};
use spirv_kit_ir::{Id, Section, view};

use crate::constants::{Composite, Replicated};
use crate::spelling::stage_label;
use crate::{Error, Length, Reflection};

/// A function that a pipeline can start with.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct EntryPoint<'m> {
    /// The name by which the host chooses it.
    pub name: Cow<'m, str>,
    /// Its stage.
    pub stage: ExecutionModel,
    /// Its function.
    pub function: Id,
    /// The variables that it lists: inputs and outputs, and from SPIR-V 1.4 on all that it may use.
    pub interface: &'m [Id],
    /// The size of its workgroups, if its stage has them and the module states it.
    pub workgroup_size: Option<WorkgroupSize>,
}

/// How many invocations a workgroup has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct WorkgroupSize {
    /// X, Y and Z.
    pub sides: [Length; 3],
    /// The `WorkgroupSize` built-in constant, if there is one. It overrides the execution mode.
    pub built_in: Option<Id>,
    /// What the `LocalSize` execution mode says, overridden or not.
    pub local_size: Option<[u32; 3]>,
}

impl WorkgroupSize {
    /// X, Y and Z when nothing is specialized.
    pub fn value(&self) -> Option<[u32; 3]> {
        let [x, y, z] = self.sides.map(|side| u32::try_from(side.value()?).ok());
        Some([x?, y?, z?])
    }
}

impl<'m> Reflection<'m> {
    /// The entry points, in the module's order.
    pub fn entry_points(&self) -> impl Iterator<Item = EntryPoint<'m>> {
        let modes = self.module.views::<view::AnyExecutionMode<'m>>(Section::ExecutionModes);
        let sizes = modes.filter(|found| matches!(found.mode, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId));
        let sizes: HashMap<Id, _> = sizes.map(|found| (found.entry_point, found)).collect();
        self.module.entry_points().map(move |entry| EntryPoint {
            name: String::from_utf8_lossy(entry.name),
            stage: entry.execution_model,
            function: entry.entry_point,
            interface: entry.interface,
            workgroup_size: self
                .workgroup_size(sizes.get(&entry.entry_point))
                .filter(|_| entry.execution_model.has_workgroups()),
        })
    }

    /// The first entry point that has this name and this stage. `None` stands for any.
    ///
    /// # Errors
    /// If none fits. The message lists those that there are.
    pub fn entry_point(&self, name: Option<&str>, stage: Option<ExecutionModel>) -> Result<EntryPoint<'m>, Error> {
        let fits = |entry: &EntryPoint<'_>| {
            name.is_none_or(|name| entry.name == name) && stage.is_none_or(|stage| entry.stage == stage)
        };
        self.entry_points().find(fits).ok_or_else(|| {
            let show = |name: Option<&str>, stage: Option<ExecutionModel>| {
                let name = name.map(|name| format!(" `{}`", name.escape_debug())).unwrap_or_default();
                name + &stage.map(|stage| format!(" ({})", stage_label(stage))).unwrap_or_default()
            };
            let all: Vec<_> = self.entry_points().map(|entry| show(Some(&entry.name), Some(entry.stage))).collect();
            let present = if all.is_empty() { "none".to_owned() } else { all.join(",").trim_start().to_owned() };
            Error::NoEntryPoint { wanted: show(name, stage), present }
        })
    }

    pub(crate) fn find_workgroup_built_in(&self) -> Option<Id> {
        let constants = self.module.section(Section::Globals).filter(|inst| inst.op().is_constant());
        constants
            .map(|inst| inst.id())
            .find(|&id| self.decoration(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize.0))
    }

    fn workgroup_size(&self, mode: Option<&view::AnyExecutionMode<'_>>) -> Option<WorkgroupSize> {
        let parameters = |wanted| mode.filter(|found| found.mode == wanted)?.parameters.first_chunk::<3>().copied();
        let local_size = parameters(ExecutionMode::LocalSize);
        let built_in = self.workgroup_built_in.and_then(|id| self.module.def(id));
        let sides = match built_in {
            Some(def) if let Some(Composite { constituents, .. }) = def.view() => {
                std::array::from_fn(|axis| self.length(constituents.get(axis).copied().unwrap_or(Id::NONE)))
            }
            Some(def) if let Some(Replicated { value, .. }) = def.view() => [self.length(value); 3],
            Some(def) => [Length::Specialized { constant: def.id(), default: None }; 3],
            None => match local_size {
                Some(sides) => sides.map(|side| Length::Fixed(side.into())),
                None => parameters(ExecutionMode::LocalSizeId)?.map(|id| self.length(Id(id))),
            },
        };
        Some(WorkgroupSize { sides, built_in: self.workgroup_built_in, local_size })
    }
}
