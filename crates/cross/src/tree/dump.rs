//! A listing of the tree, for finding a fault in a transform.
//!
//! An expression that is computed by a statement of its own is called `e12`, a variable `name#3`, and a function
//! `name@1`. Any other expression is written where it is used, as `(Add a b)`.

use std::fmt::Write;

use super::{Base, Bits, Decorations, Expr, Flags, Func, Kind, Length, Program, Stmt, Test, Ty, Type, Var};

/// Expressions and types are cut off at this depth, which keeps the listing of a graph linear in its size.
const DEEPEST: usize = 6;

struct Dump<'p, 'm> {
    program: &'p Program<'m>,
    out: String,
    /// Whether an expression has had its statement.
    is_named: Vec<bool>,
}

impl Program<'_> {
    pub(crate) fn dump(&self) -> String {
        let mut dump = Dump { program: self, out: String::new(), is_named: vec![false; self.expr_count()] };
        for (index, def) in self.structs.iter().enumerate() {
            dump.line(0, format!("struct {}${index}{}", &self.texts[def.name], decorations(&def.decorations)));
            for member in &def.members {
                let name = &self.texts[member.name];
                dump.line(1, format!("{name}: {}{}", self.show_type(member.ty), decorations(&member.decorations)));
            }
        }
        for &var in &self.globals {
            let initializer = self[var].initializer.map(|value| format!(" = {}", dump.expr(value, 0)));
            dump.line(0, dump.declaration(var) + &initializer.unwrap_or_default());
        }
        for &function in &self.call_order {
            let parameters = Vec::from_iter(self[function].parameters.iter().map(|&var| dump.declaration(var)));
            let result = self.show_type(self[function].result);
            dump.line(0, format!("fn {}({}) -> {result}", self.show_function(function), parameters.join(", ")));
            dump.block(&self[function].body, 1);
        }
        dump.out
    }

    /// One expression, as a dump has it.
    pub(super) fn show_expr(&self, expr: Expr) -> String {
        Dump { program: self, out: String::new(), is_named: Vec::new() }.expr(expr, 0)
    }

    pub(super) fn show_function(&self, function: Func) -> String {
        format!("{}@{}", &self.texts[self[function].name], function.index())
    }

    pub(super) fn show_variable(&self, var: Var) -> String {
        format!("{}#{}", &self.texts[self[var].name], var.index())
    }

    pub(super) fn show_type(&self, ty: Ty) -> String {
        self.show_type_within(ty, 0)
    }

    fn show_type_within(&self, ty: Ty, depth: usize) -> String {
        match self[ty] {
            _ if depth > DEEPEST => "..".into(),
            Type::Void => "void".into(),
            Type::Number(number) => {
                let scalar = match number.base {
                    Base::Bool => "bool".into(),
                    Base::Int => format!("i{}", number.bits),
                    Base::Uint => format!("u{}", number.bits),
                    Base::Float => format!("f{}", number.bits),
                    encoding => format!("{encoding:?}"),
                };
                match (number.columns, number.components) {
                    (1, 1) => scalar,
                    (1, components) => format!("vec{components}<{scalar}>"),
                    (columns, rows) => format!("mat{columns}x{rows}<{scalar}>"),
                }
            }
            Type::Array { element, length, stride } => {
                let length = match length {
                    Length::Fixed(length) => format!("; {length}"),
                    Length::Constant(var) => format!("; {}", self.show_variable(var)),
                    Length::Runtime => String::new(),
                };
                let stride = if stride == 0 { String::new() } else { format!(" by {stride}") };
                format!("[{}{length}{stride}]", self.show_type_within(element, depth + 1))
            }
            Type::Struct(handle) => format!("{}${}", &self.texts[self[handle].name], handle.index()),
            Type::Pointer(pointee) => format!("*{}", self.show_type_within(pointee, depth + 1)),
            Type::Word(text) => format!("`{}`", &self.texts[text]),
            other => format!("{other:?}"),
        }
    }
}

fn decorations(all: &Decorations) -> String {
    all.iter().fold(String::new(), |mut text, (decoration, value)| {
        let _ = if value == 0 { write!(text, " @{decoration}") } else { write!(text, " @{decoration}({value})") };
        text
    })
}

impl Dump<'_, '_> {
    fn line(&mut self, indent: usize, text: impl AsRef<str>) {
        let _ = writeln!(self.out, "{:1$}{2}", "", indent * 2, text.as_ref());
    }

    fn declaration(&self, var: Var) -> String {
        let variable = &self.program[var];
        let name = self.program.show_variable(var);
        let ty = self.program.show_type(variable.ty);
        format!("{:?} {name}: {ty}{}", variable.storage, decorations(&variable.decorations))
    }

    fn expr(&self, expr: Expr, depth: usize) -> String {
        let program = self.program;
        if self.is_named.get(expr.index()) == Some(&true) || depth > DEEPEST {
            return format!("e{}", expr.index());
        }
        let node = &program[expr];
        let mut text = match node.kind {
            Kind::Var(var) => return program.show_variable(var),
            Kind::Literal(Bits(bits)) => return format!("{bits:#x}:{}", program.show_type(node.ty)),
            Kind::String(text) => return format!("{:?}", &program.texts[text]),
            Kind::Zero | Kind::Construct | Kind::Convert => format!("({:?}:{}", node.kind, program.show_type(node.ty)),
            Kind::Swizzle(swizzle) => format!("(Swizzle{:?}", swizzle.as_slice()),
            Kind::Unary(op) => format!("({op:?}"),
            Kind::Binary(op) => format!("({op:?}"),
            Kind::Op(op) => format!("({op}"),
            Kind::Glsl(op) => format!("({op:?}"),
            Kind::Call(function) => format!("(Call {}", program.show_function(function)),
            Kind::Intrinsic(name) | Kind::Word(name) => format!("(`{}`", &program.texts[name]),
            Kind::Method(name) | Kind::Field(name) => format!("(`.{}`", &program.texts[name]),
            other => format!("({other:?}"),
        };
        for &arg in program.args(expr) {
            text.extend([" ", &self.expr(arg, depth + 1)]);
        }
        for (flag, _) in node.flags.difference(Flags::PLACE | Flags::CONSTANT).iter_names() {
            text.extend([" !", flag]);
        }
        text + ")"
    }

    fn block(&mut self, block: &[Stmt], indent: usize) {
        for stmt in block {
            self.stmt(stmt, indent);
        }
    }

    fn stmt(&mut self, stmt: &Stmt, indent: usize) {
        match *stmt {
            Stmt::Value(expr) => {
                let ty = self.program.show_type(self.program[expr].ty);
                self.line(indent, format!("e{}: {ty} = {}", expr.index(), self.expr(expr, 0)));
                self.is_named[expr.index()] = true;
            }
            Stmt::Store { place, value } => {
                self.line(indent, format!("{} <- {}", self.expr(place, 0), self.expr(value, 0)));
            }
            Stmt::Declare { var, value } => {
                let value = value.map(|value| format!(" <- {}", self.expr(value, 0)));
                self.line(indent, self.declaration(var) + &value.unwrap_or_default());
            }
            Stmt::If { condition, ref branches, .. } => {
                self.line(indent, format!("if {}", self.expr(condition, 0)));
                self.block(&branches[0], indent + 1);
                self.part("else", &branches[1], indent);
            }
            Stmt::Loop(ref repeat) => {
                self.part("first", &repeat.init, indent);
                let test = match repeat.test {
                    Some(Test::Before(test)) => format!(" while {}", self.expr(test, 0)),
                    Some(Test::After(test)) => format!(" and again while {}", self.expr(test, 0)),
                    None => String::new(),
                };
                self.line(indent, format!("loop{test}"));
                self.block(&repeat.body, indent + 1);
                self.part("continuing", &repeat.continuing, indent);
            }
            Stmt::Switch { selector, ref cases, .. } => {
                self.line(indent, format!("switch {}", self.expr(selector, 0)));
                for case in cases {
                    self.line(
                        indent,
                        format!("case {:?}{}", case.values, if case.is_default { " default" } else { "" }),
                    );
                    self.block(&case.body, indent + 1);
                }
            }
            Stmt::Break => self.line(indent, "break"),
            Stmt::Continue => self.line(indent, "continue"),
            Stmt::Return(None) => self.line(indent, "return"),
            Stmt::Return(Some(value)) => self.line(indent, format!("return {}", self.expr(value, 0))),
            Stmt::Line { line, .. } => self.line(indent, format!("line {line}")),
        }
    }

    /// A block under a heading, unless it is empty.
    fn part(&mut self, heading: &str, block: &[Stmt], indent: usize) {
        if !block.is_empty() {
            self.line(indent, heading);
            self.block(block, indent + 1);
        }
    }
}
