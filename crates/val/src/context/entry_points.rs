//! Entry points with their modes, the functions that they reach, and the variables that those use.

use std::ops::Range;

use smallvec::SmallVec;
use spirv_kit_ir::{Function, Inst, split_string};

use crate::prelude::*;

/// An entry point.
pub(crate) struct EntryPoint<'m> {
    pub(crate) inst: InstRef<'m>,
    pub(crate) model: ExecutionModel,
    pub(crate) stage: Stages,
    pub(crate) function: Id,
    pub(crate) name: &'m [u8],
    pub(crate) interface: &'m [Id],
    /// Its own function and all that it calls, directly or not.
    pub(crate) functions: SmallVec<[Function; 4]>,
}

/// A function's first use of a variable that is outside functions.
#[derive(Clone, Copy)]
pub(crate) struct GlobalUse {
    pub(crate) variable: Id,
    pub(crate) inst: Inst,
}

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
    pub(crate) fn link_entry_points(&mut self) {
        self.modes = self.module.views(Section::ExecutionModes).collect();
        self.modes.sort_by_key(|mode| mode.function);
        let is_size =
            |each: &&Decorated| each.kind == Decoration::BuiltIn && BuiltIn(each.value()) == BuiltIn::WorkgroupSize;
        self.workgroup_size = self.decorations.iter().find(is_size).and_then(|each| self.def(each.target));
        let mut last_visitor = SmallVec::<[_; 8]>::from_elem(None, self.functions.len());
        for inst in self.module.section(Section::EntryPoints) {
            let first = usize::from(inst.op() == Op::ConditionalEntryPointINTEL);
            let (model, function) = (inst.enum_at(first), inst.id_at(first + 1));
            let (name, interface) = split_string(inst.words_from(first + 2));
            let (stage, interface) = (Stages::of(model), Id::slice(interface));
            let mut is_new =
                |function: &Function| last_visitor[function.index()].replace(inst.handle()) != Some(inst.handle());
            let mut functions: SmallVec<[Function; 4]> =
                self.function_named(function).filter(&mut is_new).into_iter().collect();
            let mut next = 0;
            while let Some(&caller) = functions.get(next) {
                self.functions[caller.index()].stages |= stage;
                functions.extend(self.callees(caller).filter(&mut is_new));
                next += 1;
            }
            self.ids[function].role |= super::Role::ENTRY_FUNCTION;
            self.entries.push(EntryPoint { inst, model, stage, function, name, interface, functions });
        }
    }

    /// The function of each call that a function makes.
    pub(crate) fn callees(&self, caller: Function) -> impl Iterator<Item = Function> {
        let calls = &self.calls[self.functions[caller.index()].calls.clone()];
        calls.iter().filter_map(|call| self.function_named(call.id_at(0)))
    }

    /// The stages that reach an instruction.
    pub(crate) fn stages_at(&self, inst: InstRef) -> Stages {
        inst.function().map_or(Stages::NONE, |function| self.functions[function.index()].stages)
    }

    /// The execution modes of an entry point's function.
    pub(crate) fn modes(&self, function: Id) -> &[view::ExecutionMode<'m>] {
        let from = &self.modes[self.modes.partition_point(|mode| mode.function < function)..];
        &from[..from.partition_point(|mode| mode.function == function)]
    }

    pub(crate) fn mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> Option<&view::ExecutionMode<'m>> {
        self.modes(entry.function).iter().find(|each| each.mode == mode)
    }

    pub(crate) fn has_mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> bool {
        self.mode(entry, mode).is_some()
    }

    /// The variables that an entry point uses statically: once for each function that uses one.
    pub(crate) fn used_globals(&self, entry: &EntryPoint) -> impl Iterator<Item = GlobalUse> {
        let ranges = entry.functions.iter().map(|function| self.functions[function.index()].global_uses.clone());
        ranges.flat_map(|range| &self.global_uses[range]).copied()
    }
}
