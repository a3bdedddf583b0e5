//! Samples of Y'CbCr images, by the Vulkan specification's "Sampler Y'CbCr Conversion" with implicit reconstruction.
//!
//! Before the conversion, a texel has Cr, Y' and Cb where red, green and blue would be.

use spirv_kit_grammar::Op;

use super::Lower;
use crate::error::Result;
use crate::msl::metal::Planes;
use crate::msl::{
    MslChromaLocation, MslChromaResolution, MslComponentSwizzle, MslFilter, MslYcbcrConversion, MslYcbcrModel,
    MslYcbcrRange,
};
use crate::transform::interface::with_indices;
use crate::tree::{Args, BinaryOp, Expr, ImageAccess, Kind, Number, Var};

/// What is subtracted from Cr, Y' and Cb, and what they are then multiplied by.
fn range_expansion(conversion: &MslYcbcrConversion) -> [[f64; 3]; 2] {
    let highest = f64::from((1u32 << conversion.bits) - 1);
    // The steps of an 8-bit encoding, as shares of the whole range.
    let step = f64::from(1u32 << conversion.bits) / 256.0 / highest;
    let neutral = 128.0 * step;
    if conversion.range == MslYcbcrRange::Full {
        return [[neutral, 0.0, neutral], [1.0; 3]];
    }
    [[neutral, 16.0 * step, neutral], [224.0, 219.0, 224.0].map(|steps| 1.0 / (steps * step))]
}

/// The shares of red and of blue in luma.
fn luma_weights(model: MslYcbcrModel) -> Option<[f64; 2]> {
    match model {
        MslYcbcrModel::Bt709 => Some([0.2126, 0.0722]),
        MslYcbcrModel::Bt601 => Some([0.299, 0.114]),
        MslYcbcrModel::Bt2020 => Some([0.2627, 0.0593]),
        MslYcbcrModel::RgbIdentity | MslYcbcrModel::YcbcrIdentity => None,
    }
}

impl Lower<'_, '_, '_> {
    pub(super) fn sample_ycbcr(&mut self, texture: Expr, access: ImageAccess, planes: Planes) -> Result<Expr> {
        if access.ty.dimensions() != 2 || access.ty.depth || access.ty.texel.is_integer() {
            return Err(self.program.unsupported("only a 2D image of colours that are floats converts from Y'CbCr"));
        }
        let conversion = planes.conversion;
        let mut texel = self.sample(texture, access)?;
        let number = self.program.number_of(texel);
        let [zero, one] = [0.0, 1.0].map(|value| self.program.float(number.with_components(1), value));
        if let [Some(second), third] = planes.chroma {
            let luma = self.program.part(texel, 0);
            let chroma = ImageAccess { coordinate: self.chroma_coordinate(texture, access, &conversion), ..access };
            let both = self.sample_plane(texture, chroma, second, planes.chroma_sampler)?;
            let blue = self.program.part(both, 0);
            let red = match third {
                Some(third) => self
                    .sample_plane(texture, chroma, third, planes.chroma_sampler)
                    .map(|own| self.program.part(own, 0))?,
                None => self.program.part(both, 1),
            };
            texel = self.program.vector(number, &[red, luma, blue, one]);
        }

        let source = |(own, swizzle): (u32, MslComponentSwizzle)| match swizzle {
            MslComponentSwizzle::Identity => self.program.part(texel, own),
            MslComponentSwizzle::Zero => zero,
            MslComponentSwizzle::One => one,
            component => self.program.part(texel, component as u32 - MslComponentSwizzle::R as u32),
        };
        let components = Args::from_iter((0..).zip(conversion.swizzle).map(source));
        texel = self.program.vector(number, &components);
        if conversion.model == MslYcbcrModel::RgbIdentity {
            return Ok(texel);
        }
        let encoded = self.program.swizzle(texel, 0..3);
        let color = self.convert_color(encoded, &conversion);
        let alpha = self.program.part(texel, 3);
        Ok(self.program.vector(number, &[color, alpha]))
    }

    fn floats(&mut self, scalar: Number, values: [f64; 3]) -> Expr {
        let parts = values.map(|value| self.program.float(scalar, value));
        self.program.vector(scalar.with_components(3), &parts)
    }

    fn convert_color(&mut self, encoded: Expr, conversion: &MslYcbcrConversion) -> Expr {
        let scalar = self.program.number_of(encoded).with_components(1);
        let [offset, scale] = range_expansion(conversion).map(|values| self.floats(scalar, values));
        let centred = self.program.binary(BinaryOp::Sub, encoded, offset);
        let expanded = self.program.binary(BinaryOp::Mul, centred, scale);
        let Some([red, blue]) = luma_weights(conversion.model) else { return expanded };

        let green = 1.0 - red - blue;
        let from_red = 2.0 * (1.0 - red);
        let from_blue = 2.0 * (1.0 - blue);
        let rows =
            [[from_red, 1.0, 0.0], [-from_red * red / green, 1.0, -from_blue * blue / green], [0.0, 1.0, from_blue]];
        let color = rows.map(|row| {
            let row = self.floats(scalar, row);
            self.pure("dot", scalar, &[row, expanded])
        });
        self.program.vector(scalar.with_components(3), &color)
    }

    /// Chroma that lies at its even sample of luma is half a texel of luma before where a filter takes it to be.
    fn chroma_coordinate(&mut self, luma: Expr, access: ImageAccess, conversion: &MslYcbcrConversion) -> Expr {
        let axes = [
            ("get_width", conversion.x_chroma_offset, conversion.resolution != MslChromaResolution::Full),
            (
                "get_height",
                conversion.y_chroma_offset,
                conversion.resolution == MslChromaResolution::HalfWidthAndHeight,
            ),
        ];
        let all = self.with_component_type(access.coordinate, Number::FLOAT);
        let number = self.program.number_of(all);
        let mut parts = Args::from_iter((0..number.components).map(|axis| self.program.swizzle(all, [axis])));
        for (part, (method, location, is_halved)) in parts.iter_mut().zip(axes) {
            if !is_halved || location != MslChromaLocation::CositedEven || conversion.chroma_filter != MslFilter::Linear
            {
                continue;
            }
            let size = self.extent(luma, method, None);
            let size = self.with_component_type(size, Number::FLOAT);
            let half = self.program.float(Number::FLOAT, 0.5);
            let mut step = self.program.binary(BinaryOp::Div, half, size);
            if access.projective {
                let divisor = self.program.swizzle(all, [2]);
                step = self.program.binary(BinaryOp::Mul, step, divisor);
            }
            *part = self.program.binary(BinaryOp::Add, *part, step);
        }
        self.program.vector(number, &parts)
    }

    /// Samples the texture of `plane` that belongs to the texture `luma`.
    fn sample_plane(&mut self, luma: Expr, mut access: ImageAccess, plane: Var, sampler: Option<Var>) -> Result<Expr> {
        let all = self.program.place(plane);
        let own = with_indices(self.program, all, self.program.arg(luma, 0));
        let texture = self.program.load(own);
        if let Some(sampler) = sampler {
            let sampler = self.program.read(sampler);
            access.image = self.program.add(Kind::Op(Op::SampledImage), self.program[texture].ty, &[texture, sampler]);
        }
        self.sample(texture, access)
    }
}
