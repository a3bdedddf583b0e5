//! Normalized numbers in the fields of a word.

use spirv_kit_grammar::GlslOp;

use super::term::{Term, function};
use crate::tree::{Base, Kind, Number};

pub(super) fn replace<'w>(kind: Kind, args: &[Term<'w>]) -> Option<Term<'w>> {
    let (Kind::Glsl(op), &[a]) = (kind, args) else { return None };
    Some(match op {
        GlslOp::PackUnorm2x16 => function("spvPackUnorm2x16", [a], |[a]| pack(a, 2, Base::Uint)),
        GlslOp::PackSnorm2x16 => function("spvPackSnorm2x16", [a], |[a]| pack(a, 2, Base::Int)),
        GlslOp::PackUnorm4x8 => function("spvPackUnorm4x8", [a], |[a]| pack(a, 4, Base::Uint)),
        GlslOp::PackSnorm4x8 => function("spvPackSnorm4x8", [a], |[a]| pack(a, 4, Base::Int)),
        GlslOp::UnpackUnorm2x16 => function("spvUnpackUnorm2x16", [a], |[a]| unpack(a, 2, Base::Uint)),
        GlslOp::UnpackSnorm2x16 => function("spvUnpackSnorm2x16", [a], |[a]| unpack(a, 2, Base::Int)),
        GlslOp::UnpackUnorm4x8 => function("spvUnpackUnorm4x8", [a], |[a]| unpack(a, 4, Base::Uint)),
        GlslOp::UnpackSnorm4x8 => function("spvUnpackSnorm4x8", [a], |[a]| unpack(a, 4, Base::Int)),
        _ => return None,
    })
}

fn field_width(count: u8) -> u64 {
    32 / u64::from(count)
}

/// The value of a field that stands for 1.0.
fn scale(count: u8, base: Base) -> f64 {
    let magnitude_width = field_width(count) - u64::from(base == Base::Int);
    f64::from((1_u32 << magnitude_width) - 1)
}

/// The vector of a word's `count` fields, the lowest first, each extended to 32 bits by the signedness `base`.
pub(super) fn fields(word: Term<'_>, count: u8, base: Base) -> Term<'_> {
    let width = field_width(count);
    let word = word.with_sign(Base::Uint);
    let at_top = word.compose(count, |index| match width * u64::from(count - 1 - index) {
        0 => word,
        above => word << above,
    });
    at_top.with_sign(base) >> (32 - width)
}

fn unpack(word: Term<'_>, count: u8, base: Base) -> Term<'_> {
    let values = fields(word, count, base).to(Number::FLOAT) / scale(count, base);
    // A signed field has one value below -1.0.
    if base == Base::Int { values.max(-1.0) } else { values }
}

fn pack(values: Term<'_>, count: u8, base: Base) -> Term<'_> {
    let width = field_width(count);
    let clamped = values.max(if base == Base::Int { -1.0 } else { 0.0 }).min(1.0);
    let integers = (clamped * scale(count, base)).round().to(Number::scalar(base, 32));
    let fields = (integers.with_sign(Base::Uint) & ((1 << width) - 1)).named("fields");
    (1..count).fold(fields.part(0), |word, index| word | (fields.part(index) << (width * u64::from(index))))
}
