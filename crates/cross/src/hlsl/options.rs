//! What a host chooses, and what it must know to bind against the output.

use spirv_kit_ir::Id;

use super::{
    HlslAutoBindings, HlslBinding, HlslDescriptor, HlslNamedVertexSemantic, HlslPatch, HlslPatchDomain,
    HlslPatchSpacing, HlslPatchWinding, HlslRegister, HlslRootConstants, HlslSignature, HlslVertexSemantic,
    ShaderModel,
};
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
        /// The register of `SPIRV_Cross_VertexInfo`. By default the compiler chooses it.
        vertex_info_register: Option<HlslRegister> => [
            takes("hlsl-basevertex-baseinstance-binding", &["REGISTER", "SPACE"]),
        ];
        /// The register of `SPIRV_Cross_NumWorkgroups`. By default the compiler chooses it.
        workgroup_count_register: Option<HlslRegister> => [
            takes("hlsl-num-workgroups-binding", &["REGISTER", "SPACE"]),
        ];
        /// A uniform buffer of the module's, whose first member stands for the built-in `NumWorkgroups`. The driver's
        /// `add_workgroup_count_buffer` makes one.
        workgroup_count_buffer: Option<Id>;
        /// Gives a `u` register to the storage buffer at this set and binding, even if it is read-only.
        storage_buffers_as_uav: Vec<HlslDescriptor> => [takes("hlsl-storage-buffer-as-uav", &["SET", "BINDING"])];
        /// Declares a storage image that is `NonWritable` as a texture, with a `t` register.
        nonwritable_uav_texture_as_srv: bool => [
            on("hlsl-nonwritable-uav-texture-as-srv"),
            c(55, "HLSL_NONWRITABLE_UAV_TEXTURE_AS_SRV"),
        ];
        /// Declares as `StructuredBuffer<T>` the storage buffers whose `UserTypeGOOGLE` says that the source did.
        /// Their elements then have Direct3D's layout, as they had in the source.
        preserve_structured_buffers: bool => [
            on("hlsl-preserve-structured-buffers"),
            c(91, "HLSL_PRESERVE_STRUCTURED_BUFFERS"),
        ];
        /// Turns each uniform buffer and block of push constants into an array of `float4`, `int4` or `uint4`.
        flatten_uniform_buffers: bool => [on("flatten-ubo")];
        /// The register for the resource at a set and binding. Set 0xFFFFFFFF with binding 0 is the push constants.
        /// Of two for one resource, the later counts.
        bindings: Vec<HlslBinding> => [takes("hlsl-resource-binding", &["SET", "BINDING", "REGISTER", "SPACE"])];
        /// Leaves the registers of a kind of resource to the HLSL compiler.
        auto_bindings: HlslAutoBindings => [takes("hlsl-auto-binding", &["push|cbv|srv|uav|sampler|all"])];
        /// Makes a constant buffer of the push constants from the byte START up to END, to be set as root constants.
        root_constants: Vec<HlslRootConstants> => [takes("hlsl-root-constants", &["START", "END", "REGISTER", "SPACE"])];
        /// The semantic of the vertex attribute at a location, in place of `TEXCOORD` and the location.
        vertex_semantics: Vec<HlslVertexSemantic> => [
            takes("set-hlsl-vertex-input-semantic", &["LOCATION", "SEMANTIC"]),
        ];
        /// The semantic of the vertex attribute with a name, unless its location is given one.
        named_vertex_semantics: Vec<HlslNamedVertexSemantic> => [
            takes("set-hlsl-named-vertex-input-semantic", &["NAME", "SEMANTIC"]),
        ];
        /// Gives each column of a vertex's matrix the semantic of its own location: `TEXCOORD3`, and not `TEXCOORD2_1`.
        flatten_matrix_vertex_input_semantics: bool => [
            on("hlsl-flatten-matrix-vertex-input-semantics"),
            c(71, "HLSL_FLATTEN_MATRIX_VERTEX_INPUT_SEMANTICS"),
        ];
        /// Gives attributes and values between stages the semantics in their `UserSemantic` decorations. A signature
        /// that has one is not padded.
        user_semantics: bool => [on("hlsl-user-semantic"), c(94, "HLSL_USER_SEMANTIC")];
        /// Declares between stages only what the module has, with the built-ins last, as SPIRV-Cross does. Two stages
        /// then match only if they declare the same locations with the same types.
        unpadded_signatures: bool => [on("hlsl-unpadded-signatures")];
        /// What is tessellated, for a stage that leaves it to the other tessellation stage to say.
        patch_domain: Option<HlslPatchDomain> => [takes("hlsl-patch-domain", &["triangles|quads|isolines"])];
        /// The tessellator's spacing, for a hull shader whose module does not state it.
        patch_spacing: Option<HlslPatchSpacing> => [takes("hlsl-patch-spacing", &["equal|fractional-even|fractional-odd"])];
        /// The order of the tessellator's vertices, for a hull shader whose module does not state it.
        patch_winding: Option<HlslPatchWinding> => [takes("hlsl-patch-winding", &["cw|ccw"])];
        /// Has the tessellator give points, as if the hull shader's module had `PointMode`.
        patch_points: bool => [on("hlsl-patch-points")];
        /// How many vertices a patch of the draw has, for a hull shader. By default it is worked out from what is read.
        input_control_points: Option<u32> => [takes("hlsl-input-control-points", &["N"])];
        /// How many control points the hull shader writes, for a tessellation stage whose module does not state it.
        output_control_points: Option<u32> => [takes("hlsl-output-control-points", &["N"])];
        /// The `outputs` of the translation of the stage before, which the inputs are then lined up with. Linking sets it.
        earlier_outputs: Option<HlslSignature>;
        /// The register of the constant buffer that stands for the shader record. By default it is `b0` in space 1000.
        shader_record_register: Option<HlslRegister> => [takes("hlsl-shader-record-binding", &["REGISTER", "SPACE"])];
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
    /// Those of [`HlslOptions::bindings`] that gave a register to a declaration, whether or not the shader reads it.
    pub used_bindings: Vec<HlslBinding>,
    /// Whether the text declares `SPIRV_Cross_VertexInfo`, which the host then fills.
    pub has_vertex_info: bool,
    /// The patches of a hull or a domain shader.
    pub patch: Option<HlslPatch>,
    /// What it writes, for [`HlslOptions::earlier_outputs`] of the next stage.
    pub outputs: HlslSignature,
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
    /// Its first register: the one that the host gave, or else the binding, unless that would collide. Without one the
    /// HLSL compiler chooses.
    pub register: Option<u32>,
    /// Whether it has another register than its binding because that would collide.
    pub has_moved: bool,
    /// Whether the entry point uses it, or did before the module was optimized.
    pub is_used: bool,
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
