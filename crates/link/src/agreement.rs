//! What all inputs must agree on: version, memory model, and who has which entry point.

use spirv_kit_diagnostic::Diagnostic;
use spirv_kit_ir::grammar::{Op, Version};

use crate::{Error, Input, Map, Options};

/// Gives the version of the result.
pub(crate) fn check(inputs: &[Input<'_>], options: &Options) -> Result<Version, Error> {
    let first = inputs.first().ok_or_else(|| Error::new("link-no-input", "there are no modules to link"))?;
    let mut problems = Vec::new();
    let mut refuse = |code, message: String, help: Option<&str>| {
        let problem = Diagnostic::error(code, message);
        problems.push(match help {
            Some(help) => problem.with_help(help),
            None => problem,
        });
    };
    let mut entry_points = Map::default();
    for input in inputs {
        let version = input.module.version();
        let wanted = first.module.version();
        if version != wanted && !options.use_highest_version {
            let message = format!("{} is SPIR-V {version}, but {} is SPIR-V {wanted}", input.name, first.name);
            refuse("link-version", message, Some("`--use-highest-version` links them as the newer one"));
        }
        match (input.module.memory_model(), first.module.memory_model()) {
            (None, _) => refuse("link-memory-model", format!("{} has no OpMemoryModel", input.name), None),
            (Some(own), Some(wanted))
                if (own.addressing_model, own.memory_model) != (wanted.addressing_model, wanted.memory_model) =>
            {
                let [own, wanted] =
                    [own, wanted].map(|models| format!("{} {}", models.addressing_model, models.memory_model));
                refuse(
                    "link-memory-model",
                    format!("the memory model of {} is {own}, but that of {} is {wanted}", input.name, first.name),
                    None,
                );
            }
            _ => {}
        }
        // Variants of one entry point share its name.
        for entry in input.module.entry_points().filter(|_| !options.function_variants) {
            if let Some(other) = entry_points.insert((entry.execution_model, entry.name), input.name) {
                let name = entry.name.escape_ascii();
                refuse(
                    "link-entry-point",
                    format!("the {} entry point `{name}` is in both {other} and {}", entry.execution_model, input.name),
                    None,
                );
            }
        }
    }
    Error::check(problems)?;
    Ok(inputs.iter().map(|input| input.module.version()).fold(first.module.version(), Ord::max))
}

/// A function without an end would swallow what the next input adds.
pub(crate) fn check_whole(input: &Input<'_>) -> Result<(), Error> {
    let module = input.module;
    let is_open =
        |&function: &_| module.function_insts(function).next_back().is_none_or(|last| last.op() != Op::FunctionEnd);
    module.functions().find(is_open).map_or(Ok(()), |function| {
        let message =
            format!("the function {} of {} has no OpFunctionEnd", module.function_def(function).id(), input.name);
        Err(Error::new("link-malformed", message))
    })
}
