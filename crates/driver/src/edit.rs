//! What a caller can change between reflecting and emitting.

use spirv_kit_grammar::{Decoration, OperandKind};
use spirv_kit_ir::{Editor, Id, Module};

use crate::{Compiler, Error, Result, State, Target};
use spirv_kit_cross::CombinedImageSampler;

/// An instruction has at most 65,535 words, of which `OpName` needs two, and a byte to end the name.
const LONGEST_NAME: usize = (u16::MAX as usize - 2) * 4 - 1;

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
        let fits = |kind: OperandKind| match kind {
            OperandKind::LiteralInteger => true,
            _ if kind.is_id() => self.module().def(Id(value)).is_some(),
            _ => kind.enumerant(value).is_some(),
        };
        let parameters = match OperandKind::Decoration.enumerant(decoration.0).map(|known| known.parameters()) {
            Some([]) => &[][..],
            Some([only]) if fits(only.kind) => &[value],
            _ => return Err(Error::BadDecoration { decoration, value }),
        };
        self.edit(|editor| {
            editor.undecorate(id, decoration);
            editor.decorate(id, decoration, parameters);
        });
        Ok(())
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

    /// Adds a variable for each pair of a separate image and sampler that the entry point uses, and lists them all.
    /// They can be named and decorated like any other. GLSL without Vulkan semantics combines them in any case.
    ///
    /// # Errors
    /// If the target is SPIR-V, or an image or a sampler does not come from one known variable.
    pub fn build_combined_image_samplers(&mut self) -> Result<&[CombinedImageSampler]> {
        if matches!(self.target, Target::Vulkan(_)) {
            return Err(Error::WrongTarget("combining images and samplers"));
        }
        let mut module = self.finished()?.into_owned();
        let pairs = spirv_kit_cross::build_combined_image_samplers(&mut module, self.target.common())?;
        self.target.common_mut().combined_image_samplers = pairs;
        self.state = State::Finished(Box::new(module));
        Ok(self.combined_image_samplers())
    }

    /// What [`build_combined_image_samplers`](Self::build_combined_image_samplers) has made.
    pub fn combined_image_samplers(&self) -> &[CombinedImageSampler] {
        &self.target.common().combined_image_samplers
    }

    fn check_defined(&self, id: Id) -> Result<()> {
        self.module().def(id).map(drop).ok_or(Error::UnknownId(id))
    }

    fn edit(&mut self, change: impl FnOnce(&mut Editor)) {
        match &mut self.state {
            State::Open(editor) => change(editor),
            State::Finished(module) => {
                let empty = Module::new(module.version());
                let mut editor = Editor::new(std::mem::replace(module, empty));
                change(&mut editor);
                self.state = State::Open(Box::new(editor));
            }
        }
    }
}
