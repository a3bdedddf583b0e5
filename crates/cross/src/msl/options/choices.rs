//! The values that options have beside whole numbers: one of several choices, or a float.

use std::fmt;

use crate::error::Result;
use crate::options::values::{FromOperands, Operands, bad_operand};

/// Declares enums whose variants have a name in flags, and are in the order of their numbers in SPIRV-Cross.
macro_rules! choices {
    ($(
        $(#[doc = $about:literal])+
        pub enum $name:ident { $($(#[$attribute:meta])* $variant:ident = $text:literal,)+ }
    )+) => {$(
        $(#[doc = $about])+
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(
                #[doc = concat!("In a flag, `", $text, "`.")]
                $(#[$attribute])*
                $variant,
            )+
        }

        impl $name {
            const CHOICES: &[(&str, Self)] = &[$(($text, Self::$variant),)+];

            /// The choice with this position, which is its number in SPIRV-Cross's interfaces.
            pub fn from_number(number: u32) -> Option<Self> {
                Self::CHOICES.get(number as usize).map(|&(_, choice)| choice)
            }

            /// What a flag calls it.
            pub fn name(self) -> &'static str {
                Self::CHOICES[self as usize].0
            }
        }

        impl $crate::options::values::FromOperands for $name {
            fn from_operands(operands: &mut $crate::options::values::Operands<'_>) -> $crate::error::Result<Self> {
                operands.choice(Self::CHOICES)
            }
        }
    )+};
}
pub(super) use choices;

/// A float that is compared by its bits, so that options can be compared and hashed.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct MslFloat(u32);

impl MslFloat {
    /// Wraps a float.
    pub const fn new(value: f32) -> Self {
        Self(value.to_bits())
    }

    /// The float.
    pub const fn get(self) -> f32 {
        f32::from_bits(self.0)
    }
}

impl fmt::Debug for MslFloat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(formatter)
    }
}

impl FromOperands for MslFloat {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        let text = operands.text()?;
        let value = text.parse().ok().filter(|value: &f32| value.is_finite());
        value.map(Self::new).ok_or_else(|| bad_operand(text, "a finite number"))
    }
}

/// Reads a value from a piece of one operand.
pub(super) fn parse<T: FromOperands>(text: &str) -> Result<T> {
    Operands::new(&[text]).read()
}
