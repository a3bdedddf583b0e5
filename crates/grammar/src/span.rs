//! Offsets into the shared tables. They stand in for slices, whose pointers the loader would have to relocate.

use std::fmt;

use crate::PaddedName;
use crate::generated::TEXT;

const LENGTH_BITS: u32 = 12;

/// A start and a length in one word.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span(u32);

impl Span {
    pub(crate) const fn new(start: u32, length: u32) -> Self {
        assert!(length < 1 << LENGTH_BITS && start < 1 << (u32::BITS - LENGTH_BITS), "a table outgrew `Span`");
        Self(start << LENGTH_BITS | length)
    }

    #[inline]
    const fn start(self) -> usize {
        (self.0 >> LENGTH_BITS) as usize
    }

    #[inline]
    pub(crate) const fn len(self) -> usize {
        (self.0 & ((1 << LENGTH_BITS) - 1)) as usize
    }

    #[inline]
    pub(crate) const fn of<T>(self, table: &[T]) -> &[T] {
        table.split_at(self.start()).1.split_at(self.len()).0
    }

    #[inline]
    pub(crate) const fn text(self) -> &'static str {
        TEXT.split_at(self.start()).1.split_at(self.len()).0
    }

    #[inline(always)]
    pub(crate) const fn padded_text(self) -> PaddedName<'static> {
        PaddedName::new(TEXT.as_bytes().split_at(self.start()).1, self.len())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.start()..self.start() + self.len()).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::{LENGTH_BITS, Span};

    #[test]
    fn a_span_keeps_its_start_and_length() {
        assert_eq!(Span::new(1, 2).of(b"abcd"), b"bc");
        assert_eq!(format!("{:?}", Span::new(1_000_000, 4095)), "1000000..1004095");
    }

    #[test]
    #[should_panic(expected = "a table outgrew `Span`")]
    fn a_length_that_does_not_fit_is_refused() {
        Span::new(0, 1 << LENGTH_BITS);
    }
}
