//! The languages that the front end emits.

use spirv_kit_ir::Module;

use super::{Result, VulkanOptions, vulkan};
use crate::{CommonOptions, GlslOptions, HlslOptions, MslOptions, Translation};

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
    /// SPIR-V.
    Vulkan(VulkanOptions),
}

/// What the front end emits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
            Self::Vulkan(options) => &options.common,
        }
    }

    /// The options that every target has, to change.
    pub fn common_mut(&mut self) -> &mut CommonOptions {
        match self {
            Self::Glsl(options) => &mut options.common,
            Self::Hlsl(options) => &mut options.common,
            Self::Msl(options) => &mut options.common,
            Self::Vulkan(options) => &mut options.common,
        }
    }

    pub(super) fn emit(&self, module: &Module) -> Result<Output> {
        Ok(match self {
            Self::Glsl(options) => Output::Text(crate::glsl(module, options)?),
            Self::Hlsl(options) => Output::Text(crate::hlsl(module, options)?),
            Self::Msl(options) => Output::Text(crate::msl(module, options)?),
            Self::Vulkan(options) => Output::Binary(vulkan::emit(module, &options.common)?),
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
