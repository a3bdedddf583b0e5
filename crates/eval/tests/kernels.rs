//! Kernels against `evaluate`, rounding in a direction, and sums of products.

use spirv_kit_eval::Operation::{self, Core, Glsl};
use spirv_kit_eval::{FloatFormat, Kernel, MultiplyAdd, NarrowFormat, Rounding, Scalar, Shape, Value, evaluate};
use spirv_kit_ir::grammar::{CooperativeMatrixOperands as Flags, FPRoundingMode as Mode, GlslOp, Op};

const F16: Scalar = Scalar::Float(FloatFormat::F16);
const F32: Scalar = Scalar::Float(FloatFormat::F32);
const F64: Scalar = Scalar::Float(FloatFormat::F64);
const BYTE: Scalar = Scalar::Int(8);
const INT: Scalar = Scalar::Int(32);

#[test]
fn a_kernel_gives_what_evaluate_gives() {
    let scalars = [Scalar::Bool, BYTE, INT, Scalar::Int(64), F16, Scalar::Float(FloatFormat::BFloat16), F32, F64];
    let operations = (100..210).map(|number| Core(Op(number))).chain((1..82).map(|number| Glsl(GlslOp(number))));
    let mut random = fastrand::Rng::with_seed(1);
    let mut direct = 0;
    for operation in operations {
        for (from, to) in scalars.into_iter().flat_map(|from| scalars.map(|to| (from, to))) {
            for operands in [&[from][..], &[from, from], &[from, to, to]] {
                let kernel = Kernel::new(operation, operands, to, Rounding::default());
                let Some(kernel) = kernel.filter(Kernel::is_direct) else { continue };
                direct += 1;
                for _ in 0..100 {
                    let mut bits = [0; 3];
                    for (bits, scalar) in bits.iter_mut().zip(operands) {
                        *bits = random.u64(..).checked_shr(random.u32(..70) * u32::from(random.bool())).unwrap_or(0)
                            & scalar.mask();
                    }
                    let values = Vec::from_iter(
                        operands
                            .iter()
                            .zip(bits)
                            .map(|(&scalar, bits)| Value::new(Shape::scalar(scalar), [Some(bits)])),
                    );
                    let expected = evaluate(operation, Shape::scalar(to), &Vec::from_iter(&values)).unwrap();
                    assert_eq!(
                        kernel.apply(bits[0], bits[1], bits[2]),
                        expected.component(0),
                        "{operation} {values:?}"
                    );
                }
            }
        }
    }
    assert!(direct > 150, "{direct}");
}

#[test]
fn only_some_results_are_defined_where_an_operand_is_not() {
    let with_zero = |op| {
        Kernel::new(Core(op), &[INT, INT], INT, Rounding::default()).unwrap().apply_to_undefined([Some(0), None, None])
    };
    assert_eq!(with_zero(Op::IMul), Some(0));
    assert_eq!(with_zero(Op::IAdd), None);
}

fn rounded(operation: Operation, operands: &[(Scalar, u64)], to: Scalar, rounding: Rounding) -> Option<u64> {
    let scalars = Vec::from_iter(operands.iter().map(|&(scalar, _)| scalar));
    Kernel::new(operation, &scalars, to, rounding).unwrap().apply(operands[0].1, operands[operands.len() - 1].1, 0)
}

fn float(scalar: Scalar, number: f64) -> (Scalar, u64) {
    (scalar, scalar.nearest_bits(number).unwrap())
}

#[test]
fn floats_round_in_the_stated_direction() {
    let step = 1.0 / 1024.0;
    let next_double = 1.0 + f64::EPSILON;
    // The results towards zero, upwards and downwards.
    for (op, operands, to, expected) in [
        (Op::FConvert, vec![float(F32, 1.0009)], F16, [1.0, 1.0 + step, 1.0]),
        (Op::FConvert, vec![float(F32, -1.0001)], F16, [-1.0, -1.0, -1.0 - step]),
        (Op::FConvert, vec![float(F32, 1e9)], F16, [65504.0, f64::INFINITY, 65504.0]),
        (Op::FConvert, vec![float(F32, 0.5)], F16, [0.5; 3]),
        (Op::ConvertUToF, vec![(INT, 16_777_219)], F32, [16_777_218.0, 16_777_220.0, 16_777_218.0]),
        (Op::FAdd, vec![float(F64, 1.0), float(F64, 1e-30)], F64, [1.0, next_double, 1.0]),
        (Op::FSub, vec![float(F16, 1.0), float(F16, 1e-5)], F16, [1.0 - step / 2.0, 1.0, 1.0 - step / 2.0]),
        (Op::FMul, vec![float(F64, 1e300); 2], F64, [f64::MAX, f64::INFINITY, f64::MAX]),
        (Op::FMul, vec![float(F16, 1.0 + step); 2], F16, [1.0 + 2.0 * step, 1.0 + 3.0 * step, 1.0 + 2.0 * step]),
    ] {
        let found = [Mode::RTZ, Mode::RTP, Mode::RTN].map(|mode| {
            to.to_f64(rounded(Core(op), &operands, to, Rounding { mode: Some(mode), saturates: false }).unwrap())
                .unwrap()
        });
        assert_eq!(found, expected, "{op} {operands:?}");
    }
}

#[test]
fn conversions_saturate() {
    let saturating = Rounding { mode: None, saturates: true };
    let upwards = Rounding { mode: Some(Mode::RTP), saturates: false };
    for (op, operand, to, rounding, expected) in [
        (Op::ConvertFToS, float(F32, -300.0), BYTE, saturating, Some(0x80)),
        (Op::ConvertFToU, float(F32, f64::NAN), BYTE, saturating, Some(0)),
        (Op::ConvertFToU, float(F32, 2.25), BYTE, upwards, Some(3)),
        (Op::ConvertFToU, float(F32, 255.5), BYTE, upwards, None),
        (Op::UConvert, (INT, 300), BYTE, saturating, Some(255)),
        (Op::FConvert, float(F32, 1000.0), Scalar::Narrow(NarrowFormat::E4M3), saturating, Some(0x7e)),
        (Op::FConvert, float(F32, -1e9), Scalar::Narrow(NarrowFormat::E5M2), saturating, Some(0xfb)),
    ] {
        assert_eq!(rounded(Core(op), &[operand], to, rounding), expected, "{op} {operand:?}");
    }
    assert!(Kernel::new(Glsl(GlslOp::Sin), &[F32], F32, upwards).is_none());
}

#[test]
fn dot_products_accumulate_and_saturate() {
    let int = |bits| Value::new(Shape::scalar(INT), [Some(bits)]);
    // The bytes are -1 or 255 and 2, and -2 or 254 and 3.
    for (op, accumulator, expected) in [
        (Op::SDotAccSat, 10, 18),
        (Op::SUDotAccSat, 300, 52),
        (Op::UDotAccSat, 0, 255 * 254 + 6),
        (Op::SDotAccSat, 0x7fff_fffe, 0x7fff_ffff),
        (Op::UDotAccSat, 0xffff_fffe, 0xffff_ffff),
    ] {
        let found = evaluate(Core(op), Shape::scalar(INT), &[&int(0x02ff), &int(0x03fe), &int(accumulator)]);
        assert_eq!(found, Some(int(expected)), "{op}");
    }
    let mixed = MultiplyAdd { scalars: [F16, F16, F32, F32], flags: Flags(0) };
    let factors = [[3.0, 0.5], [2.0, 4.0]].map(|pair| Some(pair.map(|number| float(F16, number).1)));
    assert_eq!(mixed.apply(factors.into_iter(), float(F32, 1.0).1), Some(float(F32, 10.5).1));
}
