//! Splits a loop in two, each with some of its stores. The second also computes the values that leave it.

use super::canonical::{self, live_outs};
use super::dependence::{self, Access, Overlap};
use super::shape::Loop;
use crate::prelude::*;

/// The code to remove from the first loop, and that to remove from the second.
type Halves = [Set<Inst>; 2];

/// Only this many places to cut are tried, from the middle outwards.
const CUT_LIMIT: usize = 16;

pub(super) fn split_loops(editor: &mut Editor, function: Function, pressure_limit: usize) {
    let plan = |editor: &Editor, flow: &ControlFlow, found: Loop| {
        let is_innermost = found.insts(editor, flow).filter(|inst| inst.op() == Op::LoopMerge).count() == 1;
        if !is_innermost || dependence::pressure(editor, flow, found) <= pressure_limit {
            return None;
        }
        find_halves(editor, flow, found).map(Into::into)
    };
    canonical::transform(editor, function, plan, split);
}

/// Finds a cut among the stores such that the loops for the two sides can run one after the other.
fn find_halves(editor: &Editor, flow: &ControlFlow, found: Loop) -> Option<Halves> {
    let accesses = dependence::accesses(editor, flow, found, found.insts(editor, flow))?;
    let stores: Vec<Inst> = accesses.iter().filter(|access| access.writes).map(|access| access.inst).collect();
    let branches: Vec<Inst> = found.blocks(flow).iter().map(|&block| editor.terminator(block).handle()).collect();
    let results: Vec<Inst> =
        live_outs(editor, flow, found).into_iter().filter_map(|id| editor.def_handle(id)).collect();
    let control = needed_by(editor, flow, found, branches.clone());
    let has_own_results = results.iter().any(|result| !control.contains(result));
    // The second loop may do without stores, if it computes results that the loop's control does not.
    let mut cuts: Vec<usize> = (1..stores.len() + usize::from(has_own_results)).collect();
    cuts.sort_by_key(|cut| (cut * 2).abs_diff(stores.len()));
    // What each of the two loops needs.
    let needs = |cut: usize| {
        [[&stores[..cut], &branches].concat(), [&stores[cut..], &branches, &results].concat()]
            .map(|roots| needed_by(editor, flow, found, roots))
    };
    let is_legal = |[first, second]: &[Set<Inst>; 2]| {
        let part = |needed: &Set<Inst>| {
            Vec::from_iter(accesses.iter().enumerate().filter(|(_, access)| needed.contains(&access.inst)))
        };
        // All iterations of the first now come before any of the second.
        let keeps_order =
            |(early, one): (usize, &Access), (late, other): (usize, &Access)| match one.overlap(editor, other) {
                Overlap::SameIteration => early < late,
                overlap => overlap == Overlap::None,
            };
        let second = part(second);
        part(first).into_iter().all(|one| second.iter().all(|&other| keeps_order(one, other)))
    };
    let needed = cuts.into_iter().take(CUT_LIMIT).map(needs).find(is_legal)?;
    // Code that neither loop needs goes from both, since each may lack its operands.
    let is_structure = |inst: &InstRef<'_>| inst.op().is_terminator() || inst.is::<view::AnyMerge>();
    let code: Set<Inst> = found.insts(editor, flow).filter(|inst| !is_structure(inst)).map(Inst::from).collect();
    Some(needed.map(|needed| &code - &needed))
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
    let mut unwanted = Vec::new();
    for &block in found.blocks(flow) {
        let copy = editor.block_named(renaming.of(editor.label(block)))?;
        for (original, copy) in editor.block_insts(block).map(Inst::from).zip(editor.block_insts(copy)) {
            unwanted.extend(first.contains(&original).then_some(copy.handle()));
            unwanted.extend(second.get(&original));
        }
    }
    for inst in unwanted {
        editor.remove(inst);
    }
    Some(())
}
