//! The WGSL target's result type, options and limits. Its text is tested by the snapshots in test-data/wgsl.

mod support;

use spirv_kit_cross::{
    Error, ErrorKind, WgslBufferType, WgslLayout, WgslOptions, WgslPart, WgslPlace, WgslSamplerType, WgslTranslation,
    wgsl,
};

fn options(flags: &str) -> WgslOptions {
    support::with_flags(flags, |options: &mut WgslOptions| &mut options.common)
}

fn translate(name: &str, flags: &str) -> Result<WgslTranslation, Error> {
    wgsl(&support::sample("wgsl", name), &options(flags))
}

fn places(translation: &WgslTranslation) -> Vec<(&str, u32, u32)> {
    translation.bindings.iter().map(|own| (&*own.name, own.place.group, own.place.binding)).collect()
}

#[test]
fn samplers_and_push_constants_have_places_of_their_own() {
    let usual = translate("bindings", "").unwrap();
    assert_eq!(places(&usual), [("camera", 0, 0), ("push", 0, 999), ("albedo", 1, 2), ("albedo_sampler", 1, 502)]);
    assert!(usual.bindings.iter().all(|binding| !binding.has_moved));
    let sampler = &usual.bindings[3];
    assert_eq!((sampler.part, sampler.source), (WgslPart::Sampler, Some(WgslPlace { group: 1, binding: 2 })));
    assert_eq!(sampler.layout, WgslLayout::Sampler(WgslSamplerType::Filtering));
    assert_eq!(usual.bindings[0].layout, WgslLayout::Buffer { ty: WgslBufferType::Uniform, min_binding_size: 80 });

    let chosen = translate("bindings", "--wgsl-sampler-binding-offset 1 --wgsl-push-constant-binding 2 0").unwrap();
    assert_eq!(places(&chosen), [("camera", 0, 0), ("albedo", 1, 2), ("albedo_sampler", 1, 3), ("push", 2, 0)]);
}

#[test]
fn what_is_added_gives_way_to_the_modules_own_resources() {
    let crowded = translate("bindings", "--wgsl-sampler-binding-offset 0 --wgsl-push-constant-binding 0 0").unwrap();
    assert_eq!(places(&crowded), [("camera", 0, 0), ("push", 0, 750), ("albedo", 1, 2), ("albedo_sampler", 1, 750)]);
    assert_eq!(Vec::from_iter(crowded.bindings.iter().map(|binding| binding.has_moved)), [false, true, false, true]);
}

#[test]
fn a_stage_keeps_clear_of_what_another_claims() {
    let other = translate("bindings", "").unwrap();
    let mut options = options("--wgsl-push-constant-binding 1 2");
    options.common.pipeline_claims = other.claims;
    let own = wgsl(&support::sample("wgsl", "immediates"), &options).unwrap();
    assert_eq!(places(&own), [("push", 1, 750)]);
}

#[test]
fn immediate_data_has_a_size_and_no_binding() {
    let translation = translate("immediates", "--wgsl-immediate-push-constants").unwrap();
    assert_eq!((translation.bindings.len(), translation.immediate_size), (0, 48));
    assert_eq!(translation.language_features, ["immediate_address_space"]);
}

#[test]
fn a_given_value_is_read_as_the_constants_type() {
    let ids = |translation: &WgslTranslation| Vec::from_iter(translation.overrides.iter().map(|own| own.id));
    assert_eq!(ids(&translate("overrides", "").unwrap()), [0, 2, 3, 4, 70000]);
    let fixed = translate("overrides", "--wgsl-constant 1 9 --wgsl-constant 2 0.25 --wgsl-constant 3 false").unwrap();
    assert_eq!(ids(&fixed), [0, 4, 70000]);
    for expected in ["array<f32, 18>", "SCALE: f32 = 0.25", "ENABLED: bool = false"] {
        assert!(fixed.source.contains(expected), "{expected} is not in {}", fixed.source);
    }
    for flags in ["--wgsl-constant 1 0.5", "--wgsl-constant 3 yes", "--wgsl-constant 2 1);"] {
        assert_eq!(translate("overrides", flags).unwrap_err().kind(), ErrorKind::Options, "{flags}");
    }
}

#[test]
fn every_float_reads_back_through_a_double() {
    let mut random = fastrand::Rng::with_seed(3);
    let edges = [f32::MAX.to_bits(), 1, 0x8000_0000, 0x15AE_43FD];
    for bits in edges.into_iter().chain((0..300).map(|_| random.u32(..0x7F80_0000))) {
        let module = support::module(&format!(
            "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Fragment %main \"main\" %out
             OpExecutionMode %main OriginUpperLeft OpName %out \"out\" OpDecorate %out Location 0
             %void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32
             %value = OpConstant %float !{bits} %pointer = OpTypePointer Output %float %out = OpVariable %pointer Output
             %main = OpFunction %void None %action %entry = OpLabel OpStore %out %value OpReturn OpFunctionEnd"
        ));
        let source = wgsl(&module, &Default::default()).unwrap().source;
        let (_, rest) = source.split_once("out = ").unwrap();
        let read: f64 = rest.split(';').next().unwrap().parse().unwrap();
        assert!((read as f32).to_bits() == bits && read <= f32::MAX.into(), "{bits:#x} is written as {read}");
    }
}

#[test]
fn damaged_modules_give_text_or_an_error() {
    for folder in ["wgsl", "wgsl/runs", "glsl"] {
        support::survives_damage(folder, |module, random| {
            let mut options = WgslOptions::default();
            options.point_size_compat = random.bool();
            options.immediate_push_constants = random.bool();
            wgsl(module, &options).is_ok()
        });
    }
}
