//! Operands, their kinds, and the enumerants of those kinds.

use std::fmt;

use crate::generated::{ENUMERANTS, ID_KIND_COUNT, KINDS, OPERANDS, REQUIREMENTS};
use crate::span::Span;
use crate::{PaddedName, Requirements, lookup};

/// A kind of operand, under its name in the grammar. Kinds of an extended set have the set's name in front:
/// `OperandKind::OpenClDebugInfoDebugOperation`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct OperandKind(pub(crate) u8);

pub(crate) struct KindInfo {
    pub(crate) name: Span,
    pub(crate) enumerants: Span,
    pub(crate) category: Category,
    pub(crate) pair: [OperandKind; 2],
}

/// How the words of an operand are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Category {
    /// An id.
    Id,
    /// A number or a string.
    Literal,
    /// One of a list of values, followed by that value's parameters.
    ValueEnum,
    /// A set of flags, followed by the parameters of each, lowest flag first.
    BitEnum,
    /// Two operands that repeat together.
    Pair,
}

impl OperandKind {
    /// How many kinds there are.
    pub const COUNT: usize = KINDS.len();

    /// Its position in [`all`](Self::all), where the kinds of ids come first. It may change with the grammar.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub(crate) const fn info(self) -> &'static KindInfo {
        &KINDS[self.0 as usize]
    }

    /// Every kind.
    pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
        (0..KINDS.len()).map(|index| Self(index as u8))
    }

    /// The name of its constant.
    pub fn name(self) -> &'static str {
        self.info().name.text()
    }

    /// How its words are read.
    #[inline]
    pub const fn category(self) -> Category {
        self.info().category
    }

    /// Whether it is an id of any sort, the result id included.
    #[inline]
    pub const fn is_id(self) -> bool {
        self.0 < ID_KIND_COUNT
    }

    /// The two halves of a pair.
    #[inline]
    pub fn pair(self) -> Option<[Self; 2]> {
        (self.category() == Category::Pair).then_some(self.info().pair)
    }

    /// Its enumerants by rising value, without aliases. Empty unless it is an enum.
    #[inline]
    pub const fn enumerants(self) -> &'static [Enumerant] {
        self.info().enumerants.of(&ENUMERANTS)
    }

    /// The enumerant with exactly this value: for a bit enum, one flag or zero.
    #[inline]
    pub fn enumerant(self, value: u32) -> Option<&'static Enumerant> {
        self.enumerants().get(self.position_of(value)?)
    }

    /// The enumerant with this name or alias.
    #[inline]
    pub fn enumerant_named(self, name: &[u8]) -> Option<&'static Enumerant> {
        lookup::by_name(self.0.into(), name).map(|position| &ENUMERANTS[usize::from(position)])
    }

    /// [`enumerant_named`](Self::enumerant_named), which is faster where text follows the name.
    #[inline]
    pub fn enumerant_with_padded_name(self, name: PaddedName<'_>) -> Option<&'static Enumerant> {
        lookup::by_padded_name(self.0.into(), name).map(|position| &ENUMERANTS[usize::from(position)])
    }

    #[inline]
    pub(crate) fn position_of(self, value: u32) -> Option<usize> {
        let guess = if self.category() == Category::BitEnum { u32::BITS - value.leading_zeros() } else { value };
        lookup::by_value(self.enumerants(), value, guess, Enumerant::value)
    }

    /// Each set bit of a bit enum's `mask` on its own, lowest first, which is the order of their parameters.
    #[inline]
    pub fn flags(mut mask: u32) -> impl Iterator<Item = u32> + Clone {
        std::iter::from_fn(move || {
            let lowest = mask & mask.wrapping_neg();
            mask ^= lowest;
            (lowest != 0).then_some(lowest)
        })
    }

    /// Shows a value that has no name of its own: flags joined by `|`, anything else as a number.
    pub(crate) fn show_unnamed(self, value: u32, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.category() != Category::BitEnum || value == 0 {
            return fmt::Display::fmt(&value, f);
        }
        for (index, bit) in Self::flags(value).enumerate() {
            let separator = if index == 0 { "" } else { "|" };
            match self.enumerant(bit) {
                Some(flag) => write!(f, "{separator}{}", flag.name())?,
                None => write!(f, "{separator}{bit:#x}")?,
            }
        }
        Ok(())
    }
}

impl fmt::Display for OperandKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

debug_as_display!(OperandKind);

impl crate::ExecutionModel {
    /// Whether the stage's invocations run in workgroups.
    #[inline]
    pub const fn has_workgroups(self) -> bool {
        matches!(self, Self::GLCompute | Self::Kernel | Self::TaskNV | Self::MeshNV | Self::TaskEXT | Self::MeshEXT)
    }
}

/// A typed operand of one word, such as a [`StorageClass`](crate::StorageClass).
pub trait Enum: Copy {
    /// The kind of operand that holds it.
    const KIND: OperandKind;

    /// Wraps any word, whether or not the grammar knows it.
    fn from_word(word: u32) -> Self;

    /// The word that encodes it.
    fn word(self) -> u32;
}

/// How often an operand occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Quantifier {
    /// Exactly once.
    One,
    /// Once or not at all.
    Optional,
    /// Any number of times.
    Many,
}

/// An operand of an instruction, or a parameter of an enumerant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OperandInfo {
    /// What it holds.
    pub kind: OperandKind,
    /// How often it occurs.
    pub quantifier: Quantifier,
    pub(crate) name: Span,
}

impl OperandInfo {
    /// What the specification calls it, or the name of its kind where it has none of its own.
    pub fn name(&self) -> &'static str {
        if self.name.len() == 0 { self.kind.name() } else { self.name.text() }
    }
}

/// A value of a value enum, or a flag of a bit enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Enumerant {
    pub(crate) value: u32,
    pub(crate) name: Span,
    pub(crate) parameters: Span,
    pub(crate) requirements: u16,
}

impl Enumerant {
    /// Its first name in the grammar.
    #[inline]
    pub const fn name(&self) -> &'static str {
        self.name.text()
    }

    /// [`name`](Self::name), in the form that is fastest to copy.
    #[inline]
    pub const fn padded_name(&self) -> PaddedName<'static> {
        self.name.padded_text()
    }

    /// The word that encodes it.
    #[inline]
    pub const fn value(&self) -> u32 {
        self.value
    }

    /// The operands that it adds to an instruction.
    #[inline]
    pub fn parameters(&self) -> &'static [OperandInfo] {
        self.parameters.of(&OPERANDS)
    }

    /// What a module needs in order to use it.
    #[inline]
    pub fn requirements(&self) -> &'static Requirements {
        &REQUIREMENTS[usize::from(self.requirements)]
    }
}
