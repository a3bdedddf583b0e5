//! Builders of the larger pieces that several targets lower instructions to.

use super::{Args, BinaryOp, Block, Expr, Kind, Loop, Number, Program, Stmt, Storage, Text, Ty, Var};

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
    pub(crate) fn name_or_id(&self, var: Var) -> String {
        if self[var].name.is_empty() { format!("_{}", self[var].id.0) } else { self.texts[self[var].name].into() }
    }

    /// `outer_member`, for a member that is taken out of its structure.
    pub(crate) fn member_name(&self, outer: &str, member: Text, index: u32) -> String {
        let outer = outer.trim_end_matches('_');
        match self.texts[member].trim_start_matches('_') {
            "" => format!("{outer}_m{index}"),
            member => format!("{outer}_{member}"),
        }
    }

    /// The vector of what `build` gives for each lane of `vectors`.
    pub(crate) fn by_lane(&mut self, vectors: &[Expr], mut build: impl FnMut(&mut Self, &[Expr]) -> Expr) -> Expr {
        let lanes = self.number_of(vectors[0]).lanes;
        let mut results = Args::new();
        for lane in 0..lanes {
            let parts: Args = vectors.iter().map(|&vector| self.swizzle(vector, [lane])).collect();
            results.push(build(self, &parts));
        }
        self.vector(self.number_of(results[0]).with_lanes(lanes), &results)
    }

    /// An index into `array` that compilers take: of 32 bits, and within bounds if it is a literal. Past the end the
    /// result is not defined, but the shader must compile.
    pub(crate) fn plain_index(&mut self, array: Expr, index: Expr) -> Expr {
        match self.as_literal(index).zip(self.part_count(self[array].ty)) {
            Some((literal, count)) if literal >= count.into() => self.int(count as i32 - 1),
            _ if self.number_of(index).bits == 32 => index,
            _ => self.convert(index, Number::INT),
        }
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
        let (ty, zero) = (self.intern(number), self.literal(number, 0));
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
}
