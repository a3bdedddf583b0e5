//! Arithmetic and mathematical functions.

use spirv_kit_grammar::{Effects, GlslOp, Op};

use super::Lower;
use super::helpers;
use crate::error::Result;
use crate::hlsl::ShaderModel;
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

/// The function for a core instruction that takes the same operands, and the first model that has it.
fn core_function(op: Op) -> Option<(&'static str, ShaderModel)> {
    Some(match op {
        Op::Any => ("any", ShaderModel::V3_0),
        Op::All => ("all", ShaderModel::V3_0),
        Op::IsNan => ("isnan", ShaderModel::V3_0),
        Op::IsInf => ("isinf", ShaderModel::V3_0),
        Op::Transpose => ("transpose", ShaderModel::V3_0),
        Op::DPdx => ("ddx", ShaderModel::V3_0),
        Op::DPdy => ("ddy", ShaderModel::V3_0),
        Op::Fwidth => ("fwidth", ShaderModel::V3_0),
        Op::DPdxFine => ("ddx_fine", ShaderModel::V5_0),
        Op::DPdyFine => ("ddy_fine", ShaderModel::V5_0),
        Op::DPdxCoarse => ("ddx_coarse", ShaderModel::V5_0),
        Op::DPdyCoarse => ("ddy_coarse", ShaderModel::V5_0),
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
            Op::Dot if is_double => self.sum_of_products(a, b),
            Op::Dot => self.call("dot", &[a, b]),
            Op::Select => self.select_componentwise(a, b, c),
            Op::FmaKHR if is_double => self.call("fma", &[a, b, c]),
            Op::FwidthFine | Op::FwidthCoarse => {
                self.need(ShaderModel::V5_0, "fine and coarse derivatives")?;
                let names = if op == Op::FwidthFine { ["ddx_fine", "ddy_fine"] } else { ["ddx_coarse", "ddy_coarse"] };
                let [x, y] = names.map(|name| {
                    let slope = self.call(name, &[a]);
                    self.call("abs", &[slope])
                });
                self.program.binary(BinaryOp::Add, x, y)
            }
            _ => {
                let Some((name, model)) = core_function(op) else { return Ok(None) };
                self.need(model, "fine and coarse derivatives")?;
                if matches!(op, Op::IsNan | Op::IsInf) {
                    self.dialect.target.need_exactly(self.program, "tests for NaN and infinity")?;
                }
                self.call(name, &[a])
            }
        }))
    }

    pub(super) fn standard(&mut self, op: GlslOp) -> Result<Expr> {
        let [a, b, c] = self.program.operands(self.expr);
        let result = self.result();
        Ok(match op {
            GlslOp::FSign | GlslOp::SSign => self.sign(a),
            GlslOp::Fma if result.bits == 64 => self.call("fma", &[a, b, c]),
            GlslOp::Fma => self.call("mad", &[a, b, c]),
            GlslOp::PackHalf2x16 | GlslOp::UnpackHalf2x16 => {
                self.need(ShaderModel::V4_0, "conversions of 16-bit floats")?;
                self.helper(
                    if op == GlslOp::PackHalf2x16 { helpers::PACK_HALF } else { helpers::UNPACK_HALF },
                    result,
                    &[a],
                )
            }
            GlslOp::FindILsb | GlslOp::FindSMsb | GlslOp::FindUMsb => self.count_bits(
                if op == GlslOp::FindILsb { "firstbitlow" } else { "firstbithigh" },
                op == GlslOp::FindSMsb,
                a,
            )?,
            GlslOp::PackDouble2x32 | GlslOp::UnpackDouble2x32 => self.bit_cast(a, result)?,
            GlslOp::Modf | GlslOp::ModfStruct => self.split_float(a, b)?,
            _ => {
                let args = self.program.arg_list(self.expr);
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
        let sign = self.call_as("sign", Number::INT.with_components(self.result().components), &[value]);
        self.as_result(sign)
    }

    /// `modf`, whose second result goes to `place` or into a structure.
    fn split_float(&mut self, value: Expr, place: Expr) -> Result<Expr> {
        self.refuse_doubles("modf", value)?;
        let whole = self.out_argument("whole", self.program.number_of(value));
        let fraction = self.program.intrinsic_with("modf", self.program[value].ty, &[value, whole], Effects::WRITES);
        self.program.anchor(fraction);
        let whole = self.program.load(whole);
        if self.is_in_buffer(place) || matches!(self.program[place].kind, Kind::Deref) {
            return Err(self.program.unsupported("the second result cannot be written to a buffer"));
        }
        Ok(self.two_results(fraction, whole, place))
    }
}
