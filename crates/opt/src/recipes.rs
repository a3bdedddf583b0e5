//! `-O`, `-Os` and `--legalize-hlsl`: the engines in order.
//!
//! One function is finished before the next is started, callees first. A function with one call is not optimized by
//! itself: it is inlined as it is, and optimized once, with its caller.

use crate::analysis::calls::{self, CallOrder};
use crate::analysis::traits;
use crate::inline::{self, Inliner};
use crate::locals::{self, Handles, Split};
use crate::loops::{self, Unroll};
use crate::prelude::*;
use crate::simplify::{self, Parts};
use crate::{Pass, dead, flow, legalize};

/// The engines run over a function at most this often. Each round that unrolls a loop allows one more.
const ROUND_LIMIT: usize = 8;
/// `-O` copies a function to all its calls if the copies add at most this many instructions.
const SPEED_GROWTH_LIMIT: usize = 200;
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
        let mut finished = Vec::new();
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
                is_inlined[function] = self.is_worth_inlining(cx, function);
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
            cx.each_function(legalize::fix_interpolants)?;
            legalize::flatten_resource_arrays(cx)?;
            cx.for_each_function(|cx, function| self.optimize(cx, function))?;
        }
        cx.each_function(|editor, function| locals::narrow_loads(editor, function, locals::DEFAULT_SHARE))?;
        cx.step("dead-globals", |cx| {
            dead::remove_dead_functions(cx);
            dead::remove_dead_globals(cx, |_| true);
            Ok(())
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

    fn is_worth_inlining(self, editor: &Editor, function: Function) -> bool {
        let id = editor.function_def(function).id();
        let size: usize = editor.blocks(function).map(|block| traits::code(editor, block).count() + 1).sum();
        let (calls, parameters) = (calls::calls_of(editor, id).count(), editor.parameters(function).count());
        let pointers = editor.parameters(function).filter(|parameter| editor.pointee(parameter.ty()).is_some()).count();
        // A call goes, and for each pointer a variable, its store and its load.
        let saved_per_call = 3 + pointers * 3;
        let growth = (size.saturating_sub(saved_per_call) * calls).saturating_sub(size + FRAME + parameters);
        let is_asked = editor.function_def(function).enum_at::<FunctionControl>(0).contains(FunctionControl::Inline);
        self.may_inline(editor, function)
            && match self {
                Self::Legality => true,
                Self::Speed => growth <= SPEED_GROWTH_LIMIT || is_asked,
                Self::Size => growth == 0,
            }
    }

    fn optimize(self, cx: &mut Context<'_>, function: Function) -> Result {
        let options = cx.options();
        let handles = if self == Self::Legality { Handles::Merge } else { Handles::Keep };
        let mut budget = loops::UNROLL_BUDGET;
        let mut rounds = ROUND_LIMIT;
        let mut step = |name: &str, engine: &mut dyn FnMut(&mut Editor)| {
            cx.step(name, |cx| {
                let revision = cx.function_revision(function);
                engine(cx);
                Ok(cx.function_revision(function) != revision)
            })
        };
        step("prune", &mut |editor| {
            flow::prune(editor, function);
            locals::expand_copies(editor, function);
        })?;
        while rounds > 0 {
            rounds -= 1;
            step("promote", &mut |editor| {
                locals::split(editor, function, Split::Profitable);
                locals::promote(editor, function, handles);
            })?;
            let mut changed =
                step("simplify", &mut |editor| simplify::simplify(editor, function, Parts::ALL, options))?;
            changed |= step("dead-code", &mut |editor| {
                flow::prune(editor, function);
                dead::remove_dead_code(editor, function);
                dead::remove_dead_lanes(editor, function);
            })?;
            changed |= step("clean-flow", &mut |editor| {
                flow::join_blocks(editor, function);
                flow::convert_ifs(editor, function);
                flow::shorten_branches(editor, function);
            })?;
            changed |= step("copies", &mut |editor| {
                locals::propagate_copies(editor, function);
                locals::share_tables(editor, function);
            })?;
            let unrolled = step("unroll", &mut |editor| {
                if loops::unroll_loops(editor, function, Unroll::Profitable, &mut budget) {
                    flow::prune(editor, function);
                }
            })?;
            rounds += usize::from(unrolled);
            if !changed && !unrolled {
                break;
            }
        }
        Ok(())
    }
}
