//! Transformations of functions and their parameters.

use super::regions::Region;
use super::site::{Site, Value};
use super::synonyms::new_type;
use crate::prelude::*;
use crate::surgery::{all_calls, change_operands, is_plain, restate_type};

/// No function is given more parameters than this.
const PARAMETER_LIMIT: usize = 16;

/// A new function's id, its parameters and its open block.
fn new_function(editor: &mut Editor, result: Id, parameters: &[Id]) -> (Id, Vec<Id>, Block) {
    let (id, label, ty) = (editor.fresh_id(), editor.fresh_id(), editor.function_type(result, parameters));
    let function = editor.add_function(id, FunctionControl::None, ty);
    let parameters = parameters.iter().map(|&ty| editor.add_parameter(function, ty)).collect();
    (id, parameters, editor.add_block(function, label))
}

/// Moves a run of instructions to a function of its own, which returns their results in a structure.
pub(super) fn outline(site: &mut Site<'_>) -> Option<()> {
    let moves = |inst: InstRef<'_>| {
        !inst.is_debug_info() && (inst.effects().is_pure() || matches!(inst.op(), Op::Load | Op::Store))
    };
    let (region, editor) = (Region::pick(site, moves)?, &mut *site.editor);
    let (results, mut inputs) = (region.results(editor)?, Vec::new());
    for def in
        region.insts.iter().flat_map(|&inst| editor.inst(inst).id_operands()).filter_map(|(_, id)| editor.def(id))
    {
        if def.function().is_some() && !region.insts.contains(&def.handle()) && !inputs.contains(&def.id()) {
            let passed = editor.pointee(def.ty()).filter(|_| def.op() == Op::Variable).unwrap_or(def.ty());
            require(is_plain(editor, passed))?;
            inputs.push(def.id());
        }
    }
    require(inputs.len() <= PARAMETER_LIMIT && region.insts.iter().all(|&inst| editor.location(inst).scope.is_none()))?;

    let [input_types, result_types] =
        [&inputs, &results].map(|ids| Vec::from_iter(ids.iter().map(|&id| editor.type_of(id))));
    let ty = if results.is_empty() { editor.void_type() } else { new_type(editor, Op::TypeStruct, &result_types) };
    let (function, parameters, body) = new_function(editor, ty, &input_types);
    for &inst in &region.insts {
        editor.move_to(inst, At::EndOf(body));
        editor.map_operands(inst, |id| {
            inputs.iter().position(|&input| input == id).map_or(id, |index| parameters[index])
        });
    }
    let call = editor.add_value(At::Before(region.next), Op::FunctionCall, ty, (function, inputs));
    for ((index, &result), ty) in (0_u32..).zip(&results).zip(result_types) {
        let returned = editor.add_value(At::Before(region.next), Op::CompositeExtract, ty, (call, index));
        editor.replace_uses_if(result, returned, |place| place.user.block() != Some(body));
    }
    let value = Vec::from_iter(
        (!results.is_empty()).then(|| editor.add_value(At::EndOf(body), Op::CompositeConstruct, ty, results)),
    );
    editor.add(At::EndOf(body), if value.is_empty() { Op::Return } else { Op::ReturnValue }, value);
    Some(())
}

pub(super) fn through_call(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    let (function, parameters, body) = new_function(site.editor, ty, &[ty]);
    site.editor.add(At::EndOf(body), Op::ReturnValue, parameters);
    Some(site.value(Op::FunctionCall, ty, (function, id)))
}

/// A constant becomes a parameter, for which every call passes it.
pub(super) fn as_parameter(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    let (editor, function) = (&mut *site.editor, site.function);
    require(editor.op_of(id).is_constant() && editor.parameters(function).count() < PARAMETER_LIMIT)?;
    all_calls(editor, function)?
        .into_iter()
        .for_each(|call| change_operands(editor, call, |operands| operands.push(id.0)));
    let parameter = editor.add_parameter(function, ty);
    restate_type(editor, function);
    Some(parameter)
}

/// Moves one parameter to the end.
pub(super) fn permute_parameters(site: &mut Site<'_>) -> Option<()> {
    let (function, count) = (site.function, site.editor.parameters(site.function).count());
    let (index, editor) =
        (site.pick(count.checked_sub(1).filter(|&others| others > 0)? as u32) as usize, &mut *site.editor);
    let (calls, old) = (all_calls(editor, function)?, editor.parameters(function).nth(index)?.id());
    calls.into_iter().for_each(|call| change_operands(editor, call, |operands| operands[index + 1..].rotate_left(1)));
    let new = editor.add_parameter(function, editor.type_of(old));
    editor.copy_annotations(old, new, |_| true);
    editor.replace(editor.def(old)?.handle(), new);
    restate_type(editor, function);
    Some(())
}
