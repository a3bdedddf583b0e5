//! The optional operands of image instructions.

use spirv_kit_grammar::{Capability, Dim, ImageOperands};
use spirv_kit_ir::{Id, view};

use super::access::Access;
use super::{Image, MIPMAPPED, types};
use crate::context::{Context, Kind, Ty};
use crate::ops::scope::memory_scope;
use crate::ops::signature::expect_value;
use crate::ops::want::{F32, I32, UINTS, Want};
use crate::report::Check;

rules! {
    /// Each image operand goes with certain instructions, images and other operands only. A multisampled image needs
    /// `Sample`. OpenCL has no `ConstOffset`, and no operands on a write.
    IMAGE_OPERAND;
    /// Under Vulkan, only gathers take an `Offset` that varies. Use `ConstOffset` or, where `maintenance8` is
    /// enabled, pass `--allow-offset-texture-operand`.
    VARYING_IMAGE_OFFSET = vuid "RuntimeSpirv-Offset-10213";
    /// `SignExtend` is for texels of integers, and `ZeroExtend` for texels of unsigned integers. An access has one of
    /// them at most.
    TEXEL_EXTENSION;
}

type Mask = ImageOperands;

const OFFSETS: Mask = Mask::ConstOffset.union(Mask::Offset).union(Mask::ConstOffsets).union(Mask::Offsets);

/// Checks the mask, if there is one, and the values after it.
pub(super) fn check(image: &Image, access: Access, texel: &Ty, operands: view::Mask<ImageOperands>) -> Check {
    let Image { cx, inst, .. } = *image;
    let mask = operands.flags();
    ensure!(
        cx,
        inst,
        mask.contains(Mask::Sample) == (image.ty.multisampled != 0),
        IMAGE_OPERAND,
        "the operand Sample must be given for a multisampled image, and for no other"
    );
    ensure!(cx, inst, (mask & OFFSETS).0.count_ones() <= 1, IMAGE_OPERAND, "there is more than one sort of offset");
    let is_in_opencl =
        !mask.contains(Mask::ConstOffset) && (!access.contains(Access::WRITES) || !operands.is_present());
    ensure!(cx, inst, !cx.opencl || is_in_opencl, IMAGE_OPERAND, "OpenCL has no such image operands on {}", inst.op());
    // The values follow in the order of their flags, lowest first.
    let mut values = Id::slice(operands.parameters()).iter().copied();
    for operand in mask.flags() {
        ensure!(
            cx,
            inst,
            is_offered(cx, operand, mask, access),
            IMAGE_OPERAND,
            "{} cannot take the image operand {operand} here",
            inst.op()
        );
        value(image, operand, access, &mut || values.next().unwrap_or(Id::NONE))?;
    }
    types::signedness_agrees(image, mask)?;
    ensure!(
        cx,
        inst,
        !mask.contains(Mask::SignExtend | Mask::ZeroExtend),
        TEXEL_EXTENSION,
        "SignExtend contradicts ZeroExtend"
    );
    ensure!(
        cx,
        inst,
        !mask.contains(Mask::SignExtend) || texel.kind == Kind::Int,
        TEXEL_EXTENSION,
        "SignExtend is for integers, not {}",
        cx.show(texel.id)
    );
    ensure!(
        cx,
        inst,
        !mask.contains(Mask::ZeroExtend) || UINTS.accepts(cx, texel),
        TEXEL_EXTENSION,
        "ZeroExtend is for unsigned integers, not {}",
        cx.show(texel.id)
    );
    Ok(())
}

/// Whether an instruction that does `access` can take one operand of its `mask`.
fn is_offered(cx: &Context, operand: Mask, mask: Mask, access: Access) -> bool {
    let gathers_by_level = || {
        access.contains(Access::GATHERS)
            && !access.contains(Access::COMPARES)
            && cx.has(Capability::ImageGatherBiasLodAMD)
    };
    match operand {
        Mask::Bias => access.contains(Access::IMPLICIT_LOD) || gathers_by_level(),
        Mask::Lod if access.intersects(Access::READS | Access::WRITES) => cx.has(Capability::ImageReadWriteLodAMD),
        Mask::Lod => {
            !mask.contains(Mask::Grad)
                && (access.intersects(Access::EXPLICIT_LOD | Access::FETCHES) || gathers_by_level())
        }
        Mask::Grad => access.contains(Access::EXPLICIT_LOD),
        Mask::ConstOffsets => access.contains(Access::GATHERS),
        Mask::MinLod => access.contains(Access::IMPLICIT_LOD) || mask.contains(Mask::Grad),
        Mask::MakeTexelAvailable => access.contains(Access::WRITES) && mask.contains(Mask::NonPrivateTexel),
        Mask::MakeTexelVisible => access.contains(Access::READS) && mask.contains(Mask::NonPrivateTexel),
        _ => true,
    }
}

/// Checks the values of one operand, which `next` hands out.
fn value(image: &Image, operand: Mask, access: Access, next: &mut impl FnMut() -> Id) -> Check {
    let Image { cx, inst, .. } = *image;
    let in_plane = |scalar: Want| scalar.or_vector().with_components(&[image.plane_size()]);
    match operand {
        Mask::Bias | Mask::Lod | Mask::MinLod => {
            let is_whole = access.intersects(Access::FETCHES | Access::READS | Access::WRITES);
            expect_value(cx, inst, next(), "a level of detail", if is_whole { I32 } else { F32 })?;
            image.has_dim(MIPMAPPED)?;
            image.is_single_sampled()
        }
        Mask::Grad => {
            [next(), next()].into_iter().try_for_each(|id| expect_value(cx, inst, id, "a gradient", in_plane(F32)))
        }
        Mask::ConstOffset | Mask::Offset | Mask::ConstOffsets => {
            let offset = next();
            image.must(image.ty.dim != Dim::Cube, "is no cube, to apply an offset")?;
            let want = if operand == Mask::ConstOffsets { I32.times(2).array_of(4) } else { in_plane(I32) };
            expect_value(cx, inst, offset, "the offset", want)?;
            if operand == Mask::Offset {
                let is_allowed = cx.options.allow_offset_texture_operand || cx.options.before_hlsl_legalization;
                ensure!(
                    cx,
                    inst,
                    !cx.vulkan || is_allowed || access.contains(Access::GATHERS),
                    VARYING_IMAGE_OFFSET,
                    "{} cannot take the image operand Offset",
                    inst.op()
                );
            } else {
                ensure!(
                    cx,
                    inst,
                    cx.is_constant(offset),
                    IMAGE_OPERAND,
                    "{operand} must be a constant, which {} is not",
                    cx.show(offset)
                );
            }
            Ok(())
        }
        Mask::Sample => expect_value(cx, inst, next(), "the sample", I32),
        Mask::MakeTexelAvailable | Mask::MakeTexelVisible => memory_scope(cx, inst, next()),
        _ => Ok(()),
    }
}
