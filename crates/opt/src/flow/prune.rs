//! Takes the known side of branches, dissolves constructs that have nothing left to decide, and removes the blocks
//! that control cannot reach.

use std::sync::Arc;

use spirv_kit_grammar::SelectionControl;

use crate::analysis::traits;
use crate::prelude::*;

/// The only label that a conditional branch or a switch can go to.
pub(crate) fn taken_target(module: &Module, branch: InstRef<'_>) -> Option<Id> {
    target_for(module, branch, branch.view::<view::Decision>()?.selector)
}

/// [`taken_target`], if the branch had this condition or selector.
pub(crate) fn target_for(module: &Module, branch: InstRef<'_>, selector: Id) -> Option<Id> {
    if let Some(view::BranchConditional { true_label, false_label, .. }) = branch.view() {
        if true_label == false_label {
            return Some(true_label);
        }
        return module.bool_value(selector).map(|holds| if holds { true_label } else { false_label });
    }
    let switch = branch.view::<view::Switch>()?;
    match (module.int_value(selector), module.value_type(selector)) {
        (Some(value), Type::Int { width, .. }) => Some(case_for(switch, value, width)),
        _ => branch.targets().all(|label| label == switch.default).then_some(switch.default),
    }
}

/// The label that a switch goes to for a selector with these bits and this width.
pub(crate) fn case_for(switch: view::Switch<'_>, bits: u64, width: u32) -> Id {
    // The literal of a narrow signed selector is sign-extended.
    let unused_bits = 64 - width.clamp(1, 64);
    let taken = switch.inst.switch_cases().find(|&(literal, _)| (literal ^ bits) << unused_bits == 0);
    taken.map_or(switch.default, |(_, label)| label)
}

/// What has been decided about a block.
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

/// What becomes of the merge instruction of a construct that has one way in left.
#[derive(Clone, Copy, PartialEq)]
enum MergeFate {
    /// The construct must stay, since nested code breaks from it.
    Stays,
    /// Nothing needs it.
    Goes,
    /// The branch of this block inside still needs a merge block, and takes it over.
    MovesTo(Node),
}

struct Pruner<'e> {
    editor: &'e mut Editor,
    flow: Arc<ControlFlow>,
    states: EntityMap<Node, State>,
}

/// Afterwards the only unreachable blocks are the empty ones that a merge instruction must name.
pub(crate) fn prune(editor: &mut Editor, function: Function) {
    if editor.is_straight_line(function) {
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
    let heads_loop = flow.own_loop(node).is_some();
    flow.is_reachable(node)
        && taken_target(module, module.terminator(flow.block(node))).is_none()
        && (!heads_loop || flow.predecessors(node).last().is_some_and(|&latch| latch >= node))
}

impl Pruner<'_> {
    /// Marks the blocks that control reaches when each known branch goes its one way.
    fn find_live(&mut self) {
        let editor = &*self.editor;
        let flow = &*self.flow;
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
            if let Some(construct) = flow.construct(node) {
                let is_in_continue = if construct.continue_target == Some(node) {
                    // A loop of one block is its own continue construct, so only the loops around it count.
                    let outer = flow.enclosing_loop(node);
                    outer.is_some_and(|outer| outer.continue_target <= Some(node) || flow.is_in_continue(outer.header))
                } else {
                    flow.is_in_continue(node)
                };
                pending.extend(is_in_continue.then_some(construct.merge));
            }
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

    /// Whether the branch of `node` still has a choice.
    fn is_conditional(&self, node: Node) -> bool {
        self.states[node].taken.is_none() && self.flow.successors(node).len() > 1
    }

    /// Rewrites the end of a live block.
    fn settle(&mut self, node: Node) {
        let construct = self.flow.construct(node);
        let is_loop = construct.is_some_and(|construct| construct.is_loop());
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
        // A merge block stays as long as a header names it, even if it cannot be reached.
        if let Some(merge) = self.editor.merge_inst(self.flow.block(node))
            && let Some(block) = self.editor.block_named(merge.fields::<view::AnyMerge>().merge_block)
            && let Some(named) = self.flow.node(block)
        {
            self.states[named].stub = Some(Stub::Merge);
        }
    }

    /// Ends `node` in a plain branch to `target`.
    fn branch(&mut self, node: Node, target: Node) {
        let branch = self.editor.terminator(self.flow.block(node));
        if branch.op() != Op::Branch {
            let branch = branch.handle();
            self.editor.rewrite(branch, Op::Branch, self.flow.label(target));
        }
    }

    /// Rewrites the header of a selection of which only the side `taken` is left.
    fn settle_selection(&mut self, selection: Construct, taken: Node) {
        let branch = self.editor.terminator(self.flow.block(selection.header));
        let is_switch = branch.op() == Op::Switch;
        // The selector, if this is a switch with more than a default.
        let selector =
            branch.view::<view::Switch>().filter(|switch| !switch.cases.is_empty()).map(|switch| switch.selector);
        let branch = branch.handle();
        let needs_switch = selector.is_some() && self.merge_at_fall_throughs(selection, taken);
        if !needs_switch && self.dissolve(selection) {
            self.branch(selection.header, taken);
        } else if let Some(selector) = selector {
            // A switch with only a default is still something to break from.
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
            self.editor.at(at).selection_merge(flow.label(case), SelectionControl::None);
            has_found = true;
        }
        has_found
    }

    /// Makes the header of a selection branch on `true`, to `taken` or else to its merge block.
    fn keep_one_side(&mut self, selection: Construct, taken: Node) {
        let header = self.flow.block(selection.header);
        let merge = self.flow.block(selection.merge);
        let branch = self.editor.terminator(header).handle();
        let holds = self.editor.bool_constant(true);
        let operands = (holds, self.flow.label(taken), self.flow.label(selection.merge)).to_words();
        if *self.editor.inst(branch).operands() != operands[..] {
            self.editor.rewrite(branch, Op::BranchConditional, operands);
            super::cfg_edit::add_undefined_edge(self.editor, merge, self.flow.label(selection.header));
        }
    }

    /// Dissolves a loop that never repeats, or keeps the continue target that its header must name.
    fn settle_loop(&mut self, construct: Construct) {
        let Construct { header, merge, continue_target: Some(target), .. } = construct else { return };
        // Whether `node` has no other way to go on in the loop than `next`.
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
            // `settle` has left the branch with the back edge to this place.
            let latch = self.flow.predecessors(header).last().copied().filter(|&latch| self.states[latch].is_live);
            if let Some((latch, taken)) = latch.and_then(|latch| Some((latch, self.states[latch].taken?))) {
                self.branch(latch, taken);
            }
        } else if !self.states[target].is_live {
            self.states[target].stub = Some(Stub::Continue { header });
        }
    }

    fn merge_fate(&self, construct: Construct) -> MergeFate {
        let Construct { header, merge, .. } = construct;
        let exits = self.live_predecessors(merge).filter(|&source| construct.contains(source));
        // A branch whose other side leaves as well needs no merge block.
        let goes_on = |source| self.flow.successors(source).iter().any(|&next| construct.contains(next));
        let first_conditional = exits
            .clone()
            .find(|&source| self.owner(source) == Some(header) && self.is_conditional(source) && goes_on(source));
        // A break from a nested construct is allowed only if that is one selection, which can grow to end here.
        let mut nested = exits.filter_map(|source| self.owner(source)).filter(|&owner| owner != header);
        match nested.next() {
            None => first_conditional.map_or(MergeFate::Goes, MergeFate::MovesTo),
            Some(inner) if nested.all(|other| other == inner) && self.can_extend(inner, header, first_conditional) => {
                MergeFate::MovesTo(inner)
            }
            Some(_) => MergeFate::Stays,
        }
    }

    /// Drops the merge instruction of a construct, or hands it on. Says whether that was possible.
    fn dissolve(&mut self, construct: Construct) -> bool {
        let Construct { header, merge, .. } = construct;
        let fate = self.merge_fate(construct);
        if fate == MergeFate::Stays {
            return false;
        }
        if let Some(own) = self.editor.merge_inst(self.flow.block(header)).map(Inst::from) {
            self.editor.remove(own);
        }
        self.states[header].is_dissolved = fate == MergeFate::Goes;
        let MergeFate::MovesTo(heir) = fate else { return true };
        let block = self.flow.block(heir);
        let label = self.flow.label(merge);
        match self.editor.merge_inst(block).map(Inst::from) {
            Some(existing) => self.editor.set_operand(existing, view::SelectionMerge::MERGE_BLOCK, label),
            None => {
                let at = self.editor.before_exit(block);
                self.editor.at(at).selection_merge(label, SelectionControl::None);
            }
        }
        self.states[merge].stub = Some(Stub::Merge);
        true
    }

    /// Whether `if (c) { A; break; } B` can become `if (c) { A } else { B }`.
    fn can_extend(&self, inner: Node, outer: Node, first_conditional: Option<Node>) -> bool {
        let Some(selection) = self.flow.construct(inner) else { return false };
        let block = self.flow.block(inner);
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

    /// Removes or empties the blocks that are not live, and updates the phis and the uses that they leave behind.
    fn remove_dead(&mut self) {
        let flow = Arc::clone(&self.flow);
        let mut removed = Vec::new();
        let mut lost_edges = Vec::new();
        for node in flow.nodes() {
            let state = self.states[node];
            let block = flow.block(node);
            let keeps_all_edges = if state.is_live { state.taken.is_none() } else { self.is_finished_stub(node) };
            if keeps_all_edges {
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
            for inst in contents.handles() {
                self.editor.remove(inst);
            }
            match stub {
                Stub::Merge => self.editor.at(At::EndOf(block)).unreachable(),
                Stub::Continue { header } => {
                    super::cfg_edit::add_undefined_edge(self.editor, flow.block(header), flow.label(node));
                    self.editor.at(At::EndOf(block)).branch(flow.label(header))
                }
            };
        }
        lost_edges.sort_unstable();
        lost_edges.dedup();
        for node in lost_edges {
            super::cfg_edit::drop_stale_edges(self.editor, flow.block(node));
        }
        // A continue construct that stays may use values of the blocks that have gone.
        for (id, ty) in removed {
            if self.editor.is_used(id) {
                let undefined = self.editor.undef(ty);
                self.editor.replace_uses(id, undefined);
            }
        }
    }

    /// What `node` must stay as, if a merge instruction still names it.
    fn needed_stub(&self, node: Node) -> Option<Stub> {
        let names_it = |user: InstRef<'_>| user.is::<view::AnyMerge>();
        self.states[node].stub.filter(|_| self.editor.users(self.flow.label(node)).any(names_it))
    }

    /// Whether an earlier pruning has left `node` as the stub that it must be.
    fn is_finished_stub(&self, node: Node) -> bool {
        let only = self.editor.block_insts(self.flow.block(node)).next();
        only.is_some_and(|only| match self.needed_stub(node) {
            Some(Stub::Merge) => only.op() == Op::Unreachable,
            Some(Stub::Continue { header }) => {
                only.view::<view::Branch>().is_some_and(|branch| branch.target_label == self.flow.label(header))
            }
            None => false,
        })
    }
}
