//! What a host chooses.

use spirv_kit_ir::Id;

use super::GlslSlot;
use super::remaps::{GlslFramebufferFetch, GlslHeapBinding, GlslPixelLocal, GlslPrecision, GlslRemap, GlslTypeRemap};
use crate::options::table::{c, c_opposite, off, on, options, sets, takes};
use crate::{CommonOptions, SlotClaims, TreeDump};

options! {
    /// How to write GLSL.
    pub struct GlslOptions {
        /// The options that every target has.
        common: CommonOptions;
        /// The number after `#version`. By default it is that of the module's `OpSource`, or else 450.
        version: Option<u32> => [takes("version", &["N"]), c(8, "GLSL_VERSION")];
        /// Whether to write ESSL. By default a given version means desktop GLSL, and otherwise `OpSource` decides.
        es: Option<bool> => [
            sets("es", "1", "Writes ESSL. That is the default only if no version is given and `OpSource` says ESSL."),
            off("no-es", "Writes desktop GLSL."),
            c(9, "GLSL_ES"),
        ];
        /// Uses descriptor sets, push constants, separate samplers and the rest of `GL_KHR_vulkan_glsl`.
        vulkan_semantics: bool => [on("vulkan-semantics"), c(10, "GLSL_VULKAN_SEMANTICS")];
        /// Redeclares `gl_PerVertex`, and gives varyings their locations in any version that can have them.
        separate_shader_objects: bool => [on("separate-shader-objects"), c(6, "GLSL_SEPARATE_SHADER_OBJECTS")];
        /// Turns each uniform buffer and block of push constants into an array of `vec4`, `ivec4` or `uvec4`.
        flatten_uniform_buffers: bool => [on("flatten-ubo")];
        /// Turns `a[2][3]` into `a[6]`, as is always done below GLSL 430 and ESSL 310. The other targets have no need of it.
        flatten_multidimensional_arrays: bool => [
            on("flatten-multidimensional-arrays"),
            c(2, "FLATTEN_MULTIDIMENSIONAL_ARRAYS"),
        ];
        /// Writes push constants as a uniform buffer.
        push_constants_as_uniform_buffer: bool => [
            on("glsl-emit-push-constant-as-ubo"),
            c(33, "GLSL_EMIT_PUSH_CONSTANT_AS_UNIFORM_BUFFER"),
        ];
        /// Leaves out bindings below GLSL 420, and does not ask for `GL_ARB_shading_language_420pack`.
        no_420pack_extension: bool => [on("no-420pack-extension"), c_opposite(7, "GLSL_ENABLE_420PACK_EXTENSION")];
        /// Keeps the source's names for the values between stages, even where GLSL has no locations to match them by.
        keep_varying_names: bool => [on("glsl-keep-varying-names")];
        /// The same for these variables alone, or for those whose structure this is. The driver lists what its caller renames.
        keep_names_of: Vec<Id>;
        /// Names a buffer's block after its variable if its type has no name, or an earlier block has that name.
        name_blocks_after_variables: bool => [on("glsl-name-blocks-after-variables")];
        /// The number of views of `GL_OVR_multiview2`. Without Vulkan semantics, a shader that reads its view's index needs it. Zero is none.
        ovr_multiview_view_count: Option<u32> => [
            takes("glsl-ovr-multiview-view-count", &["N"]),
            c(77, "GLSL_OVR_MULTIVIEW_VIEW_COUNT"),
        ];
        /// Writes any loop and any index in ESSL 100 as it is. WebGL 1 takes only those of the specification's Appendix A.
        unrestricted_essl_100: bool => [on("glsl-unrestricted-essl-100")];
        /// Writes each uniform buffer as a uniform structure, which the host sets member by member.
        uniform_buffers_as_plain_uniforms: bool => [
            on("glsl-emit-ubo-as-plain-uniforms"),
            c(35, "GLSL_EMIT_UNIFORM_BUFFER_AS_PLAIN_UNIFORMS"),
        ];
        /// Whether the index of an instance counts from the draw's first instance, as in Vulkan. On by default.
        nonzero_base_instance: bool = true => [
            off("no-support-nonzero-baseinstance", "Takes it that the first instance of each draw is 0."),
            c(5, "GLSL_SUPPORT_NONZERO_BASE_INSTANCE"),
        ];
        /// The default precision of floats in an ESSL fragment shader; `highp` unless set. What differs from it says so.
        default_float_precision: GlslPrecision => [
            takes("glsl-default-float-precision", &["lowp|mediump|highp"]),
            c(11, "GLSL_ES_DEFAULT_FLOAT_PRECISION_HIGHP"),
        ];
        /// The default precision of integers in an ESSL fragment shader; `highp` unless set.
        default_int_precision: GlslPrecision => [
            takes("glsl-default-int-precision", &["lowp|mediump|highp"]),
            c(12, "GLSL_ES_DEFAULT_INT_PRECISION_HIGHP"),
        ];
        /// Makes a variable of each member of the blocks and structures between stages.
        flatten_io_blocks: bool => [on("glsl-force-flattened-io-blocks"), c(66, "GLSL_FORCE_FLATTENED_IO_BLOCKS")];
        /// Passes each row-major matrix from a uniform buffer through a function. Older drivers of AMD's for Windows
        /// otherwise read it as column-major, and some for Android are slow with it.
        row_major_load_workaround: bool => [
            on("glsl-enable-row-major-load-workaround"),
            c(83, "GLSL_ENABLE_ROW_MAJOR_LOAD_WORKAROUND"),
        ];
        /// More extensions to require, such as those of remapped variables.
        required_extensions: Vec<String> => [takes("extension", &["NAME"])];
        /// Whether Vulkan GLSL may use `GL_EXT_samplerless_texture_functions`. On by default.
        samplerless_texture_functions: bool = true => [off(
            "vulkan-glsl-disable-ext-samplerless-texture-functions",
            "Fetches from and queries a texture through `SPIRV_Cross_DummySampler`, which the host binds.",
        )];
        /// Gives a combined sampler that the translator makes up the binding of its image. If the image is used with
        /// several samplers, the later pairs take free slots.
        combined_samplers_inherit_bindings: bool => [on("combined-samplers-inherit-bindings")];
        /// Subpass inputs that are read from a colour attachment, by `GL_EXT_shader_framebuffer_fetch`.
        framebuffer_fetches: Vec<GlslFramebufferFetch> => [
            takes("glsl-remap-ext-framebuffer-fetch", &["ATTACHMENT", "LOCATION"]),
        ];
        /// Uses `GL_EXT_shader_framebuffer_fetch_non_coherent` for all framebuffer fetches.
        framebuffer_fetch_noncoherent: bool => [on("glsl-ext-framebuffer-fetch-noncoherent")];
        /// Inputs and subpass inputs that are read from pixel local storage, in the order of its members.
        pixel_local_inputs: Vec<GlslPixelLocal> => [takes("pls-in", &["FORMAT", "NAME"])];
        /// Outputs that are written to pixel local storage, in the order of its members.
        pixel_local_outputs: Vec<GlslPixelLocal> => [takes("pls-out", &["FORMAT", "NAME"])];
        /// Variables that are not declared, and stand for something that the driver has, such as `gl_LastFragDepthARM`.
        remapped_variables: Vec<GlslRemap> => [takes("remap", &["NAME", "NEW_NAME", "COMPONENTS"])];
        /// Variables that are declared with another type, such as `samplerExternalOES`.
        remapped_types: Vec<GlslTypeRemap> => [takes("remap-variable-type", &["NAME", "TYPE"])];
        /// Sets and bindings that stand in for the descriptor heaps. One for a kind of descriptor wins over one for all.
        descriptor_heap_bindings: Vec<GlslHeapBinding> => [
            takes("glsl-descriptor-heap-set-binding", &["SET", "BINDING"]),
        ];
    }
}

/// An entry point in GLSL.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct GlslTranslation {
    /// The source text.
    pub source: String,
    /// Whether the values between stages have locations in this version. Without them, OpenGL matches them by name.
    pub has_varying_locations: bool,
    /// The resources that the text declares, with their slots. Empty with Vulkan semantics, where bindings stay as they are.
    pub slots: Vec<GlslSlot>,
    /// The extensions that the text requires, the host's own included.
    pub extensions: Vec<String>,
    /// The binding in set 0 of `SPIRV_Cross_DummySampler`, if the text declares it.
    pub dummy_sampler_binding: Option<u32>,
    /// The final names, if [`CommonOptions::list_names`] asked for them.
    pub names: Vec<crate::FinalName>,
    /// What its resources claim, for [`CommonOptions::pipeline_claims`].
    pub claims: SlotClaims,
    /// The translator's tree after each step, if [`CommonOptions::dump_tree`] asked for that.
    pub tree_dumps: Vec<TreeDump>,
}
