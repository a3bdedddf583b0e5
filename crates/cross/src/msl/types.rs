//! Checks that Metal has the types in use, and decides how arrays are declared.

use spirv_kit_grammar::{Capability, Dim};

use super::metal::{ALWAYS, Metal, Since};
use crate::error::Result;
use crate::tree::{Base, Encoding, Kind, Length, Number, Program, Stmt, Ty, Type, Usage};

pub(super) const LONGS: Since = Since(22, 22);
const RAY_TRACING: Since = Since(24, 24);

pub(super) fn require(program: &mut Program<'_>, usage: &Usage, metal: &Metal<'_>) -> Result<()> {
    for &ty in &usage.types {
        let needs = needs(program, ty);
        if needs.is_ok_and(|(since, _)| metal.has(since)) {
            continue;
        }
        program.blame_type(ty);
        return match needs {
            Ok((since, what)) => metal.need(program, since, what),
            Err(what) => Err(program.unsupported(format_args!("Metal has no {what}"))),
        };
    }
    Ok(())
}

/// The version that a type needs, or that there is none; and what to call it.
fn needs(program: &Program<'_>, ty: Ty) -> std::result::Result<(Since, &'static str), &'static str> {
    Ok(match program[ty] {
        Type::Number(Number { base: Base::Float, bits: 64, .. }) => return Err("64-bit floats"),
        Type::Number(Number { base: Base::Encoded(Encoding::BFloat16), .. }) => (Since(31, 31), "bfloat"),
        Type::Number(Number { base: Base::Encoded(_), .. }) => {
            return Err("8-bit floats");
        }
        // These only hold addresses, for which `size_t` will do.
        Type::Number(Number { bits: 64, .. }) if !program.module.features().has_capability(Capability::Int64) => {
            (ALWAYS, "")
        }
        Type::Number(Number { bits: 64, .. }) => (LONGS, "64-bit integers"),
        Type::Image(image) | Type::SampledImage(image) => match image.dim {
            Dim::Rect | Dim::TileImageDataEXT => return Err("images of this dimension"),
            _ if !matches!(image.texel.bits, 16 | 32) => return Err("images with texels of this width"),
            Dim::Cube if image.arrayed => (Since(12, 20), "arrays of cube maps"),
            _ if image.arrayed && image.multisampled => (Since(20, 23), "multisampled array images"),
            _ => (ALWAYS, ""),
        },
        Type::Array { element, .. } => match program[element] {
            Type::Image(_) => (Since(20, 12), "arrays of textures"),
            Type::SampledImage(_) | Type::Sampler { .. } => (Since(20, 20), "arrays of samplers"),
            _ => (ALWAYS, ""),
        },
        Type::Struct(handle) if program[handle].members.iter().any(|member| program.is_opaque(member.ty)) => {
            return Err("binding for a structure that holds handles");
        }
        Type::AccelerationStructure => (Since(23, 23), "acceleration structures"),
        Type::RayQuery => (RAY_TRACING, "ray queries"),
        Type::CooperativeMatrix { .. } => return Err("cooperative matrices"),
        Type::Unknown(_) => return Err("such type"),
        _ => (ALWAYS, ""),
    })
}

/// Finds the arrays that are values, and the constants that are lengths.
pub(super) fn plan(program: &Program<'_>, usage: &Usage, metal: &mut Metal<'_>) {
    let is_array = |ty: Ty| matches!(program[ty], Type::Array { .. }) && !program.is_opaque(ty);
    if !usage.types.iter().any(|&ty| is_array(ty)) {
        return;
    }
    let (mut values, mut pending) = (Vec::new(), Vec::new());
    pending.extend(usage.globals.iter().filter_map(|&var| program[var].initializer));
    for &function in &program.call_order {
        Stmt::walk(&program[function].body, &mut |stmt| pending.extend(stmt.exprs()));
        values.push(program[function].result);
        let by_value =
            program[function].parameters.iter().filter(|&&var| program[var].storage == crate::tree::Storage::Parameter);
        values.extend(by_value.map(|&var| program[var].ty));
    }
    let mut seen = vec![false; program.expr_count()];
    while let Some(expr) = pending.pop() {
        if !std::mem::replace(&mut seen[expr.index()], true) {
            values.extend(Some(program[expr].ty).filter(|&ty| is_array(ty) && !program.is_place(expr)));
            pending.extend(program.args(expr));
        }
    }
    for &ty in &usage.types {
        match program[ty] {
            Type::Pointer(pointee) => values.push(pointee),
            Type::Array { length: Length::Constant(var), .. } if metal.lengths.insert(var) => {
                pending.extend(program[var].initializer)
            }
            _ => {}
        }
    }
    for mut ty in values {
        while let Type::Array { element, .. } = program[ty]
            && is_array(ty)
            && metal.wrapped.insert(ty)
        {
            ty = element;
        }
    }
    seen.fill(false);
    while let Some(expr) = pending.pop() {
        match program[expr].kind {
            Kind::Var(var) if metal.lengths.insert(var) => pending.extend(program[var].initializer),
            _ if !std::mem::replace(&mut seen[expr.index()], true) => pending.extend(program.args(expr)),
            _ => {}
        }
    }
}
