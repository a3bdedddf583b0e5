//! Keeps fast math from dropping a conversion to 16 bits whose result is widened again.
//!
//! Such a conversion becomes a call that the compiler cannot look into. The others stay as they are, since they are
//! many and have to be fast.

use spirv_kit_grammar::GlslOp;

use super::helpers;
use crate::collections::HashSet;
use crate::error::Result;
use crate::tree::{Base, Expr, Kind, Number, Program, Stmt};

/// Whether an expression converts floats from one width to another.
fn converts(program: &Program<'_>, expr: Expr, from: u8, to: u8) -> bool {
    let has_width = |value, bits| {
        let number = program.number_of(value);
        number.base == Base::Float && number.bits == bits && !number.is_matrix()
    };
    matches!(program[expr].kind, Kind::Convert) && has_width(expr, to) && has_width(program.arg(expr, 0), from)
}

fn widens(program: &Program<'_>, expr: Expr) -> bool {
    converts(program, expr, 16, 32) || matches!(program[expr].kind, Kind::Glsl(GlslOp::UnpackHalf2x16))
}

fn narrows(program: &Program<'_>, expr: Expr) -> bool {
    converts(program, expr, 32, 16) || program[expr].kind == Kind::Glsl(GlslOp::PackHalf2x16)
}

pub(super) fn keep(program: &mut Program<'_>) -> Result<()> {
    let mut widened = Vec::new();
    program.exprs_where(|node| matches!(node.kind, Kind::Convert | Kind::Glsl(_))).for_each(|expr| {
        if widens(program, expr) {
            widened.push(program.arg(expr, 0));
        }
    });
    if widened.is_empty() {
        return Ok(());
    }
    let sources = sources(program, widened);
    program.rewrite(|program, expr| {
        if !sources.contains(&expr) || !narrows(program, expr) {
            return Ok(expr);
        }
        let wide = program.arg(expr, 0);
        let half = Number::scalar(Base::Float, 16).with_components(program.number_of(wide).components);
        let half_type = program.intern(half);
        helpers::define(program, "spvRoundToHalf");
        let name = format!("spvRoundToHalf<{}>", super::dialect::vector_name(half));
        let rounded = program.intrinsic(&name, half_type, &[wide]);
        Ok(program.bit_cast(rounded, program.number_of(expr)))
    })
}

/// The expressions from which a value can reach one of `pending` with no arithmetic on floats between.
fn sources(program: &Program<'_>, mut pending: Vec<Expr>) -> HashSet<Expr> {
    let mut stored = vec![Vec::new(); program.variables.len()];
    let mut returned = vec![Vec::new(); program.functions.len()];
    for &function in &program.call_order {
        Stmt::walk(&program[function].body, &mut |stmt| match *stmt {
            Stmt::Store { place, value } => {
                program.root(place).into_iter().for_each(|var| stored[var.index()].push(value))
            }
            Stmt::Return(Some(value)) => returned[function.index()].push(value),
            _ => {}
        });
    }
    for (call, callee) in program.calls() {
        for (&parameter, &argument) in program[callee].parameters.iter().zip(program.args(call)) {
            stored[parameter.index()].push(argument);
        }
    }

    let mut seen = HashSet::default();
    while let Some(expr) = pending.pop() {
        if !seen.insert(expr) || narrows(program, expr) {
            continue;
        }
        match program[expr].kind {
            Kind::Var(var) => pending.append(&mut stored[var.index()]),
            Kind::Call(callee) => pending.append(&mut returned[callee.index()]),
            Kind::Binary(_) | Kind::Glsl(_) if program.number_of(expr).base == Base::Float => {}
            _ => pending.extend(program.args(expr)),
        }
    }
    seen
}
