//! The variables of interest that each entry point uses statically, through all the functions that it calls.
//!
//! Where several entry points share functions, each function gets the set that it and its callees use, so that no entry
//! point has to walk them again.

use std::rc::Rc;

use smallvec::SmallVec;
use spirv_kit_grammar::{StorageClass, Version};
use spirv_kit_ir::{Entity, Function, Id, view};

use crate::context::{Context, EntryPoint};
use crate::small_set::SmallSet;

/// Sets are made until they have cost this many steps for each word of the module.
const STEPS_PER_WORD: usize = 4;
/// Initializers are followed through this many levels of pointers to pointers.
const INITIALIZER_DEPTH: usize = 16;

pub(super) struct UsedVariables<'c, 'm> {
    cx: &'c Context<'m>,
    /// By function, sorted. There is none for a function that reaches a cycle of calls, or once the steps are spent.
    sets: Vec<Option<Rc<[Id]>>>,
}

impl<'c, 'm> UsedVariables<'c, 'm> {
    pub(super) fn new(cx: &'c Context<'m>) -> Self {
        let mut used = Self { cx, sets: Vec::new() };
        if cx.entries.len() > 1 {
            used.sets.resize(cx.functions.len(), None);
            let mut steps = STEPS_PER_WORD * cx.body().len();
            let (graph, root) = cx.call_graph();
            // In post-order the sets of a function's callees are made before its own.
            for node in graph.post_order(root).into_iter().filter(|&node| node != root) {
                used.sets[node.index()] = used.gather(Function::new(node.index()), &mut steps);
            }
        }
        used
    }

    /// The variables that a function itself uses, and that entry points must list or may have only one of.
    fn own(&self, function: Function) -> impl Iterator<Item = Id> {
        let cx = self.cx;
        let is_of_interest =
            |&id: &Id| must_be_listed(cx, id) || cx.value_type(id).storage == Some(StorageClass::PushConstant);
        // A variable that holds a pointer may start out with the address of another.
        let initializer = move |&variable: &Id| {
            let initializer = cx.def_as::<view::AnyVariable>(variable)?.initializer;
            initializer.filter(|&id| cx.is_global_variable(id))
        };
        let with_initializers =
            move |variable| std::iter::successors(Some(variable), initializer).take(INITIALIZER_DEPTH);
        cx.globals_of(function).iter().flat_map(move |used| with_initializers(used.variable)).filter(is_of_interest)
    }

    /// A function that adds nothing to its callee's set shares it.
    fn gather(&self, function: Function, steps: &mut usize) -> Option<Rc<[Id]>> {
        let callees = self.cx.callees(function).map(|callee| self.sets[callee.index()].as_ref());
        let parts: SmallVec<[&Rc<[Id]>; 8]> = callees.collect::<Option<_>>()?;
        let largest = parts.iter().max_by_key(|part| part.len()).map_or_else(Rc::default, |&part| Rc::clone(part));
        let others = parts.iter().filter(|part| !Rc::ptr_eq(part, &largest));
        *steps = steps.checked_sub(others.clone().map(|part| part.len()).sum())?;

        let candidates = self.own(function).chain(others.flat_map(|part| part.iter().copied()));
        let mut set: Vec<Id> = candidates.filter(|id| largest.binary_search(id).is_err()).collect();
        if set.is_empty() {
            return Some(largest);
        }
        *steps = steps.checked_sub(largest.len())?;
        set.extend_from_slice(&largest);
        set.sort_unstable();
        set.dedup();
        Some(set.into())
    }

    /// A variable may come more than once. The sets are not copied, so a caller that stops early pays nothing for them.
    pub(super) fn of(&self, entry: &EntryPoint) -> impl Iterator<Item = Id> {
        let mut walked = SmallVec::<[Function; 4]>::new();
        let mut sets = SmallVec::<[&[Id]; 4]>::new();
        // A lone entry point has all its functions to itself.
        if self.sets.is_empty() {
            walked.extend_from_slice(&entry.functions);
        } else {
            let mut seen = SmallSet::new();
            let mut pending: SmallVec<[Function; 8]> = self.cx.function_named(entry.function).into_iter().collect();
            while let Some(function) = pending.pop() {
                if let Some(set) = &self.sets[function.index()] {
                    sets.push(set);
                } else {
                    walked.push(function);
                    pending.extend(self.cx.callees(function).filter(|&callee| seen.insert(callee)));
                }
            }
        }
        walked.into_iter().flat_map(|function| self.own(function)).chain(sets.into_iter().flatten().copied())
    }
}

/// Whether an entry point that uses a variable has it in its interface.
pub(super) fn must_be_listed(cx: &Context, variable: Id) -> bool {
    cx.version >= Version::V1_4
        || matches!(cx.value_type(variable).storage, Some(StorageClass::Input | StorageClass::Output))
}
