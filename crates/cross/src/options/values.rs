//! Reads the values of options from the operands of flags. The C interface gives its numbers in the same way, as text.

use spirv_kit_grammar::{BuiltIn, OperandKind};

use crate::error::Result;
use crate::{Error, ErrorKind};

/// The operands of one flag that have not been read yet.
pub(crate) struct Operands<'a>(std::slice::Iter<'a, &'a str>);

impl<'a> Operands<'a> {
    pub(crate) fn new(operands: &'a [&'a str]) -> Self {
        Self(operands.iter())
    }

    pub(crate) fn text(&mut self) -> Result<&'a str> {
        self.0.next().copied().ok_or_else(|| Error::new(ErrorKind::Options, "an operand is missing"))
    }

    pub(crate) fn read<T: FromOperands>(&mut self) -> Result<T> {
        T::from_operands(self)
    }

    /// One of several choices, by its name or by its position, which is its number in the C interface.
    pub(crate) fn choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text()?;
        let by_name = choices.iter().find(|(name, _)| *name == text);
        let chosen = by_name.or_else(|| choices.get(text.parse::<usize>().ok()?));
        chosen.map(|&(_, value)| value).ok_or_else(|| {
            let names = Vec::from_iter(choices.iter().map(|(name, _)| *name));
            bad_operand(text, &format!("one of {}", names.join(", ")))
        })
    }
}

/// Refuses a host's word that would not stay one word in the text.
pub(crate) fn check_identifier(text: &str) -> Result<()> {
    let is_identifier = text.starts_with(|first: char| !first.is_ascii_digit())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_identifier { Ok(()) } else { Err(bad_operand(text, "an identifier")) }
}

pub(crate) fn bad_operand(text: &str, expected: &str) -> Error {
    Error::new(ErrorKind::Options, format_args!("{text:?} is not {expected}"))
}

/// A value that one use of a flag gives.
pub(crate) trait FromOperands: Sized {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self>;
}

/// The type of an option that has spellings. A value replaces the last one, and a list grows by it.
pub(crate) trait OptionValue {
    fn update(&mut self, operands: &mut Operands<'_>) -> Result<()>;
}

impl<T: FromOperands> OptionValue for T {
    fn update(&mut self, operands: &mut Operands<'_>) -> Result<()> {
        *self = operands.read()?;
        Ok(())
    }
}

impl<T: FromOperands> OptionValue for Vec<T> {
    fn update(&mut self, operands: &mut Operands<'_>) -> Result<()> {
        self.push(operands.read()?);
        Ok(())
    }
}

impl<T: FromOperands> FromOperands for Option<T> {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        operands.read().map(Some)
    }
}

/// Decimal, or hexadecimal after `0x`, as masks are written.
impl FromOperands for u32 {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        let text = operands.text()?;
        let number = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| Self::from_str_radix(digits, 16));
        number.map_err(|_| bad_operand(text, "a whole number from 0 to 4294967295"))
    }
}

impl FromOperands for bool {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(operands.read::<u32>()? != 0)
    }
}

impl FromOperands for String {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        operands.text().map(str::to_owned)
    }
}

impl FromOperands for BuiltIn {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        let text = operands.text()?;
        let found = OperandKind::BuiltIn.enumerant_named(text.as_bytes());
        found.map(|row| Self(row.value())).ok_or_else(|| bad_operand(text, "a built-in, such as Position"))
    }
}
