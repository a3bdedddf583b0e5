//! What decorations apply to, how they combine, and the layouts that they describe.

mod block_layout;
mod buffers;
mod extents;
pub(crate) mod targets;
mod values;

use Decoration as D;
use smallvec::SmallVec;

use crate::prelude::*;

rules! {
    include block_layout, buffers, targets, values;

    /// An id or member has each decoration once, and never two that contradict each other.
    DECORATION_CONFLICT;
    /// The fast-math flag `AllowTransform` needs `AllowContract` and `AllowReassoc`.
    FAST_MATH_FLAGS;
    /// A decoration group does not give its target a decoration that it has already. Remove one of the two.
    REPEATED_GROUP_DECORATION, warning;
}

const OPPOSITES: [[Decoration; 2]; 6] = [
    [D::Block, D::BufferBlock],
    [D::RowMajor, D::ColMajor],
    [D::Restrict, D::Aliased],
    [D::RestrictPointer, D::AliasedPointer],
    [D::Offset, D::OffsetIdEXT],
    [D::FPFastMathMode, D::NoContraction],
];

pub(crate) fn check_each(cx: &Context) {
    for each in cx.all_decorations().iter().filter(|each| cx.op_of(each.target) != Op::DecorationGroup) {
        let _ = targets::check(cx, each).and_then(|()| values::check(cx, each));
    }
}

pub(crate) fn check_together(cx: &Context) {
    for run in cx.all_decorations().chunk_by(|one, other| (one.target, one.member) == (other.target, other.member)) {
        if run.len() > 1 {
            let _ = conflicts(cx, run);
        }
    }
    buffers::check(cx);
}

/// Checks the decorations of one id or member against each other.
fn conflicts(cx: &Context, run: &[Decorated]) -> Check {
    let mut seen = SmallVec::<[&Decorated; 8]>::new();
    let may_repeat = |kind| is!(kind, Decoration::{UserSemantic | ArrayStrideIdEXT | FuncParamAttr | UserTypeGOOGLE | CacheControlLoadINTEL | CacheControlStoreINTEL});
    for each in run.iter().filter(|each| !may_repeat(each.kind)) {
        let (kind, target) = (each.kind, each.describe(cx));
        if let Some(first) = seen.iter().find(|first| first.kind == kind) {
            let is_harmless =
                first.parameters == each.parameters && (first.is_from_group(cx) || each.is_from_group(cx));
            let rule = if is_harmless { &REPEATED_GROUP_DECORATION } else { &DECORATION_CONFLICT };
            fail!(cx, each.target, rule, "{target} is decorated {kind} twice")?;
            continue;
        }
        seen.push(each);
        let has = |kind: &Decoration| seen.iter().any(|earlier| earlier.kind == *kind);
        if let Some([one, other]) = OPPOSITES.into_iter().find(|pair| pair.contains(&kind) && pair.iter().all(has)) {
            fail!(cx, each.target, DECORATION_CONFLICT, "{target} is decorated both {one} and {other}")?;
        }
    }
    Ok(())
}

pub(crate) fn fast_math_flags(cx: &Context, inst: InstRef, flags: FPFastMathMode) -> Check {
    let is_complete = flags.contains(FPFastMathMode::AllowContract | FPFastMathMode::AllowReassoc);
    ensure!(
        cx,
        inst,
        is_complete || !flags.contains(FPFastMathMode::AllowTransform),
        FAST_MATH_FLAGS,
        "AllowTransform needs AllowContract and AllowReassoc too"
    );
    Ok(())
}
