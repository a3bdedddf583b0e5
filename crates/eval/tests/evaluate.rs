//! Values worked out from the specifications, and properties that hold for all operations.

use spirv_kit_eval::FloatFormat::{BFloat16, F16, F32, F64};
use spirv_kit_eval::Operation::{self, Core, Glsl, OpenCl};
use spirv_kit_eval::Scalar::{self, Bool, Float, Int};
use spirv_kit_eval::{Shape, Value, evaluate, evaluate_pair};
use spirv_kit_ir::grammar::{GlslOp as G, Op, OpenClOp as C};

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;

fn component(scalar: Scalar, bits: Option<u64>) -> Value {
    Value::new(Shape::scalar(scalar), [bits])
}

fn int(width: u8, number: i64) -> Value {
    component(Int(width), Some(number as u64))
}

fn matrix(columns: u8, numbers: &[f64]) -> Value {
    let shape = Shape { scalar: Float(F32), rows: numbers.len() as u8 / columns, columns };
    Value::new(shape, numbers.iter().map(|&number| shape.scalar.nearest_bits(number)))
}

fn floats(numbers: &[f64]) -> Value {
    matrix(1, numbers)
}

#[track_caller]
fn check(operation: Operation, operands: &[Value], expected: Value) {
    let result = evaluate(operation, expected.shape(), &operands.iter().collect::<Vec<_>>());
    assert_eq!(result, Some(expected), "{operation} of {operands:?}");
}

#[test]
fn integers_of_every_width() {
    for width in [8, 16, 32, 64] {
        let bits = i64::from(width);
        let least = -1 << (width - 1);
        let rows: &[(Operation, &[i64], Option<i64>)] = &[
            (Core(Op::IAdd), &[!least, 1], Some(least)),
            (Core(Op::IMul), &[-3, 5], Some(-15)),
            (Core(Op::SNegate), &[least], Some(least)),
            (Core(Op::SDiv), &[-7, 2], Some(-3)),
            (Core(Op::SDiv), &[least, -1], None),
            (Core(Op::UDiv), &[-1, 2], Some(!least)),
            (Core(Op::UMod), &[1, 0], None),
            (Core(Op::SRem), &[-7, 3], Some(-1)),
            (Core(Op::SMod), &[-7, 3], Some(2)),
            (Core(Op::SMod), &[7, -3], Some(-2)),
            (Core(Op::ShiftLeftLogical), &[1, bits - 1], Some(least)),
            (Core(Op::ShiftLeftLogical), &[1, bits], None),
            (Core(Op::ShiftRightLogical), &[least, bits - 1], Some(1)),
            (Core(Op::ShiftRightArithmetic), &[least, bits - 1], Some(-1)),
            (Core(Op::BitReverse), &[1], Some(least)),
            (Core(Op::BitCount), &[-1], Some(bits)),
            (Core(Op::BitFieldInsert), &[-1, 5, 1, 3], Some(-5)),
            (Core(Op::BitFieldInsert), &[-1, 5, 0, bits], Some(5)),
            (Core(Op::BitFieldSExtract), &[0b1100, 1, 3], Some(-2)),
            (Core(Op::BitFieldSExtract), &[-1, bits, 0], Some(0)),
            (Core(Op::BitFieldUExtract), &[-1, 1, bits], None),
            (Glsl(G::FindILsb), &[0], Some(-1)),
            (Glsl(G::FindILsb), &[12], Some(2)),
            (Glsl(G::FindSMsb), &[-1], Some(-1)),
            (Glsl(G::FindSMsb), &[-5], Some(2)),
            (Glsl(G::FindUMsb), &[-1], Some(bits - 1)),
            (Glsl(G::UMin), &[-1, 3], Some(3)),
            (Glsl(G::SClamp), &[0, 2, 1], None),
            (OpenCl(C::clz), &[1], Some(bits - 1)),
            (OpenCl(C::ctz), &[0], Some(bits)),
            (OpenCl(C::rotate), &[least + 1, bits + 1], Some(3)),
            (OpenCl(C::s_add_sat), &[least, -1], Some(least)),
            (OpenCl(C::u_mad_sat), &[-1, -1, -1], Some(-1)),
            (OpenCl(C::u_mul_hi), &[-1, -1], Some(-2)),
        ];
        for &(operation, operands, expected) in rows {
            let operands: Vec<_> = operands.iter().map(|&operand| int(width, operand)).collect();
            check(operation, &operands, component(Int(width), expected.map(|number| number as u64)));
        }
    }
}

#[test]
fn floats_of_every_format() {
    let rows: &[(Operation, &[f64], Option<f64>)] = &[
        (Core(Op::FAdd), &[-0.0, 0.0], Some(0.0)),
        (Core(Op::FMul), &[INFINITY, 0.0], Some(NAN)),
        (Core(Op::FDiv), &[-1.0, 0.0], Some(-INFINITY)),
        (Core(Op::FNegate), &[0.0], Some(-0.0)),
        (Core(Op::FRem), &[-5.5, 2.0], Some(-1.5)),
        (Core(Op::FMod), &[-5.5, 2.0], Some(0.5)),
        (Core(Op::FMod), &[2.75, 1.0], Some(0.75)),
        (Core(Op::FMod), &[1.0, 0.0], None),
        (Glsl(G::RoundEven), &[2.5], Some(2.0)),
        (OpenCl(C::round), &[2.5], Some(3.0)),
        (Glsl(G::Fract), &[-0.25], Some(0.75)),
        (Glsl(G::FMin), &[0.0, -0.0], Some(-0.0)),
        (Glsl(G::FMax), &[NAN, 1.0], None),
        (Glsl(G::NMax), &[NAN, 1.0], Some(1.0)),
        (Glsl(G::NMin), &[1.0, NAN], Some(1.0)),
        (Glsl(G::FClamp), &[0.0, 2.0, 1.0], None),
        (Glsl(G::FMix), &[2.0, 6.0, 0.25], Some(3.0)),
        (Glsl(G::SmoothStep), &[0.0, 4.0, 1.0], Some(0.15625)),
        (Glsl(G::Pow), &[-2.0, 2.0], None),
        (OpenCl(C::pow), &[-2.0, 2.0], Some(4.0)),
        (Glsl(G::Sqrt), &[-1.0], None),
        (OpenCl(C::sqrt), &[-1.0], Some(NAN)),
    ];
    for scalar in [F16, BFloat16, F32, F64].map(Float) {
        let float = |number: Option<f64>| component(scalar, number.and_then(|number| scalar.nearest_bits(number)));
        for &(operation, operands, expected) in rows {
            check(operation, &operands.iter().map(|&number| float(Some(number))).collect::<Vec<_>>(), float(expected));
        }
        check(Core(Op::FOrdNotEqual), &[float(Some(NAN)), float(Some(1.0))], component(Bool, Some(0)));
        check(Core(Op::FUnordLessThan), &[float(Some(NAN)), float(Some(1.0))], component(Bool, Some(1)));
    }
}

#[test]
fn narrow_floats_round_to_nearest_even() {
    for (scalar, infinity) in [(Float(F16), 0x7c00), (Float(BFloat16), 0x7f80)] {
        for bits in 0..infinity - 1 {
            let [low, high] = [bits, bits + 1].map(|bits| scalar.to_f64(bits).unwrap());
            let middle = low.midpoint(high);
            let rounded = [low, middle.next_down(), middle, middle.next_up()].map(|number| scalar.nearest_bits(number));
            assert_eq!(rounded, [bits, bits, bits + bits % 2, bits + 1].map(Some));
        }
        assert_eq!(scalar.nearest_bits(-1e300), Some(0x8000 | infinity));
    }
    assert_eq!(
        [1.0, 65519.0, 65520.0].map(|number| Float(F16).nearest_bits(number)),
        [0x3c00, 0x7bff, 0x7c00].map(Some)
    );
}

#[test]
fn conversions() {
    let just_over_a_tie = (1 << 60) + (1 << 36) + 1;
    check(Core(Op::ConvertUToF), &[int(64, just_over_a_tie)], floats(&[(just_over_a_tie as f32).into()]));
    check(Core(Op::ConvertSToF), &[int(8, -128)], floats(&[-128.0]));
    check(Core(Op::ConvertFToS), &[floats(&[-128.9])], int(8, -128));
    check(Core(Op::ConvertFToS), &[floats(&[128.0])], component(Int(8), None));
    check(Core(Op::ConvertFToU), &[floats(&[-1.0])], component(Int(32), None));
    check(Core(Op::SConvert), &[int(8, -2)], int(64, -2));
    check(Core(Op::UConvert), &[int(8, -2)], int(64, 254));
    check(Core(Op::QuantizeToF16), &[floats(&[1e5, -1e-6, -INFINITY])], floats(&[INFINITY, -0.0, -INFINITY]));
    check(Core(Op::Bitcast), &[floats(&[0.0, 1.0])], int(64, 0x3f80_0000 << 32));
    check(Core(Op::Bitcast), &[int(16, 0x1234)], Value::new(Shape::vector(Int(8), 2), [Some(0x34), Some(0x12)]));
    check(Glsl(G::PackSnorm4x8), &[floats(&[-2.0, 0.0, 1.0, 0.25])], int(32, 0x207f_0081));
    check(Glsl(G::UnpackHalf2x16), &[int(32, 0xc000_3c00)], floats(&[1.0, -2.0]));
}

#[test]
fn matrices_are_column_major() {
    let wide = || matrix(3, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let tall = || matrix(2, &[1.0, 3.0, 5.0, 2.0, 4.0, 6.0]);
    let square = || matrix(2, &[1.0, 2.0, 3.0, 4.0]);
    check(Core(Op::Transpose), &[wide()], tall());
    check(Core(Op::MatrixTimesVector), &[wide(), floats(&[1.0, 10.0, 100.0])], floats(&[531.0, 642.0]));
    check(Core(Op::VectorTimesMatrix), &[floats(&[1.0, 10.0]), wide()], floats(&[21.0, 43.0, 65.0]));
    check(Core(Op::MatrixTimesMatrix), &[wide(), tall()], matrix(2, &[35.0, 44.0, 44.0, 56.0]));
    check(Core(Op::OuterProduct), &[floats(&[1.0, 2.0]), floats(&[3.0, 5.0])], matrix(2, &[3.0, 6.0, 5.0, 10.0]));
    check(Glsl(G::Determinant), &[square()], floats(&[-2.0]));
    check(Glsl(G::MatrixInverse), &[square()], matrix(2, &[-2.0, 1.0, 1.5, -0.5]));
    check(Glsl(G::Cross), &[floats(&[1.0, 2.0, 3.0]), floats(&[4.0, 5.0, 6.0])], floats(&[-3.0, 6.0, -3.0]));
}

#[test]
fn an_undefined_operand_counts_only_where_it_can_change_the_result() {
    let undefined = || component(Int(32), None);
    check(Core(Op::IAdd), &[undefined(), int(32, 0)], undefined());
    check(Core(Op::BitwiseAnd), &[undefined(), int(32, 1)], undefined());
    check(Core(Op::BitwiseAnd), &[undefined(), int(32, 0)], int(32, 0));
    check(Core(Op::LogicalOr), &[component(Bool, Some(1)), component(Bool, None)], component(Bool, Some(1)));
    check(Core(Op::Select), &[component(Bool, Some(0)), undefined(), int(32, 7)], int(32, 7));
    check(Core(Op::Select), &[component(Bool, None), int(32, 6), int(32, 7)], undefined());
}

#[test]
fn pairs() {
    let rows = [
        (Core(Op::IAddCarry), vec![int(64, -1), int(64, 2)], [int(64, 1), int(64, 1)]),
        (Core(Op::ISubBorrow), vec![int(8, 1), int(8, 2)], [int(8, -1), int(8, 1)]),
        (Core(Op::SMulExtended), vec![int(32, -2), int(32, 3)], [int(32, -6), int(32, -1)]),
        (Glsl(G::ModfStruct), vec![floats(&[-2.5])], [floats(&[-0.5]), floats(&[-2.0])]),
        (Glsl(G::FrexpStruct), vec![floats(&[0.1875])], [floats(&[0.75]), int(32, -2)]),
    ];
    for (operation, operands, expected) in rows {
        let shapes = expected.each_ref().map(Value::shape);
        assert_eq!(evaluate_pair(operation, shapes, &operands.iter().collect::<Vec<_>>()), Some(expected));
    }
}

/// The folder meets ill-typed code, and relies on a defined component not changing when an undefined operand gets a
/// value.
#[test]
fn any_operands_give_no_panic_and_defined_components_are_final() {
    let mut random = fastrand::Rng::with_seed(1);
    let scalars =
        [Bool, Int(0), Int(8), Int(32), Int(32), Int(64), Int(99), Float(F16), Float(F32), Float(F32), Float(F64)];
    let sizes = [(0, 1), (1, 1), (1, 1), (1, 1), (2, 1), (3, 1), (4, 1), (16, 1), (2, 2), (4, 4), (3, 2), (200, 200)];
    let operations = (0..260).flat_map(|number| [Core(Op(number as u16)), Glsl(G(number)), OpenCl(C(number))]);
    let mut evaluated = 0;
    for operation in operations.chain([Op::SDot, Op::UDot, Op::SUDot].map(Core)) {
        for _ in 0..200 {
            let mut shape = || {
                let (rows, columns) = random.choice(sizes).unwrap();
                Shape { scalar: random.choice(scalars).unwrap(), rows, columns }
            };
            let shapes = [shape(); 3].into_iter().chain([shape()]).collect::<Vec<_>>();
            let result = *random.choice(&shapes).unwrap();
            let mut whole = Vec::new();
            let mut partial = Vec::new();
            for _ in 0..random.usize(1..=4) {
                let shape = *random.choice(&shapes).unwrap();
                let mask = shape.scalar.mask();
                let edges = [0, 1, mask, mask >> 1, !(mask >> 1), random.u64(..), random.u64(..)];
                let value = Value::new(shape, std::iter::repeat_with(|| random.choice(edges)));
                partial.push(Value::new(
                    shape,
                    value.components().map(|component| component.filter(|_| random.u8(..8) != 0)),
                ));
                whole.push(value);
            }
            evaluate_pair(operation, [result, shapes[0]], &whole.iter().collect::<Vec<_>>());
            let [whole, partial] =
                [whole, partial].map(|all| evaluate(operation, result, &all.iter().collect::<Vec<_>>()));
            assert_eq!(whole.is_some(), partial.is_some(), "{operation}");
            if let Some((whole, partial)) = whole.zip(partial) {
                assert_eq!(whole.shape(), result);
                assert!(
                    whole.components().zip(partial.components()).all(|(a, b)| b.is_none() || a == b),
                    "{operation}"
                );
                evaluated += 1;
            }
        }
    }
    assert!(evaluated > 1000, "{evaluated}");
}
