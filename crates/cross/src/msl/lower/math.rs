//! Operators, casts, and functions of floats.

use spirv_kit_grammar::{Effects, GlslOp, Op};

use super::Lower;
use crate::error::Result;
use crate::tree::{Args, Base, BinaryOp, Expr, Flags, Kind, Number, Type};

const WIDE: Number = Number::scalar(Base::Uint, 64);
const HALF: Number = Number::scalar(Base::Float, 16);

/// The function that takes the same operands.
fn standard_function(op: GlslOp) -> Option<&'static str> {
    Some(match op {
        GlslOp::Round => "round",
        GlslOp::RoundEven => "rint",
        GlslOp::Trunc => "trunc",
        GlslOp::FAbs | GlslOp::SAbs => "abs",
        GlslOp::FSign => "sign",
        GlslOp::Floor => "floor",
        GlslOp::Ceil => "ceil",
        GlslOp::Fract => "fract",
        GlslOp::Sin => "sin",
        GlslOp::Cos => "cos",
        GlslOp::Tan => "tan",
        GlslOp::Asin => "asin",
        GlslOp::Acos => "acos",
        GlslOp::Atan => "atan",
        GlslOp::Sinh => "sinh",
        GlslOp::Cosh => "cosh",
        GlslOp::Asinh => "asinh",
        GlslOp::Acosh => "acosh",
        GlslOp::Atanh => "atanh",
        GlslOp::Pow => "powr",
        GlslOp::Exp => "exp",
        GlslOp::Log => "log",
        GlslOp::Exp2 => "exp2",
        GlslOp::Log2 => "log2",
        GlslOp::Sqrt => "sqrt",
        GlslOp::InverseSqrt => "rsqrt",
        GlslOp::Determinant => "determinant",
        GlslOp::FMin | GlslOp::UMin | GlslOp::SMin => "min",
        GlslOp::FMax | GlslOp::UMax | GlslOp::SMax => "max",
        GlslOp::FClamp | GlslOp::UClamp | GlslOp::SClamp => "clamp",
        GlslOp::Step => "step",
        GlslOp::SmoothStep => "smoothstep",
        GlslOp::Fma => "fma",
        GlslOp::PackSnorm4x8 => "pack_float_to_snorm4x8",
        GlslOp::PackUnorm4x8 => "pack_float_to_unorm4x8",
        GlslOp::PackSnorm2x16 => "pack_float_to_snorm2x16",
        GlslOp::PackUnorm2x16 => "pack_float_to_unorm2x16",
        GlslOp::UnpackSnorm2x16 => "unpack_snorm2x16_to_float",
        GlslOp::UnpackUnorm2x16 => "unpack_unorm2x16_to_float",
        GlslOp::UnpackSnorm4x8 => "unpack_snorm4x8_to_float",
        GlslOp::UnpackUnorm4x8 => "unpack_unorm4x8_to_float",
        GlslOp::Length => "length",
        GlslOp::Distance => "distance",
        GlslOp::Cross => "cross",
        GlslOp::Normalize => "normalize",
        GlslOp::FaceForward => "faceforward",
        GlslOp::Refract => "refract",
        _ => return None,
    })
}

impl Lower<'_, '_, '_> {
    pub(super) fn operator(&mut self, op: BinaryOp) -> Expr {
        let [a, b] = self.program.operands(self.expr);
        // A constant's initializer must not call a function.
        let is_invariant = self.dialect.options.invariant_float_math && self.program.current.is_some();
        let is_precise = is_invariant || self.program[self.expr].flags.intersects(Flags::PRECISE);
        let is_exact = is_precise && self.result().base == Base::Float;
        match op {
            BinaryOp::Add if is_exact => self.plain("spvExactAdd"),
            BinaryOp::Sub if is_exact => self.plain("spvExactSub"),
            BinaryOp::Mul if is_exact => self.plain("spvExactMul"),
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight if !self.result().is_scalar() => {
                let distance = self.program.convert(b, self.program.number_of(a));
                self.program.set_arg(self.expr, 1, distance);
                self.expr
            }
            _ => self.expr,
        }
    }

    pub(super) fn arithmetic(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b, c] = self.program.operands(self.expr);
        Ok(Some(match op {
            Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
                self.program[self.expr].kind = Kind::Binary(BinaryOp::Mul);
                self.operator(BinaryOp::Mul)
            }
            Op::Dot => self.plain("dot"),
            Op::Any => self.plain("any"),
            Op::All => self.plain("all"),
            Op::Transpose => self.plain("transpose"),
            Op::FRem => self.plain("fmod"),
            Op::FmaKHR => self.plain("fma"),
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => self.derivative("dfdx")?,
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => self.derivative("dfdy")?,
            Op::Fwidth | Op::FwidthFine | Op::FwidthCoarse => self.derivative("fwidth")?,
            Op::Select => self.select(a, b, c),
            Op::Bitcast | Op::ConvertPtrToU | Op::ConvertUToPtr => self.cast(op, a)?,
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => self.compare_pointers(op, a, b)?,
            _ => return Ok(None),
        }))
    }

    fn derivative(&mut self, name: &str) -> Result<Expr> {
        self.need_fragment("derivatives")?;
        Ok(self.plain(name))
    }

    fn cast(&mut self, op: Op, value: Expr) -> Result<Expr> {
        let is_pointer = |ty: Type| matches!(ty, Type::Pointer(_));
        let from = is_pointer(self.program.type_of(value));
        let to = is_pointer(self.program.type_of(self.expr));
        if self.program.is_place(value) {
            return Err(self.program.unsupported("a logical pointer has no address"));
        }
        let wide = self.program.intern(WIDE);
        let value = if from && !to { self.program.add(Kind::Convert, wide, &[value]) } else { value };
        let number = if to { WIDE } else { self.result() };
        let value = match op {
            _ if from && to => value,
            Op::Bitcast => self.reinterpret(value, number),
            _ => {
                let unsigned = self.program.with_sign(value, Base::Uint);
                self.program.convert(unsigned, number)
            }
        };
        Ok(if to { self.program.add(Kind::Convert, self.ty(), &[value]) } else { value })
    }

    fn compare_pointers(&mut self, op: Op, a: Expr, b: Expr) -> Result<Expr> {
        if op == Op::PtrDiff {
            let [left, first] = self.program.operands(a);
            let [right, second] = self.program.operands(b);
            if [a, b].iter().any(|&place| !matches!(self.program[place].kind, Kind::Index))
                || self.program[left].ty != self.program[right].ty
            {
                return Err(self.program.unsupported("only pointers to elements of one array have a distance"));
            }
            let first = self.as_result(first);
            let second = self.as_result(second);
            return Ok(self.program.binary(BinaryOp::Sub, first, second));
        }
        let [a, b] = [a, b]
            .map(|own| if self.program.is_place(own) { self.dialect.address(self.program, own, "char") } else { own });
        Ok(self.program.add(
            Kind::Binary(if op == Op::PtrEqual { BinaryOp::Equal } else { BinaryOp::NotEqual }),
            self.ty(),
            &[a, b],
        ))
    }

    pub(super) fn standard(&mut self, op: GlslOp) -> Result<Expr> {
        let [a, b, c] = self.program.operands(self.expr);
        let number = self.result();
        Ok(match op {
            // The fast ones give NaN for large operands, and on the axes.
            GlslOp::Tanh => self.precise("precise::tanh", &[a]),
            GlslOp::Atan2 => self.precise("precise::atan2", &[a, b]),
            GlslOp::NMin => self.precise("precise::fmin", &[a, b]),
            GlslOp::NMax => self.precise("precise::fmax", &[a, b]),
            GlslOp::NClamp => {
                let raised = self.precise("precise::fmax", &[a, b]);
                self.precise("precise::fmin", &[raised, c])
            }
            GlslOp::FMix => self.mix(a, b, c),
            // Metal's function may normalize the normal first (MSL 4.1, 6.9).
            GlslOp::Reflect => {
                let scalar = number.with_components(1);
                let cosine = self.pure("dot", scalar, &[b, a]);
                let two = self.program.float(scalar, 2.0);
                let twice = self.program.binary(BinaryOp::Mul, two, cosine);
                let step = self.program.binary(BinaryOp::Mul, b, twice);
                self.program.binary(BinaryOp::Sub, a, step)
            }
            GlslOp::Ldexp => {
                let exponent = self.with_component_type(b, Number::INT);
                self.call("ldexp", &[a, exponent])
            }
            GlslOp::PackHalf2x16 => {
                let halves = self.with_component_type(a, HALF);
                self.reinterpret(halves, number)
            }
            GlslOp::UnpackHalf2x16 => {
                let halves = self.reinterpret(a, HALF.with_components(2));
                self.as_result(halves)
            }
            GlslOp::Modf | GlslOp::ModfStruct | GlslOp::Frexp | GlslOp::FrexpStruct => self.split_float(op, a, b),
            GlslOp::SSign => {
                let [low, high] = [u64::MAX, 1].map(|bits| self.program.literal(number, bits));
                self.call("clamp", &[a, low, high])
            }
            GlslOp::FindILsb | GlslOp::FindSMsb | GlslOp::FindUMsb => self.find_bit(op, a),
            _ => {
                let name = standard_function(op).ok_or_else(|| self.untranslated(format_args!("{op:?}")))?;
                self.plain_with_ratio(op, name)
            }
        })
    }

    /// Metal's function is defined only for weights from 0 to 1 (MSL 4.1, 6.3), and SPIR-V's extrapolates.
    fn mix(&mut self, from: Expr, to: Expr, weight: Expr) -> Expr {
        if self.is_unit_constant(weight) {
            return self.plain("mix");
        }
        let one = self.program.float(self.result(), 1.0);
        let rest = self.program.binary(BinaryOp::Sub, one, weight);
        let first = self.program.binary(BinaryOp::Mul, from, rest);
        let second = self.program.binary(BinaryOp::Mul, to, weight);
        self.program.binary(BinaryOp::Add, first, second)
    }

    /// Whether each component is a literal from 0 to 1.
    fn is_unit_constant(&self, value: Expr) -> bool {
        if self.program[value].kind == Kind::Construct {
            return self.program.is_constant(value)
                && self.program.args(value).iter().all(|&part| self.is_unit_constant(part));
        }
        // Floats that are not negative have the order of their bits.
        let one = if self.result().bits == 16 { half::f16::ONE.to_bits().into() } else { 1_f32.to_bits() };
        self.program.as_literal(value).is_some_and(|bits| bits <= one.into())
    }

    /// A call with the instruction's operands, of which `refract`'s last may have had another width.
    fn plain_with_ratio(&mut self, op: GlslOp, name: &str) -> Expr {
        if op == GlslOp::Refract {
            let ratio = self.with_component_type(self.program.arg(self.expr, 2), self.result());
            self.program.set_arg(self.expr, 2, ratio);
        }
        self.plain(name)
    }

    /// A function that Metal has for single precision only.
    fn precise(&mut self, name: &str, args: &[Expr]) -> Expr {
        let args: Args = args.iter().map(|&arg| self.with_component_type(arg, Number::FLOAT)).collect();
        let result = self.like_first(name, &args);
        self.as_result(result)
    }

    /// `modf` and `frexp`, whose second result goes to `place` or into a structure.
    fn split_float(&mut self, op: GlslOp, value: Expr, place: Expr) -> Expr {
        let number = self.program.number_of(value);
        let is_modf = matches!(op, GlslOp::Modf | GlslOp::ModfStruct);
        let ty = self.program.intern(if is_modf { number } else { Number::INT.with_components(number.components) });
        let other = self.program.temporary(ty);
        let name = if is_modf { "modf" } else { "frexp" };
        let first = self.program.intrinsic_with(name, self.program[value].ty, &[value, other], Effects::WRITES);
        self.program.anchor(first);
        let second = self.program.load(other);
        self.two_results(first, second, place)
    }
}
