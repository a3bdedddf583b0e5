//! Qualcomm's image processing instructions.

use spirv_kit_grammar::{Capability, Decoration, Op};
use spirv_kit_ir::{Id, InstRef, view, view_family};

use crate::context::Context;
use crate::ops::want::ANY;
use crate::report::Check;

rules! {
    /// Weighted sampling and block matching take textures and samplers that are loaded from variables decorated for
    /// the purpose, and no other image instruction takes those.
    IMAGE_PROCESSING_DECORATION;
}

signatures! { Op:
    ImageSampleWeightedQCOM => ANY, [], then weighted;
    ImageBlockMatchSSDQCOM | ImageBlockMatchSADQCOM | ImageBlockMatchGatherSSDQCOM | ImageBlockMatchGatherSADQCOM =>
        ANY, [], then block_match;
    ImageBlockMatchWindowSSDQCOM | ImageBlockMatchWindowSADQCOM => ANY, [], then window_match;
}

view_family! {
    /// An instruction that compares a block of one image with a block of another.
    struct BlockMatch<'m> {
        target: Id,
        reference: Id,
    }
    view::ImageBlockMatchSSDQCOM | view::ImageBlockMatchSADQCOM => { target, reference },
    view::ImageBlockMatchGatherSSDQCOM | view::ImageBlockMatchGatherSADQCOM | view::ImageBlockMatchWindowSSDQCOM
    | view::ImageBlockMatchWindowSADQCOM => { target_sampled_image: target, reference_sampled_image: reference },
}

/// Whether the texture, or the sampler, of an image operand is loaded from a variable with this decoration.
fn comes_from(cx: &Context, operand: Id, decoration: Decoration) -> bool {
    let loaded = match cx.def_as::<view::SampledImage>(operand) {
        Some(joined) if decoration == Decoration::BlockMatchSamplerQCOM => joined.sampler,
        Some(joined) => joined.image,
        None => operand,
    };
    cx.def_as::<view::Load>(loaded).is_some_and(|load| cx.is_decorated(load.pointer, decoration))
}

fn decorated(cx: &Context, inst: InstRef, operand: Id, decoration: Decoration) -> Check {
    ensure!(
        cx,
        inst,
        comes_from(cx, operand, decoration),
        IMAGE_PROCESSING_DECORATION,
        "{} must be loaded from a variable decorated {decoration}",
        cx.show(operand)
    );
    Ok(())
}

fn weighted(cx: &Context, inst: InstRef) -> Check {
    decorated(cx, inst, inst.fields::<view::ImageSampleWeightedQCOM>().weights, Decoration::WeightTextureQCOM)
}

fn both_decorated(cx: &Context, inst: InstRef, decoration: Decoration) -> Check {
    let BlockMatch { target, reference, .. } = inst.fields();
    decorated(cx, inst, target, decoration)?;
    decorated(cx, inst, reference, decoration)
}

fn block_match(cx: &Context, inst: InstRef) -> Check {
    both_decorated(cx, inst, Decoration::BlockMatchTextureQCOM)
}

fn window_match(cx: &Context, inst: InstRef) -> Check {
    block_match(cx, inst)?;
    both_decorated(cx, inst, Decoration::BlockMatchSamplerQCOM)
}

/// Checks that an ordinary image instruction takes nothing that is set aside for processing.
pub(super) fn is_ordinary(cx: &Context, inst: InstRef, image: Id) -> Check {
    if !cx.has_any(&[
        Capability::TextureSampleWeightedQCOM,
        Capability::TextureBlockMatchQCOM,
        Capability::TextureBlockMatch2QCOM,
    ]) {
        return Ok(());
    }
    for decoration in
        [Decoration::WeightTextureQCOM, Decoration::BlockMatchTextureQCOM, Decoration::BlockMatchSamplerQCOM]
    {
        ensure!(
            cx,
            inst,
            !comes_from(cx, image, decoration),
            IMAGE_PROCESSING_DECORATION,
            "{} cannot take {}, which is decorated {decoration}",
            inst.op(),
            cx.show(image)
        );
    }
    Ok(())
}
