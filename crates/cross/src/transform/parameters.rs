//! Hands each function the globals that it or its callees use, where only the entry point can declare them.

use crate::error::Result;
use crate::tree::{Expr, Kind, Program, Stmt, Var};

/// A global for which `is_passed` holds is its own parameter, under the same name in every function. The entry point's
/// parameters are left to the target. For use after temporaries are placed.
pub(crate) fn pass_globals(program: &mut Program<'_>, is_passed: impl Fn(Var) -> bool) -> Result<()> {
    if program.call_order.len() == 1 {
        return Ok(());
    }
    let mut needed: Vec<Vec<Var>> = vec![Vec::new(); program.functions.len()];
    let mut last_user = vec![None; program.variables.len()];
    let (mut pending, mut calls) = (Vec::<Expr>::new(), crate::collections::HashSet::default());
    for function in program.call_order.clone() {
        Stmt::walk(&program[function].body, &mut |stmt| pending.extend(stmt.exprs()));
        let mut globals = Vec::new();
        while let Some(expr) = pending.pop() {
            match program[expr].kind {
                Kind::Var(var) if program[var].class().is_some() && is_passed(var) => {
                    globals.extend((last_user[var.index()].replace(function) != Some(function)).then_some(var));
                }
                Kind::Call(callee) if calls.insert(expr) => {
                    let mut args = program.arg_list(expr);
                    args.extend(needed[callee.index()].iter().map(|&var| program.place(var)));
                    let call = program.add_with(Kind::Call(callee), program[expr].ty, &args, program[expr].effects);
                    program[expr] = program[call];
                    program.spend(0)?;
                }
                _ if program.is_constant(expr) => continue,
                _ => {}
            }
            pending.extend(program.args(expr));
        }
        if function != program.entry.function {
            globals.sort_unstable();
            program[function].parameters.extend(&globals);
            needed[function.index()] = globals;
        }
    }
    Ok(())
}
