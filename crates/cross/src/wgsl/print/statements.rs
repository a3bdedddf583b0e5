//! Statements.

use super::{Spelling, Writer};
use crate::print::{Dialect, Precedence};
use crate::tree::{Case, Expr, Kind, Loop, Stmt, Test, Ty, UnaryOp};

/// ` {`, the statements, and `}` without the end of its line.
pub(super) fn block(printer: &mut Writer<'_>, body: &[Stmt]) {
    braces(printer, |printer| statements(printer, body));
}

fn braces<'p>(printer: &mut Writer<'p>, inside: impl FnOnce(&mut Writer<'p>)) {
    printer.open_in_line();
    inside(printer);
    printer.close();
}

fn statements(printer: &mut Writer<'_>, body: &[Stmt]) {
    for stmt in body {
        if printer.is_full() {
            return;
        }
        printer.start();
        match stmt {
            Stmt::If { condition, branches, .. } => branch(printer, *condition, &branches[0], &branches[1]),
            Stmt::Loop(repeat) => iterate(printer, repeat),
            Stmt::Switch { selector, cases, .. } => switch(printer, *selector, cases),
            // WGSL has no directive for this.
            &Stmt::Line { line, file } => {
                printer.push("// line ");
                printer.integer(line);
                printer.push(" of ");
                printer.string(file);
            }
            _ => {
                simple(printer, stmt);
                printer.push(";");
            }
        }
        printer.push("\n");
    }
}

/// A statement without blocks, less its semicolon.
fn simple(printer: &mut Writer<'_>, stmt: &Stmt) {
    let program = printer.program;
    match *stmt {
        Stmt::Value(expr) if program[expr].ty != Ty::default() && !matches!(program[expr].kind, Kind::Call(_)) => {
            printer.push("_ = ");
            printer.expr(expr);
        }
        Stmt::Declare { var, value } => {
            printer.push(if value.is_none() || printer.dialect.is_assigned[var.index()] { "var " } else { "let " });
            printer.text(program[var].name);
            printer.push(if value.is_some() { " = " } else { ": " });
            match value {
                Some(value) => printer.expr(value),
                None => Spelling::ty(printer, program[var].ty),
            }
        }
        _ => printer.simple(stmt),
    }
}

fn branch(printer: &mut Writer<'_>, condition: Expr, accept: &[Stmt], reject: &[Stmt]) {
    printer.push("if ");
    printer.expr(condition);
    block(printer, accept);
    match reject {
        [] => {}
        [Stmt::If { condition, branches, .. }] => {
            printer.push(" else ");
            branch(printer, *condition, &branches[0], &branches[1]);
        }
        _ => {
            printer.push(" else");
            block(printer, reject);
        }
    }
}

fn negation(printer: &mut Writer<'_>, condition: Expr) {
    if printer.program[condition].kind == Kind::Unary(UnaryOp::Not) {
        return printer.expr(printer.program.arg(condition, 0));
    }
    printer.push("!");
    printer.operand(condition, Precedence::Primary);
}

fn iterate(printer: &mut Writer<'_>, repeat: &Loop) {
    let has_header = !repeat.init.is_empty() || !repeat.continuing.is_empty();
    // A header has room for one step, which cannot be `discard`.
    let is_word =
        |stmt: &Stmt| matches!(*stmt, Stmt::Value(expr) if matches!(printer.program[expr].kind, Kind::Word(_)));
    let fits_header = repeat.continuing.len() <= 1 && !repeat.continuing.iter().any(is_word);
    match repeat.test {
        Some(Test::Before(test)) if !has_header => {
            printer.push("while ");
            printer.expr(test);
        }
        None | Some(Test::Before(_)) if has_header && fits_header => {
            printer.push("for (");
            printer.list(&repeat.init, simple);
            printer.push(";");
            if let Some(Test::Before(test)) = repeat.test {
                printer.push(" ");
                printer.expr(test);
            }
            printer.push(if repeat.continuing.is_empty() { ";" } else { "; " });
            printer.list(&repeat.continuing, simple);
            printer.push(")");
        }
        _ => return general_loop(printer, repeat),
    }
    block(printer, &repeat.body);
}

fn general_loop(printer: &mut Writer<'_>, repeat: &Loop) {
    for declaration in &repeat.init {
        simple(printer, declaration);
        printer.push(";\n");
        printer.start();
    }
    printer.push("loop");
    braces(printer, |printer| {
        if let Some(Test::Before(test)) = repeat.test {
            printer.start();
            printer.push("if ");
            negation(printer, test);
            block(printer, &[Stmt::Break]);
            printer.push("\n");
        }
        statements(printer, &repeat.body);
        if repeat.continuing.is_empty() && !matches!(repeat.test, Some(Test::After(_))) {
            return;
        }
        printer.start();
        printer.push("continuing");
        braces(printer, |printer| {
            statements(printer, &repeat.continuing);
            if let Some(Test::After(test)) = repeat.test {
                printer.start();
                printer.push("break if ");
                negation(printer, test);
                printer.push(";\n");
            }
        });
        printer.push("\n");
    });
}

fn switch(printer: &mut Writer<'_>, selector: Expr, cases: &[Case]) {
    let number = printer.program.number_of(selector);
    printer.push("switch ");
    printer.expr(selector);
    braces(printer, |printer| {
        for case in cases {
            printer.start();
            printer.push(if case.values.is_empty() { "" } else { "case " });
            let labels = case.values.iter().map(Some).chain(case.is_default.then_some(None));
            printer.list(labels, |printer, label| match label {
                Some(&value) => Spelling::literal(printer, number, value & u64::from(u32::MAX)),
                None => printer.push("default"),
            });
            printer.push(":");
            // A case never falls into the next.
            let ends_with_break = matches!(case.body.last(), Some(Stmt::Break));
            block(printer, &case.body[..case.body.len() - usize::from(ends_with_break)]);
            printer.push("\n");
        }
        if !cases.iter().any(|case| case.is_default) {
            printer.line("default: {}");
        }
    });
}
