//! What a `MeshEXT` shader does with its outputs. These rules speak of what happens when it runs, and a path that
//! breaks one may never be taken, so they only warn.

use hashbrown::{HashMap, HashSet};
use spirv_kit_grammar::{BuiltIn, Capability, Op, StorageClass};
use spirv_kit_ir::{Entity, Function, Id, InstRef, view};

use crate::Rule;
use crate::context::{Context, Stages};
use crate::families::DerivedPointer;
use crate::memory::chains::Chain;

rules! {
    /// Under Vulkan, a mesh shader runs `OpSetMeshOutputsEXT` before it writes any output.
    MESH_OUTPUT_BEFORE_COUNT = "MeshEXT-07106", warning;
    /// Under Vulkan, the counts of `OpSetMeshOutputsEXT` are the same for every `ViewIndex`.
    VIEW_DEPENDENT_COUNT = "MeshEXT-07108", warning;
    /// Under Vulkan, which primitive's indices a mesh shader writes does not depend on `ViewIndex`.
    VIEW_DEPENDENT_PRIMITIVE = "MeshEXT-07109", warning;
    /// Under Vulkan, the vertex indices of a mesh shader's primitives do not depend on `ViewIndex`.
    VIEW_DEPENDENT_INDICES = "MeshEXT-07110", warning;
    /// Under Vulkan, a mesh shader's indexes into Workgroup and Private variables do not depend on `ViewIndex`.
    VIEW_DEPENDENT_ACCESS = "MeshEXT-07111", warning;
}

pub(super) fn check(cx: &Context) {
    if !cx.entries.iter().any(|entry| entry.stage == Stages::MESH_EXT) {
        return;
    }
    let mut summaries: Vec<Summary> = cx.module.functions().map(|function| Summary::of(cx, function)).collect();
    let (graph, root) = cx.call_graph();
    // In post-order a callee's summary is complete before its callers read it.
    for caller in graph.post_order(root).into_iter().filter(|&node| node != root) {
        for callee in graph.edges(caller) {
            let Summary { sets_counts, first_write, .. } = summaries[callee.index()];
            let summary = &mut summaries[caller.index()];
            summary.sets_counts |= sets_counts;
            summary.first_write = summary.first_write.or(first_write);
        }
    }
    let meshes = cx.entries.iter().filter(|entry| entry.stage == Stages::MESH_EXT);
    for function in meshes.filter_map(|entry| cx.function_named(entry.function)) {
        let summary = &summaries[function.index()];
        // If the counts are set anywhere, only a write that must come first is surely too early.
        let early_write = if summary.sets_counts { summary.opening_write } else { summary.first_write };
        if let Some(write) = early_write {
            let _ = fail!(cx, write, MESH_OUTPUT_BEFORE_COUNT, "this writes an output before any OpSetMeshOutputsEXT");
        }
    }
    if cx.has(Capability::MultiView) {
        view_dependence(cx);
    }
}

/// What one function does. `check` adds to the first two fields what its callees do.
struct Summary<'m> {
    sets_counts: bool,
    first_write: Option<InstRef<'m>>,
    /// A write in the first block, before anything that could set the counts.
    opening_write: Option<InstRef<'m>>,
}

impl<'m> Summary<'m> {
    fn of(cx: &Context<'m>, function: Function) -> Self {
        let insts = || cx.module.function_insts(function);
        let writes_output = |inst: &InstRef| {
            let is_output = |pointer: Id| cx.value_type(pointer).storage == Some(StorageClass::Output);
            inst.view::<view::Store>().is_some_and(|store| is_output(store.pointer))
                || inst.view::<view::CopyMemory>().is_some_and(|copy| is_output(copy.target))
        };
        let is_opening =
            |inst: &InstRef| !inst.op().is_terminator() && !is!(inst.op(), Op::{SetMeshOutputsEXT | FunctionCall});
        Self {
            sets_counts: insts().any(|inst| inst.op() == Op::SetMeshOutputsEXT),
            first_write: insts().find(writes_output),
            opening_write: insts().take_while(is_opening).find(writes_output),
        }
    }
}

/// Follows `ViewIndex` through the operands of instructions, though not through memory, calls or branches.
fn view_dependence(cx: &Context) {
    let built_in_variables =
        cx.globals.iter().filter_map(|variable| Some((variable.id(), cx.built_in(variable.id())?)));
    let mut built_ins: HashMap<Id, BuiltIn> = built_in_variables.collect();
    let mut dependent: HashSet<Id> =
        built_ins.iter().filter(|&(_, &built_in)| built_in == BuiltIn::ViewIndex).map(|(&id, _)| id).collect();
    for inst in cx.insts().filter(|&inst| cx.stages_at(inst).intersects(Stages::MESH_EXT)) {
        // A pointer stands for the built-in that it points into.
        if let Some(&built_in) = inst.view::<DerivedPointer>().and_then(|derived| built_ins.get(&derived.base)) {
            built_ins.insert(inst.id(), built_in);
        }
        let is_indices = |pointer: Id| built_ins.get(&pointer).is_some_and(|&built_in| is_primitive_indices(built_in));
        let forbid = |rule: &'static Rule, operands: &[Id]| {
            if let Some(&operand) = operands.iter().find(|&id| dependent.contains(id)) {
                let _ = fail!(cx, inst, rule, "{} is computed from ViewIndex", cx.show(operand));
            }
        };
        if let Some(view::SetMeshOutputsEXT { vertex_count, primitive_count, .. }) = inst.view() {
            forbid(&VIEW_DEPENDENT_COUNT, &[vertex_count, primitive_count]);
        } else if let Some(store) = inst.view::<view::Store>().filter(|store| is_indices(store.pointer)) {
            forbid(&VIEW_DEPENDENT_INDICES, &[store.object]);
        } else if let Some(chain) = Chain::of(cx, inst) {
            if is_indices(chain.base) {
                forbid(&VIEW_DEPENDENT_PRIMITIVE, chain.indexes);
            } else if is_own_memory(cx, chain.base) {
                forbid(&VIEW_DEPENDENT_ACCESS, chain.indexes);
            }
        }
        if inst.op() != Op::FunctionCall && inst.id_operands().any(|(_, id)| dependent.contains(&id)) {
            dependent.extend(inst.id().present());
        }
    }
}

fn is_primitive_indices(built_in: BuiltIn) -> bool {
    is!(built_in, BuiltIn::{PrimitivePointIndicesEXT | PrimitiveLineIndicesEXT | PrimitiveTriangleIndicesEXT})
}

fn is_own_memory(cx: &Context, pointer: Id) -> bool {
    matches!(cx.value_type(pointer).storage, Some(StorageClass::Workgroup | StorageClass::Private))
}
