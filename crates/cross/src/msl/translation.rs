//! What a host must know to bind against the output.

use std::fmt;
use std::ops::Range;

use spirv_kit_grammar::{BuiltIn, FPFastMathMode};
use spirv_kit_ir::Id;

use super::{MslBinding, MslInterfaceVariable, MslPatchDomain};
use crate::{FinalName, SlotClaims, TreeDump};

/// Metal's tables of arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum MslTable {
    /// `[[buffer(n)]]`
    Buffer,
    /// `[[texture(n)]]`
    Texture,
    /// `[[sampler(n)]]`
    Sampler,
    /// `[[color(n)]]`, for a subpass input that is fetched from the framebuffer.
    Color,
}

impl MslTable {
    /// The attribute that names one of its slots.
    pub(super) fn attribute(self) -> &'static str {
        ["buffer", "texture", "sampler", "color"][self as usize]
    }
}

impl fmt::Display for MslTable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.attribute())
    }
}

/// What a host binds at an [`MslSlot`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MslContents {
    /// A variable of the module, which has a slot for each of its parts.
    #[non_exhaustive]
    Resource {
        /// The variable.
        id: Id,
        /// Its descriptor set, or [`MslBinding::PUSH_CONSTANT_SET`].
        set: u32,
        /// Its binding.
        binding: u32,
        /// Which of its slots this is.
        part: MslPart,
    },
    /// The argument buffer of this descriptor set.
    ArgumentBuffer(u32),
    /// The size in bytes of each storage buffer, at that buffer's index.
    BufferSizes,
    /// The swizzle of each texture, at that texture's index.
    Swizzles,
    /// The dynamic offsets of buffers, in bytes.
    DynamicOffsets,
    /// The count of vertices in a draw or in a patch, and then the count of patches.
    IndirectParameters,
    /// The first workgroup of a dispatch, before 1.2.
    DispatchBase,
    /// The number of the draw.
    DrawIndex,
    /// The first view of the draw, and the count of its views.
    ViewMask,
    /// A bit for each viewport whose depth is reversed.
    ReversedDepthViewports,
    /// The indices of the draw, for a vertex stage that is a kernel.
    VertexIndices,
    /// The vertices that the stage reads.
    Inputs,
    /// The inputs of each patch.
    PatchInputs,
    /// The vertices that the stage writes.
    Outputs,
    /// The outputs of each patch.
    PatchOutputs,
    /// The tessellation factors of each patch.
    TessellationFactors,
    /// The strips that a geometry stage makes of its vertices.
    Indices,
}

/// One of the slots of a resource. SPIRV-Cross calls them primary to quaternary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MslPart {
    /// The resource itself, or the texture of a combined image sampler.
    Main,
    /// The sampler of a combined image sampler, or the buffer on which an image's atomics work.
    Companion,
    /// The second texture of a Y'CbCr image.
    SecondPlane,
    /// The third.
    ThirdPlane,
}

/// A place where the host binds something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MslSlot {
    /// What is bound.
    pub contents: MslContents,
    /// The kind of thing that it is. Outside an argument buffer, an array without a length is a buffer of descriptors.
    pub table: MslTable,
    /// The index in that table, or the `[[id]]` in an argument buffer.
    pub index: u32,
    /// How many indices it takes: an array takes one for each element, and one without a length counts as one.
    pub count: u32,
    /// The set whose argument buffer holds it, if one does.
    pub argument_buffer: Option<u32>,
    /// Whether the text declares it. Otherwise it only keeps its index from other resources.
    pub is_used: bool,
    /// Whether it was to have the index of its binding, and another resource has that.
    pub has_moved: bool,
}

impl MslSlot {
    /// One index that is in use, outside the argument buffers.
    pub(super) fn single(contents: MslContents, table: MslTable, index: u32) -> Self {
        Self { contents, table, index, count: 1, argument_buffer: None, is_used: true, has_moved: false }
    }
}

/// The locations of a stage's inputs, or of its outputs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MslLocations {
    /// Those that the shader's own variables have.
    pub used: Vec<Range<u32>>,
    /// The built-ins that need a location and got none from the host, each with the one that it has.
    pub automatic: Vec<(BuiltIn, u32)>,
}

impl MslLocations {
    /// Whether one of the shader's variables has a location.
    pub fn is_used(&self, location: u32) -> bool {
        self.used.iter().any(|range| range.contains(&location))
    }

    /// The location that a built-in was given, unless the host chose it.
    pub fn automatic_location(&self, built_in: BuiltIn) -> Option<u32> {
        self.automatic.iter().find(|&&(own, _)| own == built_in).map(|&(_, location)| location)
    }
}

/// The declaration of `spvRayPipeline`, in MSL. A host puts it before the text of a ray tracing stage, and defines its
/// methods.
pub const MSL_RAY_PIPELINE: &str = include_str!("spv_ray_pipeline.h");

/// An entry point in MSL, with what a host must know to bind against it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MslTranslation {
    /// The source text.
    pub source: String,
    /// The function's name: `main` becomes `main0`.
    pub entry_point: String,
    /// All that has to be bound.
    pub slots: Vec<MslSlot>,
    /// The storage buffers whose sizes the shader asks for.
    pub sized_buffers: Vec<Id>,
    /// The locations of its inputs.
    pub inputs: MslLocations,
    /// The locations of its outputs.
    pub outputs: MslLocations,
    /// The layout of the outputs that go to buffers, as the next stage's
    /// [`shader_inputs`](super::MslOptions::shader_inputs).
    pub output_layout: Vec<MslInterfaceVariable>,
    /// The index of the threadgroup memory in which a control stage shares its inputs, if it has that.
    pub input_threadgroup_memory: Option<u32>,
    /// Whether a vertex or tessellation stage gives the rasterizer nothing, so that the host has to turn that off.
    pub is_rasterization_disabled: bool,
    /// Whether the shader itself writes a point size.
    pub writes_point_size: bool,
    /// For a tessellation stage, the domain that the text is written for.
    pub patch_domain: Option<MslPatchDomain>,
    /// For a tessellation stage, how many vertices the control stage outputs, if that is known.
    pub patch_control_points: Option<u32>,
    /// The `SpecId`s whose constants are macros, in order. The others are function constants.
    pub macro_constants: Vec<u32>,
    /// The fast-math flags that the entry point's execution modes allow for every type of float.
    pub default_fast_math: FPFastMathMode,
    /// Those of them that every instruction allows too.
    pub fast_math: FPFastMathMode,
    /// The final names, if [`CommonOptions::list_names`](crate::CommonOptions::list_names) asked for them.
    pub names: Vec<FinalName>,
    /// What its resources claim, for [`CommonOptions::pipeline_claims`](crate::CommonOptions::pipeline_claims).
    pub claims: SlotClaims,
    /// The translator's tree after each step, if [`CommonOptions::dump_tree`](crate::CommonOptions::dump_tree) asked
    /// for that.
    pub tree_dumps: Vec<TreeDump>,
}

impl MslTranslation {
    /// Whether the host has to bind something, such as [`MslContents::Swizzles`].
    pub fn needs(&self, contents: MslContents) -> bool {
        self.slots.iter().any(|slot| slot.contents == contents)
    }

    /// Whether the shader asks for the length of an array in a buffer, and so needs the buffer of buffer sizes.
    pub fn needs_buffer_size_buffer(&self) -> bool {
        self.needs(MslContents::BufferSizes)
    }

    /// The slot of a part of the variable `id`.
    pub fn slot_of(&self, id: Id, part: MslPart) -> Option<&MslSlot> {
        let is_it = |slot: &&MslSlot| matches!(slot.contents, MslContents::Resource { id: own, part: which, .. } if own == id && which == part);
        self.slots.iter().find(is_it)
    }

    /// Whether the text declares what an [`MslBinding`] with this set and binding is for.
    pub fn uses_binding(&self, set: u32, binding: u32) -> bool {
        self.slots.iter().filter(|slot| slot.is_used).any(|slot| {
            let own = match slot.contents {
                MslContents::Resource { set, binding, .. } => Some((set, binding)),
                MslContents::ArgumentBuffer(set) => Some((set, MslBinding::ARGUMENT_BUFFER_BINDING)),
                MslContents::BufferSizes => slot.argument_buffer.zip(Some(MslBinding::BUFFER_SIZE_BINDING)),
                MslContents::Swizzles => slot.argument_buffer.zip(Some(MslBinding::SWIZZLE_BINDING)),
                _ => None,
            };
            own == Some((set, binding))
        })
    }
}
