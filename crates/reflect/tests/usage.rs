//! What an entry point uses, and single decorations.

use spirv_kit_ir::grammar::{BuiltIn, Decoration, StorageClass};
use spirv_kit_ir::{Id, Module};
use spirv_kit_reflect::{Reflection, Usage, compared_variables};

const BLOCKS: Id = Id(1);
const COPIED: Id = Id(2);
const UNUSED: Id = Id(3);
const VERTEX: Id = Id(4);
const DEPTHS: Id = Id(5);
const COMPARING: Id = Id(6);
const MAIN: Id = Id(8);

/// Reads two members from an array of blocks, one of them in a callee, and loads another block whole. The callee
/// compares with the sampler that it is given, and the other sampler only filters.
const SOURCE: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %8 "main" %4
    OpDecorate %1 Binding 77
    OpDecorateId %1 CounterBuffer %3
    OpDecorate %Data Block
    OpMemberDecorate %Data 0 Offset 0
    OpMemberDecorate %Data 1 Offset 16
    OpMemberDecorate %Data 2 Offset 32
    OpMemberDecorate %Vertex 0 BuiltIn Position
    OpMemberDecorate %Vertex 1 BuiltIn PointSize
    %void = OpTypeVoid
    %float = OpTypeFloat 32
    %int = OpTypeInt 32 0
    %vec4 = OpTypeVector %float 4
    %zero = OpConstant %int 0
    %one = OpConstant %int 1
    %two = OpConstant %int 2
    %level = OpConstant %float 0
    %place = OpConstantNull %vec4
    %Data = OpTypeStruct %float %vec4 %float
    %pair = OpTypeArray %Data %two
    %Vertex = OpTypeStruct %vec4 %float
    %image = OpTypeImage %float 2D 0 0 0 1 Unknown
    %sampler = OpTypeSampler
    %both = OpTypeSampledImage %image
    %to_pair = OpTypePointer Uniform %pair
    %to_data = OpTypePointer Uniform %Data
    %to_float = OpTypePointer Uniform %float
    %to_vertex = OpTypePointer Output %Vertex
    %to_size = OpTypePointer Output %float
    %to_image = OpTypePointer UniformConstant %image
    %to_sampler = OpTypePointer UniformConstant %sampler
    %1 = OpVariable %to_pair Uniform
    %2 = OpVariable %to_data Uniform
    %3 = OpVariable %to_data Uniform
    %4 = OpVariable %to_vertex Output
    %5 = OpVariable %to_image UniformConstant
    %6 = OpVariable %to_sampler UniformConstant
    %7 = OpVariable %to_sampler UniformConstant
    %action = OpTypeFunction %void
    %taking = OpTypeFunction %void %to_sampler
    %8 = OpFunction %void None %action
    %entry = OpLabel
    %call = OpFunctionCall %void %compare %6
    %first = OpAccessChain %to_float %1 %one %zero
    %whole = OpLoad %Data %2
    %size = OpAccessChain %to_size %4 %one
    OpStore %size %level
    %texture = OpLoad %image %5
    %filter = OpLoad %sampler %7
    %filtered = OpSampledImage %both %texture %filter
    %color = OpImageSampleExplicitLod %vec4 %filtered %place Lod %level
    OpReturn
    OpFunctionEnd
    %compare = OpFunction %void None %taking
    %given = OpFunctionParameter %to_sampler
    %start = OpLabel
    %last = OpAccessChain %to_float %1 %one %two
    %depths = OpLoad %image %5
    %state = OpLoad %sampler %given
    %shadow = OpSampledImage %both %depths %state
    %lit = OpImageSampleDrefExplicitLod %float %shadow %place %level Lod %level
    OpReturn
    OpFunctionEnd"#;

fn module() -> Module {
    let mut options = spirv_kit_text::AssembleOptions::default();
    options.preserve_numeric_ids = true;
    spirv_kit_binary::read(&spirv_kit_text::assemble(SOURCE, &options).unwrap()).unwrap()
}

#[test]
fn ranges_are_the_members_that_may_be_touched() {
    let module = module();
    let reflection = Reflection::new(&module).unwrap();
    let usage = Usage::new(&module, MAIN);
    let ranges = |variable| {
        let found = reflection.active_buffer_ranges(&usage, variable);
        Vec::from_iter(found.iter().map(|range| (range.member, range.offset, range.size)))
    };
    assert_eq!(usage.of(BLOCKS).unwrap().members, [2, 0]);
    assert_eq!(ranges(BLOCKS), [(0, 0, 4), (2, 32, 4)]);
    assert_eq!(ranges(COPIED), [(0, 0, 4), (1, 16, 16), (2, 32, 4)]);
    assert_eq!(ranges(UNUSED), []);
}

#[test]
fn only_the_built_ins_in_use_of_a_block_are_active() {
    let module = module();
    let active = Reflection::new(&module).unwrap().active_built_ins(&Usage::new(&module, MAIN));
    let active = Vec::from_iter(active.iter().map(|found| (found.built_in, found.class, found.variable)));
    assert_eq!(active, [(BuiltIn::PointSize, StorageClass::Output, VERTEX)]);
}

#[test]
fn a_comparison_is_followed_through_parameters() {
    assert_eq!(compared_variables(&module(), MAIN), [DEPTHS, COMPARING]);
}

#[test]
fn decorations_give_counters_and_places_in_the_binary() {
    let module = module();
    let reflection = Reflection::new(&module).unwrap();
    assert_eq!(reflection.counter_buffer(BLOCKS), Some(UNUSED));
    let offset = reflection.decoration_offset(BLOCKS, Decoration::Binding).unwrap();
    assert_eq!(spirv_kit_binary::write(&module)[offset], 77);
    assert_eq!(reflection.decoration_offset(COPIED, Decoration::Binding), None);
}
