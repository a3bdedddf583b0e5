//! The flags of the Metal target.

use spirv_kit::cross::{CommonOptions, MslBinding, MslMultiview, MslOptions, MslPatchDomain, MslPlatform};

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "MSL")]
pub(super) struct MslFlags {
    /// The version, as 20100 or as 2.1
    #[arg(long, value_name = "N", default_value = "10200", value_parser = parse_version)]
    msl_version: u32,
    /// Use what iOS has, and not what macOS has
    #[arg(long)]
    msl_ios: bool,
    /// Choose the indices of a resource; the set of the push constants is `push`
    #[arg(long, value_name = "SET:BINDING=BUFFER,TEXTURE,SAMPLER", value_parser = parse_binding)]
    msl_binding: Vec<MslBinding>,
    /// Make each descriptor set one argument buffer
    #[arg(long)]
    msl_argument_buffers: bool,
    /// Bind this set resource by resource even so
    #[arg(long, value_name = "SET")]
    msl_discrete_descriptor_set: Vec<u32>,
    /// The index of the buffer that holds the sizes of storage buffers
    #[arg(long, value_name = "N", default_value_t = MslOptions::default().buffer_size_buffer_index)]
    msl_buffer_size_buffer_index: u32,
    /// Swizzle each sample as buffer 30 says
    #[arg(long)]
    msl_swizzle_texture_samples: bool,
    /// Give each colour output four components
    #[arg(long)]
    msl_pad_fragment_output: bool,
    /// Write a vertex function's outputs to buffer 28
    #[arg(long)]
    msl_capture_output: bool,
    /// Put the origin of a quad's tessellation domain at the lower left
    #[arg(long)]
    msl_domain_lower_left: bool,
    /// Leave out the point size, which Metal allows only when points are drawn
    #[arg(long)]
    msl_disable_point_size_builtin: bool,
    /// What is tessellated, for a stage that does not say so itself [default: quads]
    #[arg(long, value_name = "quads|triangles", value_parser = parse_domain)]
    msl_patch_domain: Option<MslPatchDomain>,
    /// Draw each view as an instance, to a layer; buffer 24 has the first view and the count of views
    #[arg(long)]
    msl_multiview: bool,
    /// With --msl-multiview, draw one view at a time, which is the first in buffer 24
    #[arg(long)]
    msl_multiview_no_layered_rendering: bool,
}

fn parse_version(text: &str) -> Result<u32, &'static str> {
    let dotted = |(major, minor): (&str, &str)| {
        Some(u32::from(major.parse::<u8>().ok()?) * 10000 + u32::from(minor.parse::<u8>().ok()?) * 100)
    };
    text.split_once('.').map_or(text.parse().ok(), dotted).ok_or("a version is like 20100 or 2.1")
}

fn parse_domain(text: &str) -> Result<MslPatchDomain, &'static str> {
    match text {
        "quads" => Ok(MslPatchDomain::Quads),
        "triangles" => Ok(MslPatchDomain::Triangles),
        _ => Err("a domain is `quads` or `triangles`"),
    }
}

fn parse_binding(text: &str) -> Result<MslBinding, &'static str> {
    let parse = || {
        let (resource, indices) = text.split_once('=')?;
        let (set, binding) = resource.split_once(':')?;
        let set = if set == "push" { MslBinding::PUSH_CONSTANT_SET } else { set.parse().ok()? };
        let indices: Vec<u32> = indices.split(',').map(|index| index.parse().ok()).collect::<Option<_>>()?;
        let [buffer, texture, sampler] = indices.try_into().ok()?;
        let mut binding = MslBinding::new(set, binding.parse().ok()?, buffer);
        (binding.texture, binding.sampler) = (texture, sampler);
        Some(binding)
    };
    parse().ok_or("a binding is like 0:2=4,0,0")
}

impl MslFlags {
    pub(super) fn options(&self, common: CommonOptions) -> MslOptions {
        let mut options = MslOptions::default();
        options.common = common;
        options.version = self.msl_version;
        options.platform = if self.msl_ios { MslPlatform::Ios } else { MslPlatform::MacOs };
        options.bindings.clone_from(&self.msl_binding);
        options.argument_buffers = self.msl_argument_buffers;
        options.discrete_descriptor_sets.clone_from(&self.msl_discrete_descriptor_set);
        options.buffer_size_buffer_index = self.msl_buffer_size_buffer_index;
        options.swizzle_texture_samples = self.msl_swizzle_texture_samples;
        options.pad_fragment_output = self.msl_pad_fragment_output;
        options.capture_output = self.msl_capture_output;
        options.domain_lower_left = self.msl_domain_lower_left;
        options.point_size_built_in = !self.msl_disable_point_size_builtin;
        options.patch_domain = self.msl_patch_domain;
        let views =
            if self.msl_multiview_no_layered_rendering { MslMultiview::OneViewPerDraw } else { MslMultiview::Layered };
        options.multiview = self.msl_multiview.then_some(views);
        options
    }
}
