//! Valid inputs give a valid result, or an error.
//!
//! Some faults exist only in the whole: a vertex shader that calls another input's `OpKill`, or capabilities that
//! exclude each other. The validator knows them all, so it is asked.

use spirv_kit_diagnostic::Diagnostic;
use spirv_kit_ir::Module;
use spirv_kit_ir::grammar::TargetEnv;

use crate::{Error, Input};

pub(crate) fn check(result: &Module, inputs: &[Input<'_>], target_env: TargetEnv) -> Result<(), Error> {
    // Vulkan has no linkage, so inputs that import or export are valid only as plain SPIR-V.
    let fallback = (target_env != TargetEnv::default()).then(TargetEnv::default);
    for env in [target_env].into_iter().chain(fallback) {
        let mut rules = spirv_kit_val::Options::default();
        rules.target_env = env;
        // Linking changes no offset, and only the user knows which layouts the device allows.
        rules.skip_block_layout = true;
        let Err(errors) = spirv_kit_val::validate(result, &rules) else { break };
        if inputs.iter().all(|input| spirv_kit_val::validate(input.module, &rules).is_ok()) {
            let explain = |problem: Diagnostic| {
                let message = format!("the inputs are valid for {env}, but not together: {}", problem.message);
                Diagnostic::error("link-invalid", message)
                    .with_note(format!("see `spirv-val --explain {}`", problem.code))
            };
            return Error::check(errors.into_iter().map(explain).collect());
        }
    }
    Ok(())
}
