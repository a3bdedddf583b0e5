//! Wraps a run of instructions in control flow that runs it once.

use super::Site;
use crate::prelude::*;
use crate::surgery::{can_split_before, copy, fresh_names, is_plain, rest_of_block};

const LONGEST: u32 = 12;

/// Instructions of one block, from the site on.
pub(super) struct Region {
    pub(super) insts: Vec<Inst>,
    /// The instruction after them.
    pub(super) next: Inst,
}

impl Region {
    pub(super) fn pick(site: &mut Site<'_>, may_hold: fn(InstRef<'_>) -> bool) -> Option<Self> {
        let length = site.pick(LONGEST) as usize + 1;
        let is_body =
            |inst: &InstRef<'_>| !inst.op().is_terminator() && !matches!(inst.op(), Op::SelectionMerge | Op::LoopMerge);
        let insts: Vec<_> =
            rest_of_block(site.inst()).take_while(|inst| is_body(inst) && may_hold(*inst)).take(length).collect();
        let next = insts.last()?.next().filter(|&next| can_split_before(next) && can_split_before(insts[0]))?;
        Some(Self { next: next.handle(), insts: insts.into_iter().map(Inst::from).collect() })
    }

    /// The values that later code uses, if a phi or a call can hand them all on.
    pub(super) fn results(&self, editor: &Editor) -> Option<Vec<Id>> {
        let defined = self.insts.iter().filter_map(|&inst| editor.inst(inst).id().present());
        let leaves = |&id: &Id| editor.users(id).any(|user| !self.insts.contains(&user.handle()));
        require(defined.clone().all(|id| editor.mentions(id).next().is_none()))?;
        defined.filter(leaves).map(|id| is_plain(editor, editor.type_of(id)).then_some(id)).collect()
    }

    /// Gives the region an open block of its own, and what follows it another.
    fn isolate(&self, site: &mut Site<'_>) -> [Block; 2] {
        let tail = site.editor.split_block(site.block, self.next);
        site.jump(site.block, tail);
        let body = site.editor.split_block(site.block, site.inst);
        site.editor.remove(site.editor.terminator(body).handle());
        [body, tail]
    }
}

/// The other side is empty and never runs, or has a copy of the region and may be the one that does.
pub(super) fn wrap_in_selection(site: &mut Site<'_>, has_copy: bool) -> Option<()> {
    let region = Region::pick(site, |inst| {
        !(inst.is_debug_info() || inst.effects().is_convergent() && inst.effects().writes())
    })?;
    let results = region.results(site.editor)?;
    let [body, tail] = region.isolate(site);
    let other = site.block_before(tail);
    let copied = if has_copy { &region.insts[..] } else { &[] };
    let names = fresh_names(site.editor, copied);
    copied.iter().for_each(|&inst| _ = copy(site.editor, At::EndOf(other), inst, &names));
    let (taken, skipped) = if has_copy && site.pick(2) == 0 { (other, body) } else { (body, other) };
    site.branch_always(taken, skipped, tail);
    [body, other].into_iter().for_each(|side| site.jump(side, tail));
    let editor = &mut *site.editor;
    for result in results {
        let (ty, joined) = (editor.type_of(result), editor.fresh_id());
        let alternative = names.get(&result).copied().unwrap_or_else(|| editor.null_constant(ty));
        editor.replace_uses_if(result, joined, |place| place.user.block() != Some(body));
        editor.define(
            editor.after_label(tail),
            Op::Phi,
            ty,
            joined,
            [result, editor.label(body), alternative, editor.label(other)],
        );
    }
    Some(())
}

/// A loop of one turn, which ends on a constant or on a counter.
pub(super) fn wrap_in_loop(site: &mut Site<'_>) -> Option<()> {
    let [body, tail] = Region::pick(site, |_| true)?.isolate(site);
    let (header, latch) = (site.block_before(body), site.block_before(tail));
    let [before, start, step, after] = [site.block, header, latch, tail].map(|block| site.editor.label(block));
    let again = if site.pick(2) == 0 {
        site.condition(false)
    } else {
        let editor = &mut *site.editor;
        let ([zero, one], next, boolean) =
            ([0, 1].map(|number| editor.u32_constant(number)), editor.fresh_id(), editor.bool_type());
        let turn = editor.add_value(At::EndOf(header), Op::Phi, editor.type_of(one), [zero, before, next, step]);
        editor.define(At::EndOf(latch), Op::IAdd, editor.type_of(one), next, (turn, one));
        editor.add_value(At::EndOf(latch), Op::ULessThan, boolean, (next, one))
    };
    site.editor.add(At::EndOf(header), Op::LoopMerge, (after, step, LoopControl::None));
    site.editor.add(At::EndOf(latch), Op::BranchConditional, [again, start, after]);
    [(site.block, header), (header, body), (body, latch)].into_iter().for_each(|(from, to)| site.jump(from, to));
    Some(())
}

/// A switch whose cases all lead to the region, one of them perhaps by falling through.
pub(super) fn wrap_in_switch(site: &mut Site<'_>) -> Option<()> {
    let [body, tail] = Region::pick(site, |_| true)?.isolate(site);
    let (number, mut cases) = (site.pick(3), Vec::new());
    if site.pick(2) == 0 {
        let empty = site.block_before(body);
        site.jump(empty, body);
        cases.push((1, site.editor.label(empty)));
    }
    let (selector, end) = (site.editor.u32_constant(number), At::EndOf(site.block));
    site.editor.add(end, Op::SelectionMerge, (site.editor.label(tail), SelectionControl::None));
    site.editor.add(end, Op::Switch, (selector, site.editor.label(body), cases));
    site.jump(body, tail);
    Some(())
}
