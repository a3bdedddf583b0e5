//! Splits a loop in two, each with some of its stores.

use super::canonical::{self, live_outs};
use super::dependence::{self, Access, Overlap};
use super::shape::Loop;
use crate::prelude::*;

/// The stores of the first loop, and those of the second.
type Halves = [Vec<Inst>; 2];

pub(super) fn split_loops(editor: &mut Editor, function: Function, pressure_limit: usize) {
    let plan = |editor: &Editor, flow: &ControlFlow, found: Loop| {
        let is_innermost = found.insts(editor, flow).filter(|inst| inst.op() == Op::LoopMerge).count() == 1;
        (is_innermost && dependence::pressure(editor, flow, found) > pressure_limit)
            .then(|| find_halves(editor, flow, found))?
            .map(Into::into)
    };
    canonical::transform(editor, function, plan, split);
}

fn find_halves(editor: &Editor, flow: &ControlFlow, found: Loop) -> Option<Halves> {
    let accesses = dependence::accesses(editor, flow, found, found.insts(editor, flow))?;
    let stores: Vec<Inst> = accesses.iter().filter(|access| access.writes).map(|access| access.inst).collect();
    let branches: Vec<Inst> = found.blocks(flow).iter().map(|&block| editor.terminator(block).handle()).collect();
    let results: Vec<Inst> =
        live_outs(editor, flow, found).into_iter().filter_map(|id| editor.def_handle(id)).collect();
    let mut cuts: Vec<usize> = (1..stores.len()).collect();
    cuts.sort_by_key(|cut| (cut * 2).abs_diff(stores.len()));
    let is_legal = |&cut: &usize| {
        let first = needed_by(editor, flow, found, [&stores[..cut], &branches].concat());
        let second = needed_by(editor, flow, found, [&stores[cut..], &branches, &results].concat());
        let part = |needed: &Set<Inst>| {
            Vec::from_iter(accesses.iter().enumerate().filter(|(_, access)| needed.contains(&access.inst)))
        };
        // All turns of the first now come before any of the second.
        let keeps_order =
            |(early, one): (usize, &Access), (late, other): (usize, &Access)| match one.overlap(editor, other) {
                Overlap::SameTurn => early < late,
                overlap => overlap == Overlap::None,
            };
        let second = part(&second);
        part(&first).into_iter().all(|one| second.iter().all(|&other| keeps_order(one, other)))
    };
    cuts.into_iter().find(is_legal).map(|cut| [stores[..cut].to_vec(), stores[cut..].to_vec()])
}

/// These instructions, and all in the loop that they depend on.
fn needed_by(editor: &Editor, flow: &ControlFlow, found: Loop, mut pending: Vec<Inst>) -> Set<Inst> {
    let mut needed = Set::default();
    while let Some(inst) = pending.pop() {
        if needed.insert(inst) {
            let operands = editor.inst(inst).id_operands().filter(|&(_, id)| found.defines(editor, flow, id));
            pending.extend(operands.filter_map(|(_, id)| editor.def_handle(id)));
        }
    }
    needed
}

fn split(editor: &mut Editor, flow: &ControlFlow, found: Loop, [first, second]: Halves) -> Option<()> {
    let (renaming, _) = canonical::copy_in_front(editor, flow, found)?;
    let mut unwanted = first;
    for &block in found.blocks(flow) {
        let copy = editor.block_named(renaming.of(editor.label(block)))?;
        let pairs = editor.block_insts(block).zip(editor.block_insts(copy));
        unwanted
            .extend(pairs.filter(|(original, _)| second.contains(&original.handle())).map(|(_, copy)| copy.handle()));
    }
    unwanted.into_iter().for_each(|store| editor.remove_with_operands(store));
    Some(())
}
