//! The sizes and levels of textures.

use spirv_kit_grammar::{Dim, Effects, Op};

use super::Lower;
use crate::error::Result;
use crate::msl::features;
use crate::tree::{Args, BinaryOp, Expr, Number};

impl Lower<'_, '_, '_> {
    /// A size or count of a texture.
    pub(super) fn extent(&mut self, texture: Expr, method: &str, level: Option<Expr>) -> Expr {
        let ty = self.program.intern(Number::UINT);
        let args = Args::from_iter([texture].into_iter().chain(level));
        self.program.method(method, ty, &args, Effects::PURE)
    }

    pub(super) fn image_query(&mut self, op: Op) -> Result<Option<Expr>> {
        let [image, operand] = self.program.operands(self.expr);
        let texture = self.program.texture_in(image);
        let result = match op {
            Op::ImageQuerySize => self.size(texture, None)?,
            Op::ImageQuerySizeLod => self.size(texture, Some(operand))?,
            Op::ImageQueryLevels => self.extent(texture, "get_num_mip_levels", None),
            Op::ImageQuerySamples => self.extent(texture, "get_num_samples", None),
            Op::ImageQueryLod => self.level_of_detail(image, operand)?,
            _ => return Ok(None),
        };
        Ok(Some(self.as_result(result)))
    }

    fn size(&mut self, texture: Expr, level: Option<Expr>) -> Result<Expr> {
        let shape = self.shape_of(texture)?;
        let level = level.filter(|_| self.has_levels(shape)).map(|level| self.unsigned(level));
        if shape.dim == Dim::Buffer && !self.dialect.options.texture_buffer_native {
            let [width, height] = ["get_width", "get_height"].map(|method| self.extent(texture, method, None));
            return Ok(self.program.binary(BinaryOp::Mul, width, height));
        }
        let count = if shape.dim == Dim::Cube { 2 } else { shape.dimensions().into() };
        let methods = ["get_width", "get_height", "get_depth"].into_iter().take(count);
        let mut sizes: Args = methods.map(|method| self.extent(texture, method, level)).collect();
        if self.dialect.has_faces_as_layers(shape) {
            sizes.push(self.cube_count(texture));
        } else if shape.arrayed {
            sizes.push(self.extent(texture, "get_array_size", None));
        }
        Ok(self.program.vector(Number::UINT.with_components(sizes.len() as u8), &sizes))
    }

    fn level_of_detail(&mut self, image: Expr, coordinate: Expr) -> Result<Expr> {
        self.need_fragment("levels of detail")?;
        self.need(&features::LOD_QUERIES)?;
        let texture = self.program.texture_in(image);
        let shape = self.shape_of(texture)?;
        let coordinate = self.with_component_type(coordinate, Number::FLOAT);
        if !self.has_levels(shape) {
            // There is one level, and the step from pixel to pixel says which would be read.
            let width = self.extent(texture, "get_width", None);
            let x = self.program.swizzle(coordinate, [0]);
            let width = self.with_component_type(width, Number::FLOAT);
            let texels = self.program.binary(BinaryOp::Mul, x, width);
            let steps = ["dfdx", "dfdy"].map(|name| self.call_as(name, Number::FLOAT, &[texels]));
            let steps = steps.map(|step| self.like_first("abs", &[step]));
            let longest = self.like_first("max", &steps);
            let levels = [self.program.float(Number::FLOAT, 0.0), self.like_first("log2", &[longest])];
            return Ok(self.program.vector(Number::FLOAT.with_components(2), &levels));
        }
        let mut position = self.program.swizzle(coordinate, 0..shape.dimensions());
        if self.dialect.has_faces_as_layers(shape) {
            position = self.face_coordinate(position);
        }
        let sampler = self.sampler_of(image)?;
        let position = self.in_plane(shape, position, 0);
        let ty = self.program.intern(Number::FLOAT);
        let levels = ["calculate_clamped_lod", "calculate_unclamped_lod"]
            .map(|name| self.method(name, ty, &[texture, sampler, position]));
        Ok(self.program.vector(Number::FLOAT.with_components(2), &levels))
    }
}
