//! Removes the instructions, selections and loops of a function that no side effect needs.
//!
//! Everything is dead until shown to be live. Structure stands in for control dependence: a live instruction keeps the
//! constructs around it, and a live construct keeps every way out of it.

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
    pending: &'e mut Vec<Inst>,
}

/// The function must have been pruned, so that its only unreachable blocks are empty.
pub(crate) fn remove_dead_code(cx: &mut Context<'_>, function: Function) {
    let (editor, Liveness { insts: live, pending, .. }) = (&mut cx.editor, &mut cx.liveness);
    let flow = editor.control_flow(function);
    live.reset(editor.inst_count());
    Marker { editor, flow: &flow, live, pending }.mark_all();
    let mut next = 0;
    while let Some(&block) = flow.blocks().get(next) {
        let (node, branch) = (Node::new(next), editor.terminator(block).handle());
        for inst in editor.block_insts(block) {
            if !live.contains(inst.handle()) && inst.handle() != branch && !inst.is_debug_info() {
                pending.push(inst.handle());
            }
        }
        pending.drain(..).for_each(|inst| editor.remove(inst));
        next += 1;
        if let Some(construct) = flow.construct(node).filter(|_| !live.contains(branch)) {
            editor.rewrite(branch, Op::Branch, flow.label(construct.merge));
            construct.nodes().skip(1).for_each(|inner| editor.remove_block(flow.block(inner)));
            next = construct.merge.index();
        }
    }
}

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
    let target = editor.def(memory::root(editor, store.id_at(0)));
    target.is_some_and(|def| def.op() == Op::Variable && def.block().is_some())
}

impl Marker<'_> {
    fn mark_all(&mut self) {
        let (editor, flow) = (self.editor, self.flow);
        self.mark_branches(0..flow.blocks().len());
        let mut reads = SmallVec::<[(Inst, Node); 64]>::new();
        for node in flow.nodes() {
            for inst in editor.block_insts(flow.block(node)) {
                if is_root(editor, inst) {
                    self.mark(inst);
                } else if matches!(inst.op(), Op::Load | Op::ImageRead | Op::ImageSparseRead) {
                    reads.push((inst.handle(), node));
                }
            }
            // A loop that never ends, or a construct that is not laid out as one, has nowhere to be skipped to.
            let is_endless =
                |construct: Construct| construct.continue_target.is_some() && !flow.is_reachable(construct.merge);
            if flow.construct(node).is_some_and(|construct| construct.merge <= node || is_endless(construct)) {
                self.mark_end(node);
            }
        }
        self.propagate();
        let mut regions = Regions::default();
        for (read, node) in reads {
            if !self.live.contains(read) && self.is_observable(editor.inst(read), node, &mut regions) {
                self.mark(editor.inst(read));
            }
        }
        self.propagate();
    }

    /// Whether a read must stay although no side effect needs its result.
    fn is_observable(&self, read: InstRef<'_>, node: Node, regions: &mut Regions) -> bool {
        let (editor, flow) = (self.editor, self.flow);
        if read.op() == Op::Load
            && memory::is_plain_access(read)
            && regions.of(editor, read.id_at(0)) != Region::Volatile
        {
            return false;
        }
        let heads_loop = flow.construct(node).is_some_and(|own| own.continue_target.is_some());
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
        if self.live.insert(inst.handle(), ()) {
            self.pending.push(inst.handle());
        }
    }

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

    #[inline]
    fn follow(&mut self, inst: InstRef<'_>) {
        let editor = self.editor;
        for (&word, kind) in inst.operands().iter().zip(inst.operand_kinds()) {
            match kind.is_id().then(|| editor.def(Id(word))).flatten() {
                Some(def) if def.op() != Op::Label => self.mark(def),
                Some(label) if inst.op() == Op::Phi => {
                    label.block().into_iter().for_each(|source| self.mark(editor.terminator(source)));
                }
                _ => {}
            }
        }
        if inst.op() == Op::Variable {
            memory::accesses_are(editor, inst.id(), |user, operand| {
                if matches!(user.op(), Op::Store | Op::CopyMemory) && operand == 0 {
                    self.mark(user);
                }
                true
            });
        }
    }

    /// Keeps the construct around a block that holds something live.
    fn keep_block(&mut self, block: Block) {
        let (editor, flow) = (self.editor, self.flow);
        let is_first = editor.def_handle(editor.label(block)).is_some_and(|label| self.live.insert(label, ()));
        if let Some(node) = is_first.then(|| flow.node(block)).flatten() {
            let own_loop = flow.construct(node).filter(|construct| construct.continue_target.is_some());
            own_loop.into_iter().chain(flow.enclosing_construct(node)).for_each(|around| self.mark_end(around.header));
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
            sources.for_each(|&source| self.mark_end(source));
        }
    }
}
