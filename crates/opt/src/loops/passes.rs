//! The passes that transform loops and move code.

use std::num::NonZeroUsize;

use super::{fission, fusion, motion, peel, reduce_strength, unroll, unroll_requested, unswitch};
use crate::registry::number;

passes! {
    title: "Loops and code motion",
    with_unknown: DoesWhatItCan,

    /// Move constant loads and access chains down to where they are used.
    fn code_sink() {
        flag: "--code-sink",
        run: |cx| cx.each_function(motion::sink),
    }

    /// Split innermost loops that keep more than N values alive.
    ///
    /// N is `limit`.
    fn loop_fission(limit: NonZeroUsize) {
        flag: "--loop-fission",
        argument: "N" => number,
        run: move |cx| cx.each_function(|editor, function| fission::split_loops(editor, function, limit.get())),
    }

    /// Join neighbouring loops that together keep at most N values alive.
    ///
    /// N is `limit`.
    fn loop_fusion(limit: NonZeroUsize) {
        flag: "--loop-fusion",
        argument: "N" => number,
        run: move |cx| cx.each_function_with(|cx, function| fusion::fuse_loops(cx, function, limit.get())),
    }

    /// Compute before a loop what is the same in every iteration.
    fn loop_invariant_code_motion() {
        flag: "--loop-invariant-code-motion",
        run: |cx| cx.each_function(motion::hoist),
    }

    /// Split a loop at the iteration from which a branch in it goes the other way.
    fn loop_peeling() {
        flag: "--loop-peeling",
        run: |cx| cx.each_function_with(peel::peel_loops),
    }

    /// Let peeling add at most N instructions to a function.
    ///
    /// N is `limit`. It holds for the whole pipeline, wherever it stands.
    fn loop_peeling_threshold(limit: NonZeroUsize) {
        flag: "--loop-peeling-threshold",
        argument: "N" => number,
        traits: SETTING,
        run: move |cx| {
            cx.peeling_threshold = limit.get();
            Ok(())
        },
    }

    /// Fully unroll the loops that ask for it and whose trip count is known.
    fn loop_unroll() {
        flag: "--loop-unroll",
        run: unroll_requested,
    }

    /// Repeat N times the body of the loops that ask to be unrolled.
    ///
    /// N is `factor`.
    fn loop_unroll_partial(factor: NonZeroUsize) {
        flag: "--loop-unroll-partial",
        argument: "N" => number,
        run: move |cx| cx.each_function_with(|cx, function| unroll::unroll_partly(cx, function, factor.get())),
    }

    /// Test before a loop what is the same in every iteration, with a copy for each side.
    fn loop_unswitch() {
        flag: "--loop-unswitch",
        run: |cx| cx.each_function_with(unswitch::unswitch_loops),
    }

    /// Shift in place of multiplying by a power of two.
    fn strength_reduction() {
        flag: "--strength-reduction",
        run: |cx| cx.each_function(reduce_strength),
    }
}
