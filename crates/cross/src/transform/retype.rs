//! Gives variables the number types that the target has for them, and converts at each load and store.

use super::aggregates;
use crate::error::Result;
use crate::tree::{Expr, Kind, Number, Program, Var};

/// Each variable keeps its array dimensions and its components, and gets the components of the scalar beside it.
pub(crate) fn components(program: &mut Program<'_>, changes: &[(Var, Number)]) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let mut scalars = vec![None; program.variables.len()];
    changes.iter().for_each(|&(var, scalar)| scalars[var.index()] = Some(scalar));
    let scalar_of =
        |program: &Program<'_>, place: Expr| scalars[program.root(place).filter(|_| program.is_place(place))?.index()];
    let retyped = |program: &mut Program<'_>, ty, scalar: Number| {
        let old = program.as_number(program.innermost(ty)).unwrap_or(scalar);
        let new = program.intern(Number { base: scalar.base, bits: scalar.bits, ..old });
        program.with_innermost(ty, new)
    };
    aggregates::split_accesses(program, |program, place| scalar_of(program, place).is_some())?;
    for &(var, scalar) in changes {
        program[var].ty = retyped(program, program[var].ty, scalar);
    }
    program.rewrite(|program, expr| {
        let operand = program.arg(expr, 0);
        match program[expr].kind {
            Kind::Load if scalar_of(program, operand).is_some() => {
                let value = program.load(operand);
                return Ok(program.convert(value, program.number_of(expr)));
            }
            // It may lead back to the type that the variable has now.
            Kind::Convert
                if program[program.arg(operand, 0)].ty == program[expr].ty && program.number_of(expr).is_integer() =>
            {
                return Ok(program.convert(operand, program.number_of(expr)));
            }
            _ => {}
        }
        if let Some(scalar) = scalar_of(program, expr) {
            program[expr].ty = retyped(program, program[expr].ty, scalar);
        }
        Ok(expr)
    })?;
    program.rewrite_stores(
        |program, place| scalar_of(program, place).is_some(),
        |program, place, value| {
            let value = program.convert(value, program.number_of(place));
            program.store(place, value);
            Ok(())
        },
    )
}
