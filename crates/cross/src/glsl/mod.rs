//! The GLSL target: desktop GLSL, ESSL, and both with Vulkan semantics.

mod blocks;
mod built_ins;
mod declarations;
mod dialect;
mod features;
mod flatten_arrays;
mod flatten_buffers;
mod header;
mod interlock;
mod keywords;
mod legacy;
mod lower;
mod options;
mod packing;
mod polyfills;
mod precision;
mod qualifiers;
mod tessellation;
mod types;
mod variables;
mod version;

use spirv_kit_ir::Module;

use self::dialect::Glsl;
use self::features::Target;
pub use self::options::{GlslOptions, GlslTranslation};
use crate::Error;
use crate::gate::Gate;
use crate::lift::{self, Integers, Language};
use crate::lower::LowerInstructions;
use crate::print::Printer;
use crate::transform::{
    self, AdjustPosition, CombineSamplers, DepthRange, IndexTablesInPlace, MarkComparisonSamplers, Own,
    PassArgumentsDirectly, SpellZeros, SplitBuiltInBlocks, Structure, Transform,
};
use crate::tree::{Program, Usage};

/// Translates one entry point of a module to GLSL.
///
/// # Errors
/// If the options do not fit, the language's version cannot express the module, or the module is past a limit or found
/// to be invalid: see [`ErrorKind`](crate::ErrorKind). The module is not validated, so an invalid one may give text.
pub fn glsl(module: &Module, options: &GlslOptions) -> Result<GlslTranslation, Error> {
    let gate = Gate { vulkan: options.vulkan_semantics, ..Gate::new(version::choose(module, options)?) };
    let target = Target { gate, optional_extension: None };
    let mut glsl = Glsl::new(target, options);
    let integers = if glsl.target.is_legacy() { Integers::AllSigned } else { Integers::AsDeclared };
    let program = &mut lift::lift(module, &options.common, Language { integers, ..Language::SHADING })?;
    let common = &options.common;
    let must_combine = !options.vulkan_semantics || !common.combined_image_samplers.is_empty();
    let steps: &[&dyn Transform<Glsl<'_>>] = &[
        &Own("check the stage", header::stage),
        // First, since it counts the uses of variables among all expressions, those that are no longer in use too.
        &PassArgumentsDirectly,
        &(!glsl.target.is_legacy()).then_some(IndexTablesInPlace),
        // Before blocks are split, which would lose their initializers.
        &Own("initialize variables", |program, glsl: &mut Glsl<'_>| variables::initialize(program, &glsl.target)),
        &SplitBuiltInBlocks,
        &Own("widen the interlock", |program, _| interlock::widen(program)),
        &AdjustPosition(common, DepthRange::Symmetric),
        // Before precision is protected, since polyfills compute with bits.
        &polyfills::for_target(&glsl.target),
        &Own("protect precision", |program, glsl: &mut Glsl<'_>| precision::protect(program, &glsl.target)),
        &Own("mark non-uniform indices", |program, glsl: &mut Glsl<'_>| {
            let require = |program: &Program<'_>| glsl.target.need(program, &features::NON_UNIFORM);
            transform::non_uniform::wrap_indices(program, "nonuniformEXT", require)
        }),
        &must_combine.then_some(CombineSamplers(&common.combined_image_samplers)),
        // After combining, which makes new sampled images.
        &MarkComparisonSamplers,
        &options.flatten_uniform_buffers.then_some(Own("flatten uniform buffers", |program, glsl: &mut Glsl<'_>| {
            flatten_buffers::flatten(program, &glsl.target)
        })),
        &Own("prepare variables", variables::prepare),
        &Own("translate built-ins", built_ins::translate),
        &SpellZeros,
        &LowerInstructions,
        &Own("check tessellation", |program, _| tessellation::check(program)),
        &Own("simplify for old versions", |program, glsl: &mut Glsl<'_>| legacy::simplify(program, &glsl.target)),
        &Own(
            "flatten arrays",
            |program, glsl: &mut Glsl<'_>| {
                if glsl.flat_arrays { flatten_arrays::flatten(program) } else { Ok(()) }
            },
        ),
        &Structure,
    ];
    let tree_dumps = transform::run(program, &mut glsl, common, steps)?;

    let mut usage = Usage::new(program, !options.common.remove_unused_variables);
    types::require(program, &usage, &mut glsl)?;
    built_ins::require(program, &usage, &mut glsl)?;
    blocks::plan(program, &mut usage, &mut glsl)?;
    let entry = program.entry.function;
    (program[entry].name, program[entry].fixed_name) = (program.texts.reserve("main"), true);
    transform::names::assign(program, &usage, keywords::is_reserved);

    program.origin = None;
    let mut printer = Printer::new(program, glsl);
    declarations::print(&mut printer, &usage);
    header::prepend(&mut printer);
    Ok(GlslTranslation { source: printer.finish()?, tree_dumps, ..GlslTranslation::default() })
}
