//! Literal numbers: their types, and their spelling in both directions.

mod float;
mod integer;
mod microscaling;

use spirv_kit_grammar::{FPEncoding, Op};

use float::FloatFormat;
pub(crate) use integer::{parse_magnitude, push_name, push_start, write_integer, write_word};
use microscaling::ExactFormat;

/// The type that gives a literal its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberType {
    Int { width: u32, signed: bool },
    Float { width: u32, encoding: Option<FPEncoding> },
}

/// Why a token is not a literal of the wanted type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberError {
    Malformed,
    Negative,
    OutOfRange,
    /// The type does not round, and does not hold the number.
    Inexact,
    /// Literals of this type have no spelling.
    UnsupportedType,
}

/// How the literals of a float type are read and written.
#[derive(Clone, Copy)]
pub(crate) enum FloatSpelling {
    Rounded(FloatFormat),
    Exact(ExactFormat),
}

impl FloatSpelling {
    /// An encoding decides alone, whatever `width` says.
    pub(crate) fn of(width: u32, encoding: Option<FPEncoding>) -> Option<Self> {
        match encoding {
            Some(FPEncoding::Float8UnsignedE8M0EXT) => Some(Self::Exact(ExactFormat::Scale)),
            Some(FPEncoding::MXInt8EXT) => Some(Self::Exact(ExactFormat::FixedPoint)),
            _ => FloatFormat::of(width, encoding).map(Self::Rounded),
        }
    }

    pub(crate) fn width(self) -> u32 {
        match self {
            Self::Rounded(format) => format.width(),
            Self::Exact(_) => ExactFormat::WIDTH,
        }
    }

    fn parse(self, text: &[u8]) -> Result<u64, NumberError> {
        match self {
            Self::Rounded(format) => format.parse(text),
            Self::Exact(format) => format.parse(text),
        }
    }

    fn write(self, out: &mut Vec<u8>, bits: u64) {
        match self {
            Self::Rounded(format) => format.write(out, bits),
            Self::Exact(format) => format.write(out, bits),
        }
    }
}

impl NumberType {
    pub(crate) const U32: Self = Self::Int { width: 32, signed: false };
    pub(crate) const I32: Self = Self::Int { width: 32, signed: true };
    pub(crate) const F32: Self = Self::Float { width: 32, encoding: None };

    /// The type that an instruction declares, given the words after its result id.
    pub(crate) fn declared_by(op: Op, operands: &[u32]) -> Option<Self> {
        match (op, operands) {
            (Op::TypeInt, &[width, signedness]) => Some(Self::Int { width, signed: signedness != 0 }),
            (Op::TypeFloat, &[width]) => Some(Self::Float { width, encoding: None }),
            (Op::TypeFloat, &[width, encoding]) => Some(Self::Float { width, encoding: Some(FPEncoding(encoding)) }),
            _ => None,
        }
    }

    /// How many words a literal of this type takes.
    pub(crate) fn word_count(self) -> usize {
        let (Self::Int { width, .. } | Self::Float { width, .. }) = self;
        width.div_ceil(32).max(1) as usize
    }

    /// The bits of a literal; those of a signed integer are sign-extended.
    #[inline]
    pub(crate) fn parse(self, text: &[u8]) -> Result<u64, NumberError> {
        match self {
            Self::Int { width, signed } => integer::parse(text, width, signed),
            Self::Float { width, encoding } => {
                FloatSpelling::of(width, encoding).ok_or(NumberError::UnsupportedType)?.parse(text)
            }
        }
    }

    /// Spells a literal. Returns false, and writes nothing, if literals of this type have no spelling.
    pub(crate) fn write(self, out: &mut Vec<u8>, words: &[u32]) -> bool {
        let bits = match *words {
            [low] => u64::from(low),
            [low, high] => u64::from(low) | u64::from(high) << 32,
            _ => return false,
        };
        match (self, words.len()) {
            (Self::Int { signed, .. }, 1) if !(signed & (words[0].cast_signed() < 0)) => write_word(out, words[0]),
            (Self::Int { signed: false, .. }, _) => write_integer(out, bits),
            (Self::Int { signed: true, .. }, 1) => write_integer(out, bits as i32),
            (Self::Int { signed: true, .. }, _) => write_integer(out, bits as i64),
            (Self::Float { width, encoding }, 1) => match FloatSpelling::of(width, encoding) {
                Some(format) => format.write(out, bits),
                None => return false,
            },
            (Self::Float { .. }, _) => FloatFormat::DOUBLE.write(out, bits),
        }
        true
    }
}

impl std::fmt::Display for NumberType {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Int { width, signed: true } => write!(formatter, "{width}-bit signed integer"),
            Self::Int { width, signed: false } => write!(formatter, "{width}-bit unsigned integer"),
            Self::Float { width, encoding: None } => write!(formatter, "{width}-bit float"),
            Self::Float { encoding: Some(encoding), .. } => write!(formatter, "{encoding} float"),
        }
    }
}
