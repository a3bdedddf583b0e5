//! Modules written out as hexadecimal text, as debuggers, logs and C arrays show them.

use std::fmt;

use spirv_kit_diagnostic::{Diagnose, Diagnostic, line_starts};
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
    /// The text ends inside the braces of an array.
    Unclosed,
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
            Self::Unclosed => formatter.write_str("the hex dump ends before the `}` of its array"),
        }
    }
}

impl std::error::Error for HexDumpError {}

impl From<HexDumpError> for Diagnostic {
    fn from(error: HexDumpError) -> Self {
        Self::error("hex-dump", error.to_string())
    }
}

impl Diagnose for HexDumpError {}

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
/// then they keep their leading zeros and need no separator. The list may be a C or C++ array with its declaration and
/// comments, as `glslang -x`, `glslang --vn`, `glslc -mfmt=c` and `xxd -i` write it.
///
/// ```
/// let words = spirv_kit_text::parse_hex_dump(b"0x07230203, 0x10000, 0x0, 0x1, 0x0");
/// assert_eq!(words, Some(Ok(vec![0x0723_0203, 0x1_0000, 0, 1, 0])));
/// ```
pub fn parse_hex_dump(text: &[u8]) -> Option<Result<Vec<u32>, HexDumpError>> {
    let text = crate::without_bom(text);
    let mut tokens = Tokens { text, at: 0 };
    let mut open_braces = usize::from(tokens.skip_declaration());
    let style = Style::of(tokens.clone().find(|&token| token != b"{")?)?;
    let refuse = |token: &[u8], tokens: &Tokens<'_>, expected| {
        let line = line_starts(text).take_while(|&start| start < tokens.at).count();
        Some(Err(HexDumpError::BadValue { line, found: crate::excerpt(token), expected }))
    };

    let mut bytes = Vec::with_capacity(text.len() / 2);
    let mut previous: &[u8] = b"";
    while let Some(token) = tokens.next() {
        match token {
            b"{" => open_braces += 1,
            b"}" => open_braces = open_braces.saturating_sub(1),
            b";" if previous == b"}" => break,
            _ if style.read(token, &mut bytes).is_some() => {}
            _ => return refuse(token, &tokens, style.describe()),
        }
        previous = token;
    }
    if open_braces > 0 {
        return Some(Err(HexDumpError::Unclosed));
    }
    // The array's length may be declared after it. Another array would be another module.
    if let Some(brace) = tokens.find(|&token| token == b"{") {
        return refuse(brace, &tokens, "the end of the one module");
    }
    let (words, []) = bytes.as_chunks() else { return Some(Err(HexDumpError::PartialWord { bytes: bytes.len() })) };
    let decode = if bytes.starts_with(&MAGIC.to_be_bytes()) { u32::from_be_bytes } else { u32::from_le_bytes };
    Some(Ok(words.iter().copied().map(decode).collect()))
}

/// Words, braces and semicolons, without the commas and comments between them.
#[derive(Clone)]
struct Tokens<'t> {
    text: &'t [u8],
    /// Where the last token ends.
    at: usize,
}

impl<'t> Iterator for Tokens<'t> {
    type Item = &'t [u8];

    fn next(&mut self) -> Option<&'t [u8]> {
        let is_separator = |byte: &u8| byte.is_ascii_whitespace() || *byte == b',';
        loop {
            let rest = &self.text[self.at..];
            let line_length = || memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            let ends_word = |byte: &u8| is_separator(byte) || b"{};/".contains(byte);
            let (length, is_token) = match rest {
                [] => return None,
                [b'/', b'/', ..] => (line_length(), false),
                [b'/', b'*', inside @ ..] => match memchr::memmem::find(inside, b"*/") {
                    Some(length) => (length + b"/**/".len(), false),
                    None => (rest.len(), true),
                },
                [first, ..] if is_separator(first) => (1, false),
                [b'#', ..] => (line_length(), true),
                _ => (rest.iter().position(ends_word).unwrap_or(rest.len()).max(1), true),
            };
            self.at += length;
            if is_token {
                return Some(&rest[..length]);
            }
        }
    }
}

impl Tokens<'_> {
    /// Moves past the `#` lines and the `const uint32_t name[] = {` that the text starts with, if it does.
    fn skip_declaration(&mut self) -> bool {
        let is_declarative = |byte: &u8| byte.is_ascii_alphanumeric() || b"_[]()<>:*=".contains(byte);
        let is_part =
            |token: &[u8]| token.starts_with(b"#") || token.iter().all(is_declarative) && Style::of(token).is_none();
        let mut ahead = self.clone();
        let has_declaration = ahead.find(|token| !is_part(token)).is_some_and(|token| token == b"{");
        if has_declaration {
            *self = ahead;
        }
        has_declaration
    }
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
            // Without prefixes, `03022307` is the bytes of a little-endian file run together.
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
    // C may mark a number as unsigned.
    let token = token.strip_suffix(b"u").or(token.strip_suffix(b"U")).unwrap_or(token);
    match token {
        [b'0', b'x' | b'X', digits @ ..] | [b'x' | b'X', digits @ ..] => Some(digits),
        _ => None,
    }
}

/// The value of up to eight hexadecimal digits.
fn value_of(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |value, &byte| Some(value << 4 | char::from(byte).to_digit(16)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_arrays_that_compilers_write_are_read_with_any_line_end() {
        let dumps = [
            "\t// 1116.6.0\n\t0x07230203,\n\t0x00010000\n",
            "\t// 1116.6.0\n\t #pragma once\nconst uint32_t shader[] = {\n\t0x07230203,0x00010000\n};\n",
            "{0x07230203,\n0x00010000}\n",
            "unsigned char a_spv[] = {\n  0x03, 0x02, 0x23, 0x07,\n 0x00, 0x00, 0x01, 0x00\n};\nunsigned int a_spv_len = 8;\n",
            "#include <array>\nconstexpr std::array<uint32_t, 2> code{0x07230203u,/* 0x1, */0x10000U};// end",
        ];
        for dump in dumps {
            for line_end in ["\n", "\r\n", "\r"] {
                let words = parse_hex_dump(dump.replace('\n', line_end).as_bytes());
                assert_eq!(words, Some(Ok(vec![MAGIC, 0x1_0000])), "{dump}");
            }
        }
    }

    #[test]
    fn a_dump_that_is_not_one_whole_module_is_refused() {
        let refusal = |dump: &str| parse_hex_dump(dump.as_bytes()).unwrap().unwrap_err().to_string();
        assert!(refusal("int a[] = {0x07230203, 0x1").contains("ends before"));
        assert!(refusal("int a[] = {0x07230203};\rint b[] = {0x07230203};").starts_with("line 2 "));
        assert!(refusal("{0x07230203,\r\n#if A\r\n0x1\r\n#endif\r\n}").starts_with("line 2 "));
        assert!(refusal("0x07230203; 0x1").contains("`;`"));
        assert!(refusal("0x07230203 /* 0x1").contains("`/*"));
    }

    #[test]
    fn other_text_is_no_dump() {
        for text in ["; {0x07230203}", "OpName %1 \"{0x07230203}\"", "#version 450\nvoid main() { x = 3; }", ""] {
            assert_eq!(parse_hex_dump(text.as_bytes()), None, "{text}");
        }
    }
}
