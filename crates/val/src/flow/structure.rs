//! Structured control flow (SPIR-V 2.11), in time linear in the function.
//!
//! A block's innermost construct follows from that of its structural dominator. Every rule about entering and leaving
//! constructs is then a comparison between the two ends of one edge.

use std::fmt;

use spirv_kit_ir::{Dominators, Entity, Graph, Id, InstRef, Node, view};

use super::{Flow, Heading, entry_node};
use crate::context::Context;
use crate::report::Check;

rules! {
    /// In a shader, a branch that closes a cycle goes to a block with `OpLoopMerge`, from the end of that loop's
    /// continue construct. Each loop has exactly one such branch.
    BACK_EDGE;
    /// Control reaches a merge block, a continue target or a case only through the header that names it, and the block
    /// plays that part for one header only.
    HEADER_DOMINANCE;
    /// A branch stays in its construct, or goes to the merge block of the innermost selection, switch or loop, to the
    /// innermost loop's continue target, or from one case to the next. It enters a construct only at the header.
    STRUCTURED_EXIT;
    /// Every path through a continue construct ends at the loop's back edge. It cannot return or break on the way.
    CONTINUE_CONSTRUCT;
    /// In a shader, `OpSelectionMerge` precedes each `OpSwitch`, and each `OpBranchConditional` that neither breaks
    /// nor continues.
    UNSTRUCTURED_SELECTION;
    /// A case falls through to at most one other, which is the next in the `OpSwitch`, and at most one falls into it.
    CASE_FALL_THROUGH;
    /// Constructs nest no deeper than `--max-control-flow-nesting-depth` allows.
    NESTING_DEPTH;
}

/// A construct, by the block that starts it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Construct {
    #[default]
    Function,
    /// Also a switch.
    Selection(Node),
    Case(Node),
    Loop(Node),
    /// By the header of its loop.
    Continue(Node),
}

/// The constructs around a point.
#[derive(Clone, Copy, Default)]
struct Nest {
    innermost: Construct,
    in_loop: Option<Node>,
    /// The innermost switch, if it lies inside the innermost loop.
    in_switch: Option<Node>,
    /// The loop of the innermost continue construct.
    in_continue: Option<Node>,
    depth: u32,
}

/// What is known of one block.
#[derive(Clone, Copy, Default)]
struct Facts {
    /// The merge block, if it is a header.
    merge: Option<Node>,
    /// The continue target, if it is a loop header.
    continue_target: Option<Node>,
    is_switch: bool,
    /// The header that names this block, and what the block is to it.
    part: Option<(Node, Part)>,
    /// Its place in a reverse post-order.
    rank: u32,
    /// The constructs around the block, less one that it heads.
    outside: Nest,
    /// The constructs around its terminator, including one that it heads.
    inside: Nest,
    /// For a loop header, the block that branches back to it.
    back_edge: Option<Node>,
    /// For the first block of a case, the case that it falls through to.
    falls_to: Option<Node>,
    is_fallen_into: bool,
    /// Whether a merge instruction or an earlier choice has named it.
    is_named: bool,
}

/// What a block is to a header that names it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Merge,
    ContinueTarget,
    Case,
}

impl fmt::Display for Part {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Part::Merge => "the merge block",
            Part::ContinueTarget => "the continue target",
            Part::Case => "a case",
        })
    }
}

struct Structure<'a, 'm> {
    cx: &'a Context<'m>,
    flow: &'a Flow,
    facts: Vec<Facts>,
}

pub(super) fn check(cx: &Context, flow: &Flow) -> Check {
    // Structural dominance counts the edges from a header to its merge block and continue target too, so these have
    // a place even if no branch reaches them.
    let mut graph = Graph::with_capacity(flow.len);
    let mut facts = Vec::with_capacity(flow.len);
    for (node, &Heading { merge, continue_target, is_switch }) in flow.nodes().zip(&flow.headings) {
        facts.push(Facts { merge, continue_target, is_switch, ..Facts::default() });
        graph.push(flow.successors.edges(node).iter().copied().chain(merge).chain(continue_target));
    }
    // In reverse post-order a block comes after its dominators, and only a back edge leads to an earlier block.
    let mut order = graph.post_order(entry_node());
    order.reverse();
    for (node, rank) in order.iter().zip(0..) {
        facts[node.index()].rank = rank;
    }
    let dominators = Dominators::from_first_node(&graph);

    // Each step needs what the one before it has found for all blocks.
    let mut structure = Structure { cx, flow, facts };
    order.iter().try_for_each(|&node| structure.find_back_edges(node))?;
    order.iter().try_for_each(|&node| structure.check_merge_is_declared(node))?;
    order.iter().try_for_each(|&node| structure.find_constructs(node, &dominators))?;
    // Each block's branches are a mistake of their own, so this step goes on after a failure.
    let mut outcome = Ok(());
    for &node in &order {
        outcome = structure.check_branches(node).and(outcome);
    }
    outcome?;
    order.iter().try_for_each(|&node| structure.check_case_order(node))
}

impl std::ops::Index<Node> for Structure<'_, '_> {
    type Output = Facts;

    fn index(&self, node: Node) -> &Facts {
        &self.facts[node.index()]
    }
}

impl std::ops::IndexMut<Node> for Structure<'_, '_> {
    fn index_mut(&mut self, node: Node) -> &mut Facts {
        &mut self.facts[node.index()]
    }
}

impl<'m> Structure<'_, 'm> {
    fn label(&self, node: Node) -> Id {
        self.flow.label(self.cx, node)
    }

    fn show(&self, node: Node) -> impl fmt::Display {
        self.cx.show(self.label(node))
    }

    fn terminator(&self, node: Node) -> InstRef<'m> {
        self.cx.module.terminator(self.flow.block(node))
    }

    fn describe(&self, construct: Construct) -> impl fmt::Display {
        fmt::from_fn(move |formatter| match construct {
            Construct::Function => formatter.write_str("the function's top level"),
            Construct::Selection(header) => write!(formatter, "the selection at {}", self.show(header)),
            Construct::Case(start) => write!(formatter, "the case at {}", self.show(start)),
            Construct::Loop(header) => write!(formatter, "the loop at {}", self.show(header)),
            Construct::Continue(header) => write!(formatter, "the continue construct of {}", self.show(header)),
        })
    }

    /// Every back edge goes to a loop header, and each header has one at most (SPIR-V 2.11.1).
    fn find_back_edges(&mut self, node: Node) -> Check {
        for &header in self.flow.successors.edges(node) {
            if self[header].rank > self[node].rank {
                continue;
            }
            if self[header].continue_target.is_none() {
                bail!(
                    self.cx,
                    self.label(node),
                    BACK_EDGE,
                    "{} branches back to {}, which has no OpLoopMerge",
                    self.show(node),
                    self.show(header)
                );
            }
            if let Some(other) = self[header].back_edge.replace(node) {
                bail!(
                    self.cx,
                    self.label(header),
                    BACK_EDGE,
                    "both {} and {} branch back to this loop header",
                    self.show(other),
                    self.show(node)
                );
            }
        }
        Ok(())
    }

    /// A branch that opens two new paths needs a merge instruction (SPIR-V 2.16.2).
    fn check_merge_is_declared(&mut self, node: Node) -> Check {
        let Facts { merge, continue_target, is_switch, back_edge, .. } = self[node];
        let cx = self.cx;
        let targets = self.flow.successors.edges(node);
        if continue_target.is_some() && back_edge.is_none() {
            bail!(cx, self.label(node), BACK_EDGE, "nothing branches back to the loop header {}", self.show(node));
        }
        for named in merge.into_iter().chain(continue_target) {
            self[named].is_named = true;
        }
        if is_switch || targets.len() > 1 {
            // A target that is named already is a break, a continue or a join, and opens no path.
            let new = targets.iter().filter(|&&target| !std::mem::replace(&mut self[target].is_named, true)).count();
            let is_selection = merge.is_some() && continue_target.is_none();
            if !is_selection && (is_switch || new > 1) {
                let terminator = self.terminator(node);
                bail!(
                    cx,
                    terminator,
                    UNSTRUCTURED_SELECTION,
                    "this {} needs an OpSelectionMerge before it",
                    terminator.op()
                );
            }
        }
        Ok(())
    }

    /// Works out the constructs around a block, once its dominators have theirs.
    fn find_constructs(&mut self, node: Node, dominators: &Dominators) -> Check {
        let Facts { merge, continue_target, is_switch, part, .. } = self[node];
        let above = dominators.parent(node).map_or_else(Nest::default, |parent| self[parent].inside);
        let outside = match part {
            // A merge block is back outside its header's construct.
            Some((header, Part::Merge)) => self[header].outside,
            Some((header, Part::ContinueTarget)) => {
                Nest { innermost: Construct::Continue(header), in_continue: Some(header), ..above }
            }
            Some((_, Part::Case)) => Nest { innermost: Construct::Case(node), ..above },
            None => above,
        };
        let depth = outside.depth;
        let limit = self.cx.options.limits.control_flow_nesting_depth;
        ensure!(
            self.cx,
            self.label(node),
            depth <= limit,
            NESTING_DEPTH,
            "this block lies {depth} constructs deep, over the limit of {limit}"
        );
        let inside = match (merge, continue_target) {
            (None, _) => outside,
            (_, Some(_)) => Nest {
                innermost: Construct::Loop(node),
                in_loop: Some(node),
                in_switch: None,
                depth: depth + 1,
                ..outside
            },
            (_, None) => {
                let in_switch = is_switch.then_some(node).or(outside.in_switch);
                Nest { innermost: Construct::Selection(node), in_switch, depth: depth + 1, ..outside }
            }
        };
        self[node].outside = outside;
        self[node].inside = inside;
        if merge.is_none() && !is_switch {
            return Ok(());
        }

        let cases = self.flow.successors.edges(node).iter().filter(|&&target| is_switch && Some(target) != merge);
        let merge_part = merge.map(|merge| (merge, Part::Merge));
        // A loop of one block is its own continue target.
        let continue_part =
            continue_target.filter(|&target| target != node).map(|target| (target, Part::ContinueTarget));
        let parts = merge_part.into_iter().chain(continue_part).chain(cases.map(|&case| (case, Part::Case)));
        for (named, part) in parts {
            if dominators.parent(named) != Some(node) || self[named].part.replace((node, part)).is_some() {
                bail!(
                    self.cx,
                    self.label(node),
                    HEADER_DOMINANCE,
                    "{} is {part} of {}, but control can also reach it from outside that construct",
                    self.show(named),
                    self.show(node)
                );
            }
        }
        Ok(())
    }

    /// Holds each branch of a block against the ways out of a construct that SPIR-V 2.11.3 lists.
    fn check_branches(&mut self, node: Node) -> Check {
        let cx = self.cx;
        let Facts { inside: here, merge, .. } = self[node];
        let targets = self.flow.successors.edges(node);
        // A block that returns or aborts cannot reach the back edge.
        if let Some(header) = here.in_continue
            && targets.is_empty()
            && merge.is_none()
        {
            return self.unfinished_continue(header, node);
        }
        for &target in targets {
            let closes_loop = |header: Node| {
                let is_single_block_loop = header == node && self[header].continue_target == Some(node);
                self[header].back_edge == Some(node)
                    && (here.innermost == Construct::Continue(header) || is_single_block_loop)
            };
            if self[target].rank <= self[node].rank {
                ensure!(
                    cx,
                    self.label(node),
                    closes_loop(target),
                    BACK_EDGE,
                    "{} branches back to {} from {}, not from the end of the continue construct",
                    self.show(node),
                    self.show(target),
                    self.describe(here.innermost)
                );
                continue;
            }
            let is_allowed = match (self[target].part, here.innermost) {
                // Only the back-edge block may leave a continue construct.
                (Some((header, Part::Merge)), _) if here.in_continue == Some(header) && !closes_loop(header) => {
                    return self.unfinished_continue(header, node);
                }
                // The end of a selection, or a break from the innermost loop or switch.
                (Some((header, Part::Merge)), innermost) => {
                    innermost == Construct::Selection(header) || [here.in_loop, here.in_switch].contains(&Some(header))
                }
                // A continue.
                (Some((header, Part::ContinueTarget)), _) => {
                    here.in_loop == Some(header) && here.in_continue != Some(header)
                }
                (Some((header, Part::Case)), Construct::Case(case)) if here.in_switch == Some(header) => {
                    self.fall_through(case, target)?;
                    true
                }
                (Some((header, Part::Case)), _) => header == node,
                // The back-edge block goes only to the header or the merge block.
                (None, _) if self[node].back_edge == Some(node) => false,
                // Any other branch stays in its construct.
                (None, innermost) => self[target].outside.innermost == innermost,
            };
            ensure!(
                cx,
                self.label(node),
                is_allowed,
                STRUCTURED_EXIT,
                "{} branches from {} to {} in {}, which is no break, continue or merge of its own",
                self.show(node),
                self.describe(here.innermost),
                self.show(target),
                self.describe(self[target].outside.innermost)
            );
        }
        Ok(())
    }

    #[cold]
    fn unfinished_continue(&self, header: Node, node: Node) -> Check {
        let last = self[header].back_edge.unwrap_or(node);
        fail!(
            self.cx,
            self.label(last),
            CONTINUE_CONSTRUCT,
            "{} leaves {} without passing the back edge in {}",
            self.show(node),
            self.describe(Construct::Continue(header)),
            self.show(last)
        )
    }

    fn fall_through(&mut self, case: Node, target: Node) -> Check {
        match self[case].falls_to.replace(target) {
            Some(other) if other == target => Ok(()),
            Some(other) => fail!(
                self.cx,
                self.label(case),
                CASE_FALL_THROUGH,
                "this case falls through to both {} and {}",
                self.show(other),
                self.show(target)
            ),
            None if std::mem::replace(&mut self[target].is_fallen_into, true) => {
                fail!(
                    self.cx,
                    self.label(target),
                    CASE_FALL_THROUGH,
                    "more than one case falls through to {}",
                    self.show(target)
                )
            }
            None => Ok(()),
        }
    }

    /// A case that falls through is listed directly before the one that it falls into.
    fn check_case_order(&self, node: Node) -> Check {
        if !self[node].is_switch {
            return Ok(());
        }
        let cx = self.cx;
        let switch = self.terminator(node);
        // The first target is the default.
        let cases = switch.targets().skip(1).filter_map(|label| self.flow.node_named(cx, label));
        // A default that no literal shares has no place in the list, and is looked through.
        let default = self.flow.node_named(cx, switch.fields::<view::Switch>().default);
        let default = default.filter(|&default| cases.clone().all(|case| case != default));
        let mut cases = cases.peekable();
        while let Some(case) = cases.next() {
            let mut falls_to = self[case].falls_to.filter(|_| Some(case) != self[node].merge);
            if falls_to == default {
                falls_to = default.and_then(|default| self[default].falls_to);
            }
            if let Some(target) = falls_to {
                ensure!(
                    cx,
                    switch,
                    cases.peek().is_some_and(|next| [case, target].contains(next)),
                    CASE_FALL_THROUGH,
                    "the case {} falls through to {}, which is not the next one listed",
                    self.show(case),
                    self.show(target)
                );
            }
        }
        Ok(())
    }
}
