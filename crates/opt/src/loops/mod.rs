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
            // An inner loop's trip count may follow from the counter that has just become a constant.
            simplify::simplify(cx, function, simplify::Parts::ALGEBRA);
            flow::join_blocks(cx, function);
        }
    })
}

/// Turns each product with a power of two into a shift.
fn reduce_strength(editor: &mut Editor, function: Function) {
    let shift_of =
        |id| editor.int_value(id).filter(|&factor| factor > 1 && factor.is_power_of_two()).map(u64::trailing_zeros);
    let products = editor.function_insts(function).filter_map(InstRef::view::<view::IMul>);
    let shifts = products.filter_map(|product| match shift_of(product.operand_2) {
        Some(shift) => Some((product.inst.handle(), product.operand_1, shift)),
        None => Some((product.inst.handle(), product.operand_2, shift_of(product.operand_1)?)),
    });
    for (product, value, shift) in shifts.collect::<Vec<_>>() {
        let shift = editor.u32_constant(shift);
        decorations::rewrite(editor, product, Op::ShiftLeftLogical, (value, shift));
    }
}
