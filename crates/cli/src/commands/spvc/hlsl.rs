//! The flags of the HLSL target.

use spirv_kit::cross::{CommonOptions, HlslOptions, ShaderModel};

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "HLSL")]
pub(super) struct HlslFlags {
    /// The shader model: 30, 40, 41, 50, 51, or 60 to 69 [default: the lowest that can express the module]
    #[arg(long, value_name = "N", value_parser = shader_model)]
    shader_model: Option<ShaderModel>,
    /// Both --hlsl-point-size-compat and --hlsl-point-coord-compat
    #[arg(long)]
    hlsl_enable_compat: bool,
    /// Drop the point size, and do not refuse it
    #[arg(long)]
    hlsl_point_size_compat: bool,
    /// Make the point coordinate (0.5, 0.5), and do not refuse it
    #[arg(long)]
    hlsl_point_coord_compat: bool,
    /// Use the true 16-bit types of shader model 6.2
    #[arg(long)]
    hlsl_enable_16bit_types: bool,
    /// Give read-only storage buffers a u register too
    #[arg(long)]
    hlsl_force_storage_buffer_as_uav: bool,
    /// Add the draw's first vertex and instance, from SPIRV_Cross_VertexInfo, to their indices
    #[arg(long)]
    hlsl_support_nonzero_basevertex_baseinstance: bool,
}

fn shader_model(text: &str) -> Result<ShaderModel, Box<dyn std::error::Error + Send + Sync>> {
    Ok(text.parse::<u32>()?.try_into()?)
}

impl HlslFlags {
    pub(super) fn options(&self, common: CommonOptions) -> HlslOptions {
        let mut options = HlslOptions::default();
        options.common = common;
        options.shader_model = self.shader_model;
        options.point_size_compat = self.hlsl_enable_compat || self.hlsl_point_size_compat;
        options.point_coord_compat = self.hlsl_enable_compat || self.hlsl_point_coord_compat;
        options.enable_16bit_types = self.hlsl_enable_16bit_types;
        options.force_storage_buffer_as_uav = self.hlsl_force_storage_buffer_as_uav;
        options.nonzero_base_vertex_and_instance = self.hlsl_support_nonzero_basevertex_baseinstance;
        options
    }
}
