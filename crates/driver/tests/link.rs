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
