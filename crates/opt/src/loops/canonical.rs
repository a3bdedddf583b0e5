//! The form in which loops are copied, and the copying.
//!
//! A canonical loop has a preheader that only leads to it, a header with nothing but phis, and a merge block of its
//! own whose phis are the only uses outside the loop of what is defined inside.

use super::shape::Loop;
use crate::analysis::{decorations, validity};
use crate::flow::surgery;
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
    let (mut chosen, mut taken_until) = (Vec::new(), None);
    for found in flow.loops().filter_map(|construct| Loop::new(&flow, construct)) {
        let Some(plan) = (Some(found.construct.header) >= taken_until).then(|| plan(editor, &flow, found)).flatten()
        else {
            continue;
        };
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
    all().for_each(|found| close(editor, &flow, found));
    for found in all() {
        let header = flow.block(found.construct.header);
        surgery::add_preheader(editor, header, flow.block(found.latch));
        surgery::empty_loop_header(editor, header);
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
    let exit = surgery::funnel(editor, flow.block(found.construct.merge), |block| is_inside(flow, found, block));
    set_merge(editor, flow.block(found.construct.header), exit);
    let sources = flow.predecessors(found.construct.merge).iter().filter(|&&source| found.construct.contains(source));
    let sources: Vec<Id> = sources.map(|&source| flow.label(source)).collect();
    let is_after =
        |user: InstRef<'_>| user.block().is_some_and(|block| block != exit && !is_inside(flow, found, block));
    for value in live_outs(editor, flow, found) {
        if editor.users(value).any(is_after) {
            let (ty, edges) = (editor.type_of(value), Vec::from_iter(sources.iter().map(|&source| [value, source])));
            let closed = if edges.is_empty() {
                editor.undef(ty)
            } else {
                editor.add_value(editor.after_label(exit), Op::Phi, ty, edges)
            };
            decorations::hand_over(editor, value, closed);
            editor.replace_uses_if(value, closed, |place| is_after(place.user));
            let described = editor.mentions(value).map(|place| place.user).filter(|&user| is_after(user));
            for note in described.map(Inst::from).collect::<Vec<_>>() {
                editor.map_operands(note, |id| if id == value { closed } else { id });
            }
        }
    }
}

pub(super) fn set_merge(editor: &mut Editor, header: Block, merge: Block) {
    let (inst, label) = (editor.merge_inst(header).map(Inst::from), editor.label(merge));
    inst.into_iter().for_each(|inst| editor.set_operand(inst, 0, label));
}

/// Makes the plain branch that ends `block` go to `target`.
pub(super) fn redirect(editor: &mut Editor, block: Block, target: Id) {
    editor.set_operand(editor.terminator(block).handle(), 0, target);
}

/// Copies blocks to just before `before`. What `renaming` does not name yet gets a new id.
pub(super) fn copy_blocks(editor: &mut Editor, blocks: &[Block], before: Block, renaming: &mut Renaming) {
    let contents: Vec<Vec<Inst>> = blocks.iter().map(|&block| editor.block_insts(block).handles()).collect();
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
    let (header, preheader) = (flow.block(found.construct.header), flow.block(found.entry));
    let (mut renaming, between) = (Renaming::default(), editor.fresh_id());
    renaming.0.insert(flow.label(found.construct.merge), between);
    copy_blocks(editor, found.blocks(flow), header, &mut renaming);
    let block = editor.add_block_before(header, between);
    editor.add(At::EndOf(block), Op::Branch, editor.label(header));
    redirect(editor, preheader, renaming.of(editor.label(header)));
    let entry = editor.label(preheader);
    surgery::phi_handles(editor, header)
        .into_iter()
        .for_each(|phi| editor.map_operands(phi, |id| if id == entry { between } else { id }));
    Some((renaming, block))
}

/// The terminator of the copy of the block that `branch` ends.
pub(super) fn copied_branch(editor: &Editor, renaming: &Renaming, branch: Inst) -> Option<Inst> {
    let block = editor.block_named(renaming.of(editor.label(editor.inst(branch).block()?)))?;
    Some(editor.terminator(block).handle())
}

/// Copies of single turns of a loop, each after the one before.
pub(super) struct Turns<'f> {
    flow: &'f ControlFlow,
    found: Loop,
    /// The block whose branch the next turn is put in.
    pub(super) last: Block,
    /// The header's phis, and the value of each at the start of the next turn.
    pub(super) values: Vec<(Inst, Id)>,
    /// For each phi of the merge block, the edges from the breaks in the copies.
    pub(super) breaks: Vec<(Inst, Vec<Id>)>,
}

impl<'f> Turns<'f> {
    /// Turns that follow `last`, and start with the value that `start` gives for each phi of the header.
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

    /// Adds a turn, in which the branch `passed` is known not to leave the loop.
    pub(super) fn add(&mut self, editor: &mut Editor, passed: Option<Inst>) -> Option<()> {
        let Self { flow, found, .. } = *self;
        let (next, after) = (editor.terminator(self.last).id_at(0), editor.fresh_id());
        let before = editor.block_named(next)?;
        self.values.iter().for_each(|&(phi, value)| decorations::hand_over(editor, editor.inst(phi).id(), value));
        let mut renaming = Renaming(self.values.iter().map(|&(phi, value)| (editor.inst(phi).id(), value)).collect());
        renaming.0.insert(flow.label(found.construct.header), after);
        let body = &found.blocks(flow)[1..];
        let wrapper = found.has_continues(flow).then(|| {
            let label = editor.fresh_id();
            editor.add_block_before(before, label)
        });
        copy_blocks(editor, body, before, &mut renaming);
        let mut first = renaming.of(editor.label(*body.first()?));
        if let Some(wrapper) = wrapper {
            surgery::open_single_turn_loop(editor, wrapper, first, renaming.of(flow.label(found.continue_target)));
            first = editor.label(wrapper);
        }
        redirect(editor, self.last, first);
        let source = editor.label(self.last);
        self.last = editor.add_block_before(before, after);
        editor.add(At::EndOf(self.last), Op::Branch, next);
        surgery::phi_handles(editor, before)
            .into_iter()
            .for_each(|phi| editor.map_operands(phi, |id| if id == source { after } else { id }));

        let passed_label = passed.and_then(|branch| editor.inst(branch).block()).map(|block| editor.label(block));
        if let Some(copy) = passed.and_then(|branch| copied_branch(editor, &renaming, branch)) {
            let onward = editor.inst(copy).targets().find(|&label| label != flow.label(found.construct.merge))?;
            editor.rewrite(copy, Op::Branch, onward);
        }
        for (phi, edges) in &mut self.breaks {
            let others = editor.inst(*phi).phi_edges().filter(|&(_, source)| Some(source) != passed_label);
            edges.extend(others.flat_map(|(value, source)| [renaming.of(value), renaming.of(source)]));
        }
        for (phi, value) in &mut self.values {
            *value = renaming.of(found.phi_values(flow, editor.inst(*phi))?[1]);
        }
        Some(())
    }

    /// Makes the loop itself start with the values that the turns have left.
    pub(super) fn continue_in_loop(&self, editor: &mut Editor) {
        self.values.iter().for_each(|&(phi, value)| self.found.set_start(editor, self.flow, phi, value));
        self.found.drop_controls(editor, self.flow, decorations::LEAST_ITERATIONS);
    }
}
