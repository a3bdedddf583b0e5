//! Decides how each specialization constant gets its value from the host.

use spirv_kit_grammar::Decoration;
use spirv_kit_ir::{Id, Module, Section, view};

use super::features;
use super::metal::Metal;
use super::options::LAST_FUNCTION_CONSTANT;
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::tree::{Base, Program, Storage, Usage, Var};

#[derive(Clone, Copy)]
pub(super) enum Specialization {
    /// From the function constant with this index, which `owner` declares. That is the first variable with the id.
    FunctionConstant { id: u32, owner: Var },
    /// From the macro with this number.
    Macro(u32),
}

pub(super) fn is_float(program: &Program<'_>, var: Var) -> bool {
    program.as_number(program[var].ty).is_some_and(|number| number.base == Base::Float)
}

/// The constants from which the length of any of the module's arrays is computed.
fn sources_of_lengths(module: &Module) -> HashSet<Id> {
    let mut pending = Vec::from_iter(module.views::<view::TypeArray>(Section::Globals).map(|array| array.length));
    let mut sources = HashSet::default();
    while let Some(id) = pending.pop() {
        if let Some(constant) = module.def(id).filter(|_| sources.insert(id)) {
            pending.extend(constant.id_operands().map(|(_, operand)| operand));
        }
    }
    sources
}

pub(super) fn plan(program: &mut Program<'_>, usage: &Usage, metal: &mut Metal<'_>) -> Result<()> {
    let constants = usage.globals.iter().filter(|&&var| program[var].storage == Storage::Constant);
    let constants =
        Vec::from_iter(constants.filter_map(|&var| Some((var, program[var].decorations.get(Decoration::SpecId)?))));
    if constants.is_empty() {
        return Ok(());
    }
    // A function constant is not known early enough to be a length. Hosts go by SPIRV-Cross, for which any array counts.
    let lengths = sources_of_lengths(program.module);
    let needs_macro = |&&(var, id): &&(Var, u32)| {
        lengths.contains(&program[var].id) || id > LAST_FUNCTION_CONSTANT || !metal.has(&features::FUNCTION_CONSTANTS)
    };
    let macros: HashSet<u32> = constants.iter().filter(needs_macro).map(|&(_, id)| id).collect();
    metal.interface.macro_constants.extend(&macros);
    metal.interface.macro_constants.sort_unstable();

    let mut owners = HashMap::default();
    for (var, id) in constants {
        let owner = *owners.entry(id).or_insert(var);
        let is_macro = macros.contains(&id);
        let default = |var: Var| program[var].initializer.and_then(|value| program.as_literal(value));
        let width =
            |var: Var| program.as_number(program[var].ty).filter(|own| own.base != Base::Bool).map(|own| own.bits);
        let is_reinterpreted = is_float(program, owner) != is_float(program, var);
        let differs = if is_macro {
            is_reinterpreted || default(owner) != default(var)
        } else {
            is_reinterpreted && width(owner) != width(var)
        };
        if differs {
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
