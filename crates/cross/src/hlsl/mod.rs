//! The HLSL target. docs/hlsl.md has the conventions that hosts bind against.

mod composites;
mod constant_buffers;
mod declarations;
mod dialect;
mod flow;
mod keywords;
mod lower;
mod memory;
mod model;
mod narrow;
mod options;
mod resources;
mod stage;
mod types;

use spirv_kit_grammar::{Op, StorageClass};
use spirv_kit_ir::Module;

use self::dialect::Hlsl;
pub use self::options::{HlslInterface, HlslOptions, HlslRegisterClass, HlslSlot};
use crate::print::Printer;
use crate::transform::{self, combined_samplers, comparison_samplers, initializers, interface, position};
use crate::tree::Usage;
use crate::{Error, Translation};

/// Translates one entry point of a module to HLSL.
///
/// # Errors
/// If the options do not fit, the language's version cannot express the module, or the module is past a limit or found
/// to be invalid: see [`ErrorKind`](crate::ErrorKind). The module is not validated, so an invalid one may give text.
pub fn hlsl(module: &Module, options: &HlslOptions) -> Result<Translation, Error> {
    let mut hlsl = Hlsl::new(options)?;
    let program = &mut crate::lift::lift(module, &options.common, crate::lift::Language::SHADING)?;
    stage::describe(program, &mut hlsl)?;
    initializers::to_stores(program, |_, variable| variable.class() != Some(StorageClass::Private))?;
    interface::split_built_ins(program)?;
    position::adjust(program, &options.common, position::DepthRange { symmetric: false })?;
    transform::non_uniform::wrap_indices(program, "NonUniformResourceIndex", |program| {
        hlsl.target.need(program, 51, "indices of resources that differ between invocations")
    })?;
    if hlsl.target.is_legacy() || !options.common.combined_image_samplers.is_empty() {
        combined_samplers::combine(program, &options.common.combined_image_samplers)?;
    }
    comparison_samplers::mark(program)?;
    transform::endings::unwind(program, &[Op::EmitMeshTasksEXT])?;
    resources::prune(program, &hlsl);
    stage::connect(program, &mut hlsl)?;
    flow::simplify(program, &hlsl.target)?;

    resources::bind(program, &mut hlsl)?;
    constant_buffers::lay_out(program, &mut hlsl)?;
    memory::lower_accesses(program, &hlsl)?;
    crate::lower::instructions(program, &mut hlsl)?;
    narrow::wrap_results(program, &hlsl.target)?;
    composites::simplify(program)?;
    transform::structure(program)?;
    if hlsl.parameters.keys().any(|&var| program[var].class().is_some()) {
        transform::parameters::pass_globals(program, |var| hlsl.parameters.contains_key(&var))?;
    }

    let usage = Usage::new(program, true);
    hlsl.target.admit_types(program, &usage)?;
    transform::names::assign(program, &usage, keywords::is_reserved);
    let interface = HlslInterface { shader_model: hlsl.target.needed().0, slots: resources::slots(program, &hlsl) };

    program.origin = None;
    let mut printer = Printer::new(program, hlsl);
    declarations::print(&mut printer, &usage);
    Ok(Translation { source: printer.finish()?, hlsl: Some(interface), ..Translation::default() })
}
