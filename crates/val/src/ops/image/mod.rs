//! Images: their types, the instructions that access and query them, and image operands.

pub(super) mod access;
mod operands;
pub(super) mod processing;
pub(super) mod query;
pub(super) mod types;

use spirv_kit_grammar::{Dim, Op};
use spirv_kit_ir::{Id, ImageType, InstRef, Type};

use super::signature::OPERAND_TYPE;
use super::want::{Want, declared_by};
use crate::context::{Context, Ty};
use crate::report::{Check, one_of};

rules! {
    include access, operands, processing, query, types;

    /// Each image instruction works on images with certain `Dim`, `Arrayed`, `MS` and `Sampled` parameters. The
    /// message names the one that does not fit: change the image's type, or use the instruction for such images.
    IMAGE_KIND;
    /// A coordinate has a component for each dimension of the image, one more for an array layer, and one more for a
    /// projection.
    IMAGE_COORDINATE;
}

const IMAGE: Want = declared_by(Op::TypeImage);
const SAMPLED_IMAGE: Want = declared_by(Op::TypeSampledImage);
/// The `Sampled` of an image that is used with a sampler.
const WITH_SAMPLER: u32 = 1;
/// The `Sampled` of a storage image, or of an attachment.
pub(crate) const STORAGE: u32 = 2;

/// The dimensionalities that can have levels of detail.
const MIPMAPPED: &[Dim] = &[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::Cube];

/// An instruction with the type of the image that it works on.
struct Image<'c> {
    cx: &'c Context<'c>,
    inst: InstRef<'c>,
    /// The id of the image type.
    id: Id,
    ty: ImageType,
}

impl<'c> Image<'c> {
    /// For an image or sampled image type.
    fn typed(cx: &'c Context<'c>, inst: InstRef<'c>, ty: &Ty) -> Check<Self> {
        let id = if ty.op == Op::TypeSampledImage { ty.element } else { ty.id };
        match cx.ty(id) {
            Type::Image(ty) => Ok(Self { cx, inst, id, ty }),
            _ => bail!(cx, inst, OPERAND_TYPE, "{} needs an image type where it has {}", inst.op(), cx.show(id)),
        }
    }

    /// For an operand that is an image or a sampled image.
    fn of(cx: &'c Context<'c>, inst: InstRef<'c>, image: Id) -> Check<Self> {
        Self::typed(cx, inst, cx.value_type(image))
    }

    /// Checks something about the image's type. `demand` reads like "is not multisampled".
    #[inline]
    fn must(&self, holds: bool, demand: &str) -> Check {
        ensure!(
            self.cx,
            self.inst,
            holds,
            IMAGE_KIND,
            "{} needs an image that {demand}, but has {}",
            self.inst.op(),
            self.cx.show(self.id)
        );
        Ok(())
    }

    #[inline]
    fn has_dim(&self, allowed: &[Dim]) -> Check {
        ensure!(
            self.cx,
            self.inst,
            allowed.contains(&self.ty.dim),
            IMAGE_KIND,
            "{} needs a {} image here, but {} is {}",
            self.inst.op(),
            one_of(allowed),
            self.cx.show(self.id),
            self.ty.dim
        );
        Ok(())
    }

    fn lacks_dim(&self, refused: &[Dim]) -> Check {
        ensure!(
            self.cx,
            self.inst,
            !refused.contains(&self.ty.dim),
            IMAGE_KIND,
            "{} cannot work on {}, which is a {} image",
            self.inst.op(),
            self.cx.show(self.id),
            self.ty.dim
        );
        Ok(())
    }

    fn is_single_sampled(&self) -> Check {
        self.must(self.ty.multisampled == 0, "is not multisampled")
    }

    /// The components that address a texel in one layer.
    fn plane_size(&self) -> u32 {
        match self.ty.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        }
    }

    /// The components that choose a layer.
    fn layer_size(&self) -> u32 {
        self.ty.arrayed.min(1)
    }

    /// The components that address a texel by integers. A cube's face and layer share one.
    fn texel_address_size(&self) -> u32 {
        if self.ty.dim == Dim::Cube { 3 } else { self.plane_size() + self.layer_size() }
    }

    /// Checks the length of a coordinate. Components beyond those that are needed are ignored.
    fn coordinate(&self, coordinate: Id, least: u32) -> Check {
        let component_count = self.cx.value_type(coordinate).component_count;
        ensure!(
            self.cx,
            self.inst,
            component_count >= least,
            IMAGE_COORDINATE,
            "{} needs a coordinate of at least {least} components here, but has {component_count}",
            self.inst.op()
        );
        Ok(())
    }
}
