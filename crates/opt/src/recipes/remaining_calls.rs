//! Lets constants into and out of the calls that were not inlined (interprocedural constant propagation).
//!
//! This comes after every function is optimized, since only then are the arguments of its calls known.

use super::Goal;
use crate::analysis::calls::{self, CallOrder};
use crate::inline::{self, Inliner};
use crate::prelude::*;
use crate::simplify::fold;
use crate::{dead, flow, interprocedural};

/// Constants are followed down and up the call graph at most this often.
const ROUND_LIMIT: usize = 4;
/// Finding the calls that collapse may look at this many instructions, and this many more for each of the module.
const FREE_WORK: usize = 1 << 14;
const WORK_PER_INST: usize = 4;

impl Goal {
    pub(super) fn optimize_remaining_calls(self, cx: &mut Context<'_>) -> Result {
        let mut work = FREE_WORK + WORK_PER_INST * cx.inst_count();
        for _ in 0..ROUND_LIMIT {
            if cx.functions().all(|function| calls::is_root(cx, function)) {
                break;
            }
            dead::remove_dead_functions(cx);
            let order = CallOrder::new(cx);
            let start = cx.revision();
            self.pass_arguments_down(cx, &order)?;
            self.pass_results_up(cx, &order, start, &mut work)?;
            if cx.revision() == start {
                break;
            }
        }
        Ok(())
    }

    /// Visits callers first, so that a constant goes all the way down.
    fn pass_arguments_down(self, cx: &mut Context<'_>, order: &CallOrder) -> Result {
        for &function in order.functions.iter().rev() {
            if calls::is_root(cx, function) {
                continue;
            }
            let before = cx.function_revision(function);
            let used_parameters = cx.parameters(function).filter(|parameter| cx.is_used(parameter.id())).count();
            cx.step("arguments", |cx| cx.attempt_edit(|cx| interprocedural::propagate_arguments(cx, function)))?;
            // Losing only unused parameters leaves nothing new to fold.
            let got_constant =
                cx.function_revision(function) != before && cx.parameters(function).count() < used_parameters;
            if got_constant {
                cx.attempt_in(function, |cx| self.optimize(cx, function))?;
            }
        }
        Ok(())
    }

    /// Visits callees first. Replaces calls by their constant results, inlines those that have become worth it, and
    /// optimizes the callers that have changed since the revision `start`.
    fn pass_results_up(self, cx: &mut Context<'_>, order: &CallOrder, start: u64, work: &mut usize) -> Result {
        let mut inliner = Inliner::new(order);
        let mut is_inlined = EntityMap::<Function, bool>::default();
        let mut collapsing = Set::<Inst>::default();
        // The functions in which the result of a call has become a constant.
        let mut is_stale = EntityMap::<Function, bool>::default();
        for &function in &order.functions {
            if !cx.has_body(function) {
                continue;
            }
            let before = cx.function_revision(function);
            let is_wanted = |_: &Editor, call, callee| is_inlined[callee] || collapsing.contains(&call);
            cx.step("inline", |cx| cx.attempt_edit_in(function, |cx| inliner.inline_into(cx, function, is_wanted)))?;
            if is_stale[function] || cx.function_revision(function) != before {
                cx.attempt_in(function, |cx| self.optimize(cx, function))?;
            } else if before > start {
                // Its calls have only lost arguments.
                cx.attempt_edit_in(function, |cx| {
                    flow::prune(cx, function);
                    dead::remove_dead_code(cx, function);
                })?;
            }
            if calls::is_root(cx, function) {
                continue;
            }

            // The function is finished, so decide what becomes of its calls.
            if let Some(constant) = interprocedural::constant_result(cx, function) {
                cx.attempt_edit(|cx| {
                    interprocedural::replace_results(cx, function, constant, |caller| is_stale[caller] = true);
                })?;
            }
            is_inlined[function] = self.is_worth_inlining(&cx.editor, function, &mut cx.growth);
            if is_inlined[function] || !self.may_inline(cx, function) {
                continue;
            }
            let found = inline::collapsing_calls(&mut cx.editor, function, self.aim(), &mut cx.growth, work);
            collapsing.extend(found.inlined);
            cx.attempt_edit(|cx| {
                for (call, result) in found.constants {
                    if let Some(caller) = cx.inst(call).function() {
                        is_stale[caller] = true;
                    }
                    let ty = cx.inst(call).ty();
                    let constant = fold::constant_of(cx, ty, &result);
                    cx.replace(call, constant);
                }
            })?;
        }
        Ok(())
    }
}
