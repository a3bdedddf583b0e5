//! Checks that Metal has the types in use, and decides how arrays are declared.

use spirv_kit_grammar::{Capability, Dim, Scope, StorageClass};

use super::features::{self, ALWAYS};
use super::metal::Metal;
use crate::collections::HashSet;
use crate::error::Result;
use crate::gate::Feature;
use crate::tree::{Base, Flags, Kind, Length, Number, Program, Storage, Ty, Type, Usage};

pub(super) fn require(program: &mut Program<'_>, usage: &Usage, metal: &Metal<'_>) -> Result<()> {
    for &ty in &usage.types {
        let needs = needs(program, metal, ty);
        if needs.is_ok_and(|feature| metal.has(feature)) {
            continue;
        }
        program.blame_type(ty);
        return match needs {
            Ok(feature) => metal.need(program, feature),
            Err(what) => Err(program.unsupported(format_args!("Metal has no {what}"))),
        };
    }
    if metal.has(&features::LONGS_IN_BUFFERS) { Ok(()) } else { require_in_buffers(program, usage, metal) }
}

/// Buffers could hold some types only later than functions could.
fn require_in_buffers(program: &mut Program<'_>, usage: &Usage, metal: &Metal<'_>) -> Result<()> {
    use StorageClass as Class;
    let mut seen = vec![false; program.type_count()];
    for &var in &usage.globals {
        if !matches!(program[var].class(), Some(Class::Uniform | Class::StorageBuffer | Class::PushConstant)) {
            continue;
        }
        let mut pending = vec![program[var].ty];
        while let Some(ty) = pending.pop() {
            let ty = program.innermost(ty);
            if std::mem::replace(&mut seen[ty.index()], true) {
                continue;
            }
            pending.extend(program.members(ty).iter().map(|member| member.ty));
            let feature = match program[ty] {
                Type::Number(Number { bits: 64, .. }) => &features::LONGS_IN_BUFFERS,
                Type::Pointer(pointee) => {
                    pending.push(pointee);
                    &features::POINTERS_IN_BUFFERS
                }
                _ => continue,
            };
            program.blame(program[var].id);
            metal.need(program, feature)?;
        }
    }
    Ok(())
}

/// The feature that a type is, or what to call it if no version has it.
fn needs(program: &Program<'_>, metal: &Metal<'_>, ty: Ty) -> std::result::Result<&'static Feature, &'static str> {
    Ok(match program[ty] {
        Type::Number(Number { base: Base::Float, bits: 64, .. }) => return Err("64-bit floats"),
        Type::Number(Number { base: Base::BFloat16, columns: 1, .. }) => &features::BFLOAT,
        Type::Number(Number { base: Base::BFloat16, .. }) => return Err("matrices of bfloats"),
        Type::Number(Number { base: Base::Float8E4M3 | Base::Float8E5M2, .. }) => return Err("8-bit floats"),
        // These only hold addresses, for which `size_t` will do.
        Type::Number(Number { bits: 64, .. }) if !program.module.features().has_capability(Capability::Int64) => {
            &ALWAYS
        }
        Type::Number(Number { bits: 64, .. }) => &features::LONGS,
        Type::Image(image) | Type::SampledImage(image) => match image.dim {
            Dim::Rect | Dim::TileImageDataEXT => return Err("images of this dimension"),
            _ if !matches!(image.texel.bits, 16 | 32) => return Err("images with texels of this width"),
            Dim::Cube if image.arrayed && !metal.options.emulate_cube_array => &features::CUBE_ARRAYS,
            Dim::Buffer if metal.options.texture_buffer_native => &features::TEXTURE_BUFFERS,
            _ if image.arrayed && image.multisampled && image.depth => &features::MULTISAMPLED_DEPTH_ARRAYS,
            _ if image.arrayed && image.multisampled => &features::MULTISAMPLED_ARRAYS,
            _ => &ALWAYS,
        },
        Type::Array { element, .. } => match program[element] {
            Type::Image(_) => &features::TEXTURE_ARRAYS,
            Type::SampledImage(_) | Type::Sampler { .. } => &features::SAMPLER_ARRAYS,
            _ => &ALWAYS,
        },
        Type::Struct(handle) if program[handle].members.iter().any(|member| program.is_opaque(member.ty)) => {
            return Err("binding for a structure that holds handles");
        }
        Type::AccelerationStructure => &features::ACCELERATION_STRUCTURES,
        Type::RayQuery => &features::RAY_QUERIES,
        Type::CooperativeMatrix { element, shape: [scope, rows, columns, _] } => {
            let shape = [scope, rows, columns].map(|own| program.as_literal(own));
            if shape != [Scope::Subgroup.0.into(), 8, 8].map(Some) {
                return Err("cooperative matrices but those of 8 by 8 in a subgroup");
            }
            match (element.base, element.bits) {
                (Base::Float, 16 | 32) => &features::SIMD_MATRICES,
                (Base::BFloat16, _) => &features::BFLOAT,
                _ => return Err("cooperative matrices of such elements"),
            }
        }
        Type::Unknown(_) => return Err("such type"),
        _ => &ALWAYS,
    })
}

/// Finds the arrays that are values, and the constants that are lengths.
pub(super) fn plan(program: &Program<'_>, usage: &Usage, metal: &mut Metal<'_>) {
    let is_array = |ty: Ty| matches!(program[ty], Type::Array { .. }) && !program.is_opaque(ty);
    if !usage.types.iter().any(|&ty| is_array(ty)) {
        return;
    }
    let mut values = Vec::new();
    for &function in &program.call_order {
        values.push(program[function].result);
        let by_value = program[function].parameters.iter().filter(|&&var| program[var].storage == Storage::Parameter);
        values.extend(by_value.map(|&var| program[var].ty));
    }
    let computed = program.exprs_where(|node| !node.flags.intersects(Flags::PLACE) && is_array(node.ty));
    computed.filter(|&expr| usage.computes(expr)).for_each(|expr| values.push(program[expr].ty));
    if metal.options.force_native_arrays {
        // Only constants and what initializes them are still such values.
        values.clear();
    }
    let mut pending = Vec::new();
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
    let mut seen = HashSet::default();
    while let Some(expr) = pending.pop() {
        match program[expr].kind {
            Kind::Var(var) if metal.lengths.insert(var) => pending.extend(program[var].initializer),
            _ if seen.insert(expr) => pending.extend(program.args(expr)),
            _ => {}
        }
    }
}
