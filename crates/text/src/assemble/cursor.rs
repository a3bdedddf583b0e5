//! Steps through assembly by its white space alone, for [`plain`](super::plain) instructions.
//!
//! One mask has the white space of a whole line, so the end of a word is found without reading the word.

use spirv_kit_grammar::PaddedName;

use super::ids::is_well_formed;
use super::lexer::skip_blanks;

/// How many bytes a mask covers.
const MASKED: usize = u64::BITS as usize;

const ASSIGNMENT: &[u8] = b" = ";

/// The bytes of a mask, and room to read a block at any of them.
type Window = [u8; MASKED + PaddedName::BLOCK];

/// The start of a token that is not near the end of the source, is shorter than a mask, and does not start with `=`.
///
/// Its *word* runs to the next space or line end. That is the token only if it holds no quote, comment or punctuation,
/// which is so whenever it turns out to be a name or a number.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    window: &'a Window,
    /// Where the window starts in the source.
    base: usize,
    /// A bit for each space and line end in the window, the first byte's lowest.
    blanks: u64,
    /// Where the word starts in the window.
    offset: usize,
    length: usize,
}

impl<'a> Cursor<'a> {
    /// The first token from `position` on.
    #[inline(always)]
    pub(super) fn at(source: &'a [u8], position: usize) -> Option<Self> {
        let indentation = u128::from_le_bytes(*source.get(position..)?.first_chunk()?) ^ u128::from_ne_bytes([b' '; _]);
        let mut base = position + indentation.trailing_zeros() as usize / 8;
        let mut window: &Window = source.get(base..)?.first_chunk()?;
        if !starts_word(window[0]) {
            base = skip_blanks(source, position);
            window = source.get(base..)?.first_chunk().filter(|window: &&Window| window[0] != b'=')?;
        }
        let blanks = blank_bits(window);
        (blanks != 0).then(|| Self { window, base, blanks, offset: 0, length: blanks.trailing_zeros() as usize })
    }

    /// Where the token starts in the source.
    #[inline(always)]
    pub(super) fn position(self) -> usize {
        self.base + self.offset
    }

    /// The word and what follows it.
    #[inline(always)]
    pub(super) fn block(self) -> &'a [u8; PaddedName::BLOCK] {
        // The remainder changes nothing, but spares the check of the index.
        self.window[self.offset % MASKED..].first_chunk().expect("a block follows each byte of the mask")
    }

    #[inline(always)]
    pub(super) fn word(self) -> PaddedName<'a> {
        let bytes: &[u8] = if self.length <= PaddedName::BLOCK { self.block() } else { &self.window[self.offset..] };
        PaddedName::new(bytes, self.length)
    }

    /// The word, if it fits a block.
    #[inline(always)]
    pub(super) fn short_word(self) -> Option<PaddedName<'a>> {
        (self.length <= PaddedName::BLOCK).then(|| self.word())
    }

    /// The token after the word.
    #[inline(always)]
    pub(super) fn next(self, source: &'a [u8]) -> Option<Self> {
        self.skip(source, self.length + 1)
    }

    /// The token after the word and ` = `.
    #[inline(always)]
    pub(super) fn after_assignment(self, source: &'a [u8]) -> Option<Self> {
        if self.is_assigned() { self.skip(source, self.length + ASSIGNMENT.len()) } else { None }
    }

    #[inline(always)]
    fn skip(self, source: &'a [u8], distance: usize) -> Option<Self> {
        let offset = self.offset + distance;
        if offset < MASKED && starts_word(self.window[offset]) && self.blanks >> offset != 0 {
            return Some(Self { offset, length: (self.blanks >> offset).trailing_zeros() as usize, ..self });
        }
        Self::at(source, self.base + offset)
    }

    #[inline(always)]
    fn is_assigned(self) -> bool {
        let end = (self.offset + self.length) % MASKED;
        self.window[end..].starts_with(ASSIGNMENT)
    }

    #[inline(always)]
    pub(super) fn is_opcode(self) -> bool {
        matches!(self.block(), [b'O', b'p', b'A'..=b'Z', ..])
    }

    /// Whether `OpName` or `%name = ` surely stands here.
    #[inline(always)]
    pub(super) fn starts_instruction(self) -> bool {
        match self.block() {
            [b'%', ..] => self.is_assigned() && is_well_formed(self.word()),
            _ => self.is_opcode(),
        }
    }
}

/// Whether a byte is neither white space, nor the start of a comment, nor `=`.
#[inline(always)]
fn starts_word(byte: u8) -> bool {
    byte > b' ' && byte != b';' && byte != b'='
}

#[inline(never)]
fn blank_bits(window: &Window) -> u64 {
    // Without branches, the compiler compares a vector of bytes at once.
    let mut flags = [0; MASKED];
    for (flag, &byte) in flags.iter_mut().zip(window) {
        *flag = u8::from((byte == b' ') | (byte == b'\n') | (byte == b'\r'));
    }
    // The product has the flags of eight bytes side by side in its top byte.
    let gather = |flags: [u8; 8]| (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    u64::from_le_bytes(std::array::from_fn(|index| gather(flags.as_chunks().0[index])))
}
