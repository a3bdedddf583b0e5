//! Gives each resource its register, and each combined image sampler its sampler.

use spirv_kit_grammar::{Decoration, Dim, Op, StorageClass as Class};

use super::dialect::{Form, Hlsl, Resource};
use super::{HlslRegisterClass as Register, HlslSlot, types};
use crate::error::Result;
use crate::tree::{Image, Program, Storage, StructDef, Ty, Type, Var};

/// Takes out the built-ins that nothing uses, and the other unused variables that need not or cannot be declared.
pub(super) fn prune(program: &mut Program<'_>, hlsl: &Hlsl<'_>) {
    let named = program.named_variables();
    let stays = |program: &Program<'_>, var: Var| match program[var].class() {
        _ if named[var.index()] => true,
        None | Some(Class::TaskPayloadWorkgroupEXT) => true,
        _ if hlsl.options.common.remove_unused_variables => false,
        Some(Class::Input | Class::Output) => program[var].decorations.built_in().is_none(),
        _ => register_class(program, hlsl, var).is_some() && hlsl.target.has(lowest_model(program, var).0),
    };
    let mut globals = std::mem::take(&mut program.globals);
    globals.retain(|&var| stays(program, var));
    program.globals = globals;
}

fn register_class(program: &Program<'_>, hlsl: &Hlsl<'_>, var: Var) -> Option<Register> {
    let (variable, ty) = (&program[var], program.innermost(program[var].ty));
    let is_read_only = || {
        variable.decorations.has(Decoration::NonWritable)
            || program.members(ty).iter().all(|member| member.decorations.has(Decoration::NonWritable))
    };
    Some(match (variable.class()?, program[ty]) {
        (Class::Uniform | Class::PushConstant, Type::Struct(_)) => Register::ConstantBuffer,
        (Class::StorageBuffer, _) if is_read_only() && !hlsl.options.force_storage_buffer_as_uav => {
            Register::ShaderResource
        }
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

/// The first model that can declare a resource, and what earlier ones lack.
fn lowest_model(program: &Program<'_>, var: Var) -> (u32, &'static str) {
    let (ty, class) = (program[var].ty, program[var].class());
    let image = program.as_image(ty);
    let is = |test: fn(Image) -> bool| image.is_some_and(test);
    match () {
        () if is(|image| types::is_writable(image) && image.multisampled) => (67, "multisampled storage images"),
        () if is(|image| image.texel.bits == 64) => (66, "images of 64-bit integers"),
        () if program[program.innermost(ty)] == Type::AccelerationStructure => (65, "acceleration structures"),
        () if program.is_unsized(ty) => (51, "arrays of resources without a length"),
        () if class == Some(Class::Uniform) && program.innermost(ty) != ty => (51, "arrays of constant buffers"),
        () if is(types::is_writable) => (50, "storage images"),
        () if class == Some(Class::StorageBuffer) => (40, "storage buffers"),
        () if is(|image| image.arrayed && image.dim == Dim::Cube) => (41, "arrays of cube maps"),
        () if is(|image| {
            image.arrayed || image.multisampled || matches!(image.dim, Dim::Buffer | Dim::SubpassData)
        }) =>
        {
            (40, "textures of this shape")
        }
        () => (30, ""),
    }
}

pub(super) fn bind(program: &mut Program<'_>, hlsl: &mut Hlsl<'_>) -> Result<()> {
    if program.has_op(|op| op == Op::BeginInvocationInterlockEXT) {
        program.origin = Some(program.entry.origin);
        hlsl.target.need(program, 51, "fragment interlock")?;
        hlsl.writable = "RasterizerOrdered";
    }
    let (mut shared_blocks, mut buffers) = (0, crate::collections::HashMap::default());
    let room = Vec::with_capacity(program.globals.len() * 2);
    for var in std::mem::replace(&mut program.globals, room) {
        program.globals.push(var);
        program.blame(program[var].id);
        let Some(class) = register_class(program, hlsl, var) else {
            check_plain(program, var, &mut shared_blocks)?;
            continue;
        };
        let is_buffer = program[var].class() == Some(Class::StorageBuffer);
        match lowest_model(program, var) {
            (40, what) if is_buffer => hlsl.target.want(program, 40, what)?,
            (model, what) => hlsl.target.need(program, model, what)?,
        }
        let decorations = &program[var].decorations;
        let register =
            decorations.get(Decoration::Binding).filter(|_| class != Register::Sampler || hlsl.target.has(40));
        let space = decorations.get(Decoration::DescriptorSet).filter(|_| hlsl.target.has(51)).unwrap_or(0);
        hlsl.resources.insert(var, Resource { class, register, space, form: Form::Handle });
        if is_buffer {
            let key = [Decoration::DescriptorSet, Decoration::Binding].map(|it| decorations.get(it));
            let is_coherent = is_coherent(program, var);
            hollow(program, var);
            hlsl.resources.insert(var, Resource { class, register, space, form: Form::Bytes });
            // A register takes one declaration, which is enough: bytes have no type.
            let shape = program.with_innermost(program[var].ty, Ty::default());
            let first = if register.is_some() { *buffers.entry((key, class, shape)).or_insert(var) } else { var };
            if first != var {
                program.globals.pop();
                hlsl.aliases.insert(var, first);
            }
            if is_coherent {
                program[first].decorations.set(Decoration::Coherent, 0);
            }
        } else if let Type::SampledImage(image) = program[program.innermost(program[var].ty)]
            && image.dim != Dim::Buffer
            && !hlsl.target.is_legacy()
        {
            let sampler = add_sampler(program, var, image);
            hlsl.samplers.insert(var, sampler);
            hlsl.resources.insert(sampler, Resource { class: Register::Sampler, register, space, form: Form::Handle });
        }
    }
    Ok(())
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
    sampler
}

/// Names must have been assigned.
pub(super) fn slots(program: &Program<'_>, hlsl: &Hlsl<'_>) -> Vec<HlslSlot> {
    let slot = |&var: &Var| {
        let (&Resource { class, register, space, ref form }, variable) = (hlsl.resources.get(&var)?, &program[var]);
        let block = program.as_struct(variable.ty).filter(|_| matches!(form, Form::Members(_)));
        let name = program.texts[block.map_or(variable.name, |block| program[block].name)].into();
        let (mut count, mut ty) = (Some(1u32), variable.ty);
        while let Type::Array { element, .. } = program[ty] {
            count = count.zip(program.part_count(ty)).and_then(|(outer, inner)| outer.checked_mul(inner));
            ty = element;
        }
        Some(HlslSlot { id: variable.id, name, class, register, space, count })
    };
    let mut aliases = Vec::from_iter(&hlsl.aliases);
    aliases.sort_unstable();
    let alias = |(&alias, first): (&Var, &Var)| Some(HlslSlot { id: program[alias].id, ..slot(first)? });
    program.globals.iter().filter_map(slot).chain(aliases.into_iter().filter_map(alias)).collect()
}
