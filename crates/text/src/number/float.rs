//! Float literals of every width and encoding, in decimal and in C's hexadecimal form.
//!
//! The hexadecimal form treats the largest exponent like any other, which gives infinities and NaNs
//! an exact spelling: `0x1p+128` is a 32-bit infinity, and `0x1.8p+128` a quiet NaN.

use std::io::Write;

use spirv_kit_grammar::FPEncoding;

use super::integer::split_sign;
use super::{NumberError, write_integer, write_word};

/// The layout of a binary float: a sign bit, an exponent and a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FloatFormat {
    exponent_bits: u32,
    fraction_bits: u32,
}

/// The number `significand * 2^exponent`.
#[derive(Clone, Copy)]
struct Binary {
    significand: u64,
    exponent: i64,
}

impl FloatFormat {
    pub(super) const DOUBLE: Self = Self { exponent_bits: 11, fraction_bits: 52 };
    const SINGLE: Self = Self { exponent_bits: 8, fraction_bits: 23 };
    const HALF: Self = Self { exponent_bits: 5, fraction_bits: 10 };
    const BFLOAT16: Self = Self { exponent_bits: 8, fraction_bits: 7 };
    const E5M2: Self = Self { exponent_bits: 5, fraction_bits: 2 };
    const E4M3: Self = Self { exponent_bits: 4, fraction_bits: 3 };
    const E3M2: Self = Self { exponent_bits: 3, fraction_bits: 2 };
    const E2M3: Self = Self { exponent_bits: 2, fraction_bits: 3 };
    const E2M1: Self = Self { exponent_bits: 2, fraction_bits: 1 };

    pub(crate) fn of(width: u32, encoding: Option<FPEncoding>) -> Option<Self> {
        match (encoding, width) {
            (Some(FPEncoding::BFloat16KHR), _) => Some(Self::BFLOAT16),
            (Some(FPEncoding::Float8E4M3EXT), _) => Some(Self::E4M3),
            (Some(FPEncoding::Float8E5M2EXT), _) => Some(Self::E5M2),
            (Some(FPEncoding::Float6E3M2EXT), _) => Some(Self::E3M2),
            (Some(FPEncoding::Float6E2M3EXT), _) => Some(Self::E2M3),
            (Some(FPEncoding::Float4E2M1EXT), _) => Some(Self::E2M1),
            (None, 16) => Some(Self::HALF),
            (None, 32) => Some(Self::SINGLE),
            (None, 64) => Some(Self::DOUBLE),
            _ => None,
        }
    }

    pub(crate) fn width(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    /// The largest exponent with an empty fraction.
    fn infinity(self) -> u64 {
        self.sign_bit() - (1 << self.fraction_bits)
    }

    /// The greatest number of a format that has no infinity, and uses its largest exponent for numbers.
    fn finite_limit(self) -> Option<f32> {
        match self {
            Self::E4M3 => Some(448.0),
            Self::E3M2 => Some(28.0),
            Self::E2M3 => Some(7.5),
            Self::E2M1 => Some(6.0),
            _ => None,
        }
    }

    /// The magnitude that `bits` hold.
    fn decode(self, bits: u64) -> Binary {
        let biased = (bits & self.infinity()) >> self.fraction_bits;
        let fraction = bits & ((1 << self.fraction_bits) - 1);
        Binary {
            significand: fraction | u64::from(biased != 0) << self.fraction_bits,
            exponent: biased.max(1) as i64 - self.bias() - i64::from(self.fraction_bits),
        }
    }

    /// The bits of a magnitude, rounded toward zero; `None` if no exponent is large enough.
    fn encode(self, value: Binary) -> Option<u64> {
        let Some(top_bit) = value.significand.checked_ilog2() else { return Some(0) };
        let biased = value.exponent + i64::from(top_bit) + self.bias();
        if biased >= 1 << self.exponent_bits {
            return None;
        }
        let subnormal_shift = (1 - biased).clamp(0, 64) as u32;
        let aligned = value.significand << (63 - top_bit) >> (63 - self.fraction_bits);
        // The leading bit of a normal number carries into the exponent field.
        Some(aligned.checked_shr(subnormal_shift).unwrap_or(0) + ((biased.max(1) as u64 - 1) << self.fraction_bits))
    }

    pub(super) fn parse(self, text: &[u8]) -> Result<u64, NumberError> {
        let (negative, text) = split_sign(text);
        let magnitude = match text {
            [b'0', b'x' | b'X', digits @ ..] => {
                let value = parse_hexadecimal(digits).ok_or(NumberError::Malformed)?;
                let overflow = self.finite_limit().is_none().then(|| self.infinity());
                self.encode(value).or(overflow).ok_or(NumberError::OutOfRange)?
            }
            [b'0'..=b'9' | b'.', ..] => self.parse_decimal(text)?,
            _ => return Err(NumberError::Malformed),
        };
        Ok(if negative { magnitude | self.sign_bit() } else { magnitude })
    }

    /// Rounds to the nearest 32-bit or 64-bit float, and from there toward zero for a narrower one.
    fn parse_decimal(self, text: &[u8]) -> Result<u64, NumberError> {
        let text = std::str::from_utf8(text).map_err(|_| NumberError::Malformed)?;
        let bits = if self == Self::DOUBLE {
            Some(text.parse::<f64>().map_err(|_| NumberError::Malformed)?.to_bits())
        } else {
            let value = text.parse::<f32>().map_err(|_| NumberError::Malformed)?;
            let bits = self.encode(Self::SINGLE.decode(value.to_bits().into()));
            if let Some(limit) = self.finite_limit() {
                return bits.filter(|_| value <= limit).ok_or(NumberError::OutOfRange);
            }
            bits
        };
        bits.filter(|&bits| bits < self.infinity()).ok_or(NumberError::OutOfRange)
    }

    /// Spells `bits` so that parsing gives them back: in decimal for zero and normal numbers of 32
    /// and 64 bits, and in hexadecimal for everything else.
    pub(super) fn write(self, out: &mut Vec<u8>, bits: u64) {
        if bits & self.sign_bit() != 0 {
            out.push(b'-');
        }
        let magnitude = bits & (self.sign_bit() - 1);
        let is_plain = magnitude == 0 || (1 << self.fraction_bits..self.infinity()).contains(&magnitude);
        // 9 and 17 digits are the fewest that tell all numbers of these formats apart.
        match self {
            Self::SINGLE if is_plain => write_decimal(out, f32::from_bits(magnitude as u32).into(), 9),
            Self::DOUBLE if is_plain => write_decimal(out, f64::from_bits(magnitude), 17),
            _ => write_hexadecimal(out, self.decode(magnitude)),
        }
    }

    /// Spells `bits` in hexadecimal, whatever they hold.
    pub(super) fn write_hexadecimal(self, out: &mut Vec<u8>, bits: u64) {
        if bits & self.sign_bit() != 0 {
            out.push(b'-');
        }
        write_hexadecimal(out, self.decode(bits));
    }
}

/// Parses what follows `0x`. Digits beyond the precision of any format are dropped.
fn parse_hexadecimal(text: &[u8]) -> Option<Binary> {
    let (digits, power) = text.split_at(memchr::memchr(b'p', text)?);
    let mut value = Binary { significand: 0, exponent: 0 };
    let mut in_fraction = false;
    for &byte in digits {
        if byte == b'.' && !in_fraction {
            in_fraction = true;
            continue;
        }
        let digit = char::from(byte).to_digit(16)?;
        if value.significand >> 60 == 0 {
            value.significand = value.significand << 4 | u64::from(digit);
        } else {
            value.exponent += 4;
        }
        if in_fraction {
            value.exponent -= 4;
        }
    }
    let (negative, power) = split_sign(&power[1..]);
    if power.is_empty() {
        return None;
    }
    let power = power.iter().try_fold(0i64, |power, &byte| {
        Some((power * 10 + i64::from(char::from(byte).to_digit(10)?)).min(i32::MAX.into()))
    })?;
    value.exponent += if negative { -power } else { power };
    Some(value)
}

fn write_hexadecimal(out: &mut Vec<u8>, value: Binary) {
    let Some(top_bit) = value.significand.checked_ilog2() else { return out.extend_from_slice(b"0x0p+0") };
    let mut fraction = value.significand << (63 - top_bit) << 1;
    out.extend_from_slice(if fraction == 0 { b"0x1" } else { b"0x1." });
    while fraction != 0 {
        out.push(b"0123456789abcdef"[(fraction >> 60) as usize]);
        fraction <<= 4;
    }
    let exponent = value.exponent + i64::from(top_bit);
    out.extend_from_slice(if exponent < 0 { b"p" } else { b"p+" });
    write_integer(out, exponent);
}

/// Spells a magnitude as C's `%.{precision}g` does.
fn write_decimal(out: &mut Vec<u8>, value: f64, precision: u32) {
    let whole = value as u32;
    if f64::from(whole) == value && whole < 1_000_000_000 {
        return write_word(out, whole);
    }
    let whole = value as u64;
    if whole as f64 == value && u128::from(whole) < POWERS_OF_TEN[precision as usize] {
        return write_integer(out, whole);
    }
    let (digits, exponent) = round_quickly(value, precision).unwrap_or_else(|| round_slowly(value, precision));
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(digits).as_bytes();
    let is_scientific = !(-4..precision as i32).contains(&exponent);
    let whole_digits = if is_scientific { 1 } else { (exponent + 1).max(0) as usize };
    let (whole, fraction) = digits.split_at(whole_digits);
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if let Some(last) = fraction.iter().rposition(|&digit| digit != b'0') {
        let leading_zeros = if whole.is_empty() { (-exponent - 1) as usize } else { 0 };
        out.extend_from_slice(&b".000"[..=leading_zeros]);
        out.extend_from_slice(&fraction[..=last]);
    }
    if is_scientific {
        out.extend_from_slice(if exponent < 0 { b"e-" } else { b"e+" });
        if exponent.abs() < 10 {
            out.push(b'0');
        }
        write_integer(out, exponent.abs());
    }
}

/// The first `precision` decimal digits of a positive number, and the power of ten of the first.
/// Exact, but only for numbers of everyday size, whose scaled value fits 128 bits.
fn round_quickly(value: f64, precision: u32) -> Option<(u64, i32)> {
    let binary = FloatFormat::DOUBLE.decode(value.to_bits());
    let shift = u32::try_from(-binary.exponent).ok().filter(|shift| (1..128).contains(shift))?;
    // The product is the logarithm of the leading bit, so the number has this power of ten or the next.
    let estimate = ((f64::MANTISSA_DIGITS as i32 - 1 - shift as i32) * 1233) >> 12;
    let least = POWERS_OF_TEN[precision as usize - 1];
    (estimate..estimate + 2).find_map(|exponent| {
        let scale = POWERS_OF_TEN.get(usize::try_from(precision as i32 - 1 - exponent).ok()?)?;
        let scaled = scale.checked_mul(binary.significand.into())?;
        let digits = scaled >> shift;
        let remainder = scaled & ((1 << shift) - 1);
        // Ties go to the even digit.
        let rounded = digits + u128::from(remainder + (digits & 1) > 1 << (shift - 1));
        // Rounding up can add a digit.
        (digits >= least && rounded < 10 * least).then_some((rounded as u64, exponent))
    })
}

/// Higher powers would overflow when they scale a significand.
static POWERS_OF_TEN: [u128; 23] = {
    let mut powers = [1; _];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = 10 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

/// As [`round_quickly`], for any finite number.
#[cold]
fn round_slowly(value: f64, precision: u32) -> (u64, i32) {
    let mut text = Vec::new();
    write!(text, "{value:.*e}", precision as usize - 1).expect("writing to memory cannot fail");
    let (digits, power) = text.split_at(precision as usize + 1);
    let value_of = |text: &[u8]| {
        text.iter().filter(|byte| byte.is_ascii_digit()).fold(0, |value, digit| value * 10 + u64::from(digit - b'0'))
    };
    (value_of(digits), if power.contains(&b'-') { -(value_of(power) as i32) } else { value_of(power) as i32 })
}
