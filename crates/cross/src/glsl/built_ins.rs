//! Gives built-in variables their names and the types that GLSL has for them.

use spirv_kit_grammar::{BuiltIn, Decoration, Effects, ExecutionMode, ExecutionModel as Stage, StorageClass};

use super::declarations::Declaration;
use super::dialect::Glsl;
use super::extensions::Optional;
use super::features::*;
use super::qualifiers::Qualifiers;
use super::varyings;
use crate::ErrorKind;
use crate::error::Result;
use crate::transform::{aggregates, interface, retype};
use crate::tree::{Base, BinaryOp, Kind, Number, Program, Type, Usage, Var};

/// A built-in's name, its signedness if it is an integer, and what it needs.
fn describe(program: &Program<'_>, target: &Target, var: Var) -> Option<(&'static str, Base, Feature)> {
    let stage = program.entry.stage;
    let is_input = program[var].class() == Some(StorageClass::Input);
    let with = |name, feature| (name, Base::Int, feature);
    let uint = |name, feature| (name, Base::Uint, feature);
    let plain = |name| with(name, ALWAYS);
    let is_early = matches!(stage, Stage::Vertex | Stage::TessellationEvaluation);
    let draw = |name: &'static str| {
        with(if target.at_least(460, NO_ES) { name.trim_end_matches("ARB") } else { name }, DRAW_PARAMETERS)
    };
    Some(match program[var].decorations.built_in()? {
        BuiltIn::Position => plain("gl_Position"),
        BuiltIn::PointSize if stage == Stage::Geometry => with("gl_PointSize", GEOMETRY_POINT_SIZE),
        BuiltIn::PointSize if matches!(stage, Stage::Vertex | Stage::MeshEXT) => plain("gl_PointSize"),
        BuiltIn::PointSize => with("gl_PointSize", TESSELLATION_POINT_SIZE),
        BuiltIn::ClipDistance => with("gl_ClipDistance", feature("clip distances", core(130), DISTANCES)),
        BuiltIn::CullDistance => with("gl_CullDistance", CULL_DISTANCES),
        BuiltIn::VertexIndex | BuiltIn::VertexId if target.vulkan => plain("gl_VertexIndex"),
        BuiltIn::VertexIndex | BuiltIn::VertexId => with("gl_VertexID", GLSL_130.called("the index of a vertex")),
        BuiltIn::InstanceIndex if target.vulkan => plain("gl_InstanceIndex"),
        BuiltIn::InstanceIndex | BuiltIn::InstanceId => {
            with("gl_InstanceID", feature("instances", core(140), core(300)))
        }
        BuiltIn::BaseVertex => draw("gl_BaseVertexARB"),
        BuiltIn::BaseInstance => draw("gl_BaseInstanceARB"),
        BuiltIn::DrawIndex => draw("gl_DrawIDARB"),
        BuiltIn::PrimitiveId if stage == Stage::Geometry && is_input => plain("gl_PrimitiveIDIn"),
        BuiltIn::PrimitiveId => with("gl_PrimitiveID", if stage == Stage::Fragment { GEOMETRY } else { ALWAYS }),
        BuiltIn::InvocationId if stage == Stage::Geometry => with("gl_InvocationID", INSTANCED_GEOMETRY),
        BuiltIn::InvocationId => plain("gl_InvocationID"),
        BuiltIn::Layer if is_early => with("gl_Layer", EARLY_LAYER),
        BuiltIn::Layer if is_input => with("gl_Layer", LAYER_INPUT),
        BuiltIn::Layer => plain("gl_Layer"),
        BuiltIn::ViewportIndex if is_early => with("gl_ViewportIndex", EARLY_LAYER),
        BuiltIn::ViewportIndex if is_input => {
            with("gl_ViewportIndex", feature("reading the viewport", core(430), NEVER))
        }
        BuiltIn::ViewportIndex => with("gl_ViewportIndex", VIEWPORTS),
        BuiltIn::TessLevelOuter => plain("gl_TessLevelOuter"),
        BuiltIn::TessLevelInner => plain("gl_TessLevelInner"),
        BuiltIn::TessCoord => plain("gl_TessCoord"),
        BuiltIn::PatchVertices => plain("gl_PatchVerticesIn"),
        BuiltIn::FragCoord => plain("gl_FragCoord"),
        BuiltIn::PointCoord => with("gl_PointCoord", feature("point coordinates", core(120), core(100))),
        BuiltIn::FrontFacing => plain("gl_FrontFacing"),
        BuiltIn::SampleId => with("gl_SampleID", SAMPLE_SHADING),
        BuiltIn::SamplePosition => with("gl_SamplePosition", SAMPLE_SHADING),
        BuiltIn::SampleMask if is_input => with("gl_SampleMaskIn", SAMPLE_MASK_IN),
        BuiltIn::SampleMask => with("gl_SampleMask", SAMPLE_SHADING),
        BuiltIn::FragDepth if target.at_least(110, 300) => plain("gl_FragDepth"),
        BuiltIn::FragDepth => with("gl_FragDepthEXT", extension(&["GL_EXT_frag_depth"], 110, 100)),
        BuiltIn::HelperInvocation => with("gl_HelperInvocation", feature("helper invocations", core(450), core(310))),
        BuiltIn::FragStencilRefEXT => with("gl_FragStencilRefARB", STENCIL_EXPORT),
        BuiltIn::FullyCoveredEXT => with("gl_FragFullyCoveredNV", UNDERESTIMATION),
        BuiltIn::BaryCoordKHR => with("gl_BaryCoordEXT", BARYCENTRICS),
        BuiltIn::BaryCoordNoPerspKHR => with("gl_BaryCoordNoPerspEXT", BARYCENTRICS),
        BuiltIn::ShadingRateKHR => with("gl_ShadingRateEXT", SHADING_RATE),
        BuiltIn::PrimitiveShadingRateKHR => with("gl_PrimitiveShadingRateEXT", SHADING_RATE),
        BuiltIn::FragSizeEXT => with("gl_FragSizeEXT", DENSITY),
        BuiltIn::FragInvocationCountEXT => with("gl_FragInvocationCountEXT", DENSITY),
        BuiltIn::ViewIndex if target.vulkan => with("gl_ViewIndex", extension(&["GL_EXT_multiview"], 140, 310)),
        BuiltIn::ViewIndex if matches!(stage, Stage::Vertex | Stage::Fragment) => uint("gl_ViewID_OVR", OVR_MULTIVIEW),
        BuiltIn::ViewIndex => uint("gl_ViewID_OVR", feature("multiview in this stage", core(140), core(310)).vulkan()),
        BuiltIn::DeviceIndex => with("gl_DeviceIndex", extension(&["GL_EXT_device_group"], 140, 310)),
        BuiltIn::NumWorkgroups => uint("gl_NumWorkGroups", ALWAYS),
        BuiltIn::WorkgroupSize => uint("gl_WorkGroupSize", ALWAYS),
        BuiltIn::WorkgroupId => uint("gl_WorkGroupID", ALWAYS),
        BuiltIn::LocalInvocationId => uint("gl_LocalInvocationID", ALWAYS),
        BuiltIn::GlobalInvocationId => uint("gl_GlobalInvocationID", ALWAYS),
        BuiltIn::LocalInvocationIndex => uint("gl_LocalInvocationIndex", ALWAYS),
        BuiltIn::SubgroupSize => uint("gl_SubgroupSize", SUBGROUPS),
        BuiltIn::SubgroupLocalInvocationId => uint("gl_SubgroupInvocationID", SUBGROUPS),
        BuiltIn::NumSubgroups => uint("gl_NumSubgroups", SUBGROUPS),
        BuiltIn::SubgroupId => uint("gl_SubgroupID", SUBGROUPS),
        BuiltIn::SubgroupEqMask => uint("gl_SubgroupEqMask", BALLOT),
        BuiltIn::SubgroupGeMask => uint("gl_SubgroupGeMask", BALLOT),
        BuiltIn::SubgroupGtMask => uint("gl_SubgroupGtMask", BALLOT),
        BuiltIn::SubgroupLeMask => uint("gl_SubgroupLeMask", BALLOT),
        BuiltIn::SubgroupLtMask => uint("gl_SubgroupLtMask", BALLOT),
        BuiltIn::PrimitivePointIndicesEXT => uint("gl_PrimitivePointIndicesEXT", ALWAYS),
        BuiltIn::PrimitiveLineIndicesEXT => uint("gl_PrimitiveLineIndicesEXT", ALWAYS),
        BuiltIn::PrimitiveTriangleIndicesEXT => uint("gl_PrimitiveTriangleIndicesEXT", ALWAYS),
        BuiltIn::CullPrimitiveEXT => plain("gl_CullPrimitiveEXT"),
        BuiltIn::LaunchIdKHR => uint("gl_LaunchIDEXT", ALWAYS),
        BuiltIn::LaunchSizeKHR => uint("gl_LaunchSizeEXT", ALWAYS),
        BuiltIn::WorldRayOriginKHR => plain("gl_WorldRayOriginEXT"),
        BuiltIn::WorldRayDirectionKHR => plain("gl_WorldRayDirectionEXT"),
        BuiltIn::ObjectRayOriginKHR => plain("gl_ObjectRayOriginEXT"),
        BuiltIn::ObjectRayDirectionKHR => plain("gl_ObjectRayDirectionEXT"),
        BuiltIn::RayTminKHR => plain("gl_RayTminEXT"),
        BuiltIn::RayTmaxKHR => plain("gl_RayTmaxEXT"),
        BuiltIn::HitTNV => plain("gl_HitTEXT"),
        BuiltIn::InstanceCustomIndexKHR => plain("gl_InstanceCustomIndexEXT"),
        BuiltIn::RayGeometryIndexKHR => plain("gl_GeometryIndexEXT"),
        BuiltIn::ObjectToWorldKHR => plain("gl_ObjectToWorldEXT"),
        BuiltIn::WorldToObjectKHR => plain("gl_WorldToObjectEXT"),
        BuiltIn::HitKindKHR => uint("gl_HitKindEXT", ALWAYS),
        BuiltIn::IncomingRayFlagsKHR => uint("gl_IncomingRayFlagsEXT", ALWAYS),
        BuiltIn::CullMaskKHR => uint("gl_CullMaskEXT", extension(&["GL_EXT_ray_cull_mask"], 460, NO_ES)),
        BuiltIn::HitTriangleVertexPositionsKHR => with("gl_HitTriangleVertexPositionsEXT", POSITION_FETCH),
        BuiltIn::CurrentRayTimeNV => with("gl_CurrentRayTimeNV", MOTION_BLUR),
        BuiltIn::ClusterIDNV => with("gl_ClusterIDNV", CLUSTERS),
        _ => return None,
    })
}

const DISTANCES: Route = ext(&["GL_EXT_clip_cull_distance"], 300);
const CULL_DISTANCES: Feature = feature("cull distances", core(450).or(&["GL_ARB_cull_distance"], 130), DISTANCES);
const DRAW_PARAMETERS: Feature =
    feature("draw parameters", core(460).or(&["GL_ARB_shader_draw_parameters"], 440), NEVER);
const GEOMETRY_POINT_SIZE: Feature = feature("point sizes", core(150), ext(&["GL_EXT_geometry_point_size"], 310));
const TESSELLATION_POINT_SIZE: Feature =
    feature("point sizes", core(150), ext(&["GL_EXT_tessellation_point_size"], 310));
const EARLY_LAYER: Feature = extension(&["GL_ARB_shader_viewport_layer_array"], 410, NO_ES);
const LAYER_INPUT: Feature = feature("reading the layer", core(430), core(320).or(&["GL_EXT_geometry_shader"], 310));
const VIEWPORTS: Feature = feature("viewport arrays", core(410).or(&["GL_ARB_viewport_array"], 150), NEVER);
const STENCIL_EXPORT: Feature = extension(&["GL_ARB_shader_stencil_export"], 140, NO_ES);
const UNDERESTIMATION: Feature = extension(&["GL_NV_conservative_raster_underestimation"], 430, NO_ES);
const SHADING_RATE: Feature = extension(&["GL_EXT_fragment_shading_rate"], 450, 310);
const DENSITY: Feature = extension(&["GL_EXT_fragment_invocation_density"], 450, 310);

/// The array of blocks that a built-in is a member of.
fn block_array(program: &Program<'_>, var: Var, name: &str) -> Option<&'static str> {
    (interface::is_arrayed(program, var) && !name.ends_with("IndicesEXT")).then(|| match program.entry.stage {
        Stage::MeshEXT if program[var].decorations.built_in().is_some_and(interface::is_per_vertex) => {
            "gl_MeshVerticesEXT"
        }
        Stage::MeshEXT => "gl_MeshPrimitivesEXT",
        _ if program[var].class() == Some(StorageClass::Input) => "gl_in",
        _ => "gl_out",
    })
}

pub(super) fn translate(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    let mut retyped = Vec::new();
    let mut has_arrays = false;
    for var in program.globals.clone() {
        let Some((name, base, _)) = describe(program, &glsl.target, var) else { continue };
        match name.strip_suffix("EXT").filter(|_| glsl.nv_rays) {
            Some(stem) => program.fix_name(var, &format!("{stem}NV")),
            None => program.fix_name(var, name),
        }
        if program
            .as_number(program.innermost(program[var].ty))
            .is_some_and(|number| number.is_integer() && number.base != base)
        {
            retyped.push((var, Number::scalar(base, 32)));
        }
        has_arrays |= program.is_aggregate(program[var].ty);
        if let Some(blocks) = block_array(program, var, name) {
            glsl.vertex_arrays.insert(var, program.texts.reserve(blocks));
            // Unless its block is redeclared, an array of distances has no length, and takes only constant indices.
            if !may_redeclare(glsl) && is_array(program, var) {
                glsl.searched_arrays.insert(var);
            }
        }
    }
    if has_arrays {
        // GLSL's own arrays may have other lengths than the module's.
        aggregates::split_accesses(program, |program, place| {
            program.root(place).is_some_and(|var| program[var].decorations.built_in().is_some())
        })?;
    }
    retype::components(program, &retyped)?;

    match program.find_built_in(BuiltIn::InstanceIndex, StorageClass::Input) {
        Some(index) if !glsl.target.vulkan && glsl.options.nonzero_base_instance => {
            add_base_instance(program, glsl, index)
        }
        _ => Ok(()),
    }
}

/// OpenGL counts instances from zero, and Vulkan from the first that is drawn.
fn add_base_instance(program: &mut Program<'_>, glsl: &mut Glsl<'_>, index: Var) -> Result<()> {
    const FALLBACK: &str = "uniform int SPIRV_Cross_BaseInstance;\n";
    program.rewrite(|program, expr| {
        if !matches!(program[expr].kind, Kind::Load) || program.as_variable(expr) != Some(index) {
            return Ok(expr);
        }
        let is_built_in = glsl.target.has(&DRAW_PARAMETERS);
        if !is_built_in && glsl.target.can_have(&DRAW_PARAMETERS) {
            glsl.target.use_if_present(Optional::DrawParameters);
            let define = "#ifdef GL_ARB_shader_draw_parameters\n#define SPIRV_Cross_BaseInstance gl_BaseInstanceARB\n";
            program.helpers.insert(format!("{define}#else\n{FALLBACK}#endif\n"));
        } else if !is_built_in {
            program.helpers.insert(FALLBACK.into());
        }
        let base = program.word(
            if is_built_in { "gl_BaseInstance" } else { "SPIRV_Cross_BaseInstance" },
            program[expr].ty,
            Effects::PURE,
        );
        Ok(program.binary(BinaryOp::Add, expr, base))
    })
}

/// Turns on what the built-ins in use need.
pub(super) fn require(program: &mut Program<'_>, usage: &Usage, glsl: &mut Glsl<'_>) -> Result<()> {
    for &var in &usage.globals {
        let Some(built_in) = program[var].decorations.built_in() else { continue };
        program.blame(program[var].id);
        let Some((.., feature)) = describe(program, &glsl.target, var) else {
            return Err(program.unsupported(format_args!("the built-in {built_in} has no translation")));
        };
        glsl.target.need(program, &feature)?;
        if built_in == BuiltIn::ViewIndex
            && !glsl.target.vulkan
            && glsl.options.ovr_multiview_view_count.unwrap_or(0) == 0
        {
            let message = "OpenGL's multiview needs the number of views (--glsl-ovr-multiview-view-count)";
            return Err(program.error(ErrorKind::Options, message));
        }
        if program.entry.stage == Stage::TessellationControl
            && interface::is_per_vertex(built_in)
            && !interface::is_arrayed(program, var)
        {
            return Err(
                program.unsupported(format_args!("the built-in {built_in} must be an array of vertices in this stage"))
            );
        }
    }
    Ok(())
}

/// Whether a built-in is an array, apart from being one of vertices.
fn is_array(program: &Program<'_>, var: Var) -> bool {
    match program[program[var].ty] {
        Type::Array { element, .. } if interface::is_arrayed(program, var) => program.is_aggregate(element),
        _ => program.is_aggregate(program[var].ty),
    }
}

/// Before GLSL 410, redeclaring `gl_PerVertex` belongs to separate shader objects, and NVIDIA's driver refuses a
/// `gl_in` that is redeclared only for its lengths.
fn may_redeclare(glsl: &Glsl<'_>) -> bool {
    glsl.target.has(&PER_VERTEX_BLOCKS) || glsl.target.vulkan || glsl.options.separate_shader_objects
}

/// Redeclares the built-ins that need a length or a qualifier.
pub(super) fn redeclare(
    program: &mut Program<'_>,
    usage: &Usage,
    glsl: &mut Glsl<'_>,
    all: &mut Vec<Declaration>,
) -> Result<()> {
    for class in [StorageClass::Input, StorageClass::Output] {
        let is_member = |&var: &Var| {
            program[var].class() == Some(class)
                && program[var].decorations.built_in().is_some_and(interface::is_per_vertex)
        };
        let mut members = Vec::from_iter(usage.globals.iter().copied().filter(is_member));
        members.sort_by_key(|&var| program[var].decorations.built_in());
        members.dedup_by_key(|var| program[*var].decorations.built_in());
        if !members.is_empty() {
            redeclare_per_vertex(program, glsl, &members, all)?;
        }
    }
    let is_invariant_depth =
        |&var: &Var| program[var].decorations.built_in() == Some(BuiltIn::FragDepth) && is_invariant(program, var);
    if glsl.target.at_least(130, 300) {
        all.extend(usage.globals.iter().copied().filter(is_invariant_depth).map(Declaration::Invariant));
    }
    Ok(())
}

fn is_invariant(program: &Program<'_>, var: Var) -> bool {
    program[var].class() == Some(StorageClass::Output) && program[var].decorations.has(Decoration::Invariant)
}

/// `members` are those in use, of the inputs or of the outputs.
fn redeclare_per_vertex(
    program: &mut Program<'_>,
    glsl: &mut Glsl<'_>,
    members: &[Var],
    all: &mut Vec<Declaration>,
) -> Result<()> {
    let first = members[0];
    program.blame(program[first].id);
    let direction = varyings::direction(program, first);
    let instance = glsl.vertex_arrays.get(&first).copied();
    let captured = members.iter().copied().find(|&var| {
        program[var].decorations.has(Decoration::Offset) && program[var].decorations.has(Decoration::XfbBuffer)
    });
    let has_more_to_say = |&var: &Var| is_array(program, var) && may_redeclare(glsl) || is_invariant(program, var);
    let needs_block = captured.is_some()
        || glsl.options.separate_shader_objects && program.entry.stage != Stage::Fragment
        || instance.is_some() && members.iter().any(has_more_to_say);

    let target = &mut glsl.target;
    if needs_block && [PER_VERTEX_BLOCKS, IO_BLOCKS].iter().all(|feature| target.enable(feature)) {
        let mut qualifiers = Qualifiers::of_word(direction);
        let of_block = &program[captured.unwrap_or(first)].decorations;
        varyings::add_layout(program, target, of_block, varyings::OF_BLOCK, &mut qualifiers)?;
        let mut qualified = Vec::new();
        for &var in members {
            let mut own = Qualifiers::default();
            varyings::add_layout(program, target, &program[var].decorations, &[Decoration::Offset], &mut own)?;
            if is_invariant(program, var) {
                own.word("invariant");
            }
            // A built-in has the precision that GLSL gives it.
            program[var].decorations.remove(Decoration::RelaxedPrecision);
            qualified.push((own, var));
        }
        let name = if program.entry.stage == Stage::MeshEXT { "gl_MeshPerVertexEXT" } else { "gl_PerVertex" };
        all.push(Declaration::Gathered { qualifiers, name: program.texts.reserve(name), members: qualified, instance });
        return Ok(());
    }
    if captured.is_some() && program.entry.mode(ExecutionMode::Xfb).is_some() {
        return Err(target.refusal(program, &feature("transform feedback", core(150), NEVER)));
    }
    for &var in members.iter().filter(|_| instance.is_none()) {
        if is_array(program, var) {
            program[var].decorations.remove(Decoration::RelaxedPrecision);
            all.push(Declaration::Variable(Qualifiers::of_word(direction), var));
        }
        if is_invariant(program, var) && target.at_least(120, 100) {
            all.push(Declaration::Invariant(var));
        }
    }
    Ok(())
}
