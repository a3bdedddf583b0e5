//! What an instruction's arguments offer to a rewrite, in one word. Most offer nothing, and are turned away by that.

use std::ops::BitOr;

use spirv_kit_eval::Scalar;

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
    /// Two arguments in a row that are the same.
    pub(super) const REPEAT: Self = Self(1 << 2);
    /// Leave to change the results of float arithmetic.
    pub(super) const LIBERTIES: Self = Self(1 << 3);
    const ZERO: Self = Self(1 << 4);
    const ONE: Self = Self(1 << 5);
    const MINUS_ONE: Self = Self(1 << 6);
    /// The bits from here on stand for opcodes.
    const FIRST_OP: u32 = 7;

    #[inline]
    pub(super) fn of(module: &Module, inst: InstRef<'_>) -> Self {
        let (mut offers, mut previous) = (Self::default(), Id::NONE);
        for &id in fold::arguments(inst) {
            let own = match module.def(id) {
                Some(def) if fold::is_constant_op(def.op()) => Self::CONSTANT | Self::first_lane(module, def),
                def => Self::VARYING | Self::op(def.map_or(Op::Nop, InstRef::op)),
            };
            offers = offers | own | if id == previous { Self::REPEAT } else { Self::default() };
            previous = id;
        }
        offers
    }

    /// An argument with this opcode.
    #[inline]
    pub(super) fn op(op: Op) -> Self {
        Self(1 << (Self::FIRST_OP + u32::from(op.0) % (u64::BITS - Self::FIRST_OP)))
    }

    /// An argument that is this number, or the Boolean that it stands for.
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
        let bits = u64::from(lane.word_at(1)) << 32 | u64::from(lane.word_at(0));
        match (lane.op(), Scalar::of(module, lane.ty())) {
            (Op::ConstantTrue, _) => Self::ONE,
            (Op::ConstantFalse | Op::ConstantNull, _) => Self::ZERO,
            (Op::Constant, Some(scalar @ Scalar::Int(2..))) => Self::number(scalar.to_i64(bits) as f64),
            (Op::Constant, Some(scalar)) if let Some(number) = scalar.to_f64(bits) => Self::number(number),
            _ => Self::ZERO | Self::ONE | Self::MINUS_ONE,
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
