//! Stores by a computed index that FXC refuses as "not natively addressable" (X3500).
//!
//! It can index neither the components of a vector, nor the rows of a matrix, nor an array that is a member of a
//! structure, unless those are in workgroup memory or a structured buffer.

use spirv_kit_grammar::StorageClass;

use crate::error::Result;
use crate::tree::{BinaryOp, Expr, Kind, Program, Var};

pub(super) fn spell_out(program: &mut Program<'_>) -> Result<()> {
    let is_refused = |program: &Program<'_>, place: Expr| {
        let is_shared =
            |var: Var| matches!(program[var].class(), Some(StorageClass::Workgroup | StorageClass::StorageBuffer));
        !matches!(program[place].kind, Kind::Var(_))
            && obstacle(program, place).is_some()
            && !program.root(place).is_some_and(is_shared)
    };
    program.rewrite_stores(is_refused, |program, place, value| {
        program.anchor(value);
        store(program, place, value)
    })
}

/// The step of a place that FXC cannot take, if it has one.
fn obstacle(program: &Program<'_>, mut place: Expr) -> Option<Expr> {
    let mut outermost_element = None;
    let mut member_element = None;
    while program.is_place(place) {
        let [base, index] = program.operands(place);
        match program[place].kind {
            Kind::Index if program.as_literal(index).is_some() => {}
            Kind::Index if !program.is_aggregate(program[base].ty) => return Some(place),
            // Once the variable itself is an array that is indexed so, all of it is addressable.
            Kind::Index => {
                outermost_element = Some(place);
                member_element = None;
            }
            Kind::Member(_) => member_element = outermost_element,
            _ => {}
        }
        place = base;
    }
    member_element
}

fn store(program: &mut Program<'_>, place: Expr, value: Expr) -> Result<()> {
    let Some(step) = obstacle(program, place) else {
        program.store(place, value);
        return Ok(());
    };
    let [whole, index] = program.operands(step);
    let old = program.load(whole);
    if program.is_aggregate(program[whole].ty) {
        let copy = program.temporary(program[whole].ty);
        program.store(copy, old);
        let target = program.rebased(place, whole, copy);
        store(program, target, value)?;
        let changed = program.load(copy);
        program.store(whole, changed);
        return Ok(());
    }
    // Only a constant component of a matrix's row can follow the step.
    let mut parts = Vec::new();
    for position in 0..program.parts_to_spell(program[whole].ty)? {
        let part = program.part(old, position);
        let new = match program[place].kind {
            Kind::Swizzle(component) if place != step => with_component(program, part, component.as_slice()[0], value),
            _ => value,
        };
        let position = program.literal(program.number_of(index), position.into());
        let is_chosen = program.binary(BinaryOp::Equal, index, position);
        parts.push(program.ternary(is_chosen, new, part));
    }
    let changed = program.construct(program[whole].ty, &parts);
    store(program, whole, changed)
}

fn with_component(program: &mut Program<'_>, vector: Expr, changed: u8, value: Expr) -> Expr {
    let number = program.number_of(vector);
    let component = |index| if index == changed { value } else { program.swizzle(vector, [index]) };
    let components = Vec::from_iter((0..number.components).map(component));
    program.vector(number, &components)
}
