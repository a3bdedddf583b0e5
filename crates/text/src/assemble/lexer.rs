//! Splits assembly into tokens, with one token of lookahead.
//!
//! A token runs to the next white space, `;`, `,`, `(` or `)` that is neither quoted nor escaped; the
//! last three are tokens of their own. Line ends mean nothing, except that they end comments.

use std::ops::Range;

use spirv_kit_grammar::PaddedName;

/// A piece of the source. Only the token at the end of the source is empty.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) text: &'a [u8],
    pub(super) start: usize,
}

impl Token<'_> {
    pub(super) fn span(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// The token as a message shows it.
    pub(super) fn describe(self) -> String {
        if self.text.is_empty() { "the end of the text".into() } else { format!("`{}`", crate::excerpt(self.text)) }
    }

    #[inline]
    pub(super) fn is_opcode(self) -> bool {
        matches!(self.text, [b'O', b'p', b'A'..=b'Z', ..])
    }
}

pub(super) struct Lexer<'a> {
    source: &'a [u8],
    current: Token<'a>,
    /// Where the token after `current` starts.
    following: usize,
    /// Where the token before `current` ends.
    taken_end: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(source: &'a [u8]) -> Self {
        let current = Token { text: &[], start: 0 };
        let mut lexer = Self { source, current, following: skip_blanks(source, 0), taken_end: 0 };
        lexer.advance();
        lexer
    }

    /// Goes on with the token at `start`.
    pub(super) fn seek(&mut self, start: usize) {
        if start != self.current.start {
            self.following = start;
            self.advance();
        }
    }

    #[inline]
    pub(super) fn source(&self) -> &'a [u8] {
        self.source
    }

    /// A token with the source that follows it.
    #[inline]
    pub(super) fn padded(&self, token: Token<'_>) -> PaddedName<'a> {
        PaddedName::new(&self.source[token.start..], token.text.len())
    }

    #[inline]
    pub(super) fn peek(&self) -> Token<'a> {
        self.current
    }

    #[inline]
    pub(super) fn take(&mut self) -> Token<'a> {
        let taken = self.current;
        self.taken_end = taken.span().end;
        self.advance();
        taken
    }

    /// Takes `%name` and the `=` after it, if those come next.
    #[inline]
    pub(super) fn take_result(&mut self) -> Option<Token<'a>> {
        if !self.at_result() {
            return None;
        }
        self.following = skip_blanks(self.source, self.following + 1);
        Some(self.take())
    }

    #[inline]
    fn at_result(&self) -> bool {
        self.source.get(self.following) == Some(&b'=')
            && self.current.text.starts_with(b"%")
            && self.source.get(self.following + 1).is_none_or(|&byte| ends_token(byte))
    }

    fn advance(&mut self) {
        let start = self.following;
        let end = token_end(self.source, start);
        self.current = Token { text: &self.source[start..end], start };
        self.following = skip_blanks(self.source, end);
    }

    /// Where the last token taken ends.
    pub(super) fn taken_end(&self) -> usize {
        self.taken_end
    }

    pub(super) fn at_end(&self) -> bool {
        self.current.text.is_empty()
    }

    /// Whether no operand follows: the source ends, or goes on with `OpName` or `%name =`.
    #[inline]
    pub(super) fn at_boundary(&self) -> bool {
        match self.current.text {
            [] => true,
            [b'%', ..] => self.at_result(),
            _ => self.current.is_opcode(),
        }
    }
}

#[inline]
fn ends_token(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | b';' | b',' | b'(' | b')')
}

/// `byte` eight times over, to test eight bytes of text at once.
pub(super) const fn splat(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

#[inline]
fn eight_bytes(source: &[u8], at: usize) -> Option<u64> {
    source.get(at..)?.first_chunk().copied().map(u64::from_le_bytes)
}

/// Marks the first byte that is below `limit`, in its top bit; the marks of later bytes mean nothing.
#[inline]
fn first_below(bytes: u64, limit: u8) -> u64 {
    bytes.wrapping_sub(splat(limit)) & !bytes & splat(0x80)
}

#[inline]
pub(super) fn skip_blanks(source: &[u8], mut at: usize) -> usize {
    // Most tokens are followed by one space.
    if let Some(&[b' ', next]) = source.get(at..at + 2)
        && next > b' '
        && next != b';'
    {
        return at + 1;
    }
    loop {
        match source.get(at) {
            Some(b' ' | b'\t' | b'\n' | b'\r') => {
                at += 1;
                while let Some(bytes) = eight_bytes(source, at) {
                    let spaces = (bytes ^ splat(b' ')).trailing_zeros() as usize / 8;
                    at += spaces;
                    if spaces < 8 {
                        break;
                    }
                }
            }
            Some(b';') => at = memchr::memchr2(b'\n', b'\r', &source[at..]).map_or(source.len(), |length| at + length),
            _ => return at,
        }
    }
}

#[inline]
fn token_end(source: &[u8], start: usize) -> usize {
    // Eight bytes at a time, up to the first that may end the token or open a quote.
    let mut at = start;
    // A leading `%` is in the range of the bytes looked for, so it is turned into a letter.
    let mut sigil = u64::from(source.get(start) == Some(&b'%')) * 0x40;
    while let Some(bytes) = eight_bytes(source, at) {
        let bytes = bytes | std::mem::take(&mut sigil);
        let special =
            first_below(bytes, b',' + 1) | first_below(bytes ^ splat(b';'), 1) | first_below(bytes ^ splat(b'\\'), 1);
        if special != 0 {
            at += special.trailing_zeros() as usize / 8;
            if matches!(source[at], b' ' | b'\n') {
                return at;
            }
            break;
        }
        at += 8;
    }
    finish_token(source, start, at)
}

/// The end of the token at `start`, which is plain up to `at`.
fn finish_token(source: &[u8], start: usize, mut at: usize) -> usize {
    let mut quoted = false;
    while let Some(&byte) = source.get(at) {
        match byte {
            b'\\' => at += 1,
            b'"' => quoted = !quoted,
            _ if quoted => at += memchr::memchr2(b'"', b'\\', &source[at..]).unwrap_or(source.len() - at) - 1,
            _ if ends_token(byte) => return at.max(start + 1),
            _ => {}
        }
        at += 1;
    }
    source.len()
}
