//! In a kernel a merge instruction is only a hint, and the branches need not follow it. The engines trust it.

use crate::prelude::*;

/// Removes the merge instructions of a kernel's function, unless its control flow is as structured as they say.
pub(crate) fn drop_false_merges(editor: &mut Editor, function: Function) {
    if editor.features().has_capability(Capability::Shader) {
        return;
    }
    let merges = Vec::from_iter(editor.blocks(function).filter_map(|block| editor.merge_inst(block)).map(Inst::from));
    if merges.is_empty() {
        return;
    }
    let flow = editor.control_flow(function);
    let is_sound = |node| {
        flow.construct(node).is_none_or(|construct| construct.merge > node && is_nested(&flow, construct))
            && flow.successors(node).iter().all(|&target| is_structured_edge(&flow, node, target))
    };
    if !flow.nodes().all(is_sound) {
        for merge in merges {
            editor.remove(merge);
        }
    }
}

/// Whether a construct ends inside the one around it, and holds its own continue target.
fn is_nested(flow: &ControlFlow, construct: Construct) -> bool {
    flow.enclosing_construct(construct.header).is_none_or(|outer| outer.contains(construct.merge))
        && construct.continue_target.is_none_or(|target| construct.contains(target))
}

/// Whether an edge enters constructs only at their headers, and leaves them only at their ends.
fn is_structured_edge(flow: &ControlFlow, source: Node, target: Node) -> bool {
    let own = flow.construct(source);
    let in_loop = flow.innermost_loop(source);
    if target <= source {
        return in_loop.is_some_and(|around| around.header == target);
    }
    let inner = own.or_else(|| flow.enclosing_construct(source));
    let enters_at_header = flow.enclosing_construct(target).is_none_or(|around| around.contains(source));
    let stays_or_merges = inner.is_none_or(|inner| inner.contains(target) || inner.merge == target);
    let breaks_or_continues =
        in_loop.is_some_and(|around| around.merge == target || around.continue_target == Some(target));
    enters_at_header && (stays_or_merges || breaks_or_continues)
}
