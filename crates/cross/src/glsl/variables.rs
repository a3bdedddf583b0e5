//! Changes the global variables that GLSL cannot declare or use as they are.

use spirv_kit_grammar::{Decoration, Effects, Op, StorageClass as Class};

use super::dialect::Glsl;
use super::features::*;
use super::{blocks, legacy, varyings};
use crate::collections::HashSet;
use crate::error::Result;
use crate::transform::{aggregates, initializers, interface};
use crate::tree::{Base, Decorations, Expr, Kind, Length, Node, Number, Program, Storage, Type, Var, Variable};

/// Turns the initializers that GLSL cannot have into stores.
pub(super) fn initialize(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    let computed = if glsl.target.vulkan { computed_globals(program) } else { HashSet::default() };
    for &var in computed.iter().filter(|&&var| program[var].class().is_none()).collect::<Vec<_>>() {
        program[var].storage = Storage::Global(Class::Private);
    }
    if glsl.target.is_legacy() && !glsl.target.is_es() {
        zero_unwritten_outputs(program);
    }
    // No OpenGL driver has the extension that initializes shared memory.
    let can_initialize_shared = glsl.target.vulkan;
    initializers::to_stores(program, |var, variable| match variable.class() {
        _ if computed.contains(&var) => true,
        Some(Class::Private) => false,
        Some(Class::Workgroup) => !can_initialize_shared,
        _ => true,
    })
}

/// Until GLSL 130, a program does not link if its fragment shader reads a value that the vertex shader never writes.
fn zero_unwritten_outputs(program: &mut Program<'_>) {
    let is_named = program.named_variables();
    for position in 0..program.globals.len() {
        let var = program.globals[position];
        let Variable { ty, initializer, ref decorations, .. } = program[var];
        let is_varying = decorations.has(Decoration::Location) && !varyings::faces_host(program, var);
        if is_varying && program[var].class() == Some(Class::Output) && !is_named[var.index()] && initializer.is_none()
        {
            program[var].initializer = Some(program.zero(ty));
        }
    }
}

/// Under Vulkan only a scalar or vector can be built of specialization constants and stay a constant, and only by
/// operators. These are the other globals that are built of them, and those that depend on these.
fn computed_globals(program: &Program<'_>) -> HashSet<Var> {
    fn reads(program: &Program<'_>, value: Expr, set: &HashSet<Var>) -> bool {
        program.as_variable(value).is_some_and(|var| set.contains(&var))
            || program.args(value).iter().any(|&arg| reads(program, arg, set))
    }
    let mut specialized = HashSet::default();
    let mut computed = HashSet::default();
    for &var in &program.globals {
        let variable = &program[var];
        let value = variable.initializer.unwrap_or_default();
        if !variable.decorations.has(Decoration::SpecId)
            && (specialized.is_empty() || !reads(program, value, &specialized))
        {
            continue;
        }
        specialized.insert(var);
        let is_small = program.as_number(variable.ty).is_some_and(|number| !number.is_matrix());
        if !is_small || program[value].kind == Kind::Op(Op::QuantizeToF16) || reads(program, value, &computed) {
            computed.insert(var);
        }
    }
    computed
}

/// Takes a decoration from a variable and from the members of its block.
pub(super) fn withdraw(program: &mut Program<'_>, var: Var, decoration: Decoration) {
    program[var].decorations.remove(decoration);
    if let Some(block) = program.as_struct(program.innermost(program[var].ty)) {
        program[block].members.iter_mut().for_each(|member| member.decorations.remove(decoration));
    }
}

/// A module may read a buffer that it calls write-only. A shader may not.
fn allow_reads(program: &mut Program<'_>) {
    let is_write_only = |decorations: &Decorations| decorations.has(Decoration::NonReadable);
    let has_promise = |&var: &Var| {
        let members = program.members(program.innermost(program[var].ty));
        members.iter().any(|member| is_write_only(&member.decorations) || is_write_only(&program[var].decorations))
    };
    let mut promised: HashSet<Var> = program.globals.iter().copied().filter(has_promise).collect();
    if promised.is_empty() {
        return;
    }
    for load in (1..program.expr_count()).map(Expr::new) {
        let Some(var) = program.root(load).filter(|var| program[load].kind == Kind::Load && promised.contains(var))
        else {
            continue;
        };
        let is_whole = program.innermost(program[load].ty) == program.innermost(program[var].ty);
        let is_in_promised_member = |place: Expr| {
            let Kind::Member(index) = program[place].kind else { return false };
            let member = program.members(program[program.arg(place, 0)].ty).get(index as usize);
            member.is_some_and(|member| is_write_only(&member.decorations))
        };
        let mut path = std::iter::successors(Some(load), |&part| program.args(part).first().copied());
        if is_whole || is_write_only(&program[var].decorations) || path.any(is_in_promised_member) {
            promised.remove(&var);
            withdraw(program, var, Decoration::NonReadable);
        }
    }
}

pub(super) fn prepare(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    allow_reads(program);
    join_equal_constants(program)?;
    empty_initializers(program, &mut glsl.target)?;
    if glsl.target.vulkan {
        copy_open_arrays(program)?;
    }
    varyings::split(program, glsl)?;
    if glsl.target.is_legacy() {
        legacy::interface(program, &mut glsl.target)?;
    }
    if glsl.traces_rays {
        place_ray_data(program, glsl);
    }
    // A block is not a value, and an array of vertices has no stated length.
    aggregates::split_accesses(program, |program, mut place| {
        if matches!(program[place].kind, Kind::Deref) {
            return blocks::is_own_reference(program, program[place].ty);
        }
        let is_whole = !matches!(program[place].kind, Kind::Index);
        while matches!(program[place].kind, Kind::Index) {
            place = program.arg(place, 0);
        }
        matches!(program[place].kind, Kind::Var(var) if blocks::block_of(program, glsl, var).is_some() || is_whole && interface::is_arrayed(program, var))
    })
}

/// GLSL passes a ray's data by its location, which means nothing outside the shader.
fn place_ray_data(program: &mut Program<'_>, glsl: &Glsl<'_>) {
    let classes =
        [Class::RayPayloadKHR, Class::IncomingRayPayloadKHR, Class::CallableDataKHR, Class::IncomingCallableDataKHR];
    let is_ray_data = |&var: &Var| classes.map(Some).contains(&program[var].class());
    let ray_data = Vec::from_iter(program.globals.iter().copied().filter(is_ray_data));
    if glsl.nv_rays {
        // The module's instructions have the location too, and so do not name the variable.
        program.kept.extend(ray_data);
    } else {
        for (var, location) in ray_data.into_iter().zip(0..) {
            program[var].decorations.set(Decoration::Location, location);
        }
    }
}

/// `{}` zeroes shared memory under Vulkan, and is the only way for an array whose length depends on specialization.
fn empty_initializers(program: &mut Program<'_>, target: &mut Target) -> Result<()> {
    let mut initialize = |program: &mut Program<'_>, var: Var| {
        program[var].initializer = Some(program.word("{}", program[var].ty, Effects::PURE));
        target.need(program, &NULL_INITIALIZERS)
    };
    for position in 0..program.globals.len() {
        let var = program.globals[position];
        if program[var].class() == Some(Class::Workgroup) && program[var].initializer.is_some() {
            program.blame(program[var].id);
            initialize(program, var)?;
        }
    }
    let is_open = |program: &Program<'_>, node: &Node| {
        matches!(node.kind, Kind::Zero) && matches!(program[node.ty], Type::Array { length: Length::Constant(_), .. })
    };
    if !program.has_node(|node| is_open(program, node)) {
        return Ok(());
    }
    program.rewrite(|program, expr| {
        if !is_open(program, &program[expr]) {
            return Ok(expr);
        }
        let var = program.add_variable(program[expr].ty, Storage::Constant);
        program[var].name = program.texts.intern("zeros");
        program.globals.push(var);
        initialize(program, var)?;
        Ok(program.read(var))
    })
}

/// Vulkan GLSL cannot assign an array whose length depends on specialization, so a loop copies its elements.
fn copy_open_arrays(program: &mut Program<'_>) -> Result<()> {
    let length_of = |program: &Program<'_>, ty| {
        if let Type::Array { length: Length::Constant(length), .. } = program[ty] { Some(length) } else { None }
    };
    if !program.has_node(|node| matches!(node.kind, Kind::Load) && length_of(program, node.ty).is_some()) {
        return Ok(());
    }
    program.rewrite_stores(
        |program, place| length_of(program, program[place].ty).is_some(),
        |program, place, value| {
            program.anchor(value);
            let length = program.read(length_of(program, program[place].ty).unwrap_or_default());
            let length = program.convert(length, Number::UINT);
            program.count_to(length, |program, index| {
                let place = program.element(place, index);
                let value = program.element(value, index);
                program.store(place, value);
                Ok(())
            })
        },
    )
}

/// Each specialization id can be declared once.
fn join_equal_constants(program: &mut Program<'_>) -> Result<()> {
    let mut firsts = crate::collections::HashMap::default();
    for position in 0..program.globals.len() {
        let var = program.globals[position];
        let Some(id) = program[var].decorations.get(Decoration::SpecId) else { continue };
        let first = *firsts.entry(id).or_insert(var);
        if let Some(number) = program.as_number(program[var].ty).filter(|_| first != var) {
            let value = program.read(first);
            let [default, first_default] =
                [var, first].map(|var| program[var].initializer.and_then(|value| program.as_literal(value)));
            if default != first_default
                || (number.base == Base::Float) != (program.number_of(value).base == Base::Float)
            {
                program.blame(program[var].id);
                return Err(program.unsupported(format_args!(
                    "GLSL declares SpecId {id} once, but its constants differ in default or in kind"
                )));
            }
            let is_cast = number.base != Base::Bool && program.number_of(value).base != Base::Bool;
            program[var].initializer =
                Some(if is_cast { program.bit_cast(value, number) } else { program.convert(value, number) });
            program[var].decorations.remove(Decoration::SpecId);
        }
    }
    Ok(())
}
