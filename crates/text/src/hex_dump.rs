//! Modules written out as hexadecimal text, as debuggers, logs and C arrays show them.

use std::fmt;

use spirv_kit_grammar::MAGIC;

/// Why text that starts like a hex dump is not one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HexDumpError {
    /// A value is not spelled like the first.
    BadValue {
        /// The line of the value, from 1.
        line: usize,
        /// The start of the value.
        found: String,
        /// What the first value led the reader to expect.
        expected: &'static str,
    },
    /// The bytes do not add up to whole words.
    PartialWord {
        /// How many bytes the dump holds.
        bytes: usize,
    },
}

impl fmt::Display for HexDumpError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadValue { line, found, expected } => {
                write!(formatter, "line {line} of the hex dump has `{found}` where {expected} should be")
            }
            Self::PartialWord { bytes } => {
                write!(formatter, "the hex dump holds {bytes} bytes, which is not a multiple of four")
            }
        }
    }
}

impl std::error::Error for HexDumpError {}

/// How the values of a dump are spelled. The first value, being the magic number or its start, tells.
#[derive(Clone, Copy)]
struct Style {
    has_prefix: bool,
    value_bytes: usize,
}

/// Reads a module from a list of hexadecimal words or bytes, or returns `None` if `text` does not
/// start with the magic number in that form.
///
/// Values are separated by white space or commas. Either all have a `0x` or `x` prefix, or none has;
/// then they keep their leading zeros and need no separator.
///
/// ```
/// let words = spirv_kit_text::parse_hex_dump(b"0x07230203, 0x10000, 0x0, 0x1, 0x0");
/// assert_eq!(words, Some(Ok(vec![0x0723_0203, 0x1_0000, 0, 1, 0])));
/// ```
pub fn parse_hex_dump(text: &[u8]) -> Option<Result<Vec<u32>, HexDumpError>> {
    let text = crate::without_bom(text);
    let is_separator = |byte: &u8| byte.is_ascii_whitespace() || matches!(byte, b',' | b'{' | b'}');
    let first = text.split(is_separator).find(|token| !token.is_empty())?;
    let style = Style::of(first)?;

    let mut bytes = Vec::with_capacity(text.len() / 2);
    for (index, line) in text.split(|&byte| byte == b'\n').enumerate() {
        for token in line.split(is_separator).filter(|token| !token.is_empty()) {
            if style.read(token, &mut bytes).is_none() {
                let found = crate::excerpt(token);
                return Some(Err(HexDumpError::BadValue { line: index + 1, found, expected: style.describe() }));
            }
        }
    }
    let (words, []) = bytes.as_chunks() else { return Some(Err(HexDumpError::PartialWord { bytes: bytes.len() })) };
    let decode = if bytes.starts_with(&MAGIC.to_be_bytes()) { u32::from_be_bytes } else { u32::from_le_bytes };
    Some(Ok(words.iter().copied().map(decode).collect()))
}

impl Style {
    fn of(first: &[u8]) -> Option<Self> {
        let has_prefix = strip_prefix(first).is_some();
        let digits = strip_prefix(first).unwrap_or(first);
        let value = value_of(&digits[..digits.len().min(8)])?;
        let [low, .., high] = MAGIC.to_le_bytes().map(u32::from);
        let value_bytes = match value {
            MAGIC => 4,
            _ if value == MAGIC.swap_bytes() && has_prefix => 4,
            _ if value == MAGIC.swap_bytes() => 1,
            _ if (value == low || value == high) && (has_prefix || digits.len() == 2) => 1,
            _ => return None,
        };
        Some(Self { has_prefix, value_bytes })
    }

    /// Appends the bytes of a token, those of each value from the most significant.
    fn read(self, token: &[u8], bytes: &mut Vec<u8>) -> Option<()> {
        let width = 2 * self.value_bytes;
        let digits = match self.has_prefix {
            true => strip_prefix(token).filter(|digits| (1..=width).contains(&digits.len()))?,
            false => token.len().is_multiple_of(width).then_some(token)?,
        };
        for value in digits.chunks(width) {
            bytes.extend_from_slice(&value_of(value)?.to_be_bytes()[4 - self.value_bytes..]);
        }
        Some(())
    }

    fn describe(self) -> &'static str {
        match (self.has_prefix, self.value_bytes) {
            (true, 1) => "a byte such as `0x2a`",
            (true, _) => "a word such as `0x0000002a`",
            (false, 1) => "a byte of two digits",
            (false, _) => "a word of eight digits",
        }
    }
}

fn strip_prefix(token: &[u8]) -> Option<&[u8]> {
    match token {
        [b'0', b'x' | b'X', digits @ ..] | [b'x' | b'X', digits @ ..] => Some(digits),
        _ => None,
    }
}

/// The value of up to eight hexadecimal digits.
fn value_of(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |value, &byte| Some(value << 4 | char::from(byte).to_digit(16)?))
}
