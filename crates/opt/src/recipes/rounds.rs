//! The loop of `-O` over one function: rounds of the same steps, until a round changes nothing.
//!
//! Each step makes work for the others. To save time, a step is skipped if the function is as it last saw it.

use super::Goal;
use crate::analysis::traits;
use crate::locals::{self, Handles, Split};
use crate::loops::{self, UNROLL_LEVEL_LIMIT, Unroll};
use crate::prelude::*;
use crate::simplify::{self, Parts};
use crate::{dead, flow};

/// A function gets at most this many rounds, and as many again after each level of unrolling.
const ROUND_LIMIT: usize = 8;
/// `-O` simplifies a function again only after an edit for each this many of its instructions.
const INSTS_PER_EDIT: usize = 16;
/// Unrolling under `-O` may add one instruction for each this many of a function, and a few more.
const INSTS_PER_UNROLLED: usize = 8;
const FREE_UNROLLED: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Step {
    /// SROA and mem2reg. First, since the other steps see through values and not through variables.
    Promote,
    /// Instruction combining and value numbering.
    Simplify,
    /// Removes what simplifying has left unused.
    DeadCode,
    /// After dead code has gone, since only then are blocks empty, or short enough for a select.
    CleanFlow,
    /// Deals with the arrays that promotion had to leave in memory.
    Copies,
    /// Last, since what a loop costs is known only when the other steps are done with it.
    Unroll,
}

/// The steps of one round, in order, with the names that an observer sees.
const STEPS: [(Step, &str); 6] = [
    (Step::Promote, "promote"),
    (Step::Simplify, "simplify"),
    (Step::DeadCode, "dead-code"),
    (Step::CleanFlow, "clean-flow"),
    (Step::Copies, "copies"),
    (Step::Unroll, "unroll"),
];

/// What simplifying has yet to look at.
#[derive(Clone, Copy)]
enum PendingEdits {
    /// The function is new to it, or has been unrolled.
    Everything,
    Count(usize),
}

/// What a round did.
enum Progress {
    None,
    Edited,
    Unrolled,
}

/// The work on one function.
struct Rounds {
    goal: Goal,
    function: Function,
    /// The rounds since the start, or since the last unrolling.
    round: usize,
    unrolled_levels: usize,
    pending: PendingEdits,
    /// For each step, the revision of the function in which it has nothing more to find.
    seen: [Option<u64>; STEPS.len()],
    /// The size up to which `-O` may unroll, fixed when it first considers a loop.
    size_limit: Option<usize>,
}

impl Goal {
    /// Optimizes the body of one function, and leaves its calls as they are.
    pub(super) fn optimize(self, cx: &mut Context<'_>, function: Function) -> Result {
        // The steps expect no unreachable code, and follow loads and stores but not `OpCopyMemory`.
        flow::prune(cx, function);
        locals::expand_copies(cx, function);

        let mut rounds = Rounds {
            goal: self,
            function,
            round: 0,
            unrolled_levels: 0,
            pending: PendingEdits::Everything,
            seen: [None; STEPS.len()],
            size_limit: None,
        };
        while rounds.round < ROUND_LIMIT {
            match rounds.run_round(cx)? {
                Progress::None => break,
                Progress::Edited => rounds.round += 1,
                // The copies of a loop's body are new code, so the work starts over.
                Progress::Unrolled => {
                    rounds.unrolled_levels += 1;
                    rounds.pending = PendingEdits::Everything;
                    rounds.round = 0;
                }
            }
        }
        Ok(())
    }
}

impl Rounds {
    fn run_round(&mut self, cx: &mut Context<'_>) -> Result<Progress> {
        let function = self.function;
        let round_start = cx.function_revision(function);
        for (index, (step, name)) in STEPS.into_iter().enumerate() {
            let step_start = cx.function_revision(function);
            if self.seen[index] == Some(step_start) || !self.is_due(cx, step, round_start) {
                continue;
            }
            let edits_before = cx.revision();
            cx.step(name, |cx| cx.attempt_edit_in(function, |cx| self.run_step(cx, step)))?;

            // These two leave little for each other or for themselves, and `-O` does not come back for it.
            let is_settled = self.goal == Goal::Speed && matches!(step, Step::Simplify | Step::DeadCode);
            self.seen[index] = Some(if is_settled { cx.function_revision(function) } else { step_start });
            let edits = if is_settled { 0 } else { (cx.revision() - edits_before) as usize };
            self.pending = match self.pending {
                _ if step == Step::Simplify => PendingEdits::Count(edits),
                PendingEdits::Count(earlier) => PendingEdits::Count(earlier.saturating_add(edits)),
                PendingEdits::Everything => PendingEdits::Everything,
            };

            if step == Step::Unroll && cx.function_revision(function) != step_start {
                return Ok(Progress::Unrolled);
            }
        }
        Ok(if cx.function_revision(function) == round_start { Progress::None } else { Progress::Edited })
    }

    fn is_due(&self, editor: &Editor, step: Step, round_start: u64) -> bool {
        match step {
            Step::Simplify => match self.pending {
                PendingEdits::Everything => true,
                PendingEdits::Count(0) => false,
                // A walk takes as long as the function is, which a few edits do not repay.
                PendingEdits::Count(edits) if self.goal == Goal::Speed => {
                    edits.saturating_mul(INSTS_PER_EDIT) >= traits::size_of(editor, self.function)
                }
                PendingEdits::Count(_) => true,
            },
            Step::Unroll => {
                let others_are_done = editor.function_revision(self.function) == round_start;
                let is_last_chance = self.round + 1 == ROUND_LIMIT;
                // Legalization follows requests whatever they cost, so it need not wait.
                self.unrolled_levels < UNROLL_LEVEL_LIMIT
                    && (self.goal == Goal::Legality || others_are_done || is_last_chance)
            }
            _ => true,
        }
    }

    fn run_step(&mut self, cx: &mut Context<'_>, step: Step) {
        let function = self.function;
        match step {
            Step::Promote => {
                locals::split(cx, function, Split::Profitable);
                match self.goal {
                    Goal::Legality => locals::promote(cx, function, Handles::Merge),
                    Goal::Speed | Goal::Size => locals::promote_where_cheap(cx, function),
                }
            }
            Step::Simplify => {
                let parts = if self.goal == Goal::Size { Parts::FOR_SIZE } else { Parts::FOR_SPEED };
                simplify::simplify(cx, function, parts);
            }
            Step::DeadCode => {
                dead::remove_dead_code(cx, function);
                dead::remove_dead_components(cx, function);
            }
            Step::CleanFlow => {
                flow::prune(cx, function);
                // If-conversion needs each side of a selection to be one block.
                flow::join_blocks(cx, function);
                flow::convert_ifs(cx, function);
                flow::shorten_branches(cx, function);
            }
            Step::Copies => {
                locals::propagate_copies(cx, function);
                locals::share_tables(cx, function);
            }
            Step::Unroll => self.unroll(cx),
        }
    }

    fn unroll(&mut self, cx: &mut Context<'_>) {
        let function = self.function;
        if cx.is_straight_line(function) || cx.control_flow(function).loops().next().is_none() {
            return;
        }
        let which = match self.goal {
            // An index or an offset may have to become a constant.
            Goal::Legality => Unroll::RequestedOrShorter,
            Goal::Size => Unroll::Profitable { room: 0 },
            Goal::Speed => {
                let size = traits::size_of(cx, function);
                let limit = *self.size_limit.get_or_insert(size + size / INSTS_PER_UNROLLED + FREE_UNROLLED);
                Unroll::Profitable { room: limit.saturating_sub(size) }
            }
        };
        if loops::unroll_loops(cx, function, which) {
            // What is left of an unrolled loop leaves at its first test.
            flow::prune(cx, function);
        }
    }
}
