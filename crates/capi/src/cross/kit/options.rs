//! The options that SPIRV-Cross has only in C++, and its questions about the last translation.

use std::ffi::c_uint;

use spirv_kit::cross::front::compat::{self, BaseType, ResourceType};
use spirv_kit::cross::front::{Error, Target};
use spirv_kit::cross::{
    GlslDescriptor, GlslFramebufferFetch, GlslHeapBinding, GlslOptions, MslDescriptorKind, MslPart, MslTranslation,
};
use spirv_kit::grammar::{BuiltIn, StorageClass};
use spirv_kit::ir::Id;

use crate::boundary::{Array, Text};
use crate::cross::compiler::{Compiler, ask, run};
use crate::cross::msl::{self, CountedBinding, RatedVariable};
use crate::cross::{Bool, Outcome, Status, bad_argument, choice, need};

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_compiler_set_option(
    compiler: Option<&mut Compiler>,
    field: Text,
    operands: Array<Text>,
    count: usize,
) -> Status {
    run(compiler, |compiler| {
        // SAFETY: `count` is the array's own.
        let operands = need(unsafe { operands.items(count) })?;
        let operands: Vec<String> = need(operands.iter().map(Text::string).collect())?;
        let operands = Vec::from_iter(operands.iter().map(String::as_str));
        Ok(compiler.inner.set_option(&need(field.string())?, &operands)?)
    })
}

/// [`run`] for a change to the options of GLSL. The other languages take it and ignore it, as they do with its
/// numbered options.
fn configure_glsl(compiler: Option<&mut Compiler>, change: impl FnOnce(&mut GlslOptions) -> Outcome) -> Status {
    run(compiler, |compiler| match compiler.inner.target_mut()? {
        Target::Glsl(options) => change(options),
        _ => Ok(()),
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_compiler_glsl_add_framebuffer_fetch(
    compiler: Option<&mut Compiler>,
    attachment: c_uint,
    location: c_uint,
    is_coherent: Bool,
) -> Status {
    configure_glsl(compiler, |options| {
        options.framebuffer_fetches.push(GlslFramebufferFetch { attachment, location, is_coherent: is_coherent != 0 });
        Ok(())
    })
}

fn heap_descriptor(list: ResourceType, is_texel_buffer: bool) -> Outcome<GlslDescriptor> {
    Ok(match (list, is_texel_buffer) {
        (ResourceType::UniformBuffer, _) => GlslDescriptor::UniformBuffer,
        (ResourceType::StorageBuffer, _) => GlslDescriptor::StorageBuffer,
        (ResourceType::SeparateImage | ResourceType::SampledImage, false) => GlslDescriptor::SampledImage,
        (ResourceType::SeparateImage | ResourceType::SampledImage, true) => GlslDescriptor::UniformTexelBuffer,
        (ResourceType::StorageImage, false) => GlslDescriptor::StorageImage,
        (ResourceType::StorageImage, true) => GlslDescriptor::StorageTexelBuffer,
        (ResourceType::SeparateSampler, _) => GlslDescriptor::Sampler,
        (ResourceType::AccelerationStructure, _) => GlslDescriptor::AccelerationStructure,
        _ => return Err(bad_argument(format!("a descriptor heap holds no resource of the type {}", list as c_uint))),
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_compiler_glsl_add_heap_binding(
    compiler: Option<&mut Compiler>,
    list: c_uint,
    is_texel_buffer: Bool,
    set: c_uint,
    binding: c_uint,
) -> Status {
    configure_glsl(compiler, |options| {
        let descriptor = match list {
            0 => None,
            _ => {
                Some(heap_descriptor(choice(ResourceType::from_number, list, "resource type")?, is_texel_buffer != 0)?)
            }
        };
        options.descriptor_heap_bindings.push(GlslHeapBinding { descriptor, set, binding });
        Ok(())
    })
}

/// Hosts name a buffer by any type of data, and most by `Void`.
fn descriptor_kind(base_type: c_uint) -> MslDescriptorKind {
    let opaque = [
        (BaseType::Unknown, MslDescriptorKind::Unknown),
        (BaseType::Image, MslDescriptorKind::Texture),
        (BaseType::Sampler, MslDescriptorKind::Sampler),
        (BaseType::SampledImage, MslDescriptorKind::CombinedImageSampler),
    ];
    let found = opaque.into_iter().find(|&(own, _)| own as c_uint == base_type);
    found.map_or(MslDescriptorKind::Buffer, |(_, kind)| kind)
}

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_compiler_msl_add_resource_binding(
    mut compiler: Option<&mut Compiler>,
    given: Option<&CountedBinding>,
    base_type: c_uint,
) -> Status {
    let status = msl::spvc_compiler_msl_add_resource_binding_2(compiler.as_deref_mut(), given);
    if status != Status::Success {
        return status;
    }
    msl::configure(compiler, |options| {
        need(options.bindings.last_mut())?.kind = descriptor_kind(base_type);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_compiler_msl_add_interface_variable(
    compiler: Option<&mut Compiler>,
    storage: u32,
    given: Option<&RatedVariable>,
    component: c_uint,
) -> Status {
    msl::configure(compiler, |options| {
        let mut variable = need(given)?.convert()?;
        variable.component = component;
        match StorageClass(storage) {
            StorageClass::Input => options.shader_inputs.push(variable),
            StorageClass::Output => options.shader_outputs.push(variable),
            other => return Err(bad_argument(format!("the storage class {other} is neither Input nor Output"))),
        }
        Ok(())
    })
}

/// The answer to a value of `spvc_kit_question`.
fn answer(compiler: &compat::Compiler, question: c_uint, subject: u32) -> Result<c_uint, Error> {
    let holds = |is_true: &dyn Fn(&MslTranslation) -> bool| Ok(compiler.msl_output()?.is_some_and(is_true).into());
    let place = |index: Option<u32>| index.unwrap_or(c_uint::MAX);
    let built_in = BuiltIn(subject);
    match question {
        HLSL_USES_VERTEX_INFO => Ok(compiler.hlsl_output()?.is_some_and(|hlsl| hlsl.has_vertex_info).into()),
        MSL_WRITES_POINT_SIZE => holds(&|msl| msl.writes_point_size),
        MSL_NEEDS_BUFFER_SIZE => holds(&|msl| msl.sized_buffers.contains(&Id(subject))),
        MSL_CONSTANT_IS_MACRO => holds(&|msl| msl.macro_constants.contains(&subject)),
        MSL_DEFAULT_FAST_MATH => Ok(compiler.msl_output()?.map_or(0, |msl| msl.default_fast_math.0)),
        MSL_FAST_MATH => Ok(compiler.msl_output()?.map_or(0, |msl| msl.fast_math.0)),
        MSL_BUILT_IN_INPUT_LOCATION => {
            Ok(place(compiler.msl_output()?.and_then(|msl| msl.inputs.automatic_location(built_in))))
        }
        MSL_BUILT_IN_OUTPUT_LOCATION => {
            Ok(place(compiler.msl_output()?.and_then(|msl| msl.outputs.automatic_location(built_in))))
        }
        MSL_SECOND_PLANE_INDEX => compiler.msl_index(Id(subject), MslPart::SecondPlane).map(place),
        MSL_THIRD_PLANE_INDEX => compiler.msl_index(Id(subject), MslPart::ThirdPlane).map(place),
        _ => Err(Error::BadArgument(format!("no question has the value {question}"))),
    }
}

// The values of `spvc_kit_question`.
const HLSL_USES_VERTEX_INFO: c_uint = 0;
const MSL_WRITES_POINT_SIZE: c_uint = 1;
const MSL_NEEDS_BUFFER_SIZE: c_uint = 2;
const MSL_CONSTANT_IS_MACRO: c_uint = 3;
const MSL_DEFAULT_FAST_MATH: c_uint = 4;
const MSL_FAST_MATH: c_uint = 5;
const MSL_BUILT_IN_INPUT_LOCATION: c_uint = 6;
const MSL_BUILT_IN_OUTPUT_LOCATION: c_uint = 7;
const MSL_SECOND_PLANE_INDEX: c_uint = 8;
const MSL_THIRD_PLANE_INDEX: c_uint = 9;

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_compiler_ask(compiler: Option<&mut Compiler>, question: c_uint, subject: u32) -> c_uint {
    ask(compiler, |compiler| Ok(answer(&compiler.inner, question, subject)?))
}
