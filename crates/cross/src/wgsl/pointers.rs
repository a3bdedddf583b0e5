//! Lets functions be passed only whole variables, as the core of WGSL demands.
//!
//! The lifter has bound the globals, and the arguments that are one variable twice. What is left are parts of locals.

use crate::error::Result;
use crate::tree::{Expr, Kind, Program, Stmt};

fn is_part(program: &Program<'_>, arg: Expr) -> bool {
    program.is_place(arg) && !matches!(program[arg].kind, Kind::Var(_))
}

fn passes_part(program: &Program<'_>, stmt: &Stmt) -> bool {
    matches!(*stmt, Stmt::Value(call) if matches!(program[call].kind, Kind::Call(_))
        && program.args(call).iter().any(|&arg| is_part(program, arg)))
}

/// A part is copied to a variable before the call, and back after it.
pub(super) fn pass_whole_variables(program: &mut Program<'_>) -> Result<()> {
    if program.call_order.len() == 1 || !program.has_statement(|stmt| passes_part(program, stmt)) {
        return Ok(());
    }
    program.rewrite_statements(|program, stmt| {
        let (true, &Stmt::Value(call)) = (passes_part(program, &stmt), &stmt) else {
            program.emit(stmt);
            return Ok(());
        };
        program.origin = program[call].origin;
        let args = program.arg_list(call);
        program.spend(args.len() * args.len())?;
        let mut copies = Vec::new();
        for (position, &part) in args.iter().enumerate() {
            if !is_part(program, part) {
                continue;
            }
            if args.iter().any(|&other| other != part && program.is_place(other) && may_overlap(program, part, other)) {
                return Err(program.unsupported("WGSL cannot pass a function two pointers that may overlap"));
            }
            let copy = program.named_temporary("argument", program[part].ty);
            let value = program.load(part);
            program.store(copy, value);
            program.set_arg(call, position, copy);
            copies.push((part, copy));
        }
        program.emit(stmt);
        for (part, copy) in copies {
            let value = program.load(copy);
            program.store(part, value);
        }
        Ok(())
    })
}

fn may_overlap(program: &Program<'_>, first: Expr, second: Expr) -> bool {
    let mut steps = path(program, first).into_iter().zip(path(program, second));
    program.root(first) == program.root(second) && !steps.any(|pair| matches!(pair, (Some(a), Some(b)) if a != b))
}

/// The indices from a variable to a place, as far as they are known.
fn path(program: &Program<'_>, mut place: Expr) -> Vec<Option<u64>> {
    let mut indices = Vec::new();
    loop {
        indices.push(match program[place].kind {
            Kind::Member(index) => Some(index.into()),
            Kind::Swizzle(components) => components.as_slice().first().map(|&component| component.into()),
            Kind::Index => program.as_literal(program.arg(place, 1)),
            _ => break,
        });
        place = program.arg(place, 0);
    }
    indices.reverse();
    indices
}
