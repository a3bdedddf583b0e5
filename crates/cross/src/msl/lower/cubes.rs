//! Arrays of cube maps as 2D arrays, in which each face is a layer.

use spirv_kit_grammar::{Dim, Op};

use super::Lower;
use crate::error::Result;
use crate::msl::{features, helpers};
use crate::tree::{BinaryOp, Expr, Image, ImageAccess, Number};

const FLOAT2: Number = Number::FLOAT.with_components(2);

impl Lower<'_, '_, '_> {
    /// Where a direction meets its face.
    pub(super) fn face_coordinate(&mut self, direction: Expr) -> Expr {
        helpers::define(self.program, "spvCubeFace");
        self.pure("spvFaceCoord", FLOAT2, &[direction])
    }

    /// The count of cubes.
    pub(super) fn cube_count(&mut self, texture: Expr) -> Expr {
        let layers = self.extent(texture, "get_array_size", None);
        let faces = self.program.uint(6);
        self.program.binary(BinaryOp::Div, layers, faces)
    }

    /// The access to the 2D array that gives the same texels.
    pub(super) fn access_to_face(&mut self, texture: Expr, mut access: ImageAccess) -> Result<ImageAccess> {
        access.ty = Image { dim: Dim::Dim2D, ..access.ty };
        // These count faces already.
        if matches!(access.op, Op::ImageFetch | Op::ImageRead | Op::ImageWrite) {
            return Ok(access);
        }
        let all = self.with_component_type(access.coordinate, Number::FLOAT);
        let direction = self.program.swizzle(all, 0..3);
        let position = self.face_coordinate(direction);

        // Metal would clamp to the last face, and not to the last cube.
        let cube = self.program.swizzle(all, [3]);
        let cube = self.like_first("rint", &[cube]);
        let count = self.cube_count(texture);
        let count = self.with_component_type(count, Number::FLOAT);
        let [zero, one, faces] = [0.0, 1.0, 6.0].map(|value| self.program.float(Number::FLOAT, value));
        let last = self.program.binary(BinaryOp::Sub, count, one);
        let cube = self.like_first("clamp", &[cube, zero, last]);
        let first_face = self.program.binary(BinaryOp::Mul, cube, faces);
        let face = self.pure("spvCubeFace", Number::UINT, &[direction]);
        let face = self.with_component_type(face, Number::FLOAT);
        let layer = self.program.binary(BinaryOp::Add, first_face, face);
        access.coordinate = self.program.vector(Number::FLOAT.with_components(3), &[position, layer]);

        // The position jumps between neighbouring pixels on different faces, and the direction does not.
        let is_implicit = access.lod.is_none()
            && access.gradients.is_none()
            && !matches!(access.op, Op::ImageGather | Op::ImageDrefGather);
        if is_implicit && (access.reference.is_none() || self.dialect.has(&features::COMPARISON_LEVELS)) {
            self.need_fragment("implicit levels of detail")?;
            let number = self.program.number_of(direction);
            let mut gradients = ["dfdx", "dfdy"].map(|name| self.call_as(name, number, &[direction]));
            if let Some(bias) = access.bias.take() {
                let bias = self.with_component_type(bias, Number::FLOAT);
                let scale = self.like_first("exp2", &[bias]);
                gradients = gradients.map(|gradient| self.program.binary(BinaryOp::Mul, gradient, scale));
            }
            access.gradients = Some(gradients);
        }
        access.gradients = access.gradients.map(|both| {
            both.map(|gradient| {
                let gradient = self.with_component_type(gradient, Number::FLOAT);
                self.pure("spvFaceGradient", FLOAT2, &[direction, gradient])
            })
        });
        Ok(access)
    }
}
