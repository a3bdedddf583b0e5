//! Builders of the larger pieces that several targets lower instructions to.

use std::borrow::Cow;

use spirv_kit_grammar::{Effects, Op};

use super::{
    Args, Base, BinaryOp, Block, Expr, Flags, Func, Function, Kind, Length, Loop, Number, Program, Stmt, Storage, Text,
    Ty, Type, Var, Variable, joined, numbered,
};
use crate::error::Result;
use crate::limits::MAX_NAME;

/// An array with more elements than this is copied by a loop.
const LONGEST_WRITTEN_OUT: u32 = 16;

/// A loop that is being built, which repeats an atomic compare-and-swap until its guess was right.
pub(crate) struct Swapping {
    /// What the memory is thought to hold.
    pub(crate) guess: Expr,
    old: Expr,
    outer: Block,
}

impl Program<'_> {
    /// A new global with a wish for its name.
    pub(crate) fn add_global(&mut self, name: &str, ty: Ty, storage: Storage) -> Var {
        let var = self.add_variable(ty, storage);
        self[var].name = self.texts.intern(name);
        self.globals.push(var);
        var
    }

    /// What a variable is called in the names that are made from its own.
    pub(crate) fn name_or_id(&self, var: Var) -> Cow<'_, str> {
        let Variable { name, id, .. } = self[var];
        if name.is_empty() { numbered("_", id.0, "").into() } else { self.texts[name].into() }
    }

    /// `outer_member`, for a member that is taken out of its structure.
    pub(crate) fn member_name(&self, outer: &str, member: Text, index: u32) -> String {
        let outer = outer.get(..MAX_NAME).unwrap_or(outer).trim_end_matches('_');
        match self.texts[member].trim_start_matches('_') {
            "" => joined([outer, "_m", itoa::Buffer::new().format(index)]),
            member => joined([outer, "_", member]),
        }
    }

    /// The vector of what `build` gives for each component of `vectors`.
    pub(crate) fn componentwise(
        &mut self,
        vectors: &[Expr],
        mut build: impl FnMut(&mut Self, &[Expr]) -> Expr,
    ) -> Expr {
        let components = self.number_of(vectors[0]).components;
        let mut results = Args::new();
        for component in 0..components {
            let parts: Args = vectors.iter().map(|&vector| self.swizzle(vector, [component])).collect();
            results.push(build(self, &parts));
        }
        self.vector(self.number_of(results[0]).with_components(components), &results)
    }

    /// An index into `array` that compilers take: of 32 bits, and within bounds if they can tell. Past the end the
    /// result is not defined, but the shader must compile.
    pub(crate) fn plain_index(&mut self, array: Expr, index: Expr) -> Expr {
        match self.as_literal(index).zip(self.part_count(self[array].ty)) {
            Some((literal, count)) if literal >= count.into() => self.int(count.wrapping_sub(1) as i32),
            Some(_) if self.number_of(index).bits == 32 => index,
            _ => {
                let guarded = if self.is_constant(index) { self.guarded_index(array, index) } else { None };
                let index = guarded.unwrap_or(index);
                if self.number_of(index).bits == 32 { index } else { self.convert(index, Number::INT) }
            }
        }
    }

    /// `index < length ? index : 0`, if the index is past the end until one of the two is specialized.
    fn guarded_index(&mut self, array: Expr, index: Expr) -> Option<Expr> {
        let by_default = |program: &Self, value| {
            program.as_literal(program.as_variable(value).and_then(|var| program[var].initializer).unwrap_or(value))
        };
        let length = match self.type_of(array) {
            Type::Array { length: Length::Constant(var), .. } => self.read(var),
            _ => self.int(self.part_count(self[array].ty)? as i32),
        };
        if by_default(self, index)? < by_default(self, length)? {
            return None;
        }
        let [index, length] = [index, length].map(|value| self.convert(value, Number::INT));
        let first = self.int(0);
        let is_within = self.binary(BinaryOp::Less, index, length);
        Some(self.ternary(is_within, index, first))
    }

    /// The part of `new` that `place` is of `old`.
    pub(crate) fn rebased(&mut self, place: Expr, old: Expr, new: Expr) -> Expr {
        let mut args = self.arg_list(place);
        let Some(base) = args.first_mut().filter(|_| place != old) else { return new };
        *base = self.rebased(*base, old, new);
        self.add(self[place].kind, self[place].ty, &args)
    }

    /// The entry point's body in a form after which more can run: in a function of its own, if it returns early.
    pub(crate) fn falling_through(&mut self, mut body: Block) -> Block {
        body.pop_if(|last| matches!(last, Stmt::Return(None)));
        if !Stmt::any_returns(&body) {
            return body;
        }
        let inner = Func::new(self.functions.len());
        let name = self.texts.intern("spvMain");
        self.functions.push(Function { name, body, ..Function::default() });
        self.call_order.insert(self.call_order.len() - 1, inner);
        vec![Stmt::Value(self.add_with(Kind::Call(inner), Ty::default(), &[], Effects::ALL))]
    }

    /// A structure of two numbers.
    pub(crate) fn pair(&mut self, ty: Ty, first: Expr, second: Expr) -> Expr {
        let parts = [(first, 0), (second, 1)].map(|(part, index)| {
            let member = self.part_type(ty, index);
            self.convert(part, self.as_number(member).unwrap_or(self.number_of(part)))
        });
        self.add(Kind::Construct, ty, &parts)
    }

    /// Statements emitted from now until [`finish_swapping`](Self::finish_swapping) make one attempt.
    pub(crate) fn start_swapping(&mut self, number: Number) -> Swapping {
        let ty = self.intern(number);
        let zero = self.literal(number, 0);
        let old = self.named_temporary("old", ty);
        self.store(old, zero);
        Swapping { guess: self.load(old), old, outer: std::mem::take(&mut self.emitted) }
    }

    /// Emits the loop, and gives what the memory held when the swap succeeded. `found` is what an attempt found.
    pub(crate) fn finish_swapping(&mut self, swapping: Swapping, found: Expr) -> Expr {
        let done = self.binary(BinaryOp::Equal, found, swapping.guess);
        self.emit(Stmt::branch(done, vec![Stmt::Break], Vec::new()));
        self.store(swapping.old, found);
        let body = std::mem::replace(&mut self.emitted, swapping.outer);
        self.emit(Stmt::Loop(Box::new(Loop { body, ..Loop::default() })));
        self.load(swapping.old)
    }

    /// The constructor of a named constant, so that its parts can be taken; anything else as it is.
    pub(crate) fn spelled_out(&self, value: Expr) -> Expr {
        let constant = self.as_variable(value).filter(|&var| self[var].storage == Storage::Constant);
        let initializer = constant.and_then(|var| self[var].initializer);
        initializer.filter(|&parts| matches!(self[parts].kind, Kind::Construct)).unwrap_or(value)
    }

    /// A new Boolean [`temporary`](Self::temporary) with a name.
    pub(crate) fn flag(&mut self, name: &str) -> Expr {
        let ty = self.intern(Number::BOOL);
        self.named_temporary(name, ty)
    }

    /// A [`temporary`](Self::temporary) with a wish for its name.
    pub(crate) fn named_temporary(&mut self, name: &str, ty: Ty) -> Expr {
        let var = self.add_variable(ty, Storage::Temporary);
        self[var].name = self.texts.intern(name);
        self.place(var)
    }

    /// How many parts a composite has, for code that writes out each, and so spends a step on each.
    pub(crate) fn parts_to_spell(&self, ty: Ty) -> Result<u32> {
        match self.part_count(ty) {
            Some(count) => self.spend(count as usize).map(|()| count),
            None => Err(self.unsupported("an array whose length is not known yet cannot be written out")),
        }
    }

    /// Whether the target spells two types alike.
    pub(crate) fn is_assignable(&self, from: Ty, to: Ty) -> bool {
        from == to || self.ignores_strides && self.differ_at_most_in_stride(from, to)
    }

    /// Whether two types are arrays with one length and one type of element.
    pub(crate) fn differ_at_most_in_stride(&self, first: Ty, second: Ty) -> bool {
        let shape =
            |ty| if let Type::Array { element, length, .. } = self[ty] { Some((element, length)) } else { None };
        shape(first).is_some() && shape(first) == shape(second)
    }

    /// A value as a type of the same shape, which may differ in its layout.
    pub(crate) fn copy_as(&mut self, value: Expr, ty: Ty) -> Result<Expr> {
        if self.is_assignable(self[value].ty, ty) || !self.is_aggregate(ty) {
            return Ok(value);
        }
        self.build_from_parts(ty, value, |program, part, part_type| program.copy_as(part, part_type))
    }

    /// Whether [`for_each_part`](Self::for_each_part) makes a loop for a type.
    pub(crate) fn is_copied_by_loop(&mut self, ty: Ty) -> bool {
        self.length_for_loop(ty).is_some()
    }

    /// The length of an array whose elements are better visited by a loop than written out.
    fn length_for_loop(&mut self, ty: Ty) -> Option<Expr> {
        // Outside a function there is no place for a loop.
        self.current?;
        match self[ty] {
            Type::Array { length: Length::Fixed(length), .. } if length > LONGEST_WRITTEN_OUT => {
                Some(self.int(i32::try_from(length).ok()?))
            }
            Type::Array { length: Length::Constant(var), .. } => {
                let length = self.read(var);
                Some(self.convert(length, Number::INT))
            }
            _ => None,
        }
    }

    /// Emits what `visit` emits for the index of each part of a composite: in a loop, if it is a long array.
    pub(crate) fn for_each_part(&mut self, ty: Ty, mut visit: impl FnMut(&mut Self, Expr) -> Result<()>) -> Result<()> {
        if let Some(length) = self.length_for_loop(ty) {
            let first = self.int(0);
            let step = self.int(1);
            return self.count_by(first, length, step, visit);
        }
        for index in 0..self.parts_to_spell(ty)? {
            let index = self.int(index as i32);
            visit(self, index)?;
        }
        Ok(())
    }

    /// A composite of type `ty`, of what `convert` makes of each part of `source` for the type of that part.
    pub(crate) fn build_from_parts(
        &mut self,
        ty: Ty,
        source: Expr,
        mut convert: impl FnMut(&mut Self, Expr, Ty) -> Result<Expr>,
    ) -> Result<Expr> {
        if self.length_for_loop(ty).is_some() {
            let copy = self.temporary(ty);
            // The source is computed once, before the loop.
            self.anchor(source);
            self.for_each_part(ty, |program, index| {
                let from = program.element(source, index);
                let to = program.element(copy, index);
                let element = convert(program, from, program[to].ty)?;
                program.store(to, element);
                Ok(())
            })?;
            return Ok(self.load(copy));
        }
        let mut parts = Args::new();
        for index in 0..self.parts_to_spell(ty)? {
            let part = self.part(source, index);
            let part_type = self.part_type(ty, index);
            parts.push(convert(self, part, part_type)?);
        }
        Ok(self.add(Kind::Construct, ty, &parts))
    }

    /// The remainder with the sign of `a`, for languages whose `%` is not defined for negative operands.
    pub(crate) fn remainder(&mut self, a: Expr, b: Expr) -> Expr {
        let quotient = self.binary(BinaryOp::Div, a, b);
        let product = self.binary(BinaryOp::Mul, b, quotient);
        self.binary(BinaryOp::Sub, a, product)
    }

    /// Emits a loop over the `uint`s below `end`, whose body `build` emits for the counter's value.
    pub(crate) fn count_to(&mut self, end: Expr, build: impl FnOnce(&mut Self, Expr) -> Result<()>) -> Result<()> {
        let zero = self.uint(0);
        let one = self.uint(1);
        self.count_by(zero, end, one, build)
    }

    /// The same from `first`, in steps of `step`.
    pub(crate) fn count_by(
        &mut self,
        first: Expr,
        end: Expr,
        step: Expr,
        build: impl FnOnce(&mut Self, Expr) -> Result<()>,
    ) -> Result<()> {
        let end = self.anchor(end);
        let step = self.anchor(step);
        let counter = self.named_temporary("i", self[first].ty);
        self.store(counter, first);
        let index = self.load(counter);
        let last = self.load(counter);
        let done = self.binary(BinaryOp::GreaterEqual, index, end);
        let next = self.binary(BinaryOp::Add, last, step);
        let mut body = self.block(|program| build(program, index))?;
        body.insert(0, Stmt::branch(done, vec![Stmt::Break], Vec::new()));
        let continuing = vec![Stmt::Store { place: counter, value: next }];
        self.emit(Stmt::Loop(Box::new(Loop { body, continuing, ..Default::default() })));
        Ok(())
    }

    /// The operator and the amount, if storing `value` adds a constant to the variable `place` or subtracts one.
    pub(crate) fn as_step(&self, place: Expr, value: Expr) -> Option<(BinaryOp, Expr)> {
        let Kind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)) = self[value].kind else { return None };
        let counter = self.as_variable(place).filter(|&var| self[var].is_local())?;
        let [left, right] = self.operands(value);
        let (old, amount) = if op == BinaryOp::Add && self.is_constant(left) { (right, left) } else { (left, right) };
        let is_plain = self.number_of(value).is_scalar() && !self[value].flags.intersects(Flags::PRECISE);
        (is_plain && self.as_variable(old) == Some(counter) && self.is_constant(amount)).then_some((op, amount))
    }

    /// A [step](Self::as_step) as an expression that nothing else uses, and that reads the counter where it stands.
    pub(crate) fn step_anew(&mut self, place: Expr, value: Expr) -> Expr {
        let Some((op, amount)) = self.as_step(place, value) else { return value };
        let old = self.load(place);
        let step = self.binary(op, old, amount);
        self[step].flags = self[value].flags.intersection(Flags::RELAXED | Flags::NO_SIGNED_WRAP);
        self[step].origin = self[value].origin;
        step
    }

    /// A physical pointer, moved by `steps` times `stride` bytes, as the pointer type `ty`.
    pub(crate) fn offset_address(&mut self, pointer: Expr, steps: Expr, stride: u32, ty: Ty) -> Expr {
        let wide = Number::scalar(Base::Uint, 64);
        let wide_type = self.intern(wide);
        let steps = self.with_sign(steps, Base::Int);
        let address = self.add(Kind::Op(Op::ConvertPtrToU), wide_type, &[pointer]);
        let steps = self.convert(steps, wide);
        let bytes = self.literal(wide, stride.into());
        let bytes = if self.as_literal(steps) == Some(1) { bytes } else { self.binary(BinaryOp::Mul, steps, bytes) };
        let moved = self.binary(BinaryOp::Add, address, bytes);
        self.add(Kind::Op(Op::ConvertUToPtr), ty, &[moved])
    }
}
