//! The walks that transforms are written with.

use std::mem::take;

use super::{Block, Expr, Flags, Program, Stmt};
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
        let node = program[expr];
        let mut changed = false;
        for slot in node.first_arg as usize..(node.first_arg + node.arg_count) as usize {
            let (old, new) = (program.args[slot], self.expr(program, program.args[slot])?);
            program.args[slot] = new;
            changed |= old != new;
        }
        if changed && node.kind != super::Kind::Load {
            let derived = program.derived_flags(node.kind, program.args(expr));
            program[expr].flags = node.flags.only(Flags::INHERITED);
            program[expr].flags.insert(derived);
        }
        program.origin = node.origin;
        let first_new = program.expr_count();
        let result = (self.rule)(program, expr)?;
        if result.index() >= first_new {
            program[result].flags.insert(node.flags.only(Flags::INHERITED));
        }
        self.replacements[expr.index()] = result;
        Ok(result)
    }

    fn block(&mut self, program: &mut Program<'m>, block: &mut Block) -> Result<()> {
        let mut added = Vec::new();
        for (position, stmt) in block.iter_mut().enumerate() {
            if let Stmt::Value(expr) = stmt {
                *expr = self.expr(program, *expr)?;
            } else {
                for expr in stmt.exprs_mut() {
                    *expr = self.expr(program, *expr)?;
                }
            }
            if !program.emitted.is_empty() {
                added.extend(program.emitted.drain(..).map(|stmt| (position, stmt)));
            }
            if stmt.has_blocks() {
                stmt.blocks_mut().try_for_each(|inner| self.block(program, inner))?;
            }
        }
        if !added.is_empty() {
            let mut added = added.into_iter().peekable();
            for (position, stmt) in take(block).into_iter().enumerate() {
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

    /// Hands each statement, inner ones first, to `rule`, which emits what takes its place.
    pub(crate) fn rewrite_statements(&mut self, mut rule: impl FnMut(&mut Self, Stmt) -> Result<()>) -> Result<()> {
        self.for_each_body(|program, body| program.rewrite_block(body, &mut rule))
    }

    fn rewrite_block(&mut self, block: &mut Block, rule: &mut impl FnMut(&mut Self, Stmt) -> Result<()>) -> Result<()> {
        let outer = std::mem::replace(&mut self.emitted, Vec::with_capacity(block.len()));
        for mut stmt in take(block) {
            if stmt.has_blocks() {
                stmt.blocks_mut().try_for_each(|inner| self.rewrite_block(inner, rule))?;
            }
            self.origin = stmt.exprs().next().and_then(|&expr| self[expr].origin);
            rule(self, stmt)?;
        }
        *block = std::mem::replace(&mut self.emitted, outer);
        Ok(())
    }

    /// Lends each function's body, callees first, with [`current`](Self::current) set.
    pub(crate) fn for_each_body(&mut self, mut visit: impl FnMut(&mut Self, &mut Block) -> Result<()>) -> Result<()> {
        for function in self.call_order.clone() {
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
        let (prologue, entry) = (self.block(build)?, self.entry.function);
        self[entry].body.splice(0..0, prologue);
        Ok(())
    }

    /// Whether any expression, in use or not, satisfies `test`: a quick way to skip a transform.
    pub(crate) fn has_node(&self, test: impl Fn(&super::Node) -> bool) -> bool {
        self.nodes[1..].iter().any(test)
    }
}
