//! Passes a value itself where the module puts it in a variable only to pass that to a function that does not write it.

use super::shared;
use crate::error::Result;
use crate::tree::{Block, Expr, Flags, Kind, Program, Stmt, Storage, Var};

#[derive(Clone, Copy, Default)]
struct Uses {
    reads: u32,
    /// Stores, and instructions that may write.
    writes: u32,
    calls: u32,
    /// The value that was stored last, and the run of statements in which it was.
    stored: Option<(Expr, u32)>,
    is_gone: bool,
}

/// For targets in which a parameter that is not written takes any expression. It must run before anything rewrites.
pub(crate) struct PassArgumentsDirectly;

shared!(PassArgumentsDirectly, "pass arguments directly", |_, program| pass_directly(program));

fn pass_directly(program: &mut Program<'_>) -> Result<()> {
    let passes_place = |(call, _)| program.args(call).iter().any(|&arg| program.is_place(arg));
    if program.call_order.len() < 2 || !program.calls().any(passes_place) {
        return Ok(());
    }
    let mut uses = vec![Uses::default(); program.variables.len()];
    for expr in program.exprs_where(|node| !node.flags.intersects(Flags::PLACE)) {
        for var in
            program.args(expr).iter().filter(|&&arg| program.is_place(arg)).filter_map(|&place| program.root(place))
        {
            let uses = &mut uses[var.index()];
            match program[expr].kind {
                Kind::Load => uses.reads += 1,
                Kind::Call(_) => uses.calls += 1,
                _ => uses.writes += 1,
            }
        }
    }
    let mut run = 0;
    // Callees come first, so it is known by then which parameters they write.
    program.for_each_body(|program, body| {
        Stmt::walk(body, &mut |stmt| match *stmt {
            Stmt::Store { place, .. } => program.root(place).into_iter().for_each(|var| uses[var.index()].writes += 1),
            Stmt::Value(call) if matches!(program[call].kind, Kind::Call(_)) => {
                for (_, arg, parameter) in references(program, call) {
                    let writes = uses[parameter.index()].writes.min(1);
                    program.root(arg).into_iter().for_each(|var| uses[var.index()].writes += writes);
                }
            }
            _ => {}
        });
        forward(program, body, &mut uses, &mut run);
        Ok(())
    })
}

/// Each place that a call passes, with its position and the parameter.
fn references(program: &Program<'_>, call: Expr) -> impl Iterator<Item = (usize, Expr, Var)> {
    let parameters = if let Kind::Call(callee) = program[call].kind { &program[callee].parameters[..] } else { &[] };
    let all = program.args(call).iter().zip(parameters).enumerate();
    all.map(|(position, (&arg, &parameter))| (position, arg, parameter)).filter(|entry| program.is_place(entry.1))
}

fn forward(program: &mut Program<'_>, block: &mut Block, uses: &mut [Uses], run: &mut u32) {
    let local = |program: &Program<'_>, place: Expr| {
        program.as_variable(place).filter(|&var| program[var].storage == Storage::Local)
    };
    *run += 1;
    for stmt in block.iter_mut() {
        match *stmt {
            Stmt::Store { place, value } => {
                local(program, place).into_iter().for_each(|var| uses[var.index()].stored = Some((value, *run)))
            }
            Stmt::Value(call) if matches!(program[call].kind, Kind::Call(_)) => {
                for (position, arg, _) in Vec::from_iter(references(program, call)) {
                    let Some(uses) = local(program, arg).map(|var| &mut uses[var.index()]) else { continue };
                    if let Uses { reads: 0, writes: 1, calls: 1, stored: Some((value, stored_in)), .. } = *uses
                        && stored_in == *run
                    {
                        program.set_arg(call, position, value);
                        uses.is_gone = true;
                    }
                }
            }
            _ if stmt.has_blocks() => {
                stmt.blocks_mut().for_each(|inner| forward(program, inner, uses, run));
                *run += 1;
            }
            _ => {}
        }
    }
    for stmt in block {
        if let Stmt::Store { place, value } = *stmt
            && local(program, place).is_some_and(|var| uses[var.index()].is_gone)
        {
            *stmt = Stmt::Value(value);
        }
    }
}
