//! `shaderc_spvc_compile_options_t`: the options of the driver and of every target.

use std::ffi::c_uint;

use spirv_kit::TargetEnv;
use spirv_kit::cross::front::{self, Environment, Optimization, Target};
use spirv_kit::cross::{CommonOptions, GlslOptions, HlslOptions, MslOptions, MslPlatform, ShaderModel};
use spirv_kit::grammar::Family;

use super::{Outcome, Status, fail};
use crate::boundary::{Array, Text, object, setters};

/// A `shaderc_target_env` and a `shaderc_env_version`.
type EnvironmentCode = (c_uint, c_uint);

const VULKAN_1_0: EnvironmentCode = (0, 1 << 22);
/// The bytes that `set_for_fuzzing` takes: one for the driver, and three for the targets.
const FUZZ_BYTES: usize = 4;

#[derive(Clone)]
pub(super) struct Options {
    front: front::Options,
    source: EnvironmentCode,
    target: EnvironmentCode,
    common: CommonOptions,
    glsl: GlslOptions,
    hlsl: HlslOptions,
    /// As the caller gave it, so that a number that is no model fails where a status can say so.
    hlsl_shader_model: Option<u32>,
    msl: MslOptions,
    msl_platform: c_uint,
}

impl Default for Options {
    fn default() -> Self {
        let (front, common, glsl, hlsl, msl) = Default::default();
        Self {
            front,
            source: VULKAN_1_0,
            target: VULKAN_1_0,
            common,
            glsl,
            hlsl,
            hlsl_shader_model: None,
            msl,
            msl_platform: 1,
        }
    }
}

fn code_of(environment: Environment) -> Option<EnvironmentCode> {
    let Environment::Known(env) = environment else { return Some((3, 451)) };
    let (major, minor) = env.api_version();
    match env.family() {
        Family::Vulkan if env != TargetEnv::Vulkan1_1Spirv1_4 => {
            Some((0, c_uint::from(major) << 22 | c_uint::from(minor) << 12))
        }
        Family::OpenGl => Some((1, c_uint::from(major) * 100 + c_uint::from(minor) * 10)),
        _ => None,
    }
}

fn environment((kind, version): EnvironmentCode) -> Outcome<Environment> {
    let code = match kind {
        // The compatibility profile has the rules of the core, and WebGPU has one version.
        2 => (1, version),
        3 => (3, 451),
        _ => (kind, version),
    };
    let found = Environment::all().find(|&known| code_of(known) == Some(code));
    found.map_or_else(|| fail(Status::Configuration, format!("the environment {kind} has no version {version}")), Ok)
}

#[derive(Clone, Copy)]
pub(super) enum Language {
    Glsl,
    Hlsl,
    Msl,
    Vulkan,
}

impl Options {
    pub(super) fn front(&self) -> Outcome<front::Options> {
        let mut front = self.front.clone();
        (front.source_env, front.target_env) = (Some(environment(self.source)?), Some(environment(self.target)?));
        Ok(front)
    }

    pub(super) fn target(&self, language: Language) -> Outcome<Target> {
        let mut target = match language {
            Language::Glsl => Target::Glsl(self.glsl.clone()),
            Language::Hlsl => {
                let mut hlsl = self.hlsl.clone();
                match self.hlsl_shader_model.map(ShaderModel::try_from) {
                    Some(Ok(model)) => hlsl.shader_model = Some(model),
                    Some(Err(error)) => return fail(Status::Configuration, error.to_string()),
                    None => {}
                }
                Target::Hlsl(hlsl)
            }
            Language::Vulkan => Target::Vulkan(Default::default()),
            Language::Msl => {
                let mut msl = self.msl.clone();
                msl.platform = match self.msl_platform {
                    0 => MslPlatform::Ios,
                    1 => MslPlatform::MacOs,
                    other => return fail(Status::Configuration, format!("no platform has the value {other}")),
                };
                Target::Msl(msl)
            }
        };
        *target.common_mut() = self.common.clone();
        Ok(target)
    }

    fn from_fuzz_bytes([first, rest @ ..]: [u8; FUZZ_BYTES]) -> Self {
        let mut options = Self { front: front::Options::from_fuzz_byte(first), ..Self::default() };
        [options.source, options.target] =
            [options.front.source_env, options.front.target_env].map(|env| env.and_then(code_of).unwrap_or(VULKAN_1_0));
        for mut target in
            [Target::Glsl(Default::default()), Target::Hlsl(Default::default()), Target::Msl(Default::default())]
        {
            target.set_from_fuzz_bytes(rest);
            options.common = target.common().clone();
            match target {
                Target::Glsl(glsl) => options.glsl = glsl,
                Target::Hlsl(hlsl) => options.hlsl = hlsl,
                Target::Msl(msl) => {
                    (options.msl_platform, options.msl) = ((msl.platform == MslPlatform::MacOs).into(), msl)
                }
                _ => {}
            }
        }
        options
    }
}

object!(Options: shaderc_spvc_compile_options_create, shaderc_spvc_compile_options_destroy);

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_compile_options_clone(options: Option<&Options>) -> Box<Options> {
    Box::new(options.cloned().unwrap_or_default())
}

setters! { Options:
    shaderc_spvc_compile_options_set_entry_point(name: Text) common.entry_point = name.string().filter(|name| !name.is_empty());
    shaderc_spvc_compile_options_set_remove_unused_variables(on: bool) common.remove_unused_variables = on;
    shaderc_spvc_compile_options_set_emit_line_directives(on: bool) common.line_directives = on;
    shaderc_spvc_compile_options_set_fixup_clipspace(on: bool) common.fixup_clip_space = on;
    shaderc_spvc_compile_options_set_flip_vert_y(on: bool) common.flip_vertex_y = on;
    shaderc_spvc_compile_options_set_robust_buffer_access_pass(on: bool) front.robust_buffer_access = on;
    shaderc_spvc_compile_options_set_validate(on: bool) front.validate = on;
    shaderc_spvc_compile_options_set_optimize(on: bool) front.optimization = if on { Optimization::Light } else { Optimization::None };
    shaderc_spvc_compile_options_set_source_env(env: c_uint, version: c_uint) source = (env, version);
    shaderc_spvc_compile_options_set_target_env(env: c_uint, version: c_uint) target = (env, version);
    shaderc_spvc_compile_options_set_vulkan_semantics(on: bool) glsl.vulkan_semantics = on;
    shaderc_spvc_compile_options_set_separate_shader_objects(on: bool) glsl.separate_shader_objects = on;
    shaderc_spvc_compile_options_set_flatten_ubo(on: bool) glsl.flatten_uniform_buffers = on;
    shaderc_spvc_compile_options_set_glsl_language_version(version: u32) glsl.version = Some(version).filter(|&version| version != 0);
    shaderc_spvc_compile_options_set_flatten_multidimensional_arrays(on: bool) glsl.flatten_multidimensional_arrays = on;
    shaderc_spvc_compile_options_set_es(on: bool) glsl.es = Some(on);
    shaderc_spvc_compile_options_set_glsl_emit_push_constant_as_ubo(on: bool) glsl.push_constants_as_uniform_buffer = on;
    shaderc_spvc_compile_options_set_msl_language_version(version: u32) msl.version = version;
    shaderc_spvc_compile_options_set_msl_swizzle_texture_samples(on: bool) msl.swizzle_texture_samples = on;
    shaderc_spvc_compile_options_set_msl_platform(platform: c_uint) msl_platform = platform;
    shaderc_spvc_compile_options_set_msl_pad_fragment_output(on: bool) msl.pad_fragment_output = on;
    shaderc_spvc_compile_options_set_msl_capture(on: bool) msl.capture_output = on;
    shaderc_spvc_compile_options_set_msl_domain_lower_left(on: bool) msl.domain_lower_left = on;
    shaderc_spvc_compile_options_set_msl_argument_buffers(on: bool) msl.argument_buffers = on;
    shaderc_spvc_compile_options_set_msl_enable_point_size_builtin(on: bool) msl.point_size_built_in = on;
    shaderc_spvc_compile_options_set_msl_buffer_size_buffer_index(index: u32) msl.buffer_size_buffer_index = index;
    shaderc_spvc_compile_options_set_hlsl_shader_model(model: u32) hlsl_shader_model = Some(model);
    shaderc_spvc_compile_options_set_hlsl_point_size_compat(on: bool) hlsl.point_size_compat = on;
    shaderc_spvc_compile_options_set_hlsl_point_coord_compat(on: bool) hlsl.point_coord_compat = on;
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_compile_options_set_msl_discrete_descriptor_sets(
    options: Option<&mut Options>,
    sets: Array<u32>,
    count: usize,
) {
    // SAFETY: `count` is the array's own.
    if let Some((options, sets)) = options.zip(unsafe { sets.items(count) }) {
        options.msl.discrete_descriptor_sets = sets.to_vec();
    }
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_compile_options_set_for_fuzzing(
    options: Option<&mut Options>,
    data: Array<u8>,
    size: usize,
) -> usize {
    // SAFETY: `size` is the array's own.
    let Some((options, &bytes)) = options.zip(unsafe { data.items(size) }.and_then(<[u8]>::first_chunk)) else {
        return 0;
    };
    *options = Options::from_fuzz_bytes(bytes);
    FUZZ_BYTES
}
