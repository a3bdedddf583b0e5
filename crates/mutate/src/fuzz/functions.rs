//! Transformations of functions and their parameters.

use spirv_kit_ir::grammar::{FunctionControl, Op};
use spirv_kit_ir::{At, Block, Editor, Id, InstBuilder, InstRef, view};

use super::regions::Region;
use super::site::{GLOBALS, Site, Value};
use crate::cfg_editing::{all_calls, change_operands, is_plain, restate_type};
use crate::require;

/// No function is given more parameters than this.
const PARAMETER_LIMIT: usize = 16;

/// A new function's id, its parameters and its open block.
fn new_function(editor: &mut Editor, result: Id, parameters: &[Id]) -> (Id, Vec<Id>, Block) {
    let id = editor.fresh_id();
    let label = editor.fresh_id();
    let ty = editor.function_type(result, parameters);
    let function = editor.add_function(id, FunctionControl::None, ty);
    let parameters = parameters.iter().map(|&ty| editor.add_parameter(function, ty)).collect();
    (id, parameters, editor.add_block(function, label))
}

/// Moves a run of instructions to a function of its own, which returns their results in a structure.
pub(super) fn outline(site: &mut Site<'_>) -> Option<()> {
    let moves = |inst: InstRef<'_>| {
        !inst.is_debug_info() && (inst.effects().is_pure() || matches!(inst.op(), Op::Load | Op::Store))
    };
    let region = Region::pick(site, moves)?;
    let editor = &mut *site.editor;
    let results = region.results(editor)?;
    let mut inputs = Vec::new();
    let operands = region.insts.iter().flat_map(|&inst| editor.inst(inst).id_operands());
    for def in operands.filter_map(|(_, id)| editor.def(id)) {
        if def.function().is_some() && !region.insts.contains(&def.handle()) && !inputs.contains(&def.id()) {
            // Of pointers, only a whole variable may be an argument.
            let passed = editor.pointee(def.ty()).filter(|_| def.op() == Op::Variable).unwrap_or(def.ty());
            require(is_plain(editor, passed))?;
            inputs.push(def.id());
        }
    }
    require(inputs.len() <= PARAMETER_LIMIT && region.insts.iter().all(|&inst| editor.location(inst).scope.is_none()))?;

    let [input_types, result_types] =
        [&inputs, &results].map(|ids| Vec::from_iter(ids.iter().map(|&id| editor.type_of(id))));
    let ty = if results.is_empty() { editor.void_type() } else { editor.at(GLOBALS).type_struct(&result_types) };
    let (function, parameters, body) = new_function(editor, ty, &input_types);
    for &inst in &region.insts {
        editor.move_to(inst, At::EndOf(body));
        editor.map_operands(inst, |id| {
            inputs.iter().position(|&input| input == id).map_or(id, |index| parameters[index])
        });
    }
    let call = editor.at(At::Before(region.next)).function_call(ty, function, &inputs);
    for ((index, &result), ty) in (0_u32..).zip(&results).zip(result_types) {
        let returned = editor.at(At::Before(region.next)).composite_extract(ty, call, &[index]);
        editor.replace_uses_if(result, returned, |place| place.user.block() != Some(body));
    }
    let mut end = editor.at(At::EndOf(body));
    if results.is_empty() {
        end.return_void();
    } else {
        let value = end.composite_construct(ty, &results);
        end.return_value(value);
    }
    Some(())
}

pub(super) fn through_call(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    let (function, parameters, body) = new_function(site.editor, ty, &[ty]);
    site.editor.at(At::EndOf(body)).return_value(parameters[0]);
    Some(site.code().function_call(ty, function, &[id]))
}

/// A constant becomes a parameter, for which every call passes it.
pub(super) fn as_parameter(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    let editor = &mut *site.editor;
    let function = site.function;
    require(editor.op_of(id).is_constant() && editor.parameters(function).count() < PARAMETER_LIMIT)?;
    for call in all_calls(editor, function)? {
        change_operands(editor, call, |operands| operands.push(id.0));
    }
    let parameter = editor.add_parameter(function, ty);
    restate_type(editor, function);
    Some(parameter)
}

/// Moves one parameter to the end.
pub(super) fn permute_parameters(site: &mut Site<'_>) -> Option<()> {
    let function = site.function;
    let count = site.editor.parameters(site.function).count();
    require(count > 1)?;
    let index = site.pick(count as u32 - 1) as usize;
    let editor = &mut *site.editor;
    let calls = all_calls(editor, function)?;
    let old = editor.parameters(function).nth(index)?.id();
    for call in calls {
        change_operands(editor, call, |operands| operands[view::FunctionCall::ARGUMENTS + index..].rotate_left(1));
    }
    let new = editor.add_parameter(function, editor.type_of(old));
    editor.copy_annotations(old, new, |_| true);
    editor.replace(editor.def(old)?.handle(), new);
    restate_type(editor, function);
    Some(())
}
