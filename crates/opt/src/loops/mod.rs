//! Transforms loops.

mod shape;
mod unroll;

pub(crate) use self::unroll::{Unroll, unroll_loops};
use crate::prelude::*;
use crate::{flow, simplify};

pub(crate) static PASSES: PassGroup = PassGroup {
    title: "Loops",
    passes: &[PassInfo::new(
        "--loop-unroll",
        "Fully unroll the loops that ask for it and whose turns can be counted",
        |cx| {
            let options = cx.options();
            cx.each_function(|editor, function| {
                let mut budget = unroll::BUDGET;
                while unroll_loops(editor, function, Unroll::Requested, &mut budget) {
                    flow::prune(editor, function);
                    simplify::simplify(editor, function, simplify::Parts::ALGEBRA, options);
                    flow::join_blocks(editor, function);
                }
            })
        },
    )],
};

pub(crate) use self::unroll::BUDGET as UNROLL_BUDGET;
