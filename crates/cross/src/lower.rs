//! What the targets share in turning the instructions that are left into their own functions.
//!
//! Each target adds its methods to a [`Lower`] of its dialect, in its folder `lower`.

use spirv_kit_grammar::{MemorySemantics, Op, Scope};

use crate::error::Result;
use crate::transform::Transform;
use crate::transform::interface::with_indices;
use crate::tree::{Base, BinaryOp, Expr, ImageAccess, Kind, Node, Number, Program, Ty, Var};

/// The lowering of one expression.
pub(crate) struct Lower<'a, 'm, D> {
    pub(crate) program: &'a mut Program<'m>,
    pub(crate) dialect: &'a mut D,
    pub(crate) expr: Expr,
}

/// Lowers the core instructions of one subject, and gives `None` for all others.
pub(crate) type Family<'a, 'm, D> = fn(&mut Lower<'a, 'm, D>, Op) -> Result<Option<Expr>>;

/// A target's part in lowering.
pub(crate) trait Lowering: Sized {
    /// The language, as errors name it.
    const NAME: &str;

    /// Whether [`any`](Self::any) has to see an expression. Most are of a kind that every target has.
    #[inline]
    fn may_change(node: &Node) -> bool {
        use Kind::{Construct, Convert, Intrinsic, Literal, Load, Swizzle, Var};
        !matches!(node.kind, Literal(_) | Var(_) | Load | Swizzle(_) | Construct | Convert | Intrinsic(_))
    }

    /// What an expression becomes: itself, to keep it.
    fn any(lower: &mut Lower<'_, '_, Self>) -> Result<Expr>;

    /// The same for an instruction that samples, fetches, gathers, reads or writes texels.
    fn image_access(lower: &mut Lower<'_, '_, Self>, access: ImageAccess) -> Result<Expr>;

    /// Is told of each function that is called, in case the output has to define it.
    fn define(_program: &mut Program<'_>, _name: &str) {}
}

/// The step that turns the instructions that are left into the target's own functions.
pub(crate) struct LowerInstructions;

impl<D: Lowering> Transform<D> for LowerInstructions {
    fn name(&self) -> &'static str {
        "lower instructions"
    }

    fn apply(&self, program: &mut Program<'_>, dialect: &mut D) -> Result<()> {
        instructions(program, dialect)
    }
}

/// Lowers every expression in use.
pub(crate) fn instructions<D: Lowering>(program: &mut Program<'_>, dialect: &mut D) -> Result<()> {
    program.rewrite_where(|_, node| D::may_change(node), |program, expr| D::any(&mut Lower { program, dialect, expr }))
}

impl<'a, 'm, D: Lowering> Lower<'a, 'm, D> {
    /// A core instruction, by the first of the families that knows it.
    pub(crate) fn op(&mut self, op: Op, families: &[Family<'a, 'm, D>]) -> Result<Expr> {
        if let Some(access) = ImageAccess::of(self.program, self.expr) {
            return D::image_access(self, access);
        }
        families.iter().find_map(|family| family(self, op).transpose()).unwrap_or_else(|| Err(self.untranslated(op)))
    }

    #[cold]
    pub(crate) fn untranslated(&self, what: impl std::fmt::Display) -> crate::Error {
        self.program.unsupported(format_args!("{what} has no translation to {}", D::NAME))
    }

    pub(crate) fn ty(&self) -> Ty {
        self.program[self.expr].ty
    }

    pub(crate) fn result(&self) -> Number {
        self.program.number_of(self.expr)
    }

    /// A number as the expression's type.
    pub(crate) fn as_result(&mut self, value: Expr) -> Expr {
        self.program.convert(value, self.result())
    }

    /// A scalar or vector with other components.
    pub(crate) fn with_component_type(&mut self, value: Expr, scalar: Number) -> Expr {
        self.program.convert(value, scalar.with_components(self.program.number_of(value).components))
    }

    /// A scalar or vector with 32 bits of a kind in each component.
    pub(crate) fn with_32_bits(&mut self, value: Expr, base: Base) -> Expr {
        self.with_component_type(value, Number::scalar(base, 32))
    }

    /// What an instruction becomes that leaves no statement.
    pub(crate) fn nothing(&mut self) -> Expr {
        self.program.bool(true)
    }

    /// A call with the expression's type and effects.
    pub(crate) fn call(&mut self, name: &str, args: &[Expr]) -> Expr {
        D::define(self.program, name);
        self.program.intrinsic_like(self.expr, name, args)
    }

    /// The same, with the expression's operands too.
    pub(crate) fn plain(&mut self, name: &str) -> Expr {
        self.call(name, &self.program.arg_list(self.expr))
    }

    /// A call that gives `number`, with the expression's effects.
    pub(crate) fn call_as(&mut self, name: &str, number: Number, args: &[Expr]) -> Expr {
        D::define(self.program, name);
        let ty = self.program.intern(number);
        self.program.intrinsic_with(name, ty, args, self.program[self.expr].effects)
    }

    /// An operand that the target can only take into account if it is known.
    pub(crate) fn known(&self, value: Expr) -> Result<u32> {
        let bits = self.program.as_literal(value);
        bits.map(|bits| bits as u32).ok_or_else(|| self.program.unsupported("the operand must be a plain constant"))
    }

    /// Whether every component is a literal zero.
    pub(crate) fn is_zero(&self, value: Expr) -> bool {
        let is_built = matches!(self.program[value].kind, Kind::Construct) && self.program.is_constant(value);
        self.program.as_literal(value) == Some(0)
            || is_built && self.program.args(value).iter().all(|&part| self.is_zero(part))
    }

    /// Chooses between two vectors with a `?:` for each component.
    pub(crate) fn select_componentwise(&mut self, condition: Expr, if_true: Expr, if_false: Expr) -> Expr {
        self.program.componentwise(&[condition, if_true, if_false], |program, parts| {
            program.ternary(parts[0], parts[1], parts[2])
        })
    }

    pub(crate) fn sum_of_products(&mut self, a: Expr, b: Expr) -> Expr {
        let products = self.program.binary(BinaryOp::Mul, a, b);
        let first = self.program.swizzle(products, [0]);
        (1..self.program.number_of(a).components).fold(first, |sum, component| {
            let product = self.program.swizzle(products, [component]);
            self.program.binary(BinaryOp::Add, sum, product)
        })
    }

    /// The result of `modf` or `frexp`: a structure of both numbers, or the first, with the second stored at `place`.
    pub(crate) fn two_results(&mut self, first: Expr, second: Expr, place: Expr) -> Expr {
        if self.program.is_aggregate(self.ty()) {
            return self.program.pair(self.ty(), first, second);
        }
        let second = self.program.convert(second, self.program.number_of(place));
        self.program.anchor(first);
        self.program.store(place, second);
        first
    }

    /// An atomic operation that orders no other access, between the barriers that its semantics ask for.
    pub(crate) fn between_barriers(
        &mut self,
        barrier: impl Fn(&mut Self, Scope, MemorySemantics) -> Result<()>,
        atomic: impl FnOnce(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        let [_, scope, semantics] = self.program.operands(self.expr);
        let scope = self.known(scope).map_or(Scope::Device, Scope);
        let semantics = MemorySemantics(self.known(semantics).unwrap_or(u32::MAX));
        let both = MemorySemantics::AcquireRelease | MemorySemantics::SequentiallyConsistent;
        if semantics.intersects(both | MemorySemantics::Release) {
            barrier(self, scope, semantics)?;
        }
        let result = atomic(self)?;
        if semantics.intersects(both | MemorySemantics::Acquire) {
            self.program.anchor(result);
            barrier(self, scope, semantics)?;
        }
        Ok(result)
    }

    /// The sampler in a sampled image. `beside` gives the variable for that of a combined image sampler.
    pub(crate) fn sampler_in(&mut self, image: Expr, beside: impl FnOnce(&D, Var) -> Option<Var>) -> Result<Expr> {
        let [place, sampler] = self.program.operands(image);
        if matches!(self.program[image].kind, Kind::Op(Op::SampledImage)) {
            return Ok(sampler);
        }
        let Some(samplers) = self.program.root(image).and_then(|var| beside(self.dialect, var)) else {
            return Err(self.program.unsupported("a combined image sampler must be a variable of its own"));
        };
        let samplers = self.program.place(samplers);
        let own = with_indices(self.program, samplers, place);
        Ok(self.program.load(own))
    }
}

/// The word that GLSL and WGSL have for a subgroup operation in the names of its reduction and its scans.
pub(crate) fn subgroup_arithmetic(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => "Add",
        Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => "Mul",
        Op::GroupNonUniformSMin | Op::GroupNonUniformUMin | Op::GroupNonUniformFMin => "Min",
        Op::GroupNonUniformSMax | Op::GroupNonUniformUMax | Op::GroupNonUniformFMax => "Max",
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => "And",
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => "Or",
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => "Xor",
        _ => return None,
    })
}
