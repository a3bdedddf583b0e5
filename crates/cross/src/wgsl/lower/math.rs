//! Arithmetic and mathematical functions.

use spirv_kit_grammar::{GlslOp, Op};

use super::Lower;
use crate::error::Result;
use crate::tree::{Base, BinaryOp, Expr, Kind};

/// The function for an instruction of GLSL.std.450 that takes the same operands.
fn standard_function(op: GlslOp) -> Option<&'static str> {
    Some(match op {
        GlslOp::FAbs | GlslOp::SAbs => "abs",
        GlslOp::FSign | GlslOp::SSign => "sign",
        GlslOp::FMin | GlslOp::UMin | GlslOp::SMin => "min",
        GlslOp::FMax | GlslOp::UMax | GlslOp::SMax => "max",
        GlslOp::FClamp | GlslOp::UClamp | GlslOp::SClamp => "clamp",
        GlslOp::Round | GlslOp::RoundEven => "round",
        GlslOp::Trunc => "trunc",
        GlslOp::Floor => "floor",
        GlslOp::Ceil => "ceil",
        GlslOp::Fract => "fract",
        GlslOp::Radians => "radians",
        GlslOp::Degrees => "degrees",
        GlslOp::Sin => "sin",
        GlslOp::Cos => "cos",
        GlslOp::Tan => "tan",
        GlslOp::Asin => "asin",
        GlslOp::Acos => "acos",
        GlslOp::Atan => "atan",
        GlslOp::Atan2 => "atan2",
        GlslOp::Sinh => "sinh",
        GlslOp::Cosh => "cosh",
        GlslOp::Tanh => "tanh",
        GlslOp::Asinh => "asinh",
        GlslOp::Acosh => "acosh",
        GlslOp::Atanh => "atanh",
        GlslOp::Pow => "pow",
        GlslOp::Exp => "exp",
        GlslOp::Log => "log",
        GlslOp::Exp2 => "exp2",
        GlslOp::Log2 => "log2",
        GlslOp::Sqrt => "sqrt",
        GlslOp::InverseSqrt => "inverseSqrt",
        GlslOp::Determinant => "determinant",
        GlslOp::FMix => "mix",
        GlslOp::Step => "step",
        GlslOp::SmoothStep => "smoothstep",
        GlslOp::Fma => "fma",
        GlslOp::Length => "length",
        GlslOp::Distance => "distance",
        GlslOp::Cross => "cross",
        GlslOp::Normalize => "normalize",
        GlslOp::FaceForward => "faceForward",
        GlslOp::Reflect => "reflect",
        GlslOp::PackSnorm4x8 => "pack4x8snorm",
        GlslOp::PackUnorm4x8 => "pack4x8unorm",
        GlslOp::PackSnorm2x16 => "pack2x16snorm",
        GlslOp::PackUnorm2x16 => "pack2x16unorm",
        GlslOp::PackHalf2x16 => "pack2x16float",
        GlslOp::UnpackSnorm4x8 => "unpack4x8snorm",
        GlslOp::UnpackUnorm4x8 => "unpack4x8unorm",
        GlslOp::UnpackSnorm2x16 => "unpack2x16snorm",
        GlslOp::UnpackUnorm2x16 => "unpack2x16unorm",
        GlslOp::UnpackHalf2x16 => "unpack2x16float",
        _ => return None,
    })
}

fn derivative(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::DPdx => "dpdx",
        Op::DPdy => "dpdy",
        Op::Fwidth => "fwidth",
        Op::DPdxFine => "dpdxFine",
        Op::DPdyFine => "dpdyFine",
        Op::FwidthFine => "fwidthFine",
        Op::DPdxCoarse => "dpdxCoarse",
        Op::DPdyCoarse => "dpdyCoarse",
        Op::FwidthCoarse => "fwidthCoarse",
        _ => return None,
    })
}

impl Lower<'_, '_, '_> {
    pub(super) fn arithmetic(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b, c, d] = self.program.operands(self.expr);
        let ty = self.ty();
        Ok(Some(match op {
            Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
                // A product with a vector can take a row-major matrix as it is stored, from the other side.
                let factors = match (op, self.untransposed(a), self.untransposed(b)) {
                    (Op::VectorTimesMatrix, _, Some(stored)) => [stored, a],
                    (Op::MatrixTimesVector, Some(stored), _) => [b, stored],
                    _ => [a, b],
                };
                self.program.add(Kind::Binary(BinaryOp::Mul), ty, &factors)
            }
            // `%` has the sign of its left operand. The module's own `OpSMod` has become a polyfill, and this one indexes
            // a buffer of words.
            Op::FRem | Op::SRem | Op::SMod => self.program.binary(BinaryOp::Rem, a, b),
            // The printer spells it, with its type.
            Op::Bitcast => self.expr,
            Op::Select => self.call("select", &[c, b, a]),
            Op::Dot => self.plain("dot"),
            Op::Any => self.plain("any"),
            Op::All => self.plain("all"),
            Op::Transpose => self.plain("transpose"),
            Op::BitReverse => self.plain("reverseBits"),
            Op::BitCount => self.of_operand_type("countOneBits", a),
            Op::BitFieldSExtract | Op::BitFieldUExtract => {
                let [offset, count] = [b, c].map(|amount| self.with_32_bits(amount, Base::Uint));
                self.call("extractBits", &[a, offset, count])
            }
            Op::BitFieldInsert => {
                let [offset, count] = [c, d].map(|amount| self.with_32_bits(amount, Base::Uint));
                self.call("insertBits", &[a, b, offset, count])
            }
            _ => {
                let Some(name) = derivative(op) else { return Ok(None) };
                self.need_fragment_stage("take a derivative")?;
                let wide = self.with_32_bits(a, Base::Float);
                self.of_operand_type(name, wide)
            }
        }))
    }

    /// The matrix that `matrix` is the transpose of.
    fn untransposed(&self, matrix: Expr) -> Option<Expr> {
        let is_transposed =
            matches!(self.program[matrix].kind, Kind::Intrinsic(name) if &self.program.texts[name] == "transpose");
        is_transposed.then(|| self.program.arg(matrix, 0))
    }

    /// A function whose result has the type of its operand, converted to the expression's.
    fn of_operand_type(&mut self, name: &str, operand: Expr) -> Expr {
        let value = self.call_as(name, self.program.number_of(operand), &[operand]);
        self.as_result(value)
    }

    pub(super) fn standard(&mut self, op: GlslOp) -> Result<Expr> {
        let [a, b, c] = self.program.operands(self.expr);
        Ok(match op {
            GlslOp::FindILsb => self.of_operand_type("firstTrailingBit", a),
            GlslOp::FindSMsb | GlslOp::FindUMsb => self.of_operand_type("firstLeadingBit", a),
            GlslOp::Ldexp => {
                let exponent = self.with_32_bits(b, Base::Int);
                self.call("ldexp", &[a, exponent])
            }
            GlslOp::Refract => {
                let ratio = self.with_component_type(c, self.result());
                self.call("refract", &[a, b, ratio])
            }
            _ => self.plain(standard_function(op).ok_or_else(|| self.untranslated(format_args!("{op:?}")))?),
        })
    }
}
