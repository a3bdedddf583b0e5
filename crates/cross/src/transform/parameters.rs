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
    let mut last_caller = vec![None; program.functions.len()];
    for &function in program.call_order.iter().filter(|&&function| function != program.entry.function) {
        let mut globals = Vec::new();
        let mut inherited = 0;
        let mut note = |var: Var| {
            if last_user[var.index()].replace(function) != Some(function) {
                globals.push(var);
            }
        };
        let mut visit = |expr: Expr| {
            match program[expr].kind {
                Kind::Var(var) if program[var].class().is_some() && is_passed(var) => note(var),
                Kind::Call(callee) if last_caller[callee.index()].replace(function) != Some(function) => {
                    inherited += needed[callee.index()].len();
                    needed[callee.index()].iter().for_each(|&var| note(var));
                }
                _ => {}
            }
            false
        };
        Stmt::walk(&program[function].body, &mut |stmt| {
            program.any_in_statement(stmt, &mut visit);
        });
        program.spend(inherited)?;
        globals.sort_unstable();
        needed[function.index()] = globals;
    }

    for (expr, callee) in Vec::from_iter(program.calls().filter(|(_, callee)| !needed[callee.index()].is_empty())) {
        let mut args = program.arg_list(expr);
        args.extend(needed[callee.index()].iter().map(|&var| program.place(var)));
        let call = program.add_with(Kind::Call(callee), program[expr].ty, &args, program[expr].effects);
        program[expr] = program[call];
        program.spend(0)?;
    }
    for (function, globals) in program.functions.iter_mut().zip(needed) {
        function.parameters.extend(globals);
    }
    Ok(())
}
