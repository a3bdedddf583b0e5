//! Integer literals, spelled as in C: decimal, `0x` hexadecimal, or octal after a leading zero.

use super::NumberError;

/// The value of an integer that has no sign.
#[inline]
pub(crate) fn parse_magnitude(text: &[u8]) -> Result<u64, NumberError> {
    let (radix, digits) = match text {
        [] | [b'0', b'x' | b'X'] => return Err(NumberError::Malformed),
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', digits @ ..] => (8, digits),
        digits => (10, digits),
    };
    digits.iter().try_fold(0u64, |value, &byte| {
        let digit = char::from(byte).to_digit(radix).ok_or(NumberError::Malformed)?;
        let shifted = value.checked_mul(radix.into());
        shifted.and_then(|value| value.checked_add(digit.into())).ok_or(NumberError::OutOfRange)
    })
}

#[inline]
pub(super) fn parse(text: &[u8], width: u32, signed: bool) -> Result<u64, NumberError> {
    if width > 64 {
        return Err(NumberError::UnsupportedType);
    }
    let (negative, digits) = match text {
        [b'-', digits @ ..] => (true, digits),
        [b'+', digits @ ..] => (false, digits),
        digits => (false, digits),
    };
    let magnitude = parse_magnitude(digits)?;
    if negative && !signed {
        return Err(NumberError::Negative);
    }
    let mask = u64::MAX.checked_shr(64 - width).unwrap_or(0);
    let sign_bit = if signed { mask ^ (mask >> 1) } else { 0 };
    // Bare hexadecimal gives a bit pattern, so it may set the sign bit.
    let is_pattern = matches!(text, [b'0', b'x' | b'X', ..]);
    match (negative, is_pattern) {
        (true, _) if magnitude <= sign_bit => Ok(magnitude.wrapping_neg()),
        (false, _) if magnitude <= mask & !sign_bit => Ok(magnitude),
        (false, true) if magnitude <= mask => Ok(magnitude | !mask),
        _ => Err(NumberError::OutOfRange),
    }
}

#[inline]
pub(crate) fn write_integer(out: &mut Vec<u8>, value: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}
