//! `-O`, `-Os` and `--legalize-hlsl`: the engines in order.
//!
//! One function is finished before the next is started, callees first. A function with one call is not optimized by
//! itself: it is inlined as it is, and optimized once, with its caller.

use crate::analysis::calls::{self, CallOrder};
use crate::analysis::traits;
use crate::inline::{self, Aim, Inliner};
use crate::limits::Growth;
use crate::locals::{self, Handles, Split};
use crate::loops::{self, UNROLL_LEVEL_LIMIT, Unroll};
use crate::prelude::*;
use crate::simplify::{self, Parts};
use crate::{Pass, dead, flow, housekeeping, interprocedural, legalize, portability, resources};

/// The engines run over a function at most this often, and as often again after unrolling.
const ROUND_LIMIT: usize = 8;
/// Legalization follows resources that are chosen at run time through at most this many levels.
const CHOICE_LEVEL_LIMIT: usize = 16;
/// `-O` simplifies a function again only after an edit for each this many of its instructions.
const INSTS_PER_EDIT: usize = 16;
/// Unrolling under `-O` may add one instruction for each this many of a function, and a few more.
const INSTS_PER_UNROLLED: usize = 8;
const FREE_UNROLLED: usize = 16;
/// Constants are followed through the calls that stay at most this often.
const CALL_ROUND_LIMIT: usize = 4;
/// Finding the calls that collapse may look at this many instructions, and this many more for each of the module.
const FREE_CALL_WORK: usize = 1 << 14;
const CALL_WORK_PER_INST: usize = 4;

pub(crate) static PASSES: PassGroup = PassGroup {
    title: "Pipelines",
    with_unknown: WithUnknown::Runs,
    passes: &[
        PassInfo::new("-O", "Optimize for speed", |cx| Goal::Speed.run(cx)),
        PassInfo::new("-Os", "Optimize for size", |cx| Goal::Size.run(cx)),
        PassInfo::new("--legalize-hlsl", "Make a valid Vulkan module of what an HLSL compiler emits", |cx| {
            Goal::Legality.run(cx)
        }),
    ],
};

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Promote,
    Simplify,
    DeadCode,
    CleanFlow,
    Copies,
    Unroll,
}

/// One round over a function.
const STEPS: [(&str, Step); 6] = [
    ("promote", Step::Promote),
    ("simplify", Step::Simplify),
    ("dead-code", Step::DeadCode),
    ("clean-flow", Step::CleanFlow),
    ("copies", Step::Copies),
    ("unroll", Step::Unroll),
];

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
        let input = (*self == Self::Size).then(|| cx.editor.clone());
        cx.attempt(|cx| self.run_engines(cx))?;
        if let Some(input) = input {
            // Each step only estimates what it saves, and in instructions, which differ in length.
            crate::spelling::mend(cx);
            if cx.snapshot()?.body().len() > input.snapshot()?.body().len() {
                cx.editor = input;
            }
        }
        if *self == Self::Legality && cx.guard.is_some() && legalize::has_illegal_variable(cx) {
            return cx.refuse_unknown();
        }
        Ok(())
    }
}

impl Goal {
    fn run_engines(&self, cx: &mut Context<'_>) -> Result {
        dead::remove_dead_functions(cx);
        let order = CallOrder::new(cx);
        if *self == Self::Legality {
            legalize::trim_interfaces(cx, legalize::Moment::BeforeOptimizing);
            inline::check_growth(cx, &order, |_| true, |callee| self.may_inline(cx, callee))?;
        }
        let mut inliner = Inliner::new(&order);
        if *self == Self::Legality {
            inliner.handles = Handles::Merge;
        }
        // Decided once for each function, when it is finished.
        let mut is_inlined = EntityMap::<Function, bool>::default();
        let mut finished = Set::default();
        for &function in &order.functions {
            if !cx.has_function(function) || cx.entry_block(function).is_none() {
                continue;
            }
            if self.waits_for_caller(cx, function) && !order.closes_cycle[function] {
                is_inlined[function] = true;
                continue;
            }
            cx.step("inline", |cx| {
                cx.attempt_in(function, |cx| {
                    flow::prune(cx, function);
                    inliner.inline_into(cx, function, |_, _, callee| is_inlined[callee]);
                    Ok(())
                })
            })?;
            if !calls::is_root(cx, function) {
                if *self != Self::Legality {
                    cx.step("pass-by-value", |cx| interprocedural::pass_by_value(cx, function))?;
                }
                cx.attempt_in(function, |cx| self.optimize(cx, function))?;
                finished.insert(function);
                is_inlined[function] = self.is_worth_inlining(&cx.editor, function, &mut cx.growth);
            }
        }
        // Only now is it known which private variables one entry point has to itself.
        dead::remove_dead_functions(cx);
        cx.step("private-to-local", |cx| {
            cx.attempt(|cx| {
                locals::privates_to_locals(cx);
                dead::remove_unread_stores(cx);
                Ok(())
            })
        })?;
        cx.for_each_function(
            |cx, function| if finished.contains(&function) { Ok(()) } else { self.optimize(cx, function) },
        )?;
        if *self == Self::Legality {
            legalize::fix_storage_classes(cx)?;
            cx.for_each_function(|cx, function| self.resolve_choices(cx, function))?;
            cx.each_function(legalize::fix_interpolants)?;
            legalize::flatten_resource_arrays(cx)?;
            cx.for_each_function(|cx, function| self.optimize(cx, function))?;
            cx.step("interlocks", portability::place_interlocks)?;
            legalize::trim_interfaces(cx, legalize::Moment::AfterOptimizing);
        } else {
            self.optimize_calls(cx)?;
        }
        cx.each_function(|editor, function| locals::narrow_loads(editor, function, locals::DEFAULT_SHARE))?;
        if *self == Self::Size {
            cx.step("dead-members", |cx| {
                dead::remove_dead_functions(cx);
                dead::remove_dead_globals(cx, |_| true);
                cx.attempt(|cx| {
                    resources::remove_dead_members(cx);
                    Ok(())
                })?;
                cx.each_function_with(dead::remove_dead_code)
            })?;
        }
        cx.step("dead-globals", |cx| {
            dead::remove_dead_functions(cx);
            dead::remove_dead_globals(cx, |_| true);
            if *self == Self::Legality { housekeeping::fix_ext_inst_opcodes(cx) } else { Ok(()) }
        })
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

    /// Lets constants into and out of the calls that have stayed. Only now that the callers are simplified are their
    /// arguments known.
    fn optimize_calls(self, cx: &mut Context<'_>) -> Result {
        let mut work = FREE_CALL_WORK + CALL_WORK_PER_INST * cx.inst_count();
        for _ in 0..CALL_ROUND_LIMIT {
            if cx.functions().all(|function| calls::is_root(cx, function)) {
                break;
            }
            dead::remove_dead_functions(cx);
            let order = CallOrder::new(cx);
            let start = cx.revision();
            // Callers first, so that a constant goes all the way down.
            for &function in order.functions.iter().rev() {
                let before = cx.function_revision(function);
                if calls::is_root(cx, function) {
                    continue;
                }
                let was_used = cx.parameters(function).filter(|parameter| cx.is_used(parameter.id())).count();
                cx.step("arguments", |cx| {
                    cx.attempt(|cx| {
                        interprocedural::propagate_arguments(cx, function);
                        Ok(())
                    })
                })?;
                if cx.function_revision(function) != before && cx.parameters(function).count() < was_used {
                    cx.attempt_in(function, |cx| self.optimize(cx, function))?;
                }
            }
            self.inline_again(cx, &order, start, &mut work)?;
            if cx.revision() == start {
                break;
            }
        }
        Ok(())
    }

    /// Inlines the calls that have become worth it, and optimizes the callers that have changed since `start`.
    fn inline_again(self, cx: &mut Context<'_>, order: &CallOrder, start: u64, work: &mut usize) -> Result {
        let mut inliner = Inliner::new(order);
        let mut is_inlined = EntityMap::<Function, bool>::default();
        let mut collapsing = Set::<Inst>::default();
        // The functions in which a call has been replaced, by its result or by its body.
        let mut is_stale = EntityMap::<Function, bool>::default();
        for &function in &order.functions {
            if !cx.has_function(function) || cx.entry_block(function).is_none() {
                continue;
            }
            let before = cx.function_revision(function);
            cx.step("inline", |cx| {
                cx.attempt_in(function, |cx| {
                    inliner
                        .inline_into(cx, function, |_, call, callee| is_inlined[callee] || collapsing.contains(&call));
                    Ok(())
                })
            })?;
            if is_stale[function] || cx.function_revision(function) != before {
                cx.attempt_in(function, |cx| self.optimize(cx, function))?;
            } else if before > start {
                // It has only lost arguments.
                cx.attempt_in(function, |cx| {
                    flow::prune(cx, function);
                    dead::remove_dead_code(cx, function);
                    Ok(())
                })?;
            }
            if calls::is_root(cx, function) {
                continue;
            }
            if let Some(constant) = interprocedural::constant_result(cx, function) {
                cx.attempt(|cx| {
                    interprocedural::replace_results(cx, function, constant, |caller| is_stale[caller] = true);
                    Ok(())
                })?;
            }
            is_inlined[function] = self.is_worth_inlining(&cx.editor, function, &mut cx.growth);
            if !is_inlined[function] && self.may_inline(cx, function) {
                let found = inline::collapsing_calls(&mut cx.editor, function, self.aim(), &mut cx.growth, work);
                collapsing.extend(found.inlined);
                cx.attempt(|cx| {
                    for (call, result) in found.constants {
                        cx.inst(call).function().into_iter().for_each(|caller| is_stale[caller] = true);
                        let ty = cx.inst(call).ty();
                        let constant = simplify::fold::constant_of(cx, ty, &result);
                        cx.replace(call, constant);
                    }
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    fn waits_for_caller(self, editor: &Editor, function: Function) -> bool {
        let id = editor.function_def(function).id();
        calls::is_internal(editor, id) && editor.only_user(id).is_some() && self.may_inline(editor, function)
    }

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

    fn optimize(self, cx: &mut Context<'_>, function: Function) -> Result {
        flow::prune(cx, function);
        locals::expand_copies(cx, function);
        // The revision of the function that each step has last worked on.
        let mut seen = [None; STEPS.len()];
        // The edits that simplifying has yet to look at.
        let (mut rounds, mut levels, mut edits) = (0, 0, usize::MAX);
        // The size up to which unrolling may take the function.
        let mut size_limit = None;
        while rounds < ROUND_LIMIT {
            let (start, mut has_unrolled) = (cx.function_revision(function), false);
            for (&(name, step), seen) in STEPS.iter().zip(&mut seen) {
                let (revision, before) = (cx.function_revision(function), cx.revision());
                let is_due = || match step {
                    Step::Simplify => self.is_worth_simplifying(cx, function, edits),
                    // What a loop costs is known only when the other steps are done with it.
                    Step::Unroll => {
                        levels < UNROLL_LEVEL_LIMIT
                            && (self == Self::Legality || revision == start || rounds + 1 == ROUND_LIMIT)
                    }
                    _ => true,
                };
                if *seen == Some(revision) || !is_due() {
                    continue;
                }
                cx.step(name, |cx| {
                    cx.attempt_in(function, |cx| {
                        self.run_step(cx, function, step, &mut size_limit);
                        Ok(())
                    })
                })?;
                // These two leave little for each other or for themselves, and `-O` does not come back for it.
                let is_settled = self == Self::Speed && matches!(step, Step::Simplify | Step::DeadCode);
                *seen = Some(if is_settled { cx.function_revision(function) } else { revision });
                let made = if is_settled { 0 } else { (cx.revision() - before) as usize };
                edits = if step == Step::Simplify { made } else { edits.saturating_add(made) };
                has_unrolled = step == Step::Unroll && cx.function_revision(function) != revision;
            }
            if cx.function_revision(function) == start {
                break;
            } else if has_unrolled {
                levels += 1;
                edits = usize::MAX;
                rounds = 0;
            } else {
                rounds += 1;
            }
        }
        Ok(())
    }

    fn is_worth_simplifying(self, module: &Module, function: Function, edits: usize) -> bool {
        let reach = edits.saturating_mul(if self == Self::Speed { INSTS_PER_EDIT } else { usize::MAX });
        reach == usize::MAX || reach > 0 && reach >= traits::size_of(module, function)
    }

    fn run_step(self, cx: &mut Context<'_>, function: Function, step: Step, size_limit: &mut Option<usize>) {
        match step {
            Step::Promote => {
                locals::split(cx, function, Split::Profitable);
                match self {
                    Self::Legality => locals::promote(cx, function, Handles::Merge),
                    Self::Speed | Self::Size => locals::promote_where_cheap(cx, function),
                }
            }
            Step::Simplify => {
                simplify::simplify(cx, function, if self == Self::Size { Parts::FOR_SIZE } else { Parts::ALL })
            }
            Step::DeadCode => {
                dead::remove_dead_code(cx, function);
                dead::remove_dead_lanes(cx, function);
            }
            Step::CleanFlow => {
                flow::prune(cx, function);
                flow::join_blocks(cx, function);
                flow::convert_ifs(cx, function);
                flow::shorten_branches(cx, function);
            }
            Step::Copies => {
                locals::propagate_copies(cx, function);
                locals::share_tables(cx, function);
            }
            Step::Unroll => {
                if cx.blocks(function).nth(1).is_none() || cx.control_flow(function).loops().next().is_none() {
                    return;
                }
                let which = match self {
                    // An index or an offset may have to become a constant.
                    Self::Legality => Unroll::RequestedOrShorter,
                    Self::Size => Unroll::Profitable { room: 0 },
                    Self::Speed => {
                        let size = traits::size_of(cx, function);
                        let limit = *size_limit.get_or_insert(size + size / INSTS_PER_UNROLLED + FREE_UNROLLED);
                        Unroll::Profitable { room: limit.saturating_sub(size) }
                    }
                };
                if loops::unroll_loops(cx, function, which) {
                    flow::prune(cx, function);
                }
            }
        }
    }
}
