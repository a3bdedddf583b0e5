//! What an HLSL compiler can tell of each value, once it has inlined every call and unrolled the loops that it can.
//!
//! Each variable, function result and branch gets the highest [`Variability`] of what flows into it. That ignores the
//! order of statements, and takes linear time. It is for use after `Structure`.

use spirv_kit_grammar::{BuiltIn, StorageClass};

use super::HlslRegisterClass;
use super::dialect::Hlsl;
use crate::tree::{Block, Expr, Func, Kind, Program, Stmt, Storage, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Variability {
    /// Known while compiling.
    Static,
    /// The same in all invocations of a workgroup or a draw.
    Uniform,
    Varying,
}

/// The variables come first, then the functions' results, then the branches.
type Node = usize;

pub(super) struct Variabilities {
    levels: Vec<Variability>,
}

struct Walk<'a, 'm> {
    program: &'a Program<'m>,
    levels: Vec<Variability>,
    /// From what flows to where.
    edges: Vec<(Node, Node)>,
    function: Func,
    /// The branches and loops around the statement, outermost first.
    open: Vec<Node>,
    /// How many were around each variable's declaration.
    depths: Vec<usize>,
}

fn result_of(program: &Program<'_>, function: Func) -> Node {
    program.variables.len() + function.index()
}

fn at_start(program: &Program<'_>, hlsl: &Hlsl<'_>, var: Var) -> Variability {
    let is_writable = hlsl.resources.get(&var).is_some_and(|it| it.class == HlslRegisterClass::UnorderedAccess);
    match program[var].storage {
        _ if is_writable => Variability::Varying,
        Storage::Global(StorageClass::Private | StorageClass::Output) => Variability::Static,
        Storage::Global(StorageClass::Input) => match program[var].decorations.built_in() {
            Some(BuiltIn::NumWorkgroups | BuiltIn::WorkgroupId) => Variability::Uniform,
            _ => Variability::Varying,
        },
        Storage::Global(_) => Variability::Uniform,
        _ => Variability::Static,
    }
}

/// The condition that ends a loop: its test, or else that of the first branch in it.
fn exit_condition(stmt: &Stmt) -> Option<Expr> {
    let Stmt::Loop(repeat) = stmt else { return None };
    let first_branch = || repeat.body.iter().find(|inner| matches!(inner, Stmt::If { .. }))?.exprs().next();
    stmt.exprs().next().or_else(first_branch).copied()
}

impl Variabilities {
    pub(super) fn of(program: &Program<'_>, hlsl: &Hlsl<'_>) -> Self {
        let mut levels =
            Vec::from_iter((0..program.variables.len()).map(|index| at_start(program, hlsl, Var::new(index))));
        levels.resize(levels.len() + program.functions.len(), Variability::Static);
        let depths = vec![0; program.variables.len()];
        let mut walk = Walk { program, levels, edges: Vec::new(), function: Func::default(), open: Vec::new(), depths };
        for &function in &program.call_order {
            walk.function = function;
            walk.block(&program[function].body);
        }

        let Walk { mut levels, mut edges, .. } = walk;
        edges.sort_unstable();
        let mut pending = Vec::from_iter((0..levels.len()).filter(|&node| levels[node] > Variability::Static));
        while let Some(node) = pending.pop() {
            let first = edges.partition_point(|&(from, _)| from < node);
            for &(_, to) in edges[first..].iter().take_while(|&&(from, _)| from == node) {
                if levels[to] < levels[node] {
                    levels[to] = levels[node];
                    pending.push(to);
                }
            }
        }
        Self { levels }
    }

    pub(super) fn get(&self, program: &Program<'_>, expr: Expr) -> Variability {
        let mut level = Variability::Static;
        program.any_within(expr, &mut |inner| {
            level = level.max(match program[inner].kind {
                Kind::Var(var) => self.levels[var.index()],
                Kind::Call(callee) => self.levels[result_of(program, callee)],
                _ => Variability::Static,
            });
            level == Variability::Varying
        });
        level
    }
}

impl Walk<'_, '_> {
    fn block(&mut self, block: &Block) {
        let program = self.program;
        for stmt in block {
            stmt.exprs().for_each(|&expr| self.pass_arguments(expr));
            match *stmt {
                Stmt::Declare { var, value } => {
                    self.depths[var.index()] = self.open.len();
                    value.into_iter().for_each(|value| self.flow(value, var.index()));
                }
                Stmt::Store { place, value } => {
                    if let Some(var) = program.root(place) {
                        self.flow(value, var.index());
                        self.flow(place, var.index());
                        self.control(self.depths[var.index()], var.index());
                    }
                }
                Stmt::Return(Some(value)) => {
                    self.flow(value, result_of(program, self.function));
                    self.control(0, result_of(program, self.function));
                }
                _ if stmt.has_blocks() => self.nest(stmt),
                _ => {}
            }
        }
    }

    fn nest(&mut self, stmt: &Stmt) {
        let branch = self.levels.len();
        let condition = exit_condition(stmt).or_else(|| stmt.exprs().next().copied());
        self.levels.push(if condition.is_some() { Variability::Static } else { Variability::Uniform });
        condition.into_iter().for_each(|condition| self.flow(condition, branch));
        let mut blocks = stmt.blocks();
        if let Stmt::Loop(_) = stmt {
            // The header's declaration comes before the first test.
            blocks.next().into_iter().for_each(|init| self.block(init));
        }
        self.open.push(branch);
        blocks.for_each(|inner| self.block(inner));
        self.open.pop();
    }

    /// Whether a statement runs depends on the branches around it, from `depth` inwards.
    fn control(&mut self, depth: usize, to: Node) {
        self.edges.extend(self.open.iter().skip(depth).map(|&branch| (branch, to)));
    }

    fn flow(&mut self, value: Expr, to: Node) {
        let program = self.program;
        program.any_within(value, &mut |inner| {
            match program[inner].kind {
                Kind::Var(var) => self.edges.push((var.index(), to)),
                Kind::Call(callee) => self.edges.push((result_of(program, callee), to)),
                _ => {}
            }
            false
        });
    }

    fn pass_arguments(&mut self, expr: Expr) {
        let program = self.program;
        program.any_within(expr, &mut |call| {
            let args = program.args(call);
            let place_of = |arg: Expr| program.root(arg).filter(|_| program.is_place(arg));
            match program[call].kind {
                Kind::Call(callee) => {
                    for (&arg, &parameter) in args.iter().zip(&program[callee].parameters) {
                        self.flow(arg, parameter.index());
                        let written = place_of(arg).filter(|_| program[parameter].written);
                        self.edges.extend(written.map(|var| (parameter.index(), var.index())));
                    }
                }
                // A function of HLSL's that gives results through its arguments.
                Kind::Intrinsic(_) | Kind::Method(_) if program[call].effects.writes() => {
                    for var in args.iter().filter_map(|&arg| place_of(arg)).filter(|&var| program[var].is_local()) {
                        self.flow(call, var.index());
                    }
                }
                _ => {}
            }
            false
        });
    }
}
