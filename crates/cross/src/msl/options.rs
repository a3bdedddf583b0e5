//! What a host chooses, and what it must know to bind against the output.

use std::fmt;

use spirv_kit_grammar::ExecutionModel;
use spirv_kit_ir::Id;

use crate::error::Result;
use crate::options::table::{c, off, on, options, sets, takes};
use crate::options::values::{FromOperands, Operands, bad_operand};
use crate::{CommonOptions, SlotClaims, TreeDump};

options! {
    /// How to write the Metal Shading Language.
    pub struct MslOptions {
        /// The options that every target has.
        common: CommonOptions;
        /// The version of the language, as 20100 for 2.1. The default is 10200, which is the lowest. The flag also takes `2.1`.
        version: u32 = 10200 => [takes("msl-version", &["N"]), c(17, "MSL_VERSION")];
        /// The system whose features may be used. By default it is macOS.
        platform: MslPlatform => [
            sets("msl-ios", "ios", "Uses what iOS has, and not what macOS has."),
            c(31, "MSL_PLATFORM"),
        ];
        /// Indices that the host has chosen. Other resources get the lowest that are free. In the flag, the set of the
        /// push constants is `push`.
        bindings: Vec<MslBinding> => [takes("msl-binding", &["SET:BINDING=BUFFER,TEXTURE,SAMPLER"])];
        /// Makes each descriptor set one argument buffer.
        argument_buffers: bool => [on("msl-argument-buffers"), c(32, "MSL_ARGUMENT_BUFFERS")];
        /// The sets that are bound resource by resource even with argument buffers.
        discrete_descriptor_sets: Vec<u32> => [takes("msl-discrete-descriptor-set", &["SET"])];
        /// The index of the buffer that holds the sizes of storage buffers; 25 by default.
        buffer_size_buffer_index: u32 = 25 => [
            takes("msl-buffer-size-buffer-index", &["N"]),
            c(36, "MSL_BUFFER_SIZE_BUFFER_INDEX"),
        ];
        /// Swizzles each sample as a buffer of the host's says.
        swizzle_texture_samples: bool => [on("msl-swizzle-texture-samples"), c(28, "MSL_SWIZZLE_TEXTURE_SAMPLES")];
        /// Gives each colour output four components.
        pad_fragment_output: bool => [on("msl-pad-fragment-output"), c(29, "MSL_PAD_FRAGMENT_OUTPUT_COMPONENTS")];
        /// Makes a vertex function write its outputs to a buffer, and return nothing.
        capture_output: bool => [on("msl-capture-output"), c(27, "MSL_CAPTURE_OUTPUT_TO_BUFFER")];
        /// Puts the origin of a quad's tessellation domain at the lower left.
        domain_lower_left: bool => [on("msl-domain-lower-left"), c(30, "MSL_TESS_DOMAIN_ORIGIN_LOWER_LEFT")];
        /// Whether the point size is an output, which Metal allows only when points are drawn. On by default.
        point_size_built_in: bool = true => [
            off("msl-disable-point-size-builtin", "Leaves out the point size, which Metal allows only when points are drawn."),
            c(25, "MSL_ENABLE_POINT_SIZE_BUILTIN"),
        ];
        /// What is tessellated, for a stage that leaves it to the other one to say. Without this, quads are.
        patch_domain: Option<MslPatchDomain> => [takes("msl-patch-domain", &["quads|triangles"])];
        /// Takes the index of the view from the buffer of the view mask, which holds the draw's first view and the count
        /// of its views. Without this, a shader that reads the index is refused.
        multiview: bool => [on("msl-multiview"), c(38, "MSL_MULTIVIEW")];
        /// With multiview, whether one draw renders all views, each to a layer. The host then multiplies the count of
        /// instances by that of the views. On by default; otherwise each view has a draw.
        multiview_layered_rendering: bool = true => [
            off("msl-multiview-no-layered-rendering", "With `--msl-multiview`, draws one view at a time."),
            c(67, "MSL_MULTIVIEW_LAYERED_RENDERING"),
        ];
    }
}

/// The shape that the tessellator divides, which decides the layout of a patch's factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MslPatchDomain {
    /// `MTLQuadTessellationFactorsHalf`
    Quads,
    /// `MTLTriangleTessellationFactorsHalf`
    Triangles,
}

impl FromOperands for MslPatchDomain {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        operands.choice(&[("quads", Self::Quads), ("triangles", Self::Triangles)])
    }
}

/// A system that has Metal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MslPlatform {
    /// macOS
    #[default]
    MacOs,
    /// iOS
    Ios,
}

impl FromOperands for MslPlatform {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        operands.choice(&[("ios", Self::Ios), ("macos", Self::MacOs)])
    }
}

impl fmt::Display for MslPlatform {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Self::Ios { "iOS" } else { "macOS" })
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
    /// The same for `[[texture]]`.
    pub texture: u32,
    /// The same for `[[sampler]]`.
    pub sampler: u32,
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
        Self { stage: None, set, binding, buffer: index, texture: index, sampler: index }
    }
}

impl FromOperands for MslBinding {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        let text = operands.text()?;
        let parse = || {
            let (resource, indices) = text.split_once('=')?;
            let (set, binding) = resource.split_once(':')?;
            let set = if set == "push" { Self::PUSH_CONSTANT_SET } else { set.parse().ok()? };
            let indices: Vec<u32> = indices.split(',').map(|index| index.parse().ok()).collect::<Option<_>>()?;
            let [buffer, texture, sampler] = indices.try_into().ok()?;
            Some(Self { texture, sampler, ..Self::new(set, binding.parse().ok()?, buffer) })
        };
        parse().ok_or_else(|| bad_operand(text, "a binding such as 0:2=4,0,0"))
    }
}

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
}

impl fmt::Display for MslTable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(["buffer", "texture", "sampler"][*self as usize])
    }
}

/// What a host binds at an [`MslSlot`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MslContents {
    /// A variable of the module. A combined image sampler has two slots, and so has an image whose atomics go through
    /// the buffer that backs it.
    #[non_exhaustive]
    Resource {
        /// The variable.
        id: Id,
        /// Its descriptor set, or [`MslBinding::PUSH_CONSTANT_SET`].
        set: u32,
        /// Its binding.
        binding: u32,
    },
    /// The argument buffer of this descriptor set.
    ArgumentBuffer(u32),
    /// The size in bytes of each storage buffer, at that buffer's index.
    BufferSizes,
    /// The swizzle of each texture, at that texture's index.
    Swizzles,
    /// The count of vertices in a draw or in a patch.
    IndirectParameters,
    /// The number of the draw.
    DrawIndex,
    /// The first view of the draw, and the count of its views.
    ViewMask,
    /// The vertices that a geometry stage reads.
    Inputs,
    /// The vertices that the stage writes.
    Outputs,
    /// The outputs of each patch.
    PatchOutputs,
    /// The tessellation factors of each patch.
    TessellationFactors,
    /// The strips that a geometry stage makes of its vertices.
    Indices,
}

/// A place where the host binds something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MslSlot {
    /// What is bound.
    pub contents: MslContents,
    /// The kind of thing that it is.
    pub table: MslTable,
    /// The index in that table, or the `[[id]]` in an argument buffer.
    pub index: u32,
    /// How many indices it takes: an array takes one for each element.
    pub count: u32,
    /// The set whose argument buffer holds it, if one does.
    pub argument_buffer: Option<u32>,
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
    /// For a tessellation stage, the domain that the text is written for.
    pub patch_domain: Option<MslPatchDomain>,
    /// The final names, if [`CommonOptions::list_names`] asked for them.
    pub names: Vec<crate::FinalName>,
    /// What its resources claim, for [`CommonOptions::pipeline_claims`].
    pub claims: SlotClaims,
    /// The translator's tree after each step, if [`CommonOptions::dump_tree`] asked for that.
    pub tree_dumps: Vec<TreeDump>,
}

impl MslTranslation {
    /// Whether the shader asks for the length of an array in a buffer, and so needs the buffer of buffer sizes.
    pub fn needs_buffer_size_buffer(&self) -> bool {
        self.slots.iter().any(|slot| slot.contents == MslContents::BufferSizes)
    }
}
