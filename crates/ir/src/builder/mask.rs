//! Writing a mask whose flags have parameters, such as the image operands of a sample.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use spirv_kit_grammar::Enum;

use crate::{Operands, Words};

/// A mask of flags `E` with their parameters, for a method of [`InstBuilder`](crate::InstBuilder).
///
/// Each flag that has parameters has a method. They may be called in any order.
///
/// ```
/// use spirv_kit_ir::grammar::MemoryAccess;
/// use spirv_kit_ir::{MaskOperand, Operands};
///
/// let access = MaskOperand::new(MemoryAccess::Volatile).aligned(16);
/// assert_eq!(*access.to_words(), [0b11, 16]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MaskOperand<E> {
    mask: u32,
    /// By flag, since the parameters of lower flags come first.
    parameters: BTreeMap<u32, Words>,
    flags: PhantomData<E>,
}

impl<E: Enum> MaskOperand<E> {
    /// Starts from flags that have no parameters.
    pub fn new(flags: E) -> Self {
        Self { mask: flags.word(), parameters: BTreeMap::new(), flags: PhantomData }
    }

    pub(crate) fn with_parameters(mut self, flag: E, parameters: Words) -> Self {
        self.mask |= flag.word();
        self.parameters.insert(flag.word(), parameters);
        self
    }
}

impl<E: Enum> Default for MaskOperand<E> {
    fn default() -> Self {
        Self::new(E::from_word(0))
    }
}

impl<E: Enum> From<E> for MaskOperand<E> {
    fn from(flags: E) -> Self {
        Self::new(flags)
    }
}

impl<E> Operands<()> for MaskOperand<E> {
    fn encode(&self, words: &mut Words) {
        words.push(self.mask);
        for parameters in self.parameters.values() {
            words.extend_from_slice(parameters);
        }
    }
}
