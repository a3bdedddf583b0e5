//! What a host chooses.

use spirv_kit_ir::Id;

use super::GlslSlot;
use crate::options::table::{c, off, on, options, sets, takes};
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
        /// Turns `a[2][3]` into `a[6]`.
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
        no_420pack_extension: bool => [on("no-420pack-extension")];
        /// Keeps the source's names for the values between stages, even where GLSL has no locations to match them by.
        keep_varying_names: bool => [on("glsl-keep-varying-names")];
        /// The same for these variables alone, or for those whose structure this is. The driver lists what its caller renames.
        keep_names_of: Vec<Id>;
        /// The number of views of `GL_OVR_multiview2`. Without Vulkan semantics, a shader that reads its view's index needs it.
        ovr_multiview_view_count: Option<u32> => [
            takes("glsl-ovr-multiview-view-count", &["N"]),
            c(77, "GLSL_OVR_MULTIVIEW_VIEW_COUNT"),
        ];
        /// Writes any loop and any index in ESSL 100 as it is. WebGL 1 takes only those of the specification's Appendix A.
        unrestricted_essl_100: bool => [on("glsl-unrestricted-essl-100")];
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
    /// What its resources claim, for [`CommonOptions::pipeline_claims`].
    pub claims: SlotClaims,
    /// The translator's tree after each step, if [`CommonOptions::dump_tree`] asked for that.
    pub tree_dumps: Vec<TreeDump>,
}
