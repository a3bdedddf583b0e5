//! Lists of resources, and questions about one.

use std::ffi::{c_char, c_uint};
use std::ptr::NonNull;

use spirv_kit::cross::front::compat::{self, VariableSet};
use spirv_kit::grammar::StorageClass;
use spirv_kit::ir::Id;

use super::arena::Arena;
use super::compiler::{Compiler, ask, ask_text, lasting, run};
use super::context::Reporter;
use super::types::size;
use super::{Outcome, Status, bad_argument, give, need, status};
use crate::boundary::Out;

/// `spvc_reflected_resource`
#[repr(C)]
struct Resource {
    id: u32,
    base_type_id: u32,
    type_id: u32,
    name: *const c_char,
}

impl Resource {
    fn new(resource: compat::Resource<'_>, arena: &mut Arena) -> Self {
        let compat::Resource { id, base_type_id, type_id, name, .. } = resource;
        Self { id: id.0, base_type_id: base_type_id.0, type_id: type_id.0, name: lasting(arena, name) }
    }
}

/// `spvc_reflected_builtin_resource`
#[repr(C)]
struct BuiltInResource {
    built_in: u32,
    value_type_id: u32,
    resource: Resource,
}

/// Several lists in one array.
struct Lists<T> {
    /// For each item, the number of its list in C. They are in order.
    numbers: Vec<c_uint>,
    items: Vec<T>,
}

impl<T> Lists<T> {
    fn new(mut numbered: Vec<(c_uint, T)>) -> Self {
        numbered.sort_by_key(|&(number, _)| number);
        let (numbers, items) = numbered.into_iter().unzip();
        Self { numbers, items }
    }

    fn give(&self, number: c_uint, start: Out<'_, *const T>, count: Out<'_, usize>) -> Outcome {
        let start = need(start)?;
        let first = self.numbers.partition_point(|&own| own < number);
        let items = &self.items[first..self.numbers.partition_point(|&own| own <= number)];
        give(count, items.len())?;
        start.write(if items.is_empty() { std::ptr::null() } else { items.as_ptr() });
        Ok(())
    }
}

/// `spvc_resources_s`
struct Resources {
    listed: Lists<Resource>,
    built_ins: Lists<BuiltInResource>,
    reporter: Reporter,
}

/// The values of `spvc_builtin_resource_type`.
const BUILT_IN_INPUTS: c_uint = 1;
const BUILT_IN_OUTPUTS: c_uint = 2;

fn list_resources(compiler: &mut Compiler, only: Option<&VariableSet>, out: Out<'_, NonNull<Resources>>) -> Outcome {
    let found = compiler.inner.resources(only)?;
    let arena = &mut compiler.arena;
    let listed = found.listed.into_iter().map(|(list, resource)| (list as c_uint, Resource::new(resource, arena)));
    let listed = Lists::new(listed.collect());
    let built_ins = found.built_ins.into_iter().map(|found| {
        let list = if found.class == StorageClass::Input { BUILT_IN_INPUTS } else { BUILT_IN_OUTPUTS };
        let resource = Resource::new(found.resource, arena);
        (list, BuiltInResource { built_in: found.built_in.0, value_type_id: found.value_type_id.0, resource })
    });
    let built_ins = Lists::new(built_ins.collect());
    give(out, arena.keep(Resources { listed, built_ins, reporter: compiler.reporter }))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_create_shader_resources(
    compiler: Option<&mut Compiler>,
    out: Out<'_, NonNull<Resources>>,
) -> Status {
    run(compiler, |compiler| list_resources(compiler, None, out))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_create_shader_resources_for_active_variables(
    compiler: Option<&mut Compiler>,
    out: Out<'_, NonNull<Resources>>,
    active: Option<&VariableSet>,
) -> Status {
    run(compiler, |compiler| list_resources(compiler, Some(need(active)?), out))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_resources_get_resource_list_for_type(
    resources: Option<&Resources>,
    list: c_uint,
    start: Out<'_, *const Resource>,
    count: Out<'_, usize>,
) -> Status {
    let Some(resources) = resources else { return Status::InvalidArgument };
    let outcome = match compat::ResourceType::from_number(list) {
        Some(_) => resources.listed.give(list, start, count),
        None => Err(bad_argument(format!("no list of resources has the value {list}"))),
    };
    status(&resources.reporter, outcome)
}

#[unsafe(no_mangle)]
extern "C" fn spvc_resources_get_builtin_resource_list_for_type(
    resources: Option<&Resources>,
    list: c_uint,
    start: Out<'_, *const BuiltInResource>,
    count: Out<'_, usize>,
) -> Status {
    let Some(resources) = resources else { return Status::InvalidArgument };
    let outcome = match list {
        BUILT_IN_INPUTS | BUILT_IN_OUTPUTS => resources.built_ins.give(list, start, count),
        _ => Err(bad_argument(format!("no list of built-ins has the value {list}"))),
    };
    status(&resources.reporter, outcome)
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_active_interface_variables(
    compiler: Option<&mut Compiler>,
    out: Out<'_, NonNull<VariableSet>>,
) -> Status {
    run(compiler, |compiler| give(out, compiler.arena.keep(compiler.inner.active_variables())))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_set_enabled_interface_variables(
    compiler: Option<&mut Compiler>,
    set: Option<&VariableSet>,
) -> Status {
    run(compiler, |compiler| {
        compiler.inner.set_enabled_variables(need(set)?.clone());
        Ok(())
    })
}

/// `spvc_buffer_range`
#[repr(C)]
struct BufferRange {
    index: c_uint,
    offset: usize,
    range: usize,
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_active_buffer_ranges(
    compiler: Option<&mut Compiler>,
    variable: u32,
    start: Out<'_, *const BufferRange>,
    count: Out<'_, usize>,
) -> Status {
    run(compiler, |compiler| {
        let ranges = compiler.inner.active_buffer_ranges(Id(variable))?.into_iter().map(|found| {
            Ok(BufferRange { index: found.member, offset: size(found.offset)?, range: size(found.range)? })
        });
        compiler.arena.give_all(ranges.collect::<Outcome<_>>()?, start, count)
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_buffer_block_decorations(
    compiler: Option<&mut Compiler>,
    variable: u32,
    start: Out<'_, *const u32>,
    count: Out<'_, usize>,
) -> Status {
    run(compiler, |compiler| {
        let decorations = compiler.inner.block_decorations(Id(variable))?.into_iter().map(|decoration| decoration.0);
        compiler.arena.give_all(decorations.collect(), start, count)
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_remapped_declared_block_name(
    compiler: Option<&mut Compiler>,
    variable: u32,
) -> *const c_char {
    ask_text(compiler, |compiler| Ok(lasting(&mut compiler.arena, compiler.inner.block_name(Id(variable))?)))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_buffer_is_hlsl_counter_buffer(compiler: Option<&mut Compiler>, variable: u32) -> bool {
    ask(compiler, |compiler| Ok(compiler.inner.is_counter_buffer(Id(variable))))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_buffer_get_hlsl_counter_buffer(
    compiler: Option<&mut Compiler>,
    variable: u32,
    out: Out<'_, u32>,
) -> bool {
    ask(compiler, |compiler| {
        let counter = compiler.inner.counter_buffer(Id(variable));
        if let Some((out, counter)) = out.zip(counter) {
            out.write(counter.0);
        }
        Ok(counter.is_some())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_variable_is_depth_or_compare(compiler: Option<&mut Compiler>, variable: u32) -> bool {
    ask(compiler, |compiler| Ok(compiler.inner.is_depth_or_compared(Id(variable))?))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_build_dummy_sampler_for_combined_images(
    compiler: Option<&mut Compiler>,
    out: Out<'_, u32>,
) -> Status {
    run(compiler, |compiler| {
        need(out)?.write(compiler.inner.build_dummy_sampler().unwrap_or(Id::NONE).0);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_build_combined_image_samplers(compiler: Option<&mut Compiler>) -> Status {
    run(compiler, |compiler| Ok(compiler.inner.build_combined_image_samplers()?))
}

/// `spvc_combined_image_sampler`
#[repr(C)]
struct CombinedImageSampler {
    combined: u32,
    image: u32,
    sampler: u32,
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_combined_image_samplers(
    compiler: Option<&mut Compiler>,
    start: Out<'_, *const CombinedImageSampler>,
    count: Out<'_, usize>,
) -> Status {
    run(compiler, |compiler| {
        let pairs = compiler.inner.combined_image_samplers().iter().map(|pair| CombinedImageSampler {
            combined: pair.combined.0,
            image: pair.image.0,
            sampler: pair.sampler.0,
        });
        compiler.arena.give_all(pairs.collect(), start, count)
    })
}
