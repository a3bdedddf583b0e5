//! Gives each resource registers that no other has, and reports them.

use smallvec::SmallVec;
use spirv_kit_grammar::{ExecutionModel as Stage, StorageClass};

use super::ShaderModel;
use super::dialect::{Form, Hlsl, Resource};
use super::stage::ray_tracing;
use super::{HlslAutoBindings, HlslBinding, HlslDescriptor, HlslRegister, HlslRegisterClass as Register, HlslSlot};
use crate::collections::{HashMap, HashSet, IndexSet};
use crate::error::Result;
use crate::slots::{self, Claim, Table};
use crate::tree::{Length, Program, Ty, Type, Var};

/// The planner serves sets in order. The registers that cannot move come first, and then the module's sets.
const SET_OF_FIXED: u32 = 0;
const FIRST_REAL_SET: u32 = 1;
/// Sets from here on come after all real ones.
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

    fn automatic(self) -> HlslAutoBindings {
        match self {
            Self::ConstantBuffer => HlslAutoBindings::CONSTANT_BUFFERS,
            Self::ShaderResource => HlslAutoBindings::SHADER_RESOURCES,
            Self::UnorderedAccess => HlslAutoBindings::UNORDERED_ACCESS,
            Self::Sampler => HlslAutoBindings::SAMPLERS,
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

/// The register that a resource asks for.
#[derive(Clone, Copy)]
struct Wish {
    first: HlslRegister,
    /// Whether the host counts on it, so that it cannot move.
    is_fixed: bool,
}

/// The host's bindings for one stage.
struct HostBindings<'o> {
    by_descriptor: HashMap<HlslDescriptor, &'o HlslBinding>,
    used: IndexSet<HlslBinding>,
}

impl<'o> HostBindings<'o> {
    fn new(all: &'o [HlslBinding], stage: Stage) -> Self {
        let own = all.iter().filter(|binding| binding.stage.is_none_or(|only| only == stage));
        Self { by_descriptor: own.map(|binding| (binding.descriptor, binding)).collect(), used: IndexSet::default() }
    }

    /// `None` leaves the choice to the HLSL compiler.
    fn wish(&mut self, program: &Program<'_>, hlsl: &Hlsl<'_>, var: Var, resource: &Resource) -> Option<Wish> {
        let is_pushed = program[var].class() == Some(StorageClass::PushConstant);
        let kind = if is_pushed { HlslAutoBindings::PUSH_CONSTANTS } else { resource.class.automatic() };
        let is_automatic = hlsl.options.auto_bindings.contains(kind);
        // The buffers that the translation adds are of no kind, but for root constants.
        if let Some(&first) = hlsl.given_registers.get(&var) {
            return (!(is_pushed && is_automatic)).then_some(Wish { first, is_fixed: true });
        }
        if is_automatic {
            return None;
        }
        let own = resource.binding.map(|binding| HlslDescriptor { set: resource.set, binding });
        let mut descriptors = is_pushed.then_some(HlslDescriptor::PUSH_CONSTANTS).into_iter().chain(own);
        if let Some(&binding) = descriptors.find_map(|descriptor| self.by_descriptor.get(&descriptor)) {
            self.used.insert(*binding);
            return Some(Wish { first: binding.register(resource.class), is_fixed: true });
        }
        if resource.class == Register::Sampler && hlsl.target.is_legacy() {
            return None;
        }
        if is_pushed && own.is_none() && ray_tracing::shader_kind(program.entry.stage).is_some() {
            return Some(Wish { first: HlslRegister::RAY_PUSH_CONSTANTS, is_fixed: true });
        }
        let first = HlslRegister { register: resource.binding?, space: resource.set };
        Some(Wish { first, is_fixed: hlsl.options.common.keep_bindings })
    }
}

pub(super) fn assign(program: &mut Program<'_>, hlsl: &mut Hlsl<'_>) -> Result<()> {
    let has_spaces = hlsl.target.has(ShaderModel::V5_1);
    let mut host = HostBindings::new(&hlsl.options.bindings, program.entry.stage);
    let mut claimants = SmallVec::<[Var; 16]>::with_capacity(hlsl.resources.len());
    let mut claims = Vec::with_capacity(hlsl.resources.len() + 1);
    let mut in_use = HashSet::with_capacity_and_hasher(hlsl.resources.len(), Default::default());
    let mut spare_sets = FIRST_SPARE_SET..;
    for &var in &program.globals {
        let Some(resource) = hlsl.resources.get(&var) else { continue };
        let Some(Wish { first, is_fixed }) = host.wish(program, hlsl, var, resource) else { continue };
        let set = if is_fixed {
            SET_OF_FIXED
        } else if resource.is_used && !in_use.insert((resource.class, first)) {
            // Compilers refuse two declarations in use at one register. The host binds the descriptor for each.
            spare_sets.next().unwrap_or(u32::MAX)
        } else {
            resource.set.saturating_add(FIRST_REAL_SET)
        };
        let space = if has_spaces { first.space } else { 0 };
        let count = count(program, program[var].ty);
        claimants.push(var);
        claims.push(Claim { set, binding: first.register, table: resource.class.table(), space, count });
    }
    hlsl.used_bindings = host.used.into_iter().collect();
    if hlsl.render_targets > 0 && !has_spaces {
        claims.push(Claim {
            set: SET_OF_FIXED,
            binding: 0,
            table: Table::RenderTargets,
            space: 0,
            count: Some(hlsl.render_targets),
        });
    }

    let mut firsts = slots::plan(&claims, &hlsl.options.common);
    pin_fixed(program, hlsl, &claimants, &claims, &mut firsts)?;
    for ((var, claim), first) in claimants.into_iter().zip(&claims).zip(firsts) {
        let Some(resource) = hlsl.resources.get_mut(&var) else { continue };
        // FXC refuses a constant buffer past the last register even if nothing reads it.
        let must_fit = !resource.is_used && resource.class == Register::ConstantBuffer && !has_spaces;
        resource.register = first.filter(|&first| !must_fit || first < resource.class.limit());
        resource.space = claim.space;
        resource.has_moved = resource.register.is_some_and(|register| register != claim.binding);
        if resource.is_used {
            program.blame(program[var].id);
            check(program, hlsl, var)?;
        }
    }
    hlsl.claims.0 = claims;
    check_unordered_access(program, hlsl)
}

/// Gives the resources that cannot move their own registers, and refuses two in use that overlap.
fn pin_fixed(
    program: &mut Program<'_>,
    hlsl: &Hlsl<'_>,
    claimants: &[Var],
    claims: &[Claim],
    firsts: &mut [Option<u32>],
) -> Result<()> {
    if claims[..claimants.len()].iter().all(|claim| claim.set != SET_OF_FIXED) {
        return Ok(());
    }
    let fixed = Vec::from_iter((0..claims.len()).filter(|&position| claims[position].set == SET_OF_FIXED));
    fixed.iter().for_each(|&position| firsts[position] = Some(claims[position].binding));
    let fixed_claims = Vec::from_iter(fixed.iter().map(|&position| claims[position]));
    // The last claim may be that of the render targets, which has no variable, and is served first.
    let is_used = |position: usize| claimants.get(position).is_none_or(|var| hlsl.resources[var].is_used);
    for position in
        slots::collisions(&fixed_claims, |index| is_used(fixed[index])).into_iter().map(|index| fixed[index])
    {
        if is_used(position) {
            let var = claimants[position];
            let register = format_args!("{}{}", hlsl.resources[&var].class.letter(), claims[position].binding);
            program.blame(program[var].id);
            return Err(
                program.unsupported(format_args!("register {register} is taken, and compilers refuse to share it"))
            );
        }
        // Compilers refuse some collisions even of resources that nothing uses.
        firsts[position] = None;
    }
    Ok(())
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
            let is_the_one = resource.register.unwrap_or(0) == 0 && count(program, program[**var].ty) == Some(1);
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
        let &Resource { class, set, binding, register, space, has_moved, is_used, ref form } =
            hlsl.resources.get(&var)?;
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
            has_moved,
            is_used,
            space,
            count: count(program, variable.ty),
        })
    };
    let mut aliases = Vec::from_iter(&hlsl.aliases);
    aliases.sort_unstable();
    let alias = |(&alias, first): (&Var, &Var)| Some(HlslSlot { id: program[alias].id, ..slot(first)? });
    let mut slots = Vec::with_capacity(hlsl.resources.len());
    slots.extend(program.globals.iter().filter_map(slot));
    slots.extend(aliases.into_iter().filter_map(alias));
    slots
}
