//! The languages that the front end emits.

use spirv_kit_ir::Module;

use super::{Result, vulkan};
use crate::{CommonOptions, GlslOptions, HlslOptions, MslOptions, MslPlatform, Translation};

/// Versions that differ in what they can say, and whether each is ES.
const GLSL_VERSIONS: [(u32, bool); 8] =
    [(100, true), (300, true), (310, true), (120, false), (150, false), (330, false), (430, false), (460, false)];
const MSL_VERSIONS: [u32; 8] = [10200, 20000, 20100, 20200, 20400, 30000, 30100, 30200];

const SHADER_MODELS: [u32; 8] = [30, 40, 50, 51, 60, 62, 65, 68];

/// A language, with its options.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// GLSL, ESSL or Vulkan GLSL.
    Glsl(GlslOptions),
    /// HLSL.
    Hlsl(HlslOptions),
    /// The Metal Shading Language.
    Msl(MslOptions),
    /// SPIR-V. Only the choice of an entry point, which removes the others, and the removal of unused variables apply.
    Vulkan(CommonOptions),
}

/// What the front end emits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// Source text.
    Text(Translation),
    /// The words of a SPIR-V binary.
    Binary(Vec<u32>),
}

impl Target {
    /// The options that every target has.
    pub fn common(&self) -> &CommonOptions {
        match self {
            Self::Glsl(options) => &options.common,
            Self::Hlsl(options) => &options.common,
            Self::Msl(options) => &options.common,
            Self::Vulkan(common) => common,
        }
    }

    /// The options that every target has, to change.
    pub fn common_mut(&mut self) -> &mut CommonOptions {
        match self {
            Self::Glsl(options) => &mut options.common,
            Self::Hlsl(options) => &mut options.common,
            Self::Msl(options) => &mut options.common,
            Self::Vulkan(common) => common,
        }
    }

    /// Sets the options as a fuzzer's bytes choose them. Every value gives options that work.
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
                options.enable_16bit_types &= options.shader_model >= 62;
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
            Self::Vulkan(_) => {}
        }
    }

    pub(super) fn emit(&self, module: &Module) -> Result<Output> {
        Ok(match self {
            Self::Glsl(options) => Output::Text(crate::glsl(module, options)?),
            Self::Hlsl(options) => Output::Text(crate::hlsl(module, options)?),
            Self::Msl(options) => Output::Text(crate::msl(module, options)?),
            Self::Vulkan(options) => Output::Binary(vulkan::emit(module, options)?),
        })
    }
}

pub(super) fn chooses_entry_point(options: &CommonOptions) -> bool {
    options.entry_point.is_some() || options.stage.is_some()
}

impl Output {
    /// The source text, unless this is a binary.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(translation) => Some(&translation.source),
            Self::Binary(_) => None,
        }
    }

    /// The words, unless this is text.
    pub fn words(&self) -> Option<&[u32]> {
        match self {
            Self::Text(_) => None,
            Self::Binary(words) => Some(words),
        }
    }

    /// What a file of it holds.
    pub fn into_bytes(self) -> Vec<u8> {
        match self {
            Self::Text(translation) => translation.source.into_bytes(),
            Self::Binary(words) => words.into_iter().flat_map(u32::to_ne_bytes).collect(),
        }
    }
}
