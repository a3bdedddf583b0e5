//! Structured control flow, as statements. A phi is a variable that each edge into its block writes.

use std::mem::{replace, take};

use smallvec::SmallVec;
use spirv_kit_grammar::{LoopControl, Op, SelectionControl};
use spirv_kit_ir::{ControlFlow, Entity, Function, Id, InstRef, Node, view};

use super::{Lifter, Meaning};
use crate::collections::HashMap;
use crate::error::Result;
use crate::limits::MAX_NESTING;
use crate::tree::{Block, Case, Expr, Hint, Loop, Number, Stmt};

/// The blocks that a branch can leave for.
#[derive(Clone, Copy, Default)]
struct Exits {
    /// Where control goes when the current statements run out.
    end: Option<Node>,
    switch_merge: Option<Node>,
    loop_merge: Option<Node>,
    continue_target: Option<Node>,
    depth: usize,
}

impl Exits {
    fn is_jump(&self, target: Node) -> bool {
        Some(target) != self.end && [self.switch_merge, self.loop_merge, self.continue_target].contains(&Some(target))
    }

    fn is_exit(&self, target: Node) -> bool {
        Some(target) == self.end || self.is_jump(target)
    }
}

/// The phis that an edge writes, and their values.
type Copies<'m> = SmallVec<[(InstRef<'m>, Id); 2]>;

struct Walk<'l, 'm> {
    lifter: &'l mut Lifter<'m>,
    flow: ControlFlow,
    visited: Vec<bool>,
    /// By the labels of each edge's source and target.
    copies: HashMap<(Id, Id), Copies<'m>>,
    /// For an `if` whose arms meet before its merge block, where they do.
    early_joins: HashMap<Node, Node>,
    /// The flag that tells the code after the innermost switch to leave the loop, once a case needs it.
    loop_exit: Option<Expr>,
}

impl<'m> Lifter<'m> {
    pub(super) fn body(&mut self, function: Function) -> Result<()> {
        let module = self.module;
        if let Some(only) = module.entry_block(function).filter(|&entry| module.next_block(entry).is_none()) {
            let last = self.straight_line(only)?;
            return self.leave(last);
        }
        let flow = ControlFlow::new(module, function);
        let mut copies = HashMap::<_, SmallVec<_>>::default();
        for &block in flow.blocks() {
            for phi in module.phis(block) {
                for (value, source) in phi.phi_edges() {
                    copies.entry((source, module.label(block))).or_default().push((phi, value));
                }
            }
        }
        let visited = vec![false; flow.blocks().len()];
        let early_joins = early_joins(&flow);
        flow.blocks()
            .iter()
            .zip(0..)
            .for_each(|(&block, index)| self.meanings[module.label(block)] = Meaning::Node(index));
        Walk { lifter: self, flow, visited, early_joins, copies, loop_exit: None }
            .run(Some(Node::new(0)), Exits::default())
    }

    /// Lifts a block up to its terminator, and gives that.
    fn straight_line(&mut self, block: spirv_kit_ir::Block) -> Result<InstRef<'m>> {
        let last = self.module.terminator(block);
        for inst in self.module.block_insts(block).take_while(|inst| inst.handle() != last.handle()) {
            self.instruction(inst)?;
        }
        self.program.origin = Some(last.handle());
        self.program.spend(0)?;
        Ok(last)
    }

    /// A terminator that leaves the function.
    fn leave(&mut self, last: InstRef<'m>) -> Result<()> {
        match last.op() {
            Op::Return => self.program.emit(Stmt::Return(None)),
            Op::ReturnValue => {
                let value = self.value(last.fields::<view::ReturnValue>().value)?;
                self.program.emit(Stmt::Return(Some(value)));
            }
            Op::Unreachable => {}
            Op::Branch | Op::BranchConditional | Op::Switch => {
                return Err(self.invalid("the branch has no structured target"));
            }
            _ => self.instruction(last)?,
        }
        Ok(())
    }
}

fn early_joins(flow: &ControlFlow) -> HashMap<Node, Node> {
    let is_join = |&node: &Node| {
        let is_forward = |&&source: &&Node| flow.is_reachable(source) && !flow.dominators().dominates(node, source);
        !flow.is_merge(node)
            && !flow.is_continue_target(node)
            && flow.predecessors(node).iter().filter(is_forward).count() > 1
    };
    flow.reachable_nodes().filter(is_join).filter_map(|node| Some((flow.dominators().parent(node)?, node))).collect()
}

impl<'m> Walk<'_, 'm> {
    fn emit(&mut self, stmt: Stmt) {
        self.lifter.program.emit(stmt);
    }

    fn node(&self, label: Id) -> Result<Node> {
        let index = if let Meaning::Node(index) = self.lifter.meanings[label] { index as usize } else { usize::MAX };
        let node =
            (index < self.visited.len()).then(|| Node::new(index)).filter(|&node| self.flow.label(node) == label);
        node.ok_or_else(|| self.lifter.invalid(format_args!("{label} is not a block of this function")))
    }

    /// The hint in the merge instruction of a header.
    fn hint(&self, header: Node) -> Option<Hint> {
        let merge = self.lifter.module.merge_inst(self.flow.block(header))?;
        if let Some(view::LoopMerge { loop_control, .. }) = merge.view() {
            let hints = [(LoopControl::DontUnroll, Hint::DontUnroll), (LoopControl::Unroll, Hint::Unroll)];
            return hints.into_iter().find(|&(control, _)| loop_control.contains(control)).map(|(_, hint)| hint);
        }
        let selection_control = merge.fields::<view::SelectionMerge>().selection_control;
        let hints = [(SelectionControl::DontFlatten, Hint::DontFlatten), (SelectionControl::Flatten, Hint::Flatten)];
        hints.into_iter().find(|&(control, _)| selection_control.contains(control)).map(|(_, hint)| hint)
    }

    fn nested(&mut self, exits: Exits, build: impl FnOnce(&mut Self, Exits) -> Result<()>) -> Result<Block> {
        if exits.depth >= MAX_NESTING {
            let message = format_args!("control flow nests more than {MAX_NESTING} deep");
            return Err(self.lifter.program.past_limit(message));
        }
        // Built at the end of the outer block, it is allocated once and at its own size.
        let start = self.lifter.program.emitted.len();
        build(self, Exits { depth: exits.depth + 1, ..exits })?;
        Ok(self.lifter.program.emitted.split_off(start))
    }

    fn run(&mut self, mut next: Option<Node>, exits: Exits) -> Result<()> {
        while let Some(node) = next {
            if replace(&mut self.visited[node.index()], true) {
                self.lifter.program.blame(self.flow.label(node));
                return Err(self.lifter.invalid("the block is reached by control flow that is not structured"));
            }
            next = match self
                .flow
                .construct(node)
                .and_then(|construct| Some((construct.merge, construct.continue_target?)))
            {
                Some((merge, continue_target)) => self.repeat(node, merge, continue_target, exits)?,
                None => self.block(node, self.flow.construct(node).map(|construct| construct.merge), exits)?,
            };
        }
        Ok(())
    }

    fn write_phis(&mut self, from: Node, to: Node) -> Result<()> {
        if self.copies.is_empty() {
            return Ok(());
        }
        let mut steps = SmallVec::<[(Expr, Expr); 2]>::new();
        for (phi, value) in self.copies.remove(&(self.flow.label(from), self.flow.label(to))).unwrap_or_default() {
            let place = self.lifter.phi_place(phi)?;
            let value = self.lifter.value(value)?;
            match self.lifter.program.as_step(place, value) {
                Some(_) => steps.push((place, value)),
                None => self.lifter.program.store(place, value),
            }
        }
        // Counters are stepped last and by sums of their own, so that a step needs no temporary and fits a `for` header.
        for (place, value) in steps {
            let step = self.lifter.program.step_anew(place, value);
            self.lifter.program.store(place, step);
        }
        Ok(())
    }

    /// Takes an edge, and gives the block to go on with if it does not leave.
    fn edge(&mut self, from: Node, to: Node, exits: Exits) -> Result<Option<Node>> {
        self.write_phis(from, to)?;
        Ok(self.enter(to, exits))
    }

    fn enter(&mut self, target: Node, exits: Exits) -> Option<Node> {
        match Some(target) {
            to if to == exits.end => {}
            to if to == exits.switch_merge => self.emit(Stmt::Break),
            to if to == exits.continue_target => self.emit(Stmt::Continue),
            to if to == exits.loop_merge => self.break_loop(exits),
            to => return to,
        }
        None
    }

    fn break_loop(&mut self, exits: Exits) {
        if exits.switch_merge.is_some() {
            let program = &mut self.lifter.program;
            let flag = *self.loop_exit.get_or_insert_with(|| program.flag("leave_loop"));
            let yes = program.bool(true);
            program.store(flag, yes);
        }
        self.emit(Stmt::Break);
    }

    fn after(&mut self, merge: Node, exits: Exits) -> Option<Node> {
        if self.flow.is_reachable(merge) { self.enter(merge, exits) } else { None }
    }

    fn arm(&mut self, from: Node, to: Node, exits: Exits) -> Result<Block> {
        self.nested(exits, |walk, exits| walk.edge(from, to, exits).and_then(|next| walk.run(next, exits)))
    }

    fn block(&mut self, node: Node, merge: Option<Node>, exits: Exits) -> Result<Option<Node>> {
        let last = self.lifter.straight_line(self.flow.block(node))?;
        match (last.op(), merge) {
            (Op::Branch, _) => self.edge(node, self.node(last.fields::<view::Branch>().target_label)?, exits),
            (Op::BranchConditional, _) => self.branch(node, last, merge, exits),
            (Op::Switch, Some(merge)) => self.switch(node, last, merge, exits),
            _ => self.lifter.leave(last).map(|()| None),
        }
    }

    fn branch(&mut self, node: Node, last: InstRef<'m>, merge: Option<Node>, exits: Exits) -> Result<Option<Node>> {
        let view::BranchConditional { condition, true_label, false_label, .. } = last.fields();
        let condition = self.lifter.value(condition)?;
        let accept = self.node(true_label)?;
        let reject = self.node(false_label)?;
        if merge.is_none() && accept == reject {
            return self.edge(node, accept, exits);
        }
        if merge.is_none() && (exits.is_jump(accept) || exits.is_jump(reject)) {
            let leaves_on_reject =
                exits.is_jump(reject) && (!exits.is_jump(accept) || Some(reject) == exits.loop_merge);
            let stmt = if leaves_on_reject {
                Stmt::branch(condition, Vec::new(), self.arm(node, reject, exits)?)
            } else {
                Stmt::branch(condition, self.arm(node, accept, exits)?, Vec::new())
            };
            self.emit(stmt);
            return self.edge(node, if leaves_on_reject { accept } else { reject }, exits);
        }
        let join = merge.and_then(|_| self.early_joins.get(&node).copied());
        let inner = Exits { end: join.or(merge).or(exits.end), ..exits };
        let first = self.arm(node, accept, inner)?;
        if accept == reject {
            self.lifter.program.emitted.extend(first);
        } else {
            let second = self.arm(node, reject, inner)?;
            self.emit(Stmt::If { condition, branches: Box::new([first, second]), hint: self.hint(node) });
        }
        if join.is_some() {
            let rest = self.nested(Exits { end: merge, ..exits }, |walk, exits| walk.run(join, exits))?;
            self.lifter.program.emitted.extend(rest);
        }
        Ok(merge.and_then(|merge| self.after(merge, exits)))
    }

    fn repeat(&mut self, header: Node, merge: Node, continue_target: Node, exits: Exits) -> Result<Option<Node>> {
        let inner = Exits { loop_merge: Some(merge), depth: exits.depth, ..Exits::default() };
        let body = self.nested(Exits { continue_target: Some(continue_target), ..inner }, |walk, exits| {
            walk.block(header, None, exits).and_then(|next| walk.run(next, exits))
        })?;
        let start = Some(continue_target).filter(|&target| target != header && self.flow.is_reachable(target));
        let continuing = self.nested(Exits { end: Some(header), ..inner }, |walk, exits| walk.run(start, exits))?;
        self.emit(Stmt::Loop(Box::new(Loop { body, continuing, hint: self.hint(header), ..Loop::default() })));
        // Whichever way the loop is left, its phis still hold their values: a fresh read of each needs no copy.
        for phi in self.lifter.module.phis(self.flow.block(header)) {
            let place = self.lifter.phi_place(phi)?;
            let value = self.lifter.program.load(place);
            self.lifter.program.anchor(value);
            self.lifter.define(phi.id(), value);
        }
        Ok(self.after(merge, exits))
    }

    /// For each case that falls into another, that one.
    fn fallthroughs(&self, header: Node, exits: Exits) -> Result<HashMap<Node, Node>> {
        let mut into = HashMap::default();
        for &target in self.flow.successors(header).iter().filter(|&&target| !exits.is_exit(target)) {
            for &source in self.flow.predecessors(target) {
                let above = std::iter::successors(Some(source), |&node| self.flow.dominators().parent(node));
                let Some((distance, case)) = above.take_while(|&node| node != header).enumerate().last() else {
                    continue;
                };
                self.lifter.program.spend(distance)?;
                if case != target && self.flow.is_reachable(case) {
                    into.insert(case, target);
                }
            }
        }
        Ok(into)
    }

    fn switch(&mut self, header: Node, last: InstRef<'m>, merge: Node, exits: Exits) -> Result<Option<Node>> {
        let view::Switch { selector, default, .. } = last.fields();
        let selector = self.lifter.value(selector)?;
        let default = self.node(default)?;
        let inner = Exits { end: None, switch_merge: Some(merge), ..exits };
        let mut labels = crate::collections::IndexMap::<Node, Case>::default();
        for (value, label) in last.switch_cases() {
            labels.entry(self.node(label)?).or_default().values.push(value);
        }
        labels.entry(default).or_default().is_default = true;
        // A case can also be entered from the one before, so its phis are written ahead of the switch.
        labels.keys().try_for_each(|&target| self.write_phis(header, target))?;
        let into = self.fallthroughs(header, inner)?;
        let entered: crate::collections::HashSet<Node> = into.values().copied().collect();
        let firsts: Vec<Node> = labels.keys().copied().filter(|target| !entered.contains(target)).collect();
        let outer_flag = self.loop_exit.take();
        let mut cases = Vec::new();
        for first in firsts.into_iter().filter(|&first| first != merge || default != merge) {
            for target in std::iter::successors(Some(first), |case| into.get(case).copied()) {
                let end = into.get(&target).copied();
                let mut body = self.nested(Exits { end, ..inner }, |walk, exits| {
                    let start = walk.enter(target, exits);
                    walk.run(start, exits)
                })?;
                if end.is_none() && !body.last().is_some_and(Stmt::is_jump) {
                    body.push(Stmt::Break);
                }
                cases.push(Case { body, ..labels.get_mut(&target).map(take).unwrap_or_default() });
            }
        }
        let flag = replace(&mut self.loop_exit, outer_flag);
        if let Some(flag) = flag {
            let no = self.lifter.program.literal(Number::BOOL, 0);
            self.lifter.program.store(flag, no);
        }
        if !cases.is_empty() {
            self.emit(Stmt::Switch { selector, cases: cases.into(), hint: self.hint(header) });
        }
        if let Some(flag) = flag {
            let leave = self.nested(exits, |walk, exits| {
                walk.break_loop(exits);
                Ok(())
            })?;
            let condition = self.lifter.program.load(flag);
            self.emit(Stmt::branch(condition, leave, Vec::new()));
        }
        Ok(self.after(merge, exits))
    }
}
