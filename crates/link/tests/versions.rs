//! Old modules keep their meaning, and stay valid, in a result of a later version.

use spirv_kit_ir::Module;
use spirv_kit_ir::grammar::{ExecutionMode, Op, TargetEnv};
use spirv_kit_ir::{Section, view};
use spirv_kit_link::{Input, Options, link};

fn module(version: &str, text: &str) -> Module {
    let words = spirv_kit_text::assemble(format!("; Version: {version}\n{text}"), &Default::default()).unwrap();
    spirv_kit_binary::read(&words).unwrap()
}

fn linked(modules: [&Module; 2]) -> Result<Module, String> {
    let mut options = Options::default();
    options.use_highest_version = true;
    let inputs = [Input::new("a.spv", modules[0]), Input::new("b.spv", modules[1])];
    link(&inputs, &options).map(|linked| linked.module).map_err(|error| error.to_string())
}

/// A compute shader whose `%main` has this body.
fn shader(version: &str, annotations: &str, globals: &str, body: &str) -> Module {
    let text = format!(
        "OpCapability Shader OpCapability SampledBuffer OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 1 1 1
         OpDecorate %Data BufferBlock OpMemberDecorate %Data 0 Offset 0 OpMemberDecorate %Data 1 Offset 16
         OpDecorate %Pair ArrayStride 4 OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0 {annotations}
         %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %int = OpTypeInt 32 0
         %zero = OpConstant %int 0 %one = OpConstant %int 1 %two = OpConstant %int 2
         %Pair = OpTypeArray %int %two %Data = OpTypeStruct %int %Pair %to_data = OpTypePointer Uniform %Data
         %to_int = OpTypePointer Uniform %int %to_pair = OpTypePointer Uniform %Pair
         %data = OpVariable %to_data Uniform {globals}
         %main = OpFunction %void None %action %entry = OpLabel {body} OpReturn OpFunctionEnd"
    );
    module(version, &text)
}

/// Links `old` with an empty module of each later version, and compares what `run` makes of the results.
fn assert_upgrades<T: PartialEq + std::fmt::Debug>(old: &Module, run: impl Fn(&Module) -> T) {
    spirv_kit_val::validate(old, TargetEnv::Vulkan1_3).unwrap();
    for version in ["1.4", "1.5", "1.6"] {
        let empty = module(version, "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450");
        let new = linked([old, &empty]).unwrap();
        assert_eq!(new.version().to_string(), version);
        spirv_kit_val::validate(&new, TargetEnv::Vulkan1_3).unwrap();
        assert_eq!(run(&new), run(old), "{version}");
    }
}

fn written(module: &Module) -> Vec<Option<u64>> {
    let outcome = spirv_kit_interp::run(module, &Default::default()).unwrap();
    let values = Vec::from_iter(outcome.writes().map(|(_, value)| value.component(0)));
    assert!(!values.is_empty());
    values
}

#[test]
fn pointers_into_a_buffer_block_move_and_those_into_a_uniform_block_stay() {
    let old = shader(
        "1.0",
        "OpDecorate %Settings Block OpMemberDecorate %Settings 0 Offset 0
         OpDecorate %settings DescriptorSet 0 OpDecorate %settings Binding 1
         OpDecorate %many DescriptorSet 0 OpDecorate %many Binding 2",
        "%Settings = OpTypeStruct %int %to_settings = OpTypePointer Uniform %Settings
         %settings = OpVariable %to_settings Uniform
         %Many = OpTypeArray %Data %two %to_many = OpTypePointer Uniform %Many %many = OpVariable %to_many Uniform",
        "%setting = OpAccessChain %to_int %settings %zero %value = OpLoad %int %setting
         %second = OpAccessChain %to_data %many %one %pair = OpAccessChain %to_pair %second %one
         %copy = OpCopyObject %to_pair %pair %element = OpInBoundsAccessChain %to_int %copy %one OpStore %element %value
         %first = OpAccessChain %to_int %data %zero OpStore %first %two",
    );
    assert_upgrades(&old, written);
}

#[test]
fn private_memory_loses_its_layout() {
    let old = shader(
        "1.3",
        "",
        "%to_private = OpTypePointer Private %Pair %to_local = OpTypePointer Function %Pair
         %start = OpConstantComposite %Pair %one %two %kept = OpVariable %to_private Private %start",
        "%local = OpVariable %to_local Function %value = OpLoad %Pair %kept OpStore %local %value
         %pair = OpAccessChain %to_pair %data %one OpCopyMemory %pair %local Volatile",
    );
    assert_upgrades(&old, written);
}

#[test]
fn a_branch_gets_two_targets_or_one() {
    let old = shader(
        "1.3",
        "",
        "%no = OpConstantFalse %bool",
        "OpSelectionMerge %end None OpBranchConditional %no %inside %inside
         %inside = OpLabel %early = OpPhi %int %two %entry OpBranchConditional %no %end %last
         %last = OpLabel OpBranchConditional %no %end %end
         %end = OpLabel %value = OpPhi %int %one %inside %early %last
         %first = OpAccessChain %to_int %data %zero OpStore %first %value",
    );
    assert_upgrades(&old, written);
}

#[test]
fn a_texel_buffer_loses_its_sampler() {
    let old = shader(
        "1.3",
        "OpDecorate %texels DescriptorSet 0 OpDecorate %texels Binding 1",
        "%Image = OpTypeImage %int Buffer 0 0 0 1 Unknown %Sampled = OpTypeSampledImage %Image %texel = OpTypeVector %int 4
         %to_sampled = OpTypePointer UniformConstant %Sampled %texels = OpVariable %to_sampled UniformConstant",
        "%sampled = OpLoad %Sampled %texels %image = OpImage %Image %sampled %value = OpImageFetch %texel %image %one",
    );
    assert_upgrades(&old, |module| module.insts().filter(|inst| inst.op() == Op::ImageFetch).count());
}

#[test]
fn removed_opcodes_become_their_successors() {
    let start = "OpCapability Kernel OpCapability Addresses OpCapability Linkage OpMemoryModel Physical64 OpenCL";
    let text = format!(
        "{start} %void = OpTypeVoid %bool = OpTypeBool %int = OpTypeInt 32 0 %float = OpTypeFloat 32
         %pointer = OpTypePointer CrossWorkgroup %int %signature = OpTypeFunction %void %pointer %float
         %zero = OpConstant %int 0 %one = OpConstant %int 1
         %f = OpFunction %void None %signature %p = OpFunctionParameter %pointer %x = OpFunctionParameter %float
         %entry = OpLabel %differs = OpLessOrGreater %bool %x %x
         %old = OpAtomicCompareExchangeWeak %int %p %one %zero %zero %one %zero OpReturn OpFunctionEnd"
    );
    let new = linked([&module("1.0", &text), &module("1.6", start)]).unwrap();
    for op in [Op::FOrdNotEqual, Op::AtomicCompareExchange] {
        assert!(new.insts().any(|inst| inst.op() == op), "{op}");
    }
}

#[test]
fn a_pointer_that_leaves_its_function_is_refused() {
    let old =
        shader("1.0", "", "", "%first = OpAccessChain %to_int %data %zero %call = OpFunctionCall %void %main %first");
    let new = module("1.4", "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450");
    assert!(linked([&old, &new]).unwrap_err().contains("a.spv cannot become SPIR-V 1.4"));
}

#[test]
fn a_specializable_workgroup_size_stays_so_or_is_refused() {
    let sized = |version| {
        shader(
            version,
            "OpDecorate %x SpecId 0 OpDecorate %size BuiltIn WorkgroupSize",
            "%x = OpSpecConstant %int 8 %int3 = OpTypeVector %int 3 %size = OpSpecConstantComposite %int3 %x %one %one",
            "",
        )
    };
    let other = module(
        "1.0",
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %f \"other\"
         OpExecutionMode %f LocalSize 4 4 1 %void = OpTypeVoid %action = OpTypeFunction %void
         %f = OpFunction %void None %action %entry = OpLabel OpReturn OpFunctionEnd",
    );
    assert!(linked([&sized("1.1"), &other]).unwrap_err().contains("workgroup size of a.spv"));
    let both = linked([&sized("1.2"), &other]).unwrap();
    let modes = both.views::<view::AnyExecutionMode<'_>>(Section::ExecutionModes).map(|found| found.mode);
    assert_eq!(Vec::from_iter(modes), [ExecutionMode::LocalSizeId, ExecutionMode::LocalSize]);
}

#[test]
fn an_interface_lists_the_variables_behind_initializers_and_constants() {
    let start = "OpCapability Kernel OpCapability Addresses OpCapability Linkage OpMemoryModel Physical64 OpenCL";
    let text = format!(
        "{start} OpEntryPoint Kernel %f \"f\" %void = OpTypeVoid %action = OpTypeFunction %void
         %int = OpTypeInt 32 0 %to_int = OpTypePointer CrossWorkgroup %int %to_pointer = OpTypePointer CrossWorkgroup %to_int
         %float = OpTypeFloat 32 %to_float = OpTypePointer CrossWorkgroup %float %unused = OpVariable %to_int CrossWorkgroup
         %target = OpVariable %to_int CrossWorkgroup %pointer = OpVariable %to_pointer CrossWorkgroup %target
         %bits = OpVariable %to_int CrossWorkgroup %cast = OpSpecConstantOp %to_float Bitcast %bits
         %f = OpFunction %void None %action %entry = OpLabel
         %address = OpLoad %to_int %pointer %value = OpLoad %float %cast OpReturn OpFunctionEnd"
    );
    let new = linked([&module("1.0", &text), &module("1.4", start)]).unwrap();
    assert_eq!(new.entry_points().next().unwrap().interface.len(), 3);
}
