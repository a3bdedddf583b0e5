//! Meets the rules of WGSL's uniformity analysis ("Uniformity").
//!
//! WGSL refuses a barrier or a derivative unless its own rules prove control flow uniform. They see less than
//! `spirv-kit-uniformity` does: whatever is read from memory that can be written counts as not uniform. The [`Graph`]
//! follows those rules, with one node for each variable and function, so it proves a little less than they do.
//!
//! For derivatives the rule can be turned off. For barriers it cannot, so a condition that is uniform in truth is handed
//! round the workgroup by `workgroupUniformLoad`, whose result WGSL trusts.

use spirv_kit_grammar::{BuiltIn, Effects, ExecutionModel, Op, StorageClass};
use spirv_kit_ir::{Id, Inst, Module, view};
use spirv_kit_uniformity::{Level, Sources, Uniformity};

use super::extensions::Extensions;
use super::flow::Behavior;
use super::{Wgsl, stage};
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::tree::{BinaryOp, Expr, Func, Kind, Loop, Number, Program, Stmt, Storage, Test, Var};

/// Whether a function of WGSL needs the whole workgroup.
fn is_barrier(name: &str) -> bool {
    name.ends_with("Barrier") || name == "workgroupUniformLoad"
}

fn takes_derivatives(name: &str) -> bool {
    matches!(name, "textureSample" | "textureSampleBias" | "textureSampleCompare")
        || name.starts_with("dpd")
        || name.starts_with("fwidth")
}

/// Whether the stage has a call that needs uniform control flow, and anything that could make it otherwise.
fn is_at_risk(program: &Program<'_>) -> bool {
    let needs_all = if program.entry.stage == ExecutionModel::Fragment { takes_derivatives } else { is_barrier };
    program.entry.stage != ExecutionModel::Vertex
        && program.has_statement(Stmt::has_blocks)
        && program.has_node(|node| matches!(node.kind, Kind::Intrinsic(name) if needs_all(&program.texts[name])))
}

pub(super) fn check(program: &mut Program<'_>, wgsl: &mut Wgsl<'_>) -> Result<()> {
    if !is_at_risk(program) {
        return Ok(());
    }
    let graph = Graph::of(program, wgsl);
    let may_differ = graph.may_differ();
    let Graph { derivatives, barriers, .. } = graph;
    wgsl.extensions.set(Extensions::DIVERGENT_DERIVATIVES, derivatives.iter().any(|&flow| may_differ[flow]));
    // A broadcast is a barrier too, but the module's own is the one to name.
    let is_own = |inst: Inst| matches!(program.module.inst(inst).op(), Op::ControlBarrier | Op::MemoryBarrier);
    let divergent = barriers.iter().filter(|&&(flow, _)| may_differ[flow]);
    let Some(&(_, origin)) = divergent.min_by_key(|(_, origin)| !origin.is_some_and(is_own)) else { return Ok(()) };
    program.origin = origin;
    if origin.is_some_and(|inst| program.module.inst(inst).op() == Op::MemoryBarrier) {
        return Err(program.unsupported(
            "beside atomics, a memory barrier in WGSL waits for the whole workgroup, and some invocations may not reach this one",
        ));
    }
    Err(program.unsupported("WGSL needs the whole workgroup at a barrier, and some invocations may not reach this one"))
}

pub(super) fn broadcast_conditions(program: &mut Program<'_>, wgsl: &mut Wgsl<'_>) -> Result<()> {
    if program.entry.stage != ExecutionModel::GLCompute || !is_at_risk(program) {
        return Ok(());
    }
    let mut conditions = Graph::of(program, wgsl).doubtful_conditions();
    if conditions.is_empty() {
        return Ok(());
    }
    let levels = levels_of_conditions(program.module);
    conditions.retain(|&condition| {
        // A flag or a counter that a step has added has the origin of a condition, and not its value.
        let is_added = |&value: &Expr| {
            program.as_variable(value).is_some_and(|var| program[var].is_local() && program[var].id == Id::NONE)
        };
        if is_added(&condition) || program.args(condition).iter().any(is_added) {
            return false;
        }
        let id = program[condition].origin.map(|inst| program.module.inst(inst).id());
        id.and_then(|id| levels.get(&id)).is_some_and(|level| level.is_dynamically_uniform())
    });
    let index = stage::built_in_parameter(program, wgsl, BuiltIn::LocalInvocationIndex)?;
    let word = program.intern(Number::UINT);
    let shared = program.add_global("spvUniform", word, Storage::Global(StorageClass::Workgroup));
    program.rewrite_statements(|program, mut stmt| {
        if let Stmt::If { condition, .. } | Stmt::Switch { selector: condition, .. } = &mut stmt
            && conditions.contains(condition)
        {
            *condition = broadcast(program, *condition, index, shared);
        }
        program.emit(stmt);
        Ok(())
    })
}

/// Among which invocations each condition and selector of the module is the same, at all its branches.
fn levels_of_conditions(module: &Module) -> HashMap<Id, Level> {
    // A shader with a data race has no results to keep, so the estimate's assumption costs nothing.
    let uniformity = Uniformity::estimate(module, &Sources::of(module));
    let mut levels = HashMap::<Id, Level>::default();
    for inst in module.insts() {
        let condition = inst.view().map(|branch: view::BranchConditional<'_>| branch.condition);
        if let Some(id) = condition.or_else(|| inst.view().map(|switch: view::Switch<'_>| switch.selector)) {
            let level = levels.entry(id).or_insert(Level::Dispatch);
            *level = uniformity.operand(inst, id).min(*level);
        }
    }
    levels
}

/// The first invocation's `value`, as all get it.
fn broadcast(program: &mut Program<'_>, value: Expr, index: Var, shared: Var) -> Expr {
    let place = program.place(shared);
    // Every invocation computes it, since it may have other users.
    program.anchor(value);
    let word = program.convert(value, Number::UINT);
    let index = program.read(index);
    let zero = program.uint(0);
    let is_first = program.binary(BinaryOp::Equal, index, zero);
    program.emit(Stmt::branch(is_first, vec![Stmt::Store { place, value: word }], Vec::new()));
    let loaded = program.intrinsic_with("workgroupUniformLoad", program[place].ty, &[place], Effects::ALL);
    program.anchor(loaded);
    program.convert(loaded, program.number_of(value))
}

/// A value, or a point of control flow.
type Node = usize;

/// What is not uniform in itself.
const SOURCE: Node = 0;

struct Graph<'a, 'm> {
    program: &'a Program<'m>,
    wgsl: &'a Wgsl<'a>,
    node_count: usize,
    /// The second of each pair is uniform only if the first is.
    edges: Vec<(Node, Node)>,
    /// The same between points of control flow alone, from the later to the earlier.
    control: Vec<(Node, Node)>,
    /// The points that follow a branch, with its condition.
    branches: Vec<(Node, Expr)>,
    is_visited: Vec<bool>,
    function: Func,
    barriers: Vec<(Node, Option<Inst>)>,
    derivatives: Vec<Node>,
}

impl<'a, 'm> Graph<'a, 'm> {
    fn of(program: &'a Program<'m>, wgsl: &'a Wgsl<'a>) -> Self {
        let mut graph = Self {
            program,
            wgsl,
            node_count: 1 + program.expr_count() + program.variables.len() + 2 * program.functions.len(),
            edges: Vec::with_capacity(program.expr_count()),
            control: Vec::new(),
            branches: Vec::new(),
            is_visited: vec![false; program.expr_count()],
            function: Func::default(),
            barriers: Vec::new(),
            derivatives: Vec::new(),
        };
        for &function in &program.call_order {
            graph.function = function;
            graph.block(&program[function].body, graph.start(function));
        }
        graph
    }

    fn value(expr: Expr) -> Node {
        1 + expr.index()
    }

    fn contents(&self, var: Var) -> Node {
        1 + self.program.expr_count() + var.index()
    }

    fn start(&self, function: Func) -> Node {
        1 + self.program.expr_count() + self.program.variables.len() + 2 * function.index()
    }

    fn result(&self, function: Func) -> Node {
        self.start(function) + 1
    }

    /// A new point of control flow, which comes after `earlier`.
    fn point_after(&mut self, earlier: Node) -> Node {
        self.node_count += 1;
        self.follows(earlier, self.node_count - 1);
        self.node_count - 1
    }

    fn follows(&mut self, earlier: Node, later: Node) {
        self.edges.push((earlier, later));
        self.control.push((later, earlier));
    }

    fn branch_on(&mut self, condition: Expr, flow: Node) -> Node {
        let value = self.expr(condition, flow);
        let inside = self.point_after(flow);
        self.edges.push((value, inside));
        self.branches.push((inside, condition));
        inside
    }

    fn block(&mut self, block: &[Stmt], mut flow: Node) -> (Node, Behavior) {
        let mut so_far = Behavior::NEXT;
        for stmt in block {
            let (after, behavior) = self.stmt(stmt, flow);
            flow = after;
            so_far = (so_far - Behavior::NEXT) | behavior;
            if !behavior.contains(Behavior::NEXT) {
                break;
            }
        }
        (flow, so_far)
    }

    fn stmt(&mut self, stmt: &Stmt, flow: Node) -> (Node, Behavior) {
        let target = match *stmt {
            Stmt::If { condition, .. } | Stmt::Switch { selector: condition, .. } => {
                return self.selection(stmt, condition, flow);
            }
            Stmt::Loop(ref repeat) => return self.repeat(repeat, flow),
            Stmt::Store { place, .. } => self.program.root(place).map(|var| self.contents(var)),
            Stmt::Declare { var, .. } => Some(self.contents(var)),
            Stmt::Return(_) => Some(self.result(self.function)),
            _ => None,
        };
        self.edges.extend(target.map(|target| (flow, target)));
        for &expr in stmt.exprs() {
            let value = self.expr(expr, flow);
            self.edges.extend(target.map(|target| (value, target)));
        }
        (flow, Behavior::of_simple(stmt))
    }

    fn selection(&mut self, stmt: &Stmt, condition: Expr, flow: Node) -> (Node, Behavior) {
        let inside = self.branch_on(condition, flow);
        let end = self.point_after(inside);
        let mut all = Behavior::empty();
        for block in stmt.blocks() {
            let (after, behavior) = self.block(block, inside);
            self.follows(after, end);
            all |= behavior;
        }
        if let Stmt::Switch { cases, .. } = stmt {
            all = all.around_cases();
            all.set(Behavior::NEXT, all.contains(Behavior::NEXT) || !cases.iter().any(|case| case.is_default));
        }
        // Invocations meet again only if none can leave in another way.
        (if all == Behavior::NEXT { flow } else { end }, all)
    }

    fn repeat(&mut self, repeat: &Loop, flow: Node) -> (Node, Behavior) {
        self.block(&repeat.init, flow);
        let header = self.point_after(flow);
        let start = if let Some(Test::Before(test)) = repeat.test { self.branch_on(test, header) } else { header };
        let (after_body, body) = self.block(&repeat.body, start);
        let (mut end, continuing) = self.block(&repeat.continuing, after_body);
        if let Some(Test::After(test)) = repeat.test {
            end = self.branch_on(test, end);
        }
        self.follows(end, header);
        let leaves_by_test = if repeat.test.is_some() { Behavior::BREAK } else { Behavior::empty() };
        let all = (body | continuing | leaves_by_test).around_iterations();
        (if all.contains(Behavior::RETURN) { header } else { flow }, all)
    }

    fn expr(&mut self, expr: Expr, flow: Node) -> Node {
        let program = self.program;
        let node = Self::value(expr);
        if std::mem::replace(&mut self.is_visited[expr.index()], true) {
            return node;
        }
        for &arg in program.args(expr) {
            let operand = self.expr(arg, flow);
            self.edges.push((operand, node));
        }
        match program[expr].kind {
            Kind::Load => self.edges.extend(program.root(expr).and_then(|var| self.read(var)).map(|from| (from, node))),
            Kind::Call(callee) => self.call(expr, callee, flow),
            Kind::Intrinsic(name) if is_barrier(&program.texts[name]) => {
                self.barriers.push((flow, program[expr].origin))
            }
            Kind::Intrinsic(name) if takes_derivatives(&program.texts[name]) => {
                self.derivatives.push(flow);
                self.edges.push((SOURCE, node));
            }
            Kind::Intrinsic(name) => {
                let name = &program.texts[name];
                if ["atomic", "subgroup", "quad"].iter().any(|prefix| name.starts_with(prefix)) {
                    self.edges.push((SOURCE, node));
                }
            }
            _ => {}
        }
        node
    }

    /// What a read of a variable depends on.
    fn read(&self, var: Var) -> Option<Node> {
        let variable = &self.program[var];
        let is_uniform = match variable.class() {
            None => return Some(self.contents(var)),
            Some(StorageClass::Input) => matches!(
                variable.decorations.built_in(),
                Some(BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups | BuiltIn::NumSubgroups)
            ),
            Some(StorageClass::Private | StorageClass::Workgroup) => false,
            Some(_) => !self.wgsl.resources.get(&var).is_some_and(|resource| resource.is_written),
        };
        (!is_uniform).then_some(SOURCE)
    }

    fn call(&mut self, call: Expr, callee: Func, flow: Node) {
        let program = self.program;
        self.follows(flow, self.start(callee));
        self.edges.push((self.result(callee), Self::value(call)));
        for (&arg, &parameter) in program.args(call).iter().zip(&program[callee].parameters) {
            let inside = self.contents(parameter);
            self.edges.push((Self::value(arg), inside));
            if let Some(var) = program.root(arg).filter(|_| program.is_place(arg)) {
                self.edges.push((self.contents(var), inside));
                // Until `Structure` has run, any parameter may turn out to be written.
                if program[parameter].written || program.form == crate::tree::Form::Graph {
                    self.edges.push((inside, self.contents(var)));
                }
            }
        }
    }

    /// For each node, whether some edges lead to it from one of `pending`.
    fn reach(&self, edges: &[(Node, Node)], mut pending: Vec<Node>) -> Vec<bool> {
        // The edges that leave a node form a list, linked by their positions.
        let mut first = vec![None; self.node_count];
        let next = Vec::from_iter(edges.iter().enumerate().map(|(position, edge)| first[edge.0].replace(position)));
        let mut is_reached = vec![false; self.node_count];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_reached[node], true) {
                pending.extend(std::iter::successors(first[node], |&edge| next[edge]).map(|edge| edges[edge].1));
            }
        }
        is_reached
    }

    fn may_differ(&self) -> Vec<bool> {
        self.reach(&self.edges, vec![SOURCE])
    }

    /// The conditions that decide whether a barrier is reached, and that WGSL does not take to be uniform.
    fn doubtful_conditions(&self) -> HashSet<Expr> {
        let may_differ = self.may_differ();
        let leads_to_barrier = self.reach(&self.control, self.barriers.iter().map(|&(flow, _)| flow).collect());
        let is_doubtful =
            |&&(inside, condition): &&(Node, Expr)| leads_to_barrier[inside] && may_differ[Self::value(condition)];
        self.branches.iter().filter(is_doubtful).map(|&(_, condition)| condition).collect()
    }
}
