//! The GLSL target: desktop GLSL, ESSL, and both with Vulkan semantics.

mod attachments;
mod blocks;
mod built_ins;
mod declarations;
mod dialect;
mod extensions;
mod features;
mod flatten_arrays;
mod heaps;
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
mod remaps;
mod resources;
mod row_major;
mod samplers;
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
pub use self::remaps::{
    GlslDescriptor, GlslFramebufferFetch, GlslHeapBinding, GlslPixelLocal, GlslPrecision, GlslRemap, GlslTypeRemap,
};
pub use self::slots::{GlslSlot, GlslSlotKind};
use crate::Error;
use crate::gate::Gate;
use crate::lift::{self, Integers, Language};
use crate::lower::LowerInstructions;
use crate::print::Printer;
use crate::transform::{
    self, AdjustPosition, DepthRange, DropEntryOfLibrary, FlattenUniformBuffers, IndexTablesInPlace,
    MarkComparisonSamplers, Own, PassArgumentsDirectly, SpellZeros, SplitBuiltInBlocks, Structure, Transform,
    ZeroDeclarations,
};

/// Translates one entry point of a module to GLSL.
///
/// # Errors
/// If the options do not fit, the language's version cannot express the module, or the module is past a limit or found
/// to be invalid: see [`ErrorKind`](crate::ErrorKind). The module is not validated, so an invalid one may give text.
pub fn glsl(module: &Module, options: &GlslOptions) -> Result<GlslTranslation, Error> {
    options.required_extensions.iter().try_for_each(|name| crate::options::values::check_identifier(name))?;
    let gate = Gate { vulkan: options.vulkan_semantics, ..Gate::new(version::choose(module, options)?) };
    let mut glsl = Glsl::new(Target { gate, optional: Vec::new() }, options);
    let integers = if glsl.target.is_legacy() { Integers::AllSigned } else { Integers::AsDeclared };
    let language = Language { integers, has_descriptor_heaps: options.vulkan_semantics, ..Language::SHADING };
    let program = &mut lift::lift(module, &options.common, language)?;
    let common = &options.common;
    let must_combine = !options.vulkan_semantics || !common.combined_image_samplers.is_empty();
    let needs_dummy_sampler =
        options.vulkan_semantics && (!options.samplerless_texture_functions || common.dummy_sampler.is_some());
    let steps: &[&dyn Transform<Glsl<'_>>] = &[
        &Own("describe the stage", stage::describe),
        &Own("name tensor types", types::name_tensors),
        // Before any rewriting, since these count the uses of variables among all expressions, even those out of use.
        &PassArgumentsDirectly,
        &IndexTablesInPlace,
        &(!program.saturating.is_empty())
            .then_some(Own("saturate conversions", |program, _| narrow::saturate(program))),
        // Before blocks are split, which would lose their initializers.
        &Own("initialize variables", variables::initialize),
        // After the initializers, so that the colour that is fetched is kept before any of them can replace it.
        &attachments::is_needed(options).then_some(Own("remap variables", attachments::substitute)),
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
        &must_combine.then_some(Own("combine images and samplers", samplers::combine)),
        &needs_dummy_sampler.then_some(Own("add a dummy sampler", samplers::add_dummy)),
        // After combining, which makes new sampled images.
        &MarkComparisonSamplers,
        &FlattenUniformBuffers::chosen(options.flatten_uniform_buffers, common),
        // After flattening, which leaves no matrix in a buffer.
        &options.row_major_load_workaround.then_some(Own("wrap row-major loads", row_major::wrap_loads)),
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
        &common.zero_initialize_variables.then_some(ZeroDeclarations),
        &program.is_library().then_some(DropEntryOfLibrary),
        // Last, since only what is still in use is declared.
        &Own("plan declarations", declarations::plan),
    ];
    let tree_dumps = transform::run(program, &mut glsl, common, steps)?;

    program.origin = None;
    let translation = GlslTranslation {
        source: String::new(),
        has_varying_locations: glsl.has_varying_locations,
        slots: std::mem::take(&mut glsl.slots),
        extensions: extensions::required(&glsl).map(str::to_owned).collect(),
        dummy_sampler_binding: glsl.dummy_sampler_binding,
        names: std::mem::take(&mut glsl.names),
        claims: std::mem::take(&mut glsl.claims),
        tree_dumps,
    };
    let mut printer = Printer::new(program, glsl);
    print::shader(&mut printer);
    Ok(GlslTranslation { source: printer.finish()?, ..translation })
}
