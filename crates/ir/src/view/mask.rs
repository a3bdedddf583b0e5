//! Reading a mask whose flags have parameters, such as the image operands of a sample.

use std::fmt;
use std::marker::PhantomData;

use spirv_kit_grammar::{Enum, OperandKind};

use crate::Id;

/// A mask of flags `E`, with the parameters that follow it. One that the instruction leaves out has no flags.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mask<'m, E> {
    words: &'m [u32],
    flags: PhantomData<E>,
}

/// How many words the parameters of all the flags in `mask` take. They follow the mask, lowest flag first.
fn parameter_count(kind: OperandKind, mask: u32) -> usize {
    OperandKind::flags(mask).filter_map(|flag| kind.enumerant(flag)).map(|flag| flag.parameters().len()).sum()
}

impl<'m, E: Enum> Mask<'m, E> {
    #[inline(always)]
    pub(super) fn new(words: &'m [u32]) -> Self {
        Self { words, flags: PhantomData }
    }

    /// The mask with which `words` start.
    #[inline]
    pub(super) fn first_of(words: &'m [u32]) -> Self {
        let len = words.first().map_or(0, |&mask| 1 + parameter_count(E::KIND, mask));
        Self::new(words.get(..len).unwrap_or(words))
    }

    /// Whether the instruction has this operand, even if with no flag set.
    #[inline]
    pub fn is_present(self) -> bool {
        !self.words.is_empty()
    }

    /// The flags.
    #[inline]
    pub fn flags(self) -> E {
        E::from_word(self.words.first().copied().unwrap_or(0))
    }

    /// Whether every flag of `flags` is set.
    #[inline]
    pub fn contains(self, flags: E) -> bool {
        self.flags().word() & flags.word() == flags.word()
    }

    /// Whether any flag of `flags` is set.
    #[inline]
    pub fn intersects(self, flags: E) -> bool {
        self.flags().word() & flags.word() != 0
    }

    /// The mask and its parameters as the instruction has them; empty if it leaves them out.
    #[inline]
    pub fn words(self) -> &'m [u32] {
        self.words
    }

    /// The parameters of all the flags, lowest flag first.
    #[inline]
    pub fn parameters(self) -> &'m [u32] {
        self.words.get(1..).unwrap_or_default()
    }

    /// The parameters of one flag, if it is set.
    pub fn parameters_of(self, flag: E) -> Option<&'m [u32]> {
        if !self.intersects(flag) {
            return None;
        }
        let lower_flags = self.flags().word() & (flag.word() - 1);
        let start = parameter_count(E::KIND, lower_flags);
        self.parameters().get(start..start + parameter_count(E::KIND, flag.word()))
    }

    /// The first parameter of one flag, such as the alignment of `Aligned`.
    pub fn literal_of(self, flag: E) -> Option<u32> {
        self.parameters_of(flag)?.first().copied()
    }

    /// The first parameter of one flag as an id, such as the level of `Lod`.
    pub fn id_of(self, flag: E) -> Option<Id> {
        self.literal_of(flag).map(Id)
    }
}

impl<E: Enum + fmt::Debug> fmt::Debug for Mask<'_, E> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?} {:?}", self.flags(), self.parameters())
    }
}
