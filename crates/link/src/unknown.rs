//! Inputs with instructions that are newer than the grammar.
//!
//! Any word of such an instruction may be an id, so it cannot be rewritten. Each id that it may name keeps its number
//! in the result, and the other ids are numbered around those.

use spirv_kit_ir::grammar::RELEASE;
use spirv_kit_ir::{Id, InstRef, Module, Type, view};

use crate::numbers::{Number, Numbers};
use crate::{Error, Input, Map, Set};

/// An id of one input that has to keep its number.
#[derive(Clone, Copy)]
struct Pin<'m> {
    input_name: &'m str,
    id: Id,
    number: Number,
}

/// Whether an unknown instruction of this module may refer to an id.
pub(crate) fn has_pins(module: &Module) -> bool {
    module.unknown_insts().any(|inst| inst.possible_ids().next().is_some())
}

/// The error for a step that would have to rewrite such a module.
pub(crate) fn refusal(input_name: &str, reason: &str) -> Error {
    let message = format!(
        "{input_name} has an instruction that is not in the grammar of SPIRV-Headers {RELEASE} and may refer to ids, \
         so {reason}"
    );
    Error::new("link-unknown-instruction", message)
}

/// Most types may be declared only once, and two unknown declarations can be neither compared nor merged.
pub(crate) fn check_types(inputs: &[Input<'_>]) -> Result<(), Error> {
    let mut first_inputs = Map::default();
    for (index, input) in inputs.iter().enumerate() {
        let is_type = |inst: &InstRef<'_>| inst.op().info().is_none() && input.module.ty(inst.id()) != Type::None;
        for inst in input.module.unknown_insts().filter(is_type) {
            let first = *first_inputs.entry(inst.op()).or_insert(index);
            if first != index {
                let reason =
                    format!("its type {} cannot be merged with the {} of {}", inst.id(), inst.op(), inputs[first].name);
                return Err(refusal(input.name, &reason));
            }
        }
    }
    Ok(())
}

/// The id that each pinned result must have in the linked module.
pub(crate) fn fixed_ids(inputs: &[Input<'_>], numbers: &Numbers) -> Result<Vec<(Number, Id)>, Error> {
    let mut by_id = Map::<Id, Pin<'_>>::default();
    let mut by_number = Map::<Number, Pin<'_>>::default();
    let mut fixed = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        for id in input.module.unknown_insts().flat_map(|inst| inst.possible_ids()) {
            let pin = Pin { input_name: input.name, id, number: numbers.shared(index, id) };
            if numbers.is_dropped(pin.number) {
                return Err(refusal(input.name, &format!("{id} has to stay, but its function is replaced")));
            }
            let same_id = *by_id.entry(id).or_insert(pin);
            let same_result = *by_number.entry(pin.number).or_insert(pin);
            if same_id.number != pin.number {
                let other = same_id.input_name;
                return Err(refusal(input.name, &format!("{id} cannot be renumbered, and {other} needs {id} too")));
            }
            if same_result.id != id {
                let Pin { input_name: other, id: other_id, .. } = same_result;
                let reason = format!("{id} cannot be renumbered, but it is the same as {other_id} of {other}");
                return Err(refusal(input.name, &reason));
            }
            fixed.push((pin.number, id));
        }
    }
    Ok(fixed)
}

/// The ids that an unknown opcode may decorate. An aggregate or a pointer type among them may differ from one that looks the same.
pub(crate) fn possible_targets(module: &Module) -> Set<Id> {
    let annotations = module.unknown_insts().filter(|inst| inst.function().is_none() && inst.op().info().is_none());
    // Every known annotation has its target where `OpDecorate` does.
    annotations.filter(|inst| inst.id() == Id::NONE).map(|inst| inst.id_at(view::Decorate::TARGET)).collect()
}
