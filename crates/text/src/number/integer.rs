//! Integer literals, spelled as in C: decimal, `0x` hexadecimal, or octal after a leading zero.

use spirv_kit_grammar::PaddedName;

use super::NumberError;

/// Whether a number is negative, and its text without the sign.
#[inline]
pub(super) fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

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
    let (negative, digits) = split_sign(text);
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

/// As [`write_integer`], but without a loop or a call for the small numbers that fill a module.
#[inline(always)]
pub(crate) fn write_word(out: &mut Vec<u8>, word: u32) {
    if word >= 100_000_000 {
        return write_integer(out, word);
    }
    // Splits the number into halves, pairs and digits, all the parts of a step with one multiplication.
    let halves = u64::from(word / 10_000) | u64::from(word % 10_000) << 32;
    let hundreds = ((halves * 10_486) >> 20) & 0x7f_0000_007f;
    let pairs = hundreds | (halves - 100 * hundreds) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    let digits = tens | (pairs - 10 * tens) << 8;
    let leading_zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    let text = (digits | u64::from_ne_bytes([b'0'; 8])) >> (8 * leading_zeros);
    push_start(out, &text.to_le_bytes(), 8 - leading_zeros);
}

/// Appends the first `length` bytes of `block` with a copy of fixed size.
#[inline(always)]
pub(crate) fn push_start<const SIZE: usize>(out: &mut Vec<u8>, block: &[u8; SIZE], length: usize) {
    let end = out.len() + length;
    out.extend_from_slice(block);
    out.truncate(end);
}

/// Appends a name, with a copy of fixed size if it can.
#[inline(always)]
pub(crate) fn push_name(out: &mut Vec<u8>, name: PaddedName<'_>) {
    match name.block() {
        Some(block) => push_start(out, block, name.length()),
        None => out.extend_from_slice(name.text()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_are_written_in_decimal() {
        let every_half = (0..10_000).flat_map(|half| [half, half * 10_000, half * 10_001]);
        for word in every_half.chain([100_000_000, u32::MAX]) {
            let mut out = Vec::new();
            super::write_word(&mut out, word);
            assert_eq!(out, word.to_string().as_bytes());
        }
    }
}
