//! Transforms loops.
//!
//! Each transform plans on the loops as they are, and then works on a canonical form of those it chose.

mod canonical;
mod cost;
mod dependence;
mod fission;
mod fusion;
mod motion;
mod peel;
mod shape;
mod unroll;
mod unswitch;

use std::num::NonZeroUsize;

pub(crate) use self::peel::DEFAULT_THRESHOLD as PEELING_THRESHOLD;
pub(crate) use self::unroll::{LEVEL_LIMIT as UNROLL_LEVEL_LIMIT, Unroll, unroll_loops};
use crate::analysis::decorations;
use crate::prelude::*;
use crate::registry::{bind, number};
use crate::{flow, simplify};

pub(crate) static PASSES: PassGroup = PassGroup {
    title: "Loops and code motion",
    with_unknown: WithUnknown::DoesWhatItCan,
    passes: &[
        PassInfo::new("--code-sink", "Move constant loads and access chains down to where they are used", |cx| {
            cx.each_function(motion::sink)
        }),
        PassInfo::with_argument(
            "--loop-fission",
            "N",
            None,
            "Split innermost loops that keep more than N values alive",
            |limit| {
                let limit = number::<NonZeroUsize>(limit)?.get();
                Ok(bind(move |cx| cx.each_function(|editor, function| fission::split_loops(editor, function, limit))))
            },
        ),
        PassInfo::with_argument(
            "--loop-fusion",
            "N",
            None,
            "Join neighbouring loops that together keep at most N values alive",
            |limit| {
                let limit = number::<NonZeroUsize>(limit)?.get();
                Ok(bind(move |cx| cx.each_function_with(|cx, function| fusion::fuse_loops(cx, function, limit))))
            },
        ),
        PassInfo::new("--loop-invariant-code-motion", "Compute before a loop what is the same in every turn", |cx| {
            cx.each_function(motion::hoist)
        }),
        PassInfo::new(
            "--loop-peeling",
            "Split a loop at the turn from which a branch in it goes the other way",
            |cx| cx.each_function_with(peel::peel_loops),
        ),
        PassInfo::with_argument(
            "--loop-peeling-threshold",
            "N",
            None,
            "Let peeling add at most N instructions to a function",
            |limit| {
                let limit = number::<NonZeroUsize>(limit)?.get();
                Ok(bind(move |cx| {
                    cx.peeling_threshold = limit;
                    Ok(())
                }))
            },
        )
        .setting(),
        PassInfo::new(
            "--loop-unroll",
            "Fully unroll the loops that ask for it and whose turns can be counted",
            unroll_requested,
        ),
        PassInfo::with_argument(
            "--loop-unroll-partial",
            "N",
            None,
            "Repeat N times the body of the loops that ask to be unrolled",
            |factor| {
                let factor = number::<NonZeroUsize>(factor)?.get();
                Ok(bind(move |cx| cx.each_function_with(|cx, function| unroll::unroll_partly(cx, function, factor))))
            },
        ),
        PassInfo::new(
            "--loop-unswitch",
            "Test before a loop what is the same in every turn, with a copy for each side",
            |cx| cx.each_function_with(unswitch::unswitch_loops),
        ),
        PassInfo::new("--strength-reduction", "Shift in place of multiplying by a power of two", |cx| {
            cx.each_function(reduce_strength)
        }),
    ],
};

fn unroll_requested(cx: &mut Context<'_>) -> Result {
    cx.each_function_with(|cx, function| {
        for _ in 0..UNROLL_LEVEL_LIMIT {
            if !unroll_loops(cx, function, Unroll::Requested) {
                break;
            }
            flow::prune(cx, function);
            simplify::simplify(cx, function, simplify::Parts::ALGEBRA);
            flow::join_blocks(cx, function);
        }
    })
}

fn reduce_strength(editor: &mut Editor, function: Function) {
    let shift_of =
        |id| editor.int_value(id).filter(|&factor| factor > 1 && factor.is_power_of_two()).map(u64::trailing_zeros);
    let products = editor.function_insts(function).filter(|inst| inst.op() == Op::IMul).filter_map(|inst| {
        let [first, second] = inst.ids();
        Some((
            inst.handle(),
            shift_of(second).map(|shift| (first, shift)).or_else(|| Some((second, shift_of(first)?)))?,
        ))
    });
    for (product, (value, shift)) in products.collect::<Vec<_>>() {
        let shift = editor.u32_constant(shift);
        decorations::rewrite(editor, product, Op::ShiftLeftLogical, (value, shift));
    }
}
