//! Keeps 8-bit and 16-bit integers in range where HLSL holds them in 32 bits.

use super::model::Target;
use crate::error::Result;
use crate::tree::{Base, BinaryOp, Kind, Program, Ty};

pub(super) fn wrap_results(program: &mut Program<'_>, target: &Target) -> Result<()> {
    let narrow = |program: &Program<'_>, ty| program.as_number(ty).filter(|&it| it.is_integer() && target.widens(it));
    if !(0..program.type_count()).any(|ty| narrow(program, Ty::new(ty)).is_some()) {
        return Ok(());
    }
    program.rewrite(|program, expr| {
        let may_overflow = matches!(
            program[expr].kind,
            Kind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::ShiftLeft)
                | Kind::Unary(_)
                | Kind::Convert
                | Kind::Intrinsic(_)
        );
        let Some(number) = narrow(program, program[expr].ty).filter(|_| may_overflow) else { return Ok(expr) };
        if number.base == Base::Uint {
            let mask = program.literal(number.with_components(1), u64::MAX);
            return Ok(program.binary(BinaryOp::BitAnd, expr, mask));
        }
        let unused = program.int((32 - number.bits).into());
        let raised = program.binary(BinaryOp::ShiftLeft, expr, unused);
        Ok(program.binary(BinaryOp::ShiftRight, raised, unused))
    })
}
