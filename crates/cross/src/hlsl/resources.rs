//! Decides how each resource is declared, and gives each combined image sampler its sampler.

use std::cell::LazyCell;

use spirv_kit_grammar::{Decoration, Dim, Op, StorageClass as Class};

use super::ShaderModel;
use super::dialect::{Form, Hlsl, Resource};
use super::stage::ray_tracing;
use super::{HlslDescriptor, HlslRegisterClass as Register, registers, structured, types};
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::tree::{Image, Program, Storage, StructDef, Ty, Type, Var};

/// Takes out the built-ins that nothing uses, and the other unused variables that need not or cannot be declared.
pub(super) fn prune(program: &mut Program<'_>, hlsl: &mut Hlsl<'_>) -> Result<()> {
    let kept: HashSet<_> = hlsl.options.common.keep_slots_of.iter().collect();
    let stays_unused = |program: &Program<'_>, var: Var| match program[var].class() {
        None | Some(Class::TaskPayloadWorkgroupEXT) => true,
        Some(class) if ray_tracing::INCOMING.contains(&class) => traces_rays(program) && !program[var].is_foreign,
        // NVIDIA's instructions name these by their locations.
        Some(Class::RayPayloadKHR | Class::CallableDataKHR) => traces_rays(program) && !program[var].is_foreign,
        Some(Class::Input | Class::Output) if hlsl.options.common.remove_unused_variables => false,
        Some(Class::Input | Class::Output) => program[var].decorations.built_in().is_none(),
        _ if hlsl.options.common.remove_unused_variables && !kept.contains(&program[var].id) => false,
        _ => register_class(program, hlsl, var).is_some() && hlsl.target.has(lowest_model(program, var).0),
    };
    let mut globals = std::mem::take(&mut program.globals);
    let named = LazyCell::new(|| program.named_variables());
    globals.retain(|&var| stays_unused(program, var) || named[var.index()]);
    drop(named);
    program.globals = globals;
    Ok(())
}

fn traces_rays(program: &Program<'_>) -> bool {
    ray_tracing::shader_kind(program.entry.stage).is_some()
}

/// A variable's set and binding, if it has a binding.
fn descriptor(program: &Program<'_>, var: Var) -> Option<HlslDescriptor> {
    let decorations = &program[var].decorations;
    let set = decorations.get(Decoration::DescriptorSet).unwrap_or(0);
    decorations.get(Decoration::Binding).map(|binding| HlslDescriptor { set, binding })
}

fn register_class(program: &Program<'_>, hlsl: &Hlsl<'_>, var: Var) -> Option<Register> {
    let variable = &program[var];
    let ty = program.innermost(program[var].ty);
    let is_read_only = || {
        variable.decorations.has(Decoration::NonWritable)
            || program.members(ty).iter().all(|member| member.decorations.has(Decoration::NonWritable))
    };
    let must_be_writable = || {
        let is_listed = |descriptor| hlsl.options.storage_buffers_as_uav.contains(&descriptor);
        hlsl.options.force_storage_buffer_as_uav || descriptor(program, var).is_some_and(is_listed)
    };
    Some(match (variable.class()?, program[ty]) {
        (Class::Uniform | Class::PushConstant, Type::Struct(_)) => Register::ConstantBuffer,
        (Class::StorageBuffer, _) if is_read_only() && !must_be_writable() => Register::ShaderResource,
        (Class::StorageBuffer, _) => Register::UnorderedAccess,
        (Class::UniformConstant, ty) => match ty {
            Type::Image(image) if types::is_writable(image) => Register::UnorderedAccess,
            Type::SampledImage(_) if hlsl.target.is_legacy() => Register::Sampler,
            Type::Image(_) | Type::SampledImage(_) | Type::AccelerationStructure => Register::ShaderResource,
            Type::Sampler { .. } => Register::Sampler,
            _ => return None,
        },
        _ => return None,
    })
}

/// The first model that can declare all the resources that are used.
pub(super) fn lowest_model_in_use(program: &Program<'_>) -> ShaderModel {
    let named = program.named_variables();
    let is_resource =
        |var: Var| matches!(program[var].class(), Some(Class::Uniform | Class::UniformConstant | Class::StorageBuffer));
    let used = program.globals.iter().filter(|&&var| named[var.index()] && is_resource(var));
    used.map(|&var| lowest_model(program, var).0).max().unwrap_or_default()
}

/// The first model that can declare a resource, and what earlier ones lack.
fn lowest_model(program: &Program<'_>, var: Var) -> (ShaderModel, &'static str) {
    let ty = program[var].ty;
    let class = program[var].class();
    let image = program.as_image(ty);
    let is = |test: fn(Image) -> bool| image.is_some_and(test);
    match () {
        () if is(|image| types::is_writable(image) && image.multisampled) => {
            (ShaderModel::V6_7, "multisampled storage images")
        }
        () if is(|image| image.texel.bits == 64) => (ShaderModel::V6_6, "images of 64-bit integers"),
        () if program[program.innermost(ty)] == Type::AccelerationStructure => {
            (if traces_rays(program) { ShaderModel::V6_3 } else { ShaderModel::V6_5 }, "acceleration structures")
        }
        () if program.is_unsized(ty) => (ShaderModel::V5_1, "arrays of resources without a length"),
        () if class == Some(Class::Uniform) && program.innermost(ty) != ty => {
            (ShaderModel::V5_1, "arrays of constant buffers")
        }
        () if is(types::is_writable) => (ShaderModel::V5_0, "storage images"),
        () if class == Some(Class::StorageBuffer) => (ShaderModel::V4_0, "storage buffers"),
        () if is(|image| image.multisampled) => (ShaderModel::V4_1, "multisampled textures"),
        () if is(|image| image.arrayed && image.dim == Dim::Cube) => (ShaderModel::V4_1, "arrays of cube maps"),
        () if is(|image| image.arrayed || matches!(image.dim, Dim::Buffer | Dim::SubpassData)) => {
            (ShaderModel::V4_0, "textures of this shape")
        }
        () => (ShaderModel::V3_0, ""),
    }
}

pub(super) fn bind(program: &mut Program<'_>, hlsl: &mut Hlsl<'_>) -> Result<()> {
    if program.has_op(|op| op == Op::BeginInvocationInterlockEXT) {
        program.origin = Some(program.entry.origin);
        hlsl.target.need(program, ShaderModel::V5_1, "fragment interlock")?;
        hlsl.writable = "RasterizerOrdered";
    }
    let has_resources = program.globals.iter().any(|&var| register_class(program, hlsl, var).is_some());
    let mut named = Vec::new();
    if has_resources {
        named = program.named_variables();
        hlsl.resources.reserve(program.globals.len());
    }
    let kept: HashSet<_> = hlsl.options.common.keep_slots_of.iter().copied().collect();
    structured::choose(program, hlsl)?;
    let mut shared_blocks = 0;
    let mut buffers = HashMap::default();
    let room = Vec::with_capacity(program.globals.len() * 2);
    for var in std::mem::replace(&mut program.globals, room) {
        program.globals.push(var);
        program.blame(program[var].id);
        let Some(class) = register_class(program, hlsl, var) else {
            check_plain(program, var, &mut shared_blocks)?;
            continue;
        };
        let (model, what) = lowest_model(program, var);
        hlsl.target.need(program, model, what)?;
        let set = program[var].decorations.get(Decoration::DescriptorSet).unwrap_or(0);
        let binding = program[var].decorations.get(Decoration::Binding);
        let is_used = named[var.index()] || kept.contains(&program[var].id);
        let resource =
            |class, form| Resource { class, set, binding, is_used, register: None, space: 0, has_moved: false, form };

        if hlsl.structured.contains(&var) {
            if is_coherent(program, var) {
                program[var].decorations.set(Decoration::Coherent, 0);
            }
            hlsl.resources.insert(var, resource(class, Form::Structured));
            continue;
        }
        if program[var].class() == Some(Class::StorageBuffer) {
            let is_coherent = is_coherent(program, var);
            hollow(program, var);
            hlsl.resources.insert(var, resource(class, Form::Bytes));
            // A register takes one declaration, which is enough: bytes have no type.
            let shape = program.with_innermost(program[var].ty, Ty::default());
            let first =
                if binding.is_some() { *buffers.entry((set, binding, class, shape)).or_insert(var) } else { var };
            if first != var {
                program.globals.pop();
                hlsl.aliases.insert(var, first);
                hlsl.resources.entry(first).and_modify(|first| first.is_used |= is_used);
            }
            if is_coherent {
                program[first].decorations.set(Decoration::Coherent, 0);
            }
            continue;
        }
        hlsl.resources.insert(var, resource(class, Form::Handle));
        if let Type::SampledImage(image) = program[program.innermost(program[var].ty)]
            && image.dim != Dim::Buffer
            && !hlsl.target.is_legacy()
        {
            let sampler = add_sampler(program, var, image);
            hlsl.samplers.insert(var, sampler);
            hlsl.resources.insert(sampler, resource(Register::Sampler, Form::Handle));
        }
    }
    registers::assign(program, hlsl)
}

fn is_coherent(program: &Program<'_>, buffer: Var) -> bool {
    let members = program.members(program.innermost(program[buffer].ty));
    let mut all = members.iter().map(|member| &member.decorations).chain([&program[buffer].decorations]);
    all.any(|decorations| decorations.has(Decoration::Coherent) || decorations.has(Decoration::Volatile))
}

/// Refuses a global that is no resource, and that no other variable of HLSL's can stand for.
fn check_plain(program: &Program<'_>, var: Var, shared_blocks: &mut usize) -> Result<()> {
    let block = program.as_struct(program.innermost(program[var].ty)).filter(|&handle| program[handle].is_block());
    match program[var].class() {
        Some(Class::Workgroup) if block.is_some() && std::mem::replace(shared_blocks, 1) > 0 => {
            Err(program.unsupported("HLSL cannot let blocks of workgroup memory overlap"))
        }
        None | Some(Class::Input | Class::Output | Class::Private | Class::Workgroup) => Ok(()),
        Some(Class::UniformConstant | Class::TaskPayloadWorkgroupEXT) => Ok(()),
        Some(class) => Err(program.unsupported(format_args!("HLSL has no such variable of the class {class}"))),
    }
}

/// Gives a buffer a block of its own with the same name and no members. Expressions keep the types that they had.
pub(super) fn hollow(program: &mut Program<'_>, var: Var) {
    let block = program.as_struct(program.innermost(program[var].ty));
    let (id, name) = block.map(|block| (program[block].id, program[block].name)).unwrap_or_default();
    let decorations = [(Decoration::Block, 0)].into_iter().collect();
    let is_named = program[var].class() != Some(Class::StorageBuffer);
    let name = if is_named { name } else { Default::default() };
    let empty = program.add_struct(StructDef { id, name, decorations, members: Vec::new() });
    program[var].ty = program.with_innermost(program[var].ty, empty);
}

fn add_sampler(program: &mut Program<'_>, texture: Var, image: Image) -> Var {
    let ty = program.intern(Type::Sampler { comparison: image.depth });
    let ty = program.with_innermost(program[texture].ty, ty);
    let name = ["_", program.name_or_id(texture).trim_matches('_'), "_sampler"].concat();
    let sampler = program.add_global(&name, ty, Storage::Global(Class::UniformConstant));
    program[sampler].id = program[texture].id;
    program[sampler].is_foreign = program[texture].is_foreign;
    sampler
}
