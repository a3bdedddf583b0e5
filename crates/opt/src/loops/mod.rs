//! Transforms loops.
//!
//! Each transform plans on the loops as they are, and then works on a canonical form of those it chose.

mod canonical;
mod cost;
mod dependence;
mod fission;
mod fusion;
mod motion;
pub(crate) mod passes;
mod peel;
mod shape;
mod unroll;
mod unswitch;

pub(crate) use self::peel::DEFAULT_THRESHOLD as PEELING_THRESHOLD;
pub(crate) use self::unroll::{LEVEL_LIMIT as UNROLL_LEVEL_LIMIT, Unroll, unroll_loops};
use crate::analysis::decorations;
use crate::prelude::*;
use crate::{flow, simplify};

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
