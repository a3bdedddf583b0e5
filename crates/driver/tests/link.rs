//! Stages that are translated together agree.

use spirv_kit_cross::{GlslOptions, HlslOptions};
use spirv_kit_driver::{Compiler, Error, Options, Target, link};

/// A stage whose `main` runs `body`. `%a` and `%b` are its interface.
fn stage(model: &str, annotations: &str, globals: &str, body: &str, target: Target) -> Compiler {
    let mode = if model == "Fragment" { "OpExecutionMode %main OriginUpperLeft" } else { "" };
    let source = format!(
        r#"; Version: 1.0
        OpCapability Shader
        OpCapability ClipDistance
        OpCapability Geometry
        OpMemoryModel Logical GLSL450
        OpEntryPoint {model} %main "main" %a %b
        {mode}
        {annotations}
        %void = OpTypeVoid
        %action = OpTypeFunction %void
        %float = OpTypeFloat 32
        %int = OpTypeInt 32 1
        %vec2 = OpTypeVector %float 2
        %vec4 = OpTypeVector %float 4
        %zero = OpConstant %int 0
        %in_vec2 = OpTypePointer Input %vec2
        %in_vec4 = OpTypePointer Input %vec4
        %out_vec2 = OpTypePointer Output %vec2
        %out_vec4 = OpTypePointer Output %vec4
        {globals}
        %main = OpFunction %void None %action
        %entry = OpLabel
        {body}
        OpReturn
        OpFunctionEnd"#
    );
    let words = spirv_kit_text::assemble(&source, &Default::default()).unwrap();
    Compiler::from_words(&words, target, &Options::default()).unwrap()
}

fn essl(version: u32) -> Target {
    let mut options = GlslOptions::default();
    options.version = Some(version);
    options.es = Some(true);
    Target::Glsl(options)
}

/// Copies the attribute `%a` to the output `%b`, at location 1.
fn vertex(annotations: &str, ty: &str, target: Target) -> Compiler {
    let annotations = format!("OpName %b \"tint\" {annotations} OpDecorate %a Location 0 OpDecorate %b Location 1");
    let globals = format!("%a = OpVariable %in_{ty} Input %b = OpVariable %out_{ty} Output");
    stage("Vertex", &annotations, &globals, &format!("%value = OpLoad %{ty} %a OpStore %b %value"), target)
}

/// Copies the input `%a` to the color `%b`.
fn fragment(annotations: &str, ty: &str, target: Target) -> Compiler {
    let annotations = format!("OpName %a \"shade\" {annotations} OpDecorate %b Location 0");
    let globals = format!("%a = OpVariable %in_{ty} Input %b = OpVariable %out_{ty} Output");
    stage("Fragment", &annotations, &globals, &format!("%value = OpLoad %{ty} %a OpStore %b %value"), target)
}

fn texts(stages: &[Compiler]) -> Vec<String> {
    link(stages).unwrap().iter().map(|output| output.text().unwrap().to_owned()).collect()
}

fn line_with<'t>(text: &'t str, word: &str) -> &'t str {
    text.lines().find(|line| line.contains(word)).unwrap_or_else(|| panic!("no {word} in\n{text}"))
}

#[test]
fn an_input_takes_its_outputs_name_and_gives_its_interpolation() {
    let reader = fragment("OpDecorate %a Location 1 OpDecorate %a Flat", "vec4", essl(300));
    let [fragment, vertex] = &texts(&[reader, vertex("", "vec4", essl(300))])[..] else { panic!() };
    assert!(line_with(vertex, "tint").starts_with("flat out"), "{vertex}");
    assert!(line_with(fragment, "tint").starts_with("flat in"), "{fragment}");
}

#[test]
fn invariance_reaches_the_fragment_stage() {
    let writer = vertex("OpDecorate %b Invariant", "vec4", essl(100));
    for text in texts(&[writer, fragment("OpDecorate %a Location 1", "vec4", essl(100))]) {
        assert!(line_with(&text, "tint").starts_with("invariant varying"), "{text}");
    }
}

#[test]
fn a_narrow_input_is_widened() {
    let stages = [vertex("", "vec4", essl(300)), fragment("OpDecorate %a Location 1", "vec2", essl(300))];
    let fragment = &texts(&stages)[1];
    assert!(fragment.contains("vec4 tint;") && fragment.contains("tint.xy"), "{fragment}");
}

#[test]
fn a_narrow_input_is_widened_for_each_vertex() {
    let annotations = r#"OpExecutionMode %main InputPoints OpExecutionMode %main OutputPoints
        OpExecutionMode %main OutputVertices 1 OpExecutionMode %main Invocations 1
        OpName %a "shade" OpDecorate %a Location 1 OpDecorate %b Location 0"#;
    let globals = "%one = OpConstant %int 1 %vertices = OpTypeArray %vec2 %one %pointer = OpTypePointer Input %vertices
        %a = OpVariable %pointer Input %b = OpVariable %out_vec2 Output";
    let body = "%first = OpAccessChain %in_vec2 %a %zero %value = OpLoad %vec2 %first OpStore %b %value OpEmitVertex";
    let geometry = stage("Geometry", annotations, globals, body, essl(320));
    let geometry = &texts(&[vertex("", "vec4", essl(320)), geometry])[1];
    assert!(geometry.contains("vec4 shade[") && geometry.contains("shade[0].xy"), "{geometry}");
}

#[test]
fn a_member_of_a_block_feeds_a_variable() {
    let annotations = "OpDecorate %a Location 0 OpDecorate %b Location 0 OpDecorate %Block Block";
    let globals = "%one = OpConstant %int 1 %Block = OpTypeStruct %vec4 %vec2 %pointer = OpTypePointer Output %Block
        %a = OpVariable %in_vec2 Input %b = OpVariable %pointer Output";
    let body = "%value = OpLoad %vec2 %a %second = OpAccessChain %out_vec2 %b %one OpStore %second %value";
    let stages = |version, ty| {
        let reader = fragment("OpDecorate %a Location 1 OpDecorate %a Flat", ty, essl(version));
        [stage("Vertex", annotations, globals, body, essl(version)), reader]
    };
    for text in texts(&stages(300, "vec2")) {
        assert!(line_with(&text, "vec2 spv_location_1").starts_with("flat "), "{text}");
    }
    for text in texts(&stages(320, "vec2")) {
        assert!(line_with(&text, "location = 1").contains("flat "), "{text}");
    }
    assert!(matches!(link(&stages(300, "vec4")), Err(Error::Mismatch(_))));
}

#[test]
fn a_mismatch_names_both_sides() {
    let error = |stages: &[Compiler]| link(stages).unwrap_err().to_string();
    let reader = |location| fragment(&format!("OpDecorate %a Location {location}"), "vec4", essl(300));
    assert_eq!(
        error(&[vertex("", "vec2", essl(300)), reader(1)]),
        "the stages cannot be linked: the Fragment stage's input \"shade\" (4 x float32, at location 1) does not match \
         the Vertex stage's output \"tint\" (2 x float32, at location 1)"
    );
    assert!(
        error(&[vertex("", "vec4", essl(300)), reader(2)]).ends_with("location 2) has no output of the Vertex stage")
    );
    assert!(error(&[reader(1), reader(1)]).contains("one Fragment stage, and two are given"));
    assert!(
        error(&[vertex("", "vec4", Target::Hlsl(HlslOptions::default())), reader(1)]).contains("different languages")
    );
}

#[test]
fn a_stage_that_cannot_be_translated_is_named_by_its_position() {
    let stages = [vertex("", "vec4", essl(300)), fragment("OpDecorate %a Location 1", "vec4", essl(301))];
    assert!(matches!(link(&stages), Err(Error::InStage { position: 1, .. })));
}

/// A stage that reads the block `Params { member }`, called `params`, at binding 0 of a set.
fn with_block(model: &str, member: &str, set: u32, target: Target) -> Compiler {
    let annotations = format!(
        r#"OpName %Params "Params" OpMemberName %Params 0 "{member}" OpName %params "params"
        OpDecorate %a Location 0 OpDecorate %b Location 0 OpDecorate %Params Block OpMemberDecorate %Params 0 Offset 0
        OpDecorate %params DescriptorSet {set} OpDecorate %params Binding 0"#
    );
    let globals = "%a = OpVariable %in_vec4 Input %b = OpVariable %out_vec4 Output
        %Params = OpTypeStruct %vec4 %block = OpTypePointer Uniform %Params %params = OpVariable %block Uniform
        %member = OpTypePointer Uniform %vec4";
    let body = "%pointer = OpAccessChain %member %params %zero %value = OpLoad %vec4 %pointer OpStore %b %value";
    stage(model, &annotations, globals, body, target)
}

#[test]
fn only_different_blocks_get_different_names_and_slots() {
    let declarations = |member, set| {
        let stages = [with_block("Vertex", "scale", 0, essl(310)), with_block("Fragment", member, set, essl(310))];
        Vec::from_iter(texts(&stages).iter().map(|text| line_with(text, "uniform Params").to_owned()))
    };
    let same = declarations("scale", 0);
    assert_eq!(same[0], same[1]);
    let different = declarations("color", 1);
    assert!(different[0].contains("binding = 0") && different[0].ends_with("Params"), "{different:?}");
    assert!(different[1].contains("binding = 1") && different[1].ends_with("Params_frag"), "{different:?}");
}

/// A stage that reads a `Light` from a block, and another struct of that name from push constants, in some order.
fn with_two_lights(model: &str, [first, second]: [&str; 2]) -> Compiler {
    let mut annotations = String::new();
    let mut decorations = "OpDecorate %a Location 0 OpDecorate %b Location 0 OpDecorate %Scene_var Binding 0
        OpDecorate %Scene_var DescriptorSet 0"
        .to_owned();
    let mut globals = "%a = OpVariable %in_vec4 Input %b = OpVariable %out_vec4 Output".to_owned();
    let mut body = String::new();
    for block in [first, second] {
        let class = if block == "Scene" { "Uniform" } else { "PushConstant" };
        annotations += &format!(
            r#" OpName %{block} "{block}" OpName %{block}_var "the{block}" OpName %{block}_light "Light"
            OpMemberName %{block} 0 "in{block}""#
        );
        decorations += &format!(
            " OpDecorate %{block} Block OpMemberDecorate %{block} 0 Offset 0 OpMemberDecorate %{block}_light 0 Offset 0"
        );
        globals += &format!(
            " %{block}_light = OpTypeStruct %vec4 %{block} = OpTypeStruct %{block}_light
            %{block}_pointer = OpTypePointer {class} %{block} %{block}_var = OpVariable %{block}_pointer {class}
            %{block}_member = OpTypePointer {class} %vec4"
        );
        body += &format!(
            " %{block}_place = OpAccessChain %{block}_member %{block}_var %zero %zero
            %{block}_value = OpLoad %vec4 %{block}_place"
        );
    }
    body += " %sum = OpFAdd %vec4 %Scene_value %Draw_value OpStore %b %sum";
    stage(model, &format!("{annotations} {decorations}"), &globals, &body, essl(300))
}

#[test]
fn structs_of_one_name_in_shared_uniforms_are_told_apart_alike() {
    let texts = texts(&[with_two_lights("Vertex", ["Scene", "Draw"]), with_two_lights("Fragment", ["Draw", "Scene"])]);
    for member in [" inScene;", " inDraw;"] {
        assert_eq!(line_with(&texts[0], member), line_with(&texts[1], member));
    }
}

/// A stage that samples a texture at `binding` with the sampler after it.
fn with_sampled_texture(model: &str, [image, sampler]: [&str; 2], binding: u32) -> Compiler {
    let annotations = format!(
        r#"OpName %image "{image}" OpName %sampler "{sampler}" OpDecorate %a Location 0 OpDecorate %b Location 0
        OpDecorate %image DescriptorSet 0 OpDecorate %image Binding {binding}
        OpDecorate %sampler DescriptorSet 0 OpDecorate %sampler Binding {}"#,
        binding + 1
    );
    let globals = "%a = OpVariable %in_vec4 Input %b = OpVariable %out_vec4 Output %level = OpConstant %float 0
        %uv = OpConstantComposite %vec2 %level %level
        %Image = OpTypeImage %float 2D 0 0 0 1 Unknown %Sampler = OpTypeSampler %Both = OpTypeSampledImage %Image
        %to_image = OpTypePointer UniformConstant %Image %image = OpVariable %to_image UniformConstant
        %to_sampler = OpTypePointer UniformConstant %Sampler %sampler = OpVariable %to_sampler UniformConstant";
    let body = "%texture = OpLoad %Image %image %state = OpLoad %Sampler %sampler
        %both = OpSampledImage %Both %texture %state
        %texel = OpImageSampleExplicitLod %vec4 %both %uv Lod %level OpStore %b %texel";
    stage(model, &annotations, globals, body, essl(300))
}

#[test]
fn different_pairs_of_image_and_sampler_do_not_become_one_uniform() {
    let vertex = with_sampled_texture("Vertex", ["shadow", "MapFilter"], 0);
    assert!(link(&[vertex.clone(), with_sampled_texture("Fragment", ["shadow", "MapFilter"], 0)]).is_ok());
    let error = link(&[vertex, with_sampled_texture("Fragment", ["shadowMap", "Filter"], 2)]).unwrap_err();
    assert!(error.to_string().contains("'SPIRV_Cross_CombinedshadowMapFilter'"), "{error}");
}

/// The semantics of a structure's members, in their order.
fn semantics<'t>(text: &'t str, structure: &str) -> Vec<&'t str> {
    let members = text.lines().skip_while(|line| !line.ends_with(structure)).take_while(|line| *line != "};");
    members.filter_map(|line| line.split(" : ").nth(1)?.strip_suffix(';')).collect()
}

#[test]
fn a_domain_shader_gives_its_modes_to_the_hull_shader_and_takes_its_signature() {
    let sources =
        [include_str!("../../../test-data/hlsl/hull.spvasm"), include_str!("../../../test-data/hlsl/domain.spvasm")];
    let stages = sources.map(|source| {
        let words = spirv_kit_text::assemble(source, &Default::default()).unwrap();
        Compiler::from_words(&words, Target::Hlsl(HlslOptions::default()), &Options::default()).unwrap()
    });
    assert!(stages[0].compile().unwrap_err().to_string().contains("--hlsl-patch-domain"));
    let [hull, domain] = &texts(&stages)[..] else { panic!() };
    assert!(hull.contains("[domain(\"tri\")]\n[partitioning(\"fractional_odd\")]\n[outputtopology(\"triangle_cw\")]"));
    assert_eq!(semantics(hull, "SPIRV_Cross_Output"), ["SV_Position", "TEXCOORD0"]);
    assert_eq!(semantics(domain, "SPIRV_Cross_Input"), ["SV_Position", "TEXCOORD0"]);
    assert_eq!(semantics(hull, "SPIRV_Cross_Patch"), semantics(domain, "SPIRV_Cross_Patch"));
}

#[test]
fn a_built_in_that_is_handed_on_has_the_same_register_in_both_stages() {
    let hlsl = || Target::Hlsl(HlslOptions::default());
    let distances = |class| {
        format!(
            "%one = OpConstant %int 1 %array = OpTypeArray %float %one %pointer = OpTypePointer {class} %array
             %a = OpVariable %pointer {class} %b = OpVariable %out_vec4 Output %none = OpConstantNull %array"
        )
    };
    let annotations = |location| format!("OpDecorate %a BuiltIn ClipDistance OpDecorate %b Location {location}");
    let writer = stage("Vertex", &annotations(1), &distances("Output"), "OpStore %a %none", hlsl());
    let read = "%all = OpLoad %array %a %x = OpCompositeExtract %float %all 0
        %color = OpCompositeConstruct %vec4 %x %x %x %x OpStore %b %color";
    let reader = stage("Fragment", &annotations(0), &distances("Input"), read, hlsl());
    let [vertex, fragment] = &texts(&[writer, reader])[..] else { panic!() };
    let expected = ["SV_Position", "TEXCOORD0", "TEXCOORD1", "SV_ClipDistance0"];
    assert_eq!(semantics(vertex, "SPIRV_Cross_Output"), expected);
    assert_eq!(semantics(fragment, "SPIRV_Cross_Input"), expected);
}
