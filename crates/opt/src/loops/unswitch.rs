//! Tests before a loop what is the same in every turn, and gives each side a copy of the loop.

use super::canonical::{self, Renaming, copied_branch};
use super::shape::Loop;
use crate::analysis::convergence::{self, LazyUniformity};
use crate::flow::{self, surgery};
use crate::prelude::*;
use crate::simplify::fold;

/// Unswitching adds at most this many instructions to a function.
const BUDGET: usize = 2000;

pub(super) fn unswitch_loops(cx: &mut Context<'_>, function: Function) {
    let (editor, sources) = (&mut cx.editor, &cx.sources);
    let mut budget = BUDGET;
    // With the revision of the function that it describes.
    let mut analysis = (0, LazyUniformity::default());
    let mut plan = |editor: &Editor, flow: &ControlFlow, found: Loop| {
        let left = budget.checked_sub(found.size(editor, flow))?;
        if analysis.0 != editor.function_revision(function) {
            analysis = (editor.function_revision(function), LazyUniformity::default());
        }
        // Invocations that took different copies would no longer run such an instruction together.
        let is_sensitive = found.insts(editor, flow).any(|inst| convergence::is_sensitive(editor, inst));
        let keeps_together = |branch: InstRef<'_>, selector| {
            analysis.1.get(editor, sources, flow).operand(branch, selector).is_dynamically_uniform()
        };
        let is_invariant = |branch: &InstRef<'_>| {
            let selector = branch.id_at(0);
            (branch.op() == Op::BranchConditional || branch.op() == Op::Switch && branch.operands().len() > 2)
                && !found.defines(editor, flow, selector)
                && !fold::is_constant(editor, selector)
                && editor.op_of(selector) != Op::Undef
                && (!is_sensitive || keeps_together(*branch, selector))
        };
        let branch = found
            .construct
            .nodes()
            .filter(|&node| node != found.latch)
            .map(|node| editor.terminator(flow.block(node)))
            .find(is_invariant)?;
        budget = left;
        Some(branch.handle().into())
    };
    while canonical::transform(editor, function, &mut plan, unswitch) {
        flow::prune(editor, function);
    }
}

pub(super) fn is_structure(op: Op) -> bool {
    op.is_terminator() || matches!(op, Op::SelectionMerge | Op::LoopMerge)
}

fn unswitch(editor: &mut Editor, flow: &ControlFlow, found: Loop, branch: Inst) -> Option<()> {
    let (header, preheader, exit) =
        (flow.block(found.construct.header), flow.block(found.entry), flow.block(found.construct.merge));
    let join = editor.split_block(exit, editor.terminator(exit).handle());
    editor.add(At::EndOf(exit), Op::Branch, editor.label(join));
    let mut renaming = Renaming::default();
    canonical::copy_blocks(editor, &[found.blocks(flow), &[exit]].concat(), header, &mut renaming);
    for phi in surgery::phi_handles(editor, exit) {
        let (id, ty, source) = (editor.inst(phi).id(), editor.inst(phi).ty(), editor.label(exit));
        let joined = editor.fresh_id();
        editor.replace_uses(id, joined);
        editor.copy_non_uniform(id, joined);
        editor.define(
            editor.after_label(join),
            Op::Phi,
            ty,
            joined,
            [id, source, renaming.of(id), renaming.of(source)],
        );
    }

    let (entry, copy, selector) = (
        editor.terminator(preheader).handle(),
        copied_branch(editor, &renaming, branch)?,
        editor.inst(branch).id_at(0),
    );
    let (mut condition, mut known) = (selector, editor.bool_constant(true));
    if editor.inst(branch).op() == Op::Switch {
        // The copy takes the first case, and the loop itself keeps the others.
        let switch = editor.inst(branch);
        let ((value, _), case_words) =
            (switch.switch_cases().next()?, switch.words_from(2).len() / switch.switch_cases().count());
        let others = (switch.ids::<2>(), switch.words_from(2 + case_words)).to_words();
        let (ty, boolean) = (editor.type_of(selector), editor.type_of(known));
        known = editor.scalar_constant(ty, value);
        condition = editor.add_value(At::Before(entry), Op::IEqual, boolean, (selector, known));
        editor.rewrite(branch, Op::Switch, others);
        let target = editor.block_named(editor.inst(copy).switch_cases().next()?.1);
        let original = found
            .blocks(flow)
            .iter()
            .chain([&exit])
            .find(|&&block| editor.block_named(renaming.of(editor.label(block))) == target);
        original.into_iter().for_each(|&block| surgery::drop_stale_edges(editor, block));
    } else {
        let fails = editor.bool_constant(false);
        editor.set_operand(branch, 0, fails);
    }
    editor.set_operand(copy, 0, known);
    let label = editor.label(header);
    editor.add(At::Before(entry), Op::SelectionMerge, (editor.label(join), SelectionControl::None));
    editor.rewrite(entry, Op::BranchConditional, (condition, renaming.of(label), label));
    Some(())
}
