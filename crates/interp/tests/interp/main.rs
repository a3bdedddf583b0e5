//! The shaders that the tests fill in.

mod compare;
mod instructions;
mod search;
mod together;

use spirv_kit_interp::{Binding, Buffers, Options, Resource, compare, run};
use spirv_kit_ir::Module;

const BUFFER: Resource = Resource::Buffer(Binding { set: 0, binding: 1, element: 0 });

/// Lines may be parted by `|`.
fn assemble(source: &str) -> Module {
    let words = spirv_kit_text::assemble(source.replace('|', "\n").as_str(), &Default::default());
    spirv_kit_binary::read(&words.unwrap_or_else(|error| panic!("{error}: {source}"))).unwrap()
}

const TYPES: &str = "
    %void = OpTypeVoid | %signature = OpTypeFunction %void | %bool = OpTypeBool | %int = OpTypeInt 32 1
    %float = OpTypeFloat 32 | %vec2 = OpTypeVector %float 2 | %vec4 = OpTypeVector %float 4
    %i0 = OpConstant %int 0 | %i1 = OpConstant %int 1 | %i2 = OpConstant %int 2 | %i4 = OpConstant %int 4
    %f0 = OpConstant %float 0 | %f1 = OpConstant %float 1 | %f3 = OpConstant %float 3
    %third = OpConstant %float 0.33333334 | %about_third = OpConstant %float 0.3333";

/// A fragment shader with the inputs `%a`, `%b` (integers), `%x`, `%y` and `%uv`, and the outputs `%n` and `%f`.
fn fragment(body: &str) -> Module {
    assemble(&format!(
        r#"OpCapability Shader | %glsl = OpExtInstImport "GLSL.std.450" | OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %in_a %in_b %in_uv %n %f | OpExecutionMode %main OriginUpperLeft
        OpDecorate %in_a Location 0 | OpDecorate %in_b Location 1 | OpDecorate %in_uv Location 2
        OpDecorate %n Location 0 | OpDecorate %f Location 1 | OpDecorate %special SpecId 3
        OpDecorate %first Binding 0 | OpDecorate %second Binding 1 | OpDecorate %canvas Binding 2
        {TYPES}
        %special = OpSpecConstant %int 1 | %undefined = OpUndef %int
        %input_int = OpTypePointer Input %int | %input_vec2 = OpTypePointer Input %vec2
        %output_int = OpTypePointer Output %int | %output_float = OpTypePointer Output %float
        %array = OpTypeArray %int %i4 | %local_array = OpTypePointer Function %array | %local = OpTypePointer Function %int
        %image = OpTypeImage %float 2D 0 0 0 1 Unknown | %texture = OpTypeSampledImage %image
        %storage = OpTypeImage %float 1D 0 0 0 2 R32f
        %texture_ptr = OpTypePointer UniformConstant %texture | %storage_ptr = OpTypePointer UniformConstant %storage
        %first = OpVariable %texture_ptr UniformConstant | %second = OpVariable %texture_ptr UniformConstant
        %canvas = OpVariable %storage_ptr UniformConstant
        %in_a = OpVariable %input_int Input | %in_b = OpVariable %input_int Input | %in_uv = OpVariable %input_vec2 Input
        %n = OpVariable %output_int Output | %f = OpVariable %output_float Output
        %int_to_int = OpTypeFunction %int %int
        %double = OpFunction %int None %int_to_int | %p = OpFunctionParameter %int | %start = OpLabel
        %sum = OpIAdd %int %p %p | OpReturnValue %sum | OpFunctionEnd
        %main = OpFunction %void None %signature | %entry = OpLabel | %list = OpVariable %local_array Function
        %a = OpLoad %int %in_a | %b = OpLoad %int %in_b | %uv = OpLoad %vec2 %in_uv
        %x = OpCompositeExtract %float %uv 0 | %y = OpCompositeExtract %float %uv 1
        {body}
        OpReturn | OpFunctionEnd"#
    ))
}

/// Four invocations, each with its `%index`, its `%word` of a buffer, and its `%slot` of shared memory.
fn compute(body: &str) -> Module {
    assemble(&format!(
        r#"OpCapability Shader | OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %in_index | OpExecutionMode %main LocalSize 4 1 1
        OpDecorate %in_index BuiltIn LocalInvocationIndex | OpDecorate %buffer DescriptorSet 0 | OpDecorate %buffer Binding 1
        OpDecorate %block Block | OpDecorate %words ArrayStride 4 | OpMemberDecorate %block 0 Offset 0
        OpMemberDecorate %block 1 Offset 16 | OpMemberDecorate %block 1 RowMajor | OpMemberDecorate %block 1 MatrixStride 8
        {TYPES}
        %words = OpTypeArray %int %i4 | %mat2 = OpTypeMatrix %vec2 2 | %block = OpTypeStruct %words %mat2
        %block_ptr = OpTypePointer StorageBuffer %block | %word_ptr = OpTypePointer StorageBuffer %int
        %column_ptr = OpTypePointer StorageBuffer %vec2 | %buffer = OpVariable %block_ptr StorageBuffer
        %slots_ptr = OpTypePointer Workgroup %words | %slot_ptr = OpTypePointer Workgroup %int
        %null = OpConstantNull %word_ptr
        %slots = OpVariable %slots_ptr Workgroup | %input = OpTypePointer Input %int | %in_index = OpVariable %input Input
        %main = OpFunction %void None %signature | %entry = OpLabel | %index = OpLoad %int %in_index
        %word = OpAccessChain %word_ptr %buffer %i0 %index | %slot = OpAccessChain %slot_ptr %slots %index
        {body}
        OpReturn | OpFunctionEnd"#
    ))
}

fn int(code: &str) -> Module {
    fragment(&format!("{code} | OpStore %n %r"))
}

fn float(code: &str) -> Module {
    fragment(&format!("{code} | OpStore %f %r"))
}

#[track_caller]
fn check(before: &Module, after: &Module, verdict: &str) {
    let found = compare(before, after, &Options::quick()).to_string();
    assert!(found.contains(verdict), "expected {verdict:?}, found {found:?}");
}

const SAME: &str = "same results";
const DIFFERENT: &str = "different results";

fn buffer(words: [u32; 8]) -> Buffers {
    Buffers::from([(BUFFER, words.into_iter().flat_map(u32::to_le_bytes).collect())])
}

fn with_buffer() -> Options {
    let mut options = Options::default();
    options.buffers = buffer([10, 20, 30, 40, 1, 2, 3, 4]);
    options
}

fn writes(module: &Module) -> Vec<(u64, Option<u64>)> {
    run(module, &with_buffer()).unwrap().writes().map(|(place, value)| (place.offset, value.component(0))).collect()
}
