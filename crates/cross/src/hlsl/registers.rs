//! Gives each resource registers that no other has, and reports them.

use spirv_kit_grammar::ExecutionModel as Stage;

use super::ShaderModel;
use super::dialect::{Form, Hlsl, Resource};
use super::{HlslRegisterClass as Register, HlslSlot};
use crate::collections::HashSet;
use crate::error::Result;
use crate::slots::{self, Claim, Table};
use crate::tree::{Length, Program, Ty, Type, Var};

/// Sets from here on come after all real ones in the planner's order.
const FIRST_SPARE_SET: u32 = 1 << 31;

impl Register {
    fn table(self) -> Table {
        match self {
            Self::ConstantBuffer => Table::UniformBuffers,
            Self::ShaderResource => Table::Textures,
            Self::UnorderedAccess => Table::Images,
            Self::Sampler => Table::Samplers,
        }
    }

    /// How many Direct3D 11 has.
    fn limit(self) -> u32 {
        match self {
            Self::ConstantBuffer => 14,
            Self::ShaderResource => 128,
            Self::UnorderedAccess => 64,
            Self::Sampler => 16,
        }
    }
}

/// How many resources a type holds, with specialization constants at their defaults.
fn count(program: &Program<'_>, mut ty: Ty) -> Option<u32> {
    let mut count = 1_u32;
    while let Type::Array { element, length, .. } = program[ty] {
        count = count.saturating_mul(match length {
            Length::Fixed(length) => length,
            Length::Constant(var) => program.as_literal(program[var].initializer?)? as u32,
            Length::Runtime => return None,
        });
        ty = element;
    }
    Some(count)
}

pub(super) fn assign(program: &mut Program<'_>, hlsl: &mut Hlsl<'_>) -> Result<()> {
    let mut claimants = Vec::with_capacity(hlsl.resources.len());
    let mut claims = Vec::with_capacity(hlsl.resources.len() + 1);
    let mut in_use = HashSet::default();
    let mut spare_sets = FIRST_SPARE_SET..;
    for &var in &program.globals {
        let Some(&Resource { class, mut set, binding: Some(binding), is_used, space, .. }) = hlsl.resources.get(&var)
        else {
            continue;
        };
        if class == Register::Sampler && hlsl.target.is_legacy() {
            continue;
        }
        // Compilers refuse two declarations in use at one register. The host binds the descriptor for each.
        if is_used && !in_use.insert((class, set, binding)) {
            set = spare_sets.next().unwrap_or(u32::MAX);
        }
        claimants.push(var);
        claims.push(Claim { set, binding, table: class.table(), space, count: count(program, program[var].ty) });
    }
    if hlsl.render_targets > 0 && !hlsl.target.has(ShaderModel::V5_1) {
        claims.push(Claim {
            set: 0,
            binding: 0,
            table: Table::RenderTargets,
            space: 0,
            count: Some(hlsl.render_targets),
        });
    }

    let mut firsts = slots::plan(&claims, &hlsl.options.common);
    if hlsl.options.common.keep_bindings {
        let is_used = |position: usize| claimants.get(position).is_none_or(|var| hlsl.resources[var].is_used);
        for position in slots::collisions(&claims, is_used) {
            if is_used(position) {
                program.blame(claimants.get(position).map(|&var| program[var].id).unwrap_or_default());
                let binding = claims[position].binding;
                return Err(
                    program.unsupported(format_args!("register {binding} is taken, and compilers refuse to share it"))
                );
            }
            // Compilers refuse some collisions even of resources that nothing uses.
            firsts[position] = None;
        }
    }
    for (var, first) in claimants.into_iter().zip(firsts) {
        let Some(resource) = hlsl.resources.get_mut(&var) else { continue };
        resource.register = first;
        if resource.is_used {
            program.blame(program[var].id);
            check(program, hlsl, var)?;
        } else if resource.class == Register::ConstantBuffer && !hlsl.target.has(ShaderModel::V5_1) {
            // FXC refuses a constant buffer past the last register even if nothing reads it.
            resource.register = first.filter(|&first| first < resource.class.limit());
        }
    }
    hlsl.claims.0 = claims;
    check_unordered_access(program, hlsl)
}

fn check(program: &Program<'_>, hlsl: &Hlsl<'_>, var: Var) -> Result<()> {
    let resource = &hlsl.resources[&var];
    let Some(first) = resource.register else {
        let message = "two arrays without a length need registers of one kind and space; give one another set";
        return Err(program.unsupported(message));
    };
    if first.saturating_add(count(program, program[var].ty).unwrap_or(1)) > resource.class.limit() {
        hlsl.target.need(program, ShaderModel::V5_1, "registers past b13, t127, u63 and s15")?;
    }
    Ok(())
}

/// Direct3D 10 has one view for unordered access, and only in compute shaders.
fn check_unordered_access(program: &mut Program<'_>, hlsl: &Hlsl<'_>) -> Result<()> {
    if hlsl.target.has(ShaderModel::V5_0) {
        return Ok(());
    }
    let is_too_much = |var: &&Var| {
        hlsl.resources.get(*var).is_some_and(|resource| {
            let is_the_one = resource.register == Some(0) && count(program, program[**var].ty) == Some(1);
            resource.class == Register::UnorderedAccess && !(is_the_one && program.entry.stage == Stage::GLCompute)
        })
    };
    let Some(&var) = program.globals.iter().filter(is_too_much).find(|var| hlsl.resources[*var].is_used) else {
        return Ok(());
    };
    program.blame(program[var].id);
    hlsl.target.need(program, ShaderModel::V5_0, "writable buffers, but for u0 in a compute shader")
}

/// Names must have been assigned.
pub(super) fn slots(program: &Program<'_>, hlsl: &Hlsl<'_>) -> Vec<HlslSlot> {
    let slot = |&var: &Var| {
        let &Resource { class, set, binding, register, space, ref form, .. } = hlsl.resources.get(&var)?;
        let variable = &program[var];
        let block = program.as_struct(variable.ty).filter(|_| matches!(form, Form::Members(_)));
        let name = program.texts[block.map_or(variable.name, |block| program[block].name)].into();
        Some(HlslSlot {
            id: variable.id,
            name,
            set,
            binding,
            class,
            register,
            space,
            count: count(program, variable.ty),
        })
    };
    let mut aliases = Vec::from_iter(&hlsl.aliases);
    aliases.sort_unstable();
    let alias = |(&alias, first): (&Var, &Var)| Some(HlslSlot { id: program[alias].id, ..slot(first)? });
    program.globals.iter().filter_map(slot).chain(aliases.into_iter().filter_map(alias)).collect()
}
