//! Functions of integers, for any width.
//!
//! No shift here is by the whole width or more, which languages leave undefined.

use spirv_kit_grammar::{AmdTrinaryMinMaxOp, ExtInstSet, GlslOp, Op};

use super::Outcome;
use super::term::{Term, function};
use crate::tree::{Base, Kind, Number};

pub(super) fn replace<'w>(kind: Kind, args: &[Term<'w>], result: Option<Number>) -> Option<Outcome<'w>> {
    let value = match (kind, args) {
        (Kind::Op(Op::SRem), &[a, b]) => remainder(a, b),
        (Kind::Op(Op::SMod), &[a, b]) => function("spvSMod", [a, b], |[a, b]| modulo(a, b)),
        (Kind::Op(Op::IAddCarry), &[a, b]) => {
            let sum = a + b;
            return Some(Outcome::Two(sum, sum.less(a).to(a.number())));
        }
        (Kind::Op(Op::ISubBorrow), &[a, b]) => return Some(Outcome::Two(a - b, a.less(b).to(a.number()))),
        (Kind::Op(Op::UMulExtended | Op::SMulExtended), &[a, b]) => {
            return Some(Outcome::Two(unsigned(a) * unsigned(b), upper_product(a, b)));
        }
        (Kind::Op(Op::BitFieldInsert), &[base, insert, offset, count]) => {
            let args = [widened(unsigned(base)), widened(unsigned(insert)), amount(offset, base), amount(count, base)];
            function("spvBitFieldInsert", args, insert_field)
        }
        (Kind::Op(Op::BitFieldUExtract | Op::BitFieldSExtract), &[base, offset, count]) => {
            function("spvBitFieldExtract", [widened(base), amount(offset, base), amount(count, base)], extract_field)
        }
        (Kind::Op(Op::BitCount), &[a]) => count_bits(widened(unsigned(a))),
        (Kind::Op(Op::BitReverse), &[a]) => {
            let wide = widened(unsigned(a));
            let reversed = function("spvBitReverse", [wide], |[a]| reverse_bits(a));
            if wide.width() == a.width() { reversed } else { reversed >> (wide.width() - a.width()) }
        }
        (Kind::Glsl(GlslOp::FindILsb), &[a]) => function("spvFindLsb", [widened(unsigned(a))], |[a]| lowest_bit(a)),
        (Kind::Glsl(GlslOp::FindUMsb), &[a]) => highest_bit(widened(a)),
        (Kind::Glsl(GlslOp::FindSMsb), &[a]) => highest_bit(widened(unsigned(a ^ (a >> (a.width() - 1))))),
        (Kind::Op(op), &[a, b, ..]) if is_dot(op) => {
            let sum = dot(op, a, b, result?);
            let accumulates = matches!(op, Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat);
            if accumulates { saturating_sum(sum, args.get(2)?.to(sum.number())) } else { sum }
        }
        (Kind::Ext(ExtInstSet::AmdTrinaryMinMax, number), &[a, b, c]) => {
            of_three(AmdTrinaryMinMaxOp(number), [a, b, c])
        }
        _ => return None,
    };
    Some(Outcome::One(value))
}

fn unsigned(a: Term<'_>) -> Term<'_> {
    a.with_sign(Base::Uint)
}

/// With at least 32 bits, extended by its own signedness.
fn widened(a: Term<'_>) -> Term<'_> {
    a.to(Number { bits: a.number().bits.max(32), ..a.number() })
}

/// An offset or a count, in the unsigned type in which a field of `base` is worked on.
fn amount<'w>(scalar: Term<'w>, base: Term<'w>) -> Term<'w> {
    unsigned(scalar).to(Number::scalar(Base::Uint, base.number().bits.max(32)))
}

/// `%` is not defined for negative operands in any of the targets.
fn remainder<'w>(a: Term<'w>, b: Term<'w>) -> Term<'w> {
    a - b * (a / b)
}

fn modulo<'w>(a: Term<'w>, b: Term<'w>) -> Term<'w> {
    let rest = remainder(a, b).named("rest");
    let has_other_sign = rest.differs_from(0).and(rest.less(0).differs_from(b.less(0)));
    has_other_sign.select(rest + b, rest)
}

/// The upper half of the whole product, for the operands' signedness.
fn upper_product<'w>(a: Term<'w>, b: Term<'w>) -> Term<'w> {
    if a.width() < 32 {
        return ((widened(a) * widened(b)) >> a.width()).to(a.number());
    }
    let upper = function("spvMulHigh", [unsigned(a), unsigned(b)], |[a, b]| {
        let half = a.width() / 2;
        let low_half = u64::MAX >> (64 - half);
        let lower = ((a >> half) * (b & low_half) + (((a & low_half) * (b & low_half)) >> half)).named("lower");
        let upper = ((a & low_half) * (b >> half) + (lower & low_half)).named("upper");
        (a >> half) * (b >> half) + (lower >> half) + (upper >> half)
    });
    if a.number().base == Base::Uint {
        return upper;
    }
    // As unsigned, a negative factor is too large by 2^width, which adds the other factor to the upper half.
    let excess = |factor: Term<'w>, other: Term<'w>| unsigned((factor >> (factor.width() - 1)) & other);
    upper - excess(a, b) - excess(b, a)
}

/// The lowest `count` bits.
fn low_bits(count: Term<'_>) -> Term<'_> {
    let last = count.width() - 1;
    count.greater(last).select(count.like(u64::MAX), (count.like(1) << (count & last)) - 1)
}

fn insert_field([base, insert, offset, count]: [Term<'_>; 4]) -> Term<'_> {
    // An empty field may start at the width.
    let shift = (offset & (offset.width() - 1)).named("shift");
    let mask = (low_bits(count) << shift).named("mask");
    (base & !mask) | ((insert << shift) & mask)
}

/// Extends by the signedness of `base`.
fn extract_field([base, offset, count]: [Term<'_>; 3]) -> Term<'_> {
    let mask = low_bits(count).named("mask");
    let field = (unsigned(base) >> (offset & (offset.width() - 1))) & mask;
    if base.number().base == Base::Uint {
        return field;
    }
    // Flipping the field's top bit, and then taking it away, copies it upwards.
    let top = (mask ^ (mask >> 1)).named("top");
    ((field ^ top) - top).with_sign(Base::Int)
}

/// The lower half of each group of `2 * run` bits: 0x55.., 0x33.., 0x0F.. and so on.
fn alternating(run: u64) -> u64 {
    u64::MAX / ((1 << run) + 1)
}

fn count_bits(a: Term<'_>) -> Term<'_> {
    function("spvBitCount", [a], |[a]| {
        let pairs = (a - ((a >> 1) & alternating(1))).named("pairs");
        let nibbles = ((pairs & alternating(2)) + ((pairs >> 2) & alternating(2))).named("nibbles");
        let bytes = (nibbles + (nibbles >> 4)) & alternating(4);
        // The product sums all the bytes in its top one.
        (bytes * (u64::MAX / 0xFF)) >> (a.width() - 8)
    })
}

/// The powers of two below the width of `a`.
fn runs(a: Term<'_>) -> impl Iterator<Item = u64> + use<> {
    (0..a.width().ilog2()).map(|exponent| 1 << exponent)
}

fn reverse_bits(a: Term<'_>) -> Term<'_> {
    runs(a).fold(a, |bits, run| (((bits >> run) & alternating(run)) | ((bits & alternating(run)) << run)).named("bits"))
}

fn lowest_bit(a: Term<'_>) -> Term<'_> {
    highest_bit(a & (a.like(0) - a))
}

/// A signed position, so that the -1 for "none" survives any conversion.
fn highest_bit(a: Term<'_>) -> Term<'_> {
    function("spvFindMsb", [a], |[a]| {
        let with_all_below = runs(a).fold(a, |bits, run| (bits | (bits >> run)).named("bits"));
        count_bits(with_all_below).with_sign(Base::Int) - 1
    })
}

fn is_dot(op: Op) -> bool {
    matches!(op, Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat)
}

/// The dot product, with the width of `result` and the signedness of the first operand.
fn dot<'w>(op: Op, a: Term<'w>, b: Term<'w>, result: Number) -> Term<'w> {
    let first = if matches!(op, Op::UDot | Op::UDotAccSat) { Base::Uint } else { Base::Int };
    let second = if matches!(op, Op::SDot | Op::SDotAccSat) { Base::Int } else { Base::Uint };
    let extended = |operand: Term<'w>, base| {
        let components = if operand.number().is_scalar() {
            super::packing::fields(operand, 4, base)
        } else {
            operand.with_sign(base)
        };
        components.to(result.with_base(first))
    };
    (extended(a, first) * extended(b, second)).reduce(|sum, product| sum + product)
}

fn saturating_sum<'w>(a: Term<'w>, b: Term<'w>) -> Term<'w> {
    function("spvAddSaturated", [a, b], |[a, b]| {
        if a.number().base == Base::Uint {
            return a + b.min(!a);
        }
        let sum = (unsigned(a) + unsigned(b)).with_sign(Base::Int).named("sum");
        let has_overflowed = ((a ^ sum) & (b ^ sum)).less(0);
        let limit = (a >> (a.width() - 1)) ^ (u64::MAX >> (65 - a.width()));
        has_overflowed.select(limit, sum)
    })
}

fn of_three(op: AmdTrinaryMinMaxOp, operands: [Term<'_>; 3]) -> Term<'_> {
    use AmdTrinaryMinMaxOp as Of;
    let is_unsigned = matches!(op, Of::UMin3AMD | Of::UMax3AMD | Of::UMid3AMD);
    let [a, b, c] = operands.map(|operand| operand.with_sign(if is_unsigned { Base::Uint } else { Base::Int }));
    match op {
        Of::FMin3AMD | Of::UMin3AMD | Of::SMin3AMD => a.min(b).min(c),
        Of::FMax3AMD | Of::UMax3AMD | Of::SMax3AMD => a.max(b).max(c),
        _ => c.max(a.min(b)).min(a.max(b)),
    }
}
