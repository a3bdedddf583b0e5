//! A shortcut for *plain* instructions: correct ones, in the usual spellings. Nearly all of a disassembly is such.
//!
//! It reports no mistakes. At the first doubt it gives up on an instruction, and [`Assembler::instruction`] starts that
//! one again. The ids that have been numbered by then are those which would have been numbered first anyway.

use spirv_kit_grammar::{Category, Op, OperandInfo, OperandKind, PaddedName, Quantifier};

use super::cursor::Cursor;
use super::instruction::MAX_WORDS;
use super::lexer::Token;
use super::{Assembler, Definition};
use crate::number::NumberType;

/// SPIR-V 1.0 has every opcode up to this one, so their version needs no check.
const LAST_OF_FIRST_VERSION: Op = Op::ImageSparseRead;

impl<'a> Assembler<'a> {
    /// Assembles instructions for as long as they are plain.
    #[inline(never)]
    pub(super) fn plain_instructions(&mut self) {
        let Some(mut cursor) = Cursor::at(self.lexer.source(), self.lexer.peek().start) else { return };
        loop {
            let previous = self.first_word;
            let position = cursor.position();
            self.first_word = self.words.len();
            let Some(next) = self.plain_instruction(cursor) else {
                self.words.truncate(self.first_word);
                self.first_word = previous;
                return self.lexer.seek(position);
            };
            cursor = next;
        }
    }

    /// Assembles the instruction at `start`, and gives the token after it.
    #[inline(always)]
    fn plain_instruction(&mut self, start: Cursor<'a>) -> Option<Cursor<'a>> {
        let source = self.lexer.source();
        let mut cursor = start;
        let mut result = None;
        if let [b'%', ..] = cursor.block() {
            result = Some(cursor.word());
            cursor = cursor.after_assignment(source)?;
        }
        let op = Op::from_padded_name(cursor.short_word()?)?;
        let info = op.info()?;
        let shape = op.shape();
        if shape.has_result != result.is_some() || (op > LAST_OF_FIRST_VERSION && self.needed_version(info).is_some()) {
            return None;
        }
        self.words.push(op.0.into());
        cursor = cursor.next(source)?;

        if shape.has_type {
            cursor = self.plain_id(cursor)?;
        }
        if let Some(result) = result {
            let id = self.ids.resolve(result)?;
            self.words.push(id);
        }
        let operands = info.operands().get(usize::from(shape.has_type) + usize::from(shape.has_result)..)?;
        cursor = self.plain_operands(cursor, operands)?;

        let word_count = self.words.len() - self.first_word;
        if word_count > MAX_WORDS {
            return None;
        }
        self.words[self.first_word] |= (word_count as u32) << 16;
        if shape.has_type {
            self.define_value();
        } else if let Some(result) = result {
            self.define_untyped(op, Token { text: result.text(), start: start.position() }).ok()?;
        }
        Some(cursor)
    }

    #[inline(always)]
    fn plain_operands(&mut self, mut cursor: Cursor<'a>, mut operands: &'static [OperandInfo]) -> Option<Cursor<'a>> {
        let source = self.lexer.source();
        // Whether the instruction may go on beyond `operands`.
        let mut is_open = false;
        while let [OperandInfo { kind, quantifier, .. }, later @ ..] = operands {
            if *quantifier != Quantifier::One && cursor.starts_instruction() {
                return Some(cursor);
            }
            if *quantifier != Quantifier::Many {
                operands = later;
            }
            if kind.is_id() || *kind == OperandKind::PairIdRefIdRef {
                cursor = self.plain_id(cursor)?;
                continue;
            }
            if *kind == OperandKind::LiteralString {
                cursor = Cursor::at(source, self.plain_string(cursor.position())? + 1)?;
                continue;
            }
            let word = cursor.short_word()?;
            if let (OperandKind::LiteralInteger, &[digit @ b'0'..=b'9']) = (*kind, word.text()) {
                self.words.push(u32::from(digit - b'0'));
            } else if cursor.is_opcode() {
                return None;
            } else if *kind == OperandKind::LiteralExtInstInteger {
                (operands, is_open) = self.plain_extended_instruction(word)?;
            } else if let parameters @ [_, ..] = self.plain_literal(*kind, word)? {
                // There is no stack to keep the operands that follow the parameters.
                operands = operands.is_empty().then_some(parameters)?;
            }
            cursor = cursor.next(source)?;
        }
        (!is_open || cursor.starts_instruction()).then_some(cursor)
    }

    #[inline(always)]
    fn plain_id(&mut self, cursor: Cursor<'a>) -> Option<Cursor<'a>> {
        let [b'%', ..] = cursor.block() else { return None };
        let name = cursor.word();
        // This comes first, because an id before a `=` is the next result, and must not be numbered yet.
        let next = cursor.next(self.lexer.source())?;
        let id = self.ids.resolve(name)?;
        self.words.push(id);
        Some(next)
    }

    /// Assembles a string without escapes, and gives its end, where there is white space.
    #[inline(never)]
    fn plain_string(&mut self, start: usize) -> Option<usize> {
        let rest = self.lexer.source()[start..].strip_prefix(b"\"")?;
        let (content, closing) = rest.split_at(memchr::memchr2(b'"', b'\\', rest)?);
        let [b'"', b' ' | b'\n' | b'\r', ..] = closing else { return None };
        self.string_words(content);
        Some(start + content.len() + "\"\"".len())
    }

    /// Assembles a number, an enumerant or a single flag, and gives its parameters.
    #[inline(never)]
    fn plain_literal(&mut self, kind: OperandKind, word: PaddedName<'_>) -> Option<&'static [OperandInfo]> {
        let number_type = match (kind.category(), kind) {
            (Category::ValueEnum | Category::BitEnum, _) => {
                let enumerant = kind.enumerant_with_padded_name(word)?;
                self.words.push(enumerant.value());
                return Some(enumerant.parameters());
            }
            (_, OperandKind::LiteralInteger) => NumberType::U32,
            (_, OperandKind::LiteralContextDependentNumber) => self.number_type(*self.written().first()?)?,
            _ => return None,
        };
        self.number(Token { text: word.text(), start: 0 }, number_type).ok()?;
        Some(&[])
    }

    /// Gives the operands of the extended instruction, and whether further ids may follow them.
    #[inline(never)]
    fn plain_extended_instruction(&mut self, word: PaddedName<'_>) -> Option<(&'static [OperandInfo], bool)> {
        let &Definition::Import(set) = self.definitions.get(self.words.last()?)? else { return None };
        let info = set.inst_named(word.text())?;
        self.words.push(info.opcode());
        Some((info.operands(), set.is_non_semantic()))
    }
}

#[cfg(test)]
mod tests {
    use spirv_kit_grammar::Version;

    use super::*;

    #[test]
    fn the_unchecked_opcodes_need_no_later_version() {
        for op in Op::all().filter(|&op| op <= LAST_OF_FIRST_VERSION) {
            let first = op.info().unwrap().requirements().first_version();
            assert!(first.is_none_or(|first| first == Version::V1_0), "{op}");
        }
    }
}
