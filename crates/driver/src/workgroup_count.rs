//! A buffer in the module for the count of workgroups, which Direct3D does not tell a shader.

use spirv_kit_grammar::{BuiltIn, Decoration, Op, StorageClass};
use spirv_kit_ir::{At, Editor, Id, Section, view};

use crate::{Compiler, Error, Result, Target};

const NAME: &str = "SPIRV_Cross_NumWorkgroups";

impl Compiler {
    /// Adds the uniform buffer from which HLSL reads `NumWorkgroups`, and gives its variable, which can be named and
    /// decorated like any other. It adds none if the entry point does not read that built-in, and never a second.
    ///
    /// # Errors
    /// If the target is not HLSL, or the module has no entry point.
    pub fn add_workgroup_count_buffer(&mut self) -> Result<Option<Id>> {
        let Target::Hlsl(options) = &self.target else {
            return Err(Error::WrongTarget("a buffer for the count of workgroups"));
        };
        if options.workgroup_count_buffer.is_some() {
            return Ok(options.workgroup_count_buffer);
        }
        let Some(count_type) = self.type_of_workgroup_count()? else { return Ok(None) };
        let mut buffer = None;
        self.edit(|editor| buffer = Some(add_buffer(editor, count_type)));
        if let Target::Hlsl(options) = &mut self.target {
            options.workgroup_count_buffer = buffer;
        }
        Ok(buffer)
    }

    /// `None` unless the entry point uses the built-in.
    fn type_of_workgroup_count(&self) -> Result<Option<Id>> {
        self.entry_point()?;
        let module = self.module();
        let used = self.chosen_function(module).map(|function| module.used_variables(function)).unwrap_or_default();
        let is_count = |found: &view::AnyDecorate<'_>| {
            found.decoration == Decoration::BuiltIn
                && found.parameters == [BuiltIn::NumWorkgroups.0]
                && used.contains(&found.target)
        };
        let count = module.views::<view::AnyDecorate<'_>>(Section::Annotations).find(is_count);
        Ok(count.and_then(|count| module.pointee(module.type_of(count.target))))
    }
}

fn add_buffer(editor: &mut Editor, count_type: Id) -> Id {
    let block = editor.struct_type(&[count_type]);
    editor.set_name(block, NAME);
    editor.set_member_name(block, 0, "count");
    editor.decorate(block, Decoration::Block, ());
    editor.decorate_member(block, 0, Decoration::Offset, 0_u32);
    let pointer = editor.pointer_type(StorageClass::Uniform, block);
    let buffer = editor.add_value(At::Section(Section::Globals), Op::Variable, pointer, StorageClass::Uniform);
    editor.set_name(buffer, format!("{NAME}_1"));
    buffer
}
