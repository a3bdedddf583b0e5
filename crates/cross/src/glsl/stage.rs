//! What the stage and its execution modes need, and the layout that follows from them.

use std::fmt::Write;

use spirv_kit_grammar::{
    BuiltIn, Capability, Decoration, Effects, ExecutionMode as Mode, ExecutionModel as Stage, StorageClass,
};

use super::dialect::Glsl;
use super::features::*;
use crate::error::Result;
use crate::print::CONSTANT_MACRO;
use crate::tree::{Expr, Number, Program};

/// Turns on what the stage needs, and works out its `layout(…) in;` and `layout(…) out;`.
pub(super) fn describe(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    program.origin = Some(program.entry.origin);
    let declares = |capability| program.module.features().declares_capability(capability);
    let needed = match program.entry.stage {
        Stage::Vertex | Stage::Fragment => ALWAYS,
        Stage::Geometry => GEOMETRY,
        Stage::TessellationControl | Stage::TessellationEvaluation => TESSELLATION,
        Stage::GLCompute => COMPUTE,
        Stage::MeshEXT | Stage::TaskEXT => MESH,
        Stage::MeshNV | Stage::TaskNV => {
            return Err(program.unsupported("the stages of SPV_NV_mesh_shader have no translation"));
        }
        _ => {
            glsl.traces_rays = true;
            glsl.nv_rays = declares(Capability::RayTracingNV) && !declares(Capability::RayTracingKHR);
            if glsl.nv_rays { RAY_TRACING_NV } else { RAY_TRACING }
        }
    };
    glsl.target.need(program, &needed)?;
    if program.entry.stage == Stage::Fragment && glsl.target.is_es() {
        glsl.default_precisions.float = glsl.options.default_float_precision;
        glsl.default_precisions.int = glsl.options.default_int_precision;
    }
    if declares(Capability::RayTraversalPrimitiveCullingKHR) {
        glsl.target.enable(&extension(&["GL_EXT_ray_flags_primitive_culling"], 460, NO_ES).vulkan());
    }
    let mut inputs = Vec::new();
    let mut outputs = Vec::new();
    if let Some(count) = view_count(program, glsl)? {
        inputs.push(format!("num_views = {count}"));
    }
    for &(mode, parameters) in program.entry.modes.iter().filter(|&&entry| entry != (Mode::Invocations, &[1])) {
        let Some((qualifier, is_input, feature)) = qualifier(mode, program.entry.stage) else { continue };
        glsl.target.need(program, &feature)?;
        let text = parameters.first().map_or(qualifier.into(), |value| format!("{qualifier} = {value}"));
        if is_input { &mut inputs } else { &mut outputs }.push(text);
    }
    let has_workgroups = program.entry.has_workgroups();
    if let Some(sizes) = program.entry.workgroup_size.take().filter(|_| has_workgroups) {
        for (axis, size) in ["x", "y", "z"].into_iter().zip(sizes) {
            inputs.push(workgroup_size(program, glsl, axis, size)?);
        }
        if glsl.target.vulkan {
            sizes.into_iter().zip(["x", "y", "z"]).for_each(|(size, axis)| read_workgroup_size(program, size, axis));
        }
    }
    for (qualifiers, direction) in [(inputs, "in"), (outputs, "out")] {
        if !qualifiers.is_empty() {
            let _ = writeln!(glsl.modes, "layout({}) {direction};", qualifiers.join(", "));
        }
    }
    let reads_position = program.find_built_in(BuiltIn::FragCoord, StorageClass::Input).is_some();
    if program.entry.mode(Mode::PixelCenterInteger).is_some() && reads_position && !glsl.target.vulkan {
        glsl.target.need(program, &feature("pixel centers at whole numbers", core(150), NEVER))?;
        glsl.modes.push_str("layout(pixel_center_integer) in vec4 gl_FragCoord;\n");
    }
    let hints = [(Mode::DepthGreater, "greater"), (Mode::DepthLess, "less"), (Mode::DepthUnchanged, "unchanged")];
    if let Some((_, hint)) =
        hints.into_iter().find(|hint| program.entry.mode(hint.0).is_some() && glsl.target.at_least(420, NO_ES))
    {
        let _ = writeln!(glsl.modes, "layout(depth_{hint}) out float gl_FragDepth;");
    }
    Ok(())
}

/// The number of views, which the vertex stage states for the whole program, whichever stage reads the view's index.
fn view_count(program: &Program<'_>, glsl: &mut Glsl<'_>) -> Result<Option<u32>> {
    let count = glsl.options.ovr_multiview_view_count.filter(|&count| count != 0 && !glsl.target.vulkan);
    if count.is_none() || program.entry.stage != Stage::Vertex {
        return Ok(None);
    }
    glsl.target.need(program, &OVR_MULTIVIEW).map(|()| count)
}

/// A mode's qualifier, and whether it goes with `in`.
fn qualifier(mode: Mode, stage: Stage) -> Option<(&'static str, bool, Feature)> {
    let input = |name| (name, true, ALWAYS);
    let output = |name| (name, false, ALWAYS);
    let derivatives = extension(&["GL_NV_compute_shader_derivatives"], 450, 320);
    let late_coverage = feature(
        "coverage after the depth test",
        ext(&["GL_ARB_post_depth_coverage"], 140),
        ext(&["GL_EXT_post_depth_coverage"], 310),
    );
    Some(match (mode, stage) {
        (Mode::OutputVertices, Stage::TessellationControl) => output("vertices"),
        (Mode::OutputVertices, Stage::Geometry | Stage::MeshEXT) => output("max_vertices"),
        (_, Stage::TessellationControl) => return None,
        (Mode::Invocations, _) => ("invocations", true, INSTANCED_GEOMETRY),
        (Mode::InputPoints, _) => input("points"),
        (Mode::InputLines, _) => input("lines"),
        (Mode::InputLinesAdjacency, _) => input("lines_adjacency"),
        (Mode::Triangles, _) => input("triangles"),
        (Mode::InputTrianglesAdjacency, _) => input("triangles_adjacency"),
        (Mode::Quads, _) => input("quads"),
        (Mode::Isolines, _) => input("isolines"),
        (Mode::SpacingEqual, _) => input("equal_spacing"),
        (Mode::SpacingFractionalEven, _) => input("fractional_even_spacing"),
        (Mode::SpacingFractionalOdd, _) => input("fractional_odd_spacing"),
        (Mode::VertexOrderCw, _) => input("cw"),
        (Mode::VertexOrderCcw, _) => input("ccw"),
        (Mode::PointMode, _) => input("point_mode"),
        (Mode::OutputPoints, _) => output("points"),
        (Mode::OutputLineStrip, _) => output("line_strip"),
        (Mode::OutputTriangleStrip, _) => output("triangle_strip"),
        (Mode::OutputLinesEXT, _) => output("lines"),
        (Mode::OutputTrianglesEXT, _) => output("triangles"),
        (Mode::OutputPrimitivesEXT, _) => output("max_primitives"),
        (Mode::EarlyFragmentTests, _) => ("early_fragment_tests", true, STORAGE_IMAGES.called("early fragment tests")),
        (Mode::PostDepthCoverage, _) => ("post_depth_coverage", true, late_coverage),
        (Mode::PixelInterlockOrderedEXT, _) => ("pixel_interlock_ordered", true, INTERLOCK),
        (Mode::PixelInterlockUnorderedEXT, _) => ("pixel_interlock_unordered", true, INTERLOCK),
        (Mode::SampleInterlockOrderedEXT, _) => ("sample_interlock_ordered", true, INTERLOCK),
        (Mode::SampleInterlockUnorderedEXT, _) => ("sample_interlock_unordered", true, INTERLOCK),
        (Mode::RequireFullQuadsKHR, _) => ("full_quads", true, QUAD_CONTROL),
        (Mode::QuadDerivativesKHR, _) => ("quad_derivatives", true, QUAD_CONTROL),
        (Mode::DerivativeGroupQuadsKHR, _) => ("derivative_group_quadsNV", true, derivatives),
        (Mode::DerivativeGroupLinearKHR, _) => ("derivative_group_linearNV", true, derivatives),
        _ => return None,
    })
}

fn workgroup_size(program: &Program<'_>, glsl: &Glsl<'_>, axis: &str, size: Expr) -> Result<String> {
    let constant = program.as_variable(size).map(|var| &program[var]);
    let Some(value) = program.as_literal(constant.and_then(|constant| constant.initializer).unwrap_or(size)) else {
        return Err(program.unsupported("a workgroup size cannot be computed from specialization constants"));
    };
    Ok(match constant.and_then(|constant| constant.decorations.get(Decoration::SpecId)) {
        Some(id) if glsl.target.vulkan => format!("local_size_{axis} = {}, local_size_{axis}_id = {id}", value.max(1)),
        Some(id) => format!("local_size_{axis} = {CONSTANT_MACRO}{id}"),
        None => ["local_size_", axis, " = ", itoa::Buffer::new().format(value)].concat(),
    })
}

/// Vulkan GLSL declares the constants of the workgroup size itself.
fn read_workgroup_size(program: &mut Program<'_>, size: Expr, axis: &str) {
    if let Some(var) = program.as_variable(size).filter(|&var| program[var].decorations.has(Decoration::SpecId)) {
        let ty = program.intern(Number::UINT);
        let value = program.word(&format!("gl_WorkGroupSize.{axis}"), ty, Effects::PURE);
        program[var].initializer = Some(program.with_sign(value, program.number_of(size).base));
        program[var].decorations.remove(Decoration::SpecId);
    }
}
