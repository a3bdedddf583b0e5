//! Takes the known side of branches, dissolves constructs that have nothing left to decide, and removes the blocks
//! that control cannot reach.

use std::sync::Arc;

use crate::analysis::traits;
use crate::prelude::*;

/// The only label that a conditional branch or a switch can go to.
pub(crate) fn taken_target(module: &Module, branch: InstRef<'_>) -> Option<Id> {
    target_for(module, branch, branch.id_at(0))
}

/// [`taken_target`], if the branch had this condition or selector.
pub(crate) fn target_for(module: &Module, branch: InstRef<'_>, selector: Id) -> Option<Id> {
    let [_, first, second] = branch.ids();
    match branch.op() {
        Op::BranchConditional if first == second => Some(first),
        Op::BranchConditional => module.bool_value(selector).map(|holds| if holds { first } else { second }),
        Op::Switch => match (module.int_value(selector), module.value_type(selector)) {
            (Some(value), Type::Int { width, .. }) => {
                let mut cases = branch.switch_cases();
                let taken = cases.find(|&(literal, _)| (literal ^ value) << (64 - width) == 0);
                Some(taken.map_or(first, |(_, label)| label))
            }
            _ => branch.targets().all(|label| label == first).then_some(first),
        },
        _ => None,
    }
}

#[derive(Clone, Copy, Default)]
struct State {
    is_live: bool,
    /// The one successor left of several.
    taken: Option<Node>,
    /// The construct that this node headed is gone.
    is_dissolved: bool,
    stub: Option<Stub>,
}

/// A block that cannot be reached, and that a live header must still name.
#[derive(Clone, Copy)]
enum Stub {
    Merge,
    Continue { header: Node },
}

struct Pruner<'e> {
    editor: &'e mut Editor,
    flow: Arc<ControlFlow>,
    states: EntityMap<Node, State>,
}

pub(crate) fn prune(editor: &mut Editor, function: Function) {
    if editor.blocks(function).nth(1).is_none() {
        return;
    }
    let flow = editor.control_flow(function);
    if flow.nodes().all(|node| is_settled(editor, &flow, node)) {
        return;
    }
    let mut pruner = Pruner { editor, states: EntityMap::with_len(flow.blocks().len()), flow: Arc::clone(&flow) };
    pruner.find_live();
    // Inner constructs first, since one that is gone no longer keeps those around it.
    for node in flow.nodes().rev() {
        if pruner.states[node].is_live {
            pruner.settle(node);
        }
    }
    pruner.remove_dead();
}

/// Whether a block is reached, has no known side to take, and heads no loop that lacks its back edge.
fn is_settled(module: &Module, flow: &ControlFlow, node: Node) -> bool {
    let heads_loop = flow.construct(node).is_some_and(|construct| construct.continue_target.is_some());
    flow.is_reachable(node)
        && taken_target(module, module.terminator(flow.block(node))).is_none()
        && (!heads_loop || flow.predecessors(node).last().is_some_and(|&latch| latch >= node))
}

impl Pruner<'_> {
    fn find_live(&mut self) {
        let (editor, flow) = (&*self.editor, &*self.flow);
        let mut pending = vec![Node::new(0)];
        while let Some(node) = pending.pop() {
            if std::mem::replace(&mut self.states[node].is_live, true) {
                continue;
            }
            let label = taken_target(editor, editor.terminator(flow.block(node)));
            let taken = flow.successors(node).iter().copied().find(|&next| Some(flow.label(next)) == label);
            self.states[node].taken = taken;
            pending.extend(flow.successors(node).iter().filter(|&&next| taken.is_none_or(|taken| taken == next)));
            // A continue construct must lead to its back edge, even past an endless loop.
            let is_in_continue = |own: &Construct| match own.continue_target == Some(node) {
                // A loop of one block is its own continue construct, so only the loops around it count.
                true => flow
                    .enclosing_loop(node)
                    .is_some_and(|outer| outer.continue_target <= Some(node) || flow.is_in_continue(outer.header)),
                false => flow.is_in_continue(node),
            };
            pending.extend(flow.construct(node).filter(is_in_continue).map(|construct| construct.merge));
        }
    }

    fn live_predecessors(&self, node: Node) -> impl Iterator<Item = Node> + Clone {
        self.flow.predecessors(node).iter().copied().filter(move |&source| {
            self.states[source].is_live && self.states[source].taken.is_none_or(|taken| taken == node)
        })
    }

    /// The header of the innermost construct that still holds the branch of `node`.
    fn owner(&self, node: Node) -> Option<Node> {
        let around = |&node: &Node| self.flow.enclosing_construct(node).map(|construct| construct.header);
        let is_header = |&node: &Node| self.flow.construct(node).is_some() && !self.states[node].is_dissolved;
        std::iter::successors(Some(node), around).find(is_header)
    }

    fn is_conditional(&self, node: Node) -> bool {
        self.states[node].taken.is_none() && self.flow.successors(node).len() > 1
    }

    /// Rewrites the end of a live block.
    fn settle(&mut self, node: Node) {
        let construct = self.flow.construct(node);
        let is_loop = construct.is_some_and(|construct| construct.continue_target.is_some());
        let is_back_edge = |&next: &Node| next <= node && self.flow.construct(next).is_some();
        match (self.states[node].taken, construct) {
            (Some(taken), Some(selection)) if !is_loop => self.settle_selection(selection, taken),
            // The loop decides whether its back edge can go.
            (Some(taken), _) if taken > node && self.flow.successors(node).iter().any(is_back_edge) => {}
            (Some(taken), _) => self.branch(node, taken),
            (None, _) => {}
        }
        if let Some(construct) = construct.filter(|_| is_loop) {
            self.settle_loop(construct);
        }
        if let Some(merge) = self.editor.merge_inst(self.flow.block(node)) {
            let named = self.editor.block_named(merge.id_at(0)).and_then(|block| self.flow.node(block));
            named.into_iter().for_each(|named| self.states[named].stub = Some(Stub::Merge));
        }
    }

    fn branch(&mut self, node: Node, target: Node) {
        let branch = self.editor.terminator(self.flow.block(node));
        if branch.op() != Op::Branch {
            let branch = branch.handle();
            self.editor.rewrite(branch, Op::Branch, self.flow.label(target));
        }
    }

    fn settle_selection(&mut self, selection: Construct, taken: Node) {
        let branch = self.editor.terminator(self.flow.block(selection.header));
        let (is_switch, selector, has_cases) =
            (branch.op() == Op::Switch, branch.id_at(0), branch.operands().len() > 2);
        let branch = branch.handle();
        let needs_switch = is_switch && has_cases && self.merge_at_fall_throughs(selection, taken);
        if !needs_switch && self.dissolve(selection) {
            self.branch(selection.header, taken);
        } else if is_switch && has_cases {
            self.editor.rewrite(branch, Op::Switch, (selector, self.flow.label(taken)));
        } else if !is_switch {
            // Both sides stay, so the other leads straight to the merge block.
            self.keep_one_side(selection, taken);
        }
    }

    /// A branch needs no merge block if one side falls through to another case. Once that is no case any more, it
    /// becomes the merge block. Says whether there was such a branch.
    fn merge_at_fall_throughs(&mut self, switch: Construct, taken: Node) -> bool {
        let flow = Arc::clone(&self.flow);
        let mut has_found = false;
        for &case in flow.successors(switch.header).iter().filter(|&&case| case != taken && switch.contains(case)) {
            let is_open_choice = |&source: &Node| {
                source < case
                    && self.is_conditional(source)
                    && flow.successors(source).iter().all(|&next| switch.contains(next))
                    && self.editor.merge_inst(flow.block(source)).is_none()
            };
            let Some(source) = self.live_predecessors(case).find(is_open_choice) else { continue };
            let at = self.editor.before_exit(flow.block(source));
            self.editor.add(at, Op::SelectionMerge, (flow.label(case), SelectionControl::None));
            has_found = true;
        }
        has_found
    }

    fn keep_one_side(&mut self, selection: Construct, taken: Node) {
        let (header, merge) = (self.flow.block(selection.header), self.flow.block(selection.merge));
        let (branch, holds) = (self.editor.terminator(header).handle(), self.editor.bool_constant(true));
        let labels = [self.flow.label(taken), self.flow.label(selection.merge)];
        if self.editor.inst(branch).operands() != [holds.0, labels[0].0, labels[1].0] {
            self.editor.rewrite(branch, Op::BranchConditional, (holds, labels));
            super::surgery::add_undefined_edge(self.editor, merge, self.flow.label(selection.header));
        }
    }

    fn settle_loop(&mut self, construct: Construct) {
        let Construct { header, merge, continue_target: Some(target), .. } = construct else { return };
        let stays_on = |node: Node, next: Node| {
            self.states[node].taken.is_some() || self.flow.successors(node).iter().all(|&to| to == next || to == merge)
        };
        let repeats = self.live_predecessors(header).any(|source| source >= header);
        let continues: SmallVec<[Node; 2]> = self.live_predecessors(target).filter(|_| target != header).collect();
        // Without the loop, its body must be one line of blocks with ways out to the merge block.
        let is_line = self.flow.successors(header).iter().any(|&next| stays_on(header, next))
            && match continues[..] {
                [] => true,
                [only] => self.owner(only) == Some(header) && stays_on(only, target),
                _ => false,
            };
        if !repeats && is_line && self.dissolve(construct) {
            let latch = self.flow.predecessors(header).last().copied().filter(|&latch| self.states[latch].is_live);
            if let Some((latch, taken)) = latch.and_then(|latch| Some((latch, self.states[latch].taken?))) {
                self.branch(latch, taken);
            }
        } else if !self.states[target].is_live {
            self.states[target].stub = Some(Stub::Continue { header });
        }
    }

    /// Whether a construct with one way in can go, and if so which branch inside still needs its merge block.
    fn heir(&self, construct: Construct) -> Option<Option<Node>> {
        let Construct { header, merge, .. } = construct;
        let exits = self.live_predecessors(merge).filter(|&source| construct.contains(source));
        // A branch whose other side leaves as well needs no merge block.
        let goes_on = |source| self.flow.successors(source).iter().any(|&next| construct.contains(next));
        let first_conditional = exits
            .clone()
            .find(|&source| self.owner(source) == Some(header) && self.is_conditional(source) && goes_on(source));
        let mut nested = exits.filter_map(|source| self.owner(source)).filter(|&owner| owner != header);
        let Some(inner) = nested.next() else { return Some(first_conditional) };
        (nested.all(|other| other == inner) && self.can_extend(inner, header, first_conditional)).then_some(Some(inner))
    }

    /// Drops the merge instruction of a construct, or hands it to its heir.
    fn dissolve(&mut self, construct: Construct) -> bool {
        let (Construct { header, merge, .. }, Some(heir)) = (construct, self.heir(construct)) else { return false };
        let own = self.editor.merge_inst(self.flow.block(header)).map(Inst::from);
        own.into_iter().for_each(|own| self.editor.remove(own));
        self.states[header].is_dissolved = heir.is_none();
        let Some(heir) = heir else { return true };
        let (block, label) = (self.flow.block(heir), self.flow.label(merge));
        match self.editor.merge_inst(block).map(Inst::from) {
            Some(existing) => self.editor.set_operand(existing, 0, label),
            None => {
                let at = self.editor.before_exit(block);
                self.editor.add(at, Op::SelectionMerge, (label, SelectionControl::None));
            }
        }
        self.states[merge].stub = Some(Stub::Merge);
        true
    }

    /// Whether `if (c) { A; break; } B` can become `if (c) { A } else { B }`.
    fn can_extend(&self, inner: Node, outer: Node, first_conditional: Option<Node>) -> bool {
        let (block, Some(selection)) = (self.flow.block(inner), self.flow.construct(inner)) else { return false };
        let is_if = self.editor.merge_inst(block).is_some_and(|merge| merge.op() == Op::SelectionMerge)
            && self.editor.terminator(block).op() == Op::BranchConditional
            && self.states[inner].taken.is_none();
        let around = self.flow.enclosing_construct(inner).and_then(|construct| self.owner(construct.header));
        let mut arrivals = self.live_predecessors(selection.merge);
        is_if
            && around == Some(outer)
            && first_conditional.is_none_or(|first| first > inner)
            && arrivals.next().is_none_or(|source| source == inner || !self.is_conditional(source))
            && arrivals.next().is_none()
    }

    fn remove_dead(&mut self) {
        let flow = Arc::clone(&self.flow);
        let mut removed = Vec::new();
        let mut lost_edges = Vec::new();
        for node in flow.nodes() {
            let (state, block) = (self.states[node], flow.block(node));
            if state.is_live && state.taken.is_none() || !state.is_live && self.is_finished_stub(node) {
                continue;
            }
            lost_edges.extend(flow.successors(node).iter().copied().filter(|&next| self.states[next].is_live));
            if state.is_live {
                continue;
            }
            let contents = self.editor.block_insts(block);
            removed.extend(contents.clone().filter(|&inst| traits::has_value(inst)).map(|inst| (inst.id(), inst.ty())));
            let Some(stub) = self.needed_stub(node) else {
                self.editor.remove_block(block);
                continue;
            };
            contents.handles().into_iter().for_each(|inst| self.editor.remove(inst));
            match stub {
                Stub::Merge => self.editor.add(At::EndOf(block), Op::Unreachable, ()),
                Stub::Continue { header } => {
                    super::surgery::add_undefined_edge(self.editor, flow.block(header), flow.label(node));
                    self.editor.add(At::EndOf(block), Op::Branch, flow.label(header))
                }
            };
        }
        lost_edges.sort_unstable();
        lost_edges.dedup();
        lost_edges.into_iter().for_each(|node| super::surgery::drop_stale_edges(self.editor, flow.block(node)));
        for (id, ty) in removed {
            if self.editor.is_used(id) {
                let undefined = self.editor.undef(ty);
                self.editor.replace_uses(id, undefined);
            }
        }
    }

    fn needed_stub(&self, node: Node) -> Option<Stub> {
        let names_it = |user: InstRef<'_>| matches!(user.op(), Op::SelectionMerge | Op::LoopMerge);
        self.states[node].stub.filter(|_| self.editor.users(self.flow.label(node)).any(names_it))
    }

    fn is_finished_stub(&self, node: Node) -> bool {
        let only = self.editor.block_insts(self.flow.block(node)).next();
        only.is_some_and(|only| match self.needed_stub(node) {
            Some(Stub::Merge) => only.op() == Op::Unreachable,
            Some(Stub::Continue { header }) => only.op() == Op::Branch && only.id_at(0) == self.flow.label(header),
            None => false,
        })
    }
}
