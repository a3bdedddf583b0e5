//! Marks the images and samplers that depth comparisons use, and no others: shading languages say it in the type.

use spirv_kit_grammar::Op;

use crate::error::Result;
use crate::tree::{Expr, Image, ImageAccess, Kind, Node, Program, Ty, Type, Var};

/// Sets `Image::depth` and `Type::Sampler::comparison` on variables, and on the expressions that use them. An
/// `OpSampledImage` is a depth image if it is itself compared with.
fn mark(program: &mut Program<'_>) -> Result<()> {
    if !program.variables.iter().any(|variable| program.as_image(variable.ty).is_some()) {
        return Ok(());
    }
    let mut compared = vec![false; program.expr_count()];
    let mut uses = vec![(false, false); program.variables.len()];
    for &expr in &program.instructions {
        let Some(access) = ImageAccess::of(program, expr) else { continue };
        let compares = access.reference.is_some();
        compared[access.image.index()] |= compares;
        for var in handles(program, access.image) {
            let (with, without) = &mut uses[var.index()];
            *(if compares { with } else { without }) = true;
        }
    }
    let depth_of = |program: &Program<'_>, var: Var| match uses[var.index()] {
        (false, false) => program.as_image(program[var].ty).is_some_and(|image| image.depth && !image.storage),
        (with, _) => with,
    };
    let mut changed = false;
    for var in (0..program.variables.len()).map(Var::new) {
        if !program.is_opaque(program[var].ty) {
            continue;
        }
        let ty = with_depth(program, program[var].ty, depth_of(program, var));
        changed |= std::mem::replace(&mut program[var].ty, ty) != ty;
    }
    if !changed && !program.has_op(|op| op == Op::SampledImage) {
        return Ok(());
    }
    let is_handle = |program: &Program<'_>, node: &Node| program.is_opaque(node.ty);
    program.rewrite_where(is_handle, |program, expr| {
        let base = program[program.arg(expr, 0)].ty;
        program[expr].ty = match program[expr].kind {
            Kind::Var(var) => program[var].ty,
            Kind::Index => program.part_type(base, 0),
            Kind::Load => base,
            Kind::Op(Op::SampledImage) => with_depth(program, program[expr].ty, compared[expr.index()]),
            _ => with_depth(program, program[expr].ty, program.as_image(base).is_some_and(|image| image.depth)),
        };
        Ok(expr)
    })
}

/// The variables that an image or sampled image comes from.
fn handles(program: &Program<'_>, image: Expr) -> impl Iterator<Item = Var> {
    let parts =
        if matches!(program[image].kind, Kind::Op(Op::SampledImage)) { program.operands(image) } else { [image; 2] };
    parts.into_iter().filter_map(|handle| program.root(handle))
}

fn with_depth(program: &mut Program<'_>, ty: Ty, depth: bool) -> Ty {
    let innermost = match program[program.innermost(ty)] {
        Type::Image(image) => Type::Image(Image { depth, ..image }),
        Type::SampledImage(image) => Type::SampledImage(Image { depth, ..image }),
        Type::Sampler { .. } => Type::Sampler { comparison: depth },
        _ => return ty,
    };
    let innermost = program.intern(innermost);
    program.with_innermost(ty, innermost)
}

/// For a target in which a sampler's type says whether it compares.
pub(crate) struct MarkComparisonSamplers;

super::shared!(MarkComparisonSamplers, "mark comparison samplers", |_, program| mark(program));
