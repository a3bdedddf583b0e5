//! Builders of expressions and statements. They work out the types, and fold what would only be noise.

use spirv_kit_grammar::{Effects, Op};

use super::{
    Args, Base, BinaryOp, Bits, Expr, Flags, Kind, Number, Program, Stmt, Storage, Swizzle, Ty, Type, UnaryOp, Var,
};

impl Program<'_> {
    /// A scalar, or a vector or matrix with these bits in every component.
    pub(crate) fn literal(&mut self, number: Number, bits: u64) -> Expr {
        let ty = self.intern(number);
        if number.is_scalar() && !number.is_matrix() {
            self.add_inline(Kind::Literal(Bits(bits & u64::MAX >> (64 - number.bits))), ty, [])
        } else {
            self.filled(number, ty, bits)
        }
    }

    #[inline(never)]
    fn filled(&mut self, number: Number, ty: Ty, bits: u64) -> Expr {
        if number.is_matrix() {
            let column = self.literal(number.with_components(number.components), bits);
            self.add(Kind::Construct, ty, &Args::from_elem(column, number.columns.into()))
        } else {
            let scalar = self.literal(number.with_components(1), bits);
            self.add(Kind::Construct, ty, &[scalar])
        }
    }

    pub(crate) fn int(&mut self, value: i32) -> Expr {
        self.literal(Number::INT, value as u64)
    }

    pub(crate) fn uint(&mut self, value: u32) -> Expr {
        self.literal(Number::UINT, value.into())
    }

    pub(crate) fn bool(&mut self, value: bool) -> Expr {
        self.literal(Number::BOOL, value.into())
    }

    /// A float of any width, in every component.
    pub(crate) fn float(&mut self, number: Number, value: f64) -> Expr {
        let bits = match number.bits {
            16 => half::f16::from_f64(value).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        self.literal(number, bits)
    }

    pub(crate) fn zero(&mut self, ty: Ty) -> Expr {
        match self[ty] {
            Type::Number(number) => self.literal(number, 0),
            _ => self.add(Kind::Zero, ty, &[]),
        }
    }

    /// A variable as a place.
    pub(crate) fn place(&mut self, var: Var) -> Expr {
        self.add_inline(Kind::Var(var), self[var].ty, [])
    }

    pub(crate) fn load(&mut self, place: Expr) -> Expr {
        let load = self.add_inline(Kind::Load, self[place].ty, [place]);
        if matches!(self[place].kind, Kind::Var(var) if self[var].storage == Storage::Constant) {
            self[load].flags.insert(Flags::CONSTANT);
        }
        load
    }

    /// A variable's value.
    pub(crate) fn read(&mut self, var: Var) -> Expr {
        let place = self.place(var);
        self.load(place)
    }

    /// A member, element, column or component of a place or value.
    pub(crate) fn part(&mut self, base: Expr, index: u32) -> Expr {
        let whole = self[base].ty;
        if self.as_number(whole).is_some_and(|number| !number.is_matrix()) {
            return self.pick(base, Swizzle::single(index.min(3) as u8));
        }
        if matches!(self[base].kind, Kind::Construct) && self.part_count(whole) == Some(self.args(base).len() as u32) {
            return self.arg(base, index as usize);
        }
        let ty = self.part_type(whole, index);
        match self[whole] {
            _ if matches!(self[base].kind, Kind::Zero) => self.zero(ty),
            Type::Struct(_) => self.add_inline(Kind::Member(index), ty, [base]),
            _ => {
                let index = self.literal_index(index);
                self.add_inline(Kind::Index, ty, [base, index])
            }
        }
    }

    /// An `int` that only selects a part, and that other expressions may therefore share.
    fn literal_index(&mut self, index: u32) -> Expr {
        let Some(&known) = self.small_indices.get(index as usize) else { return self.int(index as i32) };
        if known == Expr::default() {
            self.small_indices[index as usize] = self.int(index as i32);
        }
        self.small_indices[index as usize]
    }

    /// [`part`](Self::part) by an index that need not be a literal.
    pub(crate) fn element(&mut self, base: Expr, index: Expr) -> Expr {
        if let Some(index) = self.as_literal(index) {
            return self.part(base, index as u32);
        }
        let ty = self.part_type(self[base].ty, 0);
        if matches!(self[base].kind, Kind::Zero) {
            return self.zero(ty);
        }
        self.add(Kind::Index, ty, &[base, index])
    }

    /// Some components of a vector. A scalar counts as a vector of one component.
    pub(crate) fn swizzle(&mut self, base: Expr, components: impl IntoIterator<Item = u8>) -> Expr {
        self.pick(base, Swizzle::from_iter(components))
    }

    fn pick(&mut self, base: Expr, components: Swizzle) -> Expr {
        let picked = components.as_slice();
        let number = self.number_of(base);
        if components.is_identity(number.components) {
            return base;
        }
        let result = number.with_components(picked.len().max(1) as u8);
        let may_fold = number.is_scalar() || matches!(self[base].kind, Kind::Swizzle(_) | Kind::Construct);
        if may_fold && let Some(folded) = self.fold_swizzle(base, picked, result) {
            return folded;
        }
        let ty = self.intern(result);
        self.add_inline(Kind::Swizzle(components), ty, [base])
    }

    /// Some components of a scalar, a swizzle or a constant, without a swizzle of that.
    #[inline(never)]
    fn fold_swizzle(&mut self, base: Expr, picked: &[u8], result: Number) -> Option<Expr> {
        let parts = self.args(base);
        Some(match self[base].kind {
            _ if self.number_of(base).is_scalar() => self.splat(base, result.components),
            Kind::Swizzle(inner) => {
                self.pick(parts[0], Swizzle::from_iter(picked.iter().map(|&component| inner.component_at(component))))
            }
            Kind::Construct if self.is_constant(base) && parts.iter().all(|&part| self.number_of(part).is_scalar()) => {
                let parts: Args =
                    picked.iter().map(|&component| self.arg(base, component as usize % parts.len().max(1))).collect();
                self.vector(result, &parts)
            }
            _ => return None,
        })
    }

    /// A vector with a scalar in each component.
    pub(crate) fn splat(&mut self, scalar: Expr, components: u8) -> Expr {
        self.vector(self.number_of(scalar).with_components(components), &[scalar])
    }

    /// A vector of scalars and shorter vectors; one part that is all of it is itself.
    pub(crate) fn vector(&mut self, number: Number, parts: &[Expr]) -> Expr {
        let is_swizzle = |part: Expr| matches!(self[part].kind, Kind::Swizzle(_));
        let joined;
        let parts = if parts.windows(2).any(|pair| is_swizzle(pair[0]) && is_swizzle(pair[1])) {
            joined = self.join_swizzles(parts);
            &joined
        } else {
            parts
        };
        let ty = self.intern(number);
        match *parts {
            [whole] if self[whole].ty == ty => whole,
            [first, ..] if parts.iter().all(|&part| part == first) && self.number_of(first).is_scalar() => {
                self.add(Kind::Construct, ty, &[first])
            }
            _ => self.add(Kind::Construct, ty, parts),
        }
    }

    /// Makes one swizzle of each run of swizzles of the same vector.
    fn join_swizzles(&mut self, parts: &[Expr]) -> Args {
        let mut joined = Args::new();
        for &part in parts {
            let last = joined.last().copied().unwrap_or_default();
            match (self[last].kind, self[part].kind) {
                (Kind::Swizzle(left), Kind::Swizzle(right)) if self.arg(last, 0) == self.arg(part, 0) => {
                    joined.pop();
                    let components = left.as_slice().iter().chain(right.as_slice()).copied();
                    joined.push(self.swizzle(self.arg(part, 0), components));
                }
                _ => joined.push(part),
            }
        }
        joined
    }

    /// Any composite of its parts.
    pub(crate) fn construct(&mut self, ty: Ty, parts: &[Expr]) -> Expr {
        match self.as_number(ty) {
            Some(number) if !number.is_matrix() => self.vector(number, parts),
            _ => self.add(Kind::Construct, ty, parts),
        }
    }

    /// A value as another number type with as many components.
    #[inline]
    pub(crate) fn convert(&mut self, value: Expr, to: Number) -> Expr {
        let from = self.number_of(value);
        if from == to { value } else { self.convert_from(value, from, to) }
    }

    #[inline(never)]
    fn convert_from(&mut self, value: Expr, from: Number, to: Number) -> Expr {
        let ty = self.intern(to);
        if from.is_integer() && to.is_integer() {
            match self[value].kind {
                Kind::Literal(Bits(bits)) => {
                    return self.literal(to, if from.base == Base::Int { from.sign_extend(bits) as u64 } else { bits });
                }
                Kind::Construct if self.is_constant(value) => return self.convert_parts(value, to, ty),
                Kind::Convert if from.bits == to.bits && self[self.arg(value, 0)].ty == ty => {
                    return self.arg(value, 0);
                }
                _ => {}
            }
        }
        self.add_inline(Kind::Convert, ty, [value])
    }

    #[inline(never)]
    fn convert_parts(&mut self, vector: Expr, to: Number, ty: Ty) -> Expr {
        let mut parts = self.arg_list(vector);
        for part in &mut parts {
            *part = self.convert(*part, to.with_components(self.number_of(*part).components));
        }
        self.add(Kind::Construct, ty, &parts)
    }

    /// A value's bits as another number type. Unless a conversion does that, the target has yet to translate it.
    pub(crate) fn bit_cast(&mut self, value: Expr, to: Number) -> Expr {
        if self.number_of(value).converts_exactly_to(to) {
            return self.convert(value, to);
        }
        let ty = self.intern(to);
        self.add(Kind::Op(Op::Bitcast), ty, &[value])
    }

    /// An integer with the same bits and the given signedness. Other values are left alone.
    pub(crate) fn with_sign(&mut self, value: Expr, base: Base) -> Expr {
        let number = self.number_of(value);
        if number.is_integer() { self.convert(value, number.with_base(base)) } else { value }
    }

    pub(crate) fn unary(&mut self, op: UnaryOp, operand: Expr) -> Expr {
        self.add(Kind::Unary(op), self[operand].ty, &[operand])
    }

    /// The opposite of a condition.
    pub(crate) fn not(&mut self, condition: Expr) -> Expr {
        let [left, right] = self.operands(condition);
        let opposite = match self[condition].kind {
            Kind::Unary(UnaryOp::Not) => return left,
            Kind::Literal(Bits(bits)) => return self.bool(bits == 0),
            Kind::Binary(op @ (BinaryOp::Equal | BinaryOp::NotEqual)) => op.opposite(),
            Kind::Binary(op) if self.number_of(left).is_integer() => op.opposite(),
            _ => None,
        };
        match opposite {
            Some(op) => self.add(Kind::Binary(op), self[condition].ty, &[left, right]),
            None => self.unary(UnaryOp::Not, condition),
        }
    }

    /// An operator that works component by component. The result has the type of `left`, or is Boolean for a comparison.
    pub(crate) fn binary(&mut self, op: BinaryOp, left: Expr, right: Expr) -> Expr {
        let ty =
            if op.is_comparison() { self.intern(self.number_of(left).with_base(Base::Bool)) } else { self[left].ty };
        self.add_inline(Kind::Binary(op), ty, [left, right])
    }

    pub(crate) fn ternary(&mut self, condition: Expr, if_true: Expr, if_false: Expr) -> Expr {
        self.add(Kind::Ternary, self[if_true].ty, &[condition, if_true, if_false])
    }

    /// A call of a function of the target's that has no effects.
    pub(crate) fn intrinsic(&mut self, name: &str, ty: Ty, args: &[Expr]) -> Expr {
        self.intrinsic_with(name, ty, args, Effects::PURE)
    }

    pub(crate) fn intrinsic_with(&mut self, name: &str, ty: Ty, args: &[Expr], effects: Effects) -> Expr {
        let name = self.texts.reserve(name);
        self.add_with(Kind::Intrinsic(name), ty, args, effects)
    }

    /// A call of a function of the target's with the type and effects of `like`.
    pub(crate) fn intrinsic_like(&mut self, like: Expr, name: &str, args: &[Expr]) -> Expr {
        self.intrinsic_with(name, self[like].ty, args, self[like].effects)
    }

    /// `args[0].name(args[1..])`
    pub(crate) fn method(&mut self, name: &str, ty: Ty, args: &[Expr], effects: Effects) -> Expr {
        let name = self.texts.intern(name);
        self.add_with(Kind::Method(name), ty, args, effects)
    }

    pub(crate) fn field(&mut self, base: Expr, name: &str, ty: Ty) -> Expr {
        let name = self.texts.intern(name);
        self.add(Kind::Field(name), ty, &[base])
    }

    /// A constant of the target's, or with effects a statement such as `discard`.
    pub(crate) fn word(&mut self, text: &str, ty: Ty, effects: Effects) -> Expr {
        let text = self.texts.reserve(text);
        self.add_with(Kind::Word(text), ty, &[], effects)
    }

    /// A new local, as a place. Every path must write it before it reads it.
    pub(crate) fn temporary(&mut self, ty: Ty) -> Expr {
        let var = self.add_variable(ty, Storage::Temporary);
        self[var].id = self.origin.map(|inst| self.module.inst(inst).id()).unwrap_or_default();
        self.place(var)
    }

    /// Adds a statement before the one being rewritten.
    #[inline]
    pub(crate) fn emit(&mut self, stmt: Stmt) {
        self.emitted.push(stmt);
    }

    /// Computes `value` here, between the statements emitted before and after.
    pub(crate) fn anchor(&mut self, value: Expr) -> Expr {
        if !self.is_constant(value) {
            self.emit(Stmt::Value(value));
        }
        value
    }

    pub(crate) fn store(&mut self, place: Expr, value: Expr) {
        self.emit(Stmt::Store { place, value });
    }

    /// The statements that `build` emits, as a block of their own.
    pub(crate) fn block<E>(&mut self, build: impl FnOnce(&mut Self) -> Result<(), E>) -> Result<Vec<Stmt>, E> {
        let outer = std::mem::take(&mut self.emitted);
        build(self)?;
        Ok(std::mem::replace(&mut self.emitted, outer))
    }
}

impl Swizzle {
    fn component_at(self, index: u8) -> u8 {
        self.as_slice().get(index as usize).copied().unwrap_or(0)
    }
}

impl Number {
    /// Whether a conversion to `other` keeps every bit.
    pub(crate) fn converts_exactly_to(self, other: Self) -> bool {
        self == other || self.is_integer() && other.is_integer() && self.bits == other.bits
    }

    /// The signed value of a literal of this width.
    pub(crate) fn sign_extend(self, bits: u64) -> i64 {
        let unused = 64 - self.bits;
        (bits << unused) as i64 >> unused
    }
}
