//! Each option of the GLSL target, and each that all targets share, has its effect on the text.

#[allow(dead_code)]
mod support;

use spirv_kit_cross::{Error, ErrorKind, GlslOptions, HlslOptions, MslOptions, glsl, hlsl, msl};
use spirv_kit_ir::Module;
use support::with_flags;

fn glsl_options(flags: &str) -> GlslOptions {
    with_flags(flags, |options: &mut GlslOptions| &mut options.common)
}

fn to_glsl(module: &Module, flags: &str) -> Result<String, Error> {
    Ok(glsl(module, &glsl_options(flags))?.source)
}

fn sample(name: &str) -> Module {
    support::sample("glsl", name)
}

/// The flags of a target, one more, and what only that makes the text say.
const EFFECTS: &[(&str, &str, &str)] = &[
    ("--version 450", "--force-zero-initialized-variables", "vec4 sum = vec4(0.0);"),
    ("--version 450", "--force-zero-initialized-variables", "float weights[2] = float[2](0.0, 0.0);"),
    ("--version 450", "--force-zero-initialized-variables", "float bias = 0.0;"),
    ("--version 450", "--relax-nan-checks", "min(uv.x, uv.y)"),
    ("--version 450", "--force-temporary", " = texelFetch("),
    ("--version 450", "--use-entry-point-name", "void shade()"),
    ("--version 450", "--header-line #pragma", "#version 450\n#pragma\n"),
    ("--version 450", "--extension GL_ARB_own", "#extension GL_ARB_own : require"),
    ("--version 450", "--glsl-emit-ubo-as-plain-uniforms", "uniform Scene scene;"),
    ("--version 450", "--glsl-enable-row-major-load-workaround", "spvWorkaroundRowMajor(scene.tint)"),
    ("--version 450", "--glsl-force-flattened-io-blocks", "in vec4 light_colour;"),
    (
        "--version 450",
        "--combined-samplers-inherit-bindings",
        "binding = 3) uniform sampler2D SPIRV_Cross_Combinedalbedonear;",
    ),
    (
        "--version 450",
        "--combined-samplers-inherit-bindings",
        "binding = 0) uniform sampler2D SPIRV_Cross_Combinedalbedofar;",
    ),
    ("--version 450", "--remap-variable-type video samplerExternalOES", "uniform samplerExternalOES video;"),
    ("--version 450", "--remap below gl_LastFragDepthARM 1", "vec4(gl_LastFragDepthARM, 0.0, 0.0, 1.0)"),
    ("--version 450", "--remap uv gl_PointCoord 2", "gl_PointCoord.x"),
    ("--version 310 --es", "--glsl-default-float-precision mediump", "precision mediump float;"),
    ("--version 310 --es", "--glsl-default-float-precision mediump", "in highp vec2 uv;"),
    ("--version 310 --es", "--glsl-default-int-precision lowp", "precision lowp int;"),
    ("--version 310 --es", "--glsl-remap-ext-framebuffer-fetch 0 0", "inout vec4 colour;"),
    ("--version 310 --es", "--glsl-remap-ext-framebuffer-fetch 0 0", "{\n    below = colour;\n"),
    (
        "--version 310 --es --glsl-remap-ext-framebuffer-fetch 0 0",
        "--glsl-ext-framebuffer-fetch-noncoherent",
        "noncoherent) inout vec4 colour;",
    ),
    ("--version 310 --es", "--pls-in rg16f below", "_PLSIn\n{\n    layout(rg16f) highp vec2 below;\n};"),
    ("--version 310 --es", "--pls-out rgba8 colour", "_PLSOut\n{\n    layout(rgba8) highp vec4 colour;\n};"),
    (
        "--vulkan-semantics",
        "--vulkan-glsl-disable-ext-samplerless-texture-functions",
        "texelFetch(sampler2D(albedo, SPIRV_Cross_DummySampler)",
    ),
    (
        "--vulkan-semantics",
        "--vulkan-glsl-disable-ext-samplerless-texture-functions",
        "binding = 1) uniform sampler SPIRV_Cross_DummySampler;",
    ),
];

#[test]
fn each_flag_shows_in_the_text() {
    let module = sample("options");
    for (target, flag, effect) in EFFECTS {
        let without = to_glsl(&module, target).unwrap();
        let with = to_glsl(&module, &format!("{target} {flag}")).unwrap();
        assert!(with.contains(effect), "{flag} does not give {effect:?}:\n{with}");
        assert!(!without.contains(effect), "{effect:?} needs no {flag}:\n{without}");
    }
}

#[test]
fn options_that_do_not_fit_are_refused() {
    let module = sample("options");
    for flags in [
        "--extension a;b",
        "--remap uv 1x 2",
        "--remap below depth 5",
        "--remap-variable-type video a*",
        "--vulkan-semantics --glsl-remap-ext-framebuffer-fetch 0 0",
        "--version 310 --es --glsl-remap-ext-framebuffer-fetch 0 5",
        "--version 310 --es --pls-out rgb7 colour",
        "--version 310 --es --pls-out r32ui colour",
    ] {
        assert_eq!(to_glsl(&module, flags).unwrap_err().kind(), ErrorKind::Options, "{flags}");
    }
    for flags in ["--vulkan-semantics --flatten-ubo", "--vulkan-semantics --glsl-emit-ubo-as-plain-uniforms"] {
        assert_eq!(to_glsl(&module, flags).unwrap_err().kind(), ErrorKind::Unsupported, "{flags}");
    }
}

#[test]
fn one_block_is_flattened_and_the_final_names_are_listed() {
    let module = sample("options");
    let mut options = glsl_options("--version 450 --extension GL_ARB_own");
    options.common.list_names = true;
    let translation = glsl(&module, &options).unwrap();
    assert_eq!(translation.extensions, ["GL_ARB_own"]);
    let scene = translation.names.iter().find(|named| named.name == "scene").unwrap();
    assert_eq!(scene.type_name.as_deref(), Some("Scene"));
    options.common.flattened_blocks.push(scene.id);
    assert!(glsl(&module, &options).unwrap().source.contains("uniform vec4 Scene[4];"));
}

#[test]
fn the_first_instance_can_be_taken_for_zero() {
    let module = sample("base-instance");
    assert!(to_glsl(&module, "--version 330").unwrap().contains("gl_InstanceID + SPIRV_Cross_BaseInstance"));
    assert!(!to_glsl(&module, "--version 330 --no-support-nonzero-baseinstance").unwrap().contains("BaseInstance"));
}

#[test]
fn a_heap_can_have_a_binding_and_needs_vulkan() {
    let module = sample("descriptor-heap");
    let mapped = to_glsl(&module, "--vulkan-semantics --version 460 --glsl-descriptor-heap-set-binding 1 2").unwrap();
    assert!(mapped.contains("set = 1, binding = 2") && !mapped.contains("descriptor_heap"), "{mapped}");
    assert_eq!(to_glsl(&module, "--version 460").unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn the_shared_options_reach_hlsl_and_metal() {
    let module = sample("options");
    let to_hlsl =
        |flags: &str| hlsl(&module, &with_flags(flags, |options: &mut HlslOptions| &mut options.common)).unwrap();
    let to_msl =
        |flags: &str| msl(&module, &with_flags(flags, |options: &mut MslOptions| &mut options.common)).unwrap();
    assert_eq!(to_hlsl("").entry_point, "main");
    let named = to_hlsl("--use-entry-point-name --header-line #pragma");
    assert!(named.entry_point == "shade" && named.source.starts_with("#pragma\n") && named.source.contains(" shade("));
    assert!(to_msl("--header-line #pragma").source.contains(">\n#pragma\n"));
    assert!(to_hlsl("--force-zero-initialized-variables").source.contains("float bias = 0.0"));
    assert!(to_msl("--force-zero-initialized-variables").source.contains("float4 sum = float4(0.0"));
    assert!(to_msl("").source.contains("fmin(") && !to_msl("--relax-nan-checks").source.contains("precise::fmin("));
}

#[test]
fn a_library_is_its_exported_functions() {
    let module = sample("library");
    let source = hlsl(&module, &Default::default()).unwrap().source;
    assert!(source.contains("float twice(float x)") && !source.contains("main"), "{source}");
    assert_eq!(msl(&module, &Default::default()).unwrap_err().kind(), ErrorKind::Options);
}

#[test]
fn untyped_pointers_reach_every_target() {
    let module = sample("untyped-pointers");
    let source = hlsl(&module, &Default::default()).unwrap().source;
    assert!(source.contains("InterlockedAdd(4"), "{source}");
    assert!(msl(&module, &Default::default()).unwrap().source.contains("atomic_fetch_add_explicit"));
}

#[test]
fn a_block_that_becomes_a_plain_uniform_keeps_its_location() {
    let source = include_str!("../../../test-data/glsl/options.spvasm");
    let module = support::module(&source.replace("OpDecorate %scene Binding 0", "OpDecorate %scene Location 3"));
    let text = |version: u32| to_glsl(&module, &format!("--version {version} --glsl-emit-ubo-as-plain-uniforms"));
    assert!(text(430).unwrap().contains("\nlayout(location = 3) uniform Scene scene;"));
    assert!(text(420).unwrap().contains("\nuniform Scene scene;"));
}
