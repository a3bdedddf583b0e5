//! Turns `switch` into `if`, for targets that lack it or cannot take its selector.

use std::mem::take;

use crate::error::Result;
use crate::tree::{BinaryOp, Block, Case, Expr, Number, Program, Stmt};

/// The most cases that make one chain of `else if`, each of which nests in the one before. So that chains do not add
/// up, the cases themselves may nest no deeper than that either.
const MAX_CHAIN: usize = 16;

/// Does so where `must_go` holds for the selector's type and the cases.
pub(crate) fn to_branches(
    program: &mut Program<'_>,
    must_go: impl Fn(&Program<'_>, Number, &[Case]) -> bool,
) -> Result<()> {
    program.rewrite_actions(|program, stmt| {
        match stmt {
            Stmt::Switch { selector, cases, .. } if must_go(program, program.number_of(selector), &cases) => {
                switch(program, selector, cases.into())?
            }
            other => program.emit(other),
        }
        Ok(())
    })
}

fn switch(program: &mut Program<'_>, selector: Expr, mut cases: Vec<Case>) -> Result<()> {
    program.anchor(selector);
    let stands_alone = |case: &Case| case.body.split_last().is_some_and(|(last, rest)| last.is_jump() && !breaks(rest));
    let is_shallow = |case: &Case| nests_within(&case.body, MAX_CHAIN);
    let ends_with_default = !cases.iter().rev().skip(1).any(|case| case.is_default);
    if cases.len() <= MAX_CHAIN && ends_with_default && cases.iter().all(|case| is_shallow(case) && stands_alone(case))
    {
        cases.iter_mut().for_each(|case| drop(case.body.pop_if(|last| matches!(last, Stmt::Break))));
        let mut chain =
            cases.iter_mut().find(|case| case.is_default).map(|case| take(&mut case.body)).unwrap_or_default();
        for case in cases.into_iter().rev().filter(|case| !case.is_default) {
            chain = vec![Stmt::branch(is_among(program, selector, &case.values), case.body, chain)];
        }
        program.emitted.extend(chain);
        return Ok(());
    }
    // A loop that runs once gives `break` its meaning.
    let labelled: Vec<u64> =
        cases.iter().filter(|case| !case.is_default).flat_map(|case| case.values.clone()).collect();
    let mut body = Block::new();
    let mut previous = None;
    let mut continued = None;
    for mut case in cases {
        let mut condition = is_among(program, selector, if case.is_default { &labelled } else { &case.values });
        if case.is_default {
            condition = program.not(condition);
        }
        if let Some(previous) = previous {
            condition = program.binary(BinaryOp::Or, previous, condition);
        }
        previous = (!case.body.last().is_some_and(Stmt::is_jump)).then_some(condition);
        redirect_continues(program, &mut case.body, &mut continued);
        body.push(Stmt::branch(condition, case.body, Block::new()));
    }
    if let Some(flag) = continued {
        let no = program.bool(false);
        program.store(flag, no);
    }
    let zero = program.int(0);
    let one = program.int(1);
    program.count_by(zero, one, one, |program, _| {
        program.emitted.extend(body);
        Ok(())
    })?;
    if let Some(flag) = continued {
        let condition = program.load(flag);
        program.emit(Stmt::branch(condition, vec![Stmt::Continue], Block::new()));
    }
    Ok(())
}

fn is_among(program: &mut Program<'_>, selector: Expr, values: &[u64]) -> Expr {
    match *values {
        [] => program.bool(false),
        [value] => {
            let value = program.literal(program.number_of(selector), value);
            program.binary(BinaryOp::Equal, selector, value)
        }
        _ => {
            let (left, right) = values.split_at(values.len().div_ceil(2));
            let left = is_among(program, selector, left);
            let right = is_among(program, selector, right);
            program.binary(BinaryOp::Or, left, right)
        }
    }
}

fn nests_within(block: &[Stmt], depth: usize) -> bool {
    block.iter().flat_map(Stmt::blocks).all(|inner| depth > 0 && nests_within(inner, depth - 1))
}

fn breaks(block: &[Stmt]) -> bool {
    block.iter().any(|stmt| match stmt {
        Stmt::If { branches, .. } => branches.iter().any(|branch| breaks(branch)),
        other => matches!(other, Stmt::Break),
    })
}

fn redirect_continues(program: &mut Program<'_>, block: &mut Block, flag: &mut Option<Expr>) {
    for stmt in block.iter_mut().filter(|stmt| !matches!(stmt, Stmt::Loop(_))) {
        stmt.blocks_mut().for_each(|inner| redirect_continues(program, inner, flag));
    }
    if block.pop_if(|last| matches!(last, Stmt::Continue)).is_some() {
        let place = *flag.get_or_insert_with(|| program.flag("next_turn"));
        block.extend([Stmt::Store { place, value: program.bool(true) }, Stmt::Break]);
    }
}
