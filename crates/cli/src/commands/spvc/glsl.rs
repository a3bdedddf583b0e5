//! The flags of the GLSL target.

use spirv_kit::cross::{CommonOptions, GlslOptions};

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "GLSL")]
pub(super) struct GlslFlags {
    /// The number after #version [default: that of the module's OpSource, else 450]
    #[arg(long, value_name = "N")]
    version: Option<u32>,
    /// Write ESSL [default: only if there is no --version and OpSource says ESSL]
    #[arg(long, overrides_with = "no_es")]
    es: bool,
    /// Write desktop GLSL
    #[arg(long)]
    no_es: bool,
    /// Keep descriptor sets, push constants and separate samplers
    #[arg(short = 'V', long)]
    vulkan_semantics: bool,
    /// Redeclare gl_PerVertex, for programs that are linked stage by stage
    #[arg(long)]
    separate_shader_objects: bool,
    /// Turn each uniform buffer and block of push constants into an array of vectors
    #[arg(long)]
    flatten_ubo: bool,
    /// Turn a[2][3] into a[6]
    #[arg(long)]
    flatten_multidimensional_arrays: bool,
    /// Write push constants as a uniform buffer
    #[arg(long)]
    glsl_emit_push_constant_as_ubo: bool,
    /// Below GLSL 420, leave bindings out and do not ask for GL_ARB_shading_language_420pack
    #[arg(long)]
    no_420pack_extension: bool,
    /// Keep the source's names for the values between stages, even where GLSL has no locations to match them by
    #[arg(long)]
    glsl_keep_varying_names: bool,
    /// The number of views, for GL_OVR_multiview2
    #[arg(long, value_name = "N")]
    glsl_ovr_multiview_view_count: Option<u32>,
    /// In ESSL 100, write any loop and any index as it is, although WebGL 1 does not take them
    #[arg(long)]
    glsl_unrestricted_essl_100: bool,
}

impl GlslFlags {
    pub(super) fn options(&self, common: CommonOptions) -> GlslOptions {
        let mut options = GlslOptions::default();
        options.common = common;
        options.version = self.version;
        options.es = (self.es || self.no_es).then_some(self.es);
        options.vulkan_semantics = self.vulkan_semantics;
        options.separate_shader_objects = self.separate_shader_objects;
        options.flatten_uniform_buffers = self.flatten_ubo;
        options.flatten_multidimensional_arrays = self.flatten_multidimensional_arrays;
        options.push_constants_as_uniform_buffer = self.glsl_emit_push_constant_as_ubo;
        options.no_420pack_extension = self.no_420pack_extension;
        options.keep_varying_names = self.glsl_keep_varying_names;
        options.ovr_multiview_view_count = self.glsl_ovr_multiview_view_count;
        options.unrestricted_essl_100 = self.glsl_unrestricted_essl_100;
        options
    }
}
