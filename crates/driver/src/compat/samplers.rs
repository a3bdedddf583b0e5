//! Images and samplers: which compare, and the variables that combine them.

use spirv_kit_cross::CombinedImageSampler;
use spirv_kit_grammar::{Dim, ImageFormat, Op, StorageClass};
use spirv_kit_ir::{At, Id, Module, Section, Type, view, view_family};
use spirv_kit_reflect::{MAX_DIMENSIONS, compared_variables, reached_instructions};

use super::Compiler;
use crate::Result;

view_family! {
    /// An instruction that GLSL has only for an image with a sampler, and SPIR-V only for one without.
    struct SamplerlessAccess<'m> { image: Id }
    view::ImageFetch | view::ImageSparseFetch | view::ImageQuerySize | view::ImageQuerySizeLod
    | view::ImageQueryLevels | view::ImageQuerySamples => { image },
}

fn needs_sampler(module: &Module, image: Id) -> bool {
    let is_texture = matches!(module.value_type(image), Type::Image(ty) if ty.sampled == 1 && ty.dim != Dim::Buffer);
    let pointer = module.def_as::<view::Load<'_>>(image).map(|load| module.value_type(load.pointer));
    let is_from_heap = matches!(pointer, Some(Type::UntypedPointer { .. }));
    is_texture && !is_from_heap && module.op_of(image) != Op::Image
}

/// Whether some variable may be an image that has no sampler of its own.
fn has_textures(module: &Module) -> bool {
    module.views::<view::TypePointer<'_>>(Section::Globals).any(|pointer| {
        let within = std::iter::successors(Some(pointer.ty), |&ty| match module.ty(ty) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => Some(element),
            _ => None,
        });
        let is_texture = |ty: Id| matches!(module.ty(ty), Type::Image(image) if image.sampled != 2);
        pointer.storage_class == StorageClass::UniformConstant && within.take(MAX_DIMENSIONS + 1).any(is_texture)
    })
}

impl Compiler {
    /// Whether a variable is an image that is declared to hold depths, or takes part in a depth comparison.
    ///
    /// # Errors
    /// If `variable` is not a variable.
    pub fn is_depth_or_compared(&self, variable: Id) -> Result<bool> {
        let image = self.variable_type(variable)?.image;
        let compared = self.facts.compared.get_or_init(|| compared_variables(self.module(), self.entry_function()));
        Ok(image.is_some_and(|image| image.depth == 1 && image.format == ImageFormat::Unknown)
            || compared.binary_search(&variable).is_ok())
    }

    /// Adds a sampler for the images that the entry point fetches from or queries without one, if there are any. It
    /// can be named and decorated like any other, and is never added twice.
    pub fn build_dummy_sampler(&mut self) -> Option<Id> {
        let existing = self.driver.target().common().dummy_sampler;
        let module = self.module();
        let mut accesses =
            reached_instructions(module, self.entry_function()).filter_map(|inst| inst.view::<SamplerlessAccess<'_>>());
        if existing.is_some() || !has_textures(module) || !accesses.any(|access| needs_sampler(module, access.image)) {
            return existing;
        }
        drop(accesses);

        const NAME: &str = "SPIRV_Cross_DummySampler";
        let mut sampler = Id::NONE;
        self.driver.edit(|editor| {
            let ty = editor.sampler_type();
            let pointer = editor.pointer_type(StorageClass::UniformConstant, ty);
            sampler =
                editor.add_value(At::Section(Section::Globals), Op::Variable, pointer, StorageClass::UniformConstant);
            editor.set_name(sampler, NAME);
        });
        self.edit_index(|index, module| index.rename(module, sampler.into(), NAME.as_bytes()));
        self.driver.target_mut().common_mut().dummy_sampler = Some(sampler);
        Some(sampler)
    }

    /// Adds a variable for each pair of a separate image and sampler that the entry point uses. They have no names and
    /// no bindings until the caller gives them some.
    ///
    /// # Errors
    /// If an image or a sampler does not come from one known variable.
    pub fn build_combined_image_samplers(&mut self) -> Result<()> {
        // Finding the pairs takes half a translation, which most modules can be spared.
        if !has_textures(self.module()) {
            return Ok(());
        }
        let known = self.combined_image_samplers().len();
        self.adding_ids(|driver| driver.build_combined_image_samplers().map(drop))?;
        let added = Vec::from_iter(self.combined_image_samplers()[known..].iter().map(|pair| pair.combined));
        added.into_iter().try_for_each(|combined| self.set_name(combined.into(), b""))
    }

    /// What [`build_combined_image_samplers`](Self::build_combined_image_samplers) has made.
    pub fn combined_image_samplers(&self) -> &[CombinedImageSampler] {
        self.driver.combined_image_samplers()
    }
}
