//! Which invocations reach each block together, and which conditions choose between paths.

use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::{Construct, ControlFlow, Entity, EntityMap, Id, Node, view, view_family};

use crate::graph::{Fact, Region};
use crate::{Reach, Walk};

view_family! {
    /// A terminator that chooses among its targets.
    struct Choice<'m> { condition: Id }
    view::BranchConditional => { condition },
    view::Switch => { selector: condition },
}

/// How far the branches in a construct lead: the position of the last node that one goes to.
type Farthest = usize;
/// Where no branch leads. The first node is the entry block, which is never a target.
const NOWHERE: Farthest = 0;
/// Where a return or the end of an invocation leads.
const OUT_OF_FUNCTION: Farthest = usize::MAX;

pub(crate) fn has_unstructured_loop(flow: &ControlFlow) -> bool {
    let heads_loop = |node| flow.construct(node).is_some_and(|construct| construct.continue_target.is_some());
    flow.reachable_nodes().any(|node| flow.successors(node).iter().any(|&next| next <= node && !heads_loop(next)))
}

impl Walk<'_> {
    pub(crate) fn add_control(&mut self) {
        let flow = self.flow;
        let mut farthest = EntityMap::<Node, Farthest>::with_len(flow.blocks().len());
        // Backwards, so that each construct is complete when its header comes.
        for node in flow.reachable_nodes().rev() {
            if !self.estimate_continue_target(node) {
                self.add_entry(node);
            }
            let target = self.add_exit(node);
            if let Some(construct) = self.construct_of(node) {
                self.note_branch(construct, target, Fact::Left(flow.block(node)), &mut farthest);
            }
            if let Some(construct) = flow.construct(node) {
                self.close(construct, &mut farthest);
            }
        }
    }

    /// The innermost construct that holds the branch at the end of `node`.
    fn construct_of(&self, node: Node) -> Option<Construct> {
        self.flow.construct(node).or(self.flow.enclosing_construct(node))
    }

    pub(crate) fn region(&self, construct: Option<Construct>) -> Region {
        construct.map_or(Region::Body(self.function), |construct| Region::Construct(self.flow.block(construct.header)))
    }

    /// The construct that ends at `node`.
    fn construct_ending_at(&self, node: Node) -> Option<Construct> {
        let last_inside = Node::new(node.index().checked_sub(1).filter(|_| self.flow.is_merge(node))?);
        let outer = |inner: &Construct| self.flow.enclosing_construct(inner.header);
        std::iter::successors(self.construct_of(last_inside), outer).find(|construct| construct.merge == node)
    }

    /// The conditions that choose the edge by which `node` is entered.
    pub(crate) fn decisions_before(&self, node: Node) -> Option<Fact> {
        let sources = self.flow.predecessors(node);
        let back_edges = sources.iter().filter(|&&source| source >= node).count();
        // Invocations that run a loop header together are in the same iteration, so they came the same way.
        let is_simple_header = self.flow.construct(node).is_some() && sources.len() == 2 && back_edges == 1;
        if sources.len() < 2 || is_simple_header && !self.has_unstructured_loop {
            return None;
        }
        let ended = self.construct_ending_at(node).filter(|ended| self.is_only_way_to_merge(*ended));
        Some(Fact::Decisions(self.region(ended.or(self.flow.enclosing_construct(node)))))
    }

    /// Whether the merge block is entered only from its construct, or by the back edge of a loop that it heads.
    fn is_only_way_to_merge(&self, construct: Construct) -> bool {
        self.flow.predecessors(construct.merge).iter().all(|&source| source >= construct.header)
    }

    fn add_entry(&mut self, node: Node) {
        let flow = self.flow;
        let entered = Fact::Entered(flow.block(node));
        let mut sources = flow.predecessors(node);
        if let Some(ended) = self.construct_ending_at(node).filter(|&ended| self.is_only_way_to_merge(ended)) {
            // Those that entered the construct meet again here, if none has escaped.
            let header = flow.block(ended.header);
            self.graph.depend(entered, Fact::Escapes(header));
            if ended.continue_target.is_some() {
                let entries = flow.predecessors(ended.header).iter().filter(|&&source| source < ended.header);
                for &source in entries {
                    self.graph.depend(entered, Fact::Left(flow.block(source)));
                }
            } else {
                self.graph.depend(entered, Fact::Entered(header));
            }
            sources = &sources[sources.partition_point(|&source| source < node)..];
        }
        for &source in sources {
            self.graph.depend(entered, Fact::Left(flow.block(source)));
        }
    }

    /// Adds the branch at the end of `node`, and gives where it leads at most.
    fn add_exit(&mut self, node: Node) -> Farthest {
        let block = self.flow.block(node);
        let left = Fact::Left(block);
        let terminator = self.module.terminator(block);
        self.graph.depend(left, Fact::Entered(block));
        if self.flow.successors(node).len() > 1
            && let Some(Choice { condition, .. }) = terminator.view()
        {
            self.depend_on_operand(left, node, condition);
            self.depend_on_operand(Fact::Decisions(self.region(self.construct_of(node))), node, condition);
        }
        let mut target = self.flow.successors(node).iter().map(|next| next.index()).max().unwrap_or(OUT_OF_FUNCTION);
        match terminator.op() {
            // No invocation gets there.
            Op::Unreachable => target = NOWHERE,
            Op::Return | Op::ReturnValue => {}
            op if op.is_branch() => {}
            _ => self.graph.depend(Fact::Terminated(self.function), Fact::Entered(block)),
        }
        self.add_terminations(node);
        self.estimate_calls(block);
        target
    }

    /// An invocation that ends inside a callee is missing from the rest of the block and from those after it, merge
    /// blocks included.
    fn add_terminations(&mut self, node: Node) {
        let block = self.flow.block(node);
        let calls = self.module.block_insts(block).filter_map(|inst| inst.view::<view::FunctionCall>());
        for callee in calls.filter_map(|call| self.module.function_named(call.function)) {
            let terminated = Fact::Terminated(callee);
            if self.reach != Reach::Estimate {
                self.graph.depend(Fact::Entered(block), terminated);
            }
            self.graph.depend(Fact::Terminated(self.function), terminated);
            if let Some(construct) = self.construct_of(node) {
                self.graph.depend(Fact::TerminatedIn(self.flow.block(construct.header)), terminated);
            }
        }
    }

    fn note_branch(
        &mut self,
        construct: Construct,
        target: Farthest,
        taken: Fact,
        farthest: &mut EntityMap<Node, Farthest>,
    ) {
        if target > construct.merge.index() {
            self.graph.depend(Fact::Escapes(self.flow.block(construct.header)), taken);
            farthest[construct.header] = farthest[construct.header].max(target);
        }
    }

    /// Tells the construct around this one what leaves it.
    fn close(&mut self, construct: Construct, farthest: &mut EntityMap<Node, Farthest>) {
        let header = self.flow.block(construct.header);
        let decisions = Fact::Decisions(Region::Construct(header));
        let outer = self.flow.enclosing_construct(construct.header);
        let target = farthest[construct.header];
        if target != NOWHERE || !self.is_only_way_to_merge(construct) {
            // Its conditions choose a path through the outer construct as well.
            self.graph.depend(Fact::Decisions(self.region(outer)), decisions);
        }
        self.graph.depend(Fact::Escapes(header), Fact::TerminatedIn(header));
        if let Some(outer) = outer {
            self.note_branch(outer, target, Fact::Escapes(header), farthest);
            self.graph.depend(Fact::TerminatedIn(self.flow.block(outer.header)), Fact::TerminatedIn(header));
        }
        if construct.continue_target.is_some() {
            self.graph.depend(Fact::NestDecisions(header), decisions);
            if let Some(outer_loop) = self.flow.enclosing_loop(construct.header) {
                self.graph.depend(Fact::NestDecisions(header), Fact::NestDecisions(self.flow.block(outer_loop.header)));
            }
        }
    }

    /// The conditions that decide in which iteration `home` last ran, if `user` is after a loop around it.
    pub(crate) fn decisions_between(&self, home: Node, user: Node) -> Option<Fact> {
        if self.has_unstructured_loop {
            return (home != user).then_some(Fact::Decisions(Region::Body(self.function)));
        }
        let own_loop = self.flow.construct(home).filter(|own| own.continue_target.is_some());
        let left = own_loop.or(self.flow.enclosing_loop(home)).filter(|around| !around.contains(user))?;
        let header = self.flow.block(left.header);
        let leaves_only_one = self.flow.enclosing_loop(left.header).is_none_or(|outer| outer.contains(user));
        Some(if leaves_only_one { Fact::Decisions(Region::Construct(header)) } else { Fact::NestDecisions(header) })
    }
}
