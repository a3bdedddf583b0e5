//! The driver between reflecting and emitting.

use spirv_kit_driver::{Compiler, Error, Optimization, Options, Target};
use spirv_kit_grammar::{Decoration, ExecutionModel, TargetEnv};
use spirv_kit_ir::Id;
use spirv_kit_reflect::{Reflection, ResourceKind};

const SHADER: &str = r#"; Version: 1.0
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %color
OpExecutionMode %main OriginUpperLeft
OpDecorate %color Location 0
OpDecorate %set DescriptorSet 0
%set = OpDecorationGroup
OpGroupDecorate %set %image %sampler
OpDecorate %image Binding 1
OpDecorate %sampler Binding 2
%void = OpTypeVoid
%action = OpTypeFunction %void
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%vec4 = OpTypeVector %float 4
%Image = OpTypeImage %float 2D 0 0 0 1 Unknown
%Sampler = OpTypeSampler
%Both = OpTypeSampledImage %Image
%to_image = OpTypePointer UniformConstant %Image
%to_sampler = OpTypePointer UniformConstant %Sampler
%output = OpTypePointer Output %vec4
%origin = OpConstantNull %vec2
%image = OpVariable %to_image UniformConstant
%sampler = OpVariable %to_sampler UniformConstant
%color = OpVariable %output Output
%main = OpFunction %void None %action
%start = OpLabel
%1 = OpLoad %Image %image
%2 = OpLoad %Sampler %sampler
%3 = OpSampledImage %Both %1 %2
%4 = OpImageSampleImplicitLod %vec4 %3 %origin
OpStore %color %4
OpReturn
OpFunctionEnd"#;

fn words() -> Vec<u32> {
    spirv_kit_text::assemble(SHADER, &Default::default()).unwrap()
}

fn compiler(target: Target) -> Compiler {
    let mut options = Options::default();
    options.optimization = Optimization::None;
    Compiler::from_words(&words(), target, &options).unwrap()
}

fn resource(compiler: &Compiler, kind: ResourceKind) -> Id {
    compiler.reflect().unwrap().resources().find(|resource| resource.kind == kind).unwrap().id
}

#[test]
fn reading_and_refused_edits_leave_every_word() {
    let mut compiler = compiler(Target::Vulkan(Default::default()));
    let image = resource(&compiler, ResourceKind::SampledImage);
    assert_eq!(compiler.decoration(image, Decoration::DescriptorSet), Ok(Some(0)));
    assert_eq!(compiler.decoration(image, Decoration::Location), Ok(None));
    compiler.set_entry_point("main", Some(ExecutionModel::Fragment)).unwrap();

    assert_eq!(compiler.set_name(Id(999), "far"), Err(Error::UnknownId(Id(999))));
    assert!(matches!(compiler.set_name(image, "a\0b"), Err(Error::BadName { .. })));
    assert!(matches!(compiler.set_name(image, "a".repeat(1 << 18)), Err(Error::BadName { .. })));
    assert!(matches!(compiler.set_decoration(image, Decoration::BuiltIn, 999), Err(Error::BadDecoration { .. })));
    assert!(matches!(compiler.set_entry_point("other", None), Err(Error::Reflection(_))));
    assert!(matches!(compiler.build_combined_image_samplers(), Err(Error::WrongTarget(_))));
    assert_eq!(compiler.compile().unwrap().words().unwrap(), words());
}

#[test]
fn edits_reach_the_output_and_spare_the_rest_of_a_group() {
    let mut compiler = compiler(Target::Vulkan(Default::default()));
    let [image, color] = [ResourceKind::SampledImage, ResourceKind::Output].map(|kind| resource(&compiler, kind));
    compiler.set_decoration(image, Decoration::DescriptorSet, 3).unwrap();
    compiler.set_decoration(color, Decoration::RelaxedPrecision, 0).unwrap();
    compiler.set_decoration(image, Decoration::RelaxedPrecision, 0).unwrap();
    compiler.unset_decoration(image, Decoration::RelaxedPrecision).unwrap();
    compiler.set_name(image, "albedo").unwrap();
    assert_eq!(compiler.decoration(color, Decoration::RelaxedPrecision), Ok(Some(1)));

    let module = spirv_kit_binary::read(compiler.compile().unwrap().words().unwrap()).unwrap();
    spirv_kit_val::validate(&module, TargetEnv::Vulkan1_0).unwrap();
    let reflection = Reflection::new(&module).unwrap();
    assert!(reflection.resources().map(|resource| resource.set).eq([Some(3), Some(0), None]));
    assert_eq!(reflection.name(image).as_deref(), Some("albedo"));
    assert_eq!(reflection.decoration(image, Decoration::RelaxedPrecision), None);
}

#[test]
fn a_combined_sampler_can_be_named_and_bound() {
    let mut compiler = compiler(Target::Glsl(Default::default()));
    let parts = [ResourceKind::SampledImage, ResourceKind::Sampler].map(|kind| resource(&compiler, kind));
    let &[pair] = compiler.build_combined_image_samplers().unwrap() else { panic!("there is one pair") };
    assert_eq!([pair.image, pair.sampler], parts);
    compiler.set_name(pair.combined, "albedo").unwrap();
    compiler.set_decoration(pair.combined, Decoration::Binding, 7).unwrap();
    assert_eq!(compiler.build_combined_image_samplers().unwrap(), [pair]);

    let output = compiler.compile().unwrap();
    assert!(output.text().unwrap().contains("layout(binding = 7) uniform sampler2D albedo;"), "{output:?}");
}

#[test]
fn any_fuzz_bytes_give_options_that_work() {
    for byte in 0..=u8::MAX {
        for mut target in [Target::Glsl(Default::default()), Target::Vulkan(Default::default())] {
            target.set_from_fuzz_bytes([byte, byte >> 5, byte]);
            let compiled =
                Compiler::from_words(&words(), target, &Options::from_fuzz_byte(byte)).and_then(|it| it.compile());
            assert!(compiled.is_ok(), "{byte}: {compiled:?}");
        }
    }
}
