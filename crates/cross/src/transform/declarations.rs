//! Declares each local as late and as deep as its uses allow.

use std::mem::replace;

use crate::tree::{Block, Expr, Kind, Program, Stmt, Storage, Test, Var};

/// A statement's number in a walk of the function.
type Position = u32;

#[derive(Clone, Copy, Default)]
struct Span {
    /// The statement before which the declaration goes, and how many statements are open around it.
    anchor: Position,
    depth: usize,
    /// The outermost loop around the first mention, or else that statement, with its depth.
    outside_loops: (Position, usize),
    first: Position,
    last: Position,
    /// Whether the first mention stores the whole variable.
    starts_with_store: bool,
    /// The open statements around the first mention.
    path: usize,
}

/// A statement that is open in the walk.
#[derive(Clone, Copy)]
struct Frame {
    position: Position,
    /// The position at which the statement's block began.
    block_start: Position,
    parent: usize,
}

#[derive(Default)]
pub(super) struct Declarations {
    spans: Vec<Span>,
    mentioned: Vec<Var>,
    frames: Vec<Frame>,
    /// Indices into `frames`, outermost first.
    open: Vec<usize>,
    outermost_loop: Option<(Position, usize)>,
    position: Position,
}

impl Declarations {
    pub(super) fn place(&mut self, program: &Program<'_>, body: &mut Block) {
        self.spans.resize(program.variables.len(), Span::default());
        self.frames.reserve(body.len());
        self.mentioned.reserve(body.len());
        let start = self.position;
        self.scan(program, body);
        for &var in &self.mentioned {
            let span = &mut self.spans[var.index()];
            // Unless it is written first, a variable may carry a value from one turn of a loop to the next.
            let is_fresh =
                span.starts_with_store && (span.anchor == span.first || program[var].storage == Storage::Temporary);
            if !is_fresh && span.outside_loops.1 < span.depth {
                span.anchor = span.outside_loops.0;
            }
        }
        if self.mentioned.is_empty() {
            return self.frames.clear();
        }
        self.mentioned.reverse();
        self.mentioned.sort_by_key(|var| std::cmp::Reverse(self.spans[var.index()].anchor));
        self.position = start;
        self.insert(program, body);
        self.frames.clear();
    }

    fn scan(&mut self, program: &Program<'_>, block: &Block) {
        let block_start = self.position + 1;
        for stmt in block {
            self.position += 1;
            let parent = self.open.last().copied().unwrap_or(0);
            self.open.push(self.frames.len());
            self.frames.push(Frame { position: self.position, block_start, parent });
            match stmt {
                &Stmt::Store { place, value } => {
                    self.scan_expr(program, value);
                    match program[place].kind {
                        Kind::Var(var) => self.mention(program, var, true),
                        _ => self.scan_expr(program, place),
                    }
                }
                Stmt::Loop(repeat) => {
                    let outer = self.outermost_loop;
                    self.outermost_loop = outer.or(Some((self.position, self.open.len())));
                    if let Some(Test::Before(test)) = repeat.test {
                        self.scan_expr(program, test);
                    }
                    self.scan(program, &repeat.body);
                    // The header cannot see what the body declares.
                    let header = stmt.exprs().chain(repeat.continuing.iter().flat_map(Stmt::exprs));
                    header.for_each(|&expr| self.scan_expr(program, expr));
                    self.outermost_loop = outer;
                }
                _ => {
                    stmt.exprs().for_each(|&expr| self.scan_expr(program, expr));
                    if stmt.has_blocks() {
                        stmt.blocks().for_each(|inner| self.scan(program, inner));
                    }
                }
            }
            self.open.pop();
        }
    }

    fn scan_expr(&mut self, program: &Program<'_>, mut expr: Expr) {
        loop {
            match (program[expr].kind, program.args(expr)) {
                (Kind::Var(var), _) => return self.mention(program, var, false),
                (_, &[ref others @ .., last]) if !program.is_constant(expr) => {
                    others.iter().for_each(|&arg| self.scan_expr(program, arg));
                    expr = last;
                }
                _ => return,
            }
        }
    }

    fn mention(&mut self, program: &Program<'_>, var: Var, is_store: bool) {
        if !program[var].is_local() {
            return;
        }
        let span = &mut self.spans[var.index()];
        let depth = self.open.len();
        if span.first == 0 {
            let path = self.open[depth - 1];
            let first = self.frames[path].position;
            let outside_loops = self.outermost_loop.unwrap_or((first, depth));
            *span = Span { anchor: first, depth, outside_loops, first, last: first, starts_with_store: is_store, path };
            self.mentioned.push(var);
        }
        span.last = self.position;
        // Climb until the anchor's block is one of those that are open.
        while self
            .open
            .get(span.depth - 1)
            .is_none_or(|&open| self.frames[open].block_start != self.frames[span.path].block_start)
        {
            span.path = self.frames[span.path].parent;
            span.depth -= 1;
            span.anchor = self.frames[span.path].position;
        }
    }

    /// Among the declarations just before a loop, one that can move into its header.
    fn counter(&self, program: &Program<'_>, before: &[Stmt], steps: &[Stmt]) -> Option<usize> {
        let mut declarations =
            before.iter().enumerate().rev().take(8).take_while(|(_, stmt)| matches!(stmt, Stmt::Declare { .. }));
        declarations.find_map(|(position, stmt)| {
            let Stmt::Declare { var, value: Some(value) } = *stmt else { return None };
            let mut passed = before[position + 1..].iter().flat_map(Stmt::exprs);
            let can_move = passed.all(|&expr| program.is_constant(value) && !program.mentions(expr, var));
            let is_stepped =
                steps.iter().any(|step| matches!(*step, Stmt::Store { place, .. } if program.root(place) == Some(var)));
            (can_move && is_stepped && self.spans[var.index()].last <= self.position).then_some(position)
        })
    }

    fn insert(&mut self, program: &Program<'_>, block: &mut Block) {
        for mut stmt in replace(block, Vec::with_capacity(block.len())) {
            self.position += 1;
            let position = self.position;
            let mut initialized = None;
            while let Some(var) = self.mentioned.pop_if(|var| self.spans[var.index()].anchor == position) {
                let span = self.spans[var.index()];
                if span.starts_with_store && span.first == position {
                    initialized = Some(var);
                } else {
                    block.push(Stmt::Declare { var, value: None });
                }
            }
            match (&mut stmt, initialized) {
                (&mut Stmt::Store { value, .. }, Some(var)) => stmt = Stmt::Declare { var, value: Some(value) },
                (Stmt::Loop(repeat), _) => {
                    self.insert(program, &mut repeat.body);
                    repeat.init.extend(
                        self.counter(program, block, &repeat.continuing).map(|position| block.remove(position)),
                    );
                }
                (stmt, _) if stmt.has_blocks() => stmt.blocks_mut().for_each(|inner| self.insert(program, inner)),
                _ => {}
            }
            block.push(stmt);
        }
    }
}
