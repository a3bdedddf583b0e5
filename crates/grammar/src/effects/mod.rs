//! What each instruction does besides giving its result. The grammar does not say, so the tables are kept by hand, and
//! whatever they do not list gets the most careful answer.

mod core_ops;
mod extended;

/// What an instruction may do to the world, whatever its operands.
///
/// Operands can add to it, and the caller must look at those: a `Volatile` access or an image or memory operand that
/// makes writes visible turns a read into a side effect. Effects do not say that an instruction is safe to run
/// speculatively (a division by zero is undefined behaviour), nor where it may stand (`OpPhi`, `OpSampledImage`).
/// Declarations count as pure because an unused one can go, yet two equal variables, parameters, structure types or
/// specialization constants are not the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Effects(u8);

impl Effects {
    /// The result depends on the operands alone.
    pub const PURE: Self = Self(0);
    /// The result depends on memory or other state that can change.
    pub const READS: Self = Self(1);
    /// It has a side effect, and must stay even if nothing uses its result.
    pub const WRITES: Self = Self(2);
    /// It depends on which invocations run it together, so it must keep its control flow.
    pub const CONVERGENT: Self = Self(4);
    /// The answer for anything unknown.
    pub const ALL: Self = Self::READS.union(Self::WRITES).union(Self::CONVERGENT);

    /// The effects of both.
    #[inline]
    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether it has no effect at all.
    #[inline]
    pub const fn is_pure(self) -> bool {
        self.0 == 0
    }

    /// Whether it includes [`READS`](Self::READS).
    #[inline]
    pub const fn reads(self) -> bool {
        self.0 & Self::READS.0 != 0
    }

    /// Whether it includes [`WRITES`](Self::WRITES).
    #[inline]
    pub const fn writes(self) -> bool {
        self.0 & Self::WRITES.0 != 0
    }

    /// Whether it includes [`CONVERGENT`](Self::CONVERGENT).
    #[inline]
    pub const fn is_convergent(self) -> bool {
        self.0 & Self::CONVERGENT.0 != 0
    }
}

impl std::ops::BitOr for Effects {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}
