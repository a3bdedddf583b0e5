//! Instructions that sample, gather, fetch, read and write texels, or point to them.

use super::{IMAGE, IMAGE_COORDINATE, Image, SAMPLED_IMAGE, operands, processing};
use crate::ops::arithmetic::takes_derivatives;
use crate::ops::vocabulary::*;

rules! {
    /// The components of a texel have the image's sampled type, unless that is void. Most instructions give four of
    /// them, and a depth comparison one. A sparse instruction gives a structure of an integer and the texel.
    TEXEL_TYPE;
    /// Under Vulkan, reading an image gives four components.
    VULKAN_READ_TEXEL = "Result-04780";
    /// Under Vulkan, a 3D image has no depth comparison, and gathering needs a 2D, cube or rectangle image.
    DEPTH_OR_GATHER_DIM = "OpImage-04777";
    /// Under Vulkan, the component to gather is a constant.
    GATHER_COMPONENT = "OpImageGather-04664";
    /// A subpass input is read at the constant coordinate (0, 0).
    SUBPASS_COORDINATE = "SubpassData-04660";
    /// Under Vulkan, atomics work only on texels of one 32-bit or 64-bit integer, or one 32-bit float.
    TEXEL_POINTER_FORMAT = "OpImageTexelPointer-04658";
    /// Under Vulkan, an untyped texel pointer needs texels of one 32-bit or 64-bit integer, or one 32-bit float.
    UNTYPED_TEXEL_POINTER_FORMAT = "OpUntypedImageTexelPointerEXT-11416";
    /// The mode of `OpImageGatherQCOM` is one of the four `GatherModes`.
    GATHER_MODE;
    /// Only a kernel samples at integer coordinates. In a shader, convert them to floats, or use `OpImageFetch`.
    INTEGER_SAMPLING;
}

flags! {
    /// What an instruction does with an image.
    Access(u16) {
        IMPLICIT_LOD = 0,
        EXPLICIT_LOD = 1,
        PROJECTS = 2,
        COMPARES = 3,
        SPARSE = 4,
        GATHERS = 5,
        FETCHES = 6,
        READS = 7,
        WRITES = 8,
    }
}

impl Access {
    fn of(op: Op) -> Self {
        let (dense, sparse) = match op {
            Op::ImageSparseSampleImplicitLod => (Op::ImageSampleImplicitLod, Self::SPARSE),
            Op::ImageSparseSampleExplicitLod => (Op::ImageSampleExplicitLod, Self::SPARSE),
            Op::ImageSparseSampleDrefImplicitLod => (Op::ImageSampleDrefImplicitLod, Self::SPARSE),
            Op::ImageSparseSampleDrefExplicitLod => (Op::ImageSampleDrefExplicitLod, Self::SPARSE),
            Op::ImageSparseFetch => (Op::ImageFetch, Self::SPARSE),
            Op::ImageSparseGather => (Op::ImageGather, Self::SPARSE),
            Op::ImageSparseDrefGather => (Op::ImageDrefGather, Self::SPARSE),
            Op::ImageSparseRead => (Op::ImageRead, Self::SPARSE),
            _ => (op, Self::NONE),
        };
        sparse
            | match dense {
                Op::ImageSampleImplicitLod => Self::IMPLICIT_LOD,
                Op::ImageSampleExplicitLod => Self::EXPLICIT_LOD,
                Op::ImageSampleDrefImplicitLod => Self::IMPLICIT_LOD | Self::COMPARES,
                Op::ImageSampleDrefExplicitLod => Self::EXPLICIT_LOD | Self::COMPARES,
                Op::ImageSampleProjImplicitLod => Self::IMPLICIT_LOD | Self::PROJECTS,
                Op::ImageSampleProjExplicitLod => Self::EXPLICIT_LOD | Self::PROJECTS,
                Op::ImageSampleProjDrefImplicitLod => Self::IMPLICIT_LOD | Self::PROJECTS | Self::COMPARES,
                Op::ImageSampleProjDrefExplicitLod => Self::EXPLICIT_LOD | Self::PROJECTS | Self::COMPARES,
                Op::ImageGather | Op::ImageGatherQCOM => Self::GATHERS,
                Op::ImageDrefGather => Self::GATHERS | Self::COMPARES,
                Op::ImageFetch => Self::FETCHES,
                Op::ImageRead => Self::READS,
                _ => Self::WRITES,
            }
    }
}

const POSITION: Want = FLOATS.bits(32);
const ADDRESS: Want = INTS.bits(32);
const COLOR: Want = NUMBER.times(4);
const TO_TEXEL: Want = ANY.behind(&[StorageClass::Image]);

signatures! { Op:
    ImageSampleImplicitLod | ImageSampleProjImplicitLod | ImageSampleProjExplicitLod | ImageSparseSampleImplicitLod =>
        ANY, [SAMPLED_IMAGE, POSITION], then sample;
    ImageSampleExplicitLod | ImageSparseSampleExplicitLod => ANY, [SAMPLED_IMAGE, POSITION.or(INT)], then sample;
    ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod | ImageSampleProjDrefImplicitLod
    | ImageSampleProjDrefExplicitLod | ImageSparseSampleDrefImplicitLod | ImageSparseSampleDrefExplicitLod
    | ImageDrefGather | ImageSparseDrefGather => ANY, [SAMPLED_IMAGE, POSITION, F32], then sample;
    ImageGather | ImageSparseGather => ANY, [SAMPLED_IMAGE, POSITION, I32], then sample;
    ImageGatherQCOM => ANY, [SAMPLED_IMAGE, POSITION, I32, I32.constant()], then gather_by_mode;
    ImageFetch | ImageSparseFetch => ANY, [IMAGE, ADDRESS], then fetch;
    ImageRead | ImageSparseRead => ANY, [IMAGE, ADDRESS.or(FLOAT)], then read;
    ImageWrite => ANY, [IMAGE, ADDRESS.or(FLOAT), NUMBERS], then write;
    ImageSparseTexelsResident => BOOL, [INT];
    ImageTexelPointer => TO_TEXEL, [IMAGE.behind(&[]), ADDRESS, INT], then texel_pointer;
    UntypedImageTexelPointerEXT => TO_TEXEL, [ANY, POINTER, ADDRESS, INT], then texel_pointer;
    ColorAttachmentReadEXT => COLOR, [IMAGE, I32], in Stages::FRAGMENT, then tile_color;
    DepthAttachmentReadEXT => F32, [I32], in Stages::FRAGMENT;
    StencilAttachmentReadEXT => I32, [I32], in Stages::FRAGMENT;
}

impl<'c> Image<'c> {
    /// The type of the texel in the result.
    fn result_texel(&self, access: Access, want: Want) -> Check<&'c Ty> {
        let Self { cx, inst, .. } = *self;
        let texel = match *cx.members(if access.any(Access::SPARSE) { inst.ty() } else { Id::NONE }) {
            _ if !access.any(Access::SPARSE) => cx.result(inst),
            [code, texel] if cx.info(code).is_int() => cx.info(texel),
            _ => bail!(
                cx,
                inst,
                TEXEL_TYPE,
                "{} gives a structure of an integer and a texel, which {} is not",
                inst.op(),
                cx.show(inst.ty())
            ),
        };
        ensure!(
            cx,
            inst,
            want.accepts(cx, texel),
            TEXEL_TYPE,
            "the texel of {} must be {want}, not {}",
            inst.op(),
            cx.show(texel.id)
        );
        self.holds(texel, access)?;
        Ok(texel)
    }

    fn holds(&self, texel: &Ty, access: Access) -> Check {
        let (cx, sampled_type) = (self.cx, self.ty.sampled_type);
        ensure!(
            cx,
            self.inst,
            texel.scalar == sampled_type || (cx.info(sampled_type).is_void() && !access.any(Access::COMPARES)),
            TEXEL_TYPE,
            "the image holds {}, but the texel has type {}",
            cx.show(sampled_type),
            cx.show(texel.id)
        );
        Ok(())
    }

    /// What reads and writes have in common.
    fn storage(&self, without_format: Capability) -> Check {
        let Self { cx, inst, ty, .. } = *self;
        self.must(ty.sampled != 1, "has Sampled 0 or 2")?;
        self.lacks_dim(&[Dim::TileImageDataEXT])?;
        let capabilities = [
            (ty.dim == Dim::Dim1D, Capability::Image1D),
            (ty.dim == Dim::Rect, Capability::ImageRect),
            (ty.dim == Dim::Buffer, Capability::ImageBuffer),
            (ty.dim == Dim::Cube && ty.arrayed == 1, Capability::ImageCubeArray),
            (ty.multisampled == 1 && ty.arrayed == 1, Capability::ImageMSArray),
        ];
        for (_, capability) in capabilities.into_iter().filter(|&(applies, _)| applies && ty.sampled == 2) {
            needs(cx, inst, capability, "this storage image")?;
        }
        if cx.vulkan && ty.format == ImageFormat::Unknown && ty.dim != Dim::SubpassData {
            needs(cx, inst, without_format, "an image of unknown format")?;
        }
        self.coordinate(self.texel_address_size())
    }
}

fn sample(cx: &Context, inst: InstRef) -> Check {
    let (image, access) = (Image::of(cx, inst)?, Access::of(inst.op()));
    let is_depth = access.any(Access::COMPARES) && !access.any(Access::GATHERS);
    let texel = image.result_texel(access, if is_depth { NUMBER } else { COLOR })?;
    image.is_single_sampled()?;
    let coordinate = inst.id_at(1);
    ensure!(
        cx,
        inst,
        cx.value(coordinate).kind == Kind::Float || cx.has(Capability::Kernel),
        INTEGER_SAMPLING,
        "the coordinate {} has integers, which need the capability Kernel",
        cx.show(coordinate)
    );
    let (dim, projects) = (image.ty.dim, access.any(Access::PROJECTS));
    if projects {
        image.has_dim(&[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::Rect])?;
        image.must(image.ty.arrayed == 0, "is not arrayed")?;
    }
    if access.any(Access::GATHERS) {
        ensure!(
            cx,
            inst,
            is!(dim, Dim::{Dim2D | Cube | Rect}),
            DEPTH_OR_GATHER_DIM,
            "a {dim} image cannot be gathered from"
        );
        ensure!(
            cx,
            inst,
            access.any(Access::COMPARES) || !cx.vulkan || cx.is_constant(inst.id_at(2)),
            GATHER_COMPONENT,
            "the component to gather must be a constant, which {} is not",
            cx.show(inst.id_at(2))
        );
    }
    ensure!(
        cx,
        inst,
        !(is_depth && cx.vulkan && dim == Dim::Dim3D),
        DEPTH_OR_GATHER_DIM,
        "a 3D image has no depth to compare"
    );
    image.coordinate(image.plane_size() + image.ty.arrayed.min(1) + u32::from(projects))?;
    let has_mode = inst.op() == Op::ImageGatherQCOM;
    let mask_slot = 2 + usize::from(access.any(Access::COMPARES | Access::GATHERS)) + usize::from(has_mode);
    operands::check(&image, access, texel, mask_slot)?;
    if access.any(Access::IMPLICIT_LOD) {
        takes_derivatives(cx, inst)?;
    }
    processing::is_ordinary(cx, inst)
}

fn gather_by_mode(cx: &Context, inst: InstRef) -> Check {
    Image::of(cx, inst)?.has_dim(&[Dim::Dim2D, Dim::Rect])?;
    if let Some(mode) = cx.u32_value(inst.id_at(3)).map(GatherModes) {
        let Some(name) = mode.name() else { bail!(cx, inst, GATHER_MODE, "there is no gather mode {}", mode.0) };
        let capability = match mode {
            GatherModes::Gather4x1QCOM => Capability::ImageGatherLinearQCOM,
            _ => Capability::ImageGatherExtendedModesQCOM,
        };
        needs(cx, inst, capability, name)?;
    }
    sample(cx, inst)
}

fn fetch(cx: &Context, inst: InstRef) -> Check {
    let (image, access) = (Image::of(cx, inst)?, Access::of(inst.op()));
    let texel = image.result_texel(access, COLOR)?;
    image.lacks_dim(&[Dim::Cube])?;
    image.must(image.ty.sampled == 1, "has Sampled 1")?;
    image.coordinate(image.texel_address_size())?;
    operands::check(&image, access, texel, 2)?;
    processing::is_ordinary(cx, inst)
}

fn read(cx: &Context, inst: InstRef) -> Check {
    let (image, access) = (Image::of(cx, inst)?, Access::of(inst.op()));
    let texel = image.result_texel(access, NUMBERS)?;
    ensure!(
        cx,
        inst,
        !cx.vulkan || texel.lanes == 4,
        VULKAN_READ_TEXEL,
        "{} must give 4 components, not {}",
        inst.op(),
        texel.lanes
    );
    if cx.opencl {
        image.result_texel(access, if image.ty.depth == 0 { COLOR } else { FLOAT })?;
    }
    if image.ty.dim == Dim::SubpassData {
        image.must(!access.any(Access::SPARSE), "is no subpass input")?;
        cx.demand(inst, Demand::Stage(Stages::FRAGMENT), &INSTRUCTION_STAGE, "reading a subpass input");
        ensure!(
            cx,
            inst,
            is_zero(cx, inst.id_at(1)),
            SUBPASS_COORDINATE,
            "a subpass input is read at the constant (0, 0), which {} is not",
            cx.show(inst.id_at(1))
        );
    }
    image.storage(Capability::StorageImageReadWithoutFormat)?;
    operands::check(&image, access, texel, 2)
}

fn is_zero(cx: &Context, vector: Id) -> bool {
    cx.def(vector).is_some_and(|def| match def.op() {
        Op::ConstantComposite => def.ids_from(0).iter().all(|&lane| cx.int_value(lane) == Some(0)),
        op => op == Op::ConstantNull,
    })
}

fn write(cx: &Context, inst: InstRef) -> Check {
    let (image, texel) = (Image::of(cx, inst)?, cx.operand(inst, 2));
    image.lacks_dim(&[Dim::SubpassData])?;
    image.storage(Capability::StorageImageWriteWithoutFormat)?;
    image.holds(texel, Access::WRITES)?;
    operands::check(&image, Access::WRITES, texel, 3)
}

fn texel_pointer(cx: &Context, inst: InstRef) -> Check {
    let is_untyped = inst.op() == Op::UntypedImageTexelPointerEXT;
    let first = usize::from(is_untyped);
    let image = Image::typed(cx, inst, if is_untyped { cx.info(inst.id_at(0)) } else { cx.target(inst.id_at(0)) })?;
    let (texel, format) = (cx.target(inst.id()), image.ty.format);
    let is_packed = cx.has(Capability::AtomicFloat16VectorNV)
        && FLOAT.bits(16).vector().accepts(cx, texel)
        && matches!((format, texel.lanes), (ImageFormat::Rg16f, 2) | (ImageFormat::Rgba16f, 4));
    ensure!(
        cx,
        inst,
        !texel.exists() || is_packed || texel.id == image.ty.sampled_type,
        TEXEL_TYPE,
        "the image holds {}, but the result points to {}",
        cx.show(image.ty.sampled_type),
        cx.show(texel.id)
    );
    image.lacks_dim(&[Dim::SubpassData, Dim::TileImageDataEXT])?;
    if image.ty.arrayed != 0 {
        image.has_dim(&[Dim::Dim1D, Dim::Dim2D, Dim::Cube])?;
    }
    let (lanes, wanted) = (cx.operand(inst, first + 1).lanes, image.texel_address_size());
    ensure!(cx, inst, lanes == wanted, IMAGE_COORDINATE, "the coordinate must have {wanted} components, not {lanes}");
    image.must(
        image.ty.multisampled != 0 || cx.int_value(inst.id_at(first + 2)) == Some(0),
        "is multisampled, unless the sample is the constant 0",
    )?;
    let rule = if is_untyped { &UNTYPED_TEXEL_POINTER_FORMAT } else { &TEXEL_POINTER_FORMAT };
    ensure!(
        cx,
        inst,
        !cx.vulkan || is_packed || is!(format, ImageFormat::{R32i | R32ui | R32f | R64i | R64ui}),
        rule,
        "an image of format {format} cannot be accessed atomically"
    );
    Ok(())
}

fn tile_color(cx: &Context, inst: InstRef) -> Check {
    let image = Image::of(cx, inst)?;
    image.has_dim(&[Dim::TileImageDataEXT])?;
    image.holds(cx.result(inst), Access::READS)
}
