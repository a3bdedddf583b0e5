//! Converts each result of 8 or 16 bits to its own type.
//!
//! `GL_NV_gpu_shader5` has these types for storage only: its operators and functions compute with 32 bits, and nothing
//! converts back unasked (section 4.1.10 there). Under the other extensions the conversion changes nothing.

use spirv_kit_grammar::Effects;

use crate::collections::HashSet;
use crate::error::Result;
use crate::tree::{Expr, Kind, Program, Ty};

/// It runs after `Structure`, so that no temporary can come between an operator and its conversion.
pub(super) fn convert_results(program: &mut Program<'_>) -> Result<()> {
    let is_narrow = |program: &Program<'_>, ty: Ty| program.as_number(ty).is_some_and(|number| number.bits < 32);
    if !(0..program.type_count()).any(|ty| is_narrow(program, Ty::new(ty))) {
        return Ok(());
    }
    program.rewrite(|program, expr| {
        let ty = program[expr].ty;
        let has_narrow_type = |&operand: &Expr| is_narrow(program, program[operand].ty);
        let is_promoted = matches!(program[expr].kind, Kind::Unary(_) | Kind::Binary(_) | Kind::Intrinsic(_))
            && has_narrow_type(&expr)
            && program.args(expr).iter().any(has_narrow_type);
        Ok(if is_promoted { program.add(Kind::Convert, ty, &[expr]) } else { expr })
    })
}

/// A constructor of an 8-bit float does not saturate.
pub(super) fn saturate(program: &mut Program<'_>) -> Result<()> {
    let conversions: HashSet<_> = std::mem::take(&mut program.saturating).into_iter().collect();
    program.rewrite(|program, expr| {
        if !conversions.contains(&expr) {
            return Ok(expr);
        }
        let result = program.temporary(program[expr].ty);
        let operands = [result, program.arg(expr, 0)];
        let call = program.intrinsic_with("saturatedConvertEXT", Ty::default(), &operands, Effects::WRITES);
        program.anchor(call);
        Ok(program.load(result))
    })
}
