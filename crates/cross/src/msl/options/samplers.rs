//! The state of samplers that the text defines itself.

use spirv_kit_ir::Id;

use super::numbers::parse;
use super::{MslDescriptor, MslFloat};
use crate::error::Result;
use crate::options::choices::choices;
use crate::options::values::{FromOperands, Operands, bad_operand};
use crate::{Error, ErrorKind};

// The names of a sampler's choices are those that Metal has for them (MSL 4.1, 2.10).
choices! {
    /// The unit of texture coordinates.
    pub enum MslCoordinates {
        #[default]
        Normalized = "normalized",
        Pixel = "pixel",
    }

    /// How neighbouring texels are filtered.
    pub enum MslFilter {
        #[default]
        Nearest = "nearest",
        Linear = "linear",
    }

    /// How neighbouring levels are filtered.
    pub enum MslMipFilter {
        #[default]
        None = "none",
        Nearest = "nearest",
        Linear = "linear",
    }

    /// What lies outside a texture.
    pub enum MslAddressMode {
        ClampToZero = "clamp_to_zero",
        #[default]
        ClampToEdge = "clamp_to_edge",
        ClampToBorder = "clamp_to_border",
        Repeat = "repeat",
        MirroredRepeat = "mirrored_repeat",
    }

    /// How a reference is compared with a depth.
    pub enum MslCompareFunction {
        #[default]
        Never = "never",
        Less = "less",
        LessEqual = "less_equal",
        Greater = "greater",
        GreaterEqual = "greater_equal",
        Equal = "equal",
        NotEqual = "not_equal",
        Always = "always",
    }

    /// The colour of a texture's border.
    pub enum MslBorderColor {
        #[default]
        TransparentBlack = "transparent_black",
        OpaqueBlack = "opaque_black",
        OpaqueWhite = "opaque_white",
    }

    /// How many samples of luma there are to one of chroma.
    pub enum MslChromaResolution {
        /// One.
        #[default]
        Full = "full",
        /// Two in a row, as in 4:2:2.
        HalfWidth = "half_width",
        /// Two by two, as in 4:2:0.
        HalfWidthAndHeight = "half_width_and_height",
    }

    /// Where a sample of chroma lies among its two of luma.
    pub enum MslChromaLocation {
        #[default]
        CositedEven = "cosited_even",
        Midpoint = "midpoint",
    }

    /// Where a component comes from.
    pub enum MslComponentSwizzle {
        #[default]
        Identity = "identity",
        Zero = "zero",
        One = "one",
        R = "r",
        G = "g",
        B = "b",
        A = "a",
    }

    /// How Y'CbCr becomes RGB.
    pub enum MslYcbcrModel {
        /// The values are left as they are.
        #[default]
        RgbIdentity = "rgb_identity",
        /// Only their range is expanded.
        YcbcrIdentity = "ycbcr_identity",
        Bt709 = "bt709",
        Bt601 = "bt601",
        Bt2020 = "bt2020",
    }

    /// Which encoded values are in use.
    pub enum MslYcbcrRange {
        #[default]
        Full = "full",
        Narrow = "narrow",
    }
}

/// The state of a sampler. In the flag, each field has its name, and the ends of the clamp are `min_lod` and `max_lod`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MslSampler {
    /// The unit of coordinates.
    pub coord: MslCoordinates,
    /// The filter for minification.
    pub min_filter: MslFilter,
    /// The filter for magnification.
    pub mag_filter: MslFilter,
    /// The filter between levels.
    pub mip_filter: MslMipFilter,
    /// What lies past the first coordinate's ends.
    pub s_address: MslAddressMode,
    /// The same for the second.
    pub t_address: MslAddressMode,
    /// The same for the third.
    pub r_address: MslAddressMode,
    /// The comparison, if it makes one.
    pub compare_func: Option<MslCompareFunction>,
    /// The colour for [`MslAddressMode::ClampToBorder`].
    pub border_color: MslBorderColor,
    /// The lowest and the highest level of detail.
    pub lod_clamp: Option<[MslFloat; 2]>,
    /// The highest anisotropy, from 1 to 16.
    pub max_anisotropy: Option<u32>,
    /// The conversion from Y'CbCr, for a combined image sampler. In the flag, any of its fields turns it on.
    pub ycbcr: Option<MslYcbcrConversion>,
}

/// What Vulkan's `VkSamplerYcbcrConversion` says. In the flag, the swizzle is as `swizzle=b:g:r:one`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MslYcbcrConversion {
    /// How many textures the image has, from 1 to 3. Luma is in the first, and Cb comes before Cr.
    pub planes: u32,
    /// The resolution of chroma.
    pub resolution: MslChromaResolution,
    /// The filter for chroma that has a lower resolution.
    pub chroma_filter: MslFilter,
    /// Where chroma lies in a row.
    pub x_chroma_offset: MslChromaLocation,
    /// Where chroma lies in a column.
    pub y_chroma_offset: MslChromaLocation,
    /// What is applied before the conversion.
    pub swizzle: [MslComponentSwizzle; 4],
    /// The conversion.
    pub model: MslYcbcrModel,
    /// The range of the encoded values.
    pub range: MslYcbcrRange,
    /// The bits in each component; 8 by default.
    pub bits: u32,
}

impl Default for MslYcbcrConversion {
    fn default() -> Self {
        Self {
            planes: 1,
            resolution: MslChromaResolution::default(),
            chroma_filter: MslFilter::default(),
            x_chroma_offset: MslChromaLocation::default(),
            y_chroma_offset: MslChromaLocation::default(),
            swizzle: Default::default(),
            model: MslYcbcrModel::default(),
            range: MslYcbcrRange::default(),
            bits: 8,
        }
    }
}

/// Which sampler or combined image sampler is meant. A variable goes before a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MslSamplerTarget {
    /// This variable.
    Variable(Id),
    /// Whichever is bound here.
    Descriptor(MslDescriptor),
}

/// A sampler that is `constexpr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MslConstexprSampler {
    /// The one that it replaces.
    pub target: MslSamplerTarget,
    /// Its state.
    pub sampler: MslSampler,
}

impl MslSampler {
    pub(super) fn check(&self) -> Result<()> {
        let is_ordered = |[low, high]: [MslFloat; 2]| low.get() <= high.get();
        let ycbcr = self.ycbcr.unwrap_or_default();
        let rules = [
            (self.lod_clamp.is_none_or(is_ordered), "a sampler's lowest level of detail must not be above its highest"),
            (self.max_anisotropy.is_none_or(|most| (1..=16).contains(&most)), "a sampler's anisotropy is from 1 to 16"),
            ((1..=3).contains(&ycbcr.planes), "an image has from 1 to 3 planes"),
            ((1..=16).contains(&ycbcr.bits), "a component of Y'CbCr has from 1 to 16 bits"),
        ];
        rules
            .into_iter()
            .find(|&(holds, _)| !holds)
            .map_or(Ok(()), |(_, rule)| Err(Error::new(ErrorKind::Options, rule)))
    }

    fn set(&mut self, field: &str, value: &str) -> Result<()> {
        let whole_range = [MslFloat::new(0.0), MslFloat::new(1000.0)];
        match field {
            "coord" => self.coord = parse(value)?,
            "min_filter" => self.min_filter = parse(value)?,
            "mag_filter" => self.mag_filter = parse(value)?,
            "mip_filter" => self.mip_filter = parse(value)?,
            "s_address" => self.s_address = parse(value)?,
            "t_address" => self.t_address = parse(value)?,
            "r_address" => self.r_address = parse(value)?,
            "compare_func" => self.compare_func = parse(value)?,
            "border_color" => self.border_color = parse(value)?,
            "min_lod" => self.lod_clamp.get_or_insert(whole_range)[0] = parse(value)?,
            "max_lod" => self.lod_clamp.get_or_insert(whole_range)[1] = parse(value)?,
            "max_anisotropy" => self.max_anisotropy = parse(value)?,
            _ => self.ycbcr.get_or_insert_default().set(field, value)?,
        }
        Ok(())
    }
}

impl MslYcbcrConversion {
    fn set(&mut self, field: &str, value: &str) -> Result<()> {
        match field {
            "planes" => self.planes = parse(value)?,
            "resolution" => self.resolution = parse(value)?,
            "chroma_filter" => self.chroma_filter = parse(value)?,
            "x_chroma_offset" => self.x_chroma_offset = parse(value)?,
            "y_chroma_offset" => self.y_chroma_offset = parse(value)?,
            "swizzle" => {
                let components = value.split(':').map(parse).collect::<Result<Vec<_>>>()?;
                self.swizzle = components.try_into().map_err(|_| bad_operand(value, "a swizzle such as b:g:r:one"))?;
            }
            "model" => self.model = parse(value)?,
            "range" => self.range = parse(value)?,
            "bits" => self.bits = parse(value)?,
            _ => return Err(bad_operand(field, "a part of a sampler's state")),
        }
        Ok(())
    }
}

impl FromOperands for MslConstexprSampler {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        let text = operands.text()?;
        let target = match text.strip_prefix('%') {
            Some(id) => id.parse().ok().map(|id| MslSamplerTarget::Variable(Id(id))),
            None => MslDescriptor::parse(text).map(MslSamplerTarget::Descriptor),
        };
        let target = target.ok_or_else(|| bad_operand(text, "a set and binding such as 0:2, or an id such as %12"))?;
        let mut sampler = MslSampler::default();
        for setting in operands.text()?.split_terminator(',') {
            let (field, value) =
                setting.split_once('=').ok_or_else(|| bad_operand(setting, "a setting such as min_filter=linear"))?;
            sampler.set(field, value)?;
        }
        Ok(Self { target, sampler })
    }
}
