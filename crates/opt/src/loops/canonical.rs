//! The form in which loops are copied, and the copying.
//!
//! A canonical loop has a preheader that only leads to it, a header with nothing but phis, and a merge block of its
//! This is loop-closed SSA form with a preheader.
//! own whose phis are the only uses outside the loop of what is defined inside.

use super::shape::Loop;
use crate::analysis::{decorations, validity};
use crate::flow::cfg_edit;
use crate::prelude::*;

/// What the results and labels of some blocks are called in a copy.
#[derive(Default)]
pub(super) struct Renaming(pub(super) Map<Id, Id>);

impl Renaming {
    #[inline]
    pub(super) fn of(&self, id: Id) -> Id {
        self.0.get(&id).copied().unwrap_or(id)
    }
}

/// What a transform means to do with a loop, and with the loop after it if it needs that too.
pub(super) struct Plan<T> {
    pub(super) partner: Option<Loop>,
    pub(super) details: T,
}

impl<T> From<T> for Plan<T> {
    fn from(details: T) -> Self {
        Self { partner: None, details }
    }
}

/// Transforms the outermost loops for which there is a plan, and says whether there were any.
/// A plan must name ids and instructions, since nodes are numbered anew before it is applied.
pub(super) fn transform<T>(
    editor: &mut Editor,
    function: Function,
    mut plan: impl FnMut(&Editor, &ControlFlow, Loop) -> Option<Plan<T>>,
    mut apply: impl FnMut(&mut Editor, &ControlFlow, Loop, T) -> Option<()>,
) -> bool {
    let flow = editor.control_flow(function);
    let mut chosen = Vec::new();
    // The end of the last chosen loop. Those inside it wait for the next call.
    let mut taken_until = None;
    for found in flow.loops().filter_map(|construct| Loop::new(&flow, construct)) {
        if Some(found.construct.header) < taken_until {
            continue;
        }
        let Some(plan) = plan(editor, &flow, found) else { continue };
        let loops: SmallVec<[Loop; 2]> = [found].into_iter().chain(plan.partner).collect();
        let can_close = |&each: &Loop| {
            let mut defs = live_outs(editor, &flow, each).into_iter().filter_map(|id| editor.def(id));
            defs.all(|def| validity::can_carry(editor, def))
        };
        if loops.iter().all(can_close) {
            taken_until = loops.last().map(|last| last.construct.merge);
            chosen.push((loops, plan.details));
        }
    }
    if chosen.is_empty() {
        return false;
    }
    // All are closed first, while each block is still where the analysis saw it.
    let all = || chosen.iter().flat_map(|(loops, _)| loops.iter().copied());
    for found in all() {
        close(editor, &flow, found);
    }
    for found in all() {
        let header = flow.block(found.construct.header);
        cfg_edit::add_preheader(editor, header, flow.block(found.latch));
        cfg_edit::empty_loop_header(editor, header);
    }
    let canonical = editor.control_flow(function);
    for (loops, details) in chosen {
        if let Some(found) = Loop::headed_by(&canonical, flow.block(loops[0].construct.header)) {
            apply(editor, &canonical, found, details);
        }
    }
    true
}

fn is_inside(flow: &ControlFlow, found: Loop, block: Block) -> bool {
    flow.node(block).is_some_and(|node| found.construct.contains(node))
}

/// The values of a loop that code after it uses.
pub(super) fn live_outs(editor: &Editor, flow: &ControlFlow, found: Loop) -> Vec<Id> {
    let is_outside = |user: InstRef<'_>| user.block().is_some_and(|block| !is_inside(flow, found, block));
    found
        .insts(editor, flow)
        .filter(|inst| inst.ty() != Id::NONE && editor.users(inst.id()).any(is_outside))
        .map(InstRef::id)
        .collect()
}

/// Gives a loop a merge block of its own, through whose phis its values leave.
fn close(editor: &mut Editor, flow: &ControlFlow, found: Loop) {
    let exit =
        cfg_edit::merge_predecessors(editor, flow.block(found.construct.merge), |block| is_inside(flow, found, block));
    set_merge(editor, flow.block(found.construct.header), exit);
    let sources = flow.predecessors(found.construct.merge).iter().filter(|&&source| found.construct.contains(source));
    let sources: Vec<Id> = sources.map(|&source| flow.label(source)).collect();
    let is_after =
        |user: InstRef<'_>| user.block().is_some_and(|block| block != exit && !is_inside(flow, found, block));
    for value in live_outs(editor, flow, found) {
        if editor.users(value).any(is_after) {
            let ty = editor.type_of(value);
            let edges: Vec<_> = sources.iter().map(|&source| (value, source)).collect();
            let closed =
                if edges.is_empty() { editor.undef(ty) } else { editor.at(editor.after_label(exit)).phi(ty, &edges) };
            decorations::hand_over(editor, value, closed);
            editor.replace_uses_if(value, closed, |place| is_after(place.user));
            // Debug information mentions a value without using it.
            let described = editor.mentions(value).map(|place| place.user).filter(|&user| is_after(user));
            for note in described.map(Inst::from).collect::<Vec<_>>() {
                editor.map_operands(note, |id| if id == value { closed } else { id });
            }
        }
    }
}

/// Makes the construct that `header` heads end at `merge`.
pub(super) fn set_merge(editor: &mut Editor, header: Block, merge: Block) {
    if let Some(inst) = editor.merge_inst(header).map(Inst::from) {
        editor.set_operand(inst, view::LoopMerge::MERGE_BLOCK, editor.label(merge));
    }
}

/// Where the plain branch that ends `block` goes.
pub(super) fn branch_target(module: &Module, block: Block) -> Option<Id> {
    Some(module.terminator(block).view::<view::Branch>()?.target_label)
}

/// Makes the phis of `block` take from the label `new` what they took from `old`.
fn replace_phi_source(editor: &mut Editor, block: Block, old: Id, new: Id) {
    for phi in cfg_edit::phi_handles(editor, block) {
        editor.map_operands(phi, |id| if id == old { new } else { id });
    }
}

/// Makes the plain branch that ends `block` go to `target`.
pub(super) fn redirect(editor: &mut Editor, block: Block, target: Id) {
    editor.set_operand(editor.terminator(block).handle(), view::Branch::TARGET_LABEL, target);
}

/// Copies blocks to just before `before`. What `renaming` does not name yet gets a new id.
pub(super) fn copy_blocks(editor: &mut Editor, blocks: &[Block], before: Block, renaming: &mut Renaming) {
    let contents: Vec<Vec<Inst>> = blocks.iter().map(|&block| editor.block_insts(block).handles()).collect();
    // All ids first, since branches and phis look ahead.
    for (&block, insts) in blocks.iter().zip(&contents) {
        renaming.0.insert(editor.label(block), editor.fresh_id());
        for &inst in insts {
            if let Some(id) = editor.inst(inst).id().present() {
                renaming.0.insert(id, editor.fresh_id());
            }
        }
    }
    for (&block, insts) in blocks.iter().zip(contents) {
        let copy = editor.add_block_before(before, renaming.of(editor.label(block)));
        for inst in insts {
            editor.add_copy(At::EndOf(copy), inst, |id| renaming.of(id));
            if let Some(id) = editor.inst(inst).id().present() {
                editor.copy_decorations(id, renaming.of(id));
            }
        }
    }
}

/// Puts a copy of a whole loop, merge block included, between the loop and its preheader, which it still leads to.
/// Gives the copy's names and its merge block, which leads to the loop.
pub(super) fn copy_in_front(editor: &mut Editor, flow: &ControlFlow, found: Loop) -> Option<(Renaming, Block)> {
    let header = flow.block(found.construct.header);
    let preheader = flow.block(found.entry);
    let mut renaming = Renaming::default();
    let between = editor.fresh_id();
    renaming.0.insert(flow.label(found.construct.merge), between);
    copy_blocks(editor, found.blocks(flow), header, &mut renaming);
    let block = editor.add_block_before(header, between);
    let header_label = editor.label(header);
    editor.at(At::EndOf(block)).branch(header_label);
    redirect(editor, preheader, renaming.of(header_label));
    replace_phi_source(editor, header, editor.label(preheader), between);
    Some((renaming, block))
}

/// The terminator of the copy of the block that `branch` ends.
pub(super) fn copied_branch(editor: &Editor, renaming: &Renaming, branch: Inst) -> Option<Inst> {
    let block = editor.block_named(renaming.of(editor.label(editor.inst(branch).block()?)))?;
    Some(editor.terminator(block).handle())
}

/// Copies of single iterations of a loop, each after the one before.
pub(super) struct Iterations<'f> {
    flow: &'f ControlFlow,
    found: Loop,
    /// The block whose branch the next iteration is put in.
    pub(super) last: Block,
    /// The header's phis, and the value of each at the start of the next iteration.
    pub(super) values: Vec<(Inst, Id)>,
    /// For each phi of the merge block, the edges from the breaks in the copies.
    pub(super) breaks: Vec<(Inst, Vec<Id>)>,
}

impl<'f> Iterations<'f> {
    /// Iterations that follow `last`, and start with the value that `start` gives for each phi of the header.
    pub(super) fn new(
        editor: &Editor,
        flow: &'f ControlFlow,
        found: Loop,
        last: Block,
        start: impl Fn(InstRef<'_>) -> Option<Id>,
    ) -> Option<Self> {
        let values = editor
            .phis(flow.block(found.construct.header))
            .map(|phi| Some((phi.handle(), start(phi)?)))
            .collect::<Option<_>>()?;
        let breaks = editor.phis(flow.block(found.construct.merge)).map(|phi| (phi.handle(), Vec::new())).collect();
        Some(Self { flow, found, last, values, breaks })
    }

    /// Adds an iteration, in which the branch `passed` is known not to leave the loop.
    pub(super) fn add(&mut self, editor: &mut Editor, passed: Option<Inst>) -> Option<()> {
        let Self { flow, found, .. } = *self;
        let next = branch_target(editor, self.last)?;
        let after = editor.fresh_id();
        let before = editor.block_named(next)?;
        for &(phi, value) in &self.values {
            decorations::hand_over(editor, editor.inst(phi).id(), value);
        }
        // The header is not copied: its phis become their values, and the back edge leads on to what follows.
        let mut renaming = Renaming(self.values.iter().map(|&(phi, value)| (editor.inst(phi).id(), value)).collect());
        renaming.0.insert(flow.label(found.construct.header), after);
        let body = &found.blocks(flow)[1..];
        // A `continue` becomes a break from a loop that runs once.
        let wrapper = found.has_continues(flow).then(|| {
            let label = editor.fresh_id();
            editor.add_block_before(before, label)
        });
        copy_blocks(editor, body, before, &mut renaming);
        let mut first = renaming.of(editor.label(*body.first()?));
        if let Some(wrapper) = wrapper {
            cfg_edit::open_single_iteration_loop(
                editor,
                wrapper,
                first,
                renaming.of(flow.label(found.continue_target)),
            );
            first = editor.label(wrapper);
        }
        redirect(editor, self.last, first);
        let source = editor.label(self.last);
        self.last = editor.add_block_before(before, after);
        editor.at(At::EndOf(self.last)).branch(next);
        replace_phi_source(editor, before, source, after);

        let passed_label = passed.and_then(|branch| editor.inst(branch).block()).map(|block| editor.label(block));
        if let Some(copy) = passed.and_then(|branch| copied_branch(editor, &renaming, branch)) {
            let onward = editor.inst(copy).targets().find(|&label| label != flow.label(found.construct.merge))?;
            editor.rewrite(copy, Op::Branch, onward);
        }
        // The breaks of the copy are more ways into the merge block.
        for (phi, edges) in &mut self.breaks {
            let others = editor.inst(*phi).phi_edges().filter(|&(_, source)| Some(source) != passed_label);
            edges.extend(others.flat_map(|(value, source)| [renaming.of(value), renaming.of(source)]));
        }
        for (phi, value) in &mut self.values {
            *value = renaming.of(found.phi_values(flow, editor.inst(*phi))?.next);
        }
        Some(())
    }

    /// Makes the loop itself start with the values that the iterations have left.
    pub(super) fn continue_in_loop(&self, editor: &mut Editor) {
        for &(phi, value) in &self.values {
            self.found.set_start(editor, self.flow, phi, value);
        }
        self.found.drop_controls(editor, self.flow, decorations::LEAST_ITERATIONS);
    }
}
