//! Expressions that can be written as formulas: `a.sign() * a.abs().floor()`.

use std::ops;

use spirv_kit_grammar::{GlslOp, Op};

use crate::tree::{Args, Base, BinaryOp, Expr, Kind, Number, Program, UnaryOp};

/// Where terms are made.
pub(super) trait Workshop {
    fn number_of(&self, expr: Expr) -> Number;

    fn build(&self, build: &mut dyn FnMut(&mut Program<'_>) -> Expr) -> Expr;

    /// An instruction, or its polyfill if the target lacks that one too.
    fn instruction(&self, kind: Kind, result: Number, args: &[Expr]) -> Expr;

    /// A call of the function `name`, whose result `body` computes from its parameters.
    fn call(&self, name: &'static str, args: &[Expr], body: &mut dyn FnMut(&[Expr]) -> Expr) -> Expr;
}

/// A scalar, vector or matrix. Operators work on each component, and a Rust number on their right takes the type of
/// the term on their left.
#[derive(Clone, Copy)]
pub(super) struct Term<'w> {
    pub(super) expr: Expr,
    workshop: &'w dyn Workshop,
}

/// What can stand beside a term.
pub(super) trait Operand<'w> {
    fn beside(self, term: Term<'w>) -> Term<'w>;
}

impl<'w> Operand<'w> for Term<'w> {
    fn beside(self, term: Term<'w>) -> Term<'w> {
        let wanted = term.number();
        let must_spread = self.number().is_scalar() && !wanted.is_scalar() && !wanted.is_matrix();
        if must_spread { self.with(|program| program.splat(self.expr, wanted.components)) } else { self }
    }
}

impl<'w> Operand<'w> for f64 {
    fn beside(self, term: Term<'w>) -> Term<'w> {
        let number = term.number();
        term.with(|program| program.float(number, self))
    }
}

impl<'w> Operand<'w> for u64 {
    fn beside(self, term: Term<'w>) -> Term<'w> {
        let number = term.number();
        term.with(|program| program.literal(number, self))
    }
}

/// A call of a polyfill's function, which is defined the first time.
pub(super) fn function<'w, const N: usize>(
    name: &'static str,
    args: [Term<'w>; N],
    body: impl Fn([Term<'w>; N]) -> Term<'w>,
) -> Term<'w> {
    let workshop = args[0].workshop;
    let mut of_parameters =
        |parameters: &[Expr]| body(std::array::from_fn(|index| Term::new(workshop, parameters[index]))).expr;
    Term::new(workshop, workshop.call(name, &args.map(|arg| arg.expr), &mut of_parameters))
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident;)*) => {$(
        impl<'w, Right: Operand<'w>> ops::$trait<Right> for Term<'w> {
            type Output = Self;

            fn $method(self, right: Right) -> Self {
                self.binary(BinaryOp::$op, right)
            }
        }
    )*};
}

operators! {
    Add add Add;
    Sub sub Sub;
    Mul mul Mul;
    Div div Div;
    BitAnd bitand BitAnd;
    BitOr bitor BitOr;
    BitXor bitxor BitXor;
    Shl shl ShiftLeft;
    Shr shr ShiftRight;
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.with(|program| program.unary(UnaryOp::Negate, self.expr))
    }
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        let op = if self.number().base == Base::Bool { UnaryOp::Not } else { UnaryOp::Complement };
        self.with(|program| program.unary(op, self.expr))
    }
}

macro_rules! named_operators {
    ($($method:ident $op:ident;)*) => {$(
        pub(super) fn $method(self, right: impl Operand<'w>) -> Self {
            self.binary(BinaryOp::$op, right)
        }
    )*};
}

macro_rules! float_functions {
    ($($method:ident $op:ident;)*) => {$(
        pub(super) fn $method(self) -> Self {
            self.instruction(Kind::Glsl(GlslOp::$op), self.number(), &[self])
        }
    )*};
}

impl<'w> Term<'w> {
    pub(super) fn new(workshop: &'w dyn Workshop, expr: Expr) -> Self {
        Self { expr, workshop }
    }

    pub(super) fn number(self) -> Number {
        self.workshop.number_of(self.expr)
    }

    /// The bits in each component.
    pub(super) fn width(self) -> u64 {
        self.number().bits.into()
    }

    fn with(self, mut build: impl FnMut(&mut Program<'_>) -> Expr) -> Self {
        Self { expr: self.workshop.build(&mut build), ..self }
    }

    /// A constant of its type.
    pub(super) fn like(self, value: impl Operand<'w>) -> Self {
        value.beside(self)
    }

    /// The same value, in a variable with this name.
    pub(super) fn named(self, name: &str) -> Self {
        self.with(|program| {
            if program.current.is_none() {
                return self.expr;
            }
            let place = program.named_temporary(name, program[self.expr].ty);
            program.store(place, self.expr);
            program.load(place)
        })
    }

    pub(super) fn instruction(self, kind: Kind, result: Number, args: &[Self]) -> Self {
        let args = Args::from_iter(args.iter().map(|arg| arg.expr));
        Self { expr: self.workshop.instruction(kind, result, &args), ..self }
    }

    fn binary(self, op: BinaryOp, right: impl Operand<'w>) -> Self {
        let right = right.beside(self);
        let left = self.beside(right);
        self.with(|program| program.binary(op, left.expr, right.expr))
    }

    named_operators! {
        less Less;
        greater Greater;
        equals Equal;
        differs_from NotEqual;
        and And;
        or Or;
    }

    float_functions! {
        abs FAbs;
        sign FSign;
        floor Floor;
        fract Fract;
        trunc Trunc;
        round Round;
        sqrt Sqrt;
        exp Exp;
        exp2 Exp2;
        log Log;
    }

    pub(super) fn min(self, other: impl Operand<'w>) -> Self {
        self.by_base([GlslOp::FMin, GlslOp::SMin, GlslOp::UMin], other)
    }

    pub(super) fn max(self, other: impl Operand<'w>) -> Self {
        self.by_base([GlslOp::FMax, GlslOp::SMax, GlslOp::UMax], other)
    }

    fn by_base(self, [float, signed, unsigned]: [GlslOp; 3], other: impl Operand<'w>) -> Self {
        let op = match self.number().base {
            Base::Int => signed,
            Base::Uint => unsigned,
            _ => float,
        };
        self.instruction(Kind::Glsl(op), self.number(), &[self, other.beside(self)])
    }

    pub(super) fn is_nan(self) -> Self {
        self.instruction(Kind::Op(Op::IsNan), self.number().with_base(Base::Bool), &[self])
    }

    /// `if_true` where this condition holds, and `if_false` elsewhere.
    pub(super) fn select(self, if_true: Self, if_false: impl Operand<'w>) -> Self {
        let if_false = if_false.beside(if_true);
        if self.number().is_scalar() {
            self.with(|program| program.ternary(self.expr, if_true.expr, if_false.expr))
        } else {
            self.instruction(Kind::Op(Op::Select), if_true.number(), &[self, if_true, if_false])
        }
    }

    /// Its value with the components of `scalar`. A Boolean gives 0 or 1.
    pub(super) fn to(self, scalar: Number) -> Self {
        let number = scalar.with_components(self.number().components);
        self.with(|program| program.convert(self.expr, number))
    }

    /// An integer with the same bits and this signedness.
    pub(super) fn with_sign(self, base: Base) -> Self {
        self.with(|program| program.with_sign(self.expr, base))
    }

    pub(super) fn bit_cast(self, to: Number) -> Self {
        self.with(|program| program.bit_cast(self.expr, to))
    }

    /// A component of a vector, or a column of a matrix.
    pub(super) fn part(self, index: u8) -> Self {
        self.with(|program| program.part(self.expr, index.into()))
    }

    /// The vector of the scalars, or the matrix of the columns, that `part` gives for each index below `count`.
    pub(super) fn compose(self, count: u8, part: impl Fn(u8) -> Self) -> Self {
        let parts = Args::from_iter((0..count).map(|index| part(index).expr));
        let first = self.workshop.number_of(parts[0]);
        let number = if first.is_scalar() { first.with_components(count) } else { Number { columns: count, ..first } };
        self.with(|program| {
            let ty = program.intern(number);
            program.construct(ty, &parts)
        })
    }

    /// Its components, joined from the first on.
    pub(super) fn reduce(self, join: impl Fn(Self, Self) -> Self) -> Self {
        (1..self.number().components).fold(self.part(0), |so_far, index| join(so_far, self.part(index)))
    }
}
