//! Changes between reflecting and compiling.

use std::ffi::c_uint;

use spirv_kit::cross::MslBinding;
use spirv_kit::cross::front::{Error, Target};
use spirv_kit::grammar::Decoration;
use spirv_kit::ir::Id;

use super::context::{Context, with_compiler};
use super::reflection::STAGES;
use super::{Outcome, Status, fail, meaning, need};
use crate::boundary::{Out, Text};

fn decoration(value: c_uint) -> Outcome<Decoration> {
    use Decoration as D;
    #[rustfmt::skip]
    const IN_ORDER: &[Decoration] = &[
        D::SpecId, D::Block, D::RowMajor, D::ColMajor, D::ArrayStride, D::MatrixStride, D::BuiltIn, D::NoPerspective,
        D::Flat, D::Centroid, D::Restrict, D::Aliased, D::NonWritable, D::NonReadable, D::Uniform, D::Location,
        D::Component, D::Index, D::Binding, D::DescriptorSet, D::Offset, D::NoContraction,
    ];
    meaning(IN_ORDER, value, "decoration")
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_get_decoration(
    context: Option<&mut Context>,
    id: u32,
    which: c_uint,
    out: Out<'_, u32>,
) -> Status {
    with_compiler(context, |compiler| {
        let (out, decoration) = (need(out)?, decoration(which)?);
        let Some(value) = compiler.decoration(Id(id), decoration)? else {
            return fail(Status::Compilation, format!("{} has no decoration {decoration}", Id(id)));
        };
        out.write(value);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_set_decoration(context: Option<&mut Context>, id: u32, which: c_uint, value: u32) -> Status {
    with_compiler(context, |compiler| Ok(compiler.set_decoration(Id(id), decoration(which)?, value)?))
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_unset_decoration(context: Option<&mut Context>, id: u32, which: c_uint) -> Status {
    with_compiler(context, |compiler| Ok(compiler.unset_decoration(Id(id), decoration(which)?)?))
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_set_name(context: Option<&mut Context>, id: u32, name: Text) {
    with_compiler(context, |compiler| Ok(compiler.set_name(Id(id), need(name.bytes())?)?));
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_build_combined_image_samplers(context: Option<&mut Context>) {
    with_compiler(context, |compiler| Ok(compiler.build_combined_image_samplers().map(drop)?));
}

/// `shaderc_spvc_msl_resource_binding`
#[repr(C)]
struct ResourceBinding {
    stage: c_uint,
    set: u32,
    binding: u32,
    buffer: u32,
    texture: u32,
    sampler: u32,
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_add_msl_resource_binding(context: Option<&mut Context>, given: ResourceBinding) -> Status {
    with_compiler(context, |compiler| {
        let Target::Msl(options) = compiler.target_mut() else {
            return Err(Error::WrongTarget("a binding for MSL").into());
        };
        let ResourceBinding { stage, set, binding, buffer, texture, sampler } = given;
        let stage = Some(meaning(&STAGES, stage, "stage")?);
        options.bindings.retain(|old| (old.stage, old.set, old.binding) != (stage, set, binding));
        let mut chosen = MslBinding::new(set, binding, buffer);
        (chosen.stage, chosen.texture, chosen.sampler) = (stage, texture, sampler);
        options.bindings.push(chosen);
        Ok(())
    })
}
