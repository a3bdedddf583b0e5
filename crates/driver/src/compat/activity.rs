//! What the current entry point uses.

use spirv_kit_grammar::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use spirv_kit_ir::{Id, Section, view};
use spirv_kit_reflect::Usage;

use super::{Compiler, Subject};

/// Some of a module's global variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct VariableSet(Vec<Id>);

impl VariableSet {
    /// Whether a variable is among them.
    pub fn contains(&self, variable: Id) -> bool {
        self.0.binary_search(&variable).is_ok()
    }

    /// All of them, in the order of their ids.
    pub fn ids(&self) -> &[Id] {
        &self.0
    }
}

impl FromIterator<Id> for VariableSet {
    fn from_iter<Ids: IntoIterator<Item = Id>>(ids: Ids) -> Self {
        let mut ids = Vec::from_iter(ids);
        ids.sort_unstable();
        ids.dedup();
        Self(ids)
    }
}

/// Whether variables of a storage class are shared with the host or with another stage of the pipeline. As in
/// SPIRV-Cross, a shader record is neither active nor left out.
pub(super) fn is_interface(class: StorageClass) -> bool {
    use StorageClass as Class;
    matches!(
        class,
        Class::Input
            | Class::Output
            | Class::Uniform
            | Class::UniformConstant
            | Class::StorageBuffer
            | Class::PushConstant
            | Class::AtomicCounter
    )
}

impl Compiler {
    /// The resources, inputs and outputs that the entry point uses. Those that were built for it count too, and so
    /// do the outputs that it only declares, since the next stage may read them.
    pub fn active_variables(&self) -> VariableSet {
        let usage = self.usage();
        let declared = self.declared_variables();
        let has_next_stage = self.execution_model() != Some(ExecutionModel::Fragment);
        let is_active = |variable: &view::AnyVariable<'_>| {
            let id = variable.inst.id();
            let is_passed_on = variable.storage_class == StorageClass::Output
                && (has_next_stage || variable.initializer.is_some())
                && declared.as_ref().is_none_or(|declared| declared.contains(id));
            is_interface(variable.storage_class) && (is_passed_on || usage.of(id).is_some())
        };
        let common = self.driver.target().common();
        let built = common.combined_image_samplers.iter().map(|pair| pair.combined).chain(common.dummy_sampler);
        let variables = self.module().views::<view::AnyVariable<'_>>(Section::Globals);
        variables.filter(is_active).map(|variable| variable.inst.id()).chain(built).collect()
    }

    /// Leaves the resources, inputs and outputs that are not in `set` out of the text, unless the code uses them.
    pub fn set_enabled_variables(&mut self, set: VariableSet) {
        self.enabled_variables = Some(set);
    }

    /// Whether the entry point reads or writes a built-in of the class `Input` or `Output`, or initializes it.
    pub fn has_active_built_in(&self, built_in: BuiltIn, class: StorageClass) -> bool {
        let is_it = |subject: Subject| self.decoration(subject, Decoration::BuiltIn) == Some(built_in.0);
        let has_it = |variable: view::AnyVariable<'_>| {
            let id = variable.inst.id();
            let used = self.usage().of(id);
            let is_initialized = variable.initializer.is_some() && self.is_declared(id);
            if used.is_none() && !is_initialized {
                return false;
            }
            let Ok(ty) = self.variable_type(id) else { return false };
            let is_touched = |member: u32| is_initialized || used.is_some_and(|used| used.may_touch(member));
            let mut members = 0..self.member_types(&ty).len() as u32;
            is_it(id.into()) || members.any(|member| is_it(Subject::member(ty.base_id, member)) && is_touched(member))
        };
        let variables = self.module().views::<view::AnyVariable<'_>>(Section::Globals);
        variables.filter(|variable| variable.storage_class == class).any(has_it)
    }

    /// Which variables the code of the entry point touches.
    pub fn usage(&self) -> &Usage {
        self.facts.usage.get_or_init(|| Usage::new(self.module(), self.entry_function()))
    }

    /// The variables that the entry point lists, unless all count as its own.
    pub(super) fn declared_variables(&self) -> Option<VariableSet> {
        self.listing_entry_point().map(|entry| entry.interface.iter().copied().collect())
    }

    fn is_declared(&self, variable: Id) -> bool {
        self.listing_entry_point().is_none_or(|entry| entry.interface.contains(&variable))
    }

    /// Early compilers left variables out of the list, so before SPIR-V 1.4 a module's only entry point has all.
    fn listing_entry_point(&self) -> Option<view::EntryPoint<'_>> {
        let module = self.module();
        let is_exact = module.version() >= spirv_kit_grammar::Version::V1_4 || module.entry_points().nth(1).is_some();
        self.entry_point().filter(|_| is_exact)
    }
}
