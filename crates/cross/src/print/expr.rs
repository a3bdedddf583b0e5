//! Expressions, with the parentheses that they need and those that a reader expects.

use super::{Dialect, Printer};
use crate::tree::{Base, BinaryOp, Bits, Expr, Kind, Number, UnaryOp};
use crate::{Error, ErrorKind};

/// How tightly an expression binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
    Any,
    Logical,
    Bitwise,
    Comparison,
    Sum,
    Product,
    Prefix,
    Primary,
}

impl BinaryOp {
    /// The operator between its spaces, and how tightly it binds.
    #[inline]
    pub(super) fn spelling(self) -> (&'static str, Precedence) {
        use Precedence::*;
        match self {
            Self::Mul => (" * ", Product),
            Self::Div => (" / ", Product),
            Self::Rem => (" % ", Product),
            Self::Add => (" + ", Sum),
            Self::Sub => (" - ", Sum),
            Self::ShiftLeft => (" << ", Bitwise),
            Self::ShiftRight => (" >> ", Bitwise),
            Self::Less => (" < ", Comparison),
            Self::LessEqual => (" <= ", Comparison),
            Self::Greater => (" > ", Comparison),
            Self::GreaterEqual => (" >= ", Comparison),
            Self::Equal => (" == ", Comparison),
            Self::NotEqual => (" != ", Comparison),
            Self::BitAnd => (" & ", Bitwise),
            Self::BitXor => (" ^ ", Bitwise),
            Self::BitOr => (" | ", Bitwise),
            Self::And => (" && ", Logical),
            Self::Or => (" || ", Logical),
        }
    }
}

impl<D: Dialect> Printer<'_, D> {
    #[inline]
    pub(crate) fn precedence(&self, expr: Expr) -> Precedence {
        match self.program[expr].kind {
            Kind::Ternary if D::HAS_TERNARY => Precedence::Any,
            Kind::Binary(op) => op.spelling().1,
            Kind::Unary(_) => Precedence::Prefix,
            Kind::Literal(Bits(bits)) => {
                let number = self.program.number_of(expr);
                let has_minus = !matches!(number.base, Base::Uint | Base::Bool) && number.sign_extend(bits) < 0;
                if has_minus { Precedence::Prefix } else { Precedence::Primary }
            }
            _ => Precedence::Primary,
        }
    }

    /// Prints an expression, in parentheses if it binds less tightly than `least`.
    pub(crate) fn operand(&mut self, expr: Expr, least: Precedence) {
        if self.precedence(expr) < least { self.arguments(&[expr]) } else { self.expr(expr) }
    }

    /// `(a, b)`
    #[inline(never)]
    pub(crate) fn arguments(&mut self, args: &[Expr]) {
        self.push("(");
        self.list(args, |printer, &arg| printer.expr(arg));
        self.push(")");
    }

    pub(crate) fn expr(&mut self, expr: Expr) {
        // Each form is a function of its own, so that the many leaves do not pay for the frames of the others.
        let program = self.program;
        match program[expr].kind {
            Kind::Var(var) => D::variable(self, var),
            Kind::Load => self.expr(program.arg(expr, 0)),
            Kind::Literal(Bits(bits)) => self.literal(program.number_of(expr), bits),
            Kind::Binary(op) => self.binary(op, expr),
            _ => self.other_form(expr),
        }
    }

    #[inline(never)]
    fn literal(&mut self, number: Number, bits: u64) {
        match number.base {
            Base::Bool => self.push(if bits == 0 { "false" } else { "true" }),
            _ => D::literal(self, number, bits),
        }
    }

    #[inline(never)]
    fn other_form(&mut self, expr: Expr) {
        if D::special(self, expr) {
            return;
        }
        let program = self.program;
        let node = &program[expr];
        let args = program.args(expr);
        let first = args.first().copied().unwrap_or_default();
        if matches!(node.kind, Kind::Member(_) | Kind::Index | Kind::Swizzle(_) | Kind::Method(_) | Kind::Field(_)) {
            self.operand(first, Precedence::Primary);
            self.out.push(if matches!(node.kind, Kind::Index) { '[' } else { '.' });
        }
        match node.kind {
            Kind::String(text) => self.string(text),
            Kind::Member(index) => {
                self.text(
                    program
                        .members(program[first].ty)
                        .get(index as usize)
                        .map(|member| member.name)
                        .unwrap_or_default(),
                );
            }
            Kind::Index => {
                self.expr(program.arg(expr, 1));
                self.push("]");
            }
            Kind::Swizzle(components) => {
                for &component in components.as_slice() {
                    self.out.push(['x', 'y', 'z', 'w'][component as usize]);
                }
            }
            Kind::Construct | Kind::Convert => {
                D::ty(self, node.ty);
                self.arguments(args);
            }
            Kind::Unary(op) => {
                self.push(match op {
                    UnaryOp::Negate => "-",
                    UnaryOp::Not => "!",
                    UnaryOp::Complement => "~",
                });
                self.operand(first, Precedence::Primary);
            }

            Kind::Ternary => {
                for (index, separator) in [" ? ", " : ", ""].into_iter().enumerate() {
                    self.operand(program.arg(expr, index), Precedence::Comparison);
                    self.push(separator);
                }
            }
            Kind::Call(function) => {
                self.text(program[function].name);
                self.arguments(args);
            }
            Kind::Intrinsic(name) | Kind::Method(name) => {
                self.text(name);
                self.arguments(if let Kind::Method(_) = node.kind { args.get(1..).unwrap_or_default() } else { args });
            }
            Kind::Field(text) | Kind::Word(text) => self.text(text),
            _ => self.untranslated(expr),
        }
    }

    #[inline(never)]
    fn binary(&mut self, op: BinaryOp, expr: Expr) {
        let [left, right] = self.program.operands(expr);
        let (symbol, own) = op.spelling();
        let tighter = match own {
            Precedence::Logical => Precedence::Comparison,
            Precedence::Comparison => Precedence::Sum,
            Precedence::Sum => Precedence::Product,
            _ => Precedence::Prefix,
        };
        let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight);
        let chains = matches!(own, Precedence::Sum | Precedence::Product)
            || matches!(self.program[left].kind, Kind::Binary(inner) if inner == op)
                && !op.is_comparison()
                && (D::CHAINS_SHIFTS || !is_shift);
        self.operand(left, if chains { own } else { tighter });
        self.push(symbol);
        self.operand(right, tighter);
    }

    #[cold]
    fn untranslated(&mut self, expr: Expr) {
        let node = &self.program[expr];
        let what = match node.kind {
            Kind::Op(op) => op.to_string(),
            Kind::Glsl(op) => format!("{op:?}"),
            Kind::Ext(set, number) => format!("instruction {number} of {}", set.import_name()),
            Kind::Zero => "a null value of this type".into(),
            _ => "this use of a pointer".into(),
        };
        let error = Error::new(ErrorKind::Unsupported, format_args!("{what} has no translation"));
        self.fail(error.at(node.origin.map(|inst| self.program.module.inst(inst))));
    }
}
