//! Options that a fuzzer's bytes choose, as `shaderc_spvc_compile_options_set_for_fuzzing` offers them to C.

use spirv_kit_grammar::TargetEnv;

use crate::{Environment, Optimization, Options, Target};
use spirv_kit_cross::{MslPlatform, ShaderModel};

/// Versions that differ in what they can say, and whether each is ES.
const GLSL_VERSIONS: [(u32, bool); 8] =
    [(100, true), (300, true), (310, true), (120, false), (150, false), (330, false), (430, false), (460, false)];
const MSL_VERSIONS: [u32; 8] = [10200, 20000, 20100, 20200, 20400, 30000, 30100, 30200];

const SHADER_MODELS: [Option<ShaderModel>; 9] = {
    use ShaderModel::{V3_0, V4_0, V5_0, V5_1, V6_0, V6_2, V6_5, V6_8};
    [Some(V3_0), Some(V4_0), Some(V5_0), Some(V5_1), Some(V6_0), Some(V6_2), Some(V6_5), Some(V6_8), None]
};

impl Options {
    /// Options as a fuzzer's byte chooses them. Every value gives options that work, and validation stays on.
    ///
    /// Which byte gives which options may change between releases.
    pub fn from_fuzz_byte(byte: u8) -> Self {
        let vulkan = Environment::Known(TargetEnv::Vulkan1_1);
        let web = Environment::WebGpu;
        let pairs = [[None; 2], [Some(vulkan); 2], [Some(vulkan), Some(web)], [Some(web), Some(vulkan)]];
        let levels = [Optimization::None, Optimization::Light, Optimization::Performance, Optimization::Size];
        let [source_env, target_env] = pairs[usize::from(byte & 3)];
        let optimization = levels[usize::from(byte >> 2 & 3)];
        Self { source_env, target_env, optimization, robust_buffer_access: byte & 16 != 0, ..Self::default() }
    }
}

impl Target {
    /// Sets the options as a fuzzer's bytes choose them. Every value gives options that work.
    ///
    /// The bytes choose the options of all languages, the version, and the switches of this language.
    pub fn set_from_fuzz_bytes(&mut self, [shared, version, switches]: [u8; 3]) {
        let bits = |byte: u8| -> [bool; 8] { std::array::from_fn(|index| byte >> index & 1 != 0) };
        let common = self.common_mut();
        [common.remove_unused_variables, common.line_directives, common.flip_vertex_y, common.fixup_clip_space, ..] =
            bits(shared);
        match self {
            Self::Glsl(options) => {
                let (number, es) = GLSL_VERSIONS[usize::from(version) % GLSL_VERSIONS.len()];
                (options.version, options.es) = (Some(number), Some(es));
                [
                    options.vulkan_semantics,
                    options.separate_shader_objects,
                    options.flatten_uniform_buffers,
                    options.flatten_multidimensional_arrays,
                    options.push_constants_as_uniform_buffer,
                    ..,
                ] = bits(switches);
                options.vulkan_semantics &= number >= 310;
            }
            Self::Hlsl(options) => {
                options.shader_model = SHADER_MODELS[usize::from(version) % SHADER_MODELS.len()];
                [
                    options.point_size_compat,
                    options.point_coord_compat,
                    options.enable_16bit_types,
                    options.force_storage_buffer_as_uav,
                    options.nonzero_base_vertex_and_instance,
                    ..,
                ] = bits(switches);
                options.enable_16bit_types &= options.shader_model >= Some(ShaderModel::V6_2);
            }
            Self::Msl(options) => {
                options.version = MSL_VERSIONS[usize::from(version) % MSL_VERSIONS.len()];
                let is_ios;
                [
                    is_ios,
                    options.argument_buffers,
                    options.swizzle_texture_samples,
                    options.pad_fragment_output,
                    options.capture_output,
                    options.domain_lower_left,
                    options.point_size_built_in,
                    ..,
                ] = bits(switches);
                options.platform = if is_ios { MslPlatform::Ios } else { MslPlatform::MacOs };
                options.argument_buffers &= options.version >= 20000;
            }
            Self::Wgsl(options) => [options.immediate_push_constants, options.point_size_compat, ..] = bits(switches),
            Self::Vulkan(_) => {}
        }
    }
}
