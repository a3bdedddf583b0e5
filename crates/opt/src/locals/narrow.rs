//! Loads only the elements that are used of a composite.

use super::retype::is_aggregate;
use crate::analysis::{decorations, memory, traits};
use crate::prelude::*;

/// The pipelines narrow a load of which less than this share is used.
pub(crate) const DEFAULT_SHARE: f64 = 0.5;
/// The pipelines leave loads of fewer scalars than this, unless the narrow form is shorter.
const LARGE: u64 = 32;

/// Narrows the loads of large aggregates, and those that become shorter.
pub(crate) fn narrow_loads(editor: &mut Editor, function: Function, share: f64) {
    for_each_load(editor, function, |editor, load, extracts| {
        let pointer = editor.def(load.id_at(0)).filter(|def| memory::is_chain(def.op()));
        let is_shorter = extracts.len() == 1 && pointer.is_some_and(|chain| editor.only_user(chain.id()).is_some());
        let whole = scalar_count(editor, load.ty());
        let used = extracts.iter().map(|&extract| scalar_count(editor, editor.inst(extract).ty()));
        is_shorter || whole >= LARGE && (used.fold(0, u64::saturating_add) as f64) < whole as f64 * share
    });
}

/// Narrows the load of every struct or array of which less than `share` of the elements are used.
pub(super) fn narrow_all(editor: &mut Editor, function: Function, share: f64) {
    for_each_load(editor, function, |editor, load, extracts| {
        let used: Set<u32> = extracts.iter().map(|&extract| editor.inst(extract).word_at(1)).collect();
        let count = editor.element_count(load.ty()).unwrap_or(u32::MAX);
        is_aggregate(editor, load.ty()) && (share >= 1.0 || (used.len() as f64) < f64::from(count) * share)
    });
}

fn for_each_load(editor: &mut Editor, function: Function, is_wanted: impl Fn(&Editor, InstRef<'_>, &[Inst]) -> bool) {
    let loads = editor.function_insts(function).filter(|inst| {
        inst.op() == Op::Load
            && inst.operands().len() == 1
            && editor.is_used(inst.id())
            && editor.users(inst.id()).all(|user| user.op() == Op::CompositeExtract)
    });
    for load in loads.map(Inst::from).collect::<Vec<_>>() {
        let inst = editor.inst(load);
        let extracts = editor.user_handles(inst.id());
        let is_plain = editor.pointee_of(inst.id_at(0)).is_some()
            && !matches!(editor.ty(inst.ty()), Type::CooperativeMatrix { .. });
        if is_plain && is_wanted(editor, inst, &extracts) && !traits::has_side_effects(editor, inst) {
            narrow(editor, load, &extracts);
        }
    }
}

fn narrow(editor: &mut Editor, load: Inst, extracts: &[Inst]) -> Option<()> {
    let pointer = editor.inst(load).id_at(0);
    let class = editor.storage_class(editor.type_of(pointer))?;
    let chain = editor.def(pointer).filter(|def| def.op() == Op::AccessChain);
    let start = chain.map_or_else(|| pointer.to_words(), |chain| chain.operands().to_words());
    for &extract in extracts {
        let mut operands = start.clone();
        for &index in &editor.inst(extract).words_from(1).to_words() {
            operands.push(editor.index_constant(index).0);
        }
        let ty = editor.inst(extract).ty();
        let ty = editor.pointer_type(class, ty);
        let part = editor.add_value(At::Before(load), Op::AccessChain, ty, operands);
        decorations::hand_over(editor, pointer, part);
        decorations::hand_over(editor, editor.inst(load).id(), editor.inst(extract).id());
        editor.rewrite(extract, Op::Load, part);
        editor.move_to(extract, At::Before(load));
    }
    editor.remove_with_operands(load);
    Some(())
}

/// Whether copying a value of this type is worth avoiding.
pub(crate) fn is_large(module: &Module, ty: Id) -> bool {
    scalar_count(module, ty) >= LARGE
}

/// Roughly how many numbers a value of this type holds.
fn scalar_count(module: &Module, ty: Id) -> u64 {
    let mut pending = SmallVec::<[(Id, u64); 8]>::new();
    pending.push((ty, 1));
    let mut total = 0_u64;
    for _ in 0..256 {
        let Some((ty, copies)) = pending.pop() else { return total };
        match (module.ty(ty), module.element_type(ty, 0)) {
            (Type::Struct { members }, _) => pending.extend(members.iter().map(|&member| (member, copies))),
            (_, Some(element)) => {
                pending.push((element, copies.saturating_mul(module.element_count(ty).map_or(LARGE, u64::from))));
            }
            _ => total = total.saturating_add(copies),
        }
    }
    total.saturating_add(pending.len() as u64)
}
