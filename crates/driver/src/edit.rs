//! What a caller can change between reflecting and emitting.

use std::sync::Arc;

use spirv_kit_grammar::{Decoration, ExecutionModel, Op, OperandKind, StorageClass};
use spirv_kit_ir::{Editor, Id, Module, view};
use spirv_kit_reflect::Resource;

use crate::{Compiler, Error, Result, State, Target};
use spirv_kit_cross::CombinedImageSampler;

/// An instruction has at most 65,535 words, of which `OpName` needs two, and a byte to end the name.
pub(crate) const LONGEST_NAME: usize = (u16::MAX as usize - 2) * 4 - 1;

impl Compiler {
    /// The first parameter of a decoration, 1 if it has none, or `None` if `id` lacks the decoration.
    ///
    /// # Errors
    /// If the module has no such id.
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Result<Option<u32>> {
        self.check_defined(id)?;
        Ok(self.reflect()?.decoration(id, decoration))
    }

    /// Decorates `id`, in place of any such decoration that it has. One without a parameter ignores `value`.
    ///
    /// # Errors
    /// If the module has no such id, or the decoration's parameters are not one word that can be `value`.
    pub fn set_decoration(&mut self, id: Id, decoration: Decoration, value: u32) -> Result<()> {
        self.check_defined(id)?;
        let parameter = self.parameter_of(decoration, value)?;
        self.edit(|editor| {
            editor.undecorate(id, decoration);
            editor.decorate(id, decoration, parameter);
        });
        Ok(())
    }

    /// `value` if the decoration takes it, and `None` if it takes nothing.
    pub(crate) fn parameter_of(&self, decoration: Decoration, value: u32) -> Result<Option<u32>> {
        let fits = |kind: OperandKind| match kind {
            OperandKind::LiteralInteger => true,
            _ if kind.is_id() => self.module().def(Id(value)).is_some(),
            _ => kind.enumerant(value).is_some(),
        };
        match OperandKind::Decoration.enumerant(decoration.0).map(|known| known.parameters()) {
            Some([]) => Ok(None),
            Some([only]) if fits(only.kind) => Ok(Some(value)),
            _ => Err(Error::BadDecoration { decoration, value }),
        }
    }

    /// Removes a decoration from `id`, if it is there.
    ///
    /// # Errors
    /// If the module has no such id.
    pub fn unset_decoration(&mut self, id: Id, decoration: Decoration) -> Result<()> {
        self.check_defined(id)?;
        self.edit(|editor| editor.undecorate(id, decoration));
        Ok(())
    }

    /// Renames `id`. A target changes a name that its language does not allow.
    /// A value between stages keeps it even where GLSL would name the value after its location.
    ///
    /// # Errors
    /// If the module has no such id, or no instruction can hold the name.
    pub fn set_name(&mut self, id: Id, name: impl AsRef<[u8]>) -> Result<()> {
        self.check_defined(id)?;
        let name = name.as_ref();
        if name.len() > LONGEST_NAME || name.contains(&0) {
            return Err(Error::BadName { id, longest: LONGEST_NAME });
        }
        self.edit(|editor| editor.set_name(id, name));
        self.renamed.push(id);
        Ok(())
    }

    /// Gives an entry point another name. If it is the chosen one, it stays so.
    ///
    /// # Errors
    /// If the module has no such entry point, or no instruction can hold the name.
    pub fn rename_entry_point(&mut self, name: &str, stage: ExecutionModel, new_name: &str) -> Result<()> {
        self.reflect()?.entry_point(Some(name), Some(stage))?;
        let is_it = |entry: &view::EntryPoint<'_>| entry.name == name.as_bytes() && entry.execution_model == stage;
        let was_chosen = self.entry_point().is_ok_and(|chosen| chosen.name == name && chosen.stage == stage);
        // Opening the editor may move instructions, so the entry point is looked up after that.
        self.edit(|_| ());
        let Some(entry) = self.module().entry_points().find(is_it) else { return Ok(()) };
        let longest = LONGEST_NAME.saturating_sub(4 * (entry.interface.len() + 1));
        if new_name.len() > longest || new_name.contains('\0') {
            return Err(Error::BadName { id: entry.entry_point, longest });
        }
        let inst = entry.inst.handle();
        let function = entry.entry_point;
        let interface = entry.interface.to_vec();
        self.edit(|editor| editor.rewrite(inst, Op::EntryPoint, (stage, function, new_name, &interface[..])));
        if was_chosen && let Some(chosen) = &mut self.target.common_mut().entry_point {
            new_name.clone_into(chosen);
        }
        Ok(())
    }

    /// Renames the inputs or outputs at a location, if there are any. A structure there and its members are named after
    /// the location and their positions, so that stages whose sources name them differently match in old GLSL.
    ///
    /// # Errors
    /// If the module has no entry point, or no instruction can hold the name.
    pub fn rename_interface_variable(&mut self, class: StorageClass, location: u32, name: &str) -> Result<()> {
        let reflection = self.reflect()?;
        let module = self.module();
        let is_there = |resource: &Resource<'_>| {
            resource.location == Some(location) && module.storage_class(module.type_of(resource.id)) == Some(class)
        };
        let found = reflection.resources_of(&self.entry_point()?).filter(is_there).map(|resource| {
            let structure = module.def_as::<view::TypeStruct<'_>>(resource.ty.element_id);
            (resource.id, structure.map(|structure| (resource.ty.element_id, structure.member_types.len())))
        });
        let found = Vec::from_iter(found);
        drop(reflection);
        for (variable, structure) in found {
            self.set_name(variable, name)?;
            let Some((structure, member_count)) = structure else { continue };
            self.set_name(structure, format!("SPIRV_Cross_Interface_Location{location}"))?;
            for member in 0..member_count as u32 {
                self.edit(|editor| editor.set_member_name(structure, member, format!("InterfaceMember{member}")));
            }
        }
        Ok(())
    }

    /// Adds a variable for each pair of a separate image and sampler that the entry point uses, and lists them all.
    /// They can be named and decorated like any other. GLSL without Vulkan semantics combines them in any case.
    ///
    /// # Errors
    /// If the target is SPIR-V, or an image or a sampler does not come from one known variable.
    pub fn build_combined_image_samplers(&mut self) -> Result<&[CombinedImageSampler]> {
        if matches!(self.target, Target::Vulkan(_)) {
            return Err(Error::WrongTarget("combining images and samplers"));
        }
        let module = match &self.state {
            State::Finished(module) => Arc::clone(module),
            State::Open(editor) => Arc::new(editor.snapshot()?),
        };
        let options = self.target.common().clone();
        let mut pairs = Ok(Vec::new());
        self.edit(|editor| pairs = spirv_kit_cross::add_combined_image_samplers(&module, editor, &options));
        self.target.common_mut().combined_image_samplers = pairs?;
        Ok(self.combined_image_samplers())
    }

    /// What [`build_combined_image_samplers`](Self::build_combined_image_samplers) has made.
    pub fn combined_image_samplers(&self) -> &[CombinedImageSampler] {
        &self.target.common().combined_image_samplers
    }

    pub(crate) fn check_defined(&self, id: Id) -> Result<()> {
        self.module().def(id).map(drop).ok_or(Error::UnknownId(id))
    }

    pub(crate) fn edit(&mut self, change: impl FnOnce(&mut Editor)) {
        match &mut self.state {
            State::Open(editor) => change(editor),
            State::Finished(module) => {
                let empty = Arc::new(Module::new(module.version()));
                let mut editor = Editor::new(Arc::unwrap_or_clone(std::mem::replace(module, empty)));
                change(&mut editor);
                self.state = State::Open(Box::new(editor));
            }
        }
    }
}
