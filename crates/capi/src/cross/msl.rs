//! What only MSL has: inputs, outputs and resources, and what the host asks after compiling.

use std::ffi::{c_char, c_uint};

use spirv_kit::cross::front::{Error, Target};
use spirv_kit::cross::{
    MslBinding, MslColorComponents, MslContents, MslDescriptor, MslDynamicBuffer, MslInterfaceVariable, MslOptions,
    MslPart, MslVariableFormat, MslVariableRate,
};
use spirv_kit::grammar::{BuiltIn, ExecutionModel};
use spirv_kit::ir::Id;

use super::compiler::{Compiler, ask, ask_text, run};
use super::{Bool, NO_ENUMERANT, Outcome, Status, choice, give, need};
use crate::boundary::{Out, Text};

fn options_of(compiler: &mut Compiler) -> Outcome<&mut MslOptions> {
    match compiler.inner.target_mut()? {
        Target::Msl(options) => Ok(options),
        _ => Err(Error::WrongTarget("an option of MSL").into()),
    }
}

/// [`run`] for a change to the options of MSL.
pub(super) fn configure(compiler: Option<&mut Compiler>, change: impl FnOnce(&mut MslOptions) -> Outcome) -> Status {
    run(compiler, |compiler| change(options_of(compiler)?))
}

/// `spvc_msl_shader_interface_var`
#[repr(C)]
#[derive(Clone, Copy)]
struct Variable {
    location: c_uint,
    format: c_uint,
    built_in: u32,
    vector_size: c_uint,
}

impl Variable {
    const DEFAULT: Self = Self { location: 0, format: 0, built_in: NO_ENUMERANT, vector_size: 0 };

    fn per_vertex(self) -> RatedVariable {
        RatedVariable { variable: self, rate: MslVariableRate::PerVertex as c_uint }
    }
}

/// `spvc_msl_shader_interface_var_2`
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct RatedVariable {
    variable: Variable,
    rate: c_uint,
}

impl RatedVariable {
    pub(super) fn convert(self) -> Outcome<MslInterfaceVariable> {
        let Variable { location, format, built_in, vector_size } = self.variable;
        let mut converted = MslInterfaceVariable::default();
        converted.location = location;
        converted.format = choice(MslVariableFormat::from_number, format, "format of a variable")?;
        converted.built_in = (built_in != NO_ENUMERANT).then_some(BuiltIn(built_in));
        converted.vector_size = vector_size;
        converted.rate = choice(MslVariableRate::from_number, self.rate, "rate of a variable")?;
        Ok(converted)
    }
}

/// `spvc_msl_vertex_attribute`
#[repr(C)]
#[derive(Default)]
struct VertexAttribute {
    location: c_uint,
    /// The buffer, offset and stride, which belong to the host's vertex descriptor.
    unread: [c_uint; 3],
    per_instance: Bool,
    format: c_uint,
    built_in: u32,
}

#[unsafe(no_mangle)]
extern "C" fn spvc_msl_vertex_attribute_init(out: Out<'_, VertexAttribute>) {
    _ = give(out, VertexAttribute { built_in: NO_ENUMERANT, ..VertexAttribute::default() });
}

#[unsafe(no_mangle)]
extern "C" fn spvc_msl_shader_interface_var_init(out: Out<'_, Variable>) {
    _ = give(out, Variable::DEFAULT);
}

#[unsafe(no_mangle)]
extern "C" fn spvc_msl_shader_input_init(out: Out<'_, Variable>) {
    spvc_msl_shader_interface_var_init(out);
}

#[unsafe(no_mangle)]
extern "C" fn spvc_msl_shader_interface_var_init_2(out: Out<'_, RatedVariable>) {
    _ = give(out, Variable::DEFAULT.per_vertex());
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_add_shader_input_2(
    compiler: Option<&mut Compiler>,
    given: Option<&RatedVariable>,
) -> Status {
    configure(compiler, |options| {
        options.shader_inputs.push(need(given)?.convert()?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_add_shader_input(compiler: Option<&mut Compiler>, given: Option<&Variable>) -> Status {
    spvc_compiler_msl_add_shader_input_2(compiler, given.map(|given| given.per_vertex()).as_ref())
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_add_shader_output_2(
    compiler: Option<&mut Compiler>,
    given: Option<&RatedVariable>,
) -> Status {
    configure(compiler, |options| {
        options.shader_outputs.push(need(given)?.convert()?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_add_shader_output(compiler: Option<&mut Compiler>, given: Option<&Variable>) -> Status {
    spvc_compiler_msl_add_shader_output_2(compiler, given.map(|given| given.per_vertex()).as_ref())
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_add_vertex_attribute(
    compiler: Option<&mut Compiler>,
    given: Option<&VertexAttribute>,
) -> Status {
    let input = given.map(|&VertexAttribute { location, format, built_in, .. }| Variable {
        location,
        format,
        built_in,
        vector_size: 0,
    });
    spvc_compiler_msl_add_shader_input(compiler, input.as_ref())
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_set_fragment_output_components(
    compiler: Option<&mut Compiler>,
    location: c_uint,
    count: c_uint,
) -> Status {
    configure(compiler, |options| {
        options.fragment_output_components.retain(|old| old.location != location);
        options.fragment_output_components.push(MslColorComponents { location, count });
        Ok(())
    })
}

/// `spvc_msl_resource_binding`
#[repr(C)]
#[derive(Default)]
struct Binding {
    stage: u32,
    set: c_uint,
    binding: c_uint,
    /// In the tables of buffers, textures and samplers.
    indices: [c_uint; 3],
}

/// `spvc_msl_resource_binding_2`
#[repr(C)]
#[derive(Default)]
pub(super) struct CountedBinding {
    stage: u32,
    set: c_uint,
    binding: c_uint,
    count: c_uint,
    indices: [c_uint; 3],
}

#[unsafe(no_mangle)]
extern "C" fn spvc_msl_resource_binding_init(out: Out<'_, Binding>) {
    _ = give(out, Binding { stage: NO_ENUMERANT, ..Binding::default() });
}

#[unsafe(no_mangle)]
extern "C" fn spvc_msl_resource_binding_init_2(out: Out<'_, CountedBinding>) {
    _ = give(out, CountedBinding { stage: NO_ENUMERANT, ..CountedBinding::default() });
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn spvc_compiler_msl_add_resource_binding_2(
    compiler: Option<&mut Compiler>,
    given: Option<&CountedBinding>,
) -> Status {
    configure(compiler, |options| {
        let &CountedBinding { stage, set, binding, count, indices: [buffer, texture, sampler] } = need(given)?;
        let mut chosen = MslBinding::new(set, binding, buffer);
        chosen.stage = Some(ExecutionModel(stage));
        chosen.count = count;
        chosen.texture = texture;
        chosen.sampler = sampler;
        options.bindings.push(chosen);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_add_resource_binding(
    compiler: Option<&mut Compiler>,
    given: Option<&Binding>,
) -> Status {
    let counted = given.map(|&Binding { stage, set, binding, indices }| CountedBinding {
        stage,
        set,
        binding,
        count: 0,
        indices,
    });
    spvc_compiler_msl_add_resource_binding_2(compiler, counted.as_ref())
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_add_discrete_descriptor_set(compiler: Option<&mut Compiler>, set: c_uint) -> Status {
    configure(compiler, |options| {
        options.discrete_descriptor_sets.push(set);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_set_argument_buffer_device_address_space(
    compiler: Option<&mut Compiler>,
    set: c_uint,
    is_device: Bool,
) -> Status {
    configure(compiler, |options| {
        options.device_argument_buffers.retain(|&old| old != set);
        options.device_argument_buffers.extend((is_device != 0).then_some(set));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_add_dynamic_buffer(
    compiler: Option<&mut Compiler>,
    set: c_uint,
    binding: c_uint,
    index: c_uint,
) -> Status {
    configure(compiler, |options| {
        let descriptor = MslDescriptor { set, binding };
        options.dynamic_buffers.retain(|old| old.descriptor != descriptor);
        options.dynamic_buffers.push(MslDynamicBuffer { descriptor, index: Some(index) });
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_add_inline_uniform_block(
    compiler: Option<&mut Compiler>,
    set: c_uint,
    binding: c_uint,
) -> Status {
    configure(compiler, |options| {
        options.inline_uniform_blocks.push(MslDescriptor { set, binding });
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_set_combined_sampler_suffix(compiler: Option<&mut Compiler>, suffix: Text) -> Status {
    configure(compiler, |options| {
        options.combined_sampler_suffix = need(suffix.string())?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_get_combined_sampler_suffix(compiler: Option<&mut Compiler>) -> *const c_char {
    ask_text(compiler, |compiler| {
        let suffix = options_of(compiler)?.combined_sampler_suffix.clone();
        Ok(compiler.arena.keep_text(suffix))
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_msl_get_aux_buffer_struct_version() -> c_uint {
    1
}

/// Declares functions that each ask something of the last translation. Before that the answer is no.
macro_rules! questions {
    ($($name:ident($output:ident $(, $argument:ident)?) = $answer:expr;)+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(compiler: Option<&mut Compiler> $(, $argument: c_uint)?) -> bool {
            ask(compiler, |compiler| Ok(compiler.inner.msl_output()?.is_some_and(|$output| $answer)))
        }
    )+};
}

questions! {
    spvc_compiler_msl_is_rasterization_disabled(output) = output.is_rasterization_disabled;
    spvc_compiler_msl_needs_aux_buffer(output) = output.needs(MslContents::Swizzles);
    spvc_compiler_msl_needs_swizzle_buffer(output) = output.needs(MslContents::Swizzles);
    spvc_compiler_msl_needs_buffer_size_buffer(output) = output.needs_buffer_size_buffer();
    spvc_compiler_msl_needs_output_buffer(output) = output.needs(MslContents::Outputs);
    spvc_compiler_msl_needs_patch_output_buffer(output) = output.needs(MslContents::PatchOutputs);
    spvc_compiler_msl_needs_input_threadgroup_mem(output) = output.input_threadgroup_memory.is_some();
    spvc_compiler_msl_is_vertex_attribute_used(output, location) = output.inputs.is_used(location);
    spvc_compiler_msl_is_shader_input_used(output, location) = output.inputs.is_used(location);
    spvc_compiler_msl_is_shader_output_used(output, location) = output.outputs.is_used(location);
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_is_resource_used(
    compiler: Option<&mut Compiler>,
    model: u32,
    set: c_uint,
    binding: c_uint,
) -> bool {
    ask(compiler, |compiler| Ok(compiler.inner.is_msl_binding_used(ExecutionModel(model), set, binding)?))
}

fn index_of(compiler: Option<&mut Compiler>, variable: u32, part: MslPart) -> c_uint {
    ask(compiler, |compiler| Ok(compiler.inner.msl_index(Id(variable), part)?)).unwrap_or(c_uint::MAX)
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_get_automatic_resource_binding(
    compiler: Option<&mut Compiler>,
    variable: u32,
) -> c_uint {
    index_of(compiler, variable, MslPart::Main)
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_get_automatic_resource_binding_secondary(
    compiler: Option<&mut Compiler>,
    variable: u32,
) -> c_uint {
    index_of(compiler, variable, MslPart::Companion)
}
