//! Assembles numbers, strings and raw `!` words.

use super::Assembler;
use super::error::{Code, Mistake, Parsed};
use super::lexer::Token;
use crate::number::{NumberError, NumberType};

impl Assembler<'_> {
    #[inline]
    pub(super) fn number(&mut self, token: Token<'_>, ty: NumberType) -> Parsed {
        let bits = ty.parse(token.text).map_err(|error| bad_number(token, ty, error))?;
        self.words.push(bits as u32);
        if ty.word_count() > 1 {
            self.words.push((bits >> 32) as u32);
        }
        Ok(())
    }

    /// Assembles a quoted string, in which a backslash stands for the byte after it.
    pub(super) fn string(&mut self, token: Token<'_>) -> Parsed {
        let [b'"', content @ .., b'"'] = token.text else { return Err(bad_string(token)) };
        let mut unescaped = Vec::new();
        let mut rest = content;
        while let Some(backslash) = memchr::memchr(b'\\', rest) {
            let &escaped = rest.get(backslash + 1).ok_or_else(|| bad_string(token))?;
            unescaped.extend_from_slice(&rest[..backslash]);
            unescaped.push(escaped);
            rest = &rest[backslash + 2..];
        }
        if !unescaped.is_empty() {
            unescaped.extend_from_slice(rest);
            rest = &unescaped;
        }
        self.string_words(rest);
        Ok(())
    }

    /// Packs the bytes of a string into words, with its terminator.
    #[inline]
    pub(super) fn string_words(&mut self, content: &[u8]) {
        let (whole_words, tail) = content.as_chunks();
        self.words.extend(whole_words.iter().copied().map(u32::from_le_bytes));
        self.words.push(tail.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)));
    }

    /// Assembles `!N`, the word N.
    pub(super) fn immediate(&mut self, token: Token<'_>) -> Parsed {
        let digits = &token.text[1..];
        let word = if digits == b"-0" { Ok(0) } else { NumberType::U32.parse(digits) };
        self.words.push(word.map_err(|_| Code::Literal.expected("an unsigned 32-bit word after `!`", token))? as u32);
        Ok(())
    }

    /// Assembles the rest of an instruction without the grammar.
    pub(super) fn raw_operands(&mut self) -> Parsed {
        while !self.lexer.at_boundary() {
            self.raw_operand()?;
        }
        Ok(())
    }

    /// Assembles an operand whose spelling alone gives its words.
    pub(super) fn raw_operand(&mut self) -> Parsed {
        let token = self.lexer.take();
        match token.text {
            [b'!', ..] => self.immediate(token),
            [b'%', ..] => self.id(token),
            [b'"', ..] => self.string(token),
            [b'0'..=b'9' | b'+' | b'-' | b'.', ..] if token.text.contains(&b'.') => self.number(token, NumberType::F32),
            [b'-', ..] => self.number(token, NumberType::I32),
            [b'0'..=b'9' | b'+', ..] => self.number(token, NumberType::U32),
            _ => Err(Code::Syntax
                .expected("a number, a string or an id", token)
                .help("after a `!` word or `OpUnknown`, the grammar gives no meaning to the rest of the instruction")),
        }
    }
}

#[cold]
fn bad_number(token: Token<'_>, ty: NumberType, error: NumberError) -> Box<Mistake> {
    let literal = token.describe();
    let at_token = |message| Code::Literal.at(token.span(), message);
    match (error, ty) {
        (NumberError::Malformed, NumberType::Float { .. }) => Code::Literal
            .expected("a float", token)
            .help("write it as `1.5`, `15e-1` or `0x1.8p+0`; the 32-bit infinity is `0x1p+128`"),
        (NumberError::Malformed, NumberType::Int { .. }) => Code::Literal.expected("an integer", token),
        (NumberError::Negative, _) => at_token(format!("{literal} has a minus sign, but its type is {ty}")),
        (NumberError::OutOfRange, _) => at_token(format!("{literal} is outside the range of its type, {ty}")),
        (NumberError::Inexact, _) => at_token(format!("{literal} is not one of the values of its type, {ty}")),
        (NumberError::UnsupportedType, _) => {
            at_token(format!("the type {ty} has no literals")).help("give the words themselves, as in `!0x2a`")
        }
    }
}

#[cold]
fn bad_string(token: Token<'_>) -> Box<Mistake> {
    if !token.text.starts_with(b"\"") {
        return Code::Literal.expected("a string in double quotes", token);
    }
    Code::Literal.at(token.span(), "this string does not end with a closing quote")
}
