//! Loads only the elements that are used of a composite.

use super::retype::is_aggregate;
use crate::analysis::{decorations, traits};
use crate::prelude::*;

/// The pipelines narrow a load of which less than this share is used.
pub(crate) const DEFAULT_SHARE: f64 = 0.5;
/// The pipelines leave loads of fewer scalars than this, unless the narrow form is shorter.
const LARGE: u64 = 32;
/// The size of a type is judged from at most this many of its parts.
const TYPE_SEARCH_LIMIT: usize = 256;

/// Narrows the loads of large aggregates, and those that become shorter.
pub(crate) fn narrow_loads(editor: &mut Editor, function: Function, share: f64) {
    for_each_load(editor, function, |editor, load, extracts| {
        let chain = editor.def_as::<view::AnyAccessChain>(load.fields::<view::Load>().pointer);
        // The one extract then goes into a chain that nothing else needs.
        let is_shorter = extracts.len() == 1 && chain.is_some_and(|chain| editor.only_user(chain.inst.id()).is_some());
        let whole = scalar_count(editor, load.ty());
        let sizes = extracts.iter().map(|&extract| scalar_count(editor, editor.inst(extract).ty()));
        is_shorter || whole >= LARGE && (sizes.fold(0, u64::saturating_add) as f64) < whole as f64 * share
    });
}

/// Narrows the load of every struct or array of which less than `share` of the elements are used.
pub(super) fn narrow_all(editor: &mut Editor, function: Function, share: f64) {
    for_each_load(editor, function, |editor, load, extracts| {
        let element_of = |&extract: &Inst| editor.inst(extract).fields::<view::CompositeExtract>().indexes.first();
        let used: Set<_> = extracts.iter().map(element_of).collect();
        let count = editor.element_count(load.ty()).unwrap_or(u32::MAX);
        is_aggregate(editor, load.ty()) && (share >= 1.0 || (used.len() as f64) < f64::from(count) * share)
    });
}

/// Narrows each load that only extracts use, if `is_wanted` accepts it and them.
fn for_each_load(editor: &mut Editor, function: Function, is_wanted: impl Fn(&Editor, InstRef<'_>, &[Inst]) -> bool) {
    let loads = editor.function_insts(function).filter(|inst| {
        inst.view::<view::Load>().is_some_and(|load| !load.memory_access.is_present())
            && editor.is_used(inst.id())
            && editor.users(inst.id()).all(|user| user.op() == Op::CompositeExtract)
    });
    for load in loads.map(Inst::from).collect::<Vec<_>>() {
        let inst = editor.inst(load);
        let extracts = editor.user_handles(inst.id());
        let is_plain = editor.pointee_of(inst.fields::<view::Load>().pointer).is_some()
            && !matches!(editor.ty(inst.ty()), Type::CooperativeMatrix { .. });
        if is_plain && is_wanted(editor, inst, &extracts) && !traits::has_side_effects(editor, inst) {
            narrow(editor, load, &extracts);
        }
    }
}

/// Turns each extract into a load, at the place of `load`, since memory may change after that.
fn narrow(editor: &mut Editor, load: Inst, extracts: &[Inst]) -> Option<()> {
    let pointer = editor.inst(load).fields::<view::Load>().pointer;
    let class = editor.pointer_class(pointer)?;
    let chain = editor.def(pointer).filter(|def| def.op() == Op::AccessChain);
    let start = chain.map_or_else(|| pointer.to_words(), |chain| chain.operands().to_words());
    for &extract in extracts {
        let mut operands = start.clone();
        for &index in &editor.inst(extract).fields::<view::CompositeExtract>().indexes.to_words() {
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
    for _ in 0..TYPE_SEARCH_LIMIT {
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
