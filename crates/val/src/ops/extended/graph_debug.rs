//! `NonSemantic.Graph.DebugInfo`, which names Arm's graphs, their operations and their tensors.

use spirv_kit_grammar::Op;
use spirv_kit_ir::view::graph_debug::{DebugGraph, DebugOperation, DebugTensor};
use spirv_kit_ir::{Id, Inst, InstRef, view_family};

use super::debug_info::DEBUG_OPERAND;
use crate::context::Context;
use crate::ops::signature::{expect, name_of};
use crate::ops::want::{RESULT, U32, declared_by};
use crate::report::Check;

pub(super) fn check_all(cx: &Context) {
    let graphs: Vec<Inst> = cx.insts().filter(|inst| inst.op() == Op::GraphARM).map(InstRef::handle).collect();
    for inst in cx.insts() {
        let _ = instruction(cx, inst, &graphs);
    }
}

view_family! {
    /// Any instruction of the set.
    struct Named<'m> {
        name: Id,
    }
    DebugGraph | DebugOperation | DebugTensor => { name },
}

fn require(cx: &Context, inst: InstRef, id: Id, fits: bool, wanted: &str) -> Check {
    ensure!(cx, inst, fits, DEBUG_OPERAND, "{} needs {wanted} where it has {}", name_of(inst), cx.show(id));
    Ok(())
}

/// `graphs` has each `OpGraphARM`, in order.
fn instruction(cx: &Context, inst: InstRef, graphs: &[Inst]) -> Check {
    // The set is non-semantic, so reading the module has not made sure that the name is there.
    let Some(Named { name, .. }) = inst.view::<Named>().filter(|named| named.name != Id::NONE) else { return Ok(()) };
    expect(cx, inst, RESULT, declared_by(Op::TypeVoid))?;
    require(cx, inst, name, cx.op_of(name) == Op::String, "an OpString")?;
    if let Some(DebugGraph { graph, .. }) = inst.view() {
        require(cx, inst, graph, cx.op_of(graph) == Op::GraphARM, "a graph")
    } else if let Some(DebugOperation { debug_graph, instructions, .. }) = inst.view() {
        operation(cx, inst, debug_graph, instructions, graphs)
    } else {
        let DebugTensor { tensor: value, index, .. } = inst.fields();
        tensor(cx, inst, value, index)
    }
}

fn operation(cx: &Context, inst: InstRef, debug_graph: Id, parts: &[Id], graphs: &[Inst]) -> Check {
    let graph = cx.def_as::<DebugGraph>(debug_graph).and_then(|def| cx.def(def.graph)).map(InstRef::handle);
    require(cx, inst, debug_graph, graph.is_some(), "a DebugGraph")?;
    let graph_around = |def: InstRef| graphs[..graphs.partition_point(|&start| start < def.handle())].last().copied();
    for &part in parts {
        require(cx, inst, part, cx.def(part).and_then(graph_around) == graph, "an instruction of that graph")?;
    }
    Ok(())
}

fn tensor(cx: &Context, inst: InstRef, value: Id, index: Option<Id>) -> Check {
    let ty = cx.value_type(value);
    let is_tensor = |ty: &Id| cx.op_of(*ty) == Op::TypeTensorARM;
    let Some(index) = index else {
        return require(cx, inst, value, is_tensor(&ty.id), "a tensor, or a composite and an index,");
    };
    let parts = if ty.is_array() { std::slice::from_ref(&ty.element) } else { cx.members(ty.id) };
    require(cx, inst, value, !parts.is_empty() && parts.iter().all(is_tensor), "a composite of tensors")?;
    require(
        cx,
        inst,
        index,
        cx.is_constant(index) && U32.accepts(cx, cx.value_type(index)),
        "a 32-bit unsigned constant",
    )
}
