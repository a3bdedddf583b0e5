//! Estimates what is left of a function's body where its arguments are constants.

use spirv_kit_eval::Value;

use crate::analysis::traits;
use crate::flow::case_for;
use crate::prelude::*;
use crate::simplify::fold;

/// An instruction takes one unit of work for each this many operands.
const OPERANDS_PER_UNIT: usize = 4;

/// What is left of a callee at one call.
pub(crate) struct Remains {
    pub(crate) size: usize,
    /// What the call returns, if computing that is all that it does.
    pub(crate) result: Option<Value>,
}

/// What stays of the callee if `call` is inlined, or `None` if that is more than `limit` instructions.
/// `flow` is the callee's. Each instruction that is looked at is taken from `work`.
pub(crate) fn remains_at_call(
    editor: &Editor,
    flow: &ControlFlow,
    call: InstRef<'_>,
    limit: usize,
    work: &mut usize,
) -> Option<Remains> {
    let call = call.fields::<view::FunctionCall>();
    let callee = editor.function_named(call.function)?;
    let arguments = editor.parameters(callee).zip(call.arguments);
    let mut values: Map<Id, Value> = arguments
        .filter_map(|(parameter, &argument)| Some((parameter.id(), Value::of_constant(editor, argument)?)))
        .collect();
    // The edges that can be taken, by their labels, and how many lead to each block.
    let mut edges = Set::<(Id, Id)>::default();
    let mut arrivals = Map::<Id, usize>::default();
    let mut size = 0;
    let mut result = None;
    for node in flow.reachable_nodes() {
        *work = work.checked_sub(1)?;
        let label = flow.label(node);
        if node.index() > 0 && !arrivals.contains_key(&label) {
            continue;
        }
        let is_loop_header = flow.predecessors(node).iter().any(|&source| source >= node);
        let is_join = is_loop_header || arrivals.get(&label) > Some(&1);
        for inst in traits::code(editor, flow.block(node)) {
            *work = work.checked_sub(inst.operands().len().div_ceil(OPERANDS_PER_UNIT))?;
            let value_of = |&id: &Id| values.get(&id).cloned().or_else(|| Value::of_constant(editor, id));
            let mut value = None;
            match inst.op() {
                // With one way in, a phi is the value on that edge.
                Op::Phi if !is_join => {
                    let arriving = inst.phi_edges().find(|&(_, source)| edges.contains(&(source, label)));
                    value = arriving.and_then(|(id, _)| value_of(&id));
                }
                Op::SelectionMerge | Op::Return => {}
                Op::ReturnValue => {
                    result = value_of(&inst.fields::<view::ReturnValue>().value).filter(Value::is_defined)
                }
                op if op.is_branch() => {
                    let selector = inst.view::<view::Decision>().and_then(|decision| value_of(&decision.selector));
                    let only = selector.and_then(|selector| target_for(inst, &selector));
                    let mut ways = 0;
                    for target in inst.targets().filter(|&target| only.is_none_or(|only| only == target)) {
                        if edges.insert((label, target)) {
                            *arrivals.entry(target).or_default() += 1;
                            ways += 1;
                        }
                    }
                    // A choice that stays keeps its merge instruction, its branch, and a label and a branch for each
                    // way.
                    size += if ways > 1 { 2 + 2 * ways } else { 0 };
                }
                _ => {
                    value = fold::compute(editor, inst, value_of);
                    size += usize::from(value.is_none() || editor.is_pinned(inst.id()));
                }
            }
            values.extend(value.map(|value| (inst.id(), value)));
            if size > limit {
                return None;
            }
        }
    }
    Some(Remains { size, result: result.filter(|_| size == 0) })
}

/// Where a conditional branch or a switch goes if its selector has this value.
fn target_for(branch: InstRef<'_>, selector: &Value) -> Option<Id> {
    let bits = selector.component(0)?;
    if let Some(branch) = branch.view::<view::BranchConditional>() {
        return Some(if bits != 0 { branch.true_label } else { branch.false_label });
    }
    Some(case_for(branch.view()?, bits, selector.shape().scalar.width()))
}
