//! The samplers that MSL defines itself.

use std::ffi::{c_int, c_uint};

use spirv_kit::cross::{
    MslAddressMode, MslBorderColor, MslChromaLocation, MslChromaResolution, MslCompareFunction, MslComponentSwizzle,
    MslConstexprSampler, MslCoordinates, MslDescriptor, MslFilter, MslFloat, MslMipFilter, MslSampler,
    MslSamplerTarget, MslYcbcrConversion, MslYcbcrModel, MslYcbcrRange,
};
use spirv_kit::ir::Id;

use super::compiler::Compiler;
use super::msl::configure;
use super::{Bool, Outcome, Status, choice, give, need};
use crate::boundary::Out;

/// `spvc_msl_constexpr_sampler`
#[repr(C)]
#[derive(Default)]
struct Sampler {
    coord: c_uint,
    min_filter: c_uint,
    mag_filter: c_uint,
    mip_filter: c_uint,
    /// For s, t and r.
    address: [c_uint; 3],
    compare_func: c_uint,
    border_color: c_uint,
    lod_clamp: [f32; 2],
    max_anisotropy: c_int,
    compare_enable: Bool,
    lod_clamp_enable: Bool,
    anisotropy_enable: Bool,
}

impl Sampler {
    fn convert(&self) -> Outcome<MslSampler> {
        let [s, t, r] = self.address.map(|mode| choice(MslAddressMode::from_number, mode, "address mode"));
        let mut sampler = MslSampler::default();
        sampler.coord = choice(MslCoordinates::from_number, self.coord, "unit of coordinates")?;
        sampler.min_filter = choice(MslFilter::from_number, self.min_filter, "filter")?;
        sampler.mag_filter = choice(MslFilter::from_number, self.mag_filter, "filter")?;
        sampler.mip_filter = choice(MslMipFilter::from_number, self.mip_filter, "filter between levels")?;
        sampler.s_address = s?;
        sampler.t_address = t?;
        sampler.r_address = r?;
        sampler.border_color = choice(MslBorderColor::from_number, self.border_color, "border colour")?;
        if self.compare_enable != 0 {
            sampler.compare_func = Some(choice(MslCompareFunction::from_number, self.compare_func, "comparison")?);
        }
        sampler.lod_clamp = (self.lod_clamp_enable != 0).then(|| self.lod_clamp.map(MslFloat::new));
        sampler.max_anisotropy = (self.anisotropy_enable != 0).then_some(self.max_anisotropy as u32);
        Ok(sampler)
    }
}

/// `spvc_msl_sampler_ycbcr_conversion`
#[repr(C)]
#[derive(Default)]
struct Conversion {
    planes: c_uint,
    resolution: c_uint,
    chroma_filter: c_uint,
    /// In x and y.
    chroma_offset: [c_uint; 2],
    swizzle: [c_uint; 4],
    model: c_uint,
    range: c_uint,
    bits: c_uint,
}

impl Conversion {
    fn convert(&self) -> Outcome<MslYcbcrConversion> {
        let [x, y] = self.chroma_offset.map(|offset| choice(MslChromaLocation::from_number, offset, "chroma location"));
        let [r, g, b, a] = self.swizzle.map(|source| choice(MslComponentSwizzle::from_number, source, "swizzle"));
        let mut conversion = MslYcbcrConversion::default();
        // The initial value is 0, which like 1 means a single texture.
        conversion.planes = self.planes.max(1);
        conversion.resolution = choice(MslChromaResolution::from_number, self.resolution, "chroma resolution")?;
        conversion.chroma_filter = choice(MslFilter::from_number, self.chroma_filter, "filter")?;
        conversion.x_chroma_offset = x?;
        conversion.y_chroma_offset = y?;
        conversion.swizzle = [r?, g?, b?, a?];
        conversion.model = choice(MslYcbcrModel::from_number, self.model, "model of Y'CbCr")?;
        conversion.range = choice(MslYcbcrRange::from_number, self.range, "range of Y'CbCr")?;
        conversion.bits = self.bits;
        Ok(conversion)
    }
}

#[unsafe(no_mangle)]
extern "C" fn spvc_msl_constexpr_sampler_init(out: Out<'_, Sampler>) {
    let address = [MslAddressMode::default() as c_uint; 3];
    _ = give(out, Sampler { address, lod_clamp: [0.0, 1000.0], max_anisotropy: 1, ..Sampler::default() });
}

#[unsafe(no_mangle)]
extern "C" fn spvc_msl_sampler_ycbcr_conversion_init(out: Out<'_, Conversion>) {
    _ = give(out, Conversion { bits: MslYcbcrConversion::default().bits, ..Conversion::default() });
}

fn remap(
    compiler: Option<&mut Compiler>,
    target: MslSamplerTarget,
    state: Option<&Sampler>,
    conversion: Option<&Conversion>,
) -> Status {
    configure(compiler, |options| {
        let mut sampler = need(state)?.convert()?;
        sampler.ycbcr = conversion.map(Conversion::convert).transpose()?;
        options.constexpr_samplers.retain(|old| old.target != target);
        options.constexpr_samplers.push(MslConstexprSampler { target, sampler });
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_remap_constexpr_sampler(
    compiler: Option<&mut Compiler>,
    variable: u32,
    state: Option<&Sampler>,
) -> Status {
    remap(compiler, MslSamplerTarget::Variable(Id(variable)), state, None)
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_remap_constexpr_sampler_ycbcr(
    compiler: Option<&mut Compiler>,
    variable: u32,
    state: Option<&Sampler>,
    conversion: Option<&Conversion>,
) -> Status {
    remap(compiler, MslSamplerTarget::Variable(Id(variable)), state, conversion)
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_remap_constexpr_sampler_by_binding(
    compiler: Option<&mut Compiler>,
    set: c_uint,
    binding: c_uint,
    state: Option<&Sampler>,
) -> Status {
    remap(compiler, MslSamplerTarget::Descriptor(MslDescriptor { set, binding }), state, None)
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_msl_remap_constexpr_sampler_by_binding_ycbcr(
    compiler: Option<&mut Compiler>,
    set: c_uint,
    binding: c_uint,
    state: Option<&Sampler>,
    conversion: Option<&Conversion>,
) -> Status {
    remap(compiler, MslSamplerTarget::Descriptor(MslDescriptor { set, binding }), state, conversion)
}
