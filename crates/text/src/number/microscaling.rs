//! Literals of the two microscaling types that are not laid out as sign, exponent and fraction.
//!
//! Both take only numbers that they hold exactly. The OCP Microscaling Formats specification 1.0 defines them.

use super::NumberError;
use super::float::FloatFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ExactFormat {
    /// E8M0: a power of two, without a sign or a zero. Its NaN is spelt `0x1p+128`, as if it were the next power.
    Scale,
    /// MXINT8: a two's complement byte that counts sixty-fourths.
    FixedPoint,
}

impl ExactFormat {
    pub(super) const WIDTH: u32 = 8;

    fn value_of(self, byte: u8) -> f64 {
        match self {
            // A double's exponent has the bias 1023, and this one 127.
            Self::Scale => f64::from_bits((u64::from(byte) + 1023 - 127) << 52),
            Self::FixedPoint => f64::from(byte.cast_signed()) / 64.0,
        }
    }

    pub(super) fn parse(self, text: &[u8]) -> Result<u64, NumberError> {
        let number = f64::from_bits(FloatFormat::DOUBLE.parse(text)?);
        (0..=u8::MAX).find(|&byte| self.value_of(byte) == number).map(u64::from).ok_or(NumberError::Inexact)
    }

    pub(super) fn write(self, out: &mut Vec<u8>, bits: u64) {
        FloatFormat::DOUBLE.write_hexadecimal(out, self.value_of(bits as u8).to_bits());
    }
}
