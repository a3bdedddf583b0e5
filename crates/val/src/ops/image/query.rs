//! Instructions that ask about an image.

use spirv_kit_grammar::{Capability, Dim, Op};
use spirv_kit_ir::{Id, InstRef, view, view_family};

use super::{IMAGE, Image, MIPMAPPED, SAMPLED_IMAGE, WITH_SAMPLER};
use crate::context::Context;
use crate::ops::arithmetic::takes_derivatives;
use crate::ops::signature::expect;
use crate::ops::want::{FLOAT, FLOATS, I32, INT, INTS, RESULT};
use crate::report::Check;

rules! {
    /// Under Vulkan, only an image with `Sampled` 1 has levels of detail to ask about.
    LEVEL_QUERY = "OpImageQuerySizeLod-04659";
}

signatures! { Op:
    ImageQueryFormat | ImageQueryOrder =>
        INT, [IMAGE], then |cx, inst| queried(cx, inst)?.lacks_dim(&[Dim::TileImageDataEXT]);
    ImageQuerySizeLod => INTS, [IMAGE, I32], then level_size;
    ImageQuerySize => INTS, [IMAGE], then size;
    ImageQueryLod => FLOAT.times(2), [SAMPLED_IMAGE, FLOATS.bits(32)], then level;
    ImageQueryLevels => INT, [IMAGE], then |cx, inst| queried(cx, inst)?.has_levels();
    ImageQuerySamples => INT, [IMAGE], then samples;
}

view_family! {
    /// Any `OpImageQuery*`.
    struct Query<'m> {
        image: Id,
    }
    view::ImageQueryFormat | view::ImageQueryOrder | view::ImageQuerySizeLod | view::ImageQuerySize
    | view::ImageQueryLevels | view::ImageQuerySamples => { image },
    view::ImageQueryLod => { sampled_image: image },
}

fn queried<'c>(cx: &'c Context<'c>, inst: InstRef<'c>) -> Check<Image<'c>> {
    let Query { image, .. } = inst.fields();
    if cx.has(Capability::TileShadingQCOM) {
        crate::memory::tiles::queried(cx, inst, image)?;
    }
    Image::of(cx, inst, image)
}

impl Image<'_> {
    fn has_levels(&self) -> Check {
        self.is_single_sampled()?;
        self.has_dim(MIPMAPPED)?;
        ensure!(
            self.cx,
            self.inst,
            !self.cx.vulkan || self.ty.sampled == WITH_SAMPLER,
            LEVEL_QUERY,
            "{} needs an image with Sampled 1, but has {}",
            self.inst.op(),
            self.cx.show(self.id)
        );
        Ok(())
    }

    fn gives_size(&self) -> Check {
        // A cube is addressed by a direction in space, but its size is that of one face.
        let sides = if self.ty.dim == Dim::Cube { 2 } else { self.plane_size() };
        expect(self.cx, self.inst, RESULT, INTS.with_components(&[sides + self.layer_size()]))
    }
}

fn level_size(cx: &Context, inst: InstRef) -> Check {
    let image = queried(cx, inst)?;
    image.has_levels()?;
    image.gives_size()
}

fn size(cx: &Context, inst: InstRef) -> Check {
    let image = queried(cx, inst)?;
    image.lacks_dim(&[Dim::SubpassData, Dim::TileImageDataEXT])?;
    let has_levels =
        MIPMAPPED.contains(&image.ty.dim) && image.ty.multisampled == 0 && image.ty.sampled == WITH_SAMPLER;
    image.must(!has_levels, "has no levels of detail (use OpImageQuerySizeLod)")?;
    image.gives_size()
}

fn level(cx: &Context, inst: InstRef) -> Check {
    let image = queried(cx, inst)?;
    image.has_levels()?;
    // The layer has no bearing on the level of detail, so the coordinate may leave it out.
    image.coordinate(inst.fields::<view::ImageQueryLod>().coordinate, image.plane_size())?;
    takes_derivatives(cx, inst)
}

fn samples(cx: &Context, inst: InstRef) -> Check {
    let image = queried(cx, inst)?;
    image.has_dim(&[Dim::Dim2D])?;
    image.must(image.ty.multisampled == 1, "is multisampled")
}
