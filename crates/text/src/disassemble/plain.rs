//! A shortcut for a module without colours or comments, which copies nearly every word from a [`Cell`].
//!
//! The kind of an operand only chooses a table, so ids, numbers and enumerants take the same branches. What has no
//! cell is spelled by [`Style`].

use std::hint::select_unpredictable;

use spirv_kit_grammar::OperandKind;
use spirv_kit_ir::{Entity, Id, Inst, InstRef, Module};

use super::cell::{self, CELL_SIZE, Cell};
use super::line::{ASSIGNMENT, MARGIN, Style};

/// Whether the shortcut can print a module, and its ids are dense enough to pay for a cell each.
pub(super) fn suits(module: &Module) -> bool {
    let is_dense = module.header().bound as usize / 6 <= module.inst_count() + 32;
    is_dense && module.is_packed() && module.unknown_insts().next().is_none()
}

/// Writes every instruction of a module that [`suits`] on a line of its own.
#[inline(never)]
pub(super) fn write(out: &mut Vec<u8>, module: &Module, style: Style<'_>) {
    let ids = cell::of_ids(module, style.names);
    let tables = cell::by_kind(&ids);
    let mut page = Page { buffer: &mut [0; _], length: 0, out };
    for inst in (0..module.inst_count()).map(|index| module.inst(Inst::new(index))) {
        if page.head(inst, &ids, style.indent).is_none() {
            page.spell(|out| style.head(out, inst, 0));
        }
        let words = inst.operands();
        let kinds = &inst.operand_kinds()[..words.len()];
        let mut at = 0;
        while at < words.len() {
            if let Some(cell) = find(tables[kinds[at].index()], words[at]) {
                page.block(&cell.0, cell.length());
                at += 1;
            } else if kinds[at] == OperandKind::LiteralString
                && let Some(word_count) = page.short_string(&words[at..])
            {
                at += word_count;
            } else {
                at += page.spell(|out| style.spaced_operand(out, inst, &words[at..], &kinds[at..]));
            }
        }
        page.block(b"\n", 1);
    }
    page.flush();
}

#[inline(always)]
fn find(cells: &[Cell], word: u32) -> Option<&Cell> {
    cells.get(word as usize).filter(|cell| cell.is_present())
}

/// The buffer is emptied once it holds more than this.
const FULL: usize = 2048;
/// The most that is written at once.
const ROOM: usize = 128;

/// Text on its way to `out`. The methods are inlined, so that the length stays in a register.
struct Page<'a> {
    buffer: &'a mut [u8; FULL + ROOM],
    length: usize,
    out: &'a mut Vec<u8>,
}

impl Page<'_> {
    /// Writes the result, the opcode and the result type, if all have cells.
    #[inline(always)]
    fn head(&mut self, inst: InstRef<'_>, ids: &[Cell], indent: bool) -> Option<()> {
        let result = find(ids, inst.id().0)?;
        let opcode = find(&cell::OPCODES, inst.op().0.into())?;
        let ty = find(ids, inst.ty().0)?;

        // What an instruction lacks is written too, with no length, which costs less than a branch that is hard to guess.
        let has_result = inst.id() != Id::NONE;
        let name_length = select_unpredictable(has_result, result.length().saturating_sub(1), 0);
        let assignment_length = select_unpredictable(has_result, ASSIGNMENT.len(), 0);
        let margin = if indent { MARGIN } else { 0 };

        let room = self.room();
        let mut end = margin.saturating_sub(name_length + assignment_length);
        room[..16].fill(b' ');
        room[end..][..CELL_SIZE - 1].copy_from_slice(&result.0[1..]);
        end += name_length;
        room[end..][..ASSIGNMENT.len()].copy_from_slice(ASSIGNMENT);
        end += assignment_length;
        room[end..][..CELL_SIZE].copy_from_slice(&opcode.0);
        end += opcode.length();
        room[end..][..CELL_SIZE].copy_from_slice(&ty.0);
        self.length += end + select_unpredictable(inst.ty() != Id::NONE, ty.length(), 0);
        Some(())
    }

    /// Writes a space and the string that `words` start with, if it is short and needs no escapes. Gives the number of
    /// its words.
    #[inline(always)]
    fn short_string(&mut self, words: &[u32]) -> Option<usize> {
        /// Marks the first byte of `word` that is `byte`, in its top bit. The marks of later bytes mean nothing.
        fn first_equal(word: u32, byte: u8) -> u32 {
            let differences = word ^ u32::from_ne_bytes([byte; 4]);
            differences.wrapping_sub(0x0101_0101) & !differences & 0x8080_8080
        }
        const OPENING: &[u8] = b" \"";
        let (opening, content) = self.room().split_at_mut(OPENING.len());
        opening.copy_from_slice(OPENING);
        for (index, (&word, bytes)) in words.iter().zip(content.as_chunks_mut().0).enumerate() {
            *bytes = word.to_le_bytes();
            let marks = first_equal(word, 0) | first_equal(word, b'"') | first_equal(word, b'\\');
            if marks != 0 {
                let position = marks.trailing_zeros() as usize / 8;
                if word >> (8 * position) != 0 {
                    return None;
                }
                bytes[position] = b'"';
                self.length += OPENING.len() + 4 * index + position + 1;
                return Some(index + 1);
            }
        }
        None
    }

    /// Appends the first `length` bytes of `block`.
    #[inline(always)]
    fn block<const SIZE: usize>(&mut self, block: &[u8; SIZE], length: usize) {
        self.room()[..SIZE].copy_from_slice(block);
        self.length += length;
    }

    /// Appends what `write` adds to a vector.
    #[inline(always)]
    fn spell<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        self.flush();
        write(self.out)
    }

    /// The bytes after the text so far.
    #[inline(always)]
    fn room(&mut self) -> &mut [u8; ROOM] {
        if self.length > FULL {
            self.flush();
        }
        self.buffer[self.length..].first_chunk_mut().expect("the buffer is not full")
    }

    #[inline(always)]
    fn flush(&mut self) {
        self.out.extend_from_slice(&self.buffer[..self.length]);
        self.length = 0;
    }
}
