//! The rules that look at more than one instruction, checked after those of single instructions.

mod stage_limits;

use crate::prelude::*;

rules! {}

pub(crate) fn check(cx: &Context) {
    stage_limits::check(cx);
}
