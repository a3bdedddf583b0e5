//! Instructions of the geometry, mesh and fragment stages, and those that belong to no family.

use spirv_kit_grammar::{ExecutionMode, Op, Scope, StorageClass};
use spirv_kit_ir::{InstRef, view};

use super::conversion::wide_handle;
use super::scope::scope;
use super::signature::expect;
use super::want::{ANY, BOOL, I32, INT, INTS, POINTER, RESULT, SAME, U32, variable_in};
use crate::context::{Context, EntryPoint, Stages};
use crate::report::Check;

rules! {
    /// `OpReadClockKHR` reads the clock of a subgroup or the device, or under OpenCL also that of a workgroup.
    CLOCK_SCOPE = "OpReadClockKHR-04652";
    /// A fragment shader with a critical section says what it is ordered by, with an interlock execution mode.
    INTERLOCK_MODE;
    /// `OpSetMeshOutputsEXT` asks for no more vertices and primitives than the entry point's `OutputVertices` and
    /// `OutputPrimitivesEXT` allow.
    MESH_OUTPUT_COUNT;
}

signatures! { Op:
    EmitVertex | EndPrimitive | EmitStreamVertex | EndStreamPrimitive => ANY, [INT.constant()], in Stages::GEOMETRY;
    EmitMeshTasksEXT =>
        ANY, [U32, U32, U32, variable_in(&[StorageClass::TaskPayloadWorkgroupEXT])], in Stages::TASK_EXT;
    SetMeshOutputsEXT => ANY, [U32, U32], in Stages::MESH_EXT;
    DemoteToHelperInvocation => ANY, [], in Stages::FRAGMENT;
    IsHelperInvocationEXT => BOOL, [], in Stages::FRAGMENT;
    BeginInvocationInterlockEXT | EndInvocationInterlockEXT => ANY, [], in Stages::FRAGMENT, then interlock;

    ConstantFunctionPointerINTEL => POINTER, [];
    SizeOf => I32, [POINTER];
    GenericPtrMemSemantics => U32, [ANY.pointer_in(&[StorageClass::Generic])];
    AssumeTrueKHR => ANY, [BOOL];
    ExpectKHR => INTS.or(BOOL), [SAME, SAME];
    ReadClockKHR => ANY, [], then clock;
}

pub(super) fn check_mesh_outputs(cx: &Context) {
    for entry in cx.entries.iter().filter(|entry| entry.stage == Stages::MESH_EXT) {
        let insts = entry.functions.iter().flat_map(|&function| cx.function_insts(function));
        for inst in insts.filter(|inst| inst.op() == Op::SetMeshOutputsEXT) {
            let _ = mesh_outputs(cx, entry, inst);
        }
    }
}

fn mesh_outputs(cx: &Context, entry: &EntryPoint, inst: InstRef) -> Check {
    let view::SetMeshOutputsEXT { vertex_count, primitive_count, .. } = inst.fields();
    for (count, mode) in
        [(vertex_count, ExecutionMode::OutputVertices), (primitive_count, ExecutionMode::OutputPrimitivesEXT)]
    {
        let most = cx.mode(entry, mode).and_then(|mode| mode.parameters.first().copied());
        if let Some((count, most)) = cx.u32_value(count).zip(most) {
            ensure!(cx, inst, count <= most, MESH_OUTPUT_COUNT, "the count is {count}, but {mode} allows {most}");
        }
    }
    Ok(())
}

fn interlock(cx: &Context, inst: InstRef) -> Check {
    const MODES: &[ExecutionMode] = &[
        ExecutionMode::PixelInterlockOrderedEXT,
        ExecutionMode::PixelInterlockUnorderedEXT,
        ExecutionMode::SampleInterlockOrderedEXT,
        ExecutionMode::SampleInterlockUnorderedEXT,
        ExecutionMode::ShadingRateInterlockOrderedEXT,
        ExecutionMode::ShadingRateInterlockUnorderedEXT,
    ];
    cx.demand_mode(inst, Stages::FRAGMENT, MODES, &INTERLOCK_MODE);
    Ok(())
}

fn clock(cx: &Context, inst: InstRef) -> Check {
    if let Some(scope) = scope(cx, inst, inst.fields::<view::ReadClockKHR>().scope)?.filter(|_| cx.vulkan || cx.opencl)
    {
        ensure!(
            cx,
            inst,
            is!(scope, Scope::{Subgroup | Device}) || (cx.opencl && scope == Scope::Workgroup),
            CLOCK_SCOPE,
            "there is no clock for the {scope} scope"
        );
    }
    expect(cx, inst, RESULT, wide_handle(cx.result_type(inst)))
}
