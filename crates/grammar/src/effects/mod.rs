//! What each instruction does besides giving its result. The grammar does not say, so the tables are kept by hand, and
//! whatever they do not list gets the most careful answer.

mod core_ops;
mod extended;

bitflags::bitflags! {
    /// What an instruction may do to the world, whatever its operands.
    ///
    /// Operands can add to it, and the caller must look at those: a `Volatile` access or an image or memory operand that
    /// makes writes visible turns a read into a side effect. Effects do not say that an instruction is safe to run
    /// speculatively (a division by zero is undefined behaviour), nor where it may stand (`OpPhi`, `OpSampledImage`).
    /// Declarations count as pure because an unused one can go, yet two equal variables, parameters, structure types or
    /// specialization constants are not the same.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Effects: u8 {
        /// The result depends on memory or other state that can change.
        const READS = 1;
        /// It has a side effect, and must stay even if nothing uses its result.
        const WRITES = 1 << 1;
        /// It depends on which invocations run it together, so it must keep its control flow.
        const CONVERGENT = 1 << 2;
    }
}

impl Effects {
    /// The result depends on the operands alone.
    pub const PURE: Self = Self::empty();
    /// The answer for anything unknown.
    pub const ALL: Self = Self::all();

    /// Whether it has no effect at all.
    #[inline]
    pub const fn is_pure(self) -> bool {
        self.is_empty()
    }

    /// Whether it includes [`READS`](Self::READS).
    #[inline]
    pub const fn reads(self) -> bool {
        self.contains(Self::READS)
    }

    /// Whether it includes [`WRITES`](Self::WRITES).
    #[inline]
    pub const fn writes(self) -> bool {
        self.contains(Self::WRITES)
    }

    /// Whether it includes [`CONVERGENT`](Self::CONVERGENT).
    #[inline]
    pub const fn is_convergent(self) -> bool {
        self.contains(Self::CONVERGENT)
    }
}
