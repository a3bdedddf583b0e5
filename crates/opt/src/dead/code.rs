//! Removes the instructions, selections and loops of a function that no side effect needs.
//!
//! Everything is dead until shown to be live. Structure stands in for control dependence: a live instruction keeps the
//! constructs around it, and a live construct keeps every way out of it.

use crate::analysis::{memory, traits};
use crate::prelude::*;

/// Instructions that were written together have neighbouring handles, so they share words of this set.
#[derive(Default)]
struct InstSet(Map<usize, u64>);

impl InstSet {
    #[inline]
    fn insert(&mut self, inst: Inst) -> bool {
        let (word, bit) = (self.0.entry(inst.index() / 64).or_default(), 1 << (inst.index() % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    }

    #[inline]
    fn contains(&self, inst: &Inst) -> bool {
        self.0.get(&(inst.index() / 64)).is_some_and(|word| word >> (inst.index() % 64) & 1 != 0)
    }
}

struct Marker<'e> {
    editor: &'e Editor,
    flow: &'e ControlFlow,
    live: InstSet,
    pending: Vec<InstRef<'e>>,
    /// The blocks that hold a live instruction.
    live_blocks: Set<Block>,
}

/// The function must have been pruned, so that its only unreachable blocks are empty.
pub(crate) fn remove_dead_code(editor: &mut Editor, function: Function) {
    let flow = editor.control_flow(function);
    let live = find_live(editor, &flow);
    let mut next = 0;
    let mut dead = Vec::new();
    while let Some(&block) = flow.blocks().get(next) {
        let is_dead = |inst: &InstRef<'_>| !live.contains(&inst.handle()) && !inst.op().is_terminator();
        dead.extend(traits::code(editor, block).filter(is_dead).map(Inst::from));
        dead.drain(..).for_each(|inst| editor.remove(inst));
        let (node, branch) = (Node::new(next), editor.terminator(block).handle());
        next += 1;
        if let Some(construct) = flow.construct(node).filter(|_| !live.contains(&branch)) {
            editor.rewrite(branch, Op::Branch, flow.label(construct.merge));
            construct.nodes().skip(1).for_each(|inner| editor.remove_block(flow.block(inner)));
            next = construct.merge.index();
        }
    }
}

fn find_live(editor: &Editor, flow: &ControlFlow) -> InstSet {
    let mut marker =
        Marker { editor, flow, live: InstSet::default(), pending: Vec::new(), live_blocks: Set::default() };
    marker.mark_branches(0..flow.blocks().len());
    for node in flow.nodes() {
        let block = flow.block(node);
        traits::code(editor, block).filter(|&inst| is_root(editor, inst)).for_each(|inst| marker.mark(inst));
        // A loop that never ends, or a construct that is not laid out as one, has nowhere to be skipped to.
        let is_endless =
            |construct: Construct| construct.continue_target.is_some() && !flow.is_reachable(construct.merge);
        if flow.construct(node).is_some_and(|construct| construct.merge <= node || is_endless(construct)) {
            marker.mark(editor.terminator(block));
        }
    }
    while let Some(inst) = marker.pending.pop() {
        marker.follow(inst);
    }
    marker.live
}

#[inline]
fn is_root(editor: &Editor, inst: InstRef<'_>) -> bool {
    match inst.op() {
        Op::Branch | Op::BranchConditional | Op::Switch | Op::SelectionMerge | Op::LoopMerge | Op::Unreachable => false,
        Op::Store if memory::is_plain_access(inst) => !writes_local(editor, inst),
        Op::CopyMemory if inst.operands().len() == 2 => !writes_local(editor, inst),
        _ => traits::has_side_effects(editor, inst),
    }
}

fn writes_local(editor: &Editor, store: InstRef<'_>) -> bool {
    let target = editor.def(memory::root(editor, store.id_at(0)));
    target.is_some_and(|def| {
        def.op() == Op::Variable && def.block().is_some() && !editor.has_decoration(def.id(), Decoration::Volatile)
    })
}

impl<'e> Marker<'e> {
    #[inline]
    fn mark(&mut self, inst: InstRef<'e>) {
        if inst.block().is_some() && self.live.insert(inst.handle()) {
            self.pending.push(inst);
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

    fn follow(&mut self, inst: InstRef<'e>) {
        let (editor, flow) = (self.editor, self.flow);
        for def in inst.id_operands().filter_map(|(_, id)| editor.def(id)) {
            match def.block() {
                Some(source) if def.op() == Op::Label && inst.op() == Op::Phi => self.mark(editor.terminator(source)),
                Some(_) if def.op() != Op::Label => self.mark(def),
                _ => {}
            }
        }
        if inst.op() == Op::Variable {
            memory::accesses_are(editor, inst.id(), |user, operand| {
                if matches!(user.op(), Op::Store | Op::CopyMemory) && operand == 0 {
                    self.mark(editor.inst(user.handle()));
                }
                true
            });
        }
        let Some(block) = inst.block() else { return };
        let is_first = self.live_blocks.insert(block);
        let Some(node) = (is_first || inst.op().is_branch()).then(|| flow.node(block)).flatten() else { return };
        let own = flow.construct(node);
        if is_first {
            let own_loop = own.filter(|construct| construct.continue_target.is_some());
            own_loop.into_iter().chain(flow.enclosing_construct(node)).for_each(|around| self.mark_end(around.header));
        }
        if let Some(construct) = own.filter(|_| inst.op().is_branch()) {
            editor.merge_inst(block).into_iter().for_each(|merge| self.mark(merge));
            self.mark_branches(node.index() + 1..construct.merge.index());
            for exit in [construct.merge].into_iter().chain(construct.continue_target) {
                let sources = flow.predecessors(exit).iter().filter(|&&source| construct.contains(source));
                sources.for_each(|&source| self.mark_end(source));
            }
        }
    }
}
