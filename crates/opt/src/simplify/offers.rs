//! What an instruction's arguments offer to a rewrite, in one word. Most offer nothing, and are turned away by that.

use std::ops::BitOr;

use super::fold;
use crate::prelude::*;

/// A set that may hold too much, and never too little.
#[derive(Clone, Copy, Default)]
pub(super) struct Offers(u64);

impl BitOr for Offers {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Offers {
    pub(super) const CONSTANT: Self = Self(1);
    /// An argument that is not a constant.
    pub(super) const VARYING: Self = Self(1 << 1);
    /// An argument that is the same as one of the two before it.
    pub(super) const REPEAT: Self = Self(1 << 2);
    /// Leave to change the results of float arithmetic.
    pub(super) const LIBERTIES: Self = Self(1 << 3);
    const ZERO: Self = Self(1 << 4);
    const ONE: Self = Self(1 << 5);
    const MINUS_ONE: Self = Self(1 << 6);
    const TRUE: Self = Self(1 << 7);
    const FALSE: Self = Self(1 << 8);
    /// The bits from here on stand for opcodes.
    const FIRST_OP: u32 = 9;

    #[inline]
    pub(super) fn of(module: &Module, inst: InstRef<'_>) -> Self {
        let (mut offers, mut previous) = (Self::default(), [Id::NONE; 2]);
        for &id in fold::arguments(inst) {
            let own = match module.def(id) {
                Some(def) if fold::is_constant_op(def.op()) => Self::CONSTANT | Self::first_lane(module, def),
                def => Self::VARYING | Self::op(def.map_or(Op::Nop, InstRef::op)),
            };
            offers = offers | own | if previous.contains(&id) { Self::REPEAT } else { Self::default() };
            previous = [previous[1], id];
        }
        offers
    }

    /// An argument with this opcode.
    #[inline]
    pub(super) fn op(op: Op) -> Self {
        Self(1 << (Self::FIRST_OP + u32::from(op.0) % (u64::BITS - Self::FIRST_OP)))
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

    fn first_lane(module: &Module, constant: InstRef<'_>) -> Self {
        let is_composite = constant.op() == Op::ConstantComposite;
        let lane = if is_composite { module.def(constant.id_at(0)).unwrap_or(constant) } else { constant };
        match (lane.op(), lane.operands()) {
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
    pub(super) fn contains(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    #[inline]
    pub(super) fn has_op(self, op: Op) -> bool {
        self.contains(Self::op(op))
    }
}
