//! Arithmetic and mathematical functions.

use spirv_kit_grammar::{Effects, GlslOp, Op};

use super::Lower;
use super::helpers::{self, Helper};
use crate::error::Result;
use crate::tree::{Base, BinaryOp, Expr, Kind, Number};

/// The function for an instruction of GLSL.std.450 that takes the same operands, and whether it takes doubles.
fn standard_function(op: GlslOp) -> Option<(&'static str, bool)> {
    let single = |name| (name, false);
    Some(match op {
        GlslOp::FAbs | GlslOp::SAbs => ("abs", true),
        // These give the operand that is not NaN.
        GlslOp::FMin | GlslOp::NMin | GlslOp::UMin | GlslOp::SMin => ("min", true),
        GlslOp::FMax | GlslOp::NMax | GlslOp::UMax | GlslOp::SMax => ("max", true),
        GlslOp::FClamp | GlslOp::NClamp | GlslOp::UClamp | GlslOp::SClamp => ("clamp", true),
        GlslOp::Round | GlslOp::RoundEven => single("round"),
        GlslOp::Trunc => single("trunc"),
        GlslOp::Floor => single("floor"),
        GlslOp::Ceil => single("ceil"),
        GlslOp::Fract => single("frac"),
        GlslOp::Radians => single("radians"),
        GlslOp::Degrees => single("degrees"),
        GlslOp::Sin => single("sin"),
        GlslOp::Cos => single("cos"),
        GlslOp::Tan => single("tan"),
        GlslOp::Asin => single("asin"),
        GlslOp::Acos => single("acos"),
        GlslOp::Atan => single("atan"),
        GlslOp::Atan2 => single("atan2"),
        GlslOp::Sinh => single("sinh"),
        GlslOp::Cosh => single("cosh"),
        GlslOp::Tanh => single("tanh"),
        GlslOp::Pow => single("pow"),
        GlslOp::Exp => single("exp"),
        GlslOp::Log => single("log"),
        GlslOp::Exp2 => single("exp2"),
        GlslOp::Log2 => single("log2"),
        GlslOp::Sqrt => single("sqrt"),
        GlslOp::InverseSqrt => single("rsqrt"),
        GlslOp::Determinant => single("determinant"),
        GlslOp::FMix => single("lerp"),
        GlslOp::Step => single("step"),
        GlslOp::SmoothStep => single("smoothstep"),
        GlslOp::Length => single("length"),
        GlslOp::Distance => single("distance"),
        GlslOp::Cross => single("cross"),
        GlslOp::Normalize => single("normalize"),
        GlslOp::FaceForward => single("faceforward"),
        GlslOp::Reflect => single("reflect"),
        GlslOp::Refract => single("refract"),
        _ => return None,
    })
}

/// The helper for an instruction of GLSL.std.450, and the first model that can compile it.
fn standard_helper(op: GlslOp, is_scalar: bool) -> Option<(Helper, u32)> {
    Some(match op {
        GlslOp::Asinh => (helpers::ASINH, 30),
        GlslOp::Acosh => (helpers::ACOSH, 30),
        GlslOp::Atanh => (helpers::ATANH, 30),
        GlslOp::Ldexp => (helpers::LDEXP, 30),
        GlslOp::Reflect if is_scalar => (helpers::SCALAR_REFLECT, 30),
        GlslOp::Refract if is_scalar => (helpers::SCALAR_REFRACT, 30),
        GlslOp::FaceForward if is_scalar => (helpers::SCALAR_FACE_FORWARD, 30),
        GlslOp::PackUnorm2x16 => (helpers::PACK_UNORM_2, 40),
        GlslOp::PackSnorm2x16 => (helpers::PACK_SNORM_2, 40),
        GlslOp::PackUnorm4x8 => (helpers::PACK_UNORM_4, 40),
        GlslOp::PackSnorm4x8 => (helpers::PACK_SNORM_4, 40),
        GlslOp::UnpackUnorm2x16 => (helpers::UNPACK_UNORM_2, 40),
        GlslOp::UnpackSnorm2x16 => (helpers::UNPACK_SNORM_2, 40),
        GlslOp::UnpackUnorm4x8 => (helpers::UNPACK_UNORM_4, 40),
        GlslOp::UnpackSnorm4x8 => (helpers::UNPACK_SNORM_4, 40),
        GlslOp::PackHalf2x16 => (helpers::PACK_HALF, 50),
        GlslOp::UnpackHalf2x16 => (helpers::UNPACK_HALF, 50),
        _ => return None,
    })
}

/// The function for a core instruction that takes the same operands, and the first model that has it.
fn core_function(op: Op) -> Option<(&'static str, u32)> {
    Some(match op {
        Op::Any => ("any", 30),
        Op::All => ("all", 30),
        Op::IsNan => ("isnan", 30),
        Op::IsInf => ("isinf", 30),
        Op::Transpose => ("transpose", 30),
        Op::DPdx => ("ddx", 30),
        Op::DPdy => ("ddy", 30),
        Op::Fwidth => ("fwidth", 30),
        Op::DPdxFine => ("ddx_fine", 50),
        Op::DPdyFine => ("ddy_fine", 50),
        Op::DPdxCoarse => ("ddx_coarse", 50),
        Op::DPdyCoarse => ("ddy_coarse", 50),
        _ => return None,
    })
}

impl Lower<'_, '_, '_> {
    /// HLSL would take such a function's operand as a float, and lose half of its digits.
    fn refuse_doubles(&self, name: impl std::fmt::Display, operand: Expr) -> Result<()> {
        let number = self.program.number_of(operand);
        if (number.base, number.bits) == (Base::Float, 64) {
            return Err(self.program.unsupported(format_args!("HLSL has no {name} of 64-bit floats")));
        }
        Ok(())
    }

    pub(super) fn arithmetic(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b, c] = self.program.operands(self.expr);
        let is_double = self.program.number_of(a).bits == 64;
        Ok(Some(match op {
            // Each matrix is held transposed.
            Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => self.call("mul", &[b, a]),
            Op::OuterProduct => self.outer_product(a, b),
            Op::Dot if is_double => self.sum_of_products(a, b),
            Op::Dot => self.call("dot", &[a, b]),
            Op::SDot | Op::UDot | Op::SUDot => self.integer_dot(op, a, b)?,
            Op::Select => self.select_by_lane(a, b, c),
            Op::IsNan if is_double => self.program.binary(BinaryOp::NotEqual, a, a),
            Op::IsInf if is_double => {
                let number = self.program.number_of(a);
                let (size, largest) = (self.call_as("abs", number, &[a]), self.program.float(number, f64::MAX));
                self.program.binary(BinaryOp::Greater, size, largest)
            }
            // `%` is defined only for operands of one sign.
            Op::SRem => self.program.remainder(a, b),
            Op::SMod => self.program.signed_modulo(a, b),
            Op::FRem | Op::FMod => {
                self.refuse_doubles("remainder", a)?;
                let name = if op == Op::FRem { "trunc" } else { "floor" };
                self.float_remainder([a, b], |lower, quotient| Ok(lower.call(name, &[quotient])))?
            }
            Op::FmaKHR if is_double => self.call("fma", &[a, b, c]),
            Op::QuantizeToF16 => {
                self.want(50, "conversions of 16-bit floats")?;
                self.helper(helpers::QUANTIZE, self.result(), &[a])
            }
            Op::FwidthFine | Op::FwidthCoarse => {
                self.want(50, "fine and coarse derivatives")?;
                let names = if op == Op::FwidthFine { ["ddx_fine", "ddy_fine"] } else { ["ddx_coarse", "ddy_coarse"] };
                let [x, y] = names.map(|name| {
                    let slope = self.call(name, &[a]);
                    self.call("abs", &[slope])
                });
                self.program.binary(BinaryOp::Add, x, y)
            }
            _ => {
                let Some((name, model)) = core_function(op) else { return Ok(None) };
                self.want(model, "fine and coarse derivatives")?;
                self.call(name, &[a])
            }
        }))
    }

    fn integer_dot(&mut self, op: Op, a: Expr, b: Expr) -> Result<Expr> {
        let mut widen = |value, is_signed| {
            let (number, base) = (self.program.number_of(value), if is_signed { Base::Int } else { Base::Uint });
            let lanes = if number.is_scalar() { Number::scalar(base, 8).with_lanes(4) } else { number.with_base(base) };
            let value = self.bit_cast(value, lanes)?;
            Ok(self.program.convert(value, self.result().with_lanes(lanes.lanes)))
        };
        let (a, b) = (widen(a, op != Op::UDot)?, widen(b, op == Op::SDot)?);
        Ok(self.sum_of_products(a, b))
    }

    pub(super) fn standard(&mut self, op: GlslOp) -> Result<Expr> {
        let ([a, b, c], result) = (self.program.operands(self.expr), self.result());
        let operand = self.program.number_of(a);
        Ok(match op {
            GlslOp::Normalize if operand.is_scalar() => self.sign(a),
            GlslOp::FSign | GlslOp::SSign => self.sign(a),
            GlslOp::Length if operand.is_scalar() => self.call("abs", &[a]),
            GlslOp::Distance if operand.is_scalar() => {
                let difference = self.program.binary(BinaryOp::Sub, a, b);
                self.call("abs", &[difference])
            }
            GlslOp::RoundEven if self.dialect.target.is_legacy() => self.helper(helpers::ROUND_EVEN, result, &[a]),
            GlslOp::Fma if result.bits == 64 => self.call("fma", &[a, b, c]),
            GlslOp::Fma if self.dialect.target.has(50) => self.call("mad", &[a, b, c]),
            GlslOp::Fma => {
                let product = self.program.binary(BinaryOp::Mul, a, b);
                self.program.binary(BinaryOp::Add, product, c)
            }
            GlslOp::MatrixInverse => self.inverse(a),
            GlslOp::FindILsb | GlslOp::FindSMsb | GlslOp::FindUMsb => self.count_bits(
                if op == GlslOp::FindILsb { "firstbitlow" } else { "firstbithigh" },
                op == GlslOp::FindSMsb,
                a,
            )?,
            GlslOp::PackDouble2x32 | GlslOp::UnpackDouble2x32 => self.bit_cast(a, result)?,
            GlslOp::Modf | GlslOp::ModfStruct | GlslOp::Frexp | GlslOp::FrexpStruct => self.split_float(op, a, b)?,
            GlslOp::InterpolateAtCentroid | GlslOp::InterpolateAtSample | GlslOp::InterpolateAtOffset => {
                self.interpolate(op, a, b)?
            }
            _ => {
                let args = self.program.arg_list(self.expr);
                if let Some((helper, model)) = standard_helper(op, operand.is_scalar()) {
                    self.refuse_doubles(format_args!("{op:?}"), a)?;
                    self.want(model, "packing of numbers")?;
                    return Ok(self.helper(helper, result, &args));
                }
                let (name, takes_doubles) =
                    standard_function(op).ok_or_else(|| self.untranslated(format_args!("{op:?}")))?;
                if !takes_doubles {
                    self.refuse_doubles(name, a)?;
                }
                self.call(name, &args)
            }
        })
    }

    fn sign(&mut self, value: Expr) -> Expr {
        let sign = self.call_as("sign", Number::INT.with_lanes(self.result().lanes), &[value]);
        self.as_result(sign)
    }

    fn interpolate(&mut self, op: GlslOp, input: Expr, operand: Expr) -> Result<Expr> {
        self.want(50, "interpolation functions")?;
        Ok(match op {
            GlslOp::InterpolateAtCentroid => self.call("EvaluateAttributeAtCentroid", &[input]),
            GlslOp::InterpolateAtSample => {
                let sample = self.with_32_bits(operand, Base::Uint);
                self.call("EvaluateAttributeAtSample", &[input, sample])
            }
            _ => {
                let steps_per_pixel = self.program.float(Number::FLOAT, 16.0);
                let offset = self.program.binary(BinaryOp::Mul, operand, steps_per_pixel);
                let offset = self.with_32_bits(offset, Base::Int);
                self.call("EvaluateAttributeSnapped", &[input, offset])
            }
        })
    }

    /// `modf` and `frexp`, whose second result goes to `place` or into a structure.
    fn split_float(&mut self, op: GlslOp, value: Expr, place: Expr) -> Result<Expr> {
        self.refuse_doubles("modf or frexp", value)?;
        let number = self.program.number_of(value);
        let (first, second) = if matches!(op, GlslOp::Modf | GlslOp::ModfStruct) {
            let whole = self.out_argument("whole", number);
            let fraction =
                self.program.intrinsic_with("modf", self.program[value].ty, &[value, whole], Effects::WRITES);
            (self.program.anchor(fraction), self.program.load(whole))
        } else {
            // HLSL's `frexp` is not the same in every compiler.
            self.want(40, "casts of bits")?;
            let exponent = self.helper(helpers::EXPONENT, Number::UINT.with_lanes(number.lanes), &[value]);
            (self.helper(helpers::SIGNIFICAND, number, &[value]), self.program.with_sign(exponent, Base::Int))
        };

        if self.is_in_buffer(place) || matches!(self.program[place].kind, Kind::Deref) {
            return Err(self.program.unsupported("the second result cannot be written to a buffer"));
        }
        Ok(self.two_results(first, second, place))
    }
}
