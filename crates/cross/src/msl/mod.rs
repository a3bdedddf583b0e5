//! The Metal target. docs/msl.md has the conventions that hosts bind against.

mod accesses;
mod arguments;
mod built_ins;
mod coherence;
mod components;
mod constants;
mod declarations;
mod demotion;
mod derived;
mod dialect;
mod fast_math;
mod features;
mod globals;
mod helpers;
mod keywords;
mod layout;
mod locations;
mod lower;
mod metal;
mod native_arrays;
mod options;
mod records;
mod resources;
mod rounding;
mod stages;
mod translation;
mod types;

use spirv_kit_grammar::Op;
use spirv_kit_ir::Module;

use self::metal::Metal;
pub use self::options::{
    MslAddressMode, MslArgumentBufferTier, MslBinding, MslBorderColor, MslChromaLocation, MslChromaResolution,
    MslColorComponents, MslCompareFunction, MslComponentSwizzle, MslConstexprSampler, MslCoordinates, MslDescriptor,
    MslDescriptorKind, MslDynamicBuffer, MslFilter, MslFloat, MslIndexType, MslInterfaceVariable, MslMipFilter,
    MslOptions, MslPatchDomain, MslPlatform, MslSampler, MslSamplerTarget, MslVariableFormat, MslVariableRate,
    MslYcbcrConversion, MslYcbcrModel, MslYcbcrRange,
};
pub use self::translation::{MSL_RAY_PIPELINE, MslContents, MslLocations, MslPart, MslSlot, MslTable, MslTranslation};
use crate::Error;
use crate::polyfill::{FloatTests, Missing, Polyfill};
use crate::print::Printer;
use crate::transform::{
    self, AdjustPosition, DepthRange, IndexTablesInPlace, InitializeByStores, MarkComparisonSamplers, Own,
    PassArgumentsDirectly, SplitBuiltInBlocks, Structure, Transform, UnwindAfter, WrapSignedArithmetic,
};
use crate::tree::{Program, Usage};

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

/// What Metal has no function for, or none with the meaning that SPIR-V gives it.
const POLYFILL: Polyfill = Polyfill {
    missing: Missing::QUANTIZE
        .union(Missing::ANGLES)
        .union(Missing::FLOAT_MODULO)
        .union(Missing::SIGNED_MODULO)
        .union(Missing::SIGNED_REMAINDER)
        .union(Missing::OUTER_PRODUCT)
        .union(Missing::INVERSE)
        .union(Missing::SCALAR_GEOMETRY)
        .union(Missing::CARRY)
        .union(Missing::INTEGER_DOT)
        .union(Missing::MIN_MAX_OF_THREE),
    // Fast math, which is Metal's default, assumes that no float is a NaN or an infinity.
    float_tests: FloatTests::ByBits,
};

fn polyfill(program: &Program<'_>, metal: &Metal<'_>) -> Polyfill {
    let lacks_reversal = !metal.has(&features::REVERSE_BITS) && program.has_op(|op| op == Op::BitReverse);
    if lacks_reversal { Polyfill { missing: POLYFILL.missing | Missing::BIT_SCANS, ..POLYFILL } } else { POLYFILL }
}

/// Translates one entry point of a module to the Metal Shading Language.
///
/// # Errors
/// If the options do not fit, the language's version cannot express the module, or the module is past a limit or found
/// to be invalid: see [`ErrorKind`](crate::ErrorKind). The module is not validated, so an invalid one may give text.
pub fn msl(module: &Module, options: &MslOptions) -> Result<MslTranslation, Error> {
    let program = &mut crate::lift::lift(module, &options.common, crate::lift::Language::CPP)?;
    let mut metal = Metal::new(program, options)?;
    let steps: &[&dyn Transform<Metal<'_>>] = &[
        // These two count the uses of variables, which they can only before anything has been rewritten.
        &PassArgumentsDirectly,
        &IndexTablesInPlace,
        &Own("take arguments by value", |program, _| arguments::take_by_value(program)),
        &Own("keep rounding to 16 bits", |program, _| rounding::keep(program)),
        &polyfill(program, &metal),
        // Before blocks are split, which would lose their initializers.
        &InitializeByStores,
        &SplitBuiltInBlocks,
        // Vertices in a buffer have yet to pass the stage that gives them to the rasterizer.
        &(!metal.captures_vertices()).then_some(AdjustPosition(&options.common, DepthRange::FromZero)),
        &Own("split inputs and outputs", |program, metal: &mut Metal<'_>| records::split_structures(program, metal)),
        &MarkComparisonSamplers,
        &Own("connect the stage and its resources", |program, metal| {
            resources::settle_lengths(program, metal)?;
            resources::keep_arguments(program, metal.options);
            let usage = Usage::new(program, false);
            types::require(program, &usage, metal)?;
            stages::connect(program, &usage, metal)?;
            resources::bind(program, &usage, metal)?;
            coherence::qualify_pointers(program, &usage, metal);
            stages::check_vertex_writes(program, metal)
        }),
        // After the stage is connected, so that an ending skips the code that writes the outputs.
        &UnwindAfter(&ENDINGS),
        &Own("lower instructions", lower::instructions),
        &Own("lay out buffers", accesses::lay_out),
        // After the layout, which turns the columns of some matrices into components.
        &Own("store components as scalars", |program, metal| components::store_as_scalars(program, metal)),
        // After the layout, which copies some arrays in its own way.
        &options
            .force_native_arrays
            .then_some(Own("remove array values", |program, _| native_arrays::remove_values(program))),
        &Structure,
        // After `Structure`, since it needs the declarations.
        &Own("lead spare threads to the barriers", stages::lead_spare_threads),
        &options.common.zero_initialize_variables.then_some(transform::ZeroDeclarations),
        &WrapSignedArithmetic,
        // Metal has no global variables.
        &Own("pass globals", |program, metal: &mut Metal<'_>| {
            transform::parameters::pass_globals(program, |_| true)?;
            let entry = program.entry.function;
            program[entry].parameters.clone_from(&metal.received);
            Ok(())
        }),
    ];
    let tree_dumps = transform::run(program, &mut metal, &options.common, steps)?;

    let usage = Usage::new(program, false);
    types::plan(program, &usage, &mut metal);
    constants::plan(program, &usage, &mut metal)?;
    transform::names::assign(program, &usage, keywords::is_reserved);
    keywords::unhide_member_types(program, &usage);

    metal.interface.names = transform::names::list(program, &usage, &options.common);

    program.origin = None;
    fast_math::report(program, &mut metal.interface);
    let mut printer = Printer::new(program, metal);
    declarations::print(&mut printer, &usage);
    let interface = std::mem::take(&mut printer.dialect.interface);
    Ok(MslTranslation { source: printer.finish()?, tree_dumps, ..interface })
}
