//! The HLSL target.

mod declarations;
mod dialect;
mod keywords;
mod model;
mod options;
mod types;

use spirv_kit_ir::Module;

use self::dialect::Hlsl;
pub use self::options::{HlslInterface, HlslOptions, HlslRegisterClass, HlslSlot};
use crate::print::Printer;
use crate::transform;
use crate::tree::Usage;
use crate::{Error, Translation};

/// Translates one entry point of a module to HLSL.
pub fn hlsl(module: &Module, options: &HlslOptions) -> Result<Translation, Error> {
    let hlsl = Hlsl::new(options)?;
    let program = &mut crate::lift::lift(module, &options.common)?;
    transform::operators::lower(program)?;
    transform::structure(program)?;
    let usage = Usage::new(program, !options.common.remove_unused_variables);
    if usage.globals.iter().any(|&var| program[var].class().is_some()) {
        return Err(program.unsupported("global variables have no translation"));
    }
    let entry = program.entry.function;
    (program[entry].name, program[entry].fixed_name) = (program.texts.reserve("main"), true);
    transform::names::assign(program, &usage, keywords::is_reserved);
    let interface = HlslInterface { shader_model: hlsl.target.needed().0, slots: Vec::new() };
    let mut printer = Printer::new(program, hlsl);
    declarations::print(&mut printer, &usage);
    Ok(Translation { source: printer.finish()?, hlsl: Some(interface), ..Translation::default() })
}
