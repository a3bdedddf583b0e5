//! Image and sampled image types, and the instructions that join and part images and samplers.

use spirv_kit_grammar::{Capability, Dim, ImageFormat, ImageOperands, Op, OpClass, Version};
use spirv_kit_ir::{Id, ImageType, InstRef, Type, view};

use super::{IMAGE, Image, SAMPLED_IMAGE, STORAGE};
use crate::context::{Context, Ty};
use crate::ops::signature::{RESULT_TYPE, needs};
use crate::ops::want::{ANY, F32, FIRST, INT, NUMBER, declared_by, element_of};
use crate::report::Check;

rules! {
    /// An image type has a numeric scalar or void as its sampled type, `Depth` and `Sampled` from 0 to 2, and
    /// `Arrayed` and `MS` of 0 or 1. A tile image has `Sampled` 2, a sampled type, and no format, depth or layers.
    IMAGE_TYPE;
    /// Under Vulkan, an image's sampled type is a 32-bit float, or a 32- or 64-bit integer.
    VULKAN_SAMPLED_TYPE = "OpTypeImage-04656";
    /// Under Vulkan, an image type says whether it is used with a sampler (`Sampled` 1) or without (2). Only an image
    /// that may be used with one goes into a sampled image.
    IMAGE_SAMPLED = "OpTypeImage-04657";
    /// A `SubpassData` image has `Sampled` 2, the format `Unknown` and, under Vulkan, no layers.
    SUBPASS_IMAGE = "OpTypeImage-06214";
    /// Vulkan has no `Rect` images. Use `2D`.
    VULKAN_RECT_IMAGE = "OpTypeImage-09638";
    /// Under Vulkan, an image's format agrees with its sampled type in being float or integer, and in width. Their
    /// signedness agrees too, after any `SignExtend` or `ZeroExtend` on the access.
    IMAGE_FORMAT = "Image-04965";
    /// Under OpenCL, an image type has a void sampled type, `MS` and `Sampled` of 0, an access qualifier, and layers
    /// only if it is 1D or 2D.
    OPENCL_IMAGE_TYPE;
    /// The result of `OpSampledImage` is used only in its own block, by instructions that take a sampled image. Repeat
    /// the instruction where it is needed.
    SAMPLED_IMAGE_USE;
}

signatures! { Op:
    TypeImage => ANY, [], then image_type;
    TypeSampledImage => ANY, [], then sampled_image_type;
    SampledImage => SAMPLED_IMAGE, [IMAGE, declared_by(Op::TypeSampler)], then sampled_image;
    Image => element_of(FIRST), [SAMPLED_IMAGE];
}

fn image_type(cx: &Context, inst: InstRef) -> Check {
    let Type::Image(image) = cx.ty(inst.id()) else { return Ok(()) };
    let texel = cx.type_info(image.sampled_type);
    ensure!(
        cx,
        inst,
        !cx.vulkan || INT.bits(32 | 64).accepts(cx, texel) || F32.accepts(cx, texel),
        VULKAN_SAMPLED_TYPE,
        "the sampled type must be a 32-bit float or a 32- or 64-bit integer, not {}",
        cx.show(image.sampled_type)
    );
    ensure!(
        cx,
        inst,
        texel.is_void() || NUMBER.accepts(cx, texel),
        IMAGE_TYPE,
        "the sampled type must be void or a numeric scalar, not {}",
        cx.show(image.sampled_type)
    );
    let ImageType { depth, arrayed, multisampled, sampled, dim, format, .. } = image;
    for (name, value, most) in
        [("Depth", depth, 2), ("Arrayed", arrayed, 1), ("MS", multisampled, 1), ("Sampled", sampled, 2)]
    {
        ensure!(cx, inst, value <= most, IMAGE_TYPE, "{name} is at most {most}, not {value}");
    }
    let is_attachment = sampled == STORAGE && format == ImageFormat::Unknown;
    if dim == Dim::SubpassData {
        ensure!(cx, inst, is_attachment, SUBPASS_IMAGE, "a SubpassData image needs Sampled 2 and the format Unknown");
        ensure!(cx, inst, arrayed == 0 || !cx.vulkan, SUBPASS_IMAGE, "a SubpassData image cannot be arrayed");
    } else if dim == Dim::TileImageDataEXT {
        ensure!(
            cx,
            inst,
            is_attachment && !texel.is_void() && depth == 0 && arrayed == 0,
            IMAGE_TYPE,
            "a tile image needs a sampled type, Depth 0, Arrayed 0, Sampled 2 and the format Unknown"
        );
    } else if multisampled == 1 && sampled == STORAGE {
        needs(cx, inst, Capability::StorageImageMultisample, "a multisampled storage image")?;
    }
    if cx.opencl {
        ensure!(
            cx,
            inst,
            texel.is_void() && multisampled == 0 && sampled == 0,
            OPENCL_IMAGE_TYPE,
            "an image needs a void sampled type, MS 0 and Sampled 0"
        );
        ensure!(
            cx,
            inst,
            arrayed == 0 || is!(dim, Dim::{Dim1D | Dim2D}),
            OPENCL_IMAGE_TYPE,
            "a {dim} image cannot be arrayed"
        );
        ensure!(cx, inst, image.access.is_some(), OPENCL_IMAGE_TYPE, "an image needs an access qualifier");
    }
    if cx.vulkan {
        ensure!(cx, inst, sampled != 0, IMAGE_SAMPLED, "Sampled must be 1 or 2, not 0");
        ensure!(cx, inst, dim != Dim::Rect, VULKAN_RECT_IMAGE, "Vulkan has no Rect images");
        if format != ImageFormat::Unknown {
            format_fits(cx, inst, format, texel)?;
        }
    }
    Ok(())
}

/// Whether a format holds integers. Their names end in `i` or `ui`.
fn holds_integers(format: ImageFormat) -> bool {
    format.name().is_some_and(|name| name.ends_with('i'))
}

fn format_fits(cx: &Context, inst: InstRef, format: ImageFormat, texel: &Ty) -> Check {
    let width = if is!(format, ImageFormat::{R64i | R64ui}) { 64 } else { 32 };
    ensure!(
        cx,
        inst,
        holds_integers(format) == texel.is_int() && width == texel.width,
        IMAGE_FORMAT,
        "the format {format} holds {width}-bit {}, but the sampled type is {}",
        if holds_integers(format) { "integers" } else { "floats" },
        cx.show(texel.id)
    );
    Ok(())
}

/// Checks a format's signedness against that of an access with these operands.
pub(super) fn signedness_agrees(image: &Image, operands: ImageOperands) -> Check {
    let Image { cx, inst, ty: ImageType { format, sampled_type, .. }, .. } = *image;
    if !cx.vulkan || format == ImageFormat::Unknown || !holds_integers(format) {
        return Ok(());
    }
    let texel = cx.type_info(sampled_type);
    let name = format.name().unwrap_or_default();
    let is_signed =
        operands.contains(ImageOperands::SignExtend) || (texel.signed && !operands.contains(ImageOperands::ZeroExtend));
    ensure!(
        cx,
        inst,
        is_signed != name.ends_with("ui"),
        IMAGE_FORMAT,
        "the access is {}, but the format {format} is not",
        if is_signed { "signed" } else { "unsigned" }
    );
    Ok(())
}

fn can_be_sampled(image: &Image) -> Check {
    ensure!(
        image.cx,
        image.inst,
        image.ty.sampled < STORAGE,
        IMAGE_SAMPLED,
        "{} has Sampled 2, so it cannot go with a sampler",
        image.cx.show(image.id)
    );
    Ok(())
}

fn sampled_image_type(cx: &Context, inst: InstRef) -> Check {
    let image = Image::typed(cx, inst, cx.type_info(inst.id()))?;
    can_be_sampled(&image)?;
    image.must(image.ty.dim != Dim::Buffer || cx.version < Version::V1_6, "is no buffer, from SPIR-V 1.6")
}

fn sampled_image(cx: &Context, inst: InstRef) -> Check {
    let given = Image::of(cx, inst, inst.fields::<view::SampledImage>().image)?;
    let joined = Image::typed(cx, inst, cx.result_type(inst))?;
    // The two types may differ in `Depth` alone.
    let mut expected = given.ty;
    expected.depth = joined.ty.depth;
    ensure!(
        cx,
        inst,
        joined.ty == expected,
        RESULT_TYPE,
        "the result holds {}, which differs from {} in more than Depth",
        cx.show(joined.id),
        cx.show(given.id)
    );
    can_be_sampled(&given)?;
    given.lacks_dim(&[Dim::SubpassData])
}

/// Checks one use of the result of an `OpSampledImage` (SPIR-V 2.16.1).
pub(crate) fn sampled_image_use(cx: &Context, user: InstRef, id: Id) -> Check {
    let op = user.op();
    // Legalization removes a phi that carries a sampled image round a loop.
    let is_carried = cx.options.before_hlsl_legalization && cx.def(id).is_some_and(|def| user.handle() < def.handle());
    if user.block().is_none() || is_carried {
        return Ok(());
    }
    ensure!(
        cx,
        id,
        user.block() == cx.ids[id].block,
        SAMPLED_IMAGE_USE,
        "{} is used by {op} in another block",
        cx.show(id)
    );
    let is_refused = is!(op, Op::{Phi | Select | ReturnValue | FunctionCall | ImageFetch | ImageSparseFetch | ImageRead
        | ImageSparseRead | ImageWrite | ImageQueryFormat | ImageQueryOrder | ImageQuerySizeLod | ImageQuerySize
        | ImageQueryLevels | ImageQuerySamples | SampledImage});
    let is_taken = (op.class() == OpClass::Image && !is_refused)
        || op == Op::CopyObject
        || (op == Op::Store && cx.has(Capability::BindlessTextureNV));
    ensure!(cx, id, is_taken, SAMPLED_IMAGE_USE, "{} is used by {op}, which takes no sampled image", cx.show(id));
    Ok(())
}
