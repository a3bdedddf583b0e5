//! Execution modes, and the size of workgroups.

use spirv_kit_grammar::{Decoration, ExecutionMode, ExecutionMode as M, FPFastMathMode, Op, OperandKind};
use spirv_kit_ir::{Id, InstRef, Section, view};

use crate::context::{Context, EntryPoint, Stages};
use crate::decorations::fast_math_flags;
use crate::report::{Check, one_of};
use crate::small_set::SmallSet;

rules! {
    /// An execution mode applies to an entry point, once. One with ids as parameters is set by `OpExecutionModeId`,
    /// with constants, and any other by `OpExecutionMode`.
    MODE_FORM;
    /// Most execution modes are for some execution models only.
    MODE_STAGE;
    /// Of some sets of execution modes an entry point has at most one, or exactly one: a fragment shader has one
    /// origin, and a geometry shader one input and one output primitive.
    MODE_CHOICE;
    /// Vulkan has no `OriginLowerLeft`. Use `OriginUpperLeft`.
    ORIGIN_LOWER_LEFT = "OriginLowerLeft-04653";
    /// Vulkan has no `PixelCenterInteger`: pixels are centred at half-integer coordinates.
    PIXEL_CENTER_INTEGER = "PixelCenterInteger-04654";
    /// Under Vulkan, a compute, task or mesh shader states its workgroup size, by `LocalSize`, `LocalSizeId` or a
    /// `WorkgroupSize` constant.
    MISSING_WORKGROUP_SIZE = "None-10685";
    /// No dimension of a workgroup is zero, even in a size that another overrides.
    EMPTY_WORKGROUP;
    /// Before Vulkan 1.3, `LocalSizeId` needs the maintenance4 feature. Pass `--allow-localsizeid` if it is on.
    LOCAL_SIZE_ID;
    /// With `DerivativeGroupQuadsKHR`, the first two dimensions of the workgroup are even.
    DERIVATIVE_QUADS_SIZE = "DerivativeGroupQuadsKHR-10151";
    /// With `DerivativeGroupLinearKHR`, a workgroup has a multiple of four invocations.
    DERIVATIVE_LINEAR_SIZE = "DerivativeGroupLinearKHR-10152";
    /// Under Vulkan, a mesh shader has room for at least one vertex.
    NO_OUTPUT_VERTICES = "MeshEXT-07330";
    /// Under Vulkan, a mesh shader has room for at least one primitive.
    NO_OUTPUT_PRIMITIVES = "MeshEXT-07331";
    /// The first two values of `TileShadingRateQCOM` are powers of two.
    TILE_SHADING_RATE;
    /// `FPFastMathDefault` names a scalar float type and a constant set of flags. The entry point then uses neither
    /// `NoContraction` nor the `Fast` flag.
    FAST_MATH_DEFAULT;
    /// `NonCoherentTileAttachmentReadQCOM` is for fragment shaders.
    TILE_READ_STAGE = "Execution-10687";
    /// `TileShadingRateQCOM` is for compute shaders.
    TILE_RATE_STAGE = "Execution-10688";
    /// `TileShadingRateQCOM` decides the size of the workgroup, so it does not go with `LocalSize` or `LocalSizeId`.
    TILE_RATE_WITH_SIZE = "TileShadingRateQCOM-10692";
}

/// How many modes of a set an entry point has.
#[derive(Clone, Copy, PartialEq)]
enum Count {
    AtMostOne,
    One,
}

/// The sets of modes that exclude each other, by stage. SPIR-V 2.16.2 has the core ones.
#[rustfmt::skip]
const CHOICES: &[(Stages, Count, &[ExecutionMode])] = &[
    (Stages::FRAGMENT, Count::One, &[M::OriginUpperLeft, M::OriginLowerLeft]),
    (Stages::FRAGMENT, Count::AtMostOne, &[M::DepthGreater, M::DepthLess, M::DepthUnchanged]),
    (Stages::FRAGMENT, Count::AtMostOne, &[
        M::PixelInterlockOrderedEXT, M::PixelInterlockUnorderedEXT, M::SampleInterlockOrderedEXT,
        M::SampleInterlockUnorderedEXT, M::ShadingRateInterlockOrderedEXT, M::ShadingRateInterlockUnorderedEXT,
    ]),
    (Stages::FRAGMENT, Count::AtMostOne, &[
        M::StencilRefUnchangedFrontAMD, M::StencilRefLessFrontAMD, M::StencilRefGreaterFrontAMD,
    ]),
    (Stages::FRAGMENT, Count::AtMostOne, &[
        M::StencilRefUnchangedBackAMD, M::StencilRefLessBackAMD, M::StencilRefGreaterBackAMD,
    ]),
    (Stages::TESSELLATION, Count::AtMostOne, &[M::SpacingEqual, M::SpacingFractionalEven, M::SpacingFractionalOdd]),
    (Stages::TESSELLATION, Count::AtMostOne, &[M::Triangles, M::Quads, M::Isolines]),
    (Stages::TESSELLATION, Count::AtMostOne, &[M::VertexOrderCw, M::VertexOrderCcw]),
    (Stages::GEOMETRY, Count::One, &[
        M::InputPoints, M::InputLines, M::InputLinesAdjacency, M::Triangles, M::InputTrianglesAdjacency,
    ]),
    (Stages::GEOMETRY, Count::One, &[M::OutputPoints, M::OutputLineStrip, M::OutputTriangleStrip]),
    (Stages::MESH_EXT, Count::One, &[M::OutputPoints, M::OutputLinesEXT, M::OutputTrianglesEXT]),
    (Stages::MESH_EXT, Count::One, &[M::OutputVertices]),
    (Stages::MESH_EXT, Count::One, &[M::OutputPrimitivesEXT]),
    (Stages::ALL, Count::AtMostOne, &[M::SubgroupSizeHalfQCOM, M::SubgroupSizeFullQCOM]),
    (Stages::ALL, Count::AtMostOne, &[M::FPFastMathDefault, M::ContractionOff]),
    (Stages::ALL, Count::AtMostOne, &[M::FPFastMathDefault, M::SignedZeroInfNanPreserve]),
];

/// The stages that can have a mode.
#[rustfmt::skip]
fn stages_of(mode: ExecutionMode) -> Stages {
    match mode {
        M::Invocations | M::InputPoints | M::InputLines | M::InputLinesAdjacency | M::InputTrianglesAdjacency
        | M::OutputLineStrip | M::OutputTriangleStrip => Stages::GEOMETRY,
        M::SpacingEqual | M::SpacingFractionalEven | M::SpacingFractionalOdd | M::VertexOrderCw | M::VertexOrderCcw
        | M::PointMode | M::Quads | M::Isolines => Stages::TESSELLATION,
        M::Triangles => Stages::GEOMETRY | Stages::TESSELLATION,
        M::OutputPoints => Stages::GEOMETRY | Stages::MESH,
        M::OutputVertices => Stages::GEOMETRY | Stages::TESSELLATION | Stages::MESH,
        M::OutputLinesEXT | M::OutputTrianglesEXT | M::OutputPrimitivesEXT => Stages::MESH,
        M::PixelCenterInteger | M::OriginUpperLeft | M::OriginLowerLeft | M::EarlyFragmentTests | M::DepthReplacing
        | M::DepthGreater | M::DepthLess | M::DepthUnchanged | M::NonCoherentColorAttachmentReadEXT
        | M::NonCoherentDepthAttachmentReadEXT | M::NonCoherentStencilAttachmentReadEXT | M::PixelInterlockOrderedEXT
        | M::PixelInterlockUnorderedEXT | M::SampleInterlockOrderedEXT | M::SampleInterlockUnorderedEXT
        | M::ShadingRateInterlockOrderedEXT | M::ShadingRateInterlockUnorderedEXT | M::EarlyAndLateFragmentTestsAMD
        | M::StencilRefUnchangedFrontAMD | M::StencilRefGreaterFrontAMD | M::StencilRefLessFrontAMD
        | M::StencilRefUnchangedBackAMD | M::StencilRefGreaterBackAMD | M::StencilRefLessBackAMD
        | M::RequireFullQuadsKHR | M::NonCoherentTileAttachmentReadQCOM | M::PostDepthCoverage
        | M::StencilRefReplacingEXT => Stages::FRAGMENT,
        M::QuadDerivativesKHR => Stages::FRAGMENT | Stages::COMPUTE,
        M::TileShadingRateQCOM => Stages::COMPUTE,
        M::LocalSizeHint | M::LocalSizeHintId | M::VecTypeHint | M::ContractionOff => Stages::KERNEL,
        M::LocalSize | M::LocalSizeId => Stages::KERNEL | Stages::WORKGROUP,
        _ => Stages::ALL,
    }
}

/// Checks the modes of one entry point against its stage and against each other.
pub(super) fn check_entry(cx: &Context, entry: &EntryPoint) -> Check {
    let inst = entry.inst;
    let model = entry.model;
    let own = cx.modes(entry.function);
    // It takes two modes to have one too many.
    let applies = |stages: Stages, count| stages.intersects(entry.stage) && (count == Count::One || own.len() > 1);
    for &(_, count, modes) in CHOICES.iter().filter(|&&(stages, count, _)| applies(stages, count)) {
        let found = modes.iter().filter(|&&mode| own.iter().any(|each| each.mode == mode)).count();
        ensure!(cx, inst, found < 2, MODE_CHOICE, "a {model} entry point can have only one of {}", one_of(modes));
        ensure!(
            cx,
            inst,
            found == 1 || count == Count::AtMostOne,
            MODE_CHOICE,
            "a {model} entry point needs the execution mode {}",
            one_of(modes)
        );
    }
    if entry.stage.intersects(Stages::WORKGROUP | Stages::KERNEL) {
        workgroup_size(cx, entry)?;
    }
    for &view::AnyExecutionMode { inst, mode, parameters, .. } in cx.modes(entry.function) {
        let stages = stages_of(mode);
        let rule = match mode {
            M::NonCoherentTileAttachmentReadQCOM => &TILE_READ_STAGE,
            M::TileShadingRateQCOM => &TILE_RATE_STAGE,
            _ => &MODE_STAGE,
        };
        ensure!(
            cx,
            inst,
            stages.intersects(entry.stage),
            rule,
            "{mode} is only for {stages}, but {} is a {model} entry point",
            cx.show(entry.function)
        );
        if cx.vulkan && entry.stage == Stages::MESH_EXT && parameters == [0] {
            ensure!(cx, inst, mode != M::OutputVertices, NO_OUTPUT_VERTICES, "{mode} is 0");
            ensure!(cx, inst, mode != M::OutputPrimitivesEXT, NO_OUTPUT_PRIMITIVES, "{mode} is 0");
        }
    }
    if cx.has_mode(entry, M::FPFastMathDefault) { fast_math_users(cx, entry) } else { Ok(()) }
}

fn workgroup_size(cx: &Context, entry: &EntryPoint) -> Check {
    let modes = [M::LocalSize, M::LocalSizeId].map(|mode| cx.mode(entry, mode));
    let has_rate = cx.has_mode(entry, M::TileShadingRateQCOM);
    ensure!(
        cx,
        entry.inst,
        !has_rate || entry.stage != Stages::COMPUTE || modes.iter().all(Option::is_none),
        TILE_RATE_WITH_SIZE,
        "{} has both TileShadingRateQCOM and a workgroup size",
        cx.show(entry.function)
    );
    let is_stated = cx.workgroup_size.is_some() || modes.iter().any(Option::is_some) || has_rate;
    ensure!(
        cx,
        entry.inst,
        is_stated || !cx.vulkan || !entry.stage.intersects(Stages::WORKGROUP),
        MISSING_WORKGROUP_SIZE,
        "the {} entry point {} has no LocalSize, LocalSizeId or WorkgroupSize",
        entry.model,
        cx.show(entry.function)
    );
    // Each overrides those before it.
    let by_mode = modes.into_iter().flatten().map(|mode| (mode.inst, size_of_mode(cx, mode)));
    let by_constant = cx.workgroup_size.map(|def| (def, size_of_constant(cx, def)));
    let mut sizes = by_mode.chain(by_constant).peekable();
    while let Some((inst, size)) = sizes.next() {
        let Some([x, y, z]) = size else { continue };
        ensure!(cx, inst, ![x, y, z].contains(&0), EMPTY_WORKGROUP, "a workgroup of {x} by {y} by {z} is empty");
        // The rules of derivatives are for the size that wins.
        if sizes.peek().is_some() {
            continue;
        }
        ensure!(
            cx,
            inst,
            (x % 2 == 0 && y % 2 == 0) || !cx.has_mode(entry, M::DerivativeGroupQuadsKHR),
            DERIVATIVE_QUADS_SIZE,
            "a workgroup of {x} by {y} by {z} cannot be cut into quads"
        );
        ensure!(
            cx,
            inst,
            x.wrapping_mul(y).wrapping_mul(z) % 4 == 0 || !cx.has_mode(entry, M::DerivativeGroupLinearKHR),
            DERIVATIVE_LINEAR_SIZE,
            "a workgroup of {x} by {y} by {z} cannot be cut into groups of four"
        );
    }
    Ok(())
}

/// The size that `LocalSize` or `LocalSizeId` states, unless specialization decides it.
fn size_of_mode(cx: &Context, mode: &view::AnyExecutionMode) -> Option<[u32; 3]> {
    if mode.inst.op() == Op::ExecutionMode {
        mode.parameters.first_chunk().copied()
    } else {
        size_of_ids(cx, Id::slice(mode.parameters))
    }
}

/// The size that the `WorkgroupSize` built-in has, unless specialization or the device decides it.
fn size_of_constant(cx: &Context, def: InstRef) -> Option<[u32; 3]> {
    size_of_ids(cx, def.view::<view::ConstantComposite>()?.constituents)
}

fn size_of_ids(cx: &Context, extents: &[Id]) -> Option<[u32; 3]> {
    let &[x, y, z] = extents.first_chunk()?;
    Some([cx.u32_value(x)?, cx.u32_value(y)?, cx.u32_value(z)?])
}

/// An entry point with `FPFastMathDefault` reaches nothing that is decorated in the older ways.
fn fast_math_users(cx: &Context, entry: &EntryPoint) -> Check {
    let insts = entry.functions.iter().flat_map(|&function| cx.function_insts(function));
    for each in insts.flat_map(|inst| inst.referenced_ids().chain([inst.id()])).flat_map(|id| cx.decorations(id)) {
        let is_fast =
            each.kind == Decoration::FPFastMathMode && FPFastMathMode(each.value()).contains(FPFastMathMode::Fast);
        ensure!(
            cx,
            each.target,
            !is_fast && each.kind != Decoration::NoContraction,
            FAST_MATH_DEFAULT,
            "this is decorated {}, but {} has FPFastMathDefault",
            if is_fast { "Fast" } else { "NoContraction" },
            cx.show(entry.function)
        );
    }
    Ok(())
}

/// What holds for each mode, whatever its entry point.
pub(super) fn check_each(cx: &Context) {
    let mut seen = SmallSet::new();
    for each in cx.views::<view::AnyExecutionMode>(Section::ExecutionModes) {
        // These are set once for each float width or type.
        let is_per_type = is!(each.mode, ExecutionMode::{
            DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ
                | FPFastMathDefault | RoundingModeRTPINTEL | RoundingModeRTNINTEL | FloatingPointModeALTINTEL
                | FloatingPointModeIEEEINTEL
        });
        let key = (each.entry_point, each.mode, each.parameters.first().filter(|_| is_per_type));
        let is_new = cx.modes(each.entry_point).len() == 1 || seen.insert(key);
        let _ = check_mode(cx, each, is_new);
    }
}

fn check_mode(cx: &Context, each: view::AnyExecutionMode, is_new: bool) -> Check {
    let view::AnyExecutionMode { inst, entry_point: function, mode, parameters, .. } = each;
    ensure!(cx, inst, cx.is_entry_function(function), MODE_FORM, "{} is not an entry point", cx.show(function));
    ensure!(cx, inst, is_new, MODE_FORM, "{} already has this {mode}", cx.show(function));
    let takes_ids = inst.operand_kinds().get(view::ExecutionMode::PARAMETERS).is_some_and(|kind| kind.is_id());
    let expected = if takes_ids { Op::ExecutionModeId } else { Op::ExecutionMode };
    ensure!(cx, inst, inst.op() == expected, MODE_FORM, "{mode} is set with {expected}");
    if mode == M::FPFastMathDefault
        && let &[ty, flags] = Id::slice(parameters)
    {
        return fast_math_default(cx, inst, ty, flags);
    }
    for &id in Id::slice(parameters).iter().filter(|_| takes_ids) {
        ensure!(cx, inst, cx.is_constant(id), MODE_FORM, "the parameter {} is not a constant", cx.show(id));
    }
    let is_old_vulkan = cx.vulkan && cx.options.target_env.api_version() < (1, 3);
    match mode {
        M::OriginLowerLeft if cx.vulkan => fail!(cx, inst, ORIGIN_LOWER_LEFT, "Vulkan does not have {mode}"),
        M::PixelCenterInteger if cx.vulkan => fail!(cx, inst, PIXEL_CENTER_INTEGER, "Vulkan does not have {mode}"),
        M::LocalSizeId if is_old_vulkan && !cx.options.allow_local_size_id => {
            fail!(cx, inst, LOCAL_SIZE_ID, "{} does not have {mode}", cx.options.target_env)
        }
        M::OpacityMicromapIdKHR => match *Id::slice(parameters) {
            [enable] if !cx.value_type(enable).is_bool() => {
                fail!(cx, inst, MODE_FORM, "{mode} needs a Boolean constant, which {} is not", cx.show(enable))
            }
            _ => Ok(()),
        },
        M::TileShadingRateQCOM if !parameters.iter().take(2).all(|rate| rate.is_power_of_two()) => {
            fail!(cx, inst, TILE_SHADING_RATE, "the rate in x and y must be powers of two")
        }
        _ => Ok(()),
    }
}

fn fast_math_default(cx: &Context, inst: InstRef, ty: Id, flags: Id) -> Check {
    let rule = &FAST_MATH_DEFAULT;
    ensure!(cx, inst, cx.type_info(ty).is_float(), rule, "expected a scalar float type, found {}", cx.show(ty));
    let Some(flags) = cx.u32_value(flags).filter(|_| cx.value_type(flags).is_int_of(32)).map(FPFastMathMode) else {
        bail!(cx, inst, rule, "the flags {} must be a 32-bit OpConstant", cx.show(flags));
    };
    ensure!(
        cx,
        inst,
        flags.flags().all(|bit| OperandKind::FPFastMathMode.enumerant(bit.0).is_some()),
        rule,
        "{:#x} has bits that are no fast-math flags",
        flags.0
    );
    ensure!(cx, inst, !flags.contains(FPFastMathMode::Fast), rule, "the default cannot include Fast");
    fast_math_flags(cx, inst, flags)
}
