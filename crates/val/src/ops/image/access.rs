//! Instructions that sample, gather, fetch, read and write texels, or point to them.

use bitflags::bitflags;
use spirv_kit_grammar::{Capability, Dim, GatherModes, ImageFormat, ImageOperands, Op, StorageClass};
use spirv_kit_ir::{Id, InstRef, view, view_family};

use super::{IMAGE, IMAGE_COORDINATE, Image, SAMPLED_IMAGE, STORAGE, WITH_SAMPLER, operands, processing};
use crate::context::{Context, Kind, Stages, Ty};
use crate::ops::arithmetic::takes_derivatives;
use crate::ops::signature::{INSTRUCTION_STAGE, needs};
use crate::ops::want::{ANY, BOOL, F32, FLOAT, FLOATS, I32, INT, INTS, NUMBER, NUMBERS, POINTER, Want};
use crate::report::Check;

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

bitflags! {
    /// What an instruction does with an image.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Access: u16 {
        const IMPLICIT_LOD = 1 << 0;
        const EXPLICIT_LOD = 1 << 1;
        const PROJECTS = 1 << 2;
        /// It compares with a reference depth.
        const COMPARES = 1 << 3;
        const SPARSE = 1 << 4;
        const GATHERS = 1 << 5;
        const FETCHES = 1 << 6;
        const READS = 1 << 7;
        const WRITES = 1 << 8;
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
            _ => (op, Self::empty()),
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
const TO_TEXEL: Want = ANY.pointer_in(&[StorageClass::Image]);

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
    ImageTexelPointer => TO_TEXEL, [IMAGE.pointer(), ADDRESS, INT], then texel_pointer;
    UntypedImageTexelPointerEXT => TO_TEXEL, [ANY, POINTER, ADDRESS, INT], then texel_pointer;
    ColorAttachmentReadEXT => COLOR, [IMAGE, I32], in Stages::FRAGMENT, then tile_color;
    DepthAttachmentReadEXT => F32, [I32], in Stages::FRAGMENT;
    StencilAttachmentReadEXT => I32, [I32], in Stages::FRAGMENT;
}

impl<'c> Image<'c> {
    /// The type of the texel in the result.
    fn result_texel(&self, access: Access, want: Want) -> Check<&'c Ty> {
        let Self { cx, inst, .. } = *self;
        let texel = if access.contains(Access::SPARSE) { self.sparse_texel()? } else { cx.result_type(inst) };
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

    fn sparse_texel(&self) -> Check<&'c Ty> {
        let Self { cx, inst, .. } = *self;
        match *cx.members(inst.ty()) {
            [residency_code, texel] if cx.type_info(residency_code).is_int() => Ok(cx.type_info(texel)),
            _ => bail!(
                cx,
                inst,
                TEXEL_TYPE,
                "{} gives a structure of an integer and a texel, which {} is not",
                inst.op(),
                cx.show(inst.ty())
            ),
        }
    }

    /// Checks a texel against the image's sampled type. A kernel's images have void there, which suits any.
    fn holds(&self, texel: &Ty, access: Access) -> Check {
        let cx = self.cx;
        let sampled_type = self.ty.sampled_type;
        ensure!(
            cx,
            self.inst,
            texel.component_type == sampled_type
                || (cx.type_info(sampled_type).is_void() && !access.contains(Access::COMPARES)),
            TEXEL_TYPE,
            "the image holds {}, but the texel has type {}",
            cx.show(sampled_type),
            cx.show(texel.id)
        );
        Ok(())
    }

    /// What reads and writes have in common.
    fn storage(&self, without_format: Capability, coordinate: Id) -> Check {
        let Self { cx, inst, ty, .. } = *self;
        self.must(ty.sampled != WITH_SAMPLER, "has Sampled 0 or 2")?;
        self.lacks_dim(&[Dim::TileImageDataEXT])?;
        let capabilities = [
            (ty.dim == Dim::Dim1D, Capability::Image1D),
            (ty.dim == Dim::Rect, Capability::ImageRect),
            (ty.dim == Dim::Buffer, Capability::ImageBuffer),
            (ty.dim == Dim::Cube && ty.arrayed == 1, Capability::ImageCubeArray),
            (ty.multisampled == 1 && ty.arrayed == 1, Capability::ImageMSArray),
        ];
        for (_, capability) in capabilities.into_iter().filter(|&(applies, _)| applies && ty.sampled == STORAGE) {
            needs(cx, inst, capability, "this storage image")?;
        }
        if cx.vulkan && ty.format == ImageFormat::Unknown && ty.dim != Dim::SubpassData {
            needs(cx, inst, without_format, "an image of unknown format")?;
        }
        self.coordinate(coordinate, self.texel_address_size())
    }
}

view_family! {
    /// A gather that chooses a component, and compares no depth.
    struct ComponentGather<'m> {
        component: Id,
    }
    view::ImageGather | view::ImageSparseGather | view::ImageGatherQCOM => { component },
}

view_family! {
    /// Any instruction that samples or gathers.
    struct Sampling<'m> {
        image: Id,
        coordinate: Id,
        image_operands: view::Mask<'m, ImageOperands>,
    }
    view::ImageAccess => { image, coordinate, image_operands },
    view::ImageGatherQCOM => { sampled_image: image, coordinate, image_operands },
}

fn sample(cx: &Context, inst: InstRef) -> Check {
    let Sampling { image: sampled_image, coordinate, image_operands, .. } = inst.fields();
    let image = Image::of(cx, inst, sampled_image)?;
    let access = Access::of(inst.op());
    // A gather with a comparison still gives four values, one for each texel.
    let is_depth = access.contains(Access::COMPARES) && !access.contains(Access::GATHERS);
    let texel = image.result_texel(access, if is_depth { NUMBER } else { COLOR })?;
    image.is_single_sampled()?;
    ensure!(
        cx,
        inst,
        cx.value_type(coordinate).kind == Kind::Float || cx.has(Capability::Kernel),
        INTEGER_SAMPLING,
        "the coordinate {} has integers, which need the capability Kernel",
        cx.show(coordinate)
    );
    let dim = image.ty.dim;
    let projects = access.contains(Access::PROJECTS);
    if projects {
        image.has_dim(&[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::Rect])?;
        image.must(image.ty.arrayed == 0, "is not arrayed")?;
    }
    if access.contains(Access::GATHERS) {
        ensure!(
            cx,
            inst,
            is!(dim, Dim::{Dim2D | Cube | Rect}),
            DEPTH_OR_GATHER_DIM,
            "a {dim} image cannot be gathered from"
        );
    }
    if let Some(ComponentGather { component, .. }) = inst.view() {
        ensure!(
            cx,
            inst,
            !cx.vulkan || cx.is_constant(component),
            GATHER_COMPONENT,
            "the component to gather must be a constant, which {} is not",
            cx.show(component)
        );
    }
    ensure!(
        cx,
        inst,
        !(is_depth && cx.vulkan && dim == Dim::Dim3D),
        DEPTH_OR_GATHER_DIM,
        "a 3D image has no depth to compare"
    );
    image.coordinate(coordinate, image.plane_size() + image.layer_size() + u32::from(projects))?;
    operands::check(&image, access, texel, image_operands)?;
    if access.contains(Access::IMPLICIT_LOD) {
        takes_derivatives(cx, inst)?;
    }
    processing::is_ordinary(cx, inst, sampled_image)
}

fn gather_by_mode(cx: &Context, inst: InstRef) -> Check {
    let view::ImageGatherQCOM { sampled_image, mode, .. } = inst.fields();
    Image::of(cx, inst, sampled_image)?.has_dim(&[Dim::Dim2D, Dim::Rect])?;
    if let Some(mode) = cx.u32_value(mode).map(GatherModes) {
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
    let view::ImageAccess { image: fetched, coordinate, image_operands, .. } = inst.fields();
    let image = Image::of(cx, inst, fetched)?;
    let access = Access::of(inst.op());
    let texel = image.result_texel(access, COLOR)?;
    image.lacks_dim(&[Dim::Cube])?;
    image.must(image.ty.sampled == WITH_SAMPLER, "has Sampled 1")?;
    image.coordinate(coordinate, image.texel_address_size())?;
    operands::check(&image, access, texel, image_operands)?;
    processing::is_ordinary(cx, inst, fetched)
}

fn read(cx: &Context, inst: InstRef) -> Check {
    let view::ImageAccess { image, coordinate, image_operands, .. } = inst.fields();
    let image = Image::of(cx, inst, image)?;
    let access = Access::of(inst.op());
    let texel = image.result_texel(access, NUMBERS)?;
    ensure!(
        cx,
        inst,
        !cx.vulkan || texel.component_count == 4,
        VULKAN_READ_TEXEL,
        "{} must give 4 components, not {}",
        inst.op(),
        texel.component_count
    );
    if cx.opencl {
        image.result_texel(access, if image.ty.depth == 0 { COLOR } else { FLOAT })?;
    }
    if image.ty.dim == Dim::SubpassData {
        image.must(!access.contains(Access::SPARSE), "is no subpass input")?;
        cx.limit_stages_for(inst, Stages::FRAGMENT, &INSTRUCTION_STAGE, "reading a subpass input");
        ensure!(
            cx,
            inst,
            is_zero(cx, coordinate),
            SUBPASS_COORDINATE,
            "a subpass input is read at the constant (0, 0), which {} is not",
            cx.show(coordinate)
        );
    }
    image.storage(Capability::StorageImageReadWithoutFormat, coordinate)?;
    operands::check(&image, access, texel, image_operands)
}

fn is_zero(cx: &Context, vector: Id) -> bool {
    match cx.def_as::<view::ConstantComposite>(vector) {
        Some(composite) => composite.constituents.iter().all(|&component| cx.int_value(component) == Some(0)),
        None => cx.op_of(vector) == Op::ConstantNull,
    }
}

fn write(cx: &Context, inst: InstRef) -> Check {
    let view::ImageWrite { image, coordinate, texel, image_operands, .. } = inst.fields();
    let image = Image::of(cx, inst, image)?;
    let texel = cx.value_type(texel);
    image.lacks_dim(&[Dim::SubpassData])?;
    image.storage(Capability::StorageImageWriteWithoutFormat, coordinate)?;
    image.holds(texel, Access::WRITES)?;
    operands::check(&image, Access::WRITES, texel, image_operands)
}

view_family! {
    /// `OpImageTexelPointer` or `OpUntypedImageTexelPointerEXT`.
    struct TexelPointer<'m> {
        /// The type of the image, which only the untyped form names.
        image_type: Option<Id>,
        /// A pointer to the image.
        image: Id,
        coordinate: Id,
        sample: Id,
    }
    view::ImageTexelPointer => { image, coordinate, sample; image_type = None },
    view::UntypedImageTexelPointerEXT => { image_type, image, coordinate, sample; image_type = Some(image_type) },
}

fn texel_pointer(cx: &Context, inst: InstRef) -> Check {
    let TexelPointer { image_type, image, coordinate, sample, .. } = inst.fields();
    let image = Image::typed(cx, inst, image_type.map_or(cx.pointee_type(image), |ty| cx.type_info(ty)))?;
    let texel = cx.pointee_type(inst.id());
    let format = image.ty.format;
    // NVIDIA's atomics on vectors of halves work on a whole texel.
    let is_packed = cx.has(Capability::AtomicFloat16VectorNV)
        && FLOAT.bits(16).vector().accepts(cx, texel)
        && matches!((format, texel.component_count), (ImageFormat::Rg16f, 2) | (ImageFormat::Rgba16f, 4));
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
    let component_count = cx.value_type(coordinate).component_count;
    let wanted = image.texel_address_size();
    ensure!(
        cx,
        inst,
        component_count == wanted,
        IMAGE_COORDINATE,
        "the coordinate must have {wanted} components, not {component_count}"
    );
    image.must(
        image.ty.multisampled != 0 || cx.int_value(sample) == Some(0),
        "is multisampled, unless the sample is the constant 0",
    )?;
    let rule = if image_type.is_some() { &UNTYPED_TEXEL_POINTER_FORMAT } else { &TEXEL_POINTER_FORMAT };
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
    let image = Image::of(cx, inst, inst.fields::<view::ColorAttachmentReadEXT>().attachment)?;
    image.has_dim(&[Dim::TileImageDataEXT])?;
    image.holds(cx.result_type(inst), Access::READS)
}
