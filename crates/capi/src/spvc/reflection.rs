//! Questions about the module.

use std::ffi::c_uint;
use std::ptr::NonNull;

use spirv_kit::cross::front::{Compiler, Error, Output, Target};
use spirv_kit::grammar::{Dim, ExecutionModel};
use spirv_kit::reflect::{Image, Resource, ResourceKind, Scalar, ScalarKind};

use super::context::{Context, with_compiler};
use super::{Outcome, Status, fail, meaning, need};
use crate::boundary::{Out, Text};

pub(super) const STAGES: [ExecutionModel; 3] =
    [ExecutionModel::Vertex, ExecutionModel::Fragment, ExecutionModel::GLCompute];
const RESOURCES: [ResourceKind; 4] =
    [ResourceKind::UniformBuffer, ResourceKind::SampledImage, ResourceKind::Sampler, ResourceKind::StorageBuffer];

/// Values of `shaderc_spvc_binding_type`.
const STORAGE_BUFFER: c_uint = 1;
const READ_ONLY_STORAGE_BUFFER: c_uint = 2;
const SAMPLED_TEXTURE: c_uint = 4;
const STORAGE_TEXTURE: c_uint = 5;

/// Answers with one value.
fn answer<T>(context: Option<&mut Context>, out: Out<'_, T>, ask: impl FnOnce(&Compiler) -> Outcome<T>) -> Status {
    with_compiler(context, |compiler| {
        need(out)?.write(ask(compiler)?);
        Ok(())
    })
}

/// Answers with the length of a list, and with the list if the caller has given room for it.
fn answer_list<T>(
    context: Option<&mut Context>,
    room: Option<NonNull<T>>,
    count: Out<'_, usize>,
    ask: impl FnOnce(&Compiler) -> Outcome<Vec<T>>,
) -> Status {
    answer(context, count, |compiler| {
        let items = ask(compiler)?;
        // SAFETY: the header has the caller give room for as many items as a call with a null pointer states.
        room.inspect(|room| unsafe { room.as_ptr().copy_from_nonoverlapping(items.as_ptr(), items.len()) });
        Ok(items.len())
    })
}

fn resources<T>(
    compiler: &Compiler,
    kind: ResourceKind,
    describe: impl Fn(Resource<'_>) -> Outcome<T>,
) -> Outcome<Vec<T>> {
    let (reflection, entry) = (compiler.reflect()?, compiler.entry_point()?);
    let is_stage_variable = matches!(kind, ResourceKind::Input | ResourceKind::Output);
    let listed = reflection
        .resources()
        .filter(|resource| resource.kind == kind && (!is_stage_variable || entry.interface.contains(&resource.id)));
    listed.map(describe).collect()
}

/// `shaderc_spvc_texture_format_type`
fn format_type(scalar: Option<Scalar>) -> c_uint {
    let in_order = [ScalarKind::Float, ScalarKind::Int, ScalarKind::Uint];
    in_order
        .iter()
        .position(|&kind| scalar.is_some_and(|scalar| scalar.kind == kind && scalar.width == 32))
        .unwrap_or(in_order.len()) as c_uint
}

/// `shaderc_spvc_texture_view_dimension`
fn view_dimension(image: Image) -> c_uint {
    match image.dim {
        Dim::Dim1D => 1,
        Dim::Dim2D => 2 + c_uint::from(image.arrayed),
        Dim::Cube => 4 + c_uint::from(image.arrayed),
        Dim::Dim3D => 6,
        _ => 0,
    }
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_get_combined_image_samplers(
    context: Option<&mut Context>,
    room: Option<NonNull<[u32; 3]>>,
    count: Out<'_, usize>,
) {
    answer_list(context, room, count, |compiler| {
        Ok(compiler
            .combined_image_samplers()
            .iter()
            .map(|pair| [pair.combined.0, pair.image.0, pair.sampler.0])
            .collect())
    });
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_get_workgroup_size(
    context: Option<&mut Context>,
    name: Text,
    stage: c_uint,
    out: Out<'_, [u32; 4]>,
) -> Status {
    answer(context, out, |compiler| {
        let (name, stage) = (need(name.string())?, meaning(&STAGES, stage, "stage")?);
        let size = compiler.reflect()?.entry_point(Some(&name), Some(stage)).map_err(Error::from)?.workgroup_size;
        let [x, y, z] = size.as_ref().and_then(|size| size.value()).unwrap_or_default();
        Ok([x, y, z, size.and_then(|size| size.built_in).map_or(0, |id| id.0)])
    })
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_needs_buffer_size_buffer(context: Option<&mut Context>, out: Out<'_, bool>) -> Status {
    answer(context, out, |compiler| match compiler.target() {
        Target::Msl(_) => Ok(matches!(compiler.compile()?, Output::Msl(msl) if msl.needs_buffer_size_buffer())),
        _ => Err(Error::WrongTarget("the buffer of buffer sizes").into()),
    })
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_get_execution_model(context: Option<&mut Context>, out: Out<'_, c_uint>) -> Status {
    answer(context, out, |compiler| {
        let stage = compiler.entry_point()?.stage;
        let position = STAGES.iter().position(|&named| named == stage);
        position.map_or_else(
            || fail(Status::Internal, format!("this interface has no name for the stage {stage}")),
            |position| Ok(position as c_uint),
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_get_push_constant_buffer_count(
    context: Option<&mut Context>,
    out: Out<'_, usize>,
) -> Status {
    answer(context, out, |compiler| Ok(resources(compiler, ResourceKind::PushConstants, |_| Ok(()))?.len()))
}

/// `shaderc_spvc_binding_info`
#[repr(C)]
struct BindingInfo {
    set: u32,
    binding: u32,
    id: u32,
    base_type: u32,
    binding_type: c_uint,
    dimension: c_uint,
    component_type: c_uint,
    multisampled: bool,
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_get_binding_info(
    context: Option<&mut Context>,
    kind: c_uint,
    binding_type: c_uint,
    room: Option<NonNull<BindingInfo>>,
    count: Out<'_, usize>,
) -> Status {
    let describe = |resource: Resource<'_>| {
        let Some((set, binding)) = resource.set.zip(resource.binding) else {
            return fail(Status::Internal, format!("{} lacks a descriptor set or a binding", resource.id));
        };
        let image = resource.ty.image().filter(|_| binding_type == SAMPLED_TEXTURE);
        let is_read_only = binding_type == STORAGE_BUFFER && resource.qualifiers.non_writable;
        Ok(BindingInfo {
            set,
            binding,
            id: resource.id.0,
            base_type: resource.ty.element_id.0,
            binding_type: if is_read_only { READ_ONLY_STORAGE_BUFFER } else { binding_type },
            dimension: image.map_or(0, view_dimension),
            component_type: image.map_or(0, |image| format_type(image.sample_type)),
            multisampled: image.is_some_and(|image| image.multisampled),
        })
    };
    answer_list(context, room, count, |compiler| {
        meaning(&[(); STORAGE_TEXTURE as usize + 1], binding_type, "type of binding")?;
        resources(compiler, meaning(&RESOURCES, kind, "kind of resource")?, describe)
    })
}

/// `shaderc_spvc_resource_location_info`
#[repr(C)]
struct LocationInfo {
    id: u32,
    has_location: bool,
    location: u32,
}

fn location_info(variable: Resource<'_>) -> Outcome<LocationInfo> {
    Ok(LocationInfo {
        id: variable.id.0,
        has_location: variable.location.is_some(),
        location: variable.location.unwrap_or(0),
    })
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_get_input_stage_location_info(
    context: Option<&mut Context>,
    room: Option<NonNull<LocationInfo>>,
    count: Out<'_, usize>,
) -> Status {
    answer_list(context, room, count, |compiler| resources(compiler, ResourceKind::Input, location_info))
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_get_output_stage_location_info(
    context: Option<&mut Context>,
    room: Option<NonNull<LocationInfo>>,
    count: Out<'_, usize>,
) -> Status {
    answer_list(context, room, count, |compiler| resources(compiler, ResourceKind::Output, location_info))
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_get_output_stage_type_info(
    context: Option<&mut Context>,
    room: Option<NonNull<[u32; 2]>>,
    count: Out<'_, usize>,
) -> Status {
    let describe = |output: Resource<'_>| match output.location {
        Some(location) => Ok([location, format_type(output.ty.scalar())]),
        None => fail(Status::Internal, format!("the output {} has no location", output.id)),
    };
    answer_list(context, room, count, |compiler| resources(compiler, ResourceKind::Output, describe))
}
