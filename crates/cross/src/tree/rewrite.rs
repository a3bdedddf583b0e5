//! The walks that transforms are written with.

use std::mem::{replace, take};

use spirv_kit_grammar::Op;

use super::{Block, Expr, Flags, Kind, Node, Program, Stmt};
use crate::error::Result;

struct Rewriter<F> {
    rule: F,
    /// What each expression became. The default one stands for "not seen yet".
    replacements: Vec<Expr>,
}

impl<'m, F: FnMut(&mut Program<'m>, Expr) -> Result<Expr>> Rewriter<F> {
    #[inline]
    fn expr(&mut self, program: &mut Program<'m>, expr: Expr) -> Result<Expr> {
        match self.replacements.get(expr.index()) {
            Some(&known) if known != Expr::default() => Ok(known),
            Some(_) => self.first_visit(program, expr),
            None => Ok(expr),
        }
    }

    fn first_visit(&mut self, program: &mut Program<'m>, expr: Expr) -> Result<Expr> {
        let Node { first_arg, arg_count, .. } = program[expr];
        let mut changed = false;
        for slot in first_arg as usize..(first_arg + arg_count) as usize {
            let old = program.args[slot];
            let new = self.expr(program, old)?;
            if new != old {
                (program.args[slot], changed) = (new, true);
            }
        }
        let Node { kind, flags, origin, .. } = program[expr];
        let inherited = flags.intersection(Flags::INHERITED);
        if changed && !matches!(kind, Kind::Load) {
            program[expr].flags = program.derived_flags(kind, program.args(expr));
            program[expr].flags.insert(inherited);
        }
        program.origin = origin;
        let first_new = program.expr_count();
        let result = (self.rule)(program, expr)?;
        if result.index() >= first_new {
            program[result].flags.insert(inherited);
            program.spend(0)?;
        }
        self.replacements[expr.index()] = result;
        Ok(result)
    }

    fn block(&mut self, program: &mut Program<'m>, block: &mut Block) -> Result<()> {
        let mut added = Vec::new();
        for (position, stmt) in block.iter_mut().enumerate() {
            match stmt {
                Stmt::Value(expr) => *expr = self.expr(program, *expr)?,
                Stmt::Store { place, value } => {
                    (*place, *value) = (self.expr(program, *place)?, self.expr(program, *value)?)
                }
                _ => stmt.exprs_mut().try_for_each(|expr| self.expr(program, *expr).map(|new| *expr = new))?,
            }
            if !program.emitted.is_empty() {
                added.extend(program.emitted.drain(..).map(|stmt| (position, stmt)));
            }
            if stmt.has_blocks() {
                stmt.blocks_mut().try_for_each(|inner| self.block(program, inner))?;
            }
        }
        if !added.is_empty() {
            let room = Vec::with_capacity(block.len() + added.len());
            let mut added = added.into_iter().peekable();
            for (position, stmt) in replace(block, room).into_iter().enumerate() {
                block.extend(std::iter::from_fn(|| added.next_if(|entry| entry.0 == position).map(|entry| entry.1)));
                block.push(stmt);
            }
        }
        Ok(())
    }
}

impl<'m> Program<'m> {
    /// Replaces each expression in use, operands first, by what `rule` gives for it: itself, to keep it. The rule is
    /// not applied to what it builds. Statements that it emits go before the one in which the expression is computed.
    pub(crate) fn rewrite(&mut self, rule: impl FnMut(&mut Self, Expr) -> Result<Expr>) -> Result<()> {
        // One copy of the walk for all rules is slower, and much less to download.
        #[cfg(target_family = "wasm")]
        let rule: &mut dyn FnMut(&mut Self, Expr) -> Result<Expr> = &mut { rule };
        let mut rewriter = Rewriter { rule, replacements: vec![Expr::default(); self.expr_count()] };
        for position in 0..self.globals.len() {
            let Some(&var) = self.globals.get(position) else { break };
            if let Some(initializer) = self[var].initializer {
                self[var].initializer = Some(rewriter.expr(self, initializer)?);
            }
        }
        if !self.emitted.is_empty() {
            return Err(self.unsupported("a constant cannot be computed without statements"));
        }
        self.for_each_body(|program, body| rewriter.block(program, body))
    }

    /// Overwrites each place, in use or not and in the order in which they were made, for which `rule` gives another.
    /// That needs no walk, since a place is not computed: it is the same wherever it stands.
    pub(crate) fn rewrite_places(&mut self, mut rule: impl FnMut(&mut Self, Expr) -> Option<Expr>) -> Result<()> {
        for place in (1..self.expr_count()).map(Expr::new) {
            let Node { flags, origin, .. } = self[place];
            if !flags.intersects(Flags::PLACE) {
                continue;
            }
            self.origin = origin;
            if let Some(other) = rule(self, place) {
                self[place] = self[other];
                self.spend(0)?;
            }
        }
        Ok(())
    }

    /// Hands each store whose place `is_chosen`, with its value, to `rule`, which emits what takes its place.
    pub(crate) fn rewrite_stores(
        &mut self,
        is_chosen: impl Fn(&Self, Expr) -> bool,
        mut rule: impl FnMut(&mut Self, Expr, Expr) -> Result<()>,
    ) -> Result<()> {
        if !self.has_statement(|stmt| matches!(*stmt, Stmt::Store { place, .. } if is_chosen(self, place))) {
            return Ok(());
        }
        self.rewrite_statements(|program, stmt| match stmt {
            Stmt::Store { place, value } if is_chosen(program, place) => rule(program, place, value),
            other => {
                program.emit(other);
                Ok(())
            }
        })
    }

    /// Hands each statement, inner ones first, to `rule`, which emits what takes its place.
    pub(crate) fn rewrite_statements(&mut self, mut rule: impl FnMut(&mut Self, Stmt) -> Result<()>) -> Result<()> {
        self.for_each_body(|program, body| program.rewrite_block(body, &mut rule))
    }

    fn rewrite_block(&mut self, block: &mut Block, rule: &mut dyn FnMut(&mut Self, Stmt) -> Result<()>) -> Result<()> {
        let outer = std::mem::replace(&mut self.emitted, Vec::with_capacity(block.len()));
        for mut stmt in take(block) {
            if stmt.has_blocks() {
                stmt.blocks_mut().try_for_each(|inner| self.rewrite_block(inner, rule))?;
            }
            if !matches!(stmt, Stmt::Value(_)) {
                self.origin = stmt.exprs().next().and_then(|&expr| self[expr].origin);
            }
            rule(self, stmt)?;
            self.spend(0)?;
        }
        *block = std::mem::replace(&mut self.emitted, outer);
        Ok(())
    }

    /// Lends each function's body, callees first, with [`current`](Self::current) set.
    pub(crate) fn for_each_body(&mut self, mut visit: impl FnMut(&mut Self, &mut Block) -> Result<()>) -> Result<()> {
        for position in 0..self.call_order.len() {
            let function = self.call_order[position];
            self.current = Some(function);
            let mut body = take(&mut self[function].body);
            visit(self, &mut body)?;
            self[function].body = body;
        }
        self.current = None;
        Ok(())
    }

    /// Runs the statements that `build` emits at the start of the entry point.
    pub(crate) fn prepend_to_entry(&mut self, build: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let prologue = self.block(build)?;
        let entry = self.entry.function;
        if !prologue.is_empty() {
            self[entry].body.splice(0..0, prologue);
        }
        Ok(())
    }

    /// Whether any expression, in use or not, satisfies `test`: a quick way to skip a transform.
    pub(crate) fn has_node(&self, test: impl Fn(&Node) -> bool) -> bool {
        self.nodes[1..].iter().any(test)
    }

    /// The same for an instruction of the module's that is not lowered yet.
    pub(crate) fn has_op(&self, test: impl Fn(Op) -> bool) -> bool {
        self.instructions.iter().any(|&expr| matches!(self[expr].kind, Kind::Op(op) if test(op)))
    }

    /// Calls `visit` on each statement of each function, outer ones first.
    pub(crate) fn walk(&self, mut visit: impl FnMut(&Stmt)) {
        self.call_order.iter().for_each(|&function| Stmt::walk(&self[function].body, &mut visit));
    }

    pub(crate) fn has_statement(&self, test: impl Fn(&Stmt) -> bool) -> bool {
        let mut found = false;
        self.walk(|stmt| found = found || test(stmt));
        found
    }
}
