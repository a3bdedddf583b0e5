//! Removes the phis of images, samplers and pointers that can only have one value.

use crate::analysis::traits;
use crate::flow::repair::repeat;
use crate::prelude::*;

/// A handle is traced back through at most this many instructions.
const DEPTH_LIMIT: usize = 8;

/// Whether two values come from the same globals in the same way, so that either can be had anywhere.
fn are_same(module: &Module, first: Id, second: Id, depth: usize) -> bool {
    let Some((one, other)) = module.def(first).zip(module.def(second)).filter(|_| depth > 0) else { return false };
    if one.function().is_none() {
        return first == second;
    }
    let reads_handle = one.op() == Op::Load
        && module.storage_class(module.type_of(one.id_at(0))) == Some(StorageClass::UniformConstant);
    (reads_handle || matches!(one.op(), Op::AccessChain | Op::SampledImage))
        && (one.op(), one.operands().len()) == (other.op(), other.operands().len())
        && one.id_operands().all(|(index, id)| are_same(module, id, other.id_at(index), depth - 1))
}

fn repeat_whole(editor: &mut Editor, value: Id, before: Inst) -> Id {
    let Some(def) = editor.def(value).filter(|def| def.function().is_some()).map(Inst::from) else { return value };
    let copy = repeat(editor, def, At::Before(before));
    let Some(inst) = editor.def_handle(copy) else { return copy };
    for (index, operand) in Vec::from_iter(editor.inst(inst).id_operands()) {
        let operand = repeat_whole(editor, operand, inst);
        editor.set_operand(inst, index, operand);
    }
    copy
}

pub(crate) fn resolve_handle_phis(editor: &mut Editor, function: Function) {
    let phis =
        editor.function_insts(function).filter(|inst| inst.op() == Op::Phi && traits::holds_handle(editor, inst.ty()));
    for phi in Vec::from_iter(phis.map(InstRef::id)) {
        // Phis lead on to other phis, and in a loop back to themselves.
        let (mut pending, mut seen, mut sources) = (vec![phi], Set::from_iter([phi]), Vec::new());
        while let Some(def) =
            pending.pop().and_then(|id| editor.def(id)).filter(|_| seen.len() < DEPTH_LIMIT * DEPTH_LIMIT)
        {
            match def.op() {
                Op::Phi => pending.extend(def.phi_edges().map(|(value, _)| value).filter(|&value| seen.insert(value))),
                Op::Undef => {}
                _ => sources.push(def.id()),
            }
        }
        let is_one = |&&first: &&Id| sources.iter().all(|&other| are_same(editor, first, other, DEPTH_LIMIT));
        let Some(&source) = sources.first().filter(|_| seen.len() < DEPTH_LIMIT * DEPTH_LIMIT).filter(is_one) else {
            continue;
        };
        for user in editor.user_handles(phi) {
            if editor.inst(user).op() != Op::Phi {
                let copy = repeat_whole(editor, source, user);
                editor.map_operands(user, |id| if id == phi { copy } else { id });
            }
        }
    }
}
