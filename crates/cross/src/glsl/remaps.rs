//! The values of the options by which a host changes what a variable is.

use crate::error::Result;
use crate::options::values::{FromOperands, Operands};

/// A precision of ESSL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum GlslPrecision {
    /// `lowp`
    Low,
    /// `mediump`
    Medium,
    /// `highp`
    #[default]
    High,
}

impl GlslPrecision {
    pub(super) fn keyword(self) -> &'static str {
        match self {
            Self::Low => "lowp",
            Self::Medium => "mediump",
            Self::High => "highp",
        }
    }
}

impl FromOperands for GlslPrecision {
    /// The C interface asks whether it is `highp`.
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        operands.choice(&[Self::Medium, Self::High, Self::Low].map(|precision| (precision.keyword(), precision)))
    }
}

/// A subpass input that is the colour attachment that the shader also writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GlslFramebufferFetch {
    /// The `InputAttachmentIndex` of the subpass input.
    pub attachment: u32,
    /// The location of the output.
    pub location: u32,
    /// Whether it sees what earlier fragments wrote without a barrier.
    pub is_coherent: bool,
}

impl FromOperands for GlslFramebufferFetch {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(Self { attachment: operands.read()?, location: operands.read()?, is_coherent: true })
    }
}

/// A member of a block of `GL_EXT_shader_pixel_local_storage`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GlslPixelLocal {
    /// The layout qualifier of its format, such as `rgba8`.
    pub format: String,
    /// The name of the module's variable.
    pub name: String,
}

impl FromOperands for GlslPixelLocal {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(Self { format: operands.read()?, name: operands.read()? })
    }
}

/// A variable that stands for one of the driver's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GlslRemap {
    /// The name of the module's variable.
    pub name: String,
    /// What the text says in its place.
    pub new_name: String,
    /// How many components that has, if it replaces a subpass input.
    pub components: u32,
}

impl FromOperands for GlslRemap {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(Self { name: operands.read()?, new_name: operands.read()?, components: operands.read()? })
    }
}

/// A variable whose declaration names another type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GlslTypeRemap {
    /// The name of the module's variable.
    pub name: String,
    /// The type, without array dimensions.
    pub type_name: String,
}

impl FromOperands for GlslTypeRemap {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(Self { name: operands.read()?, type_name: operands.read()? })
    }
}

/// The kinds of descriptor in a heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GlslDescriptor {
    /// A uniform buffer.
    UniformBuffer,
    /// A storage buffer.
    StorageBuffer,
    /// A sampled image.
    SampledImage,
    /// A storage image.
    StorageImage,
    /// A uniform texel buffer.
    UniformTexelBuffer,
    /// A storage texel buffer.
    StorageTexelBuffer,
    /// A sampler.
    Sampler,
    /// An acceleration structure.
    AccelerationStructure,
}

/// The set and binding of an array that stands in for a descriptor heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GlslHeapBinding {
    /// The descriptors that it is for; `None` is all that have no binding of their own.
    pub descriptor: Option<GlslDescriptor>,
    /// The descriptor set.
    pub set: u32,
    /// The binding.
    pub binding: u32,
}

impl FromOperands for GlslHeapBinding {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(Self { descriptor: None, set: operands.read()?, binding: operands.read()? })
    }
}
