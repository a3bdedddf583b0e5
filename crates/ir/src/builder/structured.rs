//! Selections and loops, with the blocks, merge instructions and phis that SPIR-V asks of them (SPIR-V 2.11).
//!
//! Values cross from one part of a construct to the next as lists: each way to a join gives one, and the join has a phi
//! wherever the lists differ. A compiler that keeps its variables in memory passes empty lists.

use std::panic::Location;

use spirv_kit_grammar::{LoopControl, SelectionControl};

use super::Builder;
use super::misuse::CallSite;
use crate::{Id, Inst, InstBuilder, view};

/// A block that has not begun, and the edges that lead to it so far.
#[derive(Clone, Debug)]
struct Join {
    label: Id,
    /// Each predecessor's label, and the values that it brings.
    edges: Vec<(Id, Vec<Id>)>,
}

#[derive(Clone, Debug)]
struct Selection {
    merge: Join,
    /// The header's label and its branch, until `begin_else` gives that another target.
    header: Option<(Id, Inst)>,
}

#[derive(Clone, Debug)]
struct Loop {
    header: Id,
    phis: Vec<Id>,
    /// `None` once the continue construct has begun.
    continue_target: Option<Join>,
    merge: Join,
    has_back_edge: bool,
}

#[derive(Clone, Debug)]
enum Kind {
    Selection(Selection),
    Loop(Loop),
}

/// A selection or loop that has begun and not ended.
#[derive(Clone, Debug)]
pub(super) struct OpenConstruct {
    kind: Kind,
    begun_at: CallSite,
}

impl Builder {
    /// Begins the code that runs if `condition` holds. [`begin_else`](Self::begin_else) may follow, and
    /// [`end_if`](Self::end_if) has to.
    ///
    /// ```
    /// # use spirv_kit_ir::{Builder, InstBuilder, grammar::Version};
    /// # let mut builder = Builder::new(Version::V1_3);
    /// # let (float, boolean) = (builder.type_for::<f32>(), builder.bool_type());
    /// # let (_, parameters) = builder.begin_function(float, &[float, boolean]);
    /// # let (x, is_negative) = (parameters[0], parameters[1]);
    /// builder.begin_if(is_negative);
    /// let negated = builder.f_negate(float, x);
    /// builder.begin_else(&[negated]);
    /// let magnitude = builder.end_if(&[x])[0];
    /// # builder.return_value(magnitude);
    /// # builder.finish().unwrap();
    /// ```
    #[track_caller]
    pub fn begin_if(&mut self, condition: Id) {
        let header = self.current_label().unwrap_or_default();
        let then_label = self.fresh_id();
        let merge = self.new_join();
        self.selection_merge(merge.label, SelectionControl::None);
        let branch = self.branch_conditional(condition, then_label, merge.label);
        self.open(Kind::Selection(Selection { merge, header: Some((header, branch)) }));
        self.begin_block(then_label);
    }

    /// Ends the first arm of a selection, whose results are `values`, and begins the other.
    #[track_caller]
    pub fn begin_else(&mut self, values: &[Id]) {
        let Some(Kind::Selection(selection)) = self.innermost() else {
            return self.report("`begin_else` needs a `begin_if` as the innermost open construct");
        };
        let Some((_, branch)) = selection.header.take() else {
            return self.report("this selection has its `begin_else` already");
        };
        self.leave_for(|kind| Some(kind.merge()), values);
        let else_label = self.fresh_id();
        self.set_operand(branch, view::BranchConditional::FALSE_LABEL, else_label);
        self.begin_block(else_label);
    }

    /// Ends the last arm of a selection, whose results are `values`, and gives the results of the arm that ran.
    ///
    /// If both arms have left by a return or a break, there are no results, and the builder
    /// [is terminated](Self::is_terminated).
    #[track_caller]
    pub fn end_if(&mut self, values: &[Id]) -> Vec<Id> {
        let Some(Kind::Selection(selection)) = self.innermost() else {
            self.report("`end_if` needs a `begin_if` as the innermost open construct");
            return values.to_vec();
        };
        if let Some((header, _)) = selection.header {
            selection.merge.edges.push((header, values.to_vec()));
            if !values.is_empty() {
                self.report("a selection without `begin_else` cannot have results");
            }
        }
        self.leave_for(|kind| Some(kind.merge()), values);
        self.close()
    }

    /// Begins a loop whose variables start as `initial`, and gives their values in the current iteration.
    ///
    /// [`loop_while`](Self::loop_while) and [`break_loop`](Self::break_loop) leave the loop, and
    /// [`end_loop`](Self::end_loop) ends its code.
    ///
    /// ```
    /// # use spirv_kit_ir::{Builder, InstBuilder, grammar::Version};
    /// # let mut builder = Builder::new(Version::V1_3);
    /// # let (uint, boolean) = (builder.type_for::<u32>(), builder.bool_type());
    /// # let limit = builder.begin_function(uint, &[uint]).1[0];
    /// let zero = builder.constant_of(0_u32);
    /// let one = builder.constant_of(1_u32);
    /// let [index, sum] = builder.begin_loop(&[zero, zero])[..] else { unreachable!() };
    /// let goes_on = builder.u_less_than(boolean, index, limit);
    /// builder.loop_while(goes_on, &[sum]);
    /// let next_sum = builder.i_add(uint, sum, index);
    /// let next_index = builder.i_add(uint, index, one);
    /// let total = builder.end_loop(&[next_index, next_sum])[0];
    /// # builder.return_value(total);
    /// # builder.finish().unwrap();
    /// ```
    #[track_caller]
    pub fn begin_loop(&mut self, initial: &[Id]) -> Vec<Id> {
        let preheader = self.current_label().unwrap_or_default();
        let header = self.fresh_id();
        let body = self.fresh_id();
        let continue_target = self.new_join();
        let merge = self.new_join();

        self.branch(header);
        self.begin_block(header);
        let mut phis = Vec::new();
        for &value in initial {
            let ty = self.type_of(value);
            phis.push(self.phi(ty, &[(value, preheader)]));
        }
        self.loop_merge(merge.label, continue_target.label, LoopControl::None.into());
        self.branch(body);
        self.open(Kind::Loop(Loop {
            header,
            phis: phis.clone(),
            continue_target: Some(continue_target),
            merge,
            has_back_edge: false,
        }));
        self.begin_block(body);
        phis
    }

    /// Leaves the innermost loop with these `results`, unless `condition` holds.
    #[track_caller]
    pub fn loop_while(&mut self, condition: Id, results: &[Id]) {
        let Some(merge) = self.add_edge(Kind::break_target, results) else { return };
        let next = self.fresh_id();
        self.branch_conditional(condition, next, merge);
        self.begin_block(next);
    }

    /// Leaves the innermost loop with these `results`.
    #[track_caller]
    pub fn break_loop(&mut self, results: &[Id]) {
        if let Some(merge) = self.add_edge(Kind::break_target, results) {
            self.branch(merge);
        }
    }

    /// Ends this iteration of the innermost loop. `values` go to [`begin_continue`](Self::begin_continue), or without
    /// that they are the variables of the next iteration.
    #[track_caller]
    pub fn continue_loop(&mut self, values: &[Id]) {
        if let Some(target) = self.add_edge(Kind::continue_target, values) {
            self.branch(target);
        }
    }

    /// Ends a loop's body, and begins the code that runs between iterations: the third part of a `for`.
    /// Gives `values`, or those of the [`continue_loop`](Self::continue_loop) that led here.
    ///
    /// If nothing leads here, the builder [is terminated](Self::is_terminated), and only `end_loop` can follow.
    #[track_caller]
    pub fn begin_continue(&mut self, values: &[Id]) -> Vec<Id> {
        if !matches!(self.innermost(), Some(Kind::Loop(Loop { continue_target: Some(_), .. }))) {
            self.report("`begin_continue` needs the body of a loop as the innermost open construct");
            return values.to_vec();
        }
        self.leave_for(Kind::continue_target, values);
        let Some(Kind::Loop(open)) = self.innermost() else { return Vec::new() };
        let Some(target) = open.continue_target.take() else { return Vec::new() };
        if !target.edges.is_empty() {
            return self.begin_join(target);
        }
        // Even a continue target that is never reached has to branch back to its header (SPIR-V 2.11.1).
        let phis = open.phis.clone();
        self.begin_block(target.label);
        let mut undefined = Vec::new();
        for phi in phis {
            let ty = self.type_of(phi);
            undefined.push(self.undef(ty));
        }
        let header = self.add_back_edge(&undefined);
        self.branch(header);
        Vec::new()
    }

    /// Ends a loop's code. `next` are the variables of the next iteration. Gives the results with which the loop was left.
    ///
    /// If nothing leaves it, there are no results, and the builder [is terminated](Self::is_terminated).
    #[track_caller]
    pub fn end_loop(&mut self, next: &[Id]) -> Vec<Id> {
        let Some(Kind::Loop(open)) = self.innermost() else {
            self.report("`end_loop` needs a `begin_loop` as the innermost open construct");
            return next.to_vec();
        };
        let next = if open.continue_target.is_some() { self.begin_continue(next) } else { next.to_vec() };
        if !self.is_terminated() {
            let header = self.add_back_edge(&next);
            self.branch(header);
        }
        self.close()
    }

    /// Ends a `do`-`while` loop, after [`begin_continue`](Self::begin_continue): goes round again with the variables
    /// `next` if `condition` holds, and else leaves with `results`. Gives what [`end_loop`](Self::end_loop) gives.
    #[track_caller]
    pub fn end_loop_while(&mut self, condition: Id, next: &[Id], results: &[Id]) -> Vec<Id> {
        if !matches!(self.innermost(), Some(Kind::Loop(Loop { continue_target: None, .. }))) {
            self.report("`end_loop_while` needs a `begin_continue` as the innermost open construct");
            return results.to_vec();
        }
        if !self.is_terminated()
            && let Some(merge) = self.add_edge(|kind| Some(kind.merge()), results)
        {
            let header = self.add_back_edge(next);
            self.branch_conditional(condition, header, merge);
        }
        self.close()
    }

    /// Gives the phis of the innermost construct, which is a loop, their edge from the current block.
    /// Gives the header's label, to which the caller branches.
    #[track_caller]
    fn add_back_edge(&mut self, next: &[Id]) -> Id {
        let Some(Kind::Loop(Loop { header, phis, has_back_edge, .. })) = self.innermost() else { return Id::NONE };
        *has_back_edge = true;
        let header = *header;
        let phis = phis.clone();
        if next.len() != phis.len() {
            self.report(format!("the loop has {} variables, and its next iteration gets {}", phis.len(), next.len()));
        }
        let latch = self.current_label().unwrap_or_default();
        for (&phi, &value) in phis.iter().zip(next) {
            self.add_phi_edge(phi, value, latch);
        }
        header
    }

    fn new_join(&mut self) -> Join {
        Join { label: self.fresh_id(), edges: Vec::new() }
    }

    fn innermost(&mut self) -> Option<&mut Kind> {
        self.constructs.last_mut().map(|construct| &mut construct.kind)
    }

    #[track_caller]
    fn open(&mut self, kind: Kind) {
        self.constructs.push(OpenConstruct { kind, begun_at: Location::caller() });
    }

    /// Ends the innermost construct, and goes on in its merge block.
    #[track_caller]
    fn close(&mut self) -> Vec<Id> {
        let Some(mut construct) = self.constructs.pop() else { return Vec::new() };
        if matches!(construct.kind, Kind::Loop(Loop { has_back_edge: false, .. })) {
            self.report("the code after `begin_continue` has to reach the end of the loop");
        }
        let merge = construct.kind.merge().clone();
        let is_reached = !merge.edges.is_empty();
        let results = self.begin_join(merge);
        if !is_reached {
            self.unreachable();
        }
        results
    }

    /// Records an edge from the current block to the first join that `target` finds, from the innermost construct
    /// outwards. Gives the join's label, to which the caller branches.
    #[track_caller]
    fn add_edge(&mut self, target: fn(&mut Kind) -> Option<&mut Join>, values: &[Id]) -> Option<Id> {
        let source = self.current_label().unwrap_or_default();
        let mut join = None;
        for construct in self.constructs.iter_mut().rev() {
            // No branch can leave two loops, and only its last branch can leave a continue construct.
            let is_loop = matches!(construct.kind, Kind::Loop(_));
            join = target(&mut construct.kind);
            if join.is_some() || is_loop {
                break;
            }
        }
        let Some(join) = join else {
            self.report("this call has to stand in the body of a loop");
            return None;
        };
        let label = join.label;
        let expected = join.edges.first().map_or(values.len(), |(_, first)| first.len());
        join.edges.push((source, values.to_vec()));
        if values.len() != expected {
            self.report(format!(
                "{} values are given, where another way to the same place gave {expected}",
                values.len()
            ));
        }
        Some(label)
    }

    /// Branches to a join, unless the code has left already.
    #[track_caller]
    fn leave_for(&mut self, target: fn(&mut Kind) -> Option<&mut Join>, values: &[Id]) {
        if !self.is_terminated()
            && let Some(label) = self.add_edge(target, values)
        {
            self.branch(label);
        }
    }

    /// Begins the block of a join, and gives the values that arrive there.
    #[track_caller]
    fn begin_join(&mut self, join: Join) -> Vec<Id> {
        self.begin_block(join.label);
        let mut values = join.edges.first().map(|(_, values)| values.clone()).unwrap_or_default();
        for (position, value) in values.iter_mut().enumerate() {
            let incoming = |(source, values): &(Id, Vec<Id>)| Some((*values.get(position)?, *source));
            let edges: Vec<(Id, Id)> = join.edges.iter().filter_map(incoming).collect();
            if edges.iter().any(|(other, _)| other != value) {
                let ty = self.type_of(*value);
                *value = self.phi(ty, &edges);
            }
        }
        values
    }

    pub(super) fn refuse_open_constructs(&mut self) {
        let suspended = std::mem::take(&mut self.suspended).into_values().flatten();
        if let Some(construct) = suspended.chain(std::mem::take(&mut self.constructs)).last() {
            let problem = match construct.kind {
                Kind::Selection(_) => "this `begin_if` has no `end_if`",
                Kind::Loop(_) => "this `begin_loop` has no `end_loop`",
            };
            self.watch.report_at(construct.begun_at, problem.into());
        }
    }
}

impl Kind {
    fn merge(&mut self) -> &mut Join {
        match self {
            Self::Selection(selection) => &mut selection.merge,
            Self::Loop(open) => &mut open.merge,
        }
    }

    fn break_target(&mut self) -> Option<&mut Join> {
        match self {
            Self::Loop(Loop { merge, continue_target: Some(_), .. }) => Some(merge),
            _ => None,
        }
    }

    fn continue_target(&mut self) -> Option<&mut Join> {
        match self {
            Self::Loop(open) => open.continue_target.as_mut(),
            Self::Selection(_) => None,
        }
    }
}
