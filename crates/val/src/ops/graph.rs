//! Arm's data-flow graphs.

use hashbrown::{HashMap, HashSet};
use spirv_kit_grammar::{Capability, Op, StorageClass};
use spirv_kit_ir::{Id, InstRef, Section, view};

use super::want::{ANY, I32, declared_by};
use crate::context::Context;
use crate::ids::is_non_semantic;
use crate::report::{Check, WholeModule};

rules! {
    /// A graph type lists its inputs and then at least one output, each a tensor or an array of tensors.
    GRAPH_TYPE;
    /// A graph's entry point has one `UniformConstant` variable for each input and output, in order and of its type.
    /// No other has its name.
    GRAPH_INTERFACE;
    /// A graph reads each input and sets each output at most once, whole or by elements, within the ranges and with
    /// the types that its own type gives.
    GRAPH_PORT;
    /// A graph's definition is `OpGraphARM`, its inputs, its operations, at least one output, and `OpGraphEndARM`. A
    /// module with the capability `GraphARM` has an entry point for a graph.
    GRAPH_DEFINITION;
    /// No two graph constants have the same number.
    GRAPH_CONSTANT_ID;
    /// Under Vulkan, the indexes of `OpGraphInputARM` are constants.
    GRAPH_INPUT_INDEX = "OpGraphInputARM-09931";
    /// Under Vulkan, the indexes of `OpGraphSetOutputARM` are constants.
    GRAPH_OUTPUT_INDEX = "OpGraphSetOutputARM-09932";
}

signatures! { Op:
    TypeGraphARM => ANY, [], then graph_type;
    GraphConstantARM => declared_by(Op::TypeTensorARM), [];
    GraphARM => declared_by(Op::TypeGraphARM), [];
    GraphEntryPointARM => ANY, [], then entry_point;
    GraphInputARM => ANY, [I32, I32];
    GraphSetOutputARM => ANY, [ANY, I32, I32];
}

fn graph_type(cx: &Context, inst: InstRef) -> Check {
    let view::TypeGraphARM { num_inputs: inputs, in_out_types: ports, .. } = inst.fields();
    ensure!(
        cx,
        inst,
        ports.len() > inputs as usize,
        GRAPH_TYPE,
        "a graph with {inputs} inputs needs their types and at least one more, but has {}",
        ports.len()
    );
    for &port in ports {
        let ty = cx.type_info(port);
        ensure!(
            cx,
            inst,
            cx.op_of(if ty.is_array() { ty.element } else { port }) == Op::TypeTensorARM,
            GRAPH_TYPE,
            "{} is neither a tensor nor an array of tensors",
            cx.show(port)
        );
    }
    Ok(())
}

fn entry_point(cx: &Context, inst: InstRef) -> Check {
    let view::GraphEntryPointARM { graph, interface, .. } = inst.fields();
    ensure!(cx, inst, cx.op_of(graph) == Op::GraphARM, GRAPH_INTERFACE, "{} is no graph", cx.show(graph));
    let ports = cx.def_as::<view::TypeGraphARM>(cx.type_of(graph)).map_or(&[][..], |ty| ty.in_out_types);
    ensure!(
        cx,
        inst,
        interface.len() == ports.len(),
        GRAPH_INTERFACE,
        "the graph has {} inputs and outputs, but the interface lists {}",
        ports.len(),
        interface.len()
    );
    for (&variable, &port) in interface.iter().zip(ports) {
        let is_resource = cx.op_of(variable) == Op::Variable
            && cx.value_type(variable).storage == Some(StorageClass::UniformConstant);
        ensure!(
            cx,
            inst,
            is_resource && cx.pointee_type(variable).id == port,
            GRAPH_INTERFACE,
            "{} must be a UniformConstant variable that holds {}",
            cx.show(variable),
            cx.show(port)
        );
    }
    Ok(())
}

/// The elements that have been used of each input and output; `None` stands for the whole.
type Used = HashMap<(Op, u32), HashSet<Option<u32>>>;

pub(super) fn check_all(cx: &Context) {
    if !cx.has(Capability::GraphARM) {
        return;
    }
    let mut constant_numbers = HashSet::new();
    let mut entry_names = HashSet::new();
    let mut has_entry_point = false;
    // The ports of the graph that the walk is in.
    let mut inputs: &[Id] = &[];
    let mut outputs: &[Id] = &[];
    let mut used = Used::new();
    // Before the first graph, all is as it is after the end of one.
    let mut previous = Op::GraphEndARM;
    for inst in cx.insts() {
        let is_aside = is!(inst.op(), Op::{Line | NoLine | GraphEntryPointARM}) || is_non_semantic(inst);
        if inst.section() == Some(Section::Graphs) && !is_aside {
            let _ = follows(cx, inst, previous);
            previous = inst.op();
        }
        match inst.op() {
            Op::GraphConstantARM => {
                let number = inst.fields::<view::GraphConstantARM>().graph_constant_id;
                if !constant_numbers.insert(number) {
                    let _ = fail!(cx, inst, GRAPH_CONSTANT_ID, "another graph constant has the number {number}");
                }
            }
            Op::GraphEntryPointARM => {
                has_entry_point = true;
                if previous != Op::GraphEndARM {
                    let _ = fail!(cx, inst, GRAPH_DEFINITION, "an entry point cannot stand inside a graph");
                } else if !entry_names.insert(inst.fields::<view::GraphEntryPointARM>().name) {
                    let _ = fail!(cx, inst, GRAPH_INTERFACE, "another graph entry point has the same name");
                }
            }
            Op::GraphARM => {
                let ty = cx.def_as::<view::TypeGraphARM>(inst.ty());
                let ports = ty.and_then(|ty| ty.in_out_types.split_at_checked(ty.num_inputs as usize));
                (inputs, outputs) = ports.unwrap_or_default();
                used = Used::new();
            }
            Op::GraphInputARM => {
                let _ = port(cx, inst, inputs, inst.ty(), inst.ids_from(view::GraphInputARM::INPUT_INDEX), &mut used);
            }
            Op::GraphSetOutputARM => {
                let given = cx.value_type(inst.fields::<view::GraphSetOutputARM>().value).id;
                let _ = port(cx, inst, outputs, given, inst.ids_from(view::GraphSetOutputARM::OUTPUT_INDEX), &mut used);
            }
            _ => {}
        }
    }
    if previous != Op::GraphEndARM {
        let _ = fail!(cx, WholeModule, GRAPH_DEFINITION, "the last graph has no OpGraphEndARM");
    } else if !has_entry_point {
        let _ = fail!(cx, WholeModule, GRAPH_DEFINITION, "the capability GraphARM needs an OpGraphEntryPointARM");
    }
}

fn follows(cx: &Context, inst: InstRef, previous: Op) -> Check {
    let is_in_order = match inst.op() {
        Op::GraphARM => previous == Op::GraphEndARM,
        Op::GraphInputARM => is!(previous, Op::{GraphARM | GraphInputARM}),
        Op::GraphSetOutputARM => previous != Op::GraphEndARM,
        Op::GraphEndARM => previous == Op::GraphSetOutputARM,
        _ => !is!(previous, Op::{GraphSetOutputARM | GraphEndARM}),
    };
    ensure!(cx, inst, is_in_order, GRAPH_DEFINITION, "{} cannot follow {previous}", inst.op());
    Ok(())
}

/// Checks one use of an input or output as the type `given`. `indexes` are that of the port, and any of an element.
fn port(cx: &Context, inst: InstRef, ports: &[Id], given: Id, indexes: &[Id], used: &mut Used) -> Check {
    let (noun, index_rule) = match inst.op() {
        Op::GraphInputARM => ("input", &GRAPH_INPUT_INDEX),
        _ => ("output", &GRAPH_OUTPUT_INDEX),
    };
    for &index in indexes {
        ensure!(
            cx,
            inst,
            !cx.vulkan || cx.is_constant(index),
            index_rule,
            "the index {} is no constant",
            cx.show(index)
        );
    }
    let Some(index) = indexes.first().and_then(|&id| cx.u32_value(id)) else { return Ok(()) };
    let Some(whole) = ports.get(index as usize).map(|&ty| cx.type_info(ty)) else {
        bail!(cx, inst, GRAPH_PORT, "there is no {noun} {index}: the graph has {}", ports.len());
    };
    let element_id = indexes.get(1).copied();
    ensure!(
        cx,
        inst,
        element_id.is_none() || whole.is_array(),
        GRAPH_PORT,
        "{noun} {index} is no array, so it has no elements"
    );
    let wanted = if element_id.is_some() { whole.element } else { whole.id };
    ensure!(
        cx,
        inst,
        given == wanted,
        GRAPH_PORT,
        "{noun} {index} needs type {}, not {}",
        cx.show(wanted),
        cx.show(given)
    );
    let element = element_id.and_then(|id| cx.u32_value(id));
    // Specialization decides which element this is.
    if element_id.is_some() && element.is_none() {
        return Ok(());
    }
    ensure!(
        cx,
        inst,
        whole.count == 0 || element.is_none_or(|element| element < whole.count),
        GRAPH_PORT,
        "{noun} {index} has only {} elements",
        whole.count
    );
    let used = used.entry((inst.op(), index)).or_default();
    let overlaps = used.contains(&None) || (element.is_none() && !used.is_empty());
    ensure!(cx, inst, !overlaps && used.insert(element), GRAPH_PORT, "this part of {noun} {index} is used twice");
    Ok(())
}
