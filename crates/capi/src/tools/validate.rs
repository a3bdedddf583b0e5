//! Validating, and its options.

use std::ffi::c_uint;

use spirv_kit::val::{self, DescriptorLayout, Options};
use spirv_kit::{Module, TargetEnv, binary};

use super::context::{Context, DiagnosticOut, call};
use super::messages::Failure;
use super::{Status, statuses};
use crate::boundary::{Array, object, setters};

/// `spv_const_binary_t`
#[repr(C)]
struct ConstBinary {
    words: Array<u32>,
    count: usize,
}

pub(super) fn rules_for(env: TargetEnv, options: Option<&Options>) -> Options {
    let mut rules = options.cloned().unwrap_or_default();
    rules.target_env = env;
    rules
}

/// # Safety
/// `count` is the length that the caller stated for `words`.
pub(super) unsafe fn read(words: &Array<u32>, count: usize) -> Result<Module, Failure> {
    // SAFETY: passed on from this function's own condition.
    Ok(binary::read(unsafe { words.items(count) }.ok_or_else(Failure::no_module)?)?)
}

pub(super) fn check(module: &Module, rules: &Options) -> Result<(), Failure> {
    val::validate(module, rules).map_err(|errors| {
        let status = errors.problems().first().map_or(Status::DATA, |first| statuses::of_rule(first.code));
        Failure::new(status, errors)
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvValidate(
    context: Option<&Context>,
    binary: Option<&ConstBinary>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    spvValidateWithOptions(context, None, binary, diagnostic)
}

#[unsafe(no_mangle)]
extern "C" fn spvValidateBinary(
    context: Option<&Context>,
    words: Array<u32>,
    count: usize,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    spvValidate(context, Some(&ConstBinary { words, count }), diagnostic)
}

#[unsafe(no_mangle)]
extern "C" fn spvValidateWithOptions(
    context: Option<&Context>,
    options: Option<&Options>,
    binary: Option<&ConstBinary>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    call(context, diagnostic, |context| {
        let binary = binary.ok_or_else(Failure::no_module)?;
        // SAFETY: the two fields belong together.
        check(&unsafe { read(&binary.words, binary.count) }?, &rules_for(context.env, options))
    })
}

object!(Options: spvValidatorOptionsCreate, spvValidatorOptionsDestroy);

setters! { Options:
    spvValidatorOptionsSetRelaxStoreStruct(on: bool) relax_struct_store = on;
    spvValidatorOptionsSetRelaxLogicalPointer(on: bool) relax_logical_pointer = on;
    spvValidatorOptionsSetBeforeHlslLegalization(on: bool) before_hlsl_legalization = on;
    spvValidatorOptionsSetRelaxBlockLayout(on: bool) relax_block_layout = on;
    spvValidatorOptionsSetUniformBufferStandardLayout(on: bool) uniform_buffer_standard_layout = on;
    spvValidatorOptionsSetScalarBlockLayout(on: bool) scalar_block_layout = on;
    spvValidatorOptionsSetWorkgroupScalarBlockLayout(on: bool) workgroup_scalar_block_layout = on;
    spvValidatorOptionsSetSkipBlockLayout(on: bool) skip_block_layout = on;
    spvValidatorOptionsSetAllowLocalSizeId(on: bool) allow_local_size_id = on;
    spvValidatorOptionsSetAllowOffsetTextureOperand(on: bool) allow_offset_texture_operand = on;
    spvValidatorOptionsSetAllowVulkan32BitBitwise(on: bool) allow_vulkan_32_bit_bitwise = on;
    spvValidatorOptionsSetFriendlyNames(on: bool) friendly_names = on;
    spvValidatorOptionsSetBufferDescriptorLayout(size: u32, alignment: u32) buffer_descriptor_layout = layout(size, alignment);
    spvValidatorOptionsSetImageDescriptorLayout(size: u32, alignment: u32) image_descriptor_layout = layout(size, alignment);
    spvValidatorOptionsSetSamplerDescriptorLayout(size: u32, alignment: u32) sampler_descriptor_layout = layout(size, alignment);
    spvValidatorOptionsSetTensorDescriptorLayout(size: u32, alignment: u32) tensor_descriptor_layout = layout(size, alignment);
}

/// A device without some kind of descriptor reports a size of zero.
fn layout(size: u32, alignment: u32) -> Option<DescriptorLayout> {
    (size != 0).then_some(DescriptorLayout { size, alignment })
}

#[unsafe(no_mangle)]
extern "C" fn spvValidatorOptionsSetUniversalLimit(options: Option<&mut Options>, which: c_uint, value: u32) {
    let Some(Options { limits, .. }) = options else { return };
    let in_order = [
        &mut limits.struct_members,
        &mut limits.struct_depth,
        &mut limits.local_variables,
        &mut limits.global_variables,
        &mut limits.switch_branches,
        &mut limits.function_args,
        &mut limits.control_flow_nesting_depth,
        &mut limits.access_chain_indexes,
        &mut limits.id_bound,
    ];
    if let Some(limit) = in_order.into_iter().nth(which as usize) {
        *limit = value;
    }
}
