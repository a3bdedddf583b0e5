//! Inputs as functions of their names.

use std::hash::{Hash, Hasher};

use spirv_kit_eval::Scalar;

use crate::Resource;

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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "json", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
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
    /// Integers from 1 to 8, which can divide, and floats between 0.25 and 2.
    Positive,
    /// Integers 1 and 2, floats between -0.05 and 0.05.
    Small,
    /// Powers of two up to 256, as sizes often are, and floats between -1 and 1.
    Sizes,
    /// Integers from 1 to 300, floats between -100 and 100.
    Wide,
    /// Integers with any bits, as quantized data has, and floats between -1 and 1.
    Bits,
    /// Integers whose halves are the bits of a modest float16 or bfloat16, and floats as `Tame`.
    Packed,
}

/// What the seeded inputs of a trial follow from.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Seeds {
    pub(crate) key: Key,
    pub(crate) fill: Fill,
    /// See [`Recipe::data`](crate::inputs::Recipe::data).
    pub(crate) data: u32,
}

impl Seeds {
    /// The input with this name.
    pub(crate) fn scalar(self, name: impl Hash, scalar: Scalar) -> u64 {
        let key = self.key.with(name);
        let random = key.0 >> 8;
        let is_edge = self.fill == Fill::Edges && key.0.is_multiple_of(2);
        let greatest = scalar.mask() >> 1;
        let number = match self.fill {
            Fill::AroundZero => (random % 16) as f64 / 4.0 - 2.0,
            Fill::Coarse => (random % 4 + 1) as f64 / 2.0,
            _ if is_edge => [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 1000.25, -77.0][random as usize % 8],
            _ => self.fill.spread(key.fraction()),
        };
        let whole = match self.fill {
            Fill::Zeros => 0,
            Fill::AroundZero => (random % 16).wrapping_sub(8),
            Fill::Coarse => random % 2,
            Fill::Tame => random % 4,
            _ if is_edge => [!0, !1, !6, greatest, !greatest, 255, key.with(1).0, key.with(2).0][random as usize % 8],
            Fill::Signed | Fill::Edges => random % 16,
            _ if scalar == Scalar::Bool => random,
            Fill::Positive => 1 + random % 8,
            Fill::Small => 1 + random % 2,
            Fill::Sizes => 1 << (random % 9),
            Fill::Wide => 1 + random % 300,
            Fill::Bits => key.with(1).0,
            Fill::Packed => key.with(1).0 & 0x83ff_83ff_83ff_83ff | 0x3c00_3c00_3c00_3c00,
        };
        scalar.nearest_bits(number).unwrap_or(whole & scalar.mask())
    }

    /// The seeds of a resource's contents. One buffer holds indices and the next one packed data, so each has its fill.
    pub(crate) fn of_resource(self, resource: Resource) -> Self {
        if resource == Resource::PushConstants { self } else { self.of_data(resource) }
    }

    pub(crate) fn of_data(self, name: impl Hash) -> Self {
        if self.data == 0 {
            return self;
        }
        let key = self.key.with(self.data);
        let fills = [self.fill, self.fill, Fill::Tame, Fill::Bits, Fill::Bits, Fill::Packed];
        Self { key, fill: fills[(key.with(name).0 % fills.len() as u64) as usize], data: 0 }
    }

    /// An aligned physical address, far from every other.
    pub(crate) fn address(self, name: impl Hash) -> u64 {
        self.key.with(name).0 >> 40 << 24
    }
}

impl Fill {
    /// Whether its floats fill a range, and are not a few chosen numbers.
    pub(crate) fn is_continuous(self) -> bool {
        !matches!(self, Self::Coarse | Self::Edges | Self::AroundZero)
    }

    /// Maps a number between 0 and 1 to its range of floats.
    pub(crate) fn spread(self, fraction: f64) -> f64 {
        let (least, greatest) = match self {
            Self::Signed | Self::Edges => (-4.0, 4.0),
            Self::Positive => (0.25, 2.0),
            Self::Small => (-0.05, 0.05),
            Self::Sizes | Self::Bits => (-1.0, 1.0),
            Self::Wide => (-100.0, 100.0),
            _ => (0.0, 1.0),
        };
        least + fraction * (greatest - least)
    }
}
