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
mod polyfills;
mod resources;
mod stage;
mod types;

use spirv_kit_grammar::Op;
use spirv_kit_ir::Module;

use self::dialect::Hlsl;
pub use self::options::{HlslOptions, HlslRegisterClass, HlslSlot, HlslTranslation};
use crate::Error;
use crate::lower::LowerInstructions;
use crate::print::Printer;
use crate::transform::{
    self, AdjustPosition, CombineSamplers, DepthRange, IndexTablesInPlace, InitializeByStores, MarkComparisonSamplers,
    Own, SplitBuiltInBlocks, Structure, Transform, UnwindAfter, WrapSignedArithmetic,
};
use crate::tree::Usage;

/// Translates one entry point of a module to HLSL.
///
/// # Errors
/// If the options do not fit, the language's version cannot express the module, or the module is past a limit or found
/// to be invalid: see [`ErrorKind`](crate::ErrorKind). The module is not validated, so an invalid one may give text.
pub fn hlsl(module: &Module, options: &HlslOptions) -> Result<HlslTranslation, Error> {
    let mut hlsl = Hlsl::new(options)?;
    let program = &mut crate::lift::lift(module, &options.common, crate::lift::Language::SHADING)?;
    let common = &options.common;
    let must_combine = hlsl.target.is_legacy() || !common.combined_image_samplers.is_empty();
    let steps: &[&dyn Transform<Hlsl<'_>>] = &[
        &Own("check the stage", stage::describe),
        &IndexTablesInPlace,
        // Before blocks are split, which would lose their initializers.
        &InitializeByStores,
        &SplitBuiltInBlocks,
        &AdjustPosition(common, DepthRange::FromZero),
        // Before accesses to buffers are lowered, since `Frexp` may store to one.
        &polyfills::for_target(&hlsl.target),
        &Own("mark non-uniform indices", |program, hlsl: &mut Hlsl<'_>| {
            transform::non_uniform::wrap_indices(program, "NonUniformResourceIndex", |program| {
                hlsl.target.need(program, 51, "indices of resources that differ between invocations")
            })
        }),
        &must_combine.then_some(CombineSamplers(&common.combined_image_samplers)),
        // After combining, which makes new sampled images.
        &MarkComparisonSamplers,
        &UnwindAfter(&[Op::EmitMeshTasksEXT]),
        &Own("connect the stage", |program, hlsl| {
            resources::prune(program, hlsl);
            stage::connect(program, hlsl)
        }),
        &Own("simplify control flow", |program, hlsl: &mut Hlsl<'_>| flow::simplify(program, &hlsl.target)),
        &Own("bind resources", resources::bind),
        &Own("lay out constant buffers", constant_buffers::lay_out),
        &Own("lower buffer accesses", |program, hlsl| memory::lower_accesses(program, hlsl)),
        &LowerInstructions,
        &Own("wrap narrow results", |program, hlsl: &mut Hlsl<'_>| narrow::wrap_results(program, &hlsl.target)),
        &Own("simplify composites", |program, _| composites::simplify(program)),
        &Structure,
        // Model 3.0 has no true integers.
        &(!hlsl.target.is_legacy()).then_some(WrapSignedArithmetic),
        &Own("pass the stage's parameters", |program, hlsl: &mut Hlsl<'_>| {
            if !hlsl.parameters.keys().any(|&var| program[var].class().is_some()) {
                return Ok(());
            }
            transform::parameters::pass_globals(program, |var| hlsl.parameters.contains_key(&var))
        }),
    ];
    let tree_dumps = transform::run(program, &mut hlsl, common, steps)?;

    let usage = Usage::new(program, true);
    hlsl.target.admit_types(program, &usage)?;
    transform::names::assign(program, &usage, keywords::is_reserved);
    let shader_model = hlsl.target.needed().0;
    let slots = resources::slots(program, &hlsl);

    program.origin = None;
    let mut printer = Printer::new(program, hlsl);
    declarations::print(&mut printer, &usage);
    Ok(HlslTranslation { source: printer.finish()?, shader_model, slots, claims: Default::default(), tree_dumps })
}
