//! The numbers that options have beside unsigned ones.

use std::fmt;

use crate::error::Result;
use crate::options::values::{FromOperands, Operands, bad_operand};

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
