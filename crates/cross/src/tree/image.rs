//! The operands of image instructions, by name.

use spirv_kit_grammar::{ImageOperands, Op};

use super::{Expr, Image, Kind, Program};

/// An instruction that samples, fetches, gathers, reads or writes texels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ImageAccess {
    /// The opcode, with a sparse one mapped to its plain twin.
    pub(crate) op: Op,
    pub(crate) sparse: bool,
    pub(crate) projective: bool,
    pub(crate) ty: Image,
    pub(crate) image: Expr,
    pub(crate) coordinate: Expr,
    pub(crate) reference: Option<Expr>,
    /// What is written, or the component that is gathered.
    pub(crate) value: Option<Expr>,
    pub(crate) bias: Option<Expr>,
    pub(crate) lod: Option<Expr>,
    pub(crate) gradients: Option<[Expr; 2]>,
    pub(crate) offset: Option<Expr>,
    pub(crate) offsets: Option<Expr>,
    pub(crate) sample: Option<Expr>,
    pub(crate) min_lod: Option<Expr>,
}

fn without_residency(op: Op) -> Op {
    match op {
        Op::ImageSparseSampleImplicitLod => Op::ImageSampleImplicitLod,
        Op::ImageSparseSampleExplicitLod => Op::ImageSampleExplicitLod,
        Op::ImageSparseSampleDrefImplicitLod => Op::ImageSampleDrefImplicitLod,
        Op::ImageSparseSampleDrefExplicitLod => Op::ImageSampleDrefExplicitLod,
        Op::ImageSparseFetch => Op::ImageFetch,
        Op::ImageSparseGather => Op::ImageGather,
        Op::ImageSparseDrefGather => Op::ImageDrefGather,
        Op::ImageSparseRead => Op::ImageRead,
        _ => op,
    }
}

impl ImageAccess {
    pub(crate) fn of(program: &Program<'_>, expr: Expr) -> Option<Self> {
        let Kind::Op(written) = program[expr].kind else { return None };
        let op = without_residency(written);
        let (projective, compares, has_value) = match op {
            Op::ImageSampleImplicitLod | Op::ImageSampleExplicitLod | Op::ImageFetch | Op::ImageRead => {
                (false, false, false)
            }
            Op::ImageSampleDrefImplicitLod | Op::ImageSampleDrefExplicitLod | Op::ImageDrefGather => {
                (false, true, false)
            }
            Op::ImageSampleProjImplicitLod | Op::ImageSampleProjExplicitLod => (true, false, false),
            Op::ImageSampleProjDrefImplicitLod | Op::ImageSampleProjDrefExplicitLod => (true, true, false),
            Op::ImageGather | Op::ImageWrite => (false, false, true),
            _ => return None,
        };
        let mut args = program.args(expr).iter().copied();
        let image = args.next()?;
        let coordinate = args.next()?;
        let mut next_if = |present: bool| if present { args.next() } else { None };
        let reference = next_if(compares);
        let value = next_if(has_value);
        let mask = ImageOperands(next_if(true).and_then(|mask| program.as_literal(mask)).unwrap_or(0) as u32);
        let mut operand = |bits: ImageOperands| next_if(mask.intersects(bits));
        let bias = operand(ImageOperands::Bias);
        let lod = operand(ImageOperands::Lod);
        let gradients = operand(ImageOperands::Grad).zip(operand(ImageOperands::Grad)).map(Into::into);
        let offset = operand(ImageOperands::ConstOffset | ImageOperands::Offset);
        let offsets = operand(ImageOperands::ConstOffsets);
        let sample = operand(ImageOperands::Sample);
        let min_lod = operand(ImageOperands::MinLod);
        let _scope = [operand(ImageOperands::MakeTexelAvailable), operand(ImageOperands::MakeTexelVisible)];
        let offsets = offsets.or(operand(ImageOperands::Offsets));
        let sparse = op != written;
        let ty = program.as_image(program[image].ty)?;
        Some(Self {
            op,
            sparse,
            projective,
            ty,
            image,
            coordinate,
            reference,
            value,
            bias,
            lod,
            gradients,
            offset,
            offsets,
            sample,
            min_lod,
        })
    }
}

impl Program<'_> {
    /// The variable's image in one that samplers were added to or taken from.
    pub(crate) fn texture_in(&self, mut image: Expr) -> Expr {
        while matches!(self[image].kind, Kind::Op(Op::SampledImage | Op::Image)) {
            image = self.arg(image, 0);
        }
        image
    }
}
