//! Aggressive dead code elimination: removes the instructions, selections and loops that no side effect needs.
//!
//! Everything is dead until shown to be live. Structure stands in for control dependence: a live instruction keeps the
//! constructs around it, and a live construct keeps every way out of it.
//!
//! Nearly all that an instruction needs comes before it, so one sweep backwards marks most of a function, and reads
//! memory in order. Only what turns out to be live after the sweep has passed it goes through a worklist.

use super::Liveness;
use crate::analysis::marks::Marks;
use crate::analysis::memory::{self, Region, Regions};
use crate::analysis::traits;
use crate::prelude::*;

struct Marker<'e> {
    editor: &'e Editor,
    flow: &'e ControlFlow,
    /// A label is among them if its block holds a live instruction.
    live: &'e mut Marks<Inst>,
    /// The live instructions whose needs are yet to be marked. The sweep comes to each by itself, so it adds none.
    pending: &'e mut Vec<Inst>,
    is_sweeping: bool,
    /// The instructions that were not live when the sweep passed them, last first.
    doubtful: &'e mut Vec<(Inst, Node)>,
}

/// The function must have been pruned, so that its only unreachable blocks are empty.
pub(crate) fn remove_dead_code(cx: &mut Context<'_>, function: Function) {
    let editor = &mut cx.editor;
    let Liveness { insts: live, pending, doubtful, .. } = &mut cx.liveness;
    let flow = editor.control_flow(function);
    live.reset(editor.inst_count());
    Marker { editor, flow: &flow, live, pending, is_sweeping: true, doubtful }.mark_all();
    // The blocks before this one are done with.
    let mut first_left = Node::new(0);
    for (inst, node) in doubtful.drain(..).rev().filter(|&(inst, _)| !live.contains(inst)) {
        if node < first_left {
            continue;
        }
        if inst != editor.terminator(flow.block(node)).handle() {
            if !editor.inst(inst).is_debug_info() {
                editor.remove(inst);
            }
        } else if let Some(construct) = flow.construct(node) {
            // A construct whose branch is dead holds nothing live, so its header goes straight to its end.
            editor.rewrite(inst, Op::Branch, flow.label(construct.merge));
            for inner in construct.nodes().skip(1) {
                editor.remove_block(flow.block(inner));
            }
            first_left = construct.merge;
        }
    }
}

/// Whether an instruction is live whatever else is.
#[inline]
fn is_root(editor: &Editor, inst: InstRef<'_>) -> bool {
    match inst.op() {
        Op::Branch | Op::BranchConditional | Op::Switch | Op::SelectionMerge | Op::LoopMerge | Op::Unreachable => false,
        Op::Store if memory::is_plain_access(inst) => !writes_local(editor, inst),
        Op::CopyMemory if memory::is_plain_copy(editor, inst) => !writes_local(editor, inst),
        // A live variable keeps its stores.
        Op::Variable => memory::is_volatile(editor, inst.id()) || editor.is_pinned(inst.id()),
        // Whether the memory is volatile is asked later, and only if nothing else keeps the load.
        Op::Load => editor.is_pinned(inst.id()),
        _ => traits::has_side_effects(editor, inst) && !inst.is_debug_info(),
    }
}

fn writes_local(editor: &Editor, store: InstRef<'_>) -> bool {
    let target = editor.def(memory::root(editor, store.fields::<view::Write>().target));
    target.is_some_and(|def| def.op() == Op::Variable && def.block().is_some())
}

impl Marker<'_> {
    fn mark_all(&mut self) {
        let editor = self.editor;
        let flow = self.flow;
        // The branches outside all constructs are always taken.
        self.mark_branches(0..flow.blocks().len());
        for node in flow.nodes().rev() {
            self.sweep(node);
        }
        self.is_sweeping = false;
        self.pending.extend(self.doubtful.iter().map(|&(inst, _)| inst).filter(|&inst| self.live.contains(inst)));
        self.propagate();

        // Most reads are live by now. Only the others are asked the slow question.
        let mut regions = Regions::default();
        for position in 0..self.doubtful.len() {
            let (inst, node) = self.doubtful[position];
            let is_dead_read = !self.live.contains(inst)
                && matches!(editor.inst(inst).op(), Op::Load | Op::ImageRead | Op::ImageSparseRead);
            if is_dead_read && self.is_observable(editor.inst(inst), node, &mut regions) {
                self.mark(editor.inst(inst));
            }
        }
        self.propagate();
    }

    /// Goes backwards through a block, and marks what each instruction needs that is known to be live.
    fn sweep(&mut self, node: Node) {
        let editor = self.editor;
        let flow = self.flow;
        let block = flow.block(node);
        // A loop that never ends, or a construct that is not laid out as one, has nowhere to be skipped to.
        let is_endless = |construct: Construct| construct.is_loop() && !flow.is_reachable(construct.merge);
        if flow.construct(node).is_some_and(|construct| construct.merge <= node || is_endless(construct)) {
            self.mark_end(node);
        }
        let mut has_live = false;
        for inst in editor.block_insts(block).rev() {
            if !self.live.contains(inst.handle()) {
                if !is_root(editor, inst) {
                    self.doubtful.push((inst.handle(), node));
                    continue;
                }
                self.mark(inst);
            }
            has_live = true;
            self.follow(inst);
            if inst.op().is_branch() {
                self.keep_construct(block);
            }
        }
        if has_live {
            self.keep_block(block);
        }
    }

    /// Whether a read must stay although no side effect needs its result.
    fn is_observable(&self, read: InstRef<'_>, node: Node, regions: &mut Regions) -> bool {
        let editor = self.editor;
        let flow = self.flow;
        if read.op() == Op::Load
            && memory::is_plain_access(read)
            && regions.of(editor, read.fields::<view::Load>().pointer) != Region::Volatile
        {
            return false;
        }
        let heads_loop = flow.own_loop(node).is_some();
        let may_end_loop = (heads_loop || flow.enclosing_loop(node).is_some()) && editor.is_used(read.id());
        memory::is_volatile_read(editor, read) || may_end_loop && memory::may_be_awaited(editor, read)
    }

    /// Marks all that the pending instructions need.
    fn propagate(&mut self) {
        let editor = self.editor;
        let mut last_block = None;
        while let Some(inst) = self.pending.pop().map(|inst| editor.inst(inst)) {
            let Some(block) = inst.block() else { continue };
            self.follow(inst);
            if last_block.replace(block) != Some(block) {
                self.keep_block(block);
            }
            if inst.op().is_branch() {
                self.keep_construct(block);
            }
        }
    }

    #[inline(always)]
    fn mark(&mut self, inst: InstRef<'_>) {
        let is_new = self.live.insert(inst.handle(), ());
        if !self.is_sweeping && is_new {
            self.pending.push(inst.handle());
        }
    }

    /// Marks the terminator of a block.
    fn mark_end(&mut self, node: Node) {
        self.mark(self.editor.terminator(self.flow.block(node)));
    }

    /// Marks the terminators of a run of nodes, but for those of the constructs in it.
    fn mark_branches(&mut self, mut nodes: std::ops::Range<usize>) {
        while let Some(node) = nodes.next().map(Node::new) {
            match self.flow.construct(node) {
                Some(inner) => nodes.start = inner.merge.index().max(nodes.start),
                None => self.mark_end(node),
            }
        }
    }

    /// Marks what a live instruction needs: its operands, the branches to a phi, and the stores to a variable.
    #[inline(always)]
    fn follow(&mut self, inst: InstRef<'_>) {
        let editor = self.editor;
        // Asking this first spares most operands a look at their definition.
        let may_name_label = (Op::Phi..=Op::Switch).contains(&inst.op()) || inst.is::<view::AnyExtInst>();
        for (&word, kind) in inst.operands().iter().zip(inst.operand_kinds()) {
            match kind.is_id().then(|| editor.def(Id(word))).flatten() {
                Some(def) if !may_name_label || def.op() != Op::Label => self.mark(def),
                Some(label) if inst.op() == Op::Phi => {
                    if let Some(source) = label.block() {
                        self.mark(editor.terminator(source));
                    }
                }
                _ => {}
            }
        }
        if inst.op() == Op::Variable {
            memory::accesses_are(editor, inst.id(), |user, operand| {
                if user.is::<view::Write>() && operand == view::Write::TARGET {
                    self.mark(user);
                }
                true
            });
        }
    }

    /// Keeps the construct around a block that holds something live.
    fn keep_block(&mut self, block: Block) {
        let editor = self.editor;
        let flow = self.flow;
        let is_first = editor.def_handle(editor.label(block)).is_some_and(|label| self.live.insert(label, ()));
        if let Some(node) = is_first.then(|| flow.node(block)).flatten() {
            for around in flow.own_loop(node).into_iter().chain(flow.enclosing_construct(node)) {
                self.mark_end(around.header);
            }
        }
    }

    /// Keeps every way out of the construct, if any, that a block with a live branch heads.
    fn keep_construct(&mut self, block: Block) {
        let Some(merge) = self.editor.merge_inst(block) else { return };
        self.mark(merge);
        let flow = self.flow;
        let Some(construct) = flow.node(block).and_then(|node| flow.construct(node)) else { return };
        self.mark_branches(construct.header.index() + 1..construct.merge.index());
        for exit in [construct.merge].into_iter().chain(construct.continue_target) {
            let sources = flow.predecessors(exit).iter().filter(|&&source| construct.contains(source));
            for &source in sources {
                self.mark_end(source);
            }
        }
    }
}
