//! Where in a function the invocations of a group are not all together, and at which branch they part.

use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::{ControlFlow, EntityMap, Function, InstRef, Module, Node};
use spirv_kit_uniformity::{Level, Uniformity};

use crate::Rule;
use crate::report::Finding;

pub(crate) struct Divergence<'a, 'm> {
    flow: &'a ControlFlow,
    uniformity: &'a Uniformity,
    /// The invocations that should be together.
    group: Level,
    /// For each node, its first call from which only some come back.
    fatal_calls: EntityMap<Node, Option<InstRef<'m>>>,
    /// For each divergent node, the branch or the call that is likely to be the cause.
    causes: EntityMap<Node, Option<InstRef<'m>>>,
}

/// Each function that has instructions of some kind, with those instructions.
pub(crate) fn functions_with<'m>(
    module: &'m Module,
    is_wanted: impl Fn(InstRef<'m>) -> bool,
) -> Vec<(Function, Vec<InstRef<'m>>)> {
    let wanted = |function| Vec::from_iter(module.function_insts(function).filter(|&inst| is_wanted(inst)));
    module.functions().map(|function| (function, wanted(function))).filter(|(_, insts)| !insts.is_empty()).collect()
}

impl<'a, 'm> Divergence<'a, 'm> {
    pub(crate) fn new(module: &'m Module, flow: &'a ControlFlow, uniformity: &'a Uniformity, group: Level) -> Self {
        let mut divergence =
            Self { flow, uniformity, group, fatal_calls: EntityMap::default(), causes: EntityMap::default() };
        let mut partings = Vec::new();
        for node in flow.reachable_nodes() {
            let mut calls = module.block_insts(flow.block(node)).filter(|inst| inst.op() == Op::FunctionCall);
            divergence.fatal_calls[node] = calls.find(|&call| uniformity.after_call(call) < group);
            let branch = module.terminator(flow.block(node));
            let condition = branch.id_operands().next().filter(|_| flow.successors(node).len() > 1);
            let is_divergent = condition.is_some_and(|(_, condition)| uniformity.operand(branch, condition) < group);
            partings.extend(is_divergent.then_some(branch).or(divergence.fatal_calls[node]).map(|inst| (node, inst)));
        }
        for node in flow.reachable_nodes() {
            let Some(above) = flow.dominators().parent(node).filter(|_| divergence.is_divergent(node)) else {
                continue;
            };
            // Where divergence starts, its cause is in the dominator or in a construct that follows.
            let next_parting = partings.get(partings.partition_point(|&(parting, _)| parting < above));
            let inherited = divergence.is_divergent(above).then(|| divergence.causes[above]);
            divergence.causes[node] = inherited.unwrap_or(next_parting.map(|&(_, inst)| inst));
        }
        divergence
    }

    fn is_divergent(&self, node: Node) -> bool {
        self.uniformity.block(self.flow.block(node)) < self.group
    }

    /// A finding if the group may run `inst` apart. It has no cause if they have parted before the function.
    pub(crate) fn finding(&self, rule: Rule, inst: InstRef<'m>) -> Option<Finding<'m>> {
        let node = self.flow.node(inst.block()?)?;
        let cause = match self.is_divergent(node) {
            true => self.causes[node],
            false => Some(self.fatal_calls[node].filter(|call| call.handle() < inst.handle())?),
        };
        Some(Finding { rule, inst, subject: self.flow.label(node), cause })
    }
}
