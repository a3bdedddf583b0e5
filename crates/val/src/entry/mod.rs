//! Entry points: their functions, their execution modes, and the variables through which they meet the outside.

mod interface;
mod locations;
mod modes;
mod stage_limits;
mod storage;
mod used;

use spirv_kit_grammar::{Capability, Decoration, ExecutionMode, Op};
use spirv_kit_ir::{Entity, view};

use crate::context::{Context, EntryPoint, Stages};
use crate::flow::Flow;
use crate::report::{Check, WholeModule};
use crate::small_set::SmallSet;

rules! {
    include interface, locations, modes, storage;

    /// A module has an entry point, unless it is a library with the `Linkage` capability.
    NO_ENTRY_POINT;
    /// An entry point names a function that nothing calls, imports or exports. Its name is unique among the entry
    /// points of its execution model.
    ENTRY_POINT;
    /// An entry point returns nothing, and only a kernel has parameters.
    ENTRY_POINT_SIGNATURE = "None-04633";
    /// Under Vulkan, no function that an entry point reaches calls itself, directly or not.
    RECURSION = "None-04634";
    /// A module uses either the NV or the EXT task and mesh execution models.
    MIXED_MESH_MODELS = "MeshEXT-07102";
    /// The `TileShadingQCOM` capability is for compute and fragment shaders.
    TILE_SHADING_STAGE = "TileShadingQCOM-10686";
}

/// Checks each entry point and each execution mode by itself.
pub(crate) fn check_declarations(cx: &Context) {
    if cx.entries.is_empty() && !cx.has_any(&[Capability::Linkage, Capability::GraphARM]) {
        let _ = fail!(
            cx,
            WholeModule,
            NO_ENTRY_POINT,
            "the module has no OpEntryPoint, and is no library with the Linkage capability"
        );
    }
    let mut names = SmallSet::new();
    let mut stages = Stages::empty();
    for entry in &cx.entries {
        stages |= entry.stage;
        // Conditional entry points may share a name and a function, since specialization keeps only some of them.
        let is_unique =
            cx.entries.len() == 1 || entry.inst.op() != Op::EntryPoint || names.insert((entry.model, entry.name));
        if declaration(cx, entry, is_unique, stages).is_ok() && entry.inst.op() == Op::EntryPoint {
            let _ = modes::check_entry(cx, entry);
        }
    }
    modes::check_each(cx);
}

/// Holds each entry point against the functions and variables that it reaches.
pub(crate) fn check_uses(cx: &Context) {
    interface::check(cx);
    stage_limits::check(cx);
    for call in &cx.calls {
        let callee = call.fields::<view::FunctionCall>().function;
        if cx.is_entry_function(callee) {
            let _ = fail!(cx, callee, ENTRY_POINT, "{} is an entry point, but is also called", cx.show(callee));
        }
    }
    if cx.vulkan && !cx.calls.is_empty() {
        let _ = recursion(cx);
    }
    let mut is_checked = SmallSet::new();
    for entry in cx.entries.iter().filter(|entry| cx.has_mode(entry, ExecutionMode::MaximallyReconvergesKHR)) {
        for &function in entry.functions.iter().filter(|&&function| is_checked.insert(function)) {
            let _ = Flow::new(cx, function).check_reconvergence(cx);
        }
    }
}

/// `stages` are those of this entry point and the earlier ones.
fn declaration(cx: &Context, entry: &EntryPoint, is_unique: bool, stages: Stages) -> Check {
    let &EntryPoint { inst, function: id, model, stage, .. } = entry;
    let Some(function) = cx.function_named(id) else {
        bail!(cx, inst, ENTRY_POINT, "{} is not a function", cx.show(id))
    };
    let signature = cx.function_def(function).fields::<view::Function>().function_type;
    let has_parameters = cx.def_as::<view::TypeFunction>(signature).is_some_and(|ty| !ty.parameter_types.is_empty());

    ensure!(
        cx,
        inst,
        stage == Stages::KERNEL || !has_parameters,
        ENTRY_POINT_SIGNATURE,
        "the {model} entry point {} has parameters",
        cx.show(id)
    );
    ensure!(
        cx,
        inst,
        cx.value_type(id).is_void(),
        ENTRY_POINT_SIGNATURE,
        "the entry point {} returns {}",
        cx.show(id),
        cx.show_type_of(id)
    );
    ensure!(
        cx,
        inst,
        is_unique,
        ENTRY_POINT,
        "another {model} entry point is also named {:?}",
        String::from_utf8_lossy(entry.name)
    );
    ensure!(
        cx,
        id,
        !cx.is_decorated(id, Decoration::LinkageAttributes),
        ENTRY_POINT,
        "the entry point {} has LinkageAttributes",
        cx.show(id)
    );
    let is_mixed =
        stages.intersects(Stages::MESH_NV | Stages::TASK_NV) && stages.intersects(Stages::MESH_EXT | Stages::TASK_EXT);
    ensure!(
        cx,
        inst,
        !is_mixed || !stage.intersects(Stages::MESH | Stages::TASK),
        MIXED_MESH_MODELS,
        "the module mixes NV and EXT task or mesh shaders"
    );
    ensure!(
        cx,
        inst,
        stage.intersects(Stages::COMPUTE | Stages::FRAGMENT) || !cx.has(Capability::TileShadingQCOM),
        TILE_SHADING_STAGE,
        "a module with TileShadingQCOM cannot have a {model} entry point"
    );
    Ok(())
}

/// In a post-order every callee comes before its caller, unless the call closes a cycle.
fn recursion(cx: &Context) -> Check {
    let (graph, root) = cx.call_graph();
    let mut is_finished = vec![false; graph.node_count()];
    for node in graph.post_order(root) {
        if let Some(callee) = graph.edges(node).iter().find(|callee| !is_finished[callee.index()]) {
            let [caller, callee] = [node, *callee].map(|node| cx.function_def(Entity::new(node.index())).id());
            fail!(
                cx,
                callee,
                RECURSION,
                "{} is called again, by {}, while it is running",
                cx.show(callee),
                cx.show(caller)
            )?;
        }
        is_finished[node.index()] = true;
    }
    Ok(())
}
