//! The commonest types in a byte each, so that the shortcuts in `usual` can compare them without a look at a summary.

use bitflags::bitflags;
use spirv_kit_grammar::{Capability, Op};
use spirv_kit_ir::{InstRef, view};

use super::{Context, Kind, Ty};

bitflags! {
    /// A Boolean or a 32-bit number, or a vector of up to four: one flag for the kind, and one for the count.
    ///
    /// It is empty for any other type, and for a wrong or repeated declaration. So if two are equal and not empty,
    /// they stand for the same valid type.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Basic: u8 {
        const SCALAR = 1 << 0;
        const TWO = 1 << 1;
        const THREE = 1 << 2;
        const FOUR = 1 << 3;
        const BOOL = 1 << 4;
        const SIGNED = 1 << 5;
        const UNSIGNED = 1 << 6;
        const FLOAT = 1 << 7;
    }
}

impl Basic {
    pub(crate) const COUNTS: Self = Self::SCALAR.union(Self::TWO).union(Self::THREE).union(Self::FOUR);
    pub(crate) const INT: Self = Self::SIGNED.union(Self::UNSIGNED);
    pub(crate) const NUMBER: Self = Self::INT.union(Self::FLOAT);

    /// How many components it has; 0 if it is empty.
    #[inline]
    pub(crate) fn count(self) -> u32 {
        (u32::from((self & Self::COUNTS).bits()) << 1 | 1).ilog2()
    }

    /// The type of its components.
    #[inline]
    pub(crate) fn component(self) -> Self {
        self.difference(Self::COUNTS) | Self::SCALAR
    }

    #[inline]
    pub(crate) fn is_vector(self) -> bool {
        self.intersects(Self::COUNTS.difference(Self::SCALAR))
    }
}

/// The basic types that a module has declared so far.
#[derive(Default)]
pub(crate) struct DeclaredBasics {
    /// Four bits for each kind, which are the flags of its counts.
    declared: u16,
    /// Whether one of them is declared twice.
    pub(crate) has_repeat: bool,
}

impl Context<'_> {
    /// The basic type that an instruction declares, given its summary.
    #[inline]
    pub(super) fn declare_basic(&mut self, inst: InstRef, ty: &Ty) -> Basic {
        let basic = match ty.op {
            Op::TypeBool => Basic::BOOL | Basic::SCALAR,
            Op::TypeFloat if ty.width == 32 && ty.encoding.is_none() => Basic::FLOAT | Basic::SCALAR,
            Op::TypeInt if ty.width == 32 => match inst.fields::<view::TypeInt>().signedness {
                0 => Basic::UNSIGNED | Basic::SCALAR,
                1 if !self.has(Capability::Kernel) => Basic::SIGNED | Basic::SCALAR,
                _ => return Basic::empty(),
            },
            Op::TypeVector if ty.kind != Kind::Other && (2..=4).contains(&ty.count) => {
                let component = self.ids[ty.element].own_basic;
                if !component.contains(Basic::SCALAR) {
                    return Basic::empty();
                }
                component.difference(Basic::SCALAR) | Basic::from_bits_retain(1 << (ty.count - 1))
            }
            _ => return Basic::empty(),
        };
        let kind_number = (basic.bits() >> 4).trailing_zeros();
        let bit = u16::from((basic & Basic::COUNTS).bits()) << (4 * kind_number);
        let is_repeat = self.basics.declared & bit != 0;
        self.basics.declared |= bit;
        self.basics.has_repeat |= is_repeat;
        if is_repeat { Basic::empty() } else { basic }
    }
}
