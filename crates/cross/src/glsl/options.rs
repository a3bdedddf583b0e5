//! What a host chooses.

use spirv_kit_ir::Id;

use super::GlslSlot;
use crate::{CommonOptions, SlotClaims, TreeDump};

/// How to write GLSL.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct GlslOptions {
    /// The options that every target has.
    pub common: CommonOptions,
    /// The number after `#version`. By default it is that of the module's `OpSource`, or else 450.
    pub version: Option<u32>,
    /// Whether to write ESSL. By default a set `version` means desktop GLSL, and otherwise `OpSource` decides.
    pub es: Option<bool>,
    /// Uses descriptor sets, push constants, separate samplers and the rest of `GL_KHR_vulkan_glsl`.
    pub vulkan_semantics: bool,
    /// Redeclares `gl_PerVertex`, and gives varyings their locations in any version that can have them.
    pub separate_shader_objects: bool,
    /// Turns each uniform buffer and block of push constants into an array of `vec4`, `ivec4` or `uvec4`.
    pub flatten_uniform_buffers: bool,
    /// Turns `a[2][3]` into `a[6]`.
    pub flatten_multidimensional_arrays: bool,
    /// Writes push constants as a uniform buffer.
    pub push_constants_as_uniform_buffer: bool,
    /// Leaves out bindings below GLSL 420, and does not ask for `GL_ARB_shading_language_420pack`.
    pub no_420pack_extension: bool,
    /// Keeps the source's names for the values between stages, even where GLSL has no locations to match them by.
    pub keep_varying_names: bool,
    /// The same for these variables alone, or for those whose structure this is. The driver lists what its caller renames.
    pub keep_names_of: Vec<Id>,
    /// The number of views of `GL_OVR_multiview2`. Without Vulkan semantics, a shader that reads its view's index needs it.
    pub ovr_multiview_view_count: Option<u32>,
    /// Writes any loop and any index in ESSL 100 as it is. WebGL 1 takes only those of the specification's Appendix A.
    pub unrestricted_essl_100: bool,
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
