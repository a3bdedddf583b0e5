//! Gives arrays of resources the lengths that Metal needs to know before the shader is specialized.

use super::descriptor_of;
use crate::collections::HashSet;
use crate::error::Result;
use crate::msl::metal::{Metal, descriptor_count};
use crate::tree::{Kind, Length, Program, Type};

/// An array without a fixed length gets the host's count. Without that, a specialization constant gives its default.
pub(in crate::msl) fn settle_lengths(program: &mut Program<'_>, metal: &mut Metal<'_>) -> Result<()> {
    let mut settled = HashSet::default();
    for position in 0..program.globals.len() {
        let var = program.globals[position];
        let constant = match descriptor_count(program, var) {
            Some(Length::Runtime) => None,
            Some(Length::Constant(constant)) => Some(constant),
            _ => continue,
        };
        let binding = metal.options.binding(program.entry.stage, descriptor_of(program, var));
        let given = binding.map(|binding| binding.count).filter(|&count| count > 0);
        let default = constant.and_then(|constant| program.as_literal(program[constant].initializer?));
        let Some(count) = given.or(default.map(|count| (count as u32).max(1))) else { continue };

        let element = program.part_type(program[var].ty, 0);
        program[var].ty = program.intern(Type::Array { element, length: Length::Fixed(count), stride: 0 });
        settled.insert(var);
        if let Some(constant) = constant {
            program.kept.push(constant);
            metal.length_limits.push((constant, count));
        }
    }
    if settled.is_empty() {
        return Ok(());
    }
    program.rewrite_places(|program, place| match program[place].kind {
        Kind::Var(var) if settled.contains(&var) => Some(program.place(var)),
        _ => None,
    })
}
