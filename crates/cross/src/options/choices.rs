//! Options that are one of several choices.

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

pub(crate) use choices;
