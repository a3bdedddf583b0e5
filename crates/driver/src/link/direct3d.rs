//! Tells each of Direct3D's stages what it has to know of the others.

use spirv_kit_grammar::ExecutionModel;
use spirv_kit_ir::{Section, view};

use super::{Stage, in_order};
use crate::{Compiler, Output, Result, Target};

/// Gives the hull and the domain shader each other's execution modes. What the caller has said of the patches stays.
pub(super) fn share_patches(compilers: &mut [Compiler]) -> Result<()> {
    if !compilers.iter().any(|compiler| matches!(compiler.target, Target::Hlsl(_))) {
        return Ok(());
    }
    let stages = in_order(compilers)?;
    let find = |model| stages.iter().find(|stage| stage.model == model);
    let (Some(hull), Some(domain)) =
        (find(ExecutionModel::TessellationControl), find(ExecutionModel::TessellationEvaluation))
    else {
        return Ok(());
    };
    for (giver, taker) in [(hull, domain), (domain, hull)] {
        let Target::Hlsl(options) = &mut compilers[taker.position].target else { continue };
        let modes = giver.editor.views::<view::ExecutionMode<'_>>(Section::ExecutionModes);
        for mode in modes.filter(|mode| mode.entry_point == giver.function) {
            options.take_tessellation_mode(mode.mode, mode.parameters);
        }
    }
    Ok(())
}

/// `apart` has a translation of each of the compilers.
pub(super) fn share_signatures(compilers: &mut [Compiler], stages: &[Stage], apart: &[Output]) {
    for pair in stages.windows(2) {
        if let [producer, consumer] = pair
            && let Output::Hlsl(written) = &apart[producer.position]
            && let Target::Hlsl(options) = &mut compilers[consumer.position].target
        {
            options.earlier_outputs = Some(written.outputs.clone());
        }
    }
}
