//! Entry points with their modes, the functions that they reach, and the variables that those use.

use std::ops::Range;

use hashbrown::HashSet;
use smallvec::SmallVec;
use spirv_kit_grammar::{BuiltIn, ExecutionMode, ExecutionModel};
use spirv_kit_ir::{Entity, Function, Graph, Id, Inst, InstRef, Node, Section, view, view_family};

use super::{Context, Decorated, Role, Stages};

/// An entry point.
pub(crate) struct EntryPoint<'m> {
    pub(crate) inst: InstRef<'m>,
    pub(crate) model: ExecutionModel,
    pub(crate) stage: Stages,
    pub(crate) function: Id,
    pub(crate) name: &'m [u8],
    pub(crate) interface: &'m [Id],
    /// The functions that it reaches, less those that an earlier entry point of the same [`Profile`] reaches. A check
    /// that depends on nothing else of an entry point thus sees each function once, however many share it.
    pub(crate) functions: SmallVec<[Function; 4]>,
}

/// All that the rules for a function's contents ask of an entry point.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Profile {
    model: ExecutionModel,
    /// Each mode, with its count if it limits the vertices or primitives of a mesh.
    modes: SmallVec<[(ExecutionMode, Option<u32>); 4]>,
}

view_family! {
    /// `OpEntryPoint` or `OpConditionalEntryPointINTEL`.
    struct Declaration<'m> {
        model: ExecutionModel,
        function: Id,
        name: &'m [u8],
        interface: &'m [Id],
    }
    view::EntryPoint | view::ConditionalEntryPointINTEL => {
        execution_model: model, entry_point: function, name, interface
    },
}

/// A function's first use of a variable that is outside functions.
#[derive(Clone, Copy)]
pub(crate) struct GlobalUse {
    pub(crate) variable: Id,
    pub(crate) inst: Inst,
}

/// What is known of a function once the walk over the ids has passed it.
#[derive(Clone, Default)]
pub(crate) struct FunctionFacts {
    /// Its part of `Context::calls`.
    pub(crate) calls: Range<usize>,
    /// Its part of `Context::global_uses`.
    pub(crate) global_uses: Range<usize>,
    /// The stages that reach it.
    pub(crate) stages: Stages,
}

impl<'m> Context<'m> {
    /// Notes a use of an id that has these roles, if it is its function's first use of a global variable.
    #[inline(always)]
    pub(crate) fn note_use(&mut self, id: Id, role: Role, user: InstRef) {
        if role & (Role::GLOBAL_VARIABLE | Role::USED_HERE) == Role::GLOBAL_VARIABLE && user.block().is_some() {
            self.ids[id].role |= Role::USED_HERE;
            self.global_uses.push(GlobalUse { variable: id, inst: user.handle() });
        }
    }

    /// Gathers the entry points and their modes, and finds the functions that each reaches.
    pub(crate) fn link_entry_points(&mut self) {
        self.modes = self.module.views(Section::ExecutionModes).collect();
        self.modes.sort_by_key(|mode| mode.entry_point);
        let is_size = |each: &&Decorated| each.built_in() == Some(BuiltIn::WorkgroupSize);
        self.workgroup_size = self.decorations.iter().find(is_size).and_then(|each| self.def(each.target));
        for Declaration { inst, model, function, name, interface } in self.module.views(Section::EntryPoints) {
            let stage = Stages::of(model);
            self.ids[function].role |= Role::ENTRY_FUNCTION;
            self.entries.push(EntryPoint { inst, model, stage, function, name, interface, functions: SmallVec::new() });
        }
        self.share_out_functions();
    }

    fn profile(&self, entry: &EntryPoint) -> Profile {
        let mesh_limit = |mode: &view::AnyExecutionMode| match (mode.mode, mode.parameters) {
            (ExecutionMode::OutputVertices | ExecutionMode::OutputPrimitivesEXT, &[count]) => Some(count),
            _ => None,
        };
        let modes = self.modes(entry.function).iter().map(|mode| (mode.mode, mesh_limit(mode))).collect();
        Profile { model: entry.model, modes }
    }

    /// Walks the call graph once for each profile, and gives each function to the first entry point that reaches it.
    fn share_out_functions(&mut self) {
        let mut order: SmallVec<[(Profile, usize); 1]> =
            self.entries.iter().map(|entry| self.profile(entry)).zip(0..).collect();
        order.sort_unstable();
        // Marking a function with the number of the walk spares clearing the marks between walks.
        let mut last_walk = SmallVec::<[_; 8]>::from_elem(None, self.functions.len());
        for (walk, alike) in order.chunk_by(|(one, _), (other, _)| one == other).enumerate() {
            let mut is_new = |function: &Function| last_walk[function.index()].replace(walk) != Some(walk);
            for &(_, index) in alike {
                let EntryPoint { function, stage, .. } = self.entries[index];
                let mut functions: SmallVec<[Function; 4]> =
                    self.function_named(function).filter(&mut is_new).into_iter().collect();
                // The list is its own queue: a breadth-first walk.
                let mut next = 0;
                while let Some(&caller) = functions.get(next) {
                    self.functions[caller.index()].stages |= stage;
                    functions.extend(self.callees(caller).filter(&mut is_new));
                    next += 1;
                }
                self.entries[index].functions = functions;
            }
        }
    }

    /// Every function that an entry point reaches, shared or not. This walks them, so it is only for rare rules.
    pub(crate) fn all_functions(&self, entry: &EntryPoint) -> Vec<Function> {
        let mut functions = Vec::from_iter(self.function_named(entry.function));
        let mut seen: HashSet<Function> = functions.iter().copied().collect();
        let mut next = 0;
        while let Some(&caller) = functions.get(next) {
            functions.extend(self.callees(caller).filter(|&callee| seen.insert(callee)));
            next += 1;
        }
        functions
    }

    /// A node for each function with an edge for each call, and a root with an edge to each entry point's function.
    pub(crate) fn call_graph(&self) -> (Graph, Node) {
        let node = |function: Function| Node::new(function.index());
        let mut graph = Graph::with_capacity(self.functions.len() + 1);
        for function in self.module.functions() {
            graph.push(self.callees(function).map(node));
        }
        let root = graph.push(self.entries.iter().filter_map(|entry| self.function_named(entry.function)).map(node));
        (graph, root)
    }

    /// The function of each call that a function makes.
    pub(crate) fn callees(&self, caller: Function) -> impl Iterator<Item = Function> {
        let calls = &self.calls[self.functions[caller.index()].calls.clone()];
        calls.iter().filter_map(|call| self.function_named(call.fields::<view::FunctionCall>().function))
    }

    /// The stages that reach an instruction.
    pub(crate) fn stages_at(&self, inst: InstRef) -> Stages {
        inst.function().map_or(Stages::empty(), |function| self.functions[function.index()].stages)
    }

    /// The execution modes of an entry point's function.
    pub(crate) fn modes(&self, function: Id) -> &[view::AnyExecutionMode<'m>] {
        let from = &self.modes[self.modes.partition_point(|mode| mode.entry_point < function)..];
        &from[..from.partition_point(|mode| mode.entry_point == function)]
    }

    pub(crate) fn mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> Option<&view::AnyExecutionMode<'m>> {
        self.modes(entry.function).iter().find(|each| each.mode == mode)
    }

    pub(crate) fn has_mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> bool {
        self.mode(entry, mode).is_some()
    }

    /// The variables that any entry point uses statically: once for each function that uses one.
    pub(crate) fn globals_in_use(&self) -> impl Iterator<Item = GlobalUse> {
        let reached = self.functions.iter().filter(|function| !function.stages.is_empty());
        reached.flat_map(|function| &self.global_uses[function.global_uses.clone()]).copied()
    }

    /// The uses of variables in [`EntryPoint::functions`]. For all that one entry point uses, see `entry::used` and
    /// [`all_functions`](Self::all_functions).
    pub(crate) fn used_globals(&self, entry: &EntryPoint) -> impl Iterator<Item = GlobalUse> {
        entry.functions.iter().flat_map(|&function| self.globals_of(function)).copied()
    }

    /// The variables that a function itself uses.
    pub(crate) fn globals_of(&self, function: Function) -> &[GlobalUse] {
        &self.global_uses[self.functions[function.index()].global_uses.clone()]
    }
}
