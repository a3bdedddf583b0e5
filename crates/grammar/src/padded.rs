//! Names that are copied, compared and hashed as one block of fixed size, which takes no loop and no call.

/// A name at the start of a longer text. What follows the name means nothing, but lets a whole block be read.
///
/// ```
/// use spirv_kit_grammar::PaddedName;
///
/// assert_eq!(PaddedName::new(b"OpLoad %float %x", 6), PaddedName::from(&b"OpLoad"[..]));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct PaddedName<'a> {
    bytes: &'a [u8],
    length: usize,
}

const BLOCK: usize = 32;

/// A block as little-endian integers.
type Chunks = [u128; 2];

/// For each length, the bits of a block that belong to a name that long.
static MASKS: [Chunks; BLOCK + 1] = {
    let mut masks = [[0; _]; _];
    let mut last = 0;
    while last < BLOCK {
        masks[last + 1] = masks[last];
        masks[last + 1][last / 16] |= 0xff << (last % 16 * 8);
        last += 1;
    }
    masks
};

impl<'a> PaddedName<'a> {
    /// The size of a block in bytes. A longer name works too, but is slower.
    pub const BLOCK: usize = BLOCK;

    /// The first `length` of `bytes`, which must have that many.
    #[inline(always)]
    pub const fn new(bytes: &'a [u8], length: usize) -> Self {
        Self { bytes, length }
    }

    /// The length of the name.
    #[inline(always)]
    pub const fn length(self) -> usize {
        self.length
    }

    /// The name alone.
    #[inline]
    pub const fn text(self) -> &'a [u8] {
        self.bytes.split_at(self.length).0
    }

    /// A block that starts with the whole name, if the name is short enough and the text long enough.
    #[inline(always)]
    pub const fn block(self) -> Option<&'a [u8; BLOCK]> {
        if self.length <= BLOCK { self.bytes.first_chunk() } else { None }
    }

    /// As much of the name as fits a block, filled up with zeros, as little-endian integers.
    #[inline(always)]
    pub const fn head(self) -> [u128; 2] {
        let Some(block) = self.block() else { return copied_head(self.text()) };
        let chunks = chunks_of(block);
        let mask = &MASKS[self.length];
        [chunks[0] & mask[0], chunks[1] & mask[1]]
    }
}

impl<'a> From<&'a [u8]> for PaddedName<'a> {
    #[inline]
    fn from(name: &'a [u8]) -> Self {
        Self::new(name, name.len())
    }
}

impl PartialEq for PaddedName<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        if self.length != other.length {
            return false;
        }
        let (Some(ours), Some(theirs)) = (self.block(), other.block()) else { return same(self.text(), other.text()) };
        let mask = &MASKS[self.length];
        let differences = |half: usize| (chunks_of(ours)[half] ^ chunks_of(theirs)[half]) & mask[half];
        differences(0) | differences(1) == 0
    }
}

impl Eq for PaddedName<'_> {}

#[inline(always)]
const fn chunks_of(block: &[u8; BLOCK]) -> Chunks {
    let (chunks, _) = block.as_chunks();
    [u128::from_le_bytes(chunks[0]), u128::from_le_bytes(chunks[1])]
}

#[cold]
#[inline(never)]
const fn copied_head(name: &[u8]) -> Chunks {
    let mut block = [0; BLOCK];
    match name.first_chunk() {
        Some(start) => block = *start,
        None => block.split_at_mut(name.len()).0.copy_from_slice(name),
    }
    chunks_of(&block)
}

#[cold]
#[inline(never)]
fn same(ours: &[u8], theirs: &[u8]) -> bool {
    ours == theirs
}

#[cfg(test)]
mod tests {
    use super::{BLOCK, PaddedName};

    #[test]
    fn every_byte_of_the_name_counts_and_none_after_it() {
        let text = [b'a'; 2 * BLOCK];
        for length in 0..text.len() {
            let name = PaddedName::new(&text, length);
            let unpadded = PaddedName::from(name.text());
            assert_eq!(name, unpadded);
            assert_eq!(name.head(), unpadded.head());
            assert_ne!(name, PaddedName::new(&text, length + 1));
            for changed in 0..text.len() {
                let mut other = text;
                other[changed] = b'b';
                let other = PaddedName::new(&other, length);
                assert_eq!(name == other, changed >= length);
                assert_eq!(name.head() == other.head(), changed >= length.min(BLOCK));
            }
        }
    }
}
