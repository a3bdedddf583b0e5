//! Conversions, bit casts, and packing.

use spirv_kit_ir::grammar::{GlslOp as G, Op};

use crate::Operation::{self, Core, Glsl};
use crate::Scalar::{Bool, Float, Int, Narrow};
use crate::{Call, FloatFormat, NarrowFormat, Shape, Value};

pub(crate) fn evaluate(operation: Operation, call: Call<'_>) -> Option<Value> {
    if operation == Core(Op::BitcastExtractEXT) {
        return extract_bits(call);
    }
    let [operand] = call.operands()?;
    let from = operand.shape().scalar;
    let to = call.result.scalar;
    let signed_range = || (!i128::from(to.mask() >> 1), i128::from(to.mask() >> 1));
    let truncate = |(least, greatest): (i128, i128)| {
        call.componentwise(|[a]| {
            let whole = from.to_f64(a).filter(|number| number.is_finite())? as i128;
            (least..=greatest).contains(&whole).then_some(whole as u64)
        })
    };
    match (operation, from, to) {
        (Core(Op::UConvert), Int(_), Int(_)) => call.componentwise(|[a]| Some(a)),
        (Core(Op::SConvert), Int(_), Int(_)) => call.componentwise(|[a]| Some(from.to_i64(a) as u64)),
        (Core(Op::SatConvertUToS), Int(_), Int(_)) => call.componentwise(|[a]| Some(a.min(to.mask() >> 1))),
        (Core(Op::SatConvertSToU), Int(_), Int(_)) => {
            call.componentwise(|[a]| Some((from.to_i64(a).max(0) as u64).min(to.mask())))
        }
        (Core(Op::FConvert), Float(from), Float(to)) => call.componentwise(|[a]| Some(to.encode(from.decode(a)))),
        (Core(Op::FConvert), Narrow(from), Float(to)) => call.componentwise(|[a]| {
            // Vulkan gives no meaning to -2, which has no positive counterpart.
            let is_defined = from != NarrowFormat::MxInt8 || a != 0x80;
            is_defined.then(|| to.encode(from.decode(a)))
        }),
        (Core(Op::FConvert), Float(_) | Narrow(_), Narrow(to)) => to_narrow(call, to, |a| from.to_f64(a)),
        (Core(Op::ConvertUToF), Int(_), Narrow(to)) => to_narrow(call, to, |a| Some(a as f64)),
        (Core(Op::ConvertSToF), Int(_), Narrow(to)) => to_narrow(call, to, |a| Some(from.to_i64(a) as f64)),
        (Core(Op::ConvertFToU), Float(_) | Narrow(_), Int(_)) => truncate((0, to.mask().into())),
        (Core(Op::ConvertFToS), Float(_) | Narrow(_), Int(_)) => truncate(signed_range()),
        (Core(Op::ConvertUToF), Int(_), Float(to)) => call.componentwise(|[a]| Some(nearest_float(to, a))),
        (Core(Op::ConvertSToF), Int(_), Float(to)) => call.componentwise(|[a]| {
            let a = from.to_i64(a);
            Some(nearest_float(to, a.unsigned_abs()) | if a < 0 { to.sign_bit() } else { 0 })
        }),
        (_, Bool, _) | (_, _, Bool) => None,
        (Core(Op::Bitcast) | Glsl(G::PackDouble2x32 | G::UnpackDouble2x32), ..) => bitcast(operand, call.result),

        (Glsl(G::PackUnorm4x8), Float(_), Int(32)) => pack(operand, call.result, 4, normalized(0.0, 255.0)),
        (Glsl(G::PackSnorm4x8), Float(_), Int(32)) => pack(operand, call.result, 4, normalized(-1.0, 127.0)),
        (Glsl(G::PackUnorm2x16), Float(_), Int(32)) => pack(operand, call.result, 2, normalized(0.0, 65535.0)),
        (Glsl(G::PackSnorm2x16), Float(_), Int(32)) => pack(operand, call.result, 2, normalized(-1.0, 32767.0)),
        (Glsl(G::PackHalf2x16), Float(_), Int(32)) => {
            pack(operand, call.result, 2, |a| Some(FloatFormat::F16.encode(a)))
        }
        (Glsl(G::UnpackUnorm4x8), Int(32), Float(_)) => unpack(call, 4, |a| a as f64 / 255.0),
        (Glsl(G::UnpackSnorm4x8), Int(32), Float(_)) => unpack(call, 4, |a| f64::from(a as i8).max(-127.0) / 127.0),
        (Glsl(G::UnpackUnorm2x16), Int(32), Float(_)) => unpack(call, 2, |a| a as f64 / 65535.0),
        (Glsl(G::UnpackSnorm2x16), Int(32), Float(_)) => unpack(call, 2, |a| (f64::from(a as i16) / 32767.0).max(-1.0)),
        (Glsl(G::UnpackHalf2x16), Int(32), Float(_)) => unpack(call, 2, |a| FloatFormat::F16.decode(a)),
        _ => None,
    }
}

/// A conversion to a narrow float is known only inside its range, and only for the formats whose rounding SPIR-V
/// defines. To the others, only a number that they hold is converted.
fn to_narrow(call: Call<'_>, format: NarrowFormat, number_of: impl Fn(u64) -> Option<f64>) -> Option<Value> {
    let [operand] = call.operands()?;
    let rounds = matches!(format, NarrowFormat::E4M3 | NarrowFormat::E5M2);
    let convert = |bits: u64| {
        let number = number_of(bits)?;
        format.encode(number).filter(|&nearest| rounds || format.decode(nearest) == number)
    };
    let is_known = operand.components().flatten().all(|bits| convert(bits).is_some());
    call.componentwise(|[bits]| convert(bits)).filter(|_| is_known)
}

/// `OpBitcastExtractEXT`: a field of each component, at one offset for all.
fn extract_bits(call: Call<'_>) -> Option<Value> {
    let [base, offset] = call.operands()?;
    offset.shape().scalar.integer()?;
    let last_offset = base.shape().scalar.width().checked_sub(call.result.scalar.width())?;
    let offset = offset.component(0).filter(|&offset| offset <= last_offset.into());
    Call { operands: &[base], ..call }.componentwise(|[bits]| Some(bits >> offset?))
}

fn nearest_float(format: FloatFormat, whole: u64) -> u64 {
    // The bits that `f64` would round away become one sticky bit, so that only the second rounding counts.
    let would_round_twice = format != FloatFormat::F64 && whole >> 53 != 0 && whole & 0x7ff != 0;
    format.encode(if would_round_twice { whole & !0x7ff | 0x800 } else { whole } as f64)
}

/// The same bits in components of another width, the first component lowest.
fn bitcast(value: &Value, result: Shape) -> Option<Value> {
    let from = value.shape().scalar.width() as usize;
    let to = result.scalar.width() as usize;
    let piece = from.min(to);
    let component = |index: usize| {
        (0..to).step_by(piece).try_fold(0, |bits, shift| {
            let position = index * to + shift;
            Some(bits | value.component(position / from)? >> (position % from) << shift)
        })
    };
    let fits = from * value.shape().len() == to * result.len() && from.max(to).is_multiple_of(piece);
    fits.then(|| Value::new(result, (0..result.len()).map(component)))
}

fn normalized(least: f64, scale: f64) -> impl Fn(f64) -> Option<u64> {
    move |a| (!a.is_nan()).then(|| FloatFormat::F32.round(a.clamp(least, 1.0) * scale).round_ties_even() as i64 as u64)
}

fn pack(vector: &Value, result: Shape, count: u8, encode: impl Fn(f64) -> Option<u64>) -> Option<Value> {
    let fields = (0..count.into()).map(|index| encode(vector.number(index)?));
    let fields = Value::new(Shape::vector(Int(32 / count), count), fields);
    bitcast(&fields, result).filter(|_| vector.shape().len() == usize::from(count))
}

fn unpack(call: Call<'_>, count: u8, decode: impl Fn(u64) -> f64) -> Option<Value> {
    let fields = bitcast(call.operands.first()?, Shape::vector(Int(32 / count), count))?;
    Call { operands: &[&fields], ..call }.componentwise(|[field]| call.result.scalar.nearest_bits(decode(field)))
}
