//! `-O`, `-Os` and `--legalize-hlsl`: the engines in order.
//!
//! One function is finished before the next is started, callees first. A function with one call is not optimized by
//! itself: it is inlined as it is, and optimized once, with its caller.
//!
//! This file has the steps over the whole module, [`rounds`] the loop over one function, and [`remaining_calls`] what
//! is done for the calls that are not inlined.

pub(crate) mod passes;
mod remaining_calls;
mod rounds;

use crate::analysis::calls::{self, CallOrder};
use crate::inline::{self, Aim, Inliner};
use crate::legalize::Moment;
use crate::limits::Growth;
use crate::locals::{self, Handles};
use crate::prelude::*;
use crate::{dead, flow, housekeeping, interprocedural, legalize, portability, resources};

/// Legalization follows resources that are chosen at run time through at most this many levels.
const CHOICE_LEVEL_LIMIT: usize = 16;

/// What a pipeline is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    /// `-O`.
    Speed,
    /// `-Os`.
    Size,
    /// `--legalize-hlsl`.
    Legality,
}

impl Goal {
    pub(crate) fn run(self, cx: &mut Context<'_>) -> Result {
        let input = (self == Self::Size).then(|| cx.editor.clone());
        cx.attempt(|cx| self.run_engines(cx))?;
        if let Some(input) = input {
            // Each step only estimates what it saves, and in instructions, which differ in length.
            legalize::after_pass::legalize(cx);
            if cx.snapshot()?.body().len() > input.snapshot()?.body().len() {
                cx.editor = input;
            }
        }
        // An optimization may give up around an unknown instruction, but legalization has then failed.
        if self == Self::Legality && cx.guard.is_some() && legalize::has_illegal_variable(cx) {
            return cx.refuse_unknown();
        }
        Ok(())
    }

    fn run_engines(self, cx: &mut Context<'_>) -> Result {
        dead::remove_dead_functions(cx);
        let finished = self.inline_bottom_up(cx)?;

        // Only now is it known which private variables one entry point has to itself.
        dead::remove_dead_functions(cx);
        cx.step("private-to-local", |cx| {
            cx.attempt_edit(|cx| {
                locals::privates_to_locals(cx);
                dead::remove_unread_stores(cx);
            })
        })?;
        // The entry points and exports have waited for those variables.
        cx.for_each_function(
            |cx, function| if finished.contains(&function) { Ok(()) } else { self.optimize(cx, function) },
        )?;

        match self {
            Self::Legality => self.legalize_resources(cx)?,
            Self::Speed | Self::Size => self.optimize_remaining_calls(cx)?,
        }
        // Late, since until now loads of the whole could be forwarded and shared.
        cx.each_function(|editor, function| locals::narrow_loads(editor, function, locals::DEFAULT_SHARE))?;
        if self == Self::Size {
            cx.step("dead-members", remove_dead_members)?;
        }
        cx.step("dead-globals", |cx| {
            dead::remove_dead_functions(cx);
            dead::remove_dead_globals(cx, |_| true);
            if self == Self::Legality { housekeeping::fix_ext_inst_opcodes(cx) } else { Ok(()) }
        })
    }

    /// Inlines calls, callees first. Gives the functions that it has optimized on the way, which are no roots.
    fn inline_bottom_up(self, cx: &mut Context<'_>) -> Result<Set<Function>> {
        let order = CallOrder::new(cx);
        let mut inliner = Inliner::new(&order);
        if self == Self::Legality {
            legalize::trim_interfaces(cx, Moment::BeforeOptimizing);
            inline::check_growth(cx, &order, |_| true, |callee| self.may_inline(cx, callee))?;
            inliner.handles = Handles::Merge;
        }
        // Decided once for each function, when it is finished.
        let mut is_inlined = EntityMap::<Function, bool>::default();
        let mut finished = Set::default();
        for &function in &order.functions {
            if !cx.has_body(function) {
                continue;
            }
            if self.waits_for_caller(cx, function) && !order.closes_cycle[function] {
                is_inlined[function] = true;
                continue;
            }
            cx.step("inline", |cx| {
                cx.attempt_edit_in(function, |cx| {
                    // No call in dead code is worth copying.
                    flow::prune(cx, function);
                    inliner.inline_into(cx, function, |_, _, callee| is_inlined[callee]);
                })
            })?;
            if calls::is_root(cx, function) {
                continue;
            }
            if self != Self::Legality {
                cx.step("pass-by-value", |cx| interprocedural::pass_by_value(cx, function))?;
            }
            // What a copy costs is known only once the function is optimized.
            cx.attempt_in(function, |cx| self.optimize(cx, function))?;
            finished.insert(function);
            is_inlined[function] = self.is_worth_inlining(&cx.editor, function, &mut cx.growth);
        }
        Ok(finished)
    }

    /// The steps that only legalization has. They need the calls inlined and the variables promoted.
    fn legalize_resources(self, cx: &mut Context<'_>) -> Result {
        legalize::fix_storage_classes(cx)?;
        cx.for_each_function(|cx, function| self.resolve_choices(cx, function))?;
        cx.each_function(legalize::fix_interpolants)?;
        legalize::flatten_resource_arrays(cx)?;
        // Folds the index arithmetic and the conversions that those have added.
        cx.for_each_function(|cx, function| self.optimize(cx, function))?;
        cx.step("interlocks", portability::place_interlocks)?;
        legalize::trim_interfaces(cx, Moment::AfterOptimizing);
        Ok(())
    }

    /// Each round takes away one level of choice: an index, a struct, or a choice between choices.
    fn resolve_choices(self, cx: &mut Context<'_>, function: Function) -> Result {
        for _ in 0..CHOICE_LEVEL_LIMIT {
            if !legalize::resolve_choices(cx, function)? {
                break;
            }
            self.optimize(cx, function)?;
        }
        Ok(())
    }

    /// Whether a function has one call, into which it will be inlined as it is.
    fn waits_for_caller(self, editor: &Editor, function: Function) -> bool {
        let id = editor.function_def(function).id();
        calls::is_internal(editor, id) && editor.only_user(id).is_some() && self.may_inline(editor, function)
    }

    /// Legalization overrides `DontInline` where the call passes a handle, which must come to name its resource.
    fn may_inline(self, editor: &Editor, function: Function) -> bool {
        !inline::asks_to_stay(editor, function) || self == Self::Legality && inline::passes_handles(editor, function)
    }

    fn is_worth_inlining(self, editor: &Editor, function: Function, allowed: &mut Growth) -> bool {
        self.may_inline(editor, function)
            && (self == Self::Legality || inline::is_worth_inlining(editor, function, self.aim(), allowed))
    }

    fn aim(self) -> Aim {
        if self == Self::Size { Aim::Size } else { Aim::Speed }
    }
}

fn remove_dead_members(cx: &mut Context<'_>) -> Result {
    // A dead function or variable would keep the members that it names.
    dead::remove_dead_functions(cx);
    dead::remove_dead_globals(cx, |_| true);
    cx.attempt_edit(|cx| resources::remove_dead_members(cx))?;
    cx.each_function_with(dead::remove_dead_code)
}
