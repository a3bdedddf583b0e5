//! Conversions of the 8-bit and microscaling floats, with values from the OCP specifications.

use spirv_kit_eval::FloatFormat::{BFloat16, F32};
use spirv_kit_eval::NarrowFormat::{self, E2M1, E2M3, E3M2, E4M3, E5M2, E8M0, MxInt8};
use spirv_kit_eval::Scalar::{self, Float, Int, Narrow};
use spirv_kit_eval::{Operation, Shape, Value, evaluate};
use spirv_kit_ir::grammar::Op;

fn scalar(scalar: Scalar, bits: u64) -> Value {
    Value::new(Shape::scalar(scalar), [Some(bits)])
}

fn single(number: f32) -> Value {
    scalar(Float(F32), number.to_bits().into())
}

fn convert(value: &Value, to: Scalar) -> Option<Value> {
    evaluate(Operation::Core(Op::FConvert), Shape::scalar(to), &[value])
}

#[test]
fn the_least_and_greatest_numbers_widen_exactly() {
    let rows: [(NarrowFormat, u64, f32); 14] = [
        (E4M3, 0x01, 1.0 / 512.0),
        (E4M3, 0xfe, -448.0),
        (E5M2, 0x7b, 57344.0),
        (E5M2, 0xfc, f32::NEG_INFINITY),
        (E3M2, 0x01, 0.0625),
        (E3M2, 0x1f, 28.0),
        (E2M3, 0x01, 0.125),
        (E2M3, 0x3f, -7.5),
        (E2M1, 0x1, 0.5),
        (E2M1, 0x7, 6.0),
        (E8M0, 0x00, f32::MIN_POSITIVE / 2.0),
        (E8M0, 0x80, 2.0),
        (MxInt8, 0x7f, 127.0 / 64.0),
        (MxInt8, 0xff, -1.0 / 64.0),
    ];
    for (format, bits, number) in rows {
        assert_eq!(convert(&scalar(Narrow(format), bits), Float(F32)), Some(single(number)), "{format:?} {bits:#x}");
    }
    assert!(!convert(&scalar(Narrow(MxInt8), 0x80), Float(F32)).unwrap().is_defined());
}

#[test]
fn narrowing_rounds_to_even_and_is_unknown_out_of_range() {
    let rows: [(NarrowFormat, f32, Option<u64>); 9] = [
        (E4M3, 1.0625, Some(0x38)),
        (E4M3, 1.1875, Some(0x3a)),
        (E4M3, -0.0001, Some(0x80)),
        (E4M3, 0.0, Some(0)),
        (E4M3, 449.0, None),
        (E5M2, f32::NAN, None),
        (E2M1, 3.0, Some(0x5)),
        (E2M1, 2.5, None),
        (E8M0, 0.0, None),
    ];
    for (format, number, bits) in rows {
        let expected = bits.map(|bits| scalar(Narrow(format), bits));
        assert_eq!(convert(&single(number), Narrow(format)), expected, "{number} as {format:?}");
    }
}

#[test]
fn narrow_floats_have_no_arithmetic() {
    let one = scalar(Narrow(E4M3), 0x38);
    assert_eq!(evaluate(Operation::Core(Op::FAdd), one.shape(), &[&one, &one]), None);
}

#[test]
fn a_field_is_extracted_unless_it_passes_the_end() {
    let extract = |offset| {
        let operands = [&scalar(Int(8), 0xa7), &scalar(Int(32), offset)];
        evaluate(Operation::Core(Op::BitcastExtractEXT), Shape::scalar(Narrow(E2M1)), &operands).unwrap().component(0)
    };
    assert_eq!([0, 2, 4, 5].map(extract), [Some(0x7), Some(0x9), Some(0xa), None]);
}

#[test]
fn bfloat16_products_are_added_in_32_bits() {
    // 1 + 1/128, whose square needs more digits than bfloat16 has.
    let factor = scalar(Float(BFloat16), 0x3f81);
    let sum =
        evaluate(Operation::Core(Op::BFloat16MulAddQCOM), Shape::scalar(Float(F32)), &[&factor, &factor, &single(1.0)]);
    assert_eq!(sum, Some(single(2.0 + 1.0 / 64.0 + 1.0 / 16384.0)));
}
