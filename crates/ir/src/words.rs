//! The operands of one instruction, owned.

use std::fmt;
use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

/// A list of operand words that stays on the stack at usual sizes. It dereferences to a slice.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Words(SmallVec<[u32; 12]>);

impl Words {
    /// An empty list.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends a word.
    #[inline]
    pub fn push(&mut self, word: u32) {
        self.0.push(word);
    }

    /// Appends words.
    #[inline]
    pub fn extend_from_slice(&mut self, words: &[u32]) {
        self.0.extend_from_slice(words);
    }

    /// Removes the last word, and gives it.
    #[inline]
    pub fn pop(&mut self) -> Option<u32> {
        self.0.pop()
    }

    /// Puts a word before the one at `index`.
    ///
    /// # Panics
    /// If `index` is greater than the length.
    #[inline]
    pub fn insert(&mut self, index: usize, word: u32) {
        self.0.insert(index, word);
    }

    /// Cuts the list to `len` words, or fills it up with `word`.
    #[inline]
    pub fn resize(&mut self, len: usize, word: u32) {
        self.0.resize(len, word);
    }

    /// Keeps only the first `len` words.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }
}

impl Deref for Words {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        &self.0
    }
}

impl DerefMut for Words {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u32] {
        &mut self.0
    }
}

impl From<&[u32]> for Words {
    #[inline]
    fn from(words: &[u32]) -> Self {
        Self(SmallVec::from_slice(words))
    }
}

impl FromIterator<u32> for Words {
    #[inline]
    fn from_iter<I: IntoIterator<Item = u32>>(words: I) -> Self {
        Self(words.into_iter().collect())
    }
}

impl Extend<u32> for Words {
    #[inline]
    fn extend<I: IntoIterator<Item = u32>>(&mut self, words: I) {
        self.0.extend(words);
    }
}

impl<'a> IntoIterator for &'a Words {
    type Item = &'a u32;
    type IntoIter = std::slice::Iter<'a, u32>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Debug for Words {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
