//! Inputs as functions of their names.

use std::hash::{Hash, Hasher};

use spirv_kit_eval::Scalar;

/// A hash that is the same in every run.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Key(pub(crate) u64);

impl Key {
    #[inline]
    pub(crate) fn with(mut self, part: impl Hash) -> Self {
        part.hash(&mut self);
        self
    }

    /// A number in [0, 1).
    pub(crate) fn fraction(self) -> f64 {
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }
}

impl Hasher for Key {
    fn finish(&self) -> u64 {
        self.0
    }

    /// Each piece goes through SplitMix64, zero-extended so that the width of `usize` is of no account.
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..piece.len()].copy_from_slice(piece);
            let x = (self.0 ^ u64::from_le_bytes(word)).wrapping_add(0x9e37_79b9_7f4a_7c15);
            let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
            self.0 = x ^ x >> 31;
        }
    }
}

/// A kind of input. Tame kinds keep indices in bounds and functions in their domains; wild ones find more faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Fill {
    /// Integers below 4, floats between 0 and 1.
    #[default]
    Tame,
    /// Integers below 16, floats between -4 and 4.
    Signed,
    /// Integers 0 and 1, floats 0.5, 1, 1.5 and 2: many are equal.
    Coarse,
    /// As `Signed`, but half are negative, extreme or zero.
    Edges,
    /// All integers 0, floats as `Tame`.
    Zeros,
    /// Integers from -8 to 7, and floats a quarter of those.
    AroundZero,
}

/// The source of all inputs of one run.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Inputs {
    pub(crate) key: Key,
    pub(crate) fill: Fill,
}

impl Inputs {
    /// The input with this name.
    pub(crate) fn scalar(self, name: impl Hash, scalar: Scalar) -> u64 {
        let key = self.key.with(name);
        let random = key.0 >> 8;
        let is_edge = self.fill == Fill::Edges && key.0.is_multiple_of(2);
        let greatest = scalar.mask() >> 1;
        let number = match self.fill {
            Fill::Tame | Fill::Zeros => key.fraction(),
            Fill::AroundZero => (random % 16) as f64 / 4.0 - 2.0,
            Fill::Coarse => (random % 4 + 1) as f64 / 2.0,
            _ if is_edge => [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 1000.25, -77.0][random as usize % 8],
            Fill::Signed | Fill::Edges => key.fraction() * 8.0 - 4.0,
        };
        let whole = match self.fill {
            Fill::Zeros => 0,
            Fill::AroundZero => (random % 16).wrapping_sub(8),
            Fill::Coarse => random % 2,
            Fill::Tame => random % 4,
            _ if is_edge => [!0, !1, !6, greatest, !greatest, 255, key.with(1).0, key.with(2).0][random as usize % 8],
            Fill::Signed | Fill::Edges => random % 16,
        };
        scalar.nearest_bits(number).unwrap_or(whole & scalar.mask())
    }

    /// An aligned physical address, far from every other.
    pub(crate) fn address(self, name: impl Hash) -> u64 {
        self.key.with(name).0 >> 40 << 24
    }
}
