//! A summary of an instruction's operands in one word. Most rewrites need something that it lacks, and are skipped by
//! that.

use super::fold;
use crate::prelude::*;

bitflags::bitflags! {
    /// What the arguments of an instruction are. It may say too much, and never too little.
    #[derive(Clone, Copy, Default)]
    pub(super) struct OperandSummary: u64 {
        const CONSTANT = 1 << 0;
        /// An argument that is not a constant.
        const VARYING = 1 << 1;
        /// An argument that is the same as one of the two before it.
        const REPEAT = 1 << 2;
        /// The instruction may have fast-math flags.
        const FAST_MATH = 1 << 3;
        const ZERO = 1 << 4;
        const ONE = 1 << 5;
        const MINUS_ONE = 1 << 6;
        const TRUE = 1 << 7;
        const FALSE = 1 << 8;
    }
}

impl OperandSummary {
    /// The bits from here on stand for the opcodes of arguments, several to a bit.
    const FIRST_OP: u32 = 9;

    #[inline]
    pub(super) fn of(module: &Module, inst: InstRef<'_>) -> Self {
        let mut summary = Self::default();
        let mut previous = [Id::NONE; 2];
        for &id in fold::arguments(inst) {
            let own = match module.def(id) {
                Some(def) if fold::is_constant_op(def.op()) => Self::CONSTANT | Self::first_component(module, def),
                def => Self::VARYING | Self::op(def.map_or(Op::Nop, InstRef::op)),
            };
            summary |= own;
            if previous.contains(&id) {
                summary |= Self::REPEAT;
            }
            previous = [previous[1], id];
        }
        summary
    }

    /// An argument with this opcode.
    #[inline]
    pub(super) fn op(op: Op) -> Self {
        Self::from_bits_retain(1 << (Self::FIRST_OP + u32::from(op.0) % (u64::BITS - Self::FIRST_OP)))
    }

    /// An argument that is this Boolean.
    pub(super) fn truth(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }

    /// An argument that is this number.
    #[inline]
    pub(super) fn number(number: f64) -> Self {
        match number {
            0.0 => Self::ZERO,
            1.0 => Self::ONE,
            -1.0 => Self::MINUS_ONE,
            _ => Self::default(),
        }
    }

    /// Which of the numbers that rules name a constant may be, judged by its first component.
    fn first_component(module: &Module, constant: InstRef<'_>) -> Self {
        let first = constant
            .view::<view::ConstantComposite>()
            .and_then(|composite| module.def(*composite.constituents.first()?));
        let component = first.unwrap_or(constant);
        match (component.op(), component.operands()) {
            (Op::ConstantTrue, _) => Self::TRUE,
            (Op::ConstantFalse, _) => Self::FALSE,
            (Op::ConstantNull, _) => Self::ZERO | Self::FALSE,
            // These bits are the number in some type. Looking up which type this is costs more than it saves.
            (Op::Constant, [0 | 0x8000 | 0x8000_0000] | [0, 0 | 0x8000_0000]) => Self::ZERO,
            (Op::Constant, [1 | 0x3C00 | 0x3F80 | 0x3F80_0000] | [1, 0] | [0, 0x3FF0_0000]) => Self::ONE,
            (
                Op::Constant,
                [0xF | 0xFF | 0xFFFF | 0xBC00 | 0xBF80 | 0xBF80_0000] | [u32::MAX, ..] | [0, 0xBFF0_0000],
            ) => Self::MINUS_ONE,
            (Op::Constant, _) => Self::default(),
            _ => Self::ZERO | Self::ONE | Self::MINUS_ONE | Self::TRUE | Self::FALSE,
        }
    }

    #[inline]
    pub(super) fn has_op(self, op: Op) -> bool {
        self.contains(Self::op(op))
    }
}
