//! Qualcomm's image processing instructions.

use crate::ops::vocabulary::*;

rules! {
    /// Weighted sampling and block matching take textures and samplers that are loaded from variables decorated for
    /// the purpose, and no other image instruction takes those.
    IMAGE_PROCESSING_DECORATION;
}

signatures! { Op:
    ImageSampleWeightedQCOM => ANY, [], then |cx, inst| decorated(cx, inst, 2, Decoration::WeightTextureQCOM);
    ImageBlockMatchSSDQCOM | ImageBlockMatchSADQCOM | ImageBlockMatchGatherSSDQCOM | ImageBlockMatchGatherSADQCOM =>
        ANY, [], then block_match;
    ImageBlockMatchWindowSSDQCOM | ImageBlockMatchWindowSADQCOM => ANY, [], then window_match;
}

/// Whether the texture, or the sampler, of an image operand is loaded from a variable with this decoration.
fn comes_from(cx: &Context, operand: Id, decoration: Decoration) -> bool {
    let part = usize::from(decoration == Decoration::BlockMatchSamplerQCOM);
    let loaded = cx.def(operand).filter(|def| def.op() == Op::SampledImage).map_or(operand, |def| def.id_at(part));
    cx.def(loaded).is_some_and(|load| load.op() == Op::Load && cx.is_decorated(load.id_at(0), decoration))
}

fn decorated(cx: &Context, inst: InstRef, slot: usize, decoration: Decoration) -> Check {
    ensure!(
        cx,
        inst,
        comes_from(cx, inst.id_at(slot), decoration),
        IMAGE_PROCESSING_DECORATION,
        "{} must be loaded from a variable decorated {decoration}",
        cx.show(inst.id_at(slot))
    );
    Ok(())
}

fn block_match(cx: &Context, inst: InstRef) -> Check {
    [0, 2].into_iter().try_for_each(|slot| decorated(cx, inst, slot, Decoration::BlockMatchTextureQCOM))
}

fn window_match(cx: &Context, inst: InstRef) -> Check {
    block_match(cx, inst)?;
    [0, 2].into_iter().try_for_each(|slot| decorated(cx, inst, slot, Decoration::BlockMatchSamplerQCOM))
}

/// Checks that an ordinary image instruction takes nothing that is set aside for processing.
pub(super) fn is_ordinary(cx: &Context, inst: InstRef) -> Check {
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
            !comes_from(cx, inst.id_at(0), decoration),
            IMAGE_PROCESSING_DECORATION,
            "{} cannot take {}, which is decorated {decoration}",
            inst.op(),
            cx.show(inst.id_at(0))
        );
    }
    Ok(())
}
