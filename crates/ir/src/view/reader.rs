//! Hands an instruction's words to the fields of a view, in order.

use spirv_kit_grammar::{Enum, Op};

use super::Mask;
use crate::{Id, InstRef, split_string};

/// Counts the words that it has given out. Once inlined, the count is a constant for most fields, so a view costs only
/// the fields that are used.
///
/// Reading checks a core instruction against the grammar. Only a non-semantic instruction or one that is newer than the
/// grammar can lack a required operand, which then reads as zero.
pub(crate) struct Reader<'m> {
    operands: &'m [u32],
    next: usize,
}

impl<'m> Reader<'m> {
    #[inline(always)]
    pub(crate) fn new(inst: InstRef<'m>, first: usize) -> Self {
        Self { operands: inst.operands(), next: first }
    }

    #[inline(always)]
    pub(crate) fn optional_word(&mut self) -> Option<u32> {
        let word = self.operands.get(self.next).copied();
        self.next += 1;
        word
    }

    #[inline(always)]
    pub(crate) fn word(&mut self) -> u32 {
        self.optional_word().unwrap_or(0)
    }

    #[inline(always)]
    pub(crate) fn id(&mut self) -> Id {
        Id(self.word())
    }

    #[inline(always)]
    pub(crate) fn optional_id(&mut self) -> Option<Id> {
        self.id().present()
    }

    #[inline(always)]
    pub(crate) fn opcode(&mut self) -> Op {
        Op(self.word() as u16)
    }

    #[inline(always)]
    pub(crate) fn enumerant<E: Enum>(&mut self) -> E {
        E::from_word(self.word())
    }

    #[inline(always)]
    pub(crate) fn optional_enumerant<E: Enum>(&mut self) -> Option<E> {
        self.optional_word().map(E::from_word)
    }

    /// All the remaining words.
    #[inline(always)]
    pub(crate) fn words(&mut self) -> &'m [u32] {
        self.operands.get(self.next..).unwrap_or_default()
    }

    #[inline(always)]
    pub(crate) fn ids(&mut self) -> &'m [Id] {
        Id::slice(self.words())
    }

    #[inline(always)]
    pub(crate) fn id_pairs(&mut self) -> &'m [[Id; 2]] {
        self.ids().as_chunks().0
    }

    #[inline]
    pub(crate) fn string(&mut self) -> &'m [u8] {
        let (text, rest) = split_string(self.words());
        self.next = self.operands.len() - rest.len();
        text
    }

    #[inline]
    pub(crate) fn optional_string(&mut self) -> Option<&'m [u8]> {
        if self.words().is_empty() { None } else { Some(self.string()) }
    }

    /// A mask that ends the instruction, so that its parameters need not be counted.
    #[inline(always)]
    pub(crate) fn last_mask<E: Enum>(&mut self) -> Mask<'m, E> {
        Mask::new(self.words())
    }

    /// A mask that other operands follow.
    #[inline]
    pub(crate) fn mask<E: Enum>(&mut self) -> Mask<'m, E> {
        let mask = Mask::first_of(self.words());
        self.next += mask.words().len();
        mask
    }
}
