//! The macros that `generated/constants.rs` invokes, one for each sort of newtype.

macro_rules! constants {
    ($type:ident: $($name:ident = $value:literal,)*) => {
        #[allow(missing_docs, non_upper_case_globals)]
        impl $type {
            $(pub const $name: Self = Self($value);)*
        }
    };
}

macro_rules! debug_as_display {
    ($type:ident) => {
        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}

/// An open enum of operand kind `$kind`. `$lookup` finds the table row of a value.
macro_rules! open_enum {
    ($(#[$attribute:meta])* $type:ident, $kind:ident, $lookup:expr) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type(pub u32);

        impl $type {
            /// The grammar's name for exactly this value.
            #[inline]
            pub fn name(self) -> Option<&'static str> {
                $lookup(self.0).map(|row| row.name())
            }
        }

        impl Enum for $type {
            const KIND: OperandKind = OperandKind::$kind;

            #[inline]
            fn from_word(word: u32) -> Self {
                Self(word)
            }

            #[inline]
            fn word(self) -> u32 {
                self.0
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self.name() {
                    Some(name) => f.pad(name),
                    None => Self::KIND.show_unnamed(self.0, f),
                }
            }
        }

        debug_as_display!($type);
    };
}

macro_rules! value_enum {
    ($type:ident: $($constants:tt)*) => {
        open_enum! {
            #[doc = concat!("The value of a `", stringify!($type), "` operand.")]
            $type, $type, |word| OperandKind::$type.enumerant(word)
        }
        constants!($type: $($constants)*);
    };
}

macro_rules! bit_enum {
    ($type:ident: $($constants:tt)*) => {
        open_enum! {
            #[doc = concat!("The flags of a `", stringify!($type), "` operand.")]
            #[derive(Default)]
            $type, $type, |word| OperandKind::$type.enumerant(word)
        }
        constants!($type: $($constants)*);

        impl $type {
            /// Whether every flag of `other` is set.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether any flag of `other` is set.
            #[inline]
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }

            /// The flags of both.
            #[inline]
            #[must_use]
            pub const fn union(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }

            /// The flags that `other` lacks.
            #[inline]
            #[must_use]
            pub const fn without(self, other: Self) -> Self {
                Self(self.0 & !other.0)
            }

            /// Each flag on its own, lowest first, which is the order of their parameters.
            #[inline]
            pub fn flags(self) -> impl Iterator<Item = Self> {
                OperandKind::flags(self.0).map(Self)
            }
        }

        impl std::ops::BitOr for $type {
            type Output = Self;

            #[inline]
            fn bitor(self, other: Self) -> Self {
                self.union(other)
            }
        }

        impl std::ops::BitOrAssign for $type {
            #[inline]
            fn bitor_assign(&mut self, other: Self) {
                self.0 |= other.0;
            }
        }

        impl std::ops::BitAnd for $type {
            type Output = Self;

            #[inline]
            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }
    };
}

macro_rules! ext_opcodes {
    ($type:ident in $set:ident: $($constants:tt)*) => {
        open_enum! {
            #[doc = concat!("An instruction of [`ExtInstSet::", stringify!($set), "`].")]
            $type, LiteralExtInstInteger, |word| ExtInstSet::$set.inst(word)
        }
        constants!($type: $($constants)*);
    };
}

macro_rules! ext_inst_sets {
    ($($name:ident = $import_name:literal,)*) => {
        /// An extended instruction set.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum ExtInstSet {
            $(#[doc = concat!("`", $import_name, "`.")] $name,)*
            /// Any other set whose name starts with `NonSemantic.`. Its operands are all ids.
            OtherNonSemantic,
        }

        impl ExtInstSet {
            /// Every set.
            pub const ALL: &'static [Self] = &[$(Self::$name,)* Self::OtherNonSemantic];
        }
    };
}

macro_rules! op_classes {
    ($($name:ident,)*) => {
        /// The section of the specification that prints an instruction. `Unknown` is for opcodes outside the grammar.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum OpClass {
            $($name,)*
        }
    };
}
