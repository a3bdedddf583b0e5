//! Built-ins: those that are attributes of parameters or of members, and those that are computed.

use spirv_kit_grammar::{
    BuiltIn, Capability, Decoration, Effects, ExecutionMode, ExecutionModel as Stage, StorageClass,
};

use super::features::{self, ALWAYS};
use super::metal::{Metal, Subgroups};
use super::records::{Field, Role};
use super::{MslContents, MslPatchDomain, derived, helpers, stages};
use crate::error::Result;
use crate::gate::Feature;
use crate::transform::interface;
use crate::tree::{BinaryOp, Expr, Length, Number, Program, Storage, Type, Var};

const UINT: Number = Number::UINT;
pub(super) const UINT3: Number = UINT.with_components(3);
const FLOAT: Number = Number::FLOAT;
pub(super) const BALLOT: Number = UINT.with_components(4);

/// The attribute of the parameter that a built-in is, with its type.
fn parameter(program: &Program<'_>, metal: &Metal<'_>, built_in: BuiltIn) -> Option<(&'static str, Number, Feature)> {
    let stage = program.entry.stage;
    let has_groups = program.entry.has_workgroups();
    let is_kernel =
        has_groups || matches!(stage, Stage::TessellationControl | Stage::Geometry) || metal.is_vertex_kernel();
    let has_lanes = is_kernel || stage == Stage::Fragment;
    let lanes = if is_kernel { features::SIMD_GROUPS } else { features::FRAGMENT_SIMD_GROUPS };
    let has_quads = metal.subgroups() == Subgroups::Quads;
    let quads = if is_kernel { features::QUAD_SHUFFLES } else { lanes };
    let has_late_coverage = program.entry.mode(ExecutionMode::PostDepthCoverage).is_some();
    Some(match (stage, built_in) {
        _ if derived::covers(program, metal, built_in) => return None,
        (Stage::Vertex, BuiltIn::VertexIndex | BuiltIn::VertexId) => ("vertex_id", UINT, ALWAYS),
        (Stage::Vertex, BuiltIn::InstanceIndex) => ("instance_id", UINT, ALWAYS),
        (Stage::Vertex, BuiltIn::BaseVertex) => ("base_vertex", UINT, ALWAYS),
        (Stage::Vertex, BuiltIn::BaseInstance) => ("base_instance", UINT, ALWAYS),
        (Stage::TessellationControl, BuiltIn::InvocationId) => ("thread_index_in_threadgroup", UINT, ALWAYS),
        (Stage::TessellationControl, BuiltIn::PrimitiveId) => ("threadgroup_position_in_grid", UINT, ALWAYS),
        (Stage::TessellationEvaluation, BuiltIn::PrimitiveId) => ("patch_id", UINT, ALWAYS),
        (Stage::TessellationEvaluation, BuiltIn::TessCoord) => {
            ("position_in_patch", FLOAT.with_components(if has_triangles(metal) { 3 } else { 2 }), ALWAYS)
        }
        (Stage::Fragment, BuiltIn::FragCoord) => ("position", FLOAT.with_components(4), ALWAYS),
        (Stage::Fragment, BuiltIn::FrontFacing) => ("front_facing", Number::BOOL, ALWAYS),
        (Stage::Fragment, BuiltIn::PointCoord) => ("point_coord", FLOAT.with_components(2), ALWAYS),
        (Stage::Fragment, BuiltIn::SampleId) => ("sample_id", UINT, ALWAYS),
        (Stage::Fragment, BuiltIn::SampleMask) if has_late_coverage => {
            ("sample_mask, post_depth_coverage", UINT, features::POST_DEPTH_COVERAGE)
        }
        (Stage::Fragment, BuiltIn::SampleMask) => ("sample_mask", UINT, ALWAYS),
        (Stage::Fragment, BuiltIn::Layer) => ("render_target_array_index", UINT, features::LAYER),
        (Stage::Fragment, BuiltIn::ViewportIndex) => ("viewport_array_index", UINT, features::VIEWPORT_INDEX),
        (Stage::Fragment, BuiltIn::PrimitiveId) => ("primitive_id", UINT, features::FRAGMENT_PRIMITIVE_ID),
        (Stage::Fragment, BuiltIn::BaryCoordKHR) => {
            ("barycentric_coord", FLOAT.with_components(3), features::BARYCENTRICS)
        }
        (Stage::Fragment, BuiltIn::BaryCoordNoPerspKHR) => {
            ("barycentric_coord, center_no_perspective", FLOAT.with_components(3), features::BARYCENTRICS)
        }
        (_, BuiltIn::GlobalInvocationId) if is_kernel => ("thread_position_in_grid", UINT3, ALWAYS),
        (_, BuiltIn::LocalInvocationId) if has_groups => ("thread_position_in_threadgroup", UINT3, ALWAYS),
        (_, BuiltIn::LocalInvocationIndex) if has_groups => ("thread_index_in_threadgroup", UINT, ALWAYS),
        (_, BuiltIn::WorkgroupId) if has_groups => ("threadgroup_position_in_grid", UINT3, ALWAYS),
        (_, BuiltIn::WorkgroupSize) if has_groups => ("threads_per_threadgroup", UINT3, ALWAYS),
        (_, BuiltIn::NumWorkgroups) if has_groups => ("threadgroups_per_grid", UINT3, ALWAYS),
        (_, BuiltIn::NumSubgroups) if has_groups && has_quads => ("quadgroups_per_threadgroup", UINT, quads),
        (_, BuiltIn::SubgroupId) if has_groups && has_quads => ("quadgroup_index_in_threadgroup", UINT, quads),
        (_, BuiltIn::SubgroupLocalInvocationId) if has_lanes && has_quads => ("thread_index_in_quadgroup", UINT, quads),
        (_, BuiltIn::NumSubgroups) if has_groups => ("simdgroups_per_threadgroup", UINT, lanes),
        (_, BuiltIn::SubgroupId) if has_groups => ("simdgroup_index_in_threadgroup", UINT, lanes),
        (_, BuiltIn::SubgroupSize) if has_lanes => ("threads_per_simdgroup", UINT, lanes),
        (_, BuiltIn::SubgroupLocalInvocationId) if has_lanes => ("thread_index_in_simdgroup", UINT, lanes),
        _ => return None,
    })
}

pub(super) fn has_triangles(metal: &Metal<'_>) -> bool {
    metal.interface.patch_domain == Some(MslPatchDomain::Triangles)
}

/// Metal reports the coverage after the depth test only if that test is early.
pub(super) fn tests_early(program: &Program<'_>) -> bool {
    [ExecutionMode::EarlyFragmentTests, ExecutionMode::PostDepthCoverage]
        .into_iter()
        .any(|mode| program.entry.mode(mode).is_some())
}

/// What Metal gives for a built-in, as a variable.
pub(super) fn variable(program: &mut Program<'_>, metal: &mut Metal<'_>, built_in: BuiltIn) -> Result<Var> {
    let (attribute, number, feature) = parameter(program, metal, built_in).ok_or_else(|| lacks(program, built_in))?;
    metal.need(program, &feature)?;
    Ok(metal.system_value(program, attribute, number))
}

/// The same as a value, which may follow from other built-ins.
pub(super) fn value(program: &mut Program<'_>, metal: &mut Metal<'_>, built_in: BuiltIn) -> Result<Expr> {
    if derived::covers(program, metal, built_in) {
        return derived::value(program, metal, built_in);
    }
    variable(program, metal, built_in).map(|var| program.read(var))
}

fn lacks(program: &Program<'_>, built_in: BuiltIn) -> crate::Error {
    program.unsupported(format_args!("Metal has no built-in {built_in} in a {} stage", program.entry.stage))
}

/// Makes each of these inputs a parameter, or emits the store that computes it.
pub(super) fn receive(
    program: &mut Program<'_>,
    metal: &mut Metal<'_>,
    inputs: &[Var],
    is_per_sample: bool,
) -> Result<()> {
    let mut computed = Vec::new();
    for &var in inputs {
        let Some(built_in) = program[var].decorations.built_in() else { continue };
        program.blame(program[var].id);
        program[var].name = program.texts.intern(&interface::built_in_name(built_in));
        let is_off_centre =
            [Decoration::Centroid, Decoration::Sample].into_iter().any(|own| program[var].decorations.has(own));
        if is_off_centre && matches!(built_in, BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR) {
            return Err(program.unsupported("Metal has barycentric coordinates only at the centre of a pixel"));
        }
        let options = metal.options;
        let is_adjusted = match built_in {
            BuiltIn::FragCoord => is_per_sample,
            BuiltIn::SampleMask => is_per_sample || options.additional_fixed_sample_mask != u32::MAX,
            BuiltIn::VertexIndex | BuiltIn::VertexId => options.base_index_zero,
            BuiltIn::InstanceIndex => options.base_index_zero || stages::has_layered_views(metal),
            BuiltIn::WorkgroupId | BuiltIn::GlobalInvocationId => has_dispatch_base(program, metal),
            BuiltIn::SubgroupSize => options.fixed_subgroup_size != 0,
            _ => false,
        };
        match parameter(program, metal, built_in) {
            Some((attribute, number, feature))
                if program.as_number(program[var].ty) == Some(number)
                    && metal.has(&feature)
                    && !is_adjusted
                    && !metal.system_values.iter().any(|known| known.0 == attribute) =>
            {
                metal.system_values.push((attribute, var));
                metal.receive(var, attribute);
            }
            _ => computed.push((var, built_in)),
        }
    }
    computed.into_iter().try_for_each(|(var, built_in)| {
        program.blame(program[var].id);
        let value = compute(program, metal, built_in, is_per_sample)?;
        assign(program, var, value);
        Ok(())
    })
}

/// Makes an input a private variable, and emits the store of its value, or of its first element.
pub(super) fn assign(program: &mut Program<'_>, var: Var, value: Expr) {
    program[var].storage = Storage::Global(StorageClass::Private);
    let whole = program.place(var);
    let place = if program.is_aggregate(program[var].ty) { program.part(whole, 0) } else { whole };
    let value = program.convert(value, program.number_of(place));
    program.store(place, value);
}

pub(super) fn sample_position(program: &mut Program<'_>, metal: &mut Metal<'_>) -> Result<Expr> {
    let sample = value(program, metal, BuiltIn::SampleId)?;
    let ty = program.intern(FLOAT.with_components(2));
    Ok(program.intrinsic("get_sample_position", ty, &[sample]))
}

pub(super) fn is_helper_thread(program: &mut Program<'_>, metal: &Metal<'_>) -> Result<Expr> {
    metal.need(program, &features::HELPER_THREADS)?;
    let ty = program.intern(Number::BOOL);
    Ok(program.intrinsic_with("simd_is_helper_thread", ty, &[], Effects::READS))
}

/// Refuses an output of cull distances. Metal's rasterizer has none, and no vertex function sees a whole primitive.
pub(super) fn refuse_culling(program: &mut Program<'_>, output: Var) -> Result<()> {
    // Without the capability, it is only a member of a block that is initialized or copied as a whole.
    let culls = program[output].decorations.built_in() == Some(BuiltIn::CullDistance)
        && program.module.features().has_capability(Capability::CullDistance);
    if !culls {
        return Ok(());
    }
    program.blame(program[output].id);
    Err(program.unsupported("Metal cannot cull primitives by their distances"))
}

/// The ballot of the lanes before `lane`.
pub(super) fn lanes_below(program: &mut Program<'_>, lane: Expr) -> Expr {
    helpers::define(program, "spvLanesBelow");
    let ty = program.intern(BALLOT);
    program.intrinsic("spvLanesBelow", ty, &[lane])
}

fn has_dispatch_base(program: &Program<'_>, metal: &Metal<'_>) -> bool {
    metal.options.dispatch_base && program.entry.stage == Stage::GLCompute
}

/// The index of a vertex or an instance, counted from the draw's first.
pub(super) fn counted_from(
    program: &mut Program<'_>,
    metal: &mut Metal<'_>,
    index: Expr,
    base: BuiltIn,
) -> Result<Expr> {
    let base = value(program, metal, base)?;
    Ok(program.binary(BinaryOp::Sub, index, base))
}

fn compute(program: &mut Program<'_>, metal: &mut Metal<'_>, built_in: BuiltIn, is_per_sample: bool) -> Result<Expr> {
    let stage = program.entry.stage;
    Ok(match built_in {
        BuiltIn::ViewIndex => stages::view_index(program, metal)?,
        BuiltIn::DeviceIndex => program.uint(metal.options.device_index),
        // A fragment is always one pixel, and is shaded once.
        BuiltIn::ShadingRateKHR => program.uint(0),
        BuiltIn::FragSizeEXT => program.literal(UINT.with_components(2), 1),
        BuiltIn::FragInvocationCountEXT => program.uint(1),
        BuiltIn::DrawIndex => metal.auxiliary_word(program, MslContents::DrawIndex, 0),
        BuiltIn::VertexIndex | BuiltIn::VertexId if metal.options.base_index_zero => {
            let index = value(program, metal, built_in)?;
            counted_from(program, metal, index, BuiltIn::BaseVertex)?
        }
        BuiltIn::InstanceIndex | BuiltIn::InstanceId if stage == Stage::Vertex => {
            let index = stages::instance_index(program, metal)?;
            let has_base = built_in == BuiltIn::InstanceIndex && !metal.options.base_index_zero;
            if has_base { index } else { counted_from(program, metal, index, BuiltIn::BaseInstance)? }
        }
        BuiltIn::WorkgroupId | BuiltIn::GlobalInvocationId if has_dispatch_base(program, metal) => {
            let own = value(program, metal, built_in)?;
            let mut base = derived::dispatch_base(program, metal)?;
            if built_in == BuiltIn::GlobalInvocationId {
                let size = value(program, metal, BuiltIn::WorkgroupSize)?;
                base = program.binary(BinaryOp::Mul, base, size);
            }
            program.binary(BinaryOp::Add, own, base)
        }
        BuiltIn::SubgroupSize => derived::subgroup_size(program, metal)?,
        BuiltIn::PrimitiveId | BuiltIn::InvocationId if stage == Stage::Geometry => {
            let thread = value(program, metal, BuiltIn::GlobalInvocationId)?;
            program.part(thread, (built_in == BuiltIn::InvocationId).into())
        }
        BuiltIn::TessCoord if !has_triangles(metal) => {
            let position = value(program, metal, built_in)?;
            let [zero, one] = [0.0, 1.0].map(|constant| program.float(FLOAT, constant));
            let [u, v] = [0, 1].map(|lane| program.part(position, lane));
            let v = if metal.options.domain_lower_left { program.binary(BinaryOp::Sub, one, v) } else { v };
            program.vector(FLOAT.with_components(3), &[u, v, zero])
        }
        BuiltIn::SamplePosition => sample_position(program, metal)?,
        // Metal gives the centre of the pixel, whichever sample is shaded.
        BuiltIn::FragCoord if is_per_sample => {
            let centre = value(program, metal, built_in)?;
            let sample = sample_position(program, metal)?;
            let plane = program.swizzle(centre, 0..2);
            let depth = program.swizzle(centre, 2..4);
            let corner = program.intrinsic("floor", program[plane].ty, &[plane]);
            let moved = program.binary(BinaryOp::Add, corner, sample);
            program.vector(FLOAT.with_components(4), &[moved, depth])
        }
        BuiltIn::SampleMask => {
            let mut mask = value(program, metal, built_in)?;
            if metal.options.additional_fixed_sample_mask != u32::MAX {
                let fixed = program.uint(metal.options.additional_fixed_sample_mask);
                mask = program.binary(BinaryOp::BitAnd, mask, fixed);
            }
            if is_per_sample {
                let sample = value(program, metal, BuiltIn::SampleId)?;
                let one = program.uint(1);
                let own = program.binary(BinaryOp::ShiftLeft, one, sample);
                mask = program.binary(BinaryOp::BitAnd, mask, own);
            }
            mask
        }
        BuiltIn::HelperInvocation => is_helper_thread(program, metal)?,
        BuiltIn::SubgroupEqMask
        | BuiltIn::SubgroupGeMask
        | BuiltIn::SubgroupGtMask
        | BuiltIn::SubgroupLeMask
        | BuiltIn::SubgroupLtMask => {
            let lane = value(program, metal, BuiltIn::SubgroupLocalInvocationId)?;
            let one = program.uint(1);
            let next = program.binary(BinaryOp::Add, lane, one);
            let size = derived::subgroup_size(program, metal)?;
            let (first, end) = match built_in {
                BuiltIn::SubgroupLtMask => return Ok(lanes_below(program, lane)),
                BuiltIn::SubgroupLeMask => return Ok(lanes_below(program, next)),
                BuiltIn::SubgroupEqMask => (lane, next),
                BuiltIn::SubgroupGeMask => (lane, size),
                _ => (next, size),
            };
            let before = lanes_below(program, first);
            let all = lanes_below(program, end);
            program.binary(BinaryOp::BitXor, all, before)
        }
        _ => value(program, metal, built_in)?,
    })
}

/// Adds the fields of a built-in that goes to the rasterizer, comes from it as a member, or leaves a fragment.
pub(super) fn add_fields(
    program: &mut Program<'_>,
    metal: &Metal<'_>,
    var: Var,
    fields: &mut Vec<Field>,
) -> Result<()> {
    let mut field = Field::whole(program, var);
    let Some(built_in) = field.decorations.built_in() else { return Ok(()) };
    program.blame(program[var].id);
    if program.entry.stage != Stage::Fragment {
        refuse_culling(program, var)?;
    }
    let has_mode = |mode| program.entry.mode(mode).is_some();
    let is_mesh = program.entry.stage == Stage::MeshEXT;
    let (attribute, number, feature) = match built_in {
        BuiltIn::Position if field.decorations.has(Decoration::Invariant) => {
            ("position, invariant", FLOAT.with_components(4), features::INVARIANCE)
        }
        BuiltIn::Position => ("position", FLOAT.with_components(4), ALWAYS),
        BuiltIn::PointSize if !metal.options.point_size_built_in => return Ok(()),
        // A device may shade more finely than it is asked to.
        BuiltIn::PrimitiveShadingRateKHR => return Ok(()),
        BuiltIn::PointSize => ("point_size", FLOAT, ALWAYS),
        BuiltIn::Layer => ("render_target_array_index", UINT, features::LAYER),
        BuiltIn::ViewportIndex => ("viewport_array_index", UINT, features::VIEWPORT_INDEX),
        BuiltIn::PrimitiveId if is_mesh => ("primitive_id", UINT, ALWAYS),
        BuiltIn::CullPrimitiveEXT => ("primitive_culled", Number::BOOL, ALWAYS),
        // The tests are over by then, and Metal refuses the member.
        BuiltIn::FragDepth | BuiltIn::FragStencilRefEXT if tests_early(program) => return Ok(()),
        BuiltIn::FragDepth if !metal.options.frag_depth_built_in => return Ok(()),
        BuiltIn::FragStencilRefEXT if !metal.options.frag_stencil_ref_built_in => return Ok(()),
        BuiltIn::FragDepth if has_mode(ExecutionMode::DepthGreater) => ("depth(greater)", FLOAT, ALWAYS),
        BuiltIn::FragDepth if has_mode(ExecutionMode::DepthLess) => ("depth(less)", FLOAT, ALWAYS),
        BuiltIn::FragDepth => ("depth(any)", FLOAT, ALWAYS),
        BuiltIn::FragStencilRefEXT => ("stencil", UINT, features::STENCIL_OUTPUT),
        BuiltIn::SampleMask => {
            field.pieces[0] = field.pieces[0].part(program, 0);
            ("sample_mask", UINT, ALWAYS)
        }
        BuiltIn::ClipDistance | BuiltIn::CullDistance => return add_distances(program, metal, field, fields),
        _ => return Err(lacks(program, built_in)),
    };
    metal.need(program, &feature)?;
    fields.push(Field { ty: program.intern(number), attribute: Some(attribute.into()), ..field });
    Ok(())
}

/// A fragment cannot read `[[clip_distance]]`, so each distance is a varying as well.
fn add_distances(program: &mut Program<'_>, metal: &Metal<'_>, whole: Field, fields: &mut Vec<Field>) -> Result<()> {
    let is_clip = whole.decorations.built_in() == Some(BuiltIn::ClipDistance);
    if is_clip && program.entry.stage != Stage::Fragment {
        // The stride keeps the type apart from arrays that are copied: this one must be C's.
        let element = program.intern(FLOAT);
        let length = Length::Fixed(program.parts_to_spell(whole.ty)?);
        let ty = program.intern(Type::Array { element, length, stride: 1 });
        fields.push(Field { ty, attribute: Some("clip_distance".into()), ..whole.clone() });
        if !metal.options.clip_distance_user_varying {
            return Ok(());
        }
    }
    let first = fields.len();
    whole.flatten(program, &Role::Varyings, fields)?;
    for (index, field) in fields[first..].iter_mut().enumerate() {
        field.attribute = Some(format!("user({}{index})", if is_clip { "clip" } else { "cull" }));
    }
    Ok(())
}
