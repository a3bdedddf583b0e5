//! Replaces separate images and samplers by one variable for each pair that is used.

use spirv_kit_grammar::{Decoration, Dim, Op, StorageClass};
use spirv_kit_ir::Id;

use super::interface::with_indices;
use crate::collections::IndexMap;
use crate::error::Result;
use crate::tree::{Expr, Kind, Program, Storage, Type, Var, Variable};
use crate::{CombinedImageSampler, ErrorKind};

pub(crate) const DUMMY_SAMPLER: &str = "SPIRV_Cross_DummySampler";

/// The variable for each image and sampler. One that is not in the module has no id.
pub(crate) type Pairs = IndexMap<(Var, Option<Var>), Var>;

fn is_separate(ty: Type) -> bool {
    matches!(ty, Type::Image(image) if !image.storage && image.dim != Dim::SubpassData)
        || matches!(ty, Type::Sampler { .. })
}

/// Afterwards no `OpSampledImage` is left, and separate images and samplers are not declared. `known` gives the
/// module's variables for some of the pairs.
pub(crate) fn combine(program: &mut Program<'_>, known: &[CombinedImageSampler]) -> Result<Pairs> {
    let mut pairs = Pairs::default();
    if !program.globals.iter().any(|&var| is_separate(program[program.innermost(program[var].ty)])) {
        return Ok(pairs);
    }
    let by_id: crate::collections::HashMap<Id, Var> =
        program.globals.iter().map(|&var| (program[var].id, var)).collect();
    for entry in known {
        if let (Some(&image), Some(&combined)) = (by_id.get(&entry.image), by_id.get(&entry.combined)) {
            pairs.insert((image, by_id.get(&entry.sampler).copied().filter(|_| !entry.has_dummy_sampler)), combined);
        }
    }
    program.rewrite(|program, expr| {
        let [image, sampler] = program.operands(expr);
        match program[expr].kind {
            Kind::Op(Op::SampledImage) => return pair(program, &mut pairs, image, Some(sampler)),
            Kind::Op(_) if matches!(program[image].kind, Kind::Load) && is_separate(program.type_of(image)) => {
                let combined = pair(program, &mut pairs, image, None)?;
                program.set_arg(expr, 0, combined);
            }
            _ => {}
        }
        Ok(expr)
    })?;
    let globals = std::mem::take(&mut program.globals);
    program.globals =
        globals.into_iter().filter(|&var| !is_separate(program[program.innermost(program[var].ty)])).collect();
    Ok(pairs)
}

fn pair(program: &mut Program<'_>, pairs: &mut Pairs, mut image: Expr, sampler: Option<Expr>) -> Result<Expr> {
    if matches!(program[image].kind, Kind::Op(Op::Image)) {
        image = program.arg(image, 0);
    }
    let root = |handle: Expr| {
        let var = program.root(handle).filter(|&var| {
            program[var].class().is_some()
                && program.is_opaque(program[var].ty)
                && matches!(program[handle].kind, Kind::Load)
        });
        var.ok_or_else(|| {
            program.unsupported("images and samplers can be combined only if each comes from one known variable")
        })
    };
    let key = (root(image)?, sampler.map(root).transpose()?);
    let Some(texture) = program.as_image(program[image].ty) else {
        return Err(program.error(ErrorKind::Invalid, "the operand is not an image"));
    };
    if key.1.is_some_and(|sampler| program.is_unsized(program[sampler].ty)) && program.is_aggregate(program[key.0].ty) {
        return Err(program.unsupported("an array of images can be combined only with samplers whose number is known"));
    }
    let var = *pairs.entry(key).or_insert_with(|| {
        let mut ty = program.intern(Type::SampledImage(texture));
        for part in key.1.into_iter().chain([key.0]) {
            ty = program.with_innermost(program[part].ty, ty);
        }
        // A texel buffer has no sampler to be combined with, so it keeps its name and its binding.
        if texture.dim == Dim::Buffer && key.1.is_none() {
            program.variables.push(Variable { ty, ..program[key.0].clone() });
            let var = Var::new(program.variables.len() - 1);
            program.globals.push(var);
            return var;
        }
        let name = |var: Var| program.name_or_id(var);
        let name = format!("SPIRV_Cross_Combined{}{}", name(key.0), key.1.map_or(DUMMY_SAMPLER.into(), name));
        let var = program.add_variable(ty, Storage::Global(StorageClass::UniformConstant));
        program[var].name = program.texts.intern(&name.replace("__", "_"));
        if program[key.0].decorations.has(Decoration::RelaxedPrecision) {
            program[var].decorations.set(Decoration::RelaxedPrecision, 0);
        }
        program.globals.push(var);
        var
    });
    let mut place = program.place(var);
    for handle in [image].into_iter().chain(sampler) {
        place = with_indices(program, place, program.arg(handle, 0));
    }
    Ok(program.load(place))
}

/// For a target without separate samplers. It holds the pairs for which the caller has made variables.
pub(crate) struct CombineSamplers<'o>(pub(crate) &'o [crate::CombinedImageSampler]);

super::shared!(CombineSamplers<'_>, "combine images and samplers", |step, program| combine(program, step.0).map(drop));
