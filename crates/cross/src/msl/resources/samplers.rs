//! Samplers: those that the host binds, and those that the text defines, which may convert from Y'CbCr.

use spirv_kit_grammar::StorageClass;

use super::{Binder, descriptor_of};
use crate::ErrorKind;
use crate::error::Result;
use crate::msl::metal::{Home, Planes};
use crate::msl::{MslAddressMode, MslChromaResolution, MslPart, MslSampler, MslSamplerTarget, MslTable, features};
use crate::tree::{Type, Var};

/// The arguments of a sampler's constructor, which leave out what is Metal's default (MSL 4.1, 2.10).
fn arguments(state: &MslSampler) -> String {
    let usual = MslSampler::default();
    let border_color = if has_border(state) { state.border_color } else { usual.border_color };
    let choices = [
        ("coord", state.coord.name(), usual.coord.name()),
        ("min_filter", state.min_filter.name(), usual.min_filter.name()),
        ("mag_filter", state.mag_filter.name(), usual.mag_filter.name()),
        ("mip_filter", state.mip_filter.name(), usual.mip_filter.name()),
        ("s_address", state.s_address.name(), usual.s_address.name()),
        ("t_address", state.t_address.name(), usual.t_address.name()),
        ("r_address", state.r_address.name(), usual.r_address.name()),
        ("border_color", border_color.name(), usual.border_color.name()),
    ];
    let changed = choices.into_iter().filter(|(_, own, usual)| own != usual);
    let mut arguments = Vec::from_iter(changed.map(|(class, own, _)| format!("{class}::{own}")));
    arguments.extend(state.compare_func.map(|function| format!("compare_func::{}", function.name())));
    arguments.extend(state.max_anisotropy.map(|most| format!("max_anisotropy({most})")));
    let finite = state.lod_clamp.map(|ends| ends.map(|end| end.get().clamp(f32::MIN, f32::MAX)));
    arguments.extend(finite.map(|[low, high]| format!("lod_clamp({low:?}f, {high:?}f)")));
    arguments.join(", ")
}

fn has_border(state: &MslSampler) -> bool {
    [state.s_address, state.t_address, state.r_address].contains(&MslAddressMode::ClampToBorder)
}

impl Binder<'_, '_, '_> {
    /// The state that the host gives a sampler or a combined image sampler.
    pub(super) fn constant_state(&self, var: Var) -> Option<MslSampler> {
        let all = &self.metal.options.constexpr_samplers;
        let find = |target| all.iter().rfind(|constant| constant.target == target);
        let by_variable = find(MslSamplerTarget::Variable(self.program[var].id));
        let found = by_variable.or_else(|| find(MslSamplerTarget::Descriptor(descriptor_of(self.program, var))));
        found.map(|constant| constant.sampler)
    }

    fn define_sampler(&mut self, var: Var, state: &MslSampler) -> Result<()> {
        if has_border(state) {
            self.metal.need(self.program, &features::BORDER_COLORS)?;
        }
        self.metal.homes.insert(var, Home::Constexpr(arguments(state)));
        Ok(())
    }

    pub(super) fn request_sampler(&mut self, var: Var) -> Result<()> {
        let Some(state) = self.constant_state(var) else {
            return self.request(var, var, MslPart::Main, MslTable::Sampler);
        };
        if self.program.is_aggregate(self.program[var].ty) {
            return Err(self.program.error(ErrorKind::Options, "an array of samplers cannot be constexpr"));
        }
        if state.ycbcr.is_some() {
            return Err(self
                .program
                .error(ErrorKind::Options, "only a combined image sampler can convert from Y'CbCr"));
        }
        self.define_sampler(var, &state)
    }

    /// The sampler of a combined image sampler. One that is constant serves all the elements of an array.
    pub(super) fn request_own_sampler(&mut self, combined: Var) -> Result<()> {
        let state = self.constant_state(combined);
        let single = self.program.intern(Type::Sampler { comparison: false });
        let ty = if state.is_some() { single } else { self.program.with_innermost(self.program[combined].ty, single) };
        let suffix = &self.metal.options.combined_sampler_suffix;
        let sampler = self.companion(combined, suffix, ty, StorageClass::UniformConstant);
        self.metal.companions.entry(combined).or_default().sampler = Some(sampler);
        match state {
            Some(state) => self.define_sampler(sampler, &state),
            None => self.request(sampler, combined, MslPart::Companion, MslTable::Sampler),
        }
    }

    /// The further textures of a Y'CbCr image, whose first one was the last request. They have the indices after it.
    pub(super) fn request_planes(&mut self, combined: Var) -> Result<()> {
        let Some(state) = self.constant_state(combined) else { return Ok(()) };
        let Some((conversion, &first)) = state.ycbcr.zip(self.requests.last()) else { return Ok(()) };
        let mut planes = Planes { conversion, chroma: [None; 2], chroma_sampler: None };
        for (plane, part) in (1..conversion.planes).zip([MslPart::SecondPlane, MslPart::ThirdPlane]) {
            if self.program.is_unsized(self.program[combined].ty) {
                return Err(self.program.unsupported("an array of images with several planes needs a length"));
            }
            let ty = self.program[combined].ty;
            let var = self.companion(combined, &format!("Plane{plane}"), ty, StorageClass::UniformConstant);
            planes.chroma[plane as usize - 1] = Some(var);
            self.requests.push(first.for_plane(var, part, plane));
        }
        if conversion.planes > 1 && conversion.resolution != MslChromaResolution::Full {
            let ty = self.program.intern(Type::Sampler { comparison: false });
            let sampler = self.companion(combined, "Chroma", ty, StorageClass::UniformConstant);
            let filter = conversion.chroma_filter;
            self.define_sampler(sampler, &MslSampler { min_filter: filter, mag_filter: filter, ..state })?;
            planes.chroma_sampler = Some(sampler);
        }
        self.metal.companions.entry(combined).or_default().ycbcr = Some(planes);
        Ok(())
    }
}
