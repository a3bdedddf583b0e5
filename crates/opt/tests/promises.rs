//! What the passes that change a module on purpose promise, checked in the interpreter and the validator.

use spirv_kit_grammar::{Decoration, Op, TargetEnv};
use spirv_kit_interp::{self as interp, Binding, Comparison, Resource};
use spirv_kit_ir::{Module, Section, view};
use spirv_kit_opt::Pipeline;

const DATA: Resource = Resource::Buffer(Binding { set: 0, binding: 0, element: 0 });

fn assemble(source: &str) -> Module {
    spirv_kit_binary::read(&spirv_kit_text::assemble(source, &Default::default()).unwrap()).unwrap()
}

fn input(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../test-data/opt/{name}.spvasm", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn after(module: &Module, flags: &str) -> Module {
    let changed = Pipeline::from_flags(flags.split(' ')).unwrap().apply(module.clone()).unwrap();
    assert_ne!(module.body(), changed.body(), "{flags} did nothing");
    assert!(spirv_kit_val::validate(&changed, TargetEnv::Universal1_6).is_ok(), "{flags} left an invalid module");
    changed
}

fn given(words: &[u32]) -> interp::Options {
    let mut options = interp::Options::default();
    options.buffers.insert(DATA, words.iter().flat_map(|word| word.to_le_bytes()).collect());
    options
}

fn run_on(module: &Module, words: &[u32]) -> Result<interp::Outcome, interp::Error> {
    interp::run(module, &given(words))
}

fn written(module: &Module, words: &[u32]) -> Vec<u32> {
    run_on(module, words).unwrap().writes().map(|(_, value)| value.component(0).unwrap() as u32).collect()
}

fn numbers(module: &Module, decoration: Decoration) -> Vec<u32> {
    let all = module.views::<view::AnyDecorate<'_>>(Section::Annotations);
    let mut numbers =
        Vec::from_iter(all.filter(|found| found.decoration == decoration).map(|found| found.parameters[0]));
    numbers.sort_unstable();
    numbers
}

/// A shader that runs `code` on the float vector `%v` in its buffer, and stores `%result` over the start of that.
fn on_vector(head: &str, code: &str) -> Module {
    assemble(&format!(
        r#"OpCapability Shader {head} OpMemoryModel Logical GLSL450
           OpEntryPoint GLCompute %main "main" %data OpExecutionMode %main LocalSize 1 1 1
           OpDecorate %Data Block OpMemberDecorate %Data 0 Offset 0
           OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0
           %void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 1 %zero = OpConstant %int 0
           %float = OpTypeFloat 32 %vec2 = OpTypeVector %float 2 %vec3 = OpTypeVector %float 3
           %Data = OpTypeStruct %vec3 %whole = OpTypePointer StorageBuffer %Data
           %part = OpTypePointer StorageBuffer %vec3 %data = OpVariable %whole StorageBuffer
           %main = OpFunction %void None %action %entry = OpLabel
           %p = OpAccessChain %part %data %zero %v = OpLoad %vec3 %p {code} OpStore %p %result OpReturn OpFunctionEnd"#
    ))
}

#[test]
fn robust_access_keeps_hostile_indices_in_bounds() {
    let module = assemble(&input("portability/robust-access").replace("%v %c8", "%v %c0"));
    let robust = after(&module, "--graphics-robust-access");
    for index in [5, 6, 1 << 30, i32::MAX as u32, 1 << 31, u32::MAX] {
        let buffer = [index, 0, 0, 0, 0];
        assert!(matches!(run_on(&module, &buffer), Err(interp::Error::OutOfBounds(_))));
        let outcome = run_on(&robust, &buffer).unwrap();
        assert!(!outcome.has_read_out_of_bounds());
        let offsets = Vec::from_iter(outcome.writes().map(|(place, _)| place.offset));
        assert_eq!(offsets, [if index >> 31 == 0 { 16 } else { 0 }], "index {index}");
    }
    for index in 0..4 {
        let writes =
            |module| Vec::from_iter(run_on(module, &[index, 0, 0, 0, 0]).unwrap().writes().map(|(place, _)| place));
        assert_eq!(writes(&robust), writes(&module));
    }
}

#[test]
fn another_form_gives_the_same_results() {
    for (name, flags) in [
        ("portability/upgrade-memory-model", "--upgrade-memory-model"),
        ("resources/dead-members", "--eliminate-dead-members"),
        ("resources/variable-index", "--replace-desc-array-access-using-var-index"),
        ("resources/variable-index", "--split-combined-image-sampler --convert-to-sampled-image=0:1"),
        ("interfaces/dead-output-components", "--eliminate-dead-output-components"),
        ("interfaces/dead-input-components-any-stage", "--eliminate-dead-input-components-any-stage"),
        ("interfaces/scalar-replacement", "--interface-variable-scalar-replacement"),
    ] {
        let module = assemble(&input(name));
        assert_eq!(
            interp::compare(&module, &after(&module, flags), &interp::Options::quick()),
            Comparison::Same,
            "{flags}"
        );
    }
}

#[test]
fn bindings_and_offsets_are_those_that_the_rules_give() {
    let [binding, set, location, offset] =
        [Decoration::Binding, Decoration::DescriptorSet, Decoration::Location, Decoration::Offset];
    for (name, flags, decoration, expected) in [
        ("resources/descriptors", "--descriptor-scalar-replacement", binding, &[0, 14, 15][..]),
        ("resources/descriptors", "--descriptor-array-scalar-replacement", binding, &[0, 13]),
        ("resources/descriptors", "--descriptor-composite-scalar-replacement", binding, &[0, 13, 15]),
        ("resources/variable-index", "--split-combined-image-sampler", binding, &[0, 1, 1]),
        ("resources/variable-index", "--split-combined-image-sampler --resolve-binding-conflicts", binding, &[0, 1, 2]),
        ("resources/binding-conflicts", "--resolve-binding-conflicts", binding, &[0, 1, 2, 3]),
        ("resources/switch-set", "--switch-descriptorset=1:5", set, &[0, 5, 5]),
        ("resources/struct-packing", "--struct-packing=Scene:std140", offset, &[0, 16, 28, 32, 64, 112]),
        ("interfaces/scalar-replacement", "--interface-variable-scalar-replacement", location, &[0, 1, 2, 3]),
    ] {
        assert_eq!(numbers(&after(&assemble(&input(name)), flags), decoration), expected, "{flags}");
    }
}

#[test]
fn each_packing_rule_has_its_own_offsets() {
    let module = assemble(&input("resources/struct-packing").replace("%float %vec3 %float", "%vec2 %vec3 %float"));
    for (rule, expected) in [
        ("std430", [0, 16, 28, 32, 64, 112]),
        ("scalar", [0, 8, 20, 24, 56, 104]),
        ("hlslCbuffer", [0, 16, 28, 32, 64, 100]),
    ] {
        let packed = Pipeline::from_flags([format!("--struct-packing=Scene:{rule}")]).unwrap().apply(module.clone());
        assert_eq!(numbers(&packed.unwrap(), Decoration::Offset), expected, "{rule}");
    }
}

#[test]
fn relaxed_arithmetic_is_rounded_to_sixteen_bits() {
    let module = on_vector("", "%result = OpFAdd %vec3 %v %v");
    let halved = after(&module, "--relax-float-ops --convert-relaxed-to-half");
    assert_eq!(written(&halved, &[1.5, 2048.5, -0.25].map(f32::to_bits)), [3.0, 4096.0, -0.5].map(f32::to_bits));
}

#[test]
fn trinary_instructions_choose_the_least_the_greatest_and_the_median() {
    for (name, expected) in [
        ("SMin3AMD", [u32::MAX, 1, 1]),
        ("UMin3AMD", [1, 1, 1]),
        ("SMax3AMD", [8, 8, 9]),
        ("UMax3AMD", [u32::MAX, 8, 9]),
        ("SMid3AMD", [1, 5, 8]),
        ("UMid3AMD", [8, 5, 8]),
    ] {
        let core = after(&assemble(&input("portability/amd-minmax").replace("SMid3AMD", name)), "--amd-ext-to-khr");
        assert_eq!([u32::MAX, 5, 9].map(|first| written(&core, &[first])[0]), expected, "{name}");
    }
}

#[test]
fn a_swizzle_reverses_each_group_of_four() {
    let source = input("portability/amd-ballot")
        .replace("LocalSize 1 1 1", "LocalSize 4 1 1 OpDecorate %index BuiltIn LocalInvocationIndex")
        .replace("\"main\" %data", "\"main\" %data %index")
        .replace("%main = ", "%input = OpTypePointer Input %uint %index = OpVariable %input Input %main = ")
        .replace(
            "%p = OpAccessChain %cell %data %c0 %c0",
            "%own = OpLoad %uint %index %p = OpAccessChain %cell %data %c0 %own",
        )
        .replace("OpStore %p %sum", "OpStore %p %y");
    let core = after(&assemble(&source), "--amd-ext-to-khr");
    let verdict = interp::compare_with_device(&core, &given(&[10, 20, 30, 40]), 8, &given(&[40, 30, 20, 10]).buffers);
    assert_eq!(verdict, Comparison::Same);
}

#[test]
fn replaced_derivatives_are_zero() {
    let replaced = after(&assemble(&input("portability/replace-invalid-opcode")), "--replace-invalid-opcode");
    assert_eq!(written(&replaced, &[]), [0; 4]);
}

#[test]
fn cube_faces_follow_the_table_of_cube_maps() {
    let module = on_vector(
        r#"OpExtension "SPV_AMD_gcn_shader" %amd = OpExtInstImport "SPV_AMD_gcn_shader""#,
        "%face = OpExtInst %float %amd CubeFaceIndexAMD %v %place = OpExtInst %vec2 %amd CubeFaceCoordAMD %v
         %result = OpCompositeConstruct %vec3 %face %place",
    );
    let core = after(&module, "--amd-ext-to-khr");
    for (direction, expected) in [
        ([4.0, 1.0, 2.0], [0.0, 0.25, 0.375]),
        ([-4.0, 1.0, 2.0], [1.0, 0.75, 0.375]),
        ([1.0, 4.0, 2.0], [2.0, 0.625, 0.75]),
        ([1.0, -4.0, 2.0], [3.0, 0.625, 0.25]),
        ([1.0, 2.0, 4.0], [4.0, 0.625, 0.25]),
        ([1.0, 2.0, -4.0], [5.0, 0.375, 0.25]),
    ] {
        assert_eq!(written(&core, &direction.map(f32::to_bits)), expected.map(f32::to_bits), "{direction:?}");
    }
}

#[test]
fn only_the_stores_to_live_outputs_stay() {
    let module = assemble(&input("interfaces/dead-output-stores"));
    let stores = |list: &str| {
        let module = after(&module, &format!("--eliminate-dead-output-stores={list}"));
        module.insts().filter(|inst| inst.op() == Op::Store).count()
    };
    assert_eq!(["", "3,6", "4", "4,5", "5,PointSize"].map(stores), [1, 1, 2, 3, 3]);
}
