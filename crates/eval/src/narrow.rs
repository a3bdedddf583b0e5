//! Floats of 8 bits and fewer. SPIR-V converts and stores them, and has no arithmetic on them.
//!
//! The OCP specifications of 8-bit floating point and of microscaling formats define their bits.

use spirv_kit_ir::grammar::FPEncoding;

/// A floating-point format of at most 8 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum NarrowFormat {
    /// 8 bits, up to 448, with a NaN and no infinity.
    E4M3,
    /// 8 bits: the high half of an IEEE 754 binary16.
    E5M2,
    /// 6 bits, up to 28.
    E3M2,
    /// 6 bits, up to 7.5.
    E2M3,
    /// 4 bits, up to 6.
    E2M1,
    /// 8 bits: a power of two, or a NaN.
    E8M0,
    /// 8 bits: a two's complement number of sixty-fourths.
    MxInt8,
}

impl NarrowFormat {
    pub(crate) fn of(encoding: FPEncoding) -> Option<Self> {
        Some(match encoding {
            FPEncoding::Float8E4M3EXT => Self::E4M3,
            FPEncoding::Float8E5M2EXT => Self::E5M2,
            FPEncoding::Float6E3M2EXT => Self::E3M2,
            FPEncoding::Float6E2M3EXT => Self::E2M3,
            FPEncoding::Float4E2M1EXT => Self::E2M1,
            FPEncoding::Float8UnsignedE8M0EXT => Self::E8M0,
            FPEncoding::MXInt8EXT => Self::MxInt8,
            _ => return None,
        })
    }

    pub(crate) fn width(self) -> u32 {
        match self {
            Self::E4M3 | Self::E5M2 | Self::E8M0 | Self::MxInt8 => 8,
            Self::E3M2 | Self::E2M3 => 6,
            Self::E2M1 => 4,
        }
    }

    pub(crate) fn decode(self, bits: u64) -> f64 {
        let byte = bits as u8;
        let magnitude = byte & 0x7f;
        match self {
            Self::E4M3 if magnitude == 0x7f => f64::NAN,
            Self::E4M3 => binary_float(byte, 4, 3),
            Self::E5M2 if magnitude > 0x7c => f64::NAN,
            Self::E5M2 if magnitude == 0x7c => f64::INFINITY.copysign(byte.cast_signed().into()),
            Self::E5M2 => binary_float(byte, 5, 2),
            Self::E3M2 => binary_float(byte, 3, 2),
            Self::E2M3 => binary_float(byte, 2, 3),
            Self::E2M1 => binary_float(byte, 2, 1),
            Self::E8M0 if byte == 0xff => f64::NAN,
            Self::E8M0 => libm::ldexp(1.0, i32::from(byte) - 127),
            Self::MxInt8 => f64::from(byte.cast_signed()) / 64.0,
        }
    }

    /// The bits of the nearest number, with ties to even. `None` outside the format's finite range, where the result
    /// depends on a decoration or on the device.
    pub(crate) fn encode(self, number: f64) -> Option<u64> {
        let all = self.neighbours(number).map(|bits| (bits, self.decode(bits))).filter(|(_, value)| value.is_finite());
        let is_in_range =
            all.clone().any(|(_, value)| value <= number) && all.clone().any(|(_, value)| value >= number);
        let rank = |&(bits, value): &(u64, f64)| {
            // Distances are not negative, so their bits sort as they do. The sign picks among the two zeros.
            let distance = (value - number).abs().to_bits();
            (distance, bits & 1, value.is_sign_negative() != number.is_sign_negative())
        };
        all.min_by_key(rank).map(|(bits, _)| bits).filter(|_| is_in_range)
    }

    /// Some bits, among which are those of the numbers on either side of `number`.
    fn neighbours(self, number: f64) -> impl Iterator<Item = u64> + Clone {
        let count = 1u64 << self.width();
        let positive = if self == Self::E8M0 { count } else { count / 2 };
        // Positive numbers grow with their bits, so a binary search finds the last below the magnitude.
        let below = (0..positive.ilog2()).rev().fold(0, |bits, place| {
            let raised = bits | 1 << place;
            if self.decode(raised) < number.abs() { raised } else { bits }
        });
        // A negative number has its sign bit set, or is the two's complement.
        [below, below + 1]
            .into_iter()
            .flat_map(move |bits| [bits, bits | positive, count - bits])
            .map(move |bits| bits % count)
    }
}

/// The number in a sign bit, an exponent and a fraction, when the largest exponent is like any other.
fn binary_float(byte: u8, exponent_bits: u32, fraction_bits: u32) -> f64 {
    let fraction = byte & ((1 << fraction_bits) - 1);
    let biased_exponent = i32::from(byte >> fraction_bits & ((1 << exponent_bits) - 1));
    let is_negative = byte >> (exponent_bits + fraction_bits) & 1 == 1;
    let bias = (1 << (exponent_bits - 1)) - 1;
    let significand = fraction | u8::from(biased_exponent != 0) << fraction_bits;
    let magnitude = libm::ldexp(significand.into(), biased_exponent.max(1) - bias - fraction_bits as i32);
    if is_negative { -magnitude } else { magnitude }
}
