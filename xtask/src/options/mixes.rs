//! Random mixes of SPIRV-Cross's flags.

use fastrand::Rng;

use super::interface::Language;

/// The ways to choose a language, each with the list of the manifest that has modules for it.
const TARGETS: &[(Language, &str, &str)] = &[
    (Language::Glsl, "vulkan-glsl", "-V --version 460 --no-es"),
    (Language::Glsl, "glsl450", "--version 450 --no-es"),
    (Language::Glsl, "glsl330", "--version 330 --no-es"),
    (Language::Glsl, "essl310", "--version 310 --es"),
    (Language::Hlsl, "hlsl50", "--hlsl --hlsl-enable-compat --shader-model 50"),
    (Language::Hlsl, "hlsl50", "--hlsl --hlsl-enable-compat --shader-model 51"),
    (Language::Hlsl, "hlsl65", "--hlsl --hlsl-enable-compat --shader-model 65"),
    (Language::Msl, "msl30", "--msl --msl-version 20100"),
    (Language::Msl, "msl30", "--msl --msl-version 20400"),
    (Language::Msl, "msl30", "--msl --msl-version 30000"),
    (Language::Msl, "msl30", "--msl --msl-version 30200"),
    (Language::Msl, "msl30", "--msl --msl-ios --msl-version 20400"),
];

// In these lists `#` stands for a small number.

const COMMON: &[&str] = &[
    "--emit-line-directives",
    "--fixup-clipspace",
    "--flip-vert-y",
    "--force-temporary",
    "--force-zero-initialized-variables",
    "--relax-nan-checks",
    "--remove-unused-variables",
    "--disable-storage-image-qualifier-deduction",
    "--rename-interface-variable in # renamed_input",
    "--rename-interface-variable out # renamed_output",
    "--mask-stage-output-location # 0",
    "--mask-stage-output-builtin PointSize",
];

const GLSL: &[&str] = &[
    "--combined-samplers-inherit-bindings",
    "--extension GL_ARB_separate_shader_objects",
    "--flatten-multidimensional-arrays",
    "--flatten-ubo",
    "--glsl-emit-push-constant-as-ubo",
    "--glsl-emit-ubo-as-plain-uniforms",
    "--glsl-force-flattened-io-blocks",
    "--glsl-remap-ext-framebuffer-fetch 0 0",
    "--no-420pack-extension",
    "--no-support-nonzero-baseinstance",
    "--separate-shader-objects",
    "--vulkan-glsl-disable-ext-samplerless-texture-functions",
];

const HLSL: &[&str] = &[
    "--flatten-ubo",
    "--hlsl-auto-binding all",
    "--hlsl-auto-binding cbv",
    "--hlsl-auto-binding push",
    "--hlsl-auto-binding sampler",
    "--hlsl-auto-binding srv",
    "--hlsl-auto-binding uav",
    "--hlsl-basevertex-baseinstance-binding 9 #",
    "--hlsl-flatten-matrix-vertex-input-semantics",
    "--hlsl-force-storage-buffer-as-uav",
    "--hlsl-nonwritable-uav-texture-as-srv",
    "--hlsl-preserve-structured-buffers",
    "--hlsl-support-nonzero-basevertex-baseinstance",
    "--hlsl-user-semantic",
    "--set-hlsl-vertex-input-semantic # NORMAL",
];

const MSL: &[&str] = &[
    "--msl-add-shader-input # any32 4 vertex",
    "--msl-add-shader-output # any32 4 vertex",
    "--msl-additional-fixed-sample-mask 5",
    "--msl-agx-manual-cube-grad-fixup",
    "--msl-argument-buffers",
    "--msl-argument-buffers --msl-argument-buffer-tier 1",
    "--msl-argument-buffers --msl-argument-buffer-tier 1 --msl-device-argument-buffer #",
    "--msl-argument-buffers --msl-discrete-descriptor-set #",
    "--msl-argument-buffers --msl-dynamic-buffer 0 #",
    "--msl-argument-buffers --msl-force-active-argument-buffer-resources",
    "--msl-argument-buffers --msl-inline-uniform-block 0 #",
    "--msl-arrayed-subpass-input",
    "--msl-auto-disable-rasterization",
    "--msl-capture-output",
    "--msl-check-discarded-frag-stores",
    "--msl-combined-sampler-suffix Sampler",
    "--msl-decoration-binding",
    "--msl-default-point-size 2.0",
    "--msl-disable-frag-depth-builtin",
    "--msl-disable-frag-stencil-ref-builtin",
    "--msl-disable-rasterization",
    "--msl-dispatch-base",
    "--msl-domain-lower-left",
    "--msl-emulate-cube-array",
    "--msl-emulate-reversed-depth-viewport",
    "--msl-emulate-subgroups",
    "--msl-enable-frag-output-mask #",
    "--msl-fixed-subgroup-size 32",
    "--msl-force-frag-with-side-effects-execution",
    "--msl-force-native-arrays",
    "--msl-force-sample-rate-shading",
    "--msl-framebuffer-fetch",
    "--msl-input-attachment-is-ds-attachment",
    "--msl-invariant-float-math",
    "--msl-ios-use-simdgroup-functions",
    "--msl-multi-patch-workgroup",
    "--msl-multiview",
    "--msl-multiview --msl-multiview-no-layered-rendering",
    "--msl-no-clip-distance-user-varying",
    "--msl-no-manual-helper-invocation-updates",
    "--msl-no-readwrite-texture-fences",
    "--msl-pad-fragment-output",
    "--msl-r32ui-linear-texture-align 16",
    "--msl-r32ui-linear-texture-align-constant-id 77",
    "--msl-raw-buffer-tese-input",
    "--msl-replace-recursive-inputs",
    "--msl-runtime-array-rich-descriptor",
    "--msl-sample-dref-lod-array-as-grad",
    "--msl-swizzle-texture-samples",
    "--msl-texture-1d-as-2d",
    "--msl-texture-buffer-native",
    "--msl-vertex-for-tessellation",
    "--msl-view-index-from-device-index",
];

/// A target's flags and one to four more, with the list of the manifest to take a module from.
pub(super) fn draw(random: &mut Rng) -> (Vec<String>, &'static str) {
    let (language, list, target) = TARGETS[random.usize(..TARGETS.len())];
    let own = match language {
        Language::Glsl => GLSL,
        Language::Hlsl => HLSL,
        Language::Msl => MSL,
    };
    let count = random.usize(1..=4);
    let mut line = target.to_owned();
    for flags in random.choose_multiple(own.iter().chain(COMMON), count) {
        line += " ";
        line += &flags.replace('#', &random.u32(..3).to_string());
    }
    (line.split(' ').map(str::to_owned).collect(), list)
}
