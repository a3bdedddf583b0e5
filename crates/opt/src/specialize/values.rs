//! Values for specialization constants, and setting them as the defaults.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use spirv_kit_eval::Shape;

use crate::prelude::*;
use crate::{ErrorKind, Pass};

/// The value of one specialization constant.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpecValue {
    /// For a Boolean.
    Bool(bool),
    /// For an integer whose range holds it, or a float. 0 and 1 also serve a Boolean.
    Int(i128),
    /// For a float, which gets the nearest value that it can hold.
    Float(f64),
    /// The bits of any constant, as `VkSpecializationInfo` holds them. Those beyond its width are ignored.
    Bits(u64),
    /// Written in hexadecimal: the bits of an integer that has room for them, whatever its sign.
    Hex(u64),
}

macro_rules! conversions {
    ($($variant:ident: $($source:ty),+;)*) => {$($(
        impl From<$source> for SpecValue {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )+)*};
}

conversions! {
    Bool: bool;
    Int: i32, u32, i64, u64;
    Float: f32, f64;
}

impl fmt::Display for SpecValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(formatter, "{value}"),
            Self::Int(number) => write!(formatter, "{number}"),
            Self::Float(number) => write!(formatter, "{number:?}"),
            Self::Bits(bits) | Self::Hex(bits) => write!(formatter, "{bits:#x}"),
        }
    }
}

impl FromStr for SpecValue {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let hex = digits
            .strip_prefix("0x")
            .or(digits.strip_prefix("0X"))
            .and_then(|digits| u64::from_str_radix(digits, 16).ok());
        let hex = hex.map(|bits| if sign > 0 { Self::Hex(bits) } else { Self::Int(-i128::from(bits)) });
        let int = || text.parse().ok().filter(|&number| number != 0 || sign > 0).map(Self::Int);
        let value =
            hex.or(text.parse().ok().map(Self::Bool)).or_else(int).or_else(|| text.parse().ok().map(Self::Float));
        value.ok_or_else(|| Error::new(ErrorKind::Flag, format!("`{text}` is not true, false or a number")))
    }
}

impl SpecValue {
    fn bits_for(self, module: &Module, ty: Id) -> Option<u64> {
        let as_float = |number: f64| {
            let scalar = Shape::of(module, ty)?.scalar;
            scalar
                .nearest_bits(number)
                .filter(|&bits| scalar.to_f64(bits).is_some_and(|held| held.is_finite() == number.is_finite()))
        };
        match (self, module.ty(ty)) {
            (Self::Bits(bits), Type::Bool) => Some((bits != 0).into()),
            (Self::Bits(bits), _) => Some(bits),
            (Self::Bool(value), Type::Bool) => Some(value.into()),
            (Self::Int(number @ (0 | 1)), Type::Bool) => Some(number as u64),
            (Self::Hex(bits), Type::Int { width, .. }) => {
                Some(bits).filter(|bits| bits.checked_shr(width).unwrap_or(0) == 0)
            }
            (Self::Int(number), Type::Int { width: width @ 1..=64, signed }) => {
                let range = if signed { -(1 << (width - 1))..1 << (width - 1) } else { 0..1_i128 << width };
                range.contains(&number).then_some(number as u64)
            }
            (Self::Int(number), Type::Float { .. }) => as_float(number as f64),
            (Self::Float(number), Type::Float { .. }) => as_float(number),
            _ => None,
        }
    }
}

/// Values by `SpecId`. As a [`Pass`] it makes them the defaults. As text it is pairs such as `0:true 1:-3 2:0.5`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SpecValues(BTreeMap<u32, SpecValue>);

impl SpecValues {
    /// These values, and one more.
    #[must_use]
    pub fn with(mut self, spec_id: u32, value: impl Into<SpecValue>) -> Self {
        self.0.insert(spec_id, value.into());
        self
    }
}

impl FromIterator<(u32, SpecValue)> for SpecValues {
    fn from_iter<I: IntoIterator<Item = (u32, SpecValue)>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl Extend<(u32, SpecValue)> for SpecValues {
    fn extend<I: IntoIterator<Item = (u32, SpecValue)>>(&mut self, values: I) {
        self.0.extend(values);
    }
}

impl FromStr for SpecValues {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut values = BTreeMap::new();
        for pair in text.split_whitespace() {
            let refuse = |cause: &str| Error::new(ErrorKind::Flag, format!("`{pair}` {cause}"));
            let (id, value) = pair.split_once(':').ok_or_else(|| refuse("has no colon"))?;
            let id = match id.parse() {
                Ok(SpecValue::Int(id)) => u32::try_from(id).ok(),
                Ok(SpecValue::Hex(id)) => u32::try_from(id).ok(),
                _ => None,
            };
            if values.insert(id.ok_or_else(|| refuse("does not start with a SpecId"))?, value.parse()?).is_some() {
                return Err(refuse("gives a second value for its SpecId"));
            }
        }
        Ok(Self(values))
    }
}

impl Pass for SpecValues {
    fn name(&self) -> &str {
        "set-spec-const-default-value"
    }

    fn keeps_results(&self) -> bool {
        false
    }

    fn run(&self, cx: &mut Context<'_>) -> Result {
        let decorations =
            cx.views::<view::Decorate<'_>>(Section::Annotations).filter(|found| found.decoration == Decoration::SpecId);
        let chosen = decorations
            .filter_map(|found| Some((cx.def_handle(found.target)?, self.0.get_key_value(found.parameters.first()?)?)));
        for (constant, (id, value)) in chosen.collect::<SmallVec<[_; 8]>>() {
            let ty = cx.inst(constant).ty();
            let Some(bits) = value.bits_for(cx, ty) else {
                let kind = match cx.ty(ty) {
                    Type::Int { width, signed } => {
                        format!("{} {width}-bit integer", if signed { "a signed" } else { "an unsigned" })
                    }
                    Type::Float { width, .. } => format!("a {width}-bit float"),
                    _ => "a Boolean".to_owned(),
                };
                let message = format!("the constant with SpecId {id} is {kind}, which cannot hold {value}");
                return Err(Error::new(ErrorKind::Flag, message));
            };
            match cx.ty(ty) {
                Type::Bool => {
                    cx.rewrite(constant, if bits != 0 { Op::SpecConstantTrue } else { Op::SpecConstantFalse }, ())
                }
                _ => cx.editor.rewrite(constant, Op::SpecConstant, cx.editor.literal_words(ty, bits)),
            }
        }
        Ok(())
    }
}
