//! Statements.

use super::{Dialect, Precedence, Printer};
use crate::tree::{BinaryOp, Case, Expr, Kind, Loop, Stmt, Test, Text};

impl<D: Dialect> Printer<'_, D> {
    /// Ends the current line, and prints a block in braces.
    pub(crate) fn body(&mut self, block: &[Stmt]) {
        self.braces(block);
        self.push("\n");
    }

    fn braces(&mut self, block: &[Stmt]) {
        self.push("\n");
        self.open();
        block.iter().for_each(|stmt| self.stmt(stmt));
        self.close();
    }

    pub(crate) fn stmt(&mut self, stmt: &Stmt) {
        if self.is_full() {
            return;
        }
        if let Stmt::Line { line, file } = *stmt {
            return self.line_directive(line, file);
        }
        if let Some(hint) = stmt.hint() {
            D::hint(self, stmt, hint);
        }
        self.start();
        match stmt {
            Stmt::If { condition, branches, .. } => self.branch(*condition, &branches[0], &branches[1]),
            Stmt::Loop(repeat) => self.repeat(repeat),
            Stmt::Switch { selector, cases, .. } => self.switch(*selector, cases),
            _ => {
                self.simple(stmt);
                self.push(";\n");
            }
        }
    }

    #[cold]
    fn line_directive(&mut self, line: u32, file: Text) {
        self.push("#line ");
        self.integer(line.min(i32::MAX as u32));
        if self.dialect.has_line_files() && !file.is_empty() {
            // Preprocessors differ on escapes here, so nothing that would need one is kept.
            let safe = |letter: char| match letter {
                '\\' => '/',
                ' '..='~' if letter != '"' => letter,
                _ => '_',
            };
            self.push(" \"");
            self.out.extend(self.program.texts[file].chars().map(safe));
            self.push("\"");
        }
        self.push("\n");
    }

    /// A statement without blocks, less its semicolon.
    pub(crate) fn simple(&mut self, stmt: &Stmt) {
        match *stmt {
            Stmt::Value(expr) => self.expr(expr),
            Stmt::Store { place, value } => self.assignment(place, value),
            Stmt::Declare { var, value } => {
                D::local(self, var);
                if let Some(value) = value {
                    self.push(" = ");
                    D::initializer(self, value);
                }
            }
            Stmt::Break => self.push("break"),
            Stmt::Continue => self.push("continue"),
            Stmt::Return(None) => self.push("return"),
            Stmt::Return(Some(value)) => {
                self.push("return ");
                self.expr(value);
            }
            Stmt::If { .. } | Stmt::Loop(_) | Stmt::Switch { .. } | Stmt::Line { .. } => {}
        }
    }

    fn assignment(&mut self, place: Expr, value: Expr) {
        let program = self.program;
        let [left, right] = program.operands(value);
        self.expr(place);
        if let Kind::Binary(op) = program[value].kind
            && !matches!(op.spelling().1, Precedence::Logical | Precedence::Comparison)
            && matches!(program[left].kind, Kind::Load)
            && program.as_number(program[right].ty).is_some_and(|number| !number.is_matrix())
            && program.same(program.arg(left, 0), place)
        {
            let by_one = program.as_literal(right) == Some(1) && program.number_of(right).is_integer();
            match op {
                BinaryOp::Add if by_one => self.push("++"),
                BinaryOp::Sub if by_one => self.push("--"),
                _ => {
                    self.out.extend([op.spelling().0.trim_ascii_end(), "= "]);
                    self.expr(right);
                }
            }
        } else {
            self.push(" = ");
            self.expr(value);
        }
    }

    fn branch(&mut self, condition: Expr, accept: &[Stmt], reject: &[Stmt]) {
        self.push("if ");
        self.arguments(&[condition]);
        self.body(accept);
        if reject.is_empty() {
            return;
        }
        self.start();
        if let [Stmt::If { condition, branches, hint: None }] = reject {
            self.push("else ");
            self.branch(*condition, &branches[0], &branches[1]);
        } else {
            self.push("else");
            self.body(reject);
        }
    }

    #[inline(never)]
    fn repeat(&mut self, repeat: &Loop) {
        match repeat.test {
            Some(Test::After(test)) => {
                self.push("do");
                self.braces(&repeat.body);
                self.push(" while ");
                self.arguments(&[test]);
                return self.push(";\n");
            }
            Some(Test::Before(test)) if repeat.init.is_empty() && repeat.continuing.is_empty() => {
                self.push("while ");
                self.arguments(&[test]);
            }
            test => {
                self.push("for (");
                self.list(&repeat.init, Self::simple);
                self.push(";");
                if let Some(Test::Before(test)) = test {
                    self.push(" ");
                    self.expr(test);
                }
                self.push(if repeat.continuing.is_empty() { ";" } else { "; " });
                self.list(&repeat.continuing, Self::simple);
                self.push(")");
            }
        }
        self.body(&repeat.body);
    }

    #[inline(never)]
    fn switch(&mut self, selector: Expr, cases: &[Case]) {
        self.push("switch ");
        self.arguments(&[selector]);
        self.push("\n");
        self.open();
        let number = self.program.number_of(selector);
        for case in cases {
            let labels = case.values.iter().map(Some).chain(case.is_default.then_some(None));
            for (index, label) in labels.enumerate() {
                self.push(if index == 0 { "" } else { "\n" });
                self.start();
                match label {
                    Some(&value) => {
                        self.push("case ");
                        D::literal(self, number, value & u64::MAX >> (64 - number.bits));
                        self.push(":");
                    }
                    None => self.push("default:"),
                }
            }
            self.body(&case.body);
        }
        self.close();
        self.push("\n");
    }
}
