//! Writes out arrays and structures part by part, where a target cannot treat them as a whole.

use super::shared;
use crate::error::Result;
use crate::tree::{Args, Expr, Kind, Node, Program};

/// For a target that has no literal for a null array or structure.
pub(crate) struct SpellZeros;

shared!(SpellZeros, "spell out zeros", |_, program| spell_zeros(program));

/// Replaces each null array or structure by a constructor.
pub(crate) fn spell_zeros(program: &mut Program<'_>) -> Result<()> {
    if !program.has_node(|node| matches!(node.kind, Kind::Zero) && program.is_aggregate(node.ty)) {
        return Ok(());
    }
    program.rewrite_where(|_, node| matches!(node.kind, Kind::Zero), zero)
}

fn zero(program: &mut Program<'_>, expr: Expr) -> Result<Expr> {
    let ty = program[expr].ty;
    if !program.is_aggregate(ty) {
        return Ok(expr);
    }
    let mut parts = Args::new();
    for index in 0..program.parts_to_spell(ty)? {
        let part = program.part(expr, index);
        parts.push(zero(program, part)?);
    }
    Ok(program.add(Kind::Construct, ty, &parts))
}

/// Loads and stores part by part wherever `must_split` holds for a place.
pub(crate) fn split_accesses(program: &mut Program<'_>, must_split: impl Fn(&Program<'_>, Expr) -> bool) -> Result<()> {
    split_loads(program, &must_split)?;
    let must_split = for_aggregates(&must_split);
    program.rewrite_stores(must_split, |program, place, value| store_parts(program, place, value, &must_split))
}

/// The same for loads alone.
pub(crate) fn split_loads(program: &mut Program<'_>, must_split: impl Fn(&Program<'_>, Expr) -> bool) -> Result<()> {
    let must_split = for_aggregates(&must_split);
    let is_load = |node: &Node| matches!(node.kind, Kind::Load);
    if !program.exprs_where(is_load).any(|load| must_split(program, program.arg(load, 0))) {
        return Ok(());
    }
    program.rewrite(|program, expr| {
        let base = program.arg(expr, 0);
        let is_built = matches!(program[base].kind, Kind::Construct);
        match program[expr].kind {
            Kind::Load if must_split(program, base) => load_parts(program, base, &must_split),
            Kind::Member(index) if is_built => Ok(program.part(base, index)),
            Kind::Index if is_built => Ok(program.element(base, program.arg(expr, 1))),
            _ => Ok(expr),
        }
    })
}

fn for_aggregates(test: &impl Fn(&Program<'_>, Expr) -> bool) -> impl Fn(&Program<'_>, Expr) -> bool + Copy {
    |program, place| program.is_aggregate(program[place].ty) && test(program, place)
}

/// The value of a place, from loads of the parts for which `must_split` no longer holds.
pub(crate) fn load_parts(
    program: &mut Program<'_>,
    place: Expr,
    must_split: &impl Fn(&Program<'_>, Expr) -> bool,
) -> Result<Expr> {
    if !must_split(program, place) {
        return Ok(program.load(place));
    }
    program.build_from_parts(program[place].ty, place, |program, part, _| load_parts(program, part, must_split))
}

/// Emits the stores of the parts for which `must_split` no longer holds.
pub(crate) fn store_parts(
    program: &mut Program<'_>,
    place: Expr,
    value: Expr,
    must_split: &impl Fn(&Program<'_>, Expr) -> bool,
) -> Result<()> {
    if !must_split(program, place) {
        program.store(place, value);
        return Ok(());
    }
    program.anchor(value);
    if matches!(program[value].kind, Kind::Construct) {
        // Its parts are written out already, and a loop would have to index the constructor.
        return (0..program.parts_to_spell(program[place].ty)?).try_for_each(|index| {
            let target = program.part(place, index);
            let part = program.part(value, index);
            store_parts(program, target, part, must_split)
        });
    }
    let constructor = program.spelled_out(value);
    program.for_each_part(program[place].ty, |program, index| {
        let whole = if program.as_literal(index).is_some() { constructor } else { value };
        let target = program.element(place, index);
        let part = program.element(whole, index);
        store_parts(program, target, part, must_split)
    })
}
