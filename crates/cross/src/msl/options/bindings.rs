//! What a host says of its descriptors.

use spirv_kit_grammar::ExecutionModel;

use super::numbers::parse;
use crate::error::Result;
use crate::options::choices::choices;
use crate::options::values::{FromOperands, Operands, bad_operand};

choices! {
    /// What a device's argument buffers can hold.
    pub enum MslArgumentBufferTier {
        /// On iOS they hold no storage images.
        #[default]
        Tier1 = "tier1",
        Tier2 = "tier2",
    }

    /// What a descriptor takes in an argument buffer.
    pub enum MslDescriptorKind {
        /// The host does not say.
        #[default]
        Unknown = "unknown",
        Buffer = "buffer",
        Texture = "texture",
        Sampler = "sampler",
        /// A texture and a sampler.
        CombinedImageSampler = "combined",
    }
}

/// The indices for the resource at a set and binding. Each is used only if the resource needs one of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MslBinding {
    /// The stage for which this holds; `None` is any.
    pub stage: Option<ExecutionModel>,
    /// The descriptor set, or [`PUSH_CONSTANT_SET`](Self::PUSH_CONSTANT_SET).
    pub set: u32,
    /// The binding, or one of the constants here.
    pub binding: u32,
    /// The index for `[[buffer]]`, or for `[[id]]` in an argument buffer.
    pub buffer: u32,
    /// The same for `[[texture]]`, and for `[[color]]` if a subpass input is fetched from the framebuffer.
    pub texture: u32,
    /// The same for `[[sampler]]`.
    pub sampler: u32,
    /// How many descriptors the binding has, or 0 if the host does not say. An array without a length gets this one.
    pub count: u32,
    /// What they are, for padding an argument buffer.
    pub kind: MslDescriptorKind,
}

impl MslBinding {
    /// With binding 0, the push constants.
    pub const PUSH_CONSTANT_SET: u32 = !0;
    /// The swizzles in a set's argument buffer.
    pub const SWIZZLE_BINDING: u32 = !1;
    /// The buffer sizes in a set's argument buffer.
    pub const BUFFER_SIZE_BINDING: u32 = !2;
    /// A set's argument buffer itself.
    pub const ARGUMENT_BUFFER_BINDING: u32 = !3;

    /// The resource at a set and binding, in any stage, with one index for whichever tables it needs.
    pub const fn new(set: u32, binding: u32, index: u32) -> Self {
        let kind = MslDescriptorKind::Unknown;
        Self { stage: None, set, binding, buffer: index, texture: index, sampler: index, count: 0, kind }
    }

    pub(in crate::msl) fn holds_for(&self, stage: ExecutionModel) -> bool {
        self.stage.is_none_or(|own| own == stage)
    }
}

impl FromOperands for MslBinding {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        let text = operands.text()?;
        let read = || {
            let (resource, rest) = text.split_once('=')?;
            let MslDescriptor { set, binding } = MslDescriptor::parse(resource)?;
            let mut parts = rest.split(',');
            let mut chosen = Self::new(set, binding, parts.next()?.parse().ok()?);
            chosen.texture = parts.next()?.parse().ok()?;
            chosen.sampler = parts.next()?.parse().ok()?;
            chosen.count = parts.next().map_or(Ok(0), str::parse).ok()?;
            chosen.kind = parts.next().map_or(Ok(MslDescriptorKind::Unknown), parse).ok()?;
            parts.next().is_none().then_some(chosen)
        };
        read().ok_or_else(|| bad_operand(text, "a binding such as 0:2=4,0,0"))
    }
}

/// A binding of a descriptor set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MslDescriptor {
    /// The set.
    pub set: u32,
    /// The binding.
    pub binding: u32,
}

impl MslDescriptor {
    /// Reads `SET:BINDING`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (set, binding) = text.split_once(':')?;
        let set = if set == "push" { MslBinding::PUSH_CONSTANT_SET } else { set.parse().ok()? };
        Some(Self { set, binding: binding.parse().ok()? })
    }
}

impl FromOperands for MslDescriptor {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(Self { set: operands.read()?, binding: operands.read()? })
    }
}

/// A uniform or storage buffer with a dynamic offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MslDynamicBuffer {
    /// Where it is bound.
    pub descriptor: MslDescriptor,
    /// The index of its offset, which those of an array's other elements follow. `None` is its position in the list.
    pub index: Option<u32>,
}

impl FromOperands for MslDynamicBuffer {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(Self { descriptor: operands.read()?, index: None })
    }
}
