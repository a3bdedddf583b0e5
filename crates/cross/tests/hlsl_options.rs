//! Each option of the HLSL target has its effect on the text, or on what the translation reports.

#[allow(dead_code)]
mod support;

use spirv_kit_cross::{
    Error, ErrorKind, HlslBinding, HlslDescriptor, HlslOptions, HlslRegister, HlslTranslation, hlsl,
};
use spirv_kit_grammar::ExecutionModel;

fn options(flags: &str) -> HlslOptions {
    support::with_flags(&format!("--shader-model 51 {flags}"), |options: &mut HlslOptions| &mut options.common)
}

fn translate(name: &str, flags: &str) -> Result<HlslTranslation, Error> {
    hlsl(&support::sample("hlsl", name), &options(flags))
}

const ROOT_CONSTANTS: &str = "--hlsl-root-constants 0 20 0 9 --hlsl-root-constants 20 24 1 9";
const WITH_BASES: &str = "--hlsl-support-nonzero-basevertex-baseinstance --hlsl-basevertex-baseinstance-binding 7 2";

/// A module, some flags, and what only they make the text say.
const EFFECTS: &[(&str, &str, &str)] = &[
    ("options", "--flatten-ubo", "uniform float4 Scene[1];"),
    ("options", "--flatten-ubo", "Push[0] * Push[1].x"),
    ("options", "--hlsl-auto-binding cbv", "cbuffer Scene\n"),
    ("options", "--hlsl-auto-binding srv --hlsl-auto-binding uav", "heights;\nSamplerState _heights_sampler :"),
    ("options", "--hlsl-auto-binding srv --hlsl-auto-binding uav", " marks;"),
    ("options", "--hlsl-auto-binding sampler", "_heights_sampler;"),
    ("options", "--hlsl-auto-binding all", " heights;"),
    ("options", "--hlsl-resource-binding 1 3 8 4", "heights : register(t8, space4)"),
    ("options", "--hlsl-resource-binding 1 3 8 4", "_heights_sampler : register(s8, space4)"),
    ("options", "--hlsl-resource-binding 0xFFFFFFFF 0 6 0", "cbuffer Push : register(b6, space0)"),
    ("options", ROOT_CONSTANTS, "RootConstant_push : register(b0, space9)\n{\n    float4 push_tint : packoffset(c0);"),
    ("options", ROOT_CONSTANTS, "register(b1, space9)\n{\n    float push_bias : packoffset(c0);\n}"),
    ("options", "--hlsl-root-constants 0 24 0 9 --hlsl-auto-binding push", "RootConstant_push\n"),
    ("options", WITH_BASES, "cbuffer SPIRV_Cross_VertexInfo : register(b7, space2)"),
    ("options", "--hlsl-force-storage-buffer-as-uav", "register(u4, space0)"),
    ("options", "--hlsl-storage-buffer-as-uav 0 4", "register(u4, space0)"),
    ("options", "--hlsl-nonwritable-uav-texture-as-srv", "\nTexture2DArray<float4> marks : register(t5, space0)"),
    ("options", "--hlsl-nonwritable-uav-texture-as-srv", "/ int3(1, 1, 6)"),
    ("options", "--set-hlsl-vertex-input-semantic 2 COLOR1", "normal : COLOR1;"),
    ("options", "--set-hlsl-vertex-input-semantic 0 TURN", "turn_1 : TURN_1;"),
    ("options", "--set-hlsl-named-vertex-input-semantic normal TANGENT", "normal : TANGENT;"),
    ("options", "--set-hlsl-vertex-input-semantic 2 A --set-hlsl-named-vertex-input-semantic normal B", "normal : A;"),
    ("options", "--hlsl-flatten-matrix-vertex-input-semantics", "turn_1 : TEXCOORD1;"),
    ("options", "--hlsl-flatten-matrix-vertex-input-semantics --set-hlsl-vertex-input-semantic 1 B", "turn_1 : B;"),
    ("options", "--hlsl-user-semantic", "normal : NORMAL;"),
    ("options", "--hlsl-user-semantic", "{\n    float2 weights[2] : WEIGHT1;\n    float4 gl_Position"),
    ("options", "--hlsl-unpadded-signatures", "{\n    float2 weights[2] : TEXCOORD1;\n    float4 gl_Position"),
    ("structured", "--hlsl-preserve-structured-buffers", "RWStructuredBuffer<Item> items : register(u0, space0)"),
    ("structured", "--hlsl-num-workgroups-binding 3 1", "cbuffer SPIRV_Cross_NumWorkgroups : register(b3, space1)"),
];

#[test]
fn each_flag_shows_in_the_text() {
    for (name, flags, effect) in EFFECTS {
        let without = translate(name, "").unwrap().source;
        let with = translate(name, flags).unwrap().source;
        assert!(with.contains(effect), "{flags} does not give {effect:?}:\n{with}");
        assert!(!without.contains(effect), "{effect:?} needs no {flags}:\n{without}");
    }
}

#[test]
fn options_that_do_not_fit_are_refused() {
    for flags in [
        "--set-hlsl-vertex-input-semantic 2 A;B",
        "--set-hlsl-vertex-input-semantic 2 texcoord1 --hlsl-flatten-matrix-vertex-input-semantics",
        "--hlsl-root-constants 0 22 0 0",
        "--hlsl-root-constants 0 20 0 0",
        "--hlsl-root-constants 0 8 0 0 --hlsl-root-constants 8 24 1 0",
    ] {
        assert_eq!(translate("options", flags).unwrap_err().kind(), ErrorKind::Options, "{flags}");
    }
}

#[test]
fn a_given_register_stays_and_others_make_way() {
    let translation = translate("options", "--hlsl-resource-binding 1 3 4 0").unwrap();
    let slot_at = |binding| translation.slots.iter().find(|slot| slot.binding == Some(binding)).unwrap();
    assert_eq!((slot_at(3).register, slot_at(3).has_moved), (Some(4), false));
    assert_eq!((slot_at(4).register, slot_at(4).has_moved), (Some(0), true));
}

#[test]
fn registers_that_are_kept_may_not_collide() {
    assert!(translate("sets-collide", "--shader-model 50").unwrap().slots.iter().any(|slot| slot.has_moved));
    let error = translate("sets-collide", "--shader-model 50 --keep-bindings").unwrap_err();
    assert!(error.message().starts_with("register u0 is taken"), "{error}");
    let error = translate("options", "--hlsl-resource-binding 1 3 0 0 --hlsl-resource-binding 0 4 0 0").unwrap_err();
    assert!(error.message().starts_with("register t0 is taken"), "{error}");
    assert_eq!(translate("options", "--keep-bindings").unwrap().source, translate("options", "").unwrap().source);
}

#[test]
fn the_translation_says_which_bindings_it_used() {
    let binding = |stage, binding| HlslBinding {
        stage: Some(stage),
        sampler: HlslRegister { register: 1, space: 0 },
        ..HlslBinding::new(HlslDescriptor { set: 1, binding }, HlslRegister { register: 9, space: 0 })
    };
    let of_heights = binding(ExecutionModel::Vertex, 3);
    let mut options = options("");
    options.bindings = vec![of_heights, binding(ExecutionModel::Fragment, 2), binding(ExecutionModel::Vertex, 7)];
    let translation = hlsl(&support::sample("hlsl", "options"), &options).unwrap();
    assert_eq!(translation.used_bindings, [of_heights]);
    assert!(translation.source.contains("register(t9, space0)") && translation.source.contains("register(s1, space0)"));
    assert!(!translation.has_vertex_info && translate("options", WITH_BASES).unwrap().has_vertex_info);
}

#[test]
fn a_mesh_flips_and_maps_its_positions() {
    let source = |flags: &str| translate("mesh", &format!("--shader-model 65 {flags}")).unwrap().source;
    let position = |source: &str| source.lines().find(|line| line.contains(".gl_Position = ")).unwrap().to_owned();
    assert!(!position(&source("")).contains(", -") && position(&source("--flip-vert-y")).contains(", -"));
    assert!(position(&source("--fixup-clipspace")).contains(") * 0.5f"));
}

#[test]
fn the_host_supplies_what_tessellation_and_ray_stages_lack() {
    let tessellator = "--hlsl-patch-domain quads --hlsl-patch-spacing fractional-even --hlsl-patch-winding ccw";
    for (name, flags, expected) in [
        ("hull", tessellator.to_owned(), "[partitioning(\"fractional_even\")]\n[outputtopology(\"triangle_ccw\")]"),
        ("hull", format!("{tessellator} --hlsl-patch-points"), "[outputtopology(\"point\")]"),
        (
            "refuse-fewer-inputs",
            format!("{tessellator} --hlsl-input-control-points 3"),
            "InputPatch<SPIRV_Cross_Input, 3>",
        ),
        ("domain", "--hlsl-output-control-points 10".into(), "OutputPatch<SPIRV_Cross_Input, 10>"),
        ("any-hit", "--hlsl-shader-record-binding 2 5".into(), "cbuffer Material : register(b2, space5)"),
    ] {
        let options = support::with_flags(&flags, |options: &mut HlslOptions| &mut options.common);
        let source = hlsl(&support::sample("hlsl", name), &options).unwrap().source;
        assert!(source.contains(expected), "{flags}:\n{source}");
    }
}
