//! Estimates what is left of a function's body where its arguments are constants.

use spirv_kit_eval::Value;

use crate::analysis::traits;
use crate::prelude::*;
use crate::simplify::fold;

/// The instructions that stay of the callee if `call` is inlined, or `None` if they are more than `limit`.
/// `flow` is the callee's. Each instruction that is looked at is taken from `work`.
pub(crate) fn size_at_call(
    editor: &Editor,
    flow: &ControlFlow,
    call: InstRef<'_>,
    limit: usize,
    work: &mut usize,
) -> Option<usize> {
    let callee = editor.function_named(call.id_at(0))?;
    let arguments = editor.parameters(callee).zip(call.ids_from(1));
    let mut values: Map<Id, Value> = arguments
        .filter_map(|(parameter, &argument)| Some((parameter.id(), Value::of_constant(editor, argument)?)))
        .collect();
    // The edges that can be taken, by their labels, and how many lead to each block.
    let mut edges = Set::<(Id, Id)>::default();
    let mut arrivals = Map::<Id, usize>::default();
    let mut size = 0;
    for node in flow.reachable_nodes() {
        *work = work.checked_sub(1)?;
        let label = flow.label(node);
        if node.index() > 0 && !arrivals.contains_key(&label) {
            continue;
        }
        let is_loop_header = flow.predecessors(node).iter().any(|&source| source >= node);
        let is_join = is_loop_header || arrivals.get(&label) > Some(&1);
        for inst in traits::code(editor, flow.block(node)) {
            *work = work.checked_sub(inst.operands().len().div_ceil(4))?;
            let value_of = |&id: &Id| values.get(&id).cloned().or_else(|| Value::of_constant(editor, id));
            let mut value = None;
            match inst.op() {
                Op::Phi if !is_join => {
                    let arriving = inst.phi_edges().find(|&(_, source)| edges.contains(&(source, label)));
                    value = arriving.and_then(|(id, _)| value_of(&id));
                }
                Op::SelectionMerge | Op::Return | Op::ReturnValue => {}
                op if op.is_branch() => {
                    let only = value_of(&inst.id_at(0)).and_then(|selector| target_for(inst, selector.lane(0)?));
                    let mut ways = 0;
                    for target in inst.targets().filter(|&target| only.is_none_or(|only| only == target)) {
                        if edges.insert((label, target)) {
                            *arrivals.entry(target).or_default() += 1;
                            ways += 1;
                        }
                    }
                    // A choice that stays keeps its merge instruction, its branch, and a label and a branch for each way.
                    size += if ways > 1 { 2 + 2 * ways } else { 0 };
                }
                _ => {
                    value = fold::compute(editor, inst, value_of);
                    size += usize::from(value.is_none());
                }
            }
            values.extend(value.map(|value| (inst.id(), value)));
            if size > limit {
                return None;
            }
        }
    }
    Some(size)
}

/// Where a conditional branch or a switch goes if its selector has these bits.
fn target_for(branch: InstRef<'_>, selector: u64) -> Option<Id> {
    if let Some(branch) = branch.view::<view::BranchConditional<'_>>() {
        return Some(if selector != 0 { branch.if_true } else { branch.if_false });
    }
    let default = branch.view::<view::Switch<'_>>()?.default;
    Some(branch.switch_cases().find(|&(literal, _)| literal == selector).map_or(default, |(_, label)| label))
}
