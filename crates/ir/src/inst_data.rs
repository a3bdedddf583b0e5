//! What a module stores of each instruction beside its words, in the form that is cheapest to ask.

use std::hint::select_unpredictable;
use std::ops::Range;

use spirv_kit_grammar::{Op, Shape};

use crate::entity::TOP_BIT;
use crate::{Block, Entity, Function, Id, Section};

#[derive(Clone, Copy, Debug)]
pub(crate) struct InstData {
    /// The index of the first word after the opcode, the result type and the result id.
    pub(crate) first_operand: u32,
    pub(crate) operand_count: u32,
    pub(crate) ty: Id,
    pub(crate) id: Id,
    pub(crate) parent: Parent,
    pub(crate) op: Op,
    /// How many words come before the operands.
    pub(crate) prefix: u8,
    /// `None` once the instruction is out of the module's order.
    pub(crate) section: Option<Section>,
}

impl InstData {
    /// An instruction of `len` words from `start` on, outside the module's order.
    #[inline(always)]
    pub(crate) fn at(start: usize, len: usize, op: Op, shape: &Shape, after_opcode: [u32; 2]) -> Self {
        let prefix = 1 + u8::from(shape.has_type) + u8::from(shape.has_result);
        // Whether an instruction has a type or a result is hard to predict, so no branch depends on it.
        let [first, second] = after_opcode.map(Id);
        let ty = select_unpredictable(shape.has_type, first, Id::NONE);
        let after_type = select_unpredictable(shape.has_type, second, first);
        Self {
            first_operand: start as u32 + u32::from(prefix),
            operand_count: len as u32 - u32::from(prefix),
            ty,
            id: select_unpredictable(shape.has_result, after_type, Id::NONE),
            parent: Parent::NONE,
            op,
            prefix,
            section: None,
        }
    }

    /// The index of the opcode word.
    #[inline]
    pub(crate) fn start(&self) -> u32 {
        self.first_operand - u32::from(self.prefix)
    }

    #[inline]
    pub(crate) fn range(&self) -> Range<usize> {
        self.start() as usize..self.operand_range().end
    }

    #[inline]
    pub(crate) fn operand_range(&self) -> Range<usize> {
        self.first_operand as usize..self.first_operand as usize + self.operand_count as usize
    }
}

/// An instruction's block, or the function of `OpFunction`, its parameters and its end. A block has the top bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Parent(u32);

impl Parent {
    pub(crate) const NONE: Self = Self(!TOP_BIT.get());

    #[inline]
    pub(crate) fn block(self) -> Option<Block> {
        (self.0 > Self::NONE.0).then(|| Block::new(self.0 as usize))
    }

    #[inline]
    pub(crate) fn function(self) -> Option<Function> {
        (self.0 < Self::NONE.0).then(|| Function::new(self.0 as usize))
    }
}

impl From<Block> for Parent {
    #[inline]
    fn from(block: Block) -> Self {
        Self(TOP_BIT.get() | block.index() as u32)
    }
}

impl From<Function> for Parent {
    #[inline]
    fn from(function: Function) -> Self {
        Self(function.index() as u32)
    }
}
