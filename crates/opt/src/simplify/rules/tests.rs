//! Every rule against `eval`, on edge values and seeded random ones.

use spirv_kit_eval::{FloatFormat, Operation, Scalar, Shape, Value, evaluate};
use spirv_kit_grammar::OpClass;

use super::super::pattern::{NAMES, literal, passes};
use super::*;

const TRIES: usize = 1500;

/// Values for the names of a rule. The numbers are all of one shape.
struct Inputs {
    numbers: Shape,
    values: [Value; NAMES],
}

impl Inputs {
    fn booleans(&self) -> Shape {
        Shape::vector(Scalar::Bool, self.numbers.rows)
    }

    fn value(&self, term: Term, numbers: Shape) -> Option<Value> {
        match term {
            Term::Any(name) | Term::Constant(name) => Some(self.values[name].clone()),
            Term::Number(_) => literal(term, numbers),
            Term::Bool(_) => literal(term, self.booleans()),
            Term::Apply(operation, terms) => {
                let is_factor = |index| operation == Operation::Core(Op::VectorTimesScalar) && index == 1;
                let shape_at = |index| if is_factor(index) { Shape::scalar(numbers.scalar) } else { self.numbers };
                let values = terms.iter().enumerate().map(|(index, &term)| self.value(term, shape_at(index)));
                let values: Vec<Value> = values.collect::<Option<_>>()?;
                let shape = match operation {
                    Operation::Core(Op::Select) => values[1].shape(),
                    Operation::Core(op) if op.class() == OpClass::RelationalAndLogical => self.booleans(),
                    _ => self.numbers,
                };
                evaluate(operation, shape, &values.iter().collect::<Vec<_>>())
            }
        }
    }
}

/// Regrouping is exact on these.
fn tame_number(random: &mut fastrand::Rng, scalar: Scalar) -> u64 {
    scalar.nearest_bits([0.5, 1.0, 2.0, -4.0, -1.0, 8.0][random.usize(..6)]).unwrap()
}

fn edge_number(random: &mut fastrand::Rng, scalar: Scalar) -> u64 {
    let width = u64::from(scalar.width());
    let all = u64::MAX >> (64 - width);
    let sign = 1 << (width - 1);
    let floats = [0.0, -0.0, 1.0, -1.0, 0.5, 4.0, 3.0, 0.1, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
    match random.u8(..4) {
        0 => random.u64(..) & all,
        1 | 2 if matches!(scalar, Scalar::Float(_)) => {
            scalar.nearest_bits(floats[random.usize(..floats.len())]).unwrap()
        }
        _ => [0, 1, 2, 3, 4, all, sign, sign - 1, width, width - 1][random.usize(..10)],
    }
}

/// Whether `after` may stand for `before` under the fast-math flags of a rule.
fn refines(rule: &Rule, scalar: Scalar, before: Option<u64>, after: Option<u64>) -> bool {
    let number =
        |bits: Option<u64>| bits.filter(|_| matches!(scalar, Scalar::Float(_))).and_then(|bits| scalar.to_f64(bits));
    let ignores_sign = rule.fast_math_flags.intersects(NO_SIGNED_ZERO.union(REGROUP));
    before.is_none()
        || before == after
        || match (number(before), number(after)) {
            (Some(before), Some(after)) => before.is_nan() && after.is_nan() || ignores_sign && before == after,
            _ => false,
        }
}

/// The first inputs on which a rule is wrong. It panics if the rule never applies.
fn counterexample(rule: &Rule, is_float: bool) -> Option<String> {
    let floats = [FloatFormat::F16, FloatFormat::F32, FloatFormat::F64].map(Scalar::Float);
    let scalars = if is_float { &floats[..] } else { &[8, 16, 32, 64].map(Scalar::Int)[..] };
    let mut random = fastrand::Rng::with_seed(4);
    let mut applied = 0;
    for _ in 0..TRIES {
        let numbers = Shape::vector(scalars[random.usize(..scalars.len())], 2);
        let values = std::array::from_fn(|name| match name {
            2 | 3 => Value::new(Shape::vector(Scalar::Bool, 2), [Some(random.u64(..2)), Some(random.u64(..2))]),
            _ => {
                let draw =
                    if rule.fast_math_flags.intersects(REGROUP.union(RECIPROCAL)) { tame_number } else { edge_number };
                Value::new(numbers, [Some(draw(&mut random, numbers.scalar)), Some(draw(&mut random, numbers.scalar))])
            }
        });
        let inputs = Inputs { numbers, values };
        let is_finite = |value: &Value| {
            value.components().flatten().all(|bits| value.shape().scalar.to_f64(bits).is_none_or(f64::is_finite))
        };
        let Some(before) = inputs.value(rule.pattern, numbers) else { continue };
        if rule.test.is_some_and(|test| !passes(test, &inputs.values[TESTED[0]], Some(&inputs.values[TESTED[1]])))
            || rule.fast_math_flags.contains(FINITE) && !inputs.values.iter().chain([&before]).all(is_finite)
        {
            continue;
        }
        applied += 1;
        let after = inputs.value(rule.result, numbers).unwrap();
        if !before
            .components()
            .zip(after.components())
            .all(|(one, other)| refines(rule, before.shape().scalar, one, other))
        {
            return Some(format!("{rule:?} gives {after:?}, not {before:?}, on {:?}", inputs.values));
        }
    }
    assert!(applied > 0, "{rule:?} was never tried");
    None
}

#[test]
fn every_rule_keeps_results() {
    let wrong =
        TABLES.iter().flat_map(|table| table.rules.iter().filter_map(|rule| counterexample(rule, table.is_float)));
    assert_eq!(wrong.collect::<Vec<_>>(), Vec::<String>::new());
}

#[test]
fn tempting_wrong_rules_are_caught() {
    const WRONG_FLOATS: &[Rule] = rules! {
        (FAdd x 0) => x,
        (FMul x 0) fast NO_SIGNED_ZERO => 0,
        (FMod x 1) => 0,
        (LogicalNot (FOrdLessThan x y)) => (FOrdGreaterThanEqual x y),
    };
    const WRONG_INTEGERS: &[Rule] = rules! {
        (SDiv x A) if power_of_two => (ShiftRightArithmetic x (BitCount (ISub A 1))),
        (ShiftLeftLogical (ShiftLeftLogical x A) B) => (ShiftLeftLogical x (IAdd A B)),
        (SLessThan x (IAdd x 1)) => TRUE,
    };
    assert!(WRONG_FLOATS.iter().all(|rule| counterexample(rule, true).is_some()));
    assert!(WRONG_INTEGERS.iter().all(|rule| counterexample(rule, false).is_some()));
}
