//! Turns arithmetic into C's operators, and makes signedness explicit.
//!
//! In SPIR-V the opcode says whether integers are signed; in a shading language their types do. Afterwards every
//! instruction listed here has operands and a result of the signedness that it means.
//!
//! Comparisons, `!`, `&&` and `||` work component by component, and `!=` on floats is true for NaN. Left to the target are the
//! remainders but `OpUMod`, products with matrices, `OpSelect` on a vector of conditions, and `OpBitcast` other than
//! between integers of one width.

use spirv_kit_grammar::{GlslOp, Op};

use super::Integers;
use crate::tree::{Base, BinaryOp, Expr, Kind, Number, Program, Type, UnaryOp};

/// The signedness that an instruction's integer operands need.
#[derive(Clone, Copy)]
enum Sign {
    Signed,
    Unsigned,
    AsResult,
    AsFirst,
}

/// Which operands, as a bit mask, need which signedness; and whether the result has it too.
fn signature(kind: Kind) -> Option<(Sign, u8, bool)> {
    use Sign::*;
    Some(match kind {
        Kind::Op(op) => match op {
            Op::IAdd | Op::ISub | Op::IMul | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor | Op::BitFieldInsert => {
                (AsResult, 0b11, true)
            }
            Op::Not | Op::ShiftLeftLogical | Op::BitReverse => (AsResult, 0b1, true),
            Op::IEqual | Op::INotEqual => (AsFirst, 0b11, false),
            Op::SDiv | Op::SRem | Op::SMod => (Signed, 0b11, true),
            Op::UDiv | Op::UMod => (Unsigned, 0b11, true),
            Op::SNegate | Op::ShiftRightArithmetic | Op::BitFieldSExtract => (Signed, 0b1, true),
            Op::ShiftRightLogical | Op::BitFieldUExtract => (Unsigned, 0b1, true),
            Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual | Op::SMulExtended => {
                (Signed, 0b11, false)
            }
            Op::ULessThan | Op::ULessThanEqual | Op::UGreaterThan | Op::UGreaterThanEqual => (Unsigned, 0b11, false),
            Op::UMulExtended | Op::IAddCarry | Op::ISubBorrow => (Unsigned, 0b11, false),
            Op::ConvertSToF | Op::SConvert => (Signed, 0b1, false),
            Op::ConvertUToF | Op::UConvert => (Unsigned, 0b1, false),
            Op::ConvertFToS => (Signed, 0, true),
            Op::ConvertFToU => (Unsigned, 0, true),
            Op::GroupNonUniformSMin | Op::GroupNonUniformSMax => (Signed, 0b100, true),
            Op::GroupNonUniformUMin | Op::GroupNonUniformUMax => (Unsigned, 0b100, true),
            _ => return None,
        },
        Kind::Glsl(op) => match op {
            GlslOp::SAbs | GlslOp::SSign | GlslOp::SMin | GlslOp::SMax | GlslOp::SClamp | GlslOp::FindSMsb => {
                (Signed, 0b111, true)
            }
            GlslOp::UMin | GlslOp::UMax | GlslOp::UClamp => (Unsigned, 0b111, true),
            GlslOp::FindUMsb => (Unsigned, 0b1, false),
            GlslOp::Ldexp => (Signed, 0b10, false),
            GlslOp::UnpackSnorm2x16
            | GlslOp::UnpackUnorm2x16
            | GlslOp::UnpackHalf2x16
            | GlslOp::UnpackSnorm4x8
            | GlslOp::UnpackUnorm4x8
            | GlslOp::PackDouble2x32 => (Unsigned, 0b1, false),
            GlslOp::PackSnorm2x16
            | GlslOp::PackUnorm2x16
            | GlslOp::PackHalf2x16
            | GlslOp::PackSnorm4x8
            | GlslOp::PackUnorm4x8
            | GlslOp::UnpackDouble2x32 => (Unsigned, 0, true),
            _ => return None,
        },
        _ => return None,
    })
}

pub(super) fn binary_operator(op: Op) -> Option<BinaryOp> {
    Some(match op {
        Op::IAdd | Op::FAdd => BinaryOp::Add,
        Op::ISub | Op::FSub => BinaryOp::Sub,
        Op::IMul | Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => BinaryOp::Mul,
        Op::SDiv | Op::UDiv | Op::FDiv => BinaryOp::Div,
        Op::UMod => BinaryOp::Rem,
        Op::ShiftLeftLogical => BinaryOp::ShiftLeft,
        Op::ShiftRightLogical | Op::ShiftRightArithmetic => BinaryOp::ShiftRight,
        Op::BitwiseAnd => BinaryOp::BitAnd,
        Op::BitwiseOr => BinaryOp::BitOr,
        Op::BitwiseXor => BinaryOp::BitXor,
        Op::LogicalAnd => BinaryOp::And,
        Op::LogicalOr => BinaryOp::Or,
        Op::IEqual | Op::FOrdEqual | Op::LogicalEqual => BinaryOp::Equal,
        Op::INotEqual | Op::FUnordNotEqual | Op::LogicalNotEqual => BinaryOp::NotEqual,
        Op::SLessThan | Op::ULessThan | Op::FOrdLessThan => BinaryOp::Less,
        Op::SLessThanEqual | Op::ULessThanEqual | Op::FOrdLessThanEqual => BinaryOp::LessEqual,
        Op::SGreaterThan | Op::UGreaterThan | Op::FOrdGreaterThan => BinaryOp::Greater,
        Op::SGreaterThanEqual | Op::UGreaterThanEqual | Op::FOrdGreaterThanEqual => BinaryOp::GreaterEqual,
        _ => return None,
    })
}

/// What an instruction that was just added becomes.
pub(super) fn lower(program: &mut Program<'_>, expr: Expr, integers: Integers) -> Expr {
    let node = program[expr];
    let Some((sign, operands, result_too)) = signature(node.kind) else { return operator(program, expr) };
    if integers == Integers::AllSigned
        && let Some(lowered) = without_unsigned(program, expr)
    {
        return lowered;
    }
    let result = program.number_of(expr);
    let base = match sign {
        Sign::Signed => Base::Int,
        Sign::Unsigned => Base::Uint,
        Sign::AsResult => result.base,
        Sign::AsFirst => {
            let [left, right] = program.operands(expr);
            program.number_of(if program.is_constant(left) { right } else { left }).base
        }
    };
    for index in (0..3).filter(|index| operands >> index & 1 != 0) {
        let arg = program.arg(expr, index);
        if program.number_of(arg).base != base {
            let arg = program.with_sign(arg, base);
            program.set_arg(expr, index, arg);
        }
    }
    if !result_too || !result.is_integer() || result.base == base {
        return operator(program, expr);
    }
    program[expr].ty = program.intern(result.with_base(base));
    let computed = operator(program, expr);
    program.convert(computed, result)
}

/// Where unsigned integers are kept as signed ones with the same bits, a negative one is a large one.
fn without_unsigned(program: &mut Program<'_>, expr: Expr) -> Option<Expr> {
    let [a, b, c] = program.operands(expr);
    let result = program.number_of(expr);
    let op = match program[expr].kind {
        Kind::Op(op) => op,
        Kind::Glsl(GlslOp::UMin) => return Some(first_if(program, Op::ULessThan, a, b)),
        Kind::Glsl(GlslOp::UMax) => return Some(first_if(program, Op::UGreaterThan, a, b)),
        Kind::Glsl(GlslOp::UClamp) => {
            let raised = first_if(program, Op::UGreaterThan, a, b);
            return Some(first_if(program, Op::ULessThan, raised, c));
        }
        _ => return None,
    };
    let is_large = |program: &mut Program<'_>, value| {
        let zero = program.literal(program.number_of(value), 0);
        program.binary(BinaryOp::Less, value, zero)
    };
    let comparison = match op {
        Op::ConvertFToU => return Some(program.convert(a, result)),
        Op::ConvertUToF if program.number_of(a).bits == 32 => {
            let signed = program.convert(a, result);
            let range = program.float(result, 4_294_967_296.0);
            let wraps = is_large(program, a);
            let wraps = program.convert(wraps, result);
            let excess = program.binary(BinaryOp::Mul, wraps, range);
            return Some(program.binary(BinaryOp::Add, signed, excess));
        }
        Op::ULessThan => BinaryOp::Less,
        Op::ULessThanEqual => BinaryOp::LessEqual,
        Op::UGreaterThan => BinaryOp::Greater,
        Op::UGreaterThanEqual => BinaryOp::GreaterEqual,
        _ => return None,
    };
    // Each large operand turns the signed answer round.
    let mut answer = program.binary(comparison, a, b);
    for operand in [a, b] {
        if program.as_literal(operand).is_none_or(|bits| program.number_of(operand).sign_extend(bits) < 0) {
            let turns = is_large(program, operand);
            answer = program.binary(BinaryOp::NotEqual, answer, turns);
        }
    }
    Some(answer)
}

/// `first` where an unsigned comparison with `second` holds, and `second` elsewhere.
fn first_if(program: &mut Program<'_>, comparison: Op, first: Expr, second: Expr) -> Expr {
    let answer_type = program.intern(Number::BOOL.with_components(program.number_of(first).components));
    let holds = program.add(Kind::Op(comparison), answer_type, &[first, second]);
    let holds = lower(program, holds, Integers::AllSigned);
    let chosen = program.add(Kind::Op(Op::Select), program[first].ty, &[holds, first, second]);
    lower(program, chosen, Integers::AllSigned)
}

/// The cheapest instruction that gives the same results unless an operand is a NaN.
pub(super) fn ignoring_nan(kind: Kind) -> Kind {
    match kind {
        Kind::Op(Op::FUnordLessThan) => Kind::Op(Op::FOrdLessThan),
        Kind::Op(Op::FUnordLessThanEqual) => Kind::Op(Op::FOrdLessThanEqual),
        Kind::Op(Op::FUnordGreaterThan) => Kind::Op(Op::FOrdGreaterThan),
        Kind::Op(Op::FUnordGreaterThanEqual) => Kind::Op(Op::FOrdGreaterThanEqual),
        Kind::Op(Op::FUnordEqual) => Kind::Op(Op::FOrdEqual),
        Kind::Op(Op::FOrdNotEqual) => Kind::Op(Op::FUnordNotEqual),
        Kind::Glsl(GlslOp::NMin) => Kind::Glsl(GlslOp::FMin),
        Kind::Glsl(GlslOp::NMax) => Kind::Glsl(GlslOp::FMax),
        Kind::Glsl(GlslOp::NClamp) => Kind::Glsl(GlslOp::FClamp),
        _ => kind,
    }
}

fn operator(program: &mut Program<'_>, expr: Expr) -> Expr {
    let Kind::Op(op) = program[expr].kind else { return expr };
    if let Some(op) = binary_operator(op) {
        program[expr].kind = Kind::Binary(op);
        return expr;
    }
    let [a, b] = program.operands(expr);
    let from = program.number_of(a);
    let to = program.number_of(expr);
    let is_number = matches!(program.type_of(expr), Type::Number(_));
    let mut unordered = |opposite| {
        let ordered = program.binary(opposite, a, b);
        program.unary(UnaryOp::Not, ordered)
    };
    let kind = match op {
        Op::FUnordLessThan => return unordered(BinaryOp::GreaterEqual),
        Op::FUnordLessThanEqual => return unordered(BinaryOp::Greater),
        Op::FUnordGreaterThan => return unordered(BinaryOp::LessEqual),
        Op::FUnordGreaterThanEqual => return unordered(BinaryOp::Less),
        Op::FOrdNotEqual | Op::FUnordEqual => {
            let less = program.binary(BinaryOp::Less, a, b);
            let greater = program.binary(BinaryOp::Greater, a, b);
            let differ = program.binary(BinaryOp::Or, less, greater);
            return if op == Op::FOrdNotEqual { differ } else { program.unary(UnaryOp::Not, differ) };
        }
        Op::SNegate | Op::FNegate => Kind::Unary(UnaryOp::Negate),
        Op::Not => Kind::Unary(UnaryOp::Complement),
        Op::LogicalNot => Kind::Unary(UnaryOp::Not),
        Op::Select if from.is_scalar() => Kind::Ternary,
        Op::Bitcast if program[a].ty == program[expr].ty => return a,
        Op::Bitcast if from.is_integer() && to.is_integer() && from.bits == to.bits => return program.convert(a, to),
        Op::SConvert | Op::UConvert if is_number => return program.convert(a, to),
        Op::ConvertFToS
        | Op::ConvertFToU
        | Op::ConvertSToF
        | Op::ConvertUToF
        | Op::FConvert
        | Op::SConvert
        | Op::UConvert => Kind::Convert,
        _ => return expr,
    };
    program[expr].kind = kind;
    expr
}
