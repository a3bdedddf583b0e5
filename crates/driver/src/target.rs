//! The languages that the driver emits.

use spirv_kit_ir::Module;

use crate::{Result, VulkanOptions, vulkan};
use spirv_kit_cross::{
    CommonOptions, GlslOptions, GlslTranslation, HlslOptions, HlslTranslation, MslOptions, MslTranslation, ShaderModel,
    SlotClaims, TreeDump, WgslOptions, WgslTranslation,
};

/// A language, with its options.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// GLSL, ESSL or Vulkan GLSL.
    Glsl(GlslOptions),
    /// HLSL.
    Hlsl(HlslOptions),
    /// The Metal Shading Language.
    Msl(MslOptions),
    /// WGSL, for WebGPU.
    Wgsl(WgslOptions),
    /// SPIR-V.
    Vulkan(VulkanOptions),
}

/// What the driver emits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Output {
    /// GLSL, ESSL or Vulkan GLSL.
    Glsl(GlslTranslation),
    /// HLSL.
    Hlsl(HlslTranslation),
    /// The Metal Shading Language.
    Msl(MslTranslation),
    /// WGSL, for WebGPU.
    Wgsl(WgslTranslation),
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
            Self::Wgsl(options) => &options.common,
            Self::Vulkan(options) => &options.common,
        }
    }

    /// The options that every target has, to change.
    pub fn common_mut(&mut self) -> &mut CommonOptions {
        match self {
            Self::Glsl(options) => &mut options.common,
            Self::Hlsl(options) => &mut options.common,
            Self::Msl(options) => &mut options.common,
            Self::Wgsl(options) => &mut options.common,
            Self::Vulkan(options) => &mut options.common,
        }
    }

    /// Keeps to SPIRV-Cross's conventions where ours differ, for a host that never asks what was moved or renamed: no
    /// slot moves, the values between stages keep their names, blocks have its names, and HLSL is for model 3.0 unless
    /// another is chosen.
    pub fn follow_spirv_cross(&mut self) {
        self.common_mut().keep_bindings = true;
        match self {
            Self::Glsl(options) => {
                options.keep_varying_names = true;
                options.name_blocks_after_variables = true;
            }
            Self::Hlsl(options) => _ = options.shader_model.get_or_insert(ShaderModel::V3_0),
            Self::Msl(_) | Self::Wgsl(_) | Self::Vulkan(_) => {}
        }
    }

    pub(crate) fn emit(&self, module: &Module) -> Result<Output> {
        Ok(match self {
            Self::Glsl(options) => Output::Glsl(spirv_kit_cross::glsl(module, options)?),
            Self::Hlsl(options) => Output::Hlsl(spirv_kit_cross::hlsl(module, options)?),
            Self::Msl(options) => Output::Msl(spirv_kit_cross::msl(module, options)?),
            Self::Wgsl(options) => Output::Wgsl(spirv_kit_cross::wgsl(module, options)?),
            Self::Vulkan(options) => Output::Binary(vulkan::emit(module, &options.common)?),
        })
    }
}

pub(crate) fn chooses_entry_point(options: &CommonOptions) -> bool {
    options.entry_point.is_some() || options.stage.is_some()
}

impl Output {
    /// The source text, unless this is a binary.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Glsl(translation) => Some(&translation.source),
            Self::Hlsl(translation) => Some(&translation.source),
            Self::Msl(translation) => Some(&translation.source),
            Self::Wgsl(translation) => Some(&translation.source),
            Self::Binary(_) => None,
        }
    }

    /// The words, unless this is text.
    pub fn words(&self) -> Option<&[u32]> {
        match self {
            Self::Binary(words) => Some(words),
            _ => None,
        }
    }

    pub(crate) fn claims(&self) -> Option<&SlotClaims> {
        match self {
            Self::Glsl(translation) => Some(&translation.claims),
            Self::Hlsl(translation) => Some(&translation.claims),
            Self::Msl(translation) => Some(&translation.claims),
            Self::Wgsl(translation) => Some(&translation.claims),
            Self::Binary(_) => None,
        }
    }

    /// The translator's tree after each step, if [`CommonOptions::dump_tree`] asked for that.
    pub fn tree_dumps(&self) -> &[TreeDump] {
        match self {
            Self::Glsl(translation) => &translation.tree_dumps,
            Self::Hlsl(translation) => &translation.tree_dumps,
            Self::Msl(translation) => &translation.tree_dumps,
            Self::Wgsl(translation) => &translation.tree_dumps,
            Self::Binary(_) => &[],
        }
    }

    /// What a file of it holds.
    pub fn into_bytes(self) -> Vec<u8> {
        match self {
            Self::Glsl(translation) => translation.source.into_bytes(),
            Self::Hlsl(translation) => translation.source.into_bytes(),
            Self::Msl(translation) => translation.source.into_bytes(),
            Self::Wgsl(translation) => translation.source.into_bytes(),
            Self::Binary(words) => words.into_iter().flat_map(u32::to_ne_bytes).collect(),
        }
    }
}
