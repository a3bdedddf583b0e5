//! Versions of SPIR-V, and their word in a module's header.

use std::fmt;

/// A version of SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The number before the dot.
    pub major: u8,
    /// The number after the dot.
    pub minor: u8,
}

#[allow(missing_docs)]
impl Version {
    pub const V1_0: Self = Self { major: 1, minor: 0 };
    pub const V1_1: Self = Self { major: 1, minor: 1 };
    pub const V1_2: Self = Self { major: 1, minor: 2 };
    pub const V1_3: Self = Self { major: 1, minor: 3 };
    pub const V1_4: Self = Self { major: 1, minor: 4 };
    pub const V1_5: Self = Self { major: 1, minor: 5 };
    pub const V1_6: Self = Self { major: 1, minor: 6 };
}

impl Version {
    /// The newest version that the grammar describes.
    pub const LATEST: Self = crate::generated::LATEST_VERSION;

    /// Reads a header's version word. Its highest and lowest bytes are reserved, and ignored here.
    #[inline]
    pub const fn from_word(word: u32) -> Self {
        let [_, major, minor, _] = word.to_be_bytes();
        Self { major, minor }
    }

    /// The version word of a header.
    #[inline]
    pub const fn word(self) -> u32 {
        u32::from_be_bytes([0, self.major, self.minor, 0])
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
