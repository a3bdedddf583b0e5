//! What decorations apply to, how they combine, and the layouts that they describe.

mod block_layout;
mod buffers;
mod extents;
pub(crate) mod targets;
mod values;

use smallvec::SmallVec;
use spirv_kit_grammar::{Decoration, FPFastMathMode, Op};
use spirv_kit_ir::InstRef;

use crate::context::{Context, Decorated};
use crate::report::Check;

rules! {
    include block_layout, buffers, targets, values;

    /// An id or member has each decoration once, and never two that contradict each other.
    DECORATION_CONFLICT;
    /// The fast-math flag `AllowTransform` needs `AllowContract` and `AllowReassoc`.
    FAST_MATH_FLAGS;
    /// A decoration group does not give its target a decoration that it has already. Remove one of the two.
    REPEATED_GROUP_DECORATION, warning;
}

/// The pairs of decorations that contradict each other.
const OPPOSITES: [[Decoration; 2]; 6] = [
    [Decoration::Block, Decoration::BufferBlock],
    [Decoration::RowMajor, Decoration::ColMajor],
    [Decoration::Restrict, Decoration::Aliased],
    [Decoration::RestrictPointer, Decoration::AliasedPointer],
    [Decoration::Offset, Decoration::OffsetIdEXT],
    [Decoration::FPFastMathMode, Decoration::NoContraction],
];

/// Checks each decoration by itself. Those of a group are checked on the group's targets.
pub(crate) fn check_each(cx: &Context) {
    // These are many, and on a member they have no rules of their own.
    let lays_out_member = |each: &Decorated| {
        each.member.is_some() && is!(each.kind, Decoration::{Offset | MatrixStride | ColMajor | RowMajor})
    };
    let has_rules = |each: &&Decorated| !lays_out_member(each) && cx.op_of(each.target) != Op::DecorationGroup;
    for each in cx.all_decorations().iter().filter(has_rules) {
        let _ = targets::check(cx, each).and_then(|()| values::check(cx, each));
    }
}

/// Checks the decorations of each id against each other, and the layouts that they make up.
pub(crate) fn check_together(cx: &Context) {
    for run in cx.all_decorations().chunk_by(|one, other| (one.target, one.member) == (other.target, other.member)) {
        if run.len() > 1 && may_conflict(run) {
            let _ = conflicts(cx, run);
        }
    }
    buffers::check(cx);
}

/// A quick test that clears most ids and members.
fn may_conflict(run: &[Decorated]) -> bool {
    // Decorations with high numbers share their bits with others, which only costs a closer look.
    let bit = |kind: Decoration| 1_u64 << (kind.0 % u64::BITS);
    let mut present = 0;
    let mut repeated = 0;
    for each in run {
        repeated |= present & bit(each.kind);
        present |= bit(each.kind);
    }
    repeated != 0 || OPPOSITES.iter().any(|&[one, other]| present & bit(one) != 0 && present & bit(other) != 0)
}

/// Checks the decorations of one id or member against each other.
fn conflicts(cx: &Context, run: &[Decorated]) -> Check {
    let mut seen = SmallVec::<[&Decorated; 8]>::new();
    let may_repeat = |kind| {
        is!(kind, Decoration::{
            UserSemantic | ArrayStrideIdEXT | FuncParamAttr | UserTypeGOOGLE | CacheControlLoadINTEL
                | CacheControlStoreINTEL
        })
    };
    for each in run.iter().filter(|each| !may_repeat(each.kind)) {
        let kind = each.kind;
        let target = each.describe(cx);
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
