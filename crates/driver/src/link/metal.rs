//! Tells each of Metal's stages that reads its inputs from a buffer what the stage before writes there.

use spirv_kit_cross::MslOptions;
use spirv_kit_grammar::ExecutionModel;

use super::in_order;
use crate::{Compiler, Output, Result, Target};

fn reads_buffer(options: &MslOptions, stage: ExecutionModel) -> bool {
    match stage {
        ExecutionModel::TessellationControl => options.multi_patch_workgroup,
        ExecutionModel::TessellationEvaluation => options.raw_buffer_tese_input,
        stage => stage == ExecutionModel::Geometry,
    }
}

/// What the caller has said of a stage's inputs stays.
pub(super) fn share_layouts(compilers: &mut [Compiler]) -> Result<()> {
    if !compilers.iter().any(|compiler| matches!(compiler.target, Target::Msl(_))) {
        return Ok(());
    }
    for pair in in_order(compilers)?.windows(2) {
        let [producer, consumer] = pair else { continue };
        if !matches!(&compilers[consumer.position].target, Target::Msl(own) if reads_buffer(own, consumer.model)) {
            continue;
        }
        let written = compilers[producer.position].compile().map_err(|error| error.in_stage(producer.position))?;
        let (Output::Msl(written), Target::Msl(options)) = (written, &mut compilers[consumer.position].target) else {
            continue;
        };
        if options.shader_inputs.is_empty() {
            options.shader_inputs = written.output_layout;
        }
        options.patch_control_points = options.patch_control_points.or(written.patch_control_points);
    }
    Ok(())
}
