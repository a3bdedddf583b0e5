//! Says instructions in terms of others, for a target or a version that lacks them.
//!
//! A polyfill is made of tree nodes, so the target lowers, gates and prints it like any other code. A long one becomes
//! a function, once for each type that it is used with.

mod floats;
mod integers;
mod matrices;
mod packing;
mod term;
#[cfg(test)]
mod tests;

use std::cell::RefCell;

use spirv_kit_grammar::{ExtInstSet, GlslOp, Op};

use self::term::{Term, Workshop};
use crate::collections::HashMap;
use crate::error::Result;
use crate::transform::shared;
use crate::tree::{Args, Expr, Func, Function, Kind, Node, Number, Program, Stmt, Storage, Ty};

bitflags::bitflags! {
    /// The instructions that a target lacks.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Missing: u32 {
        const TRUNC = 1;
        const ROUND = 1 << 1;
        const ROUND_EVEN = 1 << 2;
        const HYPERBOLIC = 1 << 3;
        const INVERSE_HYPERBOLIC = 1 << 4;
        const LDEXP = 1 << 5;
        /// Of floats of up to 32 bits. It needs casts of bits.
        const FREXP = 1 << 6;
        const MODF = 1 << 7;
        /// `NMin`, `NMax` and `NClamp`.
        const NAN_MIN_MAX = 1 << 8;
        /// `OpQuantizeToF16`. It works on the bits, which fast math cannot take shortcuts with.
        const QUANTIZE = 1 << 9;
        /// `Fma` of GLSL.std.450, which need not be fused.
        const FMA = 1 << 10;
        /// `Radians` and `Degrees`.
        const ANGLES = 1 << 11;
        const FLOAT_MODULO = 1 << 12;
        const FLOAT_REMAINDER = 1 << 13;
        const SIGNED_MODULO = 1 << 14;
        const SIGNED_REMAINDER = 1 << 15;
        const OUTER_PRODUCT = 1 << 16;
        const TRANSPOSE = 1 << 17;
        const DETERMINANT = 1 << 18;
        const INVERSE = 1 << 19;
        /// `Length`, `Reflect` and the like, of scalars.
        const SCALAR_GEOMETRY = 1 << 20;
        const BIT_FIELDS = 1 << 21;
        /// `OpBitCount`, `OpBitReverse`, and the positions of the lowest and the highest bit.
        const BIT_SCANS = 1 << 22;
        const EXTENDED_PRODUCT = 1 << 23;
        /// The three above, for integers that do not have 32 bits.
        const BITS_OF_OTHER_WIDTHS = 1 << 24;
        /// `OpIAddCarry` and `OpISubBorrow`.
        const CARRY = 1 << 25;
        const INTEGER_DOT = 1 << 26;
        const PACK_NORM_2X16 = 1 << 27;
        const PACK_NORM_4X8 = 1 << 28;
        /// The instructions of SPV_AMD_shader_trinary_minmax.
        const MIN_MAX_OF_THREE = 1 << 29;
    }
}

/// How to test for a NaN or an infinity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FloatTests {
    Native,
    /// For a compiler that assumes that no float is either.
    ByBits,
    /// For a language that has neither the functions nor casts of bits.
    ByComparison,
}

/// The transform, with what it replaces. It runs before the target lowers instructions or accesses to buffers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Polyfill {
    pub(crate) missing: Missing,
    pub(crate) float_tests: FloatTests,
}

shared!(Polyfill, "polyfill", |step, program| step.replace_all(program));

/// The flags of which any one says that the target lacks an instruction with this first operand.
fn flags_for(kind: Kind, operand: Number) -> Missing {
    let of_any_width = |flag| if operand.bits == 32 { flag } else { flag | Missing::BITS_OF_OTHER_WIDTHS };
    match kind {
        Kind::Op(op) => match op {
            Op::QuantizeToF16 => Missing::QUANTIZE,
            Op::FMod => Missing::FLOAT_MODULO,
            Op::FRem => Missing::FLOAT_REMAINDER,
            Op::SMod => Missing::SIGNED_MODULO,
            Op::SRem => Missing::SIGNED_REMAINDER,
            Op::OuterProduct => Missing::OUTER_PRODUCT,
            Op::Transpose => Missing::TRANSPOSE,
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => of_any_width(Missing::BIT_FIELDS),
            Op::BitCount | Op::BitReverse => of_any_width(Missing::BIT_SCANS),
            Op::UMulExtended | Op::SMulExtended => of_any_width(Missing::EXTENDED_PRODUCT),
            Op::IAddCarry | Op::ISubBorrow => Missing::CARRY,
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => Missing::INTEGER_DOT,
            _ => Missing::empty(),
        },
        Kind::Glsl(op) => match op {
            GlslOp::Trunc => Missing::TRUNC,
            GlslOp::Round => Missing::ROUND,
            GlslOp::RoundEven => Missing::ROUND_EVEN,
            GlslOp::Sinh | GlslOp::Cosh | GlslOp::Tanh => Missing::HYPERBOLIC,
            GlslOp::Asinh | GlslOp::Acosh | GlslOp::Atanh => Missing::INVERSE_HYPERBOLIC,
            GlslOp::Ldexp => Missing::LDEXP,
            GlslOp::Frexp | GlslOp::FrexpStruct if operand.bits <= 32 => Missing::FREXP,
            GlslOp::Modf | GlslOp::ModfStruct => Missing::MODF,
            GlslOp::NMin | GlslOp::NMax | GlslOp::NClamp => Missing::NAN_MIN_MAX,
            GlslOp::Fma => Missing::FMA,
            GlslOp::Radians | GlslOp::Degrees => Missing::ANGLES,
            GlslOp::Determinant => Missing::DETERMINANT,
            GlslOp::MatrixInverse => Missing::INVERSE,
            GlslOp::Length | GlslOp::Distance | GlslOp::Normalize if operand.is_scalar() => Missing::SCALAR_GEOMETRY,
            GlslOp::FaceForward | GlslOp::Reflect | GlslOp::Refract if operand.is_scalar() => Missing::SCALAR_GEOMETRY,
            GlslOp::FindILsb | GlslOp::FindSMsb | GlslOp::FindUMsb => of_any_width(Missing::BIT_SCANS),
            GlslOp::PackSnorm2x16 | GlslOp::PackUnorm2x16 => Missing::PACK_NORM_2X16,
            GlslOp::UnpackSnorm2x16 | GlslOp::UnpackUnorm2x16 => Missing::PACK_NORM_2X16,
            GlslOp::PackSnorm4x8 | GlslOp::PackUnorm4x8 => Missing::PACK_NORM_4X8,
            GlslOp::UnpackSnorm4x8 | GlslOp::UnpackUnorm4x8 => Missing::PACK_NORM_4X8,
            _ => Missing::empty(),
        },
        Kind::Ext(ExtInstSet::AmdTrinaryMinMax, _) => Missing::MIN_MAX_OF_THREE,
        _ => Missing::empty(),
    }
}

impl Polyfill {
    fn replaces(&self, program: &Program<'_>, kind: Kind, args: &[Expr]) -> bool {
        let Some(operand) = args.first().and_then(|&first| program.as_number(program[first].ty)) else { return false };
        match kind {
            Kind::Op(Op::IsNan | Op::IsInf) => self.float_tests != FloatTests::Native,
            _ => self.missing.intersects(flags_for(kind, operand)),
        }
    }

    fn replace_all(&self, program: &mut Program<'_>) -> Result<()> {
        if !program.instructions.iter().any(|&expr| self.replaces(program, program[expr].kind, program.args(expr))) {
            return Ok(());
        }
        let functions = RefCell::default();
        let is_instruction =
            |_: &Program<'_>, node: &Node| matches!(node.kind, Kind::Op(_) | Kind::Glsl(_) | Kind::Ext(..));
        program.rewrite_where(is_instruction, |program, expr| {
            let kind = program[expr].kind;
            if !self.replaces(program, kind, program.args(expr)) {
                return Ok(expr);
            }
            let ty = program[expr].ty;
            let args = program.arg_list(expr);
            let filler = Filler { polyfill: self, program: RefCell::new(program), functions: &functions };
            // Only an invalid module has operands that do not fit. The target then finds an instruction that it lacks.
            Ok(filler.replace(kind, ty, &args).unwrap_or(expr))
        })?;
        // They call nothing but each other, and each was finished after those that it calls.
        program.call_order.splice(0..0, functions.into_inner().in_order);
        Ok(())
    }
}

/// The functions that polyfills have made.
#[derive(Default)]
struct Functions {
    by_signature: HashMap<(&'static str, Vec<Ty>), Func>,
    in_order: Vec<Func>,
}

struct Filler<'a, 'm> {
    polyfill: &'a Polyfill,
    program: RefCell<&'a mut Program<'m>>,
    functions: &'a RefCell<Functions>,
}

/// What an instruction becomes.
enum Outcome<'w> {
    One(Term<'w>),
    /// The members of a structure. Where the instruction has a pointer, the second is stored there.
    Two(Term<'w>, Term<'w>),
}

impl Filler<'_, '_> {
    fn replace(&self, kind: Kind, ty: Ty, args: &[Expr]) -> Option<Expr> {
        let result = self.program.borrow().as_number(ty);
        let terms = Vec::from_iter(args.iter().map(|&arg| Term::new(self, arg)));
        let outcome = floats::replace(kind, &terms, self.polyfill.float_tests)
            .or_else(|| integers::replace(kind, &terms, result))
            .or_else(|| matrices::replace(kind, &terms).map(Outcome::One))
            .or_else(|| packing::replace(kind, &terms).map(Outcome::One))?;

        let mut program = self.program.borrow_mut();
        Some(match (outcome, result) {
            (Outcome::One(value), _) => program.convert(value.expr, result?),
            (Outcome::Two(first, second), None) => program.pair(ty, first.expr, second.expr),
            (Outcome::Two(first, second), Some(_)) => {
                let place = *args.get(1)?;
                let stored = program.number_of(place);
                let second = program.convert(second.expr, stored);
                // The place may be the one that the operand was loaded from.
                program.anchor(first.expr);
                program.store(place, second);
                first.expr
            }
        })
    }
}

impl Workshop for Filler<'_, '_> {
    fn number_of(&self, expr: Expr) -> Number {
        self.program.borrow().number_of(expr)
    }

    fn build(&self, build: &mut dyn FnMut(&mut Program<'_>) -> Expr) -> Expr {
        build(&mut self.program.borrow_mut())
    }

    fn instruction(&self, kind: Kind, result: Number, args: &[Expr]) -> Expr {
        let ty = self.program.borrow_mut().intern(result);
        let is_missing = self.polyfill.replaces(&self.program.borrow(), kind, args);
        if is_missing && let Some(replacement) = self.replace(kind, ty, args) {
            return replacement;
        }
        let mut program = self.program.borrow_mut();
        let expr = program.add(kind, ty, args);
        program.instructions.push(expr);
        expr
    }

    fn call(&self, name: &'static str, args: &[Expr], body: &mut dyn FnMut(&[Expr]) -> Expr) -> Expr {
        // The initializer of a constant cannot call a function.
        if self.program.borrow().current.is_none() {
            return body(args);
        }
        let types = Vec::from_iter(args.iter().map(|&arg| self.program.borrow()[arg].ty));
        let known = self.functions.borrow().by_signature.get(&(name, types.clone())).copied();
        let function = known.unwrap_or_else(|| self.define(name, types, body));
        let mut program = self.program.borrow_mut();
        let result = program[function].result;
        program.add(Kind::Call(function), result, args)
    }
}

impl Filler<'_, '_> {
    fn define(&self, name: &'static str, types: Vec<Ty>, body: &mut dyn FnMut(&[Expr]) -> Expr) -> Func {
        let mut parameters = Vec::new();
        let mut values = Args::new();
        for (&ty, parameter_name) in types.iter().zip(["a", "b", "c", "d"]) {
            let mut program = self.program.borrow_mut();
            let parameter = program.add_variable(ty, Storage::Parameter);
            program[parameter].name = program.texts.intern(parameter_name);
            parameters.push(parameter);
            values.push(program.read(parameter));
        }
        let callers_statements = std::mem::take(&mut self.program.borrow_mut().emitted);
        let value = body(&values);

        let mut program = self.program.borrow_mut();
        program.emit(Stmt::Return(Some(value)));
        let definition = Function {
            name: program.texts.intern(name),
            result: program[value].ty,
            parameters,
            body: std::mem::replace(&mut program.emitted, callers_statements),
            is_pure: true,
            ..Function::default()
        };
        program.functions.push(definition);
        let function = Func::new(program.functions.len() - 1);
        let mut functions = self.functions.borrow_mut();
        functions.by_signature.insert((name, types), function);
        functions.in_order.push(function);
        function
    }
}
