//! What a host chooses, and what it must know to bind against the output.

use spirv_kit_ir::Id;

use super::ShaderModel;
use crate::options::table::{Spelling, c, on, options, sets, takes};
use crate::{CommonOptions, SlotClaims, TreeDump};

const COMPAT: Spelling =
    sets("hlsl-enable-compat", "1", "Means both `--hlsl-point-size-compat` and `--hlsl-point-coord-compat`.");

options! {
    /// How to write HLSL.
    pub struct HlslOptions {
        /// The options that every target has.
        common: CommonOptions;
        /// The model to write for: 30, 40, 41, 50, 51, or 60 to 69. By default it is the lowest that can express the module.
        shader_model: Option<ShaderModel> => [takes("shader-model", &["N"]), c(13, "HLSL_SHADER_MODEL")];
        /// Drops the point size, which Direct3D lacks from model 4.0 on, and does not refuse it.
        point_size_compat: bool => [on("hlsl-point-size-compat"), COMPAT, c(14, "HLSL_POINT_SIZE_COMPAT")];
        /// Makes the point coordinate `(0.5, 0.5)`, and does not refuse it.
        point_coord_compat: bool => [on("hlsl-point-coord-compat"), COMPAT, c(15, "HLSL_POINT_COORD_COMPAT")];
        /// Uses the true 16-bit types of model 6.2. The compiler then needs `-enable-16bit-types`.
        enable_16bit_types: bool => [on("hlsl-enable-16bit-types"), c(60, "HLSL_ENABLE_16BIT_TYPES")];
        /// Gives read-only storage buffers a `u` register too, and not a `t` register.
        force_storage_buffer_as_uav: bool => [
            on("hlsl-force-storage-buffer-as-uav"),
            c(53, "HLSL_FORCE_STORAGE_BUFFER_AS_UAV"),
        ];
        /// Adds the draw's first vertex and instance, from `SPIRV_Cross_VertexInfo`, to their indices, as Vulkan does.
        nonzero_base_vertex_and_instance: bool => [
            on("hlsl-support-nonzero-basevertex-baseinstance"),
            c(16, "HLSL_SUPPORT_NONZERO_BASE_VERTEX_BASE_INSTANCE"),
        ];
    }
}

/// An entry point in HLSL, with what a host must know to compile it and to bind against it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct HlslTranslation {
    /// The source text.
    pub source: String,
    /// The model that the text is written for, and has to be compiled for.
    pub shader_model: ShaderModel,
    /// The function to compile. A library has none.
    pub entry_point: String,
    /// The resources that are declared. A combined image sampler has two entries from model 4.0 on.
    pub slots: Vec<HlslSlot>,
    /// The final names, if [`CommonOptions::list_names`] asked for them.
    pub names: Vec<crate::FinalName>,
    /// What its resources claim, for [`CommonOptions::pipeline_claims`].
    pub claims: SlotClaims,
    /// The translator's tree after each step, if [`CommonOptions::dump_tree`] asked for that.
    pub tree_dumps: Vec<TreeDump>,
}

/// A resource in the output.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct HlslSlot {
    /// The module's variable, or [`Id::NONE`] for a resource that the translation adds.
    pub id: Id,
    /// Its name in the output, by which Direct3D's reflection finds it.
    pub name: String,
    /// The variable's descriptor set, which is zero if it has none.
    pub set: u32,
    /// The variable's binding.
    pub binding: Option<u32>,
    /// The kind of register that it takes.
    pub class: HlslRegisterClass,
    /// Its first register: the binding, unless that would collide. Without one the HLSL compiler chooses.
    pub register: Option<u32>,
    /// Its register space; zero below model 5.1.
    pub space: u32,
    /// How many registers it takes, with specialization constants at their defaults. An array without a length
    /// takes all that follow.
    pub count: Option<u32>,
}

/// The kinds of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HlslRegisterClass {
    /// `b`
    ConstantBuffer,
    /// `t`
    ShaderResource,
    /// `u`
    UnorderedAccess,
    /// `s`
    Sampler,
}

impl HlslRegisterClass {
    /// The letter that its registers start with.
    pub fn letter(self) -> char {
        match self {
            Self::ConstantBuffer => 'b',
            Self::ShaderResource => 't',
            Self::UnorderedAccess => 'u',
            Self::Sampler => 's',
        }
    }
}
