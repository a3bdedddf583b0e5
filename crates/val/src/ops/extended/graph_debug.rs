//! `NonSemantic.Graph.DebugInfo`, which names Arm's graphs, their operations and their tensors.

use spirv_kit_ir::Inst;

use super::FIRST;
use super::debug_info::DEBUG_OPERAND;
use crate::ops::signature::name_of;
use crate::ops::vocabulary::*;

pub(super) fn check_all(cx: &Context) {
    let graphs: Vec<Inst> = cx.insts().filter(|inst| inst.op() == Op::GraphARM).map(InstRef::handle).collect();
    for inst in cx.insts() {
        if let Some((ExtInstSet::GraphDebugInfo, number)) = inst.ext_inst() {
            let _ = instruction(cx, inst, GraphDebugOp(number), &graphs);
        }
    }
}

fn require(cx: &Context, inst: InstRef, id: Id, fits: bool, wanted: &str) -> Check {
    ensure!(cx, inst, fits, DEBUG_OPERAND, "{} needs {wanted} where it has {}", name_of(inst), cx.show(id));
    Ok(())
}

/// `graphs` has each `OpGraphARM`, in order.
fn instruction(cx: &Context, inst: InstRef, op: GraphDebugOp, graphs: &[Inst]) -> Check {
    let &[subject, name, ref rest @ ..] = inst.ids_from(FIRST) else { return Ok(()) };
    expect(cx, inst, RESULT, declared_by(Op::TypeVoid))?;
    require(cx, inst, name, cx.op_of(name) == Op::String, "an OpString")?;
    match op {
        GraphDebugOp::DebugGraph => require(cx, inst, subject, cx.op_of(subject) == Op::GraphARM, "a graph"),
        GraphDebugOp::DebugOperation => operation(cx, inst, subject, rest, graphs),
        GraphDebugOp::DebugTensor => tensor(cx, inst, subject, rest.first().copied()),
        _ => Ok(()),
    }
}

fn operation(cx: &Context, inst: InstRef, debug_graph: Id, parts: &[Id], graphs: &[Inst]) -> Check {
    let is_debug_graph =
        |def: &InstRef| def.ext_inst() == Some((ExtInstSet::GraphDebugInfo, GraphDebugOp::DebugGraph.0));
    let graph =
        cx.def(debug_graph).filter(is_debug_graph).and_then(|def| cx.def(def.id_at(FIRST))).map(InstRef::handle);
    require(cx, inst, debug_graph, graph.is_some(), "a DebugGraph")?;
    let graph_around = |def: InstRef| graphs[..graphs.partition_point(|&start| start < def.handle())].last().copied();
    for &part in parts {
        require(cx, inst, part, cx.def(part).and_then(graph_around) == graph, "an instruction of that graph")?;
    }
    Ok(())
}

fn tensor(cx: &Context, inst: InstRef, value: Id, index: Option<Id>) -> Check {
    let (ty, is_tensor) = (cx.value(value), |ty: &Id| cx.op_of(*ty) == Op::TypeTensorARM);
    let Some(index) = index else {
        return require(cx, inst, value, is_tensor(&ty.id), "a tensor, or a composite and an index,");
    };
    let parts = if ty.is_array() { std::slice::from_ref(&ty.element) } else { cx.members(ty.id) };
    require(cx, inst, value, !parts.is_empty() && parts.iter().all(is_tensor), "a composite of tensors")?;
    require(cx, inst, index, cx.is_constant(index) && U32.accepts(cx, cx.value(index)), "a 32-bit unsigned constant")
}
