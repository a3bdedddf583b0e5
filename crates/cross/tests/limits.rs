//! Small modules that ask for much work or depth, and invalid ones that no walk could finish.

use spirv_kit_cross::{Error, ErrorKind, GlslOptions, MslOptions, glsl, hlsl, msl, wgsl};

const STACK_BYTES: usize = 512 << 10;

/// The lines for each level from 1 to `count`, with `_N` for the level and `_M` for the one before.
fn each(count: usize, lines: &str) -> String {
    let fill = |level: usize| lines.replace("_N", &format!("_{level}")).replace("_M", &format!("_{}", level - 1));
    (1..=count).map(|level| fill(level) + "\n").collect()
}

/// A fragment shader whose body has `%x`, an `%int`, and `%test`, a `%bool`.
#[derive(Default)]
struct Shader<'a> {
    annotations: &'a str,
    globals: &'a str,
    body: &'a str,
    functions: &'a str,
}

impl Shader<'_> {
    /// What Vulkan GLSL, HLSL, MSL and WGSL make of it, on a small stack.
    fn translate(&self) -> [Result<String, Error>; 4] {
        let Self { annotations, globals, body, functions } = self;
        let text = format!(
            "OpCapability Shader OpMemoryModel Logical GLSL450
             OpEntryPoint Fragment %main \"main\" %input %output OpExecutionMode %main OriginUpperLeft
             {annotations} OpDecorate %input Location 0 OpDecorate %input Flat OpDecorate %output Location 0
             %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %int = OpTypeInt 32 1
             %zero = OpConstant %int 0 %two = OpConstant %int 2 %float = OpTypeFloat 32 %half = OpConstant %float 0.5
             %vec2 = OpTypeVector %float 2 %vec3 = OpTypeVector %float 3 %vec4 = OpTypeVector %float 4
             %in = OpTypePointer Input %int %input = OpVariable %in Input
             %out = OpTypePointer Output %int %output = OpVariable %out Output
             {globals}
             %main = OpFunction %void None %action %entry = OpLabel
             %x = OpLoad %int %input %test = OpSLessThan %bool %x %two
             {body} OpReturn OpFunctionEnd {functions}"
        );
        let module = spirv_kit_binary::read(&spirv_kit_text::assemble(text, &Default::default()).unwrap()).unwrap();
        let work = move || {
            let (mut vulkan, mut model, mut metal) =
                (GlslOptions::default(), spirv_kit_cross::HlslOptions::default(), MslOptions::default());
            vulkan.vulkan_semantics = true;
            model.shader_model = Some(spirv_kit_cross::ShaderModel::V5_0);
            metal.version = 30000;
            [
                glsl(&module, &vulkan).map(|translation| translation.source),
                hlsl(&module, &model).map(|translation| translation.source),
                msl(&module, &metal).map(|translation| translation.source),
                wgsl(&module, &Default::default()).map(|translation| translation.source),
            ]
        };
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap()
    }

    /// The kind of each target's error, if it has one.
    fn errors(&self) -> [Option<ErrorKind>; 4] {
        self.translate().map(|result| result.err().map(|error| error.kind()))
    }
}

const LIMIT: Option<ErrorKind> = Some(ErrorKind::Limit);
const UNSUPPORTED: Option<ErrorKind> = Some(ErrorKind::Unsupported);

/// `%t_40`, a structure of two structures of two more and so on, and `%v`, a private variable of it.
fn doubling_types() -> String {
    let levels = each(40, "%t_N = OpTypeStruct %t_M %t_M");
    format!("%t_0 = OpTypeStruct %int {levels} %p = OpTypePointer Private %t_40 %v = OpVariable %p Private")
}

#[test]
fn a_null_value_is_written_out_only_within_the_allowance() {
    let globals = &(doubling_types() + " %null = OpConstantNull %t_40");
    assert_eq!(
        Shader { globals, body: "OpStore %v %null", ..Shader::default() }.errors(),
        [LIMIT, LIMIT, None, UNSUPPORTED]
    );
}

#[test]
fn constants_that_a_function_builds_are_written_once() {
    let body = each(40, "%c_N = OpCompositeConstruct %t_N %c_M %c_M");
    let body = &format!("%c_0 = OpCompositeConstruct %t_0 %two {body} OpStore %v %c_40");
    // The type is too large for WGSL.
    let [sources @ .., _] = Shader { globals: &doubling_types(), body, ..Shader::default() }.translate();
    for source in sources {
        assert!(source.unwrap().len() < 10_000);
    }
}

#[test]
fn the_text_has_a_limit() {
    let globals = "%count = OpConstant %int 1000 %t = OpTypeStruct %int %row = OpTypeArray %t %count
        %null = OpConstantNull %row %p = OpTypePointer Private %row %v = OpVariable %p Private";
    let annotations = &format!("OpName %t \"{}\"", "t".repeat(200));
    let body = &"OpStore %v %null\n".repeat(400);
    let [glsl, ..] = Shader { annotations, globals, body, ..Shader::default() }.translate();
    assert!(glsl.unwrap_err().message().contains("longer than"));
}

#[test]
fn globals_are_handed_down_a_chain_of_calls_only_within_the_allowance() {
    let globals = &format!("%p = OpTypePointer Private %int {}", each(2000, "%v_N = OpVariable %p Private"));
    let functions = &("%f_0 = OpFunction %void None %action %l_0 = OpLabel OpReturn OpFunctionEnd\n".to_owned()
        + &each(
            2000,
            "%f_N = OpFunction %void None %action %l_N = OpLabel OpStore %v_N %two
             %r_N = OpFunctionCall %void %f_M OpReturn OpFunctionEnd",
        ));
    let shader = Shader { globals, body: "%r = OpFunctionCall %void %f_2000", functions, ..Shader::default() };
    assert_eq!(shader.errors(), [None, None, LIMIT, None]);
}

#[test]
fn handles_cannot_be_chosen_between_without_end() {
    let globals = "%image = OpTypeImage %float 2D 0 0 0 1 Unknown %both = OpTypeSampledImage %image
        %p = OpTypePointer UniformConstant %both %v = OpVariable %p UniformConstant %uv = OpConstantNull %vec2";
    for (count, step) in
        [(60, "%h_N = OpSelect %both %test %h_M %h_M"), (5000, "%h_N = OpSelect %both %test %h_M %h_0")]
    {
        let body = &format!(
            "%h_0 = OpLoad %both %v {} %texel = OpImageSampleImplicitLod %vec4 %h_{count} %uv
             %red = OpCompositeExtract %float %texel 0 %i = OpConvertFToS %int %red OpStore %output %i",
            each(count, step)
        );
        assert!(Shader { globals, body, ..Shader::default() }.errors().iter().all(Option::is_some));
    }
}

#[test]
fn nested_switches_do_not_add_up_to_deeper_branches() {
    // Without `switch` for its selector, each case would be the `else` of the one before.
    let labels: String = (0..15).map(|case| format!("{case} %case{case}_N ")).collect();
    let cases: String =
        (0..15).map(|case| format!("%case{case}_N = OpLabel OpStore %output %x OpBranch %end_N ")).collect();
    let opening =
        each(250, &format!("OpSelectionMerge %end_N None OpSwitch %short %in_N {labels} {cases} %in_N = OpLabel"));
    let closing: String =
        (1..=250).rev().map(|level| format!("OpBranch %end_{level} %end_{level} = OpLabel\n")).collect();
    let body = &format!("%short = OpSConvert %i16 %x {opening} {closing}");
    assert_eq!(
        Shader { globals: "%i16 = OpTypeInt 16 1", body, ..Shader::default() }.errors(),
        [None, None, None, UNSUPPORTED]
    );
}

#[test]
fn wgsl_refuses_the_nesting_that_its_compilers_would() {
    for (depth, expected) in [(62, None), (63, UNSUPPORTED), (250, UNSUPPORTED)] {
        let opening =
            each(depth, "OpSelectionMerge %end_N None OpBranchConditional %test %in_N %end_N %in_N = OpLabel");
        let closing: String =
            (1..=depth).rev().map(|level| format!("OpBranch %end_{level} %end_{level} = OpLabel\n")).collect();
        let body = &format!("{opening} OpStore %output %x {closing}");
        assert_eq!(Shader { body, ..Shader::default() }.errors(), [None, None, None, expected], "{depth}");
    }
}

#[test]
fn pointers_to_pointers_have_an_end() {
    let levels = each(5000, "%p_N = OpTypePointer PhysicalStorageBuffer %p_M");
    let globals = &format!(
        "%p_0 = OpTypePointer PhysicalStorageBuffer %int {levels} %null = OpConstantNull %p_5000
         %p = OpTypePointer Private %p_5000 %v = OpVariable %p Private"
    );
    let errors = Shader { globals, body: "OpStore %v %null", ..Shader::default() }.errors();
    assert_eq!(errors, [UNSUPPORTED; 4]);
}

#[test]
fn what_could_nest_deeper_than_its_type_is_invalid() {
    let cases = [
        ("%s = OpTypeStruct %int %c = OpConstantComposite %s %half", ""),
        ("%s = OpTypeStruct %int", "%a = OpCompositeConstruct %s %x %b = OpCompositeConstruct %s %a"),
        ("%a = OpConstantNull %vec3 %b = OpConstantComposite %vec2 %a", ""),
        ("", "%a = OpCompositeConstruct %float %x"),
        ("", "%a = OpVectorShuffle %vec2 %half %half 0 1"),
        ("", "%a = OpAccessChain %out %output %x"),
        ("", "%a = OpVectorExtractDynamic %int %x %x"),
    ];
    for (globals, body) in cases {
        assert_eq!(
            Shader { globals, body, ..Shader::default() }.errors(),
            [Some(ErrorKind::Invalid); 4],
            "{globals}{body}"
        );
    }
}
