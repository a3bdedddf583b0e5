//! Scalar types, and the meaning of their bits.

use spirv_kit_ir::grammar::FPEncoding;
use spirv_kit_ir::{Id, Module, Type};

use crate::NarrowFormat;

const F64_BIAS: u64 = 1023;
const F64_FRACTION: u32 = 52;

/// A binary floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FloatFormat {
    /// IEEE 754 binary16.
    F16,
    /// The high half of a binary32.
    BFloat16,
    /// IEEE 754 binary32.
    F32,
    /// IEEE 754 binary64.
    F64,
}

impl FloatFormat {
    /// The bits of the exponent and of the fraction.
    #[inline]
    fn fields(self) -> (u32, u32) {
        match self {
            Self::F16 => (5, 10),
            Self::BFloat16 => (8, 7),
            Self::F32 => (8, 23),
            Self::F64 => (11, 52),
        }
    }

    /// The distance from 1 to the next number.
    pub fn epsilon(self) -> f64 {
        libm::ldexp(1.0, -(self.fields().1 as i32))
    }

    /// The least positive number that is not subnormal.
    pub fn least_normal(self) -> f64 {
        libm::ldexp(1.0, self.least_exponent())
    }

    fn least_exponent(self) -> i32 {
        2 - (1 << (self.fields().0 - 1))
    }

    fn infinity(self) -> u64 {
        let (exponent, fraction) = self.fields();
        ((1 << exponent) - 1) << fraction
    }

    pub(crate) fn sign_bit(self) -> u64 {
        let (exponent, fraction) = self.fields();
        1 << (exponent + fraction)
    }

    #[inline]
    pub(crate) fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::BFloat16 => f32::from_bits((bits as u32) << 16).into(),
            Self::F16 => {
                let exponent = bits >> 10 & 31;
                let fraction = bits & 1023;
                let magnitude = match exponent {
                    0 => fraction as f64 / f64::from(1 << 24),
                    31 if fraction == 0 => f64::INFINITY,
                    31 => f64::NAN,
                    _ => f64::from_bits((exponent + F64_BIAS - 15) << F64_FRACTION | fraction << (F64_FRACTION - 10)),
                };
                if bits & self.sign_bit() == 0 { magnitude } else { -magnitude }
            }
        }
    }

    #[inline]
    pub(crate) fn encode(self, number: f64) -> u64 {
        let fraction = self.fields().1;
        match self {
            _ if number.is_nan() => self.infinity() | 1 << (fraction - 1),
            Self::F64 => number.to_bits(),
            Self::F32 => (number as f32).to_bits().into(),
            // Going through `f32` would round twice. A carry out of the fraction raises the exponent, as it should.
            Self::F16 | Self::BFloat16 => {
                let bits = number.abs().to_bits();
                // The exponent field of an `f64` at which this format's own field would be zero.
                let zero_exponent = F64_BIAS - 1 - u64::from(self.least_exponent().unsigned_abs());
                let magnitude = if bits >> F64_FRACTION > zero_exponent {
                    let dropped = F64_FRACTION - fraction;
                    let just_under_half = (1 << (dropped - 1)) - 1;
                    ((bits + just_under_half + (bits >> dropped & 1)) >> dropped) - (zero_exponent << fraction)
                } else {
                    libm::ldexp(number.abs(), fraction as i32 - self.least_exponent()).round_ties_even() as u64
                };
                magnitude.min(self.infinity()) | if number.is_sign_negative() { self.sign_bit() } else { 0 }
            }
        }
    }

    /// The nearest number of this format.
    #[inline]
    pub(crate) fn round(self, number: f64) -> f64 {
        self.decode(self.encode(number))
    }
}

/// The type of a component. Integers have no sign: the operation says how to read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Scalar {
    /// 0 or 1.
    Bool,
    /// An integer of this many bits, from 1 to 64.
    Int(u8),
    /// A float.
    Float(FloatFormat),
    /// A float that can only be converted and stored.
    Narrow(NarrowFormat),
}

impl Scalar {
    /// What a scalar type's id means.
    #[inline]
    pub fn of(module: &Module, ty: Id) -> Option<Self> {
        Some(match module.ty(ty) {
            Type::Bool => Self::Bool,
            Type::Int { width: width @ 1..=64, .. } => Self::Int(width as u8),
            Type::Float { width: 16, encoding: None, .. } => Self::Float(FloatFormat::F16),
            Type::Float { width: 32, encoding: None, .. } => Self::Float(FloatFormat::F32),
            Type::Float { width: 64, encoding: None, .. } => Self::Float(FloatFormat::F64),
            Type::Float { width: 16, encoding: Some(FPEncoding::BFloat16KHR), .. } => {
                Self::Float(FloatFormat::BFloat16)
            }
            Type::Float { width, encoding: Some(encoding), .. } => {
                Self::Narrow(NarrowFormat::of(encoding).filter(|format| format.width() == width)?)
            }
            _ => return None,
        })
    }

    /// The number of bits; 1 for a Boolean.
    #[inline]
    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int(width) => width.into(),
            Self::Float(format) => format.sign_bit().ilog2() + 1,
            Self::Narrow(format) => format.width(),
        }
    }

    /// All of its bits, set.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width().clamp(1, 64))
    }

    /// Its bits as a two's complement integer.
    #[inline]
    pub fn to_i64(self, bits: u64) -> i64 {
        let spare = self.mask().leading_zeros();
        (bits << spare) as i64 >> spare
    }

    /// The number that a float's bits stand for; `None` for other types.
    #[inline]
    pub fn to_f64(self, bits: u64) -> Option<f64> {
        match self {
            Self::Float(format) => Some(format.decode(bits)),
            Self::Narrow(format) => Some(format.decode(bits)),
            _ => None,
        }
    }

    /// The bits of the nearest float; `None` for other types, and outside the range of a narrow float.
    #[inline]
    pub fn nearest_bits(self, number: f64) -> Option<u64> {
        match self {
            Self::Float(format) => Some(format.encode(number)),
            Self::Narrow(format) => format.encode(number),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn format(self) -> Option<FloatFormat> {
        if let Self::Float(format) = self { Some(format) } else { None }
    }

    #[inline]
    pub(crate) fn integer(self) -> Option<Self> {
        matches!(self, Self::Int(_)).then_some(self)
    }
}
