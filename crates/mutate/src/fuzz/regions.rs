//! Wraps a run of instructions in control flow that runs it once.

use spirv_kit_ir::grammar::{LoopControl, Op, SelectionControl};
use spirv_kit_ir::{At, Block, Editor, Id, Inst, InstBuilder, InstRef};

use super::Site;
use crate::cfg_editing::{can_split_before, copy, fresh_names, is_plain, rest_of_block};
use crate::require;

/// A region has at most this many instructions.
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

/// What the side of a selection holds that does not hold the region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OtherSide {
    /// Nothing, and it never runs.
    Empty,
    /// A copy of the region, which may be the one that runs.
    Copy,
}

pub(super) fn wrap_in_selection(site: &mut Site<'_>, other_side: OtherSide) -> Option<()> {
    let has_copy = other_side == OtherSide::Copy;
    let region = Region::pick(site, |inst| {
        !(inst.is_debug_info() || inst.effects().is_convergent() && inst.effects().writes())
    })?;
    let results = region.results(site.editor)?;
    let [body, tail] = region.isolate(site);
    let other = site.block_before(tail);
    let copied = if has_copy { &region.insts[..] } else { &[] };
    let names = fresh_names(site.editor, copied);
    for &inst in copied {
        copy(site.editor, At::EndOf(other), inst, &names);
    }
    let (taken, skipped) = if has_copy && site.pick(2) == 0 { (other, body) } else { (body, other) };
    site.branch_always(taken, skipped, tail);
    site.jump(body, tail);
    site.jump(other, tail);
    let editor = &mut *site.editor;
    for result in results {
        let ty = editor.type_of(result);
        let joined = editor.fresh_id();
        let alternative = names.get(&result).copied().unwrap_or_else(|| editor.null_constant(ty));
        editor.replace_uses_if(result, joined, |place| place.user.block() != Some(body));
        // The phi comes last, or its own operand would be replaced too.
        let edges = [result, editor.label(body), alternative, editor.label(other)];
        editor.define(editor.after_label(tail), Op::Phi, ty, joined, edges);
    }
    Some(())
}

/// A loop of one iteration, which ends on a constant or on a counter.
pub(super) fn wrap_in_loop(site: &mut Site<'_>) -> Option<()> {
    let [body, tail] = Region::pick(site, |_| true)?.isolate(site);
    let header = site.block_before(body);
    let latch = site.block_before(tail);
    let [before, start, step, after] = [site.block, header, latch, tail].map(|block| site.editor.label(block));
    let again = if site.pick(2) == 0 {
        site.condition(false)
    } else {
        let editor = &mut *site.editor;
        let [zero, one] = [0, 1].map(|number| editor.u32_constant(number));
        let uint = editor.type_of(one);
        let next = editor.fresh_id();
        let boolean = editor.bool_type();
        let counter = editor.at(At::EndOf(header)).phi(uint, &[(zero, before), (next, step)]);
        editor.define(At::EndOf(latch), Op::IAdd, uint, next, (counter, one));
        editor.at(At::EndOf(latch)).u_less_than(boolean, next, one)
    };
    site.editor.at(At::EndOf(header)).loop_merge(after, step, LoopControl::None.into());
    site.editor.at(At::EndOf(latch)).branch_conditional(again, start, after);
    site.jump(site.block, header);
    site.jump(header, body);
    site.jump(body, latch);
    Some(())
}

/// A switch whose cases all lead to the region, one of them perhaps by falling through.
pub(super) fn wrap_in_switch(site: &mut Site<'_>) -> Option<()> {
    let [body, tail] = Region::pick(site, |_| true)?.isolate(site);
    let number = site.pick(3);
    let mut cases = Vec::new();
    if site.pick(2) == 0 {
        let empty = site.block_before(body);
        site.jump(empty, body);
        cases.push((1, site.editor.label(empty)));
    }
    let selector = site.editor.u32_constant(number);
    let end = At::EndOf(site.block);
    let merge = site.editor.label(tail);
    site.editor.at(end).selection_merge(merge, SelectionControl::None);
    site.editor.add(end, Op::Switch, (selector, site.editor.label(body), cases));
    site.jump(body, tail);
    Some(())
}
