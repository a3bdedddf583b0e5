//! The WGSL target. docs/wgsl.md has the conventions that hosts bind against.
//!
//! Section names in comments are those of the WGSL specification.

mod bindings;
mod built_ins;
mod constants;
mod extensions;
mod flow;
mod keywords;
mod limits;
mod lower;
mod memory;
mod options;
mod pointers;
mod print;
mod resource_arrays;
mod specialization;
mod stage;
mod textures;
mod translation;
mod uniformity;

use spirv_kit_ir::Module;

use self::bindings::Resource;
use self::extensions::Extensions;
pub use self::options::{WgslConstant, WgslOptions, WgslPlace};
pub use self::translation::{
    WgslAccess, WgslBinding, WgslBufferType, WgslLayout, WgslOverride, WgslPart, WgslSampleType, WgslSamplerType,
    WgslTranslation, WgslVarying, WgslViewDimension,
};
use crate::Error;
use crate::collections::HashMap;
use crate::lift::Language;
use crate::lower::LowerInstructions;
use crate::polyfill::{FloatTests, Missing, Polyfill};
use crate::transform::{
    self, AdjustPosition, DepthRange, IndexTablesInPlace, InitializeByStores, MarkComparisonSamplers, Own,
    PassArgumentsDirectly, SplitBuiltInBlocks, Structure, Transform,
};
use crate::tree::{Struct, Usage, Var};

/// What the steps find out and decide, for later steps and the printer.
struct Wgsl<'o> {
    options: &'o WgslOptions,
    extensions: Extensions,
    /// For each variable, whether an expression named it when the stage was connected.
    is_named: Vec<bool>,
    resources: HashMap<Var, Resource>,
    /// The sampler that stands in for a variable, by whether it compares.
    samplers: HashMap<(Var, bool), Var>,
    /// The attributes of the entry point's parameters.
    parameters: HashMap<Var, String>,
    /// The attributes of members: their places between stages, or their sizes in a buffer.
    members: HashMap<(Struct, u32), String>,
    inputs: Vec<WgslVarying>,
    outputs: Vec<WgslVarying>,
    /// The constants that are not known until the pipeline is created, each with its `@id` if it can have one.
    overrides: HashMap<Var, Option<u32>>,
    /// What the module's barriers and atomics have to order, once the first of them asks.
    ordering: Option<lower::Ordering>,
}

/// WGSL lacks these, or leaves some of their results open.
const POLYFILLS: Polyfill = Polyfill {
    missing: Missing::FREXP
        .union(Missing::MODF)
        .union(Missing::NAN_MIN_MAX)
        .union(Missing::QUANTIZE)
        .union(Missing::FLOAT_MODULO)
        .union(Missing::SIGNED_MODULO)
        .union(Missing::OUTER_PRODUCT)
        .union(Missing::INVERSE)
        .union(Missing::SCALAR_GEOMETRY)
        .union(Missing::EXTENDED_PRODUCT)
        .union(Missing::CARRY)
        .union(Missing::INTEGER_DOT)
        .union(Missing::MIN_MAX_OF_THREE),
    float_tests: FloatTests::ByBits,
};

/// Translates one entry point of a module to WGSL.
///
/// # Errors
/// If the options do not fit, WGSL cannot express the module, or the module is past a limit or found to be invalid:
/// see [`ErrorKind`](crate::ErrorKind). The module is not validated, so an invalid one may give text.
pub fn wgsl(module: &Module, options: &WgslOptions) -> Result<WgslTranslation, Error> {
    let common = &options.common;
    let fixed = specialization::fixed_values(module, options)?;
    let language = Language { has_libraries: false, ..Language::SHADING };
    let program = &mut crate::lift::lift_specialized(module, common, language, fixed)?;
    let mut wgsl = Wgsl {
        options,
        extensions: Extensions::default(),
        is_named: Vec::new(),
        resources: HashMap::with_capacity_and_hasher(14, Default::default()),
        samplers: HashMap::default(),
        parameters: HashMap::with_capacity_and_hasher(7, Default::default()),
        members: HashMap::with_capacity_and_hasher(14, Default::default()),
        inputs: Vec::new(),
        outputs: Vec::new(),
        overrides: HashMap::default(),
        ordering: None,
    };
    let steps: &[&dyn Transform<Wgsl<'_>>] = &[
        &Own("check the stage", |program, _| stage::check(program)),
        // These three look at the module's own stores and calls, and the first adds stores that the second must see.
        &Own("pass whole variables", |program, _| pointers::pass_whole_variables(program)),
        &PassArgumentsDirectly,
        &IndexTablesInPlace,
        // Before blocks are split, which would lose their initializers.
        &InitializeByStores,
        &SplitBuiltInBlocks,
        &AdjustPosition(common, DepthRange::FromZero),
        // Before accesses to buffers are lowered, since `Frexp` may store to one.
        &POLYFILLS,
        // Before textures get their types, which each element gets by its own uses.
        &Own("split arrays of resources", resource_arrays::split),
        &MarkComparisonSamplers,
        // After marking, since a depth texture cannot have one dimension.
        &Own("choose the types of textures", |program, _| textures::choose_types(program)),
        // `discard` only makes a helper of the invocation.
        &flow::unwinding(program),
        &Own("connect the stage", stage::connect),
        &Own("remove fall-through", |program, _| flow::remove_fall_through(program)),
        &Own("lay out buffers", memory::lower_accesses),
        // After the layout, which gives atomics their cells and knows which buffers are written.
        &LowerInstructions,
        // After lowering, whose arithmetic may have only constants too.
        &Own("defer constant expressions", constants::defer),
        &Own("broadcast the conditions of barriers", uniformity::broadcast_conditions),
        &Structure,
        &Own("end loops and functions", |program, _| flow::finish(program)),
        // WGSL's analysis goes by the text, so this needs the statements in their last form.
        &Own("check uniformity", uniformity::check),
        &Own("pass the stage's inputs", |program, wgsl: &mut Wgsl<'_>| {
            transform::parameters::pass_globals(program, |var| wgsl.parameters.contains_key(&var))
        }),
    ];
    let tree_dumps = transform::run(program, &mut wgsl, common, steps)?;
    let usage = Usage::new(program, false);
    limits::check(program, &usage, &mut wgsl)?;
    transform::names::assign(program, &usage, keywords::is_reserved);
    let plan = bindings::plan(program, &usage, &mut wgsl)?;
    let translation = WgslTranslation {
        source: String::new(),
        entry_point: program.texts[program[program.entry.function].name].to_owned(),
        bindings: plan.bindings,
        immediate_size: plan.immediate_size,
        overrides: constants::list_overrides(program, &usage, &wgsl),
        inputs: std::mem::take(&mut wgsl.inputs),
        outputs: std::mem::take(&mut wgsl.outputs),
        features: wgsl.extensions.device_features().collect(),
        language_features: wgsl.extensions.language_features().collect(),
        names: transform::names::list(program, &usage, common),
        claims: plan.claims,
        tree_dumps,
    };
    program.origin = None;
    Ok(WgslTranslation { source: print::module(program, &usage, &wgsl)?, ..translation })
}
