//! The algebraic identities. `x` and `y` are any numbers, `c` and `d` any Booleans, `A` and `B` any constants.
//! Round brackets hold a core instruction, square ones one of GLSL.std.450. Commutative operands match both ways round.
//!
//! A rule without `fast` gives the same bits for every input, NaN payloads aside; a test checks each against `eval`.
#![allow(non_upper_case_globals, reason = "the names of a rule read best as in algebra")]

use spirv_kit_eval::{Operation, Scalar};
use spirv_kit_grammar::{FPFastMathMode, GlslOp};

use super::pattern::{Rule, TESTED, Table, Term};
use crate::prelude::*;

const x: Term = Term::Any(0);
const y: Term = Term::Any(1);
const c: Term = Term::Any(2);
const d: Term = Term::Any(3);
const A: Term = Term::Constant(TESTED[0]);
const B: Term = Term::Constant(TESTED[1]);
const TRUE: Term = Term::Bool(true);
const FALSE: Term = Term::Bool(false);
const MINUS_ONE: Term = Term::Number(-1.0);
const MINUS_ZERO: Term = Term::Number(-0.0);

const FINITE: FPFastMathMode = FPFastMathMode::NotNaN.union(FPFastMathMode::NotInf);
const NO_SIGNED_ZERO: FPFastMathMode = FPFastMathMode::NSZ;
const RECIPROCAL: FPFastMathMode = FPFastMathMode::AllowRecip;
const REGROUP: FPFastMathMode = FPFastMathMode::AllowReassoc;

macro_rules! term {
    (($op:ident $($operand:tt)*)) => { Term::Apply(Operation::Core(Op::$op), &[$(term!($operand)),*]) };
    ([$op:ident $($operand:tt)*]) => { Term::Apply(Operation::Glsl(GlslOp::$op), &[$(term!($operand)),*]) };
    ($name:ident) => { $name };
    ($number:literal) => { Term::Number($number as f64) };
}

macro_rules! rules {
    (@test) => { None };
    (@test $test:ident) => { Some($test) };
    ($($pattern:tt $(if $test:ident)? $(fast $($flag:ident)|+)? => $result:tt,)*) => {
        &[$(Rule {
            pattern: term!($pattern),
            result: term!($result),
            test: rules!(@test $($test)?),
            fast_math_flags: FPFastMathMode::None $($(.union($flag))+)?,
        }),*]
    };
}

#[cfg(test)]
mod tests;

pub(super) static TABLES: [Table; 2] =
    [Table { is_float: false, rules: INTEGERS }, Table { is_float: true, rules: FLOATS }];

const INTEGERS: &[Rule] = rules! {
    (IAdd x 0) => x,
    (IAdd x (SNegate y)) => (ISub x y),
    (IAdd (ISub x y) y) => x,
    (IAdd (IAdd x A) B) => (IAdd x (IAdd A B)),
    (IAdd (ISub x A) B) => (IAdd x (ISub B A)),
    (IAdd (ISub A x) B) => (ISub (IAdd A B) x),
    (ISub x 0) => x,
    (ISub 0 x) => (SNegate x),
    (ISub x x) => 0,
    (ISub x (SNegate y)) => (IAdd x y),
    (ISub (IAdd y x) y) => x,
    (ISub (IAdd x y) y) => x,
    (ISub x (ISub x y)) => y,
    (ISub (IAdd x A) B) => (IAdd x (ISub A B)),
    (ISub (ISub x A) B) => (ISub x (IAdd A B)),
    (ISub (ISub A x) B) => (ISub (ISub A B) x),
    (ISub A (IAdd x B)) => (ISub (ISub A B) x),
    (ISub A (ISub x B)) => (ISub (IAdd A B) x),
    (ISub A (ISub B x)) => (IAdd x (ISub A B)),
    (SNegate (SNegate x)) => x,
    (SNegate (ISub x y)) => (ISub y x),
    (SNegate (IMul x A)) => (IMul x (SNegate A)),
    (IMul x 0) => 0,
    (IMul x 1) => x,
    (IMul x MINUS_ONE) => (SNegate x),
    (IMul (IMul x A) B) => (IMul x (IMul A B)),
    (IMul (SNegate x) A) => (IMul x (SNegate A)),
    (IMul (SNegate x) (SNegate y)) => (IMul x y),
    (UDiv x 1) => x,
    (UDiv x A) if power_of_two => (ShiftRightLogical x (BitCount (ISub A 1))),
    (SDiv x 1) => x,
    (UMod x A) if power_of_two => (BitwiseAnd x (ISub A 1)),
    (SRem x 1) => 0,
    (SMod x 1) => 0,

    (ShiftLeftLogical x 0) => x,
    (ShiftRightLogical x 0) => x,
    (ShiftRightArithmetic x 0) => x,
    (ShiftLeftLogical 0 x) => 0,
    (ShiftRightLogical 0 x) => 0,
    (ShiftRightArithmetic 0 x) => 0,
    (ShiftLeftLogical (ShiftLeftLogical x A) B) if sum_below_width => (ShiftLeftLogical x (IAdd A B)),
    (ShiftRightLogical (ShiftRightLogical x A) B) if sum_below_width => (ShiftRightLogical x (IAdd A B)),
    (BitwiseAnd x 0) => 0,
    (BitwiseAnd x MINUS_ONE) => x,
    (BitwiseAnd x x) => x,
    (BitwiseAnd (BitwiseAnd x A) B) => (BitwiseAnd x (BitwiseAnd A B)),
    (BitwiseAnd (BitwiseOr x A) B) if disjoint => (BitwiseAnd x B),
    (BitwiseAnd (BitwiseAnd x y) y) => (BitwiseAnd x y),
    (BitwiseOr x 0) => x,
    (BitwiseOr x MINUS_ONE) => MINUS_ONE,
    (BitwiseOr x x) => x,
    (BitwiseOr (BitwiseOr x A) B) => (BitwiseOr x (BitwiseOr A B)),
    (BitwiseXor x 0) => x,
    (BitwiseXor x MINUS_ONE) => (Not x),
    (BitwiseXor x x) => 0,
    (BitwiseXor (BitwiseXor x A) B) => (BitwiseXor x (BitwiseXor A B)),
    (Not (Not x)) => x,
    (BitReverse (BitReverse x)) => x,
    [SAbs [SAbs x]] => [SAbs x],
    [UMin x x] => x,
    [UMax x x] => x,
    [SMin x x] => x,
    [SMax x x] => x,
    [UMax x 0] => x,

    (IEqual x x) => TRUE,
    (INotEqual x x) => FALSE,
    (ULessThan x x) => FALSE,
    (SLessThan x x) => FALSE,
    (UGreaterThan x x) => FALSE,
    (SGreaterThan x x) => FALSE,
    (ULessThanEqual x x) => TRUE,
    (SLessThanEqual x x) => TRUE,
    (UGreaterThanEqual x x) => TRUE,
    (SGreaterThanEqual x x) => TRUE,
    (ULessThan x 0) => FALSE,
    (UGreaterThanEqual x 0) => TRUE,
    (LogicalNot (IEqual x y)) => (INotEqual x y),
    (LogicalNot (INotEqual x y)) => (IEqual x y),
    (LogicalNot (ULessThan x y)) => (UGreaterThanEqual x y),
    (LogicalNot (SLessThan x y)) => (SGreaterThanEqual x y),
    (LogicalNot (UGreaterThan x y)) => (ULessThanEqual x y),
    (LogicalNot (SGreaterThan x y)) => (SLessThanEqual x y),
    (LogicalNot (ULessThanEqual x y)) => (UGreaterThan x y),
    (LogicalNot (SLessThanEqual x y)) => (SGreaterThan x y),
    (LogicalNot (UGreaterThanEqual x y)) => (ULessThan x y),
    (LogicalNot (SGreaterThanEqual x y)) => (SLessThan x y),

    (LogicalNot (LogicalNot c)) => c,
    (LogicalNot (LogicalEqual c d)) => (LogicalNotEqual c d),
    (LogicalNot (LogicalNotEqual c d)) => (LogicalEqual c d),
    (LogicalAnd c TRUE) => c,
    (LogicalAnd c FALSE) => FALSE,
    (LogicalAnd c c) => c,
    (LogicalOr c FALSE) => c,
    (LogicalOr c TRUE) => TRUE,
    (LogicalOr c c) => c,
    (LogicalEqual c TRUE) => c,
    (LogicalEqual c FALSE) => (LogicalNot c),
    (LogicalNotEqual c FALSE) => c,
    (LogicalNotEqual c TRUE) => (LogicalNot c),
    (Select TRUE x y) => x,
    (Select FALSE x y) => y,
    (Select c x x) => x,
    (Select c TRUE FALSE) => c,
    (Select c FALSE TRUE) => (LogicalNot c),
    (Select c d FALSE) => (LogicalAnd c d),
    (Select c d c) => (LogicalAnd c d),
    (Select c TRUE d) => (LogicalOr c d),
    (Select c c d) => (LogicalOr c d),
    (Select (IEqual x y) x y) => y,
    (Select (INotEqual x y) x y) => x,
    (Select (LogicalNot c) x y) => (Select c y x),
};

const FLOATS: &[Rule] = rules! {
    (FAdd x MINUS_ZERO) => x,
    (FAdd x (FNegate y)) => (FSub x y),
    (FSub x 0) => x,
    (FSub MINUS_ZERO x) => (FNegate x),
    (FSub x (FNegate y)) => (FAdd x y),
    (FNegate (FNegate x)) => x,
    (FNegate (FMul x A)) => (FMul x (FNegate A)),
    (FNegate (FDiv x A)) => (FDiv x (FNegate A)),
    (FNegate (FDiv A x)) => (FDiv (FNegate A) x),
    (FMul x 1) => x,
    (FMul x MINUS_ONE) => (FNegate x),
    (FMul (FNegate x) A) => (FMul x (FNegate A)),
    (FMul (FNegate x) (FNegate y)) => (FMul x y),
    (FDiv x 1) => x,
    (FDiv x A) if has_exact_reciprocal => (FMul x (FDiv 1 A)),
    (FDiv (FNegate x) A) => (FDiv x (FNegate A)),
    (FDiv A (FNegate x)) => (FDiv (FNegate A) x),
    (FDiv (FNegate x) (FNegate y)) => (FDiv x y),
    (VectorTimesScalar x 1) => x,
    (VectorTimesScalar x MINUS_ONE) => (FNegate x),
    [FAbs [FAbs x]] => [FAbs x],
    [FAbs (FNegate x)] => [FAbs x],
    [Floor [Floor x]] => [Floor x],
    [FClamp [FClamp x A B] A B] => [FClamp x A B],
    [NClamp [NClamp x A B] A B] => [NClamp x A B],
    (LogicalNot (FUnordNotEqual x y)) => (FOrdEqual x y),
    (LogicalNot (FOrdEqual x y)) => (FUnordNotEqual x y),
    (LogicalNot (FUnordLessThan x y)) => (FOrdGreaterThanEqual x y),
    (LogicalNot (FUnordGreaterThan x y)) => (FOrdLessThanEqual x y),
    (LogicalNot (FUnordLessThanEqual x y)) => (FOrdGreaterThan x y),
    (LogicalNot (FUnordGreaterThanEqual x y)) => (FOrdLessThan x y),

    (FAdd x 0) fast NO_SIGNED_ZERO => x,
    (FSub 0 x) fast NO_SIGNED_ZERO => (FNegate x),
    (FNegate (FSub x y)) fast NO_SIGNED_ZERO => (FSub y x),
    (FSub x x) fast FINITE => 0,
    (FMul x 0) fast FINITE | NO_SIGNED_ZERO => 0,
    (FDiv 0 x) fast FINITE | NO_SIGNED_ZERO => 0,
    (VectorTimesScalar x 0) fast FINITE | NO_SIGNED_ZERO => 0,
    [FMix x y 0] fast FINITE | NO_SIGNED_ZERO => x,
    [FMix x y 1] fast FINITE | NO_SIGNED_ZERO => y,
    (FDiv x A) fast RECIPROCAL => (FMul x (FDiv 1 A)),
    (FAdd (FAdd x A) B) fast REGROUP => (FAdd x (FAdd A B)),
    (FAdd (FSub x A) B) fast REGROUP => (FAdd x (FSub B A)),
    (FAdd (FSub A x) B) fast REGROUP => (FSub (FAdd A B) x),
    (FSub (FAdd x A) B) fast REGROUP => (FAdd x (FSub A B)),
    (FSub (FSub x A) B) fast REGROUP => (FSub x (FAdd A B)),
    (FSub A (FAdd x B)) fast REGROUP => (FSub (FSub A B) x),
    (FSub A (FSub B x)) fast REGROUP => (FAdd x (FSub A B)),
    (FMul (FMul x A) B) fast REGROUP => (FMul x (FMul A B)),
    (FMul (FDiv A x) B) fast REGROUP => (FDiv (FMul A B) x),
    (FAdd (FSub x y) y) fast REGROUP | FINITE | NO_SIGNED_ZERO => x,
    (FSub (FAdd x y) y) fast REGROUP | FINITE | NO_SIGNED_ZERO => x,
};

fn power_of_two(bits: u64, _: u64, _: Scalar) -> bool {
    bits.is_power_of_two()
}

fn disjoint(first: u64, second: u64, _: Scalar) -> bool {
    first & second == 0
}

fn sum_below_width(first: u64, second: u64, scalar: Scalar) -> bool {
    first.saturating_add(second) < u64::from(scalar.width())
}

/// A power of two of which both it and its reciprocal are normal at every width.
fn has_exact_reciprocal(bits: u64, _: u64, scalar: Scalar) -> bool {
    scalar.width() >= 16
        && scalar.to_f64(bits).is_some_and(|number| (-14..=14).any(|exponent| number.abs() == 2_f64.powi(exponent)))
}
