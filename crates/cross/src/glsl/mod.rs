//! The GLSL target: desktop GLSL, ESSL, and both with Vulkan semantics.

mod blocks;
mod built_ins;
mod declarations;
mod dialect;
mod extensions;
mod features;
mod flatten_arrays;
mod flatten_buffers;
mod indices;
mod interlock;
mod keywords;
mod legacy;
mod loops;
mod lower;
mod narrow;
mod options;
mod packing;
mod polyfills;
mod precision;
mod print;
mod qualifiers;
mod resources;
mod row_major;
mod slots;
mod stage;
mod tessellation;
mod types;
mod variables;
mod varyings;
mod version;

use spirv_kit_ir::Module;

use self::dialect::Glsl;
use self::features::Target;
pub use self::options::{GlslOptions, GlslTranslation};
pub use self::slots::{GlslSlot, GlslSlotKind};
use crate::Error;
use crate::gate::Gate;
use crate::lift::{self, Integers, Language};
use crate::lower::LowerInstructions;
use crate::print::Printer;
use crate::transform::{
    self, AdjustPosition, CombineSamplers, DepthRange, IndexTablesInPlace, MarkComparisonSamplers, Own,
    PassArgumentsDirectly, SpellZeros, SplitBuiltInBlocks, Structure, Transform,
};

/// Translates one entry point of a module to GLSL.
///
/// # Errors
/// If the options do not fit, the language's version cannot express the module, or the module is past a limit or found
/// to be invalid: see [`ErrorKind`](crate::ErrorKind). The module is not validated, so an invalid one may give text.
pub fn glsl(module: &Module, options: &GlslOptions) -> Result<GlslTranslation, Error> {
    let gate = Gate { vulkan: options.vulkan_semantics, ..Gate::new(version::choose(module, options)?) };
    let mut glsl = Glsl::new(Target { gate, optional: Vec::new() }, options);
    let integers = if glsl.target.is_legacy() { Integers::AllSigned } else { Integers::AsDeclared };
    let program = &mut lift::lift(module, &options.common, Language { integers, ..Language::SHADING })?;
    let common = &options.common;
    let must_combine = !options.vulkan_semantics || !common.combined_image_samplers.is_empty();
    let steps: &[&dyn Transform<Glsl<'_>>] = &[
        &Own("describe the stage", stage::describe),
        &Own("name tensor types", types::name_tensors),
        // Before any rewriting, since these count the uses of variables among all expressions, even those out of use.
        &PassArgumentsDirectly,
        &IndexTablesInPlace,
        // Before blocks are split, which would lose their initializers.
        &Own("initialize variables", variables::initialize),
        &SplitBuiltInBlocks,
        &Own("widen the interlock", |program, _| interlock::widen(program)),
        &AdjustPosition(common, DepthRange::Symmetric),
        // Before polyfills, since old versions lack `transpose`.
        &Own("transpose row-major matrices", row_major::transpose),
        // Before precision is protected, since polyfills compute with bits.
        &polyfills::for_target(&glsl.target),
        &Own("protect precision", precision::protect),
        // Before combining, which carries the marks over with the indices.
        &Own("mark non-uniform indices", indices::mark_non_uniform),
        &must_combine.then_some(CombineSamplers(&common.combined_image_samplers)),
        // After combining, which makes new sampled images.
        &MarkComparisonSamplers,
        &options.flatten_uniform_buffers.then_some(Own("flatten uniform buffers", flatten_buffers::flatten)),
        &Own("prepare variables", variables::prepare),
        &Own("translate built-ins", built_ins::translate),
        &SpellZeros,
        &LowerInstructions,
        &Own("check tessellation", |program, _| tessellation::check(program)),
        &Own("simplify for old versions", legacy::simplify),
        &glsl.flat_arrays.then_some(Own("flatten arrays", |program, _| flatten_arrays::flatten(program))),
        &Structure,
        &Own("check calls", lower::check_calls),
        // These go by the text as it is printed: which loops have an index, and which values have a variable.
        &Own("legalize loops and indices", indices::legalize),
        &Own("check that loops can end", loops::check_exits),
        &(!options.vulkan_semantics).then_some(Own("narrow results", |program, _| narrow::convert_results(program))),
        // Last, since only what is still in use is declared.
        &Own("plan declarations", declarations::plan),
    ];
    let tree_dumps = transform::run(program, &mut glsl, common, steps)?;

    program.origin = None;
    let has_varying_locations = glsl.has_varying_locations;
    let slots = std::mem::take(&mut glsl.slots);
    let claims = std::mem::take(&mut glsl.claims);
    let mut printer = Printer::new(program, glsl);
    print::shader(&mut printer);
    Ok(GlslTranslation { source: printer.finish()?, has_varying_locations, slots, claims, tree_dumps })
}
