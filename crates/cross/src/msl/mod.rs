//! The Metal target. docs/msl.md has the conventions that hosts bind against.

mod accesses;
mod built_ins;
mod declarations;
mod dialect;
mod helpers;
mod keywords;
mod layout;
mod lower;
mod metal;
mod options;
mod records;
mod resources;
mod slots;
mod stages;
mod types;

use spirv_kit_grammar::{Op, StorageClass};
use spirv_kit_ir::Module;

use self::metal::Metal;
pub use self::options::{MslBinding, MslContents, MslInterface, MslOptions, MslPlatform, MslSlot, MslTable};
use crate::print::Printer;
use crate::transform::{self, comparison_samplers, initializers, interface, position};
use crate::tree::Usage;
use crate::{Error, Translation};

/// `discard_fragment()` may let the thread run on, and Metal's other counterparts are plain calls.
const ENDINGS: [Op; 7] = [
    Op::Kill,
    Op::TerminateInvocation,
    Op::EmitMeshTasksEXT,
    Op::IgnoreIntersectionKHR,
    Op::IgnoreIntersectionNV,
    Op::TerminateRayKHR,
    Op::TerminateRayNV,
];

/// Translates one entry point of a module to the Metal Shading Language.
///
/// # Errors
/// If the options do not fit, the language's version cannot express the module, or the module is past a limit or found
/// to be invalid: see [`ErrorKind`](crate::ErrorKind). The module is not validated, so an invalid one may give text.
pub fn msl(module: &Module, options: &MslOptions) -> Result<Translation, Error> {
    let program = &mut crate::lift::lift(module, &options.common, crate::lift::Language::CPP)?;
    let mut metal = Metal::new(program, options)?;
    initializers::to_stores(program, |_, variable| variable.class() != Some(StorageClass::Private))?;
    interface::split_built_ins(program)?;
    position::adjust(program, &options.common, position::DepthRange { symmetric: false })?;
    records::split_structures(program, options)?;
    comparison_samplers::mark(program)?;

    let usage = Usage::new(program, false);
    types::require(program, &usage, &metal)?;
    stages::connect(program, &usage, &mut metal)?;
    resources::bind(program, &usage, &mut metal)?;
    transform::endings::unwind(program, &ENDINGS)?;
    lower::instructions(program, &mut metal)?;
    accesses::lay_out(program, &mut metal)?;
    transform::structure(program)?;
    transform::parameters::pass_globals(program, |_| true)?;
    let entry = program.entry.function;
    program[entry].parameters.clone_from(&metal.received);

    let usage = Usage::new(program, false);
    types::plan(program, &usage, &mut metal);
    transform::names::assign(program, &usage, keywords::is_reserved);
    keywords::unhide_member_types(program, &usage);

    program.origin = None;
    let interface = std::mem::take(&mut metal.interface);
    let mut printer = Printer::new(program, metal);
    declarations::print(&mut printer, &usage);
    Ok(Translation { source: printer.finish()?, msl: Some(interface), ..Translation::default() })
}
