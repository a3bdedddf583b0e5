//! The HLSL target. docs/hlsl.md has the conventions that hosts bind against.

mod bindings;
mod comparisons;
mod composites;
mod constant_buffers;
mod copies;
mod declarations;
mod dialect;
mod flow;
mod folding;
mod hints;
mod host_buffers;
mod indexed_stores;
mod keywords;
mod legacy_position;
mod limits;
mod lower;
mod memory;
mod model;
mod narrow;
mod options;
mod pipeline;
mod polyfills;
mod read_only_images;
mod registers;
mod resources;
mod stage;
mod strings;
mod structured;
mod types;
mod uninitialized;
mod variability;

use spirv_kit_ir::Module;

pub use self::bindings::{
    HlslAutoBindings, HlslBinding, HlslDescriptor, HlslNamedVertexSemantic, HlslRegister, HlslRootConstants,
    HlslVertexSemantic,
};
use self::dialect::Hlsl;
pub use self::model::ShaderModel;
use self::model::Target;
pub use self::options::{HlslOptions, HlslRegisterClass, HlslSlot, HlslTranslation};
pub use self::pipeline::{HlslPatch, HlslPatchDomain, HlslPatchSpacing, HlslPatchWinding, HlslSignature};
use crate::lower::LowerInstructions;
use crate::print::Printer;
use crate::transform::{
    self, AdjustPosition, CombineSamplers, DepthRange, DropEntryOfLibrary, FlattenUniformBuffers, IndexTablesInPlace,
    InitializeByStores, MarkComparisonSamplers, Own, PassArgumentsDirectly, SplitBuiltInBlocks, Structure, Transform,
    WrapSignedArithmetic, ZeroDeclarations,
};
use crate::tree::{BinaryOp, Kind, Program, Usage};
use crate::{Error, ErrorKind};

/// Translates one entry point of a module to HLSL.
///
/// # Errors
/// If the options do not fit, the language's version cannot express the module, or the module is past a limit or found
/// to be invalid: see [`ErrorKind`](crate::ErrorKind). The module is not validated, so an invalid one may give text.
pub fn hlsl(module: &Module, options: &HlslOptions) -> Result<HlslTranslation, Error> {
    let lift = || crate::lift::lift(module, &options.common, crate::lift::Language::SHADING);
    let lowest_allowed = if options.enable_16bit_types { ShaderModel::V6_2 } else { ShaderModel::V3_0 };
    if let Some(model) = options.shader_model {
        if model < lowest_allowed {
            let message = format_args!("shader model {model} has no 16-bit types");
            return Err(Error::new(ErrorKind::Options, message).needs(lowest_allowed.into()));
        }
        return translate(&mut lift()?, options, model);
    }
    let mut program = lift()?;
    let mut model = lowest_allowed.max(lowest_in_sight(&program));
    loop {
        let error = match translate(&mut program, options, model) {
            Ok(translation) => return Ok(translation),
            Err(error) => error,
        };
        let needed = error.needed().and_then(|version| ShaderModel::try_from(version.number).ok());
        model = needed.filter(|&needed| needed > model).ok_or(error)?;
        program = lift()?;
    }
}

/// A model below which a translation is sure to be refused. Most modules need no higher one, and so only one attempt.
fn lowest_in_sight(program: &Program<'_>) -> ShaderModel {
    use BinaryOp::{BitAnd, BitOr, BitXor, ShiftLeft, ShiftRight};
    let mut model = stage::lowest_model(program).max(resources::lowest_model_in_use(program));
    if program.has_node(|node| matches!(node.kind, Kind::Binary(BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight))) {
        model = model.max(ShaderModel::V4_0);
    }
    model
}

fn translate(program: &mut Program<'_>, options: &HlslOptions, model: ShaderModel) -> Result<HlslTranslation, Error> {
    let common = &options.common;
    let is_chosen = options.shader_model.is_some();
    let mut hlsl = Hlsl::new(options, Target { model, is_chosen, native_16_bits: options.enable_16bit_types });
    let is_legacy = hlsl.target.is_legacy();
    let is_for_dxc = !hlsl.target.is_for_fxc();
    let must_combine = is_legacy || !common.combined_image_samplers.is_empty();
    let steps: &[&dyn Transform<Hlsl<'_>>] = &[
        &Own("check the stage", stage::describe),
        // These two look at the module's own stores and calls.
        &PassArgumentsDirectly,
        &IndexTablesInPlace,
        // Before blocks are split, which would lose their initializers.
        &InitializeByStores,
        &is_for_dxc.then_some(Own("initialize aggregates", |program, _| copies::initialize_by_stores(program))),
        &hlsl
            .target
            .is_for_fxc()
            .then_some(Own("zero atomic cells", |program, _| uninitialized::zero_atomic_cells(program))),
        &SplitBuiltInBlocks,
        &AdjustPosition(common, DepthRange::FromZero),
        // Before accesses to buffers are lowered, since `Frexp` may store to one.
        &polyfills::for_target(&hlsl.target),
        &Own("mark non-uniform indices", |program, hlsl: &mut Hlsl<'_>| {
            transform::non_uniform::wrap_indices(program, "NonUniformResourceIndex", |program| {
                hlsl.target.need(program, ShaderModel::V5_1, "indices of resources that differ between invocations")
            })
        }),
        &must_combine.then_some(CombineSamplers(&common.combined_image_samplers)),
        // After combining, which makes new sampled images.
        &MarkComparisonSamplers,
        // Direct3D goes on running an invocation that has been discarded.
        &flow::unwinding(program),
        // After combining, which would take them for separate images.
        &(options.nonwritable_uav_texture_as_srv && !is_legacy)
            .then_some(Own("turn read-only images into textures", |program, _| read_only_images::to_textures(program))),
        &options
            .workgroup_count_buffer
            .map(|_| Own("redirect the count of workgroups", host_buffers::redirect_workgroup_count)),
        &Own("drop unused variables", resources::prune),
        // Before the stage is connected, which adds constant buffers that stay as they are.
        &FlattenUniformBuffers::chosen(options.flatten_uniform_buffers, common),
        &(!options.root_constants.is_empty())
            .then_some(Own("split root constants", host_buffers::split_push_constants)),
        // Before the stage is connected, whose own copies nothing changes afterwards.
        &is_for_dxc.then_some(Own("copy part by part", |program, _| copies::split_loads(program))),
        &Own("connect the stage", |program, hlsl| {
            if program.is_library() { stage::check_library(program) } else { stage::connect(program, hlsl) }
        }),
        &Own("simplify control flow", |program, hlsl: &mut Hlsl<'_>| flow::simplify(program, &hlsl.target)),
        // After the stage is connected, since render targets take registers too.
        &Own("bind resources", resources::bind),
        &Own("lay out constant buffers", constant_buffers::lay_out),
        &Own("lower buffer accesses", |program, hlsl| memory::lower_accesses(program, hlsl)),
        &LowerInstructions,
        // After lowering, which stores the second results of some functions.
        &hlsl
            .target
            .is_for_fxc()
            .then_some(Own("spell out indexed stores", |program, _| indexed_stores::spell_out(program))),
        &Own("wrap narrow results", |program, hlsl: &mut Hlsl<'_>| narrow::wrap_results(program, &hlsl.target)),
        &Own("simplify composites", |program, _| composites::simplify(program)),
        // After the last step that names constants.
        &is_for_dxc.then_some(Own("spell out constants", |program, _| copies::spell_out_constants(program))),
        &Structure,
        // From here on, loops have their headers and conditions their last form.
        &Own("fit the compiler's limits", limits::fit),
        &(!common.relax_nan_checks).then_some(Own("keep comparisons with NaN", |program, hlsl: &mut Hlsl<'_>| {
            comparisons::keep_nan(program, &hlsl.target)
        })),
        &common.zero_initialize_variables.then_some(ZeroDeclarations),
        &Own("zero what may be read unwritten", |program, hlsl| uninitialized::zero(program, hlsl)),
        // Model 3.0 has no true integers.
        &(!is_legacy).then_some(WrapSignedArithmetic),
        &(hlsl.target.is_for_fxc() && !is_legacy).then_some(Own("defer folding", |program, _| folding::defer(program))),
        &Own("pass the stage's parameters", |program, hlsl: &mut Hlsl<'_>| {
            if !hlsl.parameters.keys().any(|&var| program[var].class().is_some()) {
                return Ok(());
            }
            transform::parameters::pass_globals(program, |var| hlsl.parameters.contains_key(&var))
        }),
        &program.is_library().then_some(DropEntryOfLibrary),
    ];
    let tree_dumps = transform::run(program, &mut hlsl, common, steps)?;

    let usage = Usage::new(program, true);
    hlsl.target.admit_types(program, &usage)?;
    transform::names::assign(program, &usage, keywords::is_reserved);
    let translation = HlslTranslation {
        source: String::new(),
        shader_model: model,
        entry_point: program.texts[program[program.entry.function].name].to_owned(),
        slots: registers::slots(program, &hlsl),
        used_bindings: std::mem::take(&mut hlsl.used_bindings),
        has_vertex_info: hlsl.has_vertex_info,
        patch: hlsl.patch,
        outputs: std::mem::take(&mut hlsl.outputs),
        names: transform::names::list(program, &usage, common),
        claims: std::mem::take(&mut hlsl.claims),
        tree_dumps,
    };

    program.origin = None;
    let mut printer = Printer::new(program, hlsl);
    declarations::print(&mut printer, &usage);
    Ok(HlslTranslation { source: printer.finish()?, ..translation })
}
