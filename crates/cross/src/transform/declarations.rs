//! Declares each local as late and as deep as its uses allow.

use smallvec::SmallVec;

use crate::tree::{Block, Expr, Kind, Program, Stmt, Storage, Test, Var};

/// A statement's number in a walk of the function.
type Position = u32;

/// An index into [`Declarations::scopes`].
type ScopeIndex = u32;

#[derive(Clone, Copy, Default)]
struct Span {
    /// The statement before which the declaration goes, its block, and how many blocks are open around it.
    anchor: Position,
    scope: ScopeIndex,
    depth: u32,
    /// The outermost loop around the first mention, or else that statement, with its depth.
    outside_loops: (Position, u32),
    first: Position,
    last: Position,
    /// Whether the first mention stores the whole variable.
    starts_with_store: bool,
}

/// A block, by the statement that holds it and the block of that.
#[derive(Clone, Copy)]
struct Scope {
    owner: Position,
    outer: ScopeIndex,
}

#[derive(Default)]
pub(super) struct Declarations {
    spans: Vec<Span>,
    /// The function's locals. Once it has been scanned, each has its anchor here too.
    mentioned: Vec<(Position, Var)>,
    scopes: SmallVec<[Scope; 16]>,
    /// Outermost first.
    open: SmallVec<[ScopeIndex; 16]>,
    outermost_loop: Option<(Position, u32)>,
    /// The last statement that the walk has reached.
    position: Position,
    /// The statement whose expressions are being scanned. For a loop's header that is an earlier one.
    statement: Position,
}

impl Declarations {
    pub(super) fn place(&mut self, program: &Program<'_>, body: &mut Block) {
        self.spans.resize(program.variables.len(), Span::default());
        let start = self.position;
        self.scan(program, body, start);
        if self.mentioned.is_empty() {
            return;
        }
        for (anchor, var) in &mut self.mentioned {
            let span = &self.spans[var.index()];
            // Unless it is written first, a variable may carry a value from one turn of a loop to the next.
            let is_fresh =
                span.starts_with_store && (span.anchor == span.first || program[*var].storage == Storage::Temporary);
            let (outside, outside_depth) = span.outside_loops;
            *anchor = if !is_fresh && outside_depth < span.depth { outside } else { span.anchor };
        }
        self.mentioned.sort_by_key(|&(anchor, _)| anchor);
        self.mentioned.reverse();
        self.position = start;
        self.insert(program, body);
    }

    fn scan(&mut self, program: &Program<'_>, block: &Block, owner: Position) {
        if block.is_empty() {
            return;
        }
        let outer = self.open.last().copied().unwrap_or(0);
        self.open.push(self.scopes.len() as ScopeIndex);
        self.scopes.push(Scope { owner, outer });
        for stmt in block {
            self.position += 1;
            let position = self.position;
            self.statement = position;
            match stmt {
                &Stmt::Store { place, value } => {
                    self.scan_exprs(program, &[value]);
                    match program[place].kind {
                        Kind::Var(var) => self.mention(program, var, true),
                        _ => self.scan_exprs(program, &[place]),
                    }
                }
                Stmt::Loop(repeat) => {
                    let outer = self.outermost_loop;
                    self.outermost_loop = outer.or(Some((position, self.open.len() as u32)));
                    if let Some(Test::Before(test)) = repeat.test {
                        self.scan_exprs(program, &[test]);
                    }
                    self.scan(program, &repeat.body, position);
                    // The header cannot see what the body declares.
                    self.statement = position;
                    let header = stmt.exprs().chain(repeat.continuing.iter().flat_map(Stmt::exprs));
                    header.for_each(|&expr| self.scan_exprs(program, &[expr]));
                    self.outermost_loop = outer;
                }
                _ => {
                    stmt.operand().into_iter().for_each(|&expr| self.scan_exprs(program, &[expr]));
                    if stmt.has_blocks() {
                        stmt.blocks().for_each(|inner| self.scan(program, inner, position));
                    }
                }
            }
        }
        self.open.pop();
    }

    /// It takes a list so that a leaf costs no call, and goes on with the operands of the last one in a loop.
    fn scan_exprs<'p>(&mut self, program: &'p Program<'_>, mut exprs: &'p [Expr]) {
        while let [expr, ref rest @ ..] = *exprs {
            exprs = rest;
            let expr = program.skip_load(expr);
            match program[expr].kind {
                Kind::Var(var) => self.mention(program, var, false),
                _ if program.is_constant(expr) => {}
                _ if rest.is_empty() => exprs = program.args(expr),
                _ => self.scan_exprs(program, program.args(expr)),
            }
        }
    }

    #[inline]
    fn mention(&mut self, program: &Program<'_>, var: Var, is_store: bool) {
        if program[var].is_local() {
            self.mention_local(var, is_store);
        }
    }

    #[inline(never)]
    fn mention_local(&mut self, var: Var, is_store: bool) {
        let open = &self.open[..];
        let span = &mut self.spans[var.index()];
        span.last = self.position;
        if span.first == 0 {
            let first = self.statement;
            let depth = open.len() as u32;
            let scope = open[open.len() - 1];
            let outside_loops = self.outermost_loop.unwrap_or((first, depth));
            *span = Span { anchor: first, scope, depth, outside_loops, first, starts_with_store: is_store, ..*span };
            return self.mentioned.push((first, var));
        }
        // Climb until the anchor's block is one of those that are open.
        while span.depth > 1 && open.get(span.depth as usize - 1) != Some(&span.scope) {
            let Scope { owner, outer } = self.scopes[span.scope as usize];
            span.anchor = owner;
            span.scope = outer;
            span.depth -= 1;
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

    /// Does for a statement what `insert` would, unless that may move statements. Says whether it did.
    fn declare_in_place(&mut self, program: &Program<'_>, stmt: &mut Stmt) -> bool {
        let position = self.position + 1;
        let mut anchored = self.mentioned.iter().rev().take_while(|&&(anchor, _)| anchor == position);
        let is_initialized = |var: Var| {
            let span = &self.spans[var.index()];
            span.starts_with_store && span.first == position
        };
        match (anchored.next(), anchored.next(), &*stmt) {
            (_, _, Stmt::Loop(_)) => return false,
            (None, ..) => {}
            (Some(&(_, var)), None, &Stmt::Store { value, .. }) if is_initialized(var) => {
                *stmt = Stmt::Declare { var, value: Some(value) };
                self.mentioned.pop();
            }
            _ => return false,
        }
        self.position = position;
        if stmt.has_blocks() {
            stmt.blocks_mut().for_each(|inner| self.insert(program, inner));
        }
        true
    }

    fn insert(&mut self, program: &Program<'_>, block: &mut Block) {
        // Most blocks get no new statement, and lose none to the header of a loop.
        let mut unmoved = 0;
        while let Some(stmt) = block.get_mut(unmoved)
            && self.declare_in_place(program, stmt)
        {
            unmoved += 1;
        }
        if unmoved == block.len() {
            return;
        }
        for mut stmt in block.split_off(unmoved) {
            self.position += 1;
            let position = self.position;
            let mut initialized = None;
            while let Some((_, var)) = self.mentioned.pop_if(|&mut (anchor, _)| anchor == position) {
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
