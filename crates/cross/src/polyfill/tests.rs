//! Each polyfill computes what `eval` says of the instruction that it replaces.

use fastrand::Rng;
use spirv_kit_eval::{FloatFormat, Operation, Scalar, Shape, Value, evaluate, evaluate_pair};
use spirv_kit_grammar::{ExecutionModel, GlslOp as G, Op, Version};
use spirv_kit_ir::{Entity, Inst, Module};

use super::*;
use crate::tree::{Base, BinaryOp, Bits, EntryPoint, Member, StructDef, UnaryOp, Var};

/// The bits of each component, column by column.
type Components = Vec<u64>;

fn shape(number: Number) -> Shape {
    let scalar = match (number.base, number.bits) {
        (Base::Bool, _) => Scalar::Bool,
        (Base::Float, 32) => Scalar::Float(FloatFormat::F32),
        (Base::Float, _) => Scalar::Float(FloatFormat::F64),
        (_, bits) => Scalar::Int(bits),
    };
    Shape { columns: number.columns, ..Shape::vector(scalar, number.components) }
}

fn value(number: Number, components: &[u64]) -> Value {
    Value::new(shape(number), components.iter().cycle().take(shape(number).len()).map(|&bits| Some(bits)))
}

fn binary_op(op: BinaryOp, base: Base) -> Op {
    let [float, signed, unsigned] = match op {
        BinaryOp::Add => [Op::FAdd, Op::IAdd, Op::IAdd],
        BinaryOp::Sub => [Op::FSub, Op::ISub, Op::ISub],
        BinaryOp::Mul => [Op::FMul, Op::IMul, Op::IMul],
        BinaryOp::Div => [Op::FDiv, Op::SDiv, Op::UDiv],
        BinaryOp::ShiftLeft => [Op::ShiftLeftLogical; 3],
        BinaryOp::ShiftRight => [Op::Nop, Op::ShiftRightArithmetic, Op::ShiftRightLogical],
        BinaryOp::Less => [Op::FOrdLessThan, Op::SLessThan, Op::ULessThan],
        BinaryOp::Greater => [Op::FOrdGreaterThan, Op::SGreaterThan, Op::UGreaterThan],
        BinaryOp::Equal => [Op::FOrdEqual, Op::IEqual, Op::IEqual],
        BinaryOp::NotEqual if base == Base::Bool => [Op::LogicalNotEqual; 3],
        BinaryOp::NotEqual => [Op::FUnordNotEqual, Op::INotEqual, Op::INotEqual],
        BinaryOp::BitAnd => [Op::BitwiseAnd; 3],
        BinaryOp::BitOr => [Op::BitwiseOr; 3],
        BinaryOp::BitXor => [Op::BitwiseXor; 3],
        BinaryOp::And => [Op::LogicalAnd; 3],
        BinaryOp::Or => [Op::LogicalOr; 3],
        _ => panic!("no polyfill uses {op:?}"),
    };
    match base {
        Base::Float => float,
        Base::Int => signed,
        _ => unsigned,
    }
}

/// Runs the little that polyfills are made of. `None` is an undefined component.
struct Machine<'p, 'm> {
    program: &'p Program<'m>,
    variables: HashMap<Var, Vec<Option<u64>>>,
}

impl Machine<'_, '_> {
    fn call(&mut self, function: Func) -> Vec<Option<u64>> {
        for stmt in &self.program[function].body {
            match *stmt {
                Stmt::Store { place, value } => {
                    let value = self.run(value);
                    self.variables.insert(self.program.as_variable(place).unwrap(), value);
                }
                Stmt::Return(Some(value)) => return self.run(value),
                _ => panic!("{stmt:?}"),
            }
        }
        panic!("the function does not return");
    }

    fn run(&mut self, expr: Expr) -> Vec<Option<u64>> {
        let program = self.program;
        let args = program.args(expr);
        let operands = Vec::from_iter(args.iter().map(|&arg| self.run(arg)));
        let result = program.number_of(expr);
        let first = args.first().map_or(result, |&arg| program.number_of(arg));
        let operation = match program[expr].kind {
            Kind::Literal(Bits(bits)) => return vec![Some(bits)],
            Kind::Var(var) => return self.variables[&var].clone(),
            Kind::Load => return operands[0].clone(),
            Kind::Construct if program.is_aggregate(program[expr].ty) => return operands.concat(),
            Kind::Construct => return operands.concat().into_iter().cycle().take(shape(result).len()).collect(),
            Kind::Swizzle(picked) => {
                return picked.as_slice().iter().map(|&index| operands[0][usize::from(index)]).collect();
            }
            Kind::Index => {
                return operands[0]
                    .chunks(result.components.into())
                    .nth(operands[1][0].unwrap() as usize)
                    .unwrap()
                    .into();
            }
            Kind::Ternary => return operands[if operands[0][0].unwrap() != 0 { 1 } else { 2 }].clone(),
            Kind::Call(function) => {
                self.variables.extend(program[function].parameters.iter().copied().zip(operands));
                return self.call(function);
            }
            Kind::Convert if first.base == Base::Bool => {
                let one = if result.base == Base::Float { float_bits(result, 1.0) } else { 1 };
                return operands[0].iter().map(|bit| bit.map(|bit| bit * one)).collect();
            }
            Kind::Convert => Operation::Core(match (first.base, result.base) {
                _ if first.converts_exactly_to(result) => return operands[0].clone(),
                (Base::Float, Base::Float) => Op::FConvert,
                (Base::Float, Base::Int) => Op::ConvertFToS,
                (Base::Float, _) => Op::ConvertFToU,
                (Base::Int, Base::Float) => Op::ConvertSToF,
                (_, Base::Float) => Op::ConvertUToF,
                (Base::Int, _) => Op::SConvert,
                _ => Op::UConvert,
            }),
            Kind::Unary(UnaryOp::Negate) => Operation::Core(Op::FNegate),
            Kind::Unary(_) => Operation::Core(Op::Not),
            Kind::Binary(_) if first.is_matrix() => Operation::Core(Op::MatrixTimesScalar),
            Kind::Binary(op) => Operation::Core(binary_op(op, first.base)),
            Kind::Op(op) => Operation::Core(op),
            Kind::Glsl(op) => Operation::Glsl(op),
            other => panic!("{other:?}"),
        };
        let values = args.iter().zip(operands).map(|(&arg, bits)| Value::new(shape(program.number_of(arg)), bits));
        let values = Vec::from_iter(values);
        let computed = evaluate(operation, shape(result), &Vec::from_iter(&values));
        computed.unwrap_or_else(|| panic!("{operation:?} does not fit its operands")).components().collect()
    }
}

fn float_bits(number: Number, value: f64) -> u64 {
    if number.bits == 32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

fn as_float(number: Number, bits: u64) -> f64 {
    if number.bits == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// What the polyfill of an instruction gives. Two results are a struct.
fn polyfilled(kind: Kind, results: &[Number], operands: &[(Number, Components)]) -> Vec<Option<u64>> {
    let module = Module::new(Version::V1_3);
    let stage = ExecutionModel::Fragment;
    let entry =
        EntryPoint { function: Func::new(0), stage, origin: Inst::new(0), modes: Vec::new(), workgroup_size: None };
    let mut program = Program::new(&module, entry);
    let types = Vec::from_iter(results.iter().map(|&result| program.intern(result)));
    let members = types.iter().map(|&ty| Member { ty, ..Member::default() }).collect();
    let result =
        if let [only] = types[..] { only } else { program.add_struct(StructDef { members, ..StructDef::default() }) };

    let mut variables = HashMap::default();
    let mut args = Args::new();
    for (number, components) in operands {
        let ty = program.intern(*number);
        let parameter = program.add_variable(ty, Storage::Parameter);
        variables.insert(parameter, value(*number, components).components().collect());
        args.push(program.read(parameter));
    }
    let instruction = program.add(kind, result, &args);
    program.instructions.push(instruction);
    program.functions.push(Function { result, body: vec![Stmt::Return(Some(instruction))], ..Function::default() });
    program.call_order.push(Func::new(0));

    Polyfill { missing: Missing::all(), float_tests: FloatTests::ByBits }.replace_all(&mut program).unwrap();
    program.verify().unwrap();
    assert!(
        !matches!(program[Func::new(0)].body[..], [Stmt::Return(Some(kept))] if kept == instruction),
        "{kind:?} is kept"
    );
    Machine { program: &program, variables }.call(Func::new(0))
}

/// Compares the two on random operands. Floats may differ by `tolerance` times their size, or that much around zero.
fn check(
    kind: Kind,
    results: &[Number],
    types: &[Number],
    tolerance: f64,
    draw: impl Fn(&mut Rng, usize, Number) -> u64,
) {
    let operation = match kind {
        Kind::Op(op) => Operation::Core(op),
        Kind::Glsl(op) => Operation::Glsl(op),
        _ => unreachable!(),
    };
    let mut random = Rng::with_seed(18);
    let mut compared = 0;
    for _ in 0..60 {
        let mut operand = |(position, &ty)| (ty, Vec::from_iter((0..16).map(|_| draw(&mut random, position, ty))));
        let operands = Vec::from_iter(types.iter().enumerate().map(&mut operand));
        let values = Vec::from_iter(operands.iter().map(|(ty, components)| value(*ty, components)));
        let values = Vec::from_iter(&values);
        let expected = match *results {
            [result] => vec![evaluate(operation, shape(result), &values).unwrap()],
            _ => evaluate_pair(operation, [shape(results[0]), shape(results[1])], &values).unwrap().to_vec(),
        };
        let expected =
            expected.iter().zip(results).flat_map(|(value, &ty)| value.components().map(move |bits| (ty, bits)));
        for ((ty, expected), found) in expected.zip(polyfilled(kind, results, &operands)) {
            let Some(expected) = expected else { continue };
            let is_close = |found: u64| {
                let [found, expected] = [found, expected].map(|bits| as_float(ty, bits));
                found.is_nan() && expected.is_nan() || (found - expected).abs() <= tolerance * expected.abs().max(1.0)
            };
            let agrees = found.is_some_and(|found| found == expected || ty.base == Base::Float && is_close(found));
            assert!(agrees, "{kind:?} of {values:?} gave {found:x?}, not {expected:x}");
            compared += 1;
        }
    }
    assert!(compared >= 10, "{kind:?} was hardly ever defined");
}

/// Random bits, or often a value at an edge of the type.
fn any_bits(random: &mut Rng, _: usize, number: Number) -> u64 {
    let top = 1 << (number.bits - 1);
    let edges = [0, 1, u64::MAX, top, top - 1, 1 << random.u8(..number.bits), random.u64(..9)];
    random.choice(edges).filter(|_| random.bool()).unwrap_or_else(|| random.u64(..))
}

fn any_float(random: &mut Rng, _: usize, number: Number) -> u64 {
    let edges = [0.0, 0.5, 1.5, 2.5, 0.499_999_97, 8_388_609.0, 65_504.0, 65_520.0, 6.2e-5, f64::INFINITY, f64::NAN];
    let magnitude =
        random.choice(edges).filter(|_| random.bool()).unwrap_or_else(|| 2_f64.powf(random.f64() * 40.0 - 20.0));
    float_bits(number, if random.bool() { magnitude } else { -magnitude })
}

fn finite_float(random: &mut Rng, position: usize, number: Number) -> u64 {
    let mut all = std::iter::repeat_with(|| any_float(random, position, number));
    all.find(|&bits| as_float(number, bits).is_finite()).unwrap()
}

fn small_float(random: &mut Rng, _: usize, number: Number) -> u64 {
    if number.is_integer() { random.i64(-9..9) as u64 } else { float_bits(number, random.f64() * 4.0 - 2.0) }
}

const VEC3: Number = Number::FLOAT.with_components(3);

#[test]
fn integers_of_every_width() {
    for (bits, components) in [(8, 1), (16, 3), (32, 1), (32, 3), (64, 2)] {
        let [int, uint] = [Base::Int, Base::Uint].map(|base| Number::scalar(base, bits).with_components(components));
        for op in [Op::SRem, Op::SMod] {
            check(Kind::Op(op), &[int], &[int, int], 0.0, any_bits);
        }
        for (op, ty) in
            [(Op::IAddCarry, uint), (Op::ISubBorrow, uint), (Op::UMulExtended, uint), (Op::SMulExtended, int)]
        {
            check(Kind::Op(op), &[ty, ty], &[ty, ty], 0.0, any_bits);
        }
        for kind in [Kind::Op(Op::BitCount), Kind::Op(Op::BitReverse), Kind::Glsl(G::FindILsb), Kind::Glsl(G::FindSMsb)]
        {
            check(kind, &[int], &[int], 0.0, any_bits);
        }
        check(Kind::Glsl(G::FindUMsb), &[int], &[uint], 0.0, any_bits);

        let field = |first_amount| {
            move |random: &mut Rng, position, number| match random.u8(..4) {
                _ if position < first_amount => any_bits(random, position, number),
                0 => 0,
                1 => bits.into(),
                _ => random.u64(..=u64::from(bits) / 2),
            }
        };
        check(Kind::Op(Op::BitFieldUExtract), &[uint], &[uint, Number::INT, Number::UINT], 0.0, field(1));
        check(Kind::Op(Op::BitFieldSExtract), &[int], &[int, Number::INT, Number::UINT], 0.0, field(1));
        check(Kind::Op(Op::BitFieldInsert), &[int], &[int, int, Number::INT, Number::INT], 0.0, field(2));
    }
}

#[test]
fn dot_products_of_integers() {
    let bytes = Number::scalar(Base::Uint, 8).with_components(4);
    for op in [Op::SDot, Op::UDot, Op::SUDot] {
        check(Kind::Op(op), &[Number::UINT], &[bytes, bytes], 0.0, any_bits);
    }
    for op in [Op::SDotAccSat, Op::UDotAccSat, Op::SUDotAccSat] {
        check(Kind::Op(op), &[Number::UINT], &[bytes, bytes, Number::UINT], 0.0, any_bits);
    }
}

#[test]
fn exact_functions_of_floats() {
    for ty in [Number::FLOAT, VEC3, Number::scalar(Base::Float, 64).with_components(2)] {
        for op in [Op::IsNan, Op::IsInf] {
            check(Kind::Op(op), &[ty.with_base(Base::Bool)], &[ty], 0.0, any_float);
        }
        for op in [G::NMin, G::NMax] {
            check(Kind::Glsl(op), &[ty], &[ty, ty], 0.0, any_float);
        }
        for op in [G::Trunc, G::RoundEven] {
            check(Kind::Glsl(op), &[ty], &[ty], 0.0, finite_float);
        }
        check(Kind::Glsl(G::ModfStruct), &[ty, ty], &[ty], 0.0, finite_float);
    }
    check(Kind::Op(Op::QuantizeToF16), &[VEC3], &[VEC3], 0.0, any_float);
    check(Kind::Glsl(G::FrexpStruct), &[VEC3, VEC3.with_base(Base::Int)], &[VEC3], 0.0, finite_float);
    check(Kind::Glsl(G::Ldexp), &[VEC3], &[VEC3, VEC3.with_base(Base::Int)], 0.0, small_float);
}

#[test]
fn inexact_functions_of_floats() {
    let close = |kind, result, types: &[Number]| check(kind, &[result], types, 1e-4, small_float);
    for op in [G::Sinh, G::Cosh, G::Tanh, G::Asinh, G::Acosh, G::Atanh, G::Radians, G::Degrees] {
        close(Kind::Glsl(op), VEC3, &[VEC3]);
    }
    for op in [Op::FMod, Op::FRem] {
        close(Kind::Op(op), VEC3, &[VEC3, VEC3]);
    }
    let geometry =
        [(G::Length, 1), (G::Normalize, 1), (G::Distance, 2), (G::Reflect, 2), (G::FaceForward, 3), (G::Refract, 3)];
    for (op, count) in geometry.into_iter().chain([(G::Fma, 3), (G::NClamp, 3)]) {
        close(Kind::Glsl(op), Number::FLOAT, &vec![Number::FLOAT; count]);
    }
}

#[test]
fn matrices() {
    let double = Number::scalar(Base::Float, 64);
    let matrix = |columns, rows| Number { columns, ..double.with_components(rows) };
    let close = |kind, result, types: &[Number]| check(kind, &[result], types, 1e-8, small_float);
    for size in 2..=4 {
        close(Kind::Glsl(G::Determinant), double, &[matrix(size, size)]);
        close(Kind::Glsl(G::MatrixInverse), matrix(size, size), &[matrix(size, size)]);
        close(Kind::Op(Op::Transpose), matrix(3, size), &[matrix(size, 3)]);
        close(Kind::Op(Op::OuterProduct), matrix(size, 3), &[double.with_components(3), double.with_components(size)]);
    }
}

#[test]
fn normalized_fields() {
    let pairs = [
        (G::PackUnorm2x16, G::UnpackUnorm2x16, 2),
        (G::PackSnorm2x16, G::UnpackSnorm2x16, 2),
        (G::PackUnorm4x8, G::UnpackUnorm4x8, 4),
        (G::PackSnorm4x8, G::UnpackSnorm4x8, 4),
    ];
    for (pack, unpack, count) in pairs {
        let vector = Number::FLOAT.with_components(count);
        check(Kind::Glsl(pack), &[Number::UINT], &[vector], 0.0, small_float);
        check(Kind::Glsl(unpack), &[vector], &[Number::UINT], 1e-6, any_bits);
    }
}
