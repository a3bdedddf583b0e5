//! The words that open a binary.

use spirv_kit_grammar::{MAGIC, Version};

/// The words of a binary between the magic number and the first instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Header {
    /// The SPIR-V version, as [`Version::word`] encodes it.
    pub version: u32,
    /// The tool that wrote the module (high half) and its version (low half).
    pub generator: u32,
    /// Every id is meant to be less than this.
    pub bound: u32,
    /// Reserved; zero.
    pub schema: u32,
}

impl Header {
    /// Words in a header, the magic number included.
    pub const WORDS: usize = 5;

    /// The header of an empty module.
    pub fn new(version: Version) -> Self {
        Self { version: version.word(), generator: 0, bound: 1, schema: 0 }
    }

    /// The header as a binary holds it.
    pub fn words(&self) -> [u32; Self::WORDS] {
        [MAGIC, self.version, self.generator, self.bound, self.schema]
    }
}
