//! The samplers that GLSL needs and the module lacks.

use spirv_kit_grammar::{Decoration, Dim, Op, StorageClass};

use super::dialect::Glsl;
use crate::collections::HashSet;
use crate::error::Result;
use crate::transform::combined_samplers::{self, DUMMY_SAMPLER};
use crate::tree::{Image, Kind, Program, Storage, Type, Var};

/// Combines images with their samplers, and gives the new variables their images' bindings if the options say so.
pub(super) fn combine(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    let pairs = combined_samplers::combine(program, &glsl.options.common.combined_image_samplers)?;
    if !glsl.options.combined_samplers_inherit_bindings {
        return Ok(());
    }
    let mut sampled_images = HashSet::default();
    for (&(image, sampler), &pair) in &pairs {
        if program[pair].decorations.has(Decoration::Binding) {
            continue;
        }
        for decoration in [Decoration::DescriptorSet, Decoration::Binding] {
            if let Some(value) = program[image].decorations.get(decoration) {
                program[pair].decorations.set(decoration, value);
            }
        }
        // A texture unit has one sampler. A pair that only fetches does not care which.
        if sampler.is_some() && !sampled_images.insert(image) {
            glsl.displaced.push(pair);
        }
    }
    Ok(())
}

/// Under Vulkan, gives a sampler to each fetch from a bare texture and each query about one.
pub(super) fn add_dummy(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    let chosen = glsl.options.common.dummy_sampler;
    let mut dummy = program.globals.iter().copied().find(|&var| Some(program[var].id) == chosen);
    program.rewrite(|program, expr| {
        let texture = program.arg(expr, 0);
        let takes_texture = matches!(
            program[expr].kind,
            Kind::Op(
                Op::ImageFetch
                    | Op::ImageSparseFetch
                    | Op::ImageQuerySize
                    | Op::ImageQuerySizeLod
                    | Op::ImageQueryLevels
                    | Op::ImageQuerySamples
            )
        );
        let Type::Image(image) = program.type_of(texture) else { return Ok(expr) };
        // GLSL itself takes a bare texel buffer, and the image of a combined sampler is printed as that sampler.
        if !takes_texture || image.storage || image.dim == Dim::Buffer || program[texture].kind == Kind::Op(Op::Image) {
            return Ok(expr);
        }
        let sampler = *dummy.get_or_insert_with(|| declare_dummy(program, glsl));
        let sampler = program.read(sampler);
        let ty = program.intern(Type::SampledImage(Image { depth: false, ..image }));
        let combined = program.add(Kind::Op(Op::SampledImage), ty, &[texture, sampler]);
        program.set_arg(expr, 0, combined);
        Ok(expr)
    })
}

/// It takes the first binding of set 0 that is free or holds a sampler. Any sampler will do, since none is applied.
fn declare_dummy(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Var {
    let mut taken = HashSet::default();
    let mut has_sampler = HashSet::default();
    for variable in program.globals.iter().map(|&var| &program[var]) {
        if variable.decorations.get(Decoration::DescriptorSet).unwrap_or(0) == 0 {
            let is_sampler = matches!(program[program.innermost(variable.ty)], Type::Sampler { .. });
            if is_sampler { &mut has_sampler } else { &mut taken }
                .extend(variable.decorations.get(Decoration::Binding));
        }
    }
    let binding = (0..).find(|binding| has_sampler.contains(binding) || !taken.contains(binding)).unwrap_or_default();
    let ty = program.intern(Type::Sampler { comparison: false });
    let var = program.add_global(DUMMY_SAMPLER, ty, Storage::Global(StorageClass::UniformConstant));
    program[var].decorations.set(Decoration::DescriptorSet, 0);
    program[var].decorations.set(Decoration::Binding, binding);
    glsl.dummy_sampler_binding = Some(binding);
    var
}
