//! The control-flow graph in Graphviz's language.

use spirv_kit_ir::{ControlFlow, Id, Module};
use spirv_kit_text::Names;

use crate::edges::{EdgeKind, edges_from};

fn style(kind: EdgeKind) -> Option<&'static str> {
    match kind {
        EdgeKind::Branch => None,
        EdgeKind::Merge => Some("dashed"),
        EdgeKind::Continue => Some("dotted"),
    }
}

/// The blocks of every function as a graph for Graphviz. A node is a label's id. A merge edge is dashed, a continue
/// edge is dotted, and the first block of a function is a box.
pub fn dot(module: &Module) -> String {
    let names = Names::new(module);
    // A friendly name has only letters, digits and underscores, so it needs no escapes.
    let name = |id: Id| names.show(id).to_string().replace('%', "");
    let mut out = String::from("digraph {\n");
    for (meaning, kind) in [("merge", EdgeKind::Merge), ("continue", EdgeKind::Continue)] {
        let [source, target] = ["src", "dest"].map(|end| format!("legend_{meaning}_{end}"));
        out += &format!("{source} [shape=plaintext, label=\"\"];\n{target} [shape=plaintext, label=\"\"];\n");
        out += &format!("{source} -> {target} [label=\" {meaning}\",style={}];\n", style(kind).unwrap_or_default());
    }
    for function in module.functions() {
        let flow = ControlFlow::new(module, function);
        let nodes = module.blocks(function).filter_map(|block| flow.node(block));
        for (position, node) in nodes.enumerate() {
            let label = flow.label(node);
            let Id(number) = label;
            out += &if position == 0 {
                let function = name(module.function_def(function).id());
                format!("{number} [label=\"{}\\nFn {function} entry\", shape=box];\n", name(label))
            } else {
                format!("{number} [label=\"{}\"];\n", name(label))
            };
            for (target, kind) in edges_from(&flow, node) {
                let attributes = style(kind).map(|style| format!(" [style={style}]")).unwrap_or_default();
                out += &format!("{number} -> {}{attributes};\n", flow.label(target).0);
            }
        }
    }
    out + "}\n"
}
