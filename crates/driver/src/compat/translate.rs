//! Compiling, what a host sets up for it by id, and what it asks afterwards.

use std::borrow::Cow;

use spirv_kit_cross::{HlslSlot, HlslTranslation, MslBinding, MslPart, MslTranslation};
use spirv_kit_grammar::{ExecutionModel, StorageClass};
use spirv_kit_ir::{Id, Section, view};

use super::activity::is_interface;
use super::{Compiler, VariableSet, bad_argument};
use crate::{Error, Output, Result, Target};

impl Compiler {
    /// Translates the current entry point. Edits and more compiling may follow.
    ///
    /// # Errors
    /// If the backend writes nothing, an option cannot have its value, the target cannot express the module, or the text
    /// would need a resource that the caller has not asked for, and so would not bind.
    pub fn compile(&mut self) -> Result<Cow<'_, str>> {
        #[cfg(feature = "json")]
        if self.backend == super::Backend::Json {
            let module = self.driver.finished()?;
            let reflection = spirv_kit_reflect::Reflection::new(&module)?;
            let entry = reflection.entry_points().nth(self.entry_position);
            return Ok(reflection.to_json(entry.as_ref()).into());
        }
        self.forget_output();
        let target = self.configured_target()?;
        let output = match &self.enabled_variables {
            None => self.driver.compile_for(target)?,
            Some(enabled) => self.compile_only(enabled, target)?,
        };
        check_nothing_is_hidden(&output)?;
        Ok(self.output.insert(output).text().unwrap_or_default().into())
    }

    /// What the last translation gave, unless it failed or the entry point has changed since.
    pub fn output(&self) -> Option<&Output> {
        self.output.as_ref()
    }

    /// [`output`](Self::output) for HLSL.
    ///
    /// # Errors
    /// If the backend is another.
    pub fn hlsl_output(&self) -> Result<Option<&HlslTranslation>> {
        match (self.target()?, &self.output) {
            (_, Some(Output::Hlsl(translation))) => Ok(Some(translation)),
            (Target::Hlsl(_), _) => Ok(None),
            _ => Err(Error::WrongTarget("a question about HLSL")),
        }
    }

    /// [`output`](Self::output) for MSL.
    ///
    /// # Errors
    /// If the backend is another.
    pub fn msl_output(&self) -> Result<Option<&MslTranslation>> {
        match (self.target()?, &self.output) {
            (_, Some(Output::Msl(translation))) => Ok(Some(translation)),
            (Target::Msl(_), _) => Ok(None),
            _ => Err(Error::WrongTarget("a question about MSL")),
        }
    }

    /// The index of a part of a resource in the last MSL, if that declares it.
    ///
    /// # Errors
    /// If the backend is another.
    pub fn msl_index(&self, variable: Id, part: MslPart) -> Result<Option<u32>> {
        let slot = self.msl_output()?.and_then(|output| output.slot_of(variable, part));
        Ok(slot.filter(|slot| slot.is_used).map(|slot| slot.index))
    }

    /// Whether the host has given indices for a stage, set and binding, and the last MSL uses them.
    ///
    /// # Errors
    /// If the backend is another.
    pub fn is_msl_binding_used(&self, stage: ExecutionModel, set: u32, binding: u32) -> Result<bool> {
        let (Some(output), Target::Msl(options)) = (self.msl_output()?, self.target()?) else { return Ok(false) };
        let is_it = |own: &MslBinding| own.stage == Some(stage) && own.set == set && own.binding == binding;
        Ok(self.execution_model() == Some(stage)
            && options.bindings.iter().any(is_it)
            && output.uses_binding(set, binding))
    }

    /// Has GLSL ask for an extension. The other languages have none.
    ///
    /// # Errors
    /// If the backend is not a shading language.
    pub fn require_extension(&mut self, name: &str) -> Result<()> {
        if let Target::Glsl(options) = self.target_mut()?
            && !options.required_extensions.iter().any(|own| own == name)
        {
            options.required_extensions.push(name.to_owned());
        }
        Ok(())
    }

    /// The extensions that the last GLSL asks for, or before that those that the caller has required.
    pub fn required_extensions(&self) -> &[String] {
        match (&self.output, self.driver.target()) {
            (Some(Output::Glsl(translation)), _) => &translation.extensions,
            (_, Target::Glsl(options)) => &options.required_extensions,
            _ => &[],
        }
    }

    /// Makes a uniform buffer or the push constants an array of vectors in GLSL and HLSL.
    ///
    /// # Errors
    /// If the backend is not a shading language, or the variable is not one such block.
    pub fn flatten_block(&mut self, variable: Id) -> Result<()> {
        let ty = self.variable_type(variable)?;
        let is_uniform = matches!(ty.storage, Some(StorageClass::Uniform | StorageClass::PushConstant))
            && self.has_decoration(ty.base_id.into(), spirv_kit_grammar::Decoration::Block);
        if !is_uniform || !ty.dimensions.is_empty() {
            return Err(bad_argument(format_args!("{variable} is not one uniform buffer or block of push constants")));
        }
        self.target_mut()?.common_mut().flattened_blocks.push(variable);
        Ok(())
    }

    /// See [`crate::Compiler::add_workgroup_count_buffer`].
    ///
    /// # Errors
    /// If the backend is not HLSL, or the module has no entry point.
    pub fn add_workgroup_count_buffer(&mut self) -> Result<Option<Id>> {
        self.adding_ids(crate::Compiler::add_workgroup_count_buffer)
    }

    fn compile_only(&self, enabled: &VariableSet, mut target: Target) -> Result<Output> {
        let variables = self.module().views::<view::AnyVariable<'_>>(Section::Globals);
        let shared =
            variables.filter(|variable| is_interface(variable.storage_class)).map(|variable| variable.inst.id());
        let active = self.active_variables();
        let (kept, dropped): (Vec<Id>, Vec<Id>) =
            shared.filter(|&id| self.usage().of(id).is_none()).partition(|&id| enabled.contains(id));
        let is_built = |id: &Id| id.0 >= self.parsed.module.header().bound && active.contains(*id);
        // The usual set keeps nothing unused, and then no copy of the module is needed.
        if kept.iter().all(is_built) {
            target.common_mut().remove_unused_variables = true;
            return self.driver.compile_for(target);
        }
        let mut pruned = self.driver.clone();
        let is_parsed = |id: &Id| id.0 < self.parsed.module.header().bound;
        pruned.edit(|editor| dropped.into_iter().filter(is_parsed).for_each(|id| editor.remove_def(id)));
        pruned.compile_for(target)
    }
}

/// A client of SPIRV-Cross never asks what a translation has added, and so would leave that unbound.
fn check_nothing_is_hidden(output: &Output) -> Result<()> {
    let is_count = |slot: &HlslSlot| {
        slot.id == Id::NONE && slot.register.is_none() && slot.name.starts_with("SPIRV_Cross_NumWorkgroups")
    };
    let is_pair = |name: &str| name.starts_with("SPIRV_Cross_Combined");
    let has_made_up_pair = match output {
        Output::Hlsl(hlsl) if hlsl.slots.iter().any(is_count) => {
            return Err(bad_argument("HLSL reads NumWorkgroups from a buffer; remap that built-in before compiling"));
        }
        Output::Hlsl(hlsl) => hlsl.slots.iter().any(|slot| slot.id == Id::NONE && is_pair(&slot.name)),
        Output::Glsl(glsl) => glsl.slots.iter().any(|slot| slot.id.is_none() && is_pair(&slot.name)),
        _ => false,
    };
    if has_made_up_pair {
        return Err(bad_argument("this version has no separate samplers; build the combined ones before compiling"));
    }
    Ok(())
}
