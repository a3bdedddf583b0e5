//! Variables in tile memory: the tile images of `SPV_EXT_shader_tile_image`, and Qualcomm's tile attachments.

use spirv_kit_grammar::{Decoration, Dim, Op, StorageClass};
use spirv_kit_ir::{Id, InstRef, Type, view};

use crate::context::{Context, Ty};
use crate::report::Check;

rules! {
    /// Under Vulkan, a variable of the TileImageEXT class is an image with the `TileImageDataEXT` dimension, or an
    /// array of them.
    TILE_IMAGE_TYPE = "None-08724";
    /// Under Vulkan, a tile image has the `Location` of its color attachment, which no other tile image of the entry
    /// point has.
    TILE_IMAGE_LOCATION = "TileImageEXT-08723";
    /// An image of the TileAttachmentQCOM class is 2D.
    TILE_ATTACHMENT = "OpTypeImage-10693";
    /// A variable of the TileAttachmentQCOM class has a `DescriptorSet` and a `Binding`.
    TILE_ATTACHMENT_BINDING = "TileAttachmentQCOM-10695";
    /// A variable of the TileAttachmentQCOM class has no `Component`.
    TILE_ATTACHMENT_COMPONENT = "TileAttachmentQCOM-10696";
    /// No `OpImageQuery*` instruction asks about a tile attachment. Read the `TileDimensionQCOM` built-in for its size.
    TILE_ATTACHMENT_QUERY = "TileAttachmentQCOM-10697";
}

pub(super) fn image(cx: &Context, variable: InstRef, data: &Ty) -> Check {
    ensure!(
        cx,
        variable,
        matches!(cx.ty(data.innermost), Type::Image(image) if image.dim == Dim::TileImageDataEXT),
        TILE_IMAGE_TYPE,
        "expected an image with the TileImageDataEXT dimension, found {}",
        cx.show(data.id)
    );
    let has_location = cx.is_decorated(variable.id(), Decoration::Location);
    ensure!(cx, variable, has_location, TILE_IMAGE_LOCATION, "this tile image has no Location");
    Ok(())
}

/// Checks the tile images of one entry point against each other. An array takes a location for each element.
pub(crate) fn image_locations(cx: &Context, variables: impl Iterator<Item = Id>) -> Check {
    let located = |id| Some((cx.decoration(id, Decoration::Location)?.value(), id));
    let mut images: Vec<(u32, Id)> = variables.filter_map(located).collect();
    images.sort_unstable();
    for (&(start, earlier), &(location, later)) in images.iter().zip(images.iter().skip(1)) {
        ensure!(
            cx,
            later,
            location - start >= cx.pointee_type(earlier).count.max(1),
            TILE_IMAGE_LOCATION,
            "the tile image {} takes up location {location} too",
            cx.show(earlier)
        );
    }
    Ok(())
}

pub(super) fn attachment(cx: &Context, variable: InstRef, data: &Ty) -> Check {
    if let Type::Image(image) = cx.ty(data.innermost) {
        let is_2d = image.dim == Dim::Dim2D;
        ensure!(cx, variable, is_2d, TILE_ATTACHMENT, "expected a 2D image, found {}", cx.show(data.id));
    }
    let has = |kind| cx.is_decorated(variable.id(), kind);
    for kind in [Decoration::DescriptorSet, Decoration::Binding] {
        ensure!(cx, variable, has(kind), TILE_ATTACHMENT_BINDING, "this tile attachment has no {kind}");
    }
    let has_component = has(Decoration::Component);
    ensure!(cx, variable, !has_component, TILE_ATTACHMENT_COMPONENT, "a tile attachment cannot have a Component");
    Ok(())
}

/// Checks the image that an `OpImageQuery*` instruction asks about.
pub(crate) fn queried(cx: &Context, query: InstRef, image: Id) -> Check {
    // An image may be joined with a sampler, and taken out of a sampled image, on its way from the load.
    let unwrapped = |id: Id| match cx.def(id).map(|def| (def.op(), def)) {
        Some((Op::Image, def)) => def.fields::<view::Image>().sampled_image,
        Some((Op::SampledImage, def)) => def.fields::<view::SampledImage>().image,
        _ => id,
    };
    let load = cx.def_as::<view::Load>(unwrapped(unwrapped(image)));
    let class = load.and_then(|load| cx.value_type(load.pointer).storage);
    ensure!(
        cx,
        query,
        class != Some(StorageClass::TileAttachmentQCOM),
        TILE_ATTACHMENT_QUERY,
        "{} asks about {}, which is a tile attachment",
        query.op(),
        cx.show(image)
    );
    Ok(())
}
