//! Adds the combined image samplers to a module, so that a caller can name and bind them before translating.

use spirv_kit_grammar::{Decoration, Op, StorageClass};
use spirv_kit_ir::{At, Editor, Id, Module, Section, Type};

use crate::transform::combined_samplers::{DUMMY_SAMPLER, combine};
use crate::{CommonOptions, Error, ErrorKind};

/// A variable that stands for an image together with a sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CombinedImageSampler {
    /// The new variable.
    pub combined: Id,
    /// The image's variable.
    pub image: Id,
    /// The sampler's variable.
    pub sampler: Id,
    /// The image is used without a sampler, and `sampler` was added to stand in for one.
    pub has_dummy_sampler: bool,
}

/// Adds a variable to `module` for each pair of a separate image and sampler that the entry point uses.
///
/// No other id changes, and the functions stay as they are. Name and decorate the new variables like any other, and
/// put the list in [`CommonOptions::combined_image_samplers`]. Pairs that are already there are listed, not added.
///
/// # Errors
/// If the entry point cannot be translated, or an image or a sampler does not come from one known variable. The module
/// then stays as it is.
pub fn build_combined_image_samplers(
    module: &mut Module,
    options: &CommonOptions,
) -> Result<Vec<CombinedImageSampler>, Error> {
    let mut editor = Editor::new(module.clone());
    let list = add_combined_image_samplers(module, &mut editor, options)?;
    *module = editor.finish().map_err(|error| Error::new(ErrorKind::Limit, error))?;
    Ok(list)
}

/// [`build_combined_image_samplers`] for a caller with more edits to make. `editor` holds the same as `module`.
///
/// # Errors
/// As for that. The editor then stays as it is.
pub fn add_combined_image_samplers(
    module: &Module,
    editor: &mut Editor,
    options: &CommonOptions,
) -> Result<Vec<CombinedImageSampler>, Error> {
    let mut program = crate::lift::lift(module, options, crate::lift::Language::SHADING)?;
    let pairs = combine(&mut program, &options.combined_image_samplers)?;
    let mut list = options.combined_image_samplers.clone();
    let mut dummy =
        list.iter().find(|entry| entry.has_dummy_sampler).map(|entry| entry.sampler).or(options.dummy_sampler);
    for (&(image, sampler), &var) in pairs.iter().filter(|pair| program[*pair.1].id == Id::NONE) {
        let image = program[image].id;
        let has_dummy_sampler = sampler.is_none();
        let sampler = sampler.map(|var| program[var].id).unwrap_or_else(|| {
            *dummy.get_or_insert_with(|| {
                let ty = editor.intern(Op::TypeSampler, Id::NONE, ());
                add_variable(editor, ty, DUMMY_SAMPLER)
            })
        });
        let (mut lengths, mut ty) = dimensions(editor, image);
        if editor.op_of(ty) == Op::TypeImage {
            ty = editor.intern(Op::TypeSampledImage, Id::NONE, ty);
        }
        lengths.extend(dimensions(editor, sampler).0);
        for length in lengths.into_iter().rev() {
            ty = match length {
                Some(length) => editor.intern(Op::TypeArray, Id::NONE, (ty, length)),
                None => editor.intern(Op::TypeRuntimeArray, Id::NONE, ty),
            };
        }
        let combined = add_variable(editor, ty, &program.texts[program[var].name]);
        if program[var].decorations.has(Decoration::RelaxedPrecision) {
            editor.decorate(combined, Decoration::RelaxedPrecision, ());
        }
        list.push(CombinedImageSampler { combined, image, sampler, has_dummy_sampler });
    }
    Ok(list)
}

/// The lengths of a variable's dimensions, outermost first, and the type within them.
fn dimensions(module: &Module, variable: Id) -> (Vec<Option<Id>>, Id) {
    let mut lengths = Vec::new();
    let mut ty = module.pointee(module.type_of(variable)).unwrap_or_default();
    loop {
        match module.ty(ty) {
            Type::Array { element, length } => {
                lengths.push(Some(length));
                ty = element;
            }
            Type::RuntimeArray { element } => {
                lengths.push(None);
                ty = element;
            }
            _ => return (lengths, ty),
        }
    }
}

fn add_variable(editor: &mut Editor, ty: Id, name: &str) -> Id {
    let pointer = editor.pointer_type(StorageClass::UniformConstant, ty);
    let id = editor.add_value(At::Section(Section::Globals), Op::Variable, pointer, StorageClass::UniformConstant);
    editor.set_name(id, name);
    id
}
