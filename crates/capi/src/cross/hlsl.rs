//! What only HLSL has.

use std::ffi::c_uint;

use spirv_kit::cross::front::{Error, Target};
use spirv_kit::cross::{
    HlslAutoBindings, HlslBinding, HlslDescriptor, HlslOptions, HlslRegister, HlslRootConstants, HlslVertexSemantic,
};
use spirv_kit::grammar::ExecutionModel;
use spirv_kit::ir::Id;

use super::compiler::{Compiler, ask, run};
use super::{NO_ENUMERANT, Outcome, Status, give, need};
use crate::boundary::{Array, Out, Text};

/// [`run`] for a change to the options of HLSL.
fn configure(compiler: Option<&mut Compiler>, change: impl FnOnce(&mut HlslOptions) -> Outcome) -> Status {
    run(compiler, |compiler| match compiler.inner.target_mut()? {
        Target::Hlsl(options) => change(options),
        _ => Err(Error::WrongTarget("an option of HLSL").into()),
    })
}

/// `spvc_hlsl_root_constants`
#[repr(C)]
struct RootConstants {
    start: c_uint,
    end: c_uint,
    register: c_uint,
    space: c_uint,
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_hlsl_set_root_constants_layout(
    compiler: Option<&mut Compiler>,
    ranges: Array<RootConstants>,
    count: usize,
) -> Status {
    configure(compiler, |options| {
        // SAFETY: `count` is the array's own.
        let ranges = need(unsafe { ranges.items(count) })?;
        let convert = |&RootConstants { start, end, register, space }: &RootConstants| HlslRootConstants {
            start,
            end,
            register: HlslRegister { register, space },
        };
        options.root_constants = ranges.iter().map(convert).collect();
        Ok(())
    })
}

/// `spvc_hlsl_vertex_attribute_remap`
#[repr(C)]
struct AttributeRemap {
    location: c_uint,
    semantic: Text,
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_hlsl_add_vertex_attribute_remap(
    compiler: Option<&mut Compiler>,
    remaps: Array<AttributeRemap>,
    count: usize,
) -> Status {
    configure(compiler, |options| {
        // SAFETY: `count` is the array's own.
        let remaps = need(unsafe { remaps.items(count) })?;
        let convert = |remap: &AttributeRemap| {
            Ok(HlslVertexSemantic { location: remap.location, semantic: need(remap.semantic.string())? })
        };
        options.vertex_semantics.extend(remaps.iter().map(convert).collect::<Outcome<Vec<_>>>()?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_hlsl_remap_num_workgroups_builtin(compiler: Option<&mut Compiler>) -> u32 {
    ask(compiler, |compiler| Ok(compiler.inner.add_workgroup_count_buffer()?.unwrap_or(Id::NONE).0))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_hlsl_set_resource_binding_flags(compiler: Option<&mut Compiler>, flags: c_uint) -> Status {
    configure(compiler, |options| {
        options.auto_bindings = HlslAutoBindings::from_bits_truncate(flags);
        Ok(())
    })
}

/// `spvc_hlsl_resource_binding_mapping`
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Mapping {
    space: c_uint,
    register: c_uint,
}

impl From<Mapping> for HlslRegister {
    fn from(Mapping { space, register }: Mapping) -> Self {
        Self { register, space }
    }
}

/// `spvc_hlsl_resource_binding`
#[repr(C)]
#[derive(Default)]
struct Binding {
    stage: u32,
    set: c_uint,
    binding: c_uint,
    cbv: Mapping,
    uav: Mapping,
    srv: Mapping,
    sampler: Mapping,
}

#[unsafe(no_mangle)]
extern "C" fn spvc_hlsl_resource_binding_init(out: Out<'_, Binding>) {
    _ = give(out, Binding { stage: NO_ENUMERANT, ..Binding::default() });
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_hlsl_add_resource_binding(
    compiler: Option<&mut Compiler>,
    given: Option<&Binding>,
) -> Status {
    configure(compiler, |options| {
        let given = need(given)?;
        options.bindings.push(HlslBinding {
            stage: Some(ExecutionModel(given.stage)),
            descriptor: HlslDescriptor { set: given.set, binding: given.binding },
            constant_buffer: given.cbv.into(),
            shader_resource: given.srv.into(),
            unordered_access: given.uav.into(),
            sampler: given.sampler.into(),
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_hlsl_is_resource_used(
    compiler: Option<&mut Compiler>,
    model: u32,
    set: c_uint,
    binding: c_uint,
) -> bool {
    ask(compiler, |compiler| {
        let is_it = |used: &HlslBinding| {
            used.stage == Some(ExecutionModel(model)) && used.descriptor == HlslDescriptor { set, binding }
        };
        Ok(compiler.inner.hlsl_output()?.is_some_and(|output| output.used_bindings.iter().any(is_it)))
    })
}
