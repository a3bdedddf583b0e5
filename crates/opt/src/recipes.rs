//! `-O`, `-Os` and `--legalize-hlsl`: the engines in order.
//!
//! One function is finished before the next is started, callees first. A function with one call is not optimized by
//! itself: it is inlined as it is, and optimized once, with its caller.

use std::cell::Cell;

use crate::analysis::calls::{self, CallOrder};
use crate::analysis::traits;
use crate::inline::{self, Inliner};
use crate::locals::{self, Handles, Split};
use crate::loops::{self, Unroll};
use crate::prelude::*;
use crate::simplify::{self, Parts};
use crate::{Pass, dead, flow, housekeeping, legalize, portability, resources};

/// The engines run over a function at most this often. A round that unrolls a loop does not count.
const ROUND_LIMIT: usize = 8;
/// They stop when a round removes less than one in this many of its instructions.
const NEGLIGIBLE_SHARE: usize = 400;
/// `-O` copies a function to all its calls if the copies add at most this many instructions.
const SPEED_GROWTH_LIMIT: usize = 200;
/// That limit is this many times as high for a function that asks to be inlined, or passes handles or large values.
const EAGERNESS: usize = 50;
/// Beyond that, copies of functions that pass large values may add this many to a module. Most of them usually die.
const LARGE_VALUE_BUDGET: usize = 1 << 20;
/// The instructions of a function that its inlined copies lack, parameters aside.
const FRAME: usize = 4;

pub(crate) static PASSES: PassGroup = PassGroup {
    title: "Pipelines",
    passes: &[
        PassInfo::new("-O", "Optimize for speed", |cx| Goal::Speed.run(cx)),
        PassInfo::new("-Os", "Optimize for size", |cx| Goal::Size.run(cx)),
        PassInfo::new("--legalize-hlsl", "Make a valid Vulkan module of what an HLSL compiler emits", |cx| {
            Goal::Legality.run(cx)
        }),
    ],
};

type Engine<'a> = &'a dyn Fn(&mut Editor);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    Speed,
    Size,
    Legality,
}

impl Pass for Goal {
    fn name(&self) -> &str {
        match self {
            Self::Speed => "-O",
            Self::Size => "-Os",
            Self::Legality => "legalize-hlsl",
        }
    }

    fn run(&self, cx: &mut Context<'_>) -> Result {
        dead::remove_dead_functions(cx);
        let order = CallOrder::new(cx);
        let mut inliner = Inliner::new(&order);
        // Decided once for each function, when it is finished.
        let mut is_inlined = EntityMap::<Function, bool>::default();
        let (mut finished, mut budget) = (Vec::new(), LARGE_VALUE_BUDGET);
        for &function in &order.functions {
            if !cx.has_function(function) || cx.entry_block(function).is_none() {
                continue;
            }
            if self.waits_for_caller(cx, function) && !order.closes_cycle[function] {
                is_inlined[function] = true;
                continue;
            }
            cx.step("inline", |cx| {
                flow::prune(cx, function);
                inliner.inline_into(cx, function, |_, callee| is_inlined[callee])
            })?;
            if !calls::is_root(cx, function) {
                self.optimize(cx, function)?;
                finished.push(function);
                is_inlined[function] = self.is_worth_inlining(cx, function, &mut budget);
            }
        }
        // Only now is it known which private variables one entry point has to itself.
        dead::remove_dead_functions(cx);
        cx.step("private-to-local", |cx| {
            locals::privates_to_locals(cx);
            dead::remove_unread_stores(cx);
            Ok(())
        })?;
        let finished: Set<Function> = finished.into_iter().collect();
        cx.for_each_function(
            |cx, function| if finished.contains(&function) { Ok(()) } else { self.optimize(cx, function) },
        )?;
        if *self == Self::Legality {
            legalize::fix_storage_classes(cx);
            cx.each_function(legalize::resolve_handle_phis)?;
            cx.each_function(legalize::fix_interpolants)?;
            legalize::flatten_resource_arrays(cx)?;
            cx.for_each_function(|cx, function| self.optimize(cx, function))?;
            cx.step("interlocks", portability::place_interlocks)?;
            dead::trim_interfaces(cx, |_, _| false);
        }
        cx.each_function(|editor, function| locals::narrow_loads(editor, function, locals::DEFAULT_SHARE))?;
        if *self == Self::Size {
            cx.step("dead-members", |cx| {
                dead::remove_dead_functions(cx);
                dead::remove_dead_globals(cx, |_| true);
                resources::remove_dead_members(cx);
                cx.each_function(dead::remove_dead_code)
            })?;
        }
        cx.step("dead-globals", |cx| {
            dead::remove_dead_functions(cx);
            dead::remove_dead_globals(cx, |_| true);
            if *self == Self::Legality { housekeeping::fix_ext_inst_opcodes(cx) } else { Ok(()) }
        })
    }
}

impl Goal {
    fn waits_for_caller(self, editor: &Editor, function: Function) -> bool {
        let id = editor.function_def(function).id();
        calls::is_internal(editor, id) && editor.only_user(id).is_some() && self.may_inline(editor, function)
    }

    fn may_inline(self, editor: &Editor, function: Function) -> bool {
        !inline::asks_to_stay(editor, function) || self == Self::Legality && inline::passes_handles(editor, function)
    }

    fn is_worth_inlining(self, editor: &Editor, function: Function, budget: &mut usize) -> bool {
        let id = editor.function_def(function).id();
        let size = size_of(editor, function);
        let (calls, parameters) = (calls::calls_of(editor, id).count(), editor.parameters(function).count());
        let pointers = editor.parameters(function).filter(|parameter| editor.pointee(parameter.ty()).is_some()).count();
        // A call goes, and for each pointer a variable, its store and its load.
        let saved_per_call = 3 + pointers * 3;
        let growth = (size.saturating_sub(saved_per_call) * calls).saturating_sub(size + FRAME + parameters);
        let is_asked = editor.function_def(function).enum_at::<FunctionControl>(0).contains(FunctionControl::Inline);
        let types = editor.parameters(function).chain([editor.function_def(function)]).map(InstRef::ty);
        let is_large = |ty| locals::is_large(editor, editor.pointee(ty).unwrap_or(ty));
        let copies_much = types.into_iter().any(is_large);
        let is_eager = is_asked || copies_much || inline::passes_handles(editor, function);
        self.may_inline(editor, function)
            && match self {
                Self::Legality => true,
                Self::Speed if growth <= SPEED_GROWTH_LIMIT * if is_eager { EAGERNESS } else { 1 } => true,
                Self::Speed => copies_much && budget.checked_sub(growth).inspect(|&left| *budget = left).is_some(),
                Self::Size => growth == 0,
            }
    }

    fn optimize(self, cx: &mut Context<'_>, function: Function) -> Result {
        let options = cx.options();
        let handles = if self == Self::Legality { Handles::Merge } else { Handles::Keep };
        let budget = Cell::new(loops::UNROLL_BUDGET);
        let steps: [(&str, Engine<'_>); 6] = [
            ("promote", &|editor| {
                locals::split(editor, function, Split::Profitable);
                locals::promote(editor, function, handles);
            }),
            ("simplify", &|editor| simplify::simplify(editor, function, Parts::ALL, options)),
            ("dead-code", &|editor| {
                dead::remove_dead_code(editor, function);
                dead::remove_dead_lanes(editor, function);
            }),
            ("clean-flow", &|editor| {
                flow::prune(editor, function);
                flow::join_blocks(editor, function);
                flow::convert_ifs(editor, function);
                flow::shorten_branches(editor, function);
            }),
            ("copies", &|editor| {
                locals::propagate_copies(editor, function);
                locals::share_tables(editor, function);
            }),
            ("unroll", &|editor| {
                let mut left = budget.get();
                if loops::unroll_loops(editor, function, Unroll::Profitable, &mut left) {
                    flow::prune(editor, function);
                }
                budget.set(left);
            }),
        ];
        flow::prune(cx, function);
        locals::expand_copies(cx, function);
        // The revision of the function when each step last started.
        let mut seen = [None; 6];
        let (mut rounds, mut size) = (0, usize::MAX);
        while rounds < ROUND_LIMIT {
            let (start, budget_before) = (cx.function_revision(function), budget.get());
            for ((name, engine), seen) in steps.iter().zip(&mut seen) {
                let revision = Some(cx.function_revision(function));
                if std::mem::replace(seen, revision) != revision {
                    cx.step(name, |cx| {
                        engine(cx);
                        Ok(())
                    })?;
                }
            }
            if cx.function_revision(function) == start {
                break;
            }
            let before = std::mem::replace(&mut size, size_of(cx, function));
            if budget.get() == budget_before {
                if self != Self::Legality && before.saturating_sub(size) < size / NEGLIGIBLE_SHARE {
                    break;
                }
                rounds += 1;
            }
        }
        Ok(())
    }
}

fn size_of(module: &Module, function: Function) -> usize {
    module.blocks(function).map(|block| traits::code(module, block).count() + 1).sum()
}
