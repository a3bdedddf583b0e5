//! `spirv-diff --run`, and the flags that it shares with `spirv-opt --verify`.

use spirv_kit_cli::{MemoryHost, Tool};

/// Scales a float of a buffer if a push constant is 700.
const SCALE: &str = r#"OpCapability Shader OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %sizes %data OpExecutionMode %main LocalSize 1 1 1
    OpName %Sizes "Sizes" OpMemberName %Sizes 0 "count" OpName %Data "Data" OpMemberName %Data 0 "x"
    OpDecorate %Sizes Block OpMemberDecorate %Sizes 0 Offset 0 OpDecorate %Data Block OpMemberDecorate %Data 0 Offset 0
    OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0
    %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0 %float = OpTypeFloat 32
    %zero = OpConstant %uint 0 %wanted = OpConstant %uint 700 %three = OpConstant %float 3
    %Sizes = OpTypeStruct %uint %Data = OpTypeStruct %float %sizes_ptr = OpTypePointer PushConstant %Sizes
    %data_ptr = OpTypePointer StorageBuffer %Data %float_ptr = OpTypePointer StorageBuffer %float
    %sizes = OpVariable %sizes_ptr PushConstant %data = OpVariable %data_ptr StorageBuffer
    %main = OpFunction %void None %action %entry = OpLabel %all = OpLoad %Sizes %sizes
    %count = OpCompositeExtract %uint %all 0 %go = OpIEqual %bool %count %wanted
    OpSelectionMerge %end None OpBranchConditional %go %then %end %then = OpLabel
    %slot = OpAccessChain %float_ptr %data %zero %x = OpLoad %float %slot %y = OpFMul %float %x %three
    OpStore %slot %y OpBranch %end %end = OpLabel OpReturn OpFunctionEnd"#;

fn host() -> MemoryHost {
    MemoryHost::default()
        .with_file("a.spvasm", SCALE)
        .with_file("b.spvasm", SCALE.replace("OpFMul", "OpFSub"))
        .with_file("other.json", "\u{feff}{\r\n\"count\": 5}\r\n")
        .with_file("wrong.json", r#"{"size": 5}"#)
        .with_file("ten.bin", 10f32.to_le_bytes())
}

/// The exit status, and both streams.
fn run(host: &MemoryHost, tool: Tool, args: &str) -> (u8, String) {
    let status = tool.parse(args.split(' ')).run(host);
    (status, String::from_utf8(host.stdout()).unwrap() + &host.stderr())
}

#[test]
fn each_verdict_has_its_exit_status() {
    for (args, status, text) in [
        ("a.spvasm a.spvasm", 0, "same results: the runs reached 100%"),
        ("a.spvasm b.spvasm", 1, r#""Sizes.count": 700"#),
        ("a.spvasm b.spvasm --buffer Data=ten.bin --seed 4", 1, "is 7.0 and should be 30.0"),
        ("a.spvasm b.spvasm --inputs other.json", 2, "cannot tell: the runs reached only"),
        ("a.spvasm b.spvasm --budget 10", 2, "cannot tell"),
        ("a.spvasm missing.spv", 3, "cannot read"),
        ("a.spvasm b.spvasm --inputs wrong.json", 3, "not a scalar"),
        ("a.spvasm b.spvasm --buffer Dat=ten.bin", 3, "no buffer"),
        ("a.spvasm b.spvasm --entry-point other", 3, "no entry point"),
        ("a.spvasm b.spvasm --save-inputs a.spvasm", 3, "a.spvasm"),
        ("a.spvasm", 3, "required"),
    ] {
        let (found, output) = run(&host(), Tool::Diff, &format!("--run {args}"));
        assert!(found == status && output.contains(text), "{args}: {found}, {output}");
    }
}

#[test]
fn saved_inputs_repeat_the_difference() {
    let first = host();
    let (_, found) = run(&first, Tool::Diff, "--run a.spvasm b.spvasm --save-inputs saved.json");
    let (_, saved) = first.files().into_iter().find(|(path, _)| path.ends_with("saved.json")).unwrap();
    let (status, again) =
        run(&host().with_file("saved.json", saved), Tool::Diff, "--run a.spvasm b.spvasm --inputs saved.json");
    assert_eq!((status, again.lines().next()), (1, found.lines().next()));
}

#[test]
fn the_optimizer_takes_the_same_flags() {
    let verify = |flags| run(&host(), Tool::Opt, &format!("-O a.spvasm -o out.spv {flags}")).1;
    assert!(verify("--verify --switch-descriptorset=0:2").contains("same results: the runs reached 100%"));
    assert!(verify("--verify --inputs other.json").contains("cannot tell: the runs reached only"));
    assert!(verify("--seed 1").contains("--verify"));
}
