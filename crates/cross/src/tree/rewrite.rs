//! The walks that transforms are written with.

use std::mem::{replace, take};

use spirv_kit_grammar::Op;

use super::{Block, Expr, Flags, Func, Kind, Node, Program, Stmt};
use crate::Error;
use crate::error::Result;

type StatementRule<'r, 'm> = dyn FnMut(&mut Program<'m>, Stmt) -> Result<()> + 'r;

struct Rewriter<'r, 'm, F> {
    is_chosen: F,
    rule: &'r mut dyn FnMut(&mut Program<'m>, Expr) -> Result<Expr>,
    /// What each expression became. The default one stands for "not seen yet".
    replacements: Vec<Expr>,
    /// The rule's first error, after which the walk keeps every expression.
    error: Option<Error>,
}

impl<'m, F: Fn(&Program<'m>, &Node) -> bool> Rewriter<'_, 'm, F> {
    fn run(mut self, program: &mut Program<'m>) -> Result<()> {
        for position in 0..program.globals.len() {
            let Some(&var) = program.globals.get(position) else { break };
            if let Some(initializer) = program[var].initializer {
                program[var].initializer = Some(self.expr(program, initializer));
            }
        }
        self.outcome()?;
        if !program.emitted.is_empty() {
            return Err(program.unsupported("a constant cannot be computed without statements"));
        }
        program.for_each_body(|program, body| {
            self.block(program, body);
            self.outcome()
        })
    }

    fn outcome(&mut self) -> Result<()> {
        self.error.take().map_or(Ok(()), Err)
    }

    #[inline(always)]
    fn expr(&mut self, program: &mut Program<'m>, expr: Expr) -> Expr {
        match self.replacements.get(expr.index()) {
            Some(&known) if known != Expr::default() => known,
            Some(_) if program[expr].arg_count == 0 => self.finish(program, expr),
            Some(_) => self.with_operands(program, expr),
            None => expr,
        }
    }

    /// The same for the expression of a [`Stmt::Value`], whose operands have mostly been kept at earlier statements.
    #[inline(always)]
    fn value(&mut self, program: &mut Program<'m>, expr: Expr) -> Expr {
        let is_kept =
            |&operand: &Expr| operand != Expr::default() && self.replacements.get(operand.index()) == Some(&operand);
        match self.replacements.get(expr.index()) {
            Some(&known) if known != Expr::default() => known,
            Some(_) if program.args(expr).iter().all(is_kept) => self.finish(program, expr),
            Some(_) => self.with_operands(program, expr),
            None => expr,
        }
    }

    #[inline(never)]
    fn with_operands(&mut self, program: &mut Program<'m>, expr: Expr) -> Expr {
        let Node { first_arg, arg_count, .. } = program[expr];
        let mut changed = false;
        for slot in first_arg..first_arg + arg_count {
            let old = program.args[slot as usize];
            let new = self.expr(program, old);
            if new != old {
                program.args[slot as usize] = new;
                changed = true;
            }
        }
        if changed {
            program.derive_flags_anew(expr);
        }
        self.finish(program, expr)
    }

    /// What an expression becomes once its operands have been replaced.
    #[inline(always)]
    fn finish(&mut self, program: &mut Program<'m>, expr: Expr) -> Expr {
        program.origin = program[expr].origin;
        let result = if (self.is_chosen)(program, &program[expr]) { self.apply_rule(program, expr) } else { expr };
        self.replacements[expr.index()] = result;
        result
    }

    #[inline(never)]
    fn apply_rule(&mut self, program: &mut Program<'m>, expr: Expr) -> Expr {
        if self.error.is_some() {
            return expr;
        }
        let inherited = program[expr].flags.intersection(Flags::INHERITED);
        let first_new = program.expr_count();
        let result = (self.rule)(program, expr).and_then(|result| {
            if result.index() >= first_new {
                program[result].flags.insert(inherited);
                program.spend(0)?;
            }
            Ok(result)
        });
        result.unwrap_or_else(|error| {
            self.error = Some(error);
            expr
        })
    }

    fn block(&mut self, program: &mut Program<'m>, block: &mut Block) {
        let mut added = Vec::new();
        for (position, stmt) in block.iter_mut().enumerate() {
            match stmt {
                Stmt::Value(expr) => *expr = self.value(program, *expr),
                Stmt::Store { place, value } => {
                    *place = self.expr(program, *place);
                    *value = self.expr(program, *value);
                }
                _ => stmt.operand_mut().into_iter().for_each(|expr| *expr = self.expr(program, *expr)),
            }
            if !program.emitted.is_empty() {
                added.extend(program.emitted.drain(..).map(|stmt| (position, stmt)));
            }
            if stmt.has_blocks() {
                stmt.blocks_mut().filter(|inner| !inner.is_empty()).for_each(|inner| self.block(program, inner));
            }
        }
        if !added.is_empty() {
            Stmt::insert_all(block, added);
        }
    }
}

fn any_node(_: &Program<'_>, _: &Node) -> bool {
    true
}

impl<'m> Program<'m> {
    /// Replaces each expression in use, operands first, by what `rule` gives for it: itself, to keep it. The rule is
    /// not applied to what it builds. Statements that it emits go before the one in which the expression is computed.
    pub(crate) fn rewrite(&mut self, rule: impl FnMut(&mut Self, Expr) -> Result<Expr>) -> Result<()> {
        self.rewrite_where(any_node, rule)
    }

    /// The same, and faster, for a rule that keeps every expression but those for which `is_chosen` holds.
    pub(crate) fn rewrite_where(
        &mut self,
        is_chosen: impl Fn(&Self, &Node) -> bool,
        mut rule: impl FnMut(&mut Self, Expr) -> Result<Expr>,
    ) -> Result<()> {
        // One copy of the walk for all tests is slower, and much less to download.
        #[cfg(target_family = "wasm")]
        let is_chosen: &dyn Fn(&Self, &Node) -> bool = &is_chosen;
        let replacements = vec![Expr::default(); self.expr_count()];
        Rewriter { is_chosen, rule: &mut rule, replacements, error: None }.run(self)
    }

    /// Fits an expression's flags to operands that have changed.
    fn derive_flags_anew(&mut self, expr: Expr) {
        let Node { kind, flags, .. } = self[expr];
        if !matches!(kind, Kind::Load) {
            self[expr].flags = self.derived_flags(kind, self.args(expr)) | flags.intersection(Flags::INHERITED);
        }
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
        self.rewrite_actions(|program, stmt| match stmt {
            Stmt::Store { place, value } if is_chosen(program, place) => rule(program, place, value),
            other => {
                program.emit(other);
                Ok(())
            }
        })
    }

    /// Hands each statement, inner ones first, to `rule`, which emits what takes its place.
    pub(crate) fn rewrite_statements(&mut self, rule: impl FnMut(&mut Self, Stmt) -> Result<()>) -> Result<()> {
        self.rewrite_bodies(true, &mut { rule })
    }

    /// The same, and faster, for a rule that would keep each [`Stmt::Value`]. Most statements are those.
    pub(crate) fn rewrite_actions(&mut self, rule: impl FnMut(&mut Self, Stmt) -> Result<()>) -> Result<()> {
        self.rewrite_bodies(false, &mut { rule })
    }

    fn rewrite_bodies(&mut self, with_values: bool, rule: &mut StatementRule<'_, 'm>) -> Result<()> {
        self.for_each_body(|program, body| program.rewrite_block(body, with_values, rule))
    }

    fn rewrite_block(&mut self, block: &mut Block, with_values: bool, rule: &mut StatementRule<'_, 'm>) -> Result<()> {
        let outer = replace(&mut self.emitted, Vec::with_capacity(block.len()));
        for mut stmt in take(block) {
            match stmt {
                Stmt::Value(_) if with_values => {}
                Stmt::Value(_) => {
                    self.emitted.push(stmt);
                    continue;
                }
                Stmt::Store { place, .. } => self.origin = self[place].origin,
                _ => {
                    for inner in stmt.blocks_mut().filter(|inner| !inner.is_empty()) {
                        self.rewrite_block(inner, with_values, rule)?;
                    }
                    self.origin = stmt.operand().and_then(|&expr| self[expr].origin);
                }
            }
            rule(self, stmt)?;
            self.spend(0)?;
        }
        *block = replace(&mut self.emitted, outer);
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

    /// The expressions, in use or not, that satisfy `test`, in the order in which they were made.
    pub(crate) fn exprs_where(&self, test: impl Fn(&Node) -> bool) -> impl Iterator<Item = Expr> {
        self.nodes.iter().enumerate().filter(move |(_, node)| test(node)).map(|(index, _)| Expr::new(index))
    }

    /// Each call of a function of the program's, in use or not, with the callee.
    pub(crate) fn calls(&self) -> impl Iterator<Item = (Expr, Func)> {
        self.nodes.iter().enumerate().filter_map(|(index, node)| match node.kind {
            Kind::Call(callee) => Some((Expr::new(index), callee)),
            _ => None,
        })
    }

    /// Whether `test` holds for an instruction of the module's that is not lowered yet.
    pub(crate) fn has_op(&self, test: impl Fn(Op) -> bool) -> bool {
        self.instructions.iter().any(|&expr| matches!(self[expr].kind, Kind::Op(op) if test(op)))
    }

    /// Calls `visit` on each statement of each function, outer ones first.
    pub(crate) fn walk(&self, mut visit: impl FnMut(&Stmt)) {
        self.call_order.iter().for_each(|&function| Stmt::walk(&self[function].body, &mut visit));
    }

    pub(crate) fn has_statement(&self, test: impl Fn(&Stmt) -> bool) -> bool {
        self.call_order.iter().any(|&function| Stmt::any(&self[function].body, &test))
    }
}
