//! Expressions.
//!
//! A *place* is an expression that names memory: a [`Kind::Var`], a [`Kind::Deref`], or a part of a place. Its type is
//! that of what it holds, and only a [`Kind::Load`] reads it.

use smallvec::SmallVec;
use spirv_kit_grammar::{Effects, ExtInstSet, GlslOp, Op};
use spirv_kit_ir::Inst;

use super::{Expr, Func, Program, Stmt, Text, Ty, Var};

pub(crate) type Args = SmallVec<[Expr; 8]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Literal(Bits),
    /// The null value of a type that is not a number. `transform::aggregates::spell_zeros` writes it out.
    Zero,
    /// A string from the module, unescaped.
    String(Text),
    Var(Var),
    /// The place that a physical pointer points to.
    Deref,
    /// The physical pointer to a place.
    AddressOf,
    Load,
    Member(u32),
    /// An element of an array, a column of a matrix, or a component that is not known yet.
    Index,
    Swizzle(Swizzle),
    /// A composite of its parts. A vector's parts may be vectors, or one scalar for all components.
    Construct,
    /// The operand's value in another number type. Between integers of one width it keeps the bits.
    Convert,
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// `a ? b : c`
    Ternary,
    Call(Func),
    /// An instruction that the target has yet to translate. Each literal word is a `uint` operand, and a type is a
    /// `Zero` of it.
    Op(Op),
    /// The same for an instruction of GLSL.std.450.
    Glsl(GlslOp),
    /// The same for other extended instruction sets.
    Ext(ExtInstSet, u32),
    /// `name(a, b)`
    Intrinsic(Text),
    /// `a.name(b)`
    Method(Text),
    /// `a.name`, which is a place if `a` is.
    Field(Text),
    /// Text of the target's, printed as it is.
    Word(Text),
}

/// A scalar's bits, zero-extended. They are aligned as a word, which keeps a [`Node`] to 32 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, packed(4))]
pub(crate) struct Bits(pub(crate) u64);

/// Up to four components of a vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Swizzle {
    components: [u8; 4],
    count: u8,
}

impl Swizzle {
    pub(super) fn single(component: u8) -> Self {
        Self { components: [component, 0, 0, 0], count: 1 }
    }

    /// Whether it gives a vector of this length as it is.
    pub(super) fn is_identity(self, length: u8) -> bool {
        self.count == length && self.as_slice().iter().zip(0..).all(|(&component, position)| component == position)
    }

    pub(crate) fn as_slice(&self) -> &[u8] {
        &self.components[..self.count as usize]
    }
}

impl FromIterator<u8> for Swizzle {
    fn from_iter<I: IntoIterator<Item = u8>>(components: I) -> Self {
        let mut all = Self::default();
        for component in components.into_iter().take(4) {
            all.components[all.count as usize] = component.min(3);
            all.count += 1;
        }
        all
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnaryOp {
    Negate,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BinaryOp {
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    ShiftLeft,
    ShiftRight,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
}

impl BinaryOp {
    pub(crate) fn is_comparison(self) -> bool {
        self.opposite().is_some()
    }

    /// The comparison that gives the other answer, unless an operand is NaN.
    pub(crate) fn opposite(self) -> Option<Self> {
        Some(match self {
            Self::Less => Self::GreaterEqual,
            Self::LessEqual => Self::Greater,
            Self::Greater => Self::LessEqual,
            Self::GreaterEqual => Self::Less,
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            _ => return None,
        })
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u8 {
        const PLACE = 1;
        /// The same everywhere, so functions share it and it never gets a temporary.
        const CONSTANT = 1 << 1;
        /// It gets a temporary even if it is used once.
        const NAMED = 1 << 2;
        /// `RelaxedPrecision`, which its temporary inherits.
        const RELAXED = 1 << 3;
        /// `NoContraction`: it gets a temporary with that decoration.
        const PRECISE = 1 << 4;
        const NON_UNIFORM = 1 << 5;
        /// It is printed at each use, and never gets a temporary. It must have no effects.
        const INLINE = 1 << 6;
        /// `NoSignedWrap`: signed overflow cannot happen here.
        const NO_SIGNED_WRAP = 1 << 7;
    }
}

impl Flags {
    /// What an expression hands on to the one that replaces it. The others follow from the expression itself.
    pub(crate) const INHERITED: Self = Self::PLACE.union(Self::CONSTANT).union(Self::NO_SIGNED_WRAP).complement();
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) kind: Kind,
    pub(crate) ty: Ty,
    /// One that writes may write any of its operands that is a place, and any global.
    pub(crate) effects: Effects,
    pub(crate) flags: Flags,
    pub(crate) origin: Option<Inst>,
    pub(super) first_arg: u32,
    pub(super) arg_count: u32,
}

impl Program<'_> {
    /// An expression without effects.
    pub(crate) fn add(&mut self, kind: Kind, ty: Ty, args: &[Expr]) -> Expr {
        self.add_with(kind, ty, args, Effects::PURE)
    }

    pub(crate) fn add_with(&mut self, kind: Kind, ty: Ty, args: &[Expr], effects: Effects) -> Expr {
        // So few operands are pushed faster than `memcpy` is called.
        let first_arg = self.args.len() as u32;
        match *args {
            [] => {}
            [only] => self.args.push(only),
            [left, right] => self.args.extend([left, right]),
            _ => self.args.extend_from_slice(args),
        }
        self.push_node(kind, ty, first_arg, args, effects)
    }

    /// [`add`](Self::add) for the builders of the commonest kinds. It shrinks to a few stores once the kind is known.
    #[inline(always)]
    pub(super) fn add_inline<const N: usize>(&mut self, kind: Kind, ty: Ty, args: [Expr; N]) -> Expr {
        let first_arg = self.args.len() as u32;
        self.args.extend_from_slice(&args);
        self.push_node(kind, ty, first_arg, &args, Effects::PURE)
    }

    #[inline(always)]
    fn push_node(&mut self, kind: Kind, ty: Ty, first_arg: u32, args: &[Expr], effects: Effects) -> Expr {
        let arg_count = args.len() as u32;
        let mut flags = self.derived_flags(kind, args);
        if !effects.is_pure() {
            flags.remove(Flags::CONSTANT);
        }
        self.nodes.push(Node { kind, ty, effects, flags, origin: self.origin, first_arg, arg_count });
        Expr::new(self.nodes.len() - 1)
    }

    #[inline(always)]
    pub(super) fn derived_flags(&self, kind: Kind, args: &[Expr]) -> Flags {
        match kind {
            Kind::Var(_) => Flags::PLACE | Flags::CONSTANT,
            Kind::Deref => Flags::PLACE,
            Kind::Member(_) | Kind::Index | Kind::Swizzle(_) | Kind::Field(_) => {
                args.first().map_or(Flags::default(), |&base| self[base].flags.intersection(Flags::PLACE))
            }
            Kind::Literal(_) | Kind::Zero | Kind::String(_) | Kind::Word(_) => Flags::CONSTANT,
            Kind::Construct if args.iter().all(|&arg| self.is_constant(arg)) => Flags::CONSTANT,
            _ => Flags::default(),
        }
    }

    #[inline]
    pub(crate) fn args(&self, expr: Expr) -> &[Expr] {
        self.args_of(&self[expr])
    }

    #[inline]
    pub(crate) fn args_of(&self, node: &Node) -> &[Expr] {
        let first = node.first_arg as usize;
        &self.args[first..first + node.arg_count as usize]
    }

    /// A copy of the operands, to keep while the program changes.
    pub(crate) fn arg_list(&self, expr: Expr) -> Args {
        Args::from_slice(self.args(expr))
    }

    #[inline]
    pub(crate) fn arg(&self, expr: Expr, index: usize) -> Expr {
        let node = &self[expr];
        if index < node.arg_count as usize { self.args[node.first_arg as usize + index] } else { Expr::default() }
    }

    /// The first `N` operands.
    #[inline]
    pub(crate) fn operands<const N: usize>(&self, expr: Expr) -> [Expr; N] {
        let args = self.args(expr);
        std::array::from_fn(|index| args.get(index).copied().unwrap_or_default())
    }

    pub(crate) fn set_arg(&mut self, expr: Expr, index: usize, arg: Expr) {
        let Node { first_arg, arg_count, .. } = self[expr];
        if index < arg_count as usize {
            self.args[first_arg as usize + index] = arg;
        }
    }

    pub(crate) fn is_place(&self, expr: Expr) -> bool {
        self[expr].flags.intersects(Flags::PLACE)
    }

    pub(crate) fn is_constant(&self, expr: Expr) -> bool {
        self[expr].flags.intersects(Flags::CONSTANT)
    }

    pub(crate) fn as_literal(&self, expr: Expr) -> Option<u64> {
        if let Kind::Literal(Bits(bits)) = self[expr].kind { Some(bits) } else { None }
    }

    /// The variable that `expr` is, or is a load of.
    pub(crate) fn as_variable(&self, expr: Expr) -> Option<Var> {
        if let Kind::Var(var) = self[self.skip_load(expr)].kind { Some(var) } else { None }
    }

    /// The variable that a place, or a value loaded from one, is part of. Behind a physical pointer there is none.
    #[inline]
    pub(crate) fn root(&self, mut expr: Expr) -> Option<Var> {
        loop {
            match self[expr].kind {
                Kind::Var(var) => return Some(var),
                Kind::Member(_) | Kind::Index | Kind::Swizzle(_) | Kind::Field(_) | Kind::Load => {
                    expr = self.arg(expr, 0);
                }
                _ => return None,
            }
        }
    }

    /// Whether two expressions are spelled alike and have no side effect. For use after temporaries are placed.
    pub(crate) fn same(&self, a: Expr, b: Expr) -> bool {
        let left = self.args(a);
        let right = self.args(b);
        (self[a].kind, self[a].ty, left.len()) == (self[b].kind, self[b].ty, right.len())
            && !self[a].effects.writes()
            && left.iter().zip(right).all(|(&a, &b)| self.same(a, b))
    }

    /// Whether `expr` reads or names a variable. For use after temporaries are placed.
    pub(crate) fn mentions(&self, expr: Expr, var: Var) -> bool {
        self.any_within(expr, &mut |inner| matches!(self[inner].kind, Kind::Var(other) if other == var))
    }

    /// Whether `test` holds for `expr` or anything in it, the parts of constants aside. For use after temporaries are
    /// placed.
    pub(crate) fn any_within(&self, expr: Expr, test: &mut impl FnMut(Expr) -> bool) -> bool {
        self.any_among(&[expr], test)
    }

    /// The same for a statement's own expressions.
    pub(crate) fn any_in_statement(&self, stmt: &Stmt, test: &mut impl FnMut(Expr) -> bool) -> bool {
        match *stmt {
            Stmt::Store { place, value } => self.any_among(&[place, value], test),
            _ => stmt.operand().is_some_and(|&operand| self.any_among(&[operand], test)),
        }
    }

    fn any_among(&self, exprs: &[Expr], test: &mut impl FnMut(Expr) -> bool) -> bool {
        let mut pending = exprs;
        while let [expr, ref rest @ ..] = *pending {
            pending = rest;
            if test(expr) {
                return true;
            }
            if self.is_constant(expr) {
                continue;
            }
            // Neither a leaf nor the operands of the last expression cost a call.
            if rest.is_empty() {
                pending = self.args(expr);
            } else if self.any_among(self.args(expr), test) {
                return true;
            }
        }
        false
    }

    /// The place that an expression loads; anything else as it is.
    #[inline]
    pub(crate) fn skip_load(&self, expr: Expr) -> Expr {
        if matches!(self[expr].kind, Kind::Load) { self.arg(expr, 0) } else { expr }
    }
}
