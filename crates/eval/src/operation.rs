//! One name for core and extended instructions.

use std::fmt;

use spirv_kit_ir::InstRef;
use spirv_kit_ir::grammar::{ExtInstSet, GlslOp as G, Op, OpenClOp as C};

/// An opcode, or an instruction of one of the two mathematical sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// A core instruction.
    Core(Op),
    /// An instruction of GLSL.std.450.
    Glsl(G),
    /// An instruction of OpenCL.std.
    OpenCl(C),
}

impl Operation {
    /// What `inst` does; `None` if it belongs to another extended set. [`evaluate`](crate::evaluate) need not know it.
    #[inline]
    pub fn of(inst: InstRef<'_>) -> Option<Self> {
        match inst.ext_inst() {
            Some((ExtInstSet::Glsl, number)) => Some(Self::Glsl(G(number))),
            Some((ExtInstSet::OpenCl, number)) => Some(Self::OpenCl(C(number))),
            _ if matches!(inst.op(), Op::ExtInst | Op::ExtInstWithForwardRefsKHR) => None,
            _ => Some(Self::Core(inst.op())),
        }
    }

    /// Whether each component of the result follows from that component of each operand, or from a scalar operand.
    pub fn is_componentwise(self) -> bool {
        match self {
            Self::Core(op) => [
                Op::ConvertFToU..=Op::QuantizeToF16,
                Op::SatConvertSToU..=Op::SatConvertUToS,
                Op::SNegate..=Op::MatrixTimesScalar,
                Op::IsNan..=Op::FUnordGreaterThanEqual,
                Op::ShiftRightLogical..=Op::BitCount,
                Op::FmaKHR..=Op::FmaKHR,
            ]
            .iter()
            .any(|range| range.contains(&op)),
            Self::Glsl(op) => [(G::Round, G::InverseSqrt), (G::FMin, G::Fma), (G::NMin, G::NClamp)]
                .iter()
                .any(|(first, last)| (first.0..=last.0).contains(&op.0)),
            Self::OpenCl(_) => false,
        }
    }

    /// Whether every conforming device that rounds to nearest and keeps subnormals gives the result that
    /// [`evaluate`](crate::evaluate) does, the bits of a NaN aside. Float division, for one, has only a stated precision.
    #[rustfmt::skip]
    pub fn is_exact(self) -> bool {
        match self {
            Self::Core(op) => !matches!(
                op,
                Op::FDiv | Op::FRem | Op::FMod | Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector
                    | Op::MatrixTimesMatrix | Op::BFloat16MulAddQCOM | Op::CooperativeMatrixMulAddKHR
                    | Op::FDot2MixAcc32VALVE | Op::FDot2MixAcc16VALVE | Op::FDot4MixAcc32VALVE
            ),
            Self::Glsl(op) => matches!(
                op,
                G::RoundEven | G::Trunc | G::FAbs | G::SAbs | G::FSign | G::SSign | G::Floor | G::Ceil | G::Fract
                    | G::Modf | G::ModfStruct | G::Frexp | G::FrexpStruct | G::Ldexp | G::Step
                    | G::FMin | G::UMin | G::SMin | G::NMin | G::FMax | G::UMax | G::SMax | G::NMax
                    | G::FClamp | G::UClamp | G::SClamp | G::NClamp | G::FindILsb | G::FindSMsb | G::FindUMsb
                    | G::PackDouble2x32 | G::UnpackDouble2x32 | G::UnpackHalf2x16
            ),
            Self::OpenCl(op) => matches!(
                op,
                C::ceil | C::floor | C::trunc | C::rint | C::round | C::copysign | C::fabs | C::fdim | C::fmod
                    | C::remainder | C::ldexp | C::fmax | C::fmin | C::fmax_common | C::fmin_common | C::fclamp
                    | C::step | C::sign | C::bitselect | C::select | C::u_abs | C::u_abs_diff | C::u_mul_hi
                    | C::u_mad_hi
            ) || (C::s_abs.0..=C::u_mul24.0).contains(&op.0),
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Core(op) => op.fmt(formatter),
            Self::Glsl(op) => write!(formatter, "GLSL.std.450 {op}"),
            Self::OpenCl(op) => write!(formatter, "OpenCL.std {op}"),
        }
    }
}
