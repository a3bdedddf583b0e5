//! Where an estimate departs from a promise: shared memory, variables in a divergent branch, `continue` and calls.

use std::ops::RangeInclusive;

use hashbrown::HashMap;
use spirv_kit_ir::grammar::{Op, StorageClass};
use spirv_kit_ir::{Block, Construct, ControlFlow, Id, Module, Node, view};

use crate::graph::Fact;
use crate::values::Derived;
use crate::{Level, Reach, Walk};

/// A store is set against at most this many of the constructs around it, which keeps the time linear.
const MAX_DEPTH: usize = 16;

/// Where the variables of one function are read.
#[derive(Default)]
pub(crate) struct Readers {
    /// The local variable that each pointer points into.
    variables: HashMap<Id, Id>,
    /// For each variable, the first and the last node that do more with it than store to it.
    nodes: HashMap<Id, RangeInclusive<Node>>,
}

impl Readers {
    pub(crate) fn of(module: &Module, flow: &ControlFlow) -> Self {
        let mut readers = Self::default();
        for node in flow.reachable_nodes() {
            for inst in module.block_insts(flow.block(node)).filter(|inst| !inst.is_debug_info()) {
                match inst.op() {
                    Op::Variable => _ = readers.variables.insert(inst.id(), inst.id()),
                    Op::Store => {}
                    _ if let Some(Derived { base, .. }) = inst.view() => {
                        if let Some(&variable) = readers.variables.get(&base) {
                            readers.variables.insert(inst.id(), variable);
                        }
                    }
                    _ => inst.id_operands().for_each(|(_, id)| readers.note(id, node)),
                }
            }
        }
        readers
    }

    /// Nodes come in order.
    fn note(&mut self, pointer: Id, node: Node) {
        if let Some(&variable) = self.variables.get(&pointer) {
            let nodes = self.nodes.entry(variable).or_insert(node..=node);
            *nodes = *nodes.start()..=node;
        }
    }

    /// Whether what `pointer` points into may be read outside `construct`. A parameter's memory is read by the caller.
    fn is_read_outside(&self, pointer: Id, construct: Construct) -> bool {
        let Some(variable) = self.variables.get(&pointer) else { return true };
        self.nodes
            .get(variable)
            .is_some_and(|nodes| !construct.contains(*nodes.start()) || !construct.contains(*nodes.end()))
    }
}

impl Walk<'_> {
    /// In an estimate, the level of a load through a uniform pointer to memory that invocations share.
    pub(crate) fn level_without_races(&self, pointer: Id) -> Option<Level> {
        use StorageClass as Class;
        if self.reach != Reach::Estimate {
            return None;
        }
        match self.module.storage_class(self.module.type_of(pointer))? {
            Class::Uniform | Class::StorageBuffer | Class::PhysicalStorageBuffer | Class::CrossWorkgroup => {
                Some(Level::Dispatch)
            }
            Class::Workgroup | Class::TaskPayloadWorkgroupEXT => Some(Level::Workgroup),
            _ => None,
        }
    }

    /// In an estimate, those that start an iteration together meet again at its continue target, unless some have left
    /// the loop. Drivers see to that, though only maximal reconvergence promises it. `false` for any other node.
    pub(crate) fn estimate_continue_target(&mut self, node: Node) -> bool {
        let flow = self.flow;
        let is_target = |around: &Construct| self.reach == Reach::Estimate && around.continue_target == Some(node);
        let Some(around) = flow.enclosing_loop(node).filter(is_target) else { return false };
        let entered = Fact::Entered(flow.block(node));
        let header = flow.block(around.header);
        self.graph.depend(entered, Fact::Entered(header));
        self.graph.depend(entered, Fact::Escapes(header));
        // A back edge counts too, if the continue target heads a loop of its own.
        let breaks = flow.predecessors(around.merge).iter().filter(|&&source| around.contains(source));
        for &source in breaks.chain(flow.predecessors(node).iter().filter(|&&source| source >= node)) {
            self.graph.depend(entered, Fact::Left(flow.block(source)));
        }
        true
    }

    /// In an estimate, follows the invocations from call to call, since those that end in a callee are still there
    /// before it.
    pub(crate) fn estimate_calls(&mut self, block: Block) {
        if self.reach != Reach::Estimate {
            return;
        }
        let mut present = Fact::Entered(block);
        for call in self.module.block_insts(block).filter_map(|inst| inst.view::<view::FunctionCall<'_>>()) {
            let Some(callee) = self.module.function_named(call.function) else { continue };
            let Some(entry) = self.module.entry_block(callee) else { continue };
            let after = Fact::AfterCall(call.inst.id());
            self.graph.depend(Fact::Entered(entry), present);
            self.graph.depend(after, present);
            self.graph.depend(after, Fact::Terminated(callee));
            present = after;
        }
        self.graph.depend(Fact::Left(block), present);
    }

    /// Lets `contents` depend on the branches that decide whether a store in `node` runs, as far as a reader could
    /// tell. `false` if this is no estimate, or the memory outlives the call.
    pub(crate) fn estimate_store(&mut self, contents: Fact, node: Node, pointer: Id) -> bool {
        let Some(readers) = &self.readers else { return false };
        if self.module.storage_class(self.module.type_of(pointer)) != Some(StorageClass::Function) {
            return false;
        }
        // The header of a selection runs before its branch, but that of a loop runs in each iteration.
        let own_loop = self.flow.construct(node).filter(|own| own.continue_target.is_some());
        let innermost = own_loop.or(self.flow.enclosing_construct(node));
        let around = std::iter::successors(innermost, |inner| self.flow.enclosing_construct(inner.header));
        for construct in around.take(MAX_DEPTH).take_while(|&construct| readers.is_read_outside(pointer, construct)) {
            self.graph.depend(contents, Fact::Decisions(self.region(Some(construct))));
        }
        true
    }
}
