//! Decides how each specialization constant gets its value from the host.

use spirv_kit_grammar::Decoration;

use super::metal::Metal;
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::tree::{Base, Program, Storage, Usage, Var};

/// The highest index of a function constant.
const LAST_FUNCTION_CONSTANT: u32 = 65535;

#[derive(Clone, Copy)]
pub(super) enum Specialization {
    /// From the function constant with this index, which `owner` declares. That is the first variable with the id.
    FunctionConstant { id: u32, owner: Var },
    /// From the macro with this number.
    Macro(u32),
}

pub(super) fn plan(program: &mut Program<'_>, usage: &Usage, metal: &mut Metal<'_>) -> Result<()> {
    let constants = usage.globals.iter().filter(|&&var| program[var].storage == Storage::Constant);
    let constants =
        Vec::from_iter(constants.filter_map(|&var| Some((var, program[var].decorations.get(Decoration::SpecId)?))));
    // A function constant is not known early enough to be a length.
    let needs_macro = |&&(var, id): &&(Var, u32)| metal.lengths.contains(&var) || id > LAST_FUNCTION_CONSTANT;
    let macros: HashSet<u32> = constants.iter().filter(needs_macro).map(|&(_, id)| id).collect();

    let mut owners = HashMap::default();
    for (var, id) in constants {
        let owner = *owners.entry(id).or_insert(var);
        let is_macro = macros.contains(&id);
        let is_float = |var: Var| program.as_number(program[var].ty).is_some_and(|number| number.base == Base::Float);
        let default = |var: Var| program[var].initializer.and_then(|value| program.as_literal(value));
        if is_float(owner) != is_float(var) || is_macro && default(owner) != default(var) {
            program.blame(program[var].id);
            return Err(
                program.unsupported("Metal declares a SpecId once, but its constants differ in default or in kind")
            );
        }
        let source = if is_macro { Specialization::Macro(id) } else { Specialization::FunctionConstant { id, owner } };
        metal.specializations.insert(var, source);
    }
    Ok(())
}
