//! The five words that open a binary.

use spirv_kit_grammar::{MAGIC, Version};
use spirv_kit_ir::Header;

use crate::Error;

/// The largest module that can be read: 1 GiB, which keeps every index within 32 bits while it is edited.
pub const MAX_WORDS: usize = 1 << 28;

/// The order of the bytes in each word, as the magic number shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ByteOrder {
    /// The words can be used as they are.
    Native,
    /// The bytes of each word are reversed.
    Swapped,
}

impl ByteOrder {
    #[inline]
    pub(crate) fn to_native(self, word: u32) -> u32 {
        if self == ByteOrder::Swapped { word.swap_bytes() } else { word }
    }
}

/// Reads the header from the first words of a module that has `total` of them.
pub(crate) fn parse(words: &[u32], total: usize) -> Result<(Header, ByteOrder), Error> {
    let order = match *words.first().ok_or(Error::Empty)? {
        MAGIC => ByteOrder::Native,
        found if found.swap_bytes() == MAGIC => ByteOrder::Swapped,
        found => return Err(Error::NotSpirv { found }),
    };
    let first = words.first_chunk::<{ Header::WORDS }>().ok_or(Error::CutHeader { words: total })?;
    let [_, version, generator, bound, schema] = first.map(|word| order.to_native(word));
    if version & 0xff00_00ff != 0 || !(Version::V1_0.word()..=Version::LATEST.word()).contains(&version) {
        return Err(Error::UnknownVersion { word: version });
    }
    if total > MAX_WORDS {
        return Err(Error::TooLarge { words: total });
    }
    Ok((Header { version, generator, bound, schema }, order))
}
